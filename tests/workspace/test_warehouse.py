import fcntl
import json
import os
import shutil

import duckdb
import pytest

from ancha.checks.tables import RELATIONS
from ancha.workspace.store import Workspace
from ancha.workspace.warehouse import catch_up
from tests.support import scene

COUNT = "SELECT count(*) AS n FROM attempts WHERE verdict = 'pass'"


@pytest.fixture
def run(folder):
    return ["run", folder.write("scene.yaml", scene()), "--agent", folder.agent("answer()")]


def passes(folder):
    return folder.json("sql", COUNT)["rows"][0]["n"]


def test_a_copy_of_the_file_stands_alone_and_documents_itself(folder, run):
    folder.json(*run)
    shutil.move(folder.path / ".ancha/events.duckdb", "copy.duckdb")
    shutil.rmtree(folder.path / ".ancha")
    with duckdb.connect("copy.duckdb", read_only=True) as db:
        said = db.sql("SELECT author, place, thread IS NULL, text FROM messages ORDER BY sim_at").fetchall()
        assert said == [
            ("mike", "#support", True, "Where is the export?"),
            ("ancha", "#support", False, "The export is in Settings."),
        ]
        columns = db.sql("SELECT table_name, comment FROM duckdb_columns() WHERE NOT internal").fetchall()
        assert {name for name, _ in columns} == set(RELATIONS) and all(comment for _, comment in columns)


def test_runs_at_once_all_succeed(folder, run):
    processes = [folder.start(*run, "-n", 2, "--json") for _ in range(3)]
    assert [json.loads(process.communicate()[0])["summary"]["exit_code"] for process in processes] == [
        0,
        0,
        0,
    ]
    assert passes(folder) == 6


def test_no_other_command_opens_the_file_while_it_is_being_made(tmp_path, monkeypatch):
    def connect(*arguments, real=duckdb.connect, **options):
        with pytest.raises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return real(*arguments, **options)

    other = os.open(tmp_path, os.O_RDONLY)
    monkeypatch.setattr(duckdb, "connect", connect)
    assert catch_up(Workspace(tmp_path))
    fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(other)


@pytest.mark.parametrize("read_only", [True, False])
def test_a_reader_fails_no_run_and_hides_none(folder, run, read_only):
    folder.json(*run)
    with duckdb.connect(".ancha/events.duckdb", read_only=read_only) as db:
        folder.json(*run)
        assert (passes(folder), db.execute(COUNT).fetchone()) == (2, (1,))
    folder.json(*run)
    with duckdb.connect(".ancha/events.duckdb", read_only=True) as db:
        assert db.execute(COUNT).fetchone() == (3,)


def test_the_file_follows_the_logs(folder, run):
    first, _ = folder.json(*run), folder.json(*run)
    (folder.path / ".ancha/events.duckdb").write_bytes(b"damaged" * 9999)
    assert passes(folder) == 2
    shutil.rmtree(first["dir"])
    assert passes(folder) == 1
    assert folder.json("sql", "DELETE FROM attempts", code=2)["error"]["code"] == "invalid_sql"
