"""Monitors and heartbeats, as the API manages them."""

import re
from typing import Annotated, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import fields, replace

from ancha.spec.times import DAY, SECOND
from ancha.twins.better_stack import lifecycle, watching
from ancha.twins.better_stack.api import (
    TEAM,
    Alerts,
    Json,
    One,
    Paging,
    Seconds,
    alerts_of,
    api,
    created,
    found,
    given,
    invalid,
    listing,
    next_id,
    resource,
    stamp,
)
from ancha.twins.better_stack.records import Heartbeat, Incident, Monitor, MonitorType, Resource, Watched
from ancha.twins.kit.caches import selected
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import new_id, parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply

W = TypeVar("W", bound=Watched)
Period = Annotated[int, Meta(ge=30, le=10**8)]

_GAPS = ("policy_id", "maintenance_from", "maintenance_to", "maintenance_days")
_MONITOR_GAPS = (
    *_GAPS,
    "monitor_group_id",
    "playwright_script",
    "expiration_policy_id",
    "auth_username",
    "proxy_host",
)
_HEARTBEAT_GAPS = (*_GAPS, "heartbeat_group_id", "server_timezone")
_NEEDS = {
    "expected_status_codes": ("expected_status_code",),
    "required_keyword": ("keyword", "keyword_absence", "udp"),
    "port": ("tcp", "udp", "smtp", "pop", "imap"),
    "request_body": ("dns",),
}


class Settings(Alerts, kw_only=True):
    id: str = ""
    paused: bool | UnsetType = UNSET


class MonitorSettings(Settings, kw_only=True):
    name: str | UnsetType = field(default=UNSET, name="pronounceable_name")
    url: Annotated[str, Meta(max_length=2048)] | UnsetType = UNSET
    monitor_type: MonitorType | UnsetType = UNSET
    check_frequency: Period | UnsetType = UNSET
    confirmation_period: Seconds | UnsetType = UNSET
    recovery_period: Seconds | UnsetType = UNSET
    request_timeout: Seconds | UnsetType = UNSET
    http_method: Annotated[str, Meta(pattern="(?i)^(get|head|post|put|patch)$")] | UnsetType = UNSET
    required_keyword: str | UnsetType | None = UNSET
    expected_status_codes: tuple[int, ...] | UnsetType = UNSET
    port: str | int | UnsetType | None = UNSET
    regions: tuple[Literal["us", "eu", "as", "au"], ...] | UnsetType | None = UNSET
    verify_ssl: bool | UnsetType = UNSET
    follow_redirects: bool | UnsetType = UNSET
    ssl_expiration: Literal[1, 2, 3, 7, 14, 30, 60] | UnsetType | None = UNSET
    domain_expiration: Literal[1, 2, 3, 7, 14, 30, 60] | UnsetType | None = UNSET
    request_body: str | UnsetType = UNSET
    request_headers: tuple[dict[str, str], ...] | UnsetType = UNSET


class HeartbeatSettings(Settings, kw_only=True):
    name: str | UnsetType = UNSET
    period: Period | UnsetType = UNSET
    grace: Seconds | UnsetType = UNSET


class Monitors(Paging, kw_only=True):
    url: str | None = None
    pronounceable_name: str | None = None


class Range(One, kw_only=True):
    since: str | None = field(default=None, name="from")
    to: str | None = None


class Ping(Struct):
    token: str
    outcome: Annotated[str, Meta(pattern=r"^(fail|[0-9]{1,3})$")] = "0"


_MONITOR_FIELDS = [(one.encode_name, one.name) for one in fields(MonitorSettings) if one.name != "id"]


def _common(watched: Watched) -> Json:
    return alerts_of(watched) | {
        "status": watched.status,
        "paused": watched.paused,
        "paused_at": stamp(watched.paused_us),
        "created_at": stamp(watched.created_us),
        "updated_at": stamp(watched.updated_us),
        "team_name": TEAM,
        "policy_id": None,
    }


def _monitor(ctx: Context, monitor: Monitor) -> Json:
    checked_us = watching.last_tick(monitor, monitor.check_frequency, monitor.paused_us or ctx.step.now)
    attributes = {shown: getattr(monitor, name) for shown, name in _MONITOR_FIELDS} | _common(monitor)
    attributes |= {
        "monitor_group_id": None,
        "last_checked_at": None if monitor.status == "pending" else stamp(checked_us),
    }
    return resource("monitor", monitor.id, attributes)


def _heartbeat(ctx: Context, heartbeat: Heartbeat) -> Json:
    url = f"{ctx.twin.origin}/api/v1/heartbeat/{heartbeat.token}"
    own = {"name": heartbeat.name, "url": url, "period": heartbeat.period, "grace": heartbeat.grace}
    return resource("heartbeat", heartbeat.id, own | _common(heartbeat) | {"heartbeat_group_id": None})


def _save(ctx: Context, watched: W) -> W:
    now = ctx.step.now
    if watched.paused != (watched.status == "paused"):
        status: Literal["paused", "pending"] = "paused" if watched.paused else "pending"
        watched = replace(watched, status=status, paused_us=now if watched.paused else None)
    watching.plan(ctx, watched)
    return ctx.step.put(replace(watched, updated_us=now))


