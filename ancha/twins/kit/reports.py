"""What reporting APIs share: rows in an order, callers' regular expressions, and spellings of fields."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, TypeVar

from ancha.twins.kit.errors import Gap

T = TypeVar("T")


def ordered(rows: Sequence[T], keys: Sequence[tuple[Callable[[T], Any], bool]]) -> list[T]:
    """By each key in turn, descending where it says so. A missing value is the least."""
    result = list(rows)
    for key, descending in reversed(keys):
        result.sort(key=partial(_rank, key), reverse=descending)
    return result


def _rank(key: Callable[[T], Any], row: T) -> tuple[bool, Any]:
    return (value := key(row)) is not None, value


def regex(pattern: str, flags: int = 0) -> re.Pattern[str] | None:
    """None if it is invalid. Vendors match in linear time, so what could stall Python's engine is a gap."""
    if re.search(r"\)[*+{]|\[[:[]|\\[pPQz]", pattern) or len(re.findall(r"[*+?{]", pattern)) > 6:
        raise Gap("a regular expression with a repeated group, a nested or named class, or over six repeats")
    if prod(group.count("|") + 1 for group in re.split(r"[()]", pattern)) > 10_000:
        raise Gap("a regular expression whose alternatives combine in over 10,000 ways")
    try:
        return re.compile(pattern, flags)
    except (re.error, RecursionError, OverflowError):
        return None


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def in_camel_case(fields: dict[str, Any]) -> dict[str, Any]:
    """The JSON of protocol buffers takes either spelling of a field."""

    def inner(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(inner, value))
        return in_camel_case(value) if isinstance(value, dict) else value

    return {camel(name): inner(value) for name, value in fields.items()}
