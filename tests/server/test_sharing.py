"""Runs on their way to the shared workspace, and questions about them."""

import asyncio
import io
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import ancha
from ancha.server import commands
from ancha.server.home import Home
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project
from ancha.workspace import parcels, replaying
from ancha.workspace.store import Workspace
from tests.support import ROOT, Folder, wait_for
from tests.testing.projects import run_vitest


def exported(project):
    workspace, archive = Workspace(project.path / ".ancha"), io.BytesIO()
    parcels.export(workspace, Path(workspace.find_run("latest").dir), archive)
    return archive.getvalue()


def test_a_failed_upload_changes_nothing_and_is_sent_later_and_once(own_server, server, project):
    down = own_server(started=False)
    first = project.json("run", env=down.env)
    assert (first["summary"]["exit_code"], "not shared yet" in first["summary"]["notes"][-1]) == (0, True)
    assert project.json("explain", env=down.env)["run"] == first["id"]
    assert project.json("push", env=server.env) == {"sent": [], "waiting": {}}  # it is not for that one
    down.start()
    second = project.json("run", "--agent", "true", env=down.env, code=1)
    assert second["summary"]["notes"][-1] == f"shared at {down.url}/runs/{second['id']}"
    assert down.call("POST /api/runs", data=exported(project)).json() == {"id": second["id"], "is_new": False}
    assert (down.runs(), list(project.path.glob(".ancha/outbox/*"))) == (
        sorted([first["id"], second["id"]]),
        [],
    )


def test_a_run_that_was_killed_is_sent_with_the_next_question(server, project):
    process = project.start("run", "--agent", "sleep 100", env=server.env)
    wait_for(lambda: list(project.path.glob(".ancha/runs/*/attempts/*/agent.log")))
    assert project.json("push", env=server.env)["sent"] == []
    process.kill()
    process.communicate()
    (listed,) = project.json("runs", "--limit", 1, env=server.env)["runs"]
    assert (listed["status"], listed["agent"]["run"]) == ("interrupted", "sleep 100")


def test_ctrl_c_stops_an_upload_that_hangs_and_the_verdict_stands(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"ANCHA_SERVER_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "ANCHA_API_KEY": "any"}
        process = project.start("run", "--json", env=env)
        with silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            run = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, run["summary"]["notes"][-1][:23]) == (0, "not shared yet (Ctrl-C)")
    assert len(list(project.path.glob(".ancha/outbox/*"))) == 1


def test_a_bad_address_and_local_keep_a_run_here_until_it_is_pushed(server, project):
    kept = project.json("run", "--local", env=server.env)["id"]
    astray = project.json("run", env={"ANCHA_SERVER_URL": "ftp://nowhere"})
    assert f"ancha push {astray['id']}" in astray["summary"]["notes"][-1]
    assert not {kept, astray["id"]} & set(server.runs())
    assert project.json("push", "--all", env=server.env)["sent"] == [kept, astray["id"]]
    assert {kept, astray["id"]} <= set(server.runs())


def test_pytest_and_ci_runs_are_recorded_with_names_of_variables_only(server, project):
    project.configure("print(env['TEAM_TOKEN']); answer()", "env: [TEAM_TOKEN, TEAM_NAME]")
    env = server.env | {"CI": "true", "TEAM_TOKEN": "tok-0123456789abcdef", "TEAM_NAME": "the night shift"}
    project.json("run", env=env)
    project.write("test_it.py", "def test_it(world):\n    world.start()\n")
    subprocess.run(["env", *map("=".join, env.items()), sys.executable, "-m", "pytest", "-q"], check=True)
    listed = project.json("runs", "--limit", 2, env=server.env)["runs"]
    assert [(run["source"], run["agent"]["env"]) for run in listed] == [
        (source, ["TEAM_TOKEN", "TEAM_NAME"]) for source in ("pytest", "ci")
    ]
    stored = b"".join(path.read_bytes() for path in server.data.rglob("*") if path.is_file())
    assert not any(env[name].encode() in stored for name in ("TEAM_TOKEN", "TEAM_NAME", "ANCHA_API_KEY"))


