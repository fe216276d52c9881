"""Reads an invoice as it was given, and works out its sums and its dates."""

from collections.abc import Sequence
from datetime import date, timedelta
from fractions import Fraction
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import iso
from ancha.twins.kit.mail import address_of
from ancha.twins.kit.operations import Context
from ancha.twins.paypal.api import Json, Money, cents, money, refuse, smallest, some, typed
from ancha.twins.paypal.records import Invoice, User

Number = (
    Annotated[str, Meta(pattern=r"^-?[0-9]{1,7}(\.[0-9]{1,5})?$")]
    | int
    | Annotated[float, Meta(ge=-1e7, le=1e7)]
)
Term = Literal[
    "DUE_ON_RECEIPT",
    "DUE_ON_DATE_SPECIFIED",
    "NET_10",
    "NET_15",
    "NET_30",
    "NET_45",
    "NET_60",
    "NET_90",
    "NO_DUE_DATE",
]


class Part(Struct):
    """A tax, a discount or a charge."""

    percent: Number | None = None
    amount: Money | None = None
    tax: "Part | None" = None


class Item(Struct):
    name: Annotated[str, Meta(max_length=200)]
    quantity: Number
    unit_amount: Money
    description: str | None = None
    tax: Part | None = None
    discount: Part | None = None


class Terms(Struct):
    term_type: Term | None = None
    due_date: date | None = None


class Detail(Struct):
    currency_code: str
    invoice_number: Annotated[str, Meta(max_length=25)] | None = None
    invoice_date: date | None = None
    payment_term: Terms = field(default_factory=Terms)
    note: str | None = None
    memo: str | None = None
    reference: str | None = None
    terms_and_conditions: str | None = None


class Contact(Struct):
    email_address: str | None = None
    business_name: str | None = None
    name: dict[str, str] = {}


class Recipient(Struct):
    billing_info: Contact = field(default_factory=Contact)


class Discounts(Struct):
    invoice_discount: Part | None = None


class Breakdown(Struct):
    discount: Discounts = field(default_factory=Discounts)
    shipping: Part | None = None
    custom: Part | None = None


class Amount(Struct):
    breakdown: Breakdown = field(default_factory=Breakdown)


class Content(Struct):
    detail: Detail
    primary_recipients: list[Recipient] = []
    additional_recipients: list[str] = []
    items: Annotated[list[Item], Meta(max_length=100)] = []
    amount: Amount = field(default_factory=Amount)
    configuration: Json = {}


def today(ctx: Context) -> str:
    return iso(ctx.step.now)[:10]


def next_number(ctx: Context) -> str:
    number = len(ctx[Invoice]) + 1
    while ctx[Invoice].first(("number", f"{number:04}")):
        number += 1
    return f"{number:04}"


def emails(given: Sequence[str]) -> tuple[str, ...]:
    if not all(found := tuple(map(address_of, given))):
        raise refuse("INVALID_PARAMETER_SYNTAX", "An email address is not valid.", 400)
    return found


def _share(part: Part | None, of: int | Fraction, currency: str) -> int:
    if part and part.percent is not None:
        return _rounded(of * Fraction(str(part.percent)) / 100, currency)
    return cents(part.amount, currency) if part and part.amount else 0


def _rounded(amount: Fraction, currency: str) -> int:
    unit = smallest(currency)
    return int(amount / unit + Fraction(-1 if amount < 0 else 1, 2)) * unit


