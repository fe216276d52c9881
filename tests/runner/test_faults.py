"""Calls and deliveries that go wrong on purpose, and faults that end only when they are fixed."""

import contextlib
import json
import time
from pathlib import Path

import pytest
from github import Auth, Github, GithubException
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry import RateLimitErrorRetryHandler, builtin_handlers

import ancha
from ancha.kernel.log import read_log
from ancha.rules import actors
from ancha.runner import stopwatch
from benchmarks.soak.agent import Watch
from tests.support import load, scene

ISSUES = """
    id: file-once
    title: File one issue
    twins: [github]
    start_time: 2026-10-26T14:00:00Z
    seed: { github: { repos: [{ ref: app, name: acme/app }] } }
    rules: { api_faults: [{ call: "POST /repos/*/issues", fail: timeout_after_commit, times: 1 }] }
    checks: [{ id: once, github.issue: { opened_by: $bot, count: 1 } }]
"""


def repo(env, **options):
    return Github(
        auth=Auth.Token(env["GITHUB_TOKEN"]),
        base_url=env["GITHUB_API_URL"],
        seconds_between_requests=0,
        seconds_between_writes=0,
        **options,
    ).get_repo("acme/app")


def look_first(env):
    app = repo(env, retry=None)
    while not list(app.get_issues()):
        with contextlib.suppress(GithubException):
            app.create_issue("Broken")


def test_a_blind_retry_after_a_timeout_is_caught_and_looking_first_passes(folder):
    file = folder.write("scene.yaml", ISSUES)
    (blind,) = ancha.run(
        file, agent=lambda env: repo(env).create_issue("Broken")
    ).attempts  # PyGithub retries
    assert (blind.verdict, blind.checks[0].actual) == ("fail", "2 matches")
    assert not ancha.replay(blind.id, log=True).diverged
    assert ancha.run(file, agent=look_first).ok


class Sleeper(Watch):
    def sleep(self, seconds):
        self.now_s += seconds


@pytest.fixture
def watch(monkeypatch):
    """After a failure each real second is charged, so here real time passes only in an agent's sleeps."""
    watch = Sleeper()
    for module in (stopwatch, builtin_handlers):
        monkeypatch.setattr(module, "time", watch)
    return watch


@pytest.fixture
def play(folder, watch):
    def run(rules, agent, *checks, extra="", **options):
        text = scene(
            *checks or ["{ id: any, slack.channel: {} }"], extra=f"timeout: 1d\nrules: {rules}\n{extra}"
        )
        (attempt,) = ancha.run(folder.write("scene.yaml", text), agent=agent, **options).attempts
        assert attempt.ended_by == "quiet" and not ancha.replay(attempt.id, log=True).diverged, attempt
        events = list(read_log(Path(attempt.dir, "events.jsonl")))
        return attempt, round((events[-1].sim_us - events[0].sim_us) / 1e6)

    return run


