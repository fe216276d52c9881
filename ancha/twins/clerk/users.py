"""Users and their email addresses."""

import re

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from ancha.spec.times import HOUR
from ancha.twins.clerk import views
from ancha.twins.clerk.api import (
    Json,
    Metadata,
    api,
    bad_field,
    deleted,
    fresh,
    need,
    require_no_metadata,
    taken,
    valid_address,
    with_metadata,
)
from ancha.twins.clerk.lapses import set_timer
from ancha.twins.clerk.organizations import remove
from ancha.twins.clerk.records import EmailAddress, Membership, Session, User
from ancha.twins.clerk.sessions import close_all
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context

_LOCK_US = HOUR
_TEXTS = ("first_name", "last_name", "username", "external_id", "locale")
_SWITCHES = ("delete_self_enabled", "create_organization_enabled")
_GAPS = (
    *("phone_number", "web3_wallet", "password_digest", "totp_secret", "backup_codes", "created_at"),
    *("legal_accepted_at", "create_organizations_limit", "bypass_client_trust", "profile_image_id"),
    *("email_address_identification_status", "primary_phone_number_id", "primary_web3_wallet_id"),
)


class Profile(Metadata, kw_only=True):
    first_name: str | UnsetType | None = UNSET
    last_name: str | UnsetType | None = UNSET
    username: str | UnsetType | None = UNSET
    external_id: str | UnsetType | None = UNSET
    locale: str | UnsetType | None = UNSET
    password: str | None = None
    skip_password_checks: bool | None = None
    delete_self_enabled: bool | None = None
    create_organization_enabled: bool | None = None


class NewUser(Profile, kw_only=True):
    email_address: tuple[str, ...] = ()
    banned: bool | None = None
    locked: bool | None = None


class Change(Profile, kw_only=True):
    user_id: str
    primary_email_address_id: str | None = None
    sign_out_of_other_sessions: bool | None = None


class OfUser(Metadata, kw_only=True):
    user_id: str


class NewAddress(Struct):
    user_id: str
    email_address: str
    verified: bool | None = None
    primary: bool | None = None


class OfAddress(Struct):
    email_address_id: str
    verified: bool | None = None
    primary: bool | None = None


def _save(ctx: Context, user: User, event: str = "updated") -> Json:
    user = ctx.step.put(replace(user, updated_us=ctx.step.now))
    views.tell(ctx, f"user.{event}", user.id, lambda: views.user(ctx, user))
    return views.user(ctx, user)


def _with_profile(ctx: Context, user: User, args: Profile) -> User:
    fields = {name: given or None for name in _TEXTS if (given := getattr(args, name)) is not UNSET}
    fields |= {name: given for name in _SWITCHES if (given := getattr(args, name)) is not None}
    if name := fields.get("username"):
        if not 4 <= len(name) <= 64:
            raise bad_field(
                "form_username_invalid_length", "username", "Username must have 4 to 64 characters."
            )
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise bad_field("form_username_invalid_character", "username", "Use letters, numbers, - and _.")
        fields["username"] = name.lower()
    for name in ("username", "external_id"):
        if (holder := ctx[User].first((name, fields.get(name)))) and holder.id != user.id:
            raise taken(name)
    if args.password is not None:
        if len(args.password) < 8 and not args.skip_password_checks:
            raise bad_field(
                "form_password_length_too_short", "password", "Passwords must be 8 characters or more."
            )
        fields["has_password"] = True
    return replace(user, **fields)


def add_address(ctx: Context, user: str, text: str, verified: bool = True) -> EmailAddress:
    if ctx[EmailAddress].first(("email", email := valid_address(text))):
        raise taken("email_address")
    return ctx.step.put(EmailAddress(**fresh(ctx, EmailAddress), user=user, email=email, verified=verified))


def _with_primary(user: User, address: EmailAddress) -> User:
    if address.user != user.id or not address.verified:
        message = "The primary address must be one of the user's verified addresses."
        raise bad_field("form_param_value_invalid", "primary_email_address_id", message)
    return replace(user, email=address.email)


def _with_lock(ctx: Context, user: User, locked: bool) -> User:
    user = replace(user, locked=locked, lapses_us=ctx.step.now + _LOCK_US if locked else None)
    set_timer(ctx, user)
    return user


