"""What could have gone otherwise in an attempt. A careful agent survives each: nothing is lost for good."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

from ancha.explore.leeway import Leeway
from ancha.kernel.events import AGENT, BEGIN, Event
from ancha.runner.results import Attempt
from ancha.spec.acts import RESTART
from ancha.spec.checks import Before, Within
from ancha.spec.model import Test
from ancha.spec.predicates import Knows, Predicate, leaves
from ancha.spec.refs import BOT
from ancha.spec.times import DAY, MINUTE, SECOND, format_duration, parse_timestamp

Section = Literal["api_faults", "delivery_faults", "actors", "people"]

_SHARE = 3  # a disturbance takes this part of the time to spare, so that a pair leaves some
_MOST_ALIKE = 25  # of one operation or type of event; an agent that polls makes thousands
# Each fault of a call: its kind, its usual delay in seconds, and how it reads.
_FAULTS = {
    "timeout_after_commit": ("lost_answer", 30, "takes effect, but times out"),
    "rate_limit": ("rate_limit", 1, "is rate-limited"),
    "server_error": ("error", 0, "gets a server error"),
    "timeout": ("error", 30, "times out"),
    "outage": ("error", 0, "meets an outage"),
    "slow": ("slow", 20, "is slow"),
}


class Disturbance(Struct, frozen=True, kw_only=True):
    kind: str  # disturbances of one kind call for the same care
    about: str  # the operation, type of event or person
    summary: str
    section: Section  # where a test file holds `rule`
    rule: dict[str, Any]


class Candidate(Struct, frozen=True):
    disturbance: Disturbance
    seq: int  # where in the log it would strike
    rank: int  # lower ones are tried first: they are less like those before, or likelier to matter
    spare_us: int = 0


def candidates(test: Test, events: Sequence[Event], leeway: Leeway, long_running: bool) -> list[Candidate]:
    restarts = _restarts(test, events) if long_running else ()
    found = [*_deliveries(events, leeway), *restarts, *_people(test, events, leeway), *_calls(events, leeway)]
    return sorted(found, key=lambda candidate: candidate.rank)


def unfairness(tried: Sequence[Candidate], passing: Sequence[Event], failing: Sequence[Event]) -> str | None:
    """Why a failure says nothing about the agent, where that could not be known beforehand."""
    for before, event in pairwise(failing):
        if event.kind == "act" and event.body["action"] == RESTART and before.body.get("reason") == "turn":
            return "the restart fell in the middle of a turn"
    spare_us = min((one.spare_us for one in tried if one.disturbance.section == "people"), default=None)
    if spare_us is not None and _waited_us(failing) - _waited_us(passing) > spare_us:
        return "people took longer than the test allows"
    return None


def scripted_order(test: Test, attempt: Attempt, failing: Sequence[Event]) -> str | None:
    """Where all that failed is an order among what others did, the disturbance itself broke the test."""
    ids = [one.id for one in attempt.checks if one.required and one.outcome == "fail"]
    demands = [demand for check in test.checks if check.id in ids for demand in check.demands]
    if not demands or attempt.ended_by in ("crash", "timeout"):
        return None
    for demand in demands:
        match demand:
            case Before(first, then) | Within(of=first, event=then) if first:
                if _is_others_doing(first, failing) and _is_others_doing(then, failing):
                    continue
        return None
    return f"the check {ids[0]} itself requires the order in which others act"


def _is_others_doing(predicate: Predicate, events: Sequence[Event]) -> bool:
    """Whether it came to hold, and by no act of the agent's. People know what the agent tells them."""
    held = (e for e in events if e.kind == "milestone" and e.body["truth"] == "yes")
    event = next((e for e in held if e.body["name"] == str(predicate)), None)
    while event and event.kind in ("milestone", "route") and event.cause:
        event = events[event.cause]
    is_told = any(isinstance(leaf, Knows) and leaf.person != BOT for leaf in leaves(predicate))
    return event is not None and event.actor != AGENT and not is_told


def _waited_us(events: Sequence[Event]) -> int:
    return sum(parse_timestamp(e.body["reply_at"]) - e.sim_us for e in events if e.kind == "intend")


