"""What one pass over an attempt's log tells, beside its checks."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from ancha.checks.model_calls import RELAY, ModelUse
from ancha.checks.names import Names
from ancha.checks.outcomes import MAX_EVIDENCE, plural
from ancha.kernel.digest import digest
from ancha.kernel.events import RAN_OUT, TIMED, Event
from ancha.spec.problems import excerpt

_MAX_GAPS = 50


class Gap(Struct):
    """Something real that the agent asked of a twin, and the twin lacks."""

    tool: str
    call: str
    lacks: str
    seq: int  # the first time
    read: bool
    would_change: list[str]  # the kinds of record that the real tool might have changed
    times: int = 1

    def __str__(self) -> str:
        return f"the {self.tool} twin lacks {self.lacks}"


class History:
    def __init__(self, events: Iterable[Event], seed_names: Names, *, digested: bool = True) -> None:
        self.names = Names(seed_names)
        self.start_us = 0
        self.calls = 0
        # So that a check on calls asks only the queries that could find something.
        self.targets: set[str] = set()  # their paths and operations
        self.has_indirect = False  # a batch, another spelling or a gap
        self.refused: deque[Event] = deque(maxlen=MAX_EVIDENCE)  # the latest
        self.faults: list[str] = []  # Ancha's own
        self.end: dict[str, Any] = {"ended_by": "interrupted"}
        self.doubts: dict[str, str] = {}  # those that were never cleared up
        # Why the attempt was unfair, by what that spoils: "timing", "absence" or "all".
        self.flaws: dict[str, str] = {}
        self.pending: dict[str, str] = {}  # what a default time limit cut short, and the remedy
        # Since the agent's last write: the jobs in which something merely ran out, and what they changed.
        self.ran_out: set[int | None] = set()
        # The agent's writes, the jobs that they set, and what those changed.
        self.own: set[int | None] = set()
        self._remarks: dict[str, None] = {}
        self.cost_usd = 0.0
        self.agent_model = ModelUse()
        self._undelivered: dict[str, str] = {}
        self._owed: dict[str, str] = {}  # when each person meant to reply next
        self._gaps: dict[tuple[str, str], Gap] = {}
        self.selected: dict[int, Any] = {}  # by a selector's identity: its rows, where a batch has found them
        self.digest = digest(event for event in self._noting(events) if digested)

    @property
    def gaps(self) -> list[Gap]:
        return list(self._gaps.values())

    @property
    def mistimed(self) -> bool:
        return "timing" in self.flaws

    def blocked(self, kinds: Iterable[str]) -> str | None:
        """Why there may be fewer records of these kinds than the real tool would hold."""
        gaps = (gap for kind in kinds for gap in self._gaps.values() if kind in gap.would_change)
        return next((f"the agent tried a write, but {gap}" for gap in gaps), None)

    def notes(self) -> Iterator[str]:
        if self.end["ended_by"] in ("quiet", "until") and self.end.get("detail"):
            yield self.end["detail"]
        yield from self._remarks
        if self.ran_out:
            yield "state checks leave out what merely ran out, such as a lock, after the agent's last write"
        for failure, count in Counter(self._undelivered.values()).items():
            yield f"the agent never accepted {plural(count, 'event')}: {failure}"
        for person, at in self._owed.items():
            yield f"{person} would have replied at {at}, but the agent or the attempt had ended"

    def _noting(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if event.kind == "mutation":
                self._note_mutation(event.body)
                if event.cause in self.ran_out:
                    self.ran_out.add(event.seq)
                    self._inherit(event)
            elif event.kind in TIMED:
                self._inherit(event)
                if RAN_OUT in event.body:
                    self.ran_out.add(event.seq)
            elif event.kind == "flaw":
                self.flaws[event.body["spoils"]] = event.body["reason"]
            elif event.kind == "pending":
                self.pending[event.body["purpose"]] = event.body["reason"]
            elif event.kind == "remark":
                self._remarks[event.body["text"]] = None
            elif event.kind == "model_call":
                self.cost_usd += event.body["cost_usd"]
            elif event.kind == RELAY:
                self.agent_model.count(event.body)
            elif event.kind == "intend":
                self._owed[event.actor] = event.body["reply_at"]
            elif event.kind == "attend":
                del self._owed[event.actor]
            elif event.kind == "delivery":
                self._note_delivery(event.body)
            elif event.kind == "call":
                self._note_call(event)
            elif event.kind == "start":
                self.start_us = event.sim_us
            elif event.kind == "end":
                self.end = event.body
            yield event

    def _inherit(self, event: Event) -> None:
        if event.cause in self.own:
            self.own.add(event.seq)

    def _note_mutation(self, change: dict[str, Any]) -> None:
        record = change["record"]
        self.names.learn(change["kind"], change.get("label"), record)
        if change["kind"] == "world.doubt" and change["op"] == "delete":
            del self.doubts[record["id"]]
        elif change["kind"] == "world.doubt":
            self.doubts[record["id"]] = record["reason"]

    def _note_delivery(self, delivery: dict[str, Any]) -> None:
        self._undelivered.pop(delivery["id"], None)
        if delivery.get("failure") and "path" not in delivery:
            self._undelivered[delivery["id"]] = "no acknowledgement came over its socket in time"
        elif failure := delivery.get("failure"):
            answer = {"timeout": "was not answered in time", "refused": "could not connect"}.get(failure)
            self._undelivered[delivery["id"]] = (
                f"POST {delivery['path']} {answer or 'got HTTP ' + str(delivery['status'])}"
            )

    def _note_call(self, event: Event) -> None:
        call = event.body
        self.calls += 1
        self.targets.update((call["path"], call["op"] or ""))
        self.has_indirect |= any(call.get(key) is not None for key in ("parts", "plain_path", "trouble"))
        if call.get("error"):
            self.refused.append(event)
        elif not call["read"]:
            self.ran_out.clear()
            self.own.add(event.seq)
        if call.get("trouble") == "broken" and not self.faults:
            self.faults.append(f"the {call['tool']} twin failed on {call['op']}: {call['detail']}")
        elif call.get("trouble") == "gap":
            key = call["tool"], excerpt(call["detail"], 200)
            if key in self._gaps:
                self._gaps[key].times += 1
            elif len(self._gaps) < _MAX_GAPS:
                made = f"{call['method']} {excerpt(call['path'], 200)}"
                self._gaps[key] = Gap(
                    key[0], made, key[1], event.seq, call["read"], call.get("would_change", [])
                )
