"""What a file may say about Drive: its seed, and what rules and people do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import field

from ancha.spec.refs import BOT
from ancha.spec.shapes import Action, Objection, Past, Shape, Text, about, declares, spelled
from ancha.twins.google_drive.records import FileId, UserId
from ancha.twins.kit.mail import Address
from ancha.twins.kit.seeds import repeats

Given = Literal["reader", "commenter", "writer"]
Kind = Annotated[
    str,
    spelled(
        r"^(folder|document|spreadsheet|[\w.+-]+/[\w.+-]+)$",
        "folder, document, spreadsheet, or a media type such as text/csv",
    ),
]


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("google-drive.user")]
    name: Text
    email: Address
    external: bool = False


class ShareSeed(Shape, kw_only=True):
    user: UserId | None = None
    domain: Text | None = None
    anyone: Annotated[bool, about("Anyone who has the link.")] = False
    role: Given = "reader"

    def review(self) -> Iterator[Objection]:
        if bool(self.user) + bool(self.domain) + self.anyone != 1:
            yield Objection(self, "user", "or `domain` or `anyone` is needed, and only one", "Give one.")


class FileSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("google-drive.file")] = None
    name: Text
    type: Kind = "document"
    parent: Annotated[FileId | None, about("A folder that is listed earlier.")] = field(
        default=None, name="in"
    )
    owner: UserId = BOT
    text: Annotated[str, about("Its content. A spreadsheet's is CSV.")] = ""
    description: str = ""
    shared: tuple[ShareSeed, ...] = ()
    starred: bool = False
    trashed: bool = False
    at: Past = 0


class DriveSeed(Shape, kw_only=True):
    bot: Annotated[UserId | None, about("The user that the agent is.")] = None
    users: tuple[UserSeed, ...] = ()
    files: tuple[FileSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        yield from repeats(self.users, "email", "is listed twice", "Keep one of them.")
        folders: set[str | None] = {None}
        for file in self.files:
            if file.parent not in folders:
                yield Objection(
                    file, "parent", "is not a folder that is listed earlier", "List its folder first."
                )
            if file.type == "folder":
                folders.add(file.ref)


class Upload(Action, kw_only=True):
    """Adds a file to a folder."""

    target_field: ClassVar[str] = "folder"

    user: UserId
    folder: FileId
    name: Text
    type: Kind = "document"
    text: str = ""
    ref: Annotated[str | None, declares("google-drive.file")] = None


class OnFile(Action, kw_only=True):
    target_field: ClassVar[str] = "file"

    user: UserId
    file: FileId


class Edit(OnFile, kw_only=True):
    """Replaces a file's content."""

    text_field: ClassVar[str | None] = "text"

    text: str


class Share(OnFile, kw_only=True):
    """Shares a file or a folder."""

    to: UserId = BOT
    role: Given = "reader"


class Trash(OnFile, kw_only=True):
    """Moves a file or a folder to the trash."""
