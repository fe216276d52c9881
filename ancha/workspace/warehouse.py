"""`events.duckdb`: every stored run in one database. It is derived, so it can always be built again."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fcntl import LOCK_EX, flock
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from msgspec.structs import asdict

from ancha.checks import tables
from ancha.checks.loading import OFFLINE, insert_events, insert_rows, insert_seed
from ancha.kernel.log import LOG, UnreadableLog, check_sum, read_log
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace, damaged

FILE = "events.duckdb"

_VERSION = f"ancha tables {tables.VERSION}"
_HEADERS_BYTES = 3 * 4096
_BY_RUN = ("runs", "attempts", "checks", "events")
# The old storage format opens in old clients too.
_WRITING = OFFLINE | {"storage_compatibility_version": "v1.0.0"}


def catch_up(workspace: Workspace) -> bool:
    """Bring the file up to date. False if somebody has it open, and then the next command does."""
    path = workspace.folder / FILE
    if "?" in str(path):  # DuckDB would take the rest for options, and open another file
        return False
    try:
        with _alone_in(workspace.folder):
            db = _open_for_writing(path)
    except duckdb.Error:
        return False
    with db:
        _update(db, workspace)
    return True


@contextmanager
def reading(workspace: Workspace) -> Iterator[DuckDBPyConnection]:
    """A read-only view of all runs, whoever has the file open."""
    db = None
    with suppress(duckdb.Error):  # such as a full disk
        if workspace.folder.is_dir() and catch_up(workspace):
            db = duckdb.connect(workspace.folder / FILE, read_only=True, config=OFFLINE)
    if db is None:
        db = duckdb.connect(config=OFFLINE)
        _update(db, workspace)
    with db:
        db.execute("SET TimeZone = 'UTC'; BEGIN TRANSACTION READ ONLY")
        yield db


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """DuckDB makes a file before it locks it, and in between another command would take that for damaged."""
    with ExitStack() as afterwards:
        with suppress(OSError):  # not every file system locks folders
            afterwards.callback(os.close, lock := os.open(folder, os.O_RDONLY))
            flock(lock, LOCK_EX)
        yield


def _open_for_writing(path: Path) -> DuckDBPyConnection:
    try:
        return duckdb.connect(path, config=_WRITING)
    except duckdb.Error as error:
        if "not a valid DuckDB" in str(error) or "orrupt" in str(error) or "read enough bytes" in str(error):
            _set_aside(path)
        else:
            raise
    return duckdb.connect(path, config=_WRITING)


def _set_aside(path: Path) -> None:
    """Somebody may have added tables of their own, unless it was cut off as it was being made."""
    with path.open("rb") as file:
        start = file.read(_HEADERS_BYTES)
    if len(start) < _HEADERS_BYTES and start[8:12] in (b"", b"DUCK"):
        path.unlink()
    else:
        path.replace(path.with_suffix(".damaged"))
    path.with_suffix(".duckdb.wal").unlink(missing_ok=True)


def _update(db: DuckDBPyConnection, workspace: Workspace) -> None:
    db.begin()
    _ensure_tables(db)
    folders = workspace.run_folders()
    stored = dict(db.execute("SELECT run_id, status FROM runs").fetchall())
    if stale := [id for id, status in stored.items() if status == "running" or id not in folders]:
        for table in _BY_RUN:
            db.execute(f"DELETE FROM {table} WHERE run_id IN (SELECT unnest(?::VARCHAR[]))", [stale])
    runs = [workspace.load_run(folder) for id, folder in folders.items() if id not in stored or id in stale]
    if runs:
        _insert(db, workspace, runs)
    if stale:
        db.execute("DELETE FROM seed_records WHERE seed_digest NOT IN (SELECT seed_digest FROM attempts)")
    db.commit()


def _ensure_tables(db: DuckDBPyConnection) -> None:
    if db.execute("SELECT 1 FROM duckdb_columns() WHERE comment LIKE ?", [f"%({_VERSION})"]).fetchall():
        return
    kinds = {name: "VIEW" if relation.source else "TABLE" for name, relation in tables.RELATIONS.items()}
    drops = [f"DROP {kind} IF EXISTS {name}" for name, kind in kinds.items()]
    stamp = f"COMMENT ON COLUMN runs.run_id IS 'The run. ({_VERSION})'"
    db.execute(";".join([*drops, *tables.create_statements(comments=True), stamp]))


def _insert(db: DuckDBPyConnection, workspace: Workspace, runs: list[Run]) -> None:
    attempts = [attempt for run in runs for attempt in run.attempts]
    insert_rows(db, "runs", map(_run_row, runs))
    insert_rows(db, "attempts", (asdict(a) | {"attempt_id": a.id, "checks": None} for a in attempts))
    checks = (
        asdict(c) | {"run_id": a.run_id, "attempt_id": a.id, "check_id": c.id}
        for a in attempts
        for c in a.checks
    )
    insert_rows(db, "checks", checks)
    known = {digest for (digest,) in db.execute("SELECT DISTINCT seed_digest FROM seed_records").fetchall()}
    for digest in sorted({attempt.seed_digest for attempt in attempts} - known):
        insert_seed(db, digest, workspace.seed_lines(digest))
    # One that broke at once may have no log.
    logs = [(a.run_id, a.id, Path(a.dir, LOG)) for a in attempts if a.digest or Path(a.dir, LOG).exists()]
    try:
        for *_, log in logs:
            check_sum(log)
        insert_events(db, logs)
    except (duckdb.InvalidInputException, UnicodeError, FileNotFoundError, UnreadableLog) as error:
        for *_, log in logs:
            try:
                deque(read_log(log), maxlen=0)
            except (UnreadableLog, OSError) as cause:
                raise damaged(log.parents[2], cause) from None
        raise damaged(workspace.folder, error) from None


def _run_row(run: Run) -> dict[str, object]:
    return {
        "run_id": run.id,
        "started_at": run.started_at.removesuffix("Z"),
        "status": run.status,
        "target": run.target,
        "source": run.source,
        "agent": run.agent and run.agent.run,
        "git_commit": run.git.commit,
        "git_dirty": run.git.dirty,
    }
