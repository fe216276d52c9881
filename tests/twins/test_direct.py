"""A listener has a short way and aiohttp's. A caller and a twin must not be able to tell which was taken."""

import asyncio
import gzip
import random
import ssl
from contextlib import contextmanager, suppress

import pytest
import trustme
import uvloop

from ancha.twins.kit.http import Listener
from ancha.twins.kit.wire import Reply

TARGETS = ["/", "/a/b?c=d&e=%20f+g", "/caf%C3%A9/a%2Fb", "/%FF%", "/a?b#c", "//a//", "/a?", "http://here/a?b"]
FIELDS = ["X-One: 1", "x-one:  2\t", "X-Empty:", "X-Name: Zoë", "Authorization: Bearer a b"]
REPLIES = [
    Reply(b"{}"),
    Reply(b"", 204),
    Reply(b"", 304, headers={"ETag": '"1"'}),
    Reply(b"<no/>", 404, "text/xml", {"X-Name": "Zoë"}),
    Reply(b"odd", 599, "text/plain"),
]


def random_request(chance):
    body = chance.randbytes(chance.choice([0, 0, 5, 3_000, 70_000]))
    fields = ["Host: here", *chance.sample(FIELDS, 2)]
    if chance.random() < 0.1:
        body, fields = gzip.compress(body), [*fields, "Content-Encoding: gzip"]
    if body and chance.random() < 0.3:
        body, fields = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body), [*fields, "Transfer-Encoding: chunked"]
    else:
        fields.append(f"Content-Length: {len(body)}")
    start = f"{chance.choice(['GET', 'POST', 'PUT', 'DELETE'])} {chance.choice(TARGETS)} HTTP/1.1"
    return "\r\n".join([start, *fields, "", ""]).encode() + body


async def read_reply(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    length = head.partition(b"Content-Length: ")[2].partition(b"\r\n")[0]
    return head + await reader.readexactly(int(length or 0))


async def converse(seed, is_direct):
    chance, seen, heard, instants, holds = random.Random(seed), [], [], [], []

    def answer(request):
        fields = [(name.lower(), value) for name, value in request.headers.items()]
        seen.append((request.method, request.path, request.query, fields, request.body))
        return REPLIES[len(seen) % len(REPLIES)]

    def instant(request):
        instants.append(request)
        return None if len(instants) % 4 == 0 else answer(request)

    async def later(request):
        return answer(request)

    @contextmanager
    def arriving():
        holds.append(1)
        yield
        holds.pop()

    listener = Listener()
    await listener.serve(later, arriving, instant=instant if is_direct else None)
    for _ in range(25):
        reader, writer = await asyncio.open_connection("127.0.0.1", listener.port)
        for _ in range(3):
            request = random_request(chance)
            cut = chance.randrange(len(request))
            writer.write(request[:cut])
            await asyncio.sleep(0.001)
            writer.write(request[cut:])
            heard.append(await read_reply(reader))
            assert not holds
        writer.close()
    listener.close()
    await listener.wait_closed()
    assert len(instants) > 10 or not is_direct
    return seen, heard


@pytest.mark.parametrize("seed", range(3))
def test_both_ways_read_and_answer_alike(seed):
    assert uvloop.run(converse(seed, True)) == uvloop.run(converse(seed, False))


@pytest.mark.parametrize("rest", [b"1.1\r\nConnection: close", b"1.0\r\nConnection: keep-alive"])
def test_a_header_cannot_start_another_and_a_caller_that_closes_is_told_so(rest):
    async def play():
        listener, reply = Listener(), Reply(b"{}", headers={"X-Name": "a\r\nSet-Cookie: b"})
        await listener.serve(None, instant=lambda request: reply)
        reader, writer = await asyncio.open_connection("127.0.0.1", listener.port)
        writer.write(b"GET / HTTP/%b\r\nHost: here\r\n\r\n" % rest)
        heard = await asyncio.wait_for(reader.read(), 5)
        writer.close()
        listener.close()
        return heard.split(b"\r\n")

    assert {b"X-Name: a  Set-Cookie: b", b"Connection: close"} <= set(uvloop.run(play()))


def test_a_body_on_its_way_holds_the_clock_until_its_caller_hangs_up():
    async def play():
        listener, seen = Listener(), asyncio.Queue()

        @contextmanager
        def arriving():
            seen.put_nowait("held")
            yield
            seen.put_nowait("free")

        await listener.serve(None, arriving, instant=seen.put_nowait)
        _, writer = await asyncio.open_connection("127.0.0.1", listener.port)
        writer.write(b"POST / HTTP/1.1\r\nHost: here\r\nContent-Length: 2\r\n\r\na")
        assert (await seen.get(), seen.empty()) == ("held", True)
        writer.close()
        assert await seen.get() == "free"
        listener.close()

    uvloop.run(play())


def test_a_caller_that_ends_its_tls_with_its_request_is_still_answered():
    async def play():
        authority, serving = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(serving)
        listener, calling = Listener(serving), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(calling)
        await listener.serve(None, instant=lambda request: Reply(b"{}"))
        reader, writer = await asyncio.open_connection("127.0.0.1", listener.port)
        incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        tls = calling.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
        while not tls.version():
            with suppress(ssl.SSLWantReadError):
                tls.do_handshake()
            writer.write(outgoing.read())
            incoming.write(b"" if tls.version() else await reader.read(2**16))
        await asyncio.sleep(0.02)
        tls.write(b"GET / HTTP/1.1\r\nHost: here\r\n\r\n")
        with suppress(ssl.SSLWantReadError):
            tls.unwrap()
        writer.write(outgoing.read())
        incoming.write(await reader.read())
        writer.close()
        listener.close()
        return tls.read()

    assert uvloop.run(play()).endswith(b"\r\n\r\n{}")
