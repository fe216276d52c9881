"""The package `pagerduty-mcp`, with its write tools enabled. The hosted server reuses these functions."""

from pathlib import Path

from ancha.spec.times import DAY, SECOND, format_timestamp
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.mcp.schemas import Json
from ancha.twins.kit.mcp.use import Use, only
from ancha.twins.kit.wire import encode_json
from ancha.twins.pagerduty.mcp.base import MOST, PagerDutyServer, gather, one, several


class LocalServer(PagerDutyServer):
    name = "pagerduty-local"
    source = "The tools that pagerduty-mcp 1.1.0 lists, read on 2027-01-02."
    certainty = "verified"
    is_complete = True


server = LocalServer()
server.lacks(Path(__file__).with_name("lacking.txt"))

_SPAN = "since:date-time until:date-time"
_REFERENCE = "{id! summary}"
_WEEK_US = 7 * DAY


def _getter(name: str, about: str, parameters: str, path: str, key: str, kind: str) -> None:
    server.forward(name, about, parameters, f"GET {path}", lambda result: one(kind, result[key]))


def _lister(name: str, about: str, parameters: str, path: str, kind: str, usual: int = MOST) -> None:
    async def run(use: Use) -> object:
        filters = (field for field in use.args if field != "action" and f"{{{field}}}" not in path)
        return several(kind, await gather(use, path, use.pick(" ".join(filters)), usual))

    server.tool(about, parameters, reads=f"GET {path}", name=name)(run)


def _flatten(use: Use) -> None:
    use.args |= use.args.pop("query_model", {})


_CHANGES = (
    f"{_SPAN} limit:integer=100 offset:integer total:boolean team_ids:[string] integration_ids:[string]"
)
_ALERTS = "/incidents/{incident_id}/alerts"
_POLICIES = "query user_ids:[string] team_ids:[string] include:[string] limit:integer"
# fmt: off
_getter("get_user_data", "Get the user that you act as.", "", "/users/me", "user", "User")
_getter("get_service", "Get one service.", "service_id!", "/services/{service_id}", "service", "Service")
_getter("get_alert_from_incident", "Get one of an incident's alerts.", "incident_id! alert_id!",
        _ALERTS + "/{alert_id}", "alert", "Alert")
_getter("get_change_event", "Get one change event.", "change_event_id!",
        "/change_events/{change_event_id}", "change_event", "ChangeEvent")
_getter("get_log_entry", "Get one entry of an incident's timeline.", "log_entry_id!",
        "/log_entries/{log_entry_id}", "log_entry", "LogEntry")
_getter("get_escalation_policy", "Get one escalation policy, with its levels.", "policy_id!",
        "/escalation_policies/{policy_id}", "escalation_policy", "EscalationPolicy")
_lister("list_users", "List users.", "query teams_ids:[string] limit:integer=100", "/users", "User")
_lister("list_services", "List services.", "query teams_ids:[string] limit:integer", "/services", "Service")
_lister("list_alerts_from_incident", "List the alerts that make up an incident.",
        "incident_id! limit:integer=100 offset:integer=0", _ALERTS, "Alert")
_lister("list_incident_notes", "List an incident's notes.", "incident_id!",
        "/incidents/{incident_id}/notes", "IncidentNote")
_lister("list_change_events", "List change events, such as deploys.", _CHANGES,
        "/change_events", "ChangeEvent", 100)
_lister("list_service_change_events", "List one service's change events, such as deploys.",
        f"service_id! {_CHANGES}", "/services/{service_id}/change_events", "ChangeEvent", 100)
_lister("list_escalation_policies", "List escalation policies.", _POLICIES,
        "/escalation_policies", "EscalationPolicy")
_lister("list_schedule_users", "List the users in a schedule.", "schedule_id!",
        "/schedules/{schedule_id}/users", "User")
_lister("list_teams", "List teams.", "scope query limit:integer", "/teams", "Team")
# fmt: on


@server.tool("List the priorities that an incident can have.", reads="GET /priorities")
async def list_priorities(use: Use) -> object:
    return encode_json(several("PriorityReference", await gather(use, "/priorities", {}))).decode()


@server.tool(
    "List incidents, by status, urgency or time.",
    f"request_scope statuses:[string] {_SPAN} urgencies:[string] priorities:[string] limit:integer",
    reads="GET /incidents",
    gaps="priorities",
)
async def list_incidents(use: Use) -> object:
    args = use.pick("statuses since until urgencies service_ids team_ids")
    if use.args.get("request_scope") == "assigned":
        args["user_ids"] = [use.user]
    # With `teams` the package filters by the user's teams. There are none, which filters nothing.
    return several("Incident", await gather(use, "/incidents", args))


@server.tool(
    "Get one incident: its status, service and assignees.",
    "incident_id! query_model:{include:[string] .}",
    reads="GET /incidents/{incident_id}",
)
async def get_incident(use: Use) -> object:
    _flatten(use)
    return one("Incident", (await use.call("GET /incidents/{incident_id}", use.pick("include")))["incident"])


@server.tool(
    "Open an incident on a service, which pages whoever is on call for it.",
    f"incident!:{{title! service!:{_REFERENCE} urgency:high|low=high body:{{details!}} "
    f"assignments:[{{assignee!:{_REFERENCE}}}]}}",
    writes="POST /incidents",
)
async def create_incident(use: Use) -> object:
    given = use.args["incident"]
    incident = only(given, "title urgency?") | {"type": "incident"}
    incident["service"] = {"id": given["service"]["id"], "type": "service_reference"}
    if "body" in given:
        incident["body"] = {"type": "incident_body", "details": given["body"]["details"]}
    if given.get("assignments"):
        incident["assignments"] = [_assignment(each["assignee"]) for each in given["assignments"]]
    return one("Incident", (await use.call("POST /incidents", {"incident": incident}))["incident"])


