"""What a file may say about Resend: its seed, and what recipients do."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from ancha.spec.shapes import Action, Objection, Past, Shape, Text, about, declares, spelled
from ancha.twins.kit.mail import Address
from ancha.twins.kit.seeds import repeats
from ancha.twins.resend.records import EmailId, SegmentId, UserId


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("resend.user")]
    email: Address
    bounces: Annotated[bool, about("Mail to this address bounces.")] = False


class DomainSeed(Shape, kw_only=True):
    name: Annotated[str, spelled(r"^[a-z0-9-]+(\.[a-z0-9-]+)+$", "a domain, such as example.com")]
    verified: bool = True


class SegmentSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("resend.segment")] = None
    name: Text


class ContactSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("resend.contact")] = None
    email: Address
    first_name: str = ""
    last_name: str = ""
    unsubscribed: bool = False
    segments: tuple[SegmentId, ...] = ()
    at: Past = 0


class EmailSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("resend.email")] = None
    sender: Address = field(name="from")
    to: Annotated[tuple[Address, ...], Meta(min_length=1)]
    subject: Text
    text: Text
    status: Annotated[
        Literal["delivered", "opened", "bounced"], about("A bounce suppresses its recipients.")
    ] = "delivered"
    at: Past = 0


class ResendSeed(Shape, kw_only=True):
    bot: Annotated[UserId | None, about("The account's owner.")] = None
    users: tuple[UserSeed, ...] = ()
    domains: Annotated[tuple[DomainSeed, ...], about("Default: that of the owner's address.")] = ()
    segments: tuple[SegmentSeed, ...] = ()
    contacts: tuple[ContactSeed, ...] = ()
    emails: tuple[EmailSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        for group in (self.users, self.contacts):
            yield from repeats(group, "email", "is listed twice", "Keep one of them.")


class OnEmail(Action, kw_only=True):
    target_field: ClassVar[str] = "email"

    user: UserId
    email: Annotated[EmailId | None, about("Default: the last that was delivered to them.")] = None


class Open(OnEmail, kw_only=True):
    """Opens an email."""


class Complain(OnEmail, kw_only=True):
    """Reports an email as spam, which suppresses their address."""


class Unsubscribe(Action, kw_only=True):
    """Unsubscribes the contact that has their address."""

    target_field: ClassVar[str] = "user"

    user: UserId
