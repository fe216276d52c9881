"""What a file may say about Gong: its seed, and the calls that people hold."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from msgspec import Meta

from ancha.spec.shapes import Action, Duration, Objection, Past, Shape, Text, about, declares
from ancha.twins.gong.records import Direction, UserId
from ancha.twins.kit.mail import Address
from ancha.twins.kit.seeds import repeats


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("gong.user")]
    name: Text
    email: Address
    title: str = ""
    manager: UserId | None = None
    external: Annotated[bool, about("They take part in calls, and are no user of Gong's.")] = False
    active: bool = True
    recorded: Annotated[bool, about("Calls that they host can be added.")] = True


class TrackerSeed(Shape, kw_only=True):
    name: Text
    keywords: Annotated[tuple[Text, ...], Meta(min_length=1)]


class Line(Shape, kw_only=True):
    speaker: UserId
    text: Text


class CallSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("gong.call")] = None
    title: Text
    host: UserId
    guests: Annotated[tuple[UserId, ...], about("Those who speak need not be listed.")] = ()
    direction: Direction = "Conference"
    duration: Annotated[Duration | None, about("Default: as long as the words take.")] = None
    brief: str = ""
    key_points: tuple[Text, ...] = ()
    next_steps: tuple[Text, ...] = ()
    transcript: tuple[Line, ...] = ()
    at: Annotated[Past, about("When it began.")] = 0


class GongSeed(Shape, kw_only=True):
    workspace: Text = "Acme"
    page_size: Annotated[int, Meta(ge=1, le=100), about("Lower it to make an agent page.")] = 100
    bot: Annotated[UserId | None, about("The user who stands for the agent.")] = None
    users: tuple[UserSeed, ...] = ()
    trackers: tuple[TrackerSeed, ...] = ()
    calls: tuple[CallSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        return repeats(self.users, "email", "is listed twice", "Give each user their own.")


class HoldCall(Action, kw_only=True):
    """Ends a call that they hosted. It is transcribed at once."""

    target_field: ClassVar[str] = "user"

    user: UserId
    title: Text
    guests: tuple[UserId, ...] = ()
    brief: str = ""
    transcript: tuple[Line, ...] = ()
