"""Keeps monitors and downtimes up to date, with one timer for the next change of each."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from ancha.kernel.clock import Timer
from ancha.kernel.core import Kernel
from ancha.kernel.events import RAN_OUT, WORLD
from ancha.kernel.step import Step
from ancha.spec.times import DAY, MINUTE
from ancha.twins.datadog import muting, transitions
from ancha.twins.datadog.alerting import Evaluator
from ancha.twins.datadog.lines import Lines
from ancha.twins.datadog.query.monitors import readable
from ancha.twins.datadog.records import Downtime, Log, Monitor, Point
from ancha.twins.datadog.signals import Signals
from ancha.twins.kit.nature import Fault, Nature
from ancha.twins.kit.operations import Context

if TYPE_CHECKING:
    from ancha.twins.datadog.twin import DatadogTwin

HORIZON_US = 32 * DAY  # how far it looks ahead at once
_DOWNTIMES = "downtimes"  # the name of their timer; a monitor's is its id


class Watch:
    """Downtimes start and end in any world. Monitors are evaluated once it is animated."""

    def __init__(self, kernel: Kernel) -> None:
        self.signals, self.lines = Signals(kernel), Lines(kernel)
        self._kernel, self._start_us = kernel, kernel.clock.now
        self._deadline_us: int | None = None
        self._timers: dict[str, tuple[int, Timer]] = {}
        self._causes: dict[str, int] = {}  # for each timer, the last step of the agent's that bears on it
        self._fault_steps: dict[str, int] = {}
        kernel.watchers.append(self._committed)

    def animate(self, nature: Nature) -> None:
        self.signals.generate(nature.rules["metrics"])
        self.lines.rules, self._deadline_us = nature.rules["logs"], nature.deadline_us
        self._start_us = self._kernel.clock.now
        for monitor in self._kernel[Monitor]:
            self._evaluate(monitor.id)

    def evaluator(self, id: str) -> Evaluator | None:
        monitor = self._kernel[Monitor].get(id)
        if self._deadline_us is None or monitor is None or not (condition := readable(monitor.query)):
            return None
        return Evaluator(monitor, condition, self.signals, self.lines, self._start_us)

    def _committed(self, step: Step) -> None:
        if not step.changes:
            return
        changed = [new or old for old, new in step.changes]
        faults = {one.id for one in changed if isinstance(one, Fault) and one.activated}
        self._fault_steps |= dict.fromkeys(sorted(faults), step.seq)
        metrics = {one.metric for one in changed if isinstance(one, Point)}
        for metric in metrics:
            self.signals.forget(metric)
        has_logs = any(isinstance(one, Log) for one in changed)
        edited = [
            one.id
            for one, (old, new) in zip(changed, step.changes, strict=True)
            if isinstance(one, Monitor) and _definition(old) != _definition(new)
        ]
        for monitor in self._kernel[Monitor] if faults or metrics or has_logs else ():
            condition = readable(monitor.query)
            if condition and (metrics.intersection(condition.metrics) or (has_logs and condition.search)):
                edited.append(monitor.id)
            elif faults and (evaluator := self.evaluator(monitor.id)) and evaluator.faults & faults:
                self._plan(monitor.id)
        for id in edited:
            self._causes[id] = step.seq
            self._plan(id)
        if any(isinstance(one, Downtime) for one in changed):
            self._causes[_DOWNTIMES] = step.seq
        if len(self._kernel[Downtime]) and any(isinstance(one, Downtime | Monitor) for one in changed):
            self._plan_downtimes()

    def _evaluate(self, id: str) -> None:
        kernel = self._kernel
        if (evaluator := self.evaluator(id)) and (found := evaluator.at(kernel.clock.now)) is not None:
            monitor = kernel[Monitor][id]
            if {tags: state for tags, (state, _) in found.items()} != {
                g.tags: g.state for g in monitor.groups
            }:
                cause = max(
                    [self._causes.get(id, 0), *(self._fault_steps.get(f, 0) for f in evaluator.faults)]
                )
                body = {"id": id, "ref": monitor.ref, "name": monitor.name}
                kernel.transact(
                    "monitor", WORLD, cause, body, lambda s: transitions.record(s, monitor, found)
                )
        self._plan(id)

    def _plan(self, id: str) -> None:
        now_us = self._kernel.clock.now
        if id in self._timers and self._timers[id][0] == now_us:
            return  # it is about to be evaluated, and then planned anew
        if not (evaluator := self.evaluator(id)) or self._deadline_us is None:
            self._set(id, None)
            return
        first_us = now_us + MINUTE - (now_us - self._start_us) % MINUTE
        last_us = min(self._deadline_us, first_us + HORIZON_US)
        if (due_us := evaluator.next_change(first_us, last_us)) is not None:
            self._set(id, due_us, lambda: self._evaluate(id))
        else:
            further_us = last_us if last_us < self._deadline_us else None
            self._set(id, further_us, lambda: self._evaluate(id), background=True)

    def _plan_downtimes(self) -> None:
        kernel, now_us = self._kernel, self._kernel.clock.now
        downtimes = list(kernel[Downtime])
        owed = [(monitor, group) for monitor in kernel[Monitor] for group in transitions.untold(monitor)]
        is_due = any(muting.timed(one, now_us) != one for one in downtimes) or not all(
            transitions.is_silenced(downtimes, *news) for news in owed
        )
        edges = [at for one in downtimes if not one.canceled for at in (one.start_us, one.end_us or 0)]
        due_us = now_us if is_due else min((at for at in edges if at > now_us), default=None)
        # A downtime's end is worth waiting for only if it lets a notification out.
        self._set(_DOWNTIMES, due_us, self._turn_downtimes, background=not owed)

    def _turn_downtimes(self) -> None:
        def turn(step: Step) -> None:
            muting.refresh(step)
            for monitor in step[Monitor]:
                step.put(transitions.notify(step, monitor), incidental=True)

        kernel = self._kernel
        ends = any(one.active and not muting.timed(one, kernel.clock.now).active for one in kernel[Downtime])
        purpose = "lapse" if any(map(transitions.untold, kernel[Monitor])) else "expiry"  # which wakes nobody
        body = {RAN_OUT: True} if ends and purpose in kernel.clock.unawaited() else {}
        kernel.transact("downtime", WORLD, self._causes[_DOWNTIMES], body, turn)
        self._plan_downtimes()

    def _set(
        self, name: str, at_us: int | None, work: Callable[[], None] = lambda: None, background: bool = False
    ) -> None:
        if name in self._timers:
            self._timers.pop(name)[1].cancel()
        if at_us is None:
            return

        def fire(_: object) -> None:
            del self._timers[name]
            work()

        timer = self._kernel.clock.timer(
            at_us, background=background, purpose="lapse" if name == _DOWNTIMES else "monitor"
        )
        timer.callbacks.append(fire)
        self._timers[name] = at_us, timer


def _definition(monitor: object) -> object:
    return (monitor.query, monitor.options) if isinstance(monitor, Monitor) else None


def watch_of(ctx: Context) -> Watch:
    return cast("DatadogTwin", ctx.twin).watch
