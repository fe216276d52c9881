"""What the kit promises of every twin. `-k KEY` runs it on one."""

import re

import pytest
from msgspec.structs import fields

from ancha.authoring.acme import starter_text
from ancha.authoring.manual import text_of
from ancha.kernel.digest import digest
from ancha.twins.registry import find_tool, tool_keys
from benchmarks.fidelity.measure import measure
from benchmarks.fidelity.vendors import DESCRIBED
from tests.twins.describing import Ask, description

ODD = ("", "x", "-1", "9" * 30, "('\"\\[{*%", -1, 0, 2**62, None, [], {}, ["x"], [{}], {"x": None})


@pytest.fixture(params=tool_keys())
def twin(request):
    return description(request.param)


def last_call(served):
    return served.events("call")[-1].body


def asking(route):
    verb, _, path = route.partition(" ")
    return Ask(verb, re.sub(r"\{[^}]*\}", "1", path))


def test_each_handler_is_an_operation_of_the_vendor_s(twin):
    tool = find_tool(twin.key)
    assert set(tool.twin.api.operations) <= set(tool.routes.values())
    assert set(tool.twin.api.actions) == set(tool.actions.values())
    assert set(tool.twin.api.predicates) == set(tool.predicates.values())


OWN_KEYS = {"slack": "SLACK_BOT_TOKEN", "github": "GITHUB_TOKEN", "datadog": "DD_API_KEY"}


def test_the_variables_and_the_page_of_the_manual(twin, serve):
    page, served = text_of(twin.key), serve(twin.starter_world())
    assert page.startswith("# ")
    assert [
        name
        for name in served.world.twins[twin.key].connect()
        if name not in page and "GIT_CONFIG" not in name
    ] == []
    prefix = twin.key.upper().replace("-", "_")
    url, key = f"{prefix}_API_URL", OWN_KEYS.get(twin.key, f"{prefix}_API_KEY")
    assert served.env[url].startswith(served.world.twins[twin.key].origin)
    assert served.env[key] in served.world.twins[twin.key]._holders
    assert (url in page, key in page) == (True, True)


def test_the_starter_data_is_served_with_a_stable_digest(twin, serve):
    assert starter_text(twin.key).startswith("# ")
    worlds = [serve(twin.starter_world()) for _ in range(2)]
    first, second = (list(twin.walk(world, 50)) for world in worlds)
    assert first == second
    assert digest(worlds[0].events()) == digest(worlds[1].events())


def test_a_bad_token_is_refused_and_no_token_is_logged(twin, serve):
    served, ask = serve(twin.starter_world()), twin.page(None, 5)
    twin.send(served, ask)
    assert "error" not in last_call(served)
    if twin.headers:
        (reply,) = twin.send(served, ask, env=served.env | dict.fromkeys(tokens(served), "wrong"))
        assert last_call(served)["trouble"] == "bad_auth"
        assert twin.is_error(reply)
    assert not [name for name in tokens(served) if served.env[name] in str(served.events())]


def tokens(served):
    names = [name for name in served.env if re.search("TOKEN|KEY|SECRET|PASSWORD", name)]
    return [name for name in names if "PRIVATE" not in name and not name.endswith(("_URL", "_URI"))]


def test_paging_returns_each_record_once(twin, serve):
    before = [id for page in twin.walk(serve(twin.starter_world()), 50) for id in page]
    served = serve(twin.grown_world(23))
    pages = list(twin.walk(served, 5))
    ids = [id for page in pages for id in page]
    assert len(ids) == len(set(ids)) == len(before) + 23
    assert len(pages) >= 5
    if twin.search:
        twin.send(served, twin.search)
        assert "error" not in last_call(served)


def test_an_unimplemented_operation_is_a_gap(twin, serve):
    served, tool = serve(twin.starter_world()), find_tool(twin.key)
    lacking = (route for route, name in tool.routes.items() if name not in tool.twin.api.operations)
    (reply,) = twin.send(served, twin.gap or asking(next(lacking)))
    assert last_call(served)["trouble"] == "gap"
    assert twin.is_error(reply)


def test_a_fault_has_the_vendor_s_shape(twin, serve):
    served, replies = serve(twin.starter_world()), []
    for fault in ("rate_limit", "server_error", "outage", "timeout", "timeout_after_commit"):

        async def failing(live, call, fault=fault):
            call.fault, call.retry_after_s = fault, 7
            return live.perform(call, 0)

        served.world.failing = failing
        replies += twin.send(served, twin.page(None, 5))
    assert [reply.status for reply in replies] == [twin.limited, *twin.statuses, twin.statuses[-1]]
    assert all(map(twin.is_error, replies))
    assert twin.wait_header is None or replies[0].headers[twin.wait_header] == "7"


def mistakes(route, operation):
    """Broken bodies, and then each odd value in all of the operation's arguments at once."""
    ask = asking(route)
    names = [field.encode_name for field in fields(operation.arguments)]
    yield from (Ask(ask.method, ask.path, body=body) for body in (b"", b"{", b"[]", b"\xff"))
    for value in ODD if names else ():
        given = dict.fromkeys(names, value)
        yield (
            Ask(ask.method, ask.path, given) if ask.method == "GET" else Ask(ask.method, ask.path, body=given)
        )


def test_a_malformed_request_is_never_our_fault(twin, serve):
    served, tool = serve(twin.starter_world()), find_tool(twin.key)
    live, operations = served.world.twins[twin.key], tool.twin.api.operations
    routes = {name: route for route, name in tool.routes.items() if name in operations}
    asks = [ask for name, route in routes.items() for ask in mistakes(route, operations[name])]

    def receive(request, receive=live.receive):
        request.user = live.bot  # so that it gets past whichever key the operation wants
        return receive(request)

    live.receive = receive
    twin.send(served, *asks)
    broken = [call.body for call in served.events("call") if call.body.get("trouble") == "broken"]
    assert {call["op"]: (call["detail"], call["args"]) for call in broken} == {}


@pytest.mark.parametrize("key", DESCRIBED)
def test_every_reply_of_the_tour_fits_the_vendor_s_spec(key, contracts):
    twin = description(key)
    if not twin.documents:
        assert "not verified" in text_of(key).lower()
        return
    found = measure(DESCRIBED[key]())
    assert {op: list(faults) for op, faults in found.faults.items() if faults} == {}
    assert [op for op in found.implemented if found.standing(op) == "unexercised"] == []
