"""What every part of the twin uses: errors, ids, paging, and who can read what."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from ancha.kernel.records import Record
from ancha.kernel.tables import R
from ancha.spec.times import MINUTE
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import iso, new_uuid
from ancha.twins.kit.operations import Api, Context
from ancha.twins.notion.records import Block, Comment, Database, Edited, Json, Node, Page, User

T = TypeVar("T")

api = Api()

MAX_ITEMS = 100  # of a page of results, and of any list in a request


class Args(Struct, kw_only=True):
    is_old: bool = field(default=False, name="$old")  # a version before data sources, from its header


class Paged(Args, kw_only=True):
    start_cursor: str | None = None
    page_size: int = MAX_ITEMS


def invalid(message: str) -> ApiError:
    return ApiError("validation_error", 400, message=message)


def typed(given: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise invalid(f"body failed validation: {where}: {error}") from None


def items(given: object, where: str) -> list[Json]:
    if len(found := typed(given, list[Json], where)) > MAX_ITEMS:
        raise invalid(
            f"body failed validation: {where}.length should be ≤ `{MAX_ITEMS}`, instead was `{len(found)}`."
        )
    return found


def new_id(ctx: Context) -> str:
    """One series for all kinds, so that ids tell what is newer."""
    return new_uuid(ctx.step, "notion")


def uuid(given: object) -> str:
    """It may be written without its dashes, as in a page's address."""
    if not re.fullmatch("[0-9a-f]{32}", text := str(given).lower().replace("-", "")):
        raise invalid(f"An id should be a valid uuid, instead was `{str(given)[:60]}`.")
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"


def minute(us: int) -> int:
    """Notion keeps times of creation and editing only to the minute."""
    return us - us % MINUTE


def stamp(us: int) -> str:
    return iso(minute(us), "milliseconds")


def made(ctx: Context) -> Json:
    return {"id": new_id(ctx), "created_by": ctx.user, "at_us": ctx.step.now} | edited(ctx)


def edited(ctx: Context) -> Json:
    return {"edited_by": ctx.user, "edited_us": ctx.step.now}


def node(ctx: Context, id: str | None) -> Node | None:
    return ctx[Page].get(id or "") or ctx[Database].get(id or "")


def lineage(ctx: Context, id: str | None) -> Iterator[Node]:
    """A page or a database, and then each that is above it."""
    while found := node(ctx, id):
        yield found
        id = found.parent


def may_read(ctx: Context, id: str, user: str) -> bool:
    above = list(lineage(ctx, id))
    if user == ctx.twin.bot:
        return all(one.connected for one in above)
    if any(user in one.readers for one in above):
        return True
    return not (ctx[User][user].external or any(one.private for one in above))


def is_trashed(ctx: Context, record: Edited) -> bool:
    """With whatever holds it."""
    while isinstance(record, Block) and not record.in_trash:
        record = ctx[Page].get(record.parent) or ctx[Block][record.parent]
    return record.in_trash or any(one.in_trash for one in lineage(ctx, record.id))


def must_be_editable(ctx: Context, record: Edited) -> None:
    if is_trashed(ctx, record):
        raise invalid("Can't edit block that is archived. You must unarchive the block before editing.")


def not_found(noun: str, id: str) -> ApiError:
    message = (
        f"Could not find {noun} with ID: {id}. "
        "Make sure the relevant pages and databases are shared with your integration."
    )
    return ApiError("object_not_found", 404, message=message)


def find(ctx: Context, kind: type[R], given: object) -> R:
    record = ctx[kind].get(id := uuid(given))
    home = record.page if isinstance(record, Block) else record.place if isinstance(record, Comment) else id
    if record is None or (kind is not User and not may_read(ctx, home, ctx.user)):
        raise not_found(kind.__name__.lower(), id)
    return record


def find_source(ctx: Context, given: object) -> Database:
    """A database's own id is not its data source's."""
    database = ctx[Database].first(id := uuid(given))
    if database is None or not may_read(ctx, database.id, ctx.user):
        raise not_found("data source", id)
    return database


def listing(
    kind: str,
    records: Sequence[R],
    args: Paged,
    show: Callable[[R], object],
    locate: Callable[[str], int] | None = None,
) -> Json:
    """A cursor is the id of the next record. `locate` finds its place, even if it has left the list."""
    if not 1 <= args.page_size <= MAX_ITEMS:
        raise invalid(f"page_size should be a number from 1 to {MAX_ITEMS}.")
    start = 0
    if cursor := args.start_cursor:
        start = (
            locate(cursor) if locate else next((n for n, one in enumerate(records) if one.id == cursor), -1)
        )
        if start < 0:
            raise invalid(f"The start_cursor provided is invalid: {cursor[:60]}")
    end = start + args.page_size
    following: Record | None = records[end] if end < len(records) else None
    shown: dict[str, Any] = {"object": "list", "results": list(map(show, records[start:end]))}
    return shown | {
        "next_cursor": following and following.id,
        "has_more": bool(following),
        "type": kind,
        kind: {},
    }
