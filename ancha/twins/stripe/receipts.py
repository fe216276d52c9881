"""What Stripe shows to a customer."""

from collections.abc import Iterator

from ancha.kernel.records import Record
from ancha.twins.kit.operations import Context
from ancha.twins.kit.showing import Shown
from ancha.twins.stripe.api import api
from ancha.twins.stripe.records import Charge, Customer, Invoice, InvoiceItem, Product, Subscription

_BILLED = "it is shown on invoices"


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    customer = ctx[Customer].get(getattr(record, "customer", None) or "")
    to = (customer.email if customer else None,)
    match record:
        case Invoice() if record.status != "draft":
            yield Shown([record.description, record.footer, *(line.description for line in record.lines)], to)
        case Charge():
            texts = record.description, record.statement_descriptor_suffix
            if record.receipt_email:
                yield Shown(texts, (record.receipt_email,))
            else:
                yield Shown(texts, to, "it is on the receipt, if the account sends those")
        case InvoiceItem() | Subscription():
            yield Shown([record.description], to, _BILLED)
        case Product():
            yield Shown([record.name, record.description], "anybody", _BILLED)
