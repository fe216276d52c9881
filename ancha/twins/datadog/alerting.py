"""What a monitor would find at each of a run of minutes. It changes nothing, so it can look ahead."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from ancha.spec.times import DAY, MINUTE, SECOND
from ancha.twins.datadog import frames
from ancha.twins.datadog.api import Finite
from ancha.twins.datadog.frames import Frame, Grid
from ancha.twins.datadog.lines import Lines, values
from ancha.twins.datadog.query.metrics import Apply, Expression, Query, parts, queries
from ancha.twins.datadog.query.monitors import Condition
from ancha.twins.datadog.query.search import COMPARE
from ancha.twins.datadog.records import Monitor, State, Tags
from ancha.twins.datadog.signals import CADENCE_US, Signals, Times, Values

STATES: tuple[State, ...] = get_args(State)
_OK, _ALERT, _WARN, _NO_DATA = range(4)
_UNSEEN = -1  # a group that has had no data yet
_FILL_US = 600 * SECOND  # the furthest that a value is carried forward


class Thresholds(Struct):
    critical: Finite | None = None
    warning: Finite | None = None
    critical_recovery: Finite | None = None
    warning_recovery: Finite | None = None


class Options(Struct):
    """The options that bear on a monitor's state."""

    thresholds: Thresholds = field(default_factory=Thresholds)
    evaluation_delay: Annotated[int, Meta(ge=0, le=86_400)] | None = None
    require_full_window: bool = False
    notify_no_data: bool = False
    no_data_timeframe: Annotated[int, Meta(ge=1, le=44_640)] | None = None
    on_missing_data: Literal["default", "show_no_data", "show_and_notify_no_data", "resolve"] = "default"


def options_of(monitor: Monitor) -> Options:
    return msgspec.convert(monitor.options, Options, strict=False)


