"""Both sealed targets keep one contract."""

import json
import os
import socket
import sys
import tempfile
import venv
from pathlib import Path

import psutil
import pytest

from tests.support import Folder, scene, wait_for

both = pytest.mark.parametrize("target", ["sandbox", "docker"], indirect=True)

HIDDEN = "the-locked-" + "value"
WORLD = f"""
    version: 2
    tools: [slack]
    seed:
      slack:
        channels: [{{ ref: support, name: support, members: [$bot, $laura] }}]
    people:
      - {{ ref: laura, name: Laura, role: customer, knows: [{{ id: plan, value: {HIDDEN}, about: which plan she is on }}] }}
"""
TEST = """
    version: 2
    id: probe
    world: office
    start: { message: { from: laura, in: $support, text: Hello } }
    checks: [{ id: answered, slack.message: { from: $bot, text_contains: export } }]
"""
# It looks for the marker in all that it can read, less the programs and libraries.
PROBE = """
    import socket
    marker, found = ("the-locked-" + "value").encode(), []
    for parent, folders, files in os.walk("/"):
        is_library = parent in ("/usr", "/sys", "/dev", "/proc", "/lib") or any(n in folders + files for n in ("lib", "os.py"))
        folders[:] = [] if is_library and parent != "/" and not os.getcwd().startswith(parent) else folders
        for path in (os.path.join(parent, name) for name in files if not is_library):
            if os.path.isfile(path) and os.path.getsize(path) < 2**20 and marker in open(path, "rb").read():
                found.append(path)
    pids = [pid for pid in os.listdir("/proc") if pid.isdigit()]
    found += [pid for pid in pids if marker in open(f"/proc/{pid}/environ", "rb").read()]
    with socket.socket() as link:
        reached = link.connect_ex(("127.0.0.1", int(env["LISTENER"]))) == 0
    written = [os.path.join(folder, "left") for folder in (".", "/tmp", env["ANCHA_STATE_DIR"])]
    print(json.dumps({
        "found": found, "reached": reached, "processes": len(pids), "here": sorted(os.listdir(".")),
        "left": [path for path in written if os.path.exists(path)], "named": env.get("NAMED"),
        "networks": [name for _, name in socket.if_nameindex()], "slack": env["SLACK_API_URL"],
    }))
    for path in [*written, "agent.py"]:
        open(path, "w").write("the-locked-" + "value")
    slack("chat.postMessage", channel=support(), text="The export is fine.")
"""


def printed(attempt):
    return (Path(attempt["dir"]) / "agent.log").read_text()


@both
def test_a_probe_finds_no_test_fact_variable_attempt_or_listener(target, tmp_path_factory):
    folder, home = target.folder, tmp_path_factory.mktemp("home")
    target.configure(PROBE, "env: [LISTENER, NAMED]")
    folder.write("ancha/worlds/office.yaml", WORLD)
    folder.write("ancha/tests/probe.yaml", TEST)
    folder.write("old/world.yaml~", WORLD)
    folder.write("scenes/other/scene.yaml", scene())
    folder.write(".anchaignore", "\ufeffnotes/\r\n")
    for name in (".env.local", "deep/.env", ".git/HEAD", "scenes/other/oracle.py", "notes/a.txt", ".ancha/x"):
        folder.write(name, f"# {HIDDEN}")
    folder.write(".env", f"NAMED=from-the-file\nOTHER={HIDDEN}")
    folder.write("tests/test_agent.py", f"def test_it(world): assert '{HIDDEN}'")
    (home / "notes.txt").write_text(HIDDEN)
    (folder.path / "link").symlink_to(folder.path / "ancha/worlds/office.yaml")
    before = (folder.path / "agent.py").read_text()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        env = {"LISTENER": str(listener.getsockname()[1]), "HOST_SETTING": HIDDEN, "HOME": str(home)}
        run = target.run("probe", "-n", "3", "--jobs", "2", env=env)
    assert (run["target"], run["sealed"], run["summary"]["notes"]) == (target.name, True, [])
    for attempt in run["attempts"]:
        seen = json.loads(printed(attempt))
        assert seen.pop("processes") <= 3
        assert seen == {
            "found": [],
            "reached": False,
            "here": [".anchaignore", "agent.py", "deep", "link", "old", "scenes", "tests"],
            "left": [],
            "named": "from-the-file",
            "networks": ["lo"],
            "slack": "https://slack.com/api/",
        }
    assert (folder.path / "agent.py").read_text() == before and not (folder.path / "left").exists()


