"""What a file may say about Lob: its seed, and what rules do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from msgspec import Meta

from ancha.spec.shapes import Action, Duration, Objection, Past, Shape, Text, about, declares, spelled
from ancha.spec.times import SECOND
from ancha.twins.kit.parties import PartySeed
from ancha.twins.kit.seeds import repeats
from ancha.twins.lob.records import AddressId, PieceId, Strictness, UserId


class UserSeed(PartySeed, kw_only=True):
    ref: Annotated[str, declares("lob.user")]


class PlaceSeed(Shape, kw_only=True):
    line1: Annotated[Text, Meta(max_length=64)]
    line2: Text | None = None
    city: Text
    state: Annotated[str, spelled(r"^[A-Z]{2}$", "two capitals, such as WA")]
    zip: Annotated[str, spelled(r"^[0-9]{5}$", "five digits")]
    user: Annotated[UserId | None, about("Who gets the mail there.")] = None


class AddressSeed(PlaceSeed, kw_only=True):
    ref: Annotated[str | None, declares("lob.address")] = None
    name: Text
    company: Text | None = None
    deliverable: Annotated[bool, about("It is one of the `places` too.")] = True


class TemplateSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("lob.template")] = None
    description: Text
    html: Text


class PieceSeed(Shape, kw_only=True):
    to: AddressId
    sender: AddressId
    text: Text
    description: Text | None = None
    at: Past = 0


class LetterSeed(PieceSeed, kw_only=True):
    ref: Annotated[str | None, declares("lob.letter")] = None


class PostcardSeed(PieceSeed, kw_only=True):
    ref: Annotated[str | None, declares("lob.postcard")] = None


class LobSeed(Shape, kw_only=True):
    bot: Annotated[UserId | None, about("The user that the agent acts as.")] = None
    strictness: Annotated[
        Strictness,
        about("`normal` refuses mail to an undeliverable address, and `strict` to a wrong unit too."),
    ] = "relaxed"
    cancellation_window: Duration = 300 * SECOND
    users: tuple[UserSeed, ...] = ()
    places: Annotated[tuple[PlaceSeed, ...], about("Addresses that exist, outside the address book.")] = ()
    addresses: tuple[AddressSeed, ...] = ()
    templates: tuple[TemplateSeed, ...] = ()
    letters: tuple[LetterSeed, ...] = ()
    postcards: tuple[PostcardSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        return repeats(self.users, "email", "is used twice")


class OnPiece(Action, kw_only=True):
    target_field: ClassVar[str] = "piece"

    piece: Annotated[PieceId | None, about("Default: the newest letter or postcard that is on its way.")] = (
        None
    )
    user: UserId = ""


class Deliver(OnPiece, kw_only=True):
    """It arrives now."""


class ReturnToSender(OnPiece, kw_only=True):
    """It comes back now."""
