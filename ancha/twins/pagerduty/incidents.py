"""The REST operations on incidents."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import replace

from ancha.spec.times import DAY, SECOND
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply
from ancha.twins.pagerduty import lifecycle
from ancha.twins.pagerduty.api import (
    PRIORITIES,
    Dated,
    Filled,
    Json,
    One,
    Reference,
    api,
    find,
    invalid,
    lookup,
    refuse,
)
from ancha.twins.pagerduty.lifecycle import Assignment
from ancha.twins.pagerduty.oncall import next_level
from ancha.twins.pagerduty.records import Alert, Incident, Policy, Service, Status, Urgency, User
from ancha.twins.pagerduty.views import View

_MAX_BULK = 250
_ORDERS: dict[str, Callable[[Incident], int]] = {
    "incident_number": lambda incident: incident.number,
    "created_at": lambda incident: incident.number,
    "resolved_at": lambda incident: incident.status_us if incident.status == "resolved" else 0,
    "urgency": lambda incident: incident.urgency == "high",
}


class Write(Struct, kw_only=True):
    sender: str = field(default="", name="From")  # the header

    def check(self, ctx: Context) -> None:
        """The key is a user's own, so `From` may be left out, and does not change who acts."""
        if self.sender and not ctx[User].ids(("email", self.sender.lower())):
            raise refuse(1008, "Requester User Not Found", "From must be the email address of a user.")


class OnOne(Write, kw_only=True):
    id: str

    def target(self, ctx: Context) -> Incident:
        self.check(ctx)
        return find(ctx, Incident, self.id)


def still_open(incident: Incident) -> Incident:
    if incident.status == "resolved":
        raise refuse(1001, "Incident Already Resolved")
    return incident


class Search(Dated, kw_only=True):
    date_range: Literal["all", ""] = ""
    incident_key: str = ""
    service_ids: frozenset[str] = frozenset()
    user_ids: frozenset[str] = frozenset()
    urgencies: frozenset[Urgency] = frozenset()
    statuses: frozenset[Status] = frozenset()
    sort_by: str | list[str] = ""

    def created(self, now_us: int) -> range:
        if self.date_range:
            return Dated().moments()
        moments = self.moments()
        if self.since and self.until and len(moments) > 185 * DAY:
            raise refuse(2005, "Invalid Query Date Range", "The range must not be longer than 6 months.")
        return moments if self.since else range(min(moments.stop, now_us) - 31 * DAY, moments.stop)


@api.read("listIncidents", gaps=("team_ids", "time_zone"))
def list_incidents(ctx: Context, args: Search) -> Json:
    created, key = args.created(ctx.step.now), args.incident_key
    keyed = {alert.incident for alert in ctx[Alert] if alert.dedup_key == key} if key else ()
    found = [
        one
        for one in ctx[Incident]
        if (not args.statuses or one.status in args.statuses)
        and one.at_us in created
        and (not args.service_ids or one.service in args.service_ids)
        and (not args.urgencies or one.urgency in args.urgencies)
        and (not args.user_ids or (one.status != "resolved" and not args.user_ids.isdisjoint(one.assignees)))
        and (not key or one.dedup_key == key or one.id in keyed)
    ]
    orders = args.sort_by if isinstance(args.sort_by, str) else ",".join(args.sort_by)
    for order in reversed(orders.split(",", 1) if orders else []):
        name, _, direction = order.strip().lower().partition(":")
        if name not in _ORDERS or direction not in ("", "asc", "desc"):
            raise invalid(f"Sort by must be one or two of {', '.join(_ORDERS)}, with :asc or :desc.")
        found.sort(key=_ORDERS[name], reverse=direction == "desc")
    return args.page("incidents", found, View(ctx, args.include).incident)


@api.read("getIncident")
def get_incident(ctx: Context, args: One) -> Json:
    """An incident's number does as well as its id."""
    ids, is_number = ctx[Incident].ids(), args.id.isdecimal() and len(args.id) < 10
    id = ids[int(args.id) - 1] if is_number and 0 < int(args.id) <= len(ids) else args.id
    return {"incident": View(ctx, args.include).incident(find(ctx, Incident, id))}


