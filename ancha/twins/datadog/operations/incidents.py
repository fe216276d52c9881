"""Incidents: declaring, finding, changing and deleting them."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, field
from msgspec.structs import asdict, replace

from ancha.twins.datadog.api import (
    NO_CONTENT,
    Data,
    Filled,
    Json,
    Offset,
    T,
    api,
    find,
    iso,
    moment_us,
    new_id,
    present,
)
from ancha.twins.datadog.operations.incident_views import OWN_RELATIONSHIPS, facets, view
from ancha.twins.datadog.query.search import TEXT, matches, parse_search, terms
from ancha.twins.datadog.records import Incident, IncidentState, Severity
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply

_CHOICES = {"state": get_args(IncidentState), "severity": get_args(Severity)}
_TIMES = ("detected", "customer_impact_start", "customer_impact_end")
_FACETS = (TEXT, "title", "state", "severity", "customer_impacted", "public_id", "services", "teams")


class One(Struct, kw_only=True):
    incident_id: str = ""

    def incident(self, ctx: Context) -> Incident:
        numbered = next((one for one in ctx[Incident] if str(one.number) == self.incident_id), None)
        return numbered or find(ctx, Incident, self.incident_id)


class Field(Struct):
    type: Literal["dropdown", "textbox", "multiselect", "textarray", "metrictag", "autocomplete"] = "dropdown"
    value: str | list[str] | None = None


class Attributes(Struct):
    title: Filled | None = None
    customer_impacted: bool | None = None
    customer_impact_scope: str | None = None
    customer_impact_start: str | None = None
    customer_impact_end: str | None = None
    detected: str | None = None
    is_test: bool | None = None
    fields: dict[str, Field] = field(default_factory=dict)
    notification_handles: Any = None
    initial_cells: Any = None


class Edit(One, kw_only=True):
    data: Data[Attributes]


def _keep(ctx: Context, old: Incident, data: Data[Attributes]) -> Json:
    given, now_us = data.attributes, ctx.step.now
    linked = [link for name, link in data.relationships.items() if name not in OWN_RELATIONSHIPS]
    if given.notification_handles or any(isinstance(link, dict) and link.get("data") for link in linked):
        raise Gap("notification handles and relationships, such as a commander,")
    changes = present(title=given.title, customer_impacted=given.customer_impacted)
    for name in _CHOICES:
        if name in given.fields:
            if (value := given.fields[name].value) not in _CHOICES[name]:
                raise ApiError(f"The field {name} must be one of: {', '.join(_CHOICES[name])}")
            changes[name] = value
    fields = old.fields | {name: asdict(one) for name, one in given.fields.items() if name not in _CHOICES}
    details = old.details | {
        name: iso(moment_us(at, now_us)) for name in _TIMES if (at := getattr(given, name))
    }
    details |= present(
        customer_impact_scope=given.customer_impact_scope,
        is_test=given.is_test,
        initial_cells=given.initial_cells,
    )
    incident = replace(old, **changes, fields=fields, details=details, edited_us=now_us)
    if incident.customer_impacted and not details.get("customer_impact_scope"):
        raise ApiError("customer_impact_scope is required when customer_impacted is true")
    resolved_us = None if incident.state in ("active", "stable") else old.resolved_us or now_us
    return {"data": view(ctx.step.put(replace(incident, resolved_us=resolved_us)), now_us, with_users=True)}


@api.write("incidents.v2.CreateIncident")
def create(ctx: Context, args: Edit) -> Reply:
    if not args.data.attributes.title:
        raise ApiError("title is required")
    number, now_us = max((one.number for one in ctx[Incident]), default=0) + 1, ctx.step.now
    blank = Incident(id=new_id(ctx, Incident), number=number, title="", at_us=now_us, edited_us=now_us)
    return json_reply(_keep(ctx, blank, args.data), 201)


@api.write("incidents.v2.UpdateIncident", gaps=["include"])
def update(ctx: Context, args: Edit) -> Json:
    return _keep(ctx, args.incident(ctx), args.data)


@api.read("incidents.v2.GetIncident", gaps=["include"])
def get(ctx: Context, args: One) -> Json:
    return {"data": view(args.incident(ctx), ctx.step.now)}


@api.write("incidents.v2.DeleteIncident")
def delete(ctx: Context, args: One) -> Reply:
    ctx.step.delete(args.incident(ctx))
    return NO_CONTENT


class Listing(Offset, kw_only=True):
    size: Annotated[int, Meta(ge=1, le=100)] = field(default=10, name="page[size]")
    query: str = ""
    sort: Literal["created", "-created"] = "-created"

    def turn(self, found: Sequence[T]) -> tuple[Sequence[T], Json]:
        page = self.page(found, self.size)
        return page, {
            "pagination": {"offset": self.offset, "next_offset": self.offset + len(page), "size": len(page)}
        }


@api.read("incidents.v2.ListIncidents", gaps=["include"])
def list_incidents(ctx: Context, args: Listing) -> Json:
    page, meta = args.turn(list(ctx[Incident]))
    return {"data": [view(one, ctx.step.now) for one in page], "meta": meta}


def _values(one: Incident, name: str) -> list[Any]:
    if name in ("services", "teams"):
        value = one.fields.get(name, {}).get("value") or []
        return value if isinstance(value, list) else [value]
    return [getattr(one, {TEXT: "title", "public_id": "number"}.get(name, name))]


@api.read("incidents.v2.SearchIncidents", gaps=["include"])
def search(ctx: Context, args: Listing) -> Json:
    for term in terms(wanted := parse_search(args.query)):
        if term.field not in _FACETS:
            raise Gap(f"the search facet `{term.field}`")
    found = [
        view(one, ctx.step.now, with_users=True)
        for one in ctx[Incident]
        if matches(wanted, partial(_values, one))
    ]
    page, meta = args.turn(found if args.sort == "created" else found[::-1])
    results = {"facets": facets(found), "incidents": [{"data": one} for one in page], "total": len(found)}
    linked = {"incidents_relationship": {"data": [{"type": "incidents", "id": one["id"]} for one in page]}}
    data = {"type": "incidents_search_results", "attributes": results, "relationships": linked}
    return {"data": data, "included": page, "meta": meta}
