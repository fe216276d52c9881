"""The model relay, through the vendors' SDKs. Every upstream is a scripted server on loopback."""

import asyncio
import gzip
import json
import os
import socket
import ssl
import stat
import threading
import time
from contextlib import contextmanager, suppress
from http.client import IncompleteRead
from urllib.parse import urlsplit
from urllib.request import urlopen

import anthropic
import openai
import pytest
import trustme
import uvloop

import ancha
from ancha.kernel.log import LOG, read_log
from ancha.runner.models.upstreams import VARIABLES, upstreams
from ancha.twins.kit.http import Listener
from tests.runner import scripted_model
from tests.runner.scripted_model import ASK, KEY, MESSAGE, claude, connect, gpt, is_held, send
from tests.support import scene, wait_for

model, relayed = scripted_model.model, scripted_model.relayed


def test_unchanged_sdks_find_the_relay_and_the_key_is_stored_nowhere(folder, model):
    agent = folder.agent(f"""
        import anthropic, openai
        assert "{model.origin}" not in env["ANTHROPIC_BASE_URL"] + env["OPENAI_BASE_URL"]
        said = anthropic.Anthropic().messages.create(**{ASK}, extra_query={{"key": env["OPENAI_API_KEY"]}})
        answer(said.content[0].text + openai.chat.completions.create(**{ASK}).choices[0].message.content)
    """)
    keys = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}
    folder.write("ancha.yaml", "version: 2\nagent: { env: [ANTHROPIC_API_KEY] }")
    folder.text("run", folder.write("scene.yaml", scene()), "--agent", agent, "--attempts", 1, env=keys)
    first, second = model.calls
    assert (first.path, first.headers["Authorization"]) == (f"/v1/messages?key={KEY}", f"Bearer {KEY}")
    assert (second.path, second.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert json.loads(first.body) == json.loads(second.body) == ASK
    (log,) = folder.path.rglob(LOG)
    calls = [event.body for event in read_log(log) if event.kind == "relay"]
    assert [(call["read"], call["provider"], call["path"], call["status"]) for call in calls] == [
        (True, "anthropic", "/v1/messages", 200),
        (True, "openai", "/chat/completions", 200),
    ]
    assert not [
        file for file in folder.path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]


def test_the_clock_stands_until_the_model_has_answered(folder, model):
    """The agent's sleep frees the clock, so that only its model call holds it."""
    order, sleepers = [], []

    def sleep(env):
        urlopen(env["ANCHA_CLOCK_URL"], b'{"sleep": "1s"}').close()
        order.append("woke")

    def agent(env):
        def think(call):
            call.begin(headers=[("Content-Type", "application/json")])
            sleepers.append(threading.Thread(target=sleep, args=(env,)))
            sleepers[0].start()
            time.sleep(0.5)
            order.append("answered")
            call.chunk(json.dumps(MESSAGE).encode())
            call.chunk(b"")

        model.script = think
        with claude(env) as client:
            client.messages.create(**ASK)
        sleepers[0].join()

    (attempt,) = ancha.run(folder.write("scene.yaml", scene()), agent=agent, attempts=1).attempts
    assert (order, attempt.ended_by) == (["answered", "woke"], "quiet")


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_each_chunk_arrives_before_the_next_is_sent(relayed, model, provider):
    words, heard, got = ["The ", "export ", "moved"], threading.Semaphore(0), []

    def speak(call):
        call.begin()
        for word in words:
            delta = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}}
            start, data = "event: content_block_delta\n", delta
            if provider == "openai":
                start, data = "", {"choices": [{"index": 0, "delta": {"content": word}}]}
            call.chunk(f"{start}data: {json.dumps(data)}\n\n".encode())
            assert heard.acquire(timeout=30)
        call.chunk(b"")

    def agent(env, stage):
        with claude(env) as first, gpt(env) as second:
            if provider == "openai":
                texts = (
                    part.choices[0].delta.content
                    for part in second.chat.completions.create(**ASK, stream=True)
                )
            else:
                texts = (part.delta.text for part in first.messages.create(**ASK, stream=True))
            for text in texts:
                got.append((text, is_held(stage)))
                heard.release()
        wait_for(lambda: not is_held(stage))

    model.script = speak
    assert [note["provider"] for note in relayed(agent)] == [provider]
    assert got == [(word, True) for word in words]


