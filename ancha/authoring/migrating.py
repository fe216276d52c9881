"""Splits a scene into a world and a test that are proved to load as the scene does."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from textwrap import indent

import yaml
from msgspec import Struct
from msgspec.structs import replace

from ancha.authoring.detect_code import encoding_of
from ancha.authoring.init_files import SCHEMAS, create, schema_hint
from ancha.spec.checks import Sql
from ancha.spec.load import Loader
from ancha.spec.model import Source, Test
from ancha.spec.nodes import Node, parse
from ancha.spec.problems import AnchaError, Problem, usage
from ancha.spec.project import Project, shown
from ancha.spec.succession import mark, without_replaced
from ancha.spec.times import SECOND
from ancha.twins.registry import find_tool

_RENAMED = {"twins": "tools", "world_rules": "rules"}
_OF_THE_WORLD = ("tools", "start_time", "time_scale", "seed", "people_model")
# A world must stand alone, so these stay with the test if they point at its start message.
_SHARED = (("people", "rules"), ("people",), ())
_SCHEMA_HINT = re.compile(r"(?m)^# *yaml-language-server:.*\n")


class NewFile(Struct):
    file: str
    text: str


class Migration(Struct):
    id: str
    scene: str
    files: list[NewFile]  # the world, and then the test
    notes: list[str]


def migrate(project: Project, targets: Sequence[str], dry_run: bool = False) -> list[Migration]:
    """Nothing is written unless every scene can be migrated."""
    migrations: dict[str, Migration] = {}
    problems: list[Problem] = []
    files = project.find_files(targets)
    remaining = set(without_replaced([*project.root.glob("ancha/tests/**/*.y*ml"), *files]))
    for path in (path for path in files if path in remaining):
        try:
            if project.loader(path, find_tool).kind == "scene":
                migration = _Splitter(project.root, path).split()
                _vet_places(migration, migrations)
                migrations[migration.id] = migration
        except AnchaError as error:
            problems += error.problems
    if problems:
        raise AnchaError(*problems)
    for new in () if dry_run else (new for one in migrations.values() for new in one.files):
        create(Path(new.file), new.text.encode())
    return list(migrations.values())


def _vet_places(migration: Migration, earlier: dict[str, Migration]) -> None:
    if other := earlier.get(migration.id):
        message = f"the id `{migration.id}` is also that of {other.scene}"
        raise usage("repeated_id", message, "Rename one.", migration.scene)
    for new in migration.files:
        for path in (Path(new.file), Path(new.file).with_suffix(".yml")):
            if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == new.text.encode()):
                hint = f"Move it away, or give the scene another id than `{migration.id}`."
                raise usage("file_exists", f"is in the way of migrating {migration.scene}", hint, shown(path))


class _Splitter:
    def __init__(self, root: Path, path: Path) -> None:
        self._root, self._now_us = root, int(time.time()) * SECOND
        self._scene = Source(shown(path), content := path.read_bytes())
        self._place = os.path.relpath(path, root)
        self._test = self._load(self._scene, self._scene)
        self._nodes: dict[str, Node] = parse(content, self._scene.file, []).value
        text = content.decode(encoding_of(content)).lstrip("\ufeff").replace("\r\n", "\n")
        self._text, self._newline = text.removesuffix("\n") + "\n", "\r\n" if b"\r" in content else "\n"

    def split(self) -> Migration:
        """The most faithful layout that loads to the same test."""
        typed = self._as_typed()
        rewritten = {key: _written(key, node) for key, node in self._nodes.items()}
        # An alias cannot reach an anchor in the other file, so what holds one is written out.
        mixed = rewritten | {key: text for key, text in typed.items() if not re.search(r"[\s[,]\*\w", text)}
        for blocks in (typed, mixed, rewritten):
            for shared in _SHARED:
                world, test = self._files(blocks, shared)
                if self._is_the_same(world, test):
                    notes = list(self._notes(world.text + test.text))
                    return Migration(self._test.id, self._scene.file, [world, test], notes)
        hint = "Keep it as a scene, which runs as before, and name the other scenes to migrate."
        raise usage("cannot_migrate", "has no world and test that mean the same", hint, self._scene.file)

    def _as_typed(self) -> dict[str, str]:
        """Each top-level key's lines, with the comments above it."""
        lines = re.sub(r"(?m)^(---|\.\.\.) *$", "", self._text).split("\n")[:-1]
        starts = []
        for node in self._nodes.values():
            start = min(node.line, len(lines)) - 1
            while start and (lines[start - 1].startswith("#") or not lines[start - 1].strip()):
                start -= 1
            starts.append(start)
        return {
            key: _SCHEMA_HINT.sub("", "".join(line + "\n" for line in lines[start:end]))
            for key, start, end in zip(self._nodes, starts, [*starts[1:], None], strict=True)
        }

    def _files(self, typed: dict[str, str], shared: Sequence[str]) -> tuple[NewFile, NewFile]:
        id, nodes = self._test.id, self._nodes
        blocks = {
            _RENAMED.get(key, key): re.sub(rf"(?m)^{key}(?= *:)", _RENAMED.get(key, key), text)
            for key, text in typed.items()
        }
        world = f"version: 2\nid: {id}\n"
        if "world" in nodes:
            world += _comments(blocks.pop("world")) + "static: true\n" * (nodes["world"].value == "static")
        world += "".join(blocks.pop(key) for key in list(blocks) if key in (*_OF_THE_WORLD, *shared))
        if "task" in blocks and "start" in blocks:
            start = replace(nodes["start"], value=(nodes["start"].value or {}) | {"task": nodes["task"]})
            blocks["start"] = _comments(blocks.pop("task") + blocks["start"]) + _written("start", start)
        elif "task" in blocks:
            blocks["task"] = "start:\n" + indent(blocks["task"].lstrip("\n"), "  ", lambda line: line != "\n")
        # A scene has one limit for both simulated and real time.
        limits = f"deadline: {nodes['timeout'].value if 'timeout' in nodes else '5m'}\n"
        limits += blocks.pop("timeout", "")
        name = blocks.pop("id").lstrip("\n")
        opening = _comments(name)
        test = (
            f"{opening}version: 2\n{name.replace(opening, '', 1)}{blocks.pop('title')}world: {id}\n{limits}"
        )
        test = mark(self._place, self._scene.content) + test + "".join(blocks.values())
        return self._new_file("world", world), self._new_file("test", test)

    def _new_file(self, kind: str, text: str) -> NewFile:
        path = self._root / "ancha" / f"{kind}s" / f"{self._test.id}.yaml"
        if (self._root / SCHEMAS).is_dir():
            text = schema_hint(self._root, path, "world" if kind == "world" else "test") + text
        return NewFile(shown(path), text.replace("\n", self._newline))

    def _is_the_same(self, world: NewFile, test: NewFile) -> bool:
        world_source, test_source = (Source(new.file, new.text.encode()) for new in (world, test))
        with suppress(AnchaError):
            self._load(world_source, world_source)
            return meaning(self._load(test_source, world_source)) == meaning(self._test)
        return False

    def _load(self, source: Source, world: Source) -> Test:
        return Loader(source, find_tool, lambda _: world, self._now_us).load()

    def _notes(self, written: str) -> Iterator[str]:
        comments = re.findall(r"(?m)(?:^| )(# .*)$", _SCHEMA_HINT.sub("", self._text))
        if lost := [comment for comment in comments if comment not in written]:
            yield f"These comments could not be kept: {'; '.join(lost)}"
        if self._test.is_living and not self._test.deadline_is_given:
            yield (
                "The scene's default limit is now written as `deadline: 5m`, so what it cuts short fails "
                "and is no longer ungraded. Raise it above your people's delays."
            )
        if any(Path(self._scene.file).parent.glob("oracle.*")):
            yield f"Its oracle stays where it is: `ancha scene simulate {self._scene.file} --oracle`."


