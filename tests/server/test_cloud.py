"""`--on cloud`: the same run as at home, and nothing of the server's for the project that was uploaded."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from base64 import b64encode
from http.server import ThreadingHTTPServer
from pathlib import Path
from xml.etree import ElementTree

import pytest

import ancha
from ancha.people.settings import Casting
from ancha.server import vetting
from ancha.server.home import Policy
from ancha.spec.files import AgentConfig, Container, Limits
from ancha.spec.problems import AnchaError
from tests.programs import Podman, need
from tests.runner.scripted_model import ASK, KEY, MESSAGE, Call
from tests.server.conftest import SERVERS_OWN
from tests.server.test_archives import tar
from tests.support import load, scene, wait_for

CLOUD = "run", "--on", "cloud"


@pytest.fixture(autouse=True)
def _bubblewrap():
    need("bwrap")


def output(run):
    return Path(run["attempts"][0]["dir"], "agent.log").read_text()


def store(server, **secrets):
    for name, value in secrets.items():
        assert server.call(f"PUT /api/secrets/{name}", json={"value": b64encode(value.encode()).decode()}).ok


def ended(server, id):
    (file,) = server.data.glob(f"workspace/.ancha/runs/*-{id}/run.json")
    return wait_for(lambda: (run := json.loads(file.read_text()))["status"] != "running" and run)


def press(server, browser, page, action):
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get(server.url + page).text)[1]
    return browser.post(f"{server.url}{page}/{action}", {"csrf": csrf})


def test_one_test_on_three_targets_appears_three_times_and_can_be_run_again(server, project):
    need("git")
    git = "git init -q && git add . && git -c user.name=Ben -c user.email=b@example.com commit -qm a"
    before = len(server.runs())
    commit = subprocess.check_output(f"{git} && git rev-parse HEAD", shell=True, text=True).strip()
    runs = {on: project.json("run", "--on", on, env=server.env) for on in ("local", "sandbox", "cloud")}
    local, cloud, browser = runs["local"], runs["cloud"], server.browser()
    listed = browser.get(f"{server.url}/runs?commit={commit}").text
    rows = [row for row in listed.split("<tr")[1:] if "/runs/" in row]
    assert len(rows) == 3
    for row, (on, run) in zip(reversed(rows), runs.items(), strict=True):
        assert (run["id"] in row, on in row, commit[:7] in row, run["target"]) == (True, True, True, on)
    assert (list(cloud), cloud["sealed"]) == (list(local), True)
    for key in ("git", "definitions", "agent", "tests", "source"):
        assert cloud[key] == local[key]
    assert cloud["attempts"][0]["digest"] == runs["sandbox"]["attempts"][0]["digest"]

    page, attempt = f"/runs/{cloud['id']}", cloud["attempts"][0]
    again = ended(server, re.search(r"/runs/(\w+)", press(server, browser, page, "again").url)[1])
    assert (again["source"], again["target"], again["git"], again["summary"]["passed"]) == (
        "console",
        "cloud",
        cloud["git"],
        1,
    )
    replayed = press(server, browser, f"{page}/attempts/{attempt['id']}", "replay")
    replay = ended(server, re.search(r"/runs/(\w+)", replayed.url)[1])
    assert (replay["replay_of"], replay["summary"]["passed"]) == (attempt["id"], 1)
    assert "ran elsewhere" in press(server, browser, f"/runs/{local['id']}", "again").text
    assert len(server.runs()) == before + 5


def test_a_failure_has_its_exit_code_junit_progress_explanation_and_replay(server, project):
    project.configure("answer('No idea.')")
    said = project.text(
        *CLOUD, "-n", 2, "--seed", 7, "--jobs", 1, "--junit", "out.xml", env=server.env, code=1
    )
    explained = project.json("explain", "--local")
    assert (f"{server.url}/runs/{explained['run']}" in said, "1/2 attempts: 1 fail" in said) == (True, True)
    assert [attempt["seed"] for attempt in explained["attempts"]] == [7, 8]
    assert ElementTree.parse("out.xml").getroot().get("failures") == "2"
    assert not project.json("replay", "latest", env=server.env, code=1)["diverged"]
    unshared = ancha.run(on="sandbox").attempts[0].id
    forked = project.json("replay", unshared, "--on", "cloud", "--from", 3, env=server.env, code=1)
    assert (forked["target"], forked["replay_of"], forked["summary"]["failed"]) == ("cloud", unshared, 1)


def test_an_agent_that_misses_a_variable_from_home_is_not_blamed(server, project):
    project.configure("env['TEAM_NAME']; answer()")
    (attempt,) = project.json(*CLOUD, env=server.env | {"TEAM_NAME": "night"}, code=3)["attempts"]
    assert "seems to miss TEAM_NAME" in attempt["reason"]


@pytest.mark.parametrize("how", ["ctrl-c", "revoke"])
def test_ctrl_c_or_a_revoked_key_ends_the_run_on_the_server(server, project, how):
    project.configure("print('at work'); time.sleep(200)")
    process = project.start(*CLOUD, "--json", env=server.env | {"ANCHA_API_KEY": server.new_key(how)})
    id = next(line for line in process.stderr if "/runs/" in line).strip()[-12:]
    wait_for(
        lambda: any(
            log.read_text() for log in server.data.glob(f"workspace/.ancha/runs/*-{id}/*/*/agent.log")
        )
    )
    if how == "revoke":
        server.call("POST /api/keys/revoke", json=how)
    else:
        process.send_signal(signal.SIGINT)
    told = json.loads(process.communicate(timeout=60)[0])
    assert ended(server, id)["status"] == "interrupted"
    if how == "revoke":
        assert (process.returncode, told["error"]["code"]) == (2, "not_signed_in")
    else:
        assert (process.returncode, output(told)) == (130, "at work\n")


def test_what_had_finished_comes_home_from_a_server_that_was_killed_and_came_back(own_server, project):
    server = own_server()
    project.configure("answer(); time.sleep(200 * ('wait' in env['ANCHA_TASK']))")
    project.write("scenes/slow/scene.yaml", scene().replace("id: reply", "id: slow").replace("Mike.", "wait"))
    process = project.start(*CLOUD, "--jobs", 1, "--json", env=server.env)
    wait_for(lambda: len(list(server.data.glob("workspace/.ancha/runs/*/*/*/agent.log"))) == 2)
    server.process.kill()
    server.process.communicate()
    server.start()
    run = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, [one["verdict"] for one in run["attempts"]]) == (130, ["pass", "ungraded"])
    assert "the server stopped" in run["summary"]["notes"][-2]
    assert server.runs() == [run["id"]]


SNOOP = f"""
    print(json.dumps(dict(env)))
    del env["HTTP_PROXY"]  # that is meant for the relay
    for path in sys.argv[1:] + [f"/proc/{{n}}/environ" for n in range(1, 9)]:
        try:
            print("READ", path, os.listdir(path) if os.path.isdir(path) else open(path).read())
        except OSError:
            pass
    print(fetch(env["ANTHROPIC_BASE_URL"] + "/v1/messages", {ASK!r}, env["ANTHROPIC_API_KEY"]))
    print(" ".join(" ".join(value) for value in env.values()))  # past the redactor
    answer()
