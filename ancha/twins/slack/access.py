"""Finds what a call names, and decides who may read it, write to it and is reached by it."""

from collections.abc import Iterable, Iterator

from ancha.kernel.records import Message as Said
from ancha.spec.times import MINUTE
from ancha.twins.kit.caches import remembered
from ancha.twins.kit.conversations import Reach
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.slack.api import parse_ts
from ancha.twins.slack.records import (
    App,
    Channel,
    Ephemeral,
    File,
    Interaction,
    Message,
    ReadState,
    Team,
    User,
    Usergroup,
    View,
)

RESPONSE_US = 30 * MINUTE  # for how long an interaction may be responded to


def workspace(ctx: Context) -> Team:
    teams = ctx[Team]
    return teams[teams.ids()[0]]


def has_scope(ctx: Context, scope: str) -> bool:
    return not ctx[App] or all(scope in app.scopes for app in ctx[App])


def find_user(ctx: Context, id: str) -> User:
    if (user := ctx[User].get(id)) is None:
        raise ApiError("user_not_found")
    return user


def can_read(ctx: Context, channel: Channel, user: str) -> bool:
    return user in channel.member_set or not (channel.is_private or ctx[User][user].external)


def can_read_file(ctx: Context, file: File) -> bool:
    return file.user == ctx.user or any(can_read(ctx, ctx[Channel][id], ctx.user) for id in file.channels)


def find_channel(ctx: Context, id: str) -> Channel:
    """Slack does not admit that a conversation exists to somebody who cannot see it."""
    channel = ctx[Channel].get(id)
    if channel is None or not can_read(ctx, channel, ctx.user):
        raise ApiError("channel_not_found")
    return channel


def joined(ctx: Context, channel: Channel) -> Channel:
    if ctx.user not in channel.member_set:
        raise ApiError("not_in_channel")
    return channel


def unarchived(channel: Channel) -> Channel:
    if channel.is_archived:
        raise ApiError("is_archived")
    return channel


def writable(ctx: Context, id: str) -> Channel:
    return joined(ctx, unarchived(find_channel(ctx, id)))


def find_message(ctx: Context, channel: Channel, ts: str, error: str = "message_not_found") -> Message:
    message = ctx[Message].get(parse_ts(ts, error))
    if message is None or message.place != channel.id:
        raise ApiError(error)
    return message


def find_item(ctx: Context, channel: str, timestamp: str) -> Message:
    """The message that a reaction or a pin is about."""
    if not (channel and timestamp):
        raise ApiError("no_item_specified")
    return find_message(ctx, find_channel(ctx, channel), parse_ts(timestamp, "bad_timestamp"))


def read_state(ctx: Context, channel: Channel) -> ReadState:
    """The caller's view of a conversation. It has no id until it is first changed."""
    found = ctx[ReadState].first((channel.id, ctx.user))
    return found or ReadState(id="", channel=channel.id, user=ctx.user)


def repliers(ctx: Context, root: str) -> dict[str, str]:
    """Each author of a reply, with the id of their first, in that order.

    Those who were seen there before are counted in the index, so only a newcomer's replies are read.
    """
    messages = ctx[Message]
    seen = remembered(ctx, "repliers", (), dict[str, set[str]]).setdefault(root, set())
    unread = len(messages.ids(root)) - sum(len(messages.ids((root, author))) for author in seen)
    for id in reversed(messages.ids(root)):
        if not unread:
            break
        if (author := messages[id].author) not in seen:
            seen.add(author)
            unread -= len(messages.ids((root, author)))
    firsts = sorted((ids[0], author) for author in seen if (ids := messages.ids((root, author))))
    return {author: id for id, author in firsts}


def reach(ctx: Context, message: Said, *, at_channel: bool = True) -> Reach:
    """Without `at_channel`, @channel and @here reach nobody."""
    if isinstance(message, Ephemeral | View):
        return Reach(mentions=frozenset([message.recipient]))
    if isinstance(message, Interaction):
        return Reach(mentions=frozenset([ctx.twin.bot]))
    if message.notice or not isinstance(message, Message):
        return Reach()
    channel, messages = ctx[Channel][message.place], ctx[Message]

    def readers(users: Iterable[str]) -> frozenset[str]:
        return frozenset(user for user in set(users) if can_read(ctx, channel, user))

    named = list(channel.members) if message.mentions_all and at_channel else []
    for id in message.mentions:
        group = ctx[Usergroup].get(id)
        named += [id] if group is None else () if group.disabled else group.members
    root = messages.get(message.thread) if message.thread else None
    firsts = repliers(ctx, root.id) | {root.author: root.id} if root else {}
    return Reach(
        dm=channel.member_set if channel.is_direct else frozenset(),
        mentions=readers(named),
        threads=readers(
            [*(author for author, id in firsts.items() if id <= message.id), *_watching(ctx, message)]
        ),
    )


def _watching(ctx: Context, message: Message) -> Iterator[str]:
    """Those who have just used a command or a control there, and so look for what the bot says."""
    for id in reversed(ctx[Interaction].ids(message.place)) if message.author == ctx.twin.bot else ():
        if (used := ctx[Interaction][id]).at_us + RESPONSE_US < ctx.step.now:
            return
        if message.thread in (None, used.thread) and (message.at_us >= used.at_us or message.id == used.on):
            yield used.author
