"""Runs that the shared workspace has yet to get. Each is noted as it starts, and sent once it has ended."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import current_thread, main_thread

from msgspec import Struct

from ancha.runner.results import write_whole
from ancha.spec.problems import AnchaError, Problem, usage
from ancha.workspace import linking
from ancha.workspace.linking import Link
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace

_PAUSE_S = 120  # after a server has kept us waiting, so that it cannot hold up each test of a suite
_PATIENCE_S = 5
_NOTES = f"{'[0-9]' * 8}T*-{'[0-9a-f]' * 12}"  # each is named as its run's folder


class Receipt(Struct):
    id: str
    is_new: bool


class Report(Struct):
    sent: list[str] = []
    waiting: dict[str, Problem] = {}  # each run, and what kept it


class Outbox:
    def __init__(self, workspace: Workspace, link: Link) -> None:
        self._workspace, self._link = workspace, link
        self._folder = workspace.folder / "outbox"

    def add(self, folder: Path) -> None:
        """It will go to this server only, whichever is linked later."""
        self._folder.mkdir(exist_ok=True)
        write_whole(self._folder / folder.name, self._link.url.encode())

    def waiting(self) -> list[Path]:
        """The runs' folders, oldest first."""
        found = []
        for note in sorted(self._folder.glob(_NOTES)):
            with suppress(FileNotFoundError):  # another process has just sent it
                if not (folder := self._workspace.folder / "runs" / note.name).is_dir():
                    note.unlink()
                elif note.read_bytes() == self._link.url.encode():
                    found.append(folder)
        return found

    def send(self, *, insist: bool = False) -> Report:
        """A run that is refused does not hold up the others."""
        report, stop = Report(), None if insist else self._paused()
        for folder in self.waiting():
            id = folder.name.rpartition("-")[2]
            try:
                if stop:
                    report.waiting[id] = stop
                elif self._workspace.load_run(folder, attempts=False).status != "running":
                    self._send(folder, id)
                    (self._folder / folder.name).unlink(missing_ok=True)
                    report.sent.append(id)
            except AnchaError as error:
                report.waiting[id] = problem = error.problems[0]
                stop = problem if problem.code in ("unreachable", "not_signed_in") else None
                if getattr(error, "is_slow", False):
                    (self._folder / "paused").touch()
        return report

    def deliver(self, *folders: Path) -> None:
        """Send all that waits, and these. Raises `AnchaError` if one of these stays behind."""
        for folder in folders:
            self.add(folder)
        waiting = self.send(insist=True).waiting
        for folder in folders:
            if problem := waiting.get(folder.name.rpartition("-")[2]):
                raise AnchaError(problem)

    def _paused(self) -> Problem | None:
        with suppress(FileNotFoundError):
            if 0 <= time.time() - (self._folder / "paused").stat().st_mtime < _PAUSE_S:
                return Problem("unreachable", f"{self._link.url} did not answer just now", "")
        return None

    def _send(self, folder: Path, id: str) -> None:
        from tempfile import TemporaryFile

        from ancha.workspace import parcels
        from ancha.workspace.client import Client

        # Asked first, since a server that refuses a key would hang up in the middle of the upload.
        client = Client(self._link)
        if not client.call(f"GET /runs/{id}", Receipt, timeout_s=_PATIENCE_S).is_new:
            return
        with TemporaryFile() as file:
            try:
                parcels.export(self._workspace, folder, file)
            except OSError as error:
                raise usage("unreadable_file", f"it cannot be packed: {error}", "Check the disk.") from None
            client.call("POST /runs", Receipt, file, timeout_s=120)


class Sharing:
    """One run's way there. Whatever goes wrong on it becomes a note, and changes nothing else."""

    def __init__(self, root: Path, workspace: Workspace, run: Run) -> None:
        self._root, self._workspace, self._run = root, workspace, run
        self._link: Link | None = None
        self._trouble = ""

    def started(self) -> None:
        try:
            if self._run.source != "draft" and (link := linking.find(self._root)):
                Outbox(self._workspace, link).add(Path(self._run.dir))
                self._link = link
        except (AnchaError, OSError) as error:
            why = error.problems[0].message if isinstance(error, AnchaError) else error
            self._trouble = f"not shared ({why}); when that is fixed, run `ancha push {self._run.id}`"

    def ended(self) -> None:
        note = self._trouble
        if link := self._link:
            try:
                with _stoppable():
                    problem = Outbox(self._workspace, link).send().waiting.get(self._run.id)
                why = problem and problem.message
            except _Stopped:
                why = "Ctrl-C"
            except Exception as error:  # the verdict stands, whatever this is
                why = f"{type(error).__name__}: {error}"
            later = f"not shared yet ({why}); it will be sent with the next run, or by `ancha push`"
            note = later if why else shared_at(link, self._run)
        self._run.summary.notes += [note] if note else []


class _Stopped(Exception):
    pass


@contextmanager
def _stoppable() -> Iterator[None]:
    """Where a run has taken Ctrl-C for itself, it has no agents left to stop, so this stops the sending."""

    def stop(*_: object) -> None:
        raise _Stopped

    earlier = signal.getsignal(signal.SIGINT)
    if (
        current_thread() is not main_thread()
        or earlier is signal.default_int_handler
        or not callable(earlier)
    ):
        yield
        return
    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def shared_at(link: Link, run: Run) -> str:
    return f"shared at {link.url}/runs/{run.id}"
