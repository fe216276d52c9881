"""Runs an attempt as `ancha run` does, but at the pace of a test that steers it."""

import asyncio
from typing import Any

from ancha.runner.agent import Agent
from ancha.runner.attempts import Attempts
from ancha.runner.courier import Letter
from ancha.runner.inputs.base import InputMode
from ancha.runner.inquiry import Inquiry
from ancha.runner.plan import Job, Plan
from ancha.runner.results import Attempt
from ancha.runner.serving import SteeredStage
from ancha.runner.stage import Stage
from ancha.runner.steering import Ended, Steering
from ancha.runner.waiting import Waiting


class Hosted(Steering):
    """A world that may open before its agent is known. Until then, its input mode is set aside."""

    def __init__(self, stage: SteeredStage, inquiry: Inquiry, job: Job, mode: InputMode) -> None:
        own = {name: value for name, value in mode.env.items() if name.startswith("ANCHA_")}
        super().__init__(stage, inquiry, job, stage.world.env | own | {"ANCHA_TASK": stage.world.test.brief})
        self.is_started = False
        self._mode, self._letters = mode, list[Letter]()
        self._aside = stage.world.courier.receive, stage.waiting, stage.never_woken
        stage.world.courier.receive, stage.never_woken = self._letters.append, False
        stage.waiting = Waiting(stage.turn, stage.real_s)

    async def lend(self) -> dict[str, str]:
        if not (self.is_started or self.stage.is_lent):
            async with self.turn():
                self.stage.lend()
        return self.env

    def take_up_mode(self) -> None:
        self.is_started = True
        self.world.courier.receive, self.stage.waiting, self.stage.never_woken = self._aside

    async def start_late(self, agent: Agent) -> None:
        """The agent gets the events that it has missed."""
        stage, mode = self.stage, self._mode
        async with self.turn(acts=True):
            await stage.rest(stage.clock.now)
            mode.agent = mode.room.agent = agent
            self.take_up_mode()
            await mode.prepare()
            if stage.ending is None:
                for letter in self._letters:
                    self.world.courier.receive(letter)
                mode.begin()

    async def play_out(self) -> None:
        """An agent that Ancha started goes on to its end, so that no crash or late leak is missed."""
        async with self._turns:
            if self.is_started:
                await self.stage.rest()
                self.stage.end_at_rest()
            self.stage.end("stopped")


class Host(Attempts):
    """One attempt at a time: `open` it, steer it, then `close` it."""

    stage_kind = SteeredStage

    def __init__(self, plan: Plan, inquiry: Inquiry) -> None:
        super().__init__(plan)
        self._marker = self._inquiry = inquiry

    async def open(self, job: Job, *, start: bool) -> Hosted:
        """Without `start`, the plan's agent only stands in. Raises `Ended` if the world cannot open."""
        self._job, self._start, self._released = job, start, asyncio.Event()
        self._opened: asyncio.Future[Hosted] = asyncio.get_running_loop().create_future()
        self.interrupted = False
        self._attempt = asyncio.create_task(self.run(job))
        either: list[asyncio.Future[Any]] = [self._opened, self._attempt]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self._opened.done():
            raise Ended(self._attempt.result().reason)
        return self._opened.result()

    async def close(self) -> Attempt:
        self._released.set()
        return await self._attempt

    async def run(self, job: Job) -> Attempt:
        """Only its test could steer it a second time, so a jump that came early leaves it ungraded."""
        try:
            (self.plan.folder / job.id).mkdir()
            return (await self._run_once(job, []))[0]
        except OSError as error:
            return self._marker.broken(job, error)

    async def _play_mode(self, stage: Stage, mode: InputMode) -> None:
        assert isinstance(stage, SteeredStage)
        hosted = Hosted(stage, self._inquiry, self._job, mode)
        if self._start and stage.ending is None:
            hosted.take_up_mode()
            await mode.prepare()
        if await stage.begin() and self._start:
            mode.begin()
        self._opened.set_result(hosted)
        await stage.play()
        await self._released.wait()
