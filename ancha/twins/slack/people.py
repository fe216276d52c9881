"""How people and rules use Slack: as somebody at its own client would, not through a bot's token."""

from collections.abc import Mapping
from functools import partial

from ancha.kernel.records import Message as Said
from ancha.kernel.records import Record
from ancha.spec.shapes import Action
from ancha.spec.texts import contains
from ancha.twins.kit.caches import exists
from ancha.twins.kit.conversations import Conversations, Panel, Reach
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.slack import access, channels, markup, messages, shapes
from ancha.twins.slack.api import api, load
from ancha.twins.slack.methods.reactions import react
from ancha.twins.slack.records import (
    AssistantThread,
    Bookmark,
    Channel,
    Ephemeral,
    Interaction,
    Message,
    ScheduledMessage,
    User,
    View,
)
from ancha.twins.slack.shapes import MessageExists, Post, React


def say(ctx: Context, place: str, text: str, thread: str | None = None, ref: str | None = None) -> Message:
    """Type a message. Somebody who is not in a public channel joins it quietly first."""
    channel = ctx[Channel].get(place)
    if channel and not channel.is_private and ctx.user not in channel.member_set:
        ctx.step.put(channels.with_members(ctx, access.unarchived(channel), [ctx.user]), incidental=True)
    content = messages.Content(text=markup.link_names(ctx, text))
    messages.prepare(ctx, content)
    return messages.send(ctx, access.writable(ctx, place), content, thread, ref=ref)


class SlackConversations(Conversations):
    say_action = "slack.post"
    form_actions = ("slack.submit", "slack.close_view")
    opened_by = (Channel, User)

    def can_read(self, ctx: Context, message: Said) -> bool:
        if isinstance(message, Ephemeral | View):
            return ctx.user in (message.recipient, message.author)
        if isinstance(message, Interaction):
            return ctx.user in (message.author, ctx.twin.bot)
        return access.can_read(ctx, ctx[Channel][message.place], ctx.user)

    def reach(self, ctx: Context, message: Said) -> Reach:
        return access.reach(ctx, message)

    def reply(self, ctx: Context, to: Said, text: str) -> Said:
        if isinstance(to, Interaction) and to.type == "command" and ctx.user == ctx.twin.bot:
            messages.prepare(ctx, content := messages.Content(text=text))
            return messages.whisper(ctx, to.place, to.author, content, None)
        is_direct = ctx[Channel][to.place].is_direct
        root = None if is_direct and not to.thread else ctx[Message].get(to.thread or to.id)
        # An ephemeral or deleted message leaves its author in no thread, so only a mention reaches them.
        if not is_direct and ctx[Message].get(to.id) is None:
            mention = self.mention(ctx, to.author)
            text = text if mention in text else f"{mention} {text}"
        return say(ctx, to.place, text, root.id if root else None)

    def post(self, ctx: Context, place: str, text: str) -> Message:
        return say(ctx, place, text)

    def mention(self, ctx: Context, account: str) -> str:
        return f"<@{account}>"

    def direct_place(self, ctx: Context, account: str) -> str:
        return channels.open_direct(ctx, [account]).id

    def is_scheduled(self, record: Record) -> bool:
        return isinstance(record, ScheduledMessage)

    def as_message(self, record: Record) -> Message | None:
        if isinstance(record, ScheduledMessage):
            id, place, author = record.id, record.place, record.author
            return Message(id=id, place=place, author=author, text=record.text, at_us=record.at_us)
        if isinstance(record, Bookmark):
            text = f"{record.title}\n{record.link}"
        elif isinstance(record, AssistantThread):
            text = f"{record.title}\n{record.status}\n{record.prompts}"
        else:
            return None
        return Message(id=record.id, place=record.channel, author=record.user, text=text, at_us=record.at_us)

    def open_places(self, ctx: Context) -> list[str]:
        return [
            channel.id
            for channel in ctx[Channel]
            if ctx.user in channel.member_set and not (channel.is_direct or channel.is_archived)
        ]

    def is_unfinished(self, message: Said) -> bool:
        return isinstance(message, Message) and message.is_streaming

    def is_display(self, message: Said) -> bool:
        return isinstance(message, View)

    def panel(self, ctx: Context, message: Said) -> Panel | None:
        now = ctx[type(message)].get(message.id)
        if isinstance(now, View) or (
            isinstance(now, Message | Ephemeral) and (now.blocks or now.attachments)
        ):
            from ancha.twins.slack import controls

            return controls.panel(now) if now.author == ctx.twin.bot else None
        return None

    def press(self, ctx: Context, message: Said, control: str, choice: str) -> Said:
        from ancha.twins.slack import clicks

        return clicks.press(ctx, message, control, choice)

    def submit(self, ctx: Context, form: Said, values: Mapping[str, str]) -> Said:
        from ancha.twins.slack import modals

        return modals.send(ctx, ctx[View][form.id], values)

    def used(self, message: Said) -> str | None:
        return message.on if isinstance(message, Interaction) else None


def _deferred(target: str, ctx: Context, action: Action) -> object:
    return load(target)(ctx, action)


api.actions |= {
    shapes.Command: partial(_deferred, "interactions:command"),
    shapes.Click: partial(_deferred, "clicks:click"),
    shapes.Submit: partial(_deferred, "modals:submit"),
    shapes.CloseView: partial(_deferred, "modals:close"),
    shapes.OpenHome: partial(_deferred, "methods.views:open_home"),
    shapes.OpenAssistant: partial(_deferred, "methods.assistant:open_assistant"),
    shapes.RefreshSocket: partial(_deferred, "sockets:refresh"),
}


@api.action
def post(ctx: Context, action: Post) -> Message:
    parent = ctx.named(Message, action.thread_of) if action.thread_of else None
    if action.channel:
        place = ctx.named(Channel, action.channel).id
    elif action.dm:
        place = channels.open_direct(ctx, [ctx.named(User, action.dm).id]).id
    else:
        place = parent.place if parent else ""
    if parent and parent.place != place:
        raise ApiError(f"${action.thread_of} is in another conversation")
    return say(ctx, place, action.text, (parent.thread or parent.id) if parent else None, action.ref)


@api.action
def add_reaction(ctx: Context, action: React) -> None:
    message = ctx.named(Message, action.message)
    access.unarchived(access.find_channel(ctx, message.place))
    react(ctx, message, action.name)


@api.predicate
def message_exists(ctx: Context, test: MessageExists) -> bool:
    pick = test.message_exists
    author, place = pick.sender and ctx.named(User, pick.sender).id, ctx.named(Channel, pick.channel).id

    def fits(message: Message) -> bool:
        is_candidate = message.place == place and not message.notice and author in (None, message.author)
        return is_candidate and contains(f"{message.text}\n{message.markup or ''}", pick.matching)

    return exists(ctx, ("message_exists", place, author, pick.matching), Message, fits)
