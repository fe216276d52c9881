"""The `.ancha` folder: runs, their attempts and definitions, and the seeds that they share."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from ancha.kernel.log import LOG, UnreadableLog, read_log
from ancha.kernel.seed import Seed
from ancha.runner.results import RESULT, Attempt, pretty, write_whole
from ancha.spec.load import Loader
from ancha.spec.model import Source, Test
from ancha.spec.nodes import read_file
from ancha.spec.problems import AnchaError, excerpt, usage
from ancha.spec.times import parse_timestamp
from ancha.twins.registry import find_tool
from ancha.workspace.runs import FORMAT, Run

T = TypeVar("T")

_RUN = "run.json"


def damaged(path: Path, why: object) -> AnchaError:
    return usage("damaged_results", f"cannot be read: {excerpt(str(why), 300)}", UnreadableLog.hint, path)


def _read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def create(self) -> None:
        """Make the folder, which ignores itself in git."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (path := self.folder / ".gitignore").is_file() or not path.stat().st_size:
            write_whole(path, b"*\n")

    @contextmanager
    def recording(self, run: Run, tests: list[Test], seeds: list[Seed]) -> Iterator[tuple[Path, int]]:
        """Store a run's start and yield the folder for its attempts, and its lock.

        The run is live for as long as its lock is held, which the system ends with the process.
        """
        folder = self.folder / "runs" / f"{re.sub('[-:.Z]', '', run.started_at):0<21}-{run.id}"
        self.create()
        (folder / "attempts").mkdir(parents=True)
        (self.folder / "seeds").mkdir(exist_ok=True)
        for seed in seeds:
            if not (path := self._seed_file(seed.digest)).exists() or path.read_bytes() != seed.lines:
                write_whole(path, seed.lines)
        for test in tests:
            (kept := folder / "definitions" / test.id).mkdir(parents=True)
            for name, source in (("test.yaml", test.source), ("world.yaml", test.world_source)):
                if source:
                    (kept / name).write_bytes(source.content)
        run.dir = str(folder)
        with (folder / "lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.save(run)
            yield folder / "attempts", lock.fileno()

    def save(self, run: Run) -> None:
        write_whole(Path(run.dir) / _RUN, pretty(replace(run, attempts=[])))

    def run_folders(self) -> dict[str, Path]:
        """Each run's id and folder, oldest first."""
        runs = self.folder / "runs"
        names = (name for name in sorted(self._run_names()) if os.path.exists(f"{runs}/{name}/{_RUN}"))
        return {name.rpartition("-")[2]: runs / name for name in names}

    def folder_of(self, id: str) -> Path | None:
        """By a run's whole id. It reads only names, since it is asked for each run that is sent."""
        end = f"-{id}"
        return next((self.folder / "runs" / name for name in self._run_names() if name.endswith(end)), None)

    def _run_names(self) -> list[str]:
        return os.listdir(runs) if (runs := self.folder / "runs").is_dir() else []

    def load_run(self, folder: Path, *, attempts: bool = True) -> Run:
        live = _is_locked(folder / "lock")  # asked first: a run saves its end before it lets go
        run = _read(folder / _RUN, Run)
        if run.format > FORMAT:
            raise damaged(folder / _RUN, f"it has format {run.format}, and this release reads {FORMAT}")
        run.dir = str(folder)
        unfinished = run.status == "running"
        if unfinished and not live:
            run.status = "interrupted"
        if attempts or unfinished:
            run.tally(self.load_attempts(run))
        return run

    def load_attempts(self, run: Run) -> list[Attempt]:
        found = (load_attempt(run, path) for path in Path(run.dir, "attempts").iterdir())
        return [attempt for attempt in found if attempt]

    def find_run(self, id: str) -> Run:
        """By `latest`, or by a unique prefix of its id."""
        return self.load_run(self._run_folder(id))

    def find_attempt(self, id: str, run_id: str | None = None) -> tuple[Run, Attempt]:
        """`latest` is the last attempt of the latest run. A run's id stands for its only attempt."""
        if id != "latest":
            folders = [self._run_folder(run_id)] if run_id else self.run_folders().values()
            paths = [
                folder / "attempts" / name for folder in folders for name in os.listdir(folder / "attempts")
            ]
            named = {path.name: path for path in paths}
            if (
                run_id
                or any(name.startswith(id) for name in named)
                or not any(name.startswith(id) for name in self.run_folders())
            ):
                path = _by_prefix("attempt", id, named)
                run = self.load_run(path.parent.parent, attempts=False)
                if attempt := load_attempt(run, path):
                    return run, attempt
                raise usage("not_found", f"the attempt {path.name} never started", "Pick another.")
        run = self.find_run(run_id or id)
        if not run.attempts:
            raise usage("not_found", f"the run {run.id} has no attempts", "`ancha runs` lists the runs.")
        if id != "latest" and len(run.attempts) > 1:
            raise usage("ambiguous_id", f"{run.id} is a run", f"`ancha runs {run.id}` lists its attempts.")
        return run, run.attempts[-1]

    def seed_lines(self, digest: str) -> bytes:
        lines = read_file(path := self._seed_file(digest), limit=None)
        if sha256(lines).hexdigest() != digest:
            raise damaged(path, "it is not as it was written")
        return lines

    def load_test(self, run: Run, id: str) -> Test:
        """A test as it was when the run began."""
        record = next(test for test in run.tests if test.id == id)
        kept = Path(run.dir) / "definitions" / id
        source = Source(record.file, read_file(kept / "test.yaml"))

        def find_world(name: str) -> Source:
            return Source(f"{name}.yaml", read_file(kept / "world.yaml"))

        try:
            return Loader(source, find_tool, find_world, parse_timestamp(record.start_time)).load()
        except AnchaError as error:  # it would point into today's file, which may be sound
            raise damaged(kept, error.problems[0]) from None

    def _seed_file(self, digest: str) -> Path:
        return self.folder / "seeds" / f"{digest}.jsonl"

    def _run_folder(self, id: str) -> Path:
        if not (folders := self.run_folders()):
            raise usage("no_runs", f"there are no runs in {self.folder}", "Start one with `ancha run`.")
        if id != "latest":
            return _by_prefix("run", id, folders)
        # `test verify` leaves runs that are meant to fail, by an agent that does nothing.
        newest = list(reversed(folders.values()))
        return next((one for one in newest if _read(one / _RUN, Run).source != "verify"), newest[0])


def _by_prefix(noun: str, prefix: str, known: dict[str, Path]) -> Path:
    matches = [id for id in known if id.startswith(prefix)]
    if len(matches) == 1:
        return known[matches[0]]
    if matches:
        hint = f"Give more of it: {', '.join(matches[:5])}{', ...' if len(matches) > 5 else ''}."
        raise usage("ambiguous_id", f"{len(matches)} {noun}s have an id that starts with `{prefix}`", hint)
    hint = "`ancha runs` lists the runs, and `ancha runs RUN` a run's attempts."
    raise usage("not_found", f"no {noun} has the id `{excerpt(prefix)}`", hint)


def _is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def load_attempt(run: Run, folder: Path) -> Attempt | None:
    if (folder / RESULT).exists():
        return replace(_read(folder / RESULT, Attempt), dir=str(folder))
    try:
        start = next(read_log(folder / LOG), None)
    except (FileNotFoundError, NotADirectoryError):  # also for a moment when an attempt runs again
        return None
    if start is None or start.kind != "start":
        return None
    running = run.status == "running"
    return Attempt(
        id=folder.name,
        run_id=run.id,
        test=start.body["test"],
        seed=start.body["seed"],
        verdict="ungraded",
        reason="it is still running" if running else "it was cut off before it could be graded; run it again",
        ended_by="running" if running else "interrupted",
        dir=str(folder),
        digest=None,
        seed_digest=start.body["seed_digest"],
    )
