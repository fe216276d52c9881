"""Plants a seed, and performs actions, through the same functions that serve calls."""

from typing import Any

from ancha.spec.times import DAY
from ancha.twins.kalshi import exchange, shapes
from ancha.twins.kalshi.funds import check_funds
from ancha.twins.kalshi.reading import api
from ancha.twins.kalshi.records import Event, Market, Order, Portfolio, price_of
from ancha.twins.kit.formats import new_uuid
from ancha.twins.kit.operations import Context


def plant(ctx: Context, seed: shapes.KalshiSeed) -> None:
    step = ctx.step
    step.put(
        Portfolio(id=new_uuid(step, Portfolio.kind), balance_cents=seed.balance_cents, updated_us=step.now)
    )
    for event in seed.events:
        step.put(Event(id=event.ticker, ref=event.ref, title=event.title, category=event.category))
        for one in event.markets:
            bought = price_of(one.position.side, one.position.price_cents) if one.position else 0
            market = Market(
                id=one.ticker,
                ref=one.ref,
                event=event.ticker,
                title=one.title,
                rules=one.rules,
                destiny=one.result,
                opening_price_cents=one.last_price_cents or bought,
                at_us=step.now - 7 * DAY,
                close_us=step.now + one.closes_in,
            )
            step.put(market)
            for bid in one.book:
                step.put(_order(ctx, market, bid, own=False))
            for own in one.orders:
                step.put(_order(ctx, market, own, own=True, ref=own.ref))
            if held := one.position:
                exchange.acquire(ctx, market.id, held.side, held.quantity, held.price_cents)
    check_funds(ctx)


def _order(ctx: Context, market: Market, bid: shapes.Bid, **fields: Any) -> Order:
    return exchange.new_order(
        ctx, market.id, bid.side, "buy", price_of(bid.side, bid.price_cents), bid.quantity, **fields
    )


@api.action
def place_bid(ctx: Context, action: shapes.PlaceBid) -> None:
    exchange.match(ctx, _order(ctx, ctx.named(Market, action.market), action.bid, own=False))


@api.action
def set_status(ctx: Context, action: shapes.SetStatus) -> None:
    if (market := ctx.named(Market, action.market)).status in ("closed", "finalized"):
        raise exchange.refuse("market_closed")
    exchange.set_status(ctx, market, action.status)


@api.action
def settle(ctx: Context, action: shapes.Settle) -> None:
    if (market := ctx.named(Market, action.market)).result:
        raise exchange.refuse("market_already_settled")
    exchange.settle(ctx, market, action.result)
