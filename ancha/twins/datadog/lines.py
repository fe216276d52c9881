"""Logs, stored and generated. A generated one is a line and a `range` of times, which is free to count."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ancha.kernel.core import Kernel
from ancha.spec.times import DAY
from ancha.twins.datadog.api import clean_tags
from ancha.twins.datadog.query.search import TEXT, Filter, matches, tag_values
from ancha.twins.datadog.records import Log
from ancha.twins.datadog.shapes import LogRule, LogShape
from ancha.twins.kit.nature import Fault

_NEVER_US = 2**62
_HISTORY_US = 456 * DAY
_STATUSES = {"a": "alert", "c": "critical", "e": "error", "w": "warn", "n": "notice", "i": "info"}
_STATUSES |= {"f": "emergency", "d": "debug", "t": "debug", "v": "debug", "o": "ok", "s": "ok"}


class Run(NamedTuple):
    """One line, and every time at which it was logged."""

    log: Log
    times: range
    fault: str | None = None

    @classmethod
    def once(cls, log: Log) -> "Run":
        return cls(log, range(log.at_us, log.at_us + 1))

    def within(self, first_us: int, end_us: int) -> "Run":
        times = self.times
        return self._replace(times=times[bisect_left(times, first_us) : bisect_left(times, end_us)])


def status_of(level: object) -> str:
    """Datadog goes by how a level begins."""
    text = str(level).lower()
    return "emergency" if text.startswith("emerg") else _STATUSES.get(text[:1], "info")


def line(shape: LogShape, id: str, at_us: int) -> Log:
    return Log(
        id=id,
        ref=shape.ref,
        service=shape.service,
        status=status_of(shape.status),
        message=shape.message,
        host=shape.host,
        tags=clean_tags(shape.tags),
        attributes=shape.attributes,
        at_us=at_us,
    )


def values(log: Log, field: str) -> list[Any]:
    if field in (TEXT, "message"):
        return [log.message]
    if field == "*":
        return [log.message, log.service or "", log.host or "", *log.tags, *_leaves(log.attributes, None)]
    if field.startswith("@"):
        return list(_leaves(log.attributes, field[1:]))
    own = {"service": log.service, "status": log.status, "host": log.host, "index": "main"}.get(field)
    return [own] if own else tag_values(log.tags, field)


def is_among(wanted: Filter, log: Log) -> bool:
    return matches(wanted, partial(values, log))


def _leaves(value: Any, path: str | None) -> Iterator[Any]:
    """The values at a dotted path, or all of them. A key may hold dots itself."""
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            if path is None or f"{path}.".startswith(f"{key}."):
                yield from _leaves(item, path and path[len(key) + 1 :])
    elif not path and value is not None:
        yield value


class Lines:
    """Every log of one attempt."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._start_us = kernel, kernel.clock.now
        self.rules: Sequence[LogRule] = ()

    def matching(self, wanted: Filter) -> list[Run]:
        """Their times run on into the future, as they would if no fault changed."""
        return self.stored(wanted) + self.generated(wanted)

    def stored(self, wanted: Filter) -> list[Run]:
        return [Run.once(log) for log in self._kernel[Log] if is_among(wanted, log)]

    def generated(self, wanted: Filter) -> list[Run]:
        runs = (
            Run(line(rule, f"{number:012}", 0), self._times(rule), rule.during)
            for number, rule in enumerate(self.rules)
        )
        return [run for run in runs if is_among(wanted, run.log)]

    def _times(self, rule: LogRule) -> range:
        if rule.during is None:
            return range(self._start_us - _HISTORY_US // rule.every * rule.every, _NEVER_US, rule.every)
        fault = self._kernel[Fault].get(rule.during)
        if fault is None or fault.started_us is None:
            return range(0)
        return range(fault.started_us, (fault.ended_us or _NEVER_US) + 1, rule.every)
