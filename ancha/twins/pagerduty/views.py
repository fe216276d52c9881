"""Records as the REST API shows them."""

from collections.abc import Callable, Sequence
from typing import Any

from ancha.kernel.records import Record
from ancha.spec.times import MINUTE
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.operations import Context
from ancha.twins.pagerduty.api import PRIORITIES, Json, stamp, twin_of
from ancha.twins.pagerduty.records import (
    Alert,
    ChangeEvent,
    Incident,
    LogEntry,
    Note,
    Policy,
    ResponderRequest,
    Schedule,
    Service,
    User,
)

SITE = "https://acme.pagerduty.com"

_INTEGRATION = "events_api_v2_inbound_integration"
_PATHS: dict[type[Record], str] = {
    User: "users",
    Service: "services",
    Policy: "escalation_policies",
    Schedule: "schedules",
    Incident: "incidents",
    Alert: "alerts",
    LogEntry: "log_entries",
    ChangeEvent: "change_events",
}
_NOT_KEPT = (
    *("contact_methods", "notification_rules", "subdomains", "calendar_urls", "custom_fields"),
    *("auto_pause_notifications_parameters", "escalation_rule_assignment_strategies"),
)


def _avatar(user: str) -> str:
    return f"{SITE}/users/{user}/avatar.png"


