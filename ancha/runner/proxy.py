"""On `local`, an HTTPS proxy that leads the vendors' host names to the twins, and the rest where it went."""

import asyncio
import hmac
import socket
import ssl
from asyncio import StreamReader, StreamWriter
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

from ancha.kernel.digest import new_secret

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HANDSHAKE = b"\x16"  # how TLS begins
_CONNECTED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_REFUSAL = b"HTTP/1.1 %b\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def users_proxy(env: Mapping[str, str]) -> SplitResult | None:
    names = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
    address = next(filter(None, map(env.get, names)), None)
    return urlsplit(address if "://" in address else f"http://{address}") if address else None


class Proxy:
    def __init__(self, onward: SplitResult | None, no_proxy: str = "") -> None:
        """`onward` is the user's own proxy, which must be an HTTP one, and `no_proxy` what goes past it."""
        self._socket, self._onward, self._no_proxy = socket.create_server(("127.0.0.1", 0)), onward, no_proxy
        self.port: int = self._socket.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        # Another user of this machine must not get to use that proxy's password through us.
        self._login = f"ancha:{new_secret()}" if onward and onward.username else ""
        self.env = dict.fromkeys(
            ("HTTPS_PROXY", "https_proxy"), f"http://{self._login}{'@' * bool(self._login)}{self.address}"
        )
        self._server: asyncio.Server | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self, port_of: Callable[[str], Awaitable[int | None]]) -> None:
        def accept(reader: StreamReader, writer: StreamWriter) -> None:
            self._tasks.add(task := asyncio.create_task(self._serve(reader, writer, port_of)))
            task.add_done_callback(self._tasks.discard)

        self._server = await asyncio.start_server(accept, sock=self._socket, backlog=1024, limit=2**17)

    async def close(self) -> None:
        (self._server or self._socket).close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(
        self, reader: StreamReader, writer: StreamWriter, port_of: Callable[[str], Awaitable[int | None]]
    ) -> None:
        far: StreamWriter | None = None
        try:
            try:
                if (first := await reader.readexactly(1)) == _HANDSHAKE:
                    far_reader, far = await _connect_by_name(reader, port_of)
                else:
                    head = first + await reader.readuntil(b"\r\n\r\n")
                    line, *headers = head[:-4].decode("latin-1").split("\r\n")
                    far_reader, far = await self._connect(line, headers, writer, port_of)
            except PermissionError:
                writer.write(_REFUSAL % b"407 Proxy Authentication Required\r\nProxy-Authenticate: Basic")
            except OSError:
                writer.write(_REFUSAL % b"502 Bad Gateway")
            except (ValueError, EOFError, asyncio.LimitOverrunError):
                writer.write(_REFUSAL % b"400 Bad Request")
            else:
                await asyncio.gather(_pipe(reader, far), _pipe(far_reader, writer))
        finally:
            for one in filter(None, (writer, far)):
                one.close()

    async def _connect(
        self,
        line: str,
        headers: list[str],
        writer: StreamWriter,
        port_of: Callable[[str], Awaitable[int | None]],
    ) -> tuple[StreamReader, StreamWriter]:
        """Besides CONNECT, some clients send a whole request here: axios, and Slack's async one."""
        method, target, version = line.split(" ")
        url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
        if url.scheme not in ("http", "https", "ws") or not (host := url.hostname):
            raise ValueError(target)
        port = url.port or (443 if url.scheme == "https" else 80)
        ours = await port_of(host.removesuffix(".")) if port == 443 else None
        sent = [header for header in headers if not header.lower().startswith("proxy-")]
        if method != "CONNECT" and not any(header.lower().startswith("upgrade:") for header in sent):
            # The connection's next request could be for another host.
            sent = [*(one for one in sent if not one.lower().startswith("connection:")), "Connection: close"]
        if self._onward and not (ours or self._goes_direct(host, port)):
            streams = await asyncio.open_connection(self._onward.hostname, self._onward.port or 80)
            streams[1].write(_head(line, [*sent, *self._onward_login(headers)]))
            return streams
        tls = _client_context(bool(ours)) if method != "CONNECT" and url.scheme == "https" else None
        streams = await asyncio.open_connection("127.0.0.1" if ours else host, ours or port, ssl=tls)
        if method == "CONNECT":
            writer.write(_CONNECTED)
        else:
            path = url._replace(scheme="", netloc="").geturl() or "/"
            streams[1].write(_head(f"{method} {path} {version}", sent))
        return streams

    def _goes_direct(self, host: str, port: int) -> bool:
        entries = [entry.lstrip("*.") for entry in self._no_proxy.lower().replace(",", " ").split()]
        names = (f".{host}", f".{host}:{port}")
        return host in _LOOPBACK or any(
            not end or name.endswith(f".{end}") for end in entries for name in names
        )

    def _onward_login(self, headers: list[str]) -> list[str]:
        if not (self._login and self._onward):
            return []
        given = (one.rpartition(" ")[2] for one in headers if one.lower().startswith("proxy-authorization:"))
        if not hmac.compare_digest(next(given, "").encode(), b64encode(self._login.encode())):
            raise PermissionError
        login = unquote(f"{self._onward.username}:{self._onward.password or ''}")
        return [f"Proxy-Authorization: Basic {b64encode(login.encode()).decode()}"]


async def _connect_by_name(
    reader: StreamReader, port_of: Callable[[str], Awaitable[int | None]]
) -> tuple[StreamReader, StreamWriter]:
    """A preload sent this client, which thinks that it has reached its host, and names that in its hello."""
    names: list[str | None] = []
    context, incoming, hello = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.MemoryBIO(), _HANDSHAKE
    context.sni_callback = lambda _, name, __: names.append(name)
    parser = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    incoming.write(hello)
    with suppress(ssl.SSLError):  # it has no certificate, so it gets no further than the name
        while data := await reader.read(2**16):
            hello += data
            incoming.write(data)
            with suppress(ssl.SSLWantReadError):
                parser.do_handshake()
    if not (names and (host := names[0])):
        raise ValueError("no name")
    ours = await port_of(host.lower().removesuffix("."))
    streams = await asyncio.open_connection("127.0.0.1" if ours else host, ours or 443)
    streams[1].write(hello)
    return streams


def _head(line: str, headers: list[str]) -> bytes:
    return "\r\n".join([line, *headers, "", ""]).encode("latin-1")


def _client_context(is_ours: bool) -> ssl.SSLContext:
    from ancha.runner import tls

    context = ssl.create_default_context(cadata=tls.own_root().decode() if is_ours else None)
    context.check_hostname = not is_ours
    return context


async def _pipe(reader: StreamReader, writer: StreamWriter) -> None:
    with suppress(OSError, RuntimeError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
        if writer.can_write_eof():
            writer.write_eof()
            return
    writer.close()
