"""Plants a seed by living through its history, with the functions that serve calls."""

from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from itertools import count

from ancha.spec.times import DAY, SECOND
from ancha.twins.kit.operations import Context
from ancha.twins.stripe import actions, invoices, invoicing, renewing, shapes
from ancha.twins.stripe.cards import give_card
from ancha.twins.stripe.changes import fresh, save
from ancha.twins.stripe.ledger import business
from ancha.twins.stripe.records import Business, Customer, Invoice, Price, Product

Deed = Callable[[Context], object]


class Past:
    """What is yet to happen before the world starts. Timers are set here while a seed is planted."""

    def __init__(self) -> None:
        self._queue: list[tuple[int, int, Deed]] = []
        self._order = count()

    def add(self, at_us: int, deed: Deed) -> None:
        heappush(self._queue, (at_us, next(self._order), deed))

    def live(self, ctx: Context, until_us: int) -> None:
        while self._queue and self._queue[0][0] <= until_us:
            ctx.step.now, _, deed = heappop(self._queue)
            deed(ctx)


def plant(ctx: Context, seed: shapes.StripeSeed, past: Past) -> None:
    start_us = ctx.step.now
    first = min((one.at or 0 for one in (*seed.dealings, *seed.customers)), default=0)

    def at(offset: int, deed: Callable[..., object], **given: object) -> None:
        past.add(start_us + offset, partial(deed, **given))

    at(first, _open_shop, seed=seed)
    for customer in seed.customers:
        at(first if customer.at is None else customer.at, _add_customer, seed=customer)
    for payment in seed.payments:
        made: list[str] = []
        at(payment.at, _add_payment, seed=payment, made=made)
        for refund in payment.refunds:
            at(refund.at, _add_refund, seed=refund, made=made)
        if payment.dispute:
            at(payment.dispute.at, _add_dispute, seed=payment.dispute, made=made)
    for subscription in seed.subscriptions:
        at(subscription.at, _add_subscription, seed=subscription)
    for invoice in seed.invoices:
        at(invoice.at, _add_invoice, seed=invoice)
    past.live(ctx, start_us)


def _open_shop(ctx: Context, seed: shapes.StripeSeed) -> None:
    ctx.step.put(fresh(ctx, Business, name=seed.account, currency=seed.currency))
    for one in seed.products:
        words = {"name": one.name, "description": one.description}
        product = save(ctx, fresh(ctx, Product, ref=one.ref, updated_us=ctx.step.now, **words))
        for price in one.prices:
            fields = {name: getattr(price, name) for name in ("ref", "interval", "lookup_key", "nickname")}
            fields |= {"product": product.id, "unit_amount": price.amount, "currency": seed.currency}
            new = save(ctx, fresh(ctx, Price, **fields))
            product = save(ctx, product, default_price=product.default_price or new.id)


def _add_customer(ctx: Context, seed: shapes.CustomerSeed) -> None:
    names = ("ref", "name", "email", "phone", "description", "metadata")
    customer = save(ctx, fresh(ctx, Customer, **{name: getattr(seed, name) for name in names}))
    if seed.card:
        give_card(ctx, customer, seed.card)


def _add_payment(ctx: Context, seed: shapes.PaymentSeed, made: list[str]) -> None:
    """`made` gets its id, for its refunds and its dispute."""
    fields = {name: getattr(seed, name) for name in ("ref", "amount", "description", "metadata")}
    made.append(actions.take_payment(ctx, ctx.named(Customer, seed.customer), **fields).id)


def _add_refund(ctx: Context, seed: shapes.RefundSeed, made: list[str]) -> None:
    action = shapes.GiveRefund(ref=seed.ref, payment=made[0], amount=seed.amount, reason=seed.reason)
    actions.give_refund(ctx, action)


def _add_dispute(ctx: Context, seed: shapes.DisputeSeed, made: list[str]) -> None:
    actions.open_dispute(ctx, shapes.OpenDispute(ref=seed.ref, payment=made[0], reason=seed.reason))


def _add_subscription(ctx: Context, seed: shapes.SubscriptionSeed) -> None:
    renewing.subscribe(
        ctx,
        ctx.named(Customer, seed.customer),
        [renewing.new_item(ctx, ctx.named(Price, seed.price).id, seed.quantity)],
        ref=seed.ref,
        metadata=seed.metadata,
        trial_end_us=seed.trial_days and ctx.step.now // SECOND * SECOND + seed.trial_days * DAY,
        collection_method="send_invoice" if seed.days_until_due else "charge_automatically",
        days_until_due=seed.days_until_due,
    )


def _add_invoice(ctx: Context, seed: shapes.InvoiceSeed) -> None:
    customer = ctx.named(Customer, seed.customer)
    terms = {"collection_method": "send_invoice", "due_us": ctx.step.now + seed.days_until_due * DAY}
    id = invoicing.draft(ctx, customer, (), (), ref=seed.ref, currency=business(ctx).currency, **terms).id
    for line in seed.lines:
        item = invoices.NewItem(
            customer=customer.id, invoice=id, amount=line.amount, description=line.description
        )
        invoices.create_item(ctx, item)
    if seed.status != "draft":
        invoice = invoicing.advance(ctx, ctx[Invoice][id])
        if seed.status == "paid" and invoice.status == "open":
            invoicing.collect(ctx, invoice, invoicing.card_for(ctx, invoice))
