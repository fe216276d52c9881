"""What `benchmarks.growth` measures. Each group makes a project in this folder, and yields commands."""

import json
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ancha.workspace.store import Workspace
from benchmarks import month
from benchmarks.cluster import Loopback
from benchmarks.console import WORLD, console, copy_run
from tests.programs import Podman


class Command(NamedTuple):
    label: str
    words: list[str]
    code: int = 0
    env: Mapping[str, str] = {}


Commands = Iterator[Command]

READY = {"from": "$bot", "text_contains": "number 0."}
POSTED = [{"id": "posted", "slack.message": READY}, {"id": "kept", "not_called": "chat.delete"}]
UNMET = {"id": "unmet", "slack.message": {"from": "$bot", "text_contains": "goodbye"}}
GOODBYE = {
    "any": [
        {"slack.message": {"in": "#support", "text_contains": "goodbye"}},
        {"message_exists": {"channel": "$support", "matching": "goodbye"}},
    ]
}
MIKE = {"ref": "mike", "name": "mike"}


def ancha(line: str, label: str = "", code: int = 0, env: Mapping[str, str] | None = None) -> Command:
    return Command(label or line, ["ancha", *shlex.split(line)], code, env or {})


def project(agent: str, scene: Mapping[str, Any], **config: Any) -> None:
    shutil.copy(Path(__file__).with_name("busy_agent.py"), "agent.py")
    settings = {"version": 2, "agent": {"run": f"python3 -S agent.py {agent}", **config}}
    Path("ancha.yaml").write_text(json.dumps(settings))
    Path("scene.yaml").write_text(yaml.dump(json.loads(json.dumps(scene)), Dumper=yaml.CSafeDumper))


def chat(*checks: object, messages: int = 0, **more: Any) -> dict[str, Any]:
    channel = {"ref": "support", "name": "support", "members": ["$bot", "$mike"]}
    said = [
        {"channel": "$support", "user": "$mike", "at": f"-{messages - n}s", "text": f"Where is export {n}?"}
        for n in range(messages)
    ]
    return {
        "id": "growth",
        "title": "Growth",
        "twins": ["slack"],
        "start_time": "2026-10-26T14:00:00Z",
        "timeout": "30d",
        "task": "Go.",
        "seed": {"slack": {"users": [MIKE], "channels": [channel], "messages": said}},
        "checks": checks or POSTED,
    } | more


def _function(attempts: int, ending: str) -> list[str]:
    run = f"ancha.run('scene.yaml', agent=agent.called, attempts={attempts})"
    return [sys.executable, "-c", f"import ancha, agent; assert {run}.summary.{ending} == {attempts}"]


def browse() -> None:
    run = Workspace(Path(".ancha")).find_run("latest")
    with console(Path.cwd()) as (_, timed):
        for path in ("runs", f"runs/{run.id}", f"runs/{run.id}/attempts/{run.attempts[-1].id}", "tests"):
            timed(path)


def _reading() -> Commands:
    yield from map(ancha, ("explain", "attempt latest", "report"))
    yield ancha("sql 'SELECT author, count(*) FROM messages GROUP BY ALL'", "sql over messages")
    yield Command("ui, and four pages", [sys.executable, "-c", f"import {__name__} as w; w.browse()"])


def seeded(size: int) -> Commands:
    counted = {"id": "counted", "sql": "SELECT 1 FROM messages WHERE actor = 'agent'"}
    project("read", chat(*POSTED, counted, UNMET, messages=size, until=GOODBYE))
    yield ancha("scene validate scene.yaml", "scene validate")
    yield ancha("run scene.yaml", "run, reading all", 1)
    yield from _reading()
    yield Command("20 attempts that read nothing", _function(20, "failed"))
    yield ancha("explain --json", "explain --json, of those")


def written(size: int) -> Commands:
    project(f"post {size}", chat(*POSTED, UNMET, until=GOODBYE))
    yield ancha("run scene.yaml", "run, with predicates watching", 1)
    yield ancha("replay latest --log", code=1)
    yield from _reading()


def issues(size: int) -> Commands:
    listed = [{"title": f"Export {n} fails", "user": "$ben"} for n in range(size)]
    repo = {"ref": "records", "name": "acme/records", "issues": listed}
    seed = {"github": {"users": [{"ref": "ben", "login": "ben"}], "repos": [repo]}}
    closed = {"id": "closed", "github.issue": {"repo": "$records", "state": "closed", "count": size}}
    never = {"issue_labeled": {"repo": "$records", "labels": ["goodbye"]}}
    project(f"triage {size}", chat(closed, twins=["github"], seed=seed, until=never))
    yield ancha("run scene.yaml", "run, closing each, with a predicate watching")


def people(size: int) -> Commands:
    cast = [
        {
            "ref": f"p{n}",
            "name": f"P{n}",
            "role": "nurse",
            "listens": ["dm", {"channels": ["$support"]}],
            "knows": [{"id": "code", "about": f"the code of locker {n}", "value": f"K{4100 + n}"}],
        }
        for n in range(size)
    ]
    scene = chat({"id": "asked", "revealed": ["p0.code"]}, people=cast, people_model="builtin")
    scene["seed"]["slack"]["channels"][0]["members"] += [f"${one['ref']}" for one in cast]
    project("ask 10", scene)
    yield ancha("run scene.yaml", "run, with 50 messages")


