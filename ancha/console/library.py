"""A project's agents, tests and worlds: from its files where it has them, and else from its stored runs."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args
from urllib.parse import quote

from ancha.authoring.describing import Row, in_brief, in_full
from ancha.authoring.draft_files import test_files, world_files
from ancha.console.catalog import Catalog
from ancha.spec.load import Loader
from ancha.spec.model import Source, Test
from ancha.spec.nodes import parse, read_file
from ancha.spec.problems import AnchaError, Problem, excerpt, usage
from ancha.spec.project import Project
from ancha.spec.times import parse_timestamp
from ancha.twins.registry import find_tool
from ancha.workspace.picking import ASIDES, locate
from ancha.workspace.runs import AgentRecord, Git, Run, TestRecord
from ancha.workspace.store import Workspace

Kind = Literal["test", "world"]

LISTED = 50  # to a page

_MOST_STORED = 200  # definitions that only runs have


class Definition(NamedTuple):
    kind: Kind
    id: str
    origin: Literal["repo", "run", "console"]
    source: Source
    run: Run | None = None  # the one that kept it
    world: Source | None = None  # as that run kept it


class Loaded(NamedTuple):
    test: Test | None
    problems: tuple[Problem, ...] = ()


class AgentUse(NamedTuple):
    record: AgentRecord
    runs: list[Run]  # newest first


def copies_folder(project: Project, kind: Kind) -> Path:
    return project.results / "copies" / f"{kind}s"


class Library:
    def __init__(self, project: Project, catalog: Catalog) -> None:
        self._root, self._catalog = project.root, catalog
        self._latest: tuple[list[Run], dict[str, tuple[Run, TestRecord]]] = [], {}

    @property
    def project(self) -> Project:
        """Read afresh, and never from a folder above."""
        found = Project.around(self._root)
        return found if found.root == self._root else Project(self._root, None)

    def agents(self) -> list[AgentUse]:
        found: dict[str, AgentUse] = {}
        for run in self._catalog.runs:
            if run.agent:
                found.setdefault(run.agent.run, AgentUse(run.agent, [])).runs.append(run)
        return list(found.values())

    def latest(self) -> dict[str, tuple[Run, TestRecord]]:
        """Each test's newest run."""
        runs, (known_for, found) = self._catalog.runs, self._latest
        if runs is known_for:
            return found
        found = {}
        for run in runs:
            for test in run.tests if run.source not in ASIDES else ():
                if test.id not in found:
                    found[test.id] = run, test
        self._latest = runs, found
        return found

    def all(self, kind: Kind) -> dict[str, Definition]:
        found: dict[str, Definition] = {}
        for one in (*self._files(kind), *self._stored(kind)):
            found.setdefault(one.id, one)
        return dict(sorted(found.items()))

    def find(self, kind: Kind, id: str) -> Definition:
        for found in (self._files(kind), self._stored(kind)):
            if one := next((one for one in found if one.id == id), None):
                return one
        raise usage(
            "not_found", f"no {kind} has the id `{excerpt(id)}`", f"Pick one from the list of {kind}s."
        )

    def page_of(self, id: str, kind: str = "") -> str:
        """The console's path for a run, an attempt, a test or a world, or only for that `kind`."""
        if found := locate(Workspace(self._catalog.folder), id, kind):
            return found[1]
        self._catalog.refresh()
        if its := next((one for one in get_args(Kind) if kind in ("", one) and id in self.all(one)), None):
            return f"{its}s/{quote(id, safe='')}"
        hint = "`ancha runs` lists the runs, and `ancha test list` the tests."
        what = excerpt(kind) or "run, attempt, test or world"
        raise usage("not_found", f"no {what} has the id `{excerpt(id)}`", hint)

    def described(self, kind: Kind, id: str | None) -> Row | list[Row]:
        """What `ancha test list` and `show` print, or the same of worlds."""
        self._catalog.refresh()
        if id is not None:
            test, problems = self.load(one := self.find(kind, id))
            if test is None:
                raise AnchaError(*problems)
            return in_full(kind, test) | _label(one)
        loaded = ((one, *self.load(one)) for one in self.all(kind).values())
        return [
            (in_brief(kind, test) if test else {"error": problems[0]}) | _label(one) | {"valid": bool(test)}
            for one, test, problems in loaded
        ]

    def load(self, one: Definition) -> Loaded:
        world, name = one.world, _text_at(one.source, "world") if one.kind == "test" else None
        if name and not world:
            try:
                world = self.find("world", name).source
            except AnchaError:
                world = None
        return _load(one.source, world, None)

    def tests_in(self, world: str) -> list[Definition]:
        return [one for one in self.all("test").values() if _text_at(one.source, "world") == world]

    def commit_of(self, one: Definition) -> Git | None:
        """That of the newest run that ran it just as it is."""
        for run, record in list(self.latest().values())[:_MOST_STORED]:
            kept = self._kept(run, record)
            source = kept and (kept.source if one.kind == "test" else kept.world)
            if source and source.content == one.source.content:
                return run.git
        return None

    def read_ahead(self) -> None:
        """Load what the first pages will list, and the twins that these use."""
        for kind in get_args(Kind):
            for one in list(self.all(kind).values())[:LISTED]:
                self.load(one)

    def as_run(self, run: Run, test: str) -> Test | None:
        """A test as a run kept it, or None if this release cannot read it."""
        record = next(record for record in run.tests if record.id == test)
        if not (kept := self._kept(run, record)):
            return None
        loaded = _load(kept.source, kept.world, None).test  # most often one that is loaded already
        if loaded and loaded.world.start_us != parse_timestamp(record.start_time):  # `start_time: now`
            return _load(kept.source, kept.world, record.start_time).test
        return loaded

    def _files(self, kind: Kind) -> Iterator[Definition]:
        """A copy comes first only where the project has no file of its id."""
        project = self.project
        own = test_files(project) if kind == "test" else world_files(project)
        copies = sorted(copies_folder(project, kind).glob("*.yaml"))
        for path in (*own, *copies):
            source = Source(os.path.relpath(path, self._root), read_file(path))
            named = _text_at(source, "id") if kind == "test" else None  # tests call a world by its file
            yield Definition(kind, named or path.stem, "console" if path in copies else "repo", source)

    def _stored(self, kind: Kind) -> Iterator[Definition]:
        for run, record in list(self.latest().values())[:_MOST_STORED]:
            if (test := self._kept(run, record)) and kind == "test":
                yield test
            elif test and test.world:
                yield Definition(kind, Path(test.world.file).stem, "run", test.world, run)

    def _kept(self, run: Run, record: TestRecord) -> Definition | None:
        folder = Path(run.dir, "definitions", record.id)
        if not (folder / "test.yaml").exists():
            return None
        source, world = Source(record.file, read_file(folder / "test.yaml")), None
        if (folder / "world.yaml").exists():
            world = Source(f"ancha/worlds/{_text_at(source, 'world')}.yaml", read_file(folder / "world.yaml"))
        return Definition("test", record.id, "run", source, run, world)


def _label(one: Definition) -> Row:
    return {"id": one.id, "file": one.source.file, "origin": one.origin}


@lru_cache(1024)
def _text_at(source: Source, key: str) -> str | None:
    try:
        node = parse(source.content, source.file, []).get(key)
    except AnchaError:
        return None
    return node.value if node and isinstance(node.value, str) else None


@lru_cache(512)
def _load(source: Source, world: Source | None, start_time: str | None) -> Loaded:
    def find_world(name: str) -> Source:
        if world is None:
            raise usage("unknown_world", f"no world has the id `{name}`", "Pick one from the list of worlds.")
        return world

    try:
        now_us = parse_timestamp(start_time) if start_time else None
        return Loaded(Loader(source, find_tool, find_world, now_us).load())
    except AnchaError as error:
        return Loaded(None, error.problems)
