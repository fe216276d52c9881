"""Finds what would keep a project's runs from starting, or from meaning anything."""

import os
import shutil
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from ancha.authoring import manual
from ancha.authoring.detect import Detection, Given, detect
from ancha.authoring.detect_code import read_text
from ancha.authoring.init import SKILL
from ancha.authoring.init_files import SCHEMAS, stale_schemas
from ancha.checks.outcomes import plural
from ancha.people.language.keys import key_variable, lacks_key
from ancha.runner import faketime
from ancha.runner.agent import Agent
from ancha.runner.proxy import users_proxy
from ancha.runner.sealing import seal
from ancha.spec.model import Test
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project, shown
from ancha.twins.registry import find_tool
from ancha.workspace.casting import people_settings
from ancha.workspace.running import choose_agent, vet_queries
from ancha.workspace.store import Workspace
from ancha.workspace.vault import Vault, lent

_RUNS_READ = 20


class Finding(Struct, frozen=True):
    level: Literal["ok", "warning", "error"]
    code: str
    message: str
    fix: str | None = None
    file: str | None = None
    line: int | None = None


def examine(project: Project) -> list[Finding]:
    """It starts no agent, calls no model and writes nothing in the project."""
    doctor = _Doctor(project)
    findings = list(_caught(doctor.settings))
    if findings[0].level != "error":
        steps = (doctor.tests, doctor.agent, doctor.target, doctor.clock, doctor.source, doctor.keys)
        for step in (*steps, doctor.results, doctor.instructions):
            findings += _caught(step)
    return list(dict.fromkeys(findings))


