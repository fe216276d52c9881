"""Invitations to sign up, and to join an organisation."""

from operator import attrgetter
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.clerk import organizations, views
from ancha.twins.clerk.api import (
    Json,
    Metadata,
    Paged,
    api,
    fresh,
    metadata,
    need,
    not_found,
    ordered,
    taken,
    valid_address,
)
from ancha.twins.clerk.lapses import set_timer
from ancha.twins.clerk.records import (
    ADMIN,
    EmailAddress,
    Invitation,
    InvitationStatus,
    Membership,
    Organization,
)
from ancha.twins.clerk.shapes import Accept
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context

USUAL_DAYS = 30
_ORDERS = {"email_address": attrgetter("email"), "expires_at": attrgetter("lapses_us")}


class NewInvitation(Metadata, kw_only=True):
    email_address: str
    organization_id: str = ""
    role: str = ""
    inviter_user_id: str | None = None
    redirect_url: str | None = None
    notify: bool | None = None
    ignore_existing: bool | None = None
    expires_in_days: Annotated[int, Meta(ge=1, le=365)] | None = None


class Listing(Paged, kw_only=True):
    organization_id: str = ""
    status: tuple[InvitationStatus, ...] = ()
    query: str = ""
    email_address: tuple[str, ...] = ()


class OfInvitation(Struct):
    invitation_id: str
    organization_id: str = ""
    requesting_user_id: str | None = None


def _save(ctx: Context, one: Invitation, event: str) -> Json:
    one = ctx.step.put(replace(one, updated_us=ctx.step.now))
    set_timer(ctx, one)
    shown = views.invitation(ctx, one)
    if one.organization:
        joiner = {"user_id": ctx.user} if event == "accepted" else {}
        views.tell(ctx, f"organizationInvitation.{event}", one.organization, lambda: shown | joiner)
    return shown


def _draft(ctx: Context, args: NewInvitation, prefix: str) -> Invitation:
    return Invitation(
        **fresh(ctx, Invitation, prefix),
        **metadata(replace(args, unsafe_metadata=None)),
        email=valid_address(args.email_address),
        notify=args.notify is not False,
        redirect_url=args.redirect_url,
        lapses_us=ctx.step.now + (args.expires_in_days or USUAL_DAYS) * DAY,
    )


def _is_repeated(ctx: Context, new: Invitation) -> bool:
    others = ctx[Invitation].find(new.email)
    return any(one.status == "pending" and one.organization == new.organization for one in others)


def _require_admin(ctx: Context, organization: str, user: str | None) -> None:
    if user and not ((member := ctx[Membership].first((organization, user))) and member.role == ADMIN):
        raise ApiError(
            "not_an_admin_in_organization", 403, message="Only administrators can perform this action."
        )


@api.write("CreateInvitation")
def invite(ctx: Context, args: NewInvitation) -> Json:
    one = _draft(ctx, args, "inv")
    if not args.ignore_existing and ctx[EmailAddress].first(("email", one.email)):
        raise taken("email_address")
    if not args.ignore_existing and _is_repeated(ctx, one):
        raise ApiError("duplicate_record", message=f"There is already a pending invitation for {one.email}")
    return _save(ctx, one, "created")


@api.write("CreateOrganizationInvitation")
def invite_member(ctx: Context, args: NewInvitation) -> Json:
    organization = need(ctx, Organization, args.organization_id)
    organizations.require_role(args.role)
    _require_admin(ctx, organization.id, args.inviter_user_id)
    one = replace(
        _draft(ctx, args, "orginv"),
        organization=organization.id,
        role=args.role,
        inviter=args.inviter_user_id,
    )
    if address := ctx[EmailAddress].first(("email", one.email)):
        organizations.require_stranger(ctx, organization.id, address.user)
    if _is_repeated(ctx, one):
        message = "Organizations cannot have duplicate pending invitations for an email address."
        raise ApiError("organization_invitation_not_unique", message=message)
    organizations.require_seat(ctx, organization)
    return _save(ctx, one, "created")


@api.read("ListInvitations", "ListOrganizationInvitations")
def list_invitations(ctx: Context, args: Listing) -> object:
    organization = need(ctx, Organization, args.organization_id).id if args.organization_id else None
    emails = [email.lower() for email in args.email_address]
    found = (
        one
        for one in ctx[Invitation].find(("to", organization))
        if (one.status in args.status if args.status else organization or one.status != "revoked")
        and (args.query.lower() in one.email or args.query == one.id)
        and (not emails or one.email in emails)
    )
    counted = bool(organization) or args.paginated
    return args.reply(ordered(found, args.order_by, _ORDERS), lambda one: views.invitation(ctx, one), counted)


@api.read("ListPendingOrganizationInvitations")
def list_pending(ctx: Context, args: Listing) -> object:
    return list_invitations(ctx, replace(args, status=("pending",)))


def _asked(ctx: Context, args: OfInvitation) -> Invitation:
    if (one := need(ctx, Invitation, args.invitation_id)).organization != (args.organization_id or None):
        raise not_found(f"invitation with id {one.id}")
    return one


@api.read("GetOrganizationInvitation")
def get(ctx: Context, args: OfInvitation) -> Json:
    return views.invitation(ctx, _asked(ctx, args))


@api.write("RevokeInvitation", "RevokeOrganizationInvitation")
def revoke(ctx: Context, args: OfInvitation) -> Json:
    one = _asked(ctx, args)
    if one.organization:
        _require_admin(ctx, one.organization, args.requesting_user_id)
        if one.status != "pending":
            message = "The organization invitation is not in the 'pending' status."
            raise ApiError("organization_invitation_not_pending", 404, message=message)
    elif one.status in ("accepted", "revoked"):
        raise ApiError(f"invitation_already_{one.status}", message=f"The invitation is already {one.status}.")
    return _save(ctx, replace(one, status="revoked"), "revoked")


@api.action
def accept(ctx: Context, action: Accept) -> None:
    wanted = ctx.named(Invitation, action.invitation) if action.invitation else None
    theirs = (one for own in ctx[EmailAddress].find(ctx.user) for one in ctx[Invitation].find(own.email))
    if not (pending := [one for one in theirs if one.status == "pending" and wanted in (None, one)]):
        raise ApiError("they have no such pending invitation")
    one = max(pending, key=attrgetter("created_us"))
    _save(ctx, replace(one, status="accepted"), "accepted")
    if one.organization and one.role:
        joining = organizations.OfMember(
            organization_id=one.organization,
            user_id=ctx.user,
            role=one.role,
            public_metadata=one.public_metadata,
            private_metadata=one.private_metadata,
        )
        organizations.admit(ctx, joining)