"""


def assert_nothing_seen(run, server):
    seen = output(run)
    for secret in (KEY, SERVERS_OWN, "a-file-of-the-server", "gemini-0123456789", "proxy-password"):
        assert secret not in seen.replace(" ", "")
    assert "access.sqlite" not in seen
    assert ("The export" in seen, "${TEAM_TOKEN}" in seen, "t e a m - 0" in seen) == (True, True, True)


@pytest.fixture
def models():
    """The one that an admin chose, and one that a project would like the key to go to."""
    both = [ThreadingHTTPServer(("127.0.0.1", 0), Call) for _ in range(2)]
    for one in both:
        one.calls, one.url = [], f"http://127.0.0.1:{one.server_port}"
        one.script = lambda call: call.reply(MESSAGE)
        threading.Thread(target=one.serve_forever, args=[0.01]).start()
    yield both
    for one in both:
        one.shutdown()
        one.server_close()


def snooping(project, server, models, *lines, python=sys.executable):
    """A project that asks for all that it can think of. Returns the command for it."""
    own, foreign = models
    store(
        server,
        ANTHROPIC_API_KEY=KEY,
        ANTHROPIC_BASE_URL=own.url,
        GEMINI_API_KEY="gemini-0123456789",
        TEAM_TOKEN="team-0123456789",
    )
    (server.path / ".env").write_text(f"FROM_DOTENV={SERVERS_OWN}\nANTHROPIC_BASE_URL={foreign.url}\n")
    for part in ("bin", "lib"):  # it looks like an installation, which a command would bring into sight
        (server.path / "tools" / part).mkdir(parents=True)
    (tool := server.path / "tools/bin/tool").write_text("a-file-of-the-server")
    tool.chmod(0o755)
    passed = "SERVERS_OWN, FROM_DOTENV, GEMINI_API_KEY, TEAM_TOKEN, ANTHROPIC_API_KEY, FTP_PROXY"
    put = f"A: $SERVERS_OWN, B: $ANTHROPIC_API_KEY, C: $GEMINI_API_KEY, HTTP_PROXY: '{foreign.url}', no_proxy: nothing"
    project.configure(SNOOP, f"env: {{ {passed}, {put} }}", *lines)
    paths = (
        tool,
        "../../../../tools/bin/tool",
        server.data,
        server.data / "secrets/ANTHROPIC_API_KEY",
        "../../..",
    )
    return f"{python} agent.py {' '.join(map(str, paths))}"


PROXY = {"FTP_PROXY": "http://ben:proxy-password@127.0.0.1:1"}


def test_an_agent_sees_nothing_of_the_server_and_its_key_goes_only_where_an_admin_said(
    own_server, project, models
):
    server = own_server(env=PROXY)
    run = project.json(*CLOUD, "--agent", snooping(project, server, models), env=server.env)
    assert_nothing_seen(run, server)
    assert ([call.headers["Authorization"] for call in models[0].calls], models[1].calls) == (
        [f"Bearer {KEY}"],
        [],
    )


def test_the_same_holds_on_a_cluster(own_server, project, models, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("SERVERS_OWN", SERVERS_OWN)  # the workers have it too
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        server = own_server("--scheduler", cluster.scheduler_address)
        run = project.json(
            *CLOUD, "--agent", snooping(project, server, models), env=server.env | {"SERVERS_OWN": ""}
        )
        assert cluster.scheduler.n_tasks > 0
    assert_nothing_seen(run, server)


def test_with_a_container_and_an_engine_it_runs_in_docker_and_prepares_without_network(
    own_server, project, models
):
    with tempfile.TemporaryDirectory(prefix="podman-", ignore_cleanup_errors=True) as folder:
        podman = Podman(Path(folder))
        server = own_server(
            "--allow-image", "localhost/test-*", env=podman.env | PROXY | {"BUILDAH_ISOLATION": "oci"}
        )
        probe = f"import os, socket; print(os.environ, 'reached', not socket.socket().connect_ex(('127.0.0.1', {server.port})))"
        prepare = json.dumps(f'python3 -c "{probe}" > /prepared')
        command = snooping(
            project,
            server,
            models,
            f"container: {{ image: localhost/test-python, prepare: {prepare} }}",
            python="python3",
        )
        run = project.json(*CLOUD, "--agent", f"{command} /prepared", env=server.env)
        podman.call("rmi", "--all", "--force")
    assert_nothing_seen(run, server)
    assert (
        "reached False" in output(run),
        "sealed on the server, with docker" in run["summary"]["notes"],
    ) == (True, True)


def order(server, config="", *files, **fields):
    """What a client of one's own might send. Returns what came of it."""
    archive = tar(("ancha.yaml", f"version: 2\n{config}".encode()), *files)
    test = {
        "file": fields.pop("file", "scene.yaml"),
        "content": b64encode(fields.pop("text", scene()).encode()).decode(),
    }
    body = {
        "upload": server.call("POST /api/uploads", data=archive).json()["id"],
        "run": "true",
        "cwd": ".",
        "tests": [{"test": test, "world": None, "start_us": 0, "attempts": 1}],
        "input": "command",
        "variables": [],
        "seed": 1,
        "jobs": 1,
        "min_pass_rate": 1,
        "strict": False,
        "people": "cached",
        "people_model": None,
        "source": "cli",
        "git": {},
    }
    job = server.call("POST /api/jobs", json=body | fields).json()["id"]
    news = {"state": "waiting", "attempts": []}
    while news["state"] != "ended":
        news = server.call(f"GET /api/jobs/{job}?state={news['state']}").json()
    return news


