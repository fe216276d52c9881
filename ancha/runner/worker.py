"""A worker process: takes a plan, then jobs, and answers each with its attempt."""

import gc
import os
import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

_DESCRIPTORS = 10_240  # the usual 256 or 1,024 would run out before the agent's limit on connections


async def serve(parent: Connection) -> None:
    import asyncio

    from ancha.runner.attempts import Attempts
    from ancha.runner.processes import adopt_orphans

    sys.path[:] = parent.recv()  # so that an agent's function is found where the parent found it
    attempts = Attempts(parent.recv())
    gc.freeze()  # the modules and the seeds stay for good
    gc.set_threshold(10_000)
    gc.enable()
    adopt_orphans()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        with suppress(ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(hard, _DESCRIPTORS) if hard > 0 else _DESCRIPTORS, hard)
            )
    loop = asyncio.get_running_loop()

    def orphaned() -> None:
        loop.remove_reader(0)
        attempts.interrupt()

    loop.add_reader(0, orphaned)
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, attempts.interrupt)
    while not attempts.interrupted:
        parent.send(await attempts.run(parent.recv()))


if __name__ == "__main__":
    gc.disable()  # until the plan is loaded: that makes many objects and no garbage
    import uvloop

    with suppress(EOFError, ConnectionError):
        uvloop.run(serve(Connection(int(sys.argv[1]))))
    sys.stdout.flush()
    os._exit(0)  # the parent is waiting, and there is nothing left to save