@pytest.mark.parametrize("status", [401, 429, 529])
def test_an_upstream_error_passes_through(relayed, model, status):
    body = {"type": "error", "error": {"type": "scripted", "message": "No."}}
    model.script = lambda call: call.reply(body, status, [("Retry-After", "7")])

    def agent(env, stage):
        with claude(env) as client, pytest.raises(anthropic.APIStatusError) as caught:
            client.messages.create(**ASK)
        error = caught.value
        assert (error.status_code, error.body, error.response.headers["retry-after"]) == (status, body, "7")
        assert stage.ending is None

    assert [note["status"] for note in relayed(agent)] == [status]


def test_an_upstream_out_of_reach_is_a_502_in_the_vendors_shape(relayed):
    def agent(env, stage):
        with claude(env) as client, pytest.raises(anthropic.InternalServerError) as caught:
            client.messages.create(**ASK)
        assert (caught.value.body["type"], caught.value.body["error"]["type"]) == ("error", "api_error")
        with gpt(env) as client, pytest.raises(openai.InternalServerError, match=dead) as caught:
            client.chat.completions.create(**ASK)
        assert caught.value.type == "server_error"
        status, _, body = send(env["OPENROUTER_API_BASE"] + "/chat/completions", body=bytes(2**21))
        assert (status, json.loads(body)["error"]["code"], stage.ending) == (502, 502, None)

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert [note["status"] for note in relayed(agent, **dict.fromkeys(VARIABLES, dead))] == [502] * 3


def test_nothing_is_added_decoded_followed_or_remembered(relayed, model):
    packed = gzip.compress(b"{}")
    extra = [("Content-Encoding", "gzip"), ("Location", "/next"), ("Set-Cookie", "a=b")]
    model.script = lambda call: call.reply(packed, 307, [*extra, ("X-Twice", "1"), ("X-Twice", "2")])
    target = "/a%2Fb//c?x=%7e+1&x=%26"

    def agent(env, stage):
        sent = {"Content-Encoding": "gzip", "Connection": "X-Hop", "X-Hop": "1", "Proxy-Authorization": "x"}
        for _ in range(2):
            status, headers, body = send(env["OPENAI_API_BASE"] + target, "PATCH", packed, sent)
            assert (status, body, headers.get_all("X-Twice")) == (307, packed, ["1", "2"])
            assert [headers[name] for name, _ in extra] == ["gzip", "/next", None]

    relayed(agent)
    headers = {
        "Host": urlsplit(model.origin).netloc,
        "Accept-Encoding": "identity",
        "Content-Length": str(len(packed)),
        "Content-Encoding": "gzip",
    }
    seen = [(call.command, call.path, dict(call.headers), call.body) for call in model.calls]
    assert seen == [("PATCH", "/v1" + target, headers, packed)] * 2


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_goes_both_ways(relayed, model, chunked):
    content = bytes(range(256)) * 160_000  # past a twin's limit
    model.script = lambda call: call.reply(call.body)

    def agent(env, stage):
        body = iter([content]) if chunked else content
        answer = send(env["OPENAI_BASE_URL"] + "/files", body=body, headers={"Expect": "100-continue"})
        assert answer[2] == content

    assert len(relayed(agent)) == 1


def test_half_an_answer_does_not_pass_for_a_whole_one(relayed, model):
    model.script = lambda call: (call.begin(), call.chunk(b"data: half"))

    def agent(env, stage):
        with pytest.raises(IncompleteRead):
            send(env["OPENAI_BASE_URL"] + "/responses")
        wait_for(lambda: not is_held(stage))

    assert len(relayed(agent)) == 1


