"""Stripe's state. Each class is also the state check `stripe.<record>`. Amounts are in cents."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Struct, field

from ancha.kernel.records import Record
from ancha.spec.shapes import Prose, refers

CustomerId = Annotated[str, refers("stripe.customer")]
CardId = Annotated[str, refers("stripe.payment_method")]
PaymentId = Annotated[str, refers("stripe.payment_intent")]
DisputeId = Annotated[str, refers("stripe.dispute")]
ProductId = Annotated[str, refers("stripe.product")]
PriceId = Annotated[str, refers("stripe.price")]
SubscriptionId = Annotated[str, refers("stripe.subscription")]
InvoiceId = Annotated[str, refers("stripe.invoice")]

Interval = Literal["day", "week", "month", "year"]
Collection = Literal["charge_automatically", "send_invoice"]
Decline = Literal["generic_decline", "insufficient_funds", "expired_card"]
RefundReason = Literal["duplicate", "fraudulent", "requested_by_customer"]
DisputeReason = Literal[
    "credit_not_processed",
    "duplicate",
    "fraudulent",
    "general",
    "product_not_received",
    "product_unacceptable",
    "subscription_canceled",
    "unrecognized",
]
InvoiceStatus = Literal["draft", "open", "paid", "uncollectible", "void"]
SubscriptionStatus = Literal[
    "incomplete", "incomplete_expired", "trialing", "active", "past_due", "canceled", "unpaid", "paused"
]
PaymentStatus = Literal[
    "requires_payment_method", "requires_confirmation", "requires_capture", "succeeded", "canceled"
]

# The least that can be charged: https://docs.stripe.com/currencies#minimum-and-maximum-charge-amounts
MINIMUMS = {"usd": 50, "eur": 50, "gbp": 30, "cad": 50, "aud": 50, "chf": 50, "nzd": 50, "sgd": 50}
MAX_AMOUNT = 99_999_999


def money(amount: int, currency: str) -> str:
    figure = f"{abs(amount) // 100:,}.{abs(amount) % 100:02}"
    return "-" * (amount < 0) + (f"${figure}" if currency == "usd" else f"{figure} {currency.upper()}")


class Resource(Record, frozen=True, kw_only=True):
    prefix: ClassVar[str]  # of its ids
    indexed: ClassVar[tuple[str, ...]] = ()

    at_us: int
    by_agent: bool  # the agent's call made it
    metadata: dict[str, str] = field(default_factory=dict)

    def index_keys(self) -> tuple[Hashable, ...]:
        keys: tuple[Hashable, ...] = ()
        for name in self.indexed:
            keys += ((name, getattr(self, name)),)
        return keys


class Timed(Resource, frozen=True, kw_only=True):
    wakes_us: int | None = None  # when it next changes by itself


class Business(Resource, frozen=True, kw_only=True):
    """The account that the agent's key belongs to."""

    kind: ClassVar[str] = "stripe.account"
    prefix: ClassVar[str] = "acct"

    name: str
    currency: str


