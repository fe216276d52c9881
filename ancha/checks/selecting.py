"""State checks: which records match a selector at the end, and which came nearest."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

import msgspec

from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.checks.names import Names
from ancha.checks.outcomes import MAX_EVIDENCE, Evidence, Finding, plural
from ancha.kernel.events import AGENT
from ancha.spec import texts
from ancha.spec.selectors import Condition, Selector

_CHANGED = """
    SELECT attempt_id, body->>'$.record.id' AS id, body->>'kind' AS kind, seq, sim_us, actor,
        (body->>'op') = 'delete' AS deleted, body->'record' AS data
    FROM events WHERE kind = 'mutation' AND list_contains(?, body->>'kind')
"""
_SEEDED = """
    SELECT id, kind, NULL AS seq, NULL AS sim_us, NULL AS actor, false AS deleted, data
    FROM seed_records WHERE list_contains(?, kind)
"""
_SEEDED_MISSES = 20


class Row(NamedTuple):
    id: str
    kind: str
    seq: int | None
    sim_us: int | None
    actor: str | None
    deleted: bool
    data: str
    holds: list[bool]  # for each condition

    @property
    def misses(self) -> int:
        return self.holds.count(False) + self.deleted


def matching_rows(db: AttemptDatabase, history: History, selector: Selector) -> list[Row]:
    return [row for row in _candidates(db, history, selector, history.ran_out)[0] if not row.misses]


def select_ahead(db: AttemptDatabase, histories: Mapping[str, History], selector: Selector) -> None:
    """One query for all of these attempts, whose changes `events` holds. Each has its own parameters."""
    given: list[dict[str, Any]] = []
    for attempt, history in histories.items():
        holds, values = _tests(selector, history.names)
        given.append({"attempt_id": attempt} | {f"p{number}": value for number, value in enumerate(values)})
        history.selected[id(selector)] = []
    known: dict[type, object] = {list: ["VARCHAR"], str: "VARCHAR"}
    types = {name: known.get(type(one), "DOUBLE") for name, one in given[0].items()}
    numbers, encode = count(), msgspec.json.encode
    query = f"""
        SELECT changed.*, {re.sub("[?]", lambda _: f"p{next(numbers)}", holds)} FROM ({_CHANGED}) AS changed
        JOIN (SELECT unnest(from_json(?, '{encode([types]).decode()}'), max_depth := 2)) USING (attempt_id)
        ORDER BY seq
    """
    for attempt, *row in db.rows(query, [list(selector.kinds), encode(given).decode()]):
        histories[attempt].selected[id(selector)].append(Row(*row))


def _tests(selector: Selector, names: Names) -> tuple[str, list[Any]]:
    """A list that says whether each condition holds, and its parameters."""
    tests = [condition_sql(condition, names) for condition in selector.conditions]
    holds = f"[{', '.join(f'coalesce({sql}, false)' for sql, _ in tests)}]::BOOLEAN[]"
    return holds, [value for _, values in tests for value in values]


def _candidates(
    db: AttemptDatabase, history: History, selector: Selector, left_out: set[int | None]
) -> tuple[list[Row], set[tuple[Any, ...]]]:
    """The records that match or come near, and the keys of those that the agent wrote."""
    holds, values = _tests(selector, history.names)
    if (versions := history.selected.get(id(selector))) is None:
        query = f"SELECT * EXCLUDE (attempt_id), {holds} FROM ({_CHANGED}) ORDER BY seq"
        versions = [Row(*row) for row in db.rows(query, [*values, list(selector.kinds)])]
    changed = _latest(versions, left_out)
    written = {row[:2] for row in versions if row.actor == AGENT}
    # No seeded record points at a later one, and without those ids the answer serves every attempt.
    values = [[*filter(db.seed_names.ids.__contains__, one)] if type(one) is list else one for one in values]
    seeded = _seeded(db, f"SELECT *, {holds} AS holds FROM ({_SEEDED})", [*values, list(selector.kinds)])
    return [*changed.values(), *(row for row in seeded if row[:2] not in changed)], written


def _latest(versions: list[Row], left_out: set[int | None]) -> dict[tuple[Any, ...], Row]:
    """Each record's last version, but for those left out and any later one that answers as they do."""
    kept: dict[tuple[Any, ...], Row] = {}
    undone: dict[tuple[Any, ...], tuple[bool, list[bool]]] = {}
    for row in versions:
        if row.seq in left_out:
            undone[row[:2]] = row.deleted, row.holds
        elif undone.get(row[:2]) != (row.deleted, row.holds):
            kept[row[:2]] = row
            undone.pop(row[:2], None)
    return kept


