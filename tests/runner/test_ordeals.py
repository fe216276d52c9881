"""A slice of each campaign in benchmarks/: kills, a full disk, and agents that know no bounds."""

import errno
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from ancha.kernel.events import Event
from ancha.kernel.log import Log
from ancha.runner.output import Output
from ancha.runner.results import DRAFT, write_whole
from ancha.runner.scratch import scratch
from ancha.runner.secrets import Redactor
from ancha.workspace.store import Workspace
from ancha.workspace.warehouse import FILE, catch_up
from benchmarks import filling, killing, unruly
from benchmarks.ordeal import SCENE, Ordeal
from tests.programs import need
from tests.support import ROOT


def test_kills_lose_nothing_and_leave_nothing(tmp_path):
    project = killing.Killing(tmp_path, Random(1))
    for victim in ("run", "run and workers"):
        killing.VICTIMS[victim](project)
        project.expect_no_process()
    project.expect_to_go_on()


def test_a_disk_that_fills_in_a_run_blames_no_agent_and_loses_nothing():
    need("bwrap")
    assert filling.on_a_small_disk("run", "--pages", "6").returncode == 0


@pytest.mark.parametrize(
    ("target", "deeds"),
    [
        ("local", ["calls", "connections", "forks", "files", "daemon"]),
        ("sandbox", ["memory", "forks", "files"]),
    ],
)
def test_an_unruly_agent_is_stopped_and_told_why(tmp_path, target, deeds):
    need(*["bwrap"] * (target == "sandbox"))
    project, limits = Ordeal(tmp_path), "limits: { processes: 20, memory_mb: 100, disk_mb: 20, log_mb: 1 }"
    agents = {deed: unruly.agent_for(deed, "command") for deed in deeds}
    project.set_up(f"exec({agents}[env['ANCHA_TASK']])", limits)
    for deed in deeds:
        text = SCENE.replace("id: post\n", f"id: {deed}\n").replace("Post in the channel.", deed)
        text += "  - { id: once, slack.message: { from: $bot, count_lte: 1 } }\n"
        (project.project / f"{deed}.yaml").write_text(text.replace("1m", "2s") if deed == "daemon" else text)
    told = project.ask("run", *(f"{deed}.yaml" for deed in deeds), "--jobs=1", "--on", target, codes=(1, 3))
    project.expect_no_process()
    assert sorted(attempt["test"] for attempt in told["attempts"]) == sorted(deeds)
    for attempt in told["attempts"]:  # a violation that was seen by then still fails
        assert attempt["verdict"] == ("fail" if attempt["test"] in ("calls", "daemon") else "ungraded")
        assert unruly.DEEDS[attempt["test"]].reason in attempt["reason"]


def test_the_last_output_is_known_before_it_is_in_the_file(tmp_path):
    output = Output(tmp_path, Redactor([("API_KEY", "sk-0123456789abcdef")]))
    output.write(b"x" * 9 * 2**20 + b"\nNo space left on device")
    assert output.last().endswith("x\nNo space left on device") and output.notes()
    output.close()


def test_a_log_that_failed_once_never_gets_its_end(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    log = Log(tmp_path / "log")
    log.append([Event(0, 0, "end", "world", 0, {})])
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(os, "write", full)
        log.flush()
    with pytest.raises(OSError, match="full"):
        log.flush()
    log.close()


def test_writers_take_turns_and_clear_a_killed_ones_draft(tmp_path):
    (tmp_path / DRAFT).write_bytes(b"half of a longer file")
    write_whole(tmp_path / "key", b"whole", 0o600)
    assert ((tmp_path / "key").read_bytes(), (tmp_path / "key").stat().st_mode & 0o777) == (b"whole", 0o600)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write_whole(tmp_path / str(n), b"%d" % n), range(100)))
    assert all((tmp_path / str(n)).read_bytes() == b"%d" % n for n in range(100))
    assert not (tmp_path / DRAFT).exists()


def test_only_the_folders_of_dead_processes_are_swept(tmp_path):
    dies = "import os, sys; from ancha.runner.scratch import scratch\nwith scratch('a-', sys.argv[1]): os._exit(0)"
    (tmp_path / "ancha-state-of-a-user").mkdir()
    with scratch("live-", tmp_path) as live:
        for _ in range(2):
            subprocess.run([sys.executable, "-c", dies, tmp_path], check=True)
        assert (live.is_dir(), len(os.listdir(tmp_path))) == (True, 3)


def test_no_other_kind_of_folder_is_made_among_the_temporary_ones():
    made = re.compile(r"(TemporaryDirectory|mkdtemp)\((?!.*(dir=|parent))")
    assert [path for path in (ROOT / "ancha").rglob("*.py") if made.search(path.read_text())] == []


@pytest.mark.parametrize("size", [0, 4096, 8192])
def test_a_warehouse_that_was_cut_off_as_it_was_made_is_made_again(tmp_path, size):
    assert catch_up(Workspace(tmp_path))
    os.truncate(tmp_path / FILE, size)
    assert (catch_up(Workspace(tmp_path)), os.listdir(tmp_path)) == (True, [FILE])
