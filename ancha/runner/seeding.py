"""Builds a world's starting state from its file."""

from collections.abc import Iterable, Iterator
from typing import Any

from ancha.kernel.blobs import Blobs
from ancha.kernel.core import build_seed
from ancha.kernel.seed import Seed
from ancha.kernel.step import Step
from ancha.rules.records import KINDS
from ancha.spec.model import Source, World
from ancha.spec.nodes import parse
from ancha.spec.problems import AnchaError, Problem
from ancha.spec.rules import NOTIFIERS
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.registry import KEYS, find_tool


def plant(world: World, *sources: Source | None) -> Seed:
    """Build a world's starting state. Raises `AnchaError` if a twin refuses its seed, in these files."""
    # In the order of the reserved keys, since a seed may point into an earlier one.
    tools = [find_tool(key) for key in dict.fromkeys([*KEYS, *world.seeds]) if key in world.seeds]

    def plant_all(step: Step, blobs: Blobs) -> None:
        contexts = [Context(tool.twin(step.kernel, blobs, ""), step, "") for tool in tools]
        peers = {ctx.twin.tool.key: ctx.twin for ctx in contexts}
        for twin in peers.values():
            twin.peers = peers
        for part in (_plant_seed, _plant_rules):
            for ctx in contexts:
                step.now, title = world.start_us, ctx.twin.tool.title
                try:
                    part(ctx, world)
                except ApiError as error:
                    message = f"{title} refuses the seed of `{world.id}`: {error.message}"
                    hint = f"Seed only what {title} itself could hold."
                    places: list[tuple[Any, ...]] = [*_seeded_at(ctx.twin.tool.key, sources)] or [()]
                    raise AnchaError(
                        *(Problem("invalid_seed", message, hint, *at) for at in places)
                    ) from None

    return build_seed([*KINDS, *(kind for tool in tools for kind in tool.records)], world.start_us, plant_all)


def _seeded_at(key: str, sources: Iterable[Source | None]) -> Iterator[tuple[str, int, str]]:
    for source in filter(None, sources):
        root = parse(source.content, source.file, [])
        for owner in filter(None, (root, root.get("world"))):
            if (seeds := owner.get("seed")) and (node := seeds.get(key)):
                yield node.file, node.line, f"seed.{key}"


def _plant_seed(ctx: Context, world: World) -> None:
    key = ctx.twin.tool.key
    people = [person for person in world.people if key in person.accounts]
    cast = [Member(person.ref, person.name, person.accounts[key], person.external) for person in people]
    if key == "slack":
        cast += [
            Member(tool, find_tool(tool).title, is_bot=True) for tool in NOTIFIERS if tool in world.seeds
        ]
    ctx.twin.plant(ctx, world.seeds[key], cast)


def _plant_rules(ctx: Context, world: World) -> None:
    ctx.twin.plant_rules(ctx, {key: world.tool_rules.get(key, ()) for key in ctx.twin.tool.rules})