def _set_monitor(ctx: Context, monitor: Monitor, args: MonitorSettings) -> Json:
    monitor = replace(monitor, **given(args, "id"))
    if not (address := re.fullmatch(r"(?:\w+://)?([\w.-]+)(?::\d+)?(?:[/?]\S*)?", monitor.url)):
        raise invalid("url", "is invalid") if monitor.url else invalid("url")
    for name, types in _NEEDS.items():
        if monitor.monitor_type in types and not getattr(monitor, name):
            raise invalid(name)
    monitor = replace(
        monitor,
        name=monitor.name or address[1],
        http_method=monitor.http_method.lower(),
        port=str(monitor.port) if monitor.port else None,
        turning_us=None if monitor.paused else monitor.turning_us,
    )
    return _monitor(ctx, _save(ctx, monitor))


def _set_heartbeat(ctx: Context, old: Heartbeat, args: HeartbeatSettings) -> Json:
    heartbeat = replace(old, **given(args, "id"))
    if not heartbeat.name:
        raise invalid("name")
    return _heartbeat(
        ctx, _save(ctx, replace(heartbeat, last_beat_us=None) if heartbeat.paused else heartbeat)
    )


def _delete(ctx: Context, watched: Watched) -> None:
    for incident in ctx[Incident].find(("open", watched.id)):
        lifecycle.resolve(ctx, incident, "API")
    for row in ctx[Resource].find(watched.id):
        ctx.step.delete(row)
    ctx.step.cancel(f"better-stack/{watched.id}")
    ctx.step.delete(watched)


@api.read("monitor.list")
def list_monitors(ctx: Context, args: Monitors) -> Json:
    url, name = args.url or None, args.pronounceable_name or None
    found = selected(
        ctx, (url, name), Monitor, lambda one: url in (None, one.url) and name in (None, one.name)
    )
    return listing(ctx, "v2/monitors", args, found, _monitor)


@api.read("monitor.get")
def get_monitor(ctx: Context, args: One) -> Json:
    return {"data": _monitor(ctx, found(ctx, Monitor, args.id))}


@api.write("monitor.create", gaps=_MONITOR_GAPS)
def create_monitor(ctx: Context, args: MonitorSettings) -> Reply:
    blank = Monitor(id=next_id(ctx), name="", url="", created_us=ctx.step.now, updated_us=0)
    return created(_set_monitor(ctx, blank, args))


@api.write("monitor.update", gaps=_MONITOR_GAPS)
def update_monitor(ctx: Context, args: MonitorSettings) -> Json:
    return {"data": _set_monitor(ctx, found(ctx, Monitor, args.id), args)}


@api.write("monitor.delete")
def delete_monitor(ctx: Context, args: One) -> None:
    _delete(ctx, found(ctx, Monitor, args.id))


@api.read("monitor.sla")
def availability(ctx: Context, args: Range) -> Json:
    monitor, now = found(ctx, Monitor, args.id), ctx.step.now
    first = parse_iso(args.since) if args.since else monitor.created_us
    last = parse_iso(args.to) if args.to else now
    if first is None or last is None or first > now or last + DAY <= first:
        raise ApiError("invalid_range", 400, message="The data range is invalid.")
    first, last = max(first, monitor.created_us), min(last + DAY, now)
    spans = (
        min(one.resolved_us or now, last) - max(one.started_us, first)
        for one in ctx[Incident].find(monitor.id)
    )
    lengths = [span // SECOND for span in spans if span >= 0]
    summary = {
        "availability": round(100 - 100 * sum(lengths) * SECOND / max(last - first, SECOND), 4),
        "total_downtime": sum(lengths),
        "number_of_incidents": len(lengths),
        "longest_incident": max(lengths, default=0),
        "average_incident": sum(lengths) // max(len(lengths), 1),
    }
    return {"data": resource("monitor_sla", monitor.id, summary)}


@api.read("heartbeat.list", gaps=["name"])
def list_heartbeats(ctx: Context, args: Paging) -> Json:
    heartbeats = selected(ctx, None, Heartbeat, bool)
    return listing(ctx, "v2/heartbeats", args, heartbeats, _heartbeat)


@api.read("heartbeat.get")
def get_heartbeat(ctx: Context, args: One) -> Json:
    return {"data": _heartbeat(ctx, found(ctx, Heartbeat, args.id))}


def blank_heartbeat(ctx: Context) -> Heartbeat:
    token, now = new_id(ctx.step, Heartbeat.kind, 24), ctx.step.now
    return Heartbeat(id=next_id(ctx), name="", token=token, created_us=now, updated_us=now)


@api.write("heartbeat.create", gaps=_HEARTBEAT_GAPS)
def create_heartbeat(ctx: Context, args: HeartbeatSettings) -> Reply:
    return created(_set_heartbeat(ctx, blank_heartbeat(ctx), args))


@api.write("heartbeat.update", gaps=_HEARTBEAT_GAPS)
def update_heartbeat(ctx: Context, args: HeartbeatSettings) -> Json:
    return {"data": _set_heartbeat(ctx, found(ctx, Heartbeat, args.id), args)}


@api.write("heartbeat.delete")
def delete_heartbeat(ctx: Context, args: One) -> None:
    _delete(ctx, found(ctx, Heartbeat, args.id))


api.public.add("heartbeat.ping")


@api.write("heartbeat.ping", raw=True)
def ping(ctx: Context, args: Ping) -> Reply:
    if (heartbeat := ctx[Heartbeat].first(args.token)) is None:
        raise ApiError("not_found", 404, message="Heartbeat not found")
    if not heartbeat.paused and args.outcome.strip("0"):
        watching.fail(ctx, heartbeat, "Reported failure")
    elif not heartbeat.paused:
        watching.recover(ctx, replace(heartbeat, last_beat_us=ctx.step.now))
        watching.plan(ctx, ctx[Heartbeat][heartbeat.id])
    return Reply(b"", 200, "text/plain")