def find_records(db: AttemptDatabase, history: History, selector: Selector) -> Finding:
    """Work is graded as it was left. What ran out by no act of the agent's, it may have had to prevent."""
    found, own = _find(db, history, selector, history.ran_out), history.ran_out & history.own
    if own != history.ran_out and (later := _find(db, history, selector, own)).result != found.result:
        remedy = "check the agent's own act, or give the test a shorter `deadline`"
        why = f"{found.actual} as the agent left it, and once something ran out, {later.actual}; {remedy}"
        return Finding("unknown", why, later.evidence)
    return found


def _find(db: AttemptDatabase, history: History, selector: Selector, left_out: set[int | None]) -> Finding:
    rows, written = _candidates(db, history, selector, left_out)
    matches = [row for row in rows if not row.misses]
    actual = plural(len(matches), "match", "matches") if matches else "no match"
    if from_seed := sum(row.seq is None for row in matches):
        actual += " (in the seed)" if from_seed == len(matches) else f" ({from_seed:,} in the seed)"
    evidence = [_evidence(history.names, selector, row) for row in matches[:MAX_EVIDENCE]]
    if selector.bounds.most is not None and len(matches) > selector.bounds.most:
        return Finding("violated", actual, evidence)
    if len(matches) >= selector.bounds.least:
        unproven = None if selector.bounds.most is None else _unproven(history, selector)
        return (
            Finding("unknown", f"{actual}; {unproven}", evidence)
            if unproven
            else Finding("met", actual, evidence)
        )

    # What the agent did wrong says more than what the seed happens to hold.
    assumed = [place for place, condition in enumerate(selector.conditions) if condition.key is None]
    others = [row for row in rows if row.misses and all(row.holds[place] for place in assumed)]
    own = [row for row in others if row[:2] in written]
    if not own and not any(row[:2] in written for row in matches):
        actual += f"; the agent wrote no {selector.kind}" if history.calls else "; the agent made no calls"
    if others:
        nearest = _evidence(history.names, selector, min(own or others, key=lambda row: row.misses))
        actual += f". Nearest miss: {nearest}, which misses {'; '.join(nearest.missed)}"
        evidence.append(nearest)
    return Finding("missing", actual, evidence)


def _unproven(history: History, selector: Selector) -> str | None:
    """Why finding too few records does not show that the agent kept to a limit."""
    for condition in selector.conditions:
        if condition.by == "label" and not history.names.labelled(condition.value):
            return f"nothing was ever called {condition.value}, so check its spelling, or use a ref"
    return history.blocked(selector.kinds)


def _seeded(db: AttemptDatabase, query: str, parameters: list[Any]) -> list[Row]:
    """The seed's matches and nearest misses, which are the same for every attempt."""
    key = query, msgspec.json.encode(parameters)
    if key not in db.seed_memo:
        ranked = f"""
            SELECT * EXCLUDE (misses)
            FROM (SELECT *, len(holds) - len(list_where(holds, holds)) AS misses FROM ({query}))
            QUALIFY misses = 0 OR row_number() OVER (ORDER BY misses = 0, misses, id DESC) <= {_SEEDED_MISSES}
            ORDER BY misses, id DESC
        """
        db.seed_memo[key] = [Row(*row) for row in db.rows(ranked, parameters)]
    rows: list[Row] = db.seed_memo[key]
    return rows


