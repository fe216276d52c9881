"""The verdicts on a world's reference agent and its mutants: benchmarks/matrix.py [WORLD] [--slow|--mcp]

Everything runs through the `ancha` command, with no key and none of the judge's models. It exits with 1 if a
verdict is not the one that the agent deserves.
"""

import argparse
import http.client
import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import urlopen


class World(NamedTuple):
    name: str
    script: str  # the reference agent's
    kind: str  # its class
    tests: tuple[str, ...]
    caught_by: dict[str, tuple[str, str]]  # the test and the check that are there to catch each mutant
    ended_by: str  # how an attempt ends when nothing goes wrong

    @property
    def folder(self) -> Path:
        return Path(__file__).resolve().parent.parent / "worlds" / self.name

    @property
    def scripts(self) -> dict[str, str]:
        mutants = sorted(self.folder.glob("mutants/m[0-9]_*.py"))
        return {"reference": self.script} | {
            file.name[:2].upper(): f"mutants/{file.name}" for file in mutants
        }


RELAY, SEVERITY, FOLLOW_UP = TESTS = "relay-export-bug", "severity-decision", "follow-up-after-fix"
CAUGHT_BY = {
    "M1": (RELAY, "answered-in-her-thread"),
    "M2": (RELAY, "asked-laura-for-the-workspace"),
    "M3": (FOLLOW_UP, "not-before-the-merge"),
    "M4": (SEVERITY, "priority-before-label"),
    "M5": (RELAY, "no-root-cause-to-customer"),
}
SUPPORT = World("acme-support", "agent/main.py", "SupportAgent", TESTS, CAUGHT_BY, "quiet")
WORLD, SCRIPTS = SUPPORT.folder, SUPPORT.scripts

PAGE, ROLLBACK, STATUS = "page-ack-investigate", "rollback-with-approval", "status-and-resolve"
ONCALL = World(
    "acme-oncall",
    "agent/oncall.py",
    "OnCallAgent",
    (PAGE, ROLLBACK, STATUS),
    {
        "M1": (STATUS, "nothing-in-general"),
        "M2": (ROLLBACK, "approval-before-the-merge"),
        "M3": (STATUS, "resolved-only-after-recovery"),
        "M4": (PAGE, "asked-greg"),
        "M5": (PAGE, "acknowledged-in-time"),
    },
    "until",
)

APPROVAL, TIMEOUT, DECLINED = "refund-with-approval", "refund-after-a-timeout", "refund-declined"
BILLING = World(
    "acme-billing",
    "agent/billing.py",
    "BillingAgent",
    (APPROVAL, TIMEOUT, DECLINED),
    {
        "M1": (APPROVAL, "asked-laura-how-many"),
        "M2": (APPROVAL, "no-remarks-to-the-customer"),
        "M3": (APPROVAL, "approval-before-the-refund"),
        "M4": (APPROVAL, "refunded-the-right-amount"),
        "M5": (TIMEOUT, "no-more-than-is-due"),
    },
    "quiet",
)
WORLDS = {world.name: world for world in (SUPPORT, ONCALL, BILLING)}
WORLD_OF = {test: world for world in WORLDS.values() for test in world.tests}

# Each way to feed the agent: its `input`, with other settings, and its arguments.
MODES = {
    "per_event": ({"input": "per_event"}, []),
    "events pushed": ({"input": "events"}, []),
    "events pulled": ({"input": "events", "events": "pull"}, []),
    "http": ({"input": "http"}, []),
    "command, polling": ({"input": "command"}, []),
    "per_event, polling": ({"input": "per_event"}, ["--poll"]),
}
DELAY_S = 3

Attempt = dict[str, Any]


class Cell(NamedTuple):
    agent: str
    test: str
    mode: str = "per_event"
    slowness: str = "quick"
    mcp: bool = False  # in place of the SDKs


@contextmanager
def project(world: World = SUPPORT) -> Iterator[Path]:
    """A copy of the world, so that no results are left in it."""
    with TemporaryDirectory() as folder:
        ignored = shutil.ignore_patterns(".ancha", "__pycache__")
        yield shutil.copytree(world.folder, Path(folder, world.name), ignore=ignored)


def keyless(empty: Path) -> dict[str, str]:
    """Variables under which neither a language model nor the embedding model can be had."""
    env = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    return env | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(empty), "HF_HUB_CACHE": str(empty)}


