"""Databases and their data sources, and the search of a workspace."""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import field
from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.kit.caches import selected
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import encode_json
from ancha.twins.notion import rich_text
from ancha.twins.notion.api import (
    Args,
    Paged,
    api,
    edited,
    find,
    find_source,
    invalid,
    is_trashed,
    listing,
    made,
    must_be_editable,
    new_id,
    node,
    typed,
)
from ancha.twins.notion.blocks import set_trashed
from ancha.twins.notion.filters import read_filter, read_sorts
from ancha.twins.notion.pages import Looks, find_parent, list_in_parent, looks
from ancha.twins.notion.properties import define, named, worded
from ancha.twins.notion.records import Database, Json, Node, Page, Property, User
from ancha.twins.notion.views import show_database, show_page, show_source
from ancha.twins.notion.webhooks import announce


class On(Args, kw_only=True):
    database_id: str = ""
    data_source_id: str = ""


class Edit(Looks, kw_only=True):
    database_id: str = ""
    data_source_id: str = ""
    title: list[Json] | None = None
    description: list[Json] | None = None
    is_inline: bool | None = None
    properties: dict[str, Json | None] = field(default_factory=dict)


class Create(Edit, kw_only=True):
    parent: Json
    initial_data_source: Json = field(default_factory=dict)


class Query(Paged, kw_only=True):
    database_id: str = ""
    data_source_id: str = ""
    filter: Json | None = None
    result_type: str = "page"
    sorts: list[Json] = field(default_factory=list)
    filter_properties: list[str] = field(default_factory=list)


class Search(Paged, kw_only=True):
    query: str = ""
    filter: Json = field(default_factory=dict)
    sort: Json = field(default_factory=dict)


def _find(ctx: Context, args: On | Edit | Query) -> Database:
    if args.data_source_id and args.is_old:
        raise _no_such_url()
    return (
        find_source(ctx, args.data_source_id)
        if args.data_source_id
        else find(ctx, Database, args.database_id)
    )


def _no_such_url() -> ApiError:
    return ApiError("invalid_request_url", 400, message="Invalid request URL.")


def _described(ctx: Context, given: Edit) -> Json:
    texts = {"title": given.title, "description": given.description}
    new = {
        name: rich_text.seen(rich_text.read(ctx, rich, name))
        for name, rich in texts.items()
        if rich is not None
    }
    return new | looks(given) | ({} if given.is_inline is None else {"is_inline": given.is_inline})


def _changed(ctx: Context, schema: Sequence[Property], given: dict[str, Json | None]) -> tuple[Property, ...]:
    kept = {prop.id: prop for prop in schema}
    for name, change in given.items():
        old = named(tuple(kept.values()), name)
        if change is None:
            kept.pop(old.id if old else "", None)
        elif old is None:
            if (new := define(ctx, str(change.get("name", name)), change)).id in kept:
                raise invalid("Cannot create new title property.")
            kept[new.id] = new
        elif any(value for key, value in change.items() if key != "name") or change.keys() - {
            "name",
            old.type,
        }:
            raise Gap("a change of a property's type or options")
        else:
            kept[old.id] = replace(old, name=str(change.get("name", old.name)))
    if "title" not in kept or len({prop.name for prop in kept.values()}) < len(kept):
        raise invalid("A database needs one title property, and a name of its own for each property.")
    return tuple(kept.values())


def add_database(
    ctx: Context, parent: str | None, properties: dict[str, Json | None], more: Json
) -> Database:
    schema = _changed(ctx, (), properties or {"Name": {"title": {}}})
    database = ctx.step.put(
        Database(parent=parent, schema=schema, **made(ctx), source_id=new_id(ctx), **more)
    )
    list_in_parent(ctx, database)
    announce(ctx, "database.created", database)
    return database


@api.write("createDatabase")
def create(ctx: Context, args: Create) -> Json:
    """A newer version ignores `properties` that are not under `initial_data_source`."""
    if not isinstance(parent := find_parent(ctx, args.parent), Page):
        raise invalid("A database's parent must be a page.")
    given = args.properties if args.is_old else args.initial_data_source.get("properties", {})
    properties = typed(given, dict[str, Json | None], "properties")
    return show_database(ctx, add_database(ctx, parent.id, properties, _described(ctx, args)), args.is_old)