def _assignment(user: Json) -> Json:
    return {"assignee": {"id": user.get("id"), "type": "user_reference"}}


@server.tool(
    "Acknowledge, resolve, reassign or escalate incidents, or change their urgency.",
    f"manage_request!:{{incident_ids!:[string] assignement:{_REFERENCE} status:acknowledged|resolved "
    "urgency:high|low escalation_level:integer}",  # the package spells it so
    writes="PUT /incidents",
)
async def manage_incidents(use: Use) -> object:
    return await change_incidents(use, "assignement")


async def change_incidents(use: Use, assignee_field: str) -> object:
    """Each kind of change is a call of its own, in the package's order."""
    asked, incidents = use.args["manage_request"], []
    changes = only(asked, "status? urgency?")
    if assignee := asked.get(assignee_field):
        changes["assignments"] = [_assignment(assignee)]
    for field, value in (changes | only(asked, "escalation_level?")).items():
        each = [{"id": id, "type": "incident_reference", field: value} for id in asked["incident_ids"]]
        incidents = (await use.call("PUT /incidents", {"incidents": each}))["incidents"]
    return several("Incident", incidents)


RESPONDERS = """
    incident_id! request!:{message! responder_request_targets!:[{
        responder_request_target!:{id! type!:user_reference|escalation_policy_reference}}]}
"""
_RESPONDERS, _NOTES = (
    "POST /incidents/{incident_id}/responder_requests",
    "POST /incidents/{incident_id}/notes",
)


@server.tool(
    "Page more people, or another escalation policy, into an incident.", RESPONDERS, writes=_RESPONDERS
)
async def add_responders(use: Use) -> object:
    args = only(use.args["request"], "message responder_request_targets") | {"requester_id": use.user}
    made = (await use.call(_RESPONDERS, args))["responder_request"]
    return only(made, "requester requested_at message responder_request_targets")


@server.tool("Add a note to an incident.", "incident_id! note!", writes=_NOTES)
async def add_note_to_incident(use: Use) -> object:
    return one("IncidentNote", (await use.call(_NOTES, {"note": {"content": use.args["note"]}}))["note"])


@server.tool(
    "List who is on call, now or in a span of time.",
    "time_zone user_ids:[string] escalation_policy_ids:[string] schedule_ids:[string] service_ids:[string] "
    f"{_SPAN} earliest:boolean=true limit:integer",
    reads="GET /oncalls",
)
async def list_oncalls(use: Use) -> object:
    args = use.pick("time_zone user_ids escalation_policy_ids schedule_ids since until earliest")
    for id in use.args.get("service_ids", ()):
        policy = (await use.call("GET /services/{id}", id=id))["service"]["escalation_policy"]
        args["escalation_policy_ids"] = [*args.get("escalation_policy_ids", ()), policy["id"]]
    return several("Oncall", await gather(use, "/oncalls", args))


@server.tool(
    "List what has happened to incidents: triggers, acknowledgements, escalations. By default, for a week.",
    f"query_model:{{{_SPAN} limit:integer(1,1000)=100 offset:integer(0,)=0 is_overview:boolean "
    "include:[string] team_ids:[string] time_zone total:boolean .}",
    reads="GET /log_entries",
)
async def list_log_entries(use: Use) -> object:
    _flatten(use)
    args = use.pick("since until is_overview include team_ids time_zone total")
    if not {"since", "until"} <= args.keys():
        now_us = await use.inside.now_us()
        args = {
            "since": format_timestamp(now_us - _WEEK_US),
            "until": format_timestamp(now_us + SECOND),
        } | args
    return several("LogEntry", await gather(use, "/log_entries", args, 100))


@server.tool(
    "List on-call schedules.",
    "query_model!:{query team_ids:[string] user_ids:[string] include:[string] limit:integer(1,100)=20 .} "
    "enrich:boolean=true",
    reads="GET /schedules",
)
async def list_schedules(use: Use) -> object:
    """Every schedule of the twin's is built of layers, so there are none to ask the v3 API for."""
    _flatten(use)
    if use.args.get("user_ids"):
        raise Gap("the parameter `user_ids`")
    found = await gather(use, "/schedules", use.pick("query team_ids include"))
    shown = [only(each, "id name time_zone html_url summary") | {"kind": "layer_based"} for each in found]
    sources = [{"api": api, "status": "ok", "count": n} for api, n in (("v2", len(shown)), ("v3", 0))]
    return {"response": shown, "sources": sources, "degraded": False}


@server.tool(
    "Get one on-call schedule, with its layers.",
    "schedule_id! kind:layer_based|shift_based",
    reads="GET /schedules/{schedule_id}",
)
async def get_schedule(use: Use) -> object:
    version = "/v3" if use.args.get("kind") == "shift_based" else ""
    return (await use.call(f"GET {version}/schedules/{{schedule_id}}"))["schedule"] | {"kind": "layer_based"}


OVERRIDES = "schedule_id! override_request!:{overrides!:[{start!:date-time end!:date-time user_id!}]}"
_OVERRIDES = "POST /schedules/{schedule_id}/overrides"


@server.tool(
    "Put somebody else on call in a schedule, for a span of time.",
    OVERRIDES,
    writes=_OVERRIDES,
)
async def create_schedule_override(use: Use) -> object:
    overrides = [
        only(each, "start end") | {"user": {"id": each["user_id"], "type": "user_reference"}}
        for each in use.args["override_request"]["overrides"]
    ]
    return await use.call(_OVERRIDES, {"overrides": overrides})
