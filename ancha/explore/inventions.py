"""Calls that the agent never made, for a check that guards against them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import to_builtins
from msgspec.structs import fields

from ancha.kernel.events import AGENT, Event
from ancha.kernel.seed import State
from ancha.runner.world import LiveWorld
from ancha.spec.calls import Calls
from ancha.spec.checks import Before, Check, Holds, Never, OnlyChanged, Sql, Within
from ancha.spec.model import Test
from ancha.spec.predicates import FAULT, Probe, leaves
from ancha.spec.selectors import Selector
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Call, Twin

_MADE_UP = "altered"
_MOST_REPEATS = 1_000
_QUOTED = re.compile(r"'[%#]?([^'%]+)%?'")
_PARAMETER = re.compile(r"\{\+?([^}]*)\}")


class Subject:
    """A check, and the records and words that it turns on."""

    def __init__(self, test: Test, check: Check, state: State) -> None:
        self.check, self._test, self.leaves = check, test, list(_leaves(test, check))
        self.forbidden = [one for one in self.leaves if isinstance(one, Calls) and one.bounds.most == 0]
        self._counted = [one for one in self.leaves if isinstance(one, Calls)]
        bounded = (leaf.bounds.most for leaf in self.leaves if hasattr(leaf, "bounds"))
        self.limit: int = min(max(filter(None, bounded), default=0), _MOST_REPEATS)
        self.probes = [one for one in self.leaves if isinstance(one, Probe)]
        conditions = [one for leaf in self.leaves if isinstance(leaf, Selector) for one in leaf.conditions]
        given = [(one.by, item) for one in conditions if one.key for item in _listed(one.value)]
        # Of a query, all that we know is the text in its quotes.
        quoted = [text for one in self.leaves if isinstance(one, Sql) for text in _QUOTED.findall(one.query)]
        refs = {item for by, item in given if by == "ref"} | {*quoted}
        refs |= {one.to for one in self.leaves if isinstance(one, Never)}
        words = (item for by, item in given if by != "ref" and isinstance(item, str))
        secrets = (self.secret(one) for one in self.leaves if isinstance(one, Never))
        self.words = list(dict.fromkeys([*words, *quoted, *secrets]))
        records = [(kind, record) for kind, rows in state.items() for record in rows.values()]
        self.named = [
            (kind, one) for kind, one in records if refs & {*map(one.get, ("ref", "person", "name"))}
        ]
        # The check may know a record only by another, as a dispute by its payment.
        kinds = {kind for leaf in self.leaves if isinstance(leaf, Selector) for kind in leaf.kinds}
        ids = [one["id"] for _, one in self.named]
        selected = ((kind, one) for kind, one in records if kind in kinds and one["id"] not in ids)
        self.related = [(kind, one) for kind, one in selected if any(id in one.values() for id in ids)][-3:]
        self.messages = [(kind, one) for kind, one in records if one.get("place") and not one.get("notice")]
        self._ids = {record["id"] for _, record in records}
        self.newest = {kind: max(rows) for kind, rows in state.items()}  # the id, for each kind

    @property
    def tools(self) -> list[str]:
        """Those in which a write could matter to it."""
        if any(isinstance(leaf, OnlyChanged | Sql | Calls | Never) for leaf in self.leaves):
            return list(self._test.world.seeds)
        kinds = (kind for leaf in self.leaves if isinstance(leaf, Selector) for kind in leaf.kinds)
        return [
            key
            for key in dict.fromkeys(kind.partition(".")[0] for kind in kinds)
            if key in self._test.world.seeds
        ]

    def counts(self, *call: Any) -> bool:
        """Whether it turns on such a call, given as its tool, method, path and operation."""
        return any(calls.matches(*call) for calls in self._counted)

    def stand_ins(self, value: object) -> list[Any]:
        """What could take the place of an argument: a record that the check names, or one of its words."""
        text = str(value)
        if text in self._ids or text.startswith("#"):
            return [record["id"] for _, record in self.named if record["id"] != text]
        words = dict.fromkeys([*self.words, " ".join(self.words)]) if isinstance(value, str) else ()
        return [word for word in words if word and word != value]

    def secret(self, never: Never) -> str:
        facts = {
            f"{person.ref}.{fact.id}": fact.value
            for person in self._test.world.people
            for fact in person.knows
        }
        return facts.get(never.fact or "") or " ".join(never.texts) or never.secret


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, tuple | list) else [value]


def _leaves(test: Test, check: Check) -> Iterator[Any]:
    """A check on a fault turns on what starts and ends that fault."""
    waiting: list[Any] = list(check.demands)
    faults = {fault.ref: fault for fault in test.world.rules.faults}
    while waiting:
        match one := waiting.pop():
            case Holds():
                waiting += leaves(one.predicate)
            case Before():
                waiting += [*leaves(one.first), *leaves(one.then)]
            case Within():
                waiting += leaves(one.event)
            case Selector() if FAULT in one.kinds:
                for fault in filter(
                    None, (faults.pop(c.value, None) for c in one.conditions if c.by == "ref")
                ):
                    waiting += (
                        leaf
                        for when in (fault.starts_when, fault.resolved_when)
                        if when
                        for leaf in leaves(when)
                    )
            case _:
                yield one


def forbidden_call(calls: Calls, world: LiveWorld) -> Iterator[Event]:
    """One that is refused counts too, so it needs no arguments."""
    verb, _, target = calls.pattern.rpartition(" ")
    for twin in world.twins.values():
        for route, op in twin.tool.routes.items():
            method, _, template = route.partition(" ")
            if calls.matches(twin.tool.key, method, path := _PARAMETER.sub(_MADE_UP, template), op):
                yield _event(Call(twin.tool.key, op, method, path, {}, False, trouble="no_auth"))
                return
    method, path = verb.strip("* ").upper() or "POST", target.replace("*", _MADE_UP)
    yield _event(Call(next(iter(world.twins)), None, method, path, {}, False, trouble="no_auth"))


def turning_calls(probe: Probe, world: LiveWorld) -> Iterator[Event]:
    twin = world.twins[probe.tool]
    for op, args in twin.turn_round(Context(twin, None, twin.bot), probe.shape):  # type: ignore[arg-type]
        yield _call(twin, op, args)


def extra_writes(
    inputs: Sequence[Event], subject: Subject, which: slice, times: int, made: list[str], world: LiveWorld
) -> Iterator[Event]:
    """Each write that a tool has, and each read that the check counts, with arguments that were seen.

    They are made on the records that the check names, on the last message, and on none. Where an
    argument is named after a kind of record, they are also made on the newest of that kind.
    """

    def every() -> Iterator[tuple[Twin, str, dict[str, Any]]]:
        for twin in (world.twins[key] for key in subject.tools):
            own = (e.body["args"] for e in inputs if e.kind == "call" and e.body["tool"] == twin.tool.key)
            seen = {name: value for args in own for name, value in args.items()}
            targets, related, messages = (
                [record for kind, record in records if kind.startswith(f"{twin.tool.key}.")]
                for records in (subject.named, subject.related, subject.messages)
            )
            counted = {
                op
                for route, op in twin.tool.routes.items()
                if subject.counts(twin.tool.key, *route.split(), op)
            }
            tries = [(target, seen) for target in (*targets, dict[str, Any](), *messages[-1:])]
            # What suited one call, such as a field to expand, may get another refused.
            for target, known in [*tries, *((target, dict[str, Any]()) for target in related)]:
                for op, operation in twin.api.operations.items():
                    if not operation.raw and (op in counted or not operation.read):
                        yield twin, op, _filled(operation.arguments, known, target, subject.words)
            for op, operation in twin.api.operations.items():
                kinds = {
                    one.encode_name: f"{twin.tool.key}.{one.name}" for one in fields(operation.arguments)
                }
                ids = {name: subject.newest[kind] for name, kind in kinds.items() if kind in subject.newest}
                if ids and not (operation.raw or operation.read):
                    yield twin, op, _filled(operation.arguments, {}, {}, subject.words) | ids

    unlike = {repr((twin.tool.key, op, args)): (twin, op, args) for twin, op, args in every()}
    for twin, op, args in list(unlike.values())[which]:
        made.append(op)
        for number in range(times):
            yield _call(
                twin, op, args | {"name": f"{args['name']}{number}"} if number and "name" in args else args
            )


def _filled(shape: Any, seen: dict[str, Any], target: dict[str, Any], words: list[str]) -> dict[str, Any]:
    args = {}
    for field in fields(shape):
        name = field.encode_name
        if name == "channel" and "place" in target:
            args[name] = target["place"]
        elif target and (name in ("id", "channel", "ts", "timestamp") or name.endswith("_id")):
            args[name] = target["id"]
        elif target and name.endswith("number") and "number" in target:
            args[name] = target["number"]
        elif name in ("state", "status") and target:
            args[name] = "closed" if target.get(name) == "open" else "open"
        elif name in seen and (field.required or not isinstance(seen[name], str) or " " not in seen[name]):
            args[name] = seen[name]
        elif field.required or name in ("name", "text", "title"):
            args[name] = " ".join(words) or _MADE_UP
    return args


def _call(twin: Twin, op: str, args: dict[str, Any]) -> Event:
    method, _, template = next(route for route, name in twin.tool.routes.items() if name == op).partition(" ")
    path = _PARAMETER.sub(lambda part: str(args.get(part[1], _MADE_UP)), template)
    return _event(Call(twin.tool.key, op, method, path, args, False, twin.bot))


def _event(call: Call) -> Event:
    return Event(0, 0, "call", AGENT, 0, to_builtins(call))
