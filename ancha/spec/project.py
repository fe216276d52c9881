"""A project on disk: its settings, and the files that hold its tests and worlds."""

import os
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from ancha.spec.files import ConfigFile
from ancha.spec.load import Loader, kind_of
from ancha.spec.model import Source, Test
from ancha.spec.nodes import parse, read_file
from ancha.spec.problems import AnchaError, Problem, suggest, usage
from ancha.spec.reader import Reader
from ancha.spec.shapes import FindTool
from ancha.spec.succession import without_replaced

_SUFFIXES = (".yaml", ".yml")
_TEST_KEYS = ("checks", "twins", "world", "start_time")
_SKIPPED = ("node_modules", "venv", "site-packages")


def shown(path: Path) -> str:
    """A path as the user would type it from here."""
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def served_folder() -> Path:
    """Where each world that is up notes its control address: outside any project, where agents work."""
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "ancha", "served")


def load_config(path: Path) -> ConfigFile:
    reader = Reader()
    config: ConfigFile = reader.read(ConfigFile, parse(read_file(path), shown(path), reader.problems), "")
    reader.finish()
    return config


class Project:
    """The folder of the nearest `ancha.yaml`, or else the folder that it was looked for in."""

    def __init__(self, root: Path, config_file: Path | None) -> None:
        self.root, self.config_file = root, config_file

    @classmethod
    def around(cls, folder: Path) -> "Project":
        folder = Path(os.path.abspath(folder))
        for candidate in (folder, *folder.parents):
            if config_file := _yaml_named(candidate, "ancha"):
                return cls(candidate, config_file)
        return cls(folder, None)

    @classmethod
    def for_targets(cls, targets: Sequence[str]) -> "Project":
        """The project around the current folder or, without one, the one that holds the first target."""
        here = cls.around(Path.cwd())
        if here.config_file is None and targets and os.path.exists(targets[0]):
            there = cls.around(Path(targets[0]))
            return there if there.config_file else here
        return here

    @cached_property
    def config(self) -> ConfigFile:
        return load_config(self.config_file) if self.config_file else ConfigFile(version=2)

    @property
    def results(self) -> Path:
        return self.root / ".ancha"

    def loader(self, path: Path, find_tool: FindTool) -> Loader:
        return Loader(Source(shown(path), read_file(path)), find_tool, partial(self._find_world, path))

    def find_files(self, targets: Sequence[str]) -> list[Path]:
        """The files that these files, folders and test ids stand for. With none, all tests."""
        paths = (
            [path for target in targets for path in self._resolve(target)] if targets else self._all_files()
        )
        if not paths:
            hint = "Name a scene file, or put tests in ancha/tests/ or scenes/**/scene.yaml."
            raise usage("no_tests", f"found no tests in {self.root}", hint)
        return list({path.resolve(): path for path in paths}.values())

    def load_tests(self, targets: Sequence[str], find_tool: FindTool) -> list[Test]:
        """Raises one `AnchaError` with the problems of all the files."""
        tests: dict[str, Test] = {}
        problems: list[Problem] = []
        for path in self.find_files(targets):
            try:
                test = self._load_test(path, find_tool)
            except AnchaError as error:
                problems += error.problems
                continue
            if (first := tests.setdefault(test.id, test)) is not test:
                message = f"the id `{test.id}` is also that of {first.source.file}"
                problems.append(Problem("repeated_id", message, "Rename one.", test.source.file, None, "id"))
        if problems:
            raise AnchaError(*dict.fromkeys(problems))
        return list(tests.values())

    def load_one(self, target: str | None, find_tool: FindTool) -> Test:
        """A file, a test's id or a world's id. With none, the project's only world or, lacking any, scene."""
        if target and os.path.isfile(target):
            return self.loader(Path(target), find_tool).load()
        if target and (Path(target).suffix in _SUFFIXES or os.sep in target):
            raise usage("not_found", "is no file", "Name a scene, test or world file, or an id.", target)
        worlds = [(_id_in(path), path) for path in _yaml_under(self.root / "ancha" / "worlds")]
        tests = [(_id_in(path), path) for path in self._all_files()] if target or not worlds else []
        if target:  # a test before a world, and a world also by the name that tests call it
            found = [one for one in tests if one[0] == target]
            found = found or [one for one in worlds if target in (one[0], one[1].stem)]
        else:
            found = worlds or tests
        if len(found) == 1:
            return self.loader(found[0][1], find_tool).load()
        if found:
            names = ", ".join(shown(path) if target else id for id, path in found[:12])
            raise usage("ambiguous_id", f"{len(found)} worlds could be meant", f"Name one: {names}.")
        ids = [id for id, _ in (*tests, *worlds)]
        hint = suggest(target or "", ids, "" if ids else "Name a file, or write one with `ancha init`.")
        message = f"no test or world has the id `{target}`" if target else f"found no world in {self.root}"
        raise usage("not_found", message, hint)

    def _load_test(self, path: Path, find_tool: FindTool) -> Test:
        loader = self.loader(path, find_tool)
        if loader.kind == "world":
            hint = "Name a test that uses it, or serve it with `ancha world up --scene`."
            raise usage("wrong_file", "is a world, which has no checks", hint, shown(path))
        return loader.load()

    def _all_files(self) -> list[Path]:
        scenes: list[Path] = []
        for glob in self.config.scenes:
            try:
                scenes += (found := sorted(self.root.glob(glob)))
                if not found and glob not in ConfigFile(version=2).scenes:
                    raise ValueError("it matches no file")
            except (ValueError, NotImplementedError) as error:
                hint = "Write it from this file's folder, like scenes/**/scene.yaml."
                raise usage(
                    "invalid_value", f"the glob `{glob}` fails: {error}", hint, self.config_file
                ) from None
        return without_replaced(_yaml_under(self.root / "ancha" / "tests") + scenes)

    def _resolve(self, target: str) -> list[Path]:
        path = Path(target)
        if os.path.isfile(path):
            return [path]
        if os.path.isdir(path) and (found := _tests_under(path)):
            return found
        if os.path.isdir(path) or path.suffix in _SUFFIXES or os.sep in target:
            problem = "holds no tests" if os.path.isdir(path) else "does not exist"
            raise usage(
                "not_found", problem, "Name a scene or test file, a folder of them, or a test's id.", target
            )
        by_id = [(_id_in(file), file) for file in self._all_files()]
        if not (found := [file for id, file in by_id if id == target]):
            hint = suggest(target, [id for id, _ in by_id], "" if by_id else "Name a scene file.")
            raise usage("not_found", f"no test has the id `{target}`", hint)
        return found

    def _find_world(self, test_file: Path, name: str) -> Source:
        beside = [parent / "worlds" for parent in test_file.absolute().parents if parent.name == "ancha"]
        folders = list(dict.fromkeys([*beside[:1], self.root / "ancha" / "worlds"]))
        for folder in folders:
            if path := _yaml_named(folder, name):
                return Source(shown(path), read_file(path))
        looked = " or ".join(shown(folder / f"{name}.yaml") for folder in folders)
        others = [path.stem for folder in folders for path in _yaml_under(folder)]
        remedy = f'Draft it with `ancha world gen "who works with what" --id {name}`, or inline the world.'
        hint = suggest(name, others, remedy)
        raise usage("unknown_world", f"the world `{name}` is not at {looked}", hint)


