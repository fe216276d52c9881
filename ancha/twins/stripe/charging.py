"""How money moves: a payment is tried, captured, cancelled or refunded."""

from typing import Any

from ancha.spec.times import DAY
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply
from ancha.twins.stripe import disputes, views
from ancha.twins.stripe.api import refuse
from ancha.twins.stripe.changes import fresh, save, wakes
from ancha.twins.stripe.ledger import book
from ancha.twins.stripe.records import Card, Charge, Dispute, Payment, Refund, money
from ancha.twins.stripe.webhooks import announce

_AUTHORIZATION_US = 7 * DAY
_COPIED = ("amount", "currency", "customer", "description", "metadata", "receipt_email")


def attempt(ctx: Context, payment: Payment, card: Card) -> Payment:
    """Charge a card. A decline is kept, as a failed charge."""
    charge = fresh(
        ctx,
        Charge,
        **{name: getattr(payment, name) for name in _COPIED},
        status="failed" if card.declines else "succeeded",
        payment_intent=payment.id,
        payment_method=card.id,
        statement_descriptor_suffix=payment.statement_descriptor_suffix,
        declined=card.declines,
    )
    tried: dict[str, Any] = {"latest_charge": charge.id, "declined": card.declines}
    if card.declines:
        save(ctx, charge, "charge.failed")
        tried |= {"status": "requires_payment_method", "payment_method": None}
        return save(ctx, payment, "payment_intent.payment_failed", **tried)
    if card.customer is None and payment.customer and payment.setup_future_usage:
        save(ctx, card, "payment_method.attached", incidental=True, customer=payment.customer)
    elif card.customer is None:
        save(ctx, card, incidental=True, spent=True)
    tried["payment_method"] = card.id
    if payment.capture_method != "manual":
        return _collect(ctx, payment, charge, payment.amount, "charge.succeeded", **tried)
    save(ctx, charge, "charge.succeeded")
    tried |= {"status": "requires_capture", "wakes_us": ctx.step.now + _AUTHORIZATION_US}
    return save(ctx, payment, "payment_intent.amount_capturable_updated", **tried)


def capture(ctx: Context, payment: Payment, amount: int) -> Payment:
    return _collect(ctx, payment, ctx[Charge][payment.latest_charge or ""], amount, "charge.captured")


def _collect(ctx: Context, payment: Payment, charge: Charge, amount: int, event: str, **more: Any) -> Payment:
    fee = (amount * 29 + 500) // 1_000 + 30
    booked = book(ctx, charge, amount, fee)
    charge = save(ctx, charge, event, amount_captured=amount, balance_transaction=booked)
    more |= {"status": "succeeded", "amount_received": amount, "wakes_us": None}
    payment = save(ctx, payment, "payment_intent.succeeded", **more)
    if ctx[Card][charge.payment_method].disputes:
        disputes.open_dispute(ctx, charge, "fraudulent")
    return payment


def cancel(ctx: Context, payment: Payment, reason: str | None, incidental: bool = False) -> Payment:
    ended = {"status": "canceled", "canceled_us": ctx.step.now, "wakes_us": None}
    return save(
        ctx, payment, "payment_intent.canceled", incidental=incidental, cancellation_reason=reason, **ended
    )


@wakes(Payment)
def lapse(ctx: Context, payment: Payment) -> None:
    cancel(ctx, payment, "automatic")
    announce(ctx, "charge.expired", ctx[Charge][payment.latest_charge or ""])


def decline_reply(ctx: Context, payment: Payment) -> Reply:
    """It is returned and not raised, since the failed charge stays."""
    error = views.card_error(payment.declined or "", payment.latest_charge)
    return json_reply({"error": error | {"payment_intent": views.payment(ctx, payment)}}, 402)


def charge_of(ctx: Context, payment: Payment) -> Charge:
    if payment.latest_charge is None or payment.status not in ("succeeded", "requires_capture"):
        raise refuse(f"This PaymentIntent ({payment.id}) does not have a successful charge to refund.")
    return ctx[Charge][payment.latest_charge]


def refund(ctx: Context, charge: Charge, amount: int | None, **fields: Any) -> Refund:
    left = charge.amount_captured - charge.amount_refunded
    if charge.declined:
        raise refuse(f"Charge {charge.id} has failed, so it cannot be refunded.", "charge")
    if not charge.amount_captured:
        advice = "You must cancel the PaymentIntent to reverse the authorization instead of refunding it."
        raise refuse(
            f"This uncaptured Charge was created by a PaymentIntent ({charge.payment_intent}). {advice}"
        )
    if any(one.status != "won" for one in ctx[Dispute].find(("charge", charge.id))):
        message = f"Charge {charge.id} has been charged back; cannot issue a refund."
        raise refuse(message, code="charge_disputed")
    if not left:
        raise refuse(f"Charge {charge.id} has already been refunded.", code="charge_already_refunded")
    if (amount := amount or left) > left:
        limit = "unrefunded amount on charge" if charge.amount_refunded else "charge amount"
        asked, most = money(amount, charge.currency), money(left, charge.currency)
        raise refuse(f"Refund amount ({asked}) is greater than {limit} ({most})", "amount")
    fields |= {name: getattr(charge, name) for name in ("currency", "customer", "payment_intent")}
    new = fresh(ctx, Refund, amount=amount, charge=charge.id, payment_method=charge.payment_method, **fields)
    new = save(ctx, new, "refund.created", balance_transaction=book(ctx, new, -amount))
    refunded = {"amount_refunded": charge.amount_refunded + amount, "refunded": amount == left}
    save(ctx, charge, "charge.refunded", incidental=True, **refunded)
    return new
