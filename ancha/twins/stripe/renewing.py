"""A subscription's life: https://docs.stripe.com/billing/subscriptions/overview"""

from calendar import monthrange
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ancha.spec.times import DAY, HOUR, SECOND, to_datetime
from ancha.twins.kit.formats import new_id
from ancha.twins.kit.operations import Context
from ancha.twins.stripe import invoicing
from ancha.twins.stripe.changes import fresh, save, wakes
from ancha.twins.stripe.invoicing import UPDATED
from ancha.twins.stripe.records import (
    Customer,
    Invoice,
    InvoiceItem,
    Item,
    Line,
    Price,
    Product,
    Subscription,
    money,
)

_FIRST_PAYMENT_US = 23 * HOUR


def periods_after(anchor_us: int, price: Price, periods: int) -> int:
    """A month that lacks the anchor's day ends on its last."""
    count = periods * price.interval_count
    if price.interval in ("day", "week"):
        return anchor_us + count * (7 if price.interval == "week" else 1) * DAY
    start = to_datetime(anchor_us)
    year, month = divmod(
        start.year * 12 + start.month - 1 + count * (12 if price.interval == "year" else 1), 12
    )
    day = min(start.day, monthrange(year, month + 1)[1])
    return anchor_us + (start.replace(year=year, month=month + 1, day=day) - start).days * DAY


def new_item(ctx: Context, price: str, quantity: int) -> Item:
    id = "si_" + new_id(ctx.step, "stripe.subscription_item", 14)
    return Item(id=id, at_us=ctx.step.now, price=price, quantity=quantity)


def holding(items: Sequence[Item]) -> dict[str, Any]:
    """A subscription's fields for these items."""
    prices = tuple(item.price for item in items)
    return {"items": tuple(items), "prices": prices, "quantity": sum(item.quantity for item in items)}


def _rate(ctx: Context, item: Item) -> int:
    return ctx[Price][item.price].unit_amount * item.quantity


def _named(ctx: Context, item: Item) -> str:
    return f"{item.quantity} \N{MULTIPLICATION SIGN} {ctx[Product][ctx[Price][item.price].product].name}"


def _line(ctx: Context, owner: Subscription, item: Item) -> Line:
    price = ctx[Price][item.price]
    every = price.interval if price.interval_count == 1 else f"{price.interval_count} {price.interval}s"
    words = f"{_named(ctx, item)} (at {money(price.unit_amount, price.currency)} / {every})"
    return invoicing.new_line(
        ctx,
        amount=item.billed,
        description=f"Free trial for {_named(ctx, item)}" if owner.status == "trialing" else words,
        quantity=item.quantity,
        price=item.price,
        start_us=owner.period_start_us,
        end_us=owner.period_end_us,
        subscription_item=item.id,
    )


def bill(ctx: Context, owner: Subscription, reason: str, lines: Sequence[Line] = (), **more: Any) -> Invoice:
    """Draft its next invoice, with all that is pending."""
    days = owner.days_until_due
    invoice = invoicing.draft(
        ctx,
        ctx[Customer][owner.customer],
        invoicing.pending(ctx, owner.customer, owner.id),
        lines,
        currency=owner.currency,
        subscription=owner.id,
        billing_reason=reason,
        collection_method=owner.collection_method,
        due_us=None if days is None else ctx.step.now + days * DAY,
        **{"auto_advance": True} | more,
    )
    save(ctx, owner, latest_invoice=invoice.id)
    return invoice


def _begin_period(ctx: Context, old: Subscription) -> Subscription:
    first = ctx[Price][old.items[0].price]
    end_us = periods_after(old.anchor_us, first, old.periods + 1)
    return replace(
        old,
        status="active" if old.status == "trialing" else old.status,
        items=tuple(replace(item, billed=_rate(ctx, item)) for item in old.items),
        periods=old.periods + 1,
        period_start_us=periods_after(old.anchor_us, first, old.periods),
        period_end_us=end_us,
        wakes_us=end_us,
    )


def subscribe(
    ctx: Context, customer: Customer, items: Sequence[Item], charge: bool = True, **fields: Any
) -> Subscription:
    """Its first invoice is finalized at once and, with `charge`, tried on the card."""
    now, trial_end_us = ctx.step.now // SECOND * SECOND, fields.get("trial_end_us")
    fields |= holding(items) | {"customer": customer.id, "currency": ctx[Price][items[0].price].currency}
    fields |= dict.fromkeys(("anchor_us", "period_end_us", "wakes_us"), trial_end_us or now)
    new = fresh(ctx, Subscription, status="trialing", period_start_us=now, **fields)
    is_charged = new.collection_method == "charge_automatically"
    if not trial_end_us:
        new = _begin_period(ctx, new)
        if is_charged:
            new = replace(new, status="incomplete", wakes_us=now + _FIRST_PAYMENT_US)
    save(ctx, new, "customer.subscription.created")
    lines = [_line(ctx, new, item) for item in new.items]
    invoice = bill(ctx, new, "subscription_create", lines, auto_advance=not is_charged)
    invoicing.require_payable(invoice)
    if is_charged or trial_end_us:
        invoice = invoicing.finalize(ctx, invoice)
    if is_charged and charge and invoice.status == "open" and (card := invoicing.card_for(ctx, invoice)):
        invoicing.collect(ctx, invoice, card)
    return ctx[Subscription][new.id]


def renew(ctx: Context, old: Subscription, reason: str) -> Invoice:
    new = save(ctx, _begin_period(ctx, old), UPDATED)
    lines = [_line(ctx, new, item) for item in new.items]
    return bill(ctx, new, reason, lines, period_start_us=old.period_start_us)


@wakes(Subscription)
def wake(ctx: Context, one: Subscription) -> None:
    if one.status == "incomplete":
        invoicing.void(ctx, ctx[Invoice][one.latest_invoice or ""])
    elif one.cancel_at_period_end:
        kept = {"canceled_us": one.canceled_us, "cancel_at_period_end": True}
        one = invoicing.end(ctx, one, "cancellation_requested", **kept)
        if any(item.subscription for item in invoicing.pending(ctx, one.customer, one.id)):
            bill(ctx, one, "subscription_cycle")
    else:
        renew(ctx, one, "subscription_cycle")


def prorated(ctx: Context, owner: Subscription, items: Sequence[Item]) -> list[Item]:
    """Leave pending what the rest of this period costs with these items, less what was paid for it."""
    if owner.status == "trialing":
        return list(items)
    for old in owner.items:
        if old not in items:
            _prorate(ctx, owner, old, -old.billed, "Unused")
    changed = {item.id: replace(item, billed=_rate(ctx, item)) for item in items if item not in owner.items}
    for new in changed.values():
        _prorate(ctx, owner, new, new.billed, "Remaining")
    return [changed.get(item.id, item) for item in items]


def _prorate(ctx: Context, owner: Subscription, item: Item, rate: int, word: str) -> None:
    now = ctx.step.now // SECOND * SECOND
    left, whole = owner.period_end_us - now, owner.period_end_us - owner.period_start_us
    if not rate:
        return
    pending = fresh(
        ctx,
        InvoiceItem,
        customer=owner.customer,
        amount=(2 * abs(rate) * left + whole) // (2 * whole) * (1 if rate > 0 else -1),
        currency=owner.currency,
        description=f"{word} time on {_named(ctx, item)} after {to_datetime(now):%d %b %Y}",
        quantity=item.quantity,
        price=item.price,
        subscription=owner.id,
        subscription_item=item.id,
        proration=True,
        start_us=now,
        end_us=owner.period_end_us,
    )
    save(ctx, pending, "invoiceitem.created", incidental=True)
