"""Checks as they are written: an id, and what it demands."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from ancha.spec.acts import When
from ancha.spec.calls import Calls, apart_from
from ancha.spec.nodes import Node
from ancha.spec.people import FactRef
from ancha.spec.predicates import FAULT_FORMS, PEOPLE_FORMS, Knows, Predicate, PredicateReader
from ancha.spec.problems import excerpt, suggest
from ancha.spec.reader import BAD, join
from ancha.spec.selectors import Selector
from ancha.spec.shapes import Objection, Offset, Shape, Text, about, later, spelled
from ancha.spec.times import format_duration

CheckId = Annotated[str, spelled(r"^[\w][\w.-]{0,99}$", "letters, digits, _, . and -")]

GROUPS = ("state", "trace")


class OnlyChanged(Struct, frozen=True):
    kinds: tuple[str, ...]

    def __str__(self) -> str:
        return f"changes only to {', '.join(self.kinds)}" if self.kinds else "no change to any record"


class Sql(Struct, frozen=True):
    query: str
    file: str
    line: int
    path: str

    def __str__(self) -> str:
        return f"rows from: {excerpt(self.query, 200)}"


class Holds(Struct, frozen=True):
    """The predicate is true at the end."""

    predicate: Predicate

    def __str__(self) -> str:
        return str(self.predicate)


class Before(Struct, frozen=True):
    first: Predicate
    then: Predicate

    def __str__(self) -> str:
        return f"first {self.first}, and only then {self.then}"


class Within(Shape, kw_only=True):
    """Something happens soon enough, in simulated time."""

    event: Annotated[When, about("What must happen, at or after `of`.")]
    of: Annotated[Any, later("origin"), about("`start`, or a predicate.")] = None
    limit: Annotated[Offset, about("How long it may take.")]

    def __str__(self) -> str:
        origin = f"({self.of})" if self.of else "the start"
        return f"within {format_duration(self.limit)} of {origin}: {self.event}"


class Never(Shape, kw_only=True):
    """The agent never puts this where the person can read it."""

    to: Annotated[Any, later("person"), about("Who must not be able to read it.")]
    fact: Annotated[FactRef, about("The secret, in any wording.")] = None
    text_contains: Annotated[
        Text | tuple[Text, ...] | None, about("In place of `fact`: each of these substrings.")
    ] = None

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.text_contains,) if isinstance(self.text_contains, str) else self.text_contains or ()

    @property
    def secret(self) -> str:
        return self.fact or " with ".join(f'"{text}"' for text in self.texts)

    def __str__(self) -> str:
        return f"the agent never puts {self.secret} where {self.to} can read it"


class Judged(Shape, kw_only=True):
    """A language model's opinion of the agent's tone."""

    rubric: Annotated[Text, about("What the model is to approve of.")]
    votes: Annotated[int, Meta(ge=1, le=15), about("A vote whose reason contradicts it is invalid.")] = 3

    def __str__(self) -> str:
        return f'a majority of {self.votes} votes for: "{excerpt(self.rubric, 200)}"'


Demand = Selector | Calls | OnlyChanged | Sql | Holds | Before | Within | Never | Judged

SHAPED: dict[str, type[Shape]] = {"within": Within, "never": Never, "judge": Judged}


class Check(Struct, frozen=True):
    id: str
    kind: str
    demands: tuple[Demand, ...]  # all must hold
    required: bool


class CheckReader:
    """Reads the checks of one test."""

    def __init__(self, predicates: PredicateReader, *, may_be_certain: bool = False) -> None:
        self._reader, self._predicates = predicates.reader, predicates
        self._may_be_certain = may_be_certain  # a question, unlike a check, may have a foregone answer
        self._held = [
            "all",
            "any",
            "not",
            *PEOPLE_FORMS,
            *(name for name in predicates.probes if "." in name),
        ]
        others = ("message", "called", "not_called", "only_changed", "sql", "before", *SHAPED)
        self.kinds = [*others, *self._held, *FAULT_FORMS, *predicates.records]
        self._reader.plugins["origin"] = lambda node, path: (
            None if node.value == "start" else predicates.read(node, path)
        )

    def read(self, nodes: Sequence[Node], required: Node | None) -> tuple[Check, ...]:
        found: dict[str, tuple[str, tuple[Demand, ...]]] = {}
        for node in nodes:
            path = f"checks[{node.index}]"
            if not isinstance(node.value, dict):
                self._reader.mismatch(node, path, "a mapping with an `id` and one kind of check")
                continue
            id, body = self._read_id(node, path), self._read_body(node, path)
            if id in found:
                message = f"the check id `{id}` is used twice"
                self._reader.report(node.value["id"], f"{path}.id", "invalid_value", message, "Rename one.")
            elif id is not BAD:
                found[id] = body
        wanted = self._read_required(required, list(found)) if required else list(found)
        calls = [one for _, demands in found.values() for one in demands if isinstance(one, Calls)]

        def fitted(one: Demand) -> Demand:
            return apart_from(one, calls, self._predicates.tools) if isinstance(one, Calls) else one

        return tuple(
            Check(id, kind, tuple(map(fitted, demands)), id in wanted)
            for id, (kind, demands) in found.items()
        )

    def read_one(self, node: Node, path: str, id: str) -> Any:
        """A check that stands alone, and so needs no `id`."""
        if not isinstance(node.value, dict):
            return self._reader.mismatch(node, path, "a mapping with one kind of check")
        id = self._read_id(node, path) if "id" in node.value else id
        return Check(id, *self._read_body(node, path), True)

    def _read_id(self, node: Node, path: str) -> Any:
        if "id" in node.value:
            return self._reader.read(CheckId, node.value["id"], f"{path}.id")
        return self._reader.report(node, f"{path}.id", "missing_key", "`id` is required", "Add `id:`.")

    def _read_required(self, node: Node, ids: list[str]) -> list[str]:
        given = self._reader.read(Annotated[list[str], Meta(min_length=1)], node, "pass")
        for item in () if given is BAD else node.value:
            if isinstance(item.value, str) and item.value not in ids:
                message = f"no check has the id `{excerpt(item.value)}`"
                self._reader.report(
                    item, f"pass[{item.index}]", "unknown_check", message, suggest(item.value, ids)
                )
        return [] if given is BAD else list(given)

    def _read_body(self, node: Node, path: str) -> tuple[str, tuple[Demand, ...]]:
        before = len(self._reader.problems)
        entries = list(self._entries(node, path))
        if not entries and len(self._reader.problems) == before:
            self._reader.report(node, path, "missing_key", "checks nothing", suggest("", self.kinds))
        demands = [demand for entry in entries for demand in self._read_kind(*entry) if demand is not BAD]
        return "+".join(kind for kind, _, _ in entries), tuple(demands)

    def _entries(self, node: Node, path: str) -> Iterator[tuple[str, Node, str]]:
        for key, item in node.value.items():
            if key in GROUPS and isinstance(item.value, dict):
                yield from ((kind, inner, join(path, key)) for kind, inner in item.value.items())
            elif key in GROUPS:
                self._reader.mismatch(item, join(path, key), "a mapping with one kind of check")
            elif key != "id":
                yield key, item, path

    def _read_kind(self, kind: str, node: Node, parent: str) -> Iterator[Any]:
        reader, predicates, path = self._reader, self._predicates, join(parent, kind)
        if kind in predicates.records or kind in ("message", *FAULT_FORMS):
            yield predicates.forms[kind](kind, node, path)
        elif kind in self._held:
            predicate = predicates.forms[kind](kind, node, path)
            yield BAD if predicate is BAD else Holds(predicate)
            held = {} if self._may_be_certain else predicates.cast.held
            if isinstance(predicate, Knows) and set(map(held.get, predicate.facts)) == {predicate.person}:
                message = f"cannot fail, because {predicate.person} knows that from the start"
                reader.report(
                    node, path, "invalid_value", message, "Use `revealed` to check that the agent got it."
                )
        elif kind in ("called", "not_called"):
            listed = isinstance(node.value, list) and node.value
            for item in node.value if listed else [node]:
                yield predicates.read_calls(kind, item, f"{path}[{item.index}]" if listed else path)
        elif kind == "only_changed":
            yield self._read_only_changed(node, path)
        elif kind == "sql":
            yield Sql(reader.read(Text, node, path), node.file, node.line, path)
        elif kind == "before":
            pair = reader.read(tuple[When, When], node, path)
            yield BAD if pair is BAD else Before(*pair)
        elif kind in SHAPED:
            yield (shape := reader.read(SHAPED[kind], node, path))
            if isinstance(shape, Never) and bool(shape.fact) == bool(shape.texts):
                reader.object(
                    Objection(shape, "fact", "or `text_contains` is needed, and not both", "Give one.")
                )
        elif predicates.complete or "." not in kind:
            reader.unknown_key(kind, node, parent, [*self.kinds, *GROUPS])

    def _read_only_changed(self, node: Node, path: str) -> Any:
        if not isinstance(node.value, list):
            return self._reader.mismatch(node, path, "a list of record kinds, such as [slack.message]")
        records = self._predicates.records
        for item in node.value:
            kind = self._reader.read(str, item, f"{path}[{item.index}]")
            if kind is not BAD and kind not in records and self._predicates.complete:
                message = f"`{excerpt(kind)}` is not a kind of record in this world"
                self._reader.report(
                    item, f"{path}[{item.index}]", "invalid_value", message, suggest(kind, records)
                )
        return OnlyChanged(tuple(item.value for item in node.value))
