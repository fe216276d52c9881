"""What the pages say, over HTTP."""

import re
import shlex
import shutil
import signal

import pytest

from ancha.console.words import later, times
from ancha.spec.times import parse_duration
from ancha.workspace.explaining import explain_attempts
from ancha.workspace.store import Workspace
from tests.console.consoles import console, unpack_first_release
from tests.runner import scripted_model
from tests.support import ANSWERED, ROOT, scene, wait_for

model = scripted_model.model


def attempt_of(run, place=0):
    return f"runs/{run['id']}/attempts/{run['attempts'][place]['id']}"


def test_the_first_release_s_runs_show_whole_with_no_project_files(folder):
    failed, passed = unpack_first_release(folder)
    with console(folder) as ui:
        pages = ui.crawl()
        said = " ".join(page.text for page in pages.values())
        for words in (
            "Failed 0 of 1 attempt passed",
            "Laura told the agent: workspace",
            "Mike decided severity: p1",
            "12 minutes later",
            "Deploy: production (success)",
            "Fault ends: small pool",
            "What led to it",
            "Greg Database owner at Acme Holds 2 facts",
            f"read-only, as run {passed} kept it",
        ):
            assert words in said
        why = next(page.text for path, page in pages.items() if path.endswith("/why"))
        (explained,) = explain_attempts(
            stored := Workspace(folder.path / ".ancha"), stored.find_run(failed).attempts
        )
        locked = [why for one in explained.failures[0].people.values() for why in one["locked"].values()]
        assert locked and all(one in why for one in locked)
        jumps = {link for page in pages.values() for link in page.links if re.search(r"#(conv|calls)", link)}
        assert len(jumps) > 10
        for path, _, line in (link.partition("#") for link in jumps):
            assert f'id="{line}"' in pages[path].source
        for path in ("worlds", "worlds/acme-oncall", "tests/rollback-with-approval"):
            assert "lowered yesterday" not in ui.page(path).text
        assert "lowered yesterday" in ui.page("worlds/acme-oncall/source").text

        assert "No run matches" in ui.page("runs?target=docker").text
        listed = ui.page("runs?source=cli&target=local&test=severity-decision").text
        assert failed in listed and passed not in listed
        for path in ("nothing", "runs/..%2F..", f"runs/{failed}/attempts/x", "tests/..%2Fx", "attempts/zz"):
            assert "Not found" in ui.page(path, 404).text
        ui.page(f"runs/{failed}/compare?against=baseline:../../x.json", 404)
        assert "Seed 1" in ui.page(f"runs/{failed}?page=%C2%B2&cause=99").text


def test_a_damaged_or_deleted_run_spoils_no_other(folder):
    failed, passed = unpack_first_release(folder)
    first, second = sorted(folder.path.glob(".ancha/runs/*"))
    (first / "run.json").write_text("{")
    (log,) = second.glob("attempts/*/events.jsonl")
    log.write_bytes(log.read_bytes() + b"nonsense\n")
    with console(folder) as ui:
        listed = ui.page("runs").text
        assert "run.json: cannot be read" in listed and passed in listed
        assert "cannot be read" in ui.page(f"runs/{failed}", 500).text
        assert "is not an event" in ui.page(f"runs/{passed}/attempts/{log.parent.name}", 500).text
        for run in (first, second):
            shutil.rmtree(run)
        ui.page(f"runs/{passed}", 404)
        assert "No runs yet" in ui.page("runs").text


