"""A loopback HTTP listener, on aiohttp's low-level server."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, nullcontext
from functools import partial
from ssl import SSLContext

from aiohttp.http import HttpProcessingError
from aiohttp.web_protocol import RequestHandler, RequestPayloadError
from aiohttp.web_request import BaseRequest
from aiohttp.web_response import Response, StreamResponse
from aiohttp.web_server import Server
from multidict import CIMultiDict

from ancha.twins.kit.direct import MAX_LINE, Direct, Hold, Instant, Outbox
from ancha.twins.kit.wire import MAX_UPLOAD, Reply, Request, header_text

Handler = Callable[[Request], Awaitable[Reply]]
StreamHandler = Callable[[BaseRequest], Awaitable[StreamResponse]]

# aiohttp answers a broken request with a 400 and then logs a traceback, though nothing failed here.
_logger = logging.getLogger("ancha.http")
_logger.addFilter(
    lambda entry: (
        not (entry.exc_info and isinstance(entry.exc_info[1], HttpProcessingError | RequestPayloadError))
    )
)


class Upgrade(Reply, kw_only=True):
    """A reply that takes the connection over, as for a WebSocket. Its status is 101."""

    run: StreamHandler


class _Server(Server):
    """Can drop everything at once. It keeps track by connection, so that a request pays nothing for it."""

    def __init__(self, handler: StreamHandler, *, streams: bool, decompress: bool = False) -> None:
        super().__init__(
            handler,
            access_log=None,
            logger=_logger,
            max_line_size=MAX_LINE,
            max_field_size=MAX_LINE,
            handler_cancellation=streams,
            auto_decompress=decompress,
        )
        self.ending: set[asyncio.Task[None]] = set()  # handlers may outlive their connections
        self._dropped = False

    def connection_made(self, handler: RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if self._dropped:  # it was accepted just before, and its task must start before it is lost
            self._loop.call_soon(handler.force_close)

    def connection_lost(self, handler: RequestHandler, exc: BaseException | None = None) -> None:
        self._keep(handler)
        super().connection_lost(handler, exc)

    def drop(self) -> None:
        self._dropped = True
        for connection in self.connections:
            self._keep(connection)
            if connection.transport:
                connection.transport.abort()  # `close` would wait for a caller that has stopped reading
        for task in self.ending:
            task.cancel()

    def _keep(self, connection: RequestHandler) -> None:
        if (task := connection._task_handler) and task not in self.ending:  # aiohttp has no public name
            self.ending.add(task)
            task.add_done_callback(self.ending.discard)


class _Host(_Server):
    """A server whose connections may begin as direct ones."""

    instant: Instant

    def __init__(self, handler: Handler, arriving: Hold, outbox: Outbox, decompress: bool) -> None:
        super().__init__(self._respond, streams=False, decompress=decompress)
        self._handler, self.arriving, self.outbox = handler, arriving, outbox
        self.direct: dict[Direct, asyncio.Transport] | None = {}
        self._held: dict[RequestHandler, ExitStack] = {}

    def take_over(self, held: ExitStack) -> RequestHandler:
        self._held[connection := self()] = held
        return connection

    def connection_lost(self, handler: RequestHandler, exc: BaseException | None = None) -> None:
        self._release(handler)
        super().connection_lost(handler, exc)

    def drop(self) -> None:
        self.outbox.send()
        direct, self.direct = self.direct or {}, None
        for transport in direct.values():
            transport.abort()
        super().drop()

    def _release(self, connection: RequestHandler) -> None:
        if held := self._held.pop(connection, None):
            held.close()

    async def _respond(self, request: BaseRequest) -> StreamResponse:
        content, url = request.content, request.rel_url
        try:
            if content.is_eof() and content.total_bytes <= MAX_UPLOAD and content.exception() is None:
                body: bytes | None = content.read_nowait()
            else:
                with self.arriving():
                    body = await _read_body(request)
        except (RequestPayloadError, HttpProcessingError, ConnectionError):
            return Response(status=400, text="The request's body cannot be read.")
        finally:
            self._release(request.protocol)
        sent = CIMultiDict((name.decode(), header_text(value)) for name, value in request.raw_headers)
        reply = await self._handler(Request(request.method, url.path, url.raw_query_string, sent, body))
        is_usual = request.keep_alive and request.version >= (1, 1) and request.method != "HEAD"
        if is_usual and content.is_eof() and request.transport and not isinstance(reply, Upgrade):
            self.outbox.post(request.transport, reply)
            return _SENT
        if not self.outbox.send():
            return Response(status=503, text="The call could not be recorded.")
        if isinstance(reply, Upgrade):
            return await reply.run(request)
        headers = {"Content-Type": reply.content_type, **(reply.headers or {})}
        return Response(body=reply.body, status=reply.status, headers=headers)


class _Sent(StreamResponse):
    """Stands for a reply that is in the outbox."""

    keep_alive = True

    def __init__(self) -> None:
        pass

    async def prepare(self, request: BaseRequest) -> None:
        if request.protocol.writing_paused:
            await request.writer.drain()

    async def write_eof(self, data: bytes = b"") -> None:
        pass


_SENT = _Sent()


class Listener:
    """Owns a port from the moment that it is made, so that its address is known before it serves."""

    def __init__(self, tls: SSLContext | None = None) -> None:
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port: int = self._socket.getsockname()[1]
        self.origin = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        self._tls, self.decompress = tls, True
        self._serving: tuple[asyncio.Server, _Server] | None = None

    async def serve(
        self,
        handler: Handler,
        arriving: Hold = nullcontext,
        commit: Callable[[], bool] = lambda: True,
        instant: Instant | None = None,
    ) -> None:
        """Hand over whole requests. `arriving()` is entered for as long as a body is still on its way.

        `commit()` comes before any reply leaves, and none does unless it returns True. A plain request
        is first offered to `instant`, which spares it aiohttp's work.
        """
        host = _Host(handler, arriving, Outbox(commit), self.decompress)
        if instant:
            host.instant = instant
        await self._start(host, partial(Direct, host) if instant else host)

    async def serve_streams(self, handler: StreamHandler) -> None:
        """Hand over requests unread and undecoded. The handler is cancelled if its caller hangs up."""
        http = _Server(handler, streams=True)
        await self._start(http, http)

    def close(self) -> None:
        """Stop at once. Whatever callers still had under way is dropped, and its handlers are cancelled."""
        if self._serving is None:
            self._socket.close()
            return
        server, http = self._serving
        server.close()
        http.drop()

    async def wait_closed(self) -> None:
        """After `close`, return when the last handler has unwound."""
        if self._serving and (tasks := self._serving[1].ending):
            await asyncio.wait(tasks)

    async def _start(self, http: _Server, connect: Callable[[], asyncio.Protocol]) -> None:
        server = await asyncio.get_running_loop().create_server(
            connect, sock=self._socket, backlog=1024, ssl=self._tls
        )
        self._serving = server, http


def invite_body(request: BaseRequest) -> None:
    """Some clients, such as curl, ask before they send a large body."""
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")


async def _read_body(request: BaseRequest) -> bytes | None:
    """None for a body past the limit, which counts after decompression."""
    if (request.content_length or 0) > MAX_UPLOAD:
        return None
    invite_body(request)
    body = bytearray()
    while chunk := await request.content.readany():
        body += chunk
        if len(body) > MAX_UPLOAD:
            return None
    return bytes(body)
