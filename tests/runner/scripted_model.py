"""A scripted model on loopback, and a relay in front of it."""

import asyncio
import gc
import json
import os
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import urlsplit

import anthropic
import openai
import pytest
import uvloop

from ancha.kernel.log import LOG, read_log
from ancha.runner.models.upstreams import VARIABLES
from ancha.runner.relay import Relay
from ancha.runner.secrets import Redactor
from ancha.runner.seeding import plant
from ancha.runner.stage import Stage
from ancha.runner.world import LiveWorld
from tests.support import load, own_port, scene

KEY = "sk-scripted-0123456789abcdef"
ASK = {"model": "scripted", "max_tokens": 9, "messages": [{"role": "user", "content": "Where is it?"}]}
MESSAGE = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "The export"}]}
COMPLETION = {"choices": [{"index": 0, "message": {"role": "assistant", "content": "The export"}}]}


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        if self.headers["Transfer-Encoding"]:
            self.body = b""
            while size := int(self.rfile.readline(), 16):
                self.body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        else:
            self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.calls.append(self)
        self.close_connection = True  # so that each call has an object of its own
        self.server.script(self)

    do_GET = do_PATCH = do_CONNECT = do_POST

    def begin(self, status=200, headers=(("Content-Type", "text/event-stream"),), length=None):
        self.send_response_only(status)
        framing = ("Transfer-Encoding", "chunked") if length is None else ("Content-Length", length)
        for header in (*headers, framing, ("Connection", "close")):
            self.send_header(*header)
        self.end_headers()

    def chunk(self, content):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(content), content))

    def reply(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, [("Content-Type", "application/json"), *headers], len(body))
        self.wfile.write(body)

    def stream(self, events, end=True):
        self.begin()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.chunk(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
        if end:
            self.chunk(b"")

    def await_hang_up(self):
        with suppress(ConnectionError):
            self.rfile.read()
        self.server.hung_up.set()


@pytest.fixture(autouse=True)
def model(monkeypatch):
    """The upstream of every variable, so that no test can reach a vendor."""
    with own_port() as port, ThreadingHTTPServer(("127.0.0.1", port), Call) as server:
        server.calls, server.hung_up = [], threading.Event()
        server.script = lambda call: call.reply(MESSAGE if "messages" in call.path else COMPLETION)
        server.origin = f"http://127.0.0.1:{server.server_port}"
        for name, (provider, _) in VARIABLES.items():
            monkeypatch.setenv(name, server.origin + ("" if provider == "anthropic" else "/v1"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def relayed(tmp_path, caplog):
    """Run `agent(env, stage)` on a thread against a relay. Returns the calls that the log holds.

    Afterwards `folder`, `flaws` and `relay` are that attempt's.
    """
    numbers = count()

    async def play(agent, env, options):
        test = load(scene())
        stage = Stage(LiveWorld(test, plant(test.world), 1, run.folder, Redactor(env.items())))
        run.relay = relay = Relay(stage, os.environ | env, **options)
        await relay.open()
        await stage.world.open({os.urandom(6).hex(): "attempt"})
        try:
            await asyncio.to_thread(agent, relay.env, stage)
            relay.conclude()
        finally:
            await stage.close()
            await relay.close()
        assert not [task for task in asyncio.all_tasks() if task is not asyncio.current_task()]

    def run(agent, sealed=False, provider=None, recorded=None, **env):
        run.folder = tmp_path / f"attempt-{next(numbers)}"
        run.folder.mkdir()
        uvloop.run(play(agent, env, {"sealed": sealed, "provider": provider, "recorded": recorded}))
        gc.collect()
        assert not caplog.records
        events = list(read_log(run.folder / LOG))
        run.flaws = {event.body["spoils"]: event.body["reason"] for event in events if event.kind == "flaw"}
        return [event.body for event in events if event.kind == "relay"]

    return run


def claude(env):
    return anthropic.Anthropic(base_url=env["ANTHROPIC_BASE_URL"], api_key=KEY, max_retries=0, timeout=30)


def gpt(env, name="OPENAI_BASE_URL"):
    return openai.OpenAI(base_url=env[name], api_key=KEY, max_retries=0, timeout=30)


def connect(url):
    return HTTPConnection(urlsplit(url).netloc, timeout=30)


def send(url, method="POST", body=None, headers=None):
    with closing(connect(url)) as connection:
        connection.request(method, "/" + url.split("/", 3)[3], body, headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def is_held(stage):
    return any("model" in name for name in stage.clock.holders)
