"""Runs on a loopback Dask cluster, whose workers are processes with folders of their own."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import msgspec
import psutil
import pytest
from msgspec.structs import replace

import ancha
from ancha.runner.agent import Guest
from ancha.spec.project import Project
from ancha.twins.registry import find_tool
from ancha.workspace.running import Options, Prepared, choose_agent
from ancha.workspace.store import Workspace
from benchmarks.cluster import Loopback
from tests.people.language.worlds import world
from tests.people.scripted import scripted
from tests.programs import need
from tests.support import PRELUDE, scene, wait_for

KEY = "sk-test-0123456789abcdefghij"
SETTINGS = {"DASK_LOGGING__DISTRIBUTED": "debug", "OF_THE_WORKER": "1"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Loopback(tmp_path_factory.mktemp("cluster"), SETTINGS)
    try:
        started.add({}, {})
        yield started
    finally:
        started.close()


@pytest.fixture
def marks(tmp_path_factory):
    """Where agents note that they have started, outside the project."""
    return tmp_path_factory.mktemp("marks")


def arguments(cluster, agent, *more):
    return "run", "scene.yaml", "--agent", agent, "--scheduler", cluster.address, *more


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def hanging(folder, marks):
    """An agent that waits until the file `go` is there."""
    folder.write("scene.yaml", scene())
    return folder.agent(f"""
        answer()
        open(f"{marks}/{{os.getpid()}}", "w").close()
        while not os.path.exists("{marks}/go"):
            time.sleep(0.02)
    """)


def started(marks, count):
    wait_for(lambda: len(os.listdir(marks)) >= count)
    return [int(name) for name in os.listdir(marks)]


def is_clean(cluster):
    living = [worker for worker in cluster.workers if worker.poll() is None]
    folders = [cluster.folder / f"worker-{cluster.workers.index(worker)}" for worker in living]
    # Workers are removing these folders meanwhile, which os.walk allows for and Path.rglob does not.
    names = (name for folder in folders for _, inner, files in os.walk(folder) for name in inner + files)
    busy = any(psutil.Process(worker.pid).children() for worker in living)
    return not busy and not any(name.startswith("ancha-") for name in names)


def test_a_killed_worker_loses_and_duplicates_nothing_and_the_digests_are_a_local_run_s(
    folder, cluster, marks
):
    agent = hanging(folder, marks)
    process = folder.start(*arguments(cluster, agent, "-n", "6", "--json"))
    agents, doomed = started(marks, 2), cluster.workers[1]
    (orphan,) = [child.pid for child in psutil.Process(doomed.pid).children(True) if child.pid in agents]
    os.kill(doomed.pid, signal.SIGKILL)
    doomed.wait()
    wait_for(lambda: not is_alive(orphan))
    cluster.add({})
    started(marks, 3)  # a worker that joins is sent the run
    (marks / "go").touch()
    out, err = process.communicate(timeout=120)
    run = json.loads(out)
    assert (process.returncode, "Traceback" in err) == (0, False), err
    assert "1 attempt lost a worker, and had to start again" in run["summary"]["notes"]
    assert sorted(os.listdir(Path(run["dir"], "attempts"))) == sorted(one["id"] for one in run["attempts"])
    assert len(os.listdir(marks)) == 6 + 1 + 1  # the attempts, the start that was lost, and `go`
    assert folder.json("runs", run["id"])["attempts"] == run["attempts"]

    local = msgspec.to_builtins(ancha.run("scene.yaml", agent=agent, attempts=6, jobs=1))

    def facts(one):
        return one["seed"], one["verdict"], one["digest"], sorted(os.listdir(one["dir"]))

    assert [*map(facts, run["attempts"])] == [*map(facts, local["attempts"])]
    assert len({one["digest"] for one in run["attempts"]}) == 6
    wait_for(lambda: is_clean(cluster))


def test_only_the_agent_s_files_and_the_named_variables_travel_and_no_key_is_logged(folder, cluster):
    folder.write("scene.yaml", scene())
    folder.write("ancha.yaml", "version: 2\nagent: { env: { OWN_TOKEN: null, MODE: 'very $SPEED' } }")
    folder.write(".env", "FILED=1\nOPENAI_API_KEY=sk-from-the-file-0123456789")
    folder.write("lib/words.txt", "The export is ready.")
    agent = folder.agent("""
        answer(open("lib/words.txt").read())
        names = "OWN_TOKEN", "MODE", "OPENAI_API_KEY", "UNNAMED", "FILED", "ANTHROPIC_API_KEY", "DASK_LOGGING__DISTRIBUTED"
        print(json.dumps([os.getcwd(), sorted(os.listdir()), {name: env[name] for name in names if name in env}]))
    """)
    env = {
        "OWN_TOKEN": KEY,
        "SPEED": "fast",
        "UNNAMED": "1",
        "ANTHROPIC_API_KEY": "sk-ant-only-for-people-01",
    }
    run = folder.json(*arguments(cluster, agent), env=env)
    cwd, files, given = json.loads(Path(run["attempts"][0]["dir"], "agent.log").read_text())
    assert Path(cwd).is_relative_to(cluster.folder)
    assert files == ["agent.py", "lib"]
    assert given == {"OWN_TOKEN": "${OWN_TOKEN}", "MODE": "very fast", "OPENAI_API_KEY": "${OPENAI_API_KEY}"}
    assert any("the agent had no FILED;" in note for note in run["summary"]["notes"])
    logs = cluster.logs()
    assert "DEBUG" in logs and "ancha-attempt-" in logs
    assert KEY not in logs and "sk-from-the-file" not in logs


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (
            "no-such-python agent.py",
            "cannot run the agent: the agent's program `no-such-python` was not found",
        ),
        (f"{sys.executable} -c 'import only_at_home'", "No module named 'only_at_home'"),
        ("""sh -c 'echo ${HOME_ONLY:?}'""", "seems to miss HOME_ONLY, which was not sent"),
    ],
    ids=["interpreter", "package", "variable"],
)
def test_what_a_worker_lacks_is_ungraded(folder, cluster, command, reason):
    folder.write("scene.yaml", scene())
    run = folder.json(*arguments(cluster, command), code=3, env={"HOME_ONLY": "1"})
    (attempt,) = Workspace(folder.path / ".ancha").find_run(run["id"]).attempts
    assert attempt.verdict == "ungraded" and reason in attempt.reason


def test_a_seal_is_prepared_on_the_worker_and_never_falls_back(folder, cluster, marks):
    need("bwrap")
    folder.write("scene.yaml", scene())
    folder.write("agent.py", PRELUDE + f"answer()\nprint(os.uname().nodename, os.path.exists('{marks}'))")
    run = folder.json(*arguments(cluster, "python3 agent.py", "--on", "sandbox"))
    assert run["sealed"] and Path(run["attempts"][0]["dir"], "agent.log").read_text() == "ancha False\n"
    (attempt,) = folder.json(*arguments(cluster, f"touch {marks}/ran", "--on", "docker"), code=3)["attempts"]
    assert "needs `agent.container`" in attempt["reason"] and not os.listdir(marks)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_client_ends_its_agents_and_a_long_run_has_few_futures(folder, cluster, marks, number):
    before = cluster.logs()
    process = folder.start(*arguments(cluster, hanging(folder, marks), "-n", "5000", "--json"))
    agents = started(marks, 2)
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    if number == signal.SIGINT:
        assert (process.returncode, "Traceback" in err) == (130, False), err
        assert [one["ended_by"] for one in json.loads(out)["attempts"]] == ["interrupted"] * 2
    wait_for(lambda: is_clean(cluster) and not any(map(is_alive, agents)))
    assert len(tasks(cluster.logs()) - tasks(before)) == len(os.listdir(marks)) == 2


def tasks(logs):
    return set(re.findall(r"ancha-attempt-\w{24}", logs))


def test_people_get_their_key_and_their_answers_come_back_to_the_cache(folder, cluster, monkeypatch):
    checks = "checks: [{ id: asked, revealed: [laura.workspace] }]"
    folder.write(
        "scene.yaml", f"{world()}seed: {{slack: {{}}}}\ntitle: Ask\ntask: Ask.\ntimeout: 2h\n{checks}"
    )
    agent = folder.agent("""
        assert "ANTHROPIC_API_KEY" not in env
        laura = next(user["id"] for user in slack("users.list")["members"] if user["name"] == "laura")
        slack("chat.postMessage", channel=laura, text="Which workspace?")
        fetch(env["ANCHA_CLOCK_URL"], {"sleep": "10m"})
    """)
    with scripted(monkeypatch) as server:
        first, second = (ancha.run("scene.yaml", agent=agent, scheduler=cluster.address) for _ in range(2))
        assert (first.ok, second.ok, len(server.seen)) == (True, True, 2)
    assert len(os.listdir(".ancha/cache")) == 2
    assert first.attempts[0].digest == second.attempts[0].digest


def test_state_that_an_agent_leaves_in_its_folder_decides_no_later_verdict(folder, cluster):
    folder.write("scene.yaml", scene())
    agent = folder.agent(
        "os.path.exists('seen') and sys.exit(open('seen').read())\nanswer()\nopen('seen', 'w').write('1')"
    )
    run = folder.json(*arguments(cluster, agent, "--input", "per_event", "-n", "3"), code=3)
    assert {one["verdict"] for one in run["attempts"]} == {"pass", "ungraded"}


def test_an_uploaded_agent_cannot_name_its_worker_s_variables(folder, cluster):
    need("bwrap")
    folder.write("scene.yaml", scene())
    folder.write("ancha.yaml", "version: 2\nagent: { env: [OF_THE_WORKER] }")
    folder.agent("answer()\nprint('OF_THE_WORKER' in env)")
    project, options = Project.around(folder.path), Options(on="sandbox", scheduler=cluster.address)
    own = choose_agent(project, "python3 agent.py")
    uploaded = replace(own, guest=Guest(relay_env={}, hidden=(), network="none"))
    runs = [
        Prepared(project, project.load_tests(["scene.yaml"], find_tool), agent, options).execute()
        for agent in (own, uploaded)
    ]
    assert [Path(run.attempts[0].dir, "agent.log").read_text() for run in runs] == ["True\n", "False\n"]


def test_when_the_scheduler_dies_the_rest_is_ungraded_and_no_agent_stays(folder, cluster, marks):
    """Last, since it ends the cluster."""
    process = folder.start(*arguments(cluster, hanging(folder, marks), "-n", "4", "--json"))
    agents = started(marks, 2)
    cluster.scheduler.kill()
    out, err = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in err) == (3, False), err
    assert ["does not answer" in one["reason"] for one in json.loads(out)["attempts"]] == [True] * 4
    wait_for(lambda: not any(map(is_alive, agents)))