def open_sockets():
    """By inode. The system's table of connections misses rows while other processes change it."""
    found = set()
    for number in os.listdir("/dev/fd"):
        with suppress(OSError):
            found |= {about.st_ino} if stat.S_ISSOCK((about := os.fstat(int(number))).st_mode) else set()
    return found


@pytest.mark.filterwarnings("error::ResourceWarning", "error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("begun", [False, True])
@pytest.mark.parametrize("hangs_up", [False, True])
def test_a_call_cut_short_by_the_agent_or_the_end_leaves_nothing_behind(relayed, model, begun, hangs_up):
    model.script = lambda call: (begun and call.begin(), call.await_hang_up())
    kept, before = [], open_sockets()

    def agent(env, stage):
        kept.append(connection := connect(env["OPENAI_BASE_URL"]))
        connection.request("POST", urlsplit(env["OPENAI_BASE_URL"]).path + "/responses")
        kept.append(connection.getresponse()) if begun else wait_for(lambda: model.calls)
        assert is_held(stage)
        if hangs_up:
            connection.close()
            assert model.hung_up.wait(30)
            wait_for(lambda: not is_held(stage))

    assert [note["status"] for note in relayed(agent)] == [200 if begun else 0]
    assert model.hung_up.wait(30)
    kept[0].close()
    wait_for(lambda: open_sockets() <= before)


def test_only_the_given_addresses_lead_anywhere(relayed, model):
    def agent(env, stage):
        base = env["ANTHROPIC_BASE_URL"]
        origin, secret, name = base.rsplit("/", 2)
        for url in (
            f"{origin}/v1/messages",
            f"{origin}/x/{name}/v1",
            f"{origin}/{secret}/other",
            base + "@x/",
        ):
            assert send(url)[0] == 404

    assert (relayed(agent), model.calls) == ([], [])


def test_a_websocket_is_refused_and_the_agent_is_not_blamed(folder, model):
    def agent(env):
        send(
            env["OPENAI_BASE_URL"] + "/responses",
            "GET",
            None,
            {"Connection": "Upgrade", "Upgrade": "websocket"},
        )
        raise RuntimeError("no model")

    (attempt,) = ancha.run(folder.write("scene.yaml", scene()), agent=agent, attempts=1).attempts
    assert (attempt.verdict, "use the HTTP transport" in repr(attempt), model.calls) == ("ungraded", True, [])


def test_each_variable_keeps_its_own_upstream(relayed, model):
    def agent(env, stage):
        assert env["ANTHROPIC_API_BASE"].endswith("/one/v1/messages") and "pass" not in str(env)
        send(env["ANTHROPIC_API_BASE"])
        send(env["ANTHROPIC_BASE_URL"] + "/v1/messages")

    with_login = model.origin.replace("//", "//ben:pass@") + "/token"
    notes = relayed(
        agent, ANTHROPIC_API_BASE=model.origin + "/one/v1/messages", ANTHROPIC_BASE_URL=with_login
    )
    assert [(call.path, call.headers["Authorization"]) for call in model.calls] == [
        ("/one/v1/messages", None),
        ("/token/v1/messages", "Basic YmVuOnBhc3M="),
    ]
    assert "/token" not in str(notes)


def test_where_the_variables_lead():
    def bases(**env):
        return {name: upstream.origin + upstream.path for name, upstream in upstreams(env).items()}

    vendors = bases()
    assert (
        vendors
        == bases(OPENAI_BASE_URL="")
        == {
            **dict.fromkeys(
                ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"], "https://api.anthropic.com"
            ),
            **dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], "https://api.openai.com/v1"),
            **dict.fromkeys(["OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"], "https://openrouter.ai/api/v1"),
        }
    )
    own = "https://gateway.invalid/v1"
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE"):
        assert bases(**{name: own}) == vendors | {other: own for other in vendors if other[:7] == name[:7]}
    assert bases(ANTHROPIC_API_BASE=own) == vendors | {"ANTHROPIC_API_BASE": own}
    for env in (
        {"AZURE_OPENAI_ENDPOINT": own},
        {"OPENAI_BASE_URL": "gateway:80"},
        {"OPENAI_BASE_URL": "http://["},
    ):
        assert vendors.keys() - bases(**env).keys() == {"OPENAI_BASE_URL", "OPENAI_API_BASE"}
    for path in ("/messages", "/v1/messages"):
        assert str(upstreams({})["ANTHROPIC_BASE_URL"].url(path)) == "https://api.anthropic.com/v1/messages"