class View:
    """What `include` names is shown whole, and everything else that is linked as a reference."""

    def __init__(self, ctx: Context, include: Sequence[str] = ()) -> None:
        self.ctx, self.include = ctx, include
        for name in include:
            if name in _NOT_KEPT:
                raise Gap(f"`include[]={name}`")

    def head(self, record: Record, suffix: str = "") -> Json:
        path = f"/{_PATHS[type(record)]}/{record.id}"
        prefix = f"{record.type}_" if isinstance(record, LogEntry) else ""
        return {
            "id": record.id,
            "type": prefix + record.kind.removeprefix("pagerduty.") + suffix,
            "summary": record.summary if isinstance(record, LogEntry) else record.label(),
            "self": self.ctx.twin.origin + path,
            "html_url": SITE + path,
        }

    def link(self, id: str, *included_by: str) -> Json:
        """Ids are unique across kinds, so one alone says what is meant."""
        record = next(found for kind in _PATHS if (found := self.ctx[kind].get(id)))
        if self.include and any(name in self.include for name in included_by):
            show: Callable[[Any], Json] = getattr(View(self.ctx), record.kind.removeprefix("pagerduty."))
            return show(record)
        return self.head(record, "_reference")

    def user(self, user: User) -> Json:
        return self.head(user) | {
            "name": user.name,
            "email": user.email,
            "time_zone": "UTC",
            "color": "green",
            "role": "user",
            "description": None,
            "job_title": "",
            "avatar_url": _avatar(user.id),
            "invitation_sent": False,
            "created_via_sso": False,
            "teams": [],
            "contact_methods": [],
            "notification_rules": [],
        }

    def priority(self, name: str, suffix: str = "") -> Json:
        head = {"id": PRIORITIES[name], "type": f"priority{suffix}", "summary": name, "html_url": None}
        head["self"] = f"{self.ctx.twin.origin}/priorities/{PRIORITIES[name]}"
        return head if suffix else head | {"name": name, "description": ""}

    def service(self, service: Service) -> Json:
        incidents = self.ctx[Incident]
        states = (("triggered", "critical"), ("acknowledged", "warning"))
        ids = incidents.ids(service.id)
        return self.head(service) | {
            "name": service.name,
            "description": service.description,
            "created_at": stamp(service.at_us),
            "status": next(
                (word for status, word in states if incidents.ids((service.id, status))), "active"
            ),
            "last_incident_timestamp": stamp(incidents[ids[-1]].at_us) if ids else None,
            "auto_resolve_timeout": None,
            "acknowledgement_timeout": None,
            "alert_creation": "create_alerts_and_incidents",
            "incident_urgency_rule": {"type": "constant", "urgency": "high"},
            "support_hours": None,
            "scheduled_actions": [],
            "escalation_policy": self.link(service.escalation_policy, "escalation_policies"),
            "integrations": [self.integration(service, whole="integrations" in self.include)],
            "teams": [],
        }

    def integration(self, service: Service, *, whole: bool = False) -> Json:
        path = f"/services/{service.id}/integrations/{service.integration}"
        head: Json = {
            "id": service.integration,
            "type": f"{_INTEGRATION}_reference",
            "summary": "Events API V2",
        }
        head |= {"self": self.ctx.twin.origin + path, "html_url": SITE + path}
        if not whole:
            return head
        return head | {
            "type": _INTEGRATION,
            "name": head["summary"],
            "service": self.link(service.id, "services"),
            "created_at": stamp(service.at_us),
            "integration_key": twin_of(self.ctx).routing_key(service.id),
        }

    def escalation_policy(self, policy: Policy) -> Json:
        rules = [
            {
                "id": level.id,
                "escalation_delay_in_minutes": level.after_us // MINUTE,
                "targets": [self.link(target, "targets") for target in level.targets],
            }
            for level in policy.levels
        ]
        return self.head(policy) | {
            "name": policy.name,
            "description": "",
            "num_loops": 0,
            "on_call_handoff_notifications": "if_has_services",
            "escalation_rules": rules,
            "services": [self.link(id, "services") for id in self.ctx[Service].ids(policy.id)],
            "teams": [],
        }

    def schedule(self, schedule: Schedule) -> Json:
        using = [p for p in self.ctx[Policy] if any(schedule.id in level.targets for level in p.levels)]
        return self.head(schedule) | {
            "name": schedule.name,
            "description": "",
            "time_zone": "UTC",
            "users": [self.link(id) for id in dict.fromkeys(entry.user for entry in schedule.entries)],
            "escalation_policies": [self.link(policy.id) for policy in using],
            "teams": [],
        }

    def incident(self, incident: Incident) -> Json:
        ctx, is_open = self.ctx, incident.status != "resolved"
        alerts = {state: len(ctx[Alert].ids((incident.id, state))) for state in ("triggered", "resolved")}
        requests = ctx[ResponderRequest].find(incident.id)
        shown = self.head(incident) | {
            "incident_number": incident.number,
            "title": incident.title,
            "description": incident.title,
            "status": incident.status,
            "urgency": incident.urgency,
            "priority": incident.priority and self.priority(incident.priority),
            "incident_key": incident.dedup_key,
            "incident_type": {"name": "incident_default"},
            "created_at": stamp(incident.at_us),
            "updated_at": stamp(incident.updated_us),
            "resolved_at": None if is_open else stamp(incident.status_us),
            "last_status_change_at": stamp(incident.status_us),
            "last_status_change_by": self.link(incident.status_by, "agents"),
            "service": self.link(incident.service, "services"),
            "escalation_policy": self.link(incident.escalation_policy, "escalation_policies"),
            "assigned_via": "escalation_policy" if incident.level else "direct_assignment",
            "assignments": [
                {"at": stamp(incident.assigned_us), "assignee": self.link(user, "assignees", "users")}
                for user in (incident.assignees if is_open else ())
            ],
            "acknowledgements": [
                {"at": stamp(one.at_us), "acknowledger": self.link(one.by, "acknowledgers")}
                for one in incident.acknowledgements
            ],
            "first_trigger_log_entry": self.link(
                ctx[LogEntry].ids(incident.id)[0], "first_trigger_log_entries"
            ),
            "alert_counts": alerts | {"all": sum(alerts.values())},
            "alert_grouping": None,
            "pending_actions": self._pending(incident),
            "is_mergeable": is_open,
            "resolve_reason": self.resolve_reason(incident),
            "incidents_responders": [self.responder(one, user) for one in requests for user in one.users],
            "responder_requests": [self.responder_request(one) for one in requests],
            "teams": [],
        }
        if incident.details is not None:
            shown["body"] = {"type": "incident_body", "details": incident.details}
        if incident.conference_bridge:
            shown["conference_bridge"] = incident.conference_bridge
        return shown

    def _pending(self, incident: Incident) -> list[Json]:
        if incident.due_us is None or not twin_of(self.ctx).is_animated:
            return []
        type = "escalate" if incident.status == "triggered" else "unacknowledge"
        return [{"type": type, "at": stamp(incident.due_us)}]

    def resolve_reason(self, incident: Incident) -> Json | None:
        if incident.merged_into is None:
            return None
        return {"type": "merge_resolve_reason", "incident": self.link(incident.merged_into)}

    def alert(self, alert: Alert) -> Json:
        common = {"summary": alert.summary, "severity": alert.severity, "source_origin": alert.source}
        details = {} if alert.details is None else alert.details
        return self.head(alert) | {
            "self": f"{self.ctx.twin.origin}/incidents/{alert.incident}/alerts/{alert.id}",
            "created_at": stamp(alert.at_us),
            "resolved_at": alert.resolved_us and stamp(alert.resolved_us),
            "status": alert.status,
            "alert_key": alert.dedup_key,
            "severity": alert.severity,
            "suppressed": False,
            "service": self.link(alert.service, "services"),
            "incident": self.link(alert.incident, "incidents"),
            "integration": self.integration(self.ctx[Service][alert.service]),
            "body": {
                "type": "alert_body",
                "contexts": alert.contexts,
                "details": details,
                "cef_details": common | {"dedup_key": alert.dedup_key, "details": details},
            },
        }

    def log_entry(self, entry: LogEntry) -> Json:
        shown = self.head(entry) | {
            "created_at": stamp(entry.at_us),
            "agent": self.link(entry.agent),
            "channel": entry.channel,
            "service": self.link(self.ctx[Incident][entry.incident].service, "services"),
            "incident": self.link(entry.incident, "incidents"),
            "contexts": [],
            "teams": [],
        }
        is_trigger = entry.type == "trigger"
        shown["event_details"] = (
            {"description": self.ctx[Incident][entry.incident].title} if is_trigger else {}
        )
        if entry.type == "notify":
            return shown | {"user": self.link(entry.users[0])}
        return shown | {"assignees": [self.link(user) for user in entry.users]} if entry.users else shown

    def note(self, note: Note) -> Json:
        return {
            "id": note.id,
            "user": self.link(note.author),
            "channel": {"summary": "The PagerDuty website or APIs"},
            "content": note.text,
            "created_at": stamp(note.at_us),
            "updated_at": stamp(note.at_us),
        }

    def _asking(self, request: ResponderRequest) -> Json:
        return {
            "incident": self.link(request.thread),
            "requester": self.link(request.author) | {"avatar_url": _avatar(request.author)},
            "requested_at": stamp(request.at_us),
            "message": request.text,
        }

    def responder(self, request: ResponderRequest, user: str) -> Json:
        who = self.link(user) | {"avatar_url": _avatar(user)}
        about = {"state": "pending", "user": who, "updated_at": stamp(request.at_us)}
        return self._asking(request) | about

    def responder_request(self, request: ResponderRequest) -> Json:
        targets = [
            {
                "id": id,
                "type": "user" if id in users else "escalation_policy",
                "incidents_responders": [self.responder(request, user) for user in users],
            }
            for id, users in request.targets.items()
        ]
        wrapped = [{"responder_request_target": target} for target in targets]
        return {"id": request.id, "responder_request_targets": wrapped} | self._asking(request)

    def change_event(self, change: ChangeEvent) -> Json:
        return self.head(change) | {
            "timestamp": stamp(change.at_us),
            "source": change.source,
            "services": [self.link(change.service)],
            "integration": self.integration(self.ctx[Service][change.service]),
            "custom_details": change.details,
            "links": change.links,
        }