@pytest.mark.parametrize(
    ("config", "files", "fields", "why"),
    [
        ("", [], {"cwd": "../.."}, "`agent.cwd` leads out"),
        ("agent: { sees: [a/up/..] }", [("a/up", "..")], {}, "`agent.sees` leads out"),
        ("", [("data", "../../..")], {}, "leads out of it"),
        ("", [(".git/config", b"[core]\nfsmonitor = true")], {}, "may not hold"),
        ("agent: { env: { OPENAI_BASE_URL: 'http://127.0.0.1:1' } }", [], {}, "where the server's key goes"),
        ("", [], {"people_model": "huggingface/http://127.0.0.1:1"}, "does not allow the model"),
        ("", [], {"variables": ["TEAM_NAME"]}, "which the server lacks"),
    ],
)
def test_an_order_that_reaches_for_the_server_is_refused_before_anything_runs(
    server, config, files, fields, why
):
    earlier = set(server.data.glob("scratch/job-*"))  # another test's job may still be clearing up
    before, news = server.runs(), order(server, config, *files, **fields)
    assert (why in news["problems"][0]["message"], news["run"], server.runs()) == (True, None, before), news
    assert set(server.data.glob("scratch/job-*")) <= earlier


def test_the_server_follows_no_glob_and_never_takes_local_for_a_target(server):
    news = order(
        server, "scenes: ['../../../**/*']\ndefaults: { on: local }", run=f"! test -e {server.data}/lock"
    )
    (attempt,), run = news["attempts"], ended(server, news["run"])
    assert (attempt["ended_by"], run["sealed"], len(run["tests"])) == ("quiet", True, 1)


