"""Selectors: which records of a kind are meant, and how many of them there must be."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, inspect
from msgspec.structs import replace

from ancha.spec.nodes import Node
from ancha.spec.reader import BAD, Read, Reader, compile_reader, join, unwrap
from ancha.spec.refs import BOT
from ancha.spec.shapes import Objection, Shape, about

Op = Literal["is", "is_not", "contains", "has", "gte", "lte", "in_thread", "not_in_thread", "reached"]
Count = Annotated[int, Meta(ge=0)]

COUNT_KEYS = ("count", "count_gte", "count_lte")
_SOME_TEXT = inspect.StrType(min_length=1)
_FROM_BOT = "from_bot"


class Bounds(Shape, kw_only=True):
    """How many must match. Without any of these, at least one."""

    count: Annotated[Count | None, about("Exactly this many must match.")] = None
    count_gte: Annotated[Count | None, about("At least this many must match.")] = None
    count_lte: Annotated[Count | None, about("At most this many may match.")] = None

    @property
    def least(self) -> int:
        if self.count is None and self.count_gte is None:
            return int(self.count_lte is None)
        return self.count or self.count_gte or 0

    @property
    def most(self) -> int | None:
        return self.count_lte if self.count is None else self.count

    def allow(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)

    def __str__(self) -> str:
        if self.least == self.most:
            return f"exactly {self.least}" if self.least else "no"
        if self.most is None:
            return f"at least {self.least}"
        return f"{self.least} to {self.most}" if self.least else f"at most {self.most}"

    def review(self) -> Iterator[Objection]:
        if self.count is not None and (self.count_gte, self.count_lte) != (None, None):
            yield Objection(self, "count", "is given together with a range", "Keep `count` or the range.")
        elif self.most is not None and self.least > self.most:
            yield Objection(self, "count_gte", "is above `count_lte`, so nothing can pass", "Swap them.")
        elif self.least == 0 and self.most is None:
            yield Objection(self, "count_gte", "is 0, so nothing can fail", "Use 1 or more.")


class Condition(Struct, frozen=True):
    """One thing that a record must satisfy, in any of `fields`."""

    key: str | None  # as it was written; None for one that the kind assumes
    fields: tuple[str, ...]
    op: Op
    value: Any
    by: Literal["value", "ref", "label"] = "value"  # how `value` names what it is compared with
    kinds: tuple[str, ...] = ()  # the kinds of record that a ref or label may name
    whole: bool = False  # for `contains`: see `texts.as_whole`

    @property
    def is_negated(self) -> bool:
        return self.op in ("is_not", "not_in_thread")

    def __str__(self) -> str:
        if self.key == _FROM_BOT:
            shown = str(self.op == "is").lower()
        elif self.by != "value":
            shown = f"${self.value}" if self.by == "ref" else self.value
        elif isinstance(self.value, str):
            shown = f'"{self.value}"'
        else:
            shown = "null" if self.value is None else str(self.value).lower()
        return f"{self.key or self.fields[0]}: {shown}"


class Selector(Struct, frozen=True):
    kind: str  # as it was written
    kinds: tuple[str, ...]  # the kinds of record that it looks at
    conditions: tuple[Condition, ...]
    bounds: Bounds
    settles: str | None = None  # see `Record.settles`

    def __str__(self) -> str:
        written = ", ".join(str(condition) for condition in self.conditions if condition.key)
        return f"{self.bounds} {self.kind}" + (f" with {written}" if written else "")


class Key(NamedTuple):
    """A key that a selector may use, and the type of one value for it."""

    fields: tuple[str, ...]
    op: Op
    type: inspect.Type

    @property
    def takes_list(self) -> bool:
        return self.op in ("contains", "has", "not_in_thread")


def link(*kinds: str) -> inspect.Type:
    return inspect.Metadata(inspect.StrType(), extra={"refers": kinds})


@cache
def selector_keys(record: Any) -> dict[str, Key]:
    """Every key that selects on this record class. They follow from the types of its fields."""
    info = inspect.type_info(record)
    assert isinstance(info, inspect.StructType)
    keys = {"ref": Key(("id",), "is", link(record.kind))}
    for field in info.fields:
        if field.name != "ref":
            keys |= _keys_of(field.name, field.type)
    for alias, name in record.aliases.items():
        for suffix in ("", "_contains", "_gte", "_lte"):
            if name + suffix in keys:
                keys[alias + suffix] = keys[name + suffix]
    if "thread" in keys:
        parent = link(*unwrap(keys["thread"].type)[1].get("refers", (record.kind,)))
        keys["in_thread_of"] = Key(("thread",), "in_thread", parent)
        keys["not_in_thread_of"] = Key(("thread",), "not_in_thread", parent)
    if "notice" in record.assumed and (authors := unwrap(keys["author"].type)[1].get("refers")):
        keys = _party_keys(authors) | keys
    return keys


def _party_keys(accounts: tuple[str, ...]) -> dict[str, Key]:
    by_bot = inspect.Metadata(inspect.BoolType(), extra={"accounts": accounts})
    return {"to": Key(("id",), "reached", link(*accounts)), _FROM_BOT: Key(("author",), "is", by_bot)}


def _linked(records: Sequence[Any], key: str) -> tuple[str, ...]:
    keys = [
        found
        for record in records
        if "notice" in record.assumed and (found := selector_keys(record).get(key))
    ]
    return tuple(dict.fromkeys(kind for found in keys for kind in unwrap(found.type)[1].get("refers", ())))


def place_kinds(records: Sequence[Any]) -> tuple[str, ...]:
    return _linked(records, "place")


def message_keys(records: Sequence[Any]) -> dict[str, Key]:
    """The keys of `message`, which selects what was said in any tool."""
    authors, threads = _linked(records, "author"), _linked(records, "in_thread_of")
    texts = dict.fromkeys(
        field for record in records for field in selector_keys(record)["text_contains"].fields
    )
    return {
        **_party_keys(authors),
        "from": Key(("author",), "is", link(*authors)),
        "in": Key(("place", "thread"), "is", link(*place_kinds(records), *threads)),
        "in_thread_of": Key(("thread",), "in_thread", link(*threads)),
        "not_in_thread_of": Key(("thread",), "not_in_thread", link(*threads)),
        "text_contains": Key(tuple(texts), "contains", _SOME_TEXT),
    }


def _keys_of(name: str, annotated: inspect.Type) -> dict[str, Key]:
    info, notes = unwrap(annotated)
    fields = (name, *notes.get("also", ()))
    contains = Key(fields, "contains", _SOME_TEXT)
    if isinstance(info, inspect.VarTupleType | inspect.ListType):
        if isinstance(unwrap(info.item_type)[0], inspect.StrType):
            return {name: Key(fields, "has", info.item_type)}
    elif isinstance(info, inspect.StrType) and "refers" not in notes:
        return {
            name: contains if notes.get("prose") else Key(fields, "is", annotated),
            f"{name}_contains": contains,
        }
    elif isinstance(info, inspect.IntType | inspect.FloatType):
        ranges = {f"{name}_gte": Key(fields, "gte", info), f"{name}_lte": Key(fields, "lte", info)}
        return {name: Key(fields, "is", annotated)} | ranges
    elif isinstance(info, inspect.StrType | inspect.BoolType | inspect.LiteralType):
        return {name: Key(fields, "is", annotated)}
    return {f"{name}_contains": contains}  # nested data is searched as JSON text


def read_selector(
    reader: Reader, keys: Mapping[str, Key], assumed: Mapping[str, Any], node: Node, path: str
) -> tuple[tuple[Condition, ...], Any]:
    if node.value is not None and not isinstance(node.value, dict):
        reader.mismatch(node, path, "a mapping of conditions")
    given: dict[str, Node] = node.value if isinstance(node.value, dict) else {}
    conditions: list[Condition] = []
    for name, item in given.items():
        if name in keys:
            conditions += _read_conditions(reader, name, keys[name], item, join(path, name))
        elif name not in COUNT_KEYS:
            reader.unknown_key(name, item, path, [*keys, *COUNT_KEYS])
    mentioned = {field for condition in conditions for field in condition.fields}
    conditions += [Condition(None, (f,), "is", value) for f, value in assumed.items() if f not in mentioned]
    for name in COUNT_KEYS:
        if name in given and given[name].value is None:
            reader.mismatch(given[name], join(path, name), "a whole number")
    counts = Node({name: given[name] for name in COUNT_KEYS if name in given}, node.file, node.line)
    bounds = reader.read(Bounds, counts, path)
    return tuple(conditions if bounds is BAD or bounds.most == 0 else map(turned, conditions)), bounds


def turned(condition: Condition) -> Condition:
    """A number that is wanted must be there whole. One that is forbidden counts even inside a longer one."""
    return replace(condition, whole=not condition.whole) if condition.op == "contains" else condition


def _read_conditions(reader: Reader, name: str, key: Key, node: Node, path: str) -> Iterator[Condition]:
    read: Read = compile_reader(key.type)
    kinds = unwrap(key.type)[1].get("refers", ())
    marks = unwrap(key.type)[1].get("marks")
    listed = key.takes_list and isinstance(node.value, list)
    if node.value is None or node.value == []:
        reader.mismatch(node, path, "a value to match")
        return
    for item in node.value if listed else [node]:
        # A record that the agent makes has no ref, so a place may be named as it is shown.
        if kinds and key.op in ("is", "has") and isinstance(item.value, str) and _is_label(item.value):
            yield Condition(name, key.fields, key.op, item.value, "label", kinds)
        elif (value := read(reader, item, f"{path}[{item.index}]" if listed else path)) is BAD:
            continue
        elif accounts := unwrap(key.type)[1].get("accounts"):
            yield Condition(name, key.fields, "is" if value else "is_not", BOT, "ref", accounts)
        else:
            value = value.strip(marks) if marks and value else value
            yield Condition(name, key.fields, key.op, value, "ref" if kinds and value else "value", kinds)


def _is_label(text: str) -> bool:
    """As "#support" and "acme/records" are, and no ref is."""
    return text.startswith("#") or "/" in text
