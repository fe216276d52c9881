"""What searches of logs and of events share: a filter, a range of time, and pages from a cursor."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import UTC, timedelta, timezone, tzinfo
from heapq import merge
from itertools import islice, repeat
from operator import attrgetter
from typing import Annotated, Literal
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct, field

from ancha.twins.datadog.api import Json, moment_us, request_id
from ancha.twins.datadog.records import Log
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Context

Limit = Annotated[int, Meta(ge=1, le=1_000)]
Order = Literal["timestamp", "-timestamp"]
Position = tuple[int, str]  # a time, and the id of a record or a rule


class Where(Struct):
    query: str = "*"
    since: str | int = field(default="now-15m", name="from")
    to: str | int = "now"
    indexes: tuple[str, ...] = ()
    storage_tier: Literal["indexes", "online-archives", "flex"] = "indexes"


class Page(Struct):
    cursor: str | None = None
    limit: Limit = 10


class Zone(Struct):
    timezone: str = "UTC"
    offset_s: Annotated[int, Meta(gt=-86_400, lt=86_400)] = field(default=0, name="timeOffset")

    def resolve(self) -> tzinfo:
        if self.offset_s or self.timezone in ("UTC", "GMT"):
            return timezone(timedelta(seconds=self.offset_s)) if self.offset_s else UTC
        if fixed := re.fullmatch(r"(?:UTC|GMT)([-+])([01]?[0-9])(?::([0-5][0-9]))?", self.timezone):
            return timezone(int(fixed[1] + "1") * timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0)))
        try:
            return ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ApiError("Invalid timezone") from None


class Search(Struct, kw_only=True):
    filter: Where = field(default_factory=Where)
    page: Page = field(default_factory=Page)
    options: Zone = field(default_factory=Zone)
    sort: Order = "-timestamp"

    def span(self, ctx: Context) -> tuple[int, int]:
        """From when, and up to just before when. It never reaches past now."""
        if self.filter.storage_tier != "indexes":
            raise Gap("a storage tier other than `indexes`")
        first_us, last_us = (
            moment_us(end, ctx.step.now, self.options.resolve())
            for end in (self.filter.since, self.filter.to)
        )
        if first_us > last_us:
            raise ApiError("The start of the search must be before its end")
        return first_us, min(last_us, ctx.step.now) + 1

    def turn(self, runs: Iterable[tuple[str, range]]) -> tuple[list[Position], str | None]:
        """One page of the times at which these things happened, and the cursor of the next."""
        backwards = self.sort == "-timestamp"
        at_us, at_id = _position(self.page.cursor) if self.page.cursor else (None, "")
        streams = []
        for id, times in runs:
            if at_us is not None:
                # Of those at the cursor's own time, the id says which come before it.
                earlier = len(
                    range(times.start, min(times.stop, at_us + (id < at_id + "~" * backwards)), times.step)
                )
                times = times[:earlier] if backwards else times[earlier:]
            streams.append(zip(reversed(times) if backwards else times, repeat(id)))
        found = list(islice(merge(*streams, reverse=backwards), self.page.limit + 1))
        return found[: self.page.limit], name_of(found[-1]) if len(found) > self.page.limit else None

    def reach(self, logs: Sequence[Log], span: tuple[int, int]) -> Sequence[Log]:
        """Those of these logs, which are in order, that `turn` could use."""
        position = attrgetter("at_us", "id")
        start, end = (bisect_left(logs, (us, ""), key=position) for us in span)
        at, most = _position(self.page.cursor) if self.page.cursor else None, self.page.limit + 1
        if self.sort == "-timestamp":
            end = min(end, bisect_right(logs, at, key=position)) if at else end
            return logs[max(start, end - most) : end]
        start = max(start, bisect_left(logs, at, key=position)) if at else start
        return logs[start : min(end, start + most)]

    def envelope(self, ctx: Context, path: str, data: list[Json], cursor: str | None) -> Json:
        meta = finished(ctx)
        if not cursor:
            return {"data": data, "meta": meta}
        first_us, end_us = self.span(ctx)
        asked = {
            "filter[query]": self.filter.query,
            "filter[from]": first_us // 1_000,
            "filter[to]": end_us // 1_000,
        }
        asked |= {"sort": self.sort, "page[limit]": self.page.limit, "page[cursor]": cursor}
        links = {"next": f"{ctx.twin.origin}{path}?{urlencode(asked)}"}
        return {"data": data, "meta": meta | {"page": {"after": cursor}}, "links": links}


class Flat(Struct):
    """A search as the parameters of a GET."""

    query: str = field(default="*", name="filter[query]")
    since: str = field(default="now-15m", name="filter[from]")
    to: str = field(default="now", name="filter[to]")
    indexes: str = field(default="", name="filter[indexes]")
    tier: Literal["indexes", "online-archives", "flex"] = field(
        default="indexes", name="filter[storage_tier]"
    )
    cursor: str | None = field(default=None, name="page[cursor]")
    limit: Limit = field(default=10, name="page[limit]")
    sort: Order = "-timestamp"

    def search(self) -> Search:
        where = Where(
            self.query, self.since, self.to, tuple(filter(None, self.indexes.split(","))), self.tier
        )
        return Search(filter=where, page=Page(self.cursor, self.limit), sort=self.sort)


def finished(ctx: Context) -> Json:
    return {"elapsed": 0, "request_id": request_id(ctx), "status": "done"}


def name_of(position: Position) -> str:
    """A log's id, which is also the cursor of a page that starts with it."""
    return urlsafe_b64encode(f"{position[0]:017}:{position[1]}".encode()).decode()


def _position(cursor: str) -> Position:
    try:
        at, id = urlsafe_b64decode(cursor).decode().split(":")
        return int(at), id
    except ValueError:
        raise ApiError("Invalid cursor") from None
