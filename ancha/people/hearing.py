"""What a person takes from a message: first what it tells, then what it asks."""

import re
from collections.abc import Generator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from simpy import Event

from ancha.kernel.events import AGENT
from ancha.people.builtin.judge import TOO_LONG, BuiltinJudge, normalise, occurs
from ancha.people.facts import owner
from ancha.people.minds import BUILTIN, Gate, MindFailure
from ancha.people.person import Somebody
from ancha.people.questions import Claim, Judgment, Topic
from ancha.people.surroundings import why
from ancha.people.talk import Said
from ancha.rules.actors import Process
from ancha.spec.acts import target_kinds

_YES = re.compile(
    r"(yes|yeah|yep|yup|correct|exactly|right|that's (right|it|correct)|that is (right|it|correct))\b"
)
_NO = re.compile(r"(no|nope|not that)\b(?! (problem|worries|rush))")
_COURTESY = re.compile(
    r"(sorry|apologies|my (bad|apologies)|thanks|thank you|hi|hey|ah|oh|that was unclear)\b"
)


class Asked(Struct):
    sure: list[str] = []
    unsure: list[str] = []
    anything: bool = False
    only_hinted: bool = False  # which is answered only if it touches what they hold


class Hearing:
    def __init__(self, person: Somebody) -> None:
        self._person, self._world, self._facts = person, person.world, person.world.facts
        self._watched, self._unlocking = self._facts.watched(person.spec), self._facts.unlocking(person.spec)
        self._ordered = self._facts.ordered(person.spec)
        self.unsure_because: dict[str, str] = {}  # for each topic, the judge's latest reason

    def learn(self, said: Said) -> Generator[Event, Any, bool]:
        """True if they now know, or may know, something more."""
        person, facts, world = self._person, self._facts, self._world
        new = [name for name in facts.all if owner(name) != person.ref and not person.knows(name)]
        if said.meaning:
            found = {
                name: Judgment("yes", "they were told by its holder")
                for name in new
                if name in said.meaning.tells
            }
        else:
            reader = world.view(said.tool, person.accounts[said.tool])
            news = world.talk[said.tool].news(reader, said.message)
            said = replace(said, message=replace(said.message, text=news))
            found = yield from self._judge(said, [claim for name in new if (claim := facts.claim(name))])
            yield from self._note_rumours(said, new)
        for name, judgment in found.items():
            cause = world.note_judgment(person.ref, "tells", name, said, judgment)
            if judgment.answer != "no":
                self._record(name, said, judgment, cause)
        return any(judgment.answer != "no" for judgment in found.values())

    def _note_rumours(self, said: Said, names: list[str]) -> Process:
        """A decision that is announced before it is made is not knowledge, but `before` must see it."""
        facts, person = self._facts, self._person
        early = [name for name in names if name in self._ordered and facts.claim(name) is None]
        claims = [facts.claim_of(name, option) for name in early for option in facts.decisions[name].options]
        if claims and said.sender == AGENT:
            judgments = yield from self._world.match(person.ref, person.model, said, claims)
            for claim, judgment in zip(claims, judgments, strict=True):
                body = {"fact": claim.id, "option": claim.value}
                if judgment.answer == "yes":
                    self._world.commit("rumour", person.ref, said.seq, body)
                elif judgment == TOO_LONG:
                    self._world.commit("rumour", person.ref, said.seq, body | {"doubt": judgment.reason})

    def _judge(self, said: Said, claims: list[Claim]) -> Generator[Event, Any, dict[str, Judgment]]:
        """What nothing depends on is not worth a model's time, and counts only word for word."""
        text, rules = self._world.consultant.masked(said.message.text), BuiltinJudge(use_model=False)
        weighed = [claim for claim in claims if claim.id in self._watched and claim.match != "exact"]
        plain = [
            claim
            for claim in claims
            if claim not in weighed and (claim.id in self._watched or occurs(claim.value, text))
        ]
        found = {claim.id: rules.tells(text, claim) for claim in plain}
        if weighed:
            judgments = yield from self._world.match(self._person.ref, self._person.model, said, weighed)
            found |= {claim.id: judgment for claim, judgment in zip(weighed, judgments, strict=True)}
        return found

    def _record(self, name: str, said: Said, judgment: Judgment, cause: int) -> None:
        person, sure = self._person, judgment.answer == "yes"
        self._world.commit(
            "learn",
            person.ref,
            cause,
            {},
            lambda step: person.learn(step, name, said.sender, said.message.id, sure=sure),
        )
        if name in self._unlocking:
            reason = f"it is unclear whether {person.ref} was told {name}: {why(judgment)}"
            reason += "; add `told_like` examples to it, or use a language model"
            self._world.doubt(f"tells/{person.ref}/{name}", person.ref, cause, None if sure else reason)

    def reflex(self, said: Said) -> str | None:
        """What they do, unasked, about this kind of message."""
        actions = self._world.twins[said.tool].tool.actions
        return next(
            (
                name
                for name in self._person.can
                if name in actions and actions[name].prompted_by == said.message.kind
            ),
            None,
        )

    def topics(self, said: Said) -> list[Topic]:
        """What this message could be asking of them, as things stand."""
        person, facts = self._person, self._facts
        names = [name for name in facts.decisions if owner(name) == person.ref]
        for name, fact in facts.facts.items():
            row = facts.knowledge(person.ref, name)
            # What they heard from somebody else they pass on, unless it is a secret.
            if (
                row
                and row.sure
                and fact.about
                and (row.source == "own" or not (row.source == said.sender or fact.confidential))
            ):
                names.append(name)
        return [*map(facts.topic, names), *self._requests(said)]

    def _requests(self, said: Said) -> list[Topic]:
        """What they can be asked to do here. Somebody who decides things acts only by their `works`."""
        tool, root = self._world.twins[said.tool].tool, said.message.thread or said.message.id
        kinds = {kind.kind for kind in tool.records if self._world.kernel[kind].get(root)}
        return [
            Topic(f"!{name}", action.request, None, action.request_like)
            for name, action in tool.actions.items()
            if action.request
            and name in self._person.can
            and not self._person.spec.decides
            and kinds.intersection(target_kinds(action))
        ]

    def asked(self, said: Said, topics: list[Topic]) -> Generator[Event, Any, Asked]:
        person, world = self._person, self._world
        if said.meaning:
            return Asked([topic.id for topic in topics if topic.id in said.meaning.asks])
        # A question about what they do not hold yet must not be taken for one about its neighbour.
        # A language model needs no such help, and must not be shown them.
        facts = self._facts
        unheld = [name for name in facts.facts if owner(name) == person.ref and not person.knows(name)]
        rivals = [facts.topic(name) for name in unheld] if person.model == BUILTIN else []
        reader = world.view(said.tool, person.accounts[said.tool])
        text = "\n\n".join(
            filter(None, [world.own_words(said), world.talk[said.tool].implied(reader, said.message)])
        )
        try:
            gated = yield from world.consultant.consult(
                person.ref, person.model, Gate(text, topics + rivals), said.seq
            )
        except MindFailure as failure:
            world.doubt("model", person.ref, said.seq, str(failure))
            return Asked()
        asked = Asked(anything=gated.asks_anything)
        rules = BuiltinJudge(use_model=False)
        asked.only_hinted = person.model == BUILTIN and not rules.asks_outright(world.consultant.masked(text))
        for topic, judgment in zip(topics, gated.judgments, strict=False):
            world.note_judgment(person.ref, "asks", topic.id, said, judgment)
            if judgment.answer != "no":
                (asked.sure if judgment.answer == "yes" else asked.unsure).append(topic.id)
            if judgment.answer == "unsure":
                self.unsure_because[topic.id] = why(judgment)
        return asked


def yes_or_no(text: str) -> bool | None:
    """How a message answers "Do you mean ...?", if it does."""
    # The answer may come after a courtesy: "Sorry, that was unclear. Yes."
    for part in re.split(r"[.!,:\n]", re.sub(r"@[\w.-]+", "", text[:200])):
        opening = normalise(part)
        if _YES.match(opening) or _NO.match(opening):
            return bool(_YES.match(opening))
        if opening and not _COURTESY.match(opening):
            break
    return None
