"""Datadog's dialect: its two keys, the forms that bodies arrive in, and its errors."""

from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any, ClassVar

from ancha.kernel.records import Record
from ancha.twins.datadog import TOOL, seed
from ancha.twins.datadog.api import api
from ancha.twins.datadog.shapes import DatadogSeed
from ancha.twins.datadog.watch import Watch
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.operations import Context, NoArguments
from ancha.twins.kit.showing import Shown, to_staff
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import MAX_BODY, Malformed, Reply, Request, encode_json, parse_json

# These take the API key alone. Everything else also takes the application key.
_INTAKE = {
    *("GET /api/v1/validate", "POST /api/v1/series", "POST /api/v2/series", "POST /api/v1/events"),
    *("POST /api/v2/logs", "POST /v1/input", "POST /api/v1/check_run", "POST /api/v1/distribution_points"),
}
_READING = ("List", "Get", "Search", "Query", "Aggregate", "Validate")


class DatadogTwin(JsonTwin):
    tool = TOOL
    api = api
    errors: ClassVar[Errors] = {
        "bad_auth": (403, "", "Forbidden"),
        "malformed": (400, "", "Invalid JSON structure: {detail}"),
        "too_large": (413, "", "Payload too large"),
        "invalid": (400, "", "API input validation failed: {detail}"),
        "unknown": (404, "", "Not found"),
        "gap": (400, "", "Ancha's {title} twin does not implement {detail}"),  # the SDKs would retry a 501
        "rate_limit": (429, "", "Too many requests"),
    }

    def plant(self, ctx: Context, given: DatadogSeed, cast: Sequence[Member]) -> None:
        seed.plant(ctx, given)

    def plant_rules(self, ctx: Context, rules: Mapping[str, Sequence[Any]]) -> None:
        seed.plant_rules(ctx, rules)

    def connect(self) -> dict[str, str]:
        self.watch = Watch(self.kernel)
        self._api_key, self._app_key = self.issue_token("", self.bot), self.issue_token("", self.bot)
        return {"DATADOG_API_URL": self.origin, "DD_API_KEY": self._api_key, "DD_APP_KEY": self._app_key}

    def animate(self, nature: Nature) -> None:
        self.watch.animate(nature)

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        api_key, app_key = args.pop("api_key", None), args.pop("application_key", None)
        if request.headers.get("DD-API-KEY", api_key) != self._api_key:
            return "unknown"
        if f"{request.method} {request.path}" in _INTAKE:
            return self._api_key
        if not (app_key := request.headers.get("DD-APPLICATION-KEY", app_key)):
            return None
        return self._app_key if app_key == self._app_key else "unknown"

    def _arguments(self, request: Request, raw: bool) -> dict[str, Any]:
        if request.body and request.headers.get("Content-Encoding") == "zstd1":  # aiohttp undoes the others
            import zstandard

            try:
                request.body = zstandard.ZstdDecompressor().stream_reader(request.body).read(MAX_BODY + 1)
            except zstandard.ZstdError as error:
                raise Malformed(str(error)) from None
        return super()._arguments(request, raw)

    def is_json(self, content_type: str) -> bool:
        return True

    def json_arguments(self, value: Any) -> dict[str, Any]:
        return {"items": value} if isinstance(value, list) else super().json_arguments(value)

    def adapt(self, request: Request, call: Call) -> None:
        if call.op and call.op.endswith(".SubmitLog") and not isinstance(call.args.get("items"), list):
            call.args = {"items": [call.args] if request.body else []}

    def is_read(self, method: str, op: str | None) -> bool:
        return super().is_read(method, op) or (op or "").rpartition(".")[2].startswith(_READING)

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        """Its errors have no codes, only words."""
        usual, is_astray = super().refusal(trouble, call), call.op is None and trouble == call.trouble
        return ApiError(usual.message, 404 if is_astray else usual.status)

    def failure(self, failure: Failure, call: Call) -> Reply:
        reply = super().failure(failure, call)
        if failure == "rate_limit":
            wait_s, name = call.retry_after_s or 1, (call.op or "api").partition(".")[0]
            limits = {"Limit": 100, "Period": max(wait_s, 10), "Remaining": 0, "Reset": wait_s, "Name": name}
            reply.headers = {f"X-RateLimit-{key}": str(value) for key, value in limits.items()}
        return reply

    def error_body(self, error: ApiError) -> object:
        return {"errors": [error.code]}

    def finish(self, request: Request, reply: Reply) -> Reply:
        """Intake is served by other hosts, which have their own shapes for the same errors."""
        if reply.status < 400 or request.method != "POST":
            return reply
        (text,), status = parse_json(reply.body)["errors"], reply.status
        if request.path == "/v1/input" and status == 400:
            reply.body = encode_json({"code": status, "message": text})
        elif request.path == "/api/v2/logs" or (request.path == "/api/v2/events" and status != 429):
            error = {"status": str(status), "title": HTTPStatus(status).phrase, "detail": text}
            reply.body = encode_json({"errors": [error]})
        return reply


@api.read("authentication.v1.Validate")
def validate(ctx: Context, args: NoArguments) -> object:
    return {"valid": True}


@api.read("key_management.v2.ValidateAPIKey")
def validate_keys(ctx: Context, args: NoArguments) -> object:
    return {"status": "ok"}


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    yield to_staff(record, "whoever has a Datadog account can see it")
