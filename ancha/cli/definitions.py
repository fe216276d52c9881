"""Lists, shows and validates a project's tests and worlds, and lists a world's people."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ancha.authoring.describing import Row, in_brief, in_full, person
from ancha.authoring.draft_files import choose_world, test_files, world_files
from ancha.cli.files import validate, validate_files
from ancha.cli.terminal import Json, emit_json, say, say_table
from ancha.spec.model import Test
from ancha.spec.problems import AnchaError, excerpt, usage
from ancha.spec.project import Project, shown
from ancha.twins.registry import find_tool
from ancha.workspace import linking

_OWN = {"origin": "repo"}


def list_tests(*, json: Json = False) -> None:
    """List the project's tests and scenes, and the shared workspace's others.

    One that is not valid is listed with its first error.
    """
    project = Project.for_targets([])
    _list("tests", _rows(project, "test", test_files(project)), ("world", "checks"), 'test new "..."', json)


def list_worlds(*, json: Json = False) -> None:
    """List the project's worlds, and the shared workspace's others.

    One that is not valid is listed with its first error.
    """
    project = Project.for_targets([])
    rows = _rows(project, "world", world_files(project))
    _list("worlds", rows, ("tools", "people"), 'world gen "..."', json)


def show_test(test: str, /, *, json: Json = False) -> None:
    """Show a test, given its id or its file, and what each of its checks expects."""
    project = Project.for_targets([test])
    try:
        project.find_files([test])
    except AnchaError as error:
        _show(_from_the_server(project, "test", test, error), json)
        return
    loaded, *others = project.load_tests([test], find_tool)
    if others:
        raise usage("usage", f"`{excerpt(test)}` holds several tests", "Name one: see `ancha test list`.")
    _show(in_full("test", loaded) | _OWN, json)


def show_world(world: str | None = None, /, *, json: Json = False) -> None:
    """Show a world, given its id or its file, or the project's only one."""
    project = Project.for_targets([world] if world else [])
    try:
        _world_file(project, world)
    except AnchaError as error:
        _show(_from_the_server(project, "world", world, error), json)
        return
    _show(in_full("world", _load_world(world)) | _OWN, json)


def validate_tests(*tests: str, json: Json = False) -> None:
    """Check tests, by file, folder or id, and report every error with its line and fix. Default: all."""
    validate(*tests, json=json)


def validate_worlds(*worlds: str, json: Json = False) -> None:
    """Check worlds, by file or id, and report every error with its line and fix. Default: all."""
    project = Project.for_targets(worlds)
    named = [_world_file(project, world) for world in worlds]
    validate_files(project, named or world_files(project) or [choose_world(project, None)], json)


def list_people(world: str | None = None, /, *, json: Json = False) -> None:
    """List the people of a world, or of a test or scene given as a file, and what they know and decide."""
    loaded = _load_world(world)
    people = list(map(person, loaded.world.people))
    if json:
        emit_json({"world": loaded.world.id, "people": people})
        return
    rows = [
        (
            one["ref"],
            excerpt(one["role"], 60) + " (external)" * one["external"],
            *(", ".join(item["id"] for item in one[key]) for key in ("knows", "decides")),
        )
        for one in people
    ]
    say_table(("person", "role", "knows", "decides"), rows)


def _world_file(project: Project, world: str | None) -> Path:
    return Path(world) if world and Path(world).is_file() else choose_world(project, world)


def _load_world(world: str | None) -> Test:
    project = Project.for_targets([world] if world else [])
    return project.loader(_world_file(project, world), find_tool).load()


def _rows(project: Project, kind: str, files: Sequence[Path]) -> list[Row]:
    rows = []
    for path in files:
        try:
            row = in_brief(kind, project.loader(path, find_tool).load()) | {"valid": True}
        except AnchaError as error:
            row = {"id": path.stem, "file": shown(path), "valid": False, "error": error.problems[0]}
        rows.append(row | _OWN)
    if link := linking.find(project.root):
        from ancha.workspace import asking

        own = {row["id"] for row in rows}
        try:
            rows += [row for row in asking.definitions(link, kind) if row["id"] not in own]
        except AnchaError as error:  # the repo's files need no server
            say(f"The shared workspace's are left out: {error.problems[0].message}", to=sys.stderr)
    return rows


def _from_the_server(project: Project, kind: str, id: str | None, absence: AnchaError) -> Row:
    if id and (link := linking.find(project.root)):
        from ancha.workspace import asking

        if row := asking.definition(link, kind, id):
            return row
    raise absence


def _list(kind: str, rows: list[Row], columns: Sequence[str], remedy: str, json: bool) -> None:
    if json:
        emit_json({kind: rows})
    elif not rows:
        say(f"There are no {kind} yet. Draft one with `ancha {remedy}`.")
    else:
        names = (row["id"] + " (on the server)" * (row["origin"] != "repo") for row in rows)
        cells = [(name, *_cells(row, columns)) for name, row in zip(names, rows, strict=True)]
        say_table(("id", *columns, "title"), cells)


def _cells(row: Row, columns: Sequence[str]) -> list[str]:
    if not row["valid"]:
        return [*["-"] * len(columns), f"not valid: {excerpt(str(row['error']), 100)}"]
    values = (len(row[key]) if key == "checks" else row[key] for key in columns)
    return [
        *(", ".join(value) if isinstance(value, list) else str(value) for value in values),
        excerpt(row["title"]),
    ]


def _show(row: Row, json: bool) -> None:
    if json:
        emit_json(row)
        return
    say((f"# {row['file']}" + " (on the server)" * (row["origin"] != "repo"), "dim"))
    for line in row["text"].splitlines():
        say(line)
    if "checks" in row:
        say()
        say_table(("check", "expects"), [(check["id"], check["expected"]) for check in row["checks"]])
