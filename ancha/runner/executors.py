"""Where attempts run: in this process, or in worker processes."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from queue import SimpleQueue
from threading import Thread
from typing import Protocol

import msgspec
from msgspec.structs import replace

from ancha.runner.marking import Marker
from ancha.runner.plan import Job, Plan
from ancha.runner.results import RESULT, Attempt


class Executor(Protocol):
    def run(self, plan: Plan, jobs: Sequence[Job]) -> Iterator[Attempt]:
        """Yield each attempt as it finishes."""

    def interrupt(self) -> None:
        """Start no more, and end those that are running. Safe in a signal handler."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class InProcess:
    """For an agent that is a function. The loop has its own thread, since the caller may have a loop."""

    def __init__(self) -> None:
        self._interrupted = False
        self._interrupt: Callable[[], object] = lambda: None

    def interrupt(self) -> None:
        self._interrupted = True
        with suppress(RuntimeError):  # the loop has closed
            self._interrupt()

    def run(self, plan: Plan, jobs: Sequence[Job]) -> Iterator[Attempt]:
        import asyncio

        import uvloop

        from ancha.runner.attempts import Attempts

        attempts = Attempts(plan)
        results: SimpleQueue[Attempt | BaseException | None] = SimpleQueue()

        async def run_all() -> None:
            loop = asyncio.get_running_loop()
            self._interrupt = lambda: loop.call_soon_threadsafe(attempts.interrupt)
            try:
                for job in jobs:
                    if not self._interrupted:
                        results.put(await attempts.run(job))
            except BaseException as error:
                results.put(error)
            results.put(None)

        thread = Thread(target=lambda: uvloop.run(run_all()), daemon=True)
        thread.start()
        try:
            while (result := results.get()) is not None:
                if isinstance(result, BaseException):
                    raise result
                yield result
        finally:
            self.interrupt()
            thread.join()


class Worker:
    """Its standard input is a lifeline: when that closes, even by `kill -9`, it stops its agent."""

    def __init__(self, env: Mapping[str, str] | None = None, lock: int | None = None) -> None:
        """It shares the run's `lock`, so that a killed run is not over while it may still store a verdict."""
        self.connection, theirs = Pipe()
        self.job: Job | None = None
        self._planned = False
        with theirs:
            self.process = subprocess.Popen(
                # -P keeps the user's folder, which may hold a yaml.py, off the module path.
                [sys.executable, "-P", "-m", "ancha.runner.worker", str(theirs.fileno())],
                env=env,
                stdin=subprocess.PIPE,
                stdout=2,  # a function's prints must not get into --json
                pass_fds=[theirs.fileno(), *([] if lock is None else [lock])],
                start_new_session=True,  # Ctrl-C reaches only the parent, which tells the workers
            )

    def assign(self, pickled_plan: bytes, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # one that has died is found out when its answer is read
            if not self._planned:
                self._planned = True
                self.connection.send(sys.path)
                self.connection.send_bytes(pickled_plan)
            self.connection.send(job)

    def answer(self, plan: Plan) -> Attempt:
        """Wait for its job's attempt. If it has died, it is closed, and an unstored attempt is ungraded."""
        assert self.job
        job, self.job = self.job, None
        try:
            attempt: Attempt = self.connection.recv()
        except (EOFError, OSError):
            from ancha.runner.strays import kill_strays

            self.close()
            kill_strays(job.id)
            if (stored := plan.folder / job.id / RESULT).exists():
                return msgspec.json.decode(stored.read_bytes(), type=Attempt)
            return Marker(plan).lost(job, f"its worker died with exit code {self.process.returncode}")
        return attempt

    def cut_lifeline(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def close(self) -> None:
        self.cut_lifeline()
        self.connection.close()
        self.process.wait()


class Workers:
    """Processes that each run one attempt at a time."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._workers: list[Worker] = []
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True
        for worker in self._workers:
            worker.cut_lifeline()

    def run(self, plan: Plan, jobs: Sequence[Job]) -> Iterator[Attempt]:
        self._workers = [Worker(lock=plan.lock) for _ in range(min(self._count, len(jobs)))]
        try:
            import cloudpickle  # an agent may be a closure, or live in __main__

            yield from self._dispatch(plan, cloudpickle.dumps(plan), deque(jobs))
        finally:
            self.interrupt()
            for worker in self._workers:
                worker.close()

    def _dispatch(self, plan: Plan, pickled: bytes, waiting: deque[Job]) -> Iterator[Attempt]:
        # An agent that may keep state in its folder runs alone until it is seen not to.
        alone = plan.ledger is not None
        while True:
            for worker in self._workers[: 1 if alone else None]:
                if worker.job is None and waiting and not self._interrupted:
                    job = waiting.popleft()
                    worker.assign(pickled, replace(job, watched=job.watched or alone))
            busy: dict[object, Worker] = {worker.connection: worker for worker in self._workers if worker.job}
            if not busy:
                return
            for ready in wait([worker.connection for worker in busy.values()]):
                attempt = busy[ready].answer(plan)
                if busy[ready].connection.closed:
                    self._workers.remove(busy[ready])
                    if waiting and not self._interrupted:
                        self._workers.append(Worker(lock=plan.lock))
                alone = alone and attempt.littered
                yield attempt
