"""A project's source and manifests, read as text. Nothing of the user's is run or imported."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from pathspec import GitIgnoreSpec

Language = Literal["python", "node"]

MOST_FILES = 5_000
MOST_FOLDERS = 20_000
MOST_BYTES = 512 * 2**10

_PYTHON, _NODE = (".py",), (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_OTHER = (".go", ".rb", ".rs", ".java", ".kt", ".cs", ".php", ".ex")
_SKIPPED_FOLDER = re.compile(
    r"\..*|node_modules|site-packages|__pycache__|venv|dist|build|out|coverage|vendor|static|public"
    r"|tests?|__tests__|__mocks__|e2e|fixtures|examples?|docs|migrations|ancha|scenes|mutants"
)
_SKIPPED_FILE = re.compile(r"(test_.*|.*_test|conftest|setup|oracles)\.py|.*\.(test|spec|d|min)\.\w+")
_COMMENT = re.compile(r"^[ \t]*(?:#|//|/\*|\* ).*", re.M)
_IMPORTS = {
    "python": r"(?m)^[ \t]*(?:from +([\w.]+)|import +([\w., ]+))",
    "node": r"""(?:from|require\(|import\(?)\s*["'](@[\w.-]+/[\w.-]+|\w[\w.-]*)""",
}
MANIFESTS: dict[Language, tuple[str, ...]] = {
    "python": ("pyproject.toml", "requirements.txt", "Pipfile", "setup.py"),
    "node": ("package.json",),
}


class Hit(Struct, frozen=True):
    """Something seen in a file. It shows as its place alone, since the line could hold a key."""

    file: str
    match: re.Match[str]

    def __str__(self) -> str:
        line = self.match.string.count("\n", 0, self.match.end()) + 1
        return f"{self.file}:{line}"

    @property
    def value(self) -> str:
        return next(filter(None, self.match.groups()), self.match[0])

    def preceding(self, length: int = 120) -> str:
        return self.match.string[max(self.match.start() - length, 0) : self.match.start()]

    def following(self, length: int = 200) -> str:
        return self.match.string[self.match.end() : self.match.end() + length]


class Guess(Struct, frozen=True):
    what: str
    value: str
    evidence: str


class Concern(Struct, frozen=True):
    """Something that may keep a run from working, and that only the user can change."""

    code: str
    message: str
    fix: str


class Code:
    """The source files under `folder`, by their paths from `root`, less their comment lines."""

    def __init__(self, root: Path, folder: str, files: dict[str, str], is_whole: bool = True) -> None:
        self.root, self.folder, self.files, self.is_whole = root, folder, files, is_whole

    @classmethod
    def read(cls, root: Path) -> "Code":
        files: dict[str, str] = {}
        for name in _sources(root):
            if len(files) == MOST_FILES:
                return cls(root, "", files, is_whole=False)
            files[name] = _COMMENT.sub("", read_text(root / name))
        return cls(root, "", files)

    def part(self, folder: str, language: Language) -> "Code":
        """`folder` is empty, or ends in a slash."""
        names = (name for name in self.files if name.startswith(folder) and language_of(name) == language)
        return Code(self.root, folder, {name: self.files[name] for name in names})

    def find(self, pattern: str, files: Iterable[str] | None = None) -> Iterator[Hit]:
        compiled = re.compile(pattern)
        for name in self.files if files is None else files:
            yield from (Hit(name, match) for match in compiled.finditer(self.files[name]))

    def first(self, pattern: str, files: Iterable[str] | None = None) -> Hit | None:
        return next(self.find(pattern, files), None)

    def path(self, name: str) -> Path:
        return self.root / self.folder / name

    def has(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def text(self, name: str) -> str:
        return read_text(self.path(name))

    def table(self, manifest: str, *keys: str) -> dict[str, Any]:
        """A mapping in a JSON or TOML file. Empty if there is none, or the file is broken."""
        found: Any = None
        with suppress(ValueError, RecursionError):
            found = self._parsed(manifest)
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    def broken_manifests(self) -> Iterator[Concern]:
        for manifest in filter(self.text, ("pyproject.toml", "Pipfile", "package.json")):
            try:
                self._parsed(manifest)
            except (ValueError, RecursionError) as error:
                message = f"{self.folder}{manifest} was left out, since it cannot be read: {error}"
                yield Concern(
                    "broken_manifest", message, "Correct it, and check what was guessed without it."
                )

    def _parsed(self, manifest: str) -> Any:
        return (msgspec.json.decode if manifest.endswith(".json") else tomllib.loads)(self.text(manifest))

    @cached_property
    def imports(self) -> dict[str, list[Hit]]:
        """Where each package is imported, less the project's own modules."""
        own = {
            re.split("[./]", name.removeprefix(self.folder).removeprefix("src/"))[0] for name in self.files
        }
        found: dict[str, list[Hit]] = {}
        for language, pattern in _IMPORTS.items():
            for hit in self.find(pattern, [name for name in self.files if language_of(name) == language]):
                # Google's packages share their first name.
                modules = re.findall(r"(?:^|, *)((?:google\.)?\w+)", hit.value)
                for name in [hit.value] if language == "node" else (one for one in modules if one not in own):
                    found.setdefault(_package(name), []).append(hit)
        return found

    @cached_property
    def packages(self) -> dict[str, str]:
        """Each package that it imports or depends on, with a place that says so."""
        listed = self.table("pyproject.toml", "project").get("dependencies")
        declared = {
            "package.json": self.table("package.json", "dependencies"),
            "requirements.txt": self.text("requirements.txt").splitlines(),
            "Pipfile": self.table("Pipfile", "packages"),
            "pyproject.toml": [
                *(listed if isinstance(listed, list) else ()),
                *self.table("pyproject.toml", "tool", "poetry", "dependencies"),
            ],
        }
        found = {name: str(hits[0]) for name, hits in self.imports.items()}
        for manifest, lines in declared.items():
            for name in filter(None, (re.match(r"@?\w[\w./-]*", str(line)) for line in lines)):
                found.setdefault(_package(name[0]), self.folder + manifest)
        return found

    def uses(self, pattern: str) -> str | None:
        """The evidence for the first package whose whole name fits."""
        matching = filter(re.compile(pattern).fullmatch, self.packages)
        return next((f"{name} in {self.packages[name]}" for name in matching), None)


def language_of(file: str) -> Language | None:
    return "python" if file.endswith(_PYTHON) else "node" if file.endswith(_NODE) else None


def read_text(path: Path) -> str:
    """Empty for what is missing, unreadable or too large to be written by hand."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MOST_BYTES:
            content = path.read_bytes()
            return (
                content.decode(encoding_of(content), "replace")
                .lstrip("\ufeff")
                .replace("\r\n", "\n")
                .replace("\r", "\n")
            )
    return ""


def encoding_of(content: bytes) -> str:
    """PowerShell's `>` writes UTF-16, as in `pip freeze > requirements.txt`."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(content[:2], "utf-8")


def _package(name: str) -> str:
    return name.lower().replace("_", "-")


def _sources(root: Path) -> Iterator[str]:
    """Shallow files first, so that a limit cuts off those least likely to be the agent."""
    lines = read_text(root / ".gitignore").splitlines()
    ignored = GitIgnoreSpec.from_lines(filter(_is_pattern, lines))
    folders = [""]
    for folder in islice(folders, MOST_FOLDERS):
        with suppress(OSError):
            for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
                name = folder + entry.name
                if not name.isprintable():
                    continue
                if entry.is_dir(follow_symlinks=False):
                    skip = _SKIPPED_FOLDER.fullmatch(entry.name) or os.path.exists(f"{entry.path}/pyvenv.cfg")
                    folders += [] if skip or ignored.match_file(name + "/") else [name + "/"]
                elif name.endswith(_PYTHON + _NODE + _OTHER) and not _SKIPPED_FILE.fullmatch(entry.name):
                    yield name


def _is_pattern(line: str) -> bool:
    """git skips a line that it cannot read, where pathspec raises."""
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False