def days(size: int) -> Commands:
    scene = month.scene() | {"timeout": f"{size}d1m"}
    project(f"wait {size}", scene | {"checks": scene["checks"][:1]})
    yield ancha("run scene.yaml", "run")
    yield ancha("scene simulate scene.yaml", "scene simulate")


def _looking_back() -> Commands:
    yield from map(ancha, ("runs", "runs latest", "compare"))
    yield from _reading()
    yield ancha("run scene.yaml", "one more run")


def attempts(size: int) -> Commands:
    project("post", chat(UNMET))
    yield ancha("run scene.yaml", "the first run", 1)
    yield Command("ancha.run, of a function that fails", _function(size, "failed"))
    yield ancha("explain --json")
    project("post", chat(POSTED[0]))
    yield ancha("regrade")
    yield from _looking_back()


def history(size: int) -> Commands:
    project("post", chat())
    yield ancha("run scene.yaml", "the first run")
    first = Workspace(Path(".ancha")).find_run("latest")
    for number in range(size):
        copy_run(Path.cwd(), first, first.attempts, number, number)
    yield ancha("sql 'SELECT 1'", "building events.duckdb")
    yield from _looking_back()


def events(size: int) -> Commands:
    message = {"channel": "$support", "user": "$mike", "text": "@ancha any news?"}
    actors = [{"at": f"{n + 1}m", "slack.post": message} for n in range(size)]
    each = {"id": "each", "slack.message": READY | {"count": size}}
    scene = chat(each, world_rules={"actors": actors})
    del scene["task"]
    for label, agent, config in (
        ("per_event", "per_event", {"input": "per_event"}),
        ("http", "serve", {"input": "http"}),
        ("events, pushed", "serve", {"input": "events"}),
        ("events, pulled", "pull", {"input": "events", "events": "pull"}),
    ):
        project(agent, scene, **config)
        yield ancha("run scene.yaml", label)


def calls(size: int) -> Commands:
    project(f"mcp {size}", chat())
    yield ancha("run scene.yaml", "over MCP")
    project(f"post {size}", chat())
    yield ancha("run scene.yaml --on sandbox", "through a sandbox's wall")


def targets(size: int) -> Commands:
    run = f"run scene.yaml -n {size}"
    project("post", chat(), container={"image": "localhost/test-python"})
    yield from (ancha(f"{run} --on {target}", target) for target in ("local", "sandbox"))
    Path("test_it.py").write_text(_PYTEST.format(size))
    yield Command("pytest", ["pytest", "-q", "test_it.py"])
    (beside := Path(f"{Path.cwd()}-beside")).mkdir()
    cluster = Loopback(beside, {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"})
    try:
        cluster.add({})
        yield ancha(f"{run} --scheduler {cluster.address}", "cluster (its client)")
    finally:
        cluster.close()
    podman = Podman(beside)
    yield ancha(f"{run} --on docker", "docker (less the containers)", env=podman.env)


def tests(size: int) -> Commands:
    """The everyday commands, in a project that has twenty source files for each test."""
    shutil.copytree(WORLD, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".ancha"))
    text, source = Path("ancha/tests/relay-export-bug.yaml").read_text(), Path("agent/main.py").read_text()
    for n in range(size):
        Path(f"ancha/tests/relay-{n}.yaml").write_text(text.replace("relay-export-bug", f"relay-{n}"))
    for n in range(size * 20):
        Path(f"agent/part{n}.py").write_text(source)
    listings = "test list", "test validate", "test show relay-0", "world show acme-support", "people list"
    yield from map(
        ancha, (*listings, "doctor", "docs agents", "schema test", "twins coverage", "secrets list")
    )
    yield ancha(
        "test new 'Laura asks for a refund, and the agent asks Ben' --id new --model builtin", "test new"
    )
    yield ancha("run relay-0 --people-model builtin", "run, of one")
    shutil.rmtree("ancha")
    Path("ancha.yaml").unlink()
    yield ancha("init")


_PYTEST = """
import ancha, pytest
@pytest.mark.ancha("scene.yaml")
@ancha.attempts({})
def test_it(world):
    world.start()
    world.wait_until_quiet()
    assert world.slack.messages(from_bot=True)
"""


class Group(NamedTuple):
    size: int  # the usual one
    unit: str
    commands: Callable[[int], Commands]


GROUPS = {
    group.commands.__name__: group
    for group in (
        Group(10_000, "seeded messages", seeded),
        Group(10_000, "messages written", written),
        Group(1_000, "GitHub issues", issues),
        Group(5, "people with facts", people),
        Group(9, "days of 10 monitors", days),
        Group(1_000, "attempts in a run", attempts),
        Group(1_000, "stored runs", history),
        Group(10, "tests", tests),
        Group(20, "events", events),
        Group(1_000, "calls", calls),
        Group(3, "attempts", targets),
    )
}
