"""Socket Mode's envelopes, and how each input mode is sent an interaction and answers it."""

from pathlib import Path

import pytest

import ancha
from ancha.kernel.log import read_log
from ancha.runner import idle
from ancha.runner.executors import InProcess
from ancha.spec.times import parse_timestamp
from ancha.twins.slack.delivery import SlackDelivery
from tests.programs import need
from tests.runner.test_inputs import HANDLE
from tests.support import scene

# `handle(envelope)` says whether to acknowledge it.
CLIENT = """
import threading
from slack_sdk import WebClient
from slack_sdk.socket_mode import SocketModeClient
client = SocketModeClient(env["SLACK_APP_TOKEN"], web_client=WebClient(base_url=env["SLACK_API_URL"]))
def listen(client, envelope):
    is_own = envelope.payload.get("event", {}).get("bot_id")
    if is_own or handle(envelope):
        client.send_socket_mode_response({"envelope_id": envelope.envelope_id})
client.socket_mode_request_listeners.append(listen)
client.connect()
threading.Event().wait()
"""
ECHO = "def handle(envelope): return answer(envelope.payload['event']['text'])\n"
COMMAND = "start: { message: { from: mike, in: $support, text: /export, as: slack.command } }"
WHISPERED = "{ id: told, slack.ephemeral: { to: $mike, text_contains: Settings } }"


def post(at, text):
    return f"{{ at: {at}, slack.post: {{ user: $mike, channel: $support, text: {text} }} }}"


def echoed(count):
    return f"{{ id: echoed, slack.message: {{ from: $bot, count: {count} }} }}"


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.setattr(idle, "_PATIENT_S", 0)
    monkeypatch.setattr("ancha.runner.executors.Workers", lambda count: InProcess())

    def run(body, check, extra, config="input: events, events: socket"):
        agent = f"agent: {{ run: {folder.agent(body)}, {config} }}"
        folder.write("ancha.yaml", f"version: 2\n{agent}\ndefaults: {{ idle_ms: 300 }}")
        (attempt,) = ancha.run(folder.write("scene.yaml", scene(check, extra=extra))).attempts
        assert not ancha.replay(attempt.id, log=True).diverged
        return attempt

    return run


def test_an_envelope_comes_again_until_it_is_acknowledged(run, monkeypatch):
    monkeypatch.setattr(SlackDelivery, "timeout_s", 0.7)
    agent = "def handle(one): return one.retry_attempt == 2 and answer(one.retry_reason)\n"
    check = "{ id: once, slack.message: { from: $bot, text_contains: timeout, count: 1 } }"
    attempt = run(agent + CLIENT, check, f"rules: {{ actors: [{post('0s', 'Hi')}] }}")
    assert (attempt.verdict, attempt.notes) == ("pass", [])
    start, *log = read_log(Path(attempt.dir, "events.jsonl"))
    (call,) = (event for event in log if event.kind == "call" and not event.body["read"])
    assert (call.sim_us - start.sim_us) // 10**6 == 61


def test_nothing_is_lost_over_a_refresh_or_a_restart(run):
    actors = (
        "{ at: 1m, slack.refresh_socket: {} }",
        post("1m", "One"),
        "{ at: 2m, agent.restart: {} }",
        post("2m", "Two"),
    )
    config = "input: events, events: socket, proxy: false"
    attempt = run(ECHO + CLIENT, echoed(2), f"rules: {{ actors: [{', '.join(actors)}] }}", config)
    assert attempt.verdict == "pass", attempt


def test_an_agent_with_no_server_is_not_sent_the_echo_of_its_work_in_another_tool(folder, monkeypatch):
    monkeypatch.setattr(idle, "_PATIENT_S", 0)
    monkeypatch.setattr("ancha.runner.executors.Workers", lambda count: InProcess())
    files = "fetch(env['GOOGLE_DRIVE_API_URL'] + 'files', {'name': 'a'}, env['GOOGLE_DRIVE_ACCESS_TOKEN'])"
    agent = (
        f"run: {folder.agent(f'def handle(envelope): return {files}{CLIENT}')}, input: events, events: socket"
    )
    folder.write("ancha.yaml", f"version: 2\nagent: {{ {agent} }}\ndefaults: {{ idle_ms: 300 }}")
    test = """
id: echo
world: { tools: [slack, google-drive], people: [{ ref: mike, name: Mike, role: manager }] }
start: { message: { from: mike, text: Hi } }
checks: [{ id: made, google-drive.file: { name: a } }]
"""
    (attempt,) = ancha.run(folder.write("echo.yaml", test)).attempts
    assert (attempt.verdict, attempt.notes) == ("pass", [])


