"""A project that the campaigns on kills, full disks and unruly agents mistreat, and what must hold in it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from ancha.kernel.log import LOG, read_log
from ancha.workspace.explaining import explain_attempts
from ancha.workspace.store import Workspace

CALLS = 20
SCENE = """\
id: post
title: Posts in the channel
twins: [slack]
start_time: 2026-01-05T09:00:00Z
task: Post in the channel.
timeout: 1m
seed: { slack: { channels: [{ ref: support, name: support, members: [$bot] }] } }
checks:
  - { id: posted, slack.message: { from: $bot, text_contains: last } }
"""
PRELUDE = """\
import functools, json, os, signal, socket, subprocess, sys, time
env = os.environ
def connect():
    scheme, _, host = env["SLACK_API_URL"].split("/")[:3]
    if scheme == "http:":
        return socket.create_connection(host.split(":"))
    return trust().wrap_socket(socket.create_connection((host, 443)), server_hostname=host)
@functools.cache
def trust():
    return __import__("ssl").create_default_context()
def request(text, more=0):
    body = b"channel=support&text=" + text.encode()
    head = b"POST /api/chat.postMessage HTTP/1.1\\r\\nHost: slack.com\\r\\nAuthorization: Bearer %b\\r\\n"
    head += b"Content-Type: application/x-www-form-urlencoded\\r\\nContent-Length: %d\\r\\n\\r\\n"
    return head % (env["SLACK_BOT_TOKEN"].encode(), len(body) + more) + body
def post(text):
    with connect() as link, link.makefile("rb") as reply:
        link.sendall(request(text))
        lines = iter(lambda: reply.readline().strip().lower(), b"")
        length = dict(line.partition(b": ")[::2] for line in lines)[b"content-length"]
        return json.loads(reply.read(int(length)))["ts"]
def call(url, data, token=env["SLACK_BOT_TOKEN"]):
    from urllib.request import Request, urlopen
    return urlopen(Request(url, data, {"Authorization": "Bearer " + token})).read()
def upload(content):
    asked = call(env["SLACK_API_URL"] + "files.getUploadURLExternal", b"filename=a&length=%d" % len(content))
    call(json.loads(asked)["upload_url"], content)
"""
# It does its job, so it must never fail. It leaves a daemon, and sleeps on if its world goes away.
AGENT = f"""
subprocess.Popen(["sleep", "600"], start_new_session=True)
notes = env["NOTES"] + "/" + env["ANCHA_ATTEMPT_ID"]
notes = open(notes, "a", buffering=1) if os.path.isdir(env["NOTES"]) else sys.stdout
try:
    for number in range(int(env.get("CALLS", {CALLS})) - 1, -1, -1):
        print(post("more " * 40 if number else "last"), file=notes)
except (OSError, KeyError, ValueError):
    time.sleep(600)
