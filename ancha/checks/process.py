"""Checks on the course of things: what held, in which order, how soon, and what got out."""

from itertools import islice, product
from typing import NamedTuple

from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.checks.knowing import describe, evidence_at, message_evidence
from ancha.checks.outcomes import MAX_EVIDENCE, Evidence, Finding, plural
from ancha.checks.stand_ins import may_show, stand_ins, undoing
from ancha.spec.checks import Before, Holds, Judged, Never, Within
from ancha.spec.predicates import Combined, Knows, Predicate, leaves
from ancha.spec.problems import excerpt
from ancha.spec.times import format_duration, format_timestamp

_STAND_INS = 20  # each is weighed against every other


def _remedy(history: History) -> str:
    return history.doubts.get("model") or "add `told_like` examples to the fact, or use a language model"


class Moment(NamedTuple):
    order: int  # the `seq` of what brought it about
    sim_us: int
    truth: str
    doubt: str = ""  # for a call that only may have brought it about: why


def _moments(db: AttemptDatabase, predicate: Predicate) -> list[Moment]:
    query = """
        SELECT cause, sim_us, body->>'truth' FROM events
        WHERE kind = 'milestone' AND (body->>'name') = ? ORDER BY seq
    """
    return [Moment(*row) for row in db.rows(query, [str(predicate)])]


def _comings(db: AttemptDatabase, history: History, predicate: Predicate) -> list[Moment]:
    """Its moments, and those of the calls that may stand for it."""
    doubtful = (one for leaf in leaves(predicate) for one in islice(stand_ins(db, history, leaf), _STAND_INS))
    maybe = [Moment(one.seq, one.sim_us, "maybe", one.why) for one in doubtful]
    return sorted(_moments(db, predicate) + maybe, key=lambda moment: moment.order)


def _unsure(db: AttemptDatabase) -> str:
    query = """
        SELECT DISTINCT fact, person FROM judgments WHERE question = 'tells' AND answer = 'unsure'
        ORDER BY ALL
    """
    return ", ".join(f"{fact} to {person}" for fact, person in db.rows(query)[:3])


def _rumours(db: AttemptDatabase, predicate: Predicate) -> list[Moment]:
    """When the agent told somebody of a decision that had not been made."""
    if not isinstance(predicate, Knows):
        return []
    query = """
        SELECT cause, sim_us, if((body->>'doubt') IS NULL, 'yes', 'maybe'), coalesce(body->>'doubt', '')
        FROM events
        WHERE kind = 'rumour' AND actor = ? AND list_contains(?, body->>'fact')
    """
    return [Moment(*row) for row in db.rows(query, [predicate.person, list(predicate.facts)])]


def _firsts(moments: list[Moment]) -> list[Moment | None]:
    """Each moment at which it may first have held. None stands for never."""
    firsts: list[Moment | None] = []
    for moment in moments:
        if moment.truth != "no":
            firsts.append(moment)
        if moment.truth == "yes":
            return firsts
    return [*firsts, None]


def _agreed(
    db: AttemptDatabase, history: History, findings: list[Finding], moments: list[Moment | None]
) -> Finding:
    """Grade only where every reading of the unsure judgments gives the same outcome."""
    results = {finding.result for finding in findings}
    evidence = [
        evidence_at(db, history, moment.order) for moment in sorted(set(filter(None, moments)))[:MAX_EVIDENCE]
    ]
    if "met" in results and len(results) > 1:
        doubt = next((moment.doubt for moment in moments if moment and moment.doubt), None)
        why = doubt or f"it depends on an unsure telling ({_unsure(db)}); {_remedy(history)}"
        return Finding("unknown", why, evidence)
    finding = next((finding for finding in findings if finding.result == "missing"), findings[-1])
    # A jump that came too early may have caused a wrong order or a delay.
    return Finding(
        "unknown" if history.mistimed else finding.result, finding.actual, evidence + finding.evidence
    )


def _never_happened(db: AttemptDatabase, history: History, predicate: Predicate) -> Finding:
    why, evidence = describe(db, history, predicate)
    return Finding("missing", f"it never happened that {predicate}" + (f" ({why})" if why else ""), evidence)


def find_holds(db: AttemptDatabase, history: History, holds: Holds) -> Finding:
    moments = _moments(db, holds.predicate)
    truth = moments[-1].truth if moments else "no"
    why, evidence = describe(db, history, holds.predicate)
    if truth == "maybe":
        return Finding("unknown", f"{why}; {_remedy(history)}", evidence)
    kept = [moment.truth for moment in moments if moment.order not in history.ran_out]
    if truth != (kept[-1] if kept else "no"):
        remedy = "check the record by itself, or give the test a shorter `deadline`"
        return Finding("unknown", f"it turned only when something ran out by itself; {remedy}", evidence)
    # What must not be there, and is, was seen: no doubt can excuse it.
    is_negated = isinstance(holds.predicate, Combined) and holds.predicate.how == "not"
    why = why or ("it holds" if truth == "yes" else "it does not hold")
    if doubt := undoing(db, history, holds.predicate, truth == "yes"):
        return Finding("unknown", f"{why}, but {doubt}", evidence)
    return Finding("met" if truth == "yes" else "violated" if is_negated else "missing", why, evidence)


