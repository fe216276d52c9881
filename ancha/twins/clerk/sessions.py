"""Sessions."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.clerk import views
from ancha.twins.clerk.api import Json, Paged, api, bad_field, fresh, need, not_found
from ancha.twins.clerk.lapses import set_timer
from ancha.twins.clerk.records import Membership, Session, User
from ancha.twins.clerk.shapes import SignIn, SignOut
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context

LIFETIME_US = 7 * DAY


class Listing(Paged, kw_only=True):
    user_id: tuple[str, ...] = ()
    client_id: str = ""
    status: tuple[
        Literal["abandoned", "active", "ended", "expired", "removed", "replaced", "revoked"], ...
    ] = ()


class NewSession(Struct):
    user_id: str
    active_organization_id: str | None = None


class OfSession(Struct):
    session_id: str


def _save(ctx: Context, session: Session, event: str) -> Session:
    set_timer(ctx, ctx.step.put(session))
    views.tell(ctx, f"session.{event}", session.user, lambda: views.session(ctx, session))
    return session


def close_all(ctx: Context, user: str, status: Literal["revoked", "ended"] = "revoked") -> None:
    for session in ctx[Session].find(user):
        if session.status == "active":
            _save(ctx, replace(session, status=status, updated_us=ctx.step.now), status)


@api.write("createSession")
def create(ctx: Context, args: NewSession) -> Json:
    user, chosen = need(ctx, User, args.user_id), args.active_organization_id
    if user.banned or user.locked:
        word = "banned" if user.banned else "locked"
        raise ApiError(f"user_{word}", 403, message=f"The user is {word}.")
    if chosen and not ctx[Membership].first((chosen, user.id)):
        raise not_found(f"membership of {chosen}")
    ctx.step.put(replace(user, signed_in_us=ctx.step.now))
    session = Session(
        **fresh(ctx, Session), user=user.id, organization=chosen, lapses_us=ctx.step.now + LIFETIME_US
    )
    return views.session(ctx, _save(ctx, session, "created"))


@api.read("GetSessionList")
def list_sessions(ctx: Context, args: Listing) -> object:
    if not (args.user_id or args.client_id):
        raise bad_field("form_param_missing", "user_id", "One of client_id and user_id must be included.")
    user = args.user_id[0] if args.user_id else args.client_id.replace("client_", "user_", 1)
    found = [
        one
        for one in reversed(ctx[Session].find(user))
        if one.user == user
        and one.status in (args.status or [one.status])
        and args.client_id in ("", views.client_of(user))
    ]
    return args.reply(found, lambda one: views.session(ctx, one), args.paginated)


@api.read("GetSession")
def get_session(ctx: Context, args: OfSession) -> Json:
    return views.session(ctx, need(ctx, Session, args.session_id))


@api.write("RevokeSession")
def revoke(ctx: Context, args: OfSession) -> Json:
    if (session := need(ctx, Session, args.session_id)).status != "active":
        raise ApiError("invalid_action_for_session", message=f"Unable to revoke session {session.id}")
    return views.session(
        ctx, _save(ctx, replace(session, status="revoked", updated_us=ctx.step.now), "revoked")
    )


@api.action
def sign_in(ctx: Context, action: SignIn) -> None:
    create(ctx, NewSession(ctx.user))


@api.action
def sign_out(ctx: Context, action: SignOut) -> None:
    close_all(ctx, ctx.user, "ended")
