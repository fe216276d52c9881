"""Operations: what a twin can do, each written once as a function of a context and typed arguments."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Struct

from ancha.kernel.blobs import Blobs
from ancha.kernel.records import Record
from ancha.kernel.step import Step
from ancha.kernel.tables import R, Table
from ancha.spec.calls import Part
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.showing import Shown
from ancha.twins.kit.webhooks import Webhook

if TYPE_CHECKING:
    from ancha.spec.predicates import Answer
    from ancha.twins.kit.twin import Call, Twin

F = TypeVar("F", bound=Callable[..., Any])


class NoArguments(Struct):
    pass


class Context:
    """Who is acting, in which step. `ctx[Kind]` is the table of that kind of record."""

    __slots__ = ("call", "step", "twin", "user")

    def __init__(self, twin: "Twin", step: Step, user: str, call: "Call | Part | None" = None) -> None:
        self.twin, self.step, self.user, self.call = twin, step, user, call

    def __getitem__(self, kind: type[R]) -> Table[R]:
        return self.twin.kernel.tables[kind]

    @property
    def blobs(self) -> Blobs:
        return self.twin.blobs

    def as_user(self, user: str) -> "Context":
        return Context(self.twin, self.step, user)

    def note_failure(self, code: str, part: int | None = None) -> None:
        """The call is answered, yet it, or the part of its batch with this index, took no effect."""
        if self.call and part is None:
            self.call.error = code
        elif self.call and self.call.parts and part is not None:
            self.call.parts[part].error = code

    def named(self, kind: type[R], ref: str) -> R:
        """The record that a ref, or an id, points at. It may have been deleted, or not exist yet."""
        if (record := self[kind].named(ref) or self[kind].get(ref)) is None:
            raise ApiError(f"no {kind.kind} has the ref ${ref} at this time")
        return record

    def hand_over(self, thing: Struct) -> list[Any]:
        """Give something to each twin of this world that has an `Api.receiver` for it, in this step.

        Returns their answers, in order of key. Each acts as its own account for the agent.
        """
        return [
            receive(Context(twin, self.step, twin.bot), thing)
            for _, twin in sorted(self.twin.peers.items())
            if (receive := twin.api.receivers.get(type(thing)))
        ]

    def announce(self, build: Callable[[], Iterable[Webhook]]) -> None:
        """Send what the vendor would send about a change. `build` runs only if the agent listens."""
        if self.twin.subscribed:
            for webhook in build():
                self.step.emit("webhook", webhook)


class Operation:
    def __init__(
        self, run: Callable[[Context, Any], Any], read: bool, raw: bool, gaps: Iterable[str]
    ) -> None:
        self.run, self.read, self.raw, self.gaps = run, read, raw, frozenset(gaps)

    @cached_property
    def arguments(self) -> type[Struct]:
        return _second_parameter(self.run)

    def convert(self, given: dict[str, Any]) -> Any:
        """Typed arguments. Text becomes numbers and booleans, since forms and queries hold only text."""
        if not self.gaps.isdisjoint(given):
            for name in sorted(self.gaps):
                if given.get(name) not in (None, False, "", "0", "false", "False", [], {}):
                    raise Gap(f"the parameter `{name}`")
        return msgspec.convert(given, self.arguments, strict=False)


class Api:
    """A twin's operations, by the names in its routes file."""

    def __init__(self) -> None:
        self.operations: dict[str, Operation] = {}
        self.predicates: dict[type[Struct], Callable[[Context, Any], Answer]] = {}
        self.actions: dict[type[Struct], Callable[[Context, Any], object]] = {}
        self.receivers: dict[type[Struct], Callable[[Context, Any], object]] = {}
        self.public: set[str] = set()  # operations that need no credential, and are the agent's
        # What gives each batch's parts. None is for one that is not implemented, and may hold anything.
        self.batches: dict[str, Callable[[Twin, Any, str], list[Part]] | None] = {}
        self.show: Callable[[Context, Record], Iterable[Shown]] | None = None
        self.open_link: Callable[[Context, str], str | None] | None = None

    def read(self, *names: str, gaps: Iterable[str] = (), raw: bool = False) -> Callable[[F], F]:
        """Register an operation that changes nothing.

        `gaps` are the vendor's parameters that would change the answer and are not honoured: a
        call that sets one is a coverage gap. Other unknown parameters are ignored.
        """
        return self._register(names, True, raw, gaps)

    def write(self, *names: str, gaps: Iterable[str] = (), raw: bool = False) -> Callable[[F], F]:
        """Register an operation that may change records. With `raw`, the body is the `Upload` `body`."""
        return self._register(names, False, raw, gaps)

    def batch(self, *names: str) -> Callable[[F], F]:
        """Register what turns a twin, a batch's arguments and its path into `Part`s, for patterns."""

        def register(split: F) -> F:
            self.batches |= dict.fromkeys(names, split)
            return split

        return register

    def parts_of(self, twin: "Twin", call: "Call | Part", given: dict[str, Any]) -> list[Part] | None:
        if (split := self.batches.get(call.op or "")) is None:
            return [] if call.op in self.batches else None
        try:
            arguments = msgspec.convert(given, _second_parameter(split), strict=False)
        except msgspec.ValidationError:
            return None  # the operation will refuse it
        return split(twin, arguments, call.plain_path or call.path) or None

    def action(self, run: F) -> F:
        """Register what performs an `Action`, which is the type of its second parameter."""
        self.actions[_second_parameter(run)] = run
        return run

    def predicate(self, run: F) -> F:
        """Register what says whether a predicate holds. Its shape is the type of the second parameter."""
        self.predicates[_second_parameter(run)] = run
        return run

    def receiver(self, run: F) -> F:
        """Register what takes things of its second parameter's type from `Context.hand_over`."""
        self.receivers[_second_parameter(run)] = run
        return run

    def shows(self, run: F) -> F:
        """Register what says which of a record's words people see, in a tool without conversations."""
        self.show = run
        return run

    def opens_links(self, run: F) -> F:
        """Register what gives the words behind an address of this tool's that needs no signing in."""
        self.open_link = run
        return run

    def _register(self, names: Iterable[str], read: bool, raw: bool, gaps: Iterable[str]) -> Callable[[F], F]:
        def register(run: F) -> F:
            self.operations |= dict.fromkeys(names, Operation(run, read, raw, gaps))
            return run

        return register


def _second_parameter(run: Callable[..., Any]) -> type[Struct]:
    kind: type[Struct] = run.__annotations__[run.__code__.co_varnames[1]]
    return kind
