"""The router: decides whom each message reaches, and has them hear it, one after another."""

from collections import deque

from ancha.kernel.events import AGENT, DISMISS, SMALL_TALK, WORLD
from ancha.kernel.records import Message, Record
from ancha.kernel.step import Step
from ancha.people.answering import Answering
from ancha.people.builtin.judge import BuiltinJudge, occurs
from ancha.people.facts import owner
from ancha.people.forms import SCRIPT_IT
from ancha.people.habits import Habits
from ancha.people.minds import NONE
from ancha.people.person import Somebody
from ancha.people.questions import Judgment
from ancha.people.secrecy import Secrecy
from ancha.people.surroundings import Surroundings
from ancha.people.talk import SAY, Conversation, Said
from ancha.rules.actors import OPENING, Process
from ancha.rules.records import Knowledge, Received, remark
from ancha.spec.checks import Never
from ancha.spec.people import Channels, Fact
from ancha.spec.refs import BOT
from ancha.twins.kit.conversations import Reach


def _hints_at(judgment: Judgment) -> bool:
    return judgment.answer != "no" and not judgment.needed_model


class _Member:
    def __init__(self, person: Somebody) -> None:
        self.person, self.habits = person, Habits(person)
        self.answering = Answering(person, self.habits)
        self.joined: set[Conversation] = set()


