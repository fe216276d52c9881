"""The agents of `benchmarks.workloads`, run as `python -S busy_agent.py NAME [COUNT]`. They cost little."""

import json
import os
import signal
import site
import sys
from base64 import urlsafe_b64encode
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import urlsplit

env = dict(os.environ)
_open: dict[str, HTTPConnection] = {}


def fetch(method: str, url: str, token: str, body: object = None) -> Any:
    parts = urlsplit(url)
    if parts.netloc not in _open:
        _open[parts.netloc] = (HTTPSConnection if parts.scheme == "https" else HTTPConnection)(parts.netloc)
    connection = _open[parts.netloc]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"
    connection.request(method, f"{parts.path}?{parts.query}", body and json.dumps(body).encode(), headers)
    answer = connection.getresponse()
    assert answer.status < 300, answer.read()
    body = answer.read()
    return json.loads(body) if body.startswith((b"{", b"[")) else body


def slack(method: str, **args: object) -> Any:
    answer = fetch("POST", env["SLACK_API_URL"] + method, env["SLACK_BOT_TOKEN"], args)
    assert answer["ok"], answer
    return answer


def post(count: int = 1) -> None:
    for left in reversed(range(count)):
        slack("chat.postMessage", channel="support", text=f"The export is ready, number {left}.")


def read() -> None:
    channel = next(one["id"] for one in slack("conversations.list")["channels"] if one["name"] == "support")
    page = slack("conversations.history", channel=channel, limit=200)
    while cursor := page.get("response_metadata", {}).get("next_cursor"):
        page = slack("conversations.history", channel=channel, limit=200, cursor=cursor)
    post()


def triage(count: int) -> None:
    issues, token = env["GITHUB_API_URL"] + "/repos/acme/records/issues", env["GITHUB_TOKEN"]
    for number in range(1, count + 1):
        if number % 100 == 1:
            fetch("GET", f"{issues}?per_page=100", token)
        fetch("PATCH", f"{issues}/{number}", token, {"state": "closed", "labels": ["seen"]})


def ask(count: int) -> None:
    """One question for each person, among much else."""
    for number in range(count):
        post(4)
        slack("chat.postMessage", channel="support", text=f"P{number}, what is the code of locker {number}?")
    sleep("1d")


def thread(count: int) -> None:
    root = slack("chat.postMessage", channel="support", text="The exports are below.")
    for left in reversed(range(count)):
        text = f"The export is ready, number {left}."
        slack("chat.postMessage", channel=root["channel"], thread_ts=root["ts"], text=text)


def mail(kibibytes: int) -> None:
    line = "The export of clinic {} ran at night, and it has {} rows.\n"
    text = "".join(line.format(n, n * 7) for n in range(kibibytes * 16))
    raw = urlsafe_b64encode(f"To: p0@acme.example\nSubject: Exports\n\n{text}".encode()).decode()
    send = env["GMAIL_API_URL"] + "/gmail/v1/users/me/messages/send"
    fetch("POST", send, env["GMAIL_ACCESS_TOKEN"], {"raw": raw})
    post()
    sleep("1d")


def sleep(time: str) -> None:
    fetch("POST", env["ANCHA_CLOCK_URL"], "", {"sleep": time})


def wait(days: int) -> None:
    sleep(f"{days}d")


def mcp(count: int) -> None:
    for left in reversed(range(count)):
        message = {"channel_id": "#support", "message": f"The export is ready, number {left}."}
        call = {"method": "tools/call", "params": {"name": "slack_send_message", "arguments": message}}
        fetch("POST", env["ANCHA_MCP_SLACK_URL"], env["ANCHA_MCP_TOKEN"], {"jsonrpc": "2.0", "id": 1} | call)


def _answer(payload: Any) -> None:
    if payload["event"]["type"] == "app_mention":
        post()


def called(given: dict[str, str]) -> None:
    """As a function, in Ancha's own process."""
    global env
    env = given
    post()
    _open.popitem()[1].close()


def per_event() -> None:
    post()


def pull() -> None:
    while True:
        for event in fetch("GET", env["ANCHA_EVENTS_URL"], env["ANCHA_EVENTS_TOKEN"])["events"]:
            _answer(event["payload"])
        fetch("POST", env["ANCHA_DONE_URL"], "", {})


def socket() -> None:
    site.main()  # only this agent needs a package
    from slack_sdk import WebClient
    from slack_sdk.socket_mode import SocketModeClient

    def heard(client: Any, request: Any) -> None:
        client.send_socket_mode_response({"envelope_id": request.envelope_id})
        _answer(request.payload)
        fetch("POST", env["ANCHA_DONE_URL"], "", {})

    web = WebClient(base_url=env["SLACK_API_URL"])
    client = SocketModeClient(env["SLACK_APP_TOKEN"], web_client=web, concurrency=1)
    client.socket_mode_request_listeners.append(heard)
    client.connect()
    signal.pause()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/":
            post()
        elif "event" in body:
            _answer(body)
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n{}")
        if self.path != "/":
            fetch("POST", env["ANCHA_DONE_URL"], "", {})


def serve() -> None:
    HTTPServer(("127.0.0.1", int(env["PORT"])), _Handler).serve_forever()


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
