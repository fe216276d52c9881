"""Attio's dialect."""

import re
from collections.abc import Iterator
from typing import ClassVar

from ancha.kernel.records import Record
from ancha.spec.times import SECOND
from ancha.twins.attio import TOOL
from ancha.twins.attio.api import NOUNS, Json, api, fixed_id
from ancha.twins.attio.records import List
from ancha.twins.attio.seed import plant
from ancha.twins.kit.credentials import basic, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.formats import http_date
from ancha.twins.kit.operations import Context
from ancha.twins.kit.showing import Shown, to_staff
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Request


class Hooks(Delivery):
    timeout_s = 5
    retry_after_us = tuple(5 * 3**number * SECOND for number in range(10))

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        signed = dict.fromkeys(
            ("Attio-Signature", "X-Attio-Signature"), hmac_hex(twin.secret("attio webhooks"), body)
        )
        return {"Content-Type": "application/json", "Idempotency-Key": webhook.id} | signed


class AttioTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    delivery = Hooks()
    errors: ClassVar[Errors] = {
        "malformed": (400, "validation_type", "{detail}"),
        "invalid": (400, "validation_type", "{detail}"),
        "rate_limit": (429, "rate_limit_exceeded", "Rate limit exceeded, please try again later"),
    }

    def connect(self) -> dict[str, str]:
        return {
            "ATTIO_BASE_URL": self.origin,
            "ATTIO_API_KEY": self.issue_token("", self.bot),
            "ATTIO_WEBHOOK_SECRET": self.secret("attio webhooks"),
        }

    def credential(self, request: Request, args: Json) -> str | None:
        return bearer(request) or basic(request)[0]

    def adapt(self, request: Request, call: Call) -> None:
        if found := re.match(r"(/v2/(?:objects|lists)/)([^/]+)(.*)", call.path, re.S):
            slugs = {fixed_id(slug): slug for slug in NOUNS} | {one.id: one.slug for one in self.kernel[List]}
            call.spell(found[1] + slugs.get(found[2], found[2]) + found[3])

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        now = self.agent_now_s()
        return {"Date": http_date(now * SECOND), "Retry-After": http_date((now + wait_s) * SECOND)}

    def error_body(self, error: ApiError) -> object:
        usual = "api_error" if error.status >= 500 else "invalid_request_error"
        type = {401: "auth_error", 429: "rate_limit_error"}.get(error.status, usual)
        return {"status_code": error.status, "type": type, "code": error.code, "message": error.message}


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    yield to_staff(record)
