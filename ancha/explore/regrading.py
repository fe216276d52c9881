"""Applies today's checks to a stored run's logs. It runs no agent, and changes nothing that is stored."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ancha.checks.batches import grade_logs
from ancha.checks.database import AttemptDatabase
from ancha.checks.divergence import has_all
from ancha.checks.grading import weigh
from ancha.checks.outcomes import Outcome, Verdict
from ancha.explore.variants import with_checks_of
from ancha.kernel.log import LOG, read_log
from ancha.runner.executors import Workers, cores
from ancha.runner.plan import Job
from ancha.runner.results import Attempt
from ancha.runner.scratch import scratch
from ancha.runner.turn import STEP_US
from ancha.spec.checks import Check, Judged, Never, Sql
from ancha.spec.model import Test
from ancha.spec.problems import usage
from ancha.spec.project import Project
from ancha.spec.selectors import Selector
from ancha.spec.times import SECOND
from ancha.twins.registry import find_tool
from ancha.workspace.picking import pick_run
from ancha.workspace.running import Options, Prepared, vet_queries
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace, damaged

_BATCH = 1_000
_ABOUT_TIME = re.compile(r"sim_at|_us\b")


class Change(Struct):
    attempt: str
    test: str
    was: Verdict
    now: Verdict
    reason: str | None


class Regraded(Struct, kw_only=True):
    run: Run  # as it would be with today's checks
    edited: dict[str, list[str]]  # by test: its checks that are new or changed
    changed: list[Change]


def regrade(project: Project, id: str) -> Regraded:
    workspace = Workspace(project.results)
    run = pick_run(workspace, id)
    if run.source in ("pytest", "vitest"):
        raise usage("invalid_option", f"the checks of run {run.id} are {run.source} code", "Run that again.")
    run.summary.notes = []
    result, regraded = Regraded(run=run, edited={}, changed=[]), dict[str, Attempt]()
    for record in run.tests:
        stored, today = workspace.load_test(run, record.id), _today(project, record.id, record.file)
        test, differs = with_checks_of(stored, today)
        vet_queries([test])
        if differs:
            note = f"{record.id}: only its checks apply; its other edits, or its world's, need a new run"
            run.summary.notes.append(note)
        edited = [check for check in test.checks if _form(check) not in map(_form, stored.checks)]
        result.edited[record.id] = [check.id for check in edited]
        attempts = [one for one in run.attempts if one.test == record.id and one.digest]
        regraded |= {one.id: one for one in _regrade(project, run, stored, test, edited, attempts)}
    for old in run.attempts:
        if (new := regraded.get(old.id, old)).verdict != old.verdict:
            result.changed.append(Change(old.id, old.test, old.verdict, new.verdict, new.reason))
    run.tally([regraded.get(old.id, old) for old in run.attempts])
    return result


def _today(project: Project, id: str, file: str) -> Test:
    """The file's path was stored as it was typed, perhaps in another folder."""
    for path in (Path(file), project.root / file):
        if path.is_file() and (test := project.loader(path, find_tool).load()).id == id:
            return test
    return project.load_tests([id], find_tool)[0]


def _form(check: Check) -> object:
    return check.id, [one.query if isinstance(one, Sql) else one for one in check.demands]