"""


class Ordeal:
    """Everything that Ancha writes goes below `root`."""

    def __init__(self, root: Path) -> None:
        self.root, self.project, self.notes, self.tmp = root, root / "project", root / "notes", root / "tmp"
        self.workspace = Workspace(self.project / ".ancha")
        for folder in (self.project, self.notes, self.tmp):
            folder.mkdir(exist_ok=True)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("ANCHA_")}
        self.env |= {"TMPDIR": str(self.tmp), "NOTES": str(self.notes)}
        self.env |= {"XDG_CACHE_HOME": str(self.tmp), "XDG_DATA_HOME": str(root / "data")}
        self.env |= {"XDG_STATE_HOME": str(root / "state"), "XDG_RUNTIME_DIR": str(root / "state")}
        self.set_up(AGENT)

    def set_up(self, agent: str, settings: str = "", scene: str = SCENE) -> None:
        (self.project / "scene.yaml").write_text(scene)
        (self.project / "agent.py").write_text(PRELUDE + agent)
        config = f"run: {sys.executable} -S agent.py, env: [NOTES], {settings}"
        (self.project / "ancha.yaml").write_text(f"version: 2\nagent: {{ {config} }}\nscenes: [scene.yaml]")

    def start(self, *words: str, env: dict[str, str] | None = None) -> "subprocess.Popen[str]":
        """Python, with these arguments."""
        return subprocess.Popen(
            [sys.executable, *words],
            cwd=self.project,
            env=self.env | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def ask(self, *words: str, codes: tuple[int, ...] = (0,)) -> Any:
        """What a command says with `--json`."""
        out, err = (process := self.start("-m", "ancha", *words, "--json")).communicate(timeout=600)
        assert process.returncode in codes, f"`{words[0]}` exited with {process.returncode}: {out}{err}"
        assert "Traceback" not in err, err
        return json.loads(out)

    def answered(self) -> dict[str, list[str]]:
        """By attempt: each message that its agent was told it had posted. A sealed one prints them."""
        files = {path.parent.name: path for path in self.workspace.folder.glob("runs/*/*/*/agent.log")}
        files |= {path.name: path for path in self.notes.iterdir()}
        lines = {id: path.read_text().split("\n")[:-1] for id, path in files.items()}
        return {id: [line for line in lines[id] if line[:1].isdigit()] for id in lines}

    def processes(self) -> Iterator[psutil.Process]:
        """All that descend from what this started, by a variable that they inherit."""
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("NOTES") == str(self.notes):
                    yield process

    def expect_no_process(self) -> None:
        # One that is just starting another program shows no variables, so one empty look proves nothing.
        wait_for(lambda: not any(self.processes()) and not any(self.processes()), 20)
        left = list(self.processes())
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        assert not left, f"left running: {left}"

    def expect_nothing_lost(self) -> None:
        """The next command lists each answered call and verdict, and no run reads better than it was."""
        query = """
            SELECT attempt_id, verdict, list(id) ids
            FROM attempts LEFT JOIN messages USING (attempt_id) GROUP BY ALL
        """
        listed = {row["attempt_id"]: row for row in self.ask("sql", query)["rows"]}
        for id, answered in self.answered().items():
            lost = set(answered) - set(listed.get(id, {}).get("ids") or ())
            assert not lost, f"{len(lost)} answered calls of {id} are not listed"
        for folder in self.workspace.run_folders().values():
            run = self.workspace.load_run(folder)
            stored = [json.loads(path.read_bytes()) for path in folder.glob("attempts/*/attempt.json")]
            for one in stored:
                assert listed.get(one["id"], {}).get("verdict") == one["verdict"], f"not listed: {one}"
                assert one["verdict"] != "fail", f"the agent was blamed: {one}"
            passed = sum(one["verdict"] == "pass" for one in stored)
            assert run.status != "running", f"{run.id} is still running"
            assert run.ok == (run.status == "finished" and passed == run.tests[0].planned), run
            assert self.workspace.load_run(folder, attempts=False).summary.passed == passed, run
            for log in folder.glob(f"attempts/*/{LOG}"):
                numbers = [event.seq for event in read_log(log)]
                assert numbers == list(range(len(numbers))), f"{log} has a hole"
            assert (self.workspace.folder / ".gitignore").read_text() == "*\n"

    def expect_to_go_on(self, target: str = "local") -> None:
        """A new run passes, and takes with it the temporary folders that earlier ones left."""
        for id in self.workspace.run_folders():
            list(explain_attempts(self.workspace, self.workspace.find_run(id).attempts))
        for each in {"local", target}:
            self.ask("run", "--on", each)
        self.expect_nothing_lost()
        left = [*self.tmp.glob("ancha-*"), *(self.tmp.glob("ancha/*") if target == "sandbox" else ())]
        assert not left, f"left behind: {left}"


def wait_for(condition: Callable[[], object], limit_s: float = 120) -> None:
    give_up = time.monotonic() + limit_s
    while not condition() and time.monotonic() < give_up:
        time.sleep(0.005)