def test_a_live_run_moves_on_and_a_killed_one_never_shows_as_passed(folder):
    folder.write("scene.yaml", scene())
    agent = folder.agent("""
        answer()
        if os.path.exists("first.md"):
            time.sleep(100)
        open("first.md", "w")
    """)
    with (
        console(folder) as ui,
        folder.start("run", "scene.yaml", "--agent", agent, "-n", 2, "--jobs", 1) as run,
    ):
        try:
            link = wait_for(lambda: next((one for one in ui.page("runs").links if "/runs/" in one), None))
            wait_for(lambda: "Running 1 Passed 1" in ui.page(link).text)
            page = ui.page(link)
            assert (
                "Running 1 of 2 attempts done" in page.text
                and "data-live" in page.source.partition("<body")[2]
            )
            live = next(one for one in page.links if "/attempts/" in one)
            wait_for(lambda: "The export is in Settings." in ui.page(live).text)
        finally:
            run.send_signal(signal.SIGKILL)
        wait_for(lambda: "Interrupted 1 of 2 attempts passed" in ui.page(link).text)
        assert "Ungraded Answer in the thread" in ui.page(live).text


def test_run_again_replay_and_compare_use_today_s_agent(folder):
    folder.write("scene.yaml", scene())
    first = folder.json("run", "scene.yaml", "--agent", folder.agent("answer()"), "-n", 2, "--seed", 7)
    folder.agent("answer('No idea.')")
    with console(folder) as ui:
        again = ui.press(f"runs/{first['id']}", "again")
        wait_for(lambda: "Failed 0 of 2 attempts passed" in ui.page(again).text)
        assert re.search(r"Source console.*2× answered.*Seed 7.*Seed 8", ui.page(again).text)  # noqa: RUF001
        assert "Suspect" in ui.page(f"{again}/compare").text
        certain = ui.page(f"{again}/compare?against={first['id']}&certain=on").text
        assert "Regression" in certain and "now fails on seeds 7, 8" in certain
        assert "Nothing to compare with" in ui.page(f"runs/{first['id']}/compare").text

        replayed = ui.press(attempt_of(first), "replay")
        wait_for(lambda: "Failed 0 of 1 attempt passed" in ui.page(replayed).text)
        told = ui.page(next(link for link in ui.page(replayed).links if link.endswith("divergence"))).text
        assert re.search("diverged after 0 identical writes, in text.*Settings.*No idea", told)

        (folder.path / "scene.yaml").write_text(scene("{ id: answered, slack.massage: {} }"))
        assert "scene.yaml, line 16" in ui.press(f"runs/{first['id']}", "again", 400).text
        (folder.path / "scene.yaml").unlink()
        assert "no longer has the test" in ui.press(f"runs/{first['id']}", "again", 400).text
        assert folder.json("runs")["total"] == 3  # and the console has not kept the database from anyone
        assert folder.json("sql", "SELECT count(*) AS n FROM attempts")


def test_long_lists_are_paged_and_evidence_finds_its_page(folder, model):
    model.script = lambda call: call.reply(
        {"model": "claude-haiku-4-5", "usage": {"input_tokens": 1234, "output_tokens": 5}}
    )
    folder.write("scene.yaml", scene(ANSWERED, "{ id: tidy, not_called: chat.delete }"))
    agent = folder.agent("""
        fetch(env["ANTHROPIC_BASE_URL"] + "/v1/messages", {"model": "claude-haiku-4-5", "system": "Be kind"})
        channel, thread = support(), question()
        for n in range(210):
            slack("chat.postMessage", channel=channel, thread_ts=thread, text=f"Looking {n}")
            print(f"line {n} " + "é" * 400)
        slack("chat.postMessage", channel=channel, thread_ts=thread, text="Here is the export")
        slack("chat.delete", channel=channel, ts="1.1")
    """)
    page = attempt_of(folder.json("run", "scene.yaml", "--agent", agent, code=1))
    with console(folder) as ui:
        first = ui.page(page)
        assert re.search("Before the attempt.*Where is the export.*Looking 199 ", first.text)
        refused, answered = (link for link in first.links if "#conversation" in link)
        for link, words in ((refused, "Slack refused"), (answered, "Here is the export")):
            path, _, line = link.partition("#")
            assert path.endswith("?page=2")
            assert words in ui.page(path).source.partition(f'id="{line}"')[2].partition("</li>")[0]
        assert re.search("Attempt tidy 0/1 answered 1/1", ui.page(page.partition("/attempts")[0]).text)
        assert re.search("tidy.*led to it Checks that passed answered", ui.page(f"{page}?tab=checks").text)
        assert ui.page(f"{page}?tab=calls&show=refused").source.count("<details") == 1
        lines = [
            n
            for number in (1, 2, 3)
            for n in re.findall(r"line (\d+) é{400}", ui.page(f"{page}?tab=log&page={number}").text)
        ]
        assert lines == list(map(str, range(210)))
        calls = ui.page(f"{page}?tab=model")
        assert re.search("claude-haiku-4-5 anthropic.*200 1,234 5", calls.text)
        assert "Be kind" in ui.page(next(link for link in calls.links if "/events/" in link)).text


