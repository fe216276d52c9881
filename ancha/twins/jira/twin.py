"""Jira Cloud's dialect. Versions 2 and 3 are one set of operations, which differ in their rich text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from ancha.twins.jira import TOOL, directory, search  # noqa: F401  (they register operations)
from ancha.twins.jira.api import api
from ancha.twins.jira.issues import errors_of
from ancha.twins.jira.people import JiraConversations
from ancha.twins.jira.records import Site, User
from ancha.twins.jira.seed import plant
from ancha.twins.jira.webhooks import SECRET, JiraDelivery
from ancha.twins.kit.credentials import basic, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Request

_PREFIX = re.compile(r"(?:/ex/jira/[^/]+)?/rest/api/(2|3|latest)/")
_UNAUTHENTICATED = 401, "unauthorized", "Client must be authenticated to access this resource."
_REMOVED = "The requested API has been removed. Please migrate to the /rest/api/3/search/jql API."


class JiraTwin(JsonTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    conversations = JiraConversations()
    delivery = JiraDelivery()
    reading_ops = ("get", "search", "find", "bulkFetch", "parse", "match")
    errors: ClassVar[Errors] = {
        "no_auth": _UNAUTHENTICATED,
        "bad_auth": _UNAUTHENTICATED,
        "unknown": (410, "gone", _REMOVED),
        "rate_limit": (429, "rate_limited", "Rate limit exceeded."),
    }

    def host_values(self) -> Mapping[str, Sequence[str]]:
        return {"site": [site.name for site in self.kernel[Site]]}

    def connect(self) -> dict[str, str]:
        return {
            "JIRA_URL": self.origin,
            "JIRA_EMAIL": self.kernel[User][self.bot].email,
            "JIRA_API_TOKEN": self.issue_token("ATATT3", self.bot),
            "JIRA_WEBHOOK_SECRET": self.secret(SECRET),
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        email, token = basic(request)
        if not token:
            return bearer(request)
        return token if email.lower() == self.kernel[User][self.bot].email.lower() else "unknown"

    def receive(self, request: Request) -> Call:
        """A call is logged under version 3's path, so that one pattern in a check finds it in any form."""
        found = _PREFIX.match(request.path)
        if found:
            request = replace(request, path="/rest/api/3/" + request.path[found.end() :].rstrip("/"))
        call = super().receive(request)
        call.args.pop("$version", None)
        if found and found[1] != "3":
            call.args["$version"] = 2
        if call.trouble == "gap" and (call.op or "").startswith("searchForIssuesUsingJql"):
            call.trouble, call.detail = "unknown", _REMOVED
        return call

    def parse_form(self, text: bytes | str) -> dict[str, Any]:
        return repeated(text, "fields", "keys")

    def json_arguments(self, value: Any) -> dict[str, Any]:
        """A new watcher comes as a bare string."""
        return {"accountId": value} if isinstance(value, str) else super().json_arguments(value)

    def error_body(self, error: ApiError) -> object:
        return error.details.get("body") or errors_of(error)