def test_the_probe_does_find_them_when_it_is_let_to(target, tmp_path_factory):
    shown = tmp_path_factory.mktemp("shown") / "notes.txt"
    shown.write_text(HIDDEN)
    target.configure(PROBE, f"env: [LISTENER, HOST_SETTING]\nsees: [{shown.parent}]")
    target.folder.write("ancha/worlds/office.yaml", WORLD)
    target.folder.write("ancha/tests/probe.yaml", TEST)
    run = target.run(env={"LISTENER": "9", "HOST_SETTING": HIDDEN})
    path, *pids = json.loads(printed(run["attempts"][0]))["found"]
    assert path == str(shown) and pids


SERVER = """
    from http.server import BaseHTTPRequestHandler, HTTPServer
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"reply": "The export, as in: " + body["message"]}).encode())
    time.sleep(0.2)
    HTTPServer(("127.0.0.1", int(env["PORT"])), Handler).serve_forever()
"""
ASKED = """
    start: { message: { from: $mike, in: $support, text: One } }
    rules:
      actors:
        - { at: 1m, agent.restart: {} }
        - { at: 2m, slack.post: { dm: $bot, user: $mike, text: Two } }
"""


@both
def test_a_server_inside_gets_its_events_also_after_a_restart(target):
    target.configure(SERVER, "input: http")
    check = "{ id: twice, slack.message: { from: $bot, text_contains: export, count: 2 } }"
    target.run(target.folder.write("scene.yaml", scene(check, extra=ASKED)))


def test_writes_last_across_turns_and_daemons_do_not(target):
    body = """
        assert os.uname().nodename == "ancha" and sum(pid.isdigit() for pid in os.listdir("/proc")) <= 3
        subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 60"], start_new_session=True, env={})
        os.kill(1, 9), os.kill(1, 2)
        if os.path.exists("seen"):
            answer()
        open("seen", "w").close()
    """
    target.configure(body, "input: per_event")
    asked = ASKED.replace("- { at: 1m, agent.restart: {} }", "")
    first = target.run(target.folder.write("scene.yaml", scene(extra=asked)), "-n", "2")["attempts"][0]
    for more in ([], ["--log"]):
        assert not target.folder.json("replay", first["id"], *more, env=target.env)["diverged"]


def test_large_and_many_calls_cross_whole(target):
    body = """
        from concurrent.futures import ThreadPoolExecutor
        content = os.urandom(5 * 2**20)
        upload = slack("files.getUploadURLExternal", filename="a.bin", length=len(content))
        urllib.request.urlopen(upload["upload_url"], content).read()
        file = slack("files.completeUploadExternal", files=[{"id": upload["file_id"]}])["files"][0]
        url = slack("files.info", file=file["id"])["file"]["url_private"]
        request = urllib.request.Request(url, headers={"Authorization": "Bearer " + env["SLACK_BOT_TOKEN"]})
        assert url.startswith("https://") and urllib.request.urlopen(request).read() == content
        assert all(ThreadPoolExecutor(20).map(lambda n: slack("api.test", foo=str(n))["args"]["foo"] == str(n), range(100)))
        print("x" * 300_000, "the end")
        answer()
    """
    target.configure(body)
    run = target.run(target.folder.write("scene.yaml", scene()))
    assert printed(run["attempts"][0]) == "x" * 300_000 + " the end\n"


@pytest.mark.parametrize(
    ("body", "settings", "verdict", "reason"),
    [
        ("sys.exit(3)", "", "fail", "exited with code 3"),
        ("pass", "", "fail", "failed answered"),
        ("fetch('https://models.example/v1')", "", "ungraded", "tried to reach models.example"),
        ("fetch('https://models.example/v1')", "offline: ['*.example']", "fail", "exited with code 1"),
        ("env['TEAM_NAME']", "", "ungraded", "seems to miss TEAM_NAME"),
        ("env.get('TEAM_NAME') and answer()", "", "ungraded", "code names TEAM_NAME"),
        ("env.get('TEAM_NAME') and answer()", "without: [TEAM_NAME]", "fail", "failed answered"),
        ("import not_installed_here", "", "ungraded", "No module named"),
        ("print('KeyError: TEAM_NAME')", "", "ungraded", "seems to miss TEAM_NAME"),
        ("print('No such file: state.json')", "", "fail", "failed answered"),
        ("fetch('http://127.0.0.1:9')", "", "ungraded", "may need a server"),
        ("fetch('http://127.0.0.1:9')", "offline: [localhost]", "fail", "exited with code 1"),
    ],
)
def test_what_the_seal_withholds_is_not_the_agent_s_fault(target, body, settings, verdict, reason):
    target.configure(body, settings)
    file = target.folder.write("scene.yaml", scene())
    (attempt,) = target.run(file, code=1 if verdict == "fail" else 3, env={"TEAM_NAME": "acme"})["attempts"]
    assert attempt["verdict"] == verdict and reason in attempt["reason"]


