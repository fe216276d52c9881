"""Calls that no test makes, worked out from schemas: fields that a request lacks, and GraphQL documents."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import resolve_name
from random import Random
from typing import Any

import graphql as gql
import msgspec

from ancha.twins.kit.twin import Twin
from benchmarks.mutants import places


@cache
def _schema(arguments: type) -> Any:
    return msgspec.json.schema(arguments, schema_hook=lambda _: {"type": "string"})


def completer(twin: Twin, path: str, name: str) -> Callable[[Any], Iterator[Any]]:
    """What gives a call's arguments again, with each field that they could have and each of its choices."""
    if not (front := twin.tool.fronts.get(path)):
        operation = twin.api.operations.get(name)
        schema = _schema(operation.arguments) if operation else {}
    elif tool := getattr(resolve_name(front), "tools", {}).get(name):
        schema = {"properties": {"params": {"properties": {"arguments": tool.schema}}}}
    else:
        schema = {}
    return lambda value: _fuller(value, schema, schema)


def _fuller(value: Any, schema: Any, root: Any, depth: int = 0) -> Iterator[Any]:
    schema = _plain(schema, root)
    yield from schema.get("enum", ())
    if isinstance(value, list) and value:
        yield from ([one, *value[1:]] for one in _fuller(value[0], schema.get("items"), root, depth))
    elif isinstance(value, dict) and depth < 4:
        for name, inner in schema.get("properties", {}).items():
            whole = value if name in value else value | {name: _example(inner, root)}
            yield from [whole] if name not in value else ()
            yield from (whole | {name: one} for one in _fuller(whole[name], inner, root, depth + 1))


def _plain(schema: Any, root: Any) -> Any:
    schema = schema or {}  # which may be False
    if options := [one for one in schema.get("anyOf", ()) if one.get("type") != "null"]:
        return _plain(max(options, key=lambda one: len(str(one))), root)
    return root["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _example(schema: Any, root: Any, depth: int = 0) -> Any:
    kind = str((schema := _plain(schema, root)).get("type"))
    if kind == "object" and depth < 4:
        needed = schema.get("required", ())
        return {name: _example(schema["properties"][name], root, depth + 1) for name in needed}
    if kind == "array" and depth < 4:
        return [_example(schema.get("items"), root, depth + 1)]
    return schema.get("enum", [{"integer": 1, "number": 1, "boolean": True}.get(kind, "1")])[0]


class Asker:
    """Writes valid GraphQL at random. It learns ids and names from what is asked and answered."""

    def __init__(self, schema: gql.GraphQLSchema, random: Random) -> None:
        self._schema, self._random = schema, random
        self._known: dict[str, list[Any]] = defaultdict(list)  # by a field's name, and ids by their type's
        self._variables: dict[str, tuple[str, Any]] = {}

    def learn(self, body: bytes) -> None:
        for _, value in places(json.loads(body)):
            for name, inner in value.items() if isinstance(value, dict) else ():
                key = f"#{value.get('__typename', '').lower()}" if name == "id" else name
                if isinstance(inner, str | int) and inner not in self._known[key][:50]:
                    self._known[key].append(inner)

    def ask(self, root: gql.GraphQLObjectType, name: str) -> bytes:
        self._variables = {}
        field = self._field(name, root.fields[name], 3)
        declared = ", ".join(f"${key}: {kind}" for key, (kind, _) in self._variables.items())
        query = ("mutation" if root is self._schema.mutation_type else "query") + (
            declared and f"({declared})"
        )
        variables = {key: value for key, (_, value) in self._variables.items()}
        return json.dumps({"query": f"{query} {{ {field} }}", "variables": variables}).encode()

    def _field(self, name: str, field: gql.GraphQLField, depth: int) -> str:
        given = []
        for key, value in self._inputs(field.args, name, 0).items():
            self._variables[variable := f"{key}{len(self._variables)}"] = str(field.args[key].type), value
            given.append(f"{key}: ${variable}")
        head, kind = name + (f"({', '.join(given)})" if given else ""), gql.get_named_type(field.type)
        if not gql.is_composite_type(kind):
            return head
        one: Any = (
            self._random.choice(self._schema.get_possible_types(kind) or [kind])
            if gql.is_abstract_type(kind)
            else kind
        )
        names = [
            key
            for key, inner in one.fields.items()
            if depth or gql.is_leaf_type(gql.get_named_type(inner.type))
        ]
        chosen = [key for key in names if key in ("id", "nodes", "name")] + self._random.sample(
            names, min(2, len(names))
        )
        inside = " ".join(self._field(key, one.fields[key], depth - 1) for key in dict.fromkeys(chosen))
        return f"{head} {{ __typename ... on {one.name} {{ __typename {inside} }} }}"

    def _inputs(self, fields: dict[str, Any], owner: str, depth: int) -> dict[str, Any]:
        share = 1.5 / (len(fields) + 2) if depth < 4 else 0
        return {
            name: self._value(name, field.type, owner, depth)
            for name, field in fields.items()
            if gql.is_non_null_type(field.type) or name in ("first", "id") or self._random.random() < share
        }

    def _value(self, name: str, kind: Any, owner: str, depth: int) -> Any:
        kind, choice = gql.get_nullable_type(kind), self._random.choice
        if isinstance(kind, gql.GraphQLList):
            return [self._value(name, kind.of_type, owner, depth) for _ in range(choice((1, 1, 2)))]
        if isinstance(kind, gql.GraphQLInputObjectType):
            return self._inputs(kind.fields, owner, depth + 1)
        if isinstance(kind, gql.GraphQLEnumType):
            return choice(self._known[name][:1] * (name.endswith("Code")) or list(kind.values))
        if kind.name in ("Int", "Float", "Boolean"):
            return choice((True, False) if kind.name == "Boolean" else (1, 1, 2, 3))
        if kind.name == "ID" or name.endswith(("id", "Id", "Ids")):
            hint = (owner if name in ("id", "ids") else name).lower()
            types = [key for key, ids in self._known.items() if key[0] == "#" and ids]
            near = [
                key for key in types if key[1:] and (key[1:] in hint or key.endswith(hint.removesuffix("id")))
            ]
            return choice(self._known[choice(near or types)]) if types else "1"
        usual = "2026-11-30" if "Date" in kind.name else "5" if kind.name != "String" else "word"
        return choice([one for one in self._known[name] if isinstance(one, str)] or [usual])
