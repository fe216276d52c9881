"""Clerk's dialect."""

from collections.abc import Iterator
from typing import ClassVar

from msgspec import Struct

from ancha.kernel.records import Record
from ancha.spec.calls import Part
from ancha.twins.clerk import TOOL
from ancha.twins.clerk.api import Json, api
from ancha.twins.clerk.lapses import is_running, set_timer
from ancha.twins.clerk.records import Invitation, Membership, Organization, Session, User
from ancha.twins.clerk.seed import plant
from ancha.twins.kit.credentials import bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.forms import repeated
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.operations import Context
from ancha.twins.kit.passwords import masked
from ancha.twins.kit.showing import Shown, texts_in
from ancha.twins.kit.svix import Svix, signing_secret
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import Reply, Request

_LISTS = (
    *("user_id", "organization_id", "email_address", "username", "external_id", "phone_number"),
    *("web3_wallet", "role", "status"),
)
_SECRETS = ("password", "password_digest", "totp_secret", "backup_codes")


class Bulk(Struct):
    items: tuple[object, ...] = ()
    user_ids: tuple[str, ...] = ()


@api.batch("CreateBulkInvitations", "CreateOrganizationInvitationBulk")
def each_invitation(twin: Twin, args: Bulk, path: str) -> list[Part]:
    name = "CreateOrganizationInvitation" if "/organizations/" in path else "CreateInvitation"
    return [Part(name, "POST", path.removesuffix("/bulk")) for _ in args.items]


@api.batch("UsersBan", "UsersUnban")
def each_user(twin: Twin, args: Bulk, path: str) -> list[Part]:
    verb = path.rpartition("/")[2]
    return [Part(f"{verb.title()}User", "POST", f"/v1/users/{id}/{verb}") for id in args.user_ids]


class ClerkTwin(JsonTwin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    delivery = Svix()
    errors: ClassVar[Errors] = {
        "no_auth": (401, "authorization_header_format_invalid", "Invalid Authorization header format"),
        "bad_auth": (401, "clerk_key_invalid", "The provided Clerk Secret Key is invalid."),
        "malformed": (400, "request_body_invalid", "{detail}"),
        "invalid": (422, "form_param_format_invalid", "{detail}"),
        "broken": (500, "internal_clerk_error", "Oops, an unexpected error occurred"),
        "server_error": (500, "internal_clerk_error", "Oops, an unexpected error occurred"),
        "rate_limit": (429, "too_many_requests", "Too many requests. Please try again in a bit."),
    }

    def animate(self, nature: Nature) -> None:
        planted: list[Invitation | Session] = [*self.kernel[Invitation], *self.kernel[Session]]
        if due := [one for one in planted if is_running(one) and one.lapses_us <= nature.deadline_us]:
            self.set_timers(due, set_timer)

    def connect(self) -> dict[str, str]:
        return {
            "CLERK_API_URL": self.origin,
            "CLERK_SECRET_KEY": self.issue_token("sk_test_", self.bot),
            "CLERK_WEBHOOK_SIGNING_SECRET": signing_secret(self),
        }

    def credential(self, request: Request, args: Json) -> str | None:
        return bearer(request)

    def parse_form(self, text: bytes | str) -> Json:
        return repeated(text, *_LISTS)

    def adapt(self, request: Request, call: Call) -> None:
        call.args |= {name: masked(call.args[name]) for name in _SECRETS if name in call.args}

    def receive(self, request: Request) -> Call:
        """To pass over a filter would find everybody, and Clerk's spec does not say how it reads this one."""
        call = super().receive(request)
        if call.user and (name := next((name for name in _LISTS if f"{name}[]" in call.args), None)):
            call.user, call.trouble, call.detail = None, "gap", f"the spelling `{name}[]`"
        return call

    def json_arguments(self, value: object) -> Json:
        return {"items": value} if isinstance(value, list) else super().json_arguments(value)  # bulk calls

    def finish(self, request: Request, reply: Reply) -> Reply:
        reply.content_type = "application/json"  # the Node SDK takes any other spelling for text
        return reply

    def error_body(self, error: ApiError) -> object:
        one = {
            "message": error.details.get("short", error.message),
            "long_message": error.message,
            "code": error.code,
        }
        meta = {"meta": {"param_name": error.details["param"]}} if "param" in error.details else {}
        return {"errors": [one | meta]}


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    if isinstance(record, User):
        seen = [record.first_name, record.last_name, record.public_metadata, record.unsafe_metadata]
        yield Shown(list(texts_in(seen)), (record.email,))
    elif isinstance(record, Invitation):
        yield Shown(list(texts_in(record.public_metadata)), (record.email,), "they see it once they accept")
    elif isinstance(record, Organization | Membership):
        yield Shown(list(texts_in(record.public_metadata)), "anybody", "an organization's members can see it")
