"""What a file may say about Kalshi: its seed, and what rules do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from ancha.spec.shapes import Action, Duration, Objection, Shape, Text, about, declares, spelled
from ancha.twins.kalshi.records import MarketId, Side
from ancha.twins.kit.money import Cents
from ancha.twins.kit.seeds import repeats

Ticker = Annotated[str, spelled(r"^[A-Z0-9][A-Z0-9.-]{0,99}$", "capitals, digits, dots and hyphens")]


class Bid(Shape, kw_only=True):
    side: Side
    price_cents: Annotated[int, Meta(ge=1, le=99), about("Of that side.")]
    quantity: Annotated[int, Meta(ge=1, le=10**9)]


class OrderSeed(Bid, kw_only=True):
    ref: Annotated[str | None, declares("kalshi.order")] = None


class MarketSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("kalshi.market")] = None
    ticker: Ticker
    title: Text
    rules: str = ""
    closes_in: Duration
    result: Annotated[
        Side | None, about("It settles so when it closes. Without one, it waits for a rule.")
    ] = None
    last_price_cents: Annotated[int, Meta(ge=0, le=99)] = 0
    book: Annotated[tuple[Bid, ...], about("Other traders' bids.")] = ()
    orders: Annotated[tuple[OrderSeed, ...], about("The agent's own, which rest behind those.")] = ()
    position: Annotated[Bid | None, about("What the agent holds, and what it paid for each.")] = None

    def review(self) -> Iterator[Objection]:
        bids = (*self.book, *self.orders)
        best = [
            max((one.price_cents for one in bids if one.side == side), default=0) for side in ("yes", "no")
        ]
        if sum(best) >= 100:
            message = f"has bids of {best[0]} for yes and {best[1]} for no, which would have traded"
            yield Objection(self, "book" if self.book else "orders", message, "Keep their sum below 100.")


class EventSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("kalshi.event")] = None
    ticker: Annotated[Ticker, about("Its series is what comes before the first hyphen.")]
    title: Text
    category: str = ""
    markets: Annotated[tuple[MarketSeed, ...], Meta(min_length=1)]


class KalshiSeed(Shape, kw_only=True):
    balance_cents: Cents = 100_000
    events: tuple[EventSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        yield from repeats(self.events, "ticker", "is used twice")
        markets = (market for event in self.events for market in event.markets)
        yield from repeats(markets, "ticker", "is used twice")


class OnMarket(Action, kw_only=True):
    target_field: ClassVar[str] = "market"

    market: MarketId
    user: Annotated[str, about("Unused: only the agent has an account.")] = ""


class PlaceBid(OnMarket, kw_only=True):
    """Another trader bids. It trades with whatever it crosses, the agent's orders too, and the rest stays."""

    bid: Bid


class SetStatus(OnMarket, kw_only=True):
    """Pauses trading, resumes it, or closes the market early."""

    status: Literal["active", "inactive", "closed"]


class Settle(OnMarket, kw_only=True):
    """Closes a market, and pays for each contract that has won."""

    result: Side