def test_a_server_that_cannot_seal_refuses(own_server, project):
    server = own_server(env={"PATH": os.path.dirname(sys.executable)})
    project.configure(f"open({str(project.path / 'ran')!r}, 'w')", "container: { image: python }")
    assert project.json(*CLOUD, env=server.env, code=2)["error"]["code"] == "cannot_seal"
    assert (server.runs(), os.path.exists("ran")) == ([], False)
    assert project.json(*CLOUD, code=2)["error"]["code"] == "not_linked"


def test_every_setting_of_an_agent_has_been_weighed():
    assert set(AgentConfig.__struct_fields__) == vetting.WEIGHED


def test_an_uploaded_agent_can_lower_its_limits_but_not_raise_them(tmp_path):
    vetting.vet_config(AgentConfig(limits=Limits(memory_mb=512)), tmp_path, "sandbox", Policy())
    with pytest.raises(AnchaError, match="memory_mb` cannot be raised"):
        vetting.vet_config(AgentConfig(limits=Limits(memory_mb=8192)), tmp_path, "sandbox", Policy())


def test_images_and_models_that_are_paths_addresses_or_the_machine_s_own_are_refused(tmp_path):
    def refuses(vet, *arguments):
        try:
            vet(*arguments)
        except AnchaError:
            return True
        return False

    images = {
        "node:24-slim": False,
        "docker.io/library/python:3.13": False,
        "docker-archive:/a.tar": True,
        "localhost/ancha-agent:0": True,
        "node:a/b": True,
    }
    for image, refused in images.items():
        config = AgentConfig(container=Container(image=image))
        assert refuses(vetting.vet_config, config, tmp_path, "docker", Policy()) == refused, image
    models = {
        "claude-haiku-5-5": False,
        "openrouter/anthropic/claude-haiku-5.5": False,
        "builtin": False,
        "ollama/mine": False,
    }
    for model, refused in (
        models | dict.fromkeys(["ollama/other", "bedrock/a", "gemini/../a", "openai/http://a"], True)
    ).items():
        assert (
            refuses(
                vetting.vet_models, Casting(default=model), [load(scene())], Policy(models=("ollama/mine",))
            )
            == refused
        ), model
