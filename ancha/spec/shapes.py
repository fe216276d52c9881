"""The vocabulary in which a file's shape is declared: msgspec structs, with a few notes on fields."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

from msgspec import Meta, Struct


class Objection(NamedTuple):
    """What `Shape.review` found wrong with `field` of `subject`, a shape that was read from a file."""

    subject: "Shape"
    field: str
    message: str
    hint: str


class Shape(Struct, kw_only=True):
    """A mapping in a file. Unknown keys are errors."""

    aliases: ClassVar[Mapping[str, str]] = {}  # other spellings of a key
    settles: ClassVar[str | None] = None

    def settling(self) -> str | None:
        """For a tool's predicate: the link that goes on changing its truth. See `Record.settles`."""
        return self.settles

    def review(self) -> Iterator[Objection]:
        """Find what no single field shows. List items that could not be read are absent."""
        return iter(())

    def lacks(self, rules: Mapping[str, Sequence[Any]], seeds: Mapping[str, Any]) -> Iterator[Objection]:
        """For a tool's rule or predicate: what it needs in order to fire, and the world does not have."""
        return iter(())


class Action(Shape, kw_only=True):
    """Something that a rule or a person does in a tool. Its twin performs it."""

    # The field that a person's `works[].ref` fills, and the one for the words that they write.
    target_field: ClassVar[str]
    text_field: ClassVar[str | None] = None
    other_targets: ClassVar[tuple[str, ...]] = ()  # tried when the ref is not of the first one's kind
    # What somebody asks for, in a conversation on its target, to have a person do this.
    request: ClassVar[str | None] = None
    request_like: ClassVar[tuple[str, ...]] = ()
    # The kind of message that has a person do this to its thread unasked, as a page does.
    prompted_by: ClassVar[str | None] = None

    user: str  # a ref to the account that does it; each tool narrows its kind


def about(description: str) -> Meta:
    return Meta(description=description)


def declares(kind: str) -> Meta:
    """The field names its record, of this kind, for `$name` to find."""
    return Meta(extra={"declares": kind}, description="A name for `$name` to point at.")


def refers(*kinds: str) -> Meta:
    """The field points at a record of one of these kinds. Read from a file, it holds the bare name."""
    return Meta(extra={"refers": kinds})


def spelled(pattern: str, rule: str) -> Meta:
    """The text must match `pattern`, which `rule` puts into words."""
    return Meta(pattern=pattern, extra={"rule": rule})


def also(*fields: str) -> Meta:
    """In a selector, this record field matches where it or one of `fields` does."""
    return Meta(extra={"also": fields})


def decorated(marks: str) -> Meta:
    """People write this record field with these marks, as in "#support". A selector drops them."""
    return Meta(extra={"marks": marks})


def later(name: str) -> Meta:
    """What the field may hold depends on the rest of the world, so the reader's plugin of this name reads it.

    Until there is one, the field stays a `Node`.
    """
    return Meta(extra={"later": name})


def parsed(parse: Callable[[str], Any]) -> Meta:
    """The field is text with a small language of its own. `parse` raises `Invalid`."""
    return Meta(extra={"parse": parse})


Text = Annotated[str, Meta(min_length=1)]
Offset = Annotated[int, Meta(extra={"time": "offset"})]  # zero or more
Moment = Annotated[int, Meta(extra={"time": "signed"})]  # an offset from the start, either way
Duration = Annotated[int, Meta(extra={"time": "duration"})]  # more than zero
Past = Annotated[int, Meta(extra={"time": "past"})]  # an offset from the start, zero or less
Timestamp = Annotated[int, Meta(extra={"time": "timestamp"})]
Prose = Annotated[str, Meta(extra={"prose": True})]  # a record field that selectors match by substring
Slug = Annotated[str, spelled(r"^[a-z0-9][a-z0-9-]{0,99}$", "lowercase letters, digits and hyphens")]


class ToolShape(Protocol):
    """What reading a file needs to know about a tool. Twins supply it."""

    @property
    def key(self) -> str: ...

    @property
    def seed(self) -> type[Shape]: ...

    @property
    def records(self) -> Sequence[Any]:
        """Its record classes: structs with `kind`, `aliases` and `assumed`."""

    @property
    def account(self) -> Any:
        """The record class that stands for a person or the agent, if the tool has one."""

    @property
    def actions(self) -> Mapping[str, type[Action]]: ...

    @property
    def predicates(self) -> Mapping[str, type[Shape]]: ...

    @property
    def rules(self) -> Mapping[str, type[Shape]]: ...

    @property
    def is_alive(self) -> bool: ...

    @property
    def routes(self) -> Mapping[str, str]:
        """The vendor's operations, from "POST /a/{id}" to its name."""

    @property
    def any_verb(self) -> bool: ...

    @property
    def routes_file(self) -> Path: ...

    def changed_by(self, op: str | None) -> list[str]: ...


# Finds a tool by key. Raises `AnchaError` for a key that has no twin.
FindTool = Callable[[str], ToolShape]