def meaning(test: Test) -> Test:
    """A test, less where its parts were written."""
    checks = tuple(
        replace(
            check, demands=tuple(Sql(d.query, "", 0, "") if isinstance(d, Sql) else d for d in check.demands)
        )
        for check in test.checks
    )
    nowhere = Source("", b"")
    return replace(
        test, checks=checks, source=nowhere, world_source=None, dead_rules=(), deadline_is_given=True
    )


def _comments(block: str) -> str:
    return "".join(re.findall(r"(?m)^#.*\n", block))


def _written(key: str, node: Node) -> str:
    """One key as YAML. Each value keeps its spelling, and has quotes if it had."""
    events = [
        *(yaml.StreamStartEvent(), yaml.DocumentStartEvent()),
        *_events(replace(node, value={key: node}), top=True),
        *(yaml.DocumentEndEvent(), yaml.StreamEndEvent()),
    ]
    return str(yaml.emit(events, allow_unicode=True, width=110))


def _events(node: Node, top: bool = False) -> Iterator[yaml.Event]:
    value = node.value
    if not isinstance(value, dict | list):
        yield yaml.ScalarEvent(None, None, (True, True), value or "", style='"' if node.quoted else None)
        return
    items = list(value.values()) if isinstance(value, dict) else value
    is_flat = not top and all(isinstance(item.value, str) for item in items)
    if isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=is_flat)
        yield from (event for item in items for event in _events(item))
        yield yaml.SequenceEndEvent()
        return
    yield yaml.MappingStartEvent(None, None, True, flow_style=is_flat)
    for key, item in value.items():
        yield yaml.ScalarEvent(None, None, (True, True), key)
        yield from _events(item)
    yield yaml.MappingEndEvent()
