"""The operations on invoices, their items and their payments."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from ancha.spec.times import DAY, SECOND
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply
from ancha.twins.stripe import billing_views, charging, invoicing
from ancha.twins.stripe.api import (
    Amount,
    Json,
    Listing,
    Metadata,
    One,
    Paging,
    Params,
    Part,
    Seconds,
    Span,
    currency_of,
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
from ancha.twins.stripe.cards import own_card
from ancha.twins.stripe.changes import fresh, save
from ancha.twins.stripe.ledger import bill_in, business
from ancha.twins.stripe.records import (
    Card,
    Collection,
    Customer,
    Invoice,
    InvoiceItem,
    InvoiceStatus,
    Payment,
    Price,
    Product,
    Subscription,
)
from ancha.twins.stripe.showing import Page
from ancha.twins.stripe.webhooks import announce

Days = Annotated[int, Meta(ge=0, le=3_650)]
Quantity = Annotated[int, Meta(ge=0, le=1_000_000)]


class Terms(Params, kw_only=True):
    auto_advance: bool | None = None
    collection_method: Collection | None = None
    days_until_due: Days | None = None
    due_date: Seconds | None = None
    default_payment_method: str | None = None
    description: str | None = None
    footer: str | None = None
    metadata: Metadata = None


class Create(Terms, kw_only=True):
    customer: str
    currency: str | None = None
    subscription: str | None = None
    pending_invoice_items_behavior: Literal["exclude", "include"] = "exclude"


class Update(Terms, kw_only=True):
    id: str


class Finalize(One, kw_only=True):
    auto_advance: bool | None = None


class Pay(One, kw_only=True):
    payment_method: str | None = None
    paid_out_of_band: bool = False
    off_session: bool = True


class Invoices(Listing, kw_only=True):
    customer: str | None = None
    subscription: str | None = None
    status: InvoiceStatus | None = None
    collection_method: Collection | None = None
    due_date: int | Span | None = None


class Lines(Paging, kw_only=True):
    id: str


class PaidBy(Part, kw_only=True):
    type: Literal["payment_intent"]
    payment_intent: str


class InvoicePayments(Paging, kw_only=True):
    invoice: str | None = None
    payment: PaidBy | None = None
    status: Literal["open", "paid", "canceled"] | None = None


class Pricing(Part, kw_only=True):
    price: str


class NewItem(Params, kw_only=True):
    customer: str
    amount: Amount | None = None
    currency: str | None = None
    pricing: Pricing | None = None
    quantity: Quantity | None = None
    description: str | None = None
    invoice: str | None = None
    subscription: str | None = None
    metadata: Metadata = None


class Items(Listing, kw_only=True):
    customer: str | None = None
    invoice: str | None = None
    pending: bool | None = None


def _terms(ctx: Context, args: Terms, customer: str, old: Invoice | None) -> Json:
    terms = given(args, "auto_advance", "collection_method", "description", "footer")
    terms["metadata"] = merged(old.metadata if old else {}, args.metadata)
    if args.default_payment_method is not None:
        card = own_card(ctx, args.default_payment_method, customer, "default_payment_method")
        terms["default_payment_method"] = card
    due_us = args.due_date and args.due_date * SECOND
    if args.days_until_due is not None:
        due_us = ctx.step.now + args.days_until_due * DAY
    if (args.collection_method or (old and old.collection_method)) != "send_invoice":
        if due_us is not None:
            raise refuse("You can only specify 'due_date' or 'days_until_due' for 'send_invoice'.")
        return terms | {"due_us": None}
    if due_us is not None and due_us < ctx.step.now - SECOND:
        raise refuse("Invalid timestamp: must be an integer Unix timestamp in the future.", "due_date")
    if not (due_us := due_us or (old.due_us if old else None)):
        raise refuse(
            "If sending an invoice to the customer, you must specify 'due_date' or 'days_until_due'."
        )
    return terms | {"due_us": due_us}


def _subscription(ctx: Context, id: str | None, customer: str) -> str | None:
    if id and fetch(ctx, Subscription, id, "subscription").customer != customer:
        raise refuse(f"Subscription {id} does not belong to the customer {customer}.", "subscription")
    return id or None


def _in_state(ctx: Context, id: str, verb: str, *statuses: str, param: str = "id") -> Invoice:
    if (invoice := fetch(ctx, Invoice, id, param)).status not in statuses:
        message = f"You can only {verb} {' or '.join(statuses)} invoices. This one is {invoice.status}."
        raise refuse(message, code="invoice_not_editable" if statuses == ("draft",) else None)
    return invoice


def _finalized(ctx: Context, invoice: Invoice) -> Invoice:
    invoicing.require_payable(invoice)
    return invoicing.finalize(ctx, invoice) if invoice.status == "draft" else invoice


retrieves("invoice.retrieve", Invoice)
retrieves("invoice_item.retrieve", InvoiceItem)


@writes("invoice.create")
def create_invoice(ctx: Context, args: Create) -> Invoice:
    customer = fetch(ctx, Customer, args.customer, "customer")
    subscription = _subscription(ctx, args.subscription, customer.id)
    takes = subscription or args.pending_invoice_items_behavior == "include"
    items = invoicing.pending(ctx, customer.id, subscription) if takes else []
    currency = currency_of(args.currency or customer.currency or business(ctx).currency)
    terms = _terms(ctx, args, customer.id, None)
    return invoicing.draft(ctx, customer, items, (), currency=currency, subscription=subscription, **terms)


@writes("invoice.update")
def update_invoice(ctx: Context, args: Update) -> Invoice:
    old = fetch(ctx, Invoice, args.id)
    if given(args, "collection_method", "days_until_due", "due_date"):
        _in_state(ctx, args.id, "change the collection of", "draft")
    if args.auto_advance:
        _in_state(ctx, args.id, "advance", "draft", "open")
    new = replace(old, **_terms(ctx, args, old.customer, old))
    wakes_us = old.wakes_us if new.auto_advance == old.auto_advance else invoicing.next_wake(ctx, new)
    return save(ctx, new, "invoice.updated", wakes_us=wakes_us)


@writes("invoice.delete")
def delete_invoice(ctx: Context, args: One) -> Json:
    invoice = _in_state(ctx, args.id, "delete", "draft")
    if invoice.subscription:
        raise refuse("You can't delete invoices created by subscriptions.")
    announce(ctx, "invoice.deleted", invoice)
    ctx.step.delete(invoice)
    ctx.step.cancel(invoice.id)
    for item in ctx[InvoiceItem].find(("invoice", invoice.id)):
        ctx.step.delete(item, incidental=True)
    return {"id": invoice.id, "object": "invoice", "deleted": True}


@writes("invoice.finalize_invoice")
def finalize_invoice(ctx: Context, args: Finalize) -> Invoice:
    invoice = _in_state(ctx, args.id, "finalize", "draft")
    return _finalized(ctx, replace(invoice, **given(args, "auto_advance")))


@writes("invoice.pay")
def pay_invoice(ctx: Context, args: Pay) -> Invoice | Reply:
    if fetch(ctx, Invoice, args.id).status == "paid":
        raise refuse("Invoice is already paid")
    invoice = _finalized(ctx, _in_state(ctx, args.id, "pay", "draft", "open", "uncollectible"))
    if invoice.status == "paid":
        return invoice
    if args.paid_out_of_band:
        return invoicing.settle(ctx, invoice, out_of_band=True)
    chosen = own_card(ctx, args.payment_method, invoice.customer, "payment_method")
    if (card := ctx[Card][chosen] if chosen else invoicing.card_for(ctx, invoice)) is None:
        raise refuse("There is no `default_payment_method` set on this Customer or Invoice.", status=402)
    if (invoice := invoicing.collect(ctx, invoice, card)).status == "paid":
        return invoice
    return charging.decline_reply(ctx, ctx[Payment][invoice.payment_intent or ""])


@writes("invoice.send_invoice")
def send_invoice(ctx: Context, args: One) -> Invoice:
    invoice = _in_state(ctx, args.id, "send", "draft", "open", "paid", "uncollectible")
    if invoice.collection_method != "send_invoice":
        raise refuse("You can only manually send an invoice if its collection method is 'send_invoice'.")
    if not ctx[Customer][invoice.customer].email:
        raise refuse("Missing email. In order to send invoices, the customer must have a valid email.")
    announce(ctx, "invoice.sent", invoice := save(ctx, _finalized(ctx, invoice), sent=True))
    return invoice


@writes("invoice.void_invoice")
def void_invoice(ctx: Context, args: One) -> Invoice:
    return invoicing.void(ctx, _in_state(ctx, args.id, "void", "open", "uncollectible"))


@writes("invoice.mark_uncollectible")
def mark_uncollectible(ctx: Context, args: One) -> Invoice:
    return invoicing.write_off(ctx, _in_state(ctx, args.id, "write off", "open"))


@reads("invoice.list")
def list_invoices(ctx: Context, args: Invoices) -> Page:
    asked = given(args, "customer", "subscription", "status", "collection_method")
    return listed(ctx, Invoice, "/v1/invoices", args, lambda one: within(args.due_date, one.due_us), **asked)


@reads("invoice_line_item.list")
def list_lines(ctx: Context, args: Lines) -> Json:
    invoice = fetch(ctx, Invoice, args.id)
    lines = [billing_views.line(ctx, invoice, line) for line in invoice.lines]
    return sliced(f"/v1/invoices/{invoice.id}/lines", args, lines)


def _invoice_of(payment: str | None) -> str | None:
    return payment and payment.replace("inpay_", "in_", 1)


@reads("invoice_payment.list")
def list_invoice_payments(ctx: Context, args: InvoicePayments) -> Json:
    def fits(one: Invoice) -> bool:
        return one.payment_intent is not None and args.status in (None, billing_views.payment_status(one))

    paging = replace(
        args, starting_after=_invoice_of(args.starting_after), ending_before=_invoice_of(args.ending_before)
    )
    asked = {"id": args.invoice, "payment_intent": args.payment and args.payment.payment_intent}
    page = listed(ctx, Invoice, "/v1/invoice_payments", paging, fits, **asked)
    data = [billing_views.invoice_payment(ctx[Invoice][one.id]) for one in page.records]
    return {"object": "list", "data": data, "has_more": page.more, "url": page.url}


@reads("invoice_payment.retrieve")
def retrieve_invoice_payment(ctx: Context, args: One) -> Json:
    invoice = ctx[Invoice].get(_invoice_of(args.id) or "")
    if invoice is None or invoice.id == args.id or invoice.payment_intent is None:
        raise no_such("invoice payment", args.id)
    return billing_views.invoice_payment(invoice)


def _item_price(ctx: Context, args: NewItem, customer: Customer) -> Json:
    if args.pricing is None:
        if args.amount is None:
            raise missing("amount")
        if args.quantity is not None:
            message = "You may only specify one of these parameters: amount, quantity."
            raise refuse(message, "amount", "parameters_exclusive")
        currency = currency_of(args.currency or customer.currency or business(ctx).currency)
        return {"amount": args.amount, "currency": currency, "description": args.description or None}
    if args.amount is not None:
        message = "You may only specify one of these parameters: amount, pricing."
        raise refuse(message, "amount", "parameters_exclusive")
    price = fetch(ctx, Price, args.pricing.price, "pricing[price]")
    if price.interval or not price.active:
        raise refuse("This field only accepts active prices with `type=one_time`.", "pricing[price]")
    quantity = 1 if args.quantity is None else args.quantity
    return {
        "amount": price.unit_amount * quantity,
        "currency": price.currency,
        "description": args.description or ctx[Product][price.product].name,
        "quantity": quantity,
        "price": price.id,
    }


@writes("invoice_item.create")
def create_item(ctx: Context, args: NewItem) -> InvoiceItem:
    customer, now = fetch(ctx, Customer, args.customer, "customer"), ctx.step.now
    fields = _item_price(ctx, args, customer)
    fields["metadata"] = merged({}, args.metadata)
    fields |= {
        "invoice": args.invoice or None,
        "subscription": _subscription(ctx, args.subscription, customer.id),
    }
    bill_in(ctx, customer, fields["currency"])
    item = fresh(ctx, InvoiceItem, customer=customer.id, start_us=now, end_us=now, **fields)
    save(ctx, item, "invoiceitem.created")
    if item.invoice:
        invoice = _in_state(ctx, item.invoice, "add items to", "draft", param="invoice")
        if invoice.customer != customer.id:
            raise refuse(f"Invoice {invoice.id} does not belong to the customer {customer.id}.", "invoice")
        if len(invoice.lines) >= invoicing.MAX_LINES:
            raise refuse(f"An invoice can have up to {invoicing.MAX_LINES} items.", "invoice")
        lines = [*invoice.lines, invoicing.line_for(ctx, item)]
        save(ctx, invoicing.with_lines(ctx, invoice, lines), "invoice.updated")
    return item


@writes("invoice_item.delete")
def delete_item(ctx: Context, args: One) -> Json:
    item = fetch(ctx, InvoiceItem, args.id)
    if item.invoice:
        invoice = _in_state(ctx, item.invoice, "delete items of", "draft")
        lines = [line for line in invoice.lines if line.invoice_item != item.id]
        save(ctx, invoicing.with_lines(ctx, invoice, lines), "invoice.updated")
    announce(ctx, "invoiceitem.deleted", item)
    ctx.step.delete(item)
    return {"id": item.id, "object": "invoiceitem", "deleted": True}


@reads("invoice_item.list")
def list_items(ctx: Context, args: Items) -> Page:
    def fits(one: InvoiceItem) -> bool:
        return args.pending in (None, one.invoice is None)

    return listed(ctx, InvoiceItem, "/v1/invoiceitems", args, fits, **given(args, "customer", "invoice"))
