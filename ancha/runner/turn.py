"""The agent's turn: its hold on the clock, and the simulated time that its work costs."""

from collections.abc import Callable

from ancha.kernel.clock import Clock, Hold
from ancha.spec.times import SECOND

STEP_US = 10 * SECOND  # whole steps, so that quick agents get identical logs


class Turn:
    """An agent has one turn at a time. It holds the clock except while it rests."""

    def __init__(self, clock: Clock, real_s: Callable[[], float], time_scale: float) -> None:
        self.running = False
        self.number = 0
        self._clock, self._real_s, self._scale = clock, real_s, time_scale
        self._hold: Hold | None = None
        self._counted_to = self._owed_s = 0.0
        self._failing: set[str] = set()  # the tools whose last answer was a failure

    @property
    def working(self) -> bool:
        return self._hold is not None

    def begin(self) -> None:
        self.running, self._owed_s = True, 0.0
        self.number += 1
        self._failing.clear()
        self.work()

    def end(self) -> None:
        self.running = False
        self.rest()

    def work(self) -> None:
        if self.running and self._hold is None:
            self._hold, self._counted_to = self._clock.hold("the agent's turn"), self._real_s()

    def rest(self) -> None:
        self._count()
        hold, self._hold = self._hold, None
        if hold:
            hold.release()

    def forgive(self, real_s: float) -> None:
        """Leave out real time that is charged in another way."""
        self._owed_s -= real_s

    def answered(self, tool: str, *, failed: bool) -> None:
        """While it backs off from a failure it is charged by the second, so that a short outage ends."""
        if failed and not self._failing:
            self._count()
            self._owed_s = min(self._owed_s, 0.0)  # less than a step, and not the same in each attempt
        self._failing = self._failing | {tool} if failed else self._failing - {tool}

    def take_charge(self) -> int:
        """The simulated time that the turn has run up since this was last asked."""
        owed_us = self.owed_us()
        self._owed_s -= owed_us / SECOND / self._scale
        return owed_us

    def owed_us(self) -> int:
        self._count()
        owed_us, step_us = self._owed_s * self._scale * SECOND, SECOND if self._failing else STEP_US
        return 0 if owed_us < step_us else int(owed_us) // step_us * step_us

    def _count(self) -> None:
        if self._hold:
            now = self._real_s()
            self._owed_s += now - self._counted_to
            self._counted_to = now
