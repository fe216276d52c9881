"""PagerDuty's dialect: two APIs on one origin, each with its own keys and its own way of saying no."""

from typing import Any, ClassVar

from ancha.kernel.blobs import Blobs
from ancha.kernel.core import Kernel
from ancha.kernel.digest import new_secret
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Reply, Request, encode_json, parse_json
from ancha.twins.pagerduty import TOOL, alerts, lifecycle, schedules  # noqa: F401  (they register operations)
from ancha.twins.pagerduty.api import api, refuse
from ancha.twins.pagerduty.people import PagerDutyConversations
from ancha.twins.pagerduty.records import Incident, Service
from ancha.twins.pagerduty.seed import plant
from ancha.twins.pagerduty.webhooks import PagerDutyDelivery

EVENTS = "/v2/"


class PagerDutyTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    conversations = PagerDutyConversations()
    delivery = PagerDutyDelivery()
    reading_ops = ("getAnalytics", "createSchedulePreview")
    errors: ClassVar[Errors] = {
        "no_auth": (401, "2006", "Authentication failed"),
        "bad_auth": (401, "2006", "Authentication failed"),
        "malformed": (400, "2001", "Invalid Input Provided"),
        "invalid": (400, "2001", "Invalid Input Provided"),
        "too_large": (413, "2001", "Request Entity Too Large"),
        "unknown": (404, "2100", "Not Found"),
        "gap": (501, "2015", "Not Implemented"),  # no SDK retries a 501
        "broken": (500, "2000", "Internal Server Error"),
        "rate_limit": (429, "2020", "Rate Limit Exceeded"),
        "server_error": (500, "2000", "Internal Server Error"),
        "outage": (503, "2000", "Service Unavailable"),
        "timeout": (504, "2016", "The request took too long to process"),
    }

    def __init__(self, kernel: Kernel, blobs: Blobs, origin: str) -> None:
        super().__init__(kernel, blobs, origin)
        self.is_animated = False
        self.webhook_secret = new_secret()
        self._keys: dict[str, str] = {}  # each service's routing key
        self._services: dict[str, str] = {}  # and the other way round

    def animate(self, nature: Nature) -> None:
        self.is_animated = True
        if waiting := [incident for incident in self.kernel[Incident] if incident.due_us is not None]:
            self.set_timers(waiting, lifecycle.set_timer)

    def routing_key(self, service: str) -> str:
        if service not in self._keys:
            self._keys[service] = key = self.issue_token("", self.bot)
            self._services[key] = service
        return self._keys[service]

    def connect(self) -> dict[str, str]:
        return {
            "PAGERDUTY_API_URL": self.origin,
            "PAGERDUTY_EVENTS_URL": self.origin,
            "PAGERDUTY_API_KEY": self.issue_token("u+", self.bot),
            "PAGERDUTY_ROUTING_KEY": self.routing_key(self.kernel[Service].ids(("default", True))[0]),
            "PAGERDUTY_WEBHOOK_SECRET": self.webhook_secret,
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        """Each API knows only its own keys. An event is logged with its service, so that it replays."""
        key = str(args.pop("routing_key", None) or request.headers.get("X-Routing-Key", ""))
        if request.path.startswith(EVENTS):
            args["service"] = self._services.get(key)
            return key if args["service"] else key and "unknown"
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "token" and token.startswith("token="):
            token = token.removeprefix("token=").strip('"')
        elif scheme.lower() != "bearer":
            return scheme and "unknown"
        return "unknown" if token in self._services else token

    def adapt(self, request: Request, call: Call) -> None:
        call.args.pop("From", None)
        if not call.read and (sender := request.headers.get("From")):
            call.args["From"] = sender
        if call.args.get("time_zone") in ("UTC", "Etc/UTC"):
            del call.args["time_zone"]

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        status, code, message = self.errors[trouble]
        if status == 401 and call.path.startswith(EVENTS):
            return refuse(int(code), "Invalid routing key", "'routing_key' is missing or unknown")
        detail = call.detail if trouble == call.trouble else None  # a fault says nothing of the request
        if trouble == "gap":
            detail = f"Ancha's PagerDuty twin does not implement {detail}"
        return refuse(int(code), message, *filter(None, [detail]), status=status)

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {"ratelimit-limit": "960", "ratelimit-remaining": "0", "ratelimit-reset": str(wait_s)}

    def error_body(self, error: ApiError) -> object:
        details = error.details
        return {"error": {"message": error.code, "code": details["number"], "errors": details["errors"]}}

    def finish(self, request: Request, reply: Reply) -> Reply:
        """Events v2 has a flatter shape for the same errors."""
        if reply.status < 400 or not request.path.startswith(EVENTS):
            return reply
        error = parse_json(reply.body)["error"]
        status = {400: "invalid event", 429: "throttle exceeded"}.get(reply.status, "error")
        body = {"status": status, "message": error["message"], "errors": error["errors"]}
        return Reply(encode_json(body), reply.status, headers=reply.headers)
