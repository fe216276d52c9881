"""A test with disturbances added, or with other checks. It is text first, so what is written ran."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

from msgspec.structs import replace
from yaml import Node

from ancha.explore.disturbances import Disturbance
from ancha.explore.yaml_nodes import get, items, node_of, put, read, sequence, text_of
from ancha.spec.load import Loader
from ancha.spec.model import Source, Test
from ancha.spec.problems import AnchaError, usage
from ancha.twins.registry import find_tool


def variant(test: Test, id: str, disturbances: Sequence[Disturbance], file: str, note: str = "") -> Test:
    root = put(read(test.source.content), "id", node_of(id))
    if disturbances:
        when = " and ".join(one.summary for one in disturbances)
        root = put(root, "title", node_of(f"{test.title or test.id}, when {when}"))
    if disturbances and (world := get(root, "world")) and world.value == "static":
        root = put(root, "world", node_of("living"))
    for one in disturbances:
        root = _with_person(root, one.rule) if one.section == "people" else _with_rule(root, one)
    comment = "".join(f"# {line}\n" for line in wrap("".join(filter(str.isprintable, note)), 108))
    loaded = _load(test, comment + text_of(root), file)
    return replace(loaded, world=replace(loaded.world, seeds=test.world.seeds))  # sent to workers only once


def with_checks_of(stored: Test, today: Test) -> tuple[Test, bool]:
    """The stored test with today's checks, and whether anything else that matters was edited too."""
    root, new = read(stored.source.content), read(today.source.content)
    for key in ("checks", "pass"):
        root = put(root, key, get(new, key))
    setting = [
        (replace(one.world, start_us=0), one.task, one.opening, one.until, one.deadline_us, one.timeout_us)
        for one in (stored, today)
    ]
    if setting[0] == setting[1] and stored.world.start_us == today.world.start_us:
        return today, False
    try:
        return _load(stored, text_of(root), today.source.file), setting[0] != setting[1]
    except AnchaError as error:
        message = f"its checks do not fit the world as it was in that run: {error.problems[0].message}"
        raise usage("cannot_regrade", message, "Run the test again.", today.source.file) from None


def _load(test: Test, text: str, file: str) -> Test:
    world = test.world_source or test.source
    return Loader(Source(file, text.encode()), find_tool, lambda _: world, test.world.start_us).load()


def _with_rule(root: Node, disturbance: Disturbance) -> Node:
    key = "world_rules" if get(root, "world_rules") else "rules"
    rules = get(root, key)
    listed = [*items(get(rules, disturbance.section)), node_of(disturbance.rule)]
    return put(root, key, put(rules, disturbance.section, sequence(listed)))


def _with_person(root: Node, rule: dict[str, Any]) -> Node:
    people = items(get(root, "people"))
    for place, person in enumerate(people):
        if (ref := get(person, "ref")) and ref.value == rule["ref"]:
            people[place] = put(person, "replies_after", node_of(rule["replies_after"]))
            return put(root, "people", sequence(people))
    return put(root, "people", sequence([*people, node_of(rule)]))