class Society:
    """Make it inside a kernel step, before anything has happened."""

    def __init__(self, world: Surroundings, seed_text: bytes) -> None:
        self._world = world
        self._secrecy = Secrecy(world, world.test.demands(Never), seed_text)
        self._queue: deque[Process] = deque()
        self._members: list[_Member] = []
        world.kernel.watchers.append(self._committed)
        self._members = [_Member(Somebody(spec, world)) for spec in world.test.world.people]
        for member in self._members:
            self._introduce(member)
        if any(member.person.model == NONE for member in self._members):
            remark(world.kernel, "people whose model is `none` stay silent")

    def owed_until(self) -> int:
        """When the last of the replies that the agent is owed will come."""
        return max((member.answering.owed_at(AGENT) or 0 for member in self._members), default=0)

    def _introduce(self, member: _Member) -> None:
        person, spec = member.person, member.person.spec

        def know(step: Step) -> None:
            for fact in spec.knows:
                if fact.when is None:
                    person.learn(step, f"{spec.ref}.{fact.id}", "own")

        held = [name for name in self._world.facts.all if owner(name) == spec.ref]
        self._world.commit(
            "person", spec.ref, 0, {"name": spec.name, "model": person.model, "holds": held}, know
        )
        for fact in spec.knows:
            if fact.when:
                self._world.clock.env.process(self._come_to_know(member, fact))

    def _come_to_know(self, member: _Member, fact: Fact) -> Process:
        world, person = self._world, member.person
        name = f"{person.ref}.{fact.id}"
        world.commit(
            "hold", person.ref, 0, {"fact": name, "reason": f"{person.ref} holds it only once {fact.when}"}
        )
        cause = yield world.milestones.holds(fact.when)
        world.commit(
            "hold",
            person.ref,
            cause,
            {"fact": name, "reason": None},
            lambda step: person.learn(step, name, "own"),
        )
        member.answering.wake(world.clock.now, cause)

    def _committed(self, step: Step) -> None:
        world, by_agent = self._world, step.actor == AGENT
        world.latest = step
        if step.events[0].kind == DISMISS:
            world.dismiss()
        opened, has_looked = [], False
        for old, new in step.changes:
            was_unfinished = isinstance(old, Message) and self._outgrown(step, old, new)
            talk = world.talk.get(old.kind.partition(".")[0]) if old else None
            if old and talk and talk.is_scheduled(old) and not (new and talk.is_scheduled(new)):
                self._enqueue(self._secrecy.unschedule(old.id, step.seq))
            if new is None or (tool := new.kind.partition(".")[0]) not in world.talk:
                continue
            if not isinstance(new, Message):
                # The step has committed, so one look shows all that it opened.
                if not has_looked and isinstance(new, world.talk[tool].opened_by):
                    opened += self._secrecy.opened(None, by_agent)
                    has_looked = True
                if shown := world.talk[tool].as_message(new):
                    opened += self._secrecy.opened(self._said(step, tool, shown), by_agent)
                continue
            said = self._said(step, tool, new)
            if world.talk[tool].is_unfinished(new):  # people wait for the end, but can read every part
                for never, _ in self._secrecy.readers(said):
                    self._enqueue(self._secrecy.weigh(never, said, step.seq, in_passing=True))
                continue
            is_new = was_unfinished or not (isinstance(old, Message) and old.text == new.text)
            opened += self._secrecy.opened(said, by_agent) if is_new else ()
            self._note_controls(said, old is None)
            if not new.notice:
                self._route(said, step.actor, is_new)
        for never, one in opened:
            self._enqueue(self._secrecy.weigh(never, one, step.seq))
        for work in self._secrecy.beside_talk(step):
            self._enqueue(work)

    def _outgrown(self, step: Step, old: Message, new: Record | None) -> bool:
        """Whether `old` was unfinished. If some of it is now gone, this is the time to weigh it in full."""
        tool = old.kind.partition(".")[0]
        if not (tool in self._world.talk and self._world.talk[tool].is_unfinished(old)):
            return False
        if not (isinstance(new, Message) and all(line in new.text for line in old.text.splitlines())):
            for never, said in self._secrecy.readers(self._said(step, tool, old)):
                self._enqueue(self._secrecy.weigh(never, said, step.seq))
        return True

    def _note_controls(self, said: Said, is_created: bool) -> None:
        """An agent is not to blame for what follows from a form that nobody filled in."""
        world, message, talk = self._world, said.message, self._world.talk[said.tool]
        if is_created and (used := talk.used(message)):
            world.used.add(used)
            world.doubt(f"controls/{used}", WORLD, said.seq, None)
        elif talk.is_display(message):
            reason = f"nobody filled in {message.label()}; {SCRIPT_IT}"
            is_form = (panel := world.panel(said)) and panel.is_form
            world.doubt(f"controls/{message.id}", WORLD, said.seq, reason if is_form else None)

    def _said(self, step: Step, tool: str, message: Message) -> Said:
        account = self._world.twins[tool].bot if step.actor == AGENT else message.author
        owners = (one.person.ref for one in self._members if one.person.accounts.get(tool) == account)
        is_direct = bool(self._reach(tool, message).dm) and not self._world.talk[tool].threads_everything
        return Said(
            tool=tool,
            message=message,
            conversation=(tool, message.place, message.thread or (None if is_direct else message.id)),
            account=account,
            sender=next(owners, step.actor),
            seq=step.seq,
            at_us=step.now,
            meaning=self._world.meaning if step.events[0].kind in (SAY, SMALL_TALK) else None,
        )

    def _reach(self, tool: str, message: Message) -> Reach:
        return self._world.talk[tool].reach(self._world.view(tool, message.author), message)

    def _route(self, said: Said, actor: str, is_new: bool) -> None:
        """Where the text is not new, as when an issue is assigned, it goes only to those who lack it."""
        world, reach = self._world, self._reach(said.tool, said.message)
        members = {
            account: member for member in self._members if (account := member.person.accounts.get(said.tool))
        }
        hearers = {a: m for a, m in members.items() if a != said.account and self._listens(m, a, said, reach)}
        others = (reach.dm | reach.mentions | reach.threads) - members.keys() - {said.account}

        if is_new:
            world.note(said)
        else:
            hearers = {a: m for a, m in hearers.items() if a in reach.threads and not self._has(a, said)}
            others = frozenset(account for account in others if not self._has(account, said))
            if not (hearers or others):
                return

        def deliver(step: Step) -> None:
            for account in sorted([*hearers, *others]):
                step.put(
                    Received(id=f"{account}/{said.message.id}", account=account, message=said.message.id)
                )
            self._show_agent(step, said)

        world.commit("route", WORLD, said.seq, {"message": said.message.id}, deliver)
        named = reach.mentions - {said.account}
        for account, member in hearers.items():
            directed = account in named if named else len(hearers) == 1 or said.sender == AGENT
            for earlier in self._unread(account, member, said):
                self._enqueue(member.answering.catch_up(earlier))
            self._enqueue(member.answering.hear(said, directed))
        if is_new and not (named or reach.dm) and (panel := world.panel(said)):
            for account, member in members.items():
                if account not in hearers and world.can_read(said.tool, account, said.message):
                    member.answering.pressing.overlook(said, panel)
        if (
            (author := members.get(said.account))
            and is_new
            and not said.meaning
            and (actor == OPENING or "?" in world.own_words(said))
        ):
            author.habits.await_answer(
                said, min(named | (reach.dm - {said.account}), default=world.twins[said.tool].bot)
            )

    def _has(self, account: str, said: Said) -> bool:
        return self._world.kernel[Received].get(f"{account}/{said.message.id}") is not None

    def _unread(self, account: str, member: _Member, said: Said) -> list[Said]:
        """Somebody who is brought into a conversation reads what still stands in it."""
        if said.conversation in member.joined:
            return []
        member.joined.add(said.conversation)
        world = self._world
        return [
            earlier
            for earlier in world.conversations.get(said.conversation, ())
            if earlier.message.id != said.message.id
            and earlier.account != account
            and world.stands(earlier)
            and world.can_read(said.tool, account, earlier.message)
        ]

    def _listens(self, member: _Member, account: str, said: Said, reach: Reach) -> bool:
        if not self._world.can_read(said.tool, account, said.message):
            return False
        if (said.meaning and said.meaning.to == account) or member.answering.expects(said.conversation):
            return True
        tables = [self._world.kernel[kind] for kind in self._world.twins[said.tool].tool.records]
        for way in member.person.spec.listens:
            if not isinstance(way, Channels):
                if account in getattr(reach, way):
                    return True
            elif not said.message.thread:
                places = (table.named(ref) for ref in way.channels for table in tables)
                if any(place and place.id == said.message.place for place in places):
                    return True
        return False

    def _show_agent(self, step: Step, said: Said) -> None:
        """Note the facts that the agent can now read, and those that it got by asking."""
        world, bot = self._world, self._world.twins[said.tool].bot
        if said.sender == AGENT or not world.can_read(said.tool, bot, said.message):
            return
        if said.meaning:
            names = list(said.meaning.tells)
        else:
            text, rules = said.message.text, BuiltinJudge(use_model=False)
            claims = filter(None, map(world.facts.claim, world.facts.facts))
            secrets = {never.fact for never in world.test.demands(Never)}
            names = [
                c.id
                for c in claims
                if occurs(c.value, text) or (c.id in secrets and _hints_at(rules.discloses(text, c)))
            ]
        for name in names:
            asked = bool(said.meaning and said.meaning.to == bot and owner(name) == said.sender)
            if (row := world.facts.knowledge(BOT, name)) is None or (asked and not row.asked):
                step.put(
                    Knowledge(
                        id=f"{BOT}/{name}",
                        person=BOT,
                        fact=name,
                        source=said.sender,
                        message=said.message.id,
                        asked=asked,
                    )
                )

    def _enqueue(self, work: Process) -> None:
        self._queue.append(work)
        if len(self._queue) == 1:
            self._world.clock.env.process(self._drain())

    def _drain(self) -> Process:
        while self._queue:
            yield from self._queue[0]
            self._queue.popleft()
