"""Each input mode gives the same verdict, however the agent spends its time."""

import json
import sys
from pathlib import Path

import pytest

import ancha
from ancha.kernel.log import read_log
from ancha.runner import idle, waiting
from tests.people.office import write_test
from tests.support import ROOT

CHECKS = (
    "knows: [ben, laura.browser]",
    "within: { event: { knows: [ben, laura.browser] }, limit: 11m }",
    "slack.message: { from: $bot, count: 2 }",
)
# Something is always scheduled, so an early jump would show.
LATER = "rules: { actors: [{ at: 2h, slack.post: { channel: $eng, user: $mike, text: Lunch } }] }"

HANDLE = """
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
def dawdle():
    pass
def done():
    fetch(env["ANCHA_DONE_URL"], {})
def handle(event):
    if event.get("type") != "message" or event.get("bot_id") or event["text"] == "Lunch":
        return
    dawdle()
    if "thread_ts" not in event:
        slack("chat.postMessage", channel=event["channel"], thread_ts=event["ts"], text="Which browser are you using?")
    else:
        ben = next(user["id"] for user in slack("users.list")["members"] if user["name"] == "ben")
        slack("chat.postMessage", channel=ben, text="She uses " + event["text"])
def serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, reply = answer(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())
    ThreadingHTTPServer(("127.0.0.1", int(env["PORT"])), Handler).serve_forever()
def later(event):
    threading.Thread(target=handle, args=[event]).start()
    return 200, {}
"""
MAINS = {
    "per_event": "handle(json.loads(env['ANCHA_EVENT_JSON'])['event'])",
    "http": "serve(lambda request, body: (200, handle(body['event']['event'])))",
    "events": "serve(lambda request, body: later(body['event']))",
    "pull": """
while True:
    for event in json.loads(fetch(env["ANCHA_EVENTS_URL"], token=env["ANCHA_EVENTS_TOKEN"]))["events"]:
        handle(event["payload"]["event"])
    done()
""",
}
POLLER = """
channel = next(c["id"] for c in slack("conversations.list")["channels"] if c["name"] == "help")
report = slack("conversations.history", channel=channel)["messages"][0] | {"channel": channel}
if not report.get("reply_count"):
    handle(report)
    while len(thread := slack("conversations.replies", channel=channel, ts=report["ts"])["messages"]) < 3:
        time.sleep(0.05)
    handle(thread[2])
"""
ASLEEP = "def dawdle(): time.sleep(0.5)\n"
COMPUTING = "def dawdle():\n    end = time.monotonic() + 1.5\n    while time.monotonic() < end: pass\n"
# Always for longer than `idle_ms`, and in the first try until the clock has jumped.
OUTSTAYING = """
import glob
def dawdle():
    time.sleep(0.5)
    (own,) = glob.glob(".ancha/runs/*/attempts/" + env["ANCHA_ATTEMPT_ID"])
    while not os.path.exists(own + "/try-1") and '"jump"' not in open(own + "/events.jsonl").read():
        time.sleep(0.05)
"""


@pytest.fixture
def run(folder, monkeypatch):
    """Runs in this process, so that the waits can be made short."""
    monkeypatch.setattr(idle, "_PATIENT_S", 1.2)
    monkeypatch.setattr(waiting, "_POLL_GRACE_S", 0.3)
    monkeypatch.setattr(
        "ancha.runner.executors.Workers", lambda count: sys.modules["ancha.runner.executors"].InProcess()
    )

    def run(mode, main=None, checks=CHECKS, extra=LATER, config="", **options):
        agent = folder.agent(HANDLE + (main or MAINS[mode]))
        events = "input: events, events: pull" if mode == "pull" else f"input: {mode}"
        folder.write(
            "ancha.yaml",
            f"version: 2\nagent: {{ run: {agent}, {events}{config} }}\ndefaults: {{ idle_ms: 400 }}",
        )
        return ancha.run(write_test(folder, *checks, extra=extra), **options).attempts

    return run


def events(attempt, kind):
    return [event.body for event in read_log(Path(attempt.dir, "events.jsonl")) if event.kind == kind]


@pytest.mark.parametrize("mode", MAINS)
def test_a_slow_agent_gets_the_log_of_a_quick_one_and_it_replays(run, mode):
    (quick,), (slow,) = run(mode), run(mode, ASLEEP + MAINS[mode])
    assert (quick.verdict, slow.verdict, slow.digest) == ("pass", "pass", quick.digest), (quick, slow)
    assert not ancha.replay(slow.id, log=True).diverged


def test_an_events_agent_that_computes_holds_the_clock(run, monkeypatch):
    monkeypatch.setattr(idle, "_PATIENT_S", 0)
    (attempt,) = run("events", COMPUTING + MAINS["events"])
    assert (attempt.verdict, attempt.notes) == ("pass", [])


