"""Events v2, by which monitors open and close alerts and pipelines tell of changes."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert, to_builtins

from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply
from ancha.twins.pagerduty import lifecycle
from ancha.twins.pagerduty.api import Filled, api, invalid, new_id, parse_time
from ancha.twins.pagerduty.records import Alert, ChangeEvent, Incident, Service, Severity

EventAction = Literal["trigger", "acknowledge", "resolve"]

_MAX_SUMMARY = 1_024


def receive(
    ctx: Context,
    service: Service | str,
    action: EventAction,
    dedup_key: str | None,
    summary: str = "",
    details: Any = None,
    **alert_fields: Any,
) -> str:
    """Take in an event for a service, or its ref or id, and return the dedup key.

    `ctx.user` is "" for the integration itself. An acknowledge or a resolve that matches no open
    alert is dropped, and a trigger that matches one adds only a log entry.
    """
    service = ctx.named(Service, service) if isinstance(service, str) else service
    summary = summary[:_MAX_SUMMARY]
    if (alert := ctx[Alert].first(("triggered", service.id, dedup_key))) is None:
        if action != "trigger":
            return dedup_key or ""
        incident = lifecycle.open_incident(ctx, service, summary, dedup_key, details=details)
        add_alert(ctx, incident, **alert_fields)
        return incident.dedup_key
    if action == "trigger":
        lifecycle.log_trigger(ctx, ctx[Incident][alert.incident], summary, details)
    elif action == "acknowledge":
        lifecycle.acknowledge(ctx, ctx[Incident][alert.incident])
    else:
        lifecycle.resolve_alert(ctx, alert)
    return alert.dedup_key


def add_alert(ctx: Context, incident: Incident, **fields: Any) -> None:
    """The alert that has just opened an incident."""
    alert = Alert(
        id=new_id(ctx, "Q"),
        service=incident.service,
        incident=incident.id,
        dedup_key=incident.dedup_key,
        summary=incident.title,
        details=incident.details,
        at_us=ctx.step.now,
        **fields,
    )
    ctx.step.put(alert, incidental=True)


class Link(Struct, omit_defaults=True):
    href: str
    text: str | None = None


class Image(Struct, omit_defaults=True):
    src: str
    href: str | None = None
    alt: str | None = None


class Payload(Struct):
    summary: Filled
    source: Filled
    severity: Severity
    custom_details: Any = None


class Event(Struct, kw_only=True):
    service: str  # in place of the routing key
    event_action: EventAction
    dedup_key: Annotated[str, Meta(max_length=255)] | None = None
    payload: Any = None  # only a trigger's is read
    links: list[Link] | None = None
    images: list[Image] | None = None


class Change(Struct):
    summary: Filled
    source: str | None = None
    timestamp: str | None = None
    custom_details: dict[str, Any] | None = None


class ChangeSent(Struct, kw_only=True):
    service: str
    payload: Change
    links: list[Link] | None = None


@api.write("createV2Event")
def enqueue(ctx: Context, event: Event) -> Reply:
    if event.event_action == "trigger":
        try:
            payload = convert(event.payload, Payload)
        except ValidationError as error:
            raise invalid(f"'payload' is invalid: {error}") from None
        contexts = [{"type": "link"} | to_builtins(link) for link in event.links or ()]
        contexts += [{"type": "image"} | to_builtins(image) for image in event.images or ()]
        more = {"severity": payload.severity, "source": payload.source, "contexts": tuple(contexts)}
        key = receive(
            ctx, event.service, "trigger", event.dedup_key, payload.summary, payload.custom_details, **more
        )
    elif event.dedup_key:
        key = receive(ctx, event.service, event.event_action, event.dedup_key)
    else:
        raise invalid("'dedup_key' is missing or blank")
    return json_reply({"status": "success", "message": "Event processed", "dedup_key": key}, 202)


@api.write("createV2ChangeEvent")
def enqueue_change(ctx: Context, sent: ChangeSent) -> Reply:
    change = sent.payload
    record = ChangeEvent(
        id=new_id(ctx),
        service=sent.service,
        summary=change.summary[:_MAX_SUMMARY],
        source=change.source or "",
        details=change.custom_details or {},
        links=tuple(to_builtins(sent.links or [])),
        # The Python SDK can write a time with both an offset and a Z.
        at_us=parse_time(change.timestamp.removesuffix("Z")) if change.timestamp else ctx.step.now,
    )
    ctx.step.put(record)
    return json_reply({"status": "success", "message": "Change event processed"}, 202)
