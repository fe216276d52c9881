"""What a file may say about Slack: its seed, and what rules and people do in it."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field

from ancha.spec.refs import BOT
from ancha.spec.shapes import Action, Objection, Past, Shape, about, declares, spelled
from ancha.twins.kit.seeds import same_values
from ancha.twins.slack import limits
from ancha.twins.slack.records import ChannelId, MessageId, UserId

Filled = Annotated[str, Meta(min_length=1)]
Name = Annotated[str, spelled(r"^[a-z0-9_-]{1,80}$", "up to 80 lowercase letters, digits, - and _")]
Handle = Annotated[str, spelled(r"^[a-z0-9._-]{1,80}$", "lowercase letters, digits, ., - and _")]
Emoji = Annotated[str, spelled(limits.EMOJI_NAME, "an emoji's name without colons, such as eyes")]
Scope = Annotated[str, spelled(r"^[a-z_.:-]+$", "a scope's name, such as chat:write")]
Variable = Annotated[str, spelled(r"^[A-Za-z_][A-Za-z0-9_]*$", "letters, digits and _")]

_HOOK_PATH = r"^(?:https://hooks\.slack\.com)?/services/([A-Za-z0-9]+/[A-Za-z0-9]+)(?:/[A-Za-z0-9]*)?$"


class TeamSeed(Shape, kw_only=True):
    name: Filled = "Acme"
    emoji: Annotated[tuple[Emoji, ...], about("The names of its custom emoji.")] = ()


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("slack.user")]
    name: Filled
    real_name: str | None = None
    email: str | None = None
    title: str = ""
    tz: Annotated[str, about("A time zone, such as America/New_York.")] = "UTC"
    status_text: str = ""
    status_emoji: str = ""
    is_bot: bool = False
    is_admin: bool = False
    deleted: Annotated[bool, about("The account has been deactivated.")] = False
    external: Annotated[bool, about("From another organisation.")] = False

    def review(self) -> Iterator[Objection]:
        if self.tz != "UTC":
            from zoneinfo import ZoneInfo

            try:
                ZoneInfo(self.tz)
            except (KeyError, ValueError, OSError):
                yield Objection(self, "tz", "is not a time zone", "Write it like America/New_York.")


class UsergroupSeed(Shape, kw_only=True):
    aliases: ClassVar = {"users": "members"}

    ref: Annotated[str | None, declares("slack.usergroup")] = None
    handle: Handle
    name: str | None = None
    description: str = ""
    members: tuple[UserId, ...] = ()


class BookmarkSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("slack.bookmark")] = None
    title: Filled
    link: Filled


class ChannelSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("slack.channel")] = None
    name: Name
    members: tuple[UserId, ...] = ()
    is_private: bool = False
    is_archived: bool = False
    topic: str = ""
    purpose: str = ""
    bookmarks: tuple[BookmarkSeed, ...] = ()


class DmSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("slack.channel")]
    members: Annotated[
        tuple[UserId, ...],
        Meta(min_length=1),
        about("One user, for their DM with the agent, or everybody who is in it."),
    ]

    def review(self) -> Iterator[Objection]:
        if len(set(self.members)) > limits.MAX_GROUP_DM:
            message = f"has more than the {limits.MAX_GROUP_DM} users that a group DM holds"
            yield Objection(self, "members", message, "Use a private channel.")


class ReactionSeed(Shape, kw_only=True):
    name: Emoji
    users: Annotated[tuple[UserId, ...], Meta(min_length=1)]


class FileSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("slack.file")] = None
    name: Filled
    title: str = ""
    content: str


class MessageSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("slack.message")] = None
    channel: ChannelId
    user: UserId
    text: Annotated[str, about("`@name` mentions that user or group.")]
    thread_of: MessageId | None = None
    at: Past = 0
    blocks: list[Any] | None = None
    attachments: list[Any] | None = None
    files: tuple[FileSeed, ...] = ()
    reactions: tuple[ReactionSeed, ...] = ()
    pinned: bool = False

    def review(self) -> Iterator[Objection]:
        if not (self.text or self.blocks or self.attachments or self.files):
            yield Objection(self, "text", "is empty", "Write some text, or add blocks or files.")
        for name, faults in (("blocks", limits.block_faults), ("attachments", limits.attachment_faults)):
            for fault in faults(given) if (given := getattr(self, name)) else ():
                yield Objection(self, name, f"Slack would refuse this: {fault}", "See Slack's Block Kit.")


class WebhookSeed(Shape, kw_only=True):
    channel: ChannelId
    env: Annotated[Variable, about("The variable that gives the agent its URL.")] = "SLACK_WEBHOOK_URL"
    path: Annotated[
        Annotated[str, spelled(_HOOK_PATH, "a path like /services/T0001/B0001")] | None,
        about("The path of a URL that the agent already has. Leave out its last part, the secret."),
    ] = None

    @property
    def given_id(self) -> str | None:
        return re.sub(_HOOK_PATH, r"\1", self.path) if self.path else None


class SlackSeed(Shape, kw_only=True):
    team: TeamSeed = field(default_factory=TeamSeed)
    bot: Annotated[UserId | None, about("The user that the agent acts as.")] = None
    chat_write_public: Annotated[bool, about("The agent may post in public channels without joining.")] = (
        False
    )
    users: tuple[UserSeed, ...] = ()
    usergroups: tuple[UsergroupSeed, ...] = ()
    channels: tuple[ChannelSeed, ...] = ()
    dms: tuple[DmSeed, ...] = ()
    messages: tuple[MessageSeed, ...] = ()
    webhooks: Annotated[tuple[WebhookSeed, ...], about("Incoming webhooks.")] = ()
    scopes: Annotated[tuple[Scope, ...] | None, about("The bot's scopes. Default: all of them.")] = None

    @property
    def agent(self) -> str:
        """The ref of the agent's user, which may be one that is not listed."""
        if self.bot not in (None, BOT) or any(user.ref == BOT for user in self.users):
            return self.bot or BOT
        bots = [user.ref for user in self.users if user.is_bot]
        return bots[0] if len(bots) == 1 else BOT

    def review(self) -> Iterator[Objection]:
        agent = self.agent
        for user in self.users:
            if user.ref == BOT != agent:
                message = f"`$bot` always means the agent, who is `${agent}` here"
                yield Objection(user, "ref", message, "Give this user another ref.")
            elif user.ref == agent and (user.external or user.deleted):
                key = "external" if user.external else "deleted"
                yield Objection(user, key, "cannot be true of the agent's own user", f"Remove `{key}`.")
        yield from _repeats("name", ((user, user.name.lower()) for user in self.users))
        yield from _repeats("email", ((user, user.email.lower()) for user in self.users if user.email))
        yield from _repeats("handle", ((group, group.handle) for group in self.usergroups))
        yield from _repeats("name", ((channel, channel.name) for channel in self.channels))
        yield from _repeats("members", ((dm, _everybody(dm, agent)) for dm in self.dms))
        yield from _repeats("path", ((hook, hook.given_id) for hook in self.webhooks if hook.path))
        yield from _repeats("env", ((hook, hook.env) for hook in self.webhooks if not hook.path))
        places = {channel.ref for channel in self.channels} | {dm.ref for dm in self.dms}
        yield from _review_threads(self.messages, places)


