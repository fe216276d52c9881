"""`ancha vitest path` finds the vitest helper, and `ancha world host` is the process behind it."""

from typing import Annotated

import uvloop
from cyclopts import Parameter

from ancha.cli.terminal import Json, emit_json, say
from ancha.spec.files import Input, Target
from ancha.spec.project import Project
from ancha.twins.registry import find_tool
from ancha.workspace.remote import serve_trial
from ancha.workspace.running import Options
from ancha.workspace.trials import Trial


def helper_path(*, json: Json = False) -> None:
    """Print the folder of the npm package that comes with Ancha. Give it to `npm pack`."""
    from ancha.authoring.manual import shipped

    path = str(shipped("vitest"))
    emit_json({"path": path}) if json else say(path)


def host(
    *,
    name: Annotated[str, Parameter(help="The test's name, for its run.")],
    world: Annotated[str | None, Parameter(help="A file, or the id of a test or a world.")] = None,
    attempts: Annotated[int, Parameter(help="How many worlds the test will use.")] = 1,
    min_pass_rate: Annotated[float | None, Parameter(help="The share of them that must pass.")] = None,
    optional_checks: Annotated[bool, Parameter(help="Do not require the checks in the file.")] = False,
    input: Annotated[Input | None, Parameter(help="In place of agent.input.")] = None,
    seed: Annotated[int | None, Parameter(help="The first attempt's seed.")] = None,
    people_model: Annotated[str | None, Parameter(help="Who plays everybody.")] = None,
    on: Annotated[Target | None, Parameter(help="Where the agent runs.")] = None,
    json: Json = False,
) -> None:
    """Serve a fresh world for each attempt of one vitest test, until standard input closes.

    Prints one line of JSON, with the address and the token of the control API.
    """
    project = Project.for_targets([world] if world else [])
    options = Options(
        attempts=attempts,
        min_pass_rate=min_pass_rate,
        seed=seed,
        people_model=people_model,
        on=on,
        source="vitest",
    )
    test = project.load_one(world, find_tool)
    trial = Trial(project, test, name, options, input=input, checks=not optional_checks)
    uvloop.run(serve_trial(trial, attempts, lambda addresses: emit_json(addresses, one_line=True)))
