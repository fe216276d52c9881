"""Notion's REST API, its webhooks and its MCP tools."""

from pathlib import Path

from ancha.twins.kit.tool import Tool
from ancha.twins.notion import records, shapes

_CONTENT = (records.Page, records.Database, records.Block, records.Move)

TOOL = Tool(
    key="notion",
    title="Notion",
    seed=shapes.NotionSeed,
    records=(records.Workspace, records.User, *_CONTENT, records.Comment),
    account=records.User,
    actions={
        "notion.comment": shapes.AddComment,
        "notion.append": shapes.Append,
        "notion.set_values": shapes.SetValues,
    },
    hosts={"api.notion.com": "", "mcp.notion.com": ""},
    fronts={"/mcp": "ancha.twins.notion.mcp:server"},
    variables={
        "NOTION_BASE_URL": "the API's address, without `/v1`",
        "NOTION_TOKEN": "the integration's token",
        "NOTION_API_KEY": "the same",
        "NOTION_WEBHOOK_SECRET": "the verification token that webhooks are signed with",
    },
    url_variable="NOTION_BASE_URL",
    twin_name="ancha.twins.notion.twin:NotionTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        verb + noun: (records.Comment,) if noun == "Comment" else _CONTENT
        for verb in ("create", "update", "delete", "append", "move")
        for noun in ("Page", "Block", "Data", "MeetingNote", "Comment")
    },
    fidelity=(
        "Tested through the `notion-client` Python package, with fields read from the types of Notion's own "
        "SDK; not compared with the live service."
    ),
)
