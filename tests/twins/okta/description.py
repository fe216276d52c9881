import re
from urllib.parse import unquote

from tests.twins.describing import Ask, Description, body

PROFILE = {
    "login": "desk@acme.example",
    "email": "desk@acme.example",
    "firstName": "Front",
    "lastName": "Desk",
}


def call(served, route, given=None, **query):
    verb, path = route.split()
    return TWIN.send(served, Ask(verb, f"/api/v1{path}", query, given))[0]


def tour(served):
    from ancha.twins.okta.lifecycle import sign_in
    from ancha.twins.okta.shapes import SignIn

    for _ in range(10):
        served.act("okta", "okta_greg", lambda ctx: sign_in(ctx, SignIn(user="okta_greg", fails=True)))
    user = body(call(served, "POST /users", {"profile": PROFILE}, activate="false"))["id"]
    group = body(call(served, "POST /groups", {"profile": {"name": "Desk"}}))["id"]
    app, greg = served.id_of("okta_github"), served.id_of("okta_greg")
    for step in ("activate", "reactivate"):
        call(served, f"POST /users/{user}/lifecycle/{step}", sendEmail="false")
    for step in (
        "unlock",
        "suspend",
        "unsuspend",
        "expire_password",
        "reset_password",
        "reset_factors",
        "unlock",
    ):
        call(served, f"POST /users/{greg}/lifecycle/{step}", sendEmail="false")
    call(served, f"POST /users/{user}", {"profile": {"title": "Receptionist"}})
    profile = body(call(served, f"GET /users/{greg}"))["profile"]  # unlike the new user, he has a password
    for verb in ("POST", "PUT"):
        call(served, f"{verb} /users/{greg}", {"profile": profile})
    call(served, f"PUT /groups/{group}/users/{greg}")
    call(served, f"PUT /users/{user}", {"profile": PROFILE})
    call(served, f"PUT /groups/{group}", {"profile": {"name": "Front desk"}})
    call(served, f"POST /apps/{app}/users", {"id": greg})
    links = [f"/groups/{group}/users/{user}", f"/apps/{app}/groups/{group}"]
    for path in links:
        call(served, f"PUT {path}")
    for path in (
        *("/users", f"/users/{user}", f"/users/{user}/groups", f"/users/{user}/appLinks", "/logs", "/groups"),
        *(f"/groups/{group}{rest}" for rest in ("", "/users", "/apps")),
        *(f"/apps/{app}{rest}" for rest in ("", "/users", f"/users/{user}", "/groups", f"/groups/{group}")),
        *("/apps", "/users/nobody"),
    ):
        call(served, f"GET {path}")
    for kind, member in (("user", greg), ("group", group)):
        for rest in ("", f"/{member}"):
            call(served, f"GET /apps/{app}/{kind}s{rest}", expand=kind)
    for path in (f"/apps/{app}/lifecycle/deactivate", f"/apps/{app}/lifecycle/activate"):
        call(served, f"POST {path}")
    call(served, f"POST /users/{user}/lifecycle/deactivate")
    for path in (
        *links,
        f"/apps/{app}/users/{greg}",
        f"/users/{greg}/sessions",
        f"/groups/{group}",
        f"/users/{user}",
    ):
        call(served, f"DELETE {path}")


def documents():
    from benchmarks.fidelity.documents import openapi
    from benchmarks.fidelity.sources import contract

    return [openapi(contract("okta/management.openapi.yaml.gz"))]


def grow(seed, count):
    seed["users"] += [
        {
            "email": f"u{n}@acme.example",
            "first_name": "User",
            "last_name": f"N{n}",
            "groups": ["$okta_support"],
        }
        for n in range(count)
    ]


def read(reply):
    after = re.search(r'after=([^&>]*)[^>]*>; rel="next"', reply.headers["Link"])
    return [one.get("id") or one["uuid"] for one in body(reply)], after and unquote(after[1])


TWIN = Description(
    key="okta",
    headers=lambda env, ask: {"Authorization": f"SSWS {env['OKTA_CLIENT_TOKEN']}"},
    grow=grow,
    page=lambda after, size: Ask(
        "GET", "/api/v1/users", {"limit": size} | ({"after": after} if after else {})
    ),
    read=read,
    search=Ask("GET", "/api/v1/users", {"search": 'profile.lastName sw "n777" and status eq "ACTIVE"'}),
    is_error=lambda reply: body(reply)["errorCode"].startswith("E0") and body(reply)["errorSummary"],
    wait_header=None,
    opaque=r"\.profile$",  # its attributes are each org's and each app's own
    tour=tour,
    documents=documents,
    usual_error={"$ref": "#/components/schemas/Error"},
    source="okta/okta-management-openapi-spec at fdda229e",
    errata={
        r"Application\w* .*fits several choices": "The kinds of app overlap: only a discriminator tells them apart."
    },
)
