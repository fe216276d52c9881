"""All that can be done to, and asked of, an open world. pytest, vitest and `ancha world` all use it."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct

from ancha.checks.outcomes import Outcome, Verdict
from ancha.runner.inquiry import Inquiry
from ancha.runner.plan import Job
from ancha.runner.serving import SteeredStage
from ancha.runner.steered_message import post
from ancha.runner.turn import STEP_US
from ancha.spec.asking import Asking
from ancha.spec.checks import Check, Sql, Within
from ancha.spec.problems import AnchaError, excerpt, usage
from ancha.spec.times import SECOND, format_duration, format_timestamp, parse_duration
from ancha.twins.registry import find_tool

_CALM_ENDS = ("quiet", "until")
_UNTIMED = "this world does not count the agent's real time; put the check in the test's file"


class Ended(Exception):
    """The attempt is over: the agent crashed or ran out of time, or the world broke."""


class Ungraded(Exception):
    """The question has no answer that can be trusted. The message says why, and what to do."""


class Report(Struct):
    verdict: Verdict
    reason: str | None
    checks: list[Outcome]


class Steering:
    """Requests take turns. Each first waits until an agent that Ancha started has nothing in hand."""

    def __init__(self, stage: SteeredStage, inquiry: Inquiry, job: Job, env: dict[str, str]) -> None:
        self.stage, self.world, self.env = stage, stage.world, env
        self.latest: list[Outcome] = []  # the answer to the last question, if nothing was done since
        self.unsure: list[Outcome] = []  # each question that had no answer
        self._inquiry, self._job = inquiry, job
        self._test = inquiry.plan.tests[job.test]
        self._ids = (f"asked-{number}" for number in count(1))
        self._turns = asyncio.Lock()

    @cached_property
    def _asking(self) -> Asking:
        return Asking(self._test, find_tool)

    @property
    def has_failed(self) -> bool:
        """Whether the attempt has ended in a way that settles its verdict as no pass."""
        return self.stage.ending is not None and self.stage.ending["ended_by"] not in _CALM_ENDS

    def now(self) -> str:
        return format_timestamp(self.stage.clock.now)

    async def lend(self) -> dict[str, str]:
        """The variables, for a caller that is about to be the agent."""
        return self.env

    async def post(self, given: Mapping[str, object]) -> None:
        async with self.turn(acts=True):
            act = self._asking.post(given)
            self.stage.disturbed()
            if error := post(self.world, {"action": act.name, "fields": msgspec.to_builtins(act.shape)}):
                hint = "Post where that person is a member."
                raise usage("refused", f"{act.tool} refused the post: {excerpt(error, 200)}", hint)

    async def advance(self, by: str) -> None:
        try:
            by_us = parse_duration(by)
        except ValueError:
            by_us = -1
        if by_us < 0:
            hint = "Write it with units, such as 30s, 15m or 2d."
            raise usage("invalid_request", f"the clock cannot advance by `{excerpt(by)}`", hint)
        stage, clock = self.stage, self.stage.clock
        async with self.turn(acts=True):
            if (goal_us := clock.now + by_us) > stage.deadline_us:
                message = f"{by} from now is past the limit of {format_duration(self._test.deadline_us)}"
                raise usage("invalid_request", message, "Raise a scene's `timeout`, or a test's `deadline`.")
            if stage.is_lent:
                await stage.pass_time(by_us, "control")
            while clock.now < goal_us and stage.ending is None:  # the agent has its turn after each job
                stage.waiting.jumped()
                await stage.pass_time(
                    max(1, min(goal_us, clock.next_due() or goal_us) - clock.now), "control"
                )
                await stage.rest(clock.now)

    async def wait_until_quiet(self) -> None:
        stage = self.stage
        async with self.turn():
            self.latest = []
            if stage.is_lent:  # a world that is up has no deadline, and some never fall quiet
                await stage.rest(stage.clock.now + self._test.deadline_us)
                stage.lend()
            else:
                await stage.rest()
        self._raise_if_ended()

    async def check(self, given: object = None) -> Report:
        """One check, written as in a file or, with none, all of the file's."""
        async with self.turn():
            checks = self._test.checks if given is None else (self._read_check(given),)
            if not any(check.required for check in checks):
                checks = tuple(msgspec.structs.replace(check, required=True) for check in checks)
            with self.stage.real_s.paused():
                report = Report(*await self._inquiry.answer(self._job, self.world, checks))
        # Time that was never counted would make a slow agent look instant.
        if given is not None and report.verdict == "pass" and self._is_untimed(checks[0]):
            report.verdict, report.reason = "ungraded", _UNTIMED
            report.checks[0].outcome, report.checks[0].actual = "ungraded", _UNTIMED
        self.latest = report.checks
        if report.verdict == "ungraded":
            self.unsure += [outcome for outcome in report.checks if outcome.outcome == "ungraded"]
        return report

    async def records(self, name: str, where: Mapping[str, object]) -> list[Any]:
        async with self.turn():
            selector = self._asking.selector(name, where)
            with self.stage.real_s.paused():
                outcome, records = await self._inquiry.find(self._job, self.world, selector, next(self._ids))
        self.latest = [outcome]
        if outcome.outcome == "ungraded":
            self.unsure.append(outcome)
            raise Ungraded(f"{outcome.expected}: {outcome.actual}")
        return records

    @asynccontextmanager
    async def turn(self, *, acts: bool = False) -> AsyncIterator[None]:
        async with self._turns:
            stage = self.stage
            await (stage.settle() if stage.is_lent else stage.rest(stage.clock.now))
            self._raise_if_ended(at_all=acts)
            try:
                yield
            except (AnchaError, Ended):
                raise
            except Exception as error:  # it must not pass for a failure of the agent's
                stage.broke(error)
                self._raise_if_ended()
            if acts:
                self.latest = []
                await stage.settle()
                self._raise_if_ended()

    def _raise_if_ended(self, *, at_all: bool = False) -> None:
        if (ending := self.stage.ending) and (at_all or self.has_failed):
            raise Ended(ending.get("detail") or "the attempt has ended")

    def _read_check(self, given: object) -> Check:
        check = self._asking.check(given, next(self._ids))
        if queries := [demand for demand in check.demands if isinstance(demand, Sql)]:
            from ancha.checks.querying import vet

            vet(queries)
        return check

    def _is_untimed(self, check: Check) -> bool:
        return (
            not self.world.test.timed
            and self.stage.real_s() * SECOND >= STEP_US
            and any(isinstance(demand, Within) for demand in check.demands)
        )
