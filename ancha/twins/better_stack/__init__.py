"""Better Stack's Uptime API, and its intake of logs."""

from pathlib import Path

from ancha.twins.better_stack import records, shapes
from ancha.twins.kit.tool import Tool

_WATCHED = (records.Monitor, records.Heartbeat)
_PUBLISHED = (records.StatusPage, records.Resource, records.Report, records.Update)

TOOL = Tool(
    key="better-stack",
    title="Better Stack",
    seed=shapes.BetterStackSeed,
    records=(
        *(records.User, *_WATCHED, records.Outage, records.Incident, records.Happening, records.Page),
        *(records.Comment, records.Schedule, records.Shift, *_PUBLISHED, records.Log),
    ),
    account=records.User,
    actions={
        "better-stack.raise": shapes.Raise,
        "better-stack.acknowledge": shapes.Acknowledge,
        "better-stack.resolve": shapes.Resolve,
        "better-stack.comment": shapes.AddComment,
    },
    rules={"outages": shapes.OutageRule},
    is_alive=True,
    hosts={"uptime.betterstack.com": "", "incidents.betterstack.com": "", "in.logs.betterstack.com": "/logs"},
    variables={
        "BETTER_STACK_API_URL": "the Uptime API's address, without `/api/v2`",
        "BETTER_STACK_API_TOKEN": "a team's token for it",
        "BETTER_STACK_INGESTING_URL": "where logs go",
        "BETTER_STACK_SOURCE_TOKEN": "the token for logs",
    },
    key_variable="BETTER_STACK_API_TOKEN",
    twin_name="ancha.twins.better_stack.twin:BetterStackTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        **dict.fromkeys(("monitor", "heartbeat"), (*_WATCHED, records.Incident)),
        "incident.": (records.Incident, records.Page),
        "comment.": (records.Comment,),
        **dict.fromkeys(("schedule.", "shift.", "rotation."), (records.Schedule, records.Shift)),
        **dict.fromkeys(("status_", "resource.", "section.", "report."), _PUBLISHED),
    },
    fidelity=(
        "Written from Better Stack's docs, with logs tested through its Python SDK; "
        "not compared with the live service."
    ),
)
