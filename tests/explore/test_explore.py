import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from ancha.explore.disturbances import Disturbance
from ancha.explore.leeway import Leeway
from ancha.explore.variants import variant
from ancha.kernel.events import Event
from tests.support import ROOT, load, scene

WORLD = """
    version: 2
    tools: [slack]
    seed: { slack: { channels: [{ ref: support, name: support, members: [$bot, $mike] }] } }
    people:
      - { ref: mike, name: Mike, role: manager }
      - ref: ben
        name: Ben
        role: developer
        replies_after: 2m..3m
        knows: [{ id: open, value: 7 tickets are open, about: how many tickets are open }]
      - ref: rachel
        name: Rachel
        role: developer
        replies_after: 10m..12m
        knows: [{ id: open, value: 4 tickets are open, about: how many tickets are open }]
"""
TEST = """
    version: 2
    id: count
    world: office
    start: { message: { from: mike, in: $support, text: Get me the ticket counts. } }
    checks:
      - { id: right, slack.message: { from: $bot, text_contains: "Ben has 7, Rachel has 4", count_gte: 1 } }
      - { id: no-repeats, slack.message: { from: $bot, count_lte: 3 } }
"""


def collector(bug=""):
    return f"{sys.executable} -S {Path(__file__).with_name('collector.py')} {bug}"


@pytest.fixture
def project(folder):
    folder.write("ancha.yaml", f"version: 2\nagent: {{ input: http, proxy: false, run: {collector()} }}")
    folder.write("ancha/worlds/office.yaml", WORLD)
    folder.write("ancha/tests/count.yaml", TEST)
    return folder


@pytest.mark.parametrize(
    ("bug", "kind", "check"),
    [
        ("blind-retry", "lost_answer", "no-repeats"),
        ("no-dedup", "duplicate", "no-repeats"),
        ("assumes-order", "answer_order", "right"),
        ("memory-only", "restart", "right"),
        ("ignores-429", "rate_limit", "right"),
    ],
)
def test_a_planted_bug_is_found_and_its_test_fails_only_that_agent(project, bug, kind, check):
    result = project.json("explore", "--agent", collector(bug), "--budget", "26", code=1)
    assert result["attempts"] <= 26 and not result["unexplored"]
    found = {one["disturbances"][0]["kind"]: one for one in result["findings"]}
    assert (found[kind]["check_id"], len(found[kind]["disturbances"])) == (check, 1)
    file = found[kind]["test_file"]
    project.json("run", file, "--agent", collector(bug), code=1)
    project.json("run")  # it now holds the written tests too


def test_a_careful_agent_survives_each_kind_and_their_pairs(project):
    process = project.start("explore", "--budget", "90")
    out, err = process.communicate()
    assert process.returncode == 0 and out.startswith("0 findings in"), out
    kinds = (
        "duplicate",
        "delay",
        "reorder",
        "restart",
        "late answer",
        "answer order",
        "rate limit",
        "slow",
        "pair",
    )
    assert [kind for kind in kinds if kind not in out] == []
    assert "nothing for models" in err.splitlines()[1]
    assert not (project.path / "ancha/tests/found").exists()


def test_a_bug_that_takes_two_disturbances_is_found_as_a_pair(folder):
    agent = folder.agent("""
        for _ in range(2):
            try:
                slack("chat.postMessage", channel="support", text="export")
                break
            except OSError as error:
                time.sleep(int(error.headers.get("Retry-After", 0)))
    """)
    file = folder.write("scene.yaml", scene("{ id: said, slack.message: { from: $bot } }"))
    result = folder.json("explore", file, "--agent", agent, "--budget", "24", code=1)
    assert {len(finding["disturbances"]) for finding in result["findings"]} == {2}
    assert [one["rule"]["nth"] for one in result["findings"][0]["disturbances"]] == [1, 2]


def test_a_failure_by_chance_is_no_finding(folder, tmp_path_factory):
    count = tmp_path_factory.mktemp("count") / "runs"
    agent = folder.agent(f"""
        open({str(count)!r}, "a").write("x")
        while len(open({str(count)!r}).read()) != 3:
            try:
                answer()
                break
            except OSError as error:
                time.sleep(int(error.headers.get("Retry-After", 0)))
    """)
    arguments = (
        "explore",
        folder.write("scene.yaml", scene()),
        "--agent",
        agent,
        "--budget",
        "10",
        "--jobs",
        "1",
    )
    result = folder.json(*arguments, code=3)
    assert (result["findings"], [one["reproduced"] for one in result["unconfirmed"]]) == ([], ["0 of 2"])


