"""Word documents, as drive items of Microsoft Graph."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.microsoft_word import records, shapes

_FILES = (records.File, records.Version, records.Permission, records.Invitation)

TOOL = Tool(
    key="microsoft-word",
    title="Microsoft Word",
    seed=shapes.WordSeed,
    records=(records.User, records.Drive, *_FILES, records.Change, records.Session),
    account=records.User,
    actions={
        "microsoft-word.save": shapes.Save,
        "microsoft-word.append": shapes.Append,
        "microsoft-word.open": shapes.Open,
        "microsoft-word.close": shapes.Close,
    },
    hosts={
        "graph.microsoft.com": "",
        "login.microsoftonline.com": "/login",
        "{tenant}-my.sharepoint.com": "/sharepoint",
    },
    variables={
        "MS_GRAPH_URL": "Graph's address, without `/v1.0`",
        "MS_GRAPH_TOKEN": "a bearer token",
        "MS_GRAPH_DRIVE_ID": "the agent's drive, which is also `/me/drive`",
        "MS_GRAPH_LOGIN_URL": "the address before `/TENANT/oauth2/v2.0/token`",
        "MS_GRAPH_TENANT_ID": "the tenant",
        "MS_GRAPH_CLIENT_ID": "the app, for that endpoint",
        "MS_GRAPH_CLIENT_SECRET": "its secret",
    },
    tls=True,
    url_variable="MS_GRAPH_URL",
    key_variable="MS_GRAPH_TOKEN",
    twin_name="ancha.twins.microsoft_word.twin:WordTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes=dict.fromkeys(("driveItem.", "version.", "permission.", "uploadSession.", "batch"), _FILES),
    fidelity=(
        "Tested through Graph's Node client and python-docx, with replies checked against Microsoft's "
        "published types; not compared with the live service."
    ),
)
