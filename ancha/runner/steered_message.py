"""A message that the test, and not its file, has somebody send."""

from typing import Any

import msgspec

from ancha.kernel.events import WORLD
from ancha.rules.actors import OPENING, perform
from ancha.runner.world import LiveWorld
from ancha.spec.acts import Act


def post(world: LiveWorld, body: dict[str, Any]) -> str | None:
    """Log `body`, and deliver it as a start message is. Returns the reason if the tool refuses."""
    kernel, name = world.kernel, body["action"]
    shape = world.twins[name.partition(".")[0]].tool.actions[name]
    act, cause = Act(name, msgspec.convert(body["fields"], shape)), kernel.note("post", WORLD, 0, body)
    done: list[Any] = []
    kernel.run(lambda: done.append(perform(kernel, world.twins, act, OPENING, cause).events[0].body))
    error: str | None = done[0].get("error")
    return error
