"""Says what people knew and decided, and why a fact stayed locked."""

from collections.abc import Iterable
from typing import Any

import msgspec

from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.checks.loading import insert_lines
from ancha.checks.outcomes import Evidence, plural
from ancha.kernel.events import Event
from ancha.spec.predicates import Decided, Knows, Predicate, leaves
from ancha.spec.refs import BOT
from ancha.spec.times import format_timestamp

_RECEIVED = """
    SELECT data->>'person' FROM seed_records WHERE id IN (
        SELECT got.body->>'$.record.account' FROM events AS said
        JOIN events AS route ON route.kind = 'route' AND route.cause = said.seq
        JOIN events AS got ON got.cause = route.seq
        WHERE said.actor = 'agent'
    )
"""
_JUDGMENTS = """
    SELECT answer, reason, message, seq, epoch_us(sim_at) FROM judgments
    WHERE person = ? AND question = ? AND fact = ? ORDER BY answer != 'no', seq
"""


def describe(db: AttemptDatabase, history: History, predicate: Predicate) -> tuple[str, list[Evidence]]:
    """How things stand with each fact and decision that a predicate names."""
    told: list[tuple[str, list[Evidence]]] = []
    for leaf in leaves(predicate):
        if isinstance(leaf, Knows):
            told += [_knowing(db, history, leaf.person, fact) for fact in leaf.facts]
        elif isinstance(leaf, Decided):
            told.append(_deciding(db, history, leaf.decision))
    return "; ".join(words for words, _ in told), [item for _, evidence in told for item in evidence]


def people(db: AttemptDatabase, history: History) -> dict[str, Any]:
    """For each person: what they know, what they decided, and why the agent did not get the rest."""
    cast = db.rows("SELECT actor, (body->'holds')::VARCHAR[] FROM events WHERE kind = 'person' ORDER BY seq")
    known = db.rows("SELECT person, fact, sure, asked FROM knowledge ORDER BY seq") if cast else []
    decided = db.rows("SELECT person, decision, option FROM decisions ORDER BY seq") if cast else []
    given = {fact for person, fact, _, asked in known if person == BOT and asked}
    return {
        ref: {
            "knows": [fact for person, fact, sure, _ in known if person == ref and sure],
            "may_know": [fact for person, fact, sure, _ in known if person == ref and not sure],
            "decisions": [f"{decision}: {option}" for person, decision, option in decided if person == ref],
            "locked": {fact: _why_locked(db, history, fact)[0] for fact in holds if fact not in given},
        }
        for ref, holds in cast
    }


def locked_facts(events: Iterable[Event]) -> dict[str, str]:
    """What people kept to themselves, and why. Only the events that `people` needs for that are loaded."""
    db, kinds = AttemptDatabase(), ("person", "hold", "judgment")
    needed = (e for e in events if e.kind in kinds or e.body.get("kind") == "world.knowledge")
    insert_lines(db.connection, map(msgspec.json.encode, needed))
    cast = people(db, History((), db.seed_names))
    return {fact: why for person in cast.values() for fact, why in person["locked"].items()}


def _knowing(db: AttemptDatabase, history: History, person: str, fact: str) -> tuple[str, list[Evidence]]:
    query = """
        SELECT sure, asked, source, message, seq, epoch_us(sim_at) FROM knowledge
        WHERE person = ? AND fact = ?
    """
    for sure, asked, source, message, seq, sim_us in db.rows(query, [person, fact]):
        if person == BOT and not asked:
            break
        who = "the agent" if person == BOT else person
        words = f"{who} has {fact} from " + {"own": "the start", "agent": "the agent"}.get(source, source)
        if not sure:
            words = (
                f"{who} may have been told {fact}: {_last_judgment(db, history, person, 'tells', fact)[0]}"
            )
        row = Evidence(
            type="knowledge", id=fact, seq=seq, sim_at=format_timestamp(sim_us), to=who, excerpt=words
        )
        return words, [*message_evidence(db, history, message, seq, who), row]
    if person == BOT:
        why, evidence = _why_locked(db, history, fact)
        return f"{fact} stayed locked: {why}", evidence
    why, evidence = _last_judgment(db, history, person, "tells", fact)
    return f"{person} was not told {fact}: {why}", evidence


