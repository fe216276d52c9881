"""Has a language model draft a file, and repair it until it is valid and cannot pass by itself."""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ancha.authoring import acme, draft_prompts
from ancha.authoring.draft_files import Draft, vet, worlds_folder
from ancha.authoring.draft_yaml import render
from ancha.people.language.asking import Asker
from ancha.people.minds import BUILTIN, MindFailure, Usage
from ancha.runner.plan import new_id
from ancha.runner.scratch import scratch
from ancha.spec.model import Test
from ancha.spec.problems import AnchaError, Problem, usage
from ancha.spec.project import Project, shown
from ancha.twins.registry import find_tool, tool_keys
from ancha.workspace.running import Options, Prepared, choose_agent
from ancha.workspace.store import Workspace

ROUNDS = 4
_LONGEST_WORLD = 60_000  # characters of it that the model is shown
_WITHOUT = "Pass `--model builtin` to draft from patterns instead."


class Answer(Struct):
    id: str
    yaml: str
    assumed: list[str]
    unused: list[str]


def draft_test(
    project: Project,
    model: str,
    intent: str,
    world: Test,
    example: tuple[str, str],
    name: Callable[[str], str],
) -> Draft:
    """`world` is a world that was loaded alone. `example` is a sentence and its test."""
    tools = [find_tool(key) for key in world.world.seeds]
    data = {
        "sentence": intent,
        "input": project.config.agent.input,
        "world": world.source.text[:_LONGEST_WORLD],
        "example_sentence": example[0],
        "example": example[1],
        "reference": {
            name: " ".join(shape.__struct_fields__)
            for tool in tools
            for name, shape in (*((record.kind, record) for record in tool.records), *tool.actions.items())
        },
    }

    def check(id: str, text: str) -> None:
        _refuse_idle_pass(vet(project, project.root / "ancha" / "tests" / f"{id}.yaml", text))

    return _draft(
        project, model, draft_prompts.TEST, data, {"world": Path(world.source.file).stem}, name, check
    )


def draft_world(
    project: Project, model: str, intent: str, tools: Sequence[str], name: Callable[[str], str]
) -> Draft:
    data = {
        "sentence": intent,
        "tools": list(tools),
        "available_tools": tool_keys(),
        "example": acme.world_text(tools or tool_keys()),
    }

    def check(id: str, text: str) -> None:
        loaded = vet(project, worlds_folder(project) / f"{id}.yaml", text)
        if loaded.checks or loaded.world_source:
            raise usage("wrong_file", "is not a world", "Remove `checks` and `world`.")
        if tools and set(loaded.world.seeds) != set(tools):
            raise usage("invalid_value", "has other tools than were asked for", f"Use {', '.join(tools)}.")

    return _draft(project, model, draft_prompts.WORLD, data, {}, name, check)


def _draft(
    project: Project,
    model: str,
    task: str,
    data: dict[str, Any],
    head: dict[str, str],
    name: Callable[[str], str],
    check: Callable[[str, str], None],
) -> Draft:
    asker, used = Asker(model), Usage()
    rounds: list[dict[str, Any]] = []
    record = {"model": model, "task": task, "data": data, "rounds": rounds, "usage": used}
    rejected: dict[str, Any] = {}
    problems: Sequence[Problem] = ()
    for _ in range(ROUNDS):
        try:
            answer = asyncio.run(asker.ask(task, data | rejected, Answer, lambda answer: answer, used))
        except MindFailure as failure:
            raise usage("model_failed", str(failure).replace("--people-model", "--model"), _WITHOUT) from None
        id = name("-".join(re.findall("[a-z0-9]+", answer.id.lower()))[:60].strip("-") or "draft")
        fixed = {"version": 2, "id": id, **head}
        text = (
            render(fixed)
            + re.sub(rf"(?m)^(?:(?:{'|'.join(fixed)}): *\S.*|---|```\w*)(?:\n|$)", "", answer.yaml).strip()
            + "\n"
        )
        rounds.append({"answer": answer, "errors": []})
        try:
            check(id, text)
        except AnchaError as error:
            problems = error.problems
            rounds[-1]["errors"] = errors = [str(problem) for problem in problems[:20]]
            rejected = {"rejected": {"file": text, "errors": errors}}
        else:
            return Draft(id, text, answer.assumed, answer.unused, prompt_file=_keep(project, record))
    message = f"{model} wrote no usable file in {ROUNDS} tries; the last: {problems[0].message}"
    raise usage("model_failed", message, f"Its tries are in {_keep(project, record)}. {_WITHOUT}")


def _keep(project: Project, record: dict[str, Any]) -> str:
    path = project.results / "drafts" / f"{new_id()}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    Workspace(project.results).create()
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)))
    return shown(path)


def _refuse_idle_pass(test: Test) -> None:
    """Runs an agent that does nothing, in a folder of its own so that the project's runs do not show it."""
    with scratch("ancha-draft-") as folder:
        apart = Project(folder, None)
        options = Options(on="local", attempts=1, jobs=1, people_model=BUILTIN, source="draft")
        run = Prepared(apart, [test], choose_agent(apart, lambda env: None, "command"), options).execute()
    if run.status == "interrupted":
        raise KeyboardInterrupt
    (attempt,) = run.attempts
    if attempt.verdict == "pass":
        hint = "Add a check that holds only once the agent has done the job."
        raise usage("passes_idle", "an agent that does nothing passes this test", hint)
    if attempt.verdict != "fail":
        hint = "Change the test so that it can be graded."
        raise usage("ungraded_idle", f"an agent that does nothing is not failed: {attempt.reason}", hint)
