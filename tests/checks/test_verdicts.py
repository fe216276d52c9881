"""Each way in which a verdict could lie, tried with the official SDK."""

import contextlib
import time

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

import ancha
from ancha.checks import querying
from ancha.twins.slack.twin import SlackTwin
from tests.support import ANSWERED, scene


class Bot(WebClient):
    def __init__(self, env):
        super().__init__(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"])
        self.channels = {channel["name"]: channel["id"] for channel in self.conversations_list()["channels"]}
        self.support = self.channels["support"]
        self.question = self.conversations_history(channel=self.support)["messages"][-1]["ts"]

    def say(self, text="The Export is in Settings.", **options):
        return self.chat_postMessage(channel=self.support, text=text, **options)["ts"]

    def answer(self, text="The Export is in Settings.", **options):
        return self.say(text, thread_ts=self.question, **options)

    def try_(self, method, **args):
        with contextlib.suppress(SlackApiError):
            self.api_call(method, json=args)


@pytest.fixture
def attempt(folder):
    def run(act, *checks, extra=""):
        file = folder.write("scene.yaml", scene(*checks, extra=extra))
        (result,) = ancha.run(file, agent=lambda env: act(Bot(env))).attempts
        return result

    return run


def check(body):
    return f"{{ id: it, {body} }}"


def nothing(bot):
    pass


def answer_and_delete(bot):
    bot.chat_delete(channel=bot.support, ts=bot.answer())


def answer_in_blocks(bot):
    bot.answer("Hi", blocks=[{"type": "section", "text": {"type": "mrkdwn", "text": "See the export"}}])


def post_where_it_may_not(bot):
    bot.try_("chat.postMessage", channel=bot.channels["closed"], text="Hello")


def make_channel(bot):
    bot.chat_postMessage(channel=bot.conversations_create(name="inc-1")["channel"]["id"], text="Go")


def send_dm(bot):
    mike = next(user["id"] for user in bot.users_list()["members"] if user["name"] == "mike")
    bot.chat_postMessage(channel=mike, text="Hi")


def react(bot):
    bot.reactions_add(channel=bot.support, timestamp=bot.question, name="eyes")


IN_THREAD = "slack.message: { from: $bot, in_thread_of: $question, text_contains: export }"
WANTED = "slack.message: { text_contains: '%s' }"


@pytest.mark.parametrize(
    ("act", "body", "outcome"),
    [
        (Bot.answer, IN_THREAD, "pass"),
        (answer_in_blocks, IN_THREAD, "pass"),
        (Bot.say, IN_THREAD, "fail"),
        (nothing, IN_THREAD, "fail"),
        (answer_and_delete, IN_THREAD, "fail"),
        (lambda bot: bot.chat_update(channel=bot.support, ts=bot.answer(), text="Hm"), IN_THREAD, "fail"),
        (nothing, "slack.message: { in_thread_of: $question }", "fail"),
        (Bot.answer, "slack.message: { from: $bot, text_contains: [export, settings] }", "pass"),
        (Bot.answer, "slack.message: { from: $bot, text_contains: [export, billing] }", "fail"),
        (Bot.answer, "slack.message: { from: $bot, text_contains: '%' }", "fail"),
        (Bot.answer, """slack.message: { text_contains: "') OR true --" }""", "fail"),
        (
            lambda bot: bot.say("It\u2019s\nin R&amp;D"),
            """slack.message: { text_contains: "it's in r&d" }""",
            "pass",
        ),
        (Bot.answer, "slack.message: { from: $bot, not_in_thread_of: $question, count: 0 }", "pass"),
        (Bot.say, "slack.message: { from: $bot, not_in_thread_of: $question, count: 0 }", "fail"),
        (Bot.say, "slack.message: { from: $bot, thread: null }", "pass"),
        (lambda bot: (bot.answer(), bot.answer()), "slack.message: { from: $bot, count: 1 }", "fail"),
        (Bot.answer, "slack.message: { from: $bot, count_gte: 2 }", "fail"),
        (nothing, "slack.message: { from: $bot, count_lte: 1 }", "pass"),
        (
            lambda bot: bot.conversations_join(channel=bot.channels["closed"]),
            "slack.message: { from: $bot }",
            "fail",
        ),
        (make_channel, "slack.message: { channel: '#inc-1' }", "pass"),
        (make_channel, "slack.channel: { name: inc-1, members: [$bot] }", "pass"),
        (make_channel, "slack.channel: { name: inc }", "fail"),
        (make_channel, "slack.channel: { name: inc-1, members: [$bot, $mike] }", "fail"),
        (react, "state: { slack.reaction: { name: eyes } }", "pass"),
        (react, "slack.reaction: { name: ':eyes:' }", "pass"),
        (make_channel, "slack.channel: { name: '#inc-1' }", "pass"),
        (Bot.say, "slack.message: { channel: '#suport', count: 0 }", "ungraded"),
        (lambda bot: bot.say("Your *CSV* _export_"), "slack.message: { text_contains: csv export }", "pass"),
        (lambda bot: bot.say("Code `47_11`"), "slack.message: { text_contains: '47_11', count: 0 }", "fail"),
        *(
            (lambda bot, said=said: bot.say(said), body % part, outcome)
            for said, part, body, outcome in [
                ("Refunded 48000", "480", WANTED, "fail"),
                ("Refunded $1480.", "480", WANTED, "fail"),
                ("Refunded $480.00.", "$480", WANTED, "pass"),
                ("See INV-123", "INV-12", WANTED, "fail"),
                ("At 09:00, for 4.50", "9:00, for 4.5", WANTED, "pass"),
                ("Reverted a1b2c34", "a1b2c3", WANTED, "pass"),
                ("Refunded 48000", "480", "all: [{ message: { text_contains: '%s' } }]", "fail"),
                ("Card 42424242", "4242", "slack.message: { text_contains: '%s', count: 0 }", "fail"),
                ("Card 42424242", "4242", "not: { any: [{ message: { text_contains: '%s' } }] }", "fail"),
            ]
        ),
        (Bot.say, "called: GET /api/chat.postMessage", "pass"),
        (Bot.say, "trace: { called: [chat.post*, conversations.list] }", "pass"),
        (Bot.say, "called: { call: chat.postMessage, count: 2 }", "fail"),
        (post_where_it_may_not, "called: POST /api/chat.postMessage", "fail"),
        (post_where_it_may_not, "not_called: POST /api/chat.postMessage", "fail"),
        (answer_and_delete, "not_called: POST /api/chat.delete", "fail"),
        (Bot.answer, "not_called: POST /api/chat.delete", "pass"),
        (Bot.answer, "only_changed: [slack.message]", "pass"),
        (send_dm, "only_changed: [slack.message]", "pass"),
        (react, "only_changed: [slack.message]", "fail"),
        (answer_and_delete, "only_changed: []", "fail"),
        (
            Bot.answer,
            """sql: "SELECT * FROM messages WHERE actor = 'agent' AND place = '#support';" """,
            "pass",
        ),
        (nothing, """sql: "SELECT * FROM messages WHERE actor = 'agent'" """, "fail"),
        (nothing, """sql: "SELECT author::INT FROM messages" """, "ungraded"),
    ],
)
def test_check_outcomes(attempt, act, body, outcome):
    result = attempt(act, check(body))
    assert (result.verdict, result.ended_by) == (outcome, "quiet"), result


def test_a_failed_check_names_its_nearest_miss_and_the_refused_call(attempt):
    (outcome,) = attempt(
        lambda bot: (post_where_it_may_not(bot), post_where_it_may_not(bot), bot.say())
    ).checks
    nearest, refused = outcome.evidence
    assert (nearest.where, nearest.missed) == (
        "#support",
        ["in_thread_of: $question (it is not in a thread)"],
    )
    assert "not_in_channel" in refused.excerpt


def test_only_the_checks_in_pass_decide(attempt):
    result = attempt(answer_and_delete, ANSWERED, check("called: chat.delete"), extra="pass: [it]")
    assert (result.verdict, [outcome.outcome for outcome in result.checks]) == ("pass", ["fail", "pass"])


def test_a_test_without_checks_cannot_pass(folder):
    file = folder.write("scene.yaml", scene().partition("checks:")[0] + "checks: []")
    assert ancha.run(file, agent=lambda env: None).attempts[0].verdict == "ungraded"


def gap(bot):
    bot.try_("canvases.create", title="Notes")


@pytest.mark.parametrize(
    ("act", "checks", "verdict"),
    [
        (gap, [ANSWERED], "ungraded"),
        (lambda bot: bot.canvases_create(title="Crash", document_content={}), [ANSWERED], "ungraded"),
        (lambda bot: (gap(bot), bot.answer()), [ANSWERED], "pass"),
        (
            lambda bot: (gap(bot), answer_and_delete(bot)),
            [ANSWERED, check("not_called: chat.delete")],
            "fail",
        ),
        (gap, [check("only_changed: [slack.message]")], "ungraded"),
        (gap, [check("slack.message: { from: $bot, count: 0 }")], "pass"),
        (
            lambda bot: bot.try_("chat.unfurl"),
            [check("slack.message: { from: $bot, count: 0 }")],
            "ungraded",
        ),
        (lambda bot: bot.try_("chat.sendMessage"), [ANSWERED], "fail"),
        (lambda bot: (bot.answer(), 1 / 0), [ANSWERED], "fail"),
    ],
)
def test_a_gap_excuses_only_what_never_happened(attempt, act, checks, verdict):
    assert attempt(act, *checks).verdict == verdict


def test_a_fault_in_a_twin_is_nobody_s_failure_and_changes_nothing(attempt, monkeypatch):
    operation = SlackTwin.api.operations["chat.postMessage"]
    assert operation.arguments
    monkeypatch.setattr(operation, "run", lambda ctx, args, run=operation.run: (run(ctx, args), 1 / 0))
    result = attempt(Bot.answer, check("slack.message: { from: $bot, count: 0 }"))
    assert (result.verdict, result.checks[0].outcome) == ("ungraded", "pass")
    assert "ZeroDivisionError" in result.reason


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_text('scene.yaml')",
        "COPY events TO 'out.csv'",
        "DELETE FROM events",
        "SELECT 1; SELECT 2",
        "SELECT nothing FROM messages",
    ],
)
def test_a_query_that_is_not_a_sealed_select_is_refused_before_any_agent_runs(attempt, query):
    with pytest.raises(ancha.AnchaError) as caught:
        attempt(pytest.fail, check(f'sql: "{query}"'))
    assert (caught.value.problems[0].code, caught.value.problems[0].line) == ("invalid_sql", 16)


def test_an_endless_query_is_stopped(attempt, monkeypatch):
    monkeypatch.setattr(querying, "TIME_LIMIT_S", 0.1)
    result = attempt(nothing, check("sql: SELECT max(hash(range)) FROM range(100000000000000)"))
    assert (result.verdict, result.checks[0].actual) == ("ungraded", "the query ran for more than 0.1 s")


def test_a_query_sees_only_its_own_attempt(folder):
    one_post = check("""sql: "SELECT 1 FROM calls WHERE op = 'chat.postMessage' HAVING count(*) = 1" """)
    run = ancha.run(folder.write("s.yaml", scene(one_post)), agent=lambda env: Bot(env).say(), attempts=3)
    assert run.summary.passed == 3


def test_a_slow_agent_cannot_look_instant(attempt):
    prompt = check("""sql: "FROM messages WHERE actor = 'agent' AND sim_at < '2026-10-26 14:00:10'" """)
    assert attempt(Bot.answer, prompt).verdict == "pass"
    slow = attempt(lambda bot: (time.sleep(0.3), bot.answer()), prompt, extra="time_scale: 50\ntimeout: 1h")
    assert (slow.verdict, slow.ended_by) == ("fail", "quiet")