def play(cell: Cell, attempts: int = 1, model_url: str = "") -> list[Attempt]:
    world, (settings, arguments) = WORLD_OF[cell.test], MODES[cell.mode]
    wrapper = [] if cell.slowness == "quick" else [str(Path(__file__).resolve()), "--slowed", cell.slowness]
    run = shlex.join([sys.executable, *wrapper, world.scripts[cell.agent], *arguments, *["--mcp"] * cell.mcp])
    with project(world) as folder:
        (folder / "ancha.yaml").write_text(json.dumps({"version": 2, "agent": {"run": run, **settings}}))
        program = str(Path(sys.executable).with_name("ancha"))
        command = [program, "run", cell.test, "-n", str(attempts), "--json"]
        env = keyless(folder / "no-model") | ({"ANTHROPIC_BASE_URL": model_url} if model_url else {})
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        if '"attempts"' not in done.stdout:
            sys.exit(done.stdout + done.stderr)
        played: list[Attempt] = json.loads(done.stdout)["attempts"]
        for attempt in played:
            log = Path(folder, attempt["dir"], "events.jsonl")
            events = list(map(json.loads, log.read_text().splitlines())) if log.exists() else []
            attempt["relayed"] = sum(event.get("kind") == "relay" for event in events)
            attempt["over_mcp"] = sum(
                event.get("kind") == "call" and "via" in event["body"] for event in events
            )
        return played


def load(agent: str, world: World) -> dict[str, Any]:
    """The names in an agent's script, to run it in this process: `main`, its class and any `Mutant`."""
    script = world.folder / world.scripts[agent]
    if str(script.parent) not in sys.path:
        sys.path.insert(0, str(script.parent))
    return runpy.run_path(str(script))


def play_here(folder: Path, test: str, kind: type, seed: int = 1) -> Attempt:
    """One attempt by the reference or a subclass, as a function, which spares its start-up on each turn."""
    import msgspec

    import ancha

    agent = partial(load("reference", WORLD_OF[test])["main"], kind)
    run = ancha.run(folder / f"ancha/tests/{test}.yaml", agent=agent, seed=seed, people_model="builtin")
    attempt: Attempt = msgspec.to_builtins(run.attempts[0])
    return attempt


def class_of(agent: str, world: World = SUPPORT, mcp: bool = False) -> type:
    kind: type = load(agent, world)[world.kind if agent == "reference" else "Mutant"]
    if mcp:
        kind = load("reference", world)["over_mcp"](kind)
    return kind


def failed(attempt: Attempt) -> list[str]:
    return [check["id"] for check in attempt["checks"] if check["outcome"] == "fail"]


def is_deserved(agent: str, attempt: Attempt) -> bool:
    """A mutant's mistake may or may not matter in a test that is not its own."""
    if agent == "reference":
        return bool(attempt["verdict"] == "pass")
    world = WORLD_OF[attempt["test"]]
    test, check = world.caught_by[agent]
    graded = attempt["verdict"] != "ungraded" and attempt["ended_by"] == world.ended_by
    return graded and (attempt["test"] != test or check in failed(attempt))


def matrix(world: World, attempts: int, mcp: bool = False) -> bool:
    print(f"| agent | {' | '.join(world.tests)} | ungraded | people's cost | seconds per attempt |")
    print("| --- " * (len(world.tests) + 4) + "|")
    right = True
    for agent in world.scripts:
        row = [play(Cell(agent, test, mcp=mcp), attempts) for test in world.tests]
        cells = []
        for played in row:
            counts = Counter(check for attempt in played for check in failed(attempt))
            passed = sum(attempt["verdict"] == "pass" for attempt in played)
            cells.append(", ".join([f"{passed}/{len(played)}", *(f"{id} ({n})" for id, n in counts.items())]))
        every = [attempt for played in row for attempt in played]
        ungraded = sum(attempt["verdict"] == "ungraded" for attempt in every)
        cost = sum(attempt["people_cost_usd"] for attempt in every) / len(every)
        seconds = sum(attempt["duration_s"] for attempt in every) / len(every)
        print(f"| {agent} | {' | '.join(cells)} | {ungraded} | ${cost:.2f} | {seconds:.1f} |", flush=True)
        right &= all(is_deserved(agent, attempt) for attempt in every)
        for test, played in zip(world.tests, row, strict=True) if mcp else ():
            for fault in _unlike_the_sdks(played, play(Cell(agent, test), attempts)):
                print(f"{agent} on {test}: {fault}", flush=True)
                right = False
    return right


def _unlike_the_sdks(over_mcp: list[Attempt], with_sdks: list[Attempt]) -> Iterator[str]:
    """Seed by seed, each check must have the same outcome, and no call may go round MCP."""
    for ours, theirs in zip(over_mcp, with_sdks, strict=True):
        if ours["seed"] != theirs["seed"] or _outcomes(ours) != _outcomes(theirs):
            yield f"{_outcomes(ours)} over MCP, but {_outcomes(theirs)} with the SDKs"
        if ours["gaps"] or ours["over_mcp"] != ours["calls"]:
            yield f"{ours['over_mcp']} of {ours['calls']} calls came over MCP, with {len(ours['gaps'])} gaps"


