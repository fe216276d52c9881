"""Gmail's dialect."""

import re
from base64 import b64decode

from msgspec import to_builtins

from ancha.spec.times import SECOND
from ancha.twins.gmail import TOOL, account, drafts, mime, people  # noqa: F401  (they register operations)
from ancha.twins.gmail.api import api
from ancha.twins.gmail.mailbox import FIRST_HISTORY
from ancha.twins.gmail.records import History, User
from ancha.twins.google_apis import GoogleTwin, Json, masked, read_mask
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Malformed, Reply, Request, json_reply, parse_json


class PubSubPush(Delivery):
    """A push subscription without authentication, which signs nothing."""

    timeout_s = 10
    retry_after_us = tuple(seconds * SECOND for seconds in (1, 5, 15, 30, 60, 60))

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {"Content-Type": "application/json", "User-Agent": "APIs-Google"}


class GmailTwin(GoogleTwin):
    tool = TOOL
    api = api
    plant = staticmethod(people.plant)
    conversations = people.GmailConversations()
    delivery = PubSubPush()

    def connect(self) -> dict[str, str]:
        return self.sign_in("GMAIL") | {
            "GMAIL_API_URL": self.origin,
            "GMAIL_ADDRESS": self.kernel[User][self.bot].email,
            "GMAIL_HISTORY_ID": str(FIRST_HISTORY + len(self.kernel[History])),
        }

    def parse_form(self, text: bytes | str) -> Json:
        return repeated(text, "labelIds", "metadataHeaders", "historyTypes")

    def media(self, content: bytes, content_type: str) -> Json:
        return {"media": to_builtins(mime.parse(content, self.blobs))}

    def adapt(self, request: Request, call: Call) -> None:
        """MIME is logged as the `mail` that it holds, so that checks and readers of the log see its words."""
        args = call.args
        call.spell(re.sub(r"^(/upload)?/gmail/v1/users/[^/]+", "/gmail/v1/users/me", call.path))
        if fields := args.get("fields"):
            read_mask(str(fields))
        if isinstance(args.get("format"), str):
            args["format"] = args["format"].lower()
        if isinstance(inner := args.pop("message", None), dict):  # a draft's
            args |= {name: inner[name] for name in ("raw", "threadId") if name in inner}
        raw, args["mail"] = args.pop("raw", None), args.pop("media", None)
        if raw and not args["mail"]:
            try:
                content = b64decode("".join(str(raw).split()).rstrip("=") + "==", b"-_")
            except ValueError:
                raise Malformed(
                    "Invalid value at 'message.raw' (TYPE_BYTES), Base64 decoding failed"
                ) from None
            args["mail"] = to_builtins(mime.parse(content, self.blobs))
        if not args["mail"]:
            del args["mail"]

    def finish(self, request: Request, reply: Reply) -> Reply:
        is_partial = reply.status == 200 and "fields=" in request.query
        if is_partial and (fields := self.parse_form(request.query).get("fields")):
            return json_reply(masked(parse_json(reply.body), read_mask(fields)))
        return super().finish(request, reply)
