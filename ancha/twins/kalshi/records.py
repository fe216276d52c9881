"""An exchange, and the agent's account. Each class that has a `kind` is the state check `kalshi.<record>`."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, ClassVar, Literal

from ancha.kernel.records import Record
from ancha.spec.shapes import about, refers

MarketId = Annotated[str, refers("kalshi.market")]
Side = Literal["yes", "no"]
Outcome = Annotated[Side, about("What it bets on. To sell yes is to bet on no.")]
Keys = tuple[Hashable, ...]


def other(side: Side) -> Side:
    return "no" if side == "yes" else "yes"


def price_of(side: Side, yes_price: int) -> int:
    """It also turns that side's price back into the price of yes."""
    return yes_price if side == "yes" else 100 - yes_price


class Portfolio(Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "kalshi.portfolio"

    balance_cents: int
    updated_us: int


class Event(Record, frozen=True, kw_only=True):
    """Its id is its ticker."""

    kind: ClassVar[str] = "kalshi.event"

    title: str
    category: str


class Market(Record, frozen=True, kw_only=True):
    """Its id is its ticker."""

    kind: ClassVar[str] = "kalshi.market"

    event: Annotated[str, refers("kalshi.event")]
    title: str
    rules: str
    status: Literal["active", "inactive", "closed", "finalized"] = "active"
    result: Side | None = None
    destiny: Annotated[Side | None, about("How it will settle when it closes. The agent cannot see it.")] = (
        None
    )
    opening_price_cents: int
    at_us: int
    close_us: int
    settled_us: int | None = None

    def index_keys(self) -> Keys:
        return (self.event,)

    def label(self) -> str:
        return self.id


class InMarket(Record, frozen=True, kw_only=True):
    market: MarketId
    at_us: int

    def index_keys(self) -> Keys:
        return (self.market,)


class Order(InMarket, frozen=True, kw_only=True):
    kind: ClassVar[str] = "kalshi.order"
    assumed: ClassVar[Mapping[str, Any]] = {"own": True}

    own: Annotated[bool, about("It is the agent's account's, and not another trader's.")]
    side: Side
    action: Literal["buy", "sell"]
    outcome: Outcome
    yes_price_cents: int
    quantity: int
    filled: int = 0
    remaining: int
    status: Literal["resting", "canceled", "executed"] = "resting"
    taker_cost_cents: int = 0
    maker_cost_cents: int = 0
    fees_cents: int = 0
    client_order_id: str = ""
    yields: Annotated[bool, about("It stops, rather than cancel an order of the same account.")] = True
    cancel_on_pause: bool = False
    turn: Annotated[int, about("The lowest at a price is filled first.")]
    expires_us: int | None = None
    updated_us: int

    def index_keys(self) -> Keys:
        keys: Keys = ("own", ("client", self.client_order_id)) if self.own else ()
        if self.status == "resting":
            level = self.market, self.outcome, price_of(self.outcome, self.yes_price_cents)
            keys += (
                self.market,
                level,
                (*level, "as placed" if self.updated_us == self.at_us else "changed"),
            )
            keys += (("own", self.market, self.outcome),) * self.own
        return keys


class Trade(InMarket, frozen=True, kw_only=True):
    kind: ClassVar[str] = "kalshi.trade"

    taker: Side
    quantity: int
    yes_price_cents: int


class Fill(InMarket, frozen=True, kw_only=True):
    """The agent's part in a trade."""

    kind: ClassVar[str] = "kalshi.fill"

    order: Annotated[str, refers("kalshi.order")]
    trade: str
    outcome: Outcome
    quantity: int
    yes_price_cents: int
    is_taker: bool
    fee_cents: int


class Position(InMarket, frozen=True, kw_only=True):
    """Its id is its market's."""

    kind: ClassVar[str] = "kalshi.position"

    contracts: Annotated[int, about("Above zero for yes, and below for no.")] = 0
    cost_cents: int = 0
    traded_cents: int = 0
    traded: int = 0
    realized_cents: int = 0
    fees_cents: int = 0


class Settlement(InMarket, frozen=True, kw_only=True):
    kind: ClassVar[str] = "kalshi.settlement"

    result: Side
    contracts: int
    cost_cents: int
    revenue_cents: int
    fees_cents: int
