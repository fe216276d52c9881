"""Simulated time, on SimPy, and the holds that keep it from running ahead of real work."""

from collections import deque
from collections.abc import Awaitable, Callable, Container
from heapq import heappop, heappush
from itertools import count
from typing import Literal, NamedTuple, TypeVar

from simpy import Environment, Event, Timeout
from simpy.events import URGENT

T = TypeVar("T")

# Told of each move as it happens: by how much, why, and the `seq` that caused it.
Moved = Callable[[int, str, int], None]

# What a timer is for, where that matters. A lapse is something that runs out, such as a snooze.
# So is an expiry, but it wakes nobody. A routine comes round whatever the agent does, such as a renewal.
# A transit, such as a letter's, is waited for like a lapse, but undoes nothing.
Purpose = Literal["", "lapse", "expiry", "routine", "transit", "deploy", "fault", "monitor"]


class Timer(Timeout):
    """A SimPy timeout that the clock may jump to. A process can yield it."""

    cancelled = False
    background = False  # it fires on the way to another, but is no reason by itself to go on
    purpose: Purpose = ""

    @property
    def awaited(self) -> bool:
        return not (self.background or self.cancelled or self.processed)

    def cancel(self) -> None:
        # SimPy cannot take an event off its queue, so it stays there with nothing left to do.
        self.cancelled = True
        if not self.processed:
            self.callbacks.clear()


class Hold:
    """Keeps the clock from jumping until it is released. Releasing twice does no harm."""

    __slots__ = ("_clock", "name")

    def __init__(self, clock: "Clock", name: str) -> None:
        self._clock, self.name = clock, name
        clock._holds[self] = None

    def release(self) -> None:
        clock = self._clock
        if self in clock._holds:
            del clock._holds[self]
            if not clock._holds:
                clock.on_free()

    def __enter__(self) -> "Hold":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Errand(NamedTuple):
    """Real work that a process waits for, such as a model's answer. It takes no simulated time."""

    work: Callable[[], Awaitable[object]]
    done: Event
    hold: Hold


class Clock:
    """Time in whole microseconds. It moves only when told to, and runs each job that it passes."""

    def __init__(self, start_us: int, moved: Moved) -> None:
        self.env = Environment(start_us)
        self.now = start_us
        self.stepping = False
        self.unawaited: Callable[[], Container[Purpose]] = tuple  # these fire only on the way to another
        self.on_free: Callable[[], None] = lambda: None  # called when the last hold is released
        self.errands: deque[Errand] = deque()  # whoever drives the clock runs these, in order
        self.on_errand: Callable[[], None] = lambda: None
        self._moved = moved
        self._holds: dict[Hold, None] = {}
        self._timers: list[tuple[int, int, Timer]] = []
        self._order = count()

    @property
    def holders(self) -> list[str]:
        return [hold.name for hold in self._holds]

    is_followed = False  # whether the agent's own clock is set by this one

    def follow(self, follower: Callable[[], None]) -> None:
        """Call it now, and at each move before anything happens at the new time."""
        moved = self._moved

        def both(by_us: int, reason: str, cause: int) -> None:
            moved(by_us, reason, cause)
            follower()

        self._moved, self.is_followed = both, True
        follower()

    def hold(self, name: str) -> Hold:
        return Hold(self, name)

    def timer(self, at_us: int, *, background: bool = False, purpose: Purpose = "") -> Timer:
        at_us = max(at_us, self.now)
        timer = Timer(self.env, at_us - self.env.now)
        timer.background, timer.purpose = background, purpose
        heappush(self._timers, (at_us, next(self._order), timer))
        return timer

    def errand(self, name: str, work: Callable[[], Awaitable[object]]) -> Event:
        """An event for a process to yield, whose value is the result of `work`."""
        self.errands.append(Errand(work, Event(self.env), self.hold(name)))
        self.on_errand()
        return self.errands[-1].done

    def next_due(self) -> int | None:
        """When the next live timer fires. SimPy's own queue also holds the cancelled ones."""
        timers = self._timers
        while timers and (timers[0][2].cancelled or timers[0][2].processed):
            heappop(timers)
        return timers[0][0] if timers else None

    def step(self, work: Callable[..., T], *given: object, at_us: int | None = None) -> T:
        """Run `work` as one step, ahead of the jobs that are due at that time, and then those jobs."""
        if self.stepping:
            raise RuntimeError("a kernel step cannot start inside another")
        env, queue = self.env, self.env._queue
        self.now = at_us = self.now if at_us is None else at_us
        self.stepping = True
        try:
            while queue and queue[0][:2] <= (at_us, URGENT):  # timers that were cancelled, or new processes
                env.step()
            env._now = at_us  # SimPy's own way there is an event, which would double a call's cost here
            result = work(*given)
            while queue and queue[0][0] <= at_us:
                env.step()
        finally:
            self.stepping = False
        return result

    def advance(self, by_us: int, reason: str, cause: int) -> None:
        """Let time pass, whoever holds the clock, stopping at each job on the way."""
        end = self.now + by_us
        if by_us > 0 and not (self._timers or self.stepping):  # SimPy catches up in its next step
            self.now = end
            self._moved(by_us, reason, cause)
        while self.now < end:
            due = self.next_due() if self._timers else None
            self._move(end if due is None else min(due, end), reason, cause)

    def can_jump(self, limit_us: int) -> bool:
        """Whether nothing holds the clock, and something is awaited by `limit_us`, inclusive."""
        ignored = self.unawaited()
        return not self._holds and any(
            at_us <= limit_us and timer.awaited and timer.purpose not in ignored
            for at_us, _, timer in self._timers
        )

    def pending_after(self, limit_us: int) -> set[Purpose]:
        return {timer.purpose for at_us, _, timer in self._timers if at_us > limit_us and timer.awaited}

    def jump(self, limit_us: int, cause: int) -> bool:
        """Skip to the next job, if that can be done."""
        if (due := self.next_due()) is None or not self.can_jump(limit_us):
            return False
        self._move(due, "jump", cause)
        return True

    def _move(self, to_us: int, reason: str, cause: int) -> None:
        self.step(self._moved, to_us - self.now, reason, cause, at_us=to_us)
