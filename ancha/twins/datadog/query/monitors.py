"""The queries of metric and log monitors. https://docs.datadoghq.com/api/latest/monitors/#create-a-monitor"""

import re
from functools import lru_cache

from msgspec import Struct

from ancha.spec.times import DAY, MINUTE
from ancha.twins.datadog.query.metrics import POINTWISE, Apply, Expression, MetricParser, parts, queries
from ancha.twins.datadog.query.scanner import NUMBER, BadQuery
from ancha.twins.datadog.query.search import Filter, Logic, Term, parse_search
from ancha.twins.kit.errors import Gap

_UNITS = {"m": MINUTE, "h": 60 * MINUTE, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY}
_SPAN = r"([1-9][0-9]{0,4})(mo|[mhdw])"
_QUOTED = r'\("((?:[^"\\]|\\.)*)"\)'
# Service checks, composites, and the monitors of other products.
_OTHER_KINDS = r'"[^"]*"\.over\(|[!(\s]*[0-9]+[)\s]*(?:&&|\|\|)|(?!logs\()[\w-]+\(["\']'


class Condition(Struct, kw_only=True):
    """What a monitor measures, over which window, and when that is too much."""

    expression: Expression | None = None  # None for a log monitor
    search: Filter | None = None
    by: tuple[str, ...] = ()
    over_time: str = "sum"
    window_us: int = 0
    change: str | None = None  # "change" or "pct_change", since `shift_us` ago
    shift_us: int = 0
    comparator: str = ">"
    threshold: float = 0

    @property
    def metrics(self) -> list[str]:
        return sorted({query.metric for query in queries(self.expression or 0.0)})

    @property
    def scope(self) -> list[str]:
        """The tags that all of its data has."""
        scopes = [self.search] if self.search else [query.scope for query in queries(self.expression or 0.0)]
        every = [p for s in scopes for p in (s.parts if isinstance(s, Logic) and s.how == "and" else [s])]
        tags = (f"{t.field}:{t.glob}".removeprefix("tags:") for t in every if isinstance(t, Term) and t.field)
        return list(dict.fromkeys(tags))


@lru_cache(maxsize=1024)
def parse_monitor(text: str) -> Condition:
    """Raises `BadQuery`, or `Gap` for what only Datadog can evaluate."""
    parser = MetricParser(text)
    if parser.peek(_OTHER_KINDS):
        raise Gap("a monitor of anything but metrics and logs")
    condition = _of_logs(parser) if parser.peek(r"logs\(") else _of_metrics(parser)
    if parser.peek("[=!]="):
        raise Gap("a monitor that compares with == or !=")
    condition.comparator = parser.need(r"([<>]=?)", "a comparison such as > 100")[1]
    condition.threshold = float(parser.need(f"-?{NUMBER}", "a threshold")[0])
    parser.end()
    return condition


def readable(text: str) -> Condition | None:
    """None for a seeded monitor of a kind that is never evaluated."""
    try:
        return parse_monitor(text)
    except Gap:
        return None


def _of_metrics(parser: MetricParser) -> Condition:
    if parser.peek(r"percentile\(|\w+\((?:next|current)_"):
        raise Gap("a monitor with a percentile, forecast or cumulative window")
    change = parser.take(r"(change|pct_change)\(")
    head = parser.need(rf"(avg|sum|min|max|last)\(last_{_SPAN}\)", "a window such as avg(last_5m)")
    condition = Condition(over_time=head[1], window_us=_span(head[2], head[3]))
    if change:
        shift = parser.need(rf",\s*(?:last_)?{_SPAN}(?:_ago)?\s*\)", "a shift such as last_5m")
        condition.change, condition.shift_us = change[1], _span(shift[1], shift[2])
    parser.need(":", "`:`")
    condition.expression = expression = parser.whole()
    for part in parts(expression):
        if isinstance(part, Apply) and part.name not in (*POINTWISE, *"+-*/"):
            raise Gap(f"the function {part.name}() in a monitor")
    condition.by = tuple(sorted({key for query in queries(expression) for key in query.by}))
    return condition


def _of_logs(parser: MetricParser) -> Condition:
    search = re.sub(r'\\(["\\])', r"\1", parser.need(f"logs{_QUOTED}", "a search in double quotes")[1])
    parser.take(rf"\.index{_QUOTED}")
    if parser.peek(r'\.rollup\("(?!count")\w+"'):
        raise Gap("a log monitor of anything but a count")
    parser.need(r'\.rollup\("count"\)', '.rollup("count")')
    by = parser.take(rf"\.by{_QUOTED}")
    window = parser.need(rf'\.last\("{_SPAN}"\)', 'a window such as .last("5m")')
    keys = tuple(sorted({key.strip() for key in by[1].split(",")} - {""})) if by else ()
    return Condition(search=parse_search(search), by=keys, window_us=_span(window[1], window[2]))


def _span(amount: str, unit: str) -> int:
    if (span_us := int(amount) * _UNITS[unit]) > 31 * DAY:
        raise BadQuery("a window is at most one month")
    return span_us


def misplaced(condition: Condition, thresholds: dict[str, float | None]) -> tuple[str, str] | None:
    """The first threshold that is on the wrong side of another, and where it belongs."""
    side, sign = ("less", 1) if condition.comparator[0] == ">" else ("greater", -1)
    given = thresholds | {"critical": condition.threshold}
    for name, other in (
        ("warning", "critical"),
        ("critical_recovery", "critical"),
        ("warning_recovery", "warning"),
    ):
        value, limit = given.get(name), given.get(other)
        if value is not None and (limit is None or sign * value >= sign * limit):
            return name, f"must be {side} than the {other} threshold"
    return None
