"""`ancha compare` and `ancha baseline`, and the workflow in docs/ci.md."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from markdown_it import MarkdownIt

import ancha
from ancha.cli.compare import _code
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project
from ancha.workspace.comparing import compare
from ancha.workspace.replaying import replay
from tests.support import ANSWERED, PRELUDE, ROOT, scene

PAGE = (ROOT / "docs/ci.md").read_text()
POLITE = "{ id: polite, slack.message: { from: $bot, text_contains: thanks } }"


def run(*texts, file="scene.yaml", **options):
    """One attempt for each text, which is the agent's answer. None meets a coverage gap."""
    said = iter(texts)

    def agent(env):
        exec(PRELUDE, scope := {})
        scope["env"] = env
        scope["answer"](text) if (text := next(said)) else scope["slack"]("admin.users.list")

    return ancha.run(file, agent=agent, attempts=len(texts), **options)


@pytest.fixture
def project(folder):
    folder.write("scene.yaml", scene(ANSWERED, POLITE))
    return Project.around(folder.path)


GOOD, RUDE, BAD = "The export, thanks", "The export", "No"


def test_noise_is_no_regression_but_a_collapse_is(folder, project):
    good = run(*[GOOD] * 5)
    run(GOOD, GOOD, RUDE, GOOD, GOOD)
    result = compare(project)
    (test,) = result.tests
    assert (result.exit_code, test.status, test.difference, test.broke_on) == (0, "noise", -0.2, [3])
    assert test.interval[0] < -0.2 < 0 < test.interval[1]
    assert test.attempts_needed > 5

    replay(project, run(*[RUDE] * 5).attempts[0].id, from_log=True)
    result = folder.json("compare", code=1)
    (test,) = result["tests"]
    assert (result["against"]["run"], result["against"]["basis"]) == (good.id, "last_good")
    assert [one["status"] for one in (test, *test["checks"])] == ["regression", "same", "regression"]
    assert re.search(r"polite +5/5 +0/5 +-100% .* REGRESSION", folder.text("compare", code=1))


def test_one_attempt_that_flips_is_a_suspect_unless_nothing_is_left_to_chance(folder, project):
    run(GOOD), run(RUDE)
    text = folder.text("compare", code=1)
    assert (compare(project).verdict, compare(project).regression) == ("suspect", False)
    assert "passed and now fails on seed 1" in text
    assert "make 15 attempts now, or 3 in each run" in text
    assert compare(project, deterministic=True).regression
    run(*[RUDE] * 15)
    assert (compare(project).exit_code, compare(project).tests[0].changed) == (1, [])


def test_without_a_good_run_it_takes_the_one_before_and_still_sees_a_check_break(project):
    first = run(*[RUDE] * 4)
    with pytest.raises(AnchaError, match="no run before"):
        compare(project)
    run(*[BAD] * 4)
    result = compare(project)
    assert (result.against.basis, result.tests[0].status, result.exit_code) == ("previous", "same", 1)
    fixed = run(*[GOOD] * 4)
    assert (compare(project).tests[0].status, compare(project).exit_code) == ("improvement", 0)
    assert compare(project, first.id, against=fixed.id).exit_code == 1


def test_ungraded_attempts_are_neither_passes_nor_failures(project):
    run(*[GOOD] * 4), run(None, None, None, GOOD)
    result = compare(project)
    (test,) = result.tests
    assert (result.exit_code, test.difference, test.now.ungraded, test.broke_on) == (3, 0, 3, [])
    run(None)
    assert (compare(project).exit_code, compare(project).tests[0].status) == (3, "ungraded")


