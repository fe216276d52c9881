"""The registry of PagerDuty's operations, and the arguments and errors that many of them share."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from msgspec import Meta, Struct

from ancha.kernel.tables import R
from ancha.spec.times import SECOND, to_datetime
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import BASE36, parse_iso, spell
from ancha.twins.kit.operations import Api, Context
from ancha.twins.kit.wire import Reply
from ancha.twins.pagerduty.records import User

if TYPE_CHECKING:
    from ancha.twins.pagerduty.twin import PagerDutyTwin

T = TypeVar("T")
Json = dict[str, Any]
Filled = Annotated[str, Meta(pattern=r"\S")]

api = Api()

PRIORITIES = {f"P{number}": f"PRANK0{number}" for number in range(1, 6)}  # each name's id
NO_CONTENT = Reply(b"", 204)

_MAX_OFFSET = 10_000


def twin_of(ctx: Context) -> "PagerDutyTwin":
    return cast("PagerDutyTwin", ctx.twin)


def new_id(ctx: Context, prefix: str = "P") -> str:
    """They sort by age, and no two records share one, whatever their kinds."""
    number = ctx.step.new_id(f"pagerduty.{prefix}")
    return prefix + spell(number, 8, BASE36)


def new_key(ctx: Context, purpose: str) -> str:
    return blake2b(b"%d" % ctx.step.new_id(f"pagerduty.{purpose}"), digest_size=16).hexdigest()


def refuse(number: int, message: str, *errors: str, status: int = 400) -> ApiError:
    """https://developer.pagerduty.com/docs/errors"""
    return ApiError(message, status, number=number, errors=errors)


def invalid(why: str) -> ApiError:
    return refuse(2001, "Invalid Input Provided", why)


def lookup(ctx: Context, kind: type[R], id: str) -> R | None:
    """Somebody from outside the company is no user of its account."""
    record = ctx[kind].get(id)
    return None if isinstance(record, User) and record.external else record


def find(ctx: Context, kind: type[R], id: str) -> R:
    """What a path names."""
    if (record := lookup(ctx, kind, id)) is None:
        raise refuse(2100, "Not Found", status=404)
    return record


def stamp(us: int) -> str:
    return to_datetime(us).isoformat()[:19] + "Z"


def parse_time(text: str) -> int:
    """A time without a zone is in the account's, which is UTC."""
    if (us := parse_iso(text)) is None:
        raise invalid(f"{text[:40]} is not a valid ISO 8601 time.")
    return us


class Reference(Struct):
    id: str


class One(Struct, kw_only=True):
    id: str
    include: list[str] = []


class Paged(Struct, kw_only=True):
    limit: Annotated[int, Meta(ge=0)] = 0
    offset: Annotated[int, Meta(ge=0)] = 0
    total: bool = False
    include: list[str] = []

    def page(self, name: str, items: Sequence[T], show: Callable[[T], Json]) -> Json:
        limit = min(self.limit, 100) or 25
        if (end := self.offset + limit) > _MAX_OFFSET:
            raise invalid(f"Offset and limit must not add up to more than {_MAX_OFFSET}.")
        return {
            name: [show(item) for item in items[self.offset : end]],
            "limit": limit,
            "offset": self.offset,
            "total": len(items) if self.total else None,
            "more": end < len(items),
        }


class Dated(Paged, kw_only=True):
    since: str = ""
    until: str = ""

    def span(self, since_us: int = -(2**62), until_us: int = 2**62) -> tuple[int, int]:
        """The times that were given, or these."""
        since_us = parse_time(self.since) if self.since else since_us
        until_us = parse_time(self.until) if self.until else until_us
        if self.since and self.until and until_us < since_us:
            raise refuse(2005, "Invalid Query Date Range", "Until must not be before since.")
        return since_us, until_us

    def moments(self) -> range:
        """Replies show whole seconds, so a time that was read from one must find its record."""
        since_us, until_us = self.span()
        return range(since_us, until_us - until_us % SECOND + SECOND)
