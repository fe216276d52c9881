"""The order book, the agent's money, and the end of a market. A bid for yes at 40 meets one for no at 60."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ancha.kernel.events import WORLD
from ancha.kernel.step import Step
from ancha.twins.kalshi.records import (
    Fill,
    Market,
    Order,
    Portfolio,
    Position,
    Settlement,
    Side,
    Trade,
    other,
    price_of,
)
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import new_uuid
from ancha.twins.kit.operations import Context


def refuse(code: str, status: int = 400) -> ApiError:
    return ApiError(code, status, message=code.replace("_", " "))


def portfolio(ctx: Context) -> Portfolio:
    return next(iter(ctx[Portfolio]))


def _credit(ctx: Context, cents: int) -> None:
    old = portfolio(ctx)
    ctx.step.put(
        replace(old, balance_cents=old.balance_cents + cents, updated_us=ctx.step.now), incidental=True
    )


def levels(ctx: Context, market: str, side: Side) -> Iterator[tuple[int, list[Order]]]:
    """The bids for one side, from the best price down."""
    table = ctx[Order]
    for price in range(99, 0, -1) if table.ids(market) else ():
        if ids := table.ids((market, side, price)):
            yield price, table.pick(ids)


def held(ctx: Context, market: str, side: Side) -> int:
    position = ctx[Position].get(market)
    return max(0, position.contracts * (1 if side == "yes" else -1)) if position else 0


def taker_fee(quantity: int, price: int) -> int:
    """7% of the expected earnings, rounded up to a cent."""
    return -(-7 * quantity * price * (100 - price) // 10_000)


def acquire(ctx: Context, market: str, side: Side, quantity: int, price: int, fee: int = 0) -> int:
    """Returns the change in cash. A yes and a no together are worth a dollar, which is paid at once."""
    old = ctx[Position].get(market) or Position(id=market, market=market, at_us=0)
    closed = min(quantity, held(ctx, market, other(side)))
    basis = old.cost_cents * closed // abs(old.contracts) if closed else 0
    proceeds, outlay = closed * (100 - price), (quantity - closed) * price
    new = replace(
        old,
        contracts=old.contracts + (quantity if side == "yes" else -quantity),
        cost_cents=old.cost_cents - basis + outlay,
        traded_cents=old.traded_cents + quantity * price,
        traded=old.traded + quantity,
        realized_cents=old.realized_cents + proceeds - basis,
        fees_cents=old.fees_cents + fee,
        at_us=ctx.step.now,
    )
    ctx.step.put(new, incidental=True)
    return proceeds - outlay - fee


def _fill(ctx: Context, order: Order, trade: Trade, is_taker: bool) -> Order:
    quantity, price = trade.quantity, price_of(order.outcome, trade.yes_price_cents)
    fee = taker_fee(quantity, price) if is_taker else 0
    if order.own:
        _credit(ctx, acquire(ctx, order.market, order.outcome, quantity, price, fee))
        fill = Fill(
            id=new_uuid(ctx.step, Fill.kind),
            market=order.market,
            order=order.id,
            trade=trade.id,
            outcome=order.outcome,
            quantity=quantity,
            yes_price_cents=trade.yes_price_cents,
            is_taker=is_taker,
            fee_cents=fee,
            at_us=trade.at_us,
        )
        ctx.step.put(fill, incidental=True)
    return replace(
        order,
        filled=order.filled + quantity,
        remaining=order.remaining - quantity,
        status="resting" if order.remaining > quantity else "executed",
        taker_cost_cents=order.taker_cost_cents + quantity * price * is_taker,
        maker_cost_cents=order.maker_cost_cents + quantity * price * (not is_taker),
        fees_cents=order.fees_cents + fee,
        updated_us=trade.at_us,
    )


def crossed_by(ctx: Context, order: Order) -> Order | None:
    """The order that would trade with it next."""
    table, side = ctx[Order], other(order.outcome)
    for price in range(99, price_of(side, order.yes_price_cents) - 1, -1) if table.ids(order.market) else ():
        if first := table.first(level := (order.market, side, price)):
            # Turns rise with ids, but for an order that was amended.
            rivals = [first, *table.find((*level, "changed")), table.first((*level, "as placed")) or first]
            return min(rivals, key=lambda one: one.turn)
    return None


def reduce(ctx: Context, order: Order, remaining: int = 0) -> Order:
    if not remaining and order.expires_us:
        ctx.step.cancel(order.id)
    status: Any = "resting" if remaining else "canceled"
    return ctx.step.put(replace(order, remaining=remaining, status=status, updated_us=ctx.step.now))


def match(ctx: Context, order: Order, rests: bool = True) -> Order:
    """Each trade is at the price of the order that was there first."""
    if (status := ctx[Market][order.market].status) != "active":
        raise refuse("trading_is_paused" if status == "inactive" else "market_closed", 409)
    while order.remaining and (maker := crossed_by(ctx, order)):
        if order.own and maker.own and order.yields:
            rests = False
            break
        if order.own and maker.own:
            reduce(ctx, maker)
            continue
        trade = Trade(
            id=new_uuid(ctx.step, Trade.kind),
            market=order.market,
            taker=order.outcome,
            quantity=min(order.remaining, maker.remaining),
            yes_price_cents=maker.yes_price_cents,
            at_us=ctx.step.now,
        )
        ctx.step.put(trade, incidental=True)
        ctx.step.put(_fill(ctx, maker, trade, False), incidental=True)
        order = _fill(ctx, order, trade, True)
    return reduce(ctx, order) if order.remaining and not rests else ctx.step.put(order)


def new_order(
    ctx: Context, market: str, side: Side, action: Any, yes_price: int, quantity: int, **fields: Any
) -> Order:
    return Order(
        id=new_uuid(ctx.step, Order.kind),
        market=market,
        side=side,
        action=action,
        outcome=side if action == "buy" else other(side),
        yes_price_cents=yes_price,
        quantity=quantity,
        remaining=quantity,
        turn=ctx.step.new_id("kalshi.turn"),
        at_us=ctx.step.now,
        updated_us=ctx.step.now,
        **fields,
    )


def expire_later(ctx: Context, order: Order) -> None:
    twin = ctx.twin

    def expire(step: Step) -> None:
        if (now := step[Order][order.id]).status == "resting":
            reduce(Context(twin, step, ""), now)

    if order.expires_us and order.status == "resting":
        ctx.step.schedule(order.id, order.expires_us, expire, actor=WORLD, purpose="expiry")


def set_status(ctx: Context, market: Market, status: Any) -> Market:
    for order in ctx[Order].find(market.id) if status != "active" else ():
        if status == "closed" or order.cancel_on_pause:
            reduce(ctx, order)
    close_us = min(market.close_us, ctx.step.now) if status == "closed" else market.close_us
    return ctx.step.put(replace(market, status=status, close_us=close_us))


def settle(ctx: Context, market: Market, result: Side) -> None:
    market, now = set_status(ctx, market, "closed"), ctx.step.now
    ctx.step.put(replace(market, status="finalized", result=result, settled_us=now))
    if (position := ctx[Position].get(market.id)) and position.contracts:
        _credit(ctx, revenue := 100 * held(ctx, market.id, result))
        settlement = Settlement(
            id=new_uuid(ctx.step, Settlement.kind),
            market=market.id,
            result=result,
            contracts=position.contracts,
            cost_cents=position.cost_cents,
            revenue_cents=revenue,
            fees_cents=position.fees_cents,
            at_us=now,
        )
        ctx.step.put(settlement)
        realized = position.realized_cents + revenue - position.cost_cents
        ctx.step.put(replace(position, contracts=0, cost_cents=0, realized_cents=realized, at_us=now))


def close_later(ctx: Context, market: Market) -> None:
    twin = ctx.twin

    def close(step: Step) -> None:
        then, now = Context(twin, step, ""), step[Market][market.id]
        if now.destiny and not now.result:
            settle(then, now, now.destiny)
        elif not now.result:
            set_status(then, now, "closed")

    ctx.step.schedule(f"kalshi {market.id}", market.close_us, close, actor=WORLD, purpose="expiry")