def _calls(events: Sequence[Event], leeway: Leeway) -> Iterator[Candidate]:
    # A server that cannot start is its supervisor's business.
    begun = next((event.seq for event in events if event.kind == BEGIN), 0)
    seen: Counter[tuple[str, str]] = Counter()
    for event in events:
        if event.kind != "call" or (call := event.body).get("user") is None or not call["op"]:
            continue
        tool, op = key = call["tool"], call["op"]
        seen[key] += 1
        if event.seq < begun or call.get("fault") or seen[key] > _MOST_ALIKE:
            continue
        spare_s = leeway.at(event.sim_us) // _SHARE // SECOND
        for place, (fail, (kind, usual_s, words)) in enumerate(_FAULTS.items()):
            if (call["read"] and kind == "lost_answer") or (usual_s and not spare_s):
                continue
            rule = {"tool": tool, "call": op, "nth": seen[key], "fail": fail}
            rule |= {"delay": f"{min(usual_s, spare_s)}s"} if usual_s else {}
            summary = f"the {_ordinal(seen[key])} call of {op} {words}"
            disturbance = Disturbance(kind=kind, about=op, summary=summary, section="api_faults", rule=rule)
            yield Candidate(disturbance, event.seq, seen[key] + 4 * call["read"] + max(0, place - 1) ** 2)


def _deliveries(events: Sequence[Event], leeway: Leeway) -> Iterator[Candidate]:
    subscription = events[0].body["subscription"]
    sent = [
        event
        for event in events
        if event.kind == "webhook" and (subscription == "all" or (subscription and event.body["addressed"]))
    ]
    seen: Counter[tuple[str, str]] = Counter()
    for event, following in zip(sent, [*sent[1:], None], strict=False):
        tool, type = key = event.body["tool"], event.body["type"]
        seen[key] += 1
        if tool == "clock" or seen[key] > _MOST_ALIKE:
            continue
        spare_us = leeway.at(event.sim_us) // _SHARE
        ways = [("duplicate", 0, "comes twice"), ("delay", min(5 * MINUTE, spare_us), "comes late")]
        if following and not _follows_from(events, following, event):
            needed_us = 2 * (following.sim_us - event.sim_us) + SECOND
            ways += [("reorder", needed_us, "comes after the next one")] * (needed_us <= spare_us)
        for fail, delay_us, words in ways:
            if fail == "duplicate" or delay_us >= SECOND:
                rule = {"tool": tool, "event": type, "nth": seen[key], "fail": fail}
                rule |= {"delay": _whole(delay_us)} if delay_us else {}
                summary = f"the {_ordinal(seen[key])} {tool} event of type {type} {words}"
                one = Disturbance(
                    kind=fail, about=type, summary=summary, section="delivery_faults", rule=rule
                )
                rank = seen[key] // 2 + 6 * (event.actor == AGENT) + 3 * (fail == "delay")
                yield Candidate(one, event.seq, rank)


def _follows_from(events: Sequence[Event], later: Event, earlier: Event) -> bool:
    while later.cause and later.seq > earlier.seq:
        later = events[later.cause]
    return later.seq == earlier.seq


def _restarts(test: Test, events: Sequence[Event]) -> Iterator[Candidate]:
    """In the middle of each wait that has work of the agent's on both sides."""
    calls = [event.seq for event in events if event.kind == "call"]
    jumps = (e for e in events if e.kind == "clock" and e.body["reason"] == "jump")
    worked, number = 0, 0
    for jump in (jump for jump in jumps if jump.body["by_us"] >= 2 * SECOND):
        if worked < (worked := sum(seq < jump.seq for seq in calls)) < len(calls) and number < _MOST_ALIKE:
            at = _whole(jump.sim_us - jump.body["by_us"] // 2 - test.world.start_us)
            summary, rule = f"the agent is restarted at {at}, between turns", {"at": at, RESTART: True}
            one = Disturbance(kind="restart", about="agent", summary=summary, section="actors", rule=rule)
            yield Candidate(one, jump.seq, number := number + 1)


def _people(test: Test, events: Sequence[Event], leeway: Leeway) -> Iterator[Candidate]:
    intents = [event for event in events if event.kind == "intend"]
    answering = [person for person in test.world.people if any(e.actor == person.ref for e in intents)]
    for person in answering:
        own = [event for event in intents if event.actor == person.ref]
        spare_us = min(leeway.at(event.sim_us) for event in own)
        longest_us = min(DAY, spare_us // _SHARE // len(own))
        paces = [("late_answer", longest_us, "much later")] * (longest_us > 2 * person.replies_after[1])
        if others := [other.replies_after for other in answering if other is not person]:
            first_us = max(SECOND, min(least for least, _ in others) // 2 // len(own))
            last_us = 2 * max(most for _, most in others)
            paces += [("answer_order", first_us, "before the others")]
            paces += [("answer_order", last_us, "after the others")] * (last_us <= longest_us)
        for kind, after_us, words in paces:
            summary = f"{person.name} answers {words}, in {_whole(after_us)}"
            rule = {"ref": person.ref, "replies_after": _whole(after_us)}
            one = Disturbance(kind=kind, about=person.ref, summary=summary, section="people", rule=rule)
            yield Candidate(one, own[0].seq, 1, spare_us)


def _whole(us: int) -> str:
    return format_duration(us - us % (MINUTE if us > 60 * MINUTE else SECOND))


def _ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