class Assigned(Struct):
    assignee: Reference


class Fields(Struct, kw_only=True):
    """What can be given both when an incident is created and when it is updated."""

    priority: Reference | str | UnsetType | None = UNSET
    urgency: Urgency | None = None
    assignments: list[Assigned] | None = None
    escalation_policy: Reference | None = None
    conference_bridge: dict[str, str | None] | None = None
    incident_type: dict[str, Any] | None = None

    def plain(self) -> dict[str, Any]:
        """Those that are fields of the record too."""
        if self.incident_type and self.incident_type.get("name") != "incident_default":
            raise Gap("the parameter `incident_type`")
        bridge = {key: text for key, text in (self.conference_bridge or {}).items() if text}
        fields: dict[str, Any] = {"urgency": self.urgency, "conference_bridge": bridge}
        fields = {name: value for name, value in fields.items() if value}
        if self.priority is None:
            return fields | {"priority": None}
        if self.priority is UNSET:
            return fields
        given = self.priority if isinstance(self.priority, str) else self.priority.id
        if (name := next((name for name, id in PRIORITIES.items() if given in (name, id)), None)) is None:
            raise refuse(1020, "Invalid Priority")
        return fields | {"priority": name}

    def users(self, ctx: Context) -> tuple[str, ...]:
        ids = tuple(dict.fromkeys(one.assignee.id for one in self.assignments or ()))
        if not all(lookup(ctx, User, id) for id in ids):
            raise refuse(1007, "Assigned To User Not Found")
        return ids


def first_on_call(ctx: Context, policy_id: str) -> Assignment:
    if (policy := ctx[Policy].get(policy_id)) is None:
        raise refuse(1014, "Escalation Policy Not Found")
    if not (to := next_level(ctx, policy))[1]:
        raise refuse(1015, "Escalation Policy Has No User On Call")
    return to


class Body(Struct):
    details: Any = None


class New(Fields, kw_only=True):
    title: Filled
    service: Reference
    body: Body | None = None
    incident_key: Annotated[str, Meta(max_length=255)] | None = None


class Create(Write, kw_only=True):
    incident: New


@api.write("createIncident")
def create_incident(ctx: Context, args: Create) -> Reply:
    args.check(ctx)
    new = args.incident
    if (service := ctx[Service].get(new.service.id)) is None:
        raise invalid("Service not found.")
    if new.assignments and new.escalation_policy:
        raise invalid("Assignments cannot be given together with an escalation policy.")
    if ctx[Incident].ids(("open", service.id, new.incident_key)):
        why = "Open incident with matching dedup key already exists on this service"
        raise refuse(2002, "Arguments Caused Error", why)
    policy = new.escalation_policy.id if new.escalation_policy else service.escalation_policy
    to = (0, new.users(ctx)) if new.assignments else first_on_call(ctx, policy)
    fields = new.plain() | {"escalation_policy": policy, "details": new.body and new.body.details}
    incident = lifecycle.open_incident(ctx, service, new.title, new.incident_key, to, **fields)
    return json_reply({"incident": View(ctx).incident(incident)}, 201)


class Change(Fields, kw_only=True):
    id: str = ""
    status: Status | None = None
    resolution: str | None = None
    title: Filled | None = None
    escalation_level: int | None = None
    service: Reference | None = None


class Update(OnOne, kw_only=True):
    incident: Change


class UpdateMany(Write, kw_only=True):
    incidents: list[Change]


@api.write("updateIncident")
def update_incident(ctx: Context, args: Update) -> Json:
    return {"incident": View(ctx).incident(_update(ctx, args.target(ctx), args.incident))}


@api.write("updateIncidents")
def update_incidents(ctx: Context, args: UpdateMany) -> Json:
    args.check(ctx)
    if len(args.incidents) > _MAX_BULK:
        raise refuse(2001, "Request Entity Too Large", f"Update at most {_MAX_BULK} at a time.", status=413)
    updated = [_update(ctx, find(ctx, Incident, change.id), change) for change in args.incidents]
    return {"incidents": list(map(View(ctx).incident, updated))}


