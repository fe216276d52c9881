"""Kalshi's dialect: each request is signed with the account's RSA key."""

from base64 import b64decode
from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from ancha.twins.kalshi import TOOL, batches, trading  # noqa: F401  (they register operations)
from ancha.twins.kalshi.exchange import close_later
from ancha.twins.kalshi.reading import api
from ancha.twins.kalshi.records import Market
from ancha.twins.kalshi.seed import plant
from ancha.twins.kalshi.shapes import KalshiSeed
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Request

_PSS = padding.PSS(padding.MGF1(hashes.SHA256()), padding.PSS.AUTO)


@cache
def _key() -> rsa.RSAPrivateKey:
    """Short and shared, as a long one is slow to make. It opens nothing without an attempt's own key id."""
    return rsa.generate_private_key(65537, 1024)


class KalshiTwin(JsonTwin):
    tool, api = TOOL, api
    errors: ClassVar[Errors] = {
        "no_auth": (401, "token_authentication_failure", "token authentication failure"),
        "bad_auth": (401, "authentication_error", "authentication_error"),
        "invalid": (400, "invalid_parameters", "{detail}"),
        "rate_limit": (429, "too_many_requests", "too many requests"),
        "server_error": (500, "internal_server_error", "internal server error"),
        "outage": (503, "service_unavailable", "service unavailable"),
    }

    def plant(self, ctx: Context, seed: KalshiSeed, cast: Sequence[Member]) -> None:
        plant(ctx, seed)

    def animate(self, nature: Nature) -> None:
        self.set_timers(self.kernel[Market], close_later)

    def connect(self) -> dict[str, str]:
        form = serialization.PrivateFormat.TraditionalOpenSSL
        return {
            "KALSHI_API_URL": f"{self.origin}/trade-api/v2",
            "KALSHI_API_KEY_ID": self.issue_token("", self.bot),
            "KALSHI_PRIVATE_KEY": _key()
            .private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())
            .decode(),
        }

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        id, signature, ms = (
            request.headers.get(f"KALSHI-ACCESS-{name}", "") for name in ("KEY", "SIGNATURE", "TIMESTAMP")
        )
        try:
            signed = f"{ms}{request.method}{request.path}".encode()
            _key().public_key().verify(b64decode(signature), signed, _PSS, hashes.SHA256())
        except (InvalidSignature, ValueError):
            return id and "unknown"
        return id if ms.isdigit() and len(ms) == 13 else "unknown"  # seconds are the usual mistake

    def error_body(self, error: ApiError) -> object:
        return {"error": {"code": error.code, "message": error.message}}

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {}
