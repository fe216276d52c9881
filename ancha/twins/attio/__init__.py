"""Attio's REST API and webhooks."""

from pathlib import Path

from ancha.twins.attio import shapes
from ancha.twins.attio.records import Attribute, Entry, Item, List, Member, Note, Task, Workspace
from ancha.twins.kit.tool import Tool

_CHANGES = {
    "V2Objects": (Item, Entry, Attribute, Note, Task),
    "V2ByTarget": (Attribute, Item, Entry),
    "V2Lists": (List, Entry, Attribute),
    "V2Notes": (Note,),
    "V2Tasks": (Task,),
    "ScimV2Users": (Member,),
}

TOOL = Tool(
    key="attio",
    title="Attio",
    seed=shapes.AttioSeed,
    records=(Workspace, Member, Attribute, Item, List, Entry, Note, Task),
    account=Member,
    actions={
        "attio.update": shapes.Update,
        "attio.add_note": shapes.AddNote,
        "attio.complete_task": shapes.CompleteTask,
    },
    hosts={"api.attio.com": ""},
    variables={
        "ATTIO_BASE_URL": "the API's address, without `/v2`",
        "ATTIO_API_KEY": "the workspace's access token",
        "ATTIO_WEBHOOK_SECRET": "what webhooks are signed with",
    },
    url_variable="ATTIO_BASE_URL",
    twin_name="ancha.twins.attio.twin:AttioTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        verb + area: kinds for area, kinds in _CHANGES.items() for verb in ("post", "put", "patch", "delete")
    },
    fidelity="Replies are checked by a third party's generated client; not compared with the live service.",
)
