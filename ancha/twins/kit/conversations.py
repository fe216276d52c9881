"""A tool's conversations as the router sees them, in terms that fit every tool."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from ancha.kernel.records import Message, Record

if TYPE_CHECKING:
    from ancha.twins.kit.operations import Context

# Stands in a message's text for what its readers can see and we cannot read, such as a picture.
UNREAD = "\N{OBJECT REPLACEMENT CHARACTER}"


class Reach(Struct, frozen=True):
    """The accounts that a message is aimed at, by each way of listening. They may include its author."""

    dm: frozenset[str] = frozenset()  # it is in their direct conversation
    mentions: frozenset[str] = frozenset()  # it names them, or a group of theirs, and they can read it
    threads: frozenset[str] = frozenset()  # it continues what they began, answered or were assigned

    def includes(self, account: str) -> bool:
        return account in self.dm or account in self.mentions or account in self.threads


class Choice(Struct, frozen=True):
    """A button, or one entry of a menu."""

    key: str
    label: str
    hidden: tuple[str, ...] = ()  # what its author calls it, which no reader sees


class Control(Struct, frozen=True, kw_only=True):
    key: str
    kind: Literal["button", "menu", "text", "other"]  # people cannot work the last, such as a calendar
    label: str
    choices: tuple[Choice, ...] = ()  # a button has one
    is_needed: bool = False  # a form cannot be sent until this is filled in


class Panel(Struct, frozen=True):
    """The controls that come with a message. Those of a form are sent together."""

    controls: tuple[Control, ...]
    is_form: bool = False


class Conversations(ABC):
    """In each method, `ctx.user` is the account that reads or speaks."""

    say_action: str  # what a person's `can` must hold for them to speak here
    form_actions: tuple[str, ...] = ()  # those with which a rule deals with somebody's form
    threads_everything = False  # even a direct message begins a thread of its own
    # The kinds of record whose change can let somebody read what was written before.
    opened_by: tuple[type[Record], ...] = (Record,)

    @abstractmethod
    def can_read(self, ctx: "Context", message: Message) -> bool:
        """Whether they could open it, even in a place that they do not follow."""

    @abstractmethod
    def reach(self, ctx: "Context", message: Message) -> Reach: ...

    @abstractmethod
    def reply(self, ctx: "Context", to: Message, text: str) -> Message:
        """Answer where `to` was said, so that its author is reached. Raises `ApiError`."""

    @abstractmethod
    def post(self, ctx: "Context", place: str, text: str) -> Message:
        """Begin a conversation in a place. Raises `ApiError`."""

    @abstractmethod
    def mention(self, ctx: "Context", account: str) -> str:
        """The text that names an account in a message."""

    def direct_place(self, ctx: "Context", account: str) -> str | None:
        """The place for talking to an account alone, opened if need be. None if the tool has none."""
        return None

    def implied(self, ctx: "Context", message: Message) -> str:
        """What the tool itself asks of them along with a message, such as a review."""
        return ""

    def own_words(self, message: Message) -> str:
        """What its author says, without what they only quote. Nothing else in it asks or answers."""
        return message.text

    def news(self, ctx: "Context", message: Message) -> str:
        """The part of its text that they can learn from."""
        return message.text

    def as_message(self, record: Record) -> Message | None:
        """Words that people can read outside any message, such as a bookmark's title, as if they were one."""
        return None

    def is_scheduled(self, record: Record) -> bool:
        """Whether it is a message that is yet to leave. `as_message` gives it as it will be read."""
        return False

    def open_places(self, ctx: "Context") -> list[str]:
        """The shared places in which they chat, in a stable order."""
        return []

    def is_unfinished(self, message: Message) -> bool:
        """Whether it is still being written, in view of its readers."""
        return False

    def is_display(self, message: Message) -> bool:
        """Whether it is a page or a dialog, which is read and not replied to."""
        return False

    def panel(self, ctx: "Context", message: Message) -> Panel | None:
        """Its controls as they stand now, if it has any."""
        return None

    def press(self, ctx: "Context", message: Message, control: str, choice: str) -> Message:
        """Use one control, and return what its author is told of that. Raises `ApiError`."""
        raise NotImplementedError

    def submit(self, ctx: "Context", form: Message, values: Mapping[str, str]) -> Message:
        """Send a form, with a text or a choice's key for each control's key. Raises `ApiError`."""
        raise NotImplementedError

    def used(self, message: Message) -> str | None:
        """If this tells of the use of a control, the id of the message that has it."""
        return None
