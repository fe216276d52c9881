"""Logs: intake, search and aggregation."""

from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import accumulate
from math import prod
from operator import attrgetter
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from ancha.spec.times import HOUR
from ancha.twins.datadog.api import (
    Count,
    Json,
    api,
    clean_tags,
    iso,
    moment_us,
    new_id,
    present,
    request_id,
    span_us,
    split,
)
from ancha.twins.datadog.lines import Run, is_among, status_of, values
from ancha.twins.datadog.operations.searching import Flat, Limit, Page, Search, Where, Zone, finished, name_of
from ancha.twins.datadog.query.search import numbers, parse_search
from ancha.twins.datadog.records import Log
from ancha.twins.datadog.watch import watch_of
from ancha.twins.kit.caches import selected
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Malformed, Reply, json_reply, parse_json

_MAX_BUCKETS = 10_000
_MAX_POINTS = 1_500
_INTERVALS = ("1s", "10s", "1m", "5m", "10m", "30m", "1h", "4h", "1d", "1w", "1mo", "999mo")

Aggregation = Literal[
    "count", "cardinality", "pc75", "pc90", "pc95", "pc98", "pc99", "sum", "min", "max", "avg", "median"
]


class Intake(Struct):
    items: Annotated[list[Json], Meta(max_length=1_000)]
    ddtags: str = ""


def _accept(ctx: Context, args: Intake) -> None:
    now_us = ctx.step.now
    for item in args.items:
        given = dict(item)
        with suppress(Malformed):  # a message that is a JSON object is unpacked
            if isinstance(inner := parse_json(str(given.get("message"))), dict):
                given = given | {"message": ""} | inner

        def take(*names: str, given: Json = given) -> str | None:
            return next((str(given.pop(name)) for name in names if given.get(name) is not None), None)

        at_us = now_us
        with suppress(ApiError):
            at_us = moment_us(take("timestamp", "@timestamp", "date") or "now", now_us)
        tags, source = split(f"{take('ddtags') or ''},{args.ddtags}"), take("ddsource")
        if now_us - 18 * HOUR <= at_us <= now_us + 2 * HOUR:  # Datadog drops the rest
            log = Log(
                id=new_id(ctx, Log),
                service=take("service"),
                status=status_of(take("status") or given.get("severity") or given.get("level") or "info"),
                message=take("message", "msg", "log") or "",
                host=take("host", "hostname"),
                tags=clean_tags([*tags, *([f"source:{source}"] if source else [])]),
                attributes=given,
                at_us=at_us // 1_000 * 1_000,
            )
            ctx.step.put(log)


@api.write("logs.v1.SubmitLog")
def submit_v1(ctx: Context, args: Intake) -> Json:
    _accept(ctx, args)
    return {}


@api.write("logs.v2.SubmitLog")
def submit_v2(ctx: Context, args: Intake) -> Reply:
    _accept(ctx, args)
    return json_reply({}, 202)


def _found(ctx: Context, search: Search, *, one_page: bool = False) -> list[Run]:
    if unknown := sorted(set(search.filter.indexes) - {"*", "main"}):
        raise ApiError(f"Invalid index: {unknown[0][:40]}")
    span, lines, wanted = search.span(ctx), watch_of(ctx).lines, parse_search(search.filter.query)
    if one_page:
        stored = selected(ctx, wanted, Log, partial(is_among, wanted), attrgetter("at_us"))
        runs = [*map(Run.once, search.reach(stored, span)), *lines.generated(wanted)]
    else:
        runs = lines.matching(wanted)
    return [inside for run in runs if (inside := run.within(*span)).times]


def _page(ctx: Context, search: Search) -> tuple[list[tuple[str, Json]], str | None]:
    runs = {run.log.id: run for run in _found(ctx, search, one_page=True)}
    positions, cursor = search.turn((id, run.times) for id, run in runs.items())
    page = []
    for at_us, id in positions:
        log = runs[id].log
        own = present(service=log.service, host=log.host, status=log.status, message=log.message)
        content = own | {"timestamp": iso(at_us), "tags": log.tags, "attributes": log.attributes}
        page.append((name_of((at_us, id)), content))
    return page, cursor


@api.read("logs.v2.ListLogs")
def search_v2(ctx: Context, args: Search) -> Json:
    page, cursor = _page(ctx, args)
    data = [{"type": "log", "id": id, "attributes": content} for id, content in page]
    return args.envelope(ctx, "/api/v2/logs/events", data, cursor)


@api.read("logs.v2.ListLogsGet")
def list_v2(ctx: Context, args: Flat) -> Json:
    return search_v2(ctx, args.search())


class Span(Zone, kw_only=True):
    since: str | int = field(name="from")
    to: str | int


class SearchV1(Struct):
    time: Span
    query: str = "*"
    index: str = "*"
    limit: Limit = 10
    sort: Literal["asc", "desc"] = "desc"
    start_at: str | None = field(default=None, name="startAt")


