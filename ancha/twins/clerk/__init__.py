"""Clerk's Backend API and webhooks."""

from pathlib import Path

from ancha.twins.clerk import shapes
from ancha.twins.clerk.records import EmailAddress, Invitation, Membership, Organization, Session, User
from ancha.twins.kit.tool import Tool

_RECORDS = (User, EmailAddress, Organization, Membership, Invitation, Session)

TOOL = Tool(
    key="clerk",
    title="Clerk",
    seed=shapes.ClerkSeed,
    records=_RECORDS,
    account=User,
    actions={"clerk.sign_in": shapes.SignIn, "clerk.sign_out": shapes.SignOut, "clerk.accept": shapes.Accept},
    is_alive=True,
    hosts={"api.clerk.com": ""},
    variables={
        "CLERK_API_URL": "the API's address, without `/v1`",
        "CLERK_SECRET_KEY": "the instance's secret key",
        "CLERK_WEBHOOK_SIGNING_SECRET": "what webhooks are signed with",
    },
    key_variable="CLERK_SECRET_KEY",
    twin_name="ancha.twins.clerk.twin:ClerkTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={"": _RECORDS},  # names begin with a verb, which says nothing of what they change
    fidelity=(
        "Tested through Clerk's Node SDK, with replies checked against its OpenAPI document; "
        "not compared with the live service."
    ),
)
