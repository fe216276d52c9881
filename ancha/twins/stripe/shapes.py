"""What a file may say about Stripe: its seed, and what rules and people do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from ancha.spec.shapes import Action, Objection, Past, Shape, Text, about, declares
from ancha.spec.times import DAY
from ancha.twins.stripe.records import (
    MAX_AMOUNT,
    CustomerId,
    Decline,
    DisputeId,
    DisputeReason,
    Interval,
    InvoiceId,
    PaymentId,
    PriceId,
    RefundReason,
    SubscriptionId,
)

Cents = Annotated[int, Meta(ge=1, le=MAX_AMOUNT), about("In cents.")]
Chargeable = Annotated[int, Meta(ge=50, le=MAX_AMOUNT), about("In cents.")]
Quantity = Annotated[int, Meta(ge=1, le=1_000_000)]
Days = Annotated[int, Meta(ge=1, le=730)]
CardName = Literal["visa", "mastercard", "amex", Decline]

_MAX_HISTORY_US = 3_660 * DAY


class CustomerSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.customer")] = None
    name: Text
    email: Text | None = None
    phone: Text | None = None
    description: Text | None = None
    card: Annotated[CardName | None, about("Their default card: its brand, or why it is declined.")] = "visa"
    metadata: dict[str, str] = field(default_factory=dict)
    at: Annotated[Past | None, about("Default: before all else.")] = None


class PriceSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.price")] = None
    amount: Cents
    interval: Annotated[Interval | None, about("Without one, it is paid once.")] = None
    lookup_key: Text | None = None
    nickname: Text | None = None


class ProductSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.product")] = None
    name: Text
    description: Text | None = None
    prices: tuple[PriceSeed, ...] = ()


class RefundSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.refund")] = None
    amount: Cents
    reason: RefundReason | None = None
    at: Past = 0


class DisputeSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.dispute")] = None
    reason: DisputeReason = "fraudulent"
    at: Past = 0


class PaymentSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.payment_intent")] = None
    customer: CustomerId
    amount: Chargeable
    description: Text | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    at: Past = 0
    refunds: tuple[RefundSeed, ...] = ()
    dispute: DisputeSeed | None = None

    def review(self) -> Iterator[Objection]:
        if sum(refund.amount for refund in self.refunds) > self.amount:
            yield Objection(self, "refunds", "add up to more than `amount`", "Lower them.")
        sequels: list[RefundSeed | DisputeSeed | None] = [*self.refunds, self.dispute]
        for later in sequels:
            if later and later.at < self.at:
                yield Objection(later, "at", "is before the payment", "Move it later.")
        for refund in self.refunds:
            if self.dispute and refund.at > self.dispute.at:
                yield Objection(refund, "at", "is after the dispute", "A disputed charge cannot be refunded.")


class SubscriptionSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.subscription")] = None
    customer: CustomerId
    price: PriceId
    quantity: Quantity = 1
    trial_days: Days | None = None
    days_until_due: Annotated[Days | None, about("Invoices are sent, and not charged to the card.")] = None
    metadata: dict[str, str] = field(default_factory=dict)
    at: Annotated[Past, about("When it began. It has every invoice and payment since.")] = 0

    def review(self) -> Iterator[Objection]:
        if -self.at > _MAX_HISTORY_US:
            yield Objection(self, "at", "is more than ten years ago", "Move it later.")


class LineSeed(Shape, kw_only=True):
    description: Text
    amount: Cents


class InvoiceSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("stripe.invoice")] = None
    customer: CustomerId
    lines: Annotated[tuple[LineSeed, ...], Meta(min_length=1, max_length=250)]
    status: Literal["draft", "open", "paid"] = "open"
    days_until_due: Days = 30
    at: Past = 0


class StripeSeed(Shape, kw_only=True):
    account: Annotated[Text, about("The business's name.")] = "Acme"
    currency: Literal["usd", "eur", "gbp", "cad", "aud", "chf", "nzd", "sgd"] = "usd"
    customers: tuple[CustomerSeed, ...] = ()
    products: tuple[ProductSeed, ...] = ()
    payments: tuple[PaymentSeed, ...] = ()
    subscriptions: tuple[SubscriptionSeed, ...] = ()
    invoices: tuple[InvoiceSeed, ...] = ()

    @property
    def dealings(self) -> tuple[PaymentSeed | SubscriptionSeed | InvoiceSeed, ...]:
        return (*self.payments, *self.subscriptions, *self.invoices)

    def review(self) -> Iterator[Objection]:
        customers = {customer.ref: customer for customer in self.customers}
        prices = [price for product in self.products for price in product.prices]
        for one in self.dealings:
            if (customer := customers.get(one.customer)) is None:
                continue
            if customer.at is not None and one.at < customer.at:
                yield Objection(one, "at", "is before its customer's", "Move it later.")
            if (customer.card is None and _tries_card(one)) or (
                customer.card not in ("visa", "mastercard", "amex") and _went_through(one)
            ):
                yield Objection(one, "customer", "has no card to pay with", "Give them `card: visa`.")
        once = {price.ref for price in prices if not price.interval}
        for subscription in self.subscriptions:
            if subscription.price in once:
                yield Objection(subscription, "price", "does not recur", "Give it `interval: month`.")
        firsts: dict[str, PriceSeed] = {}
        for price in prices:
            if price.lookup_key and firsts.setdefault(price.lookup_key, price) is not price:
                yield Objection(price, "lookup_key", "is the same as an earlier one's", "Give each its own.")


def _tries_card(one: Shape) -> bool:
    if isinstance(one, SubscriptionSeed):
        return not (one.trial_days or one.days_until_due)
    return isinstance(one, PaymentSeed)


def _went_through(one: Shape) -> bool:
    if isinstance(one, PaymentSeed):
        return bool(one.refunds or one.dispute)
    return isinstance(one, InvoiceSeed) and one.status == "paid"


class Happening(Action, kw_only=True):
    user: Annotated[str, about("Unused: nobody has an account in Stripe.")] = ""


class Pay(Happening, kw_only=True):
    """A customer pays with their default card, which may be declined."""

    target_field: ClassVar[str] = "customer"

    ref: Annotated[str | None, declares("stripe.payment_intent")] = None
    customer: CustomerId
    amount: Chargeable
    description: Text | None = None


class GiveRefund(Happening, kw_only=True):
    """Somebody refunds a payment in the Dashboard."""

    target_field: ClassVar[str] = "payment"

    ref: Annotated[str | None, declares("stripe.refund")] = None
    payment: PaymentId
    amount: Annotated[Cents | None, about("Default: all that is left.")] = None
    reason: RefundReason | None = None


class OpenDispute(Happening, kw_only=True):
    """A customer disputes a payment with their bank."""

    target_field: ClassVar[str] = "payment"

    ref: Annotated[str | None, declares("stripe.dispute")] = None
    payment: PaymentId
    reason: DisputeReason = "fraudulent"


class DecideDispute(Happening, kw_only=True):
    """The bank decides a dispute, if it is still open."""

    target_field: ClassVar[str] = "dispute"

    dispute: DisputeId
    outcome: Literal["won", "lost"] = "won"


class SetCard(Happening, kw_only=True):
    """A customer has a new default card."""

    target_field: ClassVar[str] = "customer"

    customer: CustomerId
    card: CardName = "visa"


class PayInvoices(Happening, kw_only=True):
    """A customer pays their open invoices, or one of them, with their default card."""

    target_field: ClassVar[str] = "customer"

    customer: CustomerId
    invoice: InvoiceId | None = None


class CancelSubscription(Happening, kw_only=True):
    """A customer ends their subscription at once."""

    target_field: ClassVar[str] = "subscription"

    subscription: SubscriptionId