def _everybody(dm: DmSeed, agent: str) -> frozenset[str]:
    members = frozenset(agent if ref == BOT else ref for ref in dm.members)
    return members | {agent} if len(members) == 1 else members


_repeats = partial(same_values, hint="Change it, or merge the two.")


def _review_threads(messages: tuple[MessageSeed, ...], places: set[str | None]) -> Iterator[Objection]:
    by_ref = {message.ref: message for message in messages if message.ref}
    walked: dict[str | None, MessageSeed] = {}  # each ref, and the reply whose walk first passed it
    for reply in messages:
        # A ref that names nothing is reported as that, and needs no second complaint.
        if (parent := by_ref.get(reply.thread_of or "")) is None:
            continue
        if parent.channel != reply.channel and places >= {parent.channel, reply.channel}:
            message = f"is not the channel of `${parent.ref}`, which this replies to"
            yield Objection(reply, "channel", message, f"Write ${parent.channel}.")
        if reply.at < parent.at:
            message = f"is before `${parent.ref}`, which this replies to"
            yield Objection(reply, "at", message, "Move the reply later, or its parent earlier.")
        while parent and parent.ref not in walked:
            walked[parent.ref] = reply
            parent = by_ref.get(parent.thread_of or "")
        if parent and walked[parent.ref] is reply:
            message = "leads to replies that answer each other in a circle"
            yield Objection(
                reply, "thread_of", message, "Remove `thread_of` from the thread's first message."
            )


