"""What a file may say about Attio: its seed, and what its members do."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import field

from ancha.spec.shapes import Action, Moment, Objection, Past, Shape, Text, about, declares, spelled
from ancha.twins.attio.records import MemberId, Object, RecordId, TaskId
from ancha.twins.kit.mail import Address
from ancha.twins.kit.seeds import repeats

DOMAIN = r"[a-z0-9-]+(?:\.[a-z0-9-]+)+"
ApiSlug = Annotated[str, spelled(r"^[a-z][a-z0-9_]{0,99}$", "lowercase letters, digits and underscores")]
Ref = Annotated[str | None, declares("attio.record")]
Values = Annotated[dict[str, str], about("More attributes, by slug, each as text.")]


class MemberSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("attio.member")]
    name: Text
    email: Address
    admin: bool = False


class AttributeSeed(Shape, kw_only=True):
    slug: ApiSlug
    type: Literal["text", "number", "checkbox", "currency", "date", "timestamp", "rating", "select", "status"]
    options: Annotated[tuple[Text, ...], about("Of a select or a status.")] = ()
    required: bool = False
    unique: bool = False
    multiselect: bool = False


class CustomSeed(AttributeSeed, kw_only=True):
    object: Object


class ItemSeed(Shape, kw_only=True):
    ref: Ref = None
    name: Text
    values: Values = field(default_factory=dict)
    at: Past = 0


class CompanySeed(ItemSeed, kw_only=True):
    domain: Annotated[str, spelled(f"^{DOMAIN}$", "a domain, such as example.com")] | None = None


class PersonSeed(ItemSeed, kw_only=True):
    email: Address | None = None
    company: RecordId | None = None


class DealSeed(ItemSeed, kw_only=True):
    stage: Text
    owner: MemberId
    amount: Annotated[float | None, about("In US dollars.")] = None
    company: RecordId | None = None
    people: tuple[RecordId, ...] = ()


class EntrySeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("attio.entry")] = None
    record: RecordId
    values: Values = field(default_factory=dict)


class ListSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("attio.list")] = None
    name: Text
    slug: ApiSlug
    object: Object
    attributes: tuple[AttributeSeed, ...] = ()
    entries: tuple[EntrySeed, ...] = ()


class NoteSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("attio.note")] = None
    record: RecordId
    author: MemberId
    title: Text
    text: Text
    at: Past = 0


class TaskSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("attio.task")] = None
    text: Text
    records: tuple[RecordId, ...] = ()
    assignees: tuple[MemberId, ...] = ()
    due: Moment | None = None
    completed: bool = False
    at: Past = 0


class AttioSeed(Shape, kw_only=True):
    workspace: Text = "Acme"
    bot: Annotated[MemberId | None, about("It stands for the agent's token, and is not listed.")] = None
    members: tuple[MemberSeed, ...] = ()
    stages: Annotated[tuple[Text, ...], about("Of a deal.")] = ("Lead", "In Progress", "Won 🎉", "Lost")
    attributes: tuple[CustomSeed, ...] = ()
    companies: tuple[CompanySeed, ...] = ()
    people: tuple[PersonSeed, ...] = ()
    deals: tuple[DealSeed, ...] = ()
    lists: tuple[ListSeed, ...] = ()
    notes: tuple[NoteSeed, ...] = ()
    tasks: tuple[TaskSeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        yield from repeats(self.members, "email", "is listed twice")
        yield from repeats(self.people, "email", "is listed twice")
        yield from repeats(self.companies, "domain", "is listed twice")
        yield from repeats(self.lists, "slug", "is listed twice")
        for deal in self.deals:
            if deal.stage not in self.stages:
                yield Objection(deal, "stage", "is not a stage", f"Use one of: {', '.join(self.stages)}.")


class Update(Action, kw_only=True):
    """Sets attributes of a record, as in moving a deal to another stage."""

    target_field: ClassVar[str] = "record"

    user: MemberId
    record: RecordId
    values: Annotated[dict[str, str], about("By slug, each as text.")]


class AddNote(Action, kw_only=True):
    """Writes a note on a record."""

    target_field: ClassVar[str] = "record"
    text_field: ClassVar[str | None] = "text"

    user: MemberId
    record: RecordId
    title: str = ""
    text: Text


class CompleteTask(Action, kw_only=True):
    """Ticks off a task."""

    target_field: ClassVar[str] = "task"

    user: MemberId
    task: TaskId
