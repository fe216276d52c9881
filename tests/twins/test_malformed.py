"""A slice of `python -m benchmarks.malformed`, and what it has found."""

import asyncio
import json
import socket
from base64 import urlsafe_b64encode
from urllib.parse import urlsplit

import pytest

from ancha.authoring.acme import world_text
from ancha.kernel.blobs import Blobs
from ancha.twins.gmail import mime
from ancha.twins.kit.conversations import UNREAD
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.reading import html_text
from ancha.twins.kit.reports import regex
from ancha.twins.kit.webhooks import Webhook
from ancha.twins.kit.wire import Malformed, parse_multipart
from ancha.twins.lob.api import api as lob
from ancha.twins.notion.markdown import to_blocks
from ancha.twins.registry import tool_keys
from benchmarks.malformed import Campaign
from benchmarks.sessions import of_tour
from tests.support import scene
from tests.twins.describing import Ask, description


def test_no_mistake_breaks_a_twin():
    campaign = Campaign(effort=0.005, limit_s=20)
    assert campaign.run(list(map(of_tour, tool_keys()))) == {}
    assert campaign.counts["accepted writes"] > 100


def test_the_campaign_finds_a_record_that_breaks_a_later_list(monkeypatch):
    from ancha.twins.lob.records import Address

    def fragile(ctx, args, run=lob.operations["addresses_list"].run):
        assert all(len(one.name or "") != 1 for one in ctx[Address])
        return run(ctx, args)

    session = of_tour("lob")
    session.samples = [one for one in session.samples if one.name in ("address_create", "addresses_list")]
    monkeypatch.setattr(lob.operations["addresses_list"], "run", fragile)
    (fault,) = Campaign(effort=0.5).run([session]).values()
    assert "POST /v1/addresses" in fault and "GET /v1/addresses" in fault


@pytest.mark.parametrize("more", [b"", b"Expect: 100-continue\r\n"], ids=["the short way", "the long way"])
@pytest.mark.parametrize("coding", ["utf-8", "latin-1"])
def test_a_header_is_text_in_either_coding(serve, coding, more):
    served = serve(world_text(["lob"]))
    with socket.create_connection(("127.0.0.1", urlsplit(served.env["LOB_API_URL"]).port), 10) as link:
        key = "Idempotency-Key: café\r\n".encode(coding)
        link.sendall(b"POST /v1/letters HTTP/1.1\r\nHost: a\r\n" + key + more + b"\r\n")
        assert link.recv(12) == b"HTTP/1.1 401"
    assert "café" in served.events("call")[-1].body["args"].values()


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>a<!-- <p> -->b</P><A HREF='x>y&amp;'>c</a><style>p>b{}</style>1 < 2", "ab\nc (x>y&)1 < 2"),
        ("<![if x]><blockquote><img alt=cat>&#0000000000065;</blockquote><!-->b", "> cat A\nb"),
        ("&#" + "9" * 5_000 + ";", "\ufffd"),
        *((open * 100_000, (open * 100_000).strip()) for open in ("<a ", "</", "<!-- >", "<a b='")),
    ],
    ids=range(7),
)
def test_html_is_read_to_its_end(html, text):
    assert html_text(html) == text


@pytest.mark.parametrize(
    "rest",
    ["; filename*0*=a; filename*=b", '; a="' + ";" * 30_000, "\r\n\r\n--b" * 3_000],
    ids=["continued in two ways", "too many parameters", "too many parts"],
)
def test_mime_that_the_library_cannot_read_is_refused(rest):
    kind = "multipart/form-data; boundary=b"
    body = f"--b\r\nContent-Disposition: form-data; name=a{rest}\r\n\r\nc\r\n--b--".encode()
    with pytest.raises(Malformed):
        parse_multipart(kind, body, Blobs(None, {}))
    with pytest.raises(Malformed):
        mime.parse(raw := f"Content-Type: {kind}\r\n\r\n".encode() + body, Blobs(None, {}))
    assert mime.enclosed_text(b"Content-Type: text/plain" + b";" * 200 + b"\r\n" + raw).endswith(UNREAD)


def test_an_enclosed_message_may_have_any_header(serve):
    inner = "Subject: =?utf-8?q?caf=C3=A9?=\r\nContent-Type: text/plain; name*\r\n\r\nHello"
    assert mime.enclosed_text(inner.encode()) == "café\nHello"
    raw = f"To: ben@acme.example\r\nContent-Type: message/rfc822\r\n\r\n{inner}"
    ask = Ask(
        "POST", "/gmail/v1/users/me/messages/send", body={"raw": urlsafe_b64encode(raw.encode()).decode()}
    )
    assert description("gmail").send(serve(world_text(["gmail"])), ask)[0].status == 200


def test_a_text_in_soql_that_never_ends_is_refused_at_once(serve):
    ask = Ask(
        "GET", "/services/data/v62.0/query", {"q": "SELECT Id FROM Lead WHERE Name = '" + "\\'" * 45_000}
    )
    assert (
        b"MALFORMED_QUERY" in description("salesforce").send(serve(world_text(["salesforce"])), ask)[0].body
    )


def test_markdown_has_a_limit():
    assert len(to_blocks("a\n\n" * 1_000)) == 1_000
    with pytest.raises(Gap):
        to_blocks("a\n" * 1_001)


def test_a_regular_expression_with_too_many_ways_to_match_is_a_gap():
    assert regex("(a|b)-(c|d)").fullmatch("a-d")
    for pattern in ("(.|.)" * 40, "[[a]"):
        with pytest.raises(Gap):
            regex(pattern)


def test_a_socket_outlives_frames_that_are_no_acknowledgement(serve):
    from aiohttp import ClientSession

    served = serve(scene())
    twin = served.world.twins["slack"]
    webhook = Webhook(tool="slack", type="message", id="1", payload={}, summary="", conversation="")

    async def talk():
        url = f"{twin.origin}/link/?ticket={twin.switchboard.ticket}"
        async with ClientSession() as client, client.ws_connect(url) as link:
            assert (await client.get(url)).status == 400
            await link.receive()
            ack = await twin.switchboard.send(webhook, [])
            start = json.dumps({"envelope_id": (await link.receive_json())["envelope_id"]})[:-1]
            for rest in ("", ',"payload":"\\ud800"}', ',"payload":NaN}', ',"payload":' + "[" * 100_000):
                await link.send_str(start + rest)
            for frame in (b"", b"\xff", b"[]", b'{"envelope_id":1}', b'{"envelope_id":"other"}'):
                await link.send_bytes(frame)
            await link.send_str(start + ',"payload":[1]}')
            return await ack

    assert asyncio.run_coroutine_threadsafe(talk(), served._loop).result(30) == b"[1]"
