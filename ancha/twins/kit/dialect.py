"""The usual dialect: JSON replies, and errors that are worded from one table."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from ancha.spec.times import SECOND
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import Reply, encode_json, json_reply

# The status, the vendor's code and its message, in which `{detail}` stands for what the kit found.
Errors = Mapping[Trouble | Failure, tuple[int, str, str]]

_USUAL: Errors = {
    "no_auth": (401, "unauthorized", "Unauthorized"),
    "bad_auth": (401, "unauthorized", "Unauthorized"),
    "malformed": (400, "bad_request", "{detail}"),
    "invalid": (400, "bad_request", "{detail}"),
    "too_large": (413, "payload_too_large", "{detail}"),
    "unknown": (404, "not_found", "Not Found"),
    "gap": (501, "not_implemented", "Ancha's {title} twin does not implement {detail}."),
    "broken": (500, "internal_error", "Internal Server Error"),
    "rate_limit": (429, "rate_limited", "Too Many Requests"),
    "server_error": (500, "internal_error", "Internal Server Error"),
    "outage": (503, "unavailable", "Service Unavailable"),
    "timeout": (504, "timeout", "Gateway Timeout"),
}


class JsonTwin(Twin):
    errors: ClassVar[Errors] = {}  # where the vendor differs from plain HTTP

    @abstractmethod
    def error_body(self, error: ApiError) -> object:
        """The vendor's JSON for an error."""

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {"Retry-After": str(wait_s)}

    def agent_now_s(self) -> int:
        """For a rate limit that names a time, which the agent compares with its own clock. Rounded up."""
        return -(-self.agent_now_us() // SECOND)

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        status, code, message = self.errors.get(trouble) or _USUAL[trouble]
        message = message.replace("{title}", self.tool.title).replace("{detail}", call.detail or "")
        return ApiError(code, status, message=message)

    def failure(self, failure: Failure, call: Call) -> Reply:
        reply = self.render_error(self.refusal(failure, call))
        if failure == "rate_limit":
            reply.headers = (reply.headers or {}) | self.rate_limit_headers(call.retry_after_s or 1)
        return reply

    def render(self, result: Any) -> Reply:
        return Reply(b"", 204) if result is None else Reply(encode_json(result))

    def render_error(self, error: ApiError) -> Reply:
        return json_reply(self.error_body(error), error.status)
