"""Tests and worlds that were copied to edit. The console owns each until `ancha pull` takes it."""

import re
from itertools import count
from pathlib import Path

from ancha.authoring.draft_files import free_id, vet
from ancha.console.library import Definition, Kind, Library, copies_folder
from ancha.runner.results import write_whole
from ancha.spec.model import Source
from ancha.spec.nodes import parse, read_file
from ancha.spec.problems import AnchaError, excerpt, suggest, usage
from ancha.spec.project import Project, shown
from ancha.workspace.store import Workspace


def copy(library: Library, original: Definition) -> str:
    """Returns the copy's id."""
    taken, stem = library.all(original.kind), re.sub(r"[^A-Za-z0-9-]", "-", original.id)[:50]
    id = next(id for n in count(1) if (id := f"{stem}-copy" + f"-{n}" * (n > 1)) not in taken)
    if problems := library.load(original).problems:
        raise AnchaError(*problems)
    lines = original.source.text.replace("\r\n", "\n").split("\n")
    if node := parse(original.source.content, original.source.file, []).get("id"):
        # After `id:` if that is on the line, and never in a comment or a title beside it.
        old = rf"""((?:\bid["']?\s*:|^)\s*["']?){re.escape(node.value)}"""
        lines[node.line - 1] = re.sub(old, rf"\g<1>{id}", lines[node.line - 1], count=1)
    _write(library.project, original.kind, id, "\n".join(lines))
    return id


def save(library: Library, one: Definition, text: str) -> str:
    """Raises `AnchaError` and keeps the old text if the new is not valid. Returns its id from now on."""
    text = text.replace("\r\n", "\n")
    source = Source(one.source.file, text.encode())
    test, problems = library.load(one._replace(source=source))
    if test is None:
        raise AnchaError(*problems)
    if bool(test.checks) != (one.kind == "test"):
        hint = "A test has checks, and a world has none."
        raise usage("wrong_file", f"this is no longer a {one.kind}", hint)
    if test.id != one.id and test.id in library.all(one.kind):
        raise usage("exists", f"another {one.kind} has the id `{test.id}`", "Give this one another `id`.")
    _write(library.project, one.kind, test.id, text)
    if test.id != one.id:
        discard(library.project, one.kind, one.id)
    return test.id


def discard(project: Project, kind: Kind, id: str) -> None:
    _file_of(project, kind, id).unlink()


def text_of_copy(project: Project, kind: Kind, id: str) -> str:
    return read_file(_file_of(project, kind, id)).decode()


def write_to_repo(project: Project, kind: Kind, id: str, text: str, out: Path | None) -> Path:
    """It overwrites nothing, and writes only what is valid with the project's own worlds."""
    folder = project.root / "ancha" / f"{kind}s"
    path = out / f"{id}.yaml" if out and out.is_dir() else out or folder / f"{id}.yaml"
    try:
        vet(project, path, text)
    except AnchaError as error:
        if kind == "test" and error.problems[0].code == "unknown_world":
            hint = "If that world is a copy too, pull it first: `ancha pull world ID`."
            raise usage("unknown_world", error.problems[0].message, hint) from None
        raise
    try:
        if out is None:
            free_id(project, folder, id, id)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except (AnchaError, FileExistsError):
        hint = "Give the copy another `id` in the console, or pass --out with a new file."
        raise usage("exists", f"`{id}` exists already, and was left as it is", hint, shown(path)) from None
    return path


def _file_of(project: Project, kind: Kind, id: str) -> Path:
    files = {path.stem: path for path in copies_folder(project, kind).glob("*.yaml")}
    if id not in files:
        hint = suggest(id, files, "" if files else 'Make one with "Copy to edit" in `ancha ui`.')
        raise usage("not_found", f"the console has no {kind} of its own called `{excerpt(id)}`", hint)
    return files[id]


def _write(project: Project, kind: Kind, id: str, text: str) -> None:
    (folder := copies_folder(project, kind)).mkdir(parents=True, exist_ok=True)
    Workspace(project.results).create()
    write_whole(folder / f"{id}.yaml", text.encode())
