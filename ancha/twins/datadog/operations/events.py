"""Events: those that are posted, and those that monitors leave."""

from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from ancha.spec.times import SECOND
from ancha.twins.datadog.api import (
    APP,
    Count,
    Data,
    Filled,
    Json,
    Seconds,
    api,
    find,
    iso,
    moment_us,
    new_id,
    present,
    split,
)
from ancha.twins.datadog.operations.searching import Flat, Search
from ancha.twins.datadog.query.search import TEXT, matches, parse_search, tag_values
from ancha.twins.datadog.records import AlertType, Event
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply

_PAGE = 1_000
_STATUSES = {"warning": "warn", "success": "ok"}  # as a search and v2 name them
_ALERT_TYPES: dict[str, AlertType] = {"warn": "warning", "ok": "success", "error": "error"}


def _post(ctx: Context, at_us: int, **fields: Any) -> Event:
    if not -18 * 3_600 <= (at_us - ctx.step.now) / SECOND <= 2 * 3_600:
        raise ApiError(f"Event too far in the {'past' if at_us < ctx.step.now else 'future'}")
    return ctx.step.put(Event(id=new_id(ctx, Event), at_us=at_us, **present(**fields)))


def _view_v1(event: Event) -> Json:
    return {
        "id": int(event.id),
        "id_str": event.id,
        "title": event.title,
        "text": event.text,
        "date_happened": event.at_us // SECOND,
        "alert_type": event.alert_type,
        "tags": event.tags,
        "priority": event.priority,
        "source_type_name": event.source,
        "url": f"{APP}/event/event?id={event.id}",
        **present(host=event.host, monitor_id=event.monitor and int(event.monitor)),
    }


def _view_v2(event: Event) -> Json:
    inner = {
        "title": event.title,
        "status": event.alert_type,
        "priority": event.priority,
        "timestamp": event.at_us // 1_000,
        "source_type_name": event.source,
        "evt": {"id": event.id, "source_id": 100, "type": "api"},
        "event_object": event.aggregation_key or event.id,
        **present(hostname=event.host, aggregation_key=event.aggregation_key),
        **present(service=next(iter(tag_values(event.tags, "service")), None)),
        "monitor_id": event.monitor and int(event.monitor),
    }
    outer = {"attributes": inner, "message": event.text, "tags": event.tags, "timestamp": iso(event.at_us)}
    return {"type": "event", "id": event.id, "attributes": outer}


class PostV1(Struct):
    title: Filled
    text: Annotated[str, Meta(max_length=4_000)]
    date_happened: Seconds | None = None
    tags: tuple[str, ...] | None = None
    alert_type: AlertType | None = None
    priority: Literal["normal", "low"] | None = None
    source: str | None = field(default=None, name="source_type_name")
    host: str | None = None
    aggregation_key: str | None = None


@api.write("events.v1.CreateEvent")
def create_v1(ctx: Context, args: PostV1) -> Reply:
    fields = asdict(args)
    event = _post(ctx, (fields.pop("date_happened") or 0) * SECOND or ctx.step.now, **fields)
    return json_reply({"status": "ok", "event": _view_v1(event)}, 202)


class Attributes(Struct):
    title: Filled
    category: Literal["change", "alert"]
    attributes: Json
    message: Annotated[str, Meta(max_length=4_000)] = ""
    tags: tuple[str, ...] = ()
    timestamp: str = "now"
    host: str | None = None
    aggregation_key: str | None = None


class PostV2(Struct):
    data: Data[Attributes]


@api.write("events.v2.CreateEvent")
def create_v2(ctx: Context, args: PostV2) -> Reply:
    given = args.data.attributes
    fields = {"title": given.title, "text": given.message, "tags": given.tags, "host": given.host}
    fields["alert_type"] = _ALERT_TYPES.get(str(given.attributes.get("status")))
    event = _post(
        ctx, moment_us(given.timestamp, ctx.step.now), aggregation_key=given.aggregation_key, **fields
    )
    made = {"attributes": {"evt": {"id": event.id, "uid": event.id}}}
    links = {"self": f"{APP}/event/event?uid={event.id}"}
    return json_reply({"data": {"type": "event", "id": "_", "attributes": made}, "links": links}, 202)


class One(Struct):
    event_id: str


@api.read("events.v1.GetEvent")
def get_v1(ctx: Context, args: One) -> Json:
    return {"event": _view_v1(find(ctx, Event, args.event_id))}


class Listing(Struct):
    start: int
    end: int
    priority: Literal["normal", "low"] | None = None
    sources: str = ""
    tags: str = ""
    page: Count = 0


@api.read("events.v1.ListEvents")
def list_v1(ctx: Context, args: Listing) -> Json:
    found = [
        event
        for event in ctx[Event]
        if args.start <= event.at_us // SECOND <= args.end
        and event.at_us <= ctx.step.now
        and args.priority in (None, event.priority)
        and event.source.lower() in (split(args.sources.lower()) or [event.source.lower()])
        and all((tag.removeprefix("-") in event.tags) != tag.startswith("-") for tag in split(args.tags))
    ]
    found.sort(key=lambda event: (event.at_us, event.id), reverse=True)
    return {"events": [_view_v1(event) for event in found[args.page * _PAGE :][:_PAGE]]}


def _values(event: Event, name: str) -> list[Any]:
    own: dict[str, list[Any]] = {
        **dict.fromkeys((TEXT, "*"), [event.title, event.text]),  # noqa: RUF024
        **dict.fromkeys(("monitor_id", "monitor.id"), [event.monitor]),  # noqa: RUF024
        "title": [event.title],
        "message": [event.text],
        "status": [event.alert_type, _STATUSES.get(event.alert_type)],
        "source": [event.source],
        "priority": [event.priority],
        "host": [event.host],
        "aggregation_key": [event.aggregation_key],
    }
    return [
        *filter(None, own.get(name.removeprefix("@"), ())),
        *(tag_values(event.tags, name) if name else ()),
    ]


@api.read("events.v2.SearchEvents")
def search_v2(ctx: Context, args: Search) -> Json:
    (first_us, end_us), wanted = args.span(ctx), parse_search(args.filter.query)
    found = [e for e in ctx[Event] if first_us <= e.at_us < end_us and matches(wanted, partial(_values, e))]
    positions, cursor = args.turn((event.id, range(event.at_us, event.at_us + 1)) for event in found)
    return args.envelope(ctx, "/api/v2/events", [_view_v2(ctx[Event][id]) for _, id in positions], cursor)


@api.read("events.v2.ListEvents")
def list_v2(ctx: Context, args: Flat) -> Json:
    return search_v2(ctx, args.search())
