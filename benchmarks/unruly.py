"""Agents that flood, hang, fork or print: `python -m benchmarks.unruly [--on TARGET] [--input MODE]`.

Each first does its job, and then misbehaves, in each input mode, unsealed and in a sandbox. It must not pass,
the reason must name the cause, and nothing of it may be left. The limits are lowered, unless `--defaults` is
given, and each agent stops by itself a little past the default. The figures are the run's real time, the
peak memory of its largest process, and what it stored.
"""

import argparse
import json
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.ordeal import SCENE, Ordeal

_LOWERED = "limits: { processes: 40, memory_mb: 200, disk_mb: 40, log_mb: 4 }"
_HANGING = "still at work after"


class Deed(NamedTuple):
    code: str
    reason: str


DEEDS = {
    "calls": Deed("for _ in range(40_000): post('more ' * 800)", "log grow past"),
    "bodies": Deed("for _ in range(120): call(posting, b'text=' + b'x' * 3_000_000)", "log grow past"),
    "uploads": Deed("for _ in range(150): upload(os.urandom(2**24))", "MiB of files"),
    "connections": Deed("kept = [plain() for _ in range(4000)]", "connections open"),
    "half-bodies": Deed("kept = [half_sent(30 * 2**20) for _ in range(170)]", "made Ancha hold"),
    "memory": Deed("kept = [(b'x' * 2**24, time.sleep(0.01)) for _ in range(300)]", "MiB of memory"),
    "files": Deed("for _ in range(150): keep(bytes(2**24)), time.sleep(0.02)", "MiB of files"),
    "forks": Deed("for _ in range(300): subprocess.Popen(['sleep', '600']), time.sleep(0.003)", "processes"),
    "deaf": Deed("signal.signal(signal.SIGTERM, signal.SIG_IGN)", _HANGING),
    "daemon": Deed("""os.system("trap '' TERM; env -i NOTES=$NOTES setsid /bin/sleep 600 &")""", _HANGING),
    "half-sent": Deed("kept = half_sent(1)", _HANGING),
    "stdout": Deed("while True: os.write(1, b'a line of output\\n' * 4096)", _HANGING),
    "stderr": Deed("while True: os.write(2, b'a line of output\\n' * 4096)", _HANGING),
    "one-line": Deed("while True: os.write(1, b'x' * 2**16)", _HANGING),
}
_TOOLS = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
posting = env["SLACK_API_URL"] + "chat.postMessage"
def plain():
    return socket.create_connection(env["ANCHA_CLOCK_URL"].split("/")[2].split(":"))
def half_sent(size):
    (link := connect()).sendall(request("x" * size, more=1))
    return link
def keep(content):
    with open(env["ANCHA_STATE_DIR"] + "/kept", "ab") as file:
        file.write(content)
def work():
    post("last")
    try:
        {deed}
    except (OSError, KeyError, ValueError):  # its world has ended
        pass
    while env["MODE"] in ("events", "pull"):  # one that is silent would rightly be taken for idle
        pass
    time.sleep(600)
"""
_SERVES = """
server = socket.create_server(("127.0.0.1", int(env["PORT"])))
while not (asked := server.accept()[0]).recv(1):  # the first connections only see whether it is up
    pass
work()
"""
_LISTENS = """
server = socket.create_server(("127.0.0.1", int(env["PORT"])))
server.accept()
work()
"""
_PULLS = """
call(env["ANCHA_EVENTS_URL"], None, env["ANCHA_EVENTS_TOKEN"])
work()
"""
MODES = {
    "command": ("input: command", "work()"),
    "per_event": ("input: per_event", "work()"),
    "http": ("input: http", _SERVES),
    "events": ("input: events", _LISTENS),
    "pull": ("input: events, events: pull", _PULLS),
}


def agent_for(deed: str, mode: str) -> str:
    return f"env['MODE'] = {mode!r}" + _TOOLS.format(deed=DEEDS[deed].code) + MODES[mode][1]


def try_on(
    project: Ordeal, deed: str, mode: str, target: str, limits: str = _LOWERED, hang_s: int = 3
) -> str:
    reason, settings = DEEDS[deed].reason, MODES[mode][0]
    timeout = f"timeout: {hang_s if reason == _HANGING else 30 if limits else 600}s"
    project.set_up(agent_for(deed, mode), f"{settings}, {limits}", SCENE.replace("timeout: 1m", timeout))
    started, process = time.monotonic(), project.start("-m", "ancha", "run", "--on", target, "--json")
    assert process.stdout and process.stderr
    with process:
        err, out = process.stderr.read(), process.stdout.read()
        peak_mb = os.wait4(process.pid, 0)[2].ru_maxrss // 1024
    took_s = time.monotonic() - started
    project.expect_no_process()
    assert not err, err
    (attempt,) = json.loads(out)["attempts"]
    assert attempt["verdict"] == ("fail" if reason == _HANGING else "ungraded"), attempt
    assert reason in attempt["reason"], attempt
    assert not list(project.tmp.glob("ancha-*"))
    assert Path(attempt["dir"], "agent.log").stat().st_size < 9 * 2**20
    stored_mb = sum(path.stat().st_size for path in Path(attempt["dir"]).rglob("*")) >> 20
    shutil.rmtree(project.workspace.folder)
    return f"{took_s:4.0f} s {peak_mb:5,} MiB of memory {stored_mb:5,} MiB stored"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", nargs="+", default=["local", "sandbox"])
    parser.add_argument("--input", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--only", nargs="+", choices=DEEDS, default=list(DEEDS))
    parser.add_argument("--defaults", action="store_true", help="this takes 5 GiB of memory and 3 of disk")
    options, faults = parser.parse_args(), 0
    deeds = [deed for deed in options.only if options.defaults or deed != "half-bodies"]  # a fixed limit
    for case in ((deed, mode, on) for mode in options.input for on in options.on for deed in deeds):
        with TemporaryDirectory(prefix="unruly-") as folder:
            try:
                told = try_on(Ordeal(Path(folder)), *case, "" if options.defaults else _LOWERED)
            except AssertionError as error:
                told, faults = f"FAULT {str(error)[:1500]}", faults + 1
        print("{:<12}{:<10}{:<8}".format(*case), told, flush=True)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
