"""An invoice's life: https://docs.stripe.com/invoicing/integration/workflow-transitions"""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ancha.spec.times import DAY, HOUR
from ancha.twins.kit.formats import new_id
from ancha.twins.kit.operations import Context
from ancha.twins.stripe import charging
from ancha.twins.stripe.api import refuse
from ancha.twins.stripe.changes import fresh, save, wakes
from ancha.twins.stripe.ledger import adjust, bill_in
from ancha.twins.stripe.records import (
    MAX_AMOUNT,
    MINIMUMS,
    Card,
    Customer,
    Invoice,
    InvoiceItem,
    Line,
    Payment,
    Subscription,
    money,
)

MAX_LINES = 250
UPDATED = "customer.subscription.updated"
_RETRY_DAYS = (3, 5, 7)  # after each failure of a subscription's payment. Then the subscription ends.


def new_line(ctx: Context, **fields: Any) -> Line:
    return Line(id="il_" + new_id(ctx.step, "stripe.line", 24), **fields)


def line_for(ctx: Context, item: InvoiceItem) -> Line:
    names = ("amount", "description", "quantity", "price", "start_us", "end_us", "proration")
    fields = {name: getattr(item, name) for name in names}
    return new_line(ctx, invoice_item=item.id, subscription_item=item.subscription_item, **fields)


def pending(ctx: Context, customer: str, subscription: str | None) -> list[InvoiceItem]:
    """The items that a subscription's next invoice, or else a one-off invoice, would take."""
    return [
        item
        for item in ctx[InvoiceItem].find(("customer", customer))
        if item.invoice is None and (subscription is None or item.subscription in (None, subscription))
    ][:MAX_LINES]


def with_lines(ctx: Context, invoice: Invoice, lines: Sequence[Line]) -> Invoice:
    total, balance = sum(line.amount for line in lines), ctx[Customer][invoice.customer].balance
    due = max(0, total + balance)
    return replace(invoice, lines=tuple(lines), total=total, amount_due=due, starting_balance=balance)


def draft(
    ctx: Context, customer: Customer, items: Sequence[InvoiceItem], lines: Sequence[Line], **fields: Any
) -> Invoice:
    """With `auto_advance`, it is finalized an hour later."""
    bill_in(ctx, customer, fields["currency"])
    fields.setdefault("period_start_us", ctx.step.now)
    wakes_us = ctx.step.now + HOUR if fields.get("auto_advance") else None
    invoice = fresh(ctx, Invoice, customer=customer.id, wakes_us=wakes_us, **fields)
    taken = [line_for(ctx, save(ctx, item, incidental=True, invoice=invoice.id)) for item in items]
    return save(ctx, with_lines(ctx, invoice, [*taken, *lines]), "invoice.created")


def next_wake(ctx: Context, invoice: Invoice) -> int | None:
    if invoice.status == "open" and invoice.collection_method == "send_invoice":
        return None if invoice.overdue else invoice.due_us
    return ctx.step.now + HOUR if invoice.auto_advance and invoice.status in ("draft", "open") else None


def finalize(ctx: Context, invoice: Invoice) -> Invoice:
    """The customer's balance is applied, and what is too small to charge is added to it."""
    invoice, customer = with_lines(ctx, invoice, invoice.lines), ctx[Customer][invoice.customer]
    due = invoice.amount_due if invoice.amount_due >= MINIMUMS[invoice.currency] else 0
    ending = invoice.total + customer.balance - due
    if ending != customer.balance:
        type = "invoice_too_small" if ending > 0 else "applied_to_invoice"
        adjust(ctx, customer, ending - customer.balance, type, invoice=invoice.id)
    sequence = customer.next_invoice_sequence
    save(ctx, ctx[Customer][customer.id], incidental=True, next_invoice_sequence=sequence + 1)
    invoice = replace(
        invoice,
        status="open",
        number=f"{customer.invoice_prefix}-{sequence:04}",
        customer_name=customer.name,
        customer_email=customer.email,
        amount_due=due,
        ending_balance=ending,
        finalized_us=ctx.step.now,
    )
    payment = _payment_for(ctx, invoice).id if due else None
    invoice = save(
        ctx, invoice, "invoice.finalized", payment_intent=payment, wakes_us=next_wake(ctx, invoice)
    )
    return invoice if due else settle(ctx, invoice)


def require_payable(invoice: Invoice) -> None:
    if invoice.amount_due > MAX_AMOUNT:
        most = money(MAX_AMOUNT, invoice.currency)
        raise refuse(f"The amount due must be no more than {most}.", code="amount_too_large")


def _payment_for(ctx: Context, invoice: Invoice) -> Payment:
    words = {"manual": "Payment for Invoice", "subscription_create": "Subscription creation"}
    payment = fresh(
        ctx,
        Payment,
        amount=invoice.amount_due,
        currency=invoice.currency,
        customer=invoice.customer,
        invoice=invoice.id,
        description=words.get(invoice.billing_reason, "Subscription update"),
        capture_method="automatic",
    )
    return save(ctx, payment, "payment_intent.created", incidental=True)


def card_for(ctx: Context, invoice: Invoice) -> Card | None:
    subscription = ctx[Subscription].get(invoice.subscription or "")
    for holder in (invoice, subscription, ctx[Customer][invoice.customer]):
        card = ctx[Card].get(holder.default_payment_method or "") if holder else None
        if card and not card.spent:
            return card
    return None


