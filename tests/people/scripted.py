"""A model provider on loopback that answers from a script, in OpenAI's and Anthropic's wire formats."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ancha.people.language import prompts
from tests.support import own_port

KEY = "fake-key-for-the-scripted-model"
INPUT_TOKENS, OUTPUT_TOKENS, OPENROUTER_USD = 1000, 100, 0.002
_JOBS = ("GATE", "TELL", "DISCLOSE", "SPEAK", "CHOOSE", "VOTE", "REVIEW")


@dataclass
class Reply:
    """In a script, a bare dict or text stands for a reply with that content."""

    content: dict | str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    refused: bool = False
    cut_short: bool = False
    trickle: bool = False  # it never ends, and is never silent for long
    raw: bytes | None = None


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def system(self):
        return _text(self.body.get("system") or self.body["messages"][0]["content"])

    @property
    def job(self):
        return next(job.lower() for job in _JOBS if self.system.startswith(getattr(prompts, job)))

    @property
    def data(self):
        return json.loads(_text(self.body["messages"][-1]["content"]))


def _text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def findings(key, *found, **more):
    return {key: [{"number": n, "finding": one} for n, one in enumerate(found, 1)], **more}


def plainly(job, data):
    """A literal model: a topic is asked for by a question that holds the last word of its `about`."""
    if job == "gate":
        text = data["message"].lower()
        asked = ["?" in text and topic["about"].split()[-1].lower() in text for topic in data["topics"]]
        return findings("topics", *("asked" if one else "absent" for one in asked), asks_anything="?" in text)
    if job in ("tell", "disclose"):
        return findings("claims", *["absent"] * len(data["claims"]))
    if job == "speak":
        return {"message": f"Well then. {data['draft']}"}
    if job == "choose":
        return {"reason": "The guideline says so.", "option": data["options"][0]}
    return {"reason": "It is polite.", "pass": True} if job == "vote" else {"conclusion": "met"}


class Scripted(ThreadingHTTPServer):
    """Answers from `script` while it lasts, then by the function in `jobs` for that job, or plainly."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.jobs, self.seen = [], {}, []
        self.stopped = threading.Event()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_API_BASE": self.origin,
            "OPENAI_BASE_URL": f"{self.origin}/v1",
            "OPENAI_API_BASE": f"{self.origin}/v1",
            "OPENROUTER_API_BASE": f"{self.origin}/api/v1",
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"), KEY),
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reply_to(self, seen):
        self.seen.append(seen)
        if self.script:
            reply = self.script.pop(0)
        else:
            reply = self.jobs[seen.job](seen.data) if seen.job in self.jobs else plainly(seen.job, seen.data)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()


@contextmanager
def scripted(monkeypatch):
    """A server at which every provider that the tests name is pointed, with a fake key."""
    with own_port() as port:
        server = Scripted(port)
        monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        try:
            yield server
        finally:
            server.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.reply_to(Seen(self.path, headers, body, time.monotonic()))
        text = reply.content if isinstance(reply.content, str) else json.dumps(reply.content)
        if reply.status != 200:
            answer = {"type": "error", "error": {"type": "api_error", "message": text}}
        elif self.path.endswith("/messages"):
            answer = _anthropic(body["model"], text, reply)
        else:
            answer = _openai(body["model"], text, reply)
            answer["usage"] |= {"cost": OPENROUTER_USD} if self.path.startswith("/api/") else {}
        with suppress(OSError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            while reply.trickle and not self.server.stopped.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(json.dumps(answer).encode() if reply.raw is None else reply.raw)

    def log_message(self, *_):
        pass


def _anthropic(model, text, reply):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": text}] if text else [],
        "stop_reason": "refusal" if reply.refused else "max_tokens" if reply.cut_short else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _openai(model, text, reply):
    message = {"content": None, "refusal": "I can't help with that."} if reply.refused else {"content": text}
    choice = {"index": 0, "message": {"role": "assistant", **message}}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [choice | {"finish_reason": "length" if reply.cut_short else "stop"}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }
