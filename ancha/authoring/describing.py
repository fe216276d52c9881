"""Tests, worlds and people as plain data, for the commands and for a server that answers them."""

from typing import Any

from ancha.spec.model import Test
from ancha.spec.people import Person

Row = dict[str, Any]


def in_brief(kind: str, loaded: Test) -> Row:
    row: Row = {
        "id": loaded.id,
        "title": loaded.title,
        "file": loaded.source.file,
        "tools": list(loaded.world.seeds),
        "people": [person.ref for person in loaded.world.people],
    }
    if kind == "test":
        row |= {"world": loaded.world.id, "checks": [check.id for check in loaded.checks]}
    return row


def in_full(kind: str, loaded: Test) -> Row:
    row = in_brief(kind, loaded) | {"text": loaded.source.text}
    if kind == "world":
        return row | {"people": list(map(person, loaded.world.people))}
    checks = [
        {
            "id": check.id,
            "kind": check.kind,
            "required": check.required,
            "expected": "; and ".join(map(str, check.demands)),
        }
        for check in loaded.checks
    ]
    return row | {"checks": checks}


def person(one: Person) -> Row:
    return {
        "ref": one.ref,
        "name": one.name,
        "role": one.role,
        "external": one.external,
        "tools": list(one.accounts),
        "knows": [
            {"id": fact.id, "about": fact.about, "confidential": fact.confidential} for fact in one.knows
        ],
        "decides": [{"id": it.id, "about": it.about, "options": it.options} for it in one.decides],
    }
