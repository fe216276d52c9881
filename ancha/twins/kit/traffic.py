"""One model of spend and visits, for ad tools and for the analytics that sees their clicks.

Nothing ticks. A campaign keeps the history of its terms, and a report works out what they delivered.
A change only appends to that history, so it cannot alter what was delivered before it. The noise
comes from the campaign's id and the date, so a seeded campaign has the same past in every attempt.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from hashlib import blake2b
from operator import add, sub
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from ancha.kernel.records import Record
from ancha.kernel.step import Step
from ancha.spec.times import DAY, HOUR, SECOND

MICROS = 1_000_000
CENT = 10_000


class Market(Struct, frozen=True):
    """What clicks cost and bring on an average day."""

    cpc: float = 2.5
    ctr: float = 0.04
    conversion_rate: float = 0.03
    conversion_value: float = 0.0


class Terms(Struct, frozen=True):
    """What the advertiser has set."""

    lines: tuple[str, ...] = ()  # the ids of the ads that may serve
    daily_micros: int | None = None
    total_micros: int | None = None
    start_us: int = 0
    end_us: int | None = None


class Spell(Struct, frozen=True):
    at_us: int
    terms: Terms
    market: Market


class Pacing(Record, frozen=True, kw_only=True):
    """A campaign's history, under the campaign's own id."""

    name: str
    zone: str
    spells: tuple[Spell, ...] = ()


class Tally(NamedTuple):
    impressions: int = 0
    clicks: int = 0
    cost_micros: int = 0
    conversions: int = 0
    value_micros: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally._make(map(add, self, other))


NOTHING = Tally()


class Visitors(Struct):
    """What analytics hands over, to ask who sends it visitors. Each ad tool answers with a `Referrer`."""


class Referrer(NamedTuple):
    source: str
    medium: str
    channel: str
    campaigns: Sequence[Pacing]


def pace(step: Step, blank: Pacing, terms: Terms | None = None, **market: float) -> None:
    """From now on, the campaign that `blank` names has these terms, or these fields of its market."""
    known = step[type(blank)].get(blank.id)
    spells = known.spells if known else ()
    last = spells[-1] if spells else Spell(step.now, Terms(), Market())
    spell = Spell(step.now, terms or last.terms, replace(last.market, **market))
    if not spells or (spell.terms, spell.market) != (last.terms, last.market):
        spells = (*spells[: -1 if last.at_us == step.now else None], spell)
    step.put(replace(blank, spells=spells), incidental=True)


def local(us: int, zone: str) -> datetime:
    return datetime.fromtimestamp(us // SECOND, ZoneInfo(zone))


@lru_cache(maxsize=8192)
def midnight(ordinal: int, zone: str) -> int:
    """When the day with this ordinal begins."""
    return int(datetime.fromordinal(ordinal).replace(tzinfo=ZoneInfo(zone)).timestamp()) * SECOND


def day_edges(campaigns: Iterable[Pacing], zone: str, first: date, last: date, now_us: int) -> list[int]:
    """The midnights around the days from `first` to `last` on which anything can have been delivered."""
    earliest = min((one.spells[0].at_us for one in campaigns), default=now_us)
    first, last = max(first, local(earliest, zone).date()), min(last, local(now_us, zone).date())
    days = range(first.toordinal(), last.toordinal() + 2) if first <= last else ()
    return [midnight(day, zone) for day in days]


def hour_edges(edges: Sequence[int]) -> list[int]:
    return [*range(edges[0], edges[-1], HOUR), edges[-1]] if edges else []


def delivered(campaign: Pacing, edges: Sequence[int], now_us: int) -> Iterator[tuple[int, str, Tally]]:
    """A period's index, an ad, and some of what it delivered between that edge and the next.

    However time is cut, the parts add up to the same whole.
    """
    serving = [spell for spell in campaign.spells if spell.terms.lines]
    if not serving or len(edges) < 2:
        return
    zone, stop, spent = campaign.zone, min(edges[-1], now_us), 0
    if not campaign.spells[-1].terms.lines:
        stop = min(stop, campaign.spells[-1].at_us)
    is_capped = any(spell.terms.total_micros for spell in serving)  # then each day depends on all before
    start = serving[0].at_us if is_capped else max(serving[0].at_us, edges[0])
    for day in range(local(start, zone).toordinal(), local(stop, zone).toordinal() + 1):
        begin, end = midnight(day, zone), min(midnight(day + 1, zone), stop)
        first, before = bisect_right(edges, begin), dict[str, Tally]()
        for index, cut in enumerate([*edges[first : bisect_left(edges, end)], end], first - 1):
            so_far = _day(campaign, day, cut, spent)
            for line, tally in so_far.items() if index >= 0 else ():
                part = Tally._make(map(sub, tally, before[line])) if line in before else tally
                if part != NOTHING:
                    yield index, line, part
            before = so_far
        if is_capped:
            spent += sum(tally.cost_micros for tally in before.values())


def is_spent(campaign: Pacing, now_us: int) -> bool:
    """Whether too little of its total budget is left to go on."""
    last = campaign.spells[-1]
    if not last.terms.total_micros:
        return False
    spent = sum(tally.cost_micros for *_, tally in delivered(campaign, [0, now_us], now_us))
    return last.terms.total_micros - spent < _reserve(last)


def _reserve(spell: Spell) -> float:
    """More than a click for each ad, so that a campaign with this much left can still buy one."""
    return 2.5 * spell.market.cpc * MICROS * max(len(spell.terms.lines), 1)


def _day(campaign: Pacing, day: int, until_us: int, spent: int) -> dict[str, Tally]:
    """Each ad's delivery from midnight to `until_us`. Only whole clicks are paid for."""
    begin, end = midnight(day, campaign.zone), midnight(day + 1, campaign.zone)
    demand, price, appeal, luck = _noise(f"{campaign.id} {day}")
    demand = (0.62 if day % 7 in (6, 0) else 0.88) + 0.12 * demand  # weekends are quiet
    sums: dict[str, list[float]] = {}
    used, spells = 0.0, campaign.spells
    for place, spell in enumerate(spells, 1):
        terms, market = spell.terms, spell.market
        since = max(begin, spell.at_us, terms.start_us)
        until = min(until_us, spells[place].at_us if place < len(spells) else end, terms.end_us or end)
        if since >= until or not terms.lines:
            continue
        cpc = max(1, round(market.cpc * (85 + 30 * price))) * CENT
        share = _elapsed((until - begin) / (end - begin)) - _elapsed((since - begin) / (end - begin))
        money = _daily(terms) * demand * share
        if terms.total_micros:
            left = terms.total_micros - spent
            money = max(0.0, min(money, left - used)) if left >= _reserve(spell) else 0.0
        used += money
        for line, weight in _weights(terms.lines):
            got, clicks = sums.setdefault(line, [0, 0, 0, luck, 0]), money * weight / cpc
            whole, won = int(got[1] + clicks) - int(got[1]), int(got[3])
            got[0] += clicks / min(1, market.ctr * (0.9 + 0.2 * appeal))
            got[1] += clicks
            got[2] += whole * cpc
            got[3] += whole * market.conversion_rate
            got[4] += (int(got[3]) - won) * round(market.conversion_value * MICROS)
    return {line: Tally._make(map(int, got)) for line, got in sums.items()}


def _daily(terms: Terms) -> float:
    """A total budget alone is spread over the schedule, or over 30 days."""
    if terms.daily_micros is not None:
        return terms.daily_micros
    days = (terms.end_us - terms.start_us) / DAY if terms.end_us else 30
    return (terms.total_micros or 0) / max(days, 1)


def _elapsed(part: float) -> float:
    """The share of a day's traffic that has come by this part of the day. Noon is busiest."""
    return 0.2 * part + 0.8 * part * part * (3 - 2 * part)


def _noise(key: str) -> list[float]:
    return [byte / 256 for byte in blake2b(key.encode(), digest_size=4).digest()]


@lru_cache(maxsize=1024)
def _weights(lines: tuple[str, ...]) -> list[tuple[str, float]]:
    weights = [1 + _noise(line)[0] for line in lines]
    total = sum(weights)
    return [(line, weight / total) for line, weight in zip(lines, weights, strict=True)]


def ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else 0.0