def _yaml_named(folder: Path, stem: str) -> Path | None:
    return next((path for end in _SUFFIXES if os.path.isfile(path := folder / (stem + end))), None)


def _yaml_under(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED]
        found += [
            Path(parent, name) for name in files if name.endswith(_SUFFIXES) and not name.startswith(".")
        ]
    return sorted(found)


def _tests_under(folder: Path) -> list[Path]:
    if config_file := _yaml_named(folder, "ancha"):
        return Project(folder, config_file)._all_files()
    return without_replaced([path for path in _yaml_under(folder) if _is_test(path)])


def _is_test(path: Path) -> bool:
    """Err towards yes: a test that is skipped for a typo would never fail."""
    if path.stem == "scene" or "/ancha/tests/" in path.absolute().as_posix():
        return True
    source = read_file(path)
    try:
        root = parse(source, str(path), [])
    except AnchaError:
        return any(key.encode() in source.replace(b"\0", b"") for key in _TEST_KEYS)
    return any(map(root.get, _TEST_KEYS)) and kind_of(root, str(path)) in ("scene", "test")


def _id_in(path: Path) -> str:
    try:
        id = parse(read_file(path), str(path), []).get("id")
    except AnchaError:
        id = None
    if id and isinstance(id.value, str):
        return id.value
    return path.parent.name if path.stem == "scene" else path.stem
