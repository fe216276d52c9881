"""A stored run as one archive, to be taken into another workspace."""

import os
import re
from collections.abc import Iterator
from hashlib import file_digest
from pathlib import Path
from typing import IO

from ancha.kernel.log import LOG, UnreadableLog, read_log
from ancha.runner.scratch import scratch
from ancha.spec.problems import AnchaError, excerpt, usage
from ancha.spec.times import parse_timestamp
from ancha.workspace import archives
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace

LIMITS = archives.Limits(size=2 * 10**9, entries=500_000)

_ID = "[0-9a-f]{12}"
_NAME = re.compile(
    rf"seeds/[0-9a-f]{{64}}\.jsonl|runs/\d{{8}}T\d{{12}}-{_ID}/"
    rf"(run\.json|attempts(/{_ID}/.+)?|definitions/\w[\w.-]*/(test|world)\.yaml)",
    re.ASCII,
)


def export(workspace: Workspace, folder: Path, into: IO[bytes]) -> None:
    run = workspace.load_run(folder, attempts=False)
    seeds = [workspace.folder / "seeds" / f"{test.seed_digest}.jsonl" for test in run.tests]
    # A cloned repository may bring a .ancha of its own, with links to anything.
    home = workspace.folder.resolve()
    names = {
        name: path
        for path in (*seeds, folder / "attempts", *_files_in(folder))
        if _NAME.fullmatch(name := path.relative_to(workspace.folder).as_posix())
        and path.resolve() == home / name
    }
    archives.write(into, names.items())


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names)


def take_in(workspace: Workspace, archive: IO[bytes], limits: archives.Limits = LIMITS) -> tuple[Run, bool]:
    """The run, and whether it is new here. It appears whole or not at all, and never replaces one."""
    for part in ("runs", "seeds"):
        (workspace.folder / part).mkdir(parents=True, exist_ok=True)
    workspace.create()
    with scratch("incoming-", workspace.folder) as incoming:
        staged = Workspace(incoming / "parcel")
        archives.unpack(
            archive, staged.folder, limits, lambda name, is_link: not is_link and bool(_NAME.fullmatch(name))
        )
        try:
            run = _vetted(staged)
        except (AnchaError, UnreadableLog, ValueError, LookupError, TypeError, ArithmeticError) as error:
            why = excerpt(str(error).replace(str(staged.folder), ""), 300)
            hint = "If a newer Ancha made it, upgrade this one."
            raise usage("invalid_archive", f"the archive holds no sound run: {why}", hint) from None
        folder = workspace.folder / "runs" / Path(run.dir).name
        if known := workspace.folder_of(run.id):
            return workspace.load_run(known), False
        for digest in {test.seed_digest for test in run.tests}:
            os.replace(staged.folder / f"seeds/{digest}.jsonl", workspace.folder / f"seeds/{digest}.jsonl")
        try:
            os.rename(run.dir, folder)
        except OSError:
            if not folder.exists():
                raise
            return workspace.load_run(folder), False  # another process was quicker
    return workspace.load_run(folder), True


def _vetted(staged: Workspace) -> Run:
    """Readers make paths of a run's ids and digests, so each must name something that came with it."""
    (folder,) = staged.folder.glob("runs/*")
    if not (folder / "attempts").is_dir():
        raise ValueError("it has no folder of attempts")
    run = staged.load_run(folder)
    parse_timestamp(run.started_at)
    seeds = {path.stem for path in staged.folder.glob("seeds/*") if _digest(path) == path.stem}
    defined = {path.parent.name for path in folder.glob("definitions/*/test.yaml")}
    tests = {test.id: test.seed_digest for test in run.tests}
    if not (tests and folder.name.endswith(f"-{run.id}") and re.fullmatch(_ID, run.id)):
        raise ValueError("it has no tests, or is not named by its id")
    if not (set(tests) <= defined and set(tests.values()) <= seeds):
        raise ValueError("a test lacks its definition or its seed")
    for attempt in run.attempts:
        log, seed = Path(attempt.dir, LOG), tests[attempt.test]
        if (attempt.id, attempt.run_id, attempt.seed_digest) != (log.parent.name, run.id, seed):
            raise ValueError(f"the attempt {log.parent.name} is of another run")
        for event in read_log(log) if log.is_file() else ():
            if event.kind == "start" and event.body["seed_digest"] != seed:
                raise ValueError(f"the log of {attempt.id} is of another world")
    return run


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
