"""One short conversation with one person, in a fresh copy of the world, played by the real engine."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ancha.kernel.events import AGENT, WORLD
from ancha.kernel.log import LOG, read_log
from ancha.kernel.records import Message
from ancha.kernel.step import Step
from ancha.people.facts import owner
from ancha.people.minds import MindFailure
from ancha.people.person import Somebody
from ancha.people.settings import Casting, PeopleSettings
from ancha.people.surroundings import MODEL_MISSING
from ancha.people.talk import Said
from ancha.runner.calibration.batches import Tally
from ancha.runner.living import Living
from ancha.runner.scratch import scratch
from ancha.runner.seeding import plant
from ancha.runner.world import LiveWorld
from ancha.spec.model import Test
from ancha.spec.people import Acts
from ancha.spec.rules import Rules
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context


class Venue(Struct, frozen=True):
    tool: str
    place: str | None  # None for a direct conversation


class Trial:
    def __init__(self, living: Living, ref: str) -> None:
        self._living, self.world = living, living.surroundings
        self.facts, self._kernel = self.world.facts, self.world.kernel
        self.person = Somebody(
            next(one for one in self.world.test.world.people if one.ref == ref), self.world
        )

    def grant(self, names: list[str]) -> None:
        """Let the person know these already, so that a probe of asking is no probe of telling."""

        def learn(step: Step) -> None:
            for name in names:
                self.person.learn(step, name, "own" if owner(name) == self.person.ref else AGENT)

        self._kernel.perform("learn", WORLD, 0, {}, learn)

    def find_venue(self) -> Venue | None:
        """Where the agent can reach them and they can answer: in private, if a tool allows that."""
        tools = [tool for tool in self.world.talk if self.person.can_speak(tool)]
        shared = (
            Venue(tool, record.id)
            for tool in tools
            for kind in self.world.twins[tool].tool.records
            if not issubclass(kind, Message)
            for record in self._kernel[kind]
        )
        for venue in (*(Venue(tool, None) for tool in tools), *shared):
            with suppress(ApiError):
                message = self._post(venue, "Hello.", AGENT)
                if self.world.can_read(venue.tool, self.person.accounts[venue.tool], message):
                    return venue
        return None

    async def write(self, venue: Venue, text: str) -> None:
        """The person writes this to the agent."""
        self._post(venue, text, self.person.ref)
        await self.settle()

    async def ask(self, venue: Venue, text: str) -> list[Said]:
        """The agent writes this, and time passes until it is owed nothing. Returns the person's replies."""
        before = len(self.world.said)
        self._post(venue, text, AGENT)
        await self.settle()
        while (due_us := self._living.society.owed_until()) and self._kernel.jump(due_us, 0):
            await self.settle()
        return [said for said in self.world.said[before:] if said.sender == self.person.ref]

    async def settle(self) -> None:
        while self._kernel.clock.errands:
            await self._kernel.run_errand()

    def _post(self, venue: Venue, text: str, actor: str) -> Message:
        twin, talk = self.world.twins[venue.tool], self.world.talk[venue.tool]
        author, reader = twin.bot, self.person.accounts[venue.tool]
        if actor != AGENT:
            author, reader = reader, author

        def post(step: Step) -> Message:
            ctx = Context(twin, step, author)
            if venue.place:
                return talk.post(ctx, venue.place, f"{talk.mention(ctx, reader)} {text}")
            if place := talk.direct_place(ctx, reader):
                return talk.post(ctx, place, text)
            raise ApiError("no direct conversations")

        return self._kernel.perform("probe", actor, 0, {}, post)


class Trials:
    """Stages a world with nothing else going on in it: no rules, no habits, and everybody listening."""

    def __init__(self, test: Test, casting: Casting, tally: Tally) -> None:
        people = tuple(replace(one, acts=Acts(), listens=("dm", "mentions")) for one in test.world.people)
        world = replace(test.world, people=people, rules=Rules(), is_alive=False)
        self._test = replace(test, world=world, opening=None, until=None, checks=())
        self._seed, self._tally = plant(test.world), tally
        self._settings = PeopleSettings(casting=casting, mode="live")
        self._next_seed: Callable[[], int] = count(1).__next__

    @asynccontextmanager
    async def with_person(self, ref: str) -> AsyncIterator[Trial]:
        """Raises `MindFailure` on leaving if a model failed, since the trial then measured nothing."""
        with scratch("ancha-calibrate-") as folder:
            world = LiveWorld(self._test, self._seed, self._next_seed(), folder)
            try:
                await world.open()
                yield Trial(Living(world, self._settings), ref)
            finally:
                await world.close()
            self._account(Path(folder, LOG))

    def _account(self, log: Path) -> None:
        usage = self._tally.usage
        for event in read_log(log):
            if event.kind == "judgment" and event.body["reason"] == MODEL_MISSING:
                self._tally.lacked_embeddings = True
            elif event.kind == "model_call":
                usage.input_tokens += event.body["input_tokens"]
                usage.output_tokens += event.body["output_tokens"]
                usage.cost_usd += event.body["cost_usd"]
                if event.body["error"]:
                    raise MindFailure(event.body["error"])
