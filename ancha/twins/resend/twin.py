"""Resend's dialect."""

from base64 import b64decode
from typing import Any, ClassVar

from ancha.kernel.records import Message as Said
from ancha.kernel.records import Record
from ancha.twins.kit.conversations import Reach
from ancha.twins.kit.credentials import bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.readers import Readers
from ancha.twins.kit.svix import Svix, signing_secret
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Malformed, Request, upload
from ancha.twins.resend import TOOL, contacts, emails  # noqa: F401  (they register operations)
from ancha.twins.resend.api import Json, api
from ancha.twins.resend.delivery import would_reach
from ancha.twins.resend.records import Email, Message, User
from ancha.twins.resend.seed import plant


class Recipients(Readers):
    def can_read(self, ctx: Context, message: Said) -> bool:
        if not isinstance(message, Message):
            return would_reach(ctx, ctx[Email][message.place], ctx[User][ctx.user])
        return ctx.user in (message.author, *message.recipients)

    def reach(self, ctx: Context, message: Said) -> Reach:
        return Reach(dm=frozenset(message.recipients if isinstance(message, Message) else ()))

    def is_scheduled(self, record: Record) -> bool:
        return isinstance(record, Email) and record.status == "scheduled"

    def as_message(self, record: Record) -> Said | None:
        if not (isinstance(record, Email) and self.is_scheduled(record)):
            return None
        return Said(id=record.id, place=record.id, author="", text=record.text, at_us=record.at_us)


class ResendTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    conversations = Recipients()
    delivery = Svix()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "missing_api_key", "Missing API key in the authorization header."),
        "bad_auth": (403, "invalid_api_key", "API key is invalid."),
        "malformed": (400, "validation_error", "{detail}"),
        "invalid": (422, "validation_error", "{detail}"),
        "broken": (500, "application_error", "An unexpected error occurred."),
        "rate_limit": (429, "rate_limit_exceeded", "Too many requests."),
        "server_error": (500, "application_error", "An unexpected error occurred."),
        "outage": (503, "application_error", "Service Unavailable"),
        "timeout": (504, "application_error", "Gateway Timeout"),
    }

    def connect(self) -> dict[str, str]:
        return {
            "RESEND_API_URL": self.origin,
            "RESEND_BASE_URL": self.origin,
            "RESEND_API_KEY": self.issue_token("re_", self.bot),
            "RESEND_WEBHOOK_SECRET": signing_secret(self),
        }

    def credential(self, request: Request, args: Json) -> str | None:
        return bearer(request)

    def json_arguments(self, value: Any) -> Json:
        return {"emails": value} if isinstance(value, list) else super().json_arguments(value)

    def adapt(self, request: Request, call: Call) -> None:
        for name in ("Idempotency-Key", "x-batch-validation"):
            call.args.pop(name, None)
            if not call.read and name in request.headers:
                call.args[name] = request.headers[name]
        files = call.args.get("attachments")
        for file in files if isinstance(files, list) else ():
            if isinstance(file, dict) and file.get("content") is not None:
                file["content"] = upload(_content(file["content"]), self.blobs)

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {"Retry-After": str(wait_s), "ratelimit-remaining": "0", "ratelimit-reset": str(wait_s)}

    def error_body(self, error: ApiError) -> object:
        return {"statusCode": error.status, "name": error.code, "message": error.message}


def _content(given: object) -> bytes:
    """Base64, a list of bytes, or one of Node's buffers."""
    given = given.get("data") if isinstance(given, dict) else given
    try:
        if isinstance(given, list):
            return bytes(given)
        if isinstance(given, str):
            return b64decode(given + "==", b"-_")
    except (TypeError, ValueError):
        pass
    raise Malformed("An attachment's `content` is neither Base64 nor a list of bytes.")
