"""Runs the agent's command or function once, and leaves nothing of it behind."""

import asyncio
import os
import signal
import subprocess
import sys
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import psutil

from ancha.runner import aws, faketime, strays
from ancha.runner.agent import AgentFunction
from ancha.runner.output import Output
from ancha.runner.sealing.keeper import is_at_work

_GRACE_S = 0.5


_SET_CHILD_SUBREAPER = 36
_adopting = False


def adopt_orphans() -> None:
    """On Linux, become the parent of whatever an agent's processes leave behind. Only a worker may."""
    global _adopting
    if sys.platform == "linux":
        import ctypes

        _adopting = ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def in_thread(work: Callable[[], int]) -> "asyncio.Future[int]":
    """Unlike an executor's thread, this one does not keep the program from exiting."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[int] = loop.create_future()

    def run() -> None:
        code = work()
        with suppress(RuntimeError):  # the loop has closed: nobody is waiting
            loop.call_soon_threadsafe(lambda: None if done.done() else done.set_result(code))

    Thread(target=run, daemon=True).start()
    return done


class Usage(NamedTuple):
    processes: int = 0
    runnable: bool = False  # on a busy machine, one that wants a core may get no share of it
    used_s: float = 0.0


class Footprint(NamedTuple):
    processes: int = 0
    memory: int = 0
    files: int = 0  # bytes that only a seal can count


class Running(ABC):
    """The agent, started once."""

    exited: "asyncio.Future[int]"

    def __init__(self) -> None:
        self._last = time.monotonic(), Usage()

    @abstractmethod
    async def stop(self) -> None:
        """End it, and all that it started."""

    async def usage(self) -> Usage:
        return Usage()

    def footprint(self, ample: int) -> Footprint:
        """Memory that processes share may count more than once, unless the sum would then pass `ample`."""
        return Footprint()

    async def is_computing(self) -> bool:
        """Whether its processes have used a fair share of a core since this was last asked."""
        usage, now_s = await self.usage(), time.monotonic()
        (then_s, before), self._last = self._last, (now_s, usage)
        return usage.used_s - before.used_s > 0.25 * (now_s - then_s) or (usage.runnable and before.runnable)


class Process(Running):
    """A shell command in a process group of its own."""

    def __init__(self, command: str, cwd: Path, env: Mapping[str, str], output: Output) -> None:
        super().__init__()
        self._attempt, self._is_faked = env["ANCHA_ATTEMPT_ID"], "FAKETIME_FMT" in env
        strays.guard(self._attempt, 0)
        self._earlier = set(psutil.pids())
        self._child = subprocess.Popen(
            command,
            shell=True,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        strays.guard(self._attempt, self._child.pid)
        self._copier = Thread(target=self._copy, args=(output,), daemon=True)
        self._copier.start()
        self.exited = in_thread(self._child.wait)

    def family(self) -> list[psutil.Process]:
        """All that it started."""
        return strays.family(self._attempt, self._child.pid, set(psutil.pids()) - self._earlier, _adopting)

    async def usage(self) -> Usage:
        family, used_s, runnable = self.family(), 0.0, False
        for process in family:
            with suppress(psutil.Error):
                used_s += sum(process.cpu_times()[:4])
                runnable |= process.status() == psutil.STATUS_RUNNING or is_at_work(str(process.pid))
        return Usage(len(family), runnable, used_s)

    def footprint(self, ample: int) -> Footprint:
        self._bury_orphans()
        family = self.family()
        if (memory := sum(_memory(process, False) for process in family)) > ample:
            memory = sum(_memory(process, True) for process in family)
        return Footprint(len(family), memory)

    async def stop(self) -> None:
        """Ask first, so that it can clean up. Whatever forks meanwhile is found by looking again."""
        give_up = time.monotonic() + _GRACE_S
        if family := self.family():
            self._signal(family, signal.SIGTERM)
            while time.monotonic() < give_up and any(map(_is_alive, family)):
                time.sleep(0.005)
            while (family := [*filter(_is_alive, family), *self.family()]) and time.monotonic() < give_up + 5:
                self._signal(family, signal.SIGKILL)
                time.sleep(0.002)
        strays.guard(self._attempt, None)
        self._copier.join(_GRACE_S)
        if _adopting:
            self._child.wait()
            self._bury_orphans()
        if self._is_faked:
            faketime.sweep(self._child.pid)
        await asyncio.wait([self.exited], timeout=1)

    def _bury_orphans(self) -> None:
        """Each that has ended keeps its pid until then. The command's own exit code is left for `exited`."""
        if sys.platform == "linux" and _adopting:
            with suppress(ChildProcessError):
                while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    if ended.si_pid == self._child.pid and self._child.returncode is None:
                        return
                    os.waitpid(ended.si_pid, 0)

    def _signal(self, family: list[psutil.Process], number: int) -> None:
        with suppress(OSError):
            os.killpg(self._child.pid, number)
        for process in family:
            with suppress(psutil.Error, OSError):
                if os.getpgid(process.pid) != self._child.pid:
                    process.send_signal(number)

    def _copy(self, output: Output) -> None:
        assert self._child.stdout
        with self._child.stdout as pipe:
            while chunk := pipe.read(2**16):
                output.write(chunk)


def _memory(process: psutil.Process, apportioned: bool) -> int:
    with suppress(psutil.Error):
        if not apportioned:
            return process.memory_info().rss
        full = process.memory_full_info()
        return getattr(full, "pss", full.uss)
    return 0


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Function(Running):
    """A function on a thread of its own, so that it can block while the twins answer."""

    def __init__(self, function: AgentFunction, env: Mapping[str, str], output: Output) -> None:
        super().__init__()
        self._function, self._env, self._output = function, env, output
        self.exited = in_thread(self._call)

    async def stop(self) -> None:
        """A thread cannot be killed. It is left behind, with a world that no longer answers."""
        if not self.exited.done() or self.exited.cancelled():
            strays.kill_strays(self._env["ANCHA_ATTEMPT_ID"])

    def _call(self) -> int:
        try:
            with aws.in_this_process(self._env):
                if isinstance(result := self._function(self._env), Coroutine):
                    asyncio.run(result)
        except BaseException as error:
            if isinstance(error, SystemExit) and isinstance(error.code, int | None):
                return error.code or 0
            self._output.write(traceback.format_exc().encode(errors="replace"))
            return 1
        return 0
