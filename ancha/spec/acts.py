"""What the world does by itself: rule actors, and the message that starts an attempt."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

from msgspec import Struct, field, inspect

from ancha.spec.nodes import Node
from ancha.spec.predicates import Predicate, PredicateReader
from ancha.spec.problems import suggest
from ancha.spec.reader import BAD, join, unwrap
from ancha.spec.refs import BOT
from ancha.spec.shapes import Action, Objection, Offset, Shape, Text, about, later

When = Annotated[Any, later("predicate")]

RESTART = "agent.restart"


class Act(Struct, frozen=True):
    name: str  # "<tool>.<verb>"
    shape: Action | None  # None for `agent.restart`

    @property
    def tool(self) -> str:
        return self.name.partition(".")[0]


class Trigger(Shape, kw_only=True):
    """When an actor acts. Beside these keys it has one action."""

    at: Annotated[Offset | None, about("Simulated time from the start.")] = None
    when: Annotated[When, about("Act each time that this becomes true.")] = None
    after: Annotated[Offset, about("How long after `when`.")] = 0
    once: Annotated[bool, about("Act only the first time.")] = False

    def review(self) -> Iterator[Objection]:
        if self.at is not None and (self.when or self.after):
            yield Objection(
                self, "at", "is given together with `when` or `after`", "Keep one way to say when."
            )


class Actor(Struct, frozen=True):
    name: str  # for the log, and for its own stream of chance
    at_us: int
    when: Predicate | None
    once: bool
    act: Act


class Opening(Shape, kw_only=True):
    """A message that somebody sends at the start."""

    sender: Annotated[str, about("A person, or an account.")] = field(name="from")
    place: Annotated[str | None, about("A channel or an issue. Default: a DM to the agent.")] = field(
        default=None, name="in"
    )
    text: Annotated[Text, about("What they say.")]
    subject: Annotated[str | None, about("It is then sent as mail.")] = None
    thread_of: Annotated[str | None, about("The message in whose thread it is said.")] = None
    ref: Annotated[str | None, about("A name for `$name` to point at.")] = None
    action: Annotated[str | None, about("Another way to say it, such as slack.command.")] = field(
        default=None, name="as"
    )


class ActReader:
    def __init__(self, predicates: PredicateReader) -> None:
        self._reader, self._complete = predicates.reader, predicates.complete
        self.actions = {name: shape for tool in predicates.tools for name, shape in tool.actions.items()}
        self.origins: dict[str, tuple[Node, str]] = {}  # each actor's node and path

    def read_actor(self, node: Node, path: str) -> Any:
        reader = self._reader
        if not isinstance(node.value, dict):
            return reader.mismatch(node, path, "a mapping with `at` or `when`, and one action")
        timing = {key: item for key, item in node.value.items() if key in Trigger.__struct_fields__}
        trigger = reader.read(Trigger, Node(timing, node.file, node.line), path)
        names = [key for key in node.value if key not in timing]
        acts = [self._read_act(name, node.value[name], path) for name in names]
        if not timing.keys() & {"at", "when"}:
            return reader.report(
                node, path, "missing_key", "does not say when it acts", "Add `at:` or `when:`."
            )
        if len(acts) != 1 and BAD not in acts:
            hint = f"Give it one of: {', '.join([*self.actions, RESTART])}."
            return reader.report(node, path, "invalid_value", f"has {len(acts)} actions", hint)
        if BAD in (trigger, *acts):
            return BAD
        self.origins[name := f"actor {len(self.origins) + 1}"] = node, path
        return Actor(name, trigger.at or trigger.after, trigger.when, trigger.once, acts[0])

    def read_opening(self, node: Node, path: str) -> Any:
        """It becomes the action that speaks in that kind of place."""
        if self._reader.read(Opening, node, path) is BAD:
            return BAD
        given = node.value
        target = given.get("in") or Node(BOT, node.file, node.line)
        extra = {key: given[key] for key in ("ref", "thread_of", "subject") if key in given}
        names = [
            name
            for name, shape in self.actions.items()
            if shape.text_field and "ref" in shape.__struct_fields__
        ]
        if "subject" in extra:  # where no action takes one, reading the first reports the key
            names = [name for name in names if "subject" in self.actions[name].__struct_fields__] or names
        if (way := given.get("as")) and way.value is not None:
            if way.value not in names:
                message, hint = "is no way to start a test here", suggest(str(way.value), names)
                return self._reader.report(way, join(path, "as"), "invalid_value", message, hint)
            names = [str(way.value)]
        return self.aim(names, target, given["from"], given["text"], extra, path, "in")

    def aim(
        self,
        names: list[str],
        target: Node,
        user: Node,
        text: Node,
        extra: dict[str, Node],
        path: str,
        key: str,
    ) -> Any:
        """The first of these actions that can be done to `target`, which the file gives under `key`."""
        reader, refs = self._reader, self._reader.refs
        fields = [(name, *each) for name in names for each in _targets(self.actions[name])]
        if not isinstance(target.value, str):
            return reader.mismatch(target, join(path, key), "a ref")
        for name, aimed, kinds in fields:
            if refs.fits(target.value, kinds):
                shape = self.actions[name]
                given = {"user": user, aimed: target} | ({shape.text_field: text} if shape.text_field else {})
                read = reader.read(shape, Node(given | extra, target.file, target.line), path)
                return BAD if read is BAD else Act(name, read)
        kinds = tuple(dict.fromkeys(kind for _, _, kinds in fields for kind in kinds))
        if kinds and self._complete:
            reader.read_ref(kinds, target, join(path, key))  # which reports why it does not fit
        elif self._complete:
            reader.report(target, join(path, key), "invalid_value", "no tool here can do that", "Add Slack.")
        return BAD

    def _read_act(self, name: str, node: Node, path: str) -> Any:
        if name == RESTART:
            return Act(name, None)
        if name in self.actions:
            shape = self._reader.read(self.actions[name], node, join(path, name))
            return BAD if shape is BAD else Act(name, shape)
        if self._complete:
            hint = suggest(name, [*self.actions, RESTART, *Trigger.__struct_fields__])
            self._reader.report(
                node, join(path, name), "unknown_key", f"`{name}` is not an action here", hint
            )
        return BAD


def target_kinds(action: type[Action]) -> tuple[str, ...]:
    return next(iter(_targets(action)))[1]


@cache
def _targets(action: type[Action]) -> list[tuple[str, tuple[str, ...]]]:
    """The fields that can say what an action is done to, with the kinds that each takes."""
    info = inspect.type_info(action)
    assert isinstance(info, inspect.StructType)
    kinds = {one.name: unwrap(one.type)[1].get("refers", ()) for one in info.fields}
    return [(name, kinds[name]) for name in (action.target_field, *action.other_targets)]
