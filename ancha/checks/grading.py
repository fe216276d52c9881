"""From findings to a verdict. The rules here are what keeps a verdict from lying."""

from collections.abc import Callable, Sequence
from typing import Any

from ancha.checks import process
from ancha.checks.database import AttemptDatabase
from ancha.checks.history import History
from ancha.checks.outcomes import Finding, Outcome, Verdict
from ancha.checks.querying import find_rows
from ancha.checks.selecting import find_records
from ancha.checks.settling import unsettled
from ancha.checks.tracing import find_calls, find_changes
from ancha.spec.calls import Calls
from ancha.spec.checks import Before, Check, Demand, Holds, Judged, Never, OnlyChanged, Sql, Within
from ancha.spec.selectors import Selector

_FINDERS: dict[type, Callable[[AttemptDatabase, History, Any], Finding]] = {
    Selector: find_records,
    Calls: find_calls,
    OnlyChanged: find_changes,
    Sql: find_rows,
    Holds: process.find_holds,
    Before: process.find_order,
    Within: process.find_delay,
    Never: process.find_exposure,
    Judged: process.find_votes,
}

_AGENT_FAILED = ("crash", "timeout", "deadline")
_CUT_SHORT = ("interrupted", "broken")


def grade(
    db: AttemptDatabase, history: History, checks: Sequence[Check]
) -> tuple[Verdict, str | None, list[Outcome]]:
    """The verdict on the loaded attempt, the reason unless it is a pass, and each check's outcome."""
    outcomes = [outcome_of(db, history, check) for check in checks]
    return weigh(history, outcomes)


def weigh(history: History, outcomes: list[Outcome]) -> tuple[Verdict, str | None, list[Outcome]]:
    doubt = doubt_in(history)
    required = [outcome for outcome in outcomes if outcome.required]
    ended_by, detail = history.end["ended_by"], history.end.get("detail")
    failed = [outcome.id for outcome in required if outcome.outcome == "fail"]

    # In a world that broke or stopped early, even a violation may be our doing, or about to be undone.
    if ended_by in _CUT_SHORT or history.faults or "all" in history.flaws:
        return "ungraded", doubt, outcomes
    if ended_by in _AGENT_FAILED and not doubt:
        return "fail", detail, outcomes
    if failed:
        return "fail", f"failed {', '.join(failed)}" + f"; {detail}" * (ended_by == "limit"), outcomes
    if ended_by == "limit":  # it may have needed that much, and might yet have undone what passes
        return "ungraded", detail, outcomes
    if ended_by in _AGENT_FAILED:
        return "ungraded", f"{detail}, but {doubt}", outcomes
    if history.mistimed:  # a pass could be the early jump's doing too
        return "ungraded", history.flaws["timing"], outcomes
    if unknown := next((outcome for outcome in required if outcome.outcome == "ungraded"), None):
        return "ungraded", f"{unknown.id}: {unknown.actual}", outcomes
    if not required:
        return "ungraded", "the test has no checks, so nothing could fail; add one", outcomes
    return "pass", None, outcomes


def doubt_in(history: History) -> str | None:
    """Why something that never happened may not be the agent's fault, with the remedy."""
    if history.end["ended_by"] in (*_CUT_SHORT, "limit"):
        return str(history.end.get("detail") or "the attempt was interrupted; run it again")
    if history.faults:
        return f"{history.faults[0]}; this is a fault in Ancha, please report it"
    if history.flaws:
        return history.flaws.get("all") or next(iter(history.flaws.values()))
    if history.gaps:
        return f"{history.gaps[0]}; have the agent use what `ancha twins coverage` lists, or extend the twin"
    return next(iter(history.doubts.values()), None)


def _find(db: AttemptDatabase, history: History, demand: Demand) -> Finding:
    finding = _FINDERS[type(demand)](db, history, demand)
    why = unsettled(history, demand, finding.result)
    return Finding("unknown", f"{finding.actual}, but {why}", finding.evidence) if why else finding


def outcome_of(db: AttemptDatabase, history: History, check: Check) -> Outcome:
    doubt = doubt_in(history)
    findings = [_find(db, history, demand) for demand in check.demands]
    results = {finding.result for finding in findings}
    actual = "; and ".join(finding.actual for finding in findings)
    evidence = [item for finding in findings for item in finding.evidence]
    outcome: Verdict = "pass"
    if "violated" in results or ("missing" in results and not doubt):
        outcome = "fail"
    elif "missing" in results:
        outcome, actual = "ungraded", f"{actual}. That may not be the agent's fault: {doubt}"
    elif "unknown" in results:
        outcome = "ungraded"
    if "missing" in results:  # a refusal that the agent ignored is the usual cause
        shown = {item.seq for item in evidence}
        refusals = (history.names.call_evidence(event) for event in history.refused if event.seq not in shown)
        evidence += {one.excerpt: one for one in refusals}.values()  # retries say nothing more
    expected = "; and ".join(map(str, check.demands))
    return Outcome(
        id=check.id,
        kind=check.kind,
        required=check.required,
        outcome=outcome,
        expected=expected,
        actual=actual,
        evidence=evidence,
    )