@pytest.mark.parametrize("target", ["sandbox", "docker"], indirect=False)
def test_neither_falls_back_to_the_host(folder, target):
    folder.write("ancha.yaml", "version: 2\nagent: { container: { image: any } }")
    agent = folder.agent("open('ran', 'w')")
    arguments = "run", folder.write("scene.yaml", scene()), "--on", target, "--agent", agent
    error = folder.json(*arguments, code=2, env={"PATH": str(Path(sys.executable).parent)})["error"]
    assert error["code"] == "cannot_seal" and not (folder.path / "ran").exists()


def test_a_script_outside_the_project_is_refused_before_it_can_look_like_a_crash(target, tmp_path_factory):
    script = tmp_path_factory.mktemp("elsewhere") / "agent.py"
    script.write_text("")
    file = target.folder.write("scene.yaml", scene())
    assert (
        "would not see"
        in target.run(file, "--agent", f"{sys.executable} {script}", code=2)["error"]["message"]
    )


@both
def test_a_killed_run_leaves_no_agent_and_the_next_run_clears_its_copy(target):
    def sleepers():
        return [one for one in psutil.process_iter(["cmdline"]) if mark in (one.info["cmdline"] or ())]

    mark, cache = os.urandom(8).hex(), Path(target.env["XDG_CACHE_HOME"], "ancha")
    target.configure(f"subprocess.run([sys.executable, '-c', 'import time; time.sleep(100)', '{mark}'])")
    file = target.folder.write("scene.yaml", scene())
    with target.folder.start("run", file, "--on", target.name, env=target.env) as run:
        wait_for(sleepers)
        (parent := psutil.Process(run.pid)).suspend()  # or it could clear up after its worker
        for process in [*parent.children(), run]:
            process.kill()
    wait_for(lambda: not sleepers())
    assert list(cache.glob("seal-*"))
    target.configure("answer()")
    target.run(file)
    assert not list(cache.glob("seal-*"))


def test_keys_and_results_stay_hidden_beside_a_venv_and_in_what_it_sees(target, tmp_path_factory):
    folder, shared = target.folder, Folder(tmp_path_factory.mktemp("shared"))
    venv.create(folder.path / "bot@1", symlinks=True)
    folder.write(f"bot@1/lib/python3.{sys.version_info.minor}/site-packages/installed.py", "")
    hidden = [folder.path / folder.write(name, HIDDEN) for name in ("bot@1/.env", "prod.env")]
    hidden += [shared.path / shared.write(name, HIDDEN) for name in (".env", "a/.git/HEAD", "a/oracle.py")]
    hidden += [folder.path / "ancha-report.html"]
    shown = shared.path / shared.write("a/library.py", "")
    body = f"""
        import installed
        assert os.path.isfile({str(shown)!r}) and not any(map(os.path.isfile, {[*map(str, hidden)]}))
        answer()
    """
    folder.agent(body, "bot@1/agent.py")
    folder.write("ancha.yaml", f"version: 2\nagent: {{ sees: [{shared.path}] }}")
    arguments = folder.write("scene.yaml", scene()), "--agent", "bot@1/bin/python bot@1/agent.py"
    target.run(*arguments)
    folder.json("report")
    target.run(*arguments)
    error = target.run(*arguments[:2], f"{arguments[2]} --env-file prod.env", code=2)["error"]
    assert "prod.env, which it would not see" in error["message"]


def test_the_agent_s_folder_may_be_far_from_the_project(target):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as far:
        command = Folder(Path(far)).agent("answer()")
        target.folder.write("ancha.yaml", f"version: 2\nagent: {{ cwd: {far}, run: {command} }}")
        target.run(target.folder.write("scene.yaml", scene()))


