"""Drives one world: decides when its clock moves, when a call may enter, and when it all ends."""

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ancha.kernel.clock import Hold, Purpose
from ancha.kernel.core import Halt
from ancha.kernel.diagnostics import logger, why_broken
from ancha.kernel.events import AGENT, BEGIN, SMALL_TALK, WORLD
from ancha.kernel.step import Step
from ancha.people.settings import PeopleSettings
from ancha.rules.records import KINDS
from ancha.runner.polls import Polls
from ancha.runner.recording import Recording
from ancha.runner.stopwatch import Stopwatch
from ancha.runner.turn import Turn
from ancha.runner.waiting import Waiting
from ancha.runner.world import Door, LiveWorld
from ancha.spec.times import SECOND, format_duration
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Reply

if TYPE_CHECKING:
    from ancha.runner.living import Living

_IDLE_SLEEPS = 3  # an agent that only goes on sleeping does not keep `until` waiting
_TICK_S = 0.05  # how often a running turn is charged, and so how soon a deadline is noticed
_UNHEARD_S = 5.0


class Stage(Door):
    """The world takes one input at a time, and finishes its own errands before the next.

    So the log depends on the order of the agent's calls and on the time that it is charged, and on
    nothing else that happens in real time.
    """

    def __init__(self, world: LiveWorld, recording: Recording | None = None) -> None:
        self.world, self.kernel, self.clock = world, world.kernel, world.kernel.clock
        self.ending: dict[str, str] | None = None
        self.deadline_us = self.clock.now + world.test.deadline_us
        self.real_s = Stopwatch()
        self.turn = Turn(self.clock, self.real_s, world.test.world.time_scale)
        self.waiting = Waiting(self.turn, self.real_s)
        self.never_woken = False  # the agent runs only when something is addressed to it, and nothing was
        self.agent_is_gone = False  # it has exited, and nothing will run it again
        # Done once the attempt is cut short or closed, after which no errand is worth finishing.
        self.closed: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._recording = recording
        self._living: Living | None = None
        self._until_us: int | None = None
        self._polls = Polls()
        self._wrote = False  # whether the call being answered changed anything
        self._heard_s = 0.0  # when the agent last did or awaited something
        self._sleeps = 0  # since its last write
        self._errands, self._charging = asyncio.Lock(), asyncio.Lock()
        self._stirred = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        world.door = self
        self.clock.on_free = self.clock.on_errand = self._stirred.set
        self.clock.unawaited = self._unawaited
        self.kernel.watchers.append(self._committed)

    async def open(self, marks: Mapping[str, str], people: PeopleSettings) -> None:
        await self.world.open(marks)
        if self._recording:
            self._recording.compare_with(self.world.marks)
        if self.world.test.is_living:
            from ancha.runner.living import Living

            self._living = Living(self.world, people)
            if self.world.test.world.rules.api_faults:
                from ancha.runner.failing import Failing

                self.world.failing = Failing(self, self._living.api_faults).perform

    async def begin(self) -> bool:
        """Set the world going, once the agent is ready. False if the attempt has ended already."""
        await self.settle()
        if self._living and self.ending is None:
            self.kernel.note(BEGIN, WORLD, 0, {})
            await self.settle()
        return self.ending is None

    async def play(self) -> None:
        """Return when the attempt has ended."""
        started_s = self.real_s()
        while self.ending is None:
            self._stirred.clear()
            await self.settle()
            if self.ending:  # while people were thinking
                return
            if (self.real_s() - started_s - self.waiting.waited_s) * SECOND >= self.world.test.timeout_us:
                await self._time_out()
            elif self.clock.holders:
                self.waiting.look()
                if len(self.clock.holders) > 1:
                    self._heard_s = self.real_s()
                if self.waiting.definite and not self._following and not self._may_be_reading:
                    await self.charge()
                await self._pause()
            elif self.clock.can_jump(limit_us := self._limit_us()):
                self.waiting.jumped()
                self.kernel.jump(limit_us, 0)
                await asyncio.sleep(0)  # lets a call that has arrived take its turn before the next jump
            elif self.waiting.sleepers and self.waiting.definite and self._until_us is None:
                self._out_of_time()
            elif self.waiting.is_over():
                self._end_quietly()
            else:
                await self._pause()

    @property
    def cut_off_a_reply(self) -> bool:
        return bool(self._living and self._living.society.owed_until() > self.deadline_us)

    async def conclude(self) -> None:
        """Finish the judging that is left once the attempt has ended."""
        await self.settle()
        if self._living and not self.closed.done():
            self._living.conclude()
            await self.settle()

    async def close(self) -> None:
        """Log the end, and stop everything that runs beside the stage."""
        self.end("interrupted")
        for task in self._tasks:
            task.cancel()
        try:
            with suppress(Halt):  # it comes after the note, from what was left of a world that had halted
                self.kernel.note("end", WORLD, 0, self.ending)
        finally:
            await self.world.close()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def end(self, ended_by: str, detail: str | None = None) -> None:
        """The first reason to end is the one that counts, unless it left judging undone."""
        cut_short = ended_by in ("interrupted", "broken") and not self.closed.done()
        if self.ending is None or (cut_short and self.clock.errands):
            self.ending = {"ended_by": ended_by} | ({"detail": detail} if detail else {})
            self._stirred.set()
        if cut_short:
            self.closed.set_result(None)

    def broke(self, error: Exception) -> None:
        if not (self.closed.done() or isinstance(error, OSError | Halt)):
            logger().error("an attempt broke", exc_info=error)
        reason = str(error) if isinstance(error, Halt) else why_broken(error)
        if not self.closed.done():
            self.ending = None
        self.end("broken", self.world.redact.text(reason))

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run something beside the stage. If it fails, the attempt is broken."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self.broke(error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    def busy(self, name: str) -> Hold:
        """A hold for something that the agent is seen to be waiting on."""
        self.waiting.asked_model()
        return self.clock.hold(name)

    async def settle(self) -> None:
        """Finish the world's errands. None is left when this returns, unless the attempt was cut short."""
        while self.clock.errands and not self.closed.done():
            async with self._errands:
                if self.clock.errands and not self.closed.done():
                    await self._run_errand()

    async def _run_errand(self) -> None:
        errand = asyncio.ensure_future(self.kernel.run_errand())
        try:
            with self.real_s.paused():
                await asyncio.wait([errand, self.closed], return_when=asyncio.FIRST_COMPLETED)
        finally:
            errand.cancel()
        if errand.done() and isinstance(error := errand.exception(), Exception):
            self.broke(error)

    async def pass_time(self, by_us: int, reason: str) -> None:
        """Move the clock on, letting each job on the way finish first. It stops at the deadline."""
        goal = self.clock.now + by_us
        await self.settle()
        while self.clock.now < min(goal, self.deadline_us) and self.ending is None:
            stop = min(goal, self.deadline_us, self.clock.next_due() or goal)
            self.kernel.advance(stop - self.clock.now, reason, self.world.cause)
            await self.settle()
        if goal > self.deadline_us:
            self._out_of_time()

    async def charge(self) -> None:
        """Let the time pass that the turn has used, where anything depends on it."""
        async with self._charging:  # or a call could get in while somebody thinks, part of the way through
            if (owed_us := self.turn.take_charge()) and self._is_timed():
                await self.pass_time(owed_us, "turn")

    async def charge_as_recorded(self, before_seq: int) -> None:
        """Before a recorded model's answer, for an agent that reads its own clock and so makes no call."""
        if self._recording and self._following and self.clock.is_followed:
            for by_us in self._recording.charges_due(before_seq):
                await self.pass_time(by_us, "turn")

    def is_open(self) -> bool:
        waits = self._recording or self.clock.errands or self.ending or self._charging.locked()
        return not (waits or (self._is_timed() and self.turn.owed_us()))

    async def admit_input(self, kind: str, body: Any, read: bool) -> bool:
        """Bring the world up to the moment of something that the agent does."""
        if kind == "wait":
            self._sleeps += 1
            self._polls.reset()
            self.waiting.acted()
        if self._recording and self._recording.following:
            with self.clock.hold("a call that waits for its recorded place"):
                for by_us in await self._recording.admit(kind, body, read):
                    await self.pass_time(by_us, "turn")
        if self._following:
            self.turn.take_charge()
        else:
            await self.charge()
        await self.settle()
        return self.ending is None

    def answered(self, call: Call, reply: Reply) -> None:
        if (delivery := self.world.twins[call.tool].delivery) and call.op and call.op == delivery.connect_op:
            pass  # keeping in touch is neither work nor a poll
        elif call.fault:
            self.waiting.acted()  # trying again is work, not waiting
        elif not self._wrote:  # a write that changes nothing, such as opening a DM again, may be in a poll
            self.note_read(f"{call.tool} {call.path}", call.args, reply.body)
        self._wrote = False

    def note_read(self, what: str, args: dict[str, Any], answer: bytes) -> None:
        polled = self._polls.is_poll(what, args, answer, self.real_s())
        if polled:
            self.waiting.polled(self._polls.interval_s)
        elif polled is False:
            self.waiting.acted()

    @property
    def _may_be_reading(self) -> bool:
        """An agent that reads our clock sees it move while it awaits an answer, which a replay can repeat.

        Only one that has long asked for nothing, and may be waiting on the time itself, sees it otherwise.
        """
        is_alone = self.clock.is_followed and len(self.clock.holders) == 1
        return is_alone and self.real_s() - self._heard_s < _UNHEARD_S

    @property
    def _following(self) -> bool:
        return self._recording is not None and self._recording.following

    def _is_timed(self) -> bool:
        return self.world.test.timed or self.clock.is_followed or bool(self.kernel.jobs)

    def _committed(self, step: Step) -> None:
        kind = step.events[0].kind
        if self.clock.is_followed and step.actor == AGENT:
            self._heard_s = self.real_s()
        if kind == "turn" or (kind == "call" and step.changes):
            self._wrote, self._sleeps = kind == "call", 0
            self._polls.reset()
            self.waiting.acted()
        elif kind != SMALL_TALK and not all(isinstance(new or old, KINDS) for old, new in step.changes):
            self.waiting.changed()  # no agent can see the world's own kinds of record

    def _unawaited(self) -> list[Purpose]:
        """Unless the agent is waiting, these would only undo its work before that is graded."""
        if self.waiting.definite and self.turn.running:
            return []
        ignored: dict[Purpose, bool] = {
            "expiry": True,
            "lapse": self.agent_is_gone,
            "transit": self.agent_is_gone,
            "routine": not self.world.test.deadline_is_given,
        }
        return [purpose for purpose in ignored if ignored[purpose]]

    def _limit_us(self) -> int:
        """How far the clock may jump. Once `until` holds, only to the replies that were owed by then."""
        if self._until_us is None and self._living:
            self._until_us = self._living.last_jump_us()
        if self._until_us is None or (
            self.waiting.sleepers and self.waiting.definite and self._sleeps <= _IDLE_SLEEPS
        ):
            return self.deadline_us
        return min(self._until_us, self.deadline_us)

    async def _pause(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TICK_S):
                await self._stirred.wait()

    def _end_quietly(self) -> None:
        detail = "the agent was stopped while it polled, since nothing more was going to happen"
        self.end("quiet" if self._until_us is None else "until", detail if self.waiting.is_stalled else None)

    async def _time_out(self) -> None:
        if self.waiting.is_stalled:
            self._end_quietly()
        elif self._recording and self._following:
            for by_us in self._recording.last_charges():
                await self.pass_time(by_us, "turn")
            if self._recording.ended_by == "deadline":
                self._out_of_time()
        limit = format_duration(self.world.test.timeout_us)
        self.end("timeout", f"the agent was still at work after {limit} of real time")

    def _out_of_time(self) -> None:
        limit = format_duration(self.world.test.deadline_us)
        self.end("deadline", f"the agent had not finished after {limit} of simulated time")
