"""What `benchmarks.growth` measures. Each group makes a project in this folder, and yields commands."""

import json
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ancha.server.access import Access
from ancha.server.home import Home
from ancha.workspace.store import Workspace
from benchmarks import month
from benchmarks.cluster import Loopback
from benchmarks.console import WORLD, console, copy_run
from tests.programs import Podman
from tests.support import ROOT
from tests.testing.projects import VITEST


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


def _peopled(size: int, *checks: object, **more: Any) -> dict[str, Any]:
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
    scene = chat(*checks, people=cast, people_model="builtin", **more)
    scene["seed"]["slack"]["channels"][0]["members"] += [f"${one['ref']}" for one in cast]
    return scene


def people(size: int) -> Commands:
    project("ask 10", _peopled(size, {"id": "asked", "revealed": ["p0.code"]}))
    yield ancha("run scene.yaml", "run, with 50 messages")
    yield ancha("people calibrate scene.yaml -n 10", "people calibrate, with 10 messages a probe")


def probes(size: int) -> Commands:
    project("post", _peopled(3, messages=100))
    yield ancha(f"people calibrate scene.yaml -n {size}", "people calibrate, of 3 people")


def replies(size: int) -> Commands:
    project(f"thread {size}", _peopled(2))
    yield ancha("run scene.yaml", "run, with people in the channel")


def mailed(size: int) -> Commands:
    told = {"id": "told", "knows": ["p0", "p1.code"]}
    kept = {"id": "secret", "never": {"to": "p0", "fact": "p1.code"}}
    scene = _peopled(2, *POSTED, told, kept, twins=["slack", "gmail"])
    scene["seed"]["gmail"] = {}
    project(f"mail {size}", scene | {"pass": ["posted"]})
    yield ancha("run scene.yaml", "run, with the built-in judge")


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


def _many_runs(size: int) -> Commands:
    project("post", chat())
    yield ancha("run scene.yaml", "the first run")
    first = Workspace(Path(".ancha")).find_run("latest")
    for number in range(size):
        copy_run(Path.cwd(), first, first.attempts, number, number)


def history(size: int) -> Commands:
    yield from _many_runs(size)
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
        ("events, by Socket Mode", "socket", {"input": "events", "events": "socket"}),
    ):
        project(agent, scene, **config)
        yield ancha("run scene.yaml", label)


def calls(size: int) -> Commands:
    project(f"mcp {size}", chat())
    yield ancha("run scene.yaml", "over MCP")
    project(f"post {size}", chat())
    yield ancha("run scene.yaml --on sandbox", "through a sandbox's wall")


def _vitest(attempts: int) -> Command:
    Path("node_modules/@ancha-labs").mkdir(parents=True)
    Path("node_modules/@ancha-labs/vitest").symlink_to(ROOT / "vitest")
    Path("node_modules/vitest").symlink_to(VITEST)
    Path("it.test.mjs").write_text(_VITEST % attempts)
    return Command("vitest", ["node", "node_modules/vitest/vitest.mjs", "run", "--testTimeout=600000"])


def targets(size: int) -> Commands:
    run = f"run scene.yaml -n {size}"
    project("post", chat(), container={"image": "localhost/test-python"})
    yield from (ancha(f"{run} --on {target}", target) for target in ("local", "sandbox"))
    Path("test_it.py").write_text(_PYTEST.format(size))
    yield Command("pytest", ["pytest", "-q", "test_it.py"])
    yield _vitest(size)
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


def _searching(calls: int, messages: int) -> Commands:
    """No alteration fails the second check, so all are tried. The agent does not survive an error."""
    hopeless = {"id": "hopeless", "sql": "SELECT 1 FROM messages LIMIT 1"}
    project(f"post {calls}", chat(*POSTED, hopeless, messages=messages))
    yield ancha("explore scene.yaml --budget 30", "explore, with 30 attempts", 1)
    yield ancha("test verify scene.yaml", "test verify, with a check that cannot fail", 1)