@api.write("CreateUser", gaps=_GAPS)
def create_user(ctx: Context, args: NewUser) -> Json:
    if not args.email_address:
        raise bad_field("form_data_missing", "email_address", "This instance requires an email address.")
    user = with_metadata(_with_profile(ctx, User(**fresh(ctx, User)), args), args, merge=False)
    primary, *_ = [add_address(ctx, user.id, text) for text in args.email_address]
    user = replace(user, email=primary.email, banned=bool(args.banned))
    return _save(ctx, _with_lock(ctx, user, True) if args.locked else user, "created")


@api.read("GetUser")
def get_user(ctx: Context, args: OfUser) -> Json:
    return views.user(ctx, need(ctx, User, args.user_id))


@api.write("UpdateUser", gaps=_GAPS)
def update_user(ctx: Context, args: Change) -> Json:
    require_no_metadata(args)
    user = _with_profile(ctx, need(ctx, User, args.user_id), args)
    if args.primary_email_address_id:
        user = _with_primary(user, need(ctx, EmailAddress, args.primary_email_address_id))
    if args.password and args.sign_out_of_other_sessions:
        close_all(ctx, user.id)
    return _save(ctx, user)


@api.write("UpdateUserMetadata")
def merge_metadata(ctx: Context, args: OfUser) -> Json:
    return _save(ctx, with_metadata(need(ctx, User, args.user_id), args, merge=True))


@api.write("ReplaceUserMetadata")
def replace_metadata(ctx: Context, args: OfUser) -> Json:
    return _save(ctx, with_metadata(need(ctx, User, args.user_id), args, merge=False))


@api.write("BanUser")
def ban(ctx: Context, args: OfUser) -> Json:
    user = need(ctx, User, args.user_id)
    close_all(ctx, user.id)
    return _save(ctx, replace(user, banned=True))


@api.write("UnbanUser")
def unban(ctx: Context, args: OfUser) -> Json:
    return _save(ctx, replace(need(ctx, User, args.user_id), banned=False))


@api.write("LockUser")
def lock(ctx: Context, args: OfUser) -> Json:
    return _save(ctx, _with_lock(ctx, need(ctx, User, args.user_id), True))


@api.write("UnlockUser")
def unlock(ctx: Context, args: OfUser) -> Json:
    return _save(ctx, _with_lock(ctx, need(ctx, User, args.user_id), False))


@api.write("DeleteUser")
def delete_user(ctx: Context, args: OfUser) -> Json:
    user = need(ctx, User, args.user_id)
    for membership in ctx[Membership].find(user.id):
        remove(ctx, membership)
    for record in (*ctx[Session].find(user.id), *ctx[EmailAddress].find(user.id), user):
        ctx.step.delete(record)
    views.tell(ctx, "user.deleted", user.id, lambda: deleted("user", user.id))
    return deleted("user", user.id)


def _settle(ctx: Context, address: EmailAddress, primary: bool | None) -> Json:
    user = ctx[User][address.user]
    _save(ctx, _with_primary(user, address) if primary else user)
    return views.email_address(ctx, address)


@api.write("CreateEmailAddress")
def create_address(ctx: Context, args: NewAddress) -> Json:
    user = need(ctx, User, args.user_id)
    return _settle(ctx, add_address(ctx, user.id, args.email_address, bool(args.verified)), args.primary)


@api.read("GetEmailAddress")
def get_address(ctx: Context, args: OfAddress) -> Json:
    return views.email_address(ctx, need(ctx, EmailAddress, args.email_address_id))


@api.write("UpdateEmailAddress")
def update_address(ctx: Context, args: OfAddress) -> Json:
    address = need(ctx, EmailAddress, args.email_address_id)
    if args.verified is not None:
        address = ctx.step.put(replace(address, verified=args.verified, updated_us=ctx.step.now))
    return _settle(ctx, address, args.primary or ctx[User][address.user].email == address.email)


@api.write("DeleteEmailAddress")
def delete_address(ctx: Context, args: OfAddress) -> Json:
    ctx.step.delete(address := need(ctx, EmailAddress, args.email_address_id))
    user = ctx[User][address.user]
    if user.email == address.email:
        if not (heir := next((one for one in ctx[EmailAddress].find(user.id) if one.verified), None)):
            raise ApiError(
                "identification_deletion_failed", message="You cannot delete your last identification."
            )
        user = _with_primary(user, heir)
    _save(ctx, user)
    return deleted("email_address", address.id)