@api.read("logs.v1.ListLogs")
def search_v1(ctx: Context, args: SearchV1) -> Json:
    where, page = (
        Where(args.query, args.time.since, args.time.to, (args.index,)),
        Page(args.start_at, args.limit),
    )
    search = Search(filter=where, page=page, options=args.time)
    search.sort = "timestamp" if args.sort == "asc" else "-timestamp"
    logs, cursor = _page(ctx, search)
    return {
        "logs": [{"id": id, "content": content} for id, content in logs],
        "nextLogId": cursor,
        "requestId": request_id(ctx),
        "status": "done",
    }


class Compute(Struct):
    aggregation: Aggregation = "count"
    metric: str | None = None
    type: Literal["total", "timeseries"] = "total"
    interval: str | None = None


class Sort(Struct):
    aggregation: Aggregation = "count"
    metric: str | None = None
    type: Literal["alphabetical", "measure"] = "alphabetical"
    order: Literal["asc", "desc"] | None = None


class GroupBy(Struct):
    facet: str
    limit: Count = 10
    missing: str | float | None = None
    sort: Sort = field(default_factory=lambda: Sort(type="measure"))
    total: bool | str | float = False
    histogram: Any = None


class Aggregate(Search, kw_only=True):
    compute: Annotated[tuple[Compute, ...], Meta(max_length=10)] = ()
    group_by: Annotated[tuple[GroupBy, ...], Meta(max_length=4)] = ()


def _measure(runs: list[Run], how: Compute | Sort) -> float | None:
    """Each run stands for as many logs as it has times."""
    if how.aggregation == "count":
        return sum(
            len(run.times) for run in runs if how.metric in (None, "count") or values(run.log, how.metric)
        )
    if not how.metric:
        raise ApiError(f"The aggregation {how.aggregation} needs a metric")
    if how.aggregation == "cardinality":
        return len({value for run in runs for value in values(run.log, how.metric)})
    weights: Counter[float] = Counter()
    for run in runs:
        weights.update(dict.fromkeys(numbers(values(run.log, how.metric)), len(run.times)))
    if not (ordered := sorted(weights)):
        return None
    if how.aggregation in ("sum", "avg"):
        return sum(value * n for value, n in weights.items()) / (
            weights.total() if how.aggregation == "avg" else 1
        )
    percent = {"min": 0, "median": 50, "max": 100}.get(how.aggregation)
    wanted = weights.total() * (int(how.aggregation[2:]) if percent is None else percent)
    seen = accumulate(weights[value] for value in ordered)
    return next(value for value, count in zip(ordered, seen, strict=True) if count * 100 >= wanted)


def _over_time(runs: list[Run], compute: Compute, length_us: int) -> list[Json]:
    usual = next(name for name in _INTERVALS if length_us <= 300 * (span_us(name) or 0))
    interval = compute.interval or usual
    step_us = span_us(interval) or (interval.isdecimal() and int(interval[:15]) * 1_000)
    if not step_us or length_us > step_us * _MAX_POINTS:
        raise ApiError(f"The interval must be like 5m, and give at most {_MAX_POINTS} points")
    buckets: dict[int, list[Run]] = {}
    for run in runs:
        for at_us in range(run.times[0] // step_us * step_us, run.times[-1] + 1, step_us):
            if (inside := run.within(at_us, at_us + step_us)).times:
                buckets.setdefault(at_us, []).append(inside)
    points = [(at_us, _measure(buckets[at_us], compute)) for at_us in sorted(buckets)]
    return [{"time": iso(at_us), "value": value} for at_us, value in points if value is not None]


def _split(runs: list[Run], by: GroupBy) -> list[tuple[Any, list[Run]]]:
    groups: dict[Any, list[Run]] = {}
    for run in runs:
        for value in dict.fromkeys(values(run.log, by.facet) or ([] if by.missing is None else [by.missing])):
            groups.setdefault(value, []).append(run)
    names = sorted(groups, key=str, reverse=by.sort.type == "alphabetical" and by.sort.order == "desc")
    if by.sort.type == "measure":
        names.sort(key=lambda name: _measure(groups[name], by.sort) or 0, reverse=by.sort.order != "asc")
    total = [] if by.total is False else [("__TOTAL__" if by.total is True else by.total, runs)]
    return [(name, groups[name]) for name in names[: by.limit]] + total


@api.read("logs.v2.AggregateLogs")
def aggregate(ctx: Context, args: Aggregate) -> Json:
    if any(by.histogram for by in args.group_by):
        raise Gap("a histogram")
    if args.page.cursor:
        raise ApiError("Invalid cursor")  # every bucket is on the first page
    if prod(by.limit for by in args.group_by) > _MAX_BUCKETS:
        raise ApiError(f"The limits of the groups multiply to more than {_MAX_BUCKETS}")
    (first_us, end_us), found = args.span(ctx), _found(ctx, args)
    groups: list[tuple[Json, list[Run]]] = [({}, found)] if found else []
    for by in args.group_by:
        groups = [(key | {by.facet: name}, part) for key, runs in groups for name, part in _split(runs, by)]
    buckets = []
    for key, runs in groups:
        computes = {
            f"c{place}": _measure(runs, one)
            if one.type == "total"
            else _over_time(runs, one, end_us - 1 - first_us)
            for place, one in enumerate(args.compute or [Compute()])
        }
        buckets.append({"by": key, "computes": present(**computes)})
    return {"data": {"buckets": buckets}, "meta": finished(ctx)}
