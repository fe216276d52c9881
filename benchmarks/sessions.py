"""Records what tests ask of twins, with the state that each request met, so that it can be asked again."""

import pickle
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from msgspec.structs import replace
from multidict import CIMultiDict

from ancha.kernel.records import Record
from ancha.runner.world import LiveWorld
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import Reply, Request
from benchmarks.guessing import Asker
from tests.support import Served
from tests.twins.describing import Ask, description

Change = tuple[Record | None, Record | None]  # a record before and after

GRAPHS = {
    "github": ("ancha.twins.github.graph.documents:reader", "/graphql"),
    "linear": ("ancha.twins.linear.twin:LinearTwin.reader", "/graphql"),
    "shopify": ("ancha.twins.shopify.twin:ShopifyTwin.reader", "/admin/api/unstable/graphql.json"),
}
_MOST_REQUESTS = 600
_MOST_BYTES = 2**16
# Headers that tell of the machine or the moment, and what stands for such parts of the rest.
_FLEETING = re.compile(r"(?i)user-agent|telemetry|x-stainless|access-signature|access-timestamp|x-amz-date")
_STAND_INS = {
    r"(?<=127\.0\.0\.1:)\d+": "40000",
    r"\d{8}(?=/[\w-]+/s3/aws4_request)": "20260101",
    r"(?<=Signature=)\w{64}": "0a" * 32,
}


@dataclass
class Sample:
    """A request that succeeded. Unless it is for a front it names its user, so it needs no signature."""

    tool: str
    name: str  # its operation, or the front's tool or field
    is_read: bool
    request: Request
    changed: int  # how many of the session's changes came before it
    counters: dict[str, int]
    now_us: int


@dataclass
class Session:
    """One world, from its start to its end."""

    text: str
    number: int
    samples: list[Sample] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    blobs: dict[str, bytes] = field(default_factory=dict)
    holders: dict[str, dict[str, str]] = field(default_factory=dict)  # by tool, each token's account
    mcp_token: str | None = None


def _watch(world: LiveWorld, session: Session) -> None:
    answer, kernel = world.answer, world.kernel
    calls: list[Call] = []

    async def performed(twin: Twin, call: Call) -> Reply:
        calls.append(call)
        return twin.perform(call, world.cause, False)

    async def answered(twin: Twin, request: Request) -> Reply:
        kept = replace(request, headers=CIMultiDict(request.headers))
        state = len(session.changes), dict(kernel.counters), kernel.clock.now
        calls.clear()
        reply = await answer(twin, request)
        has_room = len(session.samples) < _MOST_REQUESTS and len(request.body or b"") < _MOST_BYTES
        # Some tests go straight to a GraphQL root field. A client must pass the schema to get there.
        is_inner = "#" in request.path and request.user is not None
        if (
            has_room
            and not is_inner
            and calls
            and all(not call.error or call.trouble == "broken" for call in calls)
        ):
            kept.user = None if request.path in twin.tool.fronts else calls[0].user
            name, is_read = calls[0].via or calls[0].op or "", all(call.read for call in calls)
            session.samples.append(Sample(twin.tool.key, name, is_read, kept, *state))
            session.holders[twin.tool.key] = twin._holders
            session.mcp_token = twin.mcp_token or session.mcp_token
        return reply

    kernel.watchers.append(lambda step: session.changes.extend(step.changes))
    vars(world).update(answer=answered, failing=performed)  # with `failing`, no call takes the short way


@contextmanager
def recording() -> Iterator[list[Session]]:
    """The list gains each `Served` world that closes meanwhile, if anything in it succeeded."""
    sessions: list[Session] = []
    start, open_world, close = Served.__init__, LiveWorld.open, Served.close

    def started(served: Any, text: str, folder: Path, number: int = 1) -> None:
        async def opened(world: LiveWorld) -> None:
            _watch(world, served.session)
            await open_world(world)

        served.session = Session(text, number)
        with patch.object(LiveWorld, "open", opened):
            start(served, text, folder, number)

    def closed(served: Any) -> None:
        close(served)
        if served.session.samples and len(served.session.changes) < 20 * _MOST_REQUESTS:
            served.session.blobs = {
                file.name: file.read_bytes() for file in (served.world.folder / "blobs").glob("*")
            }
            sessions.append(served.session)

    with patch.object(Served, "__init__", started), patch.object(Served, "close", closed):
        yield sessions


@contextmanager
def _seeded() -> Iterator[None]:
    """For Ancha's secrets, and for the keys and boundaries that SDKs make up."""
    theirs, state = Random("sdk").randbytes, random.getstate()
    random.seed(0)
    try:
        with (
            patch("ancha.kernel.digest.urandom", Random("secrets").randbytes),
            patch("os.urandom", theirs),
            patch("random._urandom", theirs),
        ):
            yield
    finally:
        random.setstate(state)


def _steadied(request: Request) -> Request:
    def steady(text: str) -> str:
        for pattern, stand_in in _STAND_INS.items():
            text = re.sub(pattern, stand_in, text)
        return text

    kept = ((name, steady(value)) for name, value in request.headers.items() if not _FLEETING.search(name))
    body = request.body and steady(request.body.decode("latin-1")).encode("latin-1")
    return replace(request, headers=CIMultiDict(kept), body=body)


def of_tour(key: str) -> Session:
    """A twin's tour if it has one, and its search and its pages.

    It is the same each time, since one other character would change every later draw of a campaign.
    """
    twin = description(key)
    with _seeded(), recording() as sessions, TemporaryDirectory() as folder:
        served = Served(twin.world or twin.starter_world(), Path(folder))
        twin.send(served, twin.search or twin.page(None, 2))
        list(islice(twin.walk(served, 2), 2))
        if twin.tour:
            twin.tour(served)
        served.close()
    for sample in sessions[0].samples:
        sample.request = _steadied(sample.request)
    return sessions[0]


def of_guesses(key: str, seed: int, rounds: int = 8) -> Session:
    """Every root field of a GraphQL schema, with random arguments and selections."""
    (reader, path), twin = GRAPHS[key], description(key)
    schema = resolve_name(reader).schema()
    asker = Asker(schema, Random(seed))
    asker.learn(b'{"owner": "acme", "name": "records", "currencyCode": "USD"}')
    with recording() as sessions, TemporaryDirectory() as folder:
        served = Served(twin.starter_world(), Path(folder))
        for root in (schema.query_type, schema.query_type, schema.mutation_type) * rounds:
            for name in root.fields:
                asker.learn(twin.send(served, Ask("POST", path, body=asker.ask(root, name)))[0].body)
        served.close()
    return sessions[0]


def of_tests(paths: list[str], kept: Path | None = None) -> list[Session]:
    """Runs these tests, unless the file `kept` has their sessions from an earlier time."""
    import pytest

    if kept and kept.exists():
        return list(pickle.loads(kept.read_bytes()))
    with recording() as sessions:
        pytest.main(["-q", "--no-header", "--tb=line", *paths])
    if kept:
        kept.write_bytes(pickle.dumps(sessions))
    return sessions
