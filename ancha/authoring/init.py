"""Sets a project up. Run again, it adds only what is missing."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ancha.authoring import drafting, manual
from ancha.authoring.acme import world_text
from ancha.authoring.detect import Detection, Given, detect
from ancha.authoring.detect_code import Concern, Guess, read_text
from ancha.authoring.draft_files import test_files, world_files, worlds_folder
from ancha.authoring.init_config import config_text
from ancha.authoring.init_files import Change, append, create, schema_hint, write_schemas
from ancha.authoring.patterns.setting import TALKING
from ancha.spec.model import Test
from ancha.spec.problems import AnchaError, excerpt, suggest, usage
from ancha.spec.project import Project, shown
from ancha.twins.registry import find_tool

SKILL = ".claude/skills/ancha/SKILL.md"

# What a template shares with a project that has an agent of its own.
_DEFINITIONS = ("ancha", "scenes", "oracles.py")


class Setup(Struct, kw_only=True):
    root: str
    tools: list[str]
    guesses: list[Guess]
    warnings: list[Concern]
    files: list[Change] = []
    next: list[str] = []


def templates() -> list[str]:
    return sorted(path.parent.name for path in manual.shipped("worlds").glob("*/ancha.yaml"))


def init(root: Path, given: Given, intent: str | None = None, template: str | None = None) -> Setup:
    source = _template(template) if template else None
    for tool in given.tools:
        find_tool(tool)
    if intent is not None and not intent.strip():
        raise usage("invalid_option", "--intent is empty", "Say in a sentence what should happen.")
    found = detect(
        root, replace(given, tests=[test for folder in (root, source) for test in _tests_in(folder)])
    )
    setup = Setup(root=str(root), tools=found.tools, guesses=found.guesses, warnings=found.warnings)
    if not found.tools and not source:
        setup.tools = ["slack"]
        setup.guesses.append(Guess("tool", "slack", "none was found, and people need a place to talk"))
    elif found.agent.input == "http" and not source and set(found.tools).isdisjoint(TALKING):
        setup.tools = [*found.tools, "slack"]
        setup.guesses.append(Guess("tool", "slack", "its chat needs a place, in which its replies are said"))

    has_agent = bool(found.language or given.run)
    around = Project.around(root)
    if around.config_file and around.root == root:
        setup.guesses, setup.warnings = [], list(_set_aside(found, given, around))
        setup.files.append(Change(shown(around.config_file), "kept"))
    elif has_agent or not source:
        if around.config_file:
            message = f"this is a new project, inside that of {around.config_file}"
            setup.warnings.append(
                Concern("nested", message, "If you meant that one, run `ancha init` there.")
            )
        text = schema_hint(root, root / "ancha.yaml", "ancha") + config_text(found)
        setup.files.append(create(root / "ancha.yaml", text.encode()))
    if source:
        _copy(source, root, setup, whole=not setup.files)
    setup.files += [
        write_schemas(root),
        append(root / ".gitignore", "# Ancha's results\n.ancha/\n", unless=r"^(/|\*\*/)?\.ancha(/\**)?\s*$"),
        create(root / SKILL, manual.skill().encode()),
        append(root / "AGENTS.md", manual.agents_section(), unless=manual.BEGIN),
    ]
    project = Project.around(root)
    _add_test(project, setup, intent, found.is_github_app)  # last, since a sentence may be refused
    _say_what_is_next(project, setup)
    return setup


def _template(name: str) -> Path:
    if name not in templates():
        raise usage("not_found", f"there is no template `{excerpt(name)}`", suggest(name, templates()))
    return manual.shipped("worlds") / name


def _tests_in(folder: Path | None) -> list[Test]:
    with suppress(AnchaError):  # there may be none, and `doctor` reports those that are wrong
        if folder:
            around = Project.around(folder)
            return (around if around.root == folder else Project(folder, None)).load_tests((), find_tool)
    return []


def _set_aside(found: Detection, given: Given, project: Project) -> Iterator[Concern]:
    agent, config = project.config.agent, project.config
    asked = {"agent.run": (given.run, agent.run), "agent.input": (given.input, agent.input)}
    for field, (new, old) in (asked | {"defaults.on": (given.on, config.defaults.on)}).items():
        if new and new != old:
            yield Concern("kept", f"ancha.yaml was kept, so {field} is not `{new}`", "Change it there.")
    if found.escapes and config.defaults.on == "local":
        message = f"unsealed, the agent may call a real vendor: {found.escapes[0]}"
        yield Concern("real_vendor", message, "`ancha doctor` says more.")


def _copy(source: Path, root: Path, setup: Setup, whole: bool) -> None:
    """With `whole`, also the template's settings, reference agent and mutants."""
    for path in sorted(source.rglob("*")):
        name = path.relative_to(source)
        is_litter = any(part == "__pycache__" or part.startswith(".") for part in name.parts)
        if path.is_file() and not is_litter and (whole or name.parts[0] in _DEFINITIONS):
            content = path.read_bytes()
            if name.suffix == ".yaml":
                kind = Project(source, None).loader(path, find_tool).kind
                content = schema_hint(root, root / name, kind).encode() + content
            setup.files.append(create(root / name, content))


def _add_test(project: Project, setup: Setup, intent: str | None, is_github_app: bool) -> None:
    """With no `intent`, a starter, unless the project has tests."""
    for path in test_files(project):
        drafted_from = re.search(r"(?m)^# Drafted from: (.*(?:\n#  .*)*)", read_text(path))
        if intent is None:
            return
        if drafted_from and re.findall(r"\w+", drafted_from[1]) == re.findall(r"\w+", intent):
            setup.files.append(Change(shown(path), "kept"))
            return
    root, worlds = project.root, world_files(project)
    world = worlds[0] if len(worlds) == 1 else worlds_folder(project) / "acme.yaml"
    text = world_text(setup.tools or ["slack"]).replace(
        "\n  github:\n", "\n  github:\n" + "    app: true\n" * is_github_app
    )
    setup.files.append(create(world, (schema_hint(root, world, "world") + text).encode()))
    tools = list(project.loader(world, find_tool).load().world.seeds)
    drafted = (
        drafting.new_test(project, intent, world.stem)
        if intent
        else drafting.new_starter(project, tools, world.stem)
    )
    setup.files.append(Change(drafted.file, "created"))
    for part in drafted.unused:
        fix = f"Add it to {drafted.file} by hand. See `ancha docs checks`."
        setup.warnings.append(Concern("unused", f"the test does not cover this: {part}", fix))


def _say_what_is_next(project: Project, setup: Setup) -> None:
    if not project.config.agent.run:
        fix = "Set `agent.run` in ancha.yaml to the command that starts it."
        setup.warnings.insert(0, Concern("no_agent", "no agent was found to run", fix))
    if project.config.defaults.on == "sandbox" and not shutil.which("bwrap"):
        fix = "Install bubblewrap, as with `apt install bubblewrap`. Until then no run starts."
        setup.warnings.insert(
            0, Concern("cannot_seal", "the agent is to be sealed, and `bwrap` is missing", fix)
        )
    if os.path.isfile(project.root / "oracles.py"):
        setup.next.append("ancha scene simulate scenes/bad-deploy/scene.yaml --oracle")
    setup.next += ["ancha doctor", "ancha run", "ancha explain", 'ancha test new "<what should happen>"']
