"""The short way through a listener: a plain request is answered as soon as it is parsed.

aiohttp's own objects and tasks would take a third of such a call. At the first request that is not plain,
or that has to wait, the connection is handed to aiohttp for good, with that request unanswered.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from http import HTTPStatus
from typing import Protocol, cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from msgspec.structs import replace
from multidict import CIMultiDict
from yarl import URL

from ancha.twins.kit.wire import JSON, Reply, Request, header_text

Instant = Callable[[Request], Reply | None]  # None, with nothing done, if the answer has to wait
Hold = Callable[[], AbstractContextManager[object]]

MAX_LINE = 2**16  # a GET carries a whole message in its query

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_USUAL = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\nContent-Length: %%d\r\n\r\n%%b" % JSON.encode()


class Outbox:
    """Replies to requests that arrived together share one `commit`, and leave together just after it."""

    def __init__(self, commit: Callable[[], bool]) -> None:
        self._commit, self._loop = commit, asyncio.get_running_loop()
        self._replies: list[tuple[asyncio.Transport, bytes]] = []

    def post(self, transport: asyncio.Transport, reply: Reply) -> None:
        is_usual = not reply.headers and reply.content_type is JSON and reply.status == 200
        data = _USUAL % (len(reply.body), reply.body) if is_usual else _written(reply)
        if not self._replies:
            self._loop.call_soon(self.send)
        self._replies.append((transport, data))

    def send(self) -> bool:
        replies, self._replies, committed = self._replies, [], self._commit()
        for transport, data in replies:
            if not committed:
                transport.abort()
            elif not transport.is_closing():
                transport.write(data)
        return committed


def _written(reply: Reply) -> bytes:
    headers = {"Content-Type": reply.content_type, **(reply.headers or {})}
    body = b"" if reply.status in (204, 304) else reply.body
    if reply.status not in (204, 304):
        headers["Content-Length"] = str(len(body))
    lines = [f"{name}: {value}" for name, value in headers.items()]
    if not "".join(lines).isprintable():  # an agent's text must not start a header of its own
        lines = [_CONTROL.sub(" ", line) for line in lines]
    fields = "\r\n".join(lines)
    head = f"HTTP/1.1 {reply.status} {_PHRASES.get(reply.status, '')}\r\n{fields}\r\n\r\n"
    return head.encode(errors="replace") + body


class Host(Protocol):
    """The listener, as its direct connections see it."""

    instant: Instant
    arriving: Hold
    outbox: Outbox
    direct: dict["Direct", asyncio.Transport] | None  # those that are open; None once it has closed

    def take_over(self, held: ExitStack) -> asyncio.Protocol:
        """aiohttp's side of a connection, which closes `held` once it has read a request."""


class Direct(asyncio.Protocol):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._raw = self._target = self._body = b""  # of the request being read; `_raw` is all of it
        self._headers: CIMultiDict[str] = CIMultiDict()
        self._open = self._whole = 0  # how many requests have begun in `_raw`, and how many have ended
        self._keeps_alive = False
        self._held: ExitStack | None = None  # while a body is on its way
        self._parser = HttpRequestParser(self)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._host.direct is None:  # it was accepted just before the listener closed
            self._transport.abort()
        else:
            self._host.direct[self] = self._transport

    def connection_lost(self, exc: Exception | None) -> None:
        self._release()
        if self._host.direct:
            self._host.direct.pop(self, None)

    def eof_received(self) -> None:
        self._host.outbox.send()  # under TLS the end may come with the request, and closes the connection

    def pause_writing(self) -> None:
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def on_message_begin(self) -> None:
        self._open += 1

    def on_url(self, piece: bytes) -> None:
        self._target += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.add(name.decode(), header_text(value.rstrip()))

    def on_body(self, piece: bytes) -> None:
        self._body += piece

    def on_message_complete(self) -> None:
        self._whole += 1
        parser = self._parser  # an older version is kept alive only if it asks, and then would need telling
        is_asked = "Connection" in self._headers
        self._keeps_alive = parser.should_keep_alive() and (
            not is_asked or parser.get_http_version() == "1.1"
        )

    def data_received(self, data: bytes) -> None:
        self._raw += data
        if not self._is_plain_with(data):
            self._hand_over()
        elif not self._whole:
            self._await_body()
        elif (request := self._request()) and (reply := self._host.instant(request)):
            self._answer(reply)
        else:
            self._hand_over()

    def _is_plain_with(self, data: bytes) -> bool:
        if len(self._raw) > MAX_LINE:
            return False
        try:
            self._parser.feed_data(data)
            if not self._whole and int(self._headers.get("Content-Length", 0)) > MAX_LINE:
                return False  # so that one that is too large is refused before it is sent
        except (HttpParserError, HttpParserUpgrade, ValueError):
            return False
        return self._open <= 1 and "Expect" not in self._headers and "Content-Encoding" not in self._headers

    def _request(self) -> Request | None:
        method, target = self._parser.get_method().decode(), self._target.decode("utf-8", "surrogateescape")
        if method == "HEAD" or target[0] != "/" or "#" in target:
            return None
        path, _, query = target.partition("?")
        if "%" in path:
            path = URL.build(path=path, encoded=True).path
        return Request(method, path, query, self._headers, self._body)

    def _answer(self, reply: Reply) -> None:
        if not self._keeps_alive:
            reply = replace(reply, headers={**(reply.headers or {}), "Connection": "close"})
        self._host.outbox.post(self._transport, reply)
        self._raw = self._target = self._body = b""
        self._headers, self._open, self._whole = CIMultiDict(), 0, 0
        if self._held:
            self._release()
        if not self._keeps_alive:
            self._host.outbox.send()
            self._transport.close()

    def _await_body(self) -> None:
        if not self._held and b"\r\n\r\n" in self._raw:
            self._held = ExitStack()
            self._held.enter_context(self._host.arriving())

    def _release(self) -> None:
        held, self._held = self._held, None
        if held:
            held.close()

    def _hand_over(self) -> None:
        self._host.outbox.send()
        successor, self._held = self._host.take_over(self._held or ExitStack()), None
        self.connection_lost(None)
        if not self._transport.is_closing():
            self._transport.resume_reading()
        self._transport.set_protocol(successor)
        successor.connection_made(self._transport)
        successor.data_received(self._raw)