class Post(Action, kw_only=True):
    """Says something in a channel, a DM or a thread."""

    target_field: ClassVar[str] = "channel"
    text_field: ClassVar[str | None] = "text"
    other_targets: ClassVar[tuple[str, ...]] = ("dm", "thread_of")

    user: UserId
    channel: ChannelId | None = None
    dm: Annotated[UserId | None, about("The user to write to directly.")] = None
    text: Annotated[Filled, about("`@name` mentions that user or group.")]
    thread_of: MessageId | None = None
    ref: Annotated[str | None, declares("slack.message")] = None

    def review(self) -> Iterator[Objection]:
        if self.channel and self.dm:
            yield Objection(self, "dm", "is given together with `channel`", "Keep one of them.")
        elif not (self.channel or self.dm or self.thread_of):
            yield Objection(self, "channel", "is missing", "Add `channel`, `dm` or `thread_of`.")
        if len(self.text) > limits.MAX_TEXT:
            yield Objection(self, "text", f"is longer than {limits.MAX_TEXT} characters", "Shorten it.")


class React(Action, kw_only=True):
    """Adds a reaction to a message."""

    target_field: ClassVar[str] = "message"

    user: UserId
    message: MessageId
    name: Emoji


class _Typed(Action, kw_only=True):
    """Something typed to the agent. `dm` is there for a `start.message` that names no channel."""

    target_field: ClassVar[str] = "channel"
    text_field: ClassVar[str | None] = "text"
    other_targets: ClassVar[tuple[str, ...]] = ("dm",)

    user: UserId
    channel: Annotated[ChannelId | None, about("Where they are. Default: their DM with the agent.")] = None
    dm: Annotated[UserId | None, about("The user whose DM they are in.")] = None


class Command(_Typed, kw_only=True):
    """Types a slash command."""

    text: Annotated[
        str, spelled(r"^/[\w-]{1,31}(\s[\s\S]*)?$", "a command and its words, like /deploy staging")
    ]
    ref: Annotated[str | None, declares("slack.interaction")] = None


class OpenAssistant(_Typed, kw_only=True):
    """Starts an assistant thread and, a moment later, says something in it."""

    text: str = ""
    ref: Annotated[str | None, declares("slack.message")] = None


class _AtScreen(Action, kw_only=True):
    target_field: ClassVar[str] = "user"

    user: UserId


class Click(_AtScreen, kw_only=True):
    """Presses a button, or chooses from a menu, in the newest message or view that has it."""

    on: Annotated[Filled, about("The label or value of a button or a menu's entry, or an `action_id`.")]
    value: Annotated[str | None, about("What to choose or type, if `on` names a menu or a field.")] = None
    message: MessageId | None = None


class Submit(_AtScreen, kw_only=True):
    """Fills in their open modal, and submits it."""

    values: Annotated[
        dict[str, str | tuple[str, ...]], about("By each field's label, `block_id` or `action_id`.")
    ] = field(default_factory=dict)


class CloseView(_AtScreen, kw_only=True):
    """Cancels their open modal."""


class OpenHome(_AtScreen, kw_only=True):
    """Opens the agent's App Home."""

    tab: Literal["home", "messages"] = "home"


class RefreshSocket(Action, kw_only=True):
    """Has Slack ask the agent to replace its Socket Mode connections, as it does every few hours."""

    target_field: ClassVar[str] = "user"

    user: UserId = BOT


class MessagePick(Shape, kw_only=True):
    channel: ChannelId
    sender: UserId | None = field(default=None, name="from")
    matching: Annotated[str, about("A part of its text, in any case.")] = ""


class MessageExists(Shape, kw_only=True):
    """The channel has such a message."""

    message_exists: MessagePick
