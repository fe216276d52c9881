"""Records: the frozen values that a world's state is made of."""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

from msgspec import Struct


class Record(Struct, frozen=True, kw_only=True):
    """One row of state. To change it, put a copy made with `msgspec.structs.replace`."""

    kind: ClassVar[str]  # "<tool>.<record>", which is also the name of its state check
    aliases: ClassVar[Mapping[str, str]] = {}  # other names that a selector may use for a field
    assumed: ClassVar[Mapping[str, Any]] = {}  # conditions that hold in a selector that omits them
    # The link of "deploy", "fault", "monitor", "incident" and "routine" that goes on changing it, if any.
    settles: ClassVar[str | None] = None

    id: str
    ref: str | None = None

    @classmethod
    def is_moved(cls, asked: Mapping[str, str]) -> bool:
        """Whether that link can change what a selector asks, given as each field's value in lower case."""
        return True

    def index_keys(self) -> tuple[Hashable, ...]:
        """The keys under which `Table.find` returns this record."""
        return ()

    def names(self) -> tuple[str, ...]:
        """The refs by which `Table.named` finds this record."""
        return (self.ref,) if self.ref else ()

    def label(self) -> str | None:
        """What a reader calls this record, such as "#support"."""
        return None


class Message(Record, frozen=True, kw_only=True):
    """Something said, in the shape that every tool's conversations share."""

    assumed: ClassVar[Mapping[str, Any]] = {"notice": False}

    place: str  # id of the record that it was said in
    thread: str | None = None  # id of the message that it answers
    author: str  # id of an account
    text: str  # everything that a reader sees
    at_us: int
    notice: bool = False  # written by the tool itself, like "Ben has joined the channel"


class Account(Record, frozen=True, kw_only=True):
    """Somebody's identity in one tool."""

    person: str | None = None  # the ref of the person who owns it, or "bot" for the agent
    external: bool = False  # from outside the company

    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in (self.ref, self.person) if name))