def test_an_early_jump_is_found_out_and_the_attempt_runs_again(run, monkeypatch):
    monkeypatch.setattr(idle, "_PATIENT_S", 0)
    is_over = idle.Idle.is_over  # however late the agent sees the jump, the attempt must still be on
    monkeypatch.setattr(idle.Idle, "is_over", lambda self: self._patience.longest_s > 0.4 and is_over(self))
    quiet_job = LATER.replace("channel: $eng", "dm: $ben")  # the agent is not told of it
    (attempt,) = run("events", OUTSTAYING + MAINS["events"], extra=quiet_job)
    assert (attempt.verdict, "ran again" in attempt.notes[0]) == ("pass", True)
    assert json.loads(Path(attempt.dir, "try-1/attempt.json").read_text())["verdict"] == "ungraded"


def test_done_does_not_count_for_events_that_are_yet_to_be_pulled(run, monkeypatch):
    monkeypatch.setattr(idle, "_PATIENT_S", 30)
    # By then the echo of its own message is waiting.
    (attempt,) = run("pull", MAINS["pull"] + "    time.sleep(0.2)")
    assert (attempt.verdict, attempt.notes) == ("pass", [])
    log = list(read_log(Path(attempt.dir, "events.jsonl")))
    waits = [event.sim_us - log[event.cause].sim_us for event in log if event.kind == "delivery"]
    assert len(waits) == 5 and max(waits) < 10**6


@pytest.mark.parametrize("mode", ["command", "per_event"])
def test_an_agent_that_polls_for_its_answer_passes(run, mode):
    (attempt,) = run(mode, POLLER)
    assert (attempt.verdict, attempt.ended_by) == ("pass", "quiet"), attempt


def test_a_poller_with_nothing_to_wait_for_is_graded_after_a_grace(run):
    (attempt,) = run("command", POLLER.replace("< 3", "< 9"), checks=["revealed: [laura.browser]"])
    assert (attempt.verdict, attempt.ended_by) == ("pass", "quiet")


def test_three_look_ups_do_not_make_a_slow_agent_a_poller(run):
    main = "for _ in range(3): time.sleep(0.05), slack('users.list')\ntime.sleep(1.5)\nsys.exit(7)"
    assert run("command", main, extra="")[0].ended_by == "crash"


def test_neither_small_talk_nor_an_empty_write_keeps_a_poller_from_its_answer(run):
    main = POLLER.replace(
        "time.sleep(0.05)", "time.sleep(0.05), slack('conversations.join', channel=channel)"
    )
    noisy = "people: [{ ref: ben, acts: { noise: 60/h } }, { ref: laura, replies_after: 1d }]\ntimeout: 30s"
    assert run("command", main, CHECKS[:1], noisy)[0].verdict == "pass"


def test_two_sleepers_both_wake(run, monkeypatch):
    monkeypatch.setattr(waiting, "_STILL_ASLEEP_S", 0.2)
    main = """
import http.client
url = urllib.parse.urlsplit(env["ANCHA_CLOCK_URL"])
slow = http.client.HTTPConnection(url.netloc)  # its body is still arriving, which holds the clock
slow.request("POST", url.path, headers={"Content-Length": "15"})
time.sleep(0.2)
threading.Thread(target=fetch, args=[env["ANCHA_CLOCK_URL"], {"sleep": "1h"}]).start()
time.sleep(0.2)
slow.send(b'{"sleep":"10m"}')
assert "14:10:00" in slow.getresponse().read().decode()
"""
    assert run("command", main, extra="timeout: 20s")[0].ended_by == "quiet"


def test_until_ends_an_agent_that_only_goes_on_sleeping(run):
    main = POLLER.partition("    while")[0] + "while True: fetch(env['ANCHA_CLOCK_URL'], {'sleep': '15m'})"
    (attempt,) = run("command", main, ["revealed: [laura.browser]"], "until: { revealed: [laura.browser] }")
    assert (attempt.verdict, attempt.ended_by) == ("pass", "until")


def test_people_stop_when_a_command_exits_and_actors_play_out(run):
    main = POLLER.partition("    while")[0]
    (attempt,) = run(
        "command", main, checks=["revealed: [laura.browser]", "slack.message: { text_contains: Lunch }"]
    )
    assert [check.outcome for check in attempt.checks] == ["fail", "pass"]
    assert "laura would have replied at 2026-10-26T14:10:00Z" in attempt.notes[0]


