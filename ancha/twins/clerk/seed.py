"""Turns a seed into records. Each kind is planted oldest first, since lists go by id."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.clerk.api import fresh
from ancha.twins.clerk.invitations import USUAL_DAYS
from ancha.twins.clerk.records import (
    ADMIN,
    MEMBER,
    EmailAddress,
    Invitation,
    Membership,
    Organization,
    Session,
    User,
)
from ancha.twins.clerk.sessions import LIFETIME_US
from ancha.twins.clerk.shapes import ClerkSeed, UserSeed
from ancha.twins.clerk.users import add_address
from ancha.twins.kit.accounts import Member, assign_accounts
from ancha.twins.kit.mail import usual_address
from ancha.twins.kit.operations import Context

T = TypeVar("T")


def plant(ctx: Context, seed: ClerkSeed, cast: Sequence[Member]) -> None:
    def in_time(items: Iterable[T]) -> Iterator[T]:
        for item in sorted(items, key=(at := attrgetter("at"))):
            step.now = start + at(item)
            yield item
        step.now = start

    def create(member: Member) -> User:
        email = usual_address(member, lambda email: ctx[EmailAddress].first(("email", email)))
        return _user(ctx, UserSeed(email=email, first_name=member.name))

    step, start = ctx.step, ctx.step.now
    for listed in in_time(seed.users):
        _user(ctx, listed)
    assign_accounts(step, User, seed.bot, cast, create)
    for one in in_time(seed.organizations):
        organization = Organization(
            **fresh(ctx, Organization),
            ref=one.ref,
            name=one.name,
            slug=one.slug,
            max_allowed_memberships=one.max_allowed_memberships,
            public_metadata=one.public_metadata,
        )
        step.put(organization)
        for role, refs in ((ADMIN, one.admins), (MEMBER, one.members)):
            for id in [ctx.named(User, ref).id for ref in refs]:
                step.put(
                    Membership(**fresh(ctx, Membership), organization=organization.id, user=id, role=role)
                )
    for sent in in_time(seed.invitations):
        ends = step.now + USUAL_DAYS * DAY
        invitation = Invitation(
            **fresh(ctx, Invitation, "orginv" if sent.organization else "inv"),
            ref=sent.ref,
            email=sent.email.lower(),
            status="pending" if ends > start else "expired",
            organization=sent.organization and ctx.named(Organization, sent.organization).id,
            role=sent.role if sent.organization else None,
            lapses_us=ends,
        )
        step.put(invitation)
    for began in in_time(seed.sessions):
        user, ends = (
            step.put(replace(ctx.named(User, began.user), signed_in_us=step.now)),
            step.now + LIFETIME_US,
        )
        session = Session(**fresh(ctx, Session), ref=began.ref, user=user.id, lapses_us=ends)
        step.put(
            replace(session, status="revoked" if user.banned else "active" if ends > start else "expired")
        )


def _user(ctx: Context, one: UserSeed) -> User:
    names = ("ref", "first_name", "last_name", "external_id", "banned", "public_metadata", "private_metadata")
    given = {name: getattr(one, name) for name in names}
    user = User(**fresh(ctx, User), **given, email=one.email.lower(), has_password=True)
    add_address(ctx, user.id, one.email)
    return ctx.step.put(user)
