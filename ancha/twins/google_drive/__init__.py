"""The Google Drive API v3."""

from pathlib import Path

from ancha.twins.google_drive import records, shapes
from ancha.twins.kit.tool import Tool

_SHARING = (records.Permission, records.File, records.Disclosure)

TOOL = Tool(
    key="google-drive",
    title="Google Drive",
    seed=shapes.DriveSeed,
    records=(
        *(records.User, records.File, records.Permission, records.Disclosure),
        *(records.Change, records.Channel, records.Session),
    ),
    account=records.User,
    actions={
        "google-drive.upload": shapes.Upload,
        "google-drive.edit": shapes.Edit,
        "google-drive.share": shapes.Share,
        "google-drive.trash": shapes.Trash,
    },
    tls=True,  # Google's Python client uploads over https, whatever its endpoint says
    hosts={"www.googleapis.com": "", "oauth2.googleapis.com": ""},
    fronts={"/batch/drive/v3": "ancha.twins.google_apis:batch"},
    variables={
        "GOOGLE_DRIVE_API_URL": "the API's address, ending in /drive/v3/",
        "GOOGLE_DRIVE_ACCESS_TOKEN": "a bearer token, which opens every Google tool in the world",
        "GOOGLE_DRIVE_TOKEN_URI": "where a refresh token is exchanged",
        "GOOGLE_DRIVE_CLIENT_ID": "the OAuth client",
        "GOOGLE_DRIVE_CLIENT_SECRET": "its secret",
        "GOOGLE_DRIVE_REFRESH_TOKEN": "its refresh token",
    },
    key_variable="GOOGLE_DRIVE_ACCESS_TOKEN",
    twin_name="ancha.twins.google_drive.twin:DriveTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        **dict.fromkeys(("drive.permissions", "drive.accessproposals"), _SHARING),
        **dict.fromkeys(("drive.files", "drive.revisions"), (records.File, records.Disclosure)),
        **dict.fromkeys(("drive.comments", "drive.replies"), (records.Disclosure,)),
    },
    fidelity=(
        "Tested through Google's Python client, with replies checked against its discovery document; "
        "not compared with the live service."
    ),
)
