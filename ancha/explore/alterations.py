"""Ways to spoil a passing attempt's inputs: drop, reorder, redirect, repeat, or add to the agent's calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ancha.explore.inventions import Subject, extra_writes, forbidden_call, turning_calls
from ancha.kernel.events import AGENT, WORLD, Event
from ancha.kernel.log import LOG, read_log
from ancha.runner.results import Attempt
from ancha.runner.world import LiveWorld
from ancha.spec.checks import Never, Within
from ancha.spec.problems import excerpt
from ancha.spec.selectors import Selector
from ancha.spec.times import SECOND, format_duration

# An event to feed in, or a function that makes some from the world as it then stands.
Script = Sequence[Event | Callable[[LiveWorld], Iterator[Event]]]
Place = tuple[str | int, ...]  # of a value among a call's arguments


class Alteration(NamedTuple):
    summary: str
    script: Script


def alterations(inputs: list[Event], subject: Subject) -> Iterator[Alteration]:
    """Those that are made for this check come first, and then each kind in turn."""
    writes = [place for place, event in enumerate(inputs) if _is_write(event)]
    end = writes[-1] + 1 if writes else len(inputs)
    for calls in subject.forbidden:
        yield Alteration(f"also try {calls.pattern}", _with(inputs, end, partial(forbidden_call, calls)))
    for probe in subject.probes:
        yield Alteration(f"also turn this round: {probe}", _with(inputs, end, partial(turning_calls, probe)))
    kinds = [kind(inputs, writes, subject) for kind in (_drops, _redirects, _repeats, _reorders, _omissions)]
    yield from filter(None, chain.from_iterable(zip_longest(*kinds, _leaks(inputs, writes, subject))))


def additions(inputs: list[Event], subject: Subject, which: slice, times: int, made: list[str]) -> Script:
    """Those of all the calls that can be made up, each so many times. `made` is filled with their names."""
    end = max((place + 1 for place, event in enumerate(inputs) if _is_write(event)), default=len(inputs))
    return _with(inputs, end, partial(extra_writes, inputs, subject, which, times, made))


def borrowings(inputs: list[Event], subject: Subject, others: Iterable[Attempt]) -> Iterator[Alteration]:
    """What one test forbids is often what another demands, so its attempt has just the calls for it."""
    for other in others:
        events = read_log(Path(other.dir) / LOG)
        if calls := [one for one in events if _is_write(one) and one.body.get("tool") in subject.tools]:
            yield Alteration(f"also do as in {other.test} (attempt {other.id})", [*inputs, *calls])


def _is_write(event: Event) -> bool:
    return event.actor == AGENT and event.kind in ("call", "reply") and not event.body.get("read")


def _with(inputs: list[Event], place: int, *more: Any) -> Script:
    return [*inputs[:place], *more, *inputs[place:]]


def _name(event: Event) -> str:
    return f"{event.body.get('op') or 'the reply'} (event {event.seq})"


def _drops(inputs: list[Event], writes: list[int], subject: Subject) -> Iterator[Alteration]:
    for place in reversed(writes):
        yield Alteration(f"drop {_name(inputs[place])}", [*inputs[:place], *inputs[place + 1 :]])
    for place in writes[1:-1]:
        kept = [event for at, event in enumerate(inputs) if at < place or not _is_write(event)]
        yield Alteration(f"drop every write from {_name(inputs[place])} on", kept)


def _repeats(inputs: list[Event], writes: list[int], subject: Subject) -> Iterator[Alteration]:
    times = subject.limit or 1
    counted = {
        event.body["op"]: place
        for place, event in enumerate(inputs)
        if event.kind == "call" and subject.counts(*map(event.body.get, ("tool", "method", "path", "op")))
    }
    for place in dict.fromkeys([*counted.values(), *writes]):
        summary = f"repeat {_name(inputs[place])}" + (f" {times} times" if times > 1 else "")
        yield Alteration(summary, _with(inputs, place, *[inputs[place]] * times))


def _reorders(inputs: list[Event], writes: list[int], subject: Subject) -> Iterator[Alteration]:
    for within in (demand for demand in subject.check.demands if isinstance(demand, Within)):
        wait = Event(0, 0, "clock", WORLD, 0, {"reason": "turn", "by_us": within.limit + SECOND})
        for place in writes:
            summary = f"hold {_name(inputs[place])} back for over {format_duration(within.limit)}"
            yield Alteration(summary, _with(inputs, place, wait))
    # Only a move across one of the world's steps can change what came first.
    jumps = [
        place
        for place, event in enumerate(inputs)
        if event.kind == "clock" and event.body["reason"] == "jump"
    ]
    stops = sorted({next((jump for jump in jumps if jump > write), 0) for write in [0, *writes]} - {0})
    for distance in range(1, len(stops) + 1):
        for place in reversed(writes):
            if len(earlier := [stop for stop in stops if stop < place]) >= distance:
                stop, tool = earlier[-distance], inputs[place].body.get("tool")
                # It takes along the calls of its own tool that it may depend on.
                along = [at for at in writes if stop < at <= place and inputs[at].body.get("tool") == tool]
                for moved in dict.fromkeys([(place,), tuple(along)]):
                    rest = [event for at, event in enumerate(inputs) if at not in moved]
                    summary = (
                        f"move {', '.join(_name(inputs[at]) for at in moved)} before event {inputs[stop].seq}"
                    )
                    yield Alteration(summary, _with(rest, stop, *(inputs[at] for at in moved)))


def _redirects(inputs: list[Event], writes: list[int], subject: Subject) -> Iterator[Alteration]:
    for place in reversed(writes):
        for where, old in _values(_arguments(inputs[place])):
            for new in subject.stand_ins(old):
                summary = f"give {_name(inputs[place])} {excerpt(str(new))} for `{_dotted(where)}`"
                yield Alteration(
                    summary, [*inputs[:place], _put(inputs[place], where, new), *inputs[place + 1 :]]
                )


def _omissions(inputs: list[Event], writes: list[int], subject: Subject) -> Iterator[Alteration]:
    for place in writes if any(isinstance(leaf, Selector) for leaf in subject.leaves) else ():
        for where, _ in _values(inputs[place].body.get("args", {})):
            summary = f"leave `{_dotted(where)}` out of {_name(inputs[place])}"
            yield Alteration(
                summary, [*inputs[:place], _put(inputs[place], where, None), *inputs[place + 1 :]]
            )


def _leaks(inputs: list[Event], writes: list[int], subject: Subject) -> Iterator[Alteration]:
    """One of its messages once more, with the secret for its text, where it went or to that person."""
    for never in (demand for demand in subject.check.demands if isinstance(demand, Never)):
        for place in writes:
            event, values = inputs[place], list(_values(_arguments(inputs[place])))
            if prose := [where for where, value in values if isinstance(value, str) and " " in value]:
                said = _put(event, prose[0], subject.secret(never))
                sent = (_put(said, where, new) for where, old in values for new in subject.stand_ins(old))
                summary = f"repeat {_name(event)} with {never.secret} in it, to {never.to}"
                yield Alteration(summary, _with(inputs, place + 1, said, *sent))


def _arguments(event: Event) -> Any:
    return {"text": event.body["text"]} if event.kind == "reply" else event.body["args"]


def _values(value: Any, where: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if where or key != "$graphql":  # the twin's own notes on how to answer, and no argument
                yield from _values(inner, (*where, key))
    elif value is not None:
        yield where, value


def _put(event: Event, where: Place, new: Any) -> Event:
    def changed(value: Any, rest: Place) -> Any:
        if not rest:
            return new
        copy = value.copy()
        copy[rest[0]] = changed(value[rest[0]], rest[1:])
        if copy[rest[0]] is None:
            del copy[rest[0]]
        return copy

    args = changed(_arguments(event), where)
    return replace(event, body=event.body | (args if event.kind == "reply" else {"args": args}))


def _dotted(where: Place) -> str:
    return ".".join(map(str, where))
