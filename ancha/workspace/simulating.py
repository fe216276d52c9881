"""Plays a world's rules out, with no agent or with one of a scene's reference companions."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ancha.checks.names import Names
from ancha.checks.timeline import Entry, timeline
from ancha.kernel.events import Event
from ancha.kernel.log import LOG, read_log
from ancha.kernel.seed import fold, read_seed
from ancha.runner.agent import Agent
from ancha.runner.results import Attempt
from ancha.spec.files import Input
from ancha.spec.model import Test
from ancha.spec.problems import usage
from ancha.spec.project import Project
from ancha.spec.times import SECOND, format_timestamp
from ancha.twins.kit.nature import Fault
from ancha.twins.registry import find_tool
from ancha.workspace.running import Options, Prepared, choose_agent
from ancha.workspace.runs import FAILED, OK, UNGRADED

Companion = Literal["oracle", "null"]

# A companion need not take its work as the project's own agent does.
_DECLARED_INPUT = re.compile(rb"^(?:#|//) ancha input: (\w+)", re.M)

_NODE_TS = ["node", "--experimental-strip-types"]
_MARGIN_US = 600 * SECOND  # a plot begins a little before the start, and shows at least this much after it


class Plot(Struct):
    name: str
    tags: list[str]
    start: str
    end: str
    values: list[float]


class Simulation(Struct, kw_only=True):
    test: str
    companion: Companion | None
    ok: bool  # the oracle passed, or the null failed; or, with neither, nothing broke
    timeline: list[Entry]
    metrics: list[Plot]
    notes: list[str]
    attempt: Attempt
    exit_code: int


def simulate(
    project: Project, file: Path, companion: Companion | None, input: Input | None, seed: int
) -> Simulation:
    test = project.loader(file, find_tool).load()
    agent = companion_agent(project, file, companion, input) if companion else None
    prepared = Prepared(
        project, [test], agent, Options(on="local", attempts=1, seed=seed, jobs=1, source="simulate")
    )
    run = prepared.execute()
    if run.status == "interrupted":
        raise KeyboardInterrupt
    (attempt,) = run.attempts
    events, lines = list(read_log(Path(attempt.dir) / LOG)), prepared.plan.seeds[test.id].lines
    crashed = companion == "null" and attempt.ended_by == "crash"
    if attempt.ended_by == "broken" or crashed or (companion and attempt.verdict == "ungraded"):
        code = UNGRADED
    else:
        code = OK if not companion or (attempt.verdict == "pass") == (companion == "oracle") else FAILED
    seeded = {(row.kind, row.record["id"]): row.record for row in read_seed(lines)}
    notes = [*run.summary.notes, *["The null crashed, so it shows nothing about the checks."] * crashed]
    if agent and code != OK:
        notes.append(f"It ran with `input: {agent.config.input}`; --input sets another mode.")
    return Simulation(
        test=test.id,
        companion=companion,
        ok=code == OK,
        timeline=timeline(events, Names.of_seed(lines), seeded),
        metrics=metric_plots(test, events, seed),
        notes=notes,
        attempt=attempt,
        exit_code=code,
    )


def companion_agent(project: Project, file: Path, companion: Companion, input: Input | None) -> Agent:
    folder = file.absolute().parent
    venv = os.environ.get("VIRTUAL_ENV")
    interpreters = {
        ".py": [str(Path(venv, "bin/python")) if venv else sys.executable],
        ".mjs": ["node"],
        ".ts": ["tsx"] if shutil.which("tsx") else _NODE_TS,
    }
    for suffix, words in interpreters.items():
        if (script := folder / f"{companion}{suffix}").is_file():
            if declared := _DECLARED_INPUT.search(script.read_bytes()):
                input = input or cast(Input, declared[1].decode())
            command = shlex.join([*words, script.name])
            agent = choose_agent(project, command, input)
            if not input and agent.config.input in ("events", "http"):  # a script is seldom a server
                agent = choose_agent(project, command, "command")
            if words == _NODE_TS and shutil.which("node"):
                _vet_node(script)
            return replace(agent, cwd=folder)
    hint = f"Write {companion}.py, {companion}.mjs or {companion}.ts there: an agent that should "
    raise usage(
        "not_found",
        f"has no {companion} beside it",
        hint + ("pass." if companion == "oracle" else "fail."),
        file,
    )


def _vet_node(script: Path) -> None:
    if subprocess.run([*_NODE_TS, "--eval", "0"], capture_output=True, check=False).returncode:
        hint = "Install tsx or Node.js 22.6, or write it as .mjs."
        raise usage("agent_not_found", "is TypeScript, which this Node.js cannot run", hint, script)


def metric_plots(test: Test, events: list[Event], seed: int, points: int = 60) -> list[Plot]:
    if not (rules := test.world.tool_rules.get("metrics")):
        return []
    from ancha.twins.datadog.signals import plots

    own = (event for event in events if event.kind == "mutation" and event.body["kind"] == Fault.kind)
    faults = [msgspec.convert(record, Fault) for record in fold(b"", own).get(Fault.kind, {}).values()]
    start_us = test.world.start_us
    length_us = max(events[-1].sim_us - start_us, _MARGIN_US)
    first_us, last_us = start_us - max(length_us // 5, _MARGIN_US), start_us + length_us * 11 // 10
    span = format_timestamp(first_us // SECOND * SECOND), format_timestamp(last_us // SECOND * SECOND)
    return [
        Plot(plot.name, list(plot.tags), *span, plot.values)
        for plot in plots(rules, faults, seed, first_us, last_us, points)
    ]
