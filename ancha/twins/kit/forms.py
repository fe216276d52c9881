"""Other readings of a query or a form than `wire.parse_form`, for `Twin.parse_form`."""

import re
from functools import lru_cache
from typing import Any

from ancha.twins.kit.wire import MAX_DEPTH, Malformed, form_pairs

_KEY = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])*)")
_INDEX = re.compile(r"[0-9]{1,9}")


def repeated(text: bytes | str, *lists: str) -> dict[str, Any]:
    """Each key in `lists` gathers its values, as in `id=1&id=2`."""
    fields: dict[str, Any] = {}
    for key, value in form_pairs(text):
        if key in lists:
            fields.setdefault(key, []).append(value)
        else:
            fields[key] = value
    return fields


def bracketed(text: bytes | str, *maps: str) -> dict[str, Any]:
    """`a[b][0]=c` and `a[b][]=c` are `{"a": {"b": ["c"]}}`. Under a key in `maps`, numbers stay keys."""
    fields: dict[str, Any] = {}
    may_list = False
    for key, value in form_pairs(text):
        if "[" not in key:
            fields[key] = value
            continue
        at, (within, last, is_numbered) = fields, _path(key)
        for name in within:
            if not isinstance(at := at.setdefault(name or str(len(at)), {}), dict):
                raise Malformed(f"`{key[:80]}` is inside something that also has a value")
        at[last or str(len(at))] = value
        may_list |= is_numbered
    return _with_lists(fields, maps) if may_list else fields


@lru_cache(512)
def _path(key: str) -> tuple[list[str], str, bool]:
    """The names around a key's value, its own, and whether any of them is a place in a list."""
    path = [parts[1], *parts[2][1:-1].split("][")] if (parts := _KEY.fullmatch(key)) else [key]
    if len(path) > MAX_DEPTH:
        raise Malformed(f"a form nests more than {MAX_DEPTH} levels deep")
    return path[:-1], path[-1], any(not name or name.isdigit() for name in path)


def _with_lists(fields: dict[str, Any], maps: tuple[str, ...]) -> dict[str, Any]:
    for key, inner in fields.items():
        if isinstance(inner, dict):
            _with_lists(inner, maps)
            if key not in maps and all(map(_INDEX.fullmatch, inner)):
                fields[key] = [inner[name] for name in sorted(inner, key=int)]
    return fields
