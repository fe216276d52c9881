"""Predicates: conditions on a world at one moment, for rules, people, `until` and checks alike."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Final, Literal, TypeAlias

from msgspec import Struct, to_builtins
from msgspec.json import encode
from msgspec.structs import replace

from ancha.spec.calls import Calls, read_calls
from ancha.spec.cast import Cast
from ancha.spec.nodes import Node
from ancha.spec.problems import excerpt, suggest
from ancha.spec.reader import BAD, Reader, join
from ancha.spec.refs import BOT
from ancha.spec.selectors import (
    Bounds,
    Condition,
    Selector,
    message_keys,
    read_selector,
    selector_keys,
    turned,
)
from ancha.spec.shapes import Duration, Shape, ToolShape, about
from ancha.spec.times import format_duration


class Combined(Struct, frozen=True):
    how: Literal["all", "any", "not"]
    parts: tuple["Predicate", ...]

    def __str__(self) -> str:
        return f"{'not' if self.how == 'not' else self.how + ' of'} ({'; '.join(map(str, self.parts))})"


class Elapsed(Shape, kw_only=True):
    gte: Annotated[Duration, about("At least this much.")]

    def __str__(self) -> str:
        return f"{format_duration(self.gte)} have passed"


class Knows(Struct, frozen=True):
    """For the agent, this is `revealed`: the owner said it in answer to the agent."""

    person: str
    facts: tuple[str, ...]

    def __str__(self) -> str:
        facts = ", ".join(self.facts)
        return (
            f"the agent asked for, and was told, {facts}"
            if self.person == BOT
            else f"{self.person} knows {facts}"
        )


class Decided(Struct, frozen=True):
    decision: str  # "<person>.<id>"
    option: str | None

    def __str__(self) -> str:
        return f"{self.decision} is decided" + (f" as {self.option}" if self.option else "")


class Probe(Struct, frozen=True):
    """A predicate that only its tool's twin can answer, such as what a file holds."""

    tool: str
    name: str
    shape: Any
    is_forbidden: bool = False  # it stands under `not`

    def __str__(self) -> str:
        given = {key: value for key, value in to_builtins(self.shape).items() if value is not None}
        first = f"{self.name}: {encode(given.pop(self.name)).decode()}" if self.name in given else self.name
        return ", ".join([first, *(f"{key}: {encode(value).decode()}" for key, value in given.items())])


Predicate: TypeAlias = Combined | Elapsed | Knows | Decided | Probe | Selector | Calls

# A probe's answer where a number is there only inside a longer one. That counts where it is forbidden.
PARTLY: Final = "partly"
Answer: TypeAlias = bool | Literal["partly"]

FAULT = "world.fault"
FAULT_FORMS = {
    "fault_active": "active",
    "world.fault_activated": "activated",
    "world.fault_resolved": "resolved",
}
PEOPLE_FORMS = ("knows", "told", "revealed", "decided")


def leaves(predicate: Predicate) -> Iterator[Predicate]:
    if isinstance(predicate, Combined):
        for part in predicate.parts:
            yield from leaves(part)
    else:
        yield predicate


def _negated(predicate: Any) -> Any:
    """The predicate as it is read under `not`, which forbids what it would want."""
    if isinstance(predicate, Combined):
        return replace(predicate, parts=tuple(map(_negated, predicate.parts)))
    if isinstance(predicate, Selector):
        return replace(predicate, conditions=tuple(map(turned, predicate.conditions)))
    if isinstance(predicate, Probe):
        return replace(predicate, is_forbidden=not predicate.is_forbidden)
    return predicate


