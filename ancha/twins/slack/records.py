"""Slack's state. Each class is also the state check `slack.<record>`."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from ancha.kernel import records as base
from ancha.spec.shapes import Prose, also, decorated, refers

TeamId = Annotated[str, refers("slack.team")]
UserId = Annotated[str, refers("slack.user")]
ChannelId = Annotated[str, refers("slack.channel")]
MessageId = Annotated[str, refers("slack.message")]
FileId = Annotated[str, refers("slack.file")]
Mention = Annotated[str, refers("slack.user", "slack.usergroup")]
Text = Annotated[Prose, also("markup")]

ChannelType = Literal["public_channel", "private_channel", "im", "mpim"]

BROADCAST = "thread_broadcast"
TOMBSTONE = "tombstone"
ASSISTANT_ROOT = "assistant_app_thread"

_SAID = {"channel": "place", "in": "place", "from": "author", "user": "author"}


class Team(base.Record, frozen=True, kw_only=True):
    """The first is the workspace. A second is the organisation that external users come from."""

    kind: ClassVar[str] = "slack.team"

    name: str
    domain: str
    emoji: tuple[str, ...] = ()
    chat_write_public: bool = False  # whether the bot may post in public channels that it is not in
    token_revoked: bool = False

    def label(self) -> str:
        return self.name


class User(base.Account, frozen=True, kw_only=True):
    kind: ClassVar[str] = "slack.user"

    team: TeamId
    name: Annotated[str, decorated("@")]
    real_name: str
    display_name: str = ""
    email: str | None = None
    title: Prose = ""
    phone: str = ""
    pronouns: str = ""
    tz: str = "UTC"
    status_text: Prose = ""
    status_emoji: str = ""
    status_expiration: int = 0  # seconds since 1970, or 0 for never
    presence: Literal["active", "away"] = "active"
    is_bot: bool = False
    is_admin: bool = False
    deleted: bool = False
    external: bool = False

    def index_keys(self) -> tuple[Hashable, ...]:
        return ("name", self.name.lower()), ("email", self.email and self.email.lower())

    def label(self) -> str:
        return self.name


class Usergroup(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "slack.usergroup"
    aliases: ClassVar[Mapping[str, str]] = {"users": "members"}

    name: str
    handle: str
    description: Prose = ""
    members: tuple[UserId, ...] = ()
    channels: tuple[ChannelId, ...] = ()
    disabled: bool = False
    creator: UserId
    at_us: int

    def index_keys(self) -> tuple[Hashable, ...]:
        return ("name", self.name.lower()), ("handle", self.handle.lower())

    def label(self) -> str:
        return f"@{self.handle}" if self.handle else self.name


class Channel(base.Record, frozen=True, kw_only=True, dict=True):
    """Any conversation. The name of a DM or group DM lists its members."""

    kind: ClassVar[str] = "slack.channel"
    aliases: ClassVar[Mapping[str, str]] = {"created_by": "creator"}

    name: Annotated[str, decorated("#")]
    type: ChannelType
    members: tuple[UserId, ...]
    topic: Prose = ""
    purpose: Prose = ""
    is_private: bool = False
    is_archived: bool = False
    is_ext_shared: bool = False
    previous_names: tuple[str, ...] = ()  # the latest first
    creator: UserId
    at_us: int

    @property
    def is_direct(self) -> bool:
        return self.type in ("im", "mpim")

    @property
    def is_general(self) -> bool:
        return self.name == "general" and not self.is_private

    @cached_property
    def member_set(self) -> frozenset[str]:
        return frozenset(self.members)

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.member_set if self.is_direct else ("name", self.name),)

    def label(self) -> str:
        return f"DM ({self.name})" if self.is_direct else f"#{self.name}"


class ReadState(base.Record, frozen=True, kw_only=True):
    """One user's own view of a conversation, which nobody else can see."""

    kind: ClassVar[str] = "slack.read_state"

    channel: ChannelId
    user: UserId
    last_read: str = "0000000000.000000"
    is_open: bool = True

    def index_keys(self) -> tuple[Hashable, ...]:
        return ((self.channel, self.user),)


class Message(base.Message, frozen=True, kw_only=True, dict=True):
    """Its id is its `ts`, which here is unique in the workspace, so ids sort by time."""

    kind: ClassVar[str] = "slack.message"
    aliases: ClassVar[Mapping[str, str]] = _SAID | {"ts": "id"}

    place: ChannelId
    thread: MessageId | None = None  # the thread's root
    author: UserId
    text: Text
    markup: str | None = None  # the `text` that Slack's API gives, where a reader sees something else
    subtype: str | None = None
    mentions: tuple[Mention, ...] = ()
    mentions_all: bool = False  # @channel, @here or @everyone
    blocks: list[Any] | None = None
    attachments: list[Any] | None = None
    metadata: dict[str, Any] | None = None
    files: tuple[FileId, ...] = ()
    edited_us: int | None = None
    details: dict[str, Any] | None = None  # rarer fields of the API's message, such as `username`

    @property
    def api_text(self) -> str:
        return self.text if self.markup is None else self.markup

    @property
    def is_streaming(self) -> bool:
        return bool(self.details and self.details.get("streaming_state") == "in_progress")

    def index_keys(self) -> tuple[Hashable, ...]:
        """A channel's id finds its history, a root's its replies, and a file's the messages that share it."""
        if not self.thread:
            return self.place, *self.files
        keys = self.thread, (self.thread, self.author), *self.files
        return (self.place, *keys) if self.subtype == BROADCAST else keys


