"""A run that commit ae67dd3 stored, with its project and `events.duckdb`. Never make it again.

Laura is asked for her browser in three attempts. In one a call times out, and the agent files its issue twice.
"""

import tarfile
from pathlib import Path

import pytest

from ancha.explore.regrading import regrade
from ancha.spec.project import Project
from ancha.workspace.replaying import replay
from ancha.workspace.store import Workspace

RUN, FAILED = "a3509ec6f618", "190c3fb9f8ce"
VERDICTS = ["pass", "fail", "pass"]


@pytest.fixture
def project(folder):
    with tarfile.open(Path(__file__).with_name("stored_run.tar.xz")) as archive:
        archive.extractall(folder.path, filter="data")
    return Project.around(folder.path)


def test_it_explains(folder, project):
    said = folder.text("explain", RUN)
    for words in (
        "failed filed-once",
        "actual   2 matches",
        'laura in #help, thread of 1767621600.000000: "Firefox 128"',
        "timed out, but took effect",
        "it first parts from the passing attempt",
    ):
        assert words in said


def test_it_replays_from_its_log_and_with_its_agent(project):
    attempts = Workspace(project.results).find_run(RUN).attempts
    assert [attempt.verdict for attempt in attempts] == VERDICTS
    for again in (*(replay(project, one.id, from_log=True) for one in attempts[:2]), replay(project, FAILED)):
        assert (again.divergence, again.attempt.verdict) == (None, again.recorded.verdict)


def test_it_regrades(project):
    def verdicts():
        return [attempt.verdict for attempt in regrade(project, RUN).run.attempts]

    assert verdicts() == VERDICTS
    test = project.root / "ancha/tests/relay.yaml"
    test.write_text(test.read_text().replace("count: 1", "count: 2"))
    assert verdicts() == ["fail", "pass", "fail"]


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_it_is_queried(folder, project, is_rebuilt):
    if is_rebuilt:
        (project.results / "events.duckdb").unlink()
    query = """
        SELECT verdict, (SELECT list(status ORDER BY seq) FROM calls c WHERE c.attempt_id = a.attempt_id) AS calls,
            (SELECT count(*) FROM messages m WHERE m.attempt_id = a.attempt_id AND text = 'Firefox 128') AS told
        FROM attempts a ORDER BY seed
    """
    passed = {"verdict": "pass", "calls": [200, 201], "told": 1}
    failed = {"verdict": "fail", "calls": [200, 504, 201], "told": 1}
    assert folder.json("sql", query)["rows"] == [passed, failed, passed]