class PredicateReader:
    """What a predicate may name depends on the world's tools and people."""

    def __init__(self, reader: Reader, tools: Mapping[str, ToolShape | None], cast: Cast) -> None:
        self.reader, self.cast = reader, cast
        self.tools = [tool for tool in tools.values() if tool]
        self.complete = len(self.tools) == len(tools)  # False if a tool was not found
        self.records = {record.kind: record for tool in self.tools for record in tool.records}
        self._calls: dict[tuple[str, int], tuple[Node, Any]] = {}
        self.probes = {
            name: (tool.key, shape) for tool in self.tools for name, shape in tool.predicates.items()
        }
        self.forms: dict[str, Callable[[str, Node, str], Any]] = {
            **dict.fromkeys(("all", "any", "not"), self._combined),
            "elapsed": lambda _, node, path: reader.read(Elapsed, node, path),
            **dict.fromkeys(("knows", "told"), self._knows),
            "revealed": self._revealed,
            "decided": self._decided,
            "called": self.read_calls,
            "message": self._selector,
            **dict.fromkeys(FAULT_FORMS, self._fault),
            **dict.fromkeys(self.records, self._selector),
            **dict.fromkeys(self.probes, self._probe),
        }

    def read(self, node: Node, path: str) -> Any:
        """A `Predicate`, or `BAD`."""
        if not isinstance(node.value, dict) or not node.value:
            return self.reader.mismatch(node, path, "a predicate, such as { knows: [ben, laura.plan] }")
        forms = [key for key in node.value if key in self.forms]
        if len(forms) == 1 and forms[0] in self.probes and "." not in forms[0]:
            return self._probe(forms[0], node, path)  # its options stand beside it
        if len(forms) > 1:
            message = f"has {len(forms)} forms, and a predicate has one"
            return self.reader.report(
                node, path, "invalid_value", message, "Combine them with `all` or `any`."
            )
        for key, item in node.value.items():
            if key not in self.forms and self.complete:
                self.reader.unknown_key(key, item, path, self.forms)
        return self.forms[forms[0]](forms[0], node.value[forms[0]], join(path, forms[0])) if forms else BAD

    def read_calls(self, form: str, node: Node, path: str) -> Any:
        key = form, id(node.value)  # aliases may repeat one many times, and each is held against every route
        if key not in self._calls:
            tools = self.tools if self.complete else ()
            self._calls[key] = node, read_calls(self.reader, tools, form == "not_called", node, path)
        return self._calls[key][1]

    def read_tool(self, node: Node, path: str) -> Any:
        keys = [tool.key for tool in self.tools]
        if (key := self.reader.read(str, node, path)) is BAD or key in keys or not self.complete:
            return key
        return self.reader.report(
            node, path, "unknown_tool", f"`{excerpt(key)}` is not a tool of this world", suggest(key, keys)
        )

    def _fault(self, form: str, node: Node, path: str) -> Any:
        named = (node.get("ref") or node.get("fault")) if len(node.value or "") == 1 else None
        if (ref := self.reader.read_ref((FAULT,), named or node, path)) is BAD:
            return BAD
        conditions = (
            Condition("ref", ("id",), "is", ref, "ref", (FAULT,)),
            Condition(FAULT_FORMS[form], (FAULT_FORMS[form],), "is", True),
        )
        return Selector(FAULT, (FAULT,), conditions, Bounds(), "fault")

    def _combined(self, form: Any, node: Node, path: str) -> Any:
        if form == "not":
            parts = [_negated(self.read(node, path))]
        elif isinstance(node.value, list) and node.value:
            parts = [self.read(item, f"{path}[{item.index}]") for item in node.value]
        else:
            return self.reader.mismatch(node, path, "a list of predicates")
        return BAD if BAD in parts else Combined(form, tuple(parts))

    def _knows(self, form: str, node: Node, path: str) -> Any:
        if not isinstance(node.value, list) or len(node.value) < 2:
            return self.reader.mismatch(node, path, "[person, person.fact, ...]")
        person, facts = (
            self.cast.read_person(node.value[0], f"{path}[0]"),
            self.cast.read_facts(node.value[1:], path),
        )
        return BAD if person is BAD or not facts else Knows(person, facts)

    def _revealed(self, form: str, node: Node, path: str) -> Any:
        facts = self.cast.read_facts(
            node.value if isinstance(node.value, list) and node.value else [node], path
        )
        return Knows(BOT, facts) if facts else BAD

    def _decided(self, form: str, node: Node, path: str) -> Any:
        items = node.value
        if not isinstance(items, list) or len(items) not in (2, 3):
            return self.reader.mismatch(node, path, "[person, decision] or [person, decision, option]")
        if (person := self.cast.read_person(items[0], f"{path}[0]")) is BAD:
            return BAD
        if (decision := self.cast.read_fact(items[1], f"{path}[1]", person)) is BAD:
            return BAD
        own = [name.partition(".")[2] for name in self.cast.options if name.startswith(f"{person}.")]
        if decision not in self.cast.options or not decision.startswith(f"{person}."):
            hint = suggest("", own, "" if own else f"Add it to {person}'s `decides`.")
            return self.reader.report(
                items[1], f"{path}[1]", "unknown_ref", f"{person} does not decide it", hint
            )
        option = self.reader.read(str, items[2], f"{path}[2]") if items[2:] else None
        if isinstance(option, str) and option not in self.cast.options[decision]:
            message, hint = (
                f"`{excerpt(option)}` is not an option",
                suggest(option, self.cast.options[decision]),
            )
            return self.reader.report(items[2], f"{path}[2]", "invalid_value", message, hint)
        return BAD if option is BAD else Decided(decision, option)

    def _selector(self, form: str, node: Node, path: str) -> Any:
        if form == "message":
            said = [record for record in self.records.values() if "notice" in record.assumed]
            if not said:
                message, hint = "no tool of this world has messages", "Add one, such as slack or gmail."
                return (
                    self.reader.report(node, path, "invalid_value", message, hint) if self.complete else BAD
                )
            kinds, keys, assumed = tuple(r.kind for r in said), message_keys(tuple(said)), {"notice": False}
        else:
            record = self.records[form]
            kinds, keys, assumed = (form,), selector_keys(record), record.assumed
        conditions, bounds = read_selector(self.reader, keys, assumed, node, path)
        if bounds is BAD:
            return BAD
        asked = {one.fields[0]: str(one.value).lower() for one in conditions}
        settles = record.settles if form != "message" and record.is_moved(asked) else None
        return Selector(form, kinds, conditions, bounds, settles)

    def _probe(self, form: str, node: Node, path: str) -> Any:
        tool, kind = self.probes[form]
        shape = self.reader.read(kind, node, path)
        return BAD if shape is BAD else Probe(tool, form, shape)
