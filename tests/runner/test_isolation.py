"""What an agent can and cannot reach, and what a bad request gets."""

import gzip
import json
import os
import socket
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

import ancha
from ancha.runner.secrets import Redactor, settings_in
from tests.support import scene


def call(url, token="", body=None, **headers):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"} | headers
    try:
        with urlopen(Request(url, body, headers), timeout=30) as response:
            return response.status, response.read()
    except HTTPError as error:
        return error.code, error.read()


@pytest.fixture
def world_up(folder):
    folder.write("scene.yaml", scene())
    processes = []

    def start():
        processes.append(folder.start("world", "up", "--scene", "scene.yaml", "--json"))
        return json.loads(processes[-1].stdout.readline())

    yield start
    for process in processes:
        process.terminate()
        assert (process.communicate(timeout=60), process.returncode) == (("", ""), 0)


def test_the_agent_s_addresses_and_tokens_reach_no_control_route_and_no_other_world(world_up):
    mine, other = world_up(), world_up()
    env, control = mine["env"], mine["control"]
    assert control["token"] not in json.dumps(env) and control["url"] not in json.dumps(env)
    origins = {"http://" + urlsplit(value).netloc for value in env.values() if value.startswith("http")}
    for path in ("/state", "/events", "/checks", "/health", "/_ancha/envs"):
        for origin in origins:
            for token in (env["SLACK_BOT_TOKEN"], control["token"]):
                status, body = call(origin + path, token)
                assert (status, b"Where is the export" in body) == (404, False)
        for token in ("", *(value for value in env.values() if value.isascii()), other["control"]["token"]):
            assert call(control["url"] + path, token)[0] == 401
    foreign = call(other["env"]["SLACK_API_URL"] + "auth.test", env["SLACK_BOT_TOKEN"])
    assert json.loads(foreign[1])["error"] == "invalid_auth"
    assert (
        call(other["env"]["ANCHA_CLOCK_URL"].rsplit("/", 2)[0] + urlsplit(env["ANCHA_CLOCK_URL"]).path)[0]
        == 404
    )


def test_control_reads_state_moves_time_and_grades(world_up):
    world = world_up()
    env = world["env"]

    def control(path, body=None):
        return json.loads(call(world["control"]["url"] + path, world["control"]["token"], body)[1])

    (question,) = control("/state")["slack.message"]
    assert control("/checks")["verdict"] == "fail"
    assert control("/health")["version"] == ancha.__version__
    assert os.listdir(env["ANCHA_STATE_DIR"]) == []
    reply = {"channel": question["place"], "thread_ts": question["id"], "text": "export"}
    call(env["SLACK_API_URL"] + "chat.postMessage", env["SLACK_BOT_TOKEN"], json.dumps(reply).encode())
    assert control("/checks")["verdict"] == "pass"
    assert control("/clock", b'{"advance": "2d"}')["now"].startswith("2026-10-28T14:00:00")
    assert control("/clock", b'{"advance": "soon"}')["error"]["code"] == "invalid_request"


def test_bad_requests_get_an_error_and_the_world_goes_on(world_up):
    env = world_up()["env"]
    bomb = gzip.compress(b" " * 2**26)
    url, token = env["SLACK_API_URL"] + "chat.postMessage", env["SLACK_BOT_TOKEN"]
    for body in (
        b"{",
        b"[1]",
        b"\xff\xfe",
        b'{"text": "\\ud800"}',
        b"[" * 100_000,
        b'{"a":' * 99 + b"1" + b"}" * 99,
        b" " * 5 * 2**20,
    ):
        assert json.loads(call(url, token, body)[1])["ok"] is False
    assert json.loads(call(url, token, bomb, **{"Content-Encoding": "gzip"})[1])["ok"] is False
    head = b"POST /api/chat.postMessage HTTP/1.1\r\nHost: x\r\n"
    for raw, expected in (
        (b"nonsense\r\n\r\n", b" 400 "),
        (head + b"Content-Length: 99999999999\r\n\r\n", b'"ok":false'),
        (head + b"Content-Encoding: gzip\r\nContent-Length: 4\r\n\r\nnope", b" 400 "),
        (b"GET /api/\xff?a=\xff HTTP/1.1\r\nHost: x\r\n\r\n", b"HTTP/1."),
        (b"GET /api/%ff?a=%ff HTTP/1.1\r\nHost: x\r\nAuthorization: \xff\r\n\r\n", b'"ok":false'),
    ):
        with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as connection:
            connection.sendall(raw)
            assert expected in connection.recv(9999)
    assert json.loads(call(env["SLACK_API_URL"] + "auth.test", token)[1])["ok"]


def test_real_keys_are_withheld_from_the_agent_or_kept_out_of_the_results(folder):
    keys = {
        name: f"real+{name}/0123456789"
        for name in ("ANCHA_API_KEY", "SLACK_BOT_TOKEN", "GITHUB_TOKEN", "MY_API_KEY")
    }
    agent = folder.agent("""
        assert "ANCHA_API_KEY" not in env and "GITHUB_TOKEN" not in env and "real" not in env["SLACK_BOT_TOKEN"]
        assert os.listdir(env["ANCHA_STATE_DIR"]) == []
        key = env["MY_API_KEY"]
        print(key[:9], end=""); time.sleep(0.1); print(key[9:])
        answer("export " + key)
        fetch(env["SLACK_API_URL"] + "auth.test?note=" + urllib.parse.quote_plus(key), token=key)
    """)
    folder.write("scene.yaml", scene())
    folder.write("ancha.yaml", "version: 2\nagent: { env: { OTHER_TOKEN: real+literal/0123456789 } }")
    printed = folder.text("run", "scene.yaml", "--agent", f"{agent} {keys['MY_API_KEY']}", "--json", env=keys)
    stored = [path.read_bytes() for path in (folder.path / ".ancha").rglob("*") if path.is_file()]
    assert any(b"export ${MY_API_KEY}" in content for content in stored)
    assert not any(b"0123456789" in content for content in [printed.encode(), *stored])
    assert not folder.json("replay", "latest", env=keys)["diverged"]


def test_keys_are_known_by_their_look_as_well_as_their_name():
    variables = {"OPENAI_KEY": "sk-0123456789abcdefgh", "DATABASE_URL": "postgres://app:hunter2hunter2@db/x"}
    ordinary = {"PROJECT_KEY": "support-team-europe", "TOKEN_FILE": "/run/secrets/token-0123456789"}
    redact = Redactor(
        [
            *variables.items(),
            *ordinary.items(),
            *settings_in("A_API_KEY=abcdefghijklm run --token 'nopqrstuvwxyz'"),
        ]
    )
    text = "sk-0123456789abcdefgh hunter2hunter2 abcdefghijklm nopqrstuvwxyz"
    assert redact.text(text) == "${OPENAI_KEY} ${DATABASE_URL} ${A_API_KEY} ${TOKEN}"
    assert all(redact.text(value) == value for value in ordinary.values())


@pytest.mark.parametrize(
    ("name", "body", "code"),
    [
        ("ANTHROPIC_API_KEY", "sys.exit('no credentials for the model')", 3),
        ("STRIPE_API_KEY", "env['STRIPE_API_KEY']", 3),
        ("ANTHROPIC_API_KEY", "print('api key loaded')", 1),
    ],
)
def test_an_agent_is_not_failed_for_a_key_that_was_kept_from_it(folder, name, body, code):
    folder.write("scene.yaml", scene())
    printed = folder.text("run", "scene.yaml", "--agent", folder.agent(body), code=code, env={name: "fake"})
    assert (f"env: [{name}]" in printed) == (code == 3)
