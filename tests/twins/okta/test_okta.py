import subprocess
import sys
from email.utils import parsedate_to_datetime
from operator import itemgetter
from pathlib import Path
from random import Random

import pytest

from ancha.twins.okta.filters import ORDER, Property, parse
from ancha.twins.okta.lifecycle import set_password, sign_in
from ancha.twins.okta.records import Assignment, User
from ancha.twins.okta.shapes import SetPassword, SignIn
from tests.twins.describing import Ask, body
from tests.twins.okta.description import PROFILE, TWIN, call, read


@pytest.fixture
def acme(serve):
    return serve(TWIN.starter_world())


def apps_of(acme, user):
    return sorted(link["label"] for link in body(call(acme, f"GET /users/{user}/appLinks")))


def test_a_joiner_and_a_leaver_through_the_sdk(acme):
    ids = map(acme.id_of, ("okta_engineering", "okta_github"))
    command = [sys.executable, Path(__file__).with_name("job.py"), *ids]
    done = subprocess.run(command, env=acme.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert not acme.world.kernel[Assignment].find(acme.id_of("okta_contractor"))
    assert "Tr0mbones" not in str(acme.events())


def test_an_app_is_kept_for_as_long_as_anything_grants_it(acme):
    greg, ben, datadog = map(acme.id_of, ("okta_greg", "okta_ben", "okta_datadog"))
    engineering = acme.id_of("okta_engineering")
    call(acme, f"PUT /groups/{engineering}/users/{greg}")
    assert call(acme, f"DELETE /apps/{datadog}/users/{greg}").status == 204
    assert body(call(acme, f"GET /apps/{datadog}/users/{greg}"))["scope"] == "GROUP"
    call(acme, f"POST /apps/{datadog}/users", {"id": ben})
    call(acme, f"DELETE /groups/{engineering}")
    assert (apps_of(acme, greg), apps_of(acme, ben)) == (["Help desk", "Stripe"], ["Datadog"])
    call(acme, f"POST /users/{greg}/lifecycle/deactivate")
    assert apps_of(acme, greg) == []
    call(acme, f"POST /users/{greg}/lifecycle/activate")
    assert apps_of(acme, greg) == ["Help desk", "Stripe"]
    acme.act("okta", "okta_greg", lambda ctx: set_password(ctx, SetPassword(user="okta_greg")))
    assert acme.world.kernel[User][greg].status == "ACTIVE"


def test_searches(acme):
    call(acme, "POST /users/contractor/lifecycle/deactivate")
    for query, expected in [
        ({"q": "gr"}, "Greg"),
        ({"q": "import"}, ""),
        ({"filter": 'status eq "DEPROVISIONED"'}, "Import"),
        ({"filter": 'profile.firstName eq "greg"'}, ""),
        (
            {"search": 'profile.department EQ "engineering"', "sortBy": "profile.firstName"},
            "Ben Import Rachel",
        ),
        (
            {"search": 'profile.manager pr and (created gt "2026-08-01" or profile.email co "REG")'},
            "Greg Import",
        ),
    ]:
        found = body(call(acme, "GET /users", **query))
        assert " ".join(user["profile"]["firstName"] for user in found) == expected
    for query in (
        {"search": 'status ne "ACTIVE"'},
        {"filter": 'profile.title eq "x"'},
        {"search": "status eq"},
        {"search": 'created sw "2026-10-20"'},
    ):
        assert body(call(acme, "GET /users", **query))["errorCode"] == "E0000031"


def test_a_poll_of_the_log_goes_on_to_a_lock_out_which_is_also_a_hook(acme):
    assert len(body(call(acme, "GET /logs", q="203.0.113.77 GREG"))) == 3
    ids, after = read(call(acme, "GET /logs"))
    assert (len(ids), read(call(acme, "GET /logs", after=after))) == (6, ([], after))
    assert read(call(acme, "GET /logs", sortOrder="DESCENDING")) == (ids[::-1], None)
    acme.world.twins["okta"].subscribed = True
    for _ in range(10):
        acme.act("okta", "okta_ben", lambda ctx: sign_in(ctx, SignIn(user="okta_ben", fails=True)))
    (lock,) = body(call(acme, "GET /logs", after=after, filter='not (outcome.result eq "FAILURE")'))
    hook = acme.events("webhook")[-1].body
    assert (hook["payload"]["data"]["events"], hook["addressed"]) == ([lock], True)
    assert body(call(acme, "GET /users/ben"))["status"] == "LOCKED_OUT"


def test_a_rate_limit_says_when_it_ends(acme):
    headers = acme.world.twins["okta"].rate_limit_headers(7)
    assert int(headers["X-Rate-Limit-Reset"]) - parsedate_to_datetime(headers["Date"]).timestamp() == 7


def test_mcp_tools(acme):
    def use(name, **arguments):
        message = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        accept = {"Accept": "application/json, text/event-stream"}
        result = body(*TWIN.send(acme, Ask("POST", "/mcp", body=message, headers=accept)))["result"]
        assert not result["isError"], result
        return result["content"][0]["text"]

    ben, support = acme.id_of("okta_ben"), acme.id_of("okta_support")
    assert ben in use("list_users", q="ben")
    use("add_user_to_group", group_id=support, user_id=ben)
    assert ben in use("list_group_users", group_id=support)
    assert "group.user_membership.add" in use("get_logs", fetch_all=True)
    assert '"STAGED"' in use("create_user", profile=PROFILE, activate=False)


def test_expressions_mean_what_python_s_do():
    chance, find = Random(1), {name: Property(itemgetter(name), ORDER) for name in "ab"}.get
    signs = {"eq": "==", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}

    def expression(depth):
        if not depth or chance.random() < 0.3:
            return f'{chance.choice("ab")} {chance.choice(list(signs))} "{chance.choice("xyz")}"'
        joined = f"{expression(depth - 1)} {chance.choice(['and', 'or'])} {expression(depth - 1)}"
        return chance.choice(["{}", "( {} )", "not ( {} )"]).format(joined)

    for text in (expression(3) for _ in range(100)):
        test, python = (
            parse(text, find, negation=True),
            " ".join(signs.get(word, word) for word in text.split()),
        )
        for record in ({"a": a, "b": b} for a in "xyz" for b in "xyz"):
            assert bool(test(record)) == eval(python, {}, record), text