def _regrade(
    project: Project, run: Run, stored: Test, test: Test, edited: list[Check], attempts: list[Attempt]
) -> Iterator[Attempt]:
    unwatched = [check for check in edited if not _was_watched(check, stored)]
    untimed = {check.id for check in edited if not stored.timed and _is_about_time(check, stored)}
    folded = _fold_again(project, run, replace(test, checks=tuple(unwatched)), attempts) if unwatched else {}
    db, plain = AttemptDatabase(), [check for check in edited if check not in unwatched]
    for digest in {attempt.seed_digest for attempt in attempts}:
        db.load_seed(digest, Workspace(project.results).seed_lines(digest))
    for start in range(0, len(attempts), _BATCH):
        batch = {attempt.id: attempt for attempt in attempts[start : start + _BATCH]}
        logs = {id: Path(attempt.dir, LOG) for id, attempt in batch.items()}
        if lost := next((log for log in logs.values() if not log.is_file()), None):
            raise damaged(lost, "it is missing")
        for id, history, fresh in grade_logs(db, run.id, test.id, logs, plain):
            if history.end["ended_by"] == "interrupted" and batch[id].verdict != "ungraded":
                raise damaged(logs[id], "its end is missing")
            found = {one.id: one for one in (*batch[id].checks, *fresh, *folded.get(id, ()))}
            if (took_s := batch[id].duration_s) * test.world.time_scale * SECOND >= STEP_US:
                why = (
                    f"the agent took {took_s:.0f} s, which the clock of that run did not count; run it again"
                )
                found |= {name: _ungraded(found[name], why) for name in untimed}
            outcomes = [replace(found[check.id], required=check.required) for check in test.checks]
            verdict, reason, _ = weigh(history, outcomes)
            yield replace(batch[id], verdict=verdict, reason=reason, checks=outcomes)


def _was_watched(check: Check, stored: Test) -> bool:
    """Whether the stored logs hold each milestone, judgment and delivery that it reads."""
    alone = replace(stored, checks=(check,))
    asks_who_heard = any(one.op == "reached" for each in alone.demands(Selector) for one in each.conditions)
    return (
        {*map(str, alone.predicates)} <= {*map(str, stored.predicates)}
        and all(one in stored.demands(kind) for kind in (Never, Judged) for one in alone.demands(kind))
        and (stored.is_living or not asks_who_heard)
    )


def _is_about_time(check: Check, stored: Test) -> bool:
    """The clock is charged for the agent's turns only in a test that depends on it."""
    demands = tuple(one for one in check.demands if not isinstance(one, Sql) or _ABOUT_TIME.search(one.query))
    return replace(stored, checks=(replace(check, demands=demands),)).timed


def _fold_again(project: Project, run: Run, test: Test, attempts: list[Attempt]) -> dict[str, list[Outcome]]:
    """Feeds each log's inputs to a world that watches for what these checks read."""
    plan = Prepared(project, [test], None, Options(on="local", source="regrade")).plan
    plan.people.casting, by_id, found = run.people, {attempt.id: attempt for attempt in attempts}, {}
    jobs = [Job(one.id, one.test, one.seed, recorded=Path(one.dir)) for one in attempts]
    with scratch("ancha-regrade-") as folder:
        for again in Workers(cores()).run(replace(plan, folder=folder), jobs):
            if again.digest and has_all(_changes(by_id[again.id]), _changes(again)):
                found[again.id] = [_as_stored(one) for one in again.checks]
            else:
                why = (
                    again.reason
                    if again.ended_by == "broken"
                    else "its log no longer folds to the same world"
                )
                found[again.id] = [_ungraded(check, f"{why}; run the test again") for check in test.checks]
            shutil.rmtree(again.dir, ignore_errors=True)
    return found


def _changes(attempt: Attempt) -> list[Any]:
    events = (event for event in read_log(Path(attempt.dir, LOG)) if event.kind == "mutation")
    return [(one.sim_us, one.body) for one in events if not one.body["kind"].startswith("world.")]


def _as_stored(outcome: Outcome) -> Outcome:
    """New milestones have shifted the events' numbers, so these would point at others in the stored log."""
    return replace(outcome, evidence=[replace(item, seq=None) for item in outcome.evidence])


def _ungraded(check: Check | Outcome, why: str) -> Outcome:
    expected = check.expected if isinstance(check, Outcome) else "; and ".join(map(str, check.demands))
    return Outcome(
        id=check.id,
        kind=check.kind,
        required=check.required,
        outcome="ungraded",
        expected=expected,
        actual=why,
        evidence=[],
    )
