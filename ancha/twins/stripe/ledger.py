"""The account's balance, and each customer's."""

from collections import Counter
from typing import Any

from ancha.spec.times import DAY
from ancha.twins.kit.operations import Context
from ancha.twins.stripe.api import Json, Listing, Params, listed, reads, refuse, retrieves
from ancha.twins.stripe.changes import fresh, save
from ancha.twins.stripe.records import Business, Charge, Credit, Customer, Dispute, Refund, Transaction
from ancha.twins.stripe.showing import Page
from ancha.twins.stripe.views import seconds


def business(ctx: Context) -> Business:
    return next(iter(ctx[Business]))


def book(ctx: Context, source: Charge | Refund | Dispute, amount: int, fee: int = 0) -> str:
    """A charge's money can be used after two days. All else counts at once."""
    type = {Charge: "charge", Refund: "refund", Dispute: "adjustment"}[source.__class__]
    available_us = (ctx.step.now // DAY + 2) * DAY if type == "charge" else ctx.step.now
    fields = {"amount": amount, "fee": fee, "currency": source.currency, "available_us": available_us}
    return save(ctx, fresh(ctx, Transaction, type=type, source=source.id, **fields), incidental=True).id


def bill_in(ctx: Context, customer: Customer, currency: str) -> Customer:
    """The first currency that a customer is billed in stays theirs."""
    if customer.currency not in (None, currency):
        message = "You cannot combine currencies on a single customer. This customer has been billed in"
        raise refuse(f"{message} {customer.currency}.", "currency")
    return save(ctx, customer, incidental=True, currency=currency)


def adjust(ctx: Context, customer: Customer, amount: int, type: str, **fields: Any) -> Credit:
    aside, balance = "invoice" in fields, customer.balance + amount
    currency = customer.currency or business(ctx).currency
    save(ctx, customer, "customer.updated", incidental=aside, balance=balance, currency=currency)
    fields |= {"amount": amount, "currency": currency, "customer": customer.id, "ending_balance": balance}
    return save(ctx, fresh(ctx, Credit, type=type, **fields), incidental=aside)


class Transactions(Listing, kw_only=True):
    currency: str | None = None
    source: str | None = None
    type: str | None = None


retrieves("balance_transaction.retrieve", Transaction)


@reads("balance_transaction.list")
def list_transactions(ctx: Context, args: Transactions) -> Page:
    asked = {"currency": args.currency and args.currency.lower(), "source": args.source, "type": args.type}
    return listed(ctx, Transaction, "/v1/balance_transactions", args, None, **asked)


@reads("balance.retrieve")
def retrieve_balance(ctx: Context, args: Params) -> Json:
    sums: Counter[tuple[str, bool]] = Counter({(business(ctx).currency, True): 0})
    for one in ctx[Transaction]:
        sums[one.currency, one.available_us <= ctx.step.now] += one.amount - one.fee

    def funds(ready: bool) -> list[Json]:
        amounts = {currency: sums[currency, ready] for currency, _ in sums}
        return [{"amount": n, "currency": name, "source_types": {"card": n}} for name, n in amounts.items()]

    return {"object": "balance", "available": funds(True), "pending": funds(False), "livemode": False}


@reads("account.retrieve_current")
def retrieve_account(ctx: Context, args: Params) -> Json:
    own = business(ctx)
    return {
        "id": own.id,
        "object": "account",
        "type": "standard",
        "created": seconds(own.at_us),
        "business_profile": {"name": own.name},
        "country": "US",
        "default_currency": own.currency,
        "email": None,
        **dict.fromkeys(("charges_enabled", "details_submitted", "payouts_enabled"), True),
    }
