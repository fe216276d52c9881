"""Okta's management API and event hooks."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.okta import shapes
from ancha.twins.okta.records import App, Assignment, Group, GroupAssignment, LogEvent, Membership, Org, User

_DIRECTORY = (User, Group, App, Membership, Assignment, GroupAssignment, LogEvent)

TOOL = Tool(
    key="okta",
    title="Okta",
    seed=shapes.OktaSeed,
    records=(Org, *_DIRECTORY),
    account=User,
    actions={"okta.sign_in": shapes.SignIn, "okta.set_password": shapes.SetPassword},
    hosts={"{org}.okta.com": ""},
    fronts={"/mcp": "ancha.twins.okta.mcp.local:server"},
    variables={
        "OKTA_CLIENT_ORGURL": "the org's address",
        "OKTA_CLIENT_TOKEN": "an administrator's API token",
        "OKTA_EVENT_HOOK_SECRET": "what event hooks carry in `Authorization`",
    },
    tls=True,
    url_variable="OKTA_CLIENT_ORGURL",
    key_variable="OKTA_CLIENT_TOKEN",
    twin_name="ancha.twins.okta.twin:OktaTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    # Names begin with a verb, and much reaches users indirectly: rules, imports, policies and factors.
    changes={"": _DIRECTORY},
    fidelity=(
        "Tested through Okta's Python SDK, with replies checked against its OpenAPI document; "
        "not compared with the live service."
    ),
)
