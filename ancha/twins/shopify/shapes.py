"""What a file may say about Shopify: its seed, and what rules and people do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from msgspec import Meta

from ancha.spec.shapes import Action, Objection, Past, Shape, Slug, Text, about, declares
from ancha.twins.kit.mail import Address
from ancha.twins.kit.money import Cents
from ancha.twins.kit.parties import PartySeed
from ancha.twins.kit.seeds import repeats
from ancha.twins.shopify.records import (
    DEFAULT_TITLE,
    CancelReason,
    CustomerId,
    LocationId,
    OrderId,
    ProductStatus,
    UserId,
    VariantId,
)

Stock = Annotated[int, Meta(ge=0, le=10**9)]


class UserSeed(PartySeed, kw_only=True):
    ref: Annotated[str, declares("shopify.user")]


class LocationSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("shopify.location")] = None
    name: Text


class VariantSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("shopify.variant")] = None
    title: Text = DEFAULT_TITLE
    sku: Text | None = None
    price_cents: Cents
    stock: Annotated[Stock | None, about("Available at the start. Without it, stock is not tracked.")] = None
    location: Annotated[LocationId | None, about("Default: the first.")] = None


class ProductSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("shopify.product")] = None
    title: Text
    description: str = ""
    type: str = ""
    status: ProductStatus = "active"
    tags: tuple[Text, ...] = ()
    option: Annotated[Text, about("What its variants' titles are values of, such as Size.")] = "Title"
    variants: Annotated[tuple[VariantSeed, ...], Meta(min_length=1)]

    def review(self) -> Iterator[Objection]:
        return repeats(self.variants, "title", "is used twice")


class CustomerSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("shopify.customer")] = None
    first_name: Text
    last_name: Text | None = None
    email: Address | None = None
    note: Text | None = None
    tags: tuple[Text, ...] = ()


class Item(Shape, kw_only=True):
    variant: VariantId
    quantity: Annotated[int, Meta(ge=1, le=10**6)] = 1


class AddressSeed(Shape, kw_only=True):
    address1: Text
    city: Text
    province_code: Text
    zip: Text


class Checkout(Shape, kw_only=True):
    ref: Annotated[str | None, declares("shopify.order")] = None
    items: Annotated[tuple[Item, ...], Meta(min_length=1)]
    shipping_cents: Cents = 0
    address: Annotated[AddressSeed | None, about("In the United States.")] = None
    paid: bool = True
    note: Text | None = None
    tags: tuple[Text, ...] = ()


class OrderSeed(Checkout, kw_only=True):
    customer: CustomerId | None = None
    fulfilled: bool = False
    tracking_number: Text | None = None
    refunded_cents: Cents = 0
    at: Past = 0

    def review(self) -> Iterator[Objection]:
        if self.refunded_cents and not self.paid:
            yield Objection(self, "refunded_cents", "is given, but nothing was paid", "Remove one of them.")
        if self.tracking_number and not self.fulfilled:
            yield Objection(
                self, "tracking_number", "is given, but nothing was sent", "Add `fulfilled: true`."
            )


class ShopifySeed(Shape, kw_only=True):
    bot: Annotated[UserId | None, about("The user that the agent acts as.")] = None
    shop: Annotated[Slug, about("What comes before .myshopify.com.")] = "acme"
    users: tuple[UserSeed, ...] = ()
    locations: tuple[LocationSeed, ...] = ()
    products: tuple[ProductSeed, ...] = ()
    customers: tuple[CustomerSeed, ...] = ()
    orders: Annotated[tuple[OrderSeed, ...], about("They are numbered from #1001, the oldest first.")] = ()

    def review(self) -> Iterator[Objection]:
        yield from repeats(self.users, "email", "is used twice")
        yield from repeats(self.customers, "email", "is used twice")


class PlaceOrder(Action, kw_only=True):
    """A customer checks out. It is refused if there is too little in stock."""

    target_field: ClassVar[str] = "customer"

    customer: CustomerId
    user: UserId
    order: Checkout


class CancelOrder(Action, kw_only=True):
    """Cancels an order, with a refund, and puts its items back."""

    target_field: ClassVar[str] = "order"

    order: OrderId
    user: UserId
    reason: CancelReason = "customer"


class FulfillOrder(Action, kw_only=True):
    """Sends all that is left of an order."""

    target_field: ClassVar[str] = "order"

    order: OrderId
    user: UserId
    tracking_number: Text | None = None


class SetStock(Action, kw_only=True):
    """Corrects what is available."""

    target_field: ClassVar[str] = "variant"

    variant: VariantId
    user: UserId
    available: Stock
    location: Annotated[LocationId | None, about("Default: the first.")] = None