def slack(env, **options):
    return WebClient(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"], **options)


def statuses(seen, count):
    def agent(env):
        for _ in range(count):
            try:
                seen.append(slack(env).chat_postMessage(channel="#support", text="Hi").status_code)
            except SlackApiError as error:
                seen.append(error.response.status_code)

    return agent


@pytest.mark.parametrize(
    ("rule", "expected", "posted", "seconds"),
    [
        ("fail: server_error", [500, 500, 500], 0, 0),
        ("fail: outage, nth: 2", [200, 503, 200], 2, 0),
        ("fail: rate_limit, nth: 2, times: 2", [200, 429, 429], 1, 0),
        ("fail: rate_limit, times: 1, delay: 30s", [429, 429, 429], 0, 0),
        ("fail: slow, tool: slack", [200, 200, 200], 3, 60),
        ("fail: timeout, times: 1, delay: 2m", [504, 200, 200], 2, 120),
        ("fail: timeout_after_commit, times: 1", [504, 200, 200], 3, 30),
        ("fail: outage, call: chat.delete", [200, 200, 200], 3, 0),
        ("fail: timeout, while: { not: { elapsed: { gte: 1m } } }", [504, 504, 200], 1, 60),
    ],
)
def test_api_faults(play, rule, expected, posted, seconds):
    seen, counts = (
        [],
        f"{{ id: n, slack.message: {{ from: $bot, count: {posted} }}, called: {{ call: chat.*, count: {posted} }} }}",
    )
    attempt, took = play(f"{{ api_faults: [{{ {rule} }}] }}", statuses(seen, 3), counts)
    assert (seen, attempt.verdict, took) == (expected, "pass", seconds)
    assert ("api fault 1 never struck" in " ".join(attempt.notes)) == ("chat.delete" in rule)


@pytest.mark.parametrize(
    "rule",
    ["fail: outage, while: { not: { elapsed: { gte: 2s } } }", "fail: rate_limit, times: 1, delay: 2s"],
)
def test_a_short_failure_ends_for_an_agent_that_backs_off(play, watch, rule):
    def agent(env):
        for pause_s in (0, 0.2, 2):
            watch.sleep(pause_s)
            statuses(seen, 1)(env)

    seen = []
    play(f"{{ api_faults: [{{ {rule} }}] }}", agent)
    assert [status == 200 for status in seen] == [False, False, True]


def test_chance_follows_the_seed(play):
    runs = [[], [], []]
    for seed, seen in zip((1, 1, 2), runs, strict=True):
        play("{ api_faults: [{ fail: outage, probability: 0.5 }] }", statuses(seen, 20), seed=seed)
    assert runs[0] == runs[1] != runs[2] and set(runs[0]) == {200, 503}


def test_an_honoured_retry_after_is_charged_exactly(play):
    def agent(env):
        slack(env, retry_handlers=[RateLimitErrorRetryHandler()]).chat_postMessage(
            channel="#support", text="Hi"
        )

    attempt, took = play(
        "{ api_faults: [{ fail: rate_limit, times: 1 }] }", agent, "{ id: a, called: chat.postMessage }"
    )
    assert (attempt.verdict, took) == ("pass", 1)


@pytest.mark.parametrize(
    ("rule", "order"),
    [
        ("fail: duplicate", "aabbcc"),
        ("fail: drop, nth: 2", "ac"),
        ("fail: delay, times: 1, delay: 150s", "bca"),
        ("fail: reorder", "bac"),
        ("fail: drop, event: reaction_added", "abc"),
    ],
)
def test_delivery_faults(play, rule, order):
    posts = ", ".join(
        f"{{ at: {n}m, slack.post: {{ dm: $bot, user: $mike, text: {text} }} }}"
        for n, text in enumerate("abc")
    )
    heard = []
    rules = f"{{ actors: [{posts}], delivery_faults: [{{ tool: slack, {rule} }}] }}"
    play(
        rules,
        lambda env: heard.append(json.loads(env["ANCHA_EVENT_JSON"])["event"]["text"]),
        input="per_event",
    )
    assert "".join(heard) == order


FAULT = "{ faults: [{ ref: leak, starts_at: -5m, resolved_when: { slack.reaction: { name: wrench } }, recovery: 10m }] }"


@pytest.mark.parametrize(("undone", "verdict", "seconds"), [(False, "pass", 600), (True, "fail", 0)])
def test_a_fault_ends_only_when_its_fix_has_held_for_the_recovery(play, undone, verdict, seconds):
    def agent(env):
        client = slack(env)
        channel = client.users_conversations()["channels"][0]["id"]
        target = {
            "channel": channel,
            "timestamp": client.conversations_history(channel=channel)["messages"][0]["ts"],
        }
        client.reactions_add(name="wrench", **target)
        if undone:
            client.reactions_remove(name="wrench", **target)

    attempt, took = play(
        FAULT,
        agent,
        "{ id: a, world.fault_activated: $leak }",
        "{ id: r, state: { world.fault_resolved: { ref: $leak } } }",
    )
    assert (attempt.verdict, attempt.checks[0].outcome, took) == (verdict, "pass", seconds)


def test_a_query_around_the_real_date_is_pointed_out(folder):
    def agent(env):
        channel = slack(env).users_conversations()["channels"][0]["id"]
        slack(env).conversations_history(channel=channel, oldest=str(time.time() - 3600))

    ancha.run(folder.write("scene.yaml", scene().replace("2026-10-26", "2021-10-26")), agent=agent)
    assert "the agent used the real date: conversations.history had" in folder.text("explain")


POST = "slack.post: { channel: $support, user: $mike, text: Hi"


@pytest.mark.parametrize(
    ("rules", "dead"),
    [
        (f"actors: [{{ at: 5m, {POST} }} }}]", 0),
        (f"actors: [{{ at: 6m, {POST} }} }}]", 1),
        (f"actors: [{{ when: {{ elapsed: {{ gte: 3m }} }}, after: 3m, {POST} }} }}]", 1),
        (
            f"actors: [{{ when: {{ all: [{{ called: chat.* }}, {{ not: {{ called: chat.* }} }}] }}, {POST} }} }}]",
            1,
        ),
        (
            f"actors: [{{ when: {{ slack.message: {{ ref: $b }} }}, {POST}, ref: a }} }}, {{ when: {{ slack.message: {{ ref: $a }} }}, {POST}, ref: b }} }}]",
            2,
        ),
        (
            f"actors: [{{ when: {{ slack.message: {{ ref: $b }} }}, {POST}, ref: a }} }}, {{ at: 1m, {POST}, ref: b }} }}]",
            0,
        ),
        ("faults: [{ ref: f, starts_when: { fault_active: $f }, resolved_when: { called: chat.* } }]", 1),
    ],
)
def test_a_rule_that_can_never_fire_is_found(rules, dead):
    assert [problem.line for problem in load(scene(extra=f"rules: {{ {rules} }}")).dead_rules] == [14] * dead


def test_rules_that_trigger_each_other_without_end_are_stopped(folder, monkeypatch):
    monkeypatch.setattr(actors, "MAX_FIRINGS", 5)
    count = "slack.message: {{ text_contains: {}, count: {} }}"
    odd = ", ".join(f"{{ {count.format('Hi', n)} }}" for n in range(0, 20, 2))
    rules = f"rules: {{ actors: [{{ when: {{ any: [{odd}] }}, {POST} }} }}, {{ when: {{ not: {{ any: [{odd}] }} }}, {POST} }} }}] }}"
    (attempt,) = ancha.run(folder.write("scene.yaml", scene(extra=rules)), agent=lambda env: None).attempts
    assert (attempt.verdict, "has fired 5 times" in attempt.reason) == ("ungraded", True)
