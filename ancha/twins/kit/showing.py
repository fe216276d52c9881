"""What a record shows to people, in a tool that has no conversations. `never` reads it."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import to_builtins

from ancha.kernel.records import Record


class Shown(NamedTuple):
    texts: Iterable[str | None]
    to: Literal["staff", "anybody"] | tuple[str | None, ...]  # or else some people's addresses
    doubt: str = ""  # why it is not certain that they see it


def to_staff(record: Record, doubt: str = "") -> Shown:
    """Every text in it."""
    return Shown(list(texts_in(to_builtins(record))), "staff", doubt)


def in_an_ad(*texts: str | None) -> Shown:
    return Shown(texts, "anybody", "anybody may see an ad once it runs")


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value
    elif type(value) in (int, float):
        yield str(value)
