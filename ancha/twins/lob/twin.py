"""Lob's dialect: a key as the user of basic authentication, and arguments as JSON or in brackets."""

from typing import Any, ClassVar

from ancha.twins.kit.credentials import basic
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import bracketed
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.papers import Papers
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Request, parse_json
from ancha.twins.lob import TOOL
from ancha.twins.lob.api import api
from ancha.twins.lob.post import SECRET, LobDelivery, set_timer
from ancha.twins.lob.seed import plant, under_way

_NESTED = ("to", "from", "metadata", "merge_variables", "date_created", "send_date", "include", "size")


class LobTwin(JsonTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    conversations = Papers()
    delivery = LobDelivery()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "unauthorized", "Missing authentication"),
        "bad_auth": (401, "invalid_api_key", "Your API key is not valid."),
        "malformed": (422, "bad_request", "{detail}"),
        "invalid": (422, "invalid", "{detail}"),
        "too_large": (413, "file_size_exceeds_limit", "{detail}"),
        "rate_limit": (
            429,
            "rate_limit_exceeded",
            "Rate limit exceeded. Please wait 5 seconds and try again.",
        ),
        "server_error": (500, "internal_server_error", "Internal Server Error"),
        "outage": (503, "service_unavailable", "Service Unavailable"),
        "timeout": (504, "request_timeout", "Request Timeout"),
    }

    def animate(self, nature: Nature) -> None:
        self.set_timers(under_way(self.kernel), set_timer)

    def connect(self) -> dict[str, str]:
        return {
            "LOB_API_URL": f"{self.origin}/v1",
            "LOB_API_KEY": self.issue_token("live_", self.bot),
            "LOB_WEBHOOK_SECRET": self.secret(SECRET),
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        return basic(request)[0]

    def parse_form(self, text: bytes | str) -> dict[str, Any]:
        return bracketed(text, "metadata", "merge_variables")

    def adapt(self, request: Request, call: Call) -> None:
        args = call.args
        for key in [key for key in args if key.endswith("]")]:  # from a multipart form
            outer, _, inner = key[:-1].partition("[")
            if isinstance(nested := args.setdefault(outer, {}), dict):
                nested[inner] = args.pop(key)
        for name in _NESTED:
            if isinstance(text := args.get(name), str) and text.startswith(("{", "[")):
                # Lob's Python SDK writes a filter as Python would print it.
                args[name] = parse_json(text if '"' in text else text.replace("'", '"'))
        if "Idempotency-Key" in request.headers:
            args["idempotency_key"] = request.headers["Idempotency-Key"]

    def is_read(self, method: str, op: str | None) -> bool:
        return method == "GET" or any(
            word in (op or "") for word in ("verification", "autocompletion", "lookup")
        )

    def error_body(self, error: ApiError) -> object:
        return {"error": {"message": error.message, "status_code": error.status, "code": error.code}}

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        reset = self.agent_now_s() + wait_s
        return {"X-Rate-Limit-Limit": "150", "X-Rate-Limit-Remaining": "0", "X-Rate-Limit-Reset": str(reset)}
