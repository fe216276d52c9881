"""Insights: what was delivered, by entity and period."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from operator import attrgetter
from typing import Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo

from msgspec import Meta, MsgspecError, Struct, json

from ancha.spec.times import DAY, HOUR, SECOND
from ancha.twins.chatgpt_ads.entities import Json, api, find, invalid
from ancha.twins.chatgpt_ads.managing import listed
from ancha.twins.chatgpt_ads.records import ACCOUNT, KINDS, Account, Ad, AdGroup, Campaign, Entity, Pacing
from ancha.twins.kit.caches import remembered
from ancha.twins.kit.campaigns import is_zone
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.reports import ordered
from ancha.twins.kit.traffic import MICROS, NOTHING, Tally, delivered, local, midnight, ratio

T = TypeVar("T")
Row = dict[str, Any]  # the entity of each level, and then what is known of one period
Getter = Callable[[Row], Any]

MAX_ROWS = 200_000

_LEVELS: dict[str, type[Entity]] = {
    "ad_account": Account,
    "campaign": Campaign,
    "ad_group": AdGroup,
    "ad": Ad,
}
_METRICS: dict[str, Callable[[Tally], float]] = {
    "impressions": attrgetter("impressions"),
    "clicks": attrgetter("clicks"),
    "spend": lambda got: got.cost_micros / MICROS,
    "ctr": lambda got: ratio(got.clicks, got.impressions),
    "cpc": lambda got: ratio(got.cost_micros / MICROS, got.clicks),
    "cpm": lambda got: ratio(got.cost_micros / 1000, got.impressions),
}
_METADATA: dict[str, Callable[[Any], object]] = {
    **{f"{level}.{name}": attrgetter(name) for level in _LEVELS for name in ("id", "name")},
    **{f"{level}.status": attrgetter("status") for level in ("campaign", "ad_group", "ad")},
    **dict.fromkeys(("campaign.description", "ad_group.description"), attrgetter("description")),
    **dict.fromkeys(("ad_account.budget.daily", "ad_account.budget.lifetime"), lambda one: None),
    "ad_account.url": attrgetter("url"),
    "campaign.budget.daily": lambda one: one.daily_budget_micros and one.daily_budget_micros / MICROS,
    "campaign.budget.lifetime": lambda one: (
        one.lifetime_budget_micros and one.lifetime_budget_micros / MICROS
    ),
    "ad.title": attrgetter("title"),
    "ad.copy": attrgetter("body"),
    "ad.link": attrgetter("target_url"),
    "ad.review_status": lambda one: "approved",
}
_READABLE = {"hourly": "%Y-%m-%dT%H", "daily": "%Y-%m-%d", "monthly": "%Y-%m", "none": "%Y-%m-%d"}


class Insights(Struct):
    id: str = ACCOUNT
    time_granularity: Literal["hourly", "daily", "monthly", "none"] = "daily"
    aggregation_level: Literal["ad_account", "campaign", "ad_group", "ad"] | None = None
    time_ranges: Annotated[tuple[str, ...], Meta(max_length=1)] = ()
    fields: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    sort: tuple[str, ...] = ()
    includes: tuple[Literal["zero_impression_items"], ...] = ()
    limit: Annotated[int, Meta(ge=1, le=2000)] = 20
    after: str = ""
    before: str = ""


class Window(Struct):
    type: Literal["unix_range", "hour_range", "date_range"]
    start: int | None = None
    end: int | None = None
    since: str | None = None
    until: str | None = None
    timezone: str | None = None


class Filter(Struct):
    field: str
    operator: Literal["IN", "GREATER_THAN", "LESS_THAN"]
    value: list[str] | float


class Sort(Struct):
    field: str
    direction: Literal["asc", "desc"]


def _decoded(param: str, text: str, shape: type[T]) -> T:
    try:
        return json.decode(text, type=shape, strict=False)
    except (MsgspecError, RecursionError) as error:
        raise invalid(param, f"Invalid {param}: {error}") from None


def _window(ctx: Context, given: tuple[str, ...], zone: str) -> tuple[int, int]:
    """By default the last 30 days. A last date is included, and so may be today."""
    now, today = ctx.step.now, local(ctx.step.now, zone).toordinal()
    bounds, latest = [midnight(today - 30, zone), midnight(today + 1, zone)], now + HOUR
    window = _decoded("time_ranges", given[0], Window) if given else None
    if not window:
        return bounds[0], bounds[1]
    if not is_zone(own := window.timezone or zone):
        raise invalid("time_ranges", "The timezone is not an IANA name.")
    ends = (window.start, window.end) if window.type == "unix_range" else (window.since, window.until)
    for place, bound in ((place, bound) for place, bound in enumerate(ends) if bound is not None):
        us = bound * SECOND if isinstance(bound, int) else _moment(bound, window.type, own)
        if not now - 5 * 366 * DAY <= us <= latest:
            raise invalid("time_ranges", "A bound must be within 5 years, and not in the future.")
        if (moment := local(us, zone)).minute or moment.second:
            raise invalid("time_ranges", "A bound must be a full hour in the ad account's timezone.")
        is_last_day = place == 1 and window.type == "date_range"
        bounds[place] = midnight(local(us, own).toordinal() + 1, own) if is_last_day else us
    if ends == (None, None) or bounds[0] >= bounds[1]:
        raise invalid("time_ranges", "A time range needs a bound, and must start before it ends.")
    return bounds[0], bounds[1]


def _moment(text: str, kind: str, zone: str) -> int:
    try:
        moment = datetime.strptime(text, "%Y-%m-%d" if kind == "date_range" else "%Y-%m-%dT%H")
        return int(moment.replace(tzinfo=ZoneInfo(zone)).timestamp()) * SECOND
    except (ValueError, OverflowError):
        raise invalid("time_ranges", f"{text[:40]} is not a bound of a {kind}.") from None


def _edges(start: int, end: int, granularity: str, zone: str) -> list[int]:
    if granularity == "hourly":
        return [*range(start, end, HOUR), end]
    first = local(start, zone).date()
    days: list[date] = [first + timedelta(count) for count in range(1, (end - start) // DAY + 3)]
    days = [day for day in days if granularity == "daily" or (granularity == "monthly" and day.day == 1)]
    return [start, *(us for day in days if (us := midnight(day.toordinal(), zone)) < end), end]


def _field(name: str, level: str, param: str) -> tuple[str, Getter]:
    """Its key in a row of the reply, and how it is read."""
    owner, _, rest = name.partition(".")
    if name in ("metadata.readable_time", "metadata.timezone"):
        return rest, lambda row: row[rest]
    if owner == level and rest in _METRICS:
        return rest, lambda row: _METRICS[rest](row["tally"])
    if name in _METADATA and list(_LEVELS).index(owner) <= list(_LEVELS).index(level):
        return name.replace(".", "_"), lambda row: _METADATA[name](row[owner])
    # The service may take these too, but its docs do not say what it would answer.
    if (owner in _LEVELS and rest.endswith("_time")) or name.rpartition(".")[2] in _METRICS or not rest:
        raise Gap(f"the field `{name[:80]}` at the level {level}")
    raise invalid(param, f"{name[:80]} is not a valid field at the level {level}.")


def _test(given: Filter, level: str) -> Getter:
    (_, get), value, sign = _field(given.field, level, "filters"), given.value, given.operator
    if isinstance(value, list) != (sign == "IN"):
        raise invalid("filters", "IN takes a list of strings, and the other operators a number.")
    if isinstance(value, list):
        return lambda row: get(row) in value
    return lambda row: (
        isinstance(got := get(row), int | float) and (got > value if sign == "GREATER_THAN" else got < value)
    )


def _lineages(ctx: Context, scope: Entity) -> Iterator[Row]:
    """Each entity in the scope, with those above it."""
    row: Row = {}
    for level, kind in reversed(_LEVELS.items()):
        if row or isinstance(scope, kind):
            row[level] = ctx[kind][list(row.values())[-1].parent()] if row else scope
    rows = [row]
    yield row
    for level, kind in list(_LEVELS.items())[len(row) :]:
        above = list(_LEVELS)[len(rows[0]) - 1] if rows else ""
        rows = [row | {level: child} for row in rows for child in ctx[kind].find(row[above].id)]
        yield from rows


def _rows(ctx: Context, args: Insights, scope: Entity, level: str) -> list[Row]:
    zone, now = ctx[Account][ACCOUNT].timezone, ctx.step.now
    filters = [_decoded("filters", text, Filter) for text in args.filters]
    tests = [_test(one, level) for one in filters]
    of_entities = [test for one, test in zip(filters, tests, strict=True) if one.field in _METADATA]
    sorts = [_decoded("sort", text, Sort) for text in args.sort]
    order = [(_field(one.field, level, "sort")[1], one.direction == "desc") for one in sorts]
    edges = _edges(*_window(ctx, args.time_ranges, zone), args.time_granularity, zone)
    lineages = [
        row for row in _lineages(ctx, scope) if level in row and all(test(row) for test in of_entities)
    ]
    owners = {row["ad"].id: row[level].id for row in lineages if "ad" in row}
    depth = list(_LEVELS).index(level) + 1
    entities = {row[level].id: row for row in lineages if len(row) == depth}
    if args.includes and len(entities) * len(edges) > MAX_ROWS:
        raise Gap(f"a report of over {MAX_ROWS:,} rows")
    sums = {(at, id): NOTHING for at in range(len(edges) - 1) for id in entities} if args.includes else {}
    for campaign in dict.fromkeys(row["campaign"].id for row in lineages if "ad" in row):
        for at, ad, tally in delivered(ctx[Pacing][campaign], edges, now):
            if ad in owners:
                sums[at, owners[ad]] = sums.get((at, owners[ad]), NOTHING).plus(tally)
    times = [local(us, zone).strftime(_READABLE[args.time_granularity]) for us in edges]
    rows = []
    for (at, id), tally in sorted(sums.items()):
        start, end = edges[at] // SECOND, edges[at + 1] // SECOND
        keys = {"id": f"start={start}:end={end}:entity_id={id}", "start_time": start, "end_time": end}
        row = entities[id] | {"keys": keys, "tally": tally, "readable_time": times[at], "timezone": zone}
        if all(test(row) for test in tests):
            rows.append(row)
    return ordered(rows, order)


def _register(noun: str, own_level: str) -> None:
    @api.read(f"Get{noun}InsightsMethod", gaps=["segments", "override_segment_group_order"])
    def insights(ctx: Context, args: Insights) -> Json:
        scope, level = find(ctx, _LEVELS[own_level], args.id), args.aggregation_level or own_level
        if list(_LEVELS).index(level) < list(_LEVELS).index(own_level):
            raise invalid(
                "aggregation_level", f"This endpoint has rows for {own_level} and what is below it."
            )
        timed = ["metadata.readable_time"] * (args.time_granularity != "none")
        names = args.fields or (f"{level}.impressions", f"{level}.name", *timed)
        fields = dict(_field(name, level, "fields") for name in names)
        key = (
            scope.id,
            level,
            args.time_granularity,
            args.time_ranges,
            args.filters,
            args.sort,
            args.includes,
        )

        def build() -> tuple[list[Row], dict[str, int]]:
            rows = _rows(ctx, args, scope, level)
            return rows, {row["keys"]["id"]: place for place, row in enumerate(rows)}

        rows, places = remembered(ctx, (key, ctx.step.now), KINDS, build)
        cursor = args.after or args.before
        if (args.after and args.before) or (cursor and cursor not in places):
            raise invalid("after", "Send one cursor, which is an id from an earlier page.")
        start = places[cursor] - args.limit if args.before else places.get(cursor, -1) + 1
        page = rows[max(start, 0) : start + args.limit]
        data = [row["keys"] | {name: get(row) for name, get in fields.items()} for row in page]
        more = start > 0 if args.before else start + args.limit < len(rows)
        return listed(data, [one["id"] for one in data], more) | {"count": len(data)}


for _noun, _level in zip(("AdAccount", "Campaign", "AdGroup", "Ad"), _LEVELS, strict=True):
    _register(_noun, _level)