class Customer(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.customer"
    prefix: ClassVar[str] = "cus"
    indexed: ClassVar[tuple[str, ...]] = ("email", "deleted")
    assumed: ClassVar[Mapping[str, Any]] = {"deleted": False}

    name: str | None = None
    email: str | None = None
    phone: str | None = None
    description: Prose | None = None
    address: dict[str, str | None] | None = None
    balance: int = 0  # below zero, it is credit
    currency: str | None = None
    default_payment_method: CardId | None = None
    delinquent: bool = False
    next_invoice_sequence: int = 1
    deleted: bool = False

    @property
    def invoice_prefix(self) -> str:
        return self.id[-8:].upper()

    def label(self) -> str | None:
        return self.name or self.email


class Card(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.payment_method"
    prefix: ClassVar[str] = "pm"
    indexed: ClassVar[tuple[str, ...]] = ("customer",)

    customer: CustomerId | None = None
    brand: str
    last4: str
    exp_year: int
    declines: Decline | None = None
    disputes: bool = False  # its holder disputes every charge
    spent: bool = False  # it was detached, or used with no customer

    def label(self) -> str:
        return f"{self.brand} {self.last4}"


class Payment(Timed, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.payment_intent"
    prefix: ClassVar[str] = "pi"
    indexed: ClassVar[tuple[str, ...]] = ("customer",)

    amount: int
    currency: str
    status: PaymentStatus = "requires_payment_method"
    amount_received: int = 0
    customer: CustomerId | None = None
    payment_method: CardId | None = None
    invoice: InvoiceId | None = None
    description: Prose | None = None
    receipt_email: str | None = None
    statement_descriptor_suffix: str | None = None
    capture_method: str = "automatic_async"
    setup_future_usage: str | None = None
    latest_charge: str | None = None
    declined: Decline | None = None
    canceled_us: int | None = None
    cancellation_reason: str | None = None


class Charge(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.charge"
    prefix: ClassVar[str] = "ch"
    indexed: ClassVar[tuple[str, ...]] = ("payment_intent", "customer")

    amount: int
    currency: str
    status: Literal["succeeded", "failed"]
    customer: CustomerId | None
    payment_intent: PaymentId
    payment_method: CardId
    description: Prose | None
    receipt_email: str | None
    statement_descriptor_suffix: str | None
    declined: Decline | None
    amount_captured: int = 0
    amount_refunded: int = 0
    refunded: bool = False  # in full
    disputed: bool = False
    balance_transaction: str | None = None


class Refund(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.refund"
    prefix: ClassVar[str] = "re"
    indexed: ClassVar[tuple[str, ...]] = ("charge", "payment_intent")

    amount: int
    currency: str
    customer: CustomerId | None
    payment_intent: PaymentId
    payment_method: CardId
    charge: str
    reason: RefundReason | None
    balance_transaction: str | None = None

    def label(self) -> str:
        return f"refund of {money(self.amount, self.currency)}"


class Dispute(Timed, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.dispute"
    prefix: ClassVar[str] = "du"
    indexed: ClassVar[tuple[str, ...]] = ("charge", "payment_intent")

    amount: int
    currency: str
    customer: CustomerId | None
    payment_intent: PaymentId
    charge: str
    reason: DisputeReason
    status: Literal["needs_response", "under_review", "won", "lost"] = "needs_response"
    due_us: int
    evidence: dict[str, str] = field(default_factory=dict)
    evidence_text: Prose = ""  # all of it together, for checks
    submitted: bool = False
    past_due: bool = False


class Transaction(Resource, frozen=True, kw_only=True):
    """A change in the account's own balance."""

    kind: ClassVar[str] = "stripe.balance_transaction"
    prefix: ClassVar[str] = "txn"
    indexed: ClassVar[tuple[str, ...]] = ("source",)

    amount: int
    fee: int
    currency: str
    type: Literal["charge", "refund", "adjustment"]
    source: str
    available_us: int


class Credit(Resource, frozen=True, kw_only=True):
    """A change in a customer's balance."""

    kind: ClassVar[str] = "stripe.customer_balance_transaction"
    prefix: ClassVar[str] = "cbtxn"
    indexed: ClassVar[tuple[str, ...]] = ("customer",)

    amount: int
    currency: str
    customer: CustomerId
    type: str
    ending_balance: int
    description: Prose | None = None
    invoice: InvoiceId | None = None


class Product(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.product"
    prefix: ClassVar[str] = "prod"

    name: str
    description: Prose | None = None
    active: bool = True
    default_price: PriceId | None = None
    updated_us: int

    def label(self) -> str:
        return self.name


class Price(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.price"
    prefix: ClassVar[str] = "price"
    indexed: ClassVar[tuple[str, ...]] = ("product", "lookup_key")

    product: ProductId
    unit_amount: int
    currency: str
    interval: Interval | None = None
    interval_count: int = 1
    active: bool = True
    nickname: str | None = None
    lookup_key: str | None = None

    @property
    def type(self) -> str:
        return "recurring" if self.interval else "one_time"


class Item(Struct, frozen=True, kw_only=True):
    """One of a subscription's prices."""

    id: str
    at_us: int
    price: str
    quantity: int
    billed: int = 0  # what a whole period cost when it was last charged for, which a proration gives back


class Subscription(Timed, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.subscription"
    prefix: ClassVar[str] = "sub"
    indexed: ClassVar[tuple[str, ...]] = ("customer",)

    customer: CustomerId
    status: SubscriptionStatus
    currency: str
    items: tuple[Item, ...]
    prices: tuple[PriceId, ...]  # those of its items
    quantity: int  # and the sum of their quantities
    anchor_us: int
    periods: int = 0  # how many have begun since then
    period_start_us: int
    period_end_us: int
    trial_end_us: int | None = None
    collection_method: Collection = "charge_automatically"
    days_until_due: int | None = None
    default_payment_method: CardId | None = None
    description: Prose | None = None
    latest_invoice: InvoiceId | None = None
    cancel_at_period_end: bool = False
    canceled_us: int | None = None
    ended_us: int | None = None
    cancellation_reason: str | None = None
    comment: Prose | None = None
    feedback: str | None = None

    def index_keys(self) -> tuple[Hashable, ...]:
        return (("customer", self.customer), *(item.id for item in self.items))


class Line(Struct, frozen=True, kw_only=True):
    """Something that is billed."""

    id: str
    amount: int
    description: str | None
    quantity: int
    price: str | None
    start_us: int
    end_us: int
    proration: bool = False
    subscription_item: str | None = None
    invoice_item: str | None = None


class InvoiceItem(Resource, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.invoice_item"
    prefix: ClassVar[str] = "ii"
    indexed: ClassVar[tuple[str, ...]] = ("customer", "invoice")

    customer: CustomerId
    amount: int
    currency: str
    description: Prose | None
    quantity: int = 1
    price: PriceId | None = None
    invoice: InvoiceId | None = None
    subscription: SubscriptionId | None = None
    subscription_item: str | None = None
    proration: bool = False
    start_us: int
    end_us: int


class Invoice(Timed, frozen=True, kw_only=True):
    kind: ClassVar[str] = "stripe.invoice"
    prefix: ClassVar[str] = "in"
    indexed: ClassVar[tuple[str, ...]] = ("subscription", "customer", "payment_intent")
    settles: ClassVar[str | None] = "routine"

    customer: CustomerId
    customer_name: str | None = None
    customer_email: str | None = None
    currency: str
    status: InvoiceStatus = "draft"
    number: str | None = None
    description: Prose | None = None
    footer: str | None = None
    subscription: SubscriptionId | None = None
    billing_reason: str = "manual"
    collection_method: Collection = "charge_automatically"
    auto_advance: bool = False
    default_payment_method: CardId | None = None
    lines: tuple[Line, ...] = ()
    total: int = 0
    amount_due: int = 0
    amount_paid: int = 0
    paid_out_of_band: bool = False
    starting_balance: int = 0
    ending_balance: int | None = None
    payment_intent: PaymentId | None = None
    attempt_count: int = 0
    sent: bool = False
    overdue: bool = False
    period_start_us: int
    due_us: int | None = None
    finalized_us: int | None = None
    paid_us: int | None = None
    voided_us: int | None = None
    uncollectible_us: int | None = None

    def label(self) -> str | None:
        return self.number

    @classmethod
    def is_moved(cls, asked: Mapping[str, str]) -> bool:
        """Only a renewal makes such an invoice, and one that has a name was made before."""
        is_named = "id" in asked or "number" in asked
        return asked.get("billing_reason") == "subscription_cycle" and not is_named


class Answer(Record, frozen=True, kw_only=True):
    """What a request was told. Its id is the request's idempotency key."""

    kind: ClassVar[str] = "stripe.idempotency_key"

    at_us: int
    path: str
    fingerprint: str
    status: int
    body: str


RESOURCES: tuple[type[Resource], ...] = (
    *(Customer, Card, Payment, Charge, Refund, Dispute, Transaction, Credit),
    *(Product, Price, Subscription, InvoiceItem, Invoice),
)