def test_one_pytest_test_does_not_stand_for_the_latest_run(folder, project):
    run(GOOD)
    broken = run(RUDE)
    folder.write("test_one.py", "def test_quiet(world):\n    assert not world.slack.messages()\n")
    folder.write("ancha/worlds/quiet.yaml", "version: 2\ntools: [slack]")
    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True, stdout=subprocess.DEVNULL)
    for command in (["compare"], ["baseline", "set", "main"]):
        assert f"{broken.id} for the last `ancha run`" in folder.json(*command, code=2)["error"]["hint"]
    assert compare(project, broken.id).verdict == "suspect"


def test_what_else_changed_is_pointed_out(folder, project):
    def changed(text, **options):
        folder.write("scene.yaml", text)
        run(GOOD, **options)
        return compare(project, against=first.id).tests[0].changed

    text = scene(
        ANSWERED, extra="people: [{ ref: mike_p, name: Mike, role: support, accounts: { slack: $mike } }]"
    )
    folder.write("scene.yaml", text)
    first = run(GOOD, people_model="none")
    assert changed("# A comment\n" + text.replace("\n", "\r\n"), people_model="none") == []
    assert changed(text.replace("contains: export", "contains: The"), people_model="none") == ["test"]
    assert changed(text.replace("Where is", "Where's"), people_model="none", seed=7) == ["world", "seeds"]
    assert changed(text, people_model="builtin") == ["people"]


def test_baselines_are_listed_checked_and_deleted(folder, project):
    first = run(GOOD, RUDE)
    assert folder.json("baseline", "set", "main")["baseline"]["file"] == "ancha/baselines/main.json"
    (listed,) = folder.json("baseline", "list")["baselines"]
    assert (listed["run"], listed["passed"], listed["failed"]) == (first.id, 1, 1)
    file = folder.path / listed["file"]
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert compare(project, baseline=str(file)).tests[0].status == "same"
    for name, problem in (("mian", "Did you mean `main`"), ("../up", "cannot be called")):
        with pytest.raises(AnchaError, match=problem):
            compare(project, baseline=name)
    run(None)
    assert folder.json("baseline", "set", "main", code=2)["error"]["code"] == "unfit_baseline"
    file.write_text("<<<<<<< HEAD\n" + json.dumps({}))
    with pytest.raises(AnchaError, match=r"main\.json: is no baseline"):
        compare(project, baseline="main")
    folder.text("baseline", "delete", "main")
    assert not file.exists()


@pytest.mark.parametrize(
    "text", ["a|b", "`x` **y** _z_", "</code><img src=x>", "[a](b) @ben #1 &amp;", "a\\|\n# b"]
)
def test_text_stays_text_in_markdown(text):
    markdown = MarkdownIt("commonmark").enable("table")
    cells = [token for token in markdown.parse(f"| a |\n| - |\n| {_code(text)} |") if token.type == "inline"]
    assert [part.content for part in cells[1].children] == ["<code>", " ".join(text.split()), "</code>"]


def test_the_manuals_commands_and_workflow_gate_a_change(folder):
    def shell(script):
        env = os.environ | {"GITHUB_STEP_SUMMARY": "summary.md", "CI": "true"}
        return subprocess.run(["bash", "-e", "-c", script], env=env, capture_output=True).returncode

    def job():
        shutil.rmtree(".ancha")
        codes = [shell(step["run"]) for step in steps if step.get("run", "").startswith("ancha")]
        return codes, (folder.path / "summary.md").read_text()

    folder.write("scenes/reply/scene.yaml", scene())
    folder.write("ancha.yaml", f"version: 2\nagent: {{ run: {folder.agent('answer()')} }}")
    assert shell(re.search(r"```sh\n(.*?)```", PAGE, re.S)[1]) == 0
    steps = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])["jobs"]["agent"]["steps"]
    codes, summary = job()
    assert (codes, summary.startswith("### Ancha: no regression")) == ([0, 0], True)
    folder.agent("answer('No')")
    codes, summary = job()
    assert codes == [1, 1]
    assert re.search(r"\| `reply` \| 10/10 \| 0/10 \| -100% \| .* \| \*\*REGRESSION\*\* \|", summary)
