"""The kernel: one world's clock, tables and log, and the rule that ties them together."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ancha.kernel.blobs import Blobs
from ancha.kernel.clock import Clock, Purpose, Timer
from ancha.kernel.events import RAN_OUT, WORLD, ClockMove, Event
from ancha.kernel.log import Log
from ancha.kernel.records import Record
from ancha.kernel.seed import Seed
from ancha.kernel.step import Step, Work
from ancha.kernel.tables import R, Table

T = TypeVar("T")

WRITE_US = 1_000  # so that what one caller writes in turn never shares a timestamp


class Halt(Exception):
    """A world cannot go on, through no fault of Ancha's. The message says why, and what to do."""


class Kernel:
    """State changes only inside `transact`, and `transact` runs only inside a SimPy step.

    Code outside the simulation comes in through `perform`, `advance` and `jump`. When one of
    those returns, its events are in the log file, unless `perform` was told not to flush.
    """

    def __init__(
        self, tables: Mapping[type[Record], Table[Any]], start_us: int, seed: int | None, log: Log
    ) -> None:
        self.seed = seed
        self.log = log
        self.clock = Clock(start_us, self._log_move)
        self.tables: dict[type[Record], Table[Any]] = {kind: Table(base) for kind, base in tables.items()}
        self.counters: dict[str, int] = {}
        # Told of each commit, before anything else happens. They may commit in their turn.
        self.watchers: list[Callable[[Step], None]] = []
        self.jobs: dict[str, Timer] = {}

    def __getitem__(self, kind: type[R]) -> Table[R]:
        return self.tables[kind]

    def perform(
        self,
        kind: str,
        actor: str,
        cause: int | None,
        body: object,
        work: Callable[[Step], T],
        flush: bool = True,
    ) -> T:
        """Log an event and commit what `work` does about it. A write costs a millisecond.

        Without `flush`, the caller must flush the log before it tells anybody the result.
        """
        try:
            done: tuple[Step, T] = self.clock.step(self.transact, kind, actor, cause, body, work)
            step, result = done
            if step.changes:
                self.clock.advance(WRITE_US, "write", step.seq)
            return result
        finally:
            if flush:
                self.log.flush()

    def run(self, work: Callable[[], object]) -> None:
        """Run `work` inside a SimPy step, where it may start processes and `transact`."""
        try:
            self.clock.step(work)
        finally:
            self.log.flush()

    def note(self, kind: str, actor: str, cause: int | None, body: object) -> int:
        """Log an event that changes no record, and return its `seq`."""
        return self.perform(kind, actor, cause, body, lambda step: step.seq)

    def advance(self, by_us: int, reason: str, cause: int) -> None:
        try:
            self.clock.advance(by_us, reason, cause)
        finally:
            self.log.flush()

    def jump(self, limit_us: int, cause: int) -> bool:
        try:
            return self.clock.jump(limit_us, cause)
        finally:
            self.log.flush()

    async def run_errand(self) -> None:
        """Do the oldest errand and resume its process. It stays listed until then."""
        errand = self.clock.errands[0]
        result = await errand.work()
        try:
            self.run(lambda: errand.done.succeed(result))
        finally:
            self.clock.errands.popleft()
            errand.hold.release()

    def transact(
        self, kind: str, actor: str, cause: int | None, body: object, work: Callable[[Step], T]
    ) -> tuple[Step, T]:
        """For SimPy processes and jobs. If `work` raises, nothing changes and nothing is logged."""
        if not self.clock.stepping:
            raise RuntimeError("nothing commits outside a kernel step")
        step = Step(self, Event(self.log.next_seq, self.clock.now, kind, actor, cause, body))
        try:
            result = work(step)
            if self.log.next_seq != step.seq:
                raise RuntimeError("a step cannot commit inside another")
            self.log.append(step.events)
        except BaseException:
            step.undo()
            raise
        finally:
            step.open = False
        for name, at_us, job, doer, purpose in step.jobs:
            self._set_job(name, at_us, job, doer, purpose, step.seq)
        for watcher in self.watchers:
            watcher(step)
        return step, result

    def _set_job(
        self, name: str, at_us: int, work: Work | None, actor: str, purpose: Purpose, cause: int
    ) -> None:
        if name in self.jobs:
            self.jobs.pop(name).cancel()
        if work is None:
            return

        def run(_: object) -> None:
            del self.jobs[name]
            ran_out = purpose in ("lapse", "expiry") and purpose in self.clock.unawaited()
            self.transact("job", actor, cause, {"name": name} | ({RAN_OUT: True} if ran_out else {}), work)

        self.jobs[name] = self.clock.timer(at_us, purpose=purpose)
        self.jobs[name].callbacks.append(run)

    def _log_move(self, by_us: int, reason: str, cause: int) -> None:
        log = self.log
        log.append([Event(log.next_seq, self.clock.now, "clock", WORLD, cause, ClockMove(reason, by_us))])


def build_seed(kinds: Iterable[type[Record]], start_us: int, plant: Callable[[Step, Blobs], None]) -> Seed:
    """Run `plant` on an empty world, silently, and keep the result for attempts to share."""
    kernel = Kernel({kind: Table() for kind in kinds}, start_us, None, Log())
    blobs = Blobs(None, {})
    kernel.perform("seed", WORLD, None, None, lambda step: plant(step, blobs))
    return Seed.of(kernel.tables, blobs.shared)
