"""Ends an attempt whose agent takes more of the machine than `agent.limits` allows."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ancha.kernel.log import LOG
from ancha.runner.processes import Footprint
from ancha.runner.rooms import Room
from ancha.spec.files import Limits
from ancha.spec.times import SECOND, format_duration

_MIB = 2**20
_CONNECTIONS = 1_000
_DESCRIPTORS = 3 * _CONNECTIONS + 200  # a connection through the proxy takes three
_LOOK_S = 0.25


class _Own(NamedTuple):
    """What this process holds. Requests that are half sent, and replies that nobody reads, end up here."""

    at_s: float
    descriptors: int
    memory: int

    @classmethod
    def now(cls) -> "_Own":
        process = psutil.Process()
        return cls(time.monotonic(), process.num_fds(), process.memory_info().rss)


async def enforce(room: Room) -> None:
    """Looking works on every system and tells the reason, but an agent may overshoot between two looks."""
    stage, before, files, walk_at_s = room.stage, _Own.now(), 0, 0.0
    while stage.ending is None:
        await asyncio.sleep(_LOOK_S)
        if time.monotonic() > walk_at_s:
            files, took_s = await asyncio.to_thread(_size_of, [room.world.folder / "blobs", *room.folders])
            walk_at_s = time.monotonic() + 10 * took_s  # very many files are counted less often
        used = await room.footprint(room.agent.config.limits.memory_mb * _MIB)
        reason = next(_breaches(room, used._replace(files=used.files + files), before), None)
        if reason and stage.ending is None:
            stage.end("limit", reason)
            if room.running:
                await room.running.stop()  # it must not go on while people finish judging


def _breaches(room: Room, used: Footprint, before: _Own) -> Iterator[str]:
    """No measured figure is named, since the reason is part of the digest."""
    limits, own, test = room.agent.config.limits, _Own.now(), room.world.test
    log_size = (room.world.folder / LOG).stat().st_size
    overtime_us = (own.at_s - before.at_s) * SECOND - test.timeout_us
    own_mb = max(limits.memory_mb, Limits().memory_mb)  # the people's models may be loaded here too
    for name, is_over, what in (
        ("processes", used.processes > limits.processes, f"ran over {limits.processes:,} processes at once"),
        ("memory_mb", used.memory > limits.memory_mb * _MIB, f"used over {limits.memory_mb:,} MiB of memory"),
        ("log_mb", log_size > limits.log_mb * _MIB, f"made the log grow past {limits.log_mb:,} MiB"),
        ("disk_mb", used.files > limits.disk_mb * _MIB, f"stored over {limits.disk_mb:,} MiB of files"),
        ("memory_mb", own.memory - before.memory > own_mb * _MIB, f"made Ancha hold over {own_mb:,} MiB"),
        (
            "overtime",
            overtime_us > limits.overtime,
            f"kept the attempt going {format_duration(limits.overtime)} longer than its timeout",
        ),
    ):
        if is_over:
            yield f"the agent {what}, and was stopped; if it needs to, raise `agent.limits.{name}`"
    if own.descriptors - before.descriptors > _DESCRIPTORS:
        yield f"the agent held over {_CONNECTIONS:,} connections open, and was stopped; have it close them"


def _size_of(folders: list[Path]) -> tuple[int, float]:
    """Their bytes, of which an empty file takes some too, and the processor time that counting took."""
    size, waiting, started_s = 0, [*map(str, folders)], time.thread_time()
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    size += max(1024, entry.stat(follow_symlinks=False).st_blocks * 512)
                    waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
    return size, time.thread_time() - started_s
