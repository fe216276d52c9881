"""V3 webhooks, as for a subscription to the whole account."""

from collections.abc import Collection
from typing import TYPE_CHECKING, cast
from uuid import UUID

from ancha.kernel.events import AGENT
from ancha.spec.times import SECOND, to_datetime
from ancha.twins.kit.operations import Context
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.pagerduty.api import Json, new_key, stamp
from ancha.twins.pagerduty.records import Incident, Service
from ancha.twins.pagerduty.views import View

if TYPE_CHECKING:
    from ancha.twins.pagerduty.twin import PagerDutyTwin


class PagerDutyDelivery(Delivery):
    """https://developer.pagerduty.com/docs/webhook-behavior"""

    timeout_s = 5
    retry_after_us = tuple(80 * SECOND * 2**doublings for doublings in range(4))  # 20 minutes in all

    def is_retried(self, status: int | None) -> bool:
        return not (status and 400 <= status < 500 and status != 429)

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        secret = cast("PagerDutyTwin", twin).webhook_secret
        return {
            "Content-Type": "application/json",
            "User-Agent": "PagerDuty-Webhook/V3.0",
            "X-PagerDuty-Signature": "v1=" + hmac_hex(secret, body),
            "X-Webhook-Id": webhook.id,
        }


def announce(ctx: Context, incident: Incident, event: str, data: Json, aimed_at: Collection[str]) -> None:
    """`aimed_at` are the users whom it pages or speaks to."""
    ctx.announce(lambda: [_webhook(ctx, incident, event, data, aimed_at)])


def changed(ctx: Context, incident: Incident, event: str, paged: Collection[str]) -> None:
    ctx.announce(lambda: [_webhook(ctx, incident, event, _incident(View(ctx), incident), paged)])


def _webhook(ctx: Context, incident: Incident, event: str, data: Json, aimed_at: Collection[str]) -> Webhook:
    id, type = str(UUID(new_key(ctx, "webhook"), version=4)), f"incident.{event}"
    payload = {
        "id": id,
        "event_type": type,
        "resource_type": "incident",
        "occurred_at": to_datetime(ctx.step.now).isoformat(timespec="milliseconds")[:23] + "Z",
        "agent": View(ctx).link(ctx.user) if ctx.user else None,
        "client": None,
        "data": data,
    }
    service = ctx[Service][incident.service].name
    return Webhook(
        tool="pagerduty",
        type=type,
        id=id,
        payload={"event": payload},
        summary=f"PagerDuty {type} on {service}: {' '.join(incident.label().split())} ({incident.id})",
        conversation=incident.id,
        # An on-call agent wakes for every new incident, even where the policy lists only people.
        addressed=ctx.step.actor != AGENT and (event == "triggered" or ctx.twin.bot in aimed_at),
    )


def _incident(view: View, incident: Incident) -> Json:
    head = view.head(incident)
    del head["summary"]
    return head | {
        "number": incident.number,
        "status": incident.status,
        "incident_key": incident.dedup_key,
        "created_at": stamp(incident.at_us),
        "title": incident.title,
        "service": view.link(incident.service),
        "assignees": [view.link(user) for user in incident.assignees if incident.status != "resolved"],
        "escalation_policy": view.link(incident.escalation_policy),
        "teams": [],
        "priority": incident.priority and view.priority(incident.priority, "_reference"),
        "urgency": incident.urgency,
        "conference_bridge": incident.conference_bridge,
        "resolve_reason": view.resolve_reason(incident),
    }
