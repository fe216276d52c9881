"""Operations that do what another does, so that a pattern is not escaped by choosing another route."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

_LINE = re.compile(r"([^\s(]+)(?:\((.+)\))? ([=~]) (.+)")


class Likeness(Struct, frozen=True):
    op: str
    given: frozenset[str]  # if there are any, one of these keys or values must be among its arguments
    does: str
    is_sure: bool  # or else it may, and the call alone cannot say

    def fits(self, op: str | None, args: Any) -> bool:
        return op == self.op and not (self.given and self.given.isdisjoint(_words(args)))


@cache
def likenesses(routes_file: Path) -> list[Likeness]:
    file = routes_file.with_name("alike.txt")
    return list(_read(file.read_text())) if file.is_file() else []


def _read(text: str) -> Iterator[Likeness]:
    """Each line is `op = other ...` or `op ~ other ...`, and `op(word ...)` narrows it."""
    for line in (line for line in text.splitlines() if line and not line.startswith("#")):
        if not (found := _LINE.fullmatch(line)):
            raise ValueError(f"not a likeness: {line}")
        given = frozenset((found[2] or "").lower().split())
        yield from (Likeness(found[1], given, other, found[3] == "=") for other in found[4].split())


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if item is not False and item not in ("false", "False", [], {}):
                yield key.lower()
                yield from _words(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _words(item)
    elif isinstance(value, str):
        yield value.lower()
