"""The Gmail API, and mail between the agent and people."""

from pathlib import Path

from ancha.twins.gmail import records, shapes
from ancha.twins.kit.tool import Tool

TOOL = Tool(
    key="gmail",
    title="Gmail",
    seed=shapes.GmailSeed,
    records=(
        *(records.User, records.Message, records.Draft, records.Item),
        *(records.Label, records.History, records.Watch),
    ),
    account=records.User,
    actions={"gmail.send": shapes.Send},
    hosts={"gmail.googleapis.com": "", "www.googleapis.com": "", "oauth2.googleapis.com": ""},
    fronts=dict.fromkeys(("/batch", "/batch/gmail/v1"), "ancha.twins.google_apis:batch"),
    variables={
        "GMAIL_API_URL": "the API's address",
        "GMAIL_ACCESS_TOKEN": "a bearer token, which opens every Google tool in the world",
        "GMAIL_ADDRESS": "the agent's own address",
        "GMAIL_HISTORY_ID": "the mailbox's `historyId` before anything has happened",
        "GMAIL_TOKEN_URI": "where a refresh token is exchanged",
        "GMAIL_CLIENT_ID": "the OAuth client",
        "GMAIL_CLIENT_SECRET": "its secret",
        "GMAIL_REFRESH_TOKEN": "its refresh token",
    },
    key_variable="GMAIL_ACCESS_TOKEN",
    twin_name="ancha.twins.gmail.twin:GmailTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        "gmail.users.messages": (records.Message, records.Item),
        "gmail.users.drafts": (records.Message, records.Draft, records.Item),
        "gmail.users.threads": (records.Item,),
        "gmail.users.labels": (records.Label, records.Item),
        # A filter, an automatic reply or forwarding would send or file later mail.
        "gmail.users.settings": (records.Message, records.Item),
    },
    fidelity=(
        "Tested through Google's Python client, with replies checked against its discovery document; "
        "not compared with the live service."
    ),
)
