"""Tests a test: an idle agent must fail it, and each check must fail for some altered attempt."""

import asyncio
import shutil
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import uvloop
from msgspec import Struct
from msgspec.structs import replace

from ancha.checks.outcomes import Outcome, Verdict
from ancha.explore.alterations import Script, additions, alterations, borrowings
from ancha.explore.inventions import Subject
from ancha.kernel.events import DISMISS, Event
from ancha.kernel.log import LOG, read_log
from ancha.kernel.seed import fold
from ancha.runner.agent import Agent
from ancha.runner.attempts import Attempts
from ancha.runner.desk import Desk
from ancha.runner.inputs.logged import feed, is_input
from ancha.runner.plan import Job, Plan, new_id
from ancha.runner.results import Attempt
from ancha.runner.scratch import scratch
from ancha.runner.stage import Stage
from ancha.spec.checks import Check, Holds, Judged
from ancha.spec.files import AgentConfig, Input
from ancha.spec.model import Test
from ancha.spec.predicates import FAULT
from ancha.spec.project import Project
from ancha.spec.selectors import Selector
from ancha.workspace.running import Options, Prepared
from ancha.workspace.store import Workspace

MOST_ALTERATIONS = 400  # for each check
_RECENT_RUNS = 50
_TRIES = 3
_MOST_ADDED = 25  # of one operation, since each is tried in turn
# An `events` agent also hears what is not addressed to it, which would never wake one that takes turns.
_IDLE_INPUTS: dict[Input, list[Input]] = {"command": ["command"], "events": ["per_event", "command"]}

Status = Literal["can_fail", "cannot_fail", "premise", "not_tried"]


class CheckReport(Struct, kw_only=True):
    id: str
    status: Status
    seed_satisfies: bool  # it passes with an agent that does nothing
    failed_by: str | None = None
    actual: str | None = None  # what the check said then
    tried: int = 0


class TestReport(Struct, kw_only=True):
    id: str
    file: str
    verdict: Verdict
    problems: list[str]
    idle_verdict: Verdict
    attempt: str | None  # the passing one that was altered
    checks: list[CheckReport]


class _Scripted(Attempts):
    """Feeds a script in where the log would go, and then lets the world play on."""

    script: Script = ()

    async def _feed(self, stage: Stage, desk: Desk, log: Path) -> None:
        def events() -> Iterator[Event]:
            for item in self.script:
                yield from item(stage.world) if callable(item) else [item]

        await feed(stage, desk, events())
        await stage.play()


class _Bench:
    """Runs altered copies of one attempt in this process. None of them is stored."""

    def __init__(self, plan: Plan, passed: Attempt, runner: asyncio.Runner) -> None:
        self._attempts, self._passed, self._runner = _Scripted(plan), passed, runner
        self.events = list(read_log(Path(passed.dir) / LOG))
        self.inputs = [
            event for event in self.events if is_input(event) and event.kind not in ("end", DISMISS)
        ]

    def run(self, script: Script) -> dict[str, Outcome]:
        self._attempts.script = script
        attempt = self._runner.run(self._attempts.run(Job(new_id(), self._passed.test, self._passed.seed)))
        shutil.rmtree(attempt.dir)
        return {outcome.id: outcome for outcome in attempt.checks}


def verify(
    project: Project,
    test: Test,
    agent: Callable[[], Agent | None],
    options: Options,
    *,
    reuse: bool,
    input: Input | None = None,
) -> TestReport:
    """With `reuse`, a stored attempt that still passes spares running the agent."""
    for idle_input in _IDLE_INPUTS.get(input or project.config.agent.input, ["per_event"]):
        idler = Agent(run=lambda env: None, cwd=project.root, config=AgentConfig(input=idle_input))
        prepared = Prepared(project, [test], idler, replace(options, on="local", attempts=1, jobs=1))
        if (idle := _one(prepared)).verdict != "ungraded":
            break
    reports = {
        check.id: _against_idle(check, outcome)
        for check, outcome in zip(test.checks, idle.checks, strict=False)
    }
    # A model's votes cost money, and say nothing that the idle agent's did not.
    checks = tuple(
        check for check in test.checks if not any(isinstance(one, Judged) for one in check.demands)
    )
    used = None
    with (
        scratch("ancha-verify-") as folder,
        asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner,
    ):
        for passed in _passing(project, test, agent, options, reuse):
            people = replace(prepared.plan.people, recorded=Path(passed.dir) / LOG)
            plan = replace(prepared.plan, agent=None, people=people, folder=folder, recorded=Path(passed.dir))
            bench = _Bench(replace(plan, tests={test.id: replace(test, checks=checks)}), passed, runner)
            plain = bench.run(bench.inputs)
            if plain and all(one.outcome == "pass" for one in plain.values() if one.required):
                state, used = fold(plan.seeds[test.id].lines, bench.events), passed.id
                for check in checks:
                    report, outcome = reports[check.id], plain[check.id]
                    if report.status == "not_tried" and outcome.outcome == "pass":
                        _spoil(bench, Subject(test, check, state), reports, _of_others(project, test))
                    elif report.status == "not_tried" and outcome.outcome == "fail":  # an optional one
                        report.status, report.actual = "can_fail", outcome.actual
                        report.failed_by = f"do as attempt {passed.id} did"
                break
    return _report(test, idle, used, list(reports.values()))


