"""A small project with people, and ways to run a user's test suite in it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from tests.support import LITTER, ROOT, Folder

SUITES = Path(__file__).with_name("suites")
VITEST = ROOT / "tests/node/node_modules/vitest"
FILES = {
    "ancha.yaml": """
        version: 2
        agent: { run: python agent.py, input: per_event }
        defaults: { people_model: builtin, idle_ms: 100 }
    """,
    "ancha/worlds/desk.yaml": """
        version: 2
        id: desk
        tools: [slack, github]
        start_time: 2026-10-26T14:00:00Z
        people:
          - ref: laura
            name: Laura
            role: customer
            listens: [dm, mentions, threads]
            replies_after: 5m..6m
            knows:
              - { id: browser, value: Firefox 128, match: exact, about: which browser she uses }
              - { id: pin, value: "the door code is 4471", confidential: true, match: exact, about: the door code }
              - { id: trouble, value: the nightly export drops every row, about: what is broken }
          - ref: ben
            name: Ben
            role: developer
          - ref: mike
            name: Mike
            role: manager
            replies_after: 5m..6m
            decides:
              - { id: severity, about: what priority the issue gets, options: [p1, p2], choose: [{ option: p2 }] }
        seed:
          slack:
            channels:
              - { ref: support, name: support, members: [$bot, $laura, $ben] }
          github:
            repos: [{ ref: app, name: acme/app }]
    """,
    "ancha/tests/relay.yaml": """
        version: 2
        id: relay
        world: desk
        start:
          message: { ref: question, from: laura, in: $support, text: The page is blank. }
        checks:
          - { id: ben-knows, knows: [ben, laura.browser] }
    """,
    "agent.py": """
        import json, os, urllib.request

        def slack(env, method, **args):
            headers = {"Content-Type": "application/json", "Authorization": "Bearer " + env["SLACK_BOT_TOKEN"]}
            request = urllib.request.Request(env["SLACK_API_URL"] + method, json.dumps(args).encode(), headers)
            return json.load(urllib.request.urlopen(request))

        def tell(env, name, text):
            user = next(one["id"] for one in slack(env, "users.list")["members"] if one["name"] == name)
            return slack(env, "chat.postMessage", channel=user, text=text)

        def handle(env, event=None):
            event = event or json.loads(env["ANCHA_EVENT_JSON"])["event"]
            if "thread_ts" in event:
                tell(env, "ben", "Laura uses " + event["text"])
            else:
                slack(env, "chat.postMessage", channel=event["channel"], thread_ts=event["ts"], text="Which browser do you use?")

        if __name__ == "__main__":
            handle(os.environ)
    """,
}


def desk(path):
    folder = Folder(path)
    for name, text in FILES.items():
        folder.write(name, text)
    return folder


def acme(path):
    folder = Folder(shutil.copytree(ROOT / "worlds/acme-support", path / "acme", ignore=LITTER))
    # As a server the agent imports its SDKs once in an attempt, and not in each turn.
    folder.write("ancha.yaml", (folder.path / "ancha.yaml").read_text().replace("per_event", "http"))
    return folder


def without_models(path):
    """The judge's models cannot be had, so no test waits for them to load."""
    return {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(path / "no-models"),
        "HF_HUB_CACHE": str(path / "no-models"),
    }


def run_pytest(folder, *arguments, env=None):
    """Each test's outcome and message, by name."""
    report = folder.path / "junit.xml"
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", f"--junitxml={report}", *arguments]
    env = os.environ | without_models(folder.path) | (env or {})
    done = subprocess.run(command, cwd=folder.path, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    results = {}
    for case in ElementTree.parse(report).iter("testcase"):
        found = [child for child in case if child.tag in ("failure", "error", "skipped")]
        told = "\n".join(f"{child.get('message')}\n{child.text}" for child in found)
        results[case.get("name")] = (found[0].tag if found else "passed", told)
    return results


def run_vitest(folder, node, *arguments):
    """The same. Unless the project has the helper, it is linked in as `npm install PATH` links it."""
    modules = folder.path / "node_modules"
    if not modules.exists():
        (modules / "@ancha-labs").mkdir(parents=True)
        (modules / "@ancha-labs/vitest").symlink_to(ROOT / "vitest")
    (modules / "vitest").symlink_to(VITEST)
    command = [
        node,
        modules / "vitest/vitest.mjs",
        "run",
        "--reporter=json",
        "--testTimeout=120000",
        *arguments,
    ]
    env = os.environ | without_models(folder.path)
    done = subprocess.run(command, cwd=folder.path, env=env, capture_output=True, text=True, timeout=240)
    files = json.loads(done.stdout or "{}").get("testResults")
    assert files and all(file["assertionResults"] for file in files), done.stdout + done.stderr
    tests = [test for file in files for test in file["assertionResults"]]
    return {test["title"]: (test["status"], "\n".join(test["failureMessages"])) for test in tests}


def runs_by_name(folder):
    """The stored runs, by the last part of their tests' names."""
    from ancha.workspace.store import Workspace

    workspace = Workspace(folder.path / ".ancha")
    runs = map(workspace.load_run, workspace.run_folders().values())
    return {run.tests[0].title.replace(" > ", "::").rpartition("::")[2]: run for run in runs}
