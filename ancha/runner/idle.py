"""Guesses when a long-running agent has nothing in hand, since it gives no sign. It errs towards waiting."""

from collections.abc import Callable

from msgspec import Struct

from ancha.runner.turn import Turn
from ancha.runner.waiting import Waiting

_PATIENT_S = 6.0  # for the first waits, before anything is known of the agent's silences
_PATIENT_WAITS = 2
_CUSHION_S = 0.05  # after "done", for what was already on its way


class Patience(Struct):
    """What a worker has learned about its agent, over all its attempts."""

    idle_s: float
    longest_s: float = 0.0  # the longest silence that the agent has ended by acting
    waits: int = 0
    trusts_done: bool = True

    @property
    def wait_s(self) -> float:
        return max(self.idle_s, 2 * self.longest_s, _PATIENT_S * (self.waits < _PATIENT_WAITS))


class Idle(Waiting):
    """A poll is simply no sign of work here, since another thread of the agent's may be busy."""

    definite = False

    def __init__(self, turn: Turn, patience: Patience, real_s: Callable[[], float]) -> None:
        super().__init__(turn, real_s)
        self._patience = patience
        self._waited_s = self._looked_s = 0.0
        self._said_done = self._jumped = False

    @property
    def silence_s(self) -> float:
        return self._real_s() - self._active_s

    @property
    def waited_s(self) -> float:
        return self._waited_s + self.silence_s

    def prompted(self) -> None:
        """The agent has been given something to do."""
        if not self._turn.working:
            self._waited_s += self.silence_s
            self._turn.begin()
        self._stir()

    def acted(self) -> None:
        patience = self._patience
        if self._jumped:
            self.early_after_s = self.silence_s
            patience.trusts_done &= not self._said_done
        patience.longest_s = max(patience.longest_s, self.silence_s)
        self._turn.work()
        self._stir()

    def asked_model(self) -> None:
        self.acted()

    def polled(self, interval_s: float) -> None:
        pass

    def changed(self) -> None:
        pass

    def slept(self) -> None:
        self.done()

    def woke(self) -> None:
        self.prompted()

    def jumped(self) -> None:
        self._jumped = True

    def busy(self) -> None:
        """It is computing, or awaiting something that we can see."""
        if self._turn.working and not self._said_done:
            self._active_s = self._real_s()

    def done(self, *, for_good: bool = False) -> None:
        if self._patience.trusts_done or for_good:
            self._active_s, self._said_done = self._real_s(), True

    def look(self) -> None:
        """Let go of the clock if the silence has been long enough."""
        is_long = self._has_lasted(self._patience.wait_s)
        if self._turn.working and (self.silence_s >= _CUSHION_S if self._said_done else is_long):
            self._patience.waits += not self._said_done
            self._turn.rest()

    def is_over(self) -> bool:
        """The last grace is the same whatever the checks would say."""
        return self._said_done or self._has_lasted(2 * self._patience.wait_s)

    def _has_lasted(self, wait_s: float) -> bool:
        """Up to the look before this: if we were held up since, a call may be lying unread."""
        looked_s, self._looked_s = self._looked_s, self._real_s()
        return looked_s - self._active_s >= wait_s

    def _stir(self) -> None:
        self._active_s, self._said_done, self._jumped = self._real_s(), False, False
