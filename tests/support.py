"""Helpers that tests share."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

from ancha.kernel.log import LOG, read_log
from ancha.runner.inputs.servers import reserve_port
from ancha.runner.seeding import plant
from ancha.runner.world import LiveWorld
from ancha.spec.load import Loader
from ancha.spec.model import Source
from ancha.twins.kit.operations import Context
from ancha.twins.registry import find_tool

ROOT = Path(__file__).parent.parent
CONTRACTS = ROOT.parent / "shared" / "contracts"
# For copies of the shipped worlds, in which another test's Python may be renaming a compiled file.
LITTER = shutil.ignore_patterns(".ancha", "__pycache__")


def load(text, worlds=None, file="scene.yaml"):
    """Load a scene, test or world from text. `worlds` maps the ids that it may name to their text."""

    def find_world(name):
        return Source(f"{name}.yaml", dedent(worlds[name]).encode())

    content = text if isinstance(text, bytes) else dedent(text).encode()
    return Loader(Source(file, content), find_tool, find_world).load()


class Served:
    """A world that answers on loopback from another thread, for a test to call through a real SDK."""

    def __init__(self, text, folder, number=1):
        self.test = load(text)
        folder.mkdir(parents=True, exist_ok=True)
        self.world = LiveWorld(self.test, plant(self.test.world), number, folder)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self.world.open(), self._loop).result()
        self.env = self.world.env

    def animate(self):
        """Let its rules, faults and people begin."""
        from ancha.people.settings import Casting, PeopleSettings
        from ancha.runner.living import Living

        self.inside(
            lambda: (
                Living(self.world, PeopleSettings(casting=Casting())),
                self.world.kernel.note("begin", "world", 0, {}),
            )
        )
        return self

    def inside(self, work):
        """Run `work()` on the world's own thread."""

        async def run():
            return work()

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def act(self, tool, ref, work):
        """Run `work(ctx)` in a kernel step, as the account with this ref."""
        kernel, twin = self.world.kernel, self.world.twins[tool]
        user = kernel[twin.tool.account].named(ref).id
        return self.inside(
            lambda: kernel.perform("act", ref, 0, {}, lambda step: work(Context(twin, step, user)))
        )

    def advance(self, us):
        self.inside(lambda: self.world.kernel.advance(us, "test", 0))

    def id_of(self, ref):
        return next(found.id for table in self.world.kernel.tables.values() if (found := table.named(ref)))

    def events(self, kind=None):
        return [event for event in read_log(self.world.folder / LOG) if kind in (None, event.kind)]

    def close(self):
        async def close():
            await self.world.close()
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


SCENE = """\
id: reply
title: Answer in the thread
twins: [slack]
start_time: 2026-10-26T14:00:00Z
task: Answer Mike.
seed:
  slack:
    users: [{ ref: mike, name: mike }]
    channels:
      - { ref: support, name: support, members: [$bot, $mike] }
      - { ref: closed, name: closed, members: [$mike] }
    messages:
      - { ref: question, channel: $support, user: $mike, at: -5m, text: "Where is the export?" }
"""
ANSWERED = "{ id: answered, slack.message: { from: $bot, in_thread_of: $question, text_contains: export } }"

# The start of a quick agent on the standard library, for tests that are not about an SDK.
PRELUDE = """\
import json, os, subprocess, sys, time, urllib.request
env = os.environ
def fetch(url, body=None, token=""):
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + token}
    data = None if body is None else json.dumps(body).encode()
    return urllib.request.urlopen(urllib.request.Request(url, data, headers)).read().decode()
def slack(method, **args):
    return json.loads(fetch(env["SLACK_API_URL"] + method, args, env["SLACK_BOT_TOKEN"]))
def question():
    return slack("conversations.history", channel=support())["messages"][-1]["ts"]
def support():
    return next(c["id"] for c in slack("conversations.list")["channels"] if c["name"] == "support")
def answer(text="The export is in Settings."):
    return slack("chat.postMessage", channel=support(), thread_ts=question(), text=text)
"""


def scene(*checks, extra=""):
    """The scene above, with these checks, each a line of YAML."""
    return SCENE + dedent(extra) + "\nchecks:\n" + "".join(f"  - {check}\n" for check in checks or [ANSWERED])


class Folder:
    """A user's folder, in which the installed command is run."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(dedent(text))
        return name

    def agent(self, body, name="agent.py"):
        return f"{sys.executable} {self.write(name, PRELUDE + dedent(body))}"

    def start(self, *arguments, env=None, **options):
        command = [str(Path(sys.executable).with_name("ancha")), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.path, env=os.environ | (env or {}), **pipes, **options)

    def text(self, *arguments, code=0, env=None):
        process = self.start(*arguments, env=env)
        out, err = process.communicate(timeout=240)
        assert (process.returncode, "Traceback" in err) == (code, False), out + err
        return out + err if "--json" not in arguments else out

    def json(self, *arguments, code=0, env=None):
        return json.loads(self.text(*arguments, "--json", code=code, env=env))


@contextmanager
def own_port():
    """A port that no other test is given, also while nothing listens on it."""
    port, claim = reserve_port()
    with claim:
        yield port


def wait_for(condition):
    give_up = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.01)
    return result
