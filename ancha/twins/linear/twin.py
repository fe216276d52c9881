"""Linear's dialect: one GraphQL endpoint, whose errors its SDK tells apart by `extensions.type`."""

from pathlib import Path
from typing import ClassVar

import graphql

from ancha.twins.kit.dialect import Errors
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.graph.documents import Reader
from ancha.twins.kit.graph.twin import GraphTwin
from ancha.twins.linear import TOOL, queries  # noqa: F401  (it registers operations)
from ancha.twins.linear.api import Json, api
from ancha.twins.linear.people import LinearConversations
from ancha.twins.linear.seed import plant
from ancha.twins.linear.views import fill_in
from ancha.twins.linear.webhooks import SECRET, LinearDelivery

_TYPES = {
    "INPUT_ERROR": "invalid input",
    "FORBIDDEN": "forbidden",
    "AUTHENTICATION_ERROR": "authentication error",
    "RATELIMITED": "ratelimited",
    "GRAPHQL_VALIDATION_FAILED": "graphql error",
    "not_implemented": "other",
}


def _schema() -> graphql.GraphQLSchema:
    text = Path(__file__).with_name("schema.graphql").read_text()
    schema = graphql.build_schema(text, assume_valid=True, no_location=True)
    fill_in(schema)
    return schema


class LinearTwin(GraphTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    reader = Reader(_schema)
    conversations = LinearConversations()
    delivery = LinearDelivery()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "AUTHENTICATION_ERROR", "Authentication required, not authenticated"),
        "bad_auth": (401, "AUTHENTICATION_ERROR", "Authentication required, not authenticated"),
        "malformed": (400, "GRAPHQL_VALIDATION_FAILED", "{detail}"),
        "invalid": (400, "GRAPHQL_VALIDATION_FAILED", "{detail}"),
        "rate_limit": (
            400,
            "RATELIMITED",
            "Rate limit exceeded",
        ),  # https://linear.app/developers/rate-limiting
    }

    def connect(self) -> dict[str, str]:
        return {
            "LINEAR_API_URL": f"{self.origin}/graphql",
            "LINEAR_API_KEY": self.issue_token("lin_api_", self.bot),
            "LINEAR_WEBHOOK_SECRET": self.secret(SECRET),
        }

    def graph_error(self, error: ApiError) -> Json:
        extensions = {
            "type": _TYPES.get(error.code, "internal error"),
            "code": error.code,
            "userError": error.status < 500,
            "userPresentableMessage": error.details.get("shown", error.message),
        }
        return {"message": error.message, "extensions": extensions}

    def error_body(self, error: ApiError) -> object:
        errors: Json = {"errors": [self.graph_error(error)]}
        return errors | {"data": None} if error.status == 200 else errors

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return super().rate_limit_headers(wait_s) | {
            "X-RateLimit-Requests-Remaining": "0",
            "X-RateLimit-Requests-Reset": str(self.kernel.clock.now // 1000 + wait_s * 1000),
        }