@api.read("getDatabase", "getDataSource")
def get(ctx: Context, args: On) -> Json:
    database = _find(ctx, args)
    return show_source(ctx, database) if args.data_source_id else show_database(ctx, database, args.is_old)


@api.write("updateDatabase", "updateDataSource", gaps=["parent", "is_locked"])
def update(ctx: Context, args: Edit) -> Json:
    database, in_trash = _find(ctx, args), args.archived if args.in_trash is None else args.in_trash
    if in_trash is False:
        set_trashed(ctx, database, False)
    must_be_editable(ctx, database := ctx[Database][database.id])
    schema = _changed(ctx, database.schema, args.properties if args.is_old or args.data_source_id else {})
    ctx.step.put(replace(database, schema=schema, **_described(ctx, args), **edited(ctx)))
    for row in ctx[Page].find(("in", database.id)) if schema != database.schema else ():
        ctx.step.put(worded(ctx, row), incidental=True)
    if in_trash:
        set_trashed(ctx, database, True)
    return get(ctx, On(is_old=args.is_old, database_id=args.database_id, data_source_id=args.data_source_id))


def _locator(ctx: Context, found: Sequence[Any], place: Callable[[Any], Any]) -> Callable[[str], int]:
    return lambda cursor: bisect_left(found, place(one), key=place) if (one := node(ctx, cursor)) else -1


@api.read("queryDataSource", "queryDatabase", gaps=["archived", "in_trash"])
def query(ctx: Context, args: Query) -> Json:
    if not (args.is_old or args.data_source_id):
        raise _no_such_url()
    database = _find(ctx, args)
    if args.result_type != "page":
        raise Gap("this `result_type`")
    test = read_filter(ctx, database, args.filter) if args.filter else None
    place = read_sorts(ctx, database, args.sorts)

    def keep(row: Page) -> object:
        return row.parent == database.id and row.connected and not row.in_trash and (not test or test(row))

    key = database.id, encode_json([args.filter, args.sorts]), ctx.step.now // DAY
    found = [] if is_trashed(ctx, database) else selected(ctx, key, Page, keep, place, [Database, User])
    if args.start_cursor and getattr(ctx[Page].get(args.start_cursor), "parent", None) != database.id:
        raise invalid("The start_cursor provided is invalid.")
    kind = "page_or_database" if args.is_old else "page_or_data_source"
    return listing(
        kind,
        found,
        args,
        lambda row: show_page(ctx, row, args.is_old, args.filter_properties),
        _locator(ctx, found, place),
    )


def _hidden(ctx: Context) -> frozenset[str]:
    """What is in the trash or is not shared with the agent, and all that lies below it."""
    kinds: tuple[type[Node], ...] = Page, Database
    nodes = [
        one
        for kind in kinds
        for one in selected(ctx, "hidden", kind, lambda n: n.in_trash or not n.connected)
    ]
    for one in nodes:
        below = (child for kind in kinds for child in ctx[kind].find(("in", one.id)))
        nodes += [child for child in below if child.connected and not child.in_trash]
    return frozenset(one.id for one in nodes)


@api.read("search")
def search(ctx: Context, args: Search) -> Json:
    """It looks only at titles."""
    table, wanted = "database" if args.is_old else "data_source", args.filter.get("value")
    if wanted not in (None, "page", table):
        raise invalid(f'body failed validation: body.filter.value should be `"page"` or `"{table}"`.')
    if args.filter.get("in_trash"):
        raise Gap("a search of the trash")
    words, sign = args.query.lower().split(), 1 if args.sort.get("direction") == "ascending" else -1

    def place(one: Node) -> tuple[int, int]:
        return sign * one.edited_us, sign * int(one.id.replace("-", ""), 16)

    def keep(one: Node) -> bool:
        return one.id not in hidden and all(word in one.title.lower() for word in words)

    def show(one: Any) -> Json:
        if isinstance(one, Page):
            return show_page(ctx, one, args.is_old)
        return show_database(ctx, one, True) if args.is_old else show_source(ctx, one)

    hidden = _hidden(ctx)
    found: list[Node] = list(
        selected(ctx, (*words, sign, hidden), Page, keep, place) if wanted != table else ()
    )
    for database in filter(keep, ctx[Database] if wanted != "page" else ()):
        insort(found, database, key=place)
    return listing(f"page_or_{table}", found, args, show, _locator(ctx, found, place))
