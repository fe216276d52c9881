"""Gong's API for calls, transcripts and users."""

from pathlib import Path

from ancha.twins.gong import shapes
from ancha.twins.gong.records import Call, Tracker, User, Workspace
from ancha.twins.kit.tool import Tool

TOOL = Tool(
    key="gong",
    title="Gong",
    seed=shapes.GongSeed,
    records=(Workspace, User, Tracker, Call),
    account=User,
    actions={"gong.hold_call": shapes.HoldCall},
    hosts={"api.gong.io": ""},
    variables={
        "GONG_API_URL": "the API's address, without `/v2`",
        "GONG_ACCESS_KEY": "the user name for Basic authentication",
        "GONG_ACCESS_KEY_SECRET": "its password",
        "GONG_ACCESS_TOKEN": "a bearer token, in their place",
    },
    key_variable="GONG_ACCESS_TOKEN",
    twin_name="ancha.twins.gong.twin:GongTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes=dict.fromkeys(("addCall", "purge"), (Call,)),
    fidelity="Replies are checked against Gong's OpenAPI document; not compared with the live service.",
)
