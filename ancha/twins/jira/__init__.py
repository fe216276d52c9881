"""Jira Cloud's REST API, its webhooks and its MCP tools."""

from pathlib import Path

from ancha.twins.jira import records, shapes
from ancha.twins.kit.tool import Tool

_RECORDS = (
    *(records.Site, records.User, records.Status, records.Project, records.Counter),
    *(records.Issue, records.Comment, records.Link, records.Change),
)
_WORK = (records.Issue, records.Comment, records.Link, records.Change)
_CHANGES = {
    **dict.fromkeys(("Issue", "Transition", "Watcher", "Bulk", "Worklog", "Attachment"), _WORK),
    "Comment": (records.Comment, records.Change),
    "User": (records.User,),
    **dict.fromkeys(("Project", "Status", "Workflow", "Actor"), _RECORDS),
}
_VERBS = (
    "create",
    "update",
    "delete",
    "edit",
    "add",
    "remove",
    "assign",
    "do",
    "submit",
    "archive",
    "unarchive",
)

TOOL = Tool(
    key="jira",
    title="Jira",
    seed=shapes.JiraSeed,
    records=_RECORDS,
    account=records.User,
    actions={
        "jira.comment": shapes.AddComment,
        "jira.open_issue": shapes.OpenIssue,
        "jira.transition": shapes.MoveIssue,
        "jira.assign": shapes.Assign,
    },
    hosts={"{site}.atlassian.net": "", "api.atlassian.com": "", "mcp.atlassian.com": ""},
    fronts=dict.fromkeys(("/mcp", "/v1/mcp"), "ancha.twins.jira.mcp:server"),
    variables={
        "JIRA_URL": "the site's address",
        "JIRA_EMAIL": "the agent's address, for basic authentication",
        "JIRA_API_TOKEN": "its API token, which also serves as a bearer token",
        "JIRA_WEBHOOK_SECRET": "what webhooks are signed with",
    },
    url_variable="JIRA_URL",
    key_variable="JIRA_API_TOKEN",
    twin_name="ancha.twins.jira.twin:JiraTwin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={"linkIssues": _WORK}
    | {verb + noun: kinds for noun, kinds in _CHANGES.items() for verb in _VERBS},
    fidelity=(
        "Tested through the `jira` Python package, with version 3's replies checked against Atlassian's "
        "OpenAPI document; not compared with the live service."
    ),
)
