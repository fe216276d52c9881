"""Better Stack's dialect, who can read what in it, and its tie to the world's faults."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ancha.kernel.events import WORLD
from ancha.kernel.records import Message, Record
from ancha.kernel.step import Step
from ancha.spec.times import SECOND
from ancha.twins.better_stack import TOOL, incidents, logs, watching  # noqa: F401  (they register operations)
from ancha.twins.better_stack.api import Json, api, next_id
from ancha.twins.better_stack.records import (
    SYSTEM,
    Heartbeat,
    Incident,
    Outage,
    Report,
    Resource,
    StatusPage,
    Told,
    Update,
    User,
)
from ancha.twins.better_stack.seed import plant
from ancha.twins.kit.conversations import Reach
from ancha.twins.kit.credentials import bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.nature import Fault, Nature
from ancha.twins.kit.operations import Context
from ancha.twins.kit.readers import Readers
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Reply, Request

_PUBLIC = "status page"


class Outgoing(Delivery):
    """Better Stack documents no signature."""

    timeout_s = 10
    retry_after_us = tuple(seconds * SECOND for seconds in (15, 60, 300))

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {"Content-Type": "application/json"}


class Audience(Readers):
    """Status pages are for everybody, and the rest is for the team."""

    def as_message(self, record: Record) -> Message | None:
        match record:
            case Incident():
                texts = [record.name, record.cause, record.description]
            case Report():
                texts = [record.title]
            case Resource():
                texts = [record.public_name, record.explanation]
            case StatusPage():
                texts = [record.company_name, record.announcement or ""]
            case _:
                return None
        place = record.id if isinstance(record, Incident) else _PUBLIC
        return Message(id=record.id, place=place, author=SYSTEM, text="\n".join(texts), at_us=0)

    def can_read(self, ctx: Context, message: Message) -> bool:
        return isinstance(message, Update) or message.place == _PUBLIC or not ctx[User][ctx.user].external

    def reach(self, ctx: Context, message: Message) -> Reach:
        return Reach(dm=frozenset(message.recipients if isinstance(message, Told) else ()))


class BetterStackTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    conversations = Audience()
    delivery = Outgoing()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "unauthorized", "Invalid Team API token."),
        "bad_auth": (401, "unauthorized", "Invalid Team API token."),
        "invalid": (422, "invalid", "{detail}"),
    }

    def plant_rules(self, ctx: Context, rules: Mapping[str, Sequence[Any]]) -> None:
        for rule in rules["outages"]:
            heartbeat = ctx.named(Heartbeat, rule.heartbeat).id if rule.heartbeat else None
            ctx.step.put(
                Outage(
                    id=next_id(ctx), fault=rule.during, url=rule.url, heartbeat=heartbeat, cause=rule.cause
                )
            )

    def animate(self, nature: Nature) -> None:
        def committed(step: Step) -> None:
            self._follow([new for _, new in step.changes if isinstance(new, Fault)], step.seq)

        if len(self.kernel[Outage]):
            self.kernel.watchers.append(committed)
            self._follow(list(self.kernel[Fault]), None)

    def _follow(self, faults: list[Fault], cause: int | None) -> None:
        def follow(step: Step) -> None:
            watching.follow(Context(self, step, SYSTEM), begun, is_start=cause is None)

        if begun := [fault.id for fault in faults if fault.activated]:
            self.kernel.transact("job", WORLD, cause, {"name": "better-stack/faults"}, follow)

    def connect(self) -> dict[str, str]:
        self._source_token = self.issue_token("", self.bot)
        return {
            "BETTER_STACK_API_URL": self.origin,
            "BETTER_STACK_API_TOKEN": self.issue_token("", self.bot),
            "BETTER_STACK_INGESTING_URL": self.site("in.logs.betterstack.com"),
            "BETTER_STACK_SOURCE_TOKEN": self._source_token,
        }

    def credential(self, request: Request, args: Json) -> str | None:
        """A source's token is for logs alone, and the API's is not for them."""
        token = bearer(request)
        return (
            token
            if (token == self._source_token) == request.path.startswith("/logs")
            else token and "unknown"
        )

    def adapt(self, request: Request, call: Call) -> None:
        if (call.op or "").startswith("incident."):  # it has both versions, and a pattern may name either
            version = "/api/v2/" if call.path.startswith("/api/v3/") else "/api/v3/"
            call.spell(version + call.path[len(version) :])
        if call.op == "log.send":
            call.args["encoding"] = request.headers.get("Content-Type", "")
        elif call.op == "incident.list" and any(name.startswith("metadata[") for name in call.args):
            call.args["metadata"] = True

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        if call.op == "log.send" and trouble in ("no_auth", "bad_auth"):
            return ApiError("unauthorized", 403, text="Unauthorized")
        return super().refusal(trouble, call)

    def error_body(self, error: ApiError) -> object:
        return {"errors": error.details.get("errors", error.message)}

    def render_error(self, error: ApiError) -> Reply:
        if "text" in error.details:
            return Reply(error.details["text"].encode(), error.status, "text/plain")
        return super().render_error(error)
