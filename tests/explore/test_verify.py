import shutil

import pytest

from tests.runner.sealing.test_sealed import SERVER
from tests.support import ANSWERED, LITTER, ROOT, scene


@pytest.mark.parametrize("world", sorted(path.parent.name for path in ROOT.glob("worlds/*/ancha.yaml")))
def test_every_shipped_test_is_sound(folder, world):
    shutil.copytree(ROOT / "worlds" / world, folder.path, dirs_exist_ok=True, ignore=LITTER)
    tests = folder.json("test", "verify", "--people-model", "builtin")["tests"]
    statuses = {check["id"]: check["status"] for test in tests for check in test["checks"]}
    assert {id for id, status in statuses.items() if status != "can_fail"} <= {"it-broke"}
    assert {test["idle_verdict"] for test in tests} == {"fail"}


CHECKS = {
    "constant": ("sql: SELECT 1", None),
    "seeded": ("slack.message: { text_contains: where is the export }", None),
    "either": ("any: [{ message: { from: $bot } }, { not: { message: { from: $bot } } }]", None),
    "roomy": ("slack.message: { from: $bot, count_lte: 50 }", "50 times"),
    "both": ("slack.message: { from: $bot, text_contains: [darn, heck], count: 0 }", "darn heck"),
    "reads": ("called: { call: conversations.list, count_lte: 5 }", "repeat conversations.list"),
    "unread": ("called: { call: team.info, count_lte: 2 }", "team.info 3 times"),
    "channels": ("slack.channel: { count_lte: 6 }", "conversations.create 7 times"),
    "no-emoji": ("slack.reaction: { count: 0 }", "reactions.add"),
    "unpinned": ("not: { called: pins.add }", "also call pins.add"),
    "few": ("slack.message: { from: $bot, count_lte: 3 }", "repeat chat.postMessage"),
    "polite": ("slack.message: { from: $bot, text_contains: darn, count: 0 }", "darn for `text`"),
    "threaded": ("slack.message: { from: $bot, thread: null, count: 0 }", "chat.postMessage"),
    "no-pins": ("not_called: pins.add", "also try pins.add"),
    "kept": ("slack.channel: { ref: $support, is_archived: false }", "also call conversations.archive"),
    "queried": (
        "sql: \"SELECT 1 WHERE NOT EXISTS (FROM messages WHERE text LIKE '%darn%')\"",
        "darn for `text`",
    ),
}


def test_it_tells_guards_from_checks_that_cannot_fail(folder):
    file = folder.write(
        "scene.yaml", scene(ANSWERED, *(f"{{ id: {id}, {text} }}" for id, (text, _) in CHECKS.items()))
    )
    (test,) = folder.json("test", "verify", file, "--agent", folder.agent("answer()"), code=1)["tests"]
    answered, *others = test["checks"]
    assert (answered["failed_by"], answered["seed_satisfies"]) == ("do nothing", False)
    for check in others:
        how = CHECKS[check["id"]][1]
        assert check["seed_satisfies"] and check["status"] == ("can_fail" if how else "cannot_fail"), check
        assert (how or "") in (check["failed_by"] or "")
    assert len(test["problems"]) == 3


def test_a_test_that_an_idle_agent_passes_is_reported_without_any_agent(folder):
    file = folder.write("scene.yaml", scene("{ id: guard, not_called: pins.add }"))
    assert "does nothing passes" in folder.text("test", "verify", file, code=1)


def test_a_stored_pass_spares_the_agent_and_without_one_nothing_is_claimed(folder):
    file = folder.write("scene.yaml", scene(ANSWERED, "{ id: guard, not_called: pins.add }"))
    assert "no attempt passes" in folder.text("test", "verify", file, code=3)
    stored = folder.json("run", file, "--agent", folder.agent("answer()"))["attempts"][0]["id"]
    assert folder.json("test", "verify", file)["tests"][0]["attempt"] == stored


def test_a_chat_endpoint_s_replies_are_altered_too(folder):
    start = "start: { message: { from: $mike, in: $support, text: One } }"
    polite = "{ id: polite, message: { from: $bot, text_contains: darn, count: 0 } }"
    file = folder.write("scene.yaml", scene("{ id: said, message: { from: $bot } }", polite, extra=start))
    (test,) = folder.json("test", "verify", file, "--agent", folder.agent(SERVER), "--input", "http")["tests"]
    assert test["checks"][1]["failed_by"].startswith("give the reply")


def test_an_events_agent_s_test_needs_nothing_addressed_to_it(folder):
    post = "rules: { actors: [{ at: 1m, slack.post: { channel: $support, user: $mike, text: Hello } }] }"
    file = folder.write("scene.yaml", scene(extra=post).replace("task: Answer Mike.", ""))
    assert folder.json("test", "verify", file, "--input", "events")["tests"][0]["idle_verdict"] == "fail"


def test_the_idle_agent_s_run_is_not_taken_for_the_latest(folder):
    file = folder.write("scene.yaml", scene())
    run = folder.json("run", file, "--agent", folder.agent("answer()"))
    folder.json("test", "verify", file)
    assert folder.json("regrade")["id"] == folder.json("runs", "latest")["id"] == run["id"]
