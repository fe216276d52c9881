"""`ancha init`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ancha.authoring import init as setting_up
from ancha.authoring.detect import Given
from ancha.cli.starter import split_tools
from ancha.cli.terminal import Json, emit_json, say, say_table
from ancha.spec.files import Input


def init(
    *,
    intent: Annotated[str | None, Parameter(help="The first test, in one sentence.")] = None,
    template: Annotated[
        str | None, Parameter(help=f"A shipped project to start from: {', '.join(setting_up.templates())}.")
    ] = None,
    agent: Annotated[str | None, Parameter(help="The agent's shell command, in place of a guess.")] = None,
    input: Annotated[Input | None, Parameter(help="How it receives work, in place of a guess.")] = None,
    tools: Annotated[
        tuple[str, ...], Parameter(help="Its tools, in place of a guess.", consume_multiple=True)
    ] = (),
    on: Annotated[
        Literal["local", "sandbox", "docker"] | None, Parameter(help="Where it runs, in place of a guess.")
    ] = None,
    json: Json = False,
) -> None:
    """Set this folder up: ancha.yaml, a world, a first test, and instructions for coding agents.

    It reads the project's files to guess how the agent starts, what it calls and how work reaches it.
    No file is overwritten, so it is safe to run again.
    """
    given = Given(run=agent, input=input, tools=split_tools(tools), on=on)
    setup = setting_up.init(Path.cwd(), given, intent, template)
    if json:
        emit_json(setup)
        return
    if setup.guesses:
        say_table(("guessed", "", "from"), [(g.what, (g.value, "bold"), g.evidence) for g in setup.guesses])
        say()
    say_table((), [((c.action, "dim" if c.action == "kept" else "green"), c.file) for c in setup.files])
    for concern in setup.warnings:
        say("\n", ("warning: ", "yellow"), f"{concern.message}\n  {concern.fix}")
    say("\nNext:")
    for command in setup.next:
        say("  ", command)
