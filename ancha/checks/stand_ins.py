"""Calls that may have done what a check looks for, although the log cannot show that they did."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.kernel.events import AGENT
from ancha.spec.calls import Calls, Part
from ancha.spec.predicates import Combined, Predicate
from ancha.spec.problems import excerpt
from ancha.spec.selectors import Selector

_INDIRECT = """
    SELECT seq, sim_us, body FROM events
    WHERE kind = 'call' AND (coalesce(body->>'parts', body->>'plain_path') IS NOT NULL
        OR (body->>'trouble') = 'gap' OR list_contains(?::VARCHAR[], body->>'op'))
    ORDER BY seq
"""
_CHANGED = """
    SELECT cause, list(DISTINCT body->>'kind') FROM events WHERE kind = 'mutation' AND actor = ? GROUP BY 1
"""
_GAPS = """
    SELECT body FROM events
    WHERE kind = 'call' AND (body->>'trouble') = 'gap' AND (body->>'read') = 'false' ORDER BY seq
"""
_WORDLESS = re.compile(r"true|false|none|-?[0-9.]*", re.I)


class Logged(Part, kw_only=True):
    tool: str
    args: Any
    read: bool
    trouble: str | None = None
    detail: str | None = None
    would_change: list[str] | None = None


class StandIn(NamedTuple):
    seq: int
    sim_us: int
    why: str
    is_gap: bool = True


def indirect(db: AttemptDatabase, history: History, calls: Calls) -> Iterator[tuple[int, int, str, Logged]]:
    """The calls that could bear on a pattern without matching it as they were sent."""
    ops = [kin.like.op for kin in calls.kin]
    if not history.has_indirect and history.targets.isdisjoint(ops):
        return
    for seq, sim_us, body in db.rows(_INDIRECT, [ops]):
        yield seq, sim_us, body, msgspec.json.decode(body, type=Logged)


def stand_ins(db: AttemptDatabase, history: History, leaf: Predicate) -> Iterator[StandIn]:
    if isinstance(leaf, Selector):
        for gap in history.gaps:
            if not set(leaf.kinds).isdisjoint(gap.would_change):
                ((sim_us,),) = db.rows("SELECT sim_us FROM events WHERE seq = ?", [gap.seq])
                yield StandIn(gap.seq, sim_us, f"the agent tried a write, but {gap}")
    elif isinstance(leaf, Calls) and (leaf.kin or history.gaps):
        calls = list(indirect(db, history, leaf))
        changed = dict(db.rows(_CHANGED, [AGENT])) if calls and leaf.kin else {}
        for seq, sim_us, _, call in calls:
            likened = list(leaf.likened(call.tool, call, call.args | {"$changed": changed.get(seq)}))
            if call.trouble == "gap" and (likened or _may_hide(leaf, call)):
                yield StandIn(
                    seq, sim_us, f"we cannot tell what {excerpt(call.detail or '', 200)} would call"
                )
            elif any(not is_sure and (worked or leaf.refused_too) for worked, is_sure in likened):
                why = f"{call.op} may do the same; check the records that it changes, or query `calls`"
                yield StandIn(seq, sim_us, why, is_gap=False)


def _may_hide(calls: Calls, gap: Logged) -> bool:
    if not (scope := next((scope for scope in calls.scopes if scope.tool == gap.tool), None)):
        return False
    if any(True for _ in calls.found_in(gap.tool, gap)):
        return True
    if gap.op is None or gap.parts == []:  # it may be anything
        return scope.has_reads or not gap.read
    is_lacking = gap.detail is None or not gap.detail.endswith(f" of {gap.op}")  # and not just a parameter
    return is_lacking and not gap.parts and not scope.changes.isdisjoint(gap.would_change or ())


def may_show(db: AttemptDatabase, history: History) -> str | None:
    """A write that the twin lacks, unless it carries no words and names no record to let somebody into."""
    if all(gap.read for gap in history.gaps):
        return None
    written = {id for (id,) in db.rows("SELECT body->>'$.record.id' FROM events WHERE kind = 'mutation'")}
    for (body,) in db.rows(_GAPS):
        gap = msgspec.json.decode(body, type=Logged)
        values = set(map(str, gap.args.values()))
        names_one = any(value in written or value in db.seed_names.ids for value in values)
        if gap.op is None or names_one or not all(map(_WORDLESS.fullmatch, values)):
            return f"the agent tried a write, but the {gap.tool} twin lacks {excerpt(gap.detail or '', 200)}"
    return None


def undoing(db: AttemptDatabase, history: History, predicate: Predicate, holds: bool) -> str | None:
    """Why the predicate's truth might be the other one, had the stand-ins done what they may have."""
    if isinstance(predicate, Combined):
        parts = (undoing(db, history, part, holds != (predicate.how == "not")) for part in predicate.parts)
        return next(filter(None, parts), None)
    if not isinstance(predicate, Calls | Selector):
        return None
    if not (predicate.bounds.most is not None if holds else predicate.bounds.least):
        return None
    # Beside the very call that was asked for, a look-alike is most likely doing other work.
    is_limited = holds and predicate.bounds.least
    found = (one.why for one in stand_ins(db, history, predicate) if one.is_gap or not is_limited)
    return next(found, None)