def condition_sql(condition: Condition, names: Names) -> tuple[str, list[Any]]:
    """A test on the JSON column `data`, and its parameters. Field names come from record classes."""
    tests = [_field_sql(f"'$.{field}'", condition, names) for field in condition.fields]
    return " OR ".join(f"({sql})" for sql, _ in tests), [value for _, values in tests for value in values]


def _field_sql(path: str, condition: Condition, names: Names) -> tuple[str, list[Any]]:
    op, value, text = condition.op, condition.value, f"(data->>{path})"
    if condition.by != "value":
        ids = _ids(condition, names)
        if op == "has":
            return f"list_has_any((data->{path})::VARCHAR[], ?::VARCHAR[])", [ids]
        found = f"list_contains(?::VARCHAR[], {text})"
        return (f"NOT coalesce({found}, false)" if condition.is_negated else found), [ids]
    if op == "contains":
        shown = rf"regexp_replace(translate({text}, '{texts.EMPHASIS}', ''), '{texts.THOUSANDS}', '\1', 'g')"
        parts = [wanted := texts.fold(value), texts.ungrouped(wanted)]
        test = "contains"
        if condition.whole and texts.as_whole(wanted):
            test, parts = "regexp_matches", [texts.as_whole(part) or re.escape(part) for part in parts]
        return f"{test}({folded(text)}, ?) OR {test}({folded(shown)}, ?)", parts
    if op == "has":
        entries = (
            rf"[regexp_replace(lower(one), '{texts.NO_CENTS}', '\1') FOR one IN (data->{path})::VARCHAR[]]"
        )
        return f"list_contains({entries}, ?)", [texts.entry(value)]
    if value is None:
        return f"{text} IS NULL", []
    if isinstance(value, str | bool):
        return f"lower({text}) = lower(?)", [str(value)]
    return f"{text}::DOUBLE { {'is': '=', 'gte': '>=', 'lte': '<='}[op] } ?", [value]


def folded(text_sql: str) -> str:
    """`fold`, in SQL."""
    quoted = texts.PLAIN.replace("'", "''")
    plain = f"translate(lower(nfc_normalize({text_sql})), '{texts.FANCY}{texts.INVISIBLE}', '{quoted}')"
    return rf"regexp_replace({plain}, '\s+', ' ', 'g')"


def _ids(condition: Condition, names: Names) -> list[str]:
    if condition.by == "label":
        return names.labelled(condition.value)
    records = names.named(condition.kinds, condition.value)  # none, if it was to be made and never was
    if condition.op == "reached":
        return [message for account in records for message in names.received(account["id"])]
    # A reply has no thread of its own: to answer it is to answer in its parent's.
    return [
        (condition.op.endswith("in_thread") and record.get("thread")) or record["id"] for record in records
    ]


def _evidence(names: Names, selector: Selector, row: Row) -> Evidence:
    record = msgspec.json.decode(row.data)
    evidence = names.record_evidence(row.kind, record, row.seq, row.sim_us)
    evidence.missed = [
        f"{condition}{_instead(names, condition, record)}"
        for condition, holds in zip(selector.conditions, row.holds, strict=True)
        if not holds
    ]
    if row.deleted:
        evidence.missed.append("still being there (it was deleted)")
    return evidence


def _instead(names: Names, condition: Condition, record: dict[str, Any]) -> str:
    value = record[condition.fields[0]]
    if condition.op == "reached":
        return " (it is no DM, mention or thread of theirs, and is in no channel that they listen to)"
    if condition.fields == ("thread",):
        return f" (it is in the thread of {names.thread(value)})" if value else " (it is not in a thread)"
    return "" if condition.fields[0] == "text" else f" (it has {names.value(value)})"
