"""What Ancha gives a local agent does not take away what the agent had."""

import os
import subprocess
import sys

from ancha.runner.hosts import leading_to
from ancha.runner.scratch import state_folder
from tests.support import scene


def test_a_state_folder_that_is_made_anew_is_not_swept():
    sweeps = "from ancha.runner.scratch import state_folder\nwith state_folder(): pass"
    with state_folder() as (state, _):
        state.rmdir(), state.mkdir()
        subprocess.run([sys.executable, "-c", sweeps], check=True)
        assert state.is_dir()


def test_a_state_folder_that_became_a_link_is_not_followed(tmp_path):
    (kept := tmp_path / "kept").mkdir(), kept.chmod(0o750)
    with state_folder() as (state, _):
        state.rmdir(), state.symlink_to(tmp_path)
    assert (kept.stat().st_mode & 0o777, os.path.lexists(state)) == (0o750, False)


def test_the_preloads_do_not_hide_the_agent_s_own_env_file(folder, monkeypatch):
    for name in ("NODE_OPTIONS", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    folder.write(".env", "NODE_OPTIONS=--no-deprecation\nPYTHONPATH=src")
    agent = folder.agent("""
        assert env["NODE_OPTIONS"].endswith('" --no-deprecation') and env["PYTHONPATH"].endswith("preload:src")
        answer()
    """)
    folder.json("run", folder.write("scene.yaml", scene()), "--agent", agent)


def test_plain_http_stays_away_from_a_proxy_that_was_turned_off():
    own = {"http_proxy": "http://proxy.example:3128", "ALL_PROXY": "http://proxy.example:3128"}
    assert not own.keys() & leading_to(1, [], own | {"no_proxy": "wiki.example"}).keys()
    given = leading_to(1, [], own | {"no_proxy": "*,127.0.0.1"})
    assert [given[name] for name in own] == ["", ""]
