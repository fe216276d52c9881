"""A pytest plugin that rewrites `episodes.json.xz` from what the twins' tests send, in about a minute:

    python -m pytest -p benchmarks.soak.recording benchmarks/soak/recording.py tests/twins

That changes what each seed does. It is needed only for new operations, since a stale call is merely refused.
"""

import json
import lzma
import re
from pathlib import Path
from textwrap import dedent
from typing import Any

import msgspec
import pytest
import yaml

from ancha.kernel.digest import SECRET
from ancha.runner.world import LiveWorld
from ancha.spec.times import SECOND
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.wire import Reply, Request
from benchmarks.soak.episodes import FILE, TOKEN, Ask, Setting, text_of
from tests.support import Served
from tests.twins.describing import described, description

_SLOW = {"contracts", "folder", "installed"}  # fixtures
_NOISE = re.compile(
    r"host|user-agent|connection|accept-encoding|content-length|x-stainless.*|sec-.*|.*-client.*", re.I
)
_LEAD_IN = re.compile(r"[A-Za-z_]+\W{1,5}$")
_settings: dict[str, Setting] = {}
_visits: dict[LiveWorld, tuple[Setting, list[tuple[Ask, int, str]]]] = {}


def pytest_configure() -> None:
    start, answer = Served.__init__, LiveWorld.answer

    def started(served: Served, text: str, *rest: Any, **options: Any) -> None:
        start(served, text, *rest, **options)
        if len(text) < 12_000:
            plain = json.dumps(yaml.load(dedent(text), yaml.CSafeLoader), default=str)
            world = json.loads(plain.replace('"true":', '"on":'))  # PyYAML takes that key for a boolean
            rows = (row for table in served.world.seed.tables.values() for row in table)
            named = {row.ref: (row.kind, row.id) for row in rows if row.ref}
            _visits[served.world] = _settings.setdefault(text, Setting(world, named, [])), []

    async def answered(world: LiveWorld, twin: Twin, request: Request) -> Reply:
        if world not in _visits or request.body is None or len(request.body) + len(request.query) > 4_000:
            return await answer(world, twin, request)
        ask, at_us = _ask(world, twin, request), world.kernel.clock.now
        reply = await answer(world, twin, request)
        _visits[world][1].append((ask, at_us, text_of(reply.body, reply.headers)))
        return reply

    Served.__init__, LiveWorld.answer = started, answered
    LiveWorld._answer_now = lambda *_: None  # so that every request comes by `answer`


def _ask(world: LiveWorld, twin: Twin, request: Request) -> Ask:
    own = {value: name for name, value in reversed(world.env.items()) if SECRET.search(value.encode())}
    own |= {one.loopback: key for key, one in world.twins.items()}

    def plain(text: str) -> str:
        for value in sorted(own, key=len, reverse=True):
            text = text.replace(value, f"@@{own[value]}@@")
        return text

    headers = {name: plain(value) for name, value in request.headers.items() if not _NOISE.fullmatch(name)}
    # A credential that is encoded, or wrong on purpose, is of no use later.
    headers = {
        name: value for name, value in headers.items() if name.lower() != "authorization" or "@@" in value
    }
    body = plain((request.body or b"").decode("latin-1"))
    return Ask(twin.tool.key, request.method, plain(request.path), plain(request.query), headers, body, 0, [])


def _episode(exchanges: list[tuple[Ask, int, str]]) -> list[Ask]:
    """Links each id that a request uses to the reply in which it first stood."""
    first: dict[str, tuple[Ask, str, int] | None] = {}
    last_us = exchanges[0][1]
    for ask, at_us, reply in exchanges:
        ask.after_s, last_us = (at_us - last_us) // SECOND, at_us
        for token in TOKEN.findall(f"{ask.path} {ask.query} {ask.body} {ask.headers}"):
            if found := first.get(token):
                teacher, text, at = found
                if lead_in := _LEAD_IN.search(text[max(0, at - 30) : at]):
                    teacher.teaches.append((lead_in[0], text.count(lead_in[0], 0, at), token))
            first[token] = None
        for match in TOKEN.finditer(reply):
            if re.search(r"\d", match[0]) and len(match[0]) > 6:
                first.setdefault(match[0], (ask, reply, match.start()))
    return [ask for ask, _, _ in exchanges]


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    items[:] = [
        one for one in items if _SLOW.isdisjoint(one.fixturenames) and one.path.parent.name != "twins"
    ]


def pytest_runtest_logfinish() -> None:
    for setting, exchanges in _visits.values():
        if exchanges:
            setting.episodes.append(_episode(exchanges[:250]))
    _visits.clear()


def pytest_sessionfinish() -> None:
    kept = [one for one in _settings.values() if sum(map(len, one.episodes)) >= 8]
    FILE.write_bytes(lzma.compress(msgspec.json.encode(kept)))


@pytest.mark.parametrize("key", [key for key in described() if description(key).tour])
def test_tour(key: str, tmp_path: Path) -> None:
    twin = description(key)
    served = Served(twin.world or twin.starter_world(), tmp_path)
    twin.tour(served)
    served.close()


@pytest.mark.parametrize("key", ["slack", "github", "datadog", "pagerduty"])
def test_longer_tour(key: str) -> None:
    from benchmarks.fidelity.vendors import VENDORS

    VENDORS[key]().tour()
