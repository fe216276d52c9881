"""Stripe's dialect: bracketed forms, one kind of key, idempotency, and errors that have a type."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from ancha.kernel.blobs import Blobs
from ancha.kernel.core import Kernel
from ancha.kernel.events import WORLD
from ancha.kernel.step import Step
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.credentials import basic, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import bracketed
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Malformed, Reply, Request
from ancha.twins.stripe import (  # noqa: F401  (they register operations)
    TOOL,
    catalog,
    customers,
    payments,
    receipts,
    search,
    subscriptions,
)
from ancha.twins.stripe.api import KEY, api
from ancha.twins.stripe.changes import set_timer
from ancha.twins.stripe.idempotency import Keys, once
from ancha.twins.stripe.records import Dispute, Invoice, Payment, Subscription
from ancha.twins.stripe.seed import Deed, Past, plant
from ancha.twins.stripe.shapes import StripeSeed
from ancha.twins.stripe.webhooks import StripeDelivery, webhook_secret

_INVALID = "invalid_request_error"
_TYPES = (_INVALID, "api_error", "idempotency_error")  # an error with no code of its own goes by its type
_RESHAPED = "2025-03-31"  # the version that moved many fields of invoices and subscriptions


class StripeTwin(JsonTwin):
    tool = TOOL
    api = api
    delivery = StripeDelivery()
    errors: ClassVar[Errors] = {
        "no_auth": (401, _INVALID, "You did not provide an API key."),
        "bad_auth": (401, _INVALID, "Invalid API Key provided."),
        "malformed": (400, _INVALID, "{detail}"),
        "invalid": (400, _INVALID, "Invalid parameters: {detail}"),
        "too_large": (413, _INVALID, "{detail}"),
        "gap": (501, "api_error", "Ancha's Stripe twin does not implement {detail}."),
        "broken": (500, "api_error", "An unknown error occurred"),
        "rate_limit": (429, "rate_limit", "Request rate limit exceeded."),
        "server_error": (500, "api_error", "An unknown error occurred"),
        "outage": (503, "api_error", "Stripe is temporarily unavailable."),
        "timeout": (504, "api_error", "The request timed out."),
    }

    def __init__(self, kernel: Kernel, blobs: Blobs, origin: str) -> None:
        super().__init__(kernel, blobs, origin)
        self._keys = Keys()
        self._past: Past | None = None
        self._is_animated = False

    def plant(self, ctx: Context, seed: StripeSeed, cast: Sequence[Member]) -> None:
        self._past = Past()
        plant(ctx, seed, self._past)

    def plan(self, step: Step, name: str, at_us: int | None, deed: Deed) -> None:
        """Set a timer or, without a time, clear it."""
        if self._past and at_us is not None:
            self._past.add(at_us, deed)
        elif at_us is None:
            step.cancel(name)
        elif self._is_animated:
            step.schedule(
                name,
                at_us,
                lambda later: deed(Context(self, later, self.bot)),
                actor=WORLD,
                purpose="routine",
            )

    def animate(self, nature: Nature) -> None:
        self._is_animated = True
        kinds = (Payment, Dispute, Subscription, Invoice)
        if waiting := [one for kind in kinds for one in self.kernel.tables[kind] if one.wakes_us is not None]:
            self.set_timers(waiting, set_timer)

    def connect(self) -> dict[str, str]:
        key = self.issue_token("sk_test_", self.bot)
        return {
            "STRIPE_API_URL": self.origin,
            "STRIPE_API_KEY": key,
            "STRIPE_SECRET_KEY": key,
            "STRIPE_WEBHOOK_SECRET": webhook_secret(self),
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        return bearer(request) or basic(request)[0]

    def parse_form(self, text: bytes | str) -> dict[str, Any]:
        return bracketed(text, "metadata")

    def adapt(self, request: Request, call: Call) -> None:
        """A header that would change the answer becomes a parameter that no operation has, and so a gap."""
        headers, args = request.headers, call.args
        is_json = request.body and self.is_json(headers.get("Content-Type", ""))
        if is_json and request.user is None and request.path.startswith("/v1/"):
            raise Malformed("Check that your POST content type is application/x-www-form-urlencoded.")
        if call.op == "refund.create":
            call.spell("/v1/refunds")
        args.pop(KEY, None)
        if request.method == "POST" and (key := headers.get(KEY)):
            args[KEY] = self._keys.logged(key)
        if "Stripe-Account" in headers or "Stripe-Context" in headers:
            args["Stripe-Account"] = "another"
        is_old = headers.get("Stripe-Version", _RESHAPED) < _RESHAPED
        if is_old and (call.op or "").startswith(("invoice", "subscription")):
            args["Stripe-Version"] = f"before {_RESHAPED}"

    def is_read(self, method: str, op: str | None) -> bool:
        return method == "GET" or op == "invoice.create_preview"

    def _attempt(self, call: Call, step: Step) -> Reply:
        if call.user and isinstance(key := call.args.get(KEY), str):
            reply = once(key, call, step, partial(JsonTwin._attempt, self, call, step))
        else:
            reply = JsonTwin._attempt(self, call, step)
        if reply.status == 402:
            call.error = "card_declined"
        return reply

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {"Stripe-Rate-Limited-Reason": "global-rate"}

    def error_body(self, error: ApiError) -> object:
        named = {"type": error.code} if error.code in _TYPES else {"type": _INVALID, "code": error.code}
        return {"error": named | {name: value for name, value in error.details.items() if value}}

    def render_error(self, error: ApiError) -> Reply:
        reply = super().render_error(error)
        if error.status == 501:  # the SDKs would retry it
            reply.headers = {"Stripe-Should-Retry": "false"}
        return reply