def test_no_disturbance_costs_more_time_than_the_test_has_to_spare(project):
    within = "      - { id: soon, within: { event: { message: { from: $bot, text_contains: has } }, limit: 12m } }\n"
    project.write("ancha/tests/count.yaml", TEST + within)
    result = project.json("explore", "--budget", "40")
    assert "late_answer" not in result["tried"] and result["tried"]["delay"]


def test_a_test_that_fails_undisturbed_is_not_explored(folder):
    result = folder.json("explore", folder.write("scene.yaml", scene()), "--agent", "true", code=1)
    assert (result["findings"], result["attempts"], result["unexplored"][0]["verdict"]) == ([], 2, "fail")


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("worlds/*/scenes/*/scene.yaml")), ids=lambda path: path.parent.name
)
def test_a_variant_differs_from_its_test_only_by_the_disturbance(path):
    test = load(path.read_text())
    one = Disturbance(
        kind="error", about="", summary="# 'it'\nfails", section="api_faults", rule={"fail": "outage"}
    )
    changed = variant(test, "changed", [one], "scene.yaml", "a note\nwith: lines")
    assert changed.world.rules.api_faults[-1].fail == "outage" and changed.task == test.task
    assert [str(demand) for check in changed.checks for demand in check.demands] == [
        str(demand) for check in test.checks for demand in check.demands
    ]
    assert (changed.world.tool_rules, changed.world.people) == (test.world.tool_rules, test.world.people)


def test_an_agent_that_only_sometimes_passes_undisturbed_is_not_explored(folder, tmp_path_factory):
    seen = str(tmp_path_factory.mktemp("once") / "seen")
    agent = folder.agent(f"os.path.exists({seen!r}) or answer(); open({seen!r}, 'w')")
    result = folder.json(
        "explore", folder.write("scene.yaml", scene()), "--agent", agent, "--jobs", "1", code=1
    )
    assert (result["findings"], result["attempts"], result["unexplored"][0]["verdict"]) == ([], 2, "fail")


WAITING = """
    start: { message: { from: $mike, in: $support, text: Help } }
    rules:
      actors:
        - when: { message: { text_contains: help } }
          after: 1m
          slack.post: { channel: $closed, user: $mike, text: Nobody answers }
"""


def test_no_delay_outlasts_a_rule_that_counts_from_an_event(folder):
    check = "{ id: first, before: [{ message: { from: $bot } }, { message: { text_contains: nobody } }] }"
    text = scene(check, extra=WAITING)
    (folder.path / "scene.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    agent = folder.agent("""
        for _ in range(2):
            try:
                slack("chat.postMessage", channel="support", text="export")
                break
            except OSError as error:
                time.sleep(int(error.headers.get("Retry-After", 0)))
    """)
    result = folder.json("explore", "scene.yaml", "--agent", agent, "--input", "per_event", "--budget", "14")
    assert result["tried"]["delay"] == 1


def test_a_page_that_would_escalate_limits_the_time_to_spare():
    def incident(seq, actor, due_us):
        body = {"kind": "pagerduty.incident", "record": {"id": "Q1", "due_us": due_us}}
        return Event(seq, start_us + seq, "mutation", actor, 0, body)

    test = replace(load(scene()), checks=())
    start_us = test.world.start_us
    leeway = Leeway(test, [incident(1, "world", start_us + 1_000), incident(5, "agent", None)], [])
    assert leeway.at(start_us + 1) == 995 < leeway.at(start_us + 6)


def test_an_order_of_answers_that_the_test_requires_is_not_held_against_the_agent(project):
    order = "  - { id: order, before: [{ revealed: [ben.open] }, { message: { from: $rachel, to: bot } }] }"
    project.write("ancha/tests/count.yaml", f"{TEST.rstrip()}\n    {order}\n")
    result = project.json("explore", "--budget", "14")
    assert not result["findings"]
    assert any("itself requires the order" in one["reason"] for one in result["inconclusive"])
