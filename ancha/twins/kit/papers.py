"""For a tool without conversations, whose records still hold words that people read, such as invoices."""

from collections.abc import Iterable

from ancha.kernel.records import Message, Record
from ancha.twins.kit.operations import Context
from ancha.twins.kit.parties import Party
from ancha.twins.kit.readers import Readers


class Paper(Record, frozen=True, kw_only=True):
    """Staff can read every one. Its id must differ from those of the tool's other papers."""

    by: str | None = None  # the account that made it; each tool narrows its kind
    at_us: int

    def words(self) -> Iterable[str | None]:
        raise NotImplementedError

    def is_shown_to(self, outsider: Party) -> bool:
        return False


class Papers(Readers):
    def as_message(self, record: Record) -> Message | None:
        if not (isinstance(record, Paper) and (text := "\n".join(filter(None, record.words())))):
            return None
        return Message(id=record.id, place=record.id, author=record.by or "", text=text, at_us=record.at_us)

    def can_read(self, ctx: Context, message: Message) -> bool:
        tool = ctx.twin.tool
        reader = ctx[tool.account].get(ctx.user) if tool.account else None
        papers = (ctx[kind].get(message.id) for kind in tool.records if issubclass(kind, Paper))
        return isinstance(reader, Party) and (
            not reader.external or any(paper and paper.is_shown_to(reader) for paper in papers)
        )