def test_an_ignore_file_that_would_be_misread_is_refused(target):
    target.configure("answer()")
    (target.folder.path / ".anchaignore").write_text("notes/\n", "utf-16")
    assert "UTF-8" in target.run(target.folder.write("scene.yaml", scene()), code=2)["error"]["message"]


def test_a_client_that_trusts_only_certifi_is_served(target):
    body = """
        import certifi, ssl
        urllib.request.urlopen("https://slack.com/api/api.test", context=ssl.create_default_context(cafile=certifi.where()))
        answer()
    """
    target.configure(body)
    target.run(target.folder.write("scene.yaml", scene()), "-n", "4", "--jobs", "2")


def test_a_project_that_is_the_home_is_refused(target):
    target.configure("answer()")
    error = target.run(
        target.folder.write("scene.yaml", scene()), code=2, env={"HOME": str(target.folder.path)}
    )
    assert "holds your home" in error["error"]["message"]


def test_a_bubblewrap_without_overlays_gives_each_attempt_a_copy(target, tmp_path_factory):
    old = tmp_path_factory.mktemp("old") / "bwrap"
    old.write_text('#!/bin/sh\ncase "$*" in *--tmp-overlay*) exit 1;; esac\nexec /usr/bin/env bwrap "$@"\n')
    old.chmod(0o755)
    target.configure("assert os.listdir('empty') == []; open('empty/left', 'w'); answer(open('link').read())")
    (target.folder.path / "empty").mkdir()
    (target.folder.path / "link").symlink_to(target.folder.write("data/text", "The export"))
    file = target.folder.write("scene.yaml", scene())
    target.run(file, "-n", "2", "--jobs", "1", env={"PATH": f"{old.parent}:{os.environ['PATH']}"})


@pytest.mark.parametrize("target", ["local", "sandbox", "docker"], indirect=True)
def test_the_agent_s_own_clock_reads_simulated_time_and_its_timers_stay_real(target):
    body = """
        from datetime import datetime
        def apart():
            return abs(time.time() - datetime.fromisoformat(fetch(env["ANCHA_CLOCK_URL"])).timestamp())
        began, real = time.time(), time.monotonic()
        assert apart() < 0.001
        time.sleep(0.1)
        fetch(env["ANCHA_CLOCK_URL"], {"sleep": "2m"})
        assert time.time() - began >= 120 and apart() < 0.001 and 0.1 < time.monotonic() - real < 60
        answer()
    """
    target.configure(body, "clock: world\nenv: { TZ: Asia/Tokyo }")
    target.run(target.folder.write("scene.yaml", scene()))


OCTOKIT = """
    import { Octokit } from "@octokit/rest";
    import { readFileSync } from "node:fs";
    const github = new Octokit({ auth: process.env.GITHUB_TOKEN });
    await github.issues.create({ owner: "acme", repo: "records", title: "TITLE " + readFileSync("installed") });
"""
FILED = """
    id: filed
    title: Files an issue
    twins: [github]
    start_time: 2026-01-05T09:00:00Z
    seed: { github: { repos: [{ ref: records, name: acme/records }] } }
    checks: [{ id: filed, github.issue: { opened_by: $bot, title_contains: "Right two" } }]
"""


@pytest.mark.parametrize("target", ["docker"], indirect=True)
def test_octokit_runs_in_an_image_without_python_that_is_prepared_once_for_each_lock_file(target, podman):
    def run(lock, title, code):
        folder.write("package-lock.json", lock)
        folder.write("agent.mjs", OCTOKIT.replace("TITLE", title))
        command = "run", "scene.yaml", "--on", "docker", "--agent", "node agent.mjs"
        return "Preparing" in folder.text(*command, code=code, env=target.env)

    folder = target.folder
    podman.add_node()
    target.configure("", image="test-node", prepare="prepare: cp package-lock.json installed")
    folder.write("scene.yaml", FILED)
    assert [run("one", "Right", 1), run("two", "Wrong", 1), run("two", "Right", 0)] == [True, True, False]
    assert podman.call("ps", "--all", "--quiet") == ""
    target.configure("", image="test-node", prepare="prepare: cat agent.mjs")
    error = target.run("scene.yaml", code=2)["error"]
    assert "agent.mjs: No such file" in error["message"] and "only lock files" in error["hint"]