def test_a_vitest_run_is_recorded(server, project, node, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    imports = "import { useWorld } from '@ancha-labs/vitest'; import { test } from 'vitest'"
    project.write("a.test.mjs", f"{imports}; test('a', async () => (await useWorld()).start())")
    run_vitest(project, node)
    (listed,) = project.json("runs", "--limit", 1)["runs"]
    assert (listed["source"], listed["status"], listed["summary"]["passed"]) == ("vitest", "finished", 1)


def test_a_teammate_s_runs_are_answered_by_the_server_and_latest_stays_one_s_own(
    server, project, tmp_path_factory
):
    own = project.json("run", env=server.env)["id"]
    other = Folder(tmp_path_factory.mktemp("teammate"))
    other.write("scene.yaml", (project.path / "scenes/export/scene.yaml").read_text())
    theirs = other.json("run", "scene.yaml", "--agent", "true", env=server.env, code=1)
    attempt = theirs["attempts"][0]["id"]
    assert project.json("explain", env=server.env)["run"] == own
    assert f"FAIL  reply  attempt {attempt}" in project.text("explain", theirs["id"][:8], env=server.env)
    assert project.json("attempt", attempt, env=server.env)["verdict"] == "fail"
    assert project.json("attempt", attempt, "--local", env=server.env, code=2)["error"]["code"] == "not_found"
    compared = other.json("compare", "--deterministic", env=server.env, code=1)
    assert (compared["run"], compared["against"]["run"]) == (theirs["id"], own)
    page = f"{server.url}/runs/{theirs['id']}/attempts/{attempt}"
    assert project.json("open", attempt[:8], env=server.env)["url"] == page
    assert server.call("GET /api/page?id=reply").json() == "tests/reply"
    assert project.json("explain", "reply-soon", env=server.env, code=2)["error"]["code"] == "not_found"

    refused = project.json("replay", attempt, env=server.env, code=2)["error"]
    assert (refused["code"], refused["message"]) == ("no_agent", "that attempt ran elsewhere, with `true`")
    assert project.json("report", theirs["id"], env=server.env)["run"] == theirs["id"]
    kept = project.json("baseline", "set", "main", theirs["id"], env=server.env)["baseline"]
    assert (kept["failed"], Workspace(project.path / ".ancha").find_run("latest").id) == (1, own)


def test_a_teammate_s_attempt_is_replayed_with_one_s_own_agent_and_models(server, project, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    project.configure("answer('No idea.')")
    (attempt,) = (theirs := project.json("run", code=1))["attempts"]
    shutil.rmtree(".ancha")
    project.configure()
    fixed = replaying.replay(here := Project.around(project.path), attempt["id"])
    assert (fixed.recorded.verdict, fixed.attempt.verdict, fixed.diverged) == ("fail", "pass", True)
    assert fixed.attempt.run_id in server.runs()
    assert replaying.prepare(here, attempt["id"], None, None, from_log=True)[0].run.agent is None

    (file,) = project.path.glob(".ancha/fetched/runs/*/run.json")
    file.write_text(json.dumps(theirs | {"people": {"forced": "huggingface/http://127.0.0.1:1"}}))
    for id, why in ((attempt["id"], "played by huggingface"), ("000000000000", "here or on the server")):
        with pytest.raises(AnchaError, match=why):
            replaying.replay(here, id)


@pytest.mark.parametrize(
    "call",
    [
        {"command": "run", "agent": "true"},
        {"command": "replay", "attempt": "latest", "agent": "true"},
        {"command": "sql", "query": "SELECT 1"},
        {"command": "compare", "baseline": "../access.json"},
        {"command": "compare", "run": "--baseline=a.json"},
        {"command": "explain", "run": "../secrets"},
        {"command": "runs", "run": "a; true"},
        {"command": "runs", "limit": "1 --help"},
        ["runs"],
    ],
)
def test_a_command_off_the_list_or_with_a_path_is_refused(server, call):
    assert server.call("POST /api/commands", json={"call": call}).json()["error"]["code"] == "invalid_request"


@pytest.mark.parametrize(
    ("limit", "value", "code"), [("TIME_LIMIT_S", 0.01, "busy"), ("MOST_BYTES", 9, "too_large")]
)
def test_a_command_s_time_and_output_are_bounded(server, monkeypatch, limit, value, code):
    monkeypatch.setattr(commands, limit, value)
    with pytest.raises(AnchaError) as refused:
        asyncio.run(commands.Commands(Home(server.data)).run(commands.Runs(json=True)))
    assert refused.value.problems[0].code == code


def test_a_run_cannot_name_other_files_nor_carry_them_off(server, project, tmp_path_factory):
    run = ancha.run()
    (private := tmp_path_factory.mktemp("home") / "id_rsa").write_text("private")
    (attempt := Path(run.attempts[0].dir)).joinpath("stolen").symlink_to(private)
    for file, field in (
        (attempt / "attempt.json", "seed_digest"),
        (attempt / "events.jsonl", "seed_digest"),
        (attempt / "attempt.json", "id"),
    ):
        whole = file.read_text()
        file.write_text(re.sub(rf'("{field}": ?")\w+', r"\1../../secrets", whole, count=1))
        assert (
            server.call("POST /api/runs", data=exported(project)).json()["error"]["code"] == "invalid_archive"
        )
        file.write_text(whole)
    assert server.call("POST /api/runs", data=exported(project)).json()["is_new"]
    assert not list(server.data.rglob("stolen"))


def test_a_copy_made_in_the_shared_console_is_pulled(server, project):
    id = ancha.run().tests[0].id
    assert server.call("POST /api/runs", data=exported(project)).ok
    browser = server.browser()
    csrf = re.search(r'name="csrf" value="(\w+)"', browser.get(f"{server.url}/tests/{id}").text)[1]
    assert browser.post(f"{server.url}/tests/{id}/copy", {"csrf": csrf}).ok
    listed = {one["id"]: one["origin"] for one in project.json("test", "list", env=server.env)["tests"]}
    assert (listed[id], listed[f"{id}-copy"]) == ("repo", "console")
    assert "copy" not in project.text("test", "list", "--local", env=server.env)
    assert "(on the server)\nid: reply-copy" in project.text("test", "show", f"{id}-copy", env=server.env)
    assert Path(project.json("pull", "test", f"{id}-copy", env=server.env)["file"]).is_file()
    assert server.call(f"GET /api/copies/test/{id}-copy").status_code == 404


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded; charset=none", "multipart/form-data"])
def test_a_form_that_cannot_be_decoded_is_refused(server, kind):
    browser, sent = server.browser(), {"data": b"key=\xff", "headers": {"Content-Type": kind}}
    paths = "/login", "/approve", "/runs/any/again"
    assert [browser.post(server.url + path, **sent).status_code for path in paths] == [401, 403, 403]


def test_with_no_link_nothing_of_this_is_loaded(project):
    script = "import sys, ancha.cli.main as m; m._dispatch(['run']); m._dispatch(['explain']); print(list(sys.modules))"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "'ancha.workspace.running'" in loaded
    assert not re.findall(r"'ancha\.(?:server|workspace\.(?:client|cloud|parcels|asking))'", loaded)


def test_the_manual_s_commands_parse():
    from ancha.cli.invoke import command_app
    from ancha.cli.main import COMMANDS

    lines = re.findall(r"(?m)^(?:\w+=\S+ )*ancha ([^#<\n]*)", (ROOT / "docs/team.md").read_text())
    started = json.loads(re.search(r"(?m)^CMD (.*)", (ROOT / "Dockerfile").read_text())[1])
    assert len(lines) > 8
    for line in (*lines, " ".join(started)):
        name = next(name for name in COMMANDS if f"{line} ".startswith(f"{name} "))
        command_app(name, COMMANDS[name][0]).parse_args(line.removeprefix(name), exit_on_error=False)
