"""What rules and people do in Notion, and its comments and pages as the router sees them."""

import re
from typing import Any

from ancha.kernel.records import Message, Record
from ancha.twins.kit.conversations import UNREAD, Conversations, Reach
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.notion.api import api, find, invalid, is_trashed, may_read, must_be_editable, node
from ancha.twins.notion.blocks import add_blocks, touch
from ancha.twins.notion.comments import NewComment, add_comment
from ancha.twins.notion.markdown import to_blocks
from ancha.twins.notion.pages import set_values, words_of
from ancha.twins.notion.properties import RICH, named, schema_of
from ancha.twins.notion.records import Block, Comment, Json, Move, Node, Page, User
from ancha.twins.notion.rich_text import spans
from ancha.twins.notion.shapes import AddComment, Append, SetValues
from ancha.twins.notion.webhooks import reach_of


def entered(ctx: Context, text: str) -> list[Json]:
    """The rich text of what a person types, for Notion's editor makes a mention of `@Name`."""
    users = {f"@{user.name.lower()}": user.id for user in ctx[User]}
    names = "|".join(map(re.escape, sorted(users, key=len, reverse=True)))
    rich: list[Json] = []
    for part in re.split(rf"(?i)(?<!\w)({names})(?!\w)", text):
        rich += [{"mention": {"user": {"id": users[part.lower()]}}}] if part.lower() in users else spans(part)
    return rich


def as_properties(ctx: Context, parent: str | None, values: Json) -> Json:
    """A request's `properties`, from the plain values that a file gives."""

    def form(kind: str, value: Any) -> object:
        many = value if isinstance(value, list) else [] if value is None else [value]
        if kind in ("people", "relation"):
            table: type[Record] = User if kind == "people" else Page
            return [{"id": ctx.named(table, str(ref).removeprefix("$")).id} for ref in many]
        if kind == "multi_select":
            return [{"name": str(name)} for name in many]
        if kind in RICH:
            return spans("".join(map(str, many)))
        key = {"select": "name", "status": "name", "date": "start"}.get(kind)
        return {key: str(value)} if key and value is not None else value

    given = {}
    for name, value in values.items():
        if (prop := named(schema_of(ctx, parent), name)) is None:
            raise invalid(f"{name} is not a property that exists.")
        given[name] = {prop.type: form(prop.type, value)}
    return given


def _page(ctx: Context, ref: str) -> Page:
    return find(ctx, Page, ctx.named(Page, ref).id)


@api.action
def comment(ctx: Context, action: AddComment) -> Comment:
    parent = {"page_id": ctx.named(Page, action.page).id}
    return add_comment(ctx, NewComment(parent=parent, rich_text=entered(ctx, action.text)), action.ref)


@api.action
def append(ctx: Context, action: Append) -> None:
    must_be_editable(ctx, page := _page(ctx, action.page))
    touch(ctx, page.id, add_blocks(ctx, page, to_blocks(action.text, is_strict=False)))


@api.action
def update(ctx: Context, action: SetValues) -> None:
    page = _page(ctx, action.page)
    set_values(ctx, page, as_properties(ctx, page.parent, action.values), {})


class NotionConversations(Conversations):
    say_action = "notion.comment"

    def can_read(self, ctx: Context, message: Message) -> bool:
        home = node(ctx, message.place)
        return home is not None and may_read(ctx, home.id, ctx.user) and not is_trashed(ctx, home)

    def reach(self, ctx: Context, message: Message) -> Reach:
        return reach_of(ctx, message) if isinstance(message, Comment) else Reach()

    def reply(self, ctx: Context, to: Message, text: str) -> Message:
        if not isinstance(to, Comment):
            raise ApiError("only a comment can be answered")
        return add_comment(ctx, NewComment(discussion_id=to.discussion, rich_text=entered(ctx, text)))

    def post(self, ctx: Context, place: str, text: str) -> Message:
        return comment(ctx, AddComment(page=place, user=ctx.user, text=text))

    def mention(self, ctx: Context, account: str) -> str:
        return f"@{ctx[User][account].name}"

    def as_message(self, record: Record) -> Message | None:
        """Its place is the page or the database that decides who can read it."""
        if isinstance(record, Node) and not record.in_trash:
            place, text = record.id, words_of(record)
        elif isinstance(record, Move) or (isinstance(record, Block) and not record.in_trash):
            is_picture = isinstance(record, Block) and record.type in ("image", "embed")
            place, text = record.page, record.text + UNREAD * is_picture
        else:
            return None
        return Message(id=record.id, place=place, author="", text=text, at_us=record.at_us) if text else None
