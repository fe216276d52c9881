"""Operations that do what another does, so that a pattern is not escaped by choosing another route."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

_LINE = re.compile(r"([^\s(]+)(?:\((.+)\))? ([=~]) (.+)")


class Likeness(Struct, frozen=True):
    op: str
    given: tuple[str, ...]  # if there are any, one of these must describe its arguments; see `_words`
    does: str
    is_sure: bool  # or else it may, and the call alone cannot say

    def fits(self, op: str | None, args: Any) -> bool:
        found = (fnmatchcase(word.lower(), given) for word in _words(args) for given in self.given)
        return op == self.op and (not self.given or any(found))


@cache
def likenesses(routes_file: Path) -> list[Likeness]:
    file = routes_file.with_name("alike.txt")
    return list(_read(file.read_text())) if file.is_file() else []


def _read(text: str) -> Iterator[Likeness]:
    """Each line is `op = other ...` or `op ~ other ...`, and `op(word ...)` narrows it."""
    for line in (line for line in text.splitlines() if line and not line.startswith("#")):
        if not (found := _LINE.fullmatch(line)):
            raise ValueError(f"not a likeness: {line}")
        given = tuple((found[2] or "").lower().replace("[]", "[[]]").split())
        yield from (Likeness(found[1], given, other, found[3] == "=") for other in found[4].split())


def _words(value: Any, path: str = "") -> Iterator[str]:
    """`a.b` for an argument that holds something, and `a.b=value` for each value in it, or `a.b=[]`."""
    if value not in (None, False, "", "false", "False", [], {}):
        yield path
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _words(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list | tuple) and value:
        for item in value:
            yield from _words(item, path)
    else:
        yield f"{path}={'null' if value is None else value}"