class Ephemeral(base.Message, frozen=True, kw_only=True):
    """A message that only its recipient sees, and that no method returns."""

    kind: ClassVar[str] = "slack.ephemeral"
    aliases: ClassVar[Mapping[str, str]] = _SAID | {"to": "recipient"}

    place: ChannelId
    thread: MessageId | None = None
    author: UserId
    recipient: UserId
    text: Text
    markup: str | None = None
    blocks: list[Any] | None = None
    attachments: list[Any] | None = None


class ScheduledMessage(base.Record, frozen=True, kw_only=True):
    """A message that is still to be posted. Nobody can read it yet."""

    kind: ClassVar[str] = "slack.scheduled_message"
    aliases: ClassVar[Mapping[str, str]] = _SAID

    place: ChannelId
    thread: MessageId | None = None
    author: UserId
    text: Text
    markup: str | None = None
    post_at_us: int
    at_us: int


class Reaction(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "slack.reaction"
    aliases: ClassVar[Mapping[str, str]] = {"from": "user", "emoji": "name", "in": "channel"}

    channel: ChannelId
    message: MessageId
    user: UserId
    name: Annotated[str, decorated(":")]
    at_us: int

    def index_keys(self) -> tuple[Hashable, ...]:
        return self.message, self.user, (self.message, self.user, self.name)

    def label(self) -> str:
        return f":{self.name}:"


class Pin(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "slack.pin"
    aliases: ClassVar[Mapping[str, str]] = {"from": "user", "in": "channel"}

    channel: ChannelId
    message: MessageId
    user: UserId
    at_us: int

    def index_keys(self) -> tuple[Hashable, ...]:
        return self.message, self.channel


class Bookmark(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "slack.bookmark"
    aliases: ClassVar[Mapping[str, str]] = {"from": "user", "in": "channel"}

    channel: ChannelId
    title: Prose
    link: str
    emoji: str = ""
    user: UserId  # who added or last edited it
    at_us: int
    edited_us: int | None = None

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.channel,)

    def label(self) -> str:
        return self.title


class File(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "slack.file"
    aliases: ClassVar[Mapping[str, str]] = {"from": "user", "channel": "channels", "in": "channels"}

    name: str
    title: Prose
    text: Prose  # the start of its content, if that is text
    alt_text: Prose = ""
    filetype: str
    size: int
    blob: str
    channels: tuple[ChannelId, ...] = ()  # where it is shared
    user: UserId
    at_us: int

    def label(self) -> str:
        return self.name


class Upload(base.Record, frozen=True, kw_only=True):
    """A file that has an upload URL and is not complete. The file will have the same id."""

    kind: ClassVar[str] = "slack.upload"

    name: str
    alt_text: Prose = ""
    snippet_type: str = ""
    blob: str | None = None  # set once the bytes have arrived
    user: UserId

    def label(self) -> str:
        return self.name


class App(base.Record, frozen=True, kw_only=True):
    """The scopes that the bot is limited to. Without this record it has them all."""

    kind: ClassVar[str] = "slack.app"

    scopes: tuple[str, ...]


class IncomingWebhook(base.Record, frozen=True, kw_only=True):
    """Its id is the two parts of its path that are no secret: "T…/B…"."""

    kind: ClassVar[str] = "slack.webhook"

    channel: ChannelId
    env: str
    is_given: bool  # the seed gave its path, so the agent has a secret of its own


class View(base.Message, frozen=True, kw_only=True):
    """A modal, or somebody's Home tab. Its `place` is their DM with the bot."""

    kind: ClassVar[str] = "slack.view"
    aliases: ClassVar[Mapping[str, str]] = {"from": "author", "to": "recipient", "user": "recipient"}
    assumed: ClassVar[Mapping[str, Any]] = {}  # which keeps it out of the check `message`

    place: ChannelId
    author: UserId
    recipient: UserId
    text: Prose
    type: Literal["modal", "home"]
    title: Prose = ""
    callback_id: str = ""
    external_id: str = ""
    status: Literal["open", "submitted", "closed"] = "open"
    definition: dict[str, Any]  # as the agent sent it, with the ids that it left out
    values: dict[str, Any] | None = None  # what has been entered, by block and action
    version: int = 1
    root: str | None = None
    previous: str | None = None  # the view under it
    origin: ChannelId | None = None  # where its user was

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.recipient, self.type), ("external", self.external_id)

    def label(self) -> str:
        return f"the modal {self.title}" if self.type == "modal" else "the Home tab"


class Interaction(base.Message, frozen=True, kw_only=True):
    """Somebody's use of a slash command or a control, which only the bot is told of."""

    kind: ClassVar[str] = "slack.interaction"
    aliases: ClassVar[Mapping[str, str]] = _SAID
    assumed: ClassVar[Mapping[str, Any]] = {}

    place: ChannelId
    thread: MessageId | None = None
    author: UserId
    text: Prose  # what they typed, the label that they chose, or a form's labels and values
    type: Literal["command", "click", "submit", "close"]
    on: str | None = None  # the id of the message or the view
    action_id: str = ""
    values: dict[str, Any] | None = None
    responses: int = 0  # how often its `response_url` has been used
    trigger_used: bool = False
    acknowledged: bool = False

    def index_keys(self) -> tuple[Hashable, ...]:
        return self.place, (self.on, self.author)


class AssistantThread(base.Record, frozen=True, kw_only=True):
    """What the agent last set around a thread."""

    kind: ClassVar[str] = "slack.assistant_thread"
    aliases: ClassVar[Mapping[str, str]] = {"in": "channel"}

    channel: ChannelId
    thread: MessageId | None
    title: Prose = ""
    status: Prose = ""
    prompts: Prose = ""  # their heading, titles and messages, one to a line
    user: UserId
    at_us: int
