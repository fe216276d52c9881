"""From what an operation returns to its reply: https://docs.stripe.com/expand"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ancha.twins.kit.caches import Encoded
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply
from ancha.twins.stripe import billing_views, records, views
from ancha.twins.stripe.records import RESOURCES, Resource
from ancha.twins.stripe.views import Json, inner_list

_VIEWS: dict[type[Resource], Callable[[Context, Any], Json]] = {
    records.Customer: views.customer,
    records.Card: views.card,
    records.Payment: views.payment,
    records.Charge: views.charge,
    records.Refund: views.refund,
    records.Dispute: views.dispute,
    records.Transaction: views.transaction,
    records.Credit: views.credit,
    records.Product: billing_views.product,
    records.Price: billing_views.price,
    records.Subscription: billing_views.subscription,
    records.InvoiceItem: billing_views.invoice_item,
    records.Invoice: billing_views.invoice,
}
# What else a view reads that can change.
_READS: dict[type[Resource], list[type[Resource]]] = {
    records.Subscription: [records.Price],
    records.Invoice: [records.Customer, records.Subscription, records.InvoiceItem],
}
_ENCODED = {
    kind: Encoded(view, *_READS.get(kind, ()))
    for kind, view in _VIEWS.items()
    if kind not in (records.Transaction, records.Dispute)  # these show the passing of time
}
_BY_PREFIX = {kind.prefix: kind for kind in RESOURCES}
_IDS_ONLY = {("subscription_item", "subscription"), ("line_item", "invoice")}
_LINKS = views.nulls(
    "balance_transaction charge customer default_payment_method default_price invoice latest_charge "
    "latest_invoice payment_intent payment_method price product source subscription"
)
# What Stripe sends only when asked, and the twin does not have.
_LACKING = views.nulls(
    "cash_balance confirmation_secret currency_options invoice_credit_balance sources tax tax_ids tiers "
    "total_count amount_paid_off_stripe payment_record line_items"
)
_MAX_DEPTH = 4


class Page(NamedTuple):
    url: str
    records: Sequence[Resource]
    more: bool
    search: Json | None = None  # what a search result has beyond a list


def view(ctx: Context, record: Resource) -> Json:
    return _VIEWS[type(record)](ctx, record)


def show(ctx: Context, result: Resource | Page | Json | Reply, expand: Sequence[str]) -> object:
    if isinstance(result, Resource):
        result = _VIEWS[type(result)](ctx, result)
    elif isinstance(result, Page):
        found = result.records
        encoded = None if expand or not found else _ENCODED.get(type(found[0]))
        data = encoded.many(ctx, found) if encoded else [view(ctx, record) for record in found]
        page = {"object": "list", "data": data, "has_more": result.more, "url": result.url}
        result = page | (result.search or {})
    elif isinstance(result, Reply):
        return result
    for path in dict.fromkeys(expand) if expand else ():
        if len(names := path.split(".")) > _MAX_DEPTH:
            raise _refusal(f"You cannot expand more than {_MAX_DEPTH} levels of a property", path)
        result = _expanded(ctx, result, names, path)
    return result


def _refusal(reason: str, path: str) -> ApiError:
    return ApiError("invalid_request_error", message=f"{reason} ({path[:200]}).")


def _expanded(ctx: Context, at: Any, names: Sequence[str], path: str) -> Any:
    """A copy, since views share their constant parts."""
    if isinstance(at, list):
        return [_expanded(ctx, one, names, path) for one in at]
    if not names or at is None or at.get("deleted"):
        return at
    name = names[0]
    value = at[name] if name in at else _included(ctx, at, name, path)
    if isinstance(value, str) and name in _LINKS and (at.get("object"), name) not in _IDS_ONLY:
        kind = _BY_PREFIX.get(value.partition("_")[0])
        if kind and (record := ctx[kind].get(value)):
            value = view(ctx, record)
    if isinstance(value, str | int) or name == "metadata":
        raise _refusal("This property cannot be expanded", path)
    return at | {name: _expanded(ctx, value, names[1:], path)}


def _included(ctx: Context, at: Json, name: str, path: str) -> Json:
    """A list that is there only when it is asked for."""
    match at.get("object"), name:
        case "charge", "refunds":
            refunds = ctx[records.Refund].find(("charge", at["id"]))[:-12:-1]
            return inner_list(f"/v1/charges/{at['id']}/refunds", [view(ctx, one) for one in refunds])
        case "customer", "subscriptions":
            own = reversed(ctx[records.Subscription].find(("customer", at["id"])))
            live = [view(ctx, one) for one in own if one.ended_us is None]
            return inner_list(f"/v1/customers/{at['id']}/subscriptions", live)
        case "invoice", "payments":
            invoice = ctx[records.Invoice][at["id"]]
            payments = [billing_views.invoice_payment(invoice)] if invoice.payment_intent else []
            return inner_list("/v1/invoice_payments", payments)
    if name in _LACKING:
        raise Gap(f"expanding `{name}`")
    raise _refusal("This property cannot be expanded", path)
