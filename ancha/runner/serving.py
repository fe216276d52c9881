"""A world that somebody else steers: it waits for them, and ends only when they say so."""

import asyncio
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from ancha.kernel.digest import new_secret
from ancha.kernel.events import AGENT
from ancha.runner.desk import Desk
from ancha.runner.marking import Marker
from ancha.runner.plan import Job, Plan
from ancha.runner.recording import Recording
from ancha.runner.results import Attempt
from ancha.runner.scratch import state_folder
from ancha.runner.stage import Stage
from ancha.runner.world import LiveWorld
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Reply

if TYPE_CHECKING:
    from ancha.runner.control import Control

_NEVER = 2**62


class _Rested(Exception):
    """Leaves the stage's loop where it would have ended the attempt, or jumped too far."""


class SteeredStage(Stage):
    """It plays while somebody awaits `rest`, or while it is lent to callers. Otherwise its clock stands."""

    def __init__(self, world: LiveWorld, recording: Recording | None = None) -> None:
        super().__init__(world, recording)
        self.is_lent = False
        self._resting: asyncio.Future[None] | None = None
        self._horizon_us: int | None = None

    def lend(self) -> None:
        """Open a turn for an agent that we did not start, and so cannot see the end of."""
        if self.ending is None:
            self.is_lent, self.never_woken = True, False
            self.turn.begin()
            self.world.cause = self.kernel.note("turn", AGENT, 0, {})
            self._stirred.set()

    async def rest(self, horizon_us: int | None = None) -> None:
        """Play until all is quiet or, with a horizon, until the agent waits and nothing is due by then."""
        if self.is_lent:
            self.is_lent = False
            self.turn.end()
        if self.ending is None:
            self._resting, self._horizon_us = asyncio.get_running_loop().create_future(), horizon_us
            self._stirred.set()
            await self._resting

    def disturbed(self) -> None:
        """Replies to what was done to the world are owed too, even though `until` held before."""
        self._until_us = None

    def end_at_rest(self) -> None:
        super()._end_quietly()

    async def play(self) -> None:
        try:
            while self.ending is None:
                if self._resting or self.is_lent:
                    with suppress(_Rested):
                        await super().play()
                    self._wake()
                else:
                    self._stirred.clear()
                    await self.settle()
                    await self._pause()
        except Exception as error:
            self.broke(error)  # before anybody wakes, and takes it for quiet
        finally:
            self._wake()

    def _wake(self) -> None:
        resting, self._resting = self._resting, None
        if resting and not resting.done():
            resting.set_result(None)

    def _limit_us(self) -> int:
        limit_us = super()._limit_us()
        if self._resting and self._horizon_us is not None:
            limit_us = min(limit_us, self._horizon_us)
            if not self.clock.can_jump(limit_us):
                raise _Rested
        return limit_us

    def _end_quietly(self) -> None:
        if self._resting:
            raise _Rested
        self.end_at_rest()


class _OpenStage(SteeredStage):
    """Nobody knows what the callers are in the middle of, so a repeated read moves no clock."""

    def answered(self, call: Call, reply: Reply) -> None:
        pass


async def serve(plan: Plan, job: Job, ready: Callable[[dict[str, Any]], None]) -> Attempt:
    """Serve until a signal or `POST /stop`, then grade what happened as one attempt."""
    started, folder = time.monotonic(), plan.folder / job.id
    folder.mkdir()
    test = msgspec.structs.replace(plan.tests[job.test], deadline_us=_NEVER, timeout_us=_NEVER)
    world = LiveWorld(test, plan.seeds[job.test], job.seed, folder, plan.redactor())
    stage, token = _OpenStage(world), new_secret()
    desk, listener = Desk(stage), world.listen("control")

    @cache
    def control() -> "Control":  # a world that is never steered does not wait for these to load
        from ancha.runner.control import ServedControl
        from ancha.runner.inquiry import Inquiry
        from ancha.runner.steering import Steering

        return ServedControl(token, Steering(stage, Inquiry(plan), job, env))

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stage.end, "stopped")
    folders = ExitStack()
    try:
        state, mark = folders.enter_context(state_folder())
        await desk.open()
        await stage.open({job.id: "attempt", mark: "state"}, plan.people)
        await stage.begin()
        stage.lend()
        env = world.env | desk.env | {"ANCHA_TASK": test.task, "ANCHA_ATTEMPT_ID": job.id}
        env["ANCHA_STATE_DIR"] = str(state)
        await listener.serve(lambda request: control().answer(request))
        ready({"env": env, "control": {"url": listener.origin, "token": token}, "run": plan.run_id})
        await stage.play()
        await stage.conclude()
    finally:
        folders.close()
        await stage.close()
    return Marker(plan).mark(job, time.monotonic() - started)
