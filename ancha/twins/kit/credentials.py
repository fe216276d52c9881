"""Where requests carry their tokens, for `Twin.credential`, and OAuth's token endpoint."""

from base64 import b64decode
from typing import Any

from ancha.twins.kit.twin import Twin
from ancha.twins.kit.wire import Request

_SECRETS = ("client_secret", "refresh_token", "assertion", "client_assertion", "password", "code")


def bearer(request: Request, *schemes: str) -> str | None:
    """What follows `Bearer`, or one of `schemes`, in the Authorization header."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    known = map(str.lower, schemes) if schemes else ("bearer",)
    return token.strip() if scheme.lower() in known else None


def basic(request: Request) -> tuple[str, str]:
    """The user and the password. Both are empty if there are none."""
    try:
        user, _, password = b64decode(bearer(request, "basic") or "").decode().partition(":")
    except ValueError:
        return "", ""
    return user, password


def argument(args: dict[str, Any], name: str) -> str | None:
    """A token in the query or the body. It is taken out, so that it is never logged."""
    value = args.pop(name, None)
    return value if isinstance(value, str) else None


class OAuth:
    """The agent's OAuth client. Twins of one `realm` share it, so that one token opens them all.

    The token endpoint is an ordinary operation that returns `grant()`. Tokens do not expire.
    """

    def __init__(self, twin: Twin, realm: str, prefix: str = "") -> None:
        self._twin, self.client_id = twin, f"ancha-{realm}-client"
        self.client_secret = twin.secret(f"{realm} client")
        self.refresh_token = twin.secret(f"{realm} refresh")
        self.access_token = prefix + twin.secret(f"{realm} access")
        twin.accept_token(self.access_token, twin.bot)

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        """For a request to the token endpoint. It takes the secrets out of `args`."""
        given = {name: argument(args, name) for name in _SECRETS}
        client, secret = basic(request)
        client, secret = client or args.get("client_id", ""), secret or given["client_secret"] or ""
        if not (secret or any(given.values())):
            return None
        is_fresh = args.get("grant_type") != "refresh_token" or given["refresh_token"] == self.refresh_token
        is_ours = (client, secret) == (self.client_id, self.client_secret)
        return self.access_token if is_ours and is_fresh else "unknown"

    def grant(self, expires_in: int = 3600) -> dict[str, Any]:
        return {"access_token": self.access_token, "token_type": "Bearer", "expires_in": expires_in}
