"""GitHub's dialect: its paths, credentials, media types, headers and errors."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from msgspec import convert
from msgspec.structs import replace

from ancha.kernel.blobs import Blobs
from ancha.kernel.core import Kernel
from ancha.kernel.digest import new_secret
from ancha.twins.github import TOOL, pipelines, predicates, seeding, smart_http
from ancha.twins.github.actions import GitHubConversations
from ancha.twins.github.api import api, invalid, not_found
from ancha.twins.github.apps import Grant, Revocation
from ancha.twins.github.credentials import FORBIDDEN, Gate, git_settings, presented
from ancha.twins.github.downloads import Download, download_at, token_for
from ancha.twins.github.git.objects import ObjectBlobs
from ancha.twins.github.records import Org, Repo, User
from ancha.twins.github.users import RATE_LIMIT, next_reset
from ancha.twins.github.views.issue_cache import IssueCache
from ancha.twins.github.webhooks import GitHubDelivery
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.etags import etag_of, is_fresh
from ancha.twins.kit.links import Page, link_header
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import MAX_UPLOAD, Malformed, Reply, Request, encode_json, parse_json

# Importing a resource's module registers its operations.
for _resource in (
    *(
        "users",
        "repos",
        "issues",
        "issue_lists",
        "labels",
        "assignees",
        "milestones",
        "comments",
        "reactions",
    ),
    *("timeline", "pulls", "merges", "reviews", "review_comments", "branches", "commits", "contents"),
    *("check_runs", "predicates", "search.issues", "search.code"),
    *("git_data", "statuses", "deployments", "workflows", "beyond_rest"),
):
    import_module(f"ancha.twins.github.{_resource}")

_MEDIA = re.compile(r"vnd\.github(?:\.v3)?\.(raw|diff|sha|object|patch|html|text-match|text|full)(?![\w-])")
_FAILURES: dict[Failure, tuple[str, int]] = {
    "rate_limit": ("You have exceeded a secondary rate limit. Please wait before you try again.", 403),
    "server_error": ("Server Error", 500),
    "outage": ("No server is currently available to service your request.", 503),
    "timeout": ("We couldn't respond to your request in time.", 504),
}
_BY_ID = re.compile(r"/(repositories|organizations)/([0-9]+)(?=/|$)")
# What GitHub serves beside the REST operations that it documents.
_BEYOND_REST = re.compile(
    r"/(api/|graphql|login|avatars/|raw/|legacy/|hub$|authorizations|projects|scim/|[^/]+/[^/]+\.git(/|$))"
)
_GIT = re.compile(r"/([^/]+)/([^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_BARE_LIST = "[]"
_TAKE_A_LIST = ("issues/add-labels", "issues/set-labels")


def _is_served(media: str, op: str | None) -> bool:
    return media in ("raw", "diff", "sha", "object") or (media, op) == ("text-match", "search/code")


class GitHubTwin(Twin):
    tool = TOOL
    api = api
    plant = staticmethod(seeding.plant)
    conversations = GitHubConversations()
    delivery = GitHubDelivery()

    def __init__(self, kernel: Kernel, blobs: Blobs, origin: str) -> None:
        super().__init__(kernel, ObjectBlobs(blobs), origin)
        self.webhook_secret = new_secret()
        self.issues = IssueCache()
        self._gate = Gate(self)

    def plant_rules(self, ctx: Context, rules: Mapping[str, Sequence[Any]]) -> None:
        pipelines.plant(ctx, rules["pipelines"])

    def turn_round(self, ctx: Context, predicate: Any) -> list[tuple[str, dict[str, Any]]]:
        return predicates.turn_round(ctx, predicate)

    def connect(self) -> dict[str, str]:
        return {
            "GITHUB_API_URL": self.origin,
            "GITHUB_GRAPHQL_URL": f"{self.origin}/graphql",
            "GITHUB_SERVER_URL": self.site("github.com"),
            **dict.fromkeys(("GITHUB_TOKEN", "GH_TOKEN"), self.issue_token("ghp_", self.bot)),
            "GITHUB_WEBHOOK_SECRET": self.webhook_secret,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "0",
            **git_settings(),
            **self._gate.connect(),
        }

    def receive(self, request: Request) -> Call:
        is_usual = request.path.startswith("/repos/") and not request.path.endswith("/installation")
        if request.method == "HEAD" or not is_usual:
            method = "GET" if request.method == "HEAD" else request.method
            request = replace(request, method=method, path=self._usual_path(request.path))
        if request.path.endswith(("/refs", "-pack")) and (git := _GIT.fullmatch(request.path)):
            return self._receive_git(request, *git.groups())
        call = super().receive(request)
        if not is_usual and call.op:
            self._gate.screen(request, call)
            if call.op.startswith("graphql/") and not request.user:
                call.op, call.user, call.trouble = None, None, "unknown"
                return call
        elif not is_usual and request.method == "GET" and (asked := download_at(self.kernel, request.path)):
            return self._receive_download(request, asked)
        if call.op == "actions/get-log-file" and call.trouble == "no_auth":
            call.user, call.trouble = self.bot, None
        if call.op is None and request.method == "POST" and self._router.match("PATCH", request.path):
            return self.receive(replace(request, method="PATCH"))  # GitHub takes one for the other
        if call.op is None and self._is_beyond_rest(request):
            call.args, call.trouble, call.detail = {}, "gap", f"the path {request.path}"
        elif call.user and (media := call.args.get("media")) and not _is_served(media, call.op):
            call.user, call.trouble, call.detail = None, "gap", f"the media type `{media}` of {call.op}"
        return call

    def _receive_download(self, request: Request, asked: Download) -> Call:
        repo, call = asked.repo, super().receive(replace(request, path=asked.path))
        given = call.args.pop("token", None)
        call.args |= asked.args
        if call.trouble == "no_auth" and repo and (not repo.private or given == token_for(repo)):
            call.user, call.trouble = self.bot, None
        elif call.trouble == "no_auth":
            call.trouble = "unknown"
        return call

    def _receive_git(self, request: Request, owner: str, name: str, part: str) -> Call:
        if part == "git-receive-pack" and request.body == smart_http.FLUSH:
            # Before a large push, git tries its credentials with an empty one. That is no push.
            request, part = replace(request, method="GET", query=f"service={part}"), "info/refs"
        call = super().receive(replace(request, path=f"/{owner}/{name}.git/{part}", body=b""))
        service = call.args.get("service") if part == "info/refs" else part
        call.args = {"owner": owner, "repo": name, "service": service}
        repo = self.kernel[Repo].first(("name", f"{owner}/{name}".lower()))
        if call.trouble == "no_auth" and service == "git-upload-pack" and repo and not repo.private:
            call.user, call.trouble = self.bot, None
        try:
            if call.user and request.body is None:
                raise OverflowError(f"a request may be at most {MAX_UPLOAD // 2**20} MiB")
            if call.user and part == "git-upload-pack":
                call.args |= smart_http.read_fetch(request.body or b"")
            elif call.user and part == "git-receive-pack":
                call.args |= smart_http.read_push(request.body or b"", self.blobs)
        except (ValueError, OverflowError) as error:
            call.user, call.detail = None, str(error)
            call.trouble = "too_large" if isinstance(error, OverflowError) else "malformed"
        return call

    def _usual_path(self, path: str) -> str:
        """One spelling for each resource, so that a check on calls sees them all."""
        if path.startswith("/api/v3/"):  # as clients address a GitHub Enterprise Server
            path = path.removeprefix("/api/v3")
        if by_id := _BY_ID.match(path):
            if by_id[1] == "repositories" and (repo := self.kernel[Repo].get(by_id[2])):
                return f"/repos/{repo.name}{path[by_id.end() :]}"
            if by_id[1] == "organizations" and (org := self.kernel[Org].get(by_id[2])):
                return f"/orgs/{org.login}{path[by_id.end() :]}"
        return path

    def _is_beyond_rest(self, request: Request) -> bool:
        owner = ("login", request.path[1:].partition("/")[0].lower())
        is_web_page = self.kernel[User].first(owner) or self.kernel[Org].first(owner)
        return bool(is_web_page or request.method == "OPTIONS" or _BEYOND_REST.match(request.path))

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        args.pop("access_token", None)  # GitHub no longer reads it, and the log must not keep it
        return presented(request)

    def revoke(self, token: str) -> None:
        self._holders.pop(token, None)

    def is_json(self, content_type: str) -> bool:
        return True

    def json_arguments(self, value: Any) -> dict[str, Any]:
        if isinstance(value, list):
            return {_BARE_LIST: value}
        return {} if value is None else super().json_arguments(value)

    def adapt(self, request: Request, call: Call) -> None:
        args = call.args
        if _BARE_LIST in args:
            if call.op not in _TAKE_A_LIST and call.op in api.operations:
                raise Malformed("the JSON is not an object")
            args["labels"] = args.pop(_BARE_LIST)
        args.pop("media", None)
        if media := _MEDIA.search(request.headers.get("Accept", "")):
            args["media"] = media[1]

    def refusal(self, trouble: Trouble, call: Call) -> ApiError:
        detail = call.detail or ""
        if trouble in ("malformed", "too_large") and _GIT.fullmatch(call.path):
            return ApiError(detail, 413 if trouble == "too_large" else 400)
        match trouble:
            case "no_auth" | "bad_auth":
                usual = "Bad credentials" if trouble == "bad_auth" else "Requires authentication"
                return ApiError(detail or usual, 403 if detail == FORBIDDEN else 401)
            case "malformed":
                return ApiError("Problems parsing JSON", 400)
            case "too_large":
                return ApiError("Request body is too large", 413)
            case "unknown":
                return not_found()
            case "invalid":
                if missing := re.fullmatch(r"Object missing required field `(\w+)`", detail):
                    return ApiError(f'Invalid request.\n\n"{missing[1]}" wasn\'t supplied.', 422)
                field = re.search(r" - at `\$\.(\w+)[^`]*`$", detail)
                return invalid("Request", field[1] if field else None, message=detail)
        # Not 501 or 500: PyGithub and Octokit would send the call again and again, even a POST.
        if trouble == "gap":
            message = f"Ancha's GitHub twin does not implement {detail}."
            if call.op == "git/receive-pack":  # git would not show the body of a 400
                return ApiError(
                    message, 200, reply=smart_http.report(convert(call.args, smart_http.Push), message)
                )
            return ApiError(message, 400)
        return ApiError("Ancha's GitHub twin failed on this request.", 400)

    def failure(self, failure: Failure, call: Call) -> Reply:
        reply = self.render_error(ApiError(*_FAILURES[failure]))
        if failure == "rate_limit":
            reply.headers = {"Retry-After": str(call.retry_after_s)}
        return reply

    def render(self, result: Any) -> Reply:
        if isinstance(result, Reply):
            return result
        return Reply(b"", 204) if result is None else Reply(encode_json(result))

    def render_error(self, error: ApiError) -> Reply:
        if isinstance(reply := error.details.get("reply"), Reply):  # git's report of a refused push
            return reply
        rest = {"documentation_url": "https://docs.github.com/rest", "status": str(error.status)}
        return Reply(encode_json({"message": error.code} | error.details | rest), error.status)

    def finish(self, request: Request, reply: Reply) -> Reply:
        if reply.status >= 400 and _GIT.fullmatch(request.path):  # git shows only plain text to its user
            challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'} if reply.status == 401 else reply.headers
            return Reply(
                f"{parse_json(reply.body)['message']}\n".encode(), reply.status, "text/plain", challenge
            )
        if isinstance(reply, (Grant, Revocation)):
            reply = self._gate.complete(request, reply)
        headers = reply.headers = {
            "X-RateLimit-Limit": str(RATE_LIMIT),
            "X-RateLimit-Remaining": str(RATE_LIMIT),
            "X-RateLimit-Used": "0",
            "X-RateLimit-Resource": "core",
            "X-RateLimit-Reset": str(next_reset(self.kernel.clock.now)),
            **(reply.headers or {}),
        }
        if reply.status != 200 or request.method not in ("GET", "HEAD"):
            return reply
        if isinstance(reply, Page) and (links := link_header(self.origin, request, reply)):
            headers["Link"] = links
        headers["ETag"] = etag = etag_of(reply.body, headers.get("Link", ""))
        if (held := request.headers.get("If-None-Match")) and is_fresh(held, etag):
            return Reply(b"", 304, reply.content_type, headers)
        return reply
