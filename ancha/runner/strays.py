"""Finds an attempt's processes, and ends them if the process that started them is killed."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from threading import Lock

import psutil

# Each line lists the agents that are running. A shell waits for a fraction of what a Python would cost.
_GUARD = 'while read -r line; do agents=$line; done; test -z "$agents" || exec "$@" $agents'
_guarded: dict[str, int] = {}
_telling = Lock()


def family(attempt_id: str, session: int, pids: Iterable[int], adopted: bool = False) -> list[psutil.Process]:
    """One that left the session and was orphaned still has the attempt's id, or was `adopted` by us."""
    found: dict[int, psutil.Process] = {}
    for pid in sorted(pids):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (
                (session and os.getsid(pid) == session)
                or process.ppid() in found
                or (adopted and process.ppid() == os.getpid())
                or process.environ().get("ANCHA_ATTEMPT_ID") == attempt_id
            ) and process.status() != psutil.STATUS_ZOMBIE:
                found[pid] = process
    return list(found.values())


def kill_strays(attempt_id: str, session: int = 0) -> None:
    """Whatever forks meanwhile is found by looking again."""
    give_up = time.monotonic() + 5
    while (found := family(attempt_id, session, psutil.pids())) and time.monotonic() < give_up:
        for process in found:
            with suppress(psutil.Error, OSError):
                process.kill()
        time.sleep(0.002)


def guard(attempt_id: str, session: int | None) -> None:
    """Have an agent killed when this process ends. Its session is 0 until known, and None once it is over."""
    with _telling:
        if session is None:
            _guarded.pop(attempt_id, None)
        else:
            _guarded[attempt_id] = session
        line = " ".join(f"{id}:{number}" for id, number in _guarded.items())
        lifeline = _guard(os.getpid()).stdin
        assert lifeline
        with suppress(BrokenPipeError):
            lifeline.write(f"{line}\n".encode())


@cache
def _guard(owner: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, "ancha-guard", sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )


if __name__ == "__main__":
    for agent in sys.argv[1:]:
        id, _, number = agent.rpartition(":")
        kill_strays(id, int(number))
