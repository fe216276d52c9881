"""Invoicing v2."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ancha.kernel.step import Step
from ancha.twins.kit.caches import Encoded, selected_ids
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import BASE36, new_id, parse_iso
from ancha.twins.kit.operations import Context, NoArguments
from ancha.twins.kit.wire import Reply, encode_json, json_reply
from ancha.twins.paypal import views
from ancha.twins.paypal.api import (
    Asked,
    Json,
    Money,
    api,
    cents,
    change,
    find,
    link,
    make,
    money,
    once,
    refuse,
    some,
    typed,
)
from ancha.twins.paypal.billing import Content, emails, next_number, read_invoice, today
from ancha.twins.paypal.payments import note_refund
from ancha.twins.paypal.records import Invoice, Note
from ancha.twins.paypal.webhooks import announce

OWED = ("sent", "unpaid", "partially_paid")
Method = Literal[
    "BANK_TRANSFER", "CASH", "CHECK", "CREDIT_CARD", "DEBIT_CARD", "PAYPAL", "WIRE_TRANSFER", "OTHER"
]

_SHOWN = Encoded(views.invoice)


class Draft(Asked):
    detail: Json
    invoicer: Json | None = None
    primary_recipients: list[Json] | None = None
    additional_recipients: list[str] | None = None
    items: list[Json] | None = None
    configuration: Json | None = None
    amount: Json | None = None

    def content(self) -> Json:
        names = (name for name in self.__struct_fields__ if name not in Asked.__struct_fields__)
        return some(**{name: getattr(self, name) for name in names})


def draft(ctx: Context, content: Json, ref: str | None = None) -> Invoice:
    code = new_id(ctx.step, Invoice.kind, 16, BASE36)
    id = "-".join(["INV2", *(code[at : at + 4] for at in range(0, 16, 4))])
    invoice = make(ctx, Invoice, id=id, ref=ref, **read_invoice(ctx, content))
    announce(ctx, "INVOICING.INVOICE.CREATED", invoice)
    return invoice


def _reply(ctx: Context, args: Asked, invoice: Invoice) -> Json:
    return (
        views.invoice(ctx, invoice)
        if args.wants_all
        else link(ctx, "self", f"/v2/invoicing/invoices/{invoice.id}")
    )


@api.write("invoices.create")
def create(ctx: Context, args: Draft) -> Reply:
    return once(ctx, args, Invoice, lambda: draft(ctx, args.content()), lambda one: _reply(ctx, args, one))


@api.write("invoices.update")
def update(ctx: Context, args: Draft) -> Json:
    if (old := find(ctx, Invoice, args.id)).status not in ("draft", "sent", "unpaid"):
        raise Gap(f"a change to an invoice that is {old.status}")
    announce(
        ctx, "INVOICING.INVOICE.UPDATED", new := change(ctx, old, **read_invoice(ctx, args.content(), old))
    )
    return _reply(ctx, args, new)


@api.write("invoices.delete")
def delete(ctx: Context, args: Asked) -> None:
    if (invoice := find(ctx, Invoice, args.id)).status not in ("draft", "scheduled"):
        raise refuse("INVALID_PARAMETER_VALUE", "Only a draft or a scheduled invoice can be deleted.", 400)
    ctx.step.cancel(invoice.id)
    ctx.step.delete(invoice)


class Notice(Asked):
    subject: str | None = None
    note: str | None = None
    send_to_recipient: bool = True
    additional_recipients: tuple[str, ...] = ()


def write_note(ctx: Context, on: str, to: Sequence[str | None], *words: str | None) -> None:
    if text := "\n".join(filter(None, words)):
        id = str(ctx.step.new_id(Note.kind))
        ctx.step.put(
            Note(id=id, on=on, to=tuple(filter(None, to)), text=text, by=ctx.user, at_us=ctx.step.now)
        )


def _notify(ctx: Context, invoice: Invoice, args: Notice) -> None:
    to = (invoice.recipient, *invoice.copies) if args.send_to_recipient else ()
    write_note(ctx, invoice.id, (*to, *emails(args.additional_recipients)), args.subject, args.note)


@api.write("invoices.send")
def send(ctx: Context, args: Notice) -> Reply:
    def deliver(step: Step) -> None:
        now = Context(ctx.twin, step, ctx.user)
        one, is_mailed = now[Invoice][args.id], args.send_to_recipient or step is not ctx.step
        copies = tuple(dict.fromkeys((*one.copies, *emails(args.additional_recipients))))
        _notify(
            now,
            change(now, one, status="sent" if is_mailed and one.recipient else "unpaid", copies=copies),
            args,
        )

    invoice = find(ctx, Invoice, args.id)
    emails(args.additional_recipients)
    if invoice.status in ("draft", "scheduled") and invoice.date > today(ctx):
        announce(ctx, "INVOICING.INVOICE.SCHEDULED", change(ctx, invoice, status="scheduled"))
        if (at_us := parse_iso(invoice.date)) is not None:
            ctx.step.schedule(invoice.id, at_us, deliver, purpose="transit")
        return json_reply({"links": [link(ctx, "self", f"/v2/invoicing/invoices/{invoice.id}")]}, 202)
    if invoice.status == "draft":  # to send it again does nothing
        deliver(ctx.step)
    return json_reply({"href": views.payer_view(invoice), "rel": "payer-view", "method": "GET"})


@api.write("invoices.remind")
def remind(ctx: Context, args: Notice) -> None:
    if (invoice := find(ctx, Invoice, args.id)).status not in OWED:
        raise refuse(
            "CANNOT_REMIND_INVOICE", "Only an invoice that is sent and not fully paid takes a reminder."
        )
    _notify(ctx, change(ctx, invoice, reminders=invoice.reminders + 1), args)


@api.write("invoices.cancel")
def cancel(ctx: Context, args: Notice) -> None:
    if (invoice := find(ctx, Invoice, args.id)).status == "cancelled":
        raise refuse("INVOICE_CANCELED_ALREADY", "Cannot cancel an invoice that is already canceled.")
    if invoice.status not in ("sent", "unpaid"):
        state = invoice.status.rpartition("_")[2]
        raise refuse(f"CANNOT_CANCEL_{state.upper()}_INVOICE", f"Cannot cancel a {state} invoice.")
    _notify(ctx, invoice := change(ctx, invoice, status="cancelled"), args)
    announce(ctx, "INVOICING.INVOICE.CANCELLED", invoice)


class Outside(Asked):
    """A payment or a refund that did not go through PayPal."""

    method: Method
    amount: Money | None = None
    payment_date: str | None = None
    refund_date: str | None = None
    note: str | None = None

    def entry(self, ctx: Context, noun: str, amount: int, currency: str) -> Json:
        day, id = (
            self.payment_date or self.refund_date or today(ctx),
            new_id(ctx.step, "paypal.external", 17, BASE36),
        )
        more = {f"{noun}_id": f"EXTR-{id}", f"{noun}_date": day}
        return some(
            type="EXTERNAL", method=self.method, amount=money(amount, currency), note=self.note, **more
        )


def note_payment(ctx: Context, invoice: Invoice, amount: int, entry: Json, whole: str) -> None:
    total = invoice.paid_cents + amount
    status = whole if total == invoice.amount_cents else "partially_paid"
    announce(
        ctx,
        "INVOICING.INVOICE.PAID",
        change(ctx, invoice, paid_cents=total, payments=(*invoice.payments, entry), status=status),
    )


def _part(args: Outside, invoice: Invoice, most: int, issue: str) -> int:
    if (amount := cents(args.amount, invoice.currency) if args.amount else most) <= 0:
        raise refuse("VALUE_CANNOT_BE_ZERO", "The amount must be greater than zero.", 400)
    if amount > most:
        raise refuse(issue, f"The amount cannot be more than {money(most, invoice.currency)['value']}.")
    return amount


@api.write("invoices.payments")
def record_payment(ctx: Context, args: Outside) -> Json:
    if (invoice := find(ctx, Invoice, args.id)).status not in ("draft", *OWED):
        raise refuse("CANNOT_PROCESS_PAYMENTS", "Current invoice state does not support payment processing.")
    amount = _part(
        args, invoice, invoice.amount_cents - invoice.paid_cents, "PAYMENT_AMOUNT_GREATER_THAN_AMOUNT_DUE"
    )
    note_payment(
        ctx, invoice, amount, entry := args.entry(ctx, "payment", amount, invoice.currency), "marked_as_paid"
    )
    return {"payment_id": entry["payment_id"]}


@api.write("invoices.refunds")
def record_refund(ctx: Context, args: Outside) -> Json:
    invoice = find(ctx, Invoice, args.id)
    if not (left := invoice.paid_cents - invoice.refunded_cents):
        raise refuse("CANNOT_PROCESS_REFUNDS", "Current invoice state does not support refunds.")
    amount = _part(args, invoice, left, "INVALID_REFUND_AMOUNT")
    note_refund(
        ctx,
        invoice,
        amount,
        entry := args.entry(ctx, "refund", amount, invoice.currency),
        "marked_as_refunded",
    )
    return {"refund_id": entry["refund_id"]}


@api.read("invoicing.generate-next-invoice-number")
def generate_number(ctx: Context, args: NoArguments) -> Json:
    return {"invoice_number": next_number(ctx)}


class Listing(Struct):
    page: Annotated[int, Meta(ge=1, le=1000)] = 1
    page_size: Annotated[int, Meta(ge=1, le=100)] = 20
    total_required: bool = False


class Days(Struct):
    start: str
    end: str


class Range(Struct):
    lower_amount: Money
    upper_amount: Money


class Search(Listing):
    recipient_email: str | None = None
    invoice_number: str | None = None
    currency_code: str | None = None
    reference: str | None = None
    memo: str | None = None
    recipient_first_name: str | None = None
    recipient_last_name: str | None = None
    recipient_business_name: str | None = None
    status: list[str] | None = None
    total_amount_range: Range | None = None
    invoice_date_range: Days | None = None
    due_date_range: Days | None = None


def _page(ctx: Context, args: Listing, ids: Sequence[str], path: str, method: str) -> Json:
    """`ids` ascend, and the newest comes first."""
    end, pages = max(0, len(ids) - (args.page - 1) * args.page_size), -(-len(ids) // args.page_size)
    found = ctx[Invoice].pick(ids[max(0, end - args.page_size) : end][::-1])
    query = f"&page_size={args.page_size}&total_required={str(args.total_required).lower()}"
    near = {"self": args.page, "next": args.page + 1, "prev": args.page - 1}
    links = [
        link(ctx, rel, f"{path}?page={n}{query}", method)
        for rel, n in near.items()
        if rel == "self" or 0 < n <= pages
    ]
    totals = {"total_items": len(ids), "total_pages": pages} if args.total_required else {}
    return some(items=_SHOWN.many(ctx, found), links=links) | totals


@api.read("invoices.list")
def list_invoices(ctx: Context, args: Listing) -> Json:
    return _page(ctx, args, ctx[Invoice].ids(), "/v2/invoicing/invoices", "GET")


def _contact(invoice: Invoice) -> Json:
    found = [one.billing_info for one in typed(invoice.content, Content).primary_recipients]
    return found[0].name | {"business": found[0].business_name} if found else {}


_WORDS: dict[str, Callable[[Invoice], Any]] = {
    "recipient_email": lambda one: one.recipient,
    "invoice_number": lambda one: one.number,
    "currency_code": lambda one: one.currency,
    "reference": lambda one: one.content["detail"].get("reference"),
    "memo": lambda one: one.content["detail"].get("memo"),
    "recipient_first_name": lambda one: _contact(one).get("given_name"),
    "recipient_last_name": lambda one: _contact(one).get("surname"),
    "recipient_business_name": lambda one: _contact(one).get("business"),
}


@api.read("invoices.search-invoices", gaps=["payment_date_range", "creation_date_range", "archived"])
def search(ctx: Context, args: Search) -> Json:
    words = {name: text.lower() for name in _WORDS if (text := getattr(args, name))}
    days = {"date": args.invoice_date_range, "due_date": args.due_date_range}
    span = args.total_amount_range
    low, high = (cents(span.lower_amount), cents(span.upper_amount)) if span else (0, 10**12)

    def fits(one: Invoice) -> bool:
        return (
            (not args.status or one.status.upper() in args.status)
            and low <= one.amount_cents <= high
            and (not span or span.lower_amount.currency_code == one.currency)
            and all(text in (_WORDS[name](one) or "").lower() for name, text in words.items())
            and all(
                not at or at.start[:10] <= (getattr(one, name) or "") <= at.end[:10]
                for name, at in days.items()
            )
        )

    ids = selected_ids(ctx, encode_json([words, days, span, args.status]), Invoice, fits)
    return _page(ctx, args, ids, "/v2/invoicing/search-invoices", "POST")
