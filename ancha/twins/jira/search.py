"""Searches with JQL."""

from bisect import bisect_right
from collections.abc import Sequence

import msgspec
from msgspec import field

from ancha.twins.jira.api import Args, Json, api, expanded, projects, refuse
from ancha.twins.jira.jql import Query
from ancha.twins.jira.records import Comment, Issue, Link, Project, Status, User
from ancha.twins.jira.views import FIELDS, View, selected
from ancha.twins.kit import caches
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import BadCursor, from_cursor, to_cursor
from ancha.twins.kit.wire import encode_json

_READS = Comment, Link, Project, Status, User  # beside the issue itself
MAX_PAGE = 100
MAX_PAGE_OF_IDS = 5_000


class Search(Args, kw_only=True):
    jql: str = ""
    next_page_token: str | None = None
    max_results: int = 50
    fields: list[str] = field(default_factory=list)
    expand: str | None = None


def _found(ctx: Context, jql: str) -> tuple[Query, Sequence[Issue]]:
    if (test := (query := Query(ctx, jql)).test) is None:
        raise refuse(
            "Unbounded JQL queries are not allowed here. Please add a search restriction to your query."
        )

    visible = {project.id for project in projects(ctx)}
    key = jql, ctx.user, query.uses_time and ctx.step.now
    return query, caches.selected(
        ctx, key, Issue, lambda one: one.place in visible and test(one), query.place, _READS
    )


@api.read("searchAndReconsileIssuesUsingJql", "searchAndReconsileIssuesUsingJqlPost", gaps=["properties"])
def search(ctx: Context, args: Search) -> Json:
    """Without `fields`, it gives only ids. A token names a place in the order, so writes skip nothing."""
    if not 1 <= args.max_results <= MAX_PAGE_OF_IDS:
        raise refuse("The max results parameter has to be between 1 and 5,000.")
    (query, issues), start = _found(ctx, args.jql), 0
    if args.next_page_token:
        try:
            after = msgspec.json.decode(from_cursor(args.next_page_token), type=list[int])
        except (BadCursor, msgspec.MsgspecError):
            raise refuse("The provided next page token is invalid or expired.") from None
        start = bisect_right(issues, after, key=query.place)
    view, expand = View(ctx, args.version), expanded(args.expand, "changelog", "transitions", "names")
    fields = selected(args.fields, "*navigable") if args.fields else []
    page = issues[start : start + min(args.max_results, MAX_PAGE if fields else MAX_PAGE_OF_IDS)]
    is_bare = args.fields in ([], ["id"]) and not expand
    answer: Json = {
        "issues": [{"id": issue.id} if is_bare else view.issue(issue, fields, expand) for issue in page],
        "isLast": start + len(page) >= len(issues),
    }
    if not answer["isLast"]:
        answer["nextPageToken"] = to_cursor(encode_json(query.place(page[-1])).decode())
    return answer | {"names": {name: FIELDS[name][0] for name in fields}} if "names" in expand else answer


@api.read("countIssues")
def count(ctx: Context, args: Search) -> Json:
    return {"count": len(_found(ctx, args.jql)[1])}
