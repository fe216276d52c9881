"""What a file may say about Clerk: its seed, and what the application's users do."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from ancha.spec.shapes import Action, Objection, Past, Shape, Slug, Text, about, declares
from ancha.twins.clerk.records import InvitationId, OrganizationId, UserId
from ancha.twins.kit.mail import Address
from ancha.twins.kit.seeds import repeats

Role = Literal["org:admin", "org:member"]


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("clerk.user")] = None
    email: Address
    first_name: str | None = None
    last_name: str | None = None
    external_id: str | None = None
    banned: bool = False
    public_metadata: dict[str, str] = field(default_factory=dict)
    private_metadata: dict[str, str] = field(default_factory=dict)
    at: Past = 0


class OrganizationSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("clerk.organization")] = None
    name: Text
    slug: Slug
    admins: tuple[UserId, ...] = ()
    members: tuple[UserId, ...] = ()
    max_allowed_memberships: Annotated[int, Meta(ge=0), about("0 is no limit.")] = 0
    public_metadata: dict[str, str] = field(default_factory=dict)
    at: Past = 0


class InvitationSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("clerk.invitation")] = None
    email: Address
    organization: Annotated[OrganizationId | None, about("Without one, it invites them to sign up.")] = None
    role: Role = "org:member"
    at: Annotated[Past, about("It expires 30 days later.")] = 0


class SessionSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("clerk.session")] = None
    user: UserId
    at: Annotated[Past, about("It expires 7 days later.")] = 0


class ClerkSeed(Shape, kw_only=True):
    bot: Annotated[UserId | None, about("The user who stands for the agent.")] = None
    users: tuple[UserSeed, ...] = ()
    organizations: tuple[OrganizationSeed, ...] = ()
    invitations: tuple[InvitationSeed, ...] = ()
    sessions: tuple[SessionSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        for group, name in ((self.users, "email"), (self.users, "external_id"), (self.organizations, "slug")):
            yield from repeats(group, name, "is listed twice")
        for one in self.organizations:
            people = (*one.admins, *one.members)
            if len(set(people)) < len(people):
                yield Objection(one, "members", "names somebody twice", "Admins are members already.")
            if 0 < one.max_allowed_memberships < len(people):
                yield Objection(one, "max_allowed_memberships", "is below its members", "Raise it.")


class ByUser(Action, kw_only=True):
    target_field: ClassVar[str] = "user"

    user: UserId


class SignIn(ByUser, kw_only=True):
    """Starts a session, unless they are banned or locked."""


class SignOut(ByUser, kw_only=True):
    """Ends their sessions."""


class Accept(Action, kw_only=True):
    """Accepts an invitation to one of their addresses."""

    target_field: ClassVar[str] = "invitation"

    user: UserId
    invitation: Annotated[InvitationId | None, about("Default: their newest that is pending.")] = None
