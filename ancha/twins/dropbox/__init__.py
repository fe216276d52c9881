"""Dropbox's HTTP API, version 2."""

from pathlib import Path

from ancha.twins.dropbox import records, shapes
from ancha.twins.kit.tool import Tool

_FILES = (records.File, records.Revision, records.Link, records.Member, records.Invitation)

TOOL = Tool(
    key="dropbox",
    title="Dropbox",
    seed=shapes.DropboxSeed,
    records=(records.User, *_FILES, records.Change, records.Session),
    account=records.User,
    actions={"dropbox.upload": shapes.Upload, "dropbox.edit": shapes.Edit, "dropbox.delete": shapes.Delete},
    hosts={
        **dict.fromkeys(("api.dropboxapi.com", "content.dropboxapi.com", "notify.dropboxapi.com"), ""),
        "api.dropbox.com": "",
        "www.dropbox.com": "/www",
        "dl.dropboxusercontent.com": "/content",
    },
    variables={
        "DROPBOX_ACCESS_TOKEN": "the agent's token",
        "DROPBOX_REFRESH_TOKEN": "gives that token at `/oauth2/token`",
        "DROPBOX_APP_KEY": "the app's key",
        "DROPBOX_APP_SECRET": "the app's secret, which also signs webhooks",
        "DROPBOX_API_URL": "the API's address, without `/2`",
        "DROPBOX_API_HOST": "its host, as the Python SDK reads it",
        "DROPBOX_API_CONTENT_HOST": "the same, for uploads and downloads",
        "DROPBOX_API_NOTIFY_HOST": "the same, for long polling",
    },
    tls=True,
    key_variable="DROPBOX_ACCESS_TOKEN",
    twin_name="ancha.twins.dropbox.twin:DropboxTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes=dict.fromkeys(("files/", "sharing/", "paper/", "team/"), _FILES),
    fidelity=(
        "Tested through Dropbox's Python SDK, with replies checked against its Stone spec; "
        "not compared with the live service."
    ),
)
