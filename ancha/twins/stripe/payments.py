"""The operations on payment intents, charges and refunds."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from ancha.twins.kit.errors import Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply
from ancha.twins.stripe import charging, invoicing
from ancha.twins.stripe.api import (
    Json,
    Listing,
    Metadata,
    One,
    Params,
    Part,
    Positive,
    currency_of,
    fetch,
    given,
    listed,
    merged,
    reads,
    refuse,
    retrieves,
    writes,
)
from ancha.twins.stripe.cards import find_card, require_unspent
from ancha.twins.stripe.changes import fresh, save
from ancha.twins.stripe.disputes import OfCharge
from ancha.twins.stripe.records import (
    MAX_AMOUNT,
    MINIMUMS,
    Card,
    Charge,
    Customer,
    Invoice,
    Payment,
    Refund,
    RefundReason,
    money,
)
from ancha.twins.stripe.showing import Page

_OPEN = ("requires_payment_method", "requires_confirmation")
_STATE = "payment_intent_unexpected_state"


class Automatic(Part, kw_only=True):
    enabled: bool
    allow_redirects: Literal["always", "never"] = "always"


class Terms(Params, kw_only=True):
    """What can be set when a payment is created, updated or confirmed."""

    payment_method: str | None = None
    capture_method: Literal["automatic", "automatic_async", "manual"] | None = None
    setup_future_usage: Literal["", "off_session", "on_session"] | None = None
    receipt_email: str | None = None
    allowed_payment_method_types: tuple[str, ...] = ("card",)
    payment_method_types: tuple[str, ...] = ("card",)  # its name in earlier versions


class Confirming(Terms, kw_only=True):
    # These matter only to a card that asks for authentication, and none here does.
    off_session: bool | str | None = None
    return_url: str | None = None
    error_on_requires_action: bool = False


class Confirm(Confirming, kw_only=True):
    id: str


class Create(Confirming, kw_only=True):
    amount: Positive
    currency: str
    customer: str | None = None
    description: str | None = None
    statement_descriptor_suffix: Annotated[str, Meta(max_length=22)] | None = None
    metadata: Metadata = None
    automatic_payment_methods: Automatic | None = None
    confirm: bool = False


class Update(Terms, kw_only=True):
    id: str
    amount: Positive | None = None
    currency: str | None = None
    customer: str | None = None
    description: str | None = None
    metadata: Metadata = None


class Capture(One, kw_only=True):
    amount_to_capture: Positive | None = None
    metadata: Metadata = None


class Cancel(One, kw_only=True):
    cancellation_reason: RefundReason | Literal["abandoned"] | None = None


class Payments(Listing, kw_only=True):
    customer: str | None = None


class Charges(Payments, kw_only=True):
    payment_intent: str | None = None


class Annotate(One, kw_only=True):
    metadata: Metadata = None


class Describe(Annotate, kw_only=True):
    description: str | None = None
    receipt_email: str | None = None


class NewRefund(Params, kw_only=True):
    charge: str | None = None
    payment_intent: str | None = None
    amount: Positive | None = None
    reason: RefundReason | None = None
    metadata: Metadata = None


def _terms(ctx: Context, args: Terms) -> Json:
    if "card" not in args.allowed_payment_method_types or "card" not in args.payment_method_types:
        raise Gap("paying by anything but a card")
    terms = given(args, "capture_method", "setup_future_usage", "receipt_email")
    if args.payment_method:
        card = find_card(ctx, args.payment_method, "payment_method")
        terms |= {"payment_method": card.id, "status": "requires_confirmation", "declined": None}
    return terms


def _vetted(ctx: Context, payment: Payment) -> Payment:
    if payment.amount < (least := MINIMUMS[payment.currency]):
        raise refuse(
            f"Amount must be at least {money(least, payment.currency)}", "amount", "amount_too_small"
        )
    if payment.amount > MAX_AMOUNT:
        message = f"Amount must be no more than {money(MAX_AMOUNT, payment.currency)}"
        raise refuse(message, "amount", "amount_too_large")
    if payment.customer:
        fetch(ctx, Customer, payment.customer, "customer")
    if payment.payment_method:
        require_unspent(card := ctx[Card][payment.payment_method])
        if card.customer not in (None, payment.customer):
            message = f"The payment method {card.id} belongs to the Customer {card.customer}."
            raise refuse(f"{message} Please include that Customer in `customer`.", "payment_method")
    return payment


def _require(payment: Payment, verb: str, *statuses: str) -> None:
    if payment.status not in statuses:
        message = f"You cannot {verb} this PaymentIntent because it has a status of {payment.status}."
        raise refuse(message, code=_STATE)


def _require_own(payment: Payment) -> None:
    if payment.invoice:
        raise refuse("You cannot perform this action on PaymentIntents created by invoices.")


def _confirm(ctx: Context, payment: Payment) -> Payment | Reply:
    if payment.payment_method is None:  # a customer's default card is for invoices only
        raise refuse(
            "You cannot confirm this PaymentIntent because it's missing a payment method.", code=_STATE
        )
    payment = charging.attempt(ctx, payment, ctx[Card][payment.payment_method])
    if payment.invoice:
        invoicing.tried(ctx, ctx[Invoice][payment.invoice], not payment.declined)
    return charging.decline_reply(ctx, payment) if payment.declined else payment


retrieves("payment_intent.retrieve", Payment)
retrieves("charge.retrieve", Charge)
retrieves("refund.retrieve", Refund)


@writes("payment_intent.create")
def create_payment(ctx: Context, args: Create) -> Payment | Reply:
    if args.off_session and not args.confirm:
        message = "The parameter `off_session` cannot be passed unless `confirm` is set to true."
        raise refuse(message, "off_session")
    payment = fresh(
        ctx,
        Payment,
        amount=args.amount,
        currency=currency_of(args.currency),
        customer=args.customer or None,
        description=args.description or None,
        statement_descriptor_suffix=args.statement_descriptor_suffix or None,
        metadata=merged({}, args.metadata),
    )
    if terms := _terms(ctx, args):
        payment = replace(payment, **terms)
    payment = save(ctx, _vetted(ctx, payment), "payment_intent.created")
    return _confirm(ctx, payment) if args.confirm else payment


@writes("payment_intent.update")
def update_payment(ctx: Context, args: Update) -> Payment:
    payment = fetch(ctx, Payment, args.id)
    terms = _terms(ctx, args) | given(args, "amount", "customer")
    if args.currency:
        terms["currency"] = currency_of(args.currency)
    if terms.keys() - {"receipt_email"}:
        _require(payment, "update the terms of", *_OPEN)
        if terms.keys() & {"amount", "currency", "customer", "capture_method"}:
            _require_own(payment)
        _vetted(ctx, replace(payment, **terms))
    terms |= given(args, "description")
    return save(ctx, payment, metadata=merged(payment.metadata, args.metadata), **terms)


@writes("payment_intent.confirm")
def confirm_payment(ctx: Context, args: Confirm) -> Payment | Reply:
    _require(payment := fetch(ctx, Payment, args.id), "confirm", *_OPEN)
    if args.capture_method == "manual":
        _require_own(payment)
    return _confirm(ctx, _vetted(ctx, replace(payment, **_terms(ctx, args))))


@writes("payment_intent.capture")
def capture_payment(ctx: Context, args: Capture) -> Payment:
    _require(payment := fetch(ctx, Payment, args.id), "capture", "requires_capture")
    if (amount := args.amount_to_capture or payment.amount) > payment.amount:
        message = "The amount to capture is greater than the amount that can be captured."
        raise refuse(message, "amount_to_capture", "amount_too_large")
    return charging.capture(ctx, replace(payment, metadata=merged(payment.metadata, args.metadata)), amount)


@writes("payment_intent.cancel")
def cancel_payment(ctx: Context, args: Cancel) -> Payment:
    _require(payment := fetch(ctx, Payment, args.id), "cancel", *_OPEN, "requires_capture")
    _require_own(payment)
    return charging.cancel(ctx, payment, args.cancellation_reason)


@reads("payment_intent.list")
def list_payments(ctx: Context, args: Payments) -> Page:
    return listed(ctx, Payment, "/v1/payment_intents", args, customer=args.customer)


@reads("charge.list")
def list_charges(ctx: Context, args: Charges) -> Page:
    return listed(ctx, Charge, "/v1/charges", args, **given(args, "customer", "payment_intent"))


@writes("charge.update")
def update_charge(ctx: Context, args: Describe) -> Charge:
    charge, changes = fetch(ctx, Charge, args.id), given(args, "description", "receipt_email")
    return save(ctx, charge, "charge.updated", metadata=merged(charge.metadata, args.metadata), **changes)


@writes("refund.create")
def create_refund(ctx: Context, args: NewRefund) -> Refund:
    if args.charge:
        charge = fetch(ctx, Charge, args.charge, "charge")
        if args.payment_intent not in (None, charge.payment_intent):
            raise refuse(f"Charge {charge.id} does not belong to that PaymentIntent.", "charge")
    elif args.payment_intent:
        charge = charging.charge_of(ctx, fetch(ctx, Payment, args.payment_intent, "payment_intent"))
    else:
        raise refuse("One of the following params should be provided: payment_intent or charge.")
    return charging.refund(ctx, charge, args.amount, reason=args.reason, metadata=merged({}, args.metadata))


@reads("refund.list")
def list_refunds(ctx: Context, args: OfCharge) -> Page:
    return listed(ctx, Refund, "/v1/refunds", args, **given(args, "charge", "payment_intent"))


@writes("refund.update")
def update_refund(ctx: Context, args: Annotate) -> Refund:
    refund = fetch(ctx, Refund, args.id)
    return save(ctx, refund, "refund.updated", metadata=merged(refund.metadata, args.metadata))
