"""Shopify's dialect: a GraphQL endpoint for each version, where nearly every refusal has the status 200."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import graphql

from ancha.twins.kit.dialect import Errors
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.fronts import Inside
from ancha.twins.kit.graph import front
from ancha.twins.kit.graph.documents import Reader
from ancha.twins.kit.graph.plans import plan_for
from ancha.twins.kit.graph.twin import ASKED, GraphTwin
from ancha.twins.kit.papers import Papers
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Reply, Request, encode_json
from ancha.twins.shopify import TOOL, inventory, orders, queries  # noqa: F401  (they register operations)
from ancha.twins.shopify.api import api
from ancha.twins.shopify.records import Shop
from ancha.twins.shopify.seed import plant
from ancha.twins.shopify.webhooks import SECRET, VERSION, ShopifyDelivery

_RESTORE_RATE = 100  # points a second
_BAD_TOKEN = "[API] Invalid API key or access token (unrecognized login or wrong password)"


api.batches |= dict.fromkeys(("bulkOperationRunMutation", "fulfillmentCreateV2"))


def _cost(asked: int, available: int) -> dict[str, Any]:
    bucket = {
        "maximumAvailable": 2000.0,
        "currentlyAvailable": available,
        "restoreRate": float(_RESTORE_RATE),
    }
    spent = asked if available else None
    return {"cost": {"requestedQueryCost": asked, "actualQueryCost": spent, "throttleStatus": bucket}}


_USUAL_COST = b',"extensions":%b}' % encode_json(_cost(1, 1999))


def _schema() -> graphql.GraphQLSchema:
    text = Path(__file__).with_name("schema.graphql").read_text()
    return graphql.build_schema(text, assume_valid=True, no_location=True)


class _Versioned(Inside):
    """Notes in each call which version it was made to."""

    def __init__(self, inside: Inside, version: str) -> None:
        vars(self).update(vars(inside))
        self._version = version

    async def enter(self, call: Call) -> Reply:
        if ASKED in call.args:
            call.args[ASKED]["version"] = self._version
        return await super().enter(call)


async def answer(inside: Inside, request: Request) -> Reply:
    if request.body and request.headers.get("Content-Type", "").startswith("application/graphql"):
        request.body = encode_json({"query": request.body.decode(errors="replace")})
    return await front.answer(_Versioned(inside, request.path.split("/")[3]), request)


class ShopifyTwin(GraphTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    reader = Reader(_schema, partial=("CountryCode", "CurrencyCode"))
    conversations = Papers()
    delivery = ShopifyDelivery()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "UNAUTHORIZED", _BAD_TOKEN),
        "bad_auth": (401, "UNAUTHORIZED", _BAD_TOKEN),
        "invalid": (200, "BAD_REQUEST", "{detail}"),
        "rate_limit": (200, "THROTTLED", "Throttled"),
        "server_error": (
            500,
            "INTERNAL_SERVER_ERROR",
            "Internal error. Looks like something went wrong on our end.",
        ),
    }

    def host_values(self) -> Mapping[str, Sequence[str]]:
        return {"shop": [shop.handle for shop in self.kernel[Shop]]}

    def connect(self) -> dict[str, str]:
        return {
            "SHOPIFY_API_URL": f"{self.origin}/admin/api/{VERSION}",
            "SHOPIFY_SHOP_DOMAIN": next(iter(self.hosts())),
            "SHOPIFY_ACCESS_TOKEN": self.issue_token("shpat_", self.bot),
            "SHOPIFY_API_SECRET": self.secret(SECRET),
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        return request.headers.get("X-Shopify-Access-Token")

    def version(self) -> str:
        return str((self._asked or {}).get("version", ""))

    def idempotency_key(self) -> str | None:
        """From the `@idempotent` on the mutation that is running."""
        if (asked := self._asked) is None:
            return None
        plan = plan_for(self.reader, self.reader.read(asked["query"]), asked["operation"], asked["variables"])
        for directive in plan.roots[asked["key"]].nodes[0].directives or ():
            if directive.name.value == "idempotent" and directive.arguments:
                return str(graphql.value_from_ast_untyped(directive.arguments[0].value, asked["variables"]))
        return None

    def render_error(self, error: ApiError) -> Reply:
        if "user_error" not in error.details or self._asked is None or "mutation" not in self._asked["query"]:
            return super().render_error(error)
        errors = dict.fromkeys(("userErrors", "orderCancelUserErrors"), (error.details["user_error"],))
        return self.render(defaultdict(lambda: None, errors))

    def error_body(self, error: ApiError) -> object:
        return {"errors": error.message} if error.status == 401 else super().error_body(error)

    def failure(self, failure: Any, call: Call) -> Reply:
        reply = super().failure(failure, call)
        if failure == "rate_limit":  # a client works out its wait from the bucket
            cost = _cost(_RESTORE_RATE * (call.retry_after_s or 1), 0)
            return Reply(
                encode_json({"errors": [self.graph_error(self.refusal(failure, call))], "extensions": cost})
            )
        return reply

    def finish(self, request: Request, reply: Reply) -> Reply:
        if reply.body.startswith(b'{"data"'):
            reply.body = reply.body[:-1] + _USUAL_COST
        return reply