def _one(prepared: Prepared) -> Attempt:
    if (run := prepared.execute()).status == "interrupted":
        raise KeyboardInterrupt
    return run.attempts[0]


def _passing(
    project: Project, test: Test, agent: Callable[[], Agent | None], options: Options, reuse: bool
) -> Iterator[Attempt]:
    workspace = Workspace(project.results)
    for folder in list(workspace.run_folders().values())[: -_RECENT_RUNS - 1 : -1] if reuse else ():
        if any(one.id == test.id and one.passed for one in workspace.load_run(folder, attempts=False).tests):
            attempts = workspace.load_run(folder).attempts
            yield from islice((one for one in attempts if (one.test, one.verdict) == (test.id, "pass")), 1)
            break
    for seed in range(1, _TRIES + 1) if (chosen := agent()) else ():
        attempt = _one(Prepared(project, [test], chosen, replace(options, attempts=1, seed=seed)))
        yield from [attempt] * (attempt.verdict == "pass")


def _of_others(project: Project, test: Test) -> Iterator[Attempt]:
    """The latest passing attempt of each other test. Nothing is read until it is needed."""
    workspace, seen = Workspace(project.results), {test.id}
    for folder in list(workspace.run_folders().values())[: -_RECENT_RUNS - 1 : -1]:
        if any(one.passed and one.id not in seen for one in workspace.load_run(folder, attempts=False).tests):
            for attempt in workspace.load_run(folder).attempts:
                if attempt.verdict == "pass" and attempt.test not in seen:
                    seen.add(attempt.test)
                    yield attempt


def _against_idle(check: Check, outcome: Outcome) -> CheckReport:
    report = CheckReport(id=check.id, status="not_tried", seed_satisfies=outcome.outcome == "pass")
    if outcome.outcome == "fail":
        report.status, report.failed_by, report.actual = "can_fail", "do nothing", outcome.actual
    elif report.seed_satisfies and all(map(_is_premise, check.demands)):
        report.status = "premise"
    return report


def _is_premise(demand: object) -> bool:
    """That a fault has started is asked of the world, to make sure that the agent was put to the test."""
    selector = demand.predicate if isinstance(demand, Holds) else demand
    return (
        isinstance(selector, Selector)
        and selector.kinds == (FAULT,)
        and any(one.fields == ("activated",) and one.value is True for one in selector.conditions)
    )


def _spoil(
    bench: _Bench, subject: Subject, reports: dict[str, CheckReport], others: Iterator[Attempt]
) -> None:
    def fails(summary: Callable[[], str], script: Script) -> bool:
        outcomes, report.tried = bench.run(script), report.tried + 1
        if failed := report.id in outcomes and outcomes[report.id].outcome == "fail":
            report.status, report.failed_by, report.actual = "can_fail", summary(), outcomes[report.id].actual
        return failed

    def adding(stop: int | None, start: int = 0, times: int = 1) -> bool:
        made.clear()
        script = additions(bench.inputs, subject, slice(start, stop), times, made)
        return fails(lambda: f"also call {made[-1]}" + f" {times} times" * (times > 1), script)

    report, made = reports[subject.check.id], list[str]()
    report.status = "cannot_fail"
    own, borrowed = alterations(bench.inputs, subject), borrowings(bench.inputs, subject, others)
    for summary, script in chain(islice(own, MOST_ALTERATIONS), islice(borrowed, _MOST_ADDED)):
        if fails(summary.__str__, script):
            return
    if subject.tools and adding(None):  # all at once, and then find the one that did it
        adding(bisect_left(range(1, len(made)), True, key=adding) + 1)
        return
    # One may have spoilt it for the next, as by archiving a channel, and a limit takes more than one.
    for place in range(min(len(made), MOST_ALTERATIONS - report.tried)):
        if adding(place + 1, place, min(subject.limit, _MOST_ADDED) + 1):
            return


def _report(test: Test, idle: Attempt, used: str | None, checks: list[CheckReport]) -> TestReport:
    problems = ["an agent that does nothing passes; add a check on what it must do"] * (
        idle.verdict == "pass"
    )
    for check in checks:
        if check.status == "cannot_fail":
            why = (
                "; the seed alone satisfies it, so unless it is a guard, say `from: $bot` or the like"
                * check.seed_satisfies
            )
            problems.append(f"`{check.id}` failed for none of {check.tried} altered attempts{why}")
    verdict: Verdict = "fail" if problems else "pass"
    if idle.verdict == "ungraded":
        problems.append(f"an agent that does nothing is ungraded, not failed: {idle.reason}")
    if used is None and any(check.status == "not_tried" for check in checks):
        problems.append(
            "no attempt passes, so some checks were not tried; give an agent that passes with --agent"
        )
    return TestReport(
        id=test.id,
        file=test.source.file,
        verdict="ungraded" if problems and verdict == "pass" else verdict,
        problems=problems,
        idle_verdict=idle.verdict,
        attempt=used,
        checks=checks,
    )