def _sums(content: Content, given: Json) -> tuple[int, Json]:
    """The total, and the items and the amount as they are shown, with what each percentage comes to."""
    currency, more, settings = content.detail.currency_code, content.amount.breakdown, content.configuration
    share, asked = partial(_share, currency=currency), given.get("amount", {}).get("breakdown", {})

    def priced(part: object, amount: int) -> Json | None:
        return part | {"amount": money(amount, currency)} if isinstance(part, dict) else None

    prices = [
        _rounded(cents(item.unit_amount, currency) * Fraction(str(item.quantity)), currency)
        for item in content.items
    ]
    cuts = [share(item.discount, price) for item, price in zip(content.items, prices, strict=True)]
    net = sum(prices) - sum(cuts)
    rebate, shipping, custom = (
        share(part, net) for part in (more.discount.invoice_discount, more.shipping, more.custom)
    )
    left = Fraction(net - rebate, net) if net else 1  # the invoice's discount is spread over its items
    is_after = settings.get("tax_calculated_after_discount") is not False
    shipping_tax = tax = share(more.shipping and more.shipping.tax, shipping)
    items = []
    for item, shown, price, cut in zip(content.items, given.get("items", ()), prices, cuts, strict=True):
        tax += (own := share(item.tax, (price - cut) * left if is_after else price))
        items.append(
            shown | some(tax=priced(shown.get("tax"), own), discount=priced(shown.get("discount"), cut))
        )
    if tax and settings.get("tax_inclusive"):
        raise Gap("tax that is inclusive")
    if not 0 <= (total := net + tax - rebate + shipping + custom) < 10**12:
        raise refuse("INVALID_PARAMETER_VALUE", "The invoice's total is out of range.", 400)
    off = asked["discount"]["invoice_discount"] if more.discount.invoice_discount else {}
    carriage = more.shipping and asked["shipping"]
    breakdown = some(
        item_total=money(sum(prices), currency),
        discount={
            "item_discount": money(-sum(cuts), currency),
            "invoice_discount": priced(off, -rebate),
        },
        tax_total=money(tax, currency),
        shipping=priced(
            carriage and carriage | some(tax=priced(carriage.get("tax"), shipping_tax)), shipping
        ),
        custom=asked.get("custom"),
    )
    return total, some(items=items, amount=money(total, currency) | {"breakdown": breakdown})


def _due(day: date, terms: Terms) -> str | None:
    if terms.term_type and terms.term_type.startswith("NET_") and day.year < 9999:
        return str(day + timedelta(int(terms.term_type[4:])))
    if terms.due_date and terms.due_date < day:
        raise refuse("INVALID_PARAMETER_VALUE", "The due date is before the invoice date.", 400)
    return (
        str(day) if terms.term_type == "DUE_ON_RECEIPT" else str(terms.due_date) if terms.due_date else None
    )


def read_invoice(ctx: Context, given: Json, old: Invoice | None = None) -> Json:
    """The fields of an `Invoice`."""
    content = typed(given, Content)
    detail, currency = content.detail, content.detail.currency_code
    cents(Money(currency, 0))
    if len(content.primary_recipients) > 1:
        raise Gap("an invoice to several primary recipients")
    number = detail.invoice_number or (old.number if old else next_number(ctx))
    if (other := ctx[Invoice].first(("number", number))) and other is not old:
        raise refuse("DUPLICATE_INVOICE_ID", "Invoice number is duplicate.")
    day = detail.invoice_date or date.fromisoformat(old.date if old else today(ctx))
    due, (total, sums) = _due(day, detail.payment_term), _sums(content, given)
    to = emails(
        [
            one.billing_info.email_address
            for one in content.primary_recipients
            if one.billing_info.email_address
        ]
    )
    term = some(term_type=detail.payment_term.term_type, due_date=due) or None
    words = [detail.note, detail.reference, detail.terms_and_conditions]
    words += [text for item in content.items for text in (item.name, item.description)]
    return {
        "number": number,
        "amount_cents": total,
        "currency": currency,
        "recipient": to[0] if to else None,
        "payer": user.id if to and (user := ctx[User].first(to[0])) else None,
        "copies": emails(content.additional_recipients),
        "text": "\n".join(filter(None, words)),
        "date": str(day),
        "due_date": due,
        "content": given
        | sums
        | {"detail": given["detail"] | some(invoice_number=number, invoice_date=str(day), payment_term=term)},
    }
