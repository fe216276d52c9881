"""What a person does when nobody addresses them: chase an answer, do their work, and chat."""

from functools import partial

from msgspec.structs import replace

from ancha.kernel.chance import pick, stream
from ancha.kernel.clock import Timer
from ancha.kernel.events import AGENT, SMALL_TALK
from ancha.kernel.records import Message
from ancha.people.hours import next_open
from ancha.people.minds import NONE
from ancha.people.person import Somebody
from ancha.people.talk import Conversation, Meaning, Said
from ancha.people.voice import FOLLOW_UPS, REMARKS, Brief
from ancha.rules.actors import Process, perform
from ancha.spec.acts import Act
from ancha.spec.people import Noise, Work
from ancha.spec.problems import excerpt
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context

_FOLLOW_UPS = 2


class Habits:
    def __init__(self, person: Somebody) -> None:
        self._person, self._world, self._acts = person, person.world, person.spec.acts
        self._waiting: dict[Conversation, tuple[Timer, str]] = {}  # for whose answer, and until when
        process = self._world.clock.env.process
        for work in self._acts.works:
            process(self._work(work))
        if self._acts.noise and self._acts.noise.most:
            process(self._chat(self._acts.noise))

    def heard(self, said: Said) -> None:
        for conversation, (timer, asked) in list(self._waiting.items()):
            by_bot = said.sender == AGENT and asked == self._world.twins[conversation[0]].bot
            if conversation == said.conversation or asked == said.account or by_bot:
                timer.cancel()
                del self._waiting[conversation]

    def await_answer(self, question: Said, asked: str) -> None:
        """They have just put a question to the account `asked`."""
        if (
            self._acts.patience
            and question.sender == self._person.ref
            and self._person.can_speak(question.tool)
        ):
            if question.conversation in self._waiting:
                self._waiting[question.conversation][0].cancel()
            self._world.clock.env.process(self._chase(question, asked, self._acts.patience))

    def _chase(self, question: Said, asked: str, patience_us: int) -> Process:
        person, world = self._person, self._world
        other = self._acts.escalate_to
        has_recourse = other is not None and asked != world.account(question.tool, other)
        for round in range(_FOLLOW_UPS + has_recourse):
            timer = world.timer(next_open(person.spec.hours, world.clock.now + patience_us))
            self._waiting[question.conversation] = timer, asked
            yield timer
            needs = question.meaning.asks if question.meaning else ()
            if (needs and all(map(person.knows, needs))) or person.is_silenced(question.seq):
                return
            yield from self._follow_up(question, asked) if round < _FOLLOW_UPS else self._escalate(question)

    def _follow_up(self, question: Said, asked: str) -> Process:
        person, talk = self._person, self._world.talk[question.tool]
        text = yield from person.word(
            Brief(other=pick(FOLLOW_UPS, person.chance)), question.conversation, question.seq
        )

        def say(ctx: Context) -> Message:
            return talk.reply(ctx, question.message, f"{talk.mention(ctx, asked)} {text}")

        person.send(question.tool, Meaning(to=asked), question.seq, say)

    def _escalate(self, question: Said) -> Process:
        """In private where the tool allows that, and otherwise where they first asked."""
        person, world, other = self._person, self._world, self._acts.escalate_to
        tools = [
            tool
            for tool in (question.tool, *world.talk)
            if person.can_speak(tool) and world.account(tool, other)
        ]
        if not tools:
            return
        brief = Brief(
            other=f'Nobody has answered this. Can you help? "{excerpt(question.message.text, 1000)}"'
        )
        text = yield from person.word(brief, question.conversation, question.seq)

        def say(tool: str, account: str, ctx: Context) -> Message:
            talk = world.talk[tool]
            if place := talk.direct_place(ctx, account):
                return talk.post(ctx, place, text)
            if tool != question.tool:
                raise ApiError(f"nobody can be written to alone in {tool}")
            return talk.reply(ctx, question.message, f"{talk.mention(ctx, account)} {text}")

        for tool in dict.fromkeys(tools):
            account = world.account(tool, other) or ""
            meaning = question.meaning and replace(question.meaning, to=account)
            if person.send(tool, meaning, question.seq, partial(say, tool, account)):
                return

    def _work(self, work: Work) -> Process:
        person, world, act = self._person, self._world, work.act
        cause = (yield world.milestones.holds(work.when)) if work.when else 0
        yield world.timer(world.clock.now + work.after_us)
        if person.is_silenced(cause):
            return
        if act.shape and act.shape.text_field:
            text = yield from person.word(Brief(other=work.about), None, cause)
            act = Act(act.name, replace(act.shape, **{act.shape.text_field: text}))
        perform(world.kernel, world.twins, act, person.ref, cause)

    def _chat(self, noise: Noise) -> Process:
        person, world = self._person, self._world
        chance = stream(world.kernel.seed, f"noise {person.ref}")
        for period_us in range(world.clock.now, 2**62, noise.per_us):
            yield world.timer(period_us, background=True)
            count = noise.least + int(chance.random() * (noise.most - noise.least + 1))
            for at_us in sorted(period_us + int(chance.random() * noise.per_us) for _ in range(count)):
                yield world.timer(at_us, background=True)
                places = [
                    (tool, place)
                    for tool, account in person.accounts.items()
                    if person.can_speak(tool)
                    for place in world.talk[tool].open_places(world.view(tool, account))
                ]
                if places and person.model != NONE and next_open(person.spec.hours, at_us) == at_us:
                    self._remark(*pick(places, chance), pick(REMARKS, chance))

    def _remark(self, tool: str, place: str, text: str) -> None:
        """Small talk is never a model's work, so it costs nothing and can carry no fact."""
        self._person.send(
            tool, Meaning(), 0, lambda ctx: self._world.talk[tool].post(ctx, place, text), SMALL_TALK
        )