def test_a_copy_belongs_to_the_console_until_it_is_pulled(folder):
    for name in ("ancha/tests/severity-decision.yaml", "ancha/worlds/acme-support.yaml", "ancha.yaml"):
        folder.write(name, (ROOT / "worlds/acme-support" / name).read_text())
    original = folder.path / "ancha/tests/severity-decision.yaml"
    text = original.read_text()
    original.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    with console(folder) as ui:
        assert "belongs to the repo" in ui.press("tests/severity-decision/source", "", 400, text="x").text
        editor, world = ui.press("tests/severity-decision", "copy"), ui.press("worlds/acme-support", "copy")
        assert world.endswith("/acme-support-copy/source")
        assert ui.press("tests/severity-decision", "copy").endswith("/severity-decision-copy-2/source")
        ui.press("tests/severity-decision-copy-2", "discard")

        refused = ui.press(
            editor, "", 422, text=text.replace("world: acme-support", "world: nowhere # my edit")
        )
        assert "line 4" in refused.text and "# my edit" in refused.text
        assert "another test has the id" in ui.press(editor, "", 422, text=text).text.lower()
        edited = text.replace("id: severity-decision", "id: urgent").replace(
            "acme-support", "acme-support-copy"
        )
        assert (
            "ancha pull test urgent" in ui.page(ui.press(editor, "", text=edited.replace("\n", "\r\n"))).text
        )
        assert "severity-decision-copy" not in ui.page("tests").text

        assert "pull it first" in folder.text("pull", "test", "urgent", code=2)
        assert (
            folder.json("pull", "world", "acme-support-copy")["file"] == "ancha/worlds/acme-support-copy.yaml"
        )
        assert "left as it is" in folder.text("pull", "test", "urgent", "--out", original, code=2)
        folder.text("pull", "test", "urgent")
        assert (folder.path / "ancha/tests/urgent.yaml").read_text() == edited
        assert "From repo · ancha/tests/urgent.yaml" in ui.page("tests/urgent").text
        assert folder.json("pull", "test", "urgent", code=2)["error"]["code"] == "not_found"
    assert original.read_text("utf-8-sig") == text
    folder.text("test", "validate")


def test_the_manual_s_commands_run(folder):
    unpack_first_release(folder)
    lines = re.findall(r"(?m)^ancha ([^#\n]*)", (ROOT / "docs/console.md").read_text())
    with console(folder, *shlex.split(lines[0])) as ui:
        ui.press("worlds/acme-support", "copy")
        for line in lines[1:]:
            folder.json(*shlex.split(line))
    assert len(lines) == 4
    assert "Fault starts" in (folder.path / "report.html").read_text()
    assert "cannot be written" in folder.text("report", "--out", ".", code=2)


@pytest.mark.parametrize(
    ("span", "words"),
    [("2m", "2 minutes"), ("59m", "1 hour"), ("5h10m", "5 hours"), ("23h50m", "1 day"), ("2d1m", "2 days")],
)
def test_skips_are_rounded_as_people_would(span, words):
    assert later(parse_duration(span)) == f"{words} later"


def test_a_quoted_timestamp_stays_as_it_was_written():
    assert (
        times('at 2026-10-27T16:49:15.479Z: "by 2026-10-28T00:00:00Z"')
        == 'at Tue 27 Oct 16:49:15: "by 2026-10-28T00:00:00Z"'
    )
