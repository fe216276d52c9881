"""Finds the runs that say how good an agent is. A replay, a simulation or an exploration does not."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ancha.spec.problems import AnchaError, usage
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace

T = TypeVar("T")

ASIDES = ("replay", "simulate", "world", "explore", "verify")
_FRAMEWORKS = ("pytest", "vitest")


def found_in(find: Callable[..., T], *arguments: Any) -> T | None:
    try:
        return find(*arguments)
    except AnchaError as error:
        if error.problems[0].code in ("not_found", "no_runs"):
            return None
        raise


def locate(workspace: Workspace, id: str, kind: str = "") -> tuple[Run, str] | None:
    """The run that has this id or an attempt with it, and that one's path in the console."""
    if kind in ("", "run") and (run := found_in(workspace.find_run, id)):
        return run, f"runs/{run.id}"
    found = found_in(workspace.find_attempt, id) if kind in ("", "attempt") else None
    return found and (found[0], f"runs/{found[0].id}/attempts/{found[1].id}")


def fetched(workspace: Workspace) -> Workspace:
    """Teammates' runs are kept apart, so that none is one's `latest`, or is taken for one's own."""
    return Workspace(workspace.folder / "fetched")


def agents_runs(workspace: Workspace, before: Run | None = None) -> Iterator[Run]:
    """Newest first, and without their attempts."""
    for folder in reversed(workspace.run_folders().values()):
        if before is None or folder.name < Path(before.dir).name:
            run = workspace.load_run(folder, attempts=False)
            if run.source not in ASIDES:
                yield run


def pick_run(workspace: Workspace, id: str) -> Run:
    """By a prefix of its id, or as the `latest` of `agents_runs`."""
    if id != "latest":
        return workspace.find_run(id)
    if not (run := next(agents_runs(workspace), None)):
        raise usage(
            "no_runs", f"there are no runs of an agent in {workspace.folder}", "Start one with `ancha run`."
        )
    return workspace.load_run(Path(run.dir))


def pick_whole_run(workspace: Workspace, id: str) -> Run:
    """For a gate. A framework stores each test as a run, so its latest would stand for one test of many."""
    run = pick_run(workspace, id)
    if id == "latest" and run.source in _FRAMEWORKS:
        whole = next((one for one in agents_runs(workspace) if one.source not in _FRAMEWORKS), None)
        other = f"{whole.id} for the last `ancha run`" if whole else "start one with `ancha run`"
        message = f"the latest run holds only the last test that {run.source} ran"
        raise usage("ambiguous_id", message, f"Name the run: {run.id} for that test, or {other}.")
    return run