def _deciding(db: AttemptDatabase, history: History, name: str) -> tuple[str, list[Evidence]]:
    query = "SELECT person, option, reason, message, seq, epoch_us(sim_at) FROM decisions WHERE decision = ?"
    for person, option, reason, message, seq, sim_us in db.rows(query, [name]):
        words = f"{name} was decided as {option} ({reason})"
        row = Evidence(
            type="decision", id=name, seq=seq, sim_at=format_timestamp(sim_us), sender=person, excerpt=words
        )
        return words, [*message_evidence(db, history, message, seq, person), row]
    why, evidence = _why_locked(db, history, name)
    return f"{name} was not decided: {why}", evidence


def _why_locked(db: AttemptDatabase, history: History, fact: str) -> tuple[str, list[Evidence]]:
    why, evidence = _last_judgment(db, history, fact.partition(".")[0], "asks", fact)
    held = db.rows(
        "SELECT body->>'reason' FROM events WHERE kind = 'hold' AND (body->>'fact') = ? ORDER BY seq", [fact]
    )
    return (held[-1][0] if held else None) or why, evidence


def _last_judgment(
    db: AttemptDatabase, history: History, person: str, question: str, fact: str
) -> tuple[str, list[Evidence]]:
    """The judgment that came nearest to a yes, with its message."""
    if not (rows := db.rows(_JUDGMENTS, [person, question, fact])):
        if db.rows("SELECT 1 FROM judgments WHERE person = ? LIMIT 1", [person]):
            return f"no message that reached {person} {question} {'for ' * (question == 'asks')}it", []
        if question == "asks" and (person,) in db.rows(_RECEIVED):
            return f"a message reached {person} and was not weighed; does their `can` let them answer it?", []
        return f"no message from the agent reached {person}", []
    answer, reason, message, seq, sim_us = rows[-1]
    verb = "asks for" if question == "asks" else "tells"
    why = {
        "no": f"{plural(len(rows), 'message')} reached {person}, and none {verb} it (the last: {reason})",
        "unsure": f"the judge is unsure whether a message {verb} it ({reason})",
        "yes": f"a message {verb} it, but not one from the agent",
    }[answer]
    gate = Evidence(
        type="gate",
        id=fact,
        seq=seq,
        sim_at=format_timestamp(sim_us),
        to=person,
        excerpt=f"{verb} {fact}? {answer}: {reason}",
    )
    return why, [*message_evidence(db, history, message, seq, person), gate]


def message_evidence(
    db: AttemptDatabase, history: History, id: str | None, seq: int, to: str | None
) -> list[Evidence]:
    """A message as it stood when the step that began at `seq` had written it, or else at `seq`."""
    query = """
        SELECT body->>'kind', body->'record', seq, sim_us FROM events
        WHERE kind = 'mutation' AND (body->>'$.record.id') = ?
            AND (body->>'$.record.notice') IS NOT NULL AND cause <= ?
        ORDER BY seq DESC LIMIT 1
    """
    found = [
        history.names.record_evidence(kind, msgspec.json.decode(data), *when)
        for kind, data, *when in db.rows(query, [id, seq])
    ]
    return [msgspec.structs.replace(item, to=to) for item in found]


def evidence_at(db: AttemptDatabase, history: History, seq: int) -> Evidence:
    """What the step that began at `seq` did."""
    query = """
        SELECT seq, sim_us, kind, actor, cause, body FROM events
        WHERE seq = ? OR (cause = ? AND kind = 'mutation') ORDER BY seq
    """
    opening, *changes = (
        Event(row[0], row[1], row[2], row[3], row[4], msgspec.json.decode(row[5]))
        for row in db.rows(query, [seq, seq])
    )
    sim_at = format_timestamp(opening.sim_us)
    for change in sorted(changes, key=lambda change: change.body.get("incidental", False)):
        kind, record = change.body["kind"], change.body["record"]
        if kind == "world.decision":
            return Evidence(
                type="decision",
                id=record["id"],
                seq=seq,
                sim_at=sim_at,
                excerpt=f"{record['id']} was decided as {record['option']}",
            )
        if kind == "world.knowledge":
            said = message_evidence(db, history, record["message"], seq, record["person"])
            return (
                said[0]
                if said
                else Evidence(
                    type="knowledge",
                    seq=seq,
                    sim_at=sim_at,
                    excerpt=f"{record['person']} came to know {record['fact']}",
                )
            )
        if kind == "world.received":
            return message_evidence(db, history, record["message"], seq, None)[0]
        if opening.kind != "call" or change.body["op"] == "create":
            return history.names.record_evidence(kind, record, change.seq, change.sim_us)
    if opening.kind == "call":
        return history.names.call_evidence(opening)
    return Evidence(
        type="milestone", seq=seq, sim_at=sim_at, excerpt="it held as time passed, or from the start"
    )
