"""What happened in a world, step by step, with what caused each step."""

from collections import ChainMap
from collections.abc import Container, Iterable, Iterator

from msgspec import Struct

from ancha.checks.names import Names
from ancha.kernel.events import Event
from ancha.spec.problems import excerpt
from ancha.spec.times import SECOND, format_duration, format_timestamp

Records = dict[tuple[str, str], dict[str, object]]  # by kind and id

_FAULT_STATES = {"resolved": "ends", "active": "starts"}
_TRUTHS = {"yes": "holds", "no": "no longer holds", "maybe": "may hold"}
_NOISY_FIELDS = ("_us", "_at", "count", "status_by", "members")


class Entry(Struct, kw_only=True):
    seq: int
    sim_at: str
    after: str  # since the start
    actor: str
    what: str
    cause: int | None  # the `seq` of the entry that led to it; None if time alone did


def timeline(
    events: Iterable[Event], names: Names, seed: Records, steps: Container[int | None] | None = None
) -> list[Entry]:
    """`seed` holds the starting records, so that a change can be told by what differs.

    With `steps`, only those events and the changes that they made are told.
    """
    entries: list[Entry] = []
    nearest: dict[int | None, int | None] = {}  # for each event, the entry that stands for it or its cause
    step_causes: dict[int | None, int | None] = {}
    state, start_us = ChainMap({}, seed), 0
    for event in events:
        start_us = start_us or event.sim_us
        old, is_change = None, event.kind == "mutation"
        if is_change:
            kind, record = event.body["kind"], event.body["record"]
            names.learn(kind, event.body.get("label"), record)
            old, state[kind, record["id"]] = state.get((kind, record["id"])), record
        if not (steps is None or event.seq in steps or (is_change and event.cause in steps)):
            continue
        cause = nearest[event.seq] = nearest.get(event.cause)
        if is_change:
            cause = step_causes.setdefault(event.cause, cause)  # the changes of one step share its cause
        if what := _describe(event, names, old):
            after, sim_at = (
                format_duration((event.sim_us - start_us) // SECOND * SECOND),
                format_timestamp(event.sim_us),
            )
            entries.append(
                Entry(seq=event.seq, sim_at=sim_at, after=after, actor=event.actor, what=what, cause=cause)
            )
            nearest[event.seq] = event.seq
            if is_change and nearest.get(event.cause) == cause:
                nearest[event.cause] = event.seq  # what follows from its step follows from this
    return entries


def _describe(event: Event, names: Names, old: dict[str, object] | None) -> str | None:
    body = event.body
    if event.kind == "milestone" and not body.get("read"):
        return f"{_TRUTHS[body['truth']]}: {excerpt(body['name'], 140)}"
    if event.kind == "call" and not body["read"]:
        return names.call_evidence(event).excerpt
    if event.kind == "act" and (body.get("error") or body["action"] == "agent.restart"):
        return str(body["action"]) + (f" is refused: {body['error']}" if body.get("error") else "")
    if event.kind == "disturbance":
        return f"{body.get('op') or 'a delivery'} goes wrong: {body['fail']}"
    if event.kind != "mutation":
        return None
    kind, record = body["kind"], body["record"]
    if kind == "world.fault":
        return next(
            (f"the fault {record['id']} {verb}" for key, verb in _FAULT_STATES.items() if record[key]), None
        )
    if kind == "world.decision":
        return f"{record['id']} is decided as {record['option']}"
    changes = ", ".join(_differences(old, record, names)) if old and body["op"] == "update" else None
    if kind.startswith("world.") or changes == "" or (body.get("incidental") and event.actor != "world"):
        return None
    shown = names.record_evidence(kind, record, event.seq, event.sim_us)
    if changes:
        return f"{kind} {body.get('label') or shown.excerpt}: {changes}"
    return f"{shown} is deleted" if body["op"] == "delete" else None if body.get("incidental") else str(shown)


def _differences(old: dict[str, object], new: dict[str, object], names: Names) -> Iterator[str]:
    for key, value in new.items():
        is_nested = isinstance(value, dict) or (
            isinstance(value, list) and not (value and isinstance(value[0], str))
        )
        if old.get(key) != value and not key.endswith(_NOISY_FIELDS) and not is_nested:
            yield f"{key} is now {names.value(value)}"