def collect(ctx: Context, invoice: Invoice, card: Card | None, automatic: bool = False) -> Invoice:
    payment = ctx[Payment][invoice.payment_intent or ""]
    return tried(ctx, invoice, bool(card and not charging.attempt(ctx, payment, card).declined), automatic)


def tried(ctx: Context, invoice: Invoice, is_paid: bool, automatic: bool = False) -> Invoice:
    """After the first, only automatic attempts count, so others leave the retries as they were."""
    count = invoice.attempt_count + (automatic or not invoice.attempt_count)
    if is_paid:
        return settle(ctx, replace(invoice, attempt_count=count))
    subscription = ctx[Subscription].get(invoice.subscription or "")
    is_last, wakes_us = count > len(_RETRY_DAYS), invoice.wakes_us
    if automatic:
        again = subscription and not is_last
        wakes_us = ctx.step.now + _RETRY_DAYS[count - 1] * DAY if again else None
    invoice = save(ctx, invoice, "invoice.payment_failed", attempt_count=count, wakes_us=wakes_us)
    if subscription and automatic and is_last and subscription.ended_us is None:
        end(ctx, subscription, "payment_failed")
    elif automatic:
        fall_behind(ctx, invoice)
    return ctx[Invoice][invoice.id]


def fall_behind(ctx: Context, invoice: Invoice) -> None:
    save(ctx, ctx[Customer][invoice.customer], "customer.updated", incidental=True, delinquent=True)
    subscription = ctx[Subscription].get(invoice.subscription or "")
    if subscription and subscription.status == "active":
        save(ctx, subscription, UPDATED, incidental=True, status="past_due")


def settle(ctx: Context, invoice: Invoice, out_of_band: bool = False) -> Invoice:
    if out_of_band and invoice.payment_intent:
        charging.cancel(ctx, ctx[Payment][invoice.payment_intent], "duplicate", incidental=True)
    events = ["invoice.paid"] + ["invoice.payment_succeeded"] * (not out_of_band)
    paid = {"amount_paid": invoice.amount_due, "paid_us": ctx.step.now, "paid_out_of_band": out_of_band}
    save(ctx, ctx[Customer][invoice.customer], "customer.updated", incidental=True, delinquent=False)
    return _close(ctx, invoice, *events, status="paid", **paid)


def void(ctx: Context, invoice: Invoice) -> Invoice:
    if invoice.payment_intent:
        charging.cancel(ctx, ctx[Payment][invoice.payment_intent], "void_invoice", incidental=True)
    if applied := invoice.starting_balance - (invoice.ending_balance or 0):
        adjust(ctx, ctx[Customer][invoice.customer], applied, "unapplied_from_invoice", invoice=invoice.id)
    return _close(ctx, invoice, "invoice.voided", status="void", voided_us=ctx.step.now)


def write_off(ctx: Context, invoice: Invoice) -> Invoice:
    event = "invoice.marked_uncollectible"
    return _close(ctx, invoice, event, status="uncollectible", uncollectible_us=ctx.step.now)


def _close(ctx: Context, invoice: Invoice, *events: str, **changes: Any) -> Invoice:
    """A subscription's status follows its latest invoice."""
    invoice = save(ctx, invoice, *events, auto_advance=False, wakes_us=None, **changes)
    owner = ctx[Subscription].get(invoice.subscription or "")
    if owner and owner.status == "incomplete" and invoice.status == "void":
        expired = {"status": "incomplete_expired", "ended_us": ctx.step.now, "wakes_us": None}
        save(ctx, owner, UPDATED, incidental=True, **expired)
    elif owner and owner.status in ("incomplete", "past_due") and owner.latest_invoice == invoice.id:
        save(ctx, owner, UPDATED, incidental=True, status="active", wakes_us=owner.period_end_us)
    return invoice


def end(ctx: Context, subscription: Subscription, reason: str, **changes: Any) -> Subscription:
    """Ending a subscription stops the collection of its invoices."""
    for invoice in ctx[Invoice].find(("subscription", subscription.id)):
        if invoice.auto_advance:
            stopped = replace(invoice, auto_advance=False)
            save(ctx, stopped, "invoice.updated", incidental=True, wakes_us=next_wake(ctx, stopped))
    now = ctx.step.now
    ended: dict[str, Any] = {"ended_us": now, "canceled_us": now, "cancel_at_period_end": False, **changes}
    event = "customer.subscription.deleted"
    return save(
        ctx, subscription, event, status="canceled", cancellation_reason=reason, wakes_us=None, **ended
    )


@wakes(Invoice)
def advance(ctx: Context, invoice: Invoice) -> Invoice:
    """What Stripe does next with an invoice that is left to it."""
    was_draft = invoice.status == "draft"
    if was_draft and (invoice := finalize(ctx, invoice)).status == "paid":
        return invoice
    if invoice.collection_method == "charge_automatically":
        return collect(ctx, invoice, card_for(ctx, invoice), automatic=True)
    if was_draft:
        return save(ctx, invoice, "invoice.sent", sent=True)
    invoice = save(ctx, invoice, "invoice.overdue", overdue=True, wakes_us=None)
    fall_behind(ctx, invoice)
    return invoice
