"""Whether the agent's cash covers its resting orders, without adding them all up for each new one."""

from weakref import WeakKeyDictionary

from ancha.kernel.records import Record
from ancha.kernel.step import Step
from ancha.twins.kalshi.exchange import portfolio, refuse
from ancha.twins.kalshi.records import Order, Position, Side, price_of
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Twin


def _cost(order: Record | None) -> int:
    if isinstance(order, Order) and order.own and order.status == "resting":
        return order.remaining * price_of(order.outcome, order.yes_price_cents)
    return 0


def _added(step: Step) -> int:
    return sum(_cost(new) - _cost(old) for old, new in step.changes)


class _Pledged:
    """What the resting orders would cost, as of the last commit."""

    def __init__(self, step: Step) -> None:
        self.cents = sum(map(_cost, step[Order].find("own"))) - _added(step)
        step.kernel.watchers.append(self._committed)

    def _committed(self, step: Step) -> None:
        self.cents += _added(step)


_PLEDGED: WeakKeyDictionary[Twin, _Pledged] = WeakKeyDictionary()


def check_funds(ctx: Context) -> None:
    """The cash must cover all resting orders, but for those that would only close what is held."""
    pledged = _PLEDGED.get(ctx.twin) or _PLEDGED.setdefault(ctx.twin, _Pledged(ctx.step))
    short, orders = pledged.cents + _added(ctx.step) - portfolio(ctx).balance_cents, ctx[Order]
    for position in ctx[Position] if short > 0 else ():
        spare = abs(position.contracts)
        side: Side = "no" if position.contracts > 0 else "yes"
        for order in map(orders.__getitem__, orders.ids(("own", position.market, side))):
            if not (closing := min(order.remaining, spare)):
                break
            spare, short = spare - closing, short - closing * price_of(side, order.yes_price_cents)
    if short > 0:
        raise refuse("insufficient_balance")
