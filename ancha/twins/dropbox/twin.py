"""Dropbox's dialect, and its accounts."""

import re
from typing import Any, ClassVar

from msgspec import Struct

from ancha.spec.times import SECOND
from ancha.twins.dropbox import TOOL, batches, listing, uploads, views  # noqa: F401  (they register)
from ancha.twins.dropbox.api import Json, api, refuse, union
from ancha.twins.dropbox.records import File, User
from ancha.twins.dropbox.seed import plant
from ancha.twins.dropbox.store import READERS
from ancha.twins.kit.credentials import OAuth, argument, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.operations import Context, NoArguments
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Reply, Request, encode_json, parse_json

_JSON = "application/json"  # the Python SDK insists on exactly this
_READS = re.compile(r"/(get(?!_temporary_upload)|list|search|check|count|download|export|userinfo)|^check/")
_ROOT = "1000000001"
_AS_OTHERS = ("Dropbox-API-Select-User", "Dropbox-API-Select-Admin")


class Notifications(Delivery):
    timeout_s = 10
    retry_after_us = tuple(seconds * SECOND for seconds in (10, 30, 90, 180, 300))

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        assert isinstance(twin, DropboxTwin)
        return {"Content-Type": _JSON, "X-Dropbox-Signature": hmac_hex(twin.oauth.client_secret, body)}


class DropboxTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    conversations = READERS
    delivery = Notifications()
    errors: ClassVar[Errors] = {
        "no_auth": (
            400,
            "bad_input",
            'Must provide HTTP header "Authorization" or URL parameter "authorization".',
        ),
        "bad_auth": (401, "invalid_access_token", ""),
        "malformed": (400, "bad_input", "Error in call to API function: {detail}"),
        "invalid": (400, "bad_input", "Error in call to API function: {detail}"),
        "unknown": (400, "bad_input", "Unknown API function"),
        "rate_limit": (429, "too_many_requests", ""),
        # A 5xx would have the SDK retry for half a minute.
        "gap": (400, "not_implemented", "Ancha's Dropbox twin does not implement {detail}."),
    }

    def connect(self) -> dict[str, str]:
        self.oauth = OAuth(self, "dropbox", "sl.")
        return {
            "DROPBOX_ACCESS_TOKEN": self.oauth.access_token,
            "DROPBOX_REFRESH_TOKEN": self.oauth.refresh_token,
            "DROPBOX_APP_KEY": self.oauth.client_id,
            "DROPBOX_APP_SECRET": self.oauth.client_secret,
            "DROPBOX_API_URL": self.origin,
            "DROPBOX_API_HOST": self.origin.removeprefix("https://"),
            "DROPBOX_API_CONTENT_HOST": self.site("content.dropboxapi.com").removeprefix("https://"),
            "DROPBOX_API_NOTIFY_HOST": self.site("notify.dropboxapi.com").removeprefix("https://"),
        }

    def receive(self, request: Request) -> Call:
        call = super().receive(request)
        if call.user and (header := next(filter(request.headers.get, _AS_OTHERS), None)):
            call.user, call.trouble, call.detail = None, "gap", f"the header {header}"
        return call

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        is_download = request.method == "GET" and request.path.startswith("/2/files/download")
        return self._router.match("POST" if is_download else request.method, request.path)

    def credential(self, request: Request, args: Json) -> str | None:
        if request.path != "/oauth2/token":
            in_query = (argument(args, "authorization") or "").removeprefix("Bearer ")
            return bearer(request) or in_query
        if "client_secret" not in args and "Authorization" not in request.headers:  # as with PKCE
            args["client_secret"] = self.oauth.client_secret
        token = self.oauth.credential(request, args)
        return token if args.get("grant_type") == "refresh_token" else "unknown"

    def json_arguments(self, value: Any) -> Json:
        return {} if value is None else super().json_arguments(value)

    def adapt(self, request: Request, call: Call) -> None:
        if text := request.headers.get("Dropbox-API-Arg") or argument(call.args, "arg"):
            call.args = self.json_arguments(parse_json(text)) | call.args
        if "Range" in request.headers:
            call.args["Range"] = True

    def is_read(self, method: str, op: str | None) -> bool:
        return bool(_READS.search(op)) if op else super().is_read(method, op)

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        if trouble == "bad_auth" and call.op == "oauth2/token":
            return ApiError("invalid_grant", 400, body={"error": "invalid_grant"})
        error = super().refusal(trouble, call)
        if trouble == "bad_auth":
            error.details["error"] = union(error.code)
        elif trouble == "rate_limit":
            error.details["error"] = {"reason": union(error.code), "retry_after": call.retry_after_s or 1}
        return error

    def error_body(self, error: ApiError) -> object:
        if "error" in error.details:
            return {"error_summary": f"{error.code}/...", "error": error.details["error"]}
        return error.details.get("body")

    def render(self, result: Any) -> Reply:
        return Reply(encode_json(result), 200, _JSON)

    def render_error(self, error: ApiError) -> Reply:
        if body := self.error_body(error):
            return Reply(encode_json(body), error.status, _JSON)
        return Reply(error.message.encode(), error.status, "text/plain; charset=utf-8")


class OneAccount(Struct):
    account_id: str


class Echo(Struct):
    query: str = ""


api.public |= {"temporary_link", "shared_link"}


@api.read("oauth2/token")
def token(ctx: Context, args: NoArguments) -> Json:
    assert isinstance(ctx.twin, DropboxTwin)
    return ctx.twin.oauth.grant(14_400)


@api.read("check/user")
def echo(ctx: Context, args: Echo) -> Json:
    return {"result": args.query}


@api.read("users/get_current_account")
def current_account(ctx: Context, args: NoArguments) -> Json:
    return views.account(ctx[User][ctx.user]) | {
        "locale": "en",
        "referral_link": "https://www.dropbox.com/referrals",
        "is_paired": False,
        "account_type": union("business"),
        "root_info": {".tag": "user", "root_namespace_id": _ROOT, "home_namespace_id": _ROOT},
    }


@api.read("users/get_account")
def get_account(ctx: Context, args: OneAccount) -> Json:
    if (user := ctx[User].get(args.account_id)) is None:
        raise refuse("no_account")
    return views.account(user) | {"is_teammate": not user.external}


@api.read("users/get_space_usage")
def space_usage(ctx: Context, args: NoArguments) -> Json:
    used = sum(file.size for file in ctx[File] if not file.deleted)
    return {"used": used, "allocation": {".tag": "individual", "allocated": 2**41}}
