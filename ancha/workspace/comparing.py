"""Holds a run against an earlier one, and tells a regression from noise."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ancha.checks.intervals import Count, attempts_needed, fewest_attempts, interval
from ancha.spec.problems import excerpt, usage
from ancha.spec.project import Project
from ancha.workspace.baselines import Baseline, Baselines, CheckResults, TestResults, boil_down
from ancha.workspace.picking import agents_runs, pick_whole_run
from ancha.workspace.runs import FAILED, OK, UNGRADED, Run
from ancha.workspace.store import Workspace

# Shared out among the tests, and again among the checks: at most 5% of unchanged runs are accused.
RISK = 0.025

# suspect: always passed, now always fails, in too few attempts to rule chance out.
Status = Literal[
    "regression", "suspect", "improvement", "noise", "too_few", "same", "ungraded", "new", "missing"
]
Basis = Literal["baseline", "run", "last_good", "previous"]
Verdict = Literal["regression", "suspect", "cannot_tell", "no_regression"]

_EXIT_CODES = {"regression": FAILED, "suspect": FAILED, "cannot_tell": UNGRADED, "no_regression": OK}


class Tally(Struct):
    passed: int
    failed: int
    ungraded: int = 0


class Change(Struct, kw_only=True):
    """Rates are shares of the graded attempts."""

    id: str
    status: Status
    before: Tally | None
    now: Tally | None
    difference: float | None = None
    interval: tuple[float, float] | None = None
    attempts_needed: int | None = None  # in each run, to settle a difference of this size
    attempts_needed_now: int | None = None  # for a suspect: in this run alone


class CheckChange(Change, kw_only=True):
    required: bool = True
    example: str | None = None  # what one of this run's failures found


class TestChange(Change, kw_only=True):
    changed: list[str] = []  # of test, world, people, seeds and target
    broke_on: list[int] = []  # seeds that passed, and now fail
    fixed_on: list[int] = []
    checks: list[CheckChange] = []


class Against(Struct, kw_only=True):
    basis: Basis
    name: str | None
    run: str
    started_at: str
    commit: str | None


class Comparison(Struct, kw_only=True):
    run: str
    against: Against
    verdict: Verdict
    regression: bool
    reason: str
    exit_code: int
    tests: list[TestChange]


def compare(
    project: Project,
    run_id: str = "latest",
    *,
    baseline: str | None = None,
    against: str | None = None,
    deterministic: bool = False,
    workspace: Workspace | None = None,
    boil_down: Callable[[Run], Baseline] = boil_down,
) -> Comparison:
    """A caller that keeps runs in memory gives its own `workspace` and `boil_down`."""
    if baseline is not None and against is not None:
        raise usage(
            "invalid_option", "there can be only one thing to compare with", "Give --baseline or --against."
        )
    workspace = workspace or Workspace(project.results)
    run = pick_whole_run(workspace, run_id)
    basis: Basis
    if baseline is not None:
        basis, before = "baseline", Baselines(project).load(baseline)
    elif against is not None:
        basis, before = "run", boil_down(pick_whole_run(workspace, against))
    else:
        basis, earlier = _last_good(workspace, run)
        before = boil_down(earlier)
    if not any(test.id in before.tests for test in run.tests):
        hint = f"Run that one's ({excerpt(', '.join(before.tests), 200)}), or compare with another."
        raise usage("nothing_to_compare", f"the runs {run.id} and {excerpt(before.run)} share no test", hint)
    tests = changes(before, boil_down(run), deterministic)
    _add_examples(tests, run)
    verdict, reason = _outcome(tests, run, deterministic)
    return Comparison(
        run=run.id,
        against=Against(
            basis=basis, name=baseline, run=before.run, started_at=before.started_at, commit=before.commit
        ),
        verdict=verdict,
        regression=verdict == "regression",
        reason=reason,
        exit_code=_EXIT_CODES[verdict],
        tests=tests,
    )


def _last_good(workspace: Workspace, run: Run) -> tuple[Basis, Run]:
    """The latest that met its threshold on these tests, or on as many as any did. Else the one before."""
    ids = {test.id for test in run.tests}
    best: tuple[tuple[bool, int], Run] | None = None
    for earlier in agents_runs(workspace, before=run):
        shared = [test for test in earlier.tests if test.id in ids and test.passed + test.failed]
        if shared and earlier.status == "finished":
            is_good = all(
                test.passed and test.passed / test.planned >= earlier.min_pass_rate for test in shared
            )
            if best is None or (is_good, len(shared)) > best[0]:
                best = (is_good, len(shared)), earlier
            if best[0] == (True, len(ids)):
                break
    if best is None:
        hint = (
            "Run them again after a change, or pass --baseline NAME for one made with `ancha baseline set`."
        )
        raise usage("nothing_to_compare", f"no run before {run.id} has graded its tests", hint)
    return "last_good" if best[0][0] else "previous", workspace.load_run(Path(best[1].dir))


def changes(before: Baseline, now: Baseline, deterministic: bool = False) -> list[TestChange]:
    shared = [(before.tests[id], test) for id, test in now.tests.items() if id in before.tests]
    check_risk = RISK / max(1, sum(len(old.checks.keys() & new.checks.keys()) for old, new in shared))
    found = []
    for id in now.tests | before.tests:
        old, new = before.tests.get(id), now.tests.get(id)
        test = TestChange(id=id, status="new" if new else "missing", before=_tally(old), now=_tally(new))
        if old and new:
            _weigh(test, RISK / len(shared))
            test.checks = list(_check_changes(old, new, check_risk))
            test.broke_on = sorted({*old.passed} & {*new.failed})
            test.fixed_on = sorted({*old.failed} & {*new.passed})
            test.changed = [
                part for part, hash in new.definitions.items() if old.definitions.get(part) != hash
            ]
            only_more_or_fewer = _seeds(old) <= _seeds(new) or _seeds(new) <= _seeds(old)
            test.changed += ["seeds"] * (not only_more_or_fewer) + ["target"] * (before.target != now.target)
            if deterministic and {*old.passed, *old.failed} & {*new.passed, *new.failed}:
                _take_as_certain(test)
        found.append(test)
    return found


def _check_changes(old: TestResults, new: TestResults, risk: float) -> Iterator[CheckChange]:
    def tally(check: CheckResults | None, test: TestResults) -> Tally | None:
        if check is None:
            return None
        return Tally(check.passed, check.failed, len(_seeds(test)) - check.passed - check.failed)

    for id, check in (old.checks | new.checks).items() if new.passed or new.failed else ():
        before, now = tally(old.checks.get(id), old), tally(new.checks.get(id), new)
        change = CheckChange(
            id=id, status="new" if now else "missing", before=before, now=now, required=check.required
        )
        _weigh(change, risk)
        yield change


def _weigh(change: Change, risk: float) -> None:
    if not (change.before and change.now):
        return
    before, now = (Count(side.passed, side.passed + side.failed) for side in (change.before, change.now))
    if not (before.of and now.of):
        change.status = "ungraded"
        return
    low, high = interval(before, now, risk)
    change.difference, change.interval = round(now.rate - before.rate, 4), (round(low, 4), round(high, 4))
    if high <= 0 or low >= 0:
        change.status = "regression" if high <= 0 else "improvement"
    elif now.rate == before.rate:
        change.status = "same"
    else:
        change.attempts_needed = attempts_needed(before, now, risk)
        if (before.rate, now.rate) == (1, 0):
            change.status, change.attempts_needed_now = "suspect", fewest_attempts(risk, before.of)
        else:  # too few, if not even the greatest change could have shown
            change.status = "too_few" if now.of < fewest_attempts(risk, before.of) else "noise"


def _take_as_certain(test: TestChange) -> None:
    if test.broke_on or (test.fixed_on and test.status != "regression"):
        test.status = "regression" if test.broke_on else "improvement"
    for change in (test, *test.checks):
        change.attempts_needed = change.attempts_needed_now = None
        if change.status == "suspect":
            change.status = "regression"


def _tally(test: TestResults | None) -> Tally | None:
    return Tally(len(test.passed), len(test.failed), len(test.ungraded)) if test else None


def _seeds(test: TestResults) -> set[int]:
    return {*test.passed, *test.failed, *test.ungraded}


def _add_examples(tests: list[TestChange], run: Run) -> None:
    failed = (attempt for attempt in reversed(run.attempts) if attempt.verdict != "ungraded")
    examples = {
        (a.test, check.id): check.actual for a in failed for check in a.checks if check.outcome == "fail"
    }
    for test in tests:
        for check in test.checks:
            check.example = excerpt(examples.get((test.id, check.id), ""), 200) or None


def _outcome(tests: list[TestChange], run: Run, deterministic: bool) -> tuple[Verdict, str]:
    """A check counts by itself, since it can break in a test that was failing already."""
    statuses = {one.status for test in tests for one in (test, *(c for c in test.checks if c.required))}
    if "regression" in statuses:
        return "regression", "what passed now fails" if deterministic else "a pass rate fell beyond chance"
    if run.status != "finished":
        return "cannot_tell", f"the run is {run.status}"
    if "suspect" in statuses:
        return "suspect", "what always passed now always fails, but in too few attempts to rule out chance"
    if run.summary.ungraded:
        return "cannot_tell", "ungraded attempts could hide a regression"
    if any(test.status == "ungraded" for test in tests):
        return "cannot_tell", "a test has no graded attempt to compare with"
    if any(test.difference and test.difference < 0 for test in tests):
        return "no_regression", "what fell is within chance"
    return "no_regression", "no test's pass rate fell"
