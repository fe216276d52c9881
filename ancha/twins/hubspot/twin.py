"""HubSpot's dialect: a private app's token, and errors with a category."""

from collections.abc import Iterator
from typing import Any, ClassVar

from ancha.kernel.records import Record
from ancha.twins.hubspot import TOOL, search  # noqa: F401  (it registers operations)
from ancha.twins.hubspot.api import api
from ancha.twins.hubspot.schema import BY_NAME
from ancha.twins.hubspot.seed import plant
from ancha.twins.hubspot.webhooks import SECRET, HubSpotDelivery
from ancha.twins.kit.credentials import argument, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.operations import Context
from ancha.twins.kit.showing import Shown, to_staff
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Request

_NO_KEY = (401, "INVALID_AUTHENTICATION", "Authentication credentials not found.")

api.public.add("getToken")  # so that OAuth is a gap, and not the agent's mistake


class HubSpotTwin(JsonTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    delivery = HubSpotDelivery()
    reading_ops = ("get",)
    errors: ClassVar[Errors] = {
        "no_auth": _NO_KEY,
        "bad_auth": _NO_KEY,
        "malformed": (400, "VALIDATION_ERROR", "Invalid input JSON: {detail}"),
        "invalid": (400, "VALIDATION_ERROR", "Invalid input JSON: {detail}"),
        "too_large": (413, "VALIDATION_ERROR", "{detail}"),
        "gap": (501, "NOT_IMPLEMENTED", "Ancha's HubSpot twin does not implement {detail}."),
        "broken": (500, "INTERNAL_ERROR", "internal error"),
        "rate_limit": (429, "RATE_LIMITS", "You have reached your ten_secondly_rolling limit."),
        "server_error": (500, "INTERNAL_ERROR", "internal error"),
        "outage": (503, "SERVICE_UNAVAILABLE", "Service Unavailable"),
        "timeout": (504, "GATEWAY_TIMEOUT", "Gateway Timeout"),
    }

    def connect(self) -> dict[str, str]:
        return {
            "HUBSPOT_API_URL": self.origin,
            "HUBSPOT_ACCESS_TOKEN": self.issue_token("pat-na1-", self.bot),
            "HUBSPOT_CLIENT_SECRET": self.secret(SECRET),
        }

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        return self._router.match(request.method, request.path.rstrip("/"))

    def adapt(self, request: Request, call: Call) -> None:
        """SDKs name one type as `deals`, `deal` or `0-3`."""
        steps = call.path.rstrip("/").split("/")
        call.spell("/".join(one.name if (one := BY_NAME.get(step.lower())) else step for step in steps))

    def parse_form(self, text: bytes | str) -> dict[str, Any]:
        return repeated(text, "properties", "associations")

    def json_arguments(self, value: Any) -> dict[str, Any]:
        return {"body": value} if isinstance(value, list) else super().json_arguments(value)

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        """API keys were retired. None of these may be logged."""
        given = [argument(args, name) for name in ("hapikey", "client_secret", "refresh_token", "tokenKey")]
        return bearer(request) or ("unknown" if any(given) else None)

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        limits = {"Max": "190", "Remaining": "0", "Interval-Milliseconds": "10000"}
        return super().rate_limit_headers(wait_s) | {
            f"X-HubSpot-RateLimit-{name}": n for name, n in limits.items()
        }

    def error_body(self, error: ApiError) -> object:
        body = {"status": "error", "message": error.message, "category": error.code}
        more = {"errors": error.details["errors"]} if "errors" in error.details else {}
        return body | {"correlationId": "00000000-0000-4000-a000-000000000000"} | more


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    yield to_staff(record)