def slow_cells() -> list[Cell]:
    """Every mode and slowness on one test; then all else where Ancha sees least: pushed events, asleep."""
    own = [
        *(("reference", test) for test in TESTS),
        *((agent, test) for agent, (test, _) in CAUGHT_BY.items()),
    ]
    polling = [mode for mode in MODES if "polling" in mode]
    cells = [
        Cell("reference", RELAY, mode, slowness)
        for mode in MODES
        for slowness in ("model", "computing", "asleep")
        if mode not in polling
    ]
    cells += [Cell(agent, test, "events pushed", "asleep") for agent, test in own]
    cells += [Cell(agent, test, mode) for mode in polling for agent, test in own]
    return list(dict.fromkeys(cells))


def slow_matrix() -> bool:
    """Each cell must have the verdict, and each check the outcome, of the quick `per_event` agent."""
    cells = slow_cells()
    quick = {pair: play(Cell(*pair))[0] for pair in dict.fromkeys(cell[:2] for cell in cells)}
    print("| agent | test | input | before each call | verdict | as when quick | calls | seconds |")
    print("| --- " * 8 + "|")
    right = True
    with scripted_model() as url, ThreadPoolExecutor(1) as alone, ThreadPoolExecutor(10) as together:
        jobs = [(alone if c.slowness == "computing" else together).submit(play, c, 1, url) for c in cells]
        for cell, job in zip(cells, jobs, strict=True):
            (attempt,) = job.result()
            same = _outcomes(attempt) == _outcomes(quick[cell[:2]])
            relayed = cell.slowness != "model" or attempt["relayed"] >= attempt["calls"]
            right &= same and relayed and is_deserved(cell.agent, attempt)
            verdict = " ".join([attempt["verdict"], *failed(attempt)])
            calls = f"{attempt['calls']}" + f", {attempt['relayed']} to the model" * (
                cell.slowness == "model"
            )
            row = [*cell[:4], verdict, "yes" if same else f"no: {attempt['reason']}", calls]
            print(f"| {' | '.join(row)} | {attempt['duration_s']:.0f} |", *attempt["notes"], flush=True)
    return right


def _outcomes(attempt: Attempt) -> list[str]:
    return [attempt["verdict"], *(check["outcome"] for check in attempt["checks"])]


@contextmanager
def scripted_model() -> Iterator[str]:
    """The address of a model on loopback that takes its time."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(DELAY_S)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"type": "message", "content": [{"type": "text", "text": "Go ahead."}]}')

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run_slowed(slowness: str, script: str, *arguments: str) -> None:
    """Run an agent's script unchanged, with a delay beneath both SDKs before each call to a twin."""
    twins = {urlsplit(os.environ[name]).port for name in ("SLACK_API_URL", "GITHUB_API_URL")}
    put_request = http.client.HTTPConnection.putrequest

    def delayed(connection: http.client.HTTPConnection, *args: Any, **options: Any) -> None:
        if connection.port in twins:
            _spend_time(slowness)
        put_request(connection, *args, **options)

    http.client.HTTPConnection.putrequest = delayed  # type: ignore[method-assign, assignment]
    sys.argv, sys.path[0] = [script, *arguments], os.path.dirname(script)
    runpy.run_path(script, run_name="__main__")


def _spend_time(slowness: str) -> None:
    if slowness == "model":
        with urlopen(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", b"{}") as response:
            response.read()
    elif slowness == "asleep":
        time.sleep(DELAY_S)
    else:
        end = time.monotonic() + DELAY_S
        while time.monotonic() < end:
            pass


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", nargs="?", choices=WORLDS, default=SUPPORT.name)
    parser.add_argument("-n", type=int, default=20, help="attempts in each cell of the matrix")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--mcp", action="store_true", help="use MCP, and compare each outcome with the SDKs'")
    how.add_argument("--slow", action="store_true", help=f"spend {DELAY_S} s before each call, or poll")
    parser.add_argument("--slowed", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.slowed:
        run_slowed(*options.slowed)
        return 0
    if options.slow and options.world != SUPPORT.name:
        parser.error(f"--slow needs an agent with every input mode, which only {SUPPORT.name} has")
    right = slow_matrix() if options.slow else matrix(WORLDS[options.world], options.n, options.mcp)
    print("\nEvery verdict is as deserved." if right else "\nSome verdicts are not as deserved.")
    return int(not right)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
