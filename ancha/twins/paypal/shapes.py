"""What a file may say about PayPal: its seed, and what rules and people do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from ancha.spec.shapes import Action, Objection, Past, Shape, Text, about, declares
from ancha.twins.kit.parties import PartySeed
from ancha.twins.kit.seeds import repeats
from ancha.twins.paypal.records import CaptureId, DisputeId, Intent, InvoiceId, OrderId, Reason, Stage, UserId

Cents = Annotated[int, Meta(ge=1, le=999_999_999)]


class UserSeed(PartySeed, kw_only=True):
    ref: Annotated[str, declares("paypal.user")]


class Sale(Shape, kw_only=True):
    payer: UserId
    amount_cents: Cents
    description: Text
    at: Past = 0


class OrderSeed(Sale, kw_only=True):
    """One that is not paid yet."""

    ref: Annotated[str | None, declares("paypal.order")] = None
    intent: Intent = "capture"
    approved: bool = True
    declines: Annotated[bool, about("The payer's card is declined.")] = False


class DisputeSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("paypal.dispute")] = None
    reason: Reason = "merchandise_or_service_not_received"
    stage: Stage = "inquiry"
    text: Annotated[Text | None, about("What the payer says.")] = None
    at: Past = 0


class PaymentSeed(Sale, kw_only=True):
    """An order that was captured."""

    ref: Annotated[str | None, declares("paypal.capture")] = None
    refunded_cents: Cents | None = None
    dispute: DisputeSeed | None = None

    def review(self) -> Iterator[Objection]:
        if (self.refunded_cents or 0) > self.amount_cents:
            yield Objection(self, "refunded_cents", "is more than was paid", "Lower it.")
        if self.dispute and self.dispute.at < self.at:
            yield Objection(self.dispute, "at", "is before the payment", "Move it later.")


class InvoiceSeed(Sale, kw_only=True):
    """It has one item, and is due in 30 days."""

    ref: Annotated[str | None, declares("paypal.invoice")] = None
    status: Literal["draft", "sent", "paid"] = "sent"


class PayPalSeed(Shape, kw_only=True):
    bot: Annotated[UserId | None, about("The user that the agent acts as.")] = None
    users: tuple[UserSeed, ...] = ()
    orders: tuple[OrderSeed, ...] = ()
    payments: tuple[PaymentSeed, ...] = ()
    invoices: tuple[InvoiceSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        return repeats(self.users, "email", "is used twice")


class ApproveOrder(Action, kw_only=True):
    """The payer agrees to pay."""

    target_field: ClassVar[str] = "order"

    order: Annotated[OrderId | None, about("Default: the newest that waits.")] = None
    user: UserId


class PayInvoice(Action, kw_only=True):
    """The payer pays all that is due."""

    target_field: ClassVar[str] = "invoice"

    invoice: Annotated[InvoiceId | None, about("Default: the newest that they owe.")] = None
    user: UserId


class OpenDispute(Action, kw_only=True):
    target_field: ClassVar[str] = "capture"

    capture: CaptureId
    user: UserId
    ref: Annotated[str | None, declares("paypal.dispute")] = None
    reason: Reason = "merchandise_or_service_not_received"
    stage: Stage = "inquiry"
    text: Text | None = None


class CloseDispute(Action, kw_only=True):
    """PayPal finds for the buyer or the seller, or the buyer takes the offer."""

    target_field: ClassVar[str] = "dispute"

    dispute: DisputeId
    user: UserId = ""
    outcome: Literal["buyer", "seller", "offer"]