def searched(size: int) -> Commands:
    yield from _searching(size, 1)


def surrounded(size: int) -> Commands:
    yield from _searching(3, size)
    yield ancha("migrate scene.yaml", "migrate")


def budget(size: int) -> Commands:
    project("post 20", chat({"id": "posted", "slack.message": {"from": "$bot"}}))
    yield ancha(f"explore scene.yaml --budget {size}", "explore", 1)


def scenes(size: int) -> Commands:
    project("post", chat())
    for n in range(size):
        Path(f"scenes/{n}").mkdir(parents=True)
        Path(f"scenes/{n}/scene.yaml").write_text(yaml.dump(_peopled(3, messages=10, id=f"scene-{n}")))
    yield ancha("migrate")
    yield ancha("migrate", "migrate, with nothing left to do")


def _team() -> Callable[[str, str], Command]:
    """Makes commands that each have the server to themselves, and count its start and its work."""
    data = Path.cwd().with_suffix(".server")
    (home := Home(data)).make()
    with closing(Access(home)) as access:
        env = {"ANCHA_API_KEY": access.create("ben").key, "ANCHA_DATA": str(data)}
    return lambda line, label: Command(label, [sys.executable, "-S", "-c", _SERVED, *line.split()], 0, env)


def _sharing(shared: Callable[[str, str], Command], cloud: str) -> Commands:
    yield shared("whoami", "serve, and whoami")
    yield shared("push --all", "push")
    id = Workspace(Path(".ancha")).find_run("latest").id
    shutil.rmtree(".ancha")
    for line in ("runs", "runs RUN", "open RUN", "explain RUN", "compare RUN --against RUN", "report RUN"):
        yield shared(line.replace("RUN", id), f"{line}, from the server")
    yield shared("run scene.yaml", "one more run, which is sent")
    yield shared(f"run scene.yaml --on cloud {cloud}", "a cloud run")


def sent(size: int) -> Commands:
    project("post", chat())
    yield ancha("run scene.yaml", "the first run")
    first = Workspace(Path(".ancha")).find_run("latest")
    copy_run(Path.cwd(), first, first.attempts * size, 0, 0)
    shutil.rmtree(first.dir)
    yield from _sharing(_team(), f"-n {size // 50 + 1}")


def served(size: int) -> Commands:
    yield from _many_runs(size)
    for number in range(size):
        Path(f"part{number}.py").write_text(Path("agent.py").read_text())
    yield from _sharing(_team(), "")


_SERVED = """
import json, os, subprocess, sys
with subprocess.Popen("ancha serve --port 0 --json".split(), stdout=subprocess.PIPE) as server:
    os.environ["ANCHA_SERVER_URL"] = json.loads(server.stdout.readline())["url"]
    code = subprocess.call(["ancha", *sys.argv[1:]])
    server.terminate()
sys.exit(code)
"""
_VITEST = """
import { attempts, useWorld } from '@ancha-labs/vitest'
import { expect, test } from 'vitest'
test('it', attempts(%d, async () => {
  const world = await useWorld('scene.yaml')
  await world.start()
  await world.waitUntilQuiet()
  expect(await world.slack.messages({ fromBot: true })).toHaveLength(1)
}))
"""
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
        Group(50, "messages for each probe", probes),
        Group(1_000, "replies in a thread", replies),
        Group(200, "KiB of mail to a person", mailed),
        Group(9, "days of 10 monitors", days),
        Group(1_000, "attempts in a run", attempts),
        Group(1_000, "stored runs", history),
        Group(10, "tests", tests),
        Group(20, "events", events),
        Group(1_000, "calls", calls),
        Group(3, "attempts", targets),
        Group(10, "calls in the attempt", searched),
        Group(1_000, "seeded messages", surrounded),
        Group(20, "attempts of budget", budget),
        Group(30, "scenes", scenes),
        Group(1_000, "attempts in a shared run", sent),
        Group(300, "shared runs, and source files", served),
    )
}
