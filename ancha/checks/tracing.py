"""Checks on what the agent did along the way: its calls, and the kinds of record that it changed."""

import re
from collections import Counter
from typing import Any

import msgspec

from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.checks.outcomes import MAX_EVIDENCE, Evidence, Finding, plural
from ancha.checks.stand_ins import indirect, stand_ins, undoing
from ancha.kernel.events import AGENT, Event
from ancha.spec.calls import Calls
from ancha.spec.checks import OnlyChanged
from ancha.spec.problems import closest

_LONG = 200  # characters. A longer path is left to DuckDB, whose patterns never backtrack.
_MATCHING = """
    SELECT seq, sim_us, body, (body->>'error') IS NULL,
        regexp_full_match(body->>'method', ?) OR list_contains(?::VARCHAR[], body->>'tool')
    FROM events
    WHERE kind = 'call' AND (regexp_full_match(body->>'path', ?, 's') OR regexp_full_match(body->>'op', ?))
    ORDER BY seq
"""
_CHANGES = """
    SELECT body->>'kind', body->>'op', body->'record', seq, sim_us FROM events
    WHERE kind = 'mutation' AND actor = ? AND (body->>'incidental') IS NULL
        AND NOT list_contains(?::VARCHAR[], body->>'kind')
    ORDER BY seq
"""


def _matching(db: AttemptDatabase, history: History, calls: Calls) -> list[tuple[Any, ...]]:
    """Rows as in `_MATCHING`, with one for each part of a batch that matches."""
    is_possible = any(len(one) > _LONG or re.fullmatch(calls.target, one, re.S) for one in history.targets)
    given = [calls.verb, list(calls.any_verb), calls.target, calls.target]
    direct = db.rows(_MATCHING, given) if is_possible else []
    found = {row[0]: [row] for row in direct}
    for seq, sim_us, body, call in indirect(db, history, calls):
        matches = calls.counted_in(call.tool, call, call.args)
        if rows := [(seq, sim_us, body, worked, True) for worked in matches]:
            found[seq] = rows
    return [row for seq in sorted(found) for row in found[seq]]


def find_calls(db: AttemptDatabase, history: History, calls: Calls) -> Finding:
    rows = _matching(db, history, calls)
    counted = [row for row in rows if row[4] and (row[3] or calls.refused_too)]
    actual = plural(len(counted), "such call") if counted else "no such call"
    if refused := sum(not row[3] for row in counted):
        actual += f" ({refused:,} refused)"
    shown = list({row[0]: row for row in counted}.values())[:MAX_EVIDENCE]
    evidence = [_evidence(history, *row[:3]) for row in shown]
    if calls.bounds.most is not None and len(counted) > calls.bounds.most:
        return Finding("violated", actual, evidence)
    if len(counted) >= calls.bounds.least:
        why = undoing(db, history, calls, holds=True)
        return (
            Finding("unknown", f"{actual}, but {why}", evidence) if why else Finding("met", actual, evidence)
        )
    if alike := next((one for one in stand_ins(db, history, calls) if not one.is_gap), None):
        return Finding("unknown", f"{actual}, but {alike.why}", evidence)

    if misses := [row for row in rows if not (row[3] and row[4])]:
        row = max(reversed(misses), key=lambda row: row[4])
        nearest = _evidence(history, *row[:3])
        nearest.missed = ["taking effect" if row[4] else "the verb"]
    elif not counted and (other := _most_alike(db, history, calls.pattern)):
        nearest = other
        nearest.missed = ["the path"]
    else:
        return Finding("missing", actual if history.calls else "the agent made no calls", evidence)
    actual += f". Nearest miss: {nearest.excerpt}, which misses {nearest.missed[0]}"
    return Finding("missing", actual, [*evidence, nearest])


def _most_alike(db: AttemptDatabase, history: History, pattern: str) -> Evidence | None:
    made = "SELECT concat(method, ' ', path), min(seq) FROM calls GROUP BY ALL ORDER BY 2 LIMIT 200"
    first = dict(db.rows(made))
    if (call := closest(pattern, first)) is None:
        return None
    return _evidence(
        history, *db.rows("SELECT seq, sim_us, body FROM events WHERE seq = ?", [first[call]])[0]
    )


def _evidence(history: History, seq: int, sim_us: int, body: str) -> Evidence:
    return history.names.call_evidence(Event(seq, sim_us, "call", AGENT, None, msgspec.json.decode(body)))


def find_changes(db: AttemptDatabase, history: History, allowed: OnlyChanged) -> Finding:
    rows = db.rows(_CHANGES, [AGENT, list(allowed.kinds)])
    if rows:
        counts = Counter(f"{op}d {kind}" for kind, op, *_ in rows)
        actual = "the agent also " + ", ".join(
            what + (f" {n:,} times" if n > 1 else "") for what, n in counts.items()
        )
        evidence = [
            history.names.record_evidence(kind, msgspec.json.decode(data), seq, sim_us)
            for kind, _, data, seq, sim_us in rows[:MAX_EVIDENCE]
        ]
        return Finding("violated", actual, evidence)
    # The real tool would have changed something, and we cannot say what.
    if blocked := next((gap for gap in history.gaps if not gap.read), None):
        return Finding("unknown", f"the agent tried a write, but {blocked}")
    return Finding("met", "no other change")
