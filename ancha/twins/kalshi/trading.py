"""Placing and changing orders: by side and action under /portfolio/orders, or as bids and asks in V2."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from ancha.spec.times import SECOND
from ancha.twins.kalshi import exchange, views
from ancha.twins.kalshi.exchange import refuse
from ancha.twins.kalshi.funds import check_funds
from ancha.twins.kalshi.reading import ELSEWHERE, ByOrder, api, find
from ancha.twins.kalshi.records import Market, Order, Side, other, price_of
from ancha.twins.kalshi.views import Json, fixed
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.money import parse_cents
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply

Lifetime = Literal["fill_or_kill", "good_till_canceled", "immediate_or_cancel"]
Prevention = Literal["taker_at_cross", "maker"]
Seconds = Annotated[int, Meta(ge=0, le=10**11)]


class Terms(Struct, kw_only=True):
    ticker: str
    side: Side
    action: Literal["buy", "sell"]
    client_order_id: str | None = None
    count: int | None = None
    count_fp: str | None = None
    yes_price: int | None = None
    no_price: int | None = None
    yes_price_dollars: str | None = None
    no_price_dollars: str | None = None

    def price(self) -> int:
        """Of yes."""
        given: list[tuple[Side, int | None]] = [("yes", self.yes_price), ("no", self.no_price)]
        given += [("yes", parse_cents(self.yes_price_dollars) or 0)] * (self.yes_price_dollars is not None)
        given += [("no", parse_cents(self.no_price_dollars) or 0)] * (self.no_price_dollars is not None)
        if len(prices := [price_of(side, price) for side, price in given if price is not None]) != 1:
            raise ApiError("invalid_order", message="exactly one of the four prices must be provided")
        if not 0 < prices[0] < 100:
            raise refuse("invalid_price")
        return prices[0]


class NewOrder(Terms):
    type: str = "limit"
    time_in_force: Lifetime | None = None
    expiration_ts: Seconds | None = None
    buy_max_cost: int | None = None
    post_only: bool | None = None
    reduce_only: bool | None = None
    sell_position_floor: int | None = None
    self_trade_prevention_type: Prevention | None = None
    cancel_order_on_pause: bool | None = None


class Quote(Struct, kw_only=True):
    ticker: str
    side: Literal["bid", "ask"]
    count: str
    price: str
    client_order_id: str | None = None

    def terms(self) -> Json:
        action = "buy" if self.side == "bid" else "sell"
        same = {
            name: getattr(self, name) for name in self.__struct_fields__ if name in NewOrder.__struct_fields__
        }
        return same | {
            "side": "yes",
            "action": action,
            "count": None,
            "count_fp": self.count,
            "yes_price_dollars": self.price,
        }


class NewQuote(Quote):
    time_in_force: Lifetime
    self_trade_prevention_type: Prevention
    expiration_time: Seconds | None = None
    post_only: bool | None = None
    reduce_only: bool | None = None
    cancel_order_on_pause: bool | None = None


class Amendment(Terms):
    order_id: str
    updated_client_order_id: str | None = None


class QuoteAmendment(Quote):
    order_id: str
    updated_client_order_id: str | None = None


class Decrease(ByOrder):
    reduce_by: int | str | None = None
    reduce_to: int | str | None = None
    reduce_by_fp: str | None = None
    reduce_to_fp: str | None = None


def _count(*given: int | str | None, least: int = 1) -> int:
    counts = {parse_cents(one) for one in given if one is not None}
    if len(counts) != 1 or (hundredths := counts.pop()) is None or hundredths < 0:
        raise refuse("invalid_parameters")
    if hundredths % 100 or not least <= hundredths // 100 <= 10**9:  # no market here trades in fractions
        raise refuse("invalid_order")
    return hundredths // 100


def _check_unused(ctx: Context, client_order_id: str | None) -> None:
    if client_order_id and ctx[Order].first(("client", client_order_id)):
        raise refuse("order_already_exists", 409)


def _place(ctx: Context, args: NewOrder) -> Order:
    if args.type != "limit":
        raise Gap("an order that is not a limit order")
    if ctx[Market].get(args.ticker) is None:
        raise refuse("market_not_found", 404)
    _check_unused(ctx, args.client_order_id)
    lifetime = "fill_or_kill" if args.buy_max_cost else args.time_in_force or "good_till_canceled"
    expires_us, rests = (
        args.expiration_ts * SECOND if args.expiration_ts else None,
        lifetime == "good_till_canceled",
    )
    if expires_us and (expires_us <= ctx.step.now or not rests):
        raise ApiError(
            "invalid_order", message="an expiration must be in the future, on an order that can rest"
        )
    order = exchange.new_order(
        ctx,
        args.ticker,
        args.side,
        args.action,
        args.price(),
        _count(args.count, args.count_fp),
        own=True,
        client_order_id=args.client_order_id or "",
        yields=args.self_trade_prevention_type != "maker",
        cancel_on_pause=bool(args.cancel_order_on_pause),
        expires_us=expires_us,
    )
    if args.reduce_only or args.sell_position_floor == 0:
        if rests:
            raise Gap("`reduce_only` on an order that can rest")
        order = replace(
            order, remaining=min(order.quantity, exchange.held(ctx, order.market, other(order.outcome)))
        )
        order = order if order.remaining else replace(order, status="canceled")
    if args.post_only and exchange.crossed_by(ctx, order):
        raise ApiError("invalid_order", message="post only cross")
    wanted, order = order.remaining, exchange.match(ctx, order, rests)
    if lifetime == "fill_or_kill" and order.filled < wanted:
        raise refuse("fill_or_kill_insufficient_resting_volume", 409)
    if args.buy_max_cost and order.taker_cost_cents + order.fees_cents > args.buy_max_cost:
        raise ApiError("invalid_order", message="it would cost more than buy_max_cost")
    check_funds(ctx)
    exchange.expire_later(ctx, order)
    return order


def _resting(ctx: Context, id: str) -> Order:
    if (order := find(ctx, Order, id)).status != "resting":
        raise refuse("not_found", 404)
    return order


def _amend(ctx: Context, id: str, terms: Terms, client_order_id: str | None) -> tuple[Order, Order]:
    """The count includes what has been filled. A new price, or more, goes to the back of the queue."""
    old, price = _resting(ctx, id), terms.price()
    total = (
        old.filled + old.remaining
        if (terms.count, terms.count_fp) == (None, None)
        else _count(terms.count, terms.count_fp)
    )
    if (terms.ticker, terms.side if terms.action == "buy" else other(terms.side)) != (
        old.market,
        old.outcome,
    ) or total <= old.filled:
        raise refuse("invalid_order")
    _check_unused(ctx, client_order_id)
    keeps_turn = price == old.yes_price_cents and total - old.filled <= old.remaining
    new = replace(
        old,
        yes_price_cents=price,
        quantity=total,
        remaining=total - old.filled,
        client_order_id=client_order_id or old.client_order_id,
        turn=old.turn if keeps_turn else ctx.step.new_id("kalshi.turn"),
        updated_us=max(ctx.step.now, old.at_us + 1),  # the book knows a changed order by this
    )
    new = exchange.match(ctx, new)
    check_funds(ctx)
    return old, new


def _decrease(ctx: Context, args: Decrease) -> Order:
    order, by, to = (
        _resting(ctx, args.order_id),
        (args.reduce_by, args.reduce_by_fp),
        (args.reduce_to, args.reduce_to_fp),
    )
    if (by == (None, None)) == (to == (None, None)):
        raise refuse("invalid_parameters")
    left = order.remaining - _count(*by) if to == (None, None) else _count(*to, least=0)
    return exchange.reduce(ctx, order, max(0, min(left, order.remaining)))


def _receipt(ctx: Context, order: Order, **counts: int) -> Json:
    ids = {"order_id": order.id} | (
        {"client_order_id": order.client_order_id} if order.client_order_id else {}
    )
    return ids | {name: fixed(count) for name, count in counts.items()} | {"ts_ms": ctx.step.now // 1000}


def _traded(ctx: Context, order: Order, before: Order | None = None) -> Json:
    def gained(field: str) -> Any:
        return getattr(order, field) - getattr(before, field, 0)

    def average(cents: int) -> str:
        whole, part = divmod((cents * 200 // filled + 1) // 2, 10_000)
        return f"{whole}.{part:04}"

    shown = _receipt(ctx, order, fill_count=(filled := gained("filled")), remaining_count=order.remaining)
    if filled:
        cost = gained("taker_cost_cents")
        shown["average_fill_price"] = average(cost if order.outcome == "yes" else 100 * filled - cost)
        shown["average_fee_paid"] = average(gained("fees_cents"))
    return shown


@api.write("CreateOrder", gaps=[*ELSEWHERE, "order_group_id"])
def create(ctx: Context, args: NewOrder) -> Reply:
    return json_reply({"order": views.order(ctx, _place(ctx, args))}, 201)


@api.write("CreateOrderV2", gaps=[*ELSEWHERE, "order_group_id"])
def create_v2(ctx: Context, args: NewQuote) -> Reply:
    return json_reply(
        _traded(ctx, _place(ctx, NewOrder(**args.terms(), expiration_ts=args.expiration_time))), 201
    )


@api.write("CancelOrder", gaps=ELSEWHERE)
def cancel(ctx: Context, args: ByOrder) -> Json:
    old = _resting(ctx, args.order_id)
    return {"order": views.order(ctx, exchange.reduce(ctx, old)), "reduced_by_fp": fixed(old.remaining)}


@api.write("CancelOrderV2", gaps=ELSEWHERE)
def cancel_v2(ctx: Context, args: ByOrder) -> Json:
    old = _resting(ctx, args.order_id)
    return _receipt(ctx, exchange.reduce(ctx, old), reduced_by=old.remaining)


@api.write("AmendOrder", gaps=ELSEWHERE)
def amend(ctx: Context, args: Amendment) -> Json:
    old, new = _amend(ctx, args.order_id, args, args.updated_client_order_id)
    return {"old_order": views.order(ctx, old), "order": views.order(ctx, new)}


@api.write("AmendOrderV2", gaps=ELSEWHERE)
def amend_v2(ctx: Context, args: QuoteAmendment) -> Json:
    old, new = _amend(ctx, args.order_id, Terms(**args.terms()), args.updated_client_order_id)
    return _traded(ctx, new, old)


@api.write("DecreaseOrder", gaps=ELSEWHERE)
def decrease(ctx: Context, args: Decrease) -> Json:
    return {"order": views.order(ctx, _decrease(ctx, args))}


@api.write("DecreaseOrderV2", gaps=ELSEWHERE)
def decrease_v2(ctx: Context, args: Decrease) -> Json:
    return _receipt(ctx, order := _decrease(ctx, args), remaining_count=order.remaining)
