"""`ancha scene validate` and the schemas."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ancha.cli.terminal import Json, emit_json, say
from ancha.spec.checks import Sql
from ancha.spec.load import FileKind
from ancha.spec.problems import AnchaError, Problem
from ancha.spec.project import Project, load_config, shown
from ancha.twins.registry import find_tool, tool_keys


def validate(*files: str, json: Json = False) -> None:
    """Check scenes, tests, worlds or ancha.yaml, and report every error with its line and fix.

    Give files, folders or test ids. With none, the whole project is checked.
    """
    project = Project.for_targets(files)
    validate_files(project, project.find_files(files), json)


def validate_files(project: Project, paths: Sequence[Path], json: bool) -> None:
    problems: list[Problem] = []
    valid: list[dict[str, Any]] = []
    queries: list[Sql] = []
    for path in paths:
        try:
            valid.append({"file": shown(path)} | _validate(project, path, queries))
        except AnchaError as error:
            problems += error.problems
    if queries:
        from ancha.checks.querying import vet

        try:
            vet(queries)
        except AnchaError as error:
            problems += error.problems
    if problems:
        raise AnchaError(*dict.fromkeys(problems))
    if json:
        emit_json({"valid": True, "files": valid})
        return
    for file in valid:
        say(("valid", "green"), f" {file['file']} ({' '.join(filter(None, (file['kind'], file['id'])))})")


def _validate(project: Project, path: Path, queries: list[Sql]) -> dict[str, Any]:
    """Its queries are added to the list, since one database can try all files' queries."""
    loader = project.loader(path, find_tool)
    if loader.kind == "ancha":
        load_config(path)
        return {"kind": "ancha", "id": None}
    test = loader.load()
    if test.dead_rules:
        raise AnchaError(*test.dead_rules)
    queries += test.demands(Sql)
    return {"kind": loader.kind, "id": test.id}


def schema(kind: FileKind, /, *, json: Json = False) -> None:
    """Print the JSON Schema of a kind of file, for an editor's completion."""
    from ancha.spec.schema import file_schema

    emit_json(file_schema(kind, [find_tool(key) for key in tool_keys()]))


def scene_schema(*, json: Json = False) -> None:
    """Print the JSON Schema of a scene, for an editor's completion."""
    schema("scene")
