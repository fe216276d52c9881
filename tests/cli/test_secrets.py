"""`ancha secrets`, and who gets what it stores."""

import json
import os
import re
import subprocess

import pytest

import ancha
from ancha.spec.project import Project
from ancha.workspace.running import Options, Prepared
from ancha.workspace.vault import Vault, vaults_folder
from tests.support import ROOT, load, scene

VALUE = 'correct "horse"\nbattery'


@pytest.fixture
def vault(folder, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    return Vault(Project.around(folder.path))


def store(folder, *arguments, given="", env=None):
    process = folder.start("secrets", "set", *arguments, "--json", env=env, stdin=subprocess.PIPE)
    out, err = process.communicate(given, timeout=60)
    assert "horse" not in out + err
    return process.returncode, json.loads(out)


def test_a_value_comes_from_a_pipe_or_the_environment_and_is_for_its_owner_only(folder, vault):
    assert store(folder, "ONE", given="\ufeff" + VALUE.replace("\n", "\r\n") + "\r\n")[1]["from"] == "stdin"
    assert (
        store(folder, "TWO", env={"TWO": "\ufeff" + VALUE.replace("\n", " \r")})[1]["from"] == "environment"
    )
    assert vault.values() == {"ONE": VALUE, "TWO": VALUE}
    modes = {path.stat().st_mode & 0o777 for path in (vaults_folder(), vault.folder, *vault.folder.iterdir())}
    assert (modes, list(folder.path.iterdir())) == ({0o700, 0o600}, [])
    assert [one["name"] for one in folder.json("secrets", "list")["secrets"]] == ["ONE", "TWO"]
    assert Vault(Project.around(folder.path / "other")).names() == []


@pytest.mark.parametrize(
    "arguments",
    [["KEY", "correct-horse"], ["KEY=correct-horse"], ["KEY", "--value=correct-horse"], ["../KEY"]],
)
def test_a_value_among_the_arguments_is_refused_and_not_repeated(folder, vault, arguments):
    assert (store(folder, *arguments, given=VALUE)[0], vault.names()) == (2, [])


def test_a_short_value_and_a_store_inside_the_project_are_refused(folder, vault):
    assert "8 to" in store(folder, "KEY", given="horse")[1]["error"]["message"]
    inside = {"XDG_DATA_HOME": str(folder.path / "data")}
    assert "inside the project" in store(folder, "KEY", given=VALUE, env=inside)[1]["error"]["message"]


def test_the_manuals_commands_work(folder, vault):
    folder.write("key.txt", "sk-0123456789\n")
    script = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[-1]
    out = subprocess.run(["bash", "-e", "-c", script], capture_output=True, text=True, check=True).stdout
    assert (out.splitlines()[1], vault.names()) == ("OPENAI_API_KEY", [])


def test_the_agent_gets_only_what_it_names_and_lacks_and_none_is_stored(folder, vault, monkeypatch):
    for name in ("WORDS", "IN_SHELL", "UNNAMED", "OPENAI_API_KEY"):
        vault.set(name, f"{name} {VALUE}".encode())
    monkeypatch.setenv("IN_SHELL", "the shell's")
    folder.write("ancha.yaml", "version: 2\nagent: { env: [WORDS, IN_SHELL] }")
    agent = folder.agent("""
        assert (env["IN_SHELL"], env.get("UNNAMED"), env.get("OPENAI_API_KEY")) == ("the shell's", None, None)
        assert "horse" in env["WORDS"]
        print(env["WORDS"])
        answer("export " + env["WORDS"])
    """)
    before = dict(os.environ)
    assert ancha.run(folder.write("scene.yaml", scene()), agent=agent, attempts=1).ok
    stored = b"".join(file.read_bytes() for file in folder.path.glob(".ancha/**/*") if file.is_file())
    assert (b"horse" in stored, b"export ${WORDS}" in stored, dict(os.environ)) == (False, True, before)


def test_a_stored_key_is_the_peoples_for_as_long_as_the_run_lasts(folder, vault):
    vault.set("ANTHROPIC_API_KEY", b"sk-ant-0123456789")
    prepared = Prepared(Project.around(folder.path), [load(scene())], None, Options())
    with prepared.recording():
        assert os.environ["ANTHROPIC_API_KEY"] == "sk-ant-0123456789"
    assert (prepared.run.people.default[:7], os.environ.get("ANTHROPIC_API_KEY")) == ("claude-", None)