def _update(ctx: Context, old: Incident, change: Change) -> Incident:
    """Clients send back whole incidents, so a field that says what is already so changes nothing."""
    if change.service and change.service.id != old.service:
        raise Gap("the parameter `service`")
    incident = lifecycle.save(ctx, old, title=change.title or old.title, **change.plain())
    if incident.urgency != old.urgency:
        lifecycle.log(ctx, incident, "urgency_change", f"Urgency set to {incident.urgency}.")
        if incident.status == "triggered":
            incident = lifecycle.save(ctx, incident, due_us=lifecycle.escalates_at(ctx, incident))
    if incident.priority != old.priority:
        lifecycle.tell(ctx, incident, "priority_updated")
    if old.status == "resolved" and change.status in ("triggered", "acknowledged"):
        return _reopen(ctx, incident, change)
    incident = _hand_over(ctx, incident, change)
    if change.status == "resolved":
        return lifecycle.resolve(ctx, incident, change.resolution or "")
    if change.status == "acknowledged":
        return lifecycle.acknowledge(ctx, incident)
    if change.status == "triggered" and incident.status == "acknowledged":
        return lifecycle.unacknowledge(ctx, incident)
    return incident


def _hand_over(ctx: Context, incident: Incident, change: Change) -> Incident:
    users, policy = change.users(ctx), change.escalation_policy
    if users and set(users) != set(incident.assignees):
        return lifecycle.assign(ctx, still_open(incident), (0, users), "reassigned")
    gives_back = incident.level != 1 and change.assignments is None  # to the top of the same policy
    if policy and (policy.id != incident.escalation_policy or gives_back):
        to = first_on_call(ctx, policy.id)
        incident = lifecycle.assign(ctx, still_open(incident), to, "delegated", escalation_policy=policy.id)
    if (level := change.escalation_level) is None or level == incident.level:
        return incident
    to = next_level(ctx, ctx[Policy][incident.escalation_policy], level - 1) if level > 0 else (0, ())
    if not to[1]:
        raise refuse(1006, "Cannot Escalate", "Nobody is on call at that level or above it.")
    return lifecycle.assign(ctx, still_open(incident), to, "escalated")


def _reopen(ctx: Context, incident: Incident, change: Change) -> Incident:
    if incident.merged_into:
        raise refuse(1019, "Incident Already Merged")
    policy = change.escalation_policy.id if change.escalation_policy else incident.escalation_policy
    users = (ctx.user,) if change.status == "acknowledged" else change.users(ctx)
    if users:
        incident = lifecycle.assign(ctx, incident, (0, users), "reopened")
    else:
        to = first_on_call(ctx, policy)
        incident = lifecycle.assign(ctx, incident, to, "reopened", escalation_policy=policy)
    return lifecycle.acknowledge(ctx, incident) if change.status == "acknowledged" else incident


class Snooze(OnOne, kw_only=True):
    duration: int


@api.write("createIncidentSnooze")
def snooze(ctx: Context, args: Snooze) -> Reply:
    incident = still_open(args.target(ctx))
    if incident.status != "acknowledged":
        raise refuse(1012, "Incident is not Acknowledged")
    if not 0 < args.duration * SECOND <= 7 * DAY:
        raise refuse(1013, "Snooze Duration is Invalid")
    incident = lifecycle.save(ctx, incident, due_us=ctx.step.now + args.duration * SECOND)
    summary = f"Snoozed by {lifecycle.names(ctx, [ctx.user])}."
    lifecycle.log(ctx, incident, "snooze", summary, duration=args.duration)
    return json_reply({"incident": View(ctx).incident(incident)}, 201)


class Merge(OnOne, kw_only=True):
    source_incidents: Annotated[list[Reference], Meta(min_length=1)]


@api.write("mergeIncidents")
def merge(ctx: Context, args: Merge) -> Json:
    target = still_open(args.target(ctx))
    for id in dict.fromkeys(source.id for source in args.source_incidents):
        if id == target.id:
            raise invalid("An incident cannot be merged into itself.")
        source = still_open(find(ctx, Incident, id))
        for alert in ctx[Alert].find(id):
            ctx.step.put(replace(alert, incident=target.id), incidental=True)
        lifecycle.resolve(ctx, source, merged_into=target.id)
    return {"incident": View(ctx).link(target.id)}
