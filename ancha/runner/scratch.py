"""Temporary folders that do not pile up: a process removes those whose owners were killed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, LOCK_SH, flock
from functools import cache
from pathlib import Path

_SUFFIX = ".ancha-scratch"  # so that nobody else's folder is taken for one


@contextmanager
def scratch(prefix: str, within: Path | None = None) -> Iterator[Path]:
    """An empty folder, which is in use for as long as it is locked. The system ends that with the process."""
    import tempfile

    _sweep(parent := os.fspath(within or tempfile.gettempdir()))
    while True:  # another process may sweep it before it is locked
        folder = tempfile.mkdtemp(_SUFFIX, prefix, parent)
        with suppress(FileNotFoundError):
            flock(lock := os.open(folder, os.O_RDONLY), LOCK_SH)
            if os.path.isdir(folder):
                break
            os.close(lock)
    try:
        yield Path(folder)
    finally:
        _remove(folder)
        os.close(lock)


@contextmanager
def state_folder() -> Iterator[tuple[Path, str]]:
    """An agent's ANCHA_STATE_DIR, and the end of its path, which differs in each attempt.

    It lies inside the locked folder, since an agent may remove it and put another, or a link, in its place.
    """
    with scratch("ancha-state-") as folder:
        (state := folder / "own").mkdir()
        yield state, f"{folder.name}/{state.name}"


@cache
def _sweep(parent: str) -> None:
    with suppress(PermissionError):  # some systems let nobody list /tmp
        for folder in (f"{parent}/{name}" for name in os.listdir(parent) if name.endswith(_SUFFIX)):
            with suppress(OSError):
                lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                try:
                    flock(lock, LOCK_EX | LOCK_NB)
                    if os.fstat(lock).st_uid == os.getuid():
                        _remove(folder)
                finally:
                    os.close(lock)


def _remove(folder: str) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        for parent, folders, _ in os.walk(folder):  # some are left read-only, as Go's modules are
            for path in (os.path.join(parent, name) for name in folders):
                with suppress(OSError):
                    if not os.path.islink(path):
                        os.chmod(path, 0o700)
        shutil.rmtree(folder, ignore_errors=True)