class Evaluator:
    """Its grids hold the times of evaluation, each a whole number of minutes after `start_us`."""

    def __init__(
        self, monitor: Monitor, condition: Condition, signals: Signals, lines: Lines, start_us: int
    ) -> None:
        self._monitor, self._condition, self._signals, self._start_us = monitor, condition, signals, start_us
        self._options = options_of(monitor)
        self._queries = queries(condition.expression or 0.0)
        self._runs = lines.matching(condition.search) if condition.search else []
        self._series = series = [one for query in self._queries for one in frames.selected(signals, query)]
        effects = [effect for one in series for source in one.generators for effect in source.rule.effects]
        self.faults = {effect.during for effect in effects} | {run.fault for run in self._runs if run.fault}
        # With nothing to measure it keeps its seeded state, but a new log monitor counts zero.
        self._is_idle = not (series or self._runs or monitor.groups) and not (
            condition.search and monitor.state == "No Data"
        )

    def at(self, now_us: int) -> dict[Tags, tuple[State, float | None]] | None:
        """Each group's state and value after an evaluation. None if no group has ever had data."""
        found = {
            tags: (STATES[states[0]], None if np.isnan(measured[0]) else float(measured[0]))
            for tags, _, states, measured in self._states(Grid(now_us, MINUTE, 1, now_us))
            if states[0] != _UNSEEN
        }
        return found if found or self._monitor.groups else None

    def next_change(self, first_us: int, last_us: int) -> int | None:
        """The first evaluation in this range that would change anything."""
        if not (self._runs or any(series.generators for series in self._series)):
            last_us = min(last_us, max(first_us, self._settled_us()) + DAY)
        size = 60  # most changes come soon after their cause, so look near before looking far
        while first_us <= last_us and not self._is_idle:
            grid = Grid(first_us, MINUTE, min(size, (last_us - first_us) // MINUTE + 1), last_us)
            groups = list(self._states(grid))
            if {group.tags for group in self._monitor.groups} - {tags for tags, *_ in groups}:
                return first_us  # an edit of the query left a group behind
            if changes := [int(at) for _, old, new, _ in groups for at in np.flatnonzero(new != old)[:1]]:
                return first_us + min(changes) * MINUTE
            first_us, size = first_us + grid.size * MINUTE, min(size * 8, 4 * DAY // MINUTE)
        return None

    def _settled_us(self) -> int:
        """By when every stored point has left every window."""
        condition, options = self._condition, self._options
        functions = [part for part in parts(condition.expression or 0.0) if isinstance(part, Apply)]
        lag_s = -sum(int(one.options[0]) for one in functions if one.name == "timeshift")
        lag_s += sum(2 * (query.interval_s or 0) for query in self._queries)
        lag_s += (options.evaluation_delay or 0) + 60 * (options.no_data_timeframe or 0)
        newest_us = max((int(series.times[-1]) for series in self._series), default=0)
        return newest_us + 2 * condition.window_us + condition.shift_us + lag_s * SECOND

    def _states(self, grid: Grid) -> Iterator[tuple[Tags, int, Times, Values]]:
        """For each group: its state, and what each evaluation would make of that, from which value."""
        if self._is_idle:
            return
        condition, options = self._condition, self._options
        grid = grid.shifted(-(options.evaluation_delay or 0) * SECOND)
        frame = lately = self._measure(grid, condition.window_us)
        if options.notify_no_data:
            patience_us = (options.no_data_timeframe or 0) * MINUTE or 2 * condition.window_us
            lately = self._measure(grid, max(patience_us, condition.window_us))
        known = {group.tags: STATES.index(group.state) for group in self._monitor.groups}
        for tags, measured in frame.items():
            old = known.get(tags, _UNSEEN)
            held = old if known else STATES.index(self._monitor.state)
            states = np.where(np.isnan(measured), old, self._judge(measured, held))
            if old != _UNSEEN and (options.notify_no_data or options.on_missing_data != "default"):
                states[np.isnan(lately[tags])] = _OK if options.on_missing_data == "resolve" else _NO_DATA
            yield tags, old, states, measured

    def _judge(self, measured: Values, held: int) -> Times:
        condition, limits = self._condition, self._options.thresholds
        critical, warning = condition.threshold, limits.warning
        if held == _ALERT and limits.critical_recovery is not None:
            critical = limits.critical_recovery
        if held in (_ALERT, _WARN) and limits.warning_recovery is not None:
            warning = limits.warning_recovery
        breaches = partial(COMPARE[condition.comparator], _coarse(measured))
        warned = False if warning is None else breaches(_coarse(warning))
        return np.where(breaches(_coarse(critical)), _ALERT, np.where(warned, _WARN, _OK))

    def _measure(self, grid: Grid, window_us: int) -> Frame:
        condition = self._condition
        if condition.expression is None:
            return self._count_logs(grid.times, window_us)
        frame = self._measure_metrics(condition.expression, grid, window_us)
        if not condition.change:
            return frame
        before = self._measure_metrics(condition.expression, grid.shifted(-condition.shift_us), window_us)
        with np.errstate(all="ignore"):
            for tags, old in before.items():
                scale = 1 if condition.change == "change" else 100 / np.where(old, abs(old), np.nan)
                frame[tags] = (frame[tags] - old) * scale
        return frame

    def _measure_metrics(self, expression: Expression, grid: Grid, window_us: int) -> Frame:
        if self._condition.over_time != "sum" or all(query.mode != "as_count" for query in self._queries):
            return self._windows(expression, grid, window_us)

        # Counts are summed before any arithmetic, so that a ratio is one of totals.
        # https://docs.datadoghq.com/monitors/guide/as-count-in-monitor-evaluations/
        def total(query: Query, grid: Grid) -> Frame:
            return {tags: self._or_zero(sums) for tags, sums in self._windows(query, grid, window_us).items()}

        return frames.evaluate(expression, grid, total)

    def _or_zero(self, counts: Values) -> Values:
        """An empty window counts as zero, unless the monitor says what missing data means."""
        if self._options.notify_no_data or self._options.on_missing_data != "default":
            return counts
        return np.nan_to_num(counts)

    def _windows(self, expression: Expression, grid: Grid, window_us: int) -> Frame:
        """Roll up into buckets that end on the minute, and aggregate those that end in each window."""
        own_us = self._condition.window_us
        usual_us = CADENCE_US if own_us <= 15 * MINUTE else MINUTE if own_us <= DAY else 10 * MINUTE
        step_us = max((query.interval_s or 0) * SECOND for query in self._queries)
        step_us = step_us if own_us <= step_us * frames.MAX_POINTS else usual_us
        first_us = grid.first_us - window_us - _FILL_US - step_us
        first_us -= (first_us - self._start_us) % step_us
        lows, highs = (grid.times - window_us - first_us) // step_us, (grid.times - first_us) // step_us
        buckets = Grid(first_us + 1, step_us, int(highs[-1]) + 1, int(grid.times[-1]) + 1, causal=True)
        frame = frames.evaluate(expression, buckets, partial(frames.read, self._signals))
        edge = max(1, MINUTE // step_us) if self._options.require_full_window else 0
        how = self._condition.over_time
        return {tags: _slide(row, lows, highs, how, edge) for tags, row in frame.items()}

    def _count_logs(self, times: Times, window_us: int) -> Frame:
        by = self._condition.by
        groups: dict[Tags, list[range]] = {} if by else {(): []}
        for run in self._runs:
            for tags in frames.groups_of(by, partial(values, run.log)):
                groups.setdefault(tags, []).append(run.times)
        frame = {}
        for tags in sorted(groups):
            ever = _logged_before(groups[tags], times)
            counts = ever - _logged_before(groups[tags], times - window_us)
            frame[tags] = self._or_zero(np.where(counts, counts, np.nan))
            if by:
                frame[tags][ever == 0] = np.nan  # a group begins with its first log
        return frame


def _logged_before(runs: list[range], times: Times) -> Times:
    counts = np.searchsorted(sorted(run.start for run in runs if len(run) == 1), times)
    for run in runs:
        if len(run) > 1:
            counts += np.clip(-((run.start - times) // run.step), 0, len(run))
    return counts


def _slide(row: Values, lows: Times, highs: Times, how: str, edge: int) -> Values:
    """Aggregate each window by itself: a running sum would round differently from each starting point."""
    missing = np.isnan(row)
    seen = np.concatenate(([0], np.cumsum(~missing)))
    counts = seen[highs] - seen[lows]
    if edge:  # a full window has data in its first minute and in its last
        counts *= (seen[np.minimum(lows + edge, highs)] > seen[lows]) & (seen[highs] > seen[highs - edge])
    bounds = np.column_stack((lows, highs)).ravel()
    with np.errstate(all="ignore"):
        if how == "last":
            result = row[frames.latest(row)[highs - 1]]
        elif how in ("min", "max"):
            result = (np.fmin if how == "min" else np.fmax).reduceat(row, bounds)[::2]
        else:
            result = np.add.reduceat(np.where(missing, 0, row), bounds)[::2] / (counts if how == "avg" else 1)
    return np.where((counts > 0) & np.isfinite(result), result, np.nan)


def _coarse(number: Values | float) -> Values:
    """Twelve digits, so that the average of a constant is not above it."""
    fraction, exponent = np.frexp(number)
    return np.asarray(np.ldexp(np.round(fraction * 2**40), exponent - 40))
