"""How Slack pushes events and interactions to an agent, and what it makes of the answers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast
from urllib.parse import urlencode

from ancha.spec.times import MINUTE, SECOND
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Interactive, Sockets, Webhook
from ancha.twins.kit.wire import JSON, Request, encode_json

if TYPE_CHECKING:
    from ancha.twins.slack.twin import SlackTwin

COMMAND = "slash_command"


class SlackDelivery(Delivery):
    """https://docs.slack.dev/apis/events-api/#retries"""

    connect_op = "apps.connections.open"
    timeout_s = 3
    retry_after_us = (SECOND, MINUTE, 5 * MINUTE)

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        secret = cast("SlackTwin", twin).signing_secret
        signature = hmac_hex(secret, b"v0:%d:%b" % (now_s, body))
        is_form = isinstance(webhook, Interactive)
        headers = {
            "Content-Type": "application/x-www-form-urlencoded" if is_form else "application/json",
            "User-Agent": "Slackbot 1.0 (+https://api.slack.com/robots)",
            "X-Slack-Request-Timestamp": str(now_s),
            "X-Slack-Signature": f"v0={signature}",
        }
        if failures:
            reasons = {"timeout": "http_timeout", "refused": "connection_failed", "status": "http_error"}
            headers["X-Slack-Retry-Num"] = str(len(failures))
            headers["X-Slack-Retry-Reason"] = reasons[failures[-1]]
        return headers

    def sockets(self, twin: Twin) -> Sockets:
        return cast("SlackTwin", twin).switchboard

    def encode(self, webhook: Interactive) -> bytes:
        payload = webhook.payload
        return urlencode(payload if webhook.type == COMMAND else {"payload": encode_json(payload)}).encode()

    def endpoint(self, webhook: Interactive) -> str:
        return "slack.commands" if webhook.type == COMMAND else "slack.interactivity"

    def sent(self, twin: Twin, webhook: Interactive, is_late: Callable[[], bool]) -> None:
        if trigger := webhook.payload.get("trigger_id"):
            cast("SlackTwin", twin).triggers[trigger] = is_late

    def answer(self, webhook: Interactive, body: bytes) -> Request | None:
        """A command's is its reply, and a submission's says what becomes of the modal."""
        body = body.strip() or b"{}"
        if not body.startswith(b"{"):
            body = encode_json({"text": body.decode(errors="replace")})
        if webhook.type == "view_submission" or (webhook.type == COMMAND and body != b"{}"):
            return Request("POST", f"/acks/{webhook.payload['trigger_id']}", "", {"Content-Type": JSON}, body)
        return None
