"""The operations on subscriptions and their items."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from ancha.spec.times import DAY, SECOND
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.operations import Context
from ancha.twins.stripe import billing_views, invoicing, renewing
from ancha.twins.stripe.api import (
    Json,
    Listing,
    Metadata,
    One,
    Paging,
    Params,
    Part,
    Span,
    fetch,
    given,
    listed,
    merged,
    missing,
    no_such,
    reads,
    refuse,
    retrieves,
    sliced,
    within,
    writes,
)
from ancha.twins.stripe.cards import declined, own_card
from ancha.twins.stripe.changes import save
from ancha.twins.stripe.invoices import Days, Quantity
from ancha.twins.stripe.records import (
    Collection,
    Customer,
    Invoice,
    Item,
    Price,
    Subscription,
    SubscriptionStatus,
)
from ancha.twins.stripe.showing import Page

Behavior = Literal["allow_incomplete", "default_incomplete", "error_if_incomplete", "pending_if_incomplete"]
Proration = Literal["always_invoice", "create_prorations", "none"]
Feedback = Literal[
    "",
    "customer_service",
    "low_quality",
    "missing_features",
    "other",
    "switched_service",
    "too_complex",
    "too_expensive",
    "unused",
]

_MAX_ITEMS = 20
_MAX_TRIAL_DAYS = 730


class Wanted(Part, kw_only=True):
    id: str | None = None
    price: str | None = None
    quantity: Quantity | None = None
    deleted: bool = False


class Why(Part, kw_only=True):
    comment: str | None = None
    feedback: Feedback | None = None


class Terms(Params, kw_only=True):
    items: tuple[Wanted, ...] = ()
    cancel_at_period_end: bool | None = None
    collection_method: Collection | None = None
    days_until_due: Days | None = None
    default_payment_method: str | None = None
    description: str | None = None
    metadata: Metadata = None
    payment_behavior: Behavior = "allow_incomplete"
    proration_behavior: Proration = "create_prorations"
    trial_end: int | str | None = None
    off_session: bool = False


class Create(Terms, kw_only=True):
    customer: str
    trial_period_days: Annotated[int, Meta(ge=0, le=_MAX_TRIAL_DAYS)] = 0


class Update(Terms, kw_only=True):
    id: str
    cancellation_details: Why | None = None


class Cancel(One, kw_only=True):
    cancellation_details: Why | None = None
    prorate: bool = False
    invoice_now: bool = False


class Subscriptions(Listing, kw_only=True):
    customer: str | None = None
    price: str | None = None
    status: SubscriptionStatus | Literal["all", "ended"] | None = None
    collection_method: Collection | None = None
    current_period_start: int | Span | None = None
    current_period_end: int | Span | None = None


class Items(Paging, kw_only=True):
    subscription: str


class ItemUpdate(One, kw_only=True):
    price: str | None = None
    quantity: Quantity | None = None
    proration_behavior: Proration = "create_prorations"


def _items(ctx: Context, old: Sequence[Item], wanted: Sequence[Wanted]) -> list[Item]:
    """An entry without an `id` adds an item, and a new price puts the quantity back to 1."""
    items = {item.id: item for item in old}
    for one in wanted:
        if one.price and one.price not in (item.price for item in old):
            price = fetch(ctx, Price, one.price, "items[price]")
            if not (price.interval and price.active):
                raise refuse("This field only accepts active prices with `type=recurring`.", "items[price]")
        if one.id is None and not one.price:
            raise missing("items[price]")
        if one.id is not None and one.id not in items:
            raise no_such("subscription item", one.id, "items[id]")
        item = items[one.id] if one.id else renewing.new_item(ctx, one.price or "", 1)
        if one.price not in (None, "", item.price):
            item = replace(item, price=one.price, quantity=1)
        items[item.id] = replace(item, **given(one, "quantity"))
        if one.deleted:
            del items[item.id]
    prices = [ctx[Price][item.price] for item in items.values()]
    if not 1 <= len(prices) <= _MAX_ITEMS:
        raise refuse(f"A subscription must have from 1 to {_MAX_ITEMS} items.", "items")
    if len({price.id for price in prices}) < len(prices):
        raise refuse("Cannot add multiple subscription items with the same price.", "items")
    prices += [ctx[Price][item.price] for item in old]
    if len({price.currency for price in prices}) > 1:
        raise refuse("All prices on a subscription must have the same currency.", "items")
    if len({(price.interval, price.interval_count) for price in prices}) > 1:
        raise Gap("mixing or changing a subscription's intervals")
    return list(items.values())


def _trial_end_us(ctx: Context, value: int | str) -> int | None:
    """None stands for now."""
    if value == "now":
        return None
    text, now = str(value), ctx.step.now
    us = int(text) * SECOND if text.isascii() and text.isdigit() and len(text) < 12 else 0
    if not now < us <= now + _MAX_TRIAL_DAYS * DAY:
        raise refuse("Invalid timestamp: must be in the future, and within two years.", "trial_end")
    return us


def _terms(ctx: Context, args: Terms, customer: str, old: Subscription | None) -> Json:
    terms = given(args, "collection_method", "description", "cancel_at_period_end")
    terms["metadata"] = merged(old.metadata if old else {}, args.metadata)
    if args.default_payment_method is not None:
        card = own_card(ctx, args.default_payment_method, customer, "default_payment_method")
        terms["default_payment_method"] = card
    if args.cancel_at_period_end is not None:
        terms["canceled_us"] = ctx.step.now if args.cancel_at_period_end else None
        terms["cancellation_reason"] = "cancellation_requested" if args.cancel_at_period_end else None
    days = args.days_until_due
    if (args.collection_method or (old and old.collection_method)) != "send_invoice":
        if days is not None:
            raise refuse("You can only specify 'days_until_due' for 'send_invoice'.", "days_until_due")
    elif days is None and (days := old.days_until_due if old else None) is None:
        raise refuse("If sending an invoice, you must specify 'days_until_due'.", "days_until_due")
    return terms | {"days_until_due": days}


def _why(args: Update | Cancel) -> Json:
    return given(args.cancellation_details or Why(), "comment", "feedback")


def _insist(ctx: Context, invoice: Invoice, behavior: Behavior) -> None:
    """Refuse the whole change if its invoice is unpaid and may not stay so."""
    if invoice.status != "open" or invoice.collection_method == "send_invoice":
        return
    if (card := invoicing.card_for(ctx, invoice)) is None:
        message = "This customer has no attached payment source or default payment method."
        raise refuse(message, code="resource_missing")
    if card.declines and behavior == "error_if_incomplete":
        raise declined(card.declines)


retrieves("subscription.retrieve", Subscription)


@writes("subscription.create")
def create_subscription(ctx: Context, args: Create) -> Subscription:
    customer = fetch(ctx, Customer, args.customer, "customer")
    if args.payment_behavior == "pending_if_incomplete":
        raise refuse("`pending_if_incomplete` can only be used for updates.", "payment_behavior")
    terms = _terms(ctx, args, customer.id, None)
    if args.trial_end is not None:
        terms["trial_end_us"] = _trial_end_us(ctx, args.trial_end)
    elif args.trial_period_days:
        terms["trial_end_us"] = ctx.step.now // SECOND * SECOND + args.trial_period_days * DAY
    charge = args.payment_behavior != "default_incomplete"
    new = renewing.subscribe(ctx, customer, _items(ctx, (), args.items), charge, **terms)
    if charge:
        _insist(ctx, ctx[Invoice][new.latest_invoice or ""], args.payment_behavior)
    return new


@writes("subscription.update")
def update_subscription(ctx: Context, args: Update) -> Subscription:
    old = fetch(ctx, Subscription, args.id)
    reshapes = bool(args.items or given(args, "trial_end", "collection_method", "cancel_at_period_end"))
    if old.ended_us is not None and (reshapes or given(args, "description", "default_payment_method")):
        raise refuse("A canceled subscription can only update its cancellation_details and metadata.")
    if old.status == "incomplete" and reshapes:
        raise refuse("An incomplete subscription can only update what does not affect its invoice.")
    items = _items(ctx, old.items, args.items)
    if args.proration_behavior != "none":
        items = renewing.prorated(ctx, old, items)
    new = replace(old, **_terms(ctx, args, old.customer, old), **_why(args), **renewing.holding(items))
    invoice = None
    if args.trial_end is not None:
        if old.status != "trialing":
            raise Gap("a trial for a subscription that is not in one")
        end_us = (later := _trial_end_us(ctx, args.trial_end)) or ctx.step.now // SECOND * SECOND
        new = replace(new, trial_end_us=end_us, anchor_us=end_us, period_end_us=end_us, wakes_us=end_us)
        invoice = None if later else renewing.renew(ctx, new, "subscription_update")
    if invoice is None:
        save(ctx, new, invoicing.UPDATED)
        if (
            args.proration_behavior == "always_invoice"
            and new.items != old.items
            and old.status != "trialing"
        ):
            invoice = renewing.bill(ctx, new, "subscription_update")
    if invoice:
        if args.payment_behavior in ("default_incomplete", "pending_if_incomplete"):
            raise Gap(f"the payment behavior `{args.payment_behavior}`")
        invoicing.require_payable(invoice)
        _insist(ctx, invoicing.advance(ctx, invoice), args.payment_behavior)
    return ctx[Subscription][old.id]


@writes("subscription.cancel")
def cancel_subscription(ctx: Context, args: Cancel) -> Subscription:
    old = fetch(ctx, Subscription, args.id)
    if old.ended_us is not None:
        raise no_such("subscription", old.id)
    if old.status == "incomplete":
        invoicing.void(ctx, ctx[Invoice][old.latest_invoice or ""])
        return ctx[Subscription][old.id]
    if args.prorate:
        renewing.prorated(ctx, old, ())
    new = invoicing.end(ctx, old, "cancellation_requested", **_why(args))
    items = invoicing.pending(ctx, old.customer, old.id)
    if args.invoice_now and items:
        renewing.bill(ctx, new, "subscription_cycle")
    elif not args.prorate:
        for item in items:
            if item.proration:
                ctx.step.delete(item, incidental=True)
    return ctx[Subscription][old.id]


@reads("subscription.list")
def list_subscriptions(ctx: Context, args: Subscriptions) -> Page:
    def fits(one: Subscription) -> bool:
        has_status = {None: one.status != "canceled", "all": True, "ended": one.ended_us is not None}
        return (
            has_status.get(args.status, one.status == args.status)
            and args.price in (None, *one.prices)
            and within(args.current_period_start, one.period_start_us)
            and within(args.current_period_end, one.period_end_us)
        )

    asked = given(args, "customer", "collection_method")
    return listed(ctx, Subscription, "/v1/subscriptions", args, fits, **asked)


@reads("subscription_item.list")
def list_items(ctx: Context, args: Items) -> Json:
    owner = fetch(ctx, Subscription, args.subscription, "subscription")
    return sliced("/v1/subscription_items", args, [billing_views.item(ctx, owner, it) for it in owner.items])


def _owner(ctx: Context, item: str) -> Subscription:
    if (owner := ctx[Subscription].first(item)) is None:
        raise no_such("subscription item", item)
    return owner


@reads("subscription_item.retrieve")
def retrieve_item(ctx: Context, args: One) -> Json:
    owner = _owner(ctx, args.id)
    return billing_views.item(ctx, owner, next(item for item in owner.items if item.id == args.id))


@writes("subscription_item.update")
def update_item(ctx: Context, args: ItemUpdate) -> Json:
    wanted = Wanted(id=args.id, price=args.price, quantity=args.quantity)
    owner = _owner(ctx, args.id).id
    update_subscription(ctx, Update(id=owner, items=(wanted,), proration_behavior=args.proration_behavior))
    return retrieve_item(ctx, args)
