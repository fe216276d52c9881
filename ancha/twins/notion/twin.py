"""Notion's dialect, in which a header chooses between databases and data sources."""

from typing import Any, ClassVar

from ancha.twins.kit.credentials import bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Request
from ancha.twins.notion import TOOL
from ancha.twins.notion.api import api
from ancha.twins.notion.people import NotionConversations
from ancha.twins.notion.seed import plant
from ancha.twins.notion.webhooks import SECRET, NotionDelivery

DATA_SOURCES = "2025-09-03"

_NO_VERSION = "Notion-Version header failed validation: Notion-Version header should be defined."


class NotionTwin(JsonTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    conversations = NotionConversations()
    delivery = NotionDelivery()
    reading_ops = ("query",)
    errors: ClassVar[Errors] = {  # https://developers.notion.com/reference/status-codes
        "no_auth": (401, "unauthorized", 'Authorization header must use the format "Bearer <token>".'),
        "bad_auth": (401, "unauthorized", "API token is invalid."),
        "malformed": (400, "invalid_json", "Error parsing JSON body."),
        "invalid": (400, "validation_error", "{detail}"),
        "too_large": (413, "validation_error", "Request body too large."),
        "broken": (500, "internal_server_error", "Unexpected error occurred."),
        "rate_limit": (429, "rate_limited", "You have been rate limited. Please try again in a few minutes."),
        "server_error": (500, "internal_server_error", "Unexpected error occurred."),
        "outage": (503, "service_unavailable", "Notion is unavailable, please try again later."),
        "timeout": (504, "gateway_timeout", "Notion timed out while attempting to complete this request."),
    }

    def connect(self) -> dict[str, str]:
        token = self.issue_token("ntn_", self.bot)
        return {
            "NOTION_BASE_URL": self.origin,
            "NOTION_TOKEN": token,
            "NOTION_API_KEY": token,
            "NOTION_WEBHOOK_SECRET": self.secret(SECRET),
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        return bearer(request)

    def parse_form(self, text: bytes | str) -> dict[str, Any]:
        args = repeated(text, "filter_properties", "filter_properties[]")
        return {name.removesuffix("[]"): value for name, value in args.items()}

    def receive(self, request: Request) -> Call:
        call = super().receive(request)
        version = request.headers.get("Notion-Version", DATA_SOURCES if request.user else "")
        call.args.pop("$old", None)
        if call.op == "updateBlock":
            call.args = {"block_id": call.args.pop("block_id", None), "content": call.args}
        if not version and call.user:
            call.user, call.trouble, call.detail = None, "invalid", _NO_VERSION
        elif version < DATA_SOURCES:
            call.args["$old"] = True
        return call

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        if call.detail == _NO_VERSION and trouble == "invalid":
            return ApiError("missing_version", 400, message=_NO_VERSION)
        return super().refusal(trouble, call)

    def error_body(self, error: ApiError) -> object:
        return {"object": "error", "status": error.status, "code": error.code, "message": error.message}
