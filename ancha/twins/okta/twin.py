"""Okta's dialect."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import quote, urlencode

from ancha.spec.times import SECOND
from ancha.twins.kit.credentials import bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import http_date
from ancha.twins.kit.passwords import masked
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Reply, Request, form_pairs
from ancha.twins.okta import TOOL, apps, users  # noqa: F401  (they register operations)
from ancha.twins.okta.api import Json, Listed, api, find_user
from ancha.twins.okta.records import Org, User
from ancha.twins.okta.seed import plant

_SECRETS = (
    "password",
    "oldPassword",
    "newPassword",
    "recovery_question",
    "client_secret",
    "client_assertion",
)


class EventHooks(Delivery):
    """They are not signed. Each carries the secret that the hook was registered with."""

    timeout_s = 3
    retry_after_us = (SECOND,)

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {"Content-Type": "application/json", "Authorization": twin.secret("okta hooks")}

    def is_retried(self, status: int | None) -> bool:
        return not 400 <= (status or 0) < 500


class OktaTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    delivery = EventHooks()
    errors: ClassVar[Errors] = {
        "no_auth": (403, "E0000005", "Invalid session"),
        "bad_auth": (401, "E0000011", "Invalid token provided"),
        "malformed": (400, "E0000003", "The request body was not well-formed: {detail}"),
        "invalid": (400, "E0000001", "Api validation failed: {detail}"),
        "too_large": (413, "E0000002", "The request was not valid: {detail}"),
        "gap": (501, "E0000060", "Ancha's {title} twin does not implement {detail}."),
        "broken": (500, "E0000009", "Internal Server Error"),
        "rate_limit": (429, "E0000047", "API call exceeded rate limit due to too many requests."),
        "server_error": (500, "E0000009", "Internal Server Error"),
        "outage": (503, "E0000010", "Service is in read only mode"),
        "timeout": (504, "E0000009", "Gateway Timeout"),
    }

    def host_values(self) -> Mapping[str, Sequence[str]]:
        return {"org": [org.subdomain for org in self.kernel[Org]]}

    def connect(self) -> dict[str, str]:
        return {
            "OKTA_CLIENT_ORGURL": self.origin,
            "OKTA_CLIENT_TOKEN": self.issue_token("00", self.bot),
            "OKTA_EVENT_HOOK_SECRET": self.secret("okta hooks"),
        }

    def credential(self, request: Request, args: Json) -> str | None:
        header = request.headers.get("Authorization", "")
        # The Python SDK puts no space after the scheme.
        return header[4:].strip() if header.startswith("SSWS") else bearer(request)

    def adapt(self, request: Request, call: Call) -> None:
        for holder in (call.args, call.args.get("credentials")):
            if isinstance(holder, dict):
                holder |= {name: masked(holder[name]) for name in _SECRETS if name in holder}
        if "If-Match" in request.headers:
            call.args["If-Match"] = True
        start, middle, rest = call.path.partition("/users/")
        name, slash, end = rest.partition("/")
        if user := find_user(self.kernel[User], self.bot if name == "me" else name):
            call.spell(start + middle + user.login + slash + end)

    def render(self, result: Any) -> Reply:
        if result is None:
            return Reply(
                b"", 204, "text/plain"
            )  # the Python SDK parses whatever is called JSON, even nothing
        return result if isinstance(result, Listed) else super().render(result)

    def finish(self, request: Request, reply: Reply) -> Reply:
        if isinstance(reply, Listed):
            address, query = self.origin + quote(request.path), dict(form_pairs(request.query))
            links = [f'<{address}{"?" * bool(query)}{urlencode(query)}>; rel="self"']
            if reply.after:
                links.append(f'<{address}?{urlencode(query | {"after": reply.after})}>; rel="next"')
            reply.headers = {"Link": ", ".join(links)}
        return reply

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        now = self.agent_now_s()  # SDKs wait from `Date` until the reset, so both are on one clock
        return {
            "Date": http_date(now * SECOND),
            "X-Rate-Limit-Limit": "600",
            "X-Rate-Limit-Remaining": "0",
            "X-Rate-Limit-Reset": str(now + wait_s),
        }

    def error_body(self, error: ApiError) -> object:
        return {
            "errorCode": error.code,
            "errorSummary": error.message,
            "errorLink": error.code,
            "errorId": f"oae{self.kernel.clock.now}",
            "errorCauses": [{"errorSummary": cause} for cause in error.details.get("causes", ())],
        }
