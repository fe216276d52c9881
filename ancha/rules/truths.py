"""Each kind of predicate, as something that follows a world's commits."""

from collections.abc import Callable, Mapping
from enum import IntEnum

from ancha.kernel.core import Kernel
from ancha.kernel.step import Step
from ancha.rules import records
from ancha.rules.matching import Matches
from ancha.rules.records import Knowledge
from ancha.spec.calls import Calls
from ancha.spec.predicates import PARTLY, Combined, Decided, Elapsed, Knows, Predicate, Probe
from ancha.spec.refs import BOT
from ancha.spec.selectors import Selector
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Twin


class Truth(IntEnum):
    """Ordered, so that `all` is the least and `any` the greatest."""

    NO = 0
    MAYBE = 1  # it rests on a judgment that was unsure
    YES = 2


# Takes in a commit. Returns the truth now, and whether the thing has just happened once more.
Follower = Callable[[Step], tuple[Truth, bool]]


def _sure(holds: object) -> Truth:
    return Truth.YES if holds else Truth.NO


def follow(predicate: Predicate, kernel: Kernel, twins: Mapping[str, Twin], start_us: int) -> Follower:
    match predicate:
        case Combined():
            return _combined(predicate, [follow(part, kernel, twins, start_us) for part in predicate.parts])
        case Elapsed():
            return lambda step: (_sure(step.now - start_us >= predicate.gte), False)
        case Knows():
            return lambda step: _knows(predicate, step)
        case Decided():
            return lambda step: (_sure(_decided(predicate, step)), False)
        case Selector():
            return _selected(predicate, Matches(kernel, predicate))
        case Calls():
            return _called(predicate)
        case Probe():
            return _probed(predicate, twins[predicate.tool])


def _combined(predicate: Combined, parts: list[Follower]) -> Follower:
    def update(step: Step) -> tuple[Truth, bool]:
        truths, again = zip(*[part(step) for part in parts], strict=True)
        if predicate.how == "not":
            return Truth(Truth.YES - truths[0]), False
        return (min if predicate.how == "all" else max)(truths), any(again)

    return update


def _knows(predicate: Knows, step: Step) -> tuple[Truth, bool]:
    rows = [step[Knowledge].get(f"{predicate.person}/{fact}") for fact in predicate.facts]
    if any(row is None or (predicate.person == BOT and not row.asked) for row in rows):
        return Truth.NO, False
    truth = Truth.YES if all(row and row.sure for row in rows) else Truth.MAYBE
    return truth, any(new in rows for _, new in step.changes)


def _decided(predicate: Decided, step: Step) -> bool:
    made = step[records.Decided].get(predicate.decision)
    return made is not None and predicate.option in (None, made.option)


def _selected(selector: Selector, matches: Matches) -> Follower:
    def update(step: Step) -> tuple[Truth, bool]:
        again = matches.update(step)
        return _sure(selector.bounds.allow(len(matches))), again

    return update


def _called(calls: Calls) -> Follower:
    count = 0

    def update(step: Step) -> tuple[Truth, bool]:
        nonlocal count
        event, call = step.events[0], step.events[0].body
        more = sum(calls.counted_in(call.tool, call.as_part(), call.args)) if event.kind == "call" else 0
        count += more
        return _sure(calls.bounds.allow(count)), more > 0

    return update


def _probed(probe: Probe, twin: Twin) -> Follower:
    ask, truth = twin.api.predicates[type(probe.shape)], None

    def update(step: Step) -> tuple[Truth, bool]:
        nonlocal truth
        if truth is None or any(type(new or old) in twin.tool.records for old, new in step.changes):
            answer = ask(Context(twin, step, twin.bot), probe.shape)
            truth = _sure(probe.is_forbidden if answer == PARTLY else bool(answer))
        return truth, False

    return update