def _caught(step: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from step()
    except AnchaError as error:
        for problem in error.problems:
            # A project may well be run only with `--agent`, or only from pytest.
            level: Literal["warning", "error"] = "warning" if problem.code in _OPTIONAL else "error"
            message = ": ".join(filter(None, (problem.path, problem.message)))
            yield Finding(level, problem.code, message, problem.hint, problem.file, problem.line)


_OPTIONAL = ("no_agent", "no_tests")


class _Doctor:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tests: list[Test] = []
        self._agent: Agent | None = None

    def settings(self) -> Iterator[Finding]:
        self._config = self._project.config
        if file := self._project.config_file:
            yield Finding("ok", "settings", f"{shown(file)} is valid")
        else:
            yield Finding(
                "warning", "no_settings", "there is no ancha.yaml here or above", "Run `ancha init`."
            )

    def tests(self) -> Iterator[Finding]:
        self._tests = tests = self._project.load_tests((), find_tool)
        vet_queries(tests)
        yield Finding("ok", "tests", f"{plural(len(tests), 'test')} can be loaded")
        for rule in (rule for test in tests for rule in test.dead_rules):
            yield Finding("warning", rule.code, f"this rule {rule.message}", rule.hint, rule.file, rule.line)

    def agent(self) -> Iterator[Finding]:
        agent = choose_agent(self._project, None)
        agent.vet(on_this_machine=self._config.defaults.on != "docker")
        self._agent = agent
        yield Finding("ok", "agent", f"the agent has a command, and its input is {agent.config.input}")

    def target(self) -> Iterator[Finding]:
        on, agent = self._config.defaults.on, self._agent
        if on == "docker":
            from ancha.runner.sealing.containers import Engine

            if not self._config.agent.container:
                fix = "Add one, such as `container: { image: node:24-slim, prepare: npm ci }`."
                yield Finding("error", "cannot_seal", "`on: docker` needs `agent.container`", fix)
            yield Finding("ok", "target", f"{Engine().program} can run containers")
        elif on == "sandbox" and agent:
            with seal.prepare(on, agent, self._project.root, [self._project.results]):
                yield Finding("ok", "target", "bubblewrap can seal the agent")
        elif on == "sandbox" and not shutil.which("bwrap"):
            yield Finding("error", "cannot_seal", "`on: sandbox` needs `bwrap`", "Install bubblewrap.")

    def clock(self) -> Iterator[Finding]:
        if self._config.agent.clock == "world" and self._config.defaults.on != "docker":
            faketime.on_this_machine()
            yield Finding("ok", "clock", "libfaketime is installed")

    def source(self) -> Iterator[Finding]:
        """Where the agent's source, as `init` reads it, disagrees with the settings."""
        agent, on = self._config.agent, self._config.defaults.on
        valued = [name for name, text in agent.env.items() if text] if isinstance(agent.env, dict) else []
        given = Given(run=agent.run, on=on, variables=valued, passed=list(agent.env), tests=self._tests)
        found = detect(self._project.root, given)
        yield from (Finding("warning", one.code, one.message, one.fix) for one in found.warnings)
        for guess in found.guesses:
            name, _, value = guess.value.partition("=")
            if guess.what == "env" and name not in valued:
                message = f"agent.env does not set {name} ({guess.evidence})"
                yield Finding("warning", "unmapped_variable", message, f"Add `{name}: {value}` to it.")
        yield from self._input(found)
        onward = users_proxy(os.environ)
        if on == "local" and found.tools and (not agent.proxy or (onward and onward.scheme != "http")):
            message = "Ancha's proxy is off, so a client with no base URL would call the real vendor"
            yield Finding("warning", "real_vendor", message, "Seal the agent. See `ancha docs sealing`.")

    def _input(self, found: Detection) -> Iterator[Finding]:
        agent, seen = self._config.agent, found.agent
        is_server, seems_one = (one.input in ("events", "http") for one in (agent, seen))
        if seems_one and (not is_server or (seen.events == "socket" and not agent.events)):
            guess = next(guess for guess in found.guesses if guess.what == "input")
            message = f"the agent's input seems to be {guess.value} ({guess.evidence})"
            fix = "If so, set `agent.input` and `agent.events`. See `ancha docs agents`."
            yield Finding("warning", "wrong_input", message, fix)

    def keys(self) -> Iterator[Finding]:
        with lent(secrets := Vault(self._project).values()):
            casting = people_settings(self._project, "cached", None)[0].casting
            played = {casting.model(t.world, person) for t in self._tests for person in t.world.people}
            for model in sorted(played):
                if lacks_key(model):
                    fix = f"Export {key_variable(model)}, or set `people_model: builtin`."
                    yield Finding("error", "no_key", f"people are played by {model}, which has no key", fix)
                else:
                    yield Finding("ok", "people", f"people are played by {model}")
        has = (self._agent.own_settings() if self._agent else dict(os.environ)) | secrets
        for name in self._config.agent.env:
            if name.endswith("_API_KEY") and not has.get(name):
                fix = f"Export it, or store it with `ancha secrets set {name}`."
                yield Finding("warning", "no_key", f"agent.env names {name}, which is not set", fix)

    def results(self) -> Iterator[Finding]:
        folder = self._project.results
        if not os.access(folder if folder.exists() else folder.parent, os.W_OK) or folder.is_file():
            yield Finding("error", "unwritable", f"{shown(folder)} cannot be written to", "Allow that.")
        workspace = Workspace(folder)
        for path in list(workspace.run_folders().values())[: -_RUNS_READ - 1 : -1]:
            record = workspace.load_run(path, attempts=False)
            if not record.agent or record.source == "simulate" or record.status != "finished":
                continue
            if self._agent and record.agent.given_as != "config":
                continue  # another agent, such as a mutant, says nothing of this one
            if calls := sum(attempt.calls for attempt in workspace.load_run(path).attempts):
                yield Finding(
                    "ok", "calls", f"the agent made {plural(calls, 'call')} to twins in its last run"
                )
            elif record.agent.input != "http":  # which may do its whole job by answering
                message = f"the agent never called a twin in its last run, {record.id}"
                fix = (
                    f"`ancha explain {record.id}` has its output. If it did not crash, it may have called "
                    "the real vendor: give each SDK its *_API_URL, or run with `--on sandbox`."
                )
                yield Finding("warning", "no_calls", message, fix)
            return

    def instructions(self) -> Iterator[Finding]:
        root = self._project.root
        if SCHEMAS in read_text(root / "ancha.yaml") and stale_schemas(root):
            message = "the schemas for editors are missing, or from another release"
            yield Finding("warning", "stale_schemas", message, "Run `ancha init`, which keeps your files.")
        if (text := read_text(root / SKILL)) and text != manual.skill():
            fix = f"Unless you edited it, run `ancha docs skill > {shown(root / SKILL)}`."
            yield Finding("warning", "stale_skill", "the skill differs from this release's", fix)
