"""Submitting and listing metrics, and their metadata."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import asdict, replace

from ancha.spec.times import SECOND
from ancha.twins.datadog.api import Count, Filled, Finite, Json, api, clean_tags, present
from ancha.twins.datadog.query.metrics import parse_queries, queries
from ancha.twins.datadog.query.search import Filter, has_tags
from ancha.twins.datadog.records import Metric, MetricType, Point, Tags
from ancha.twins.datadog.signals import Series
from ancha.twins.datadog.watch import watch_of
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply

_OLDEST_S, _NEWEST_S = -3_600, 600  # Datadog accepts a point outside these, and drops it
_V2_TYPES: tuple[MetricType, ...] = ("gauge", "count", "rate", "gauge")


def declare(ctx: Context, name: str, **metadata: Any) -> None:
    """What is already known of the metric stands."""
    known = present(**asdict(ctx[Metric].get(name) or Metric(id=name, name=name)))
    ctx.step.put(Metric(**present(**metadata) | known), incidental=True)


def store(ctx: Context, name: str, tags: Tags, points: Iterable[tuple[int, float]]) -> None:
    for at_us, value in points:
        id = f"{name}{{{','.join(tags)}}}{at_us:018}"
        ctx.step.put(Point(id=id, metric=name, tags=tags, value=value, at_us=at_us))


class Submitted(Struct, kw_only=True):
    metric: Filled
    tags: list[str] | None = None
    interval: Count | None = None


class SeriesV1(Submitted, kw_only=True):
    points: list[tuple[Finite, Finite | None]]
    host: str | None = None
    type: Literal["", "gauge", "count", "rate"] | None = None


class PointV2(Struct):
    value: Finite
    timestamp: Finite | None = None


class Resource(Struct):
    name: str
    type: str


class SeriesV2(Submitted, kw_only=True):
    points: list[PointV2]
    resources: tuple[Resource, ...] = ()
    type: Literal[0, 1, 2, 3] = 0
    unit: str | None = None


class PayloadV1(Struct):
    series: list[SeriesV1]


class PayloadV2(Struct):
    series: list[SeriesV2]


def _submit(
    ctx: Context, series: Submitted, tags: list[str], points: Iterable[tuple[float, Any]], **metadata: Any
) -> None:
    name, now_s = re.sub(r"[^A-Za-z0-9_.]", "_", series.metric)[:200], ctx.step.now // SECOND
    kept = [(int(s) * SECOND, v) for s, v in points if v is not None and _OLDEST_S <= s - now_s <= _NEWEST_S]
    if kept and name[0].isalpha():
        declare(ctx, name, statsd_interval=series.interval, **metadata)
        store(ctx, name, clean_tags([*(series.tags or ()), *tags]), kept)


@api.write("metrics.v1.SubmitMetrics")
def submit_v1(ctx: Context, args: PayloadV1) -> Reply:
    for one in args.series:
        _submit(ctx, one, [f"host:{one.host}"] if one.host else [], one.points, type=one.type or "gauge")
    return json_reply({"status": "ok"}, 202)


@api.write("metrics.v2.SubmitMetrics")
def submit_v2(ctx: Context, args: PayloadV2) -> Reply:
    for one in args.series:
        tags = [f"{resource.type}:{resource.name}" for resource in one.resources]
        points = [(point.timestamp or ctx.step.now // SECOND, point.value) for point in one.points]
        _submit(ctx, one, tags, points, type=_V2_TYPES[one.type], unit=one.unit)
    return json_reply({"errors": []}, 202)


def _reporting(ctx: Context, name: str, since_us: int) -> list[Series]:
    return [
        series
        for series in watch_of(ctx).signals.of(name)
        if series.generators or ((series.times >= since_us) & (series.times <= ctx.step.now)).any()
    ]


def _active(ctx: Context, since_us: int, *filters: str) -> list[str]:
    scopes: list[Filter] = [queries(parse_queries(f"m{{{f}}}")[0][1])[0].scope for f in filters if f]
    return [
        name
        for name in ctx[Metric].ids()
        if any(all(has_tags(s, one.tags) for s in scopes) for one in _reporting(ctx, name, since_us))
    ]


class Active(Struct):
    since: int = field(name="from")
    host: str = ""
    tag_filter: str = ""


@api.read("metrics.v1.ListActiveMetrics")
def list_active(ctx: Context, args: Active) -> Json:
    since_us = max(0, min(args.since, 10**12)) * SECOND
    names = _active(ctx, since_us, args.tag_filter, args.host and f"host:{args.host}")
    return {"metrics": names, "from": str(args.since)}


class Search(Struct):
    q: str


@api.read("metrics.v1.ListMetrics")
def search(ctx: Context, args: Search) -> Json:
    part = args.q.removeprefix("metrics:").lower()
    return {"results": {"metrics": [name for name in ctx[Metric].ids() if part in name.lower()]}}


class Listing(Struct):
    tags: str = field(default="", name="filter[tags]")
    window_s: Count = field(default=3_600, name="window[seconds]")
    size: Count = field(default=10_000, name="page[size]")
    cursor: str = field(default="", name="page[cursor]")


_CONFIGURATION = ("configured", "is_configurable", "tags_configured", "metric_type", "include_percentiles")


@api.read(
    "metrics.v2.ListTagConfigurations",
    gaps=[*(f"filter[{name}]" for name in (*_CONFIGURATION, "queried", "related_assets")), "include", "sort"],
)
def list_v2(ctx: Context, args: Listing) -> Json:
    names = [
        name for name in _active(ctx, ctx.step.now - args.window_s * SECOND, args.tags) if name >= args.cursor
    ]
    following = names[args.size] if len(names) > args.size else None
    paging = {
        "cursor": args.cursor or None,
        "next_cursor": following,
        "limit": args.size,
        "type": "cursor_limit",
    }
    data = [{"type": "metrics", "id": name} for name in names[: args.size]]
    return {"data": data, "meta": {"pagination": paging}}


class Named(Struct, kw_only=True):
    metric_name: str

    def metric(self, ctx: Context) -> Metric:
        if (metric := ctx[Metric].get(self.metric_name)) is None:
            raise ApiError(f"{self.metric_name[:200]} not found", 404)
        return metric


class Tagged(Named, kw_only=True):
    window_s: Count = field(default=14_400, name="window[seconds]")


@api.read("metrics.v2.ListTagsByMetricName", gaps=["filter[tags]", "filter[match]", "page[limit]"])
def list_tags(ctx: Context, args: Tagged) -> Json:
    series = _reporting(ctx, args.metric(ctx).id, ctx.step.now - args.window_s * SECOND)
    tags = sorted({tag for one in series for tag in one.tags})
    return {"data": {"type": "metrics", "id": args.metric_name, "attributes": {"tags": tags}}}


@api.read("metrics.v1.GetMetricMetadata")
def get_metadata(ctx: Context, args: Named) -> Json:
    known = present(**asdict(args.metric(ctx)))
    return {"type": "gauge"} | {key: value for key, value in known.items() if key not in ("id", "name")}


class Metadata(Named, kw_only=True):
    type: MetricType | UnsetType = UNSET
    unit: str | UnsetType | None = UNSET
    per_unit: str | UnsetType | None = UNSET
    short_name: str | UnsetType | None = UNSET
    description: str | UnsetType | None = UNSET
    statsd_interval: Count | UnsetType | None = UNSET


@api.write("metrics.v1.UpdateMetricMetadata")
def update_metadata(ctx: Context, args: Metadata) -> Json:
    changes = {
        key: value for key, value in asdict(args).items() if value is not UNSET and key != "metric_name"
    }
    ctx.step.put(replace(args.metric(ctx), **changes))
    return get_metadata(ctx, args)
