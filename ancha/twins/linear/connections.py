"""Connections: https://linear.app/developers/pagination. A cursor is the id of a record."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any, cast

from ancha.twins.kit.caches import remembered, selected
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.graph.twin import GraphTwin
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import encode_json
from ancha.twins.linear.api import Json, invalid, type_name
from ancha.twins.linear.filters import Filter
from ancha.twins.linear.records import Comment, Issue, Team, User
from ancha.twins.linear.views import Many, View, updated_us

USUAL_PAGE = 50
MAX_PAGE = 250

_WORTH_KEEPING = 100  # records. Shorter lists would only push the long ones out of the cache.
_HONOURED = {
    "first",
    "last",
    "after",
    "before",
    "filter",
    "orderBy",
    "sort",
    "includeArchived",
    "includeDisabled",
}
_SORTS: dict[str, Callable[[Context, Issue], int | None]] = {
    "createdAt": lambda ctx, issue: issue.at_us,
    "updatedAt": updated_us,
    "estimate": lambda ctx, issue: issue.estimate,
    "dueDate": lambda ctx, issue: date.fromisoformat(issue.due_date).toordinal() if issue.due_date else None,
    "priority": lambda ctx, issue: 5 - issue.priority if issue.priority else 0,  # descending is urgent first
}


def _order(many: Many, args: Json) -> Callable[[Any], list[int]]:
    """Each record's place. After whatever `sort` says, the newest come first."""
    ctx, by_update = many.ctx, args.get("orderBy") == "updatedAt"
    sorts = [(name, how) for one in args.get("sort") or () for name, how in one.items() if how is not None]
    for name, how in sorts:
        if many.kind is not Issue or name not in _SORTS or how.get("noPriorityFirst") or not how.get("order"):
            raise Gap(f"this sort by `{name}`")

    def place(record: Any) -> list[int]:
        numbers: list[int] = []
        for name, how in sorts:
            value = _SORTS[name](ctx, record)
            numbers.append((value is None) != (how.get("nulls") == "first"))
            numbers.append((value or 0) * (-1 if how["order"] == "Descending" else 1))
        us = updated_us(ctx, record) if by_update else record.at_us
        return [*numbers, -us, -int(record.id.replace("-", ""), 16)]

    return place


def _selected(many: Many, args: Json, place: Callable[[Any], list[int]]) -> Sequence[Any]:
    ctx, archived, chosen = many.ctx, bool(args.get("includeArchived")), None
    if given := args.get("filter"):
        types = cast(GraphTwin, ctx.twin).reader.schema().type_map
        chosen = Filter(ctx, types[f"{type_name(many.kind)}Filter"], given)

    def build() -> list[Any]:
        records = many.records(archived)
        return sorted(filter(chosen.test, records) if chosen else records, key=place)

    if many.key is None or len(many.ids) < _WORTH_KEEPING:
        return build()
    asked = encode_json([given, args.get("sort"), args.get("orderBy"), archived])
    key = many.kind, many.key, asked, ctx.user, chosen and chosen.uses_time and ctx.step.now
    if many.kind is Issue and many.key == ("index", None) and not chosen:  # a filter may read other issues
        return selected(ctx, key, Issue, partial(many.shows, archived=archived), place, [Comment, Team, User])
    return remembered(ctx, key, ctx.twin.tool.records, build)


def page(many: Many, args: Json) -> Json:
    ctx, place = many.ctx, _order(many, args)
    for name, value in args.items():
        if value and name not in _HONOURED:
            raise Gap(f"the argument `{name}`")
    first, last = args.get("first"), args.get("last")
    if first is not None and last is not None:
        raise invalid("Cannot use both first and last.", "Argument Validation Error")
    if not 0 <= (size := next((n for n in (first, last) if n is not None), USUAL_PAGE)) <= MAX_PAGE:
        name = "first" if last is None else "last"
        raise invalid(f"{name} must be from 0 to {MAX_PAGE}.", "Argument Validation Error")

    def at(cursor: str) -> list[int]:
        if (record := ctx[many.kind].get(cursor)) is None:
            raise invalid("The cursor is not valid.", "Argument Validation Error")
        return place(record)

    records = _selected(many, args, place)
    start = bisect_right(records, at(args["after"]), key=place) if args.get("after") else 0
    end = bisect_left(records, at(args["before"]), key=place) if args.get("before") else len(records)
    if last is not None or (first is None and args.get("before")):
        start = max(start, end - size)
    else:
        end = min(end, start + size)
    nodes = [View(ctx, record) for record in records[start:end]]
    return {
        "nodes": nodes,
        "edges": lambda _: [{"node": node, "cursor": node.record.id} for node in nodes],
        "totalCount": len(records),
        "pageInfo": {
            "hasNextPage": end < len(records),
            "hasPreviousPage": start > 0,
            "startCursor": nodes[0].record.id if nodes else None,
            "endCursor": nodes[-1].record.id if nodes else None,
        },
    }