def test_a_refused_event_is_sent_again_as_slack_would(run):
    main = """
def answer(request, body):
    print(request.path, request.headers["X-Slack-Retry-Num"])
    if body["event"]["text"].startswith("We cannot") and request.headers["X-Slack-Retry-Num"] != "2":
        done()
        return 500, {}
    handle(body["event"]), done()
    return 200, {}
serve(answer)
"""
    (attempt,) = run("events", main, CHECKS[:1], "", ", events: { slack: /hook }")
    assert attempt.verdict == "pass"
    assert [(d["path"], d["status"], d["retry"]) for d in events(attempt, "delivery")][:3] == [
        ("/hook", 500, 0),
        ("/hook", 500, 1),
        ("/hook", 200, 2),
    ]
    assert [move["by_us"] for move in events(attempt, "clock") if move["reason"] == "jump"][:2] == [
        10**6,
        60 * 10**6,
    ]


@pytest.mark.parametrize(("config", "sent"), [("", 1), (", events: { slack: /slack/events }", 4)])
def test_a_path_that_the_agent_neither_serves_nor_names_is_tried_once(run, config, sent):
    (attempt,) = run("events", "serve(lambda *_: (404, done() and {}))", CHECKS[:1], "", config)
    assert len(events(attempt, "delivery")) == sent
    assert attempt.notes == ["the agent never accepted 1 event: POST /slack/events got HTTP 404"]


def test_a_chat_endpoint_s_reply_is_said_where_it_was_asked(run):
    main = "serve(lambda request, body: (200, {'reply': 'Which browser are you using?' * ('sign in' in body['message'])}))"
    (attempt,) = run("http", main, ["revealed: [laura.browser]"])
    assert attempt.verdict == "pass"
    assert not ancha.replay(attempt.id, log=True).diverged and not ancha.replay(attempt.id).diverged


@pytest.mark.parametrize(
    ("mode", "main", "says"),
    [
        ("events", "sys.exit(3)", "exited with code 3, and did not listen on $PORT"),
        ("events", "serve(lambda request, body: os._exit(4))", "exited with code 4"),
        ("http", "serve(lambda request, body: (500, {}))", "HTTP 500"),
        ("per_event", "sys.exit(5)", "exited with code 5"),
    ],
)
def test_an_agent_that_breaks_fails_with_the_cause(run, mode, main, says):
    (attempt,) = run(mode, main)
    assert (attempt.verdict, says in attempt.reason) == ("fail", True), attempt.reason


def test_a_restart_loses_what_the_agent_kept_in_memory(run):
    main = "print('started')\n" + MAINS["pull"]
    (attempt,) = run("pull", main, extra="rules: { actors: [{ at: 5m, agent.restart: true }] }")
    assert (attempt.verdict, Path(attempt.dir, "agent.log").read_text().count("started")) == ("pass", 2)


def test_state_in_the_agent_s_folder_decides_no_verdict(folder):
    seen = """
folder = env.get("BOT_DATA_DIR", ".")
open("debug.txt", "a").write("written, and never read")
if not os.path.exists(folder + "/seen.json") or not open(folder + "/seen.json").read():
    open(folder + "/seen.json", "w").write("[1]")
else:
    handle = print
"""
    config = f"version: 2\nagent: {{ run: {folder.agent(HANDLE + seen + MAINS['pull'])}, input: events, events: pull"
    folder.write("ancha.yaml", config + " }")
    write_test(folder, *CHECKS)
    first, second, third = folder.json("run", "-n", 3, code=3)["attempts"]
    assert [attempt["verdict"] for attempt in (first, second, third)] == ["pass", "ungraded", "ungraded"]
    assert (
        "env: { BOT_DATA_DIR: $ANCHA_STATE_DIR }" in first["notes"][0]
        and "read seen.json" in second["reason"]
    )
    assert folder.json("run", code=3)["summary"]["ungraded"] == 1
    folder.write("ancha.yaml", config + ", env: { BOT_DATA_DIR: $ANCHA_STATE_DIR } }")
    assert folder.json("run", "-n", 2)["summary"]["passed"] == 2


BOLT = """
from slack_bolt import App
from slack_sdk import WebClient
app = App(client=WebClient(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"]), signing_secret=env["SLACK_SIGNING_SECRET"])
app.event("message")(lambda event: (time.sleep(0.3), handle(event)))
app.start(int(env["PORT"]))
"""


def test_a_bolt_for_python_app_checks_signatures_and_works_after_it_acknowledges(run):
    (attempt,) = run("events", BOLT)
    assert (attempt.verdict, {delivery["status"] for delivery in events(attempt, "delivery")}) == (
        "pass",
        {200},
    )


def test_a_bolt_for_javascript_app_does_too(run, node):
    (attempt,) = run("events", agent=f"{node} {ROOT}/tests/node/bolt_app.mjs")
    assert (attempt.verdict, {delivery["status"] for delivery in events(attempt, "delivery")}) == (
        "pass",
        {200},
    ), attempt
