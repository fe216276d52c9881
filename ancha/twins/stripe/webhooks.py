"""Snapshot events, as for an endpoint that takes every type: https://docs.stripe.com/webhooks"""

from ancha.kernel.events import AGENT
from ancha.spec.times import HOUR, SECOND
from ancha.twins.kit.formats import new_id
from ancha.twins.kit.operations import Context
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.stripe.records import Resource
from ancha.twins.stripe.showing import view
from ancha.twins.stripe.views import Json

VERSION = "2026-12-16.endive"

# What an agent that wakes only for its own business is woken for.
_NEWS = (
    *("charge.dispute.created", "charge.dispute.closed", "charge.refunded"),
    *("invoice.paid", "invoice.payment_failed", "invoice.overdue", "customer.subscription.deleted"),
    *("payment_intent.succeeded", "payment_intent.payment_failed"),
)


def webhook_secret(twin: Twin) -> str:
    return "whsec_" + twin.secret("stripe webhook")


class StripeDelivery(Delivery):
    timeout_s = 20
    retry_after_us = tuple(hours * HOUR for hours in (1, 2, 4))  # a sandbox gets three retries

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        signature = hmac_hex(webhook_secret(twin), b"%d.%s" % (now_s, body))
        return {
            "Content-Type": "application/json; charset=utf-8",
            "User-Agent": "Stripe/1.0 (+https://stripe.com/docs/webhooks)",
            "Stripe-Signature": f"t={now_s},v1={signature}",
        }


def announce(ctx: Context, type: str, record: Resource, old: Resource | None = None) -> None:
    if ctx.twin.subscribed:
        ctx.announce(lambda: [_webhook(ctx, type, record, old)])


def _webhook(ctx: Context, type: str, record: Resource, old: Resource | None) -> Webhook:
    step, shown = ctx.step, view(ctx, record)
    data: Json = {"object": shown}
    if old and type.endswith((".updated", ".refunded", ".captured")):
        data["previous_attributes"] = {
            name: value for name, value in view(ctx, old).items() if value != shown.get(name)
        }
    id = "evt_" + new_id(step, "stripe.event", 24)
    payload = {
        "id": id,
        "object": "event",
        "api_version": VERSION,
        "created": step.now // SECOND,
        "data": data,
        "livemode": False,
        "pending_webhooks": 1,
        "request": {"id": None, "idempotency_key": None},
        "type": type,
    }
    is_news = type in _NEWS and step.actor != AGENT and not getattr(record, "invoice", None)
    return Webhook(
        tool="stripe",
        type=type,
        id=id,
        payload=payload,
        summary=f"Stripe {type}: {record.id}",
        conversation=getattr(record, "customer", None) or record.id,
        addressed=is_news and not any(getattr(event.body, "addressed", False) for event in step.events),
    )
