"""Gong's dialect, and its seed."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace

from ancha.kernel.records import Record
from ancha.twins.gong import TOOL, calls  # noqa: F401  (it registers operations)
from ancha.twins.gong.adding import spoken
from ancha.twins.gong.api import Json, api, fresh_id, request_id
from ancha.twins.gong.records import Tracker, User, Workspace
from ancha.twins.gong.shapes import GongSeed
from ancha.twins.kit.accounts import Member, assign_accounts
from ancha.twins.kit.credentials import basic, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.mail import usual_address
from ancha.twins.kit.operations import Context
from ancha.twins.kit.showing import Shown, to_staff
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Request

_READING = ("list", "get", "find", "integrationStatus")


class Rules(Delivery):
    """What an automation rule sends to an address that needs no signature."""

    timeout_s = 10

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {"Content-Type": "application/json"}


class GongTwin(JsonTwin):
    tool = TOOL
    api = api
    delivery = Rules()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "unauthorized", "Validate credentials failed. Please check your credentials."),
        "bad_auth": (401, "unauthorized", "Validate credentials failed. Please check your credentials."),
        "rate_limit": (429, "rate_limited", "API request limit exceeded"),
    }

    def plant(self, ctx: Context, seed: GongSeed, cast: Sequence[Member]) -> None:
        def create(member: Member) -> User:
            email = usual_address(member, ctx[User].first)
            return step.put(User(id=fresh_id(ctx, User.kind), name=member.name, email=email, at_us=founded))

        step = ctx.step
        founded = step.now + min((call.at for call in seed.calls), default=0)
        step.put(Workspace(id=fresh_id(ctx, Workspace.kind), name=seed.workspace, page_size=seed.page_size))
        for one in seed.users:
            given = {
                name: getattr(one, name)
                for name in ("ref", "name", "title", "external", "active", "recorded")
            }
            step.put(User(id=fresh_id(ctx, User.kind), email=one.email.lower(), at_us=founded, **given))
        assign_accounts(step, User, seed.bot, cast, create)
        for one in seed.users:
            if one.manager:
                step.put(replace(ctx.named(User, one.ref), manager=ctx.named(User, one.manager).id))
        for tracker in seed.trackers:
            step.put(Tracker(id=fresh_id(ctx, Tracker.kind), name=tracker.name, keywords=tracker.keywords))
        for call in seed.calls:
            step.put(spoken(ctx, call, step.now + call.at))

    def connect(self) -> dict[str, str]:
        key, secret = self.secret("gong key"), self.secret("gong secret")
        self.accept_token(f"{key}:{secret}", self.bot)
        return {
            "GONG_API_URL": self.origin,
            "GONG_ACCESS_KEY": key,
            "GONG_ACCESS_KEY_SECRET": secret,
            "GONG_ACCESS_TOKEN": self.issue_token("", self.bot),
        }

    def credential(self, request: Request, args: Json) -> str | None:
        return ":".join(pair) if any(pair := basic(request)) else bearer(request)

    def is_read(self, method: str, op: str | None) -> bool:
        return op.startswith(_READING) if op else super().is_read(method, op)  # many reads are POSTs

    def error_body(self, error: ApiError) -> object:
        return {"requestId": request_id(self.kernel.clock.now), "errors": [error.message]}


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    yield to_staff(record)
