"""PayPal's dialect: OAuth, and errors whose name follows the status while an `issue` gives the cause."""

from typing import Any, ClassVar, Literal, cast

from msgspec import Struct

from ancha.twins.kit.credentials import OAuth, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.operations import Context
from ancha.twins.kit.papers import Papers
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Request, encode_json, parse_json
from ancha.twins.paypal import TOOL
from ancha.twins.paypal.api import Json, api, mistake
from ancha.twins.paypal.seed import plant
from ancha.twins.paypal.webhooks import WEBHOOK_ID, PayPalDelivery, signature

_VERIFY = "verify-webhook-signature.post"
_NAMES = {
    400: ("INVALID_REQUEST", "Request is not well-formed, syntactically incorrect, or violates schema."),
    401: (
        "AUTHENTICATION_FAILURE",
        "Authentication failed due to missing authorization header, or invalid authentication credentials.",
    ),
    404: ("RESOURCE_NOT_FOUND", "The specified resource does not exist."),
    422: (
        "UNPROCESSABLE_ENTITY",
        "The requested action could not be performed, semantically incorrect, or failed business validation.",
    ),
}


class Grant(Struct):
    grant_type: Literal["client_credentials"]


class Verification(Struct):
    webhook_event: Json
    webhook_id: str
    transmission_id: str
    transmission_time: str
    transmission_sig: bool  # see `adapt`


@api.read("oauth2.token")
def token(ctx: Context, args: Grant) -> Json:
    return cast(PayPalTwin, ctx.twin).oauth.grant(32_400)


@api.read(_VERIFY)
def verify(ctx: Context, args: Verification) -> Json:
    return {"verification_status": "SUCCESS" if args.transmission_sig else "FAILURE"}


class PayPalTwin(JsonTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    conversations = Papers()
    delivery = PayPalDelivery()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "AUTHENTICATION_FAILURE", ""),
        "bad_auth": (401, "AUTHENTICATION_FAILURE", ""),
        "rate_limit": (429, "RATE_LIMIT_REACHED", "Too many requests. Blocked due to rate limiting."),
        "server_error": (500, "INTERNAL_SERVER_ERROR", "An internal server error occurred."),
        "outage": (503, "SERVICE_UNAVAILABLE", "Service Unavailable."),
    }

    def connect(self) -> dict[str, str]:
        self.oauth = OAuth(self, "paypal", "A21AA")
        return {
            "PAYPAL_API_URL": self.origin,
            "PAYPAL_CLIENT_ID": self.oauth.client_id,
            "PAYPAL_CLIENT_SECRET": self.oauth.client_secret,
            "PAYPAL_ACCESS_TOKEN": self.oauth.access_token,
            "PAYPAL_WEBHOOK_ID": WEBHOOK_ID,
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        if request.path == "/v1/oauth2/token":
            return self.oauth.credential(request, args)
        return bearer(request) or self.oauth.credential(request, {})

    def adapt(self, request: Request, call: Call) -> None:
        args = call.args
        if (part := args.get("input")) and request.headers.get("Content-Type", "").startswith(
            "multipart/form-data"
        ):
            text = part if isinstance(part, str) else self.blobs[part["blob"]]
            call.args = args = self.json_arguments(parse_json(text)) | {
                k: v for k, v in args.items() if k != "input"
            }
        args |= {
            name: request.headers[name] for name in ("PayPal-Request-Id", "Prefer") if name in request.headers
        }
        if call.op == _VERIFY and "transmission_sig" in args:  # the log keeps only whether it was right
            parts = (args.get(name) for name in ("transmission_id", "transmission_time", "webhook_id"))
            id, time, webhook = parts
            right = signature(self, id, time, webhook, encode_json(args.get("webhook_event")))
            args["transmission_sig"] = args["transmission_sig"] == right

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        if call.op == "oauth2.token" and trouble in ("no_auth", "bad_auth"):
            return ApiError("invalid_client", 401, oauth="Client Authentication failed")
        if call.op == "oauth2.token" and trouble == "invalid":
            return ApiError("unsupported_grant_type", 400, oauth="The grant type must be client_credentials")
        if trouble == "invalid":
            return mistake(call.detail or "")
        if trouble == "malformed":
            return ApiError("MALFORMED_REQUEST_JSON", 400, cause={"location": "body"})
        return super().refusal(trouble, call)

    def error_body(self, error: ApiError) -> object:
        if "oauth" in error.details:
            return {"error": error.code, "error_description": error.details["oauth"]}
        name, message = _NAMES.get(error.status, (error.code, error.message))
        cause = {"issue": error.code} | error.details.get("cause", {"description": error.message})
        details = {} if name == error.code else {"details": [cause]}
        return {
            "name": name,
            "message": message,
            "debug_id": f"{self.kernel.clock.now % 16**13:013x}",
        } | details