@pytest.mark.parametrize("no_proxy", ["", "other.invalid, 127.0.0.1", "*,other.invalid"])
def test_the_users_proxy_is_used_unless_they_exempt_the_host(relayed, model, no_proxy):
    proxy = model.origin.replace("http://", "ben:pass@")
    relayed(
        lambda env, _: send(env["OPENAI_BASE_URL"] + "/models", "GET"), HTTP_PROXY=proxy, NO_PROXY=no_proxy
    )
    direct, proxied = ("/v1/models", None), (model.origin + "/v1/models", "Basic YmVuOnBhc3M=")
    assert [(call.path, call.headers["Proxy-Authorization"]) for call in model.calls] == [
        direct if no_proxy else proxied
    ]


def test_a_proxy_that_refuses_a_tunnel_is_named_without_its_password(relayed, model):
    model.script = lambda call: call.reply({}, 407)

    def agent(env, stage):
        status, _, body = send(env["OPENAI_BASE_URL"] + "/models", "GET")
        assert (status, b"the proxy answered 407" in body, b"hunter" in body) == (502, True, False)

    proxy = model.origin.replace("//", "//ben:hunter@")
    relayed(agent, OPENAI_BASE_URL=model.origin.replace("http", "https"), HTTPS_PROXY=proxy)
    assert [call.command for call in model.calls] == ["CONNECT"]


@pytest.mark.parametrize(
    "setting", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "UNRELATED"]
)
def test_tls_is_checked_against_the_users_authorities(relayed, model, tmp_path, setting):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    model.get_request = lambda: (context.wrap_socket(model.socket.accept()[0], server_side=True), None)
    env = {"OPENAI_BASE_URL": model.origin.replace("http", "https"), setting: str(tmp_path / "ca.pem")}

    def agent(env, stage):
        body = send(env["OPENAI_BASE_URL"] + "/models", "GET")[2]
        assert (b"certificate verify failed" if setting == "UNRELATED" else b"The export") in body

    assert [note["status"] for note in relayed(agent, **env)] == [502 if setting == "UNRELATED" else 200]


def test_a_listener_holds_while_a_body_arrives_and_drops_its_handlers(caplog):
    async def play():
        seen, listener = asyncio.Queue(), Listener()

        @contextmanager
        def arriving():
            seen.put_nowait("held")
            yield
            seen.put_nowait("free")

        async def never_answer(request):
            seen.put_nowait(request.body)
            await asyncio.Event().wait()

        await listener.serve(never_answer, arriving)
        address = "127.0.0.1", urlsplit(listener.origin).port
        head = b"POST / HTTP/1.1\r\nHost: here\r\nContent-Length: 2\r\n\r\n"
        with socket.create_connection(address) as quick, socket.create_connection(address) as slow:
            quick.sendall(head + b"ab")
            assert await seen.get() == b"ab"
            quick.close()  # its handler outlives it
            slow.sendall(head + b"c")
            assert (await seen.get(), seen.empty()) == ("held", True)
            slow.sendall(b"d")
            assert [await seen.get(), await seen.get()] == ["free", b"cd"]
            listener.close()
            await listener.wait_closed()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    uvloop.run(play())
    assert not caplog.records
