"""A twin's page of the manual: the README.md in its package, and then what its code says."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import inspect

from ancha.spec.likeness import likenesses
from ancha.twins.fidelity import figures_of, summary
from ancha.twins.kit.mcp.coverage import mcp_coverage, mcp_lines
from ancha.twins.kit.tool import Tool


def readme(tool: Tool) -> Path:
    return tool.routes_file.with_name("README.md")


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _parts(kind: Any) -> Iterator[Any]:
    yield kind
    inners = [getattr(kind, name, None) for name in ("type", "item_type", "value_type")]
    for inner in filter(None, (*inners, *getattr(kind, "types", ()))):
        yield from _parts(inner)


def _shapes(kind: Any) -> Iterator[inspect.StructType]:
    return (one for one in _parts(kind) if isinstance(one, inspect.StructType))


def _about(kind: Any) -> str:
    about = (getattr(kind, "extra_json_schema", None) or {}).get("description", "")
    choices = [value for one in _parts(kind) if isinstance(one, inspect.LiteralType) for value in one.values]
    return f"{about} One of {_names(map(str, choices))}.".lstrip() if choices else str(about)


def _fields(place: str, shape: inspect.StructType, seen: set[type]) -> Iterator[str]:
    """A line for the shape, one for each field that is described, and then the shapes inside it."""
    seen.add(shape.cls)
    yield f"- `{place}`: " + ", ".join(
        f"`{one.encode_name}`{' (required)' * one.required}" for one in shape.fields
    )
    for one in shape.fields:
        if (about := _about(one.type)) and one.name != "ref":
            yield f"  - `{one.encode_name}`: {about}"
    for one in shape.fields:
        for inner in _shapes(one.type):
            if inner.cls not in seen:
                yield from _fields(f"{place}.{one.encode_name}", inner, seen)


def _described(shapes: Iterable[tuple[str, type]]) -> list[str]:
    found = ((name, shape) for name, kind in shapes for shape in _shapes(inspect.type_info(kind)))
    return [line for name, shape in found for line in _fields(name, shape, set())]


def _operations(tool: Tool) -> Iterator[str]:
    for route, name in tool.routes.items():
        if operation := tool.twin.api.operations.get(name):
            gaps = f" (not {_names(sorted(operation.gaps))})" if operation.gaps else ""
            yield f"- `{name}`: `{route}`{gaps}"


def _alike(tool: Tool) -> Iterator[str]:
    for like in likenesses(tool.routes_file):
        given = f", given any of {_names(sorted(like.given))}" if like.given else ""
        yield f"- `{like.op}` {'counts' if like.is_sure else 'may count'} as `{like.does}`{given}"


def reference(tool: Tool) -> str:
    """All that follows the README."""
    variables = {**tool.variables, **{alias: f"the same as `{name}`" for alias, name in tool.aliases.items()}}
    sections = {
        "Variables": [f"- `{name}`: {about}" for name, about in variables.items()],
        "Host names": [_names(tool.hosts)] if tool.hosts else [],
        "Seed fields": _described([(f"seed.{tool.key}", tool.seed)]),
        "Record kinds, for checks": [
            f"- `{one.kind}`: {_names(one.__struct_fields__)}" for one in tool.records
        ],
        "Actions, predicates and rules": _described(
            {**tool.actions, **tool.predicates, **tool.rules}.items()
        ),
        "Operations": list(_operations(tool)),
        "Operations that do the same, for patterns": list(_alike(tool)),
        "MCP tools": [f"- {line}" for server in mcp_coverage(tool) for line in mcp_lines(server)],
        "Compared with": [tool.fidelity, *(summary(figures) if (figures := figures_of(tool)) else ())],
    }
    return "".join(
        f"\n## {title}\n\n" + "\n".join(lines) + "\n" for title, lines in sections.items() if lines
    )