def test_a_socket_that_is_opened_too_late_or_in_another_mode_is_ungraded(run):
    health = HANDLE + "got = threading.Event()\n"
    health += "threading.Thread(target=serve, args=[lambda *_: (200, got.set())]).start()\ngot.wait()\n"
    preload = "import slack_sdk.socket_mode\n"
    late = run(
        preload + health + ECHO + CLIENT,
        echoed(1),
        f"rules: {{ actors: [{post('0s', 'Hi')}] }}",
        "input: events",
    )
    for attempt in (late, run(ECHO + CLIENT, echoed(1), "", "input: command")):
        assert (attempt.verdict, "events: socket" in attempt.reason) == ("ungraded", True), attempt


RESPOND = "fetch(event['response_url'], {'text': 'In Settings'})"
FORM = """
from urllib.parse import parse_qs
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(200 if (self.path, form["command"]) == ("/commands", ["/export"]) else 404)
        self.end_headers()
        self.wfile.write(b"In Settings")
ThreadingHTTPServer(("127.0.0.1", int(env["PORT"])), Handler).serve_forever()
"""
PULL = f"""
while True:
    for one in json.loads(fetch(env["ANCHA_EVENTS_URL"], token=env["ANCHA_EVENTS_TOKEN"]))["events"]:
        event = one["payload"]
        {RESPOND}
"""


@pytest.mark.parametrize(
    ("config", "main"),
    [
        ("input: per_event", f"event = json.loads(env['ANCHA_EVENT_JSON'])\n{RESPOND}"),
        ("input: http", "serve(lambda _, body: (200, {'reply': body['message'] + ' is in Settings'}))"),
        ("input: events, events: pull", PULL),
        ("input: events, events: { slack.commands: /commands }", FORM),
    ],
    ids=["per_event", "http", "pull", "push"],
)
def test_each_mode_can_answer_a_command(run, config, main):
    assert run(HANDLE + main, WHISPERED, COMMAND, config).verdict == "pass"


def test_a_trigger_expires_in_real_time(run, monkeypatch):
    monkeypatch.setattr(SlackDelivery, "timeout_s", 0.1)
    agent = "def handle(one): time.sleep(0.2); slack('views.open', trigger_id=one.payload['trigger_id'], view={})\n"
    attempt = run(agent + CLIENT, "{ id: opened, slack.view: {} }", COMMAND)
    assert (attempt.verdict, "expired_trigger_id" in str(attempt.checks)) == ("fail", True), attempt
    assert "no acknowledgement" in attempt.notes[0]


def test_starting_and_connecting_again_are_no_signs_of_a_clock_that_jumped_early(run):
    """Bolt calls auth.test as it starts, and takes its socket for stale when `clock: world` jumps."""
    need("faketime")
    reconnect = f"""
while time.time() < {parse_timestamp("2026-10-26T14:02:00Z") / 10**6}:
    time.sleep(0.01)
client.issue_new_wss_url()
threading.Event().wait()
"""
    agent = "slack('auth.test')\n" + ECHO + CLIENT.replace("threading.Event().wait()", reconnect)
    unseen = "{ at: 2m, slack.post: { user: $mike, channel: $closed, text: Three } }"
    actors = f"{post('0s', 'One')}, {{ at: 1m, agent.restart: true }}, {post('90s', 'Two')}, {unseen}"
    attempt = run(
        agent,
        echoed(2),
        f"rules: {{ actors: [{actors}] }}",
        "input: events, events: socket, proxy: false, clock: world",
    )
    assert (attempt.verdict, attempt.notes) == ("pass", []), attempt
