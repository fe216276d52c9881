"""Why a check did not pass: its evidence, and the conversation around that."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec import Struct

from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.checks.knowing import people
from ancha.checks.outcomes import Evidence, Outcome, Verdict
from ancha.checks.timeline import Entry
from ancha.spec.problems import excerpt
from ancha.spec.times import to_datetime

LINES = 20

# Every version of every message: what was edited or deleted was still said. A stream's parts are left
# out where the next one only adds to them.
_SAID = """
    SELECT id, data->>'place', data->>'thread', data->>'author', data->>'text', epoch_us(sim_at), seq, op
    FROM changes WHERE (data->>'notice') = 'false'
    QUALIFY NOT coalesce(
        (data->>'$.details.streaming_state') = 'in_progress'
        AND starts_with(lead(data->>'text') OVER (PARTITION BY id ORDER BY seq), data->>'text'),
        false
    )
    ORDER BY seq
"""
_SEEDED = """
    SELECT id, data->>'place', data->>'thread', data->>'author', data->>'text',
        (data->>'at_us')::BIGINT AS at_us
    FROM seed_records WHERE (data->>'notice') = 'false' ORDER BY at_us, id
"""


class Failure(Struct, kw_only=True):
    check_id: str
    kind: str
    required: bool
    outcome: Verdict
    expected: str
    actual: str
    evidence: list[Evidence]
    conversation: list[str]
    people: dict[str, Any]
    causes: list[Entry] = []  # the steps that led to its evidence, oldest first


class _Line(Struct, gc=False):
    id: str
    place: str
    thread: str | None
    author: str
    text: str
    at_us: int
    seq: int | None = None
    op: str = "seed"


class _Seeded:
    """A seed's messages, oldest first. They are read once, however many attempts are explained."""

    def __init__(self, db: AttemptDatabase) -> None:
        self.lines = [_Line(*row) for row in db.rows(_SEEDED)]
        self.at = {line.id: at for at, line in enumerate(self.lines)}
        self.places: dict[str, list[int]] = {}
        for at, line in enumerate(self.lines):
            self.places.setdefault(line.place, []).append(at)

    def near(self, ids: Iterable[str | None], places: Collection[str]) -> list[_Line]:
        """Those with these ids, and the latest of these places or, if there are none, of all."""
        found = {self.at[id] for id in ids if id and id in self.at}
        found.update(at for place in places or self.places for at in self.places.get(place, [])[-LINES:])
        return [line for at in sorted(found) if (line := self.lines[at]).place in places or not places]


def explain(db: AttemptDatabase, history: History, outcomes: list[Outcome]) -> list[Failure]:
    live, cast = _said(db), people(db, history)
    return [
        Failure(
            check_id=outcome.id,
            kind=outcome.kind,
            required=outcome.required,
            outcome=outcome.outcome,
            expected=outcome.expected,
            actual=outcome.actual,
            evidence=outcome.evidence,
            conversation=[_render(history, line) for line in _around(_seeded(db), live, outcome.evidence)],
            people=cast,
        )
        for outcome in outcomes
        if outcome.outcome != "pass"
    ]


def conversation(db: AttemptDatabase, history: History) -> list[str]:
    """All that was said during the attempt."""
    return [_render(history, line) for line in _said(db)]


def _seeded(db: AttemptDatabase) -> _Seeded:
    if _Seeded not in db.seed_memo:
        db.seed_memo[_Seeded] = _Seeded(db)
    seeded: _Seeded = db.seed_memo[_Seeded]
    return seeded


def _said(db: AttemptDatabase) -> list[_Line]:
    lines: list[_Line] = []
    texts: dict[str, str] = {}
    for row in db.rows(_SAID):
        line = _Line(*row)
        if line.op == "update" and line.id not in texts and line.id in (seeded := _seeded(db)).at:
            texts[line.id] = seeded.lines[seeded.at[line.id]].text
        if line.op != "update" or texts.get(line.id) != line.text:
            lines.append(line)
        texts[line.id] = line.text
    return lines


def _around(seeded: _Seeded, live: list[_Line], evidence: list[Evidence]) -> list[_Line]:
    """The attempt's own messages nearest the evidence, and as much of their places' history as fits."""
    ids = {item.id for item in evidence if item.type == "message" and item.id}
    cited = [
        *(seeded.lines[seeded.at[id]] for id in ids & seeded.at.keys()),
        *(one for one in live if one.id in ids),
    ]
    places = {line.place for line in cited or live}
    threads = {line.thread for line in live} | ids
    lines = seeded.near(threads, places) + live
    last_seq = max((item.seq for item in evidence if item.seq is not None), default=None)
    before = [n for n, line in enumerate(lines) if last_seq is None or (line.seq or 0) <= last_seq]
    centre = before[-1] if before else 0

    def rank(n: int) -> tuple[bool, bool, int]:
        line = lines[n]
        return line.id not in ids, line.seq is None and line.id not in threads, abs(n - centre)

    return [lines[n] for n in sorted(sorted(range(len(lines)), key=rank)[:LINES])]


def _render(history: History, line: _Line) -> str:
    names = history.names
    where = names.place({"id": line.id, "place": line.place, "thread": line.thread})
    change = {"update": " (edited)", "delete": " (deleted)"}.get(line.op, "")
    when = f"{to_datetime(line.at_us):%Y-%m-%d %H:%M:%S}"
    text = " / ".join(filter(None, line.text[:4000].splitlines()))
    return f"{when} [{where}] {names.label(line.author)}{change}: {excerpt(text, 400)}"
