from copy import deepcopy
from random import Random
from urllib.parse import urlencode

import msgspec

from ancha.twins.kit.wire import Request, encode_json
from tests.twins.pagerduty.account import MINUTE
from tests.twins.pagerduty.tour import send, tour

ODD = [
    *(
        None,
        True,
        0,
        -1,
        1,
        2,
        3,
        2**63,
        10**30,
        1.5,
        "",
        " ",
        "²",
        "0",
        "x" * 300,
        "\0",
        "null",
        [],
        {},
        [None],
        [{}],
        [[]],
    ),
    *("0001-01-01T00:00:00+23:00", "2999-12-31T23:59:59-23:00", "1900-01-01", "2026-10-26T14:30:00"),
    *(
        "triggered",
        "acknowledged",
        "resolved",
        "trigger",
        "acknowledge",
        "resolve",
        "high",
        "low",
        "P1",
        "all",
    ),
    *("urgency:desc", "name:desc", "resolved_at:desc", "incidents", "services", "targets", "integrations"),
]


def slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


def test_random_arguments_never_break_an_operation(pd):
    twin, chance, calls = pd.twin, Random(4), []
    twin.subscribed = True
    for call in tour(pd):
        send(pd, *call)
        calls.append(call)
    ids = [row.id for table in twin.kernel.tables.values() for row in list(table)[:4]]
    keys = {
        field.encode_name
        for op in twin.api.operations.values()
        for field in msgspec.structs.fields(op.arguments)
    }
    keys = sorted(keys | {"status", "escalation_level", "escalation_policy", "urgency", "priority", "body"})

    def anything():
        value = deepcopy(chance.choice(chance.choice([ODD, ODD, ids])))
        return chance.choice([value, value, value, [value], {"id": value}])

    def attempt():
        verb, path, given = deepcopy(chance.choice(calls))
        for _ in range(chance.randrange(3)):
            holder, key = chance.choice([(given, None), *slots(given)])
            holder[
                chance.choice(keys)
                if key is None or (isinstance(holder, dict) and chance.random() < 0.4)
                else key
            ] = anything()
        if chance.random() < 0.1:
            path = "/".join(
                chance.choice([*ids, "²", "0", "9"]) if part[:1].isupper() else part
                for part in path.split("/")
            )
        headers = {
            "Authorization": "Token token=" + pd.world.env["PAGERDUTY_API_KEY"],
            "Content-Type": "application/json",
        }
        headers["From"] = "ÿ" if chance.random() < 0.02 else "greg@acme.test"
        query = urlencode(
            {key + "[]" * isinstance(value, list): value for key, value in given.items()}, doseq=True
        )
        body = encode_json(given | {"routing_key": pd.world.env["PAGERDUTY_ROUTING_KEY"]})
        request = (
            Request(verb, path, query, headers, b"")
            if verb == "GET"
            else Request(verb, path, "", headers, body)
        )
        call = twin.receive(request)
        twin.finish(request, twin.perform(call, 0))
        twin.kernel.advance(chance.randrange(MINUTE // 4), "test", 0)
        return call

    made = pd.world.inside(lambda: [attempt() for _ in range(4_000)])
    assert [call for call in made if call.trouble == "broken"] == []
    assert len({call.op for call in made if call.status < 300}) > 35
