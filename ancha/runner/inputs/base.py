"""What every input mode does: start the agent, open and close its turns, and stop it."""

import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ancha.kernel.events import AGENT, DISMISS, WORLD, Subscription
from ancha.runner.courier import Letter
from ancha.runner.desk import Desk
from ancha.runner.idle import Patience
from ancha.runner.processes import Running
from ancha.runner.rooms import Room
from ancha.runner.stage import Stage
from ancha.spec.times import SECOND

_CANNOT_START = (126, 127)  # the shell's codes for a program that is missing or cannot be run


class Setting(NamedTuple):
    """What an attempt hands to its input mode."""

    stage: Stage
    desk: Desk
    room: Room
    env: dict[str, str]  # beside the twins' variables
    patience: Patience


class InputMode(ABC):
    """Made before the world opens, so that it can add listeners and marks."""

    def __init__(self, setting: Setting) -> None:
        self.stage, self.desk, self.room, self.env, self.patience = setting
        self.world, self.kernel, self.agent = self.stage.world, self.stage.kernel, self.room.agent
        self.running: Running | None = None

    async def prepare(self) -> None:  # noqa: B027
        """Return when the agent is ready for the world to begin."""

    @abstractmethod
    def begin(self) -> None:
        """The world has begun. If the agent has work now, it must hold the clock when this returns."""

    async def stop(self) -> None:
        running, self.running = self.running, None
        if running:
            await running.stop()

    def subscribe(self, subscription: Subscription, receive: Callable[[Letter], None]) -> None:
        self.world.courier.subscription, self.world.courier.receive = subscription, receive
        self.desk.takes_events = True

    def launch(self, extra: Mapping[str, str]) -> Running:
        self.running = self.room.launch(self.world.env | self.env | dict(extra))
        return self.running

    def agent_now_s(self) -> int:
        """The time that the agent believes it is, which signatures must carry."""
        return self.kernel.clock.now // SECOND if self.agent.config.clock == "world" else int(time.time())

    def begin_turn(self, cause: int) -> None:
        self.stage.turn.begin()
        self.world.cause = self.kernel.note("turn", AGENT, cause, {})

    async def end_turn(self, code: int, *, last: bool = False, crash: str | None = None) -> None:
        """Log how the agent's turn ended. Any code but 0 ends the attempt."""
        stage, body = self.stage, {"code": code}
        if not await stage.admit_input("exit", body, False):
            return
        seq = self.kernel.note("exit", AGENT, self.world.cause, body)
        if code in _CANNOT_START and isinstance(self.agent.run, str):
            stage.end("broken", f"the shell could not start a program of the agent's (exit code {code})")
        elif code:
            stage.end("crash", crash or self._crash(code))
        elif last and self.world.test.world.people:
            self.kernel.note(DISMISS, WORLD, seq, {})
        stage.agent_is_gone = last
        stage.waiting.sleepers.clear()
        stage.turn.end()

    async def run_once(self, extra: Mapping[str, str], *, last: bool = False) -> None:
        """Run the agent's command to its end, as the rest of the turn that has begun."""
        code = await self.launch(extra).exited
        await self.stop()
        await self.end_turn(code, last=last)

    def _crash(self, code: int) -> str:
        if not isinstance(self.agent.run, str):
            return "the agent's function raised an exception"
        if -code in signal.valid_signals():
            return f"the agent was killed by signal {-code} ({signal.strsignal(-code)})"
        return f"the agent exited with code {code}"