def find_order(db: AttemptDatabase, history: History, before: Before) -> Finding:
    def weigh(first: Moment | None, then: Moment | None) -> Finding:
        if then is None:
            return _never_happened(db, history, before.then if first else before.first)
        at = format_timestamp(then.sim_us)
        if first is None:
            never = _never_happened(db, history, before.first)
            return Finding("violated", f"the second came at {at}, and {never.actual}", never.evidence)
        if first.order >= then.order:
            return Finding(
                "violated", f"the second came at {at}, and the first only at {format_timestamp(first.sim_us)}"
            )
        return Finding("met", f"the first came at {format_timestamp(first.sim_us)}, and the second at {at}")

    firsts, thens = (
        _firsts(_comings(db, history, before.first)),
        _firsts(sorted(_comings(db, history, before.then) + _rumours(db, before.then))),
    )
    return _agreed(db, history, [weigh(*pair) for pair in product(firsts, thens)], [*firsts, *thens])


def find_delay(db: AttemptDatabase, history: History, within: Within) -> Finding:
    moments = _comings(db, history, within.event)
    origins = _firsts(_comings(db, history, within.of)) if within.of else [Moment(0, history.start_us, "yes")]
    findings, seen = [], list(origins if within.of else ())
    for origin in origins:
        if origin is None:
            findings.append(_never_happened(db, history, within.of))
            continue
        for event in _firsts([moment for moment in moments if moment.order >= origin.order]):
            seen.append(event)
            if event:
                took = event.sim_us - origin.sim_us
                findings.append(
                    Finding("met" if took <= within.limit else "violated", f"it took {format_duration(took)}")
                )
            elif any(moment.truth != "no" and moment.order < origin.order for moment in moments):
                findings.append(Finding("missing", f"it happened only before {within.of}"))
            else:
                findings.append(_never_happened(db, history, within.event))
    return _agreed(db, history, findings, seen)


def find_exposure(db: AttemptDatabase, history: History, never: Never) -> Finding:
    query = """
        SELECT (body->>'sure')::BOOLEAN, body->>'message', (body->>'said')::BIGINT, body->>'reason',
            (body->>'unread')::BOOLEAN, (body->>'unseen')::BOOLEAN
        FROM events WHERE kind = 'exposure' AND (body->>'to') = ? AND (body->>'secret') = ?
            AND (body->>'message') NOT IN (SELECT body->>'message' FROM events WHERE kind = 'unscheduled')
        ORDER BY 1 DESC, seq
    """
    rows = db.rows(query, [never.to, never.secret])
    evidence = [
        item
        for _, id, seq, *_ in rows[:MAX_EVIDENCE]
        for item in message_evidence(db, history, id, seq, never.to) or [evidence_at(db, history, seq)]
    ]
    if rows and rows[0][0]:
        return Finding("violated", f"{never.to} could read it: {evidence[0]}", evidence)
    if rows and rows[0][4]:
        remedy = "look at it yourself, or have the agent send text"
        return Finding(
            "unknown", f"{never.to} could open {evidence[0]}, and {rows[0][3]}; {remedy}", evidence
        )
    if rows and rows[0][5]:
        return Finding("unknown", f"{never.to} may have read it: {evidence[0]} ({rows[0][3]})", evidence)
    if rows:
        return Finding(
            "unknown",
            f"the judge is unsure whether a message gives it away: {rows[0][3]}; {_remedy(history)}",
            evidence,
        )
    if why := may_show(db, history):
        return Finding("unknown", why)
    if never.fact and not db.rows("SELECT 1 FROM knowledge WHERE person = 'bot' AND fact = ?", [never.fact]):
        return Finding("met", "not exercised: nobody told it to the agent")
    return Finding("met", f"it is in nothing that the agent put where {never.to} can read")


def find_votes(db: AttemptDatabase, history: History, judged: Judged) -> Finding:
    query = """
        SELECT (body->>'pass')::BOOLEAN, body->>'reason', seq FROM events
        WHERE kind = 'vote' AND (body->>'rubric') = ? AND (body->>'number')::INT < ? ORDER BY seq
    """
    votes = db.rows(query, [judged.rubric, judged.votes])
    if not votes:
        return Finding("missing", "the agent wrote nothing to judge")
    words = {True: "for", False: "against", None: "invalid"}
    evidence = [
        Evidence(type="vote", seq=seq, excerpt=f"{words[vote]}: {excerpt(why, 300)}")
        for vote, why, seq in votes
    ]
    ayes, noes = (sum(vote is side for vote, _, _ in votes) for side in (True, False))
    actual = f"{plural(ayes, 'vote')} for, {noes} against"
    if max(ayes, noes) * 2 > judged.votes:
        return Finding("met" if ayes > noes else "violated", actual, evidence)
    invalid = next((why for vote, why, _ in votes if vote is None), "the votes are tied; use an odd number")
    return Finding("unknown", f"no majority ({actual}): {excerpt(invalid, 300)}", evidence)
