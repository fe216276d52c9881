import shutil

import pytest

from ancha.authoring.migrating import meaning, migrate
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project
from ancha.twins.registry import find_tool
from tests.support import LITTER, ROOT, SCENE, load, scene

FILE = "scenes/reply/scene.yaml"
PEOPLE = "people: [{ ref: ben, name: Ben, role: developer }]\n"
OPENING = "start:\n  message: { ref: hello, from: $mike, in: $support, text: Hello }\n"


def migrated(folder, content):
    """The two new files' text, once it is shown that the project holds one test, and the same one."""
    (path := folder.path / FILE).parent.mkdir(parents=True)
    path.write_bytes(content := content if isinstance(content, bytes) else content.encode())
    project = Project.around(folder.path)
    (migration,) = migrate(project, ())
    (test,) = project.load_tests((), find_tool)
    assert test.source.file == migration.files[1].file
    assert meaning(test) == meaning(load(content))
    assert path.read_bytes() == content
    assert migrate(project, ()) == migrate(project, [FILE]) == []
    return "".join(new.text for new in migration.files), migration.notes


@pytest.mark.parametrize("path", sorted(ROOT.glob("worlds/**/scene.yaml")), ids=lambda path: path.parent.name)
def test_each_shipped_scene_keeps_its_meaning_and_comments(folder, path):
    text, _ = migrated(folder, path.read_bytes())
    assert all(line.strip() in text for line in path.read_text().splitlines() if line.strip().startswith("#"))


@pytest.mark.parametrize(
    "content",
    [
        scene().replace("\n", "\r\n").encode("utf-8-sig"),
        scene().encode("utf-16"),
        "%YAML 1.1\n---\n" + scene().rstrip() + "\n...\n",
        scene(extra=OPENING),
        scene(
            extra=OPENING
            + "rules:\n  actors: [{ at: 1m, slack.post: { channel: $support, user: $mike, text: hi, thread_of: $hello } }]\n"
        ),
        scene(extra="world: static\n")
        .replace("[slack]", "[slack, pagerduty]")
        .replace("seed:\n", "seed:\n  pagerduty: {}\n"),
        scene("{ id: said, slack.message: { text_contains: *words } }").replace(
            'text: "Where', 'text: &words "Where'
        ),
        scene("{ id: asked, sql: SELECT * FROM calls }").replace(
            "task: Answer Mike.", "task: |2\n    One.\n\n  # Two.\n"
        ),
        "".join(f"  {line}\n" for line in scene().splitlines()),
        '{"id": "j", "title": "no", "twins": ["slack"], "start_time": "2026-10-26T14:00:00Z", "seed": {"slack": {}},\n'
        '"task": "1.10", "checks": [{"id": "a", "slack.message": {"count": 0}}]}',
    ],
    ids=[
        "bom",
        "utf-16",
        "markers",
        "start",
        "rule-on-start",
        "static",
        "alias",
        "block",
        "indented",
        "json",
    ],
)
def test_scenes_as_people_write_them(folder, content):
    migrated(folder, content)
    assert Project.around(folder.path).load_one(next(map(str, folder.path.glob("ancha/worlds/*"))), find_tool)


def test_what_changes_is_said(folder):
    source = scene(extra=PEOPLE + OPENING.replace("start:", "start: # first"))
    _, notes = migrated(folder, source)
    assert "# first" in notes[0]
    assert "deadline: 5m" in notes[1]


def test_a_scene_that_is_edited_afterwards_is_not_passed_over(folder):
    migrated(folder, scene())
    project = Project.around(folder.path)
    (folder.path / FILE).write_bytes(scene().replace("\n", "\r\n").encode())
    assert len(project.load_tests(["."], find_tool)) == 1
    folder.write(FILE, scene("{ id: another, called: chat.delete }"))
    with pytest.raises(AnchaError, match="is also that of"):
        project.load_tests((), find_tool)


@pytest.mark.parametrize(
    ("name", "text"), [("ancha/worlds/reply.yml", "mine"), ("scenes/z/scene.yaml", SCENE)]
)
def test_nothing_is_written_if_a_file_is_in_the_way_or_wrong(folder, name, text):
    folder.write(FILE, scene())
    folder.write(name, text)
    assert folder.json("migrate", code=2)["error"]["file"] == name
    assert not list(folder.path.glob("ancha/*/*.yaml"))


def test_a_migrated_project_runs_as_before(folder):
    shutil.copytree(ROOT / "worlds/incidents", folder.path, dirs_exist_ok=True, ignore=LITTER)
    (before,) = folder.json("run", "bad-deploy")["attempts"]
    assert "+++ ancha/tests/bad-deploy.yaml\n" in folder.json("migrate", "--dry-run")["diff"]
    assert not (folder.path / "ancha").exists()
    assert "+world: bad-deploy\n" in folder.text("migrate")
    (after,) = folder.json("run", "bad-deploy")["attempts"]
    assert (after["verdict"], after["digest"]) == ("pass", before["digest"])


def test_a_static_world_takes_no_rules():
    with pytest.raises(AnchaError, match="static"):
        load(
            "version: 2\ntools: [slack]\nstatic: true\nrules: { api_faults: [{ call: chat.delete, fail: outage }] }"
        )
