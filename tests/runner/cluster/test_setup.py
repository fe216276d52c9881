"""Starting a cluster as the manual says, and the clusters that are refused."""

import os
import re
import signal
import subprocess
import sys

import pytest

import ancha
from ancha.runner.cluster import link
from ancha.runner.lacking import lacks
from benchmarks.cluster import Loopback
from tests.programs import need, offline
from tests.support import ROOT, own_port, scene, wait_for

KEY = "sk-test-0123456789abcdefghij"


@pytest.fixture
def project(folder):
    folder.write("scenes/reply/scene.yaml", scene())
    agent = folder.agent("answer()\nassert env['OWN_TOKEN'].endswith('ghij')")
    folder.write("ancha.yaml", f"version: 2\nagent: {{ run: {agent}, env: [OWN_TOKEN] }}")
    return folder


@pytest.fixture
def port():
    with own_port() as number:
        yield str(number)


def refusal(**options):
    with pytest.raises(ancha.AnchaError) as raised:
        ancha.run(**options)
    assert not os.path.exists(".ancha/runs")
    return raised.value.problems[0]


def test_the_manual_s_cluster_runs_over_tls(project, port, tmp_path_factory):
    need("openssl")
    home = tmp_path_factory.mktemp("home")
    make, settings, commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.S)
    scheduler, worker, run = commands.replace("8786", port).replace("1000", "2").splitlines()
    env = os.environ | {"HOME": str(home), "HOST": "127.0.0.1", "SCHEDULER": "127.0.0.1", "TMPDIR": str(home)}
    subprocess.run(["sh", "-ec", make], env=env, check=True, capture_output=True)
    with (log := home / "log").open("w") as file:
        options = {"env": env, "cwd": home, "stderr": file, "start_new_session": True}
        servers = [
            subprocess.Popen(["sh", "-c", f"{settings}exec {line}"], **options)
            for line in (scheduler, worker)
        ]
    try:
        wait_for(lambda: "Registered to" in log.read_text())
        done = subprocess.run(["sh", "-c", settings + run], env=env | {"OWN_TOKEN": KEY}, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert f"tls://127.0.0.1:{port}" in log.read_text()
        assert project.json("runs", "latest")["summary"]["passed"] == 2
    finally:
        for server in servers:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def test_a_cluster_without_workers_or_with_another_version_is_refused(project, tmp_path_factory, monkeypatch):
    monkeypatch.setattr("ancha.runner.cluster.fleet._FIRST_WORKER_S", 0)
    cluster = Loopback(folder := tmp_path_factory.mktemp("cluster"))
    try:
        assert refusal(scheduler=cluster.address).code == "no_workers"
        (folder / "ancha.py").write_text("__version__ = '0.0.1'")
        cluster.add({"PYTHONPATH": str(folder)})
        problem = refusal(scheduler=cluster.address)
        assert problem.code == "other_version"
        assert re.match(r"the worker \S+ has Ancha 0\.0\.1", problem.message)
    finally:
        cluster.close()


def test_a_scheduler_that_cannot_be_used_is_a_clear_error(project, port, monkeypatch):
    monkeypatch.setattr(link, "CONNECT_S", 0.2)
    address = f"127.0.0.1:{port}"
    assert refusal(scheduler=address).code == "no_scheduler"
    assert refusal(scheduler=f"tls://{address}").code == "no_certificate"
    assert refusal(scheduler=address, agent=lambda env: None).code == "invalid_agent"
    for bad in ("", "127.0.0.1", "http://127.0.0.1:1", "127.0.0.1:port", "tcp://[::1:1"):
        assert refusal(scheduler=bad).code == "invalid_option"
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install 'ancha[cluster]'" in refusal(scheduler=address).hint


def test_a_key_is_never_sent_in_the_clear_beyond_loopback(project):
    words = "explore", "--scheduler", "tcp://192.0.2.1:8786", "--json"
    out = offline(project, *words, code=2, env={"OWN_TOKEN": KEY})
    assert "unencrypted_cluster" in out and "OWN_TOKEN" in out and KEY not in out
    out = offline(project, *words, "--agent", f"API_KEY={KEY} true", code=2)
    assert "unencrypted_cluster" in out and KEY not in out


def test_which_addresses_are_private():
    private = ["tls://10.0.0.1:1", "tcp://127.0.0.2:1", "tcp://[::1]:1", "tcp://localhost:1"]
    others = ["tcp://10.0.0.1:1", "tcp://0.0.0.0:1", "tcp://127.0.0.1.example:1", "ws://localhost.example:1"]
    assert [*filter(link.is_private, private + others)] == private


@pytest.mark.parametrize(
    ("output", "crashed", "spoils"),
    [
        ("Error: Cannot find module 'x'", True, ["all"]),
        ("skipping: No module named 'x'", False, ["absence"]),
        ("FileNotFoundError: No such file or directory", True, ["all"]),
        ("no cache yet: No such file or directory", False, []),
        ("TEAM_NAME is not set", False, ["absence"]),
        ("ZeroDivisionError: division by zero", True, []),
    ],
)
def test_only_what_a_worker_may_lack_excuses_an_agent(output, crashed, spoils):
    assert [flaw[0] for flaw in lacks(output, crashed, ["TEAM_NAME"])] == spoils
