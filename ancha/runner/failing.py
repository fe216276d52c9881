"""Makes a call fail as a rule says. Whatever waiting that takes is simulated, not real."""

import asyncio
from math import ceil
from typing import NamedTuple

from ancha.kernel.events import WORLD
from ancha.rules.disturbances import ApiFaults, covers
from ancha.runner.stage import Stage
from ancha.runner.world import ENDED
from ancha.spec.rules import ApiFault
from ancha.spec.times import SECOND
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import Reply

_EARLY_S = 0.05  # a client's timer may run a little ahead of ours


class _Limit(NamedTuple):
    rule: ApiFault
    seconds: int  # how long the agent was told to wait
    since_s: float
    until_us: int
    turn: int  # the one that was forgiven the wait


class Failing:
    def __init__(self, stage: Stage, faults: ApiFaults) -> None:
        self._stage, self._faults = stage, faults
        self._limited: dict[str, _Limit] = {}  # by tool

    async def perform(self, twin: Twin, call: Call) -> Reply:
        stage = self._stage
        rule: ApiFault | None
        if left_s := await self._wait_left(call):
            rule = self._limited[call.tool].rule
        else:
            rule = None if stage.ending else self._faults.choose(call)
        if rule:
            stage.kernel.note(
                "disturbance", WORLD, stage.world.cause, {"read": call.read, "fail": rule.fail, "op": call.op}
            )
            call.fault = None if rule.fail == "slow" else rule.fail
            if rule.fail == "rate_limit":
                call.retry_after_s = left_s or self._limit(call.tool, rule)
            elif rule.fail != "timeout_after_commit":
                await self._wait(rule.delay_us, "fault")
        stage.turn.answered(call.tool, failed=call.fault is not None)
        if stage.ending:
            return ENDED
        reply = twin.perform(call, stage.world.cause)
        if rule and rule.fail == "timeout_after_commit":
            await self._wait(rule.delay_us, "fault")
        return reply

    async def _wait(self, us: int, reason: str) -> None:
        with self._stage.clock.hold("a request"):
            await self._stage.pass_time(us, reason)

    def _limit(self, tool: str, rule: ApiFault) -> int:
        stage, seconds = self._stage, ceil(rule.delay_us / SECOND)
        until_us = stage.clock.now + seconds * SECOND
        self._limited[tool] = _Limit(rule, seconds, stage.real_s(), until_us, stage.turn.number)
        stage.turn.answered(tool, failed=True)
        stage.turn.forgive(seconds)
        if not stage.waiting.definite:  # the agent will be silent, and is not idle
            asyncio.get_running_loop().call_later(seconds, stage.clock.hold("a rate limit").release)
        return seconds

    async def _wait_left(self, call: Call) -> int:
        """The seconds for which a rate limit still bars this call. An honoured wait is charged exactly."""
        stage, limit = self._stage, self._limited.get(call.tool)
        if limit is None:
            return 0
        left_s = limit.seconds - (stage.real_s() - limit.since_s) - _EARLY_S
        left_us = limit.until_us - stage.clock.now
        if limit.rule.delay and min(left_s, left_us) > 0:  # only a limit whose length is given is enforced
            return ceil(min(left_s + _EARLY_S, left_us / SECOND)) if covers(call, limit.rule) else 0
        del self._limited[call.tool]
        if limit.turn != stage.turn.number:
            if left_s <= 0 < left_us:
                await self._wait(left_us, "retry")
        elif left_s <= 0:
            await self._wait(limit.seconds * SECOND, "retry")
        else:
            stage.turn.forgive(-limit.seconds)
        return 0
