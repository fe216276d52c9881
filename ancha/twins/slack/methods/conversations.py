"""Channels, private channels, DMs and group DMs."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from ancha.spec.times import SECOND
from ancha.twins.kit.caches import selected
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.slack import channels, events, limits, render
from ancha.twins.slack.access import (
    can_read,
    find_channel,
    find_user,
    joined,
    read_state,
    unarchived,
    writable,
)
from ancha.twins.slack.api import Json, Listed, Paged, api, parse_ts, split
from ancha.twins.slack.messages import notify
from ancha.twins.slack.records import Channel, ChannelType, ReadState, User


class OneChannel(Struct, kw_only=True):
    channel: str


def _shared(ctx: Context, id: str) -> Channel:
    """A channel, for the methods that DMs do not have."""
    channel = find_channel(ctx, id)
    if channel.is_direct:
        raise ApiError("method_not_supported_for_channel_type")
    return channel


class List(Paged, kw_only=True):
    types: Listed = ""
    exclude_archived: bool = False


def _list(ctx: Context, args: List, member: str | None) -> Json:
    types = split(args.types) or ["public_channel"]
    if not set(types) <= set(get_args(ChannelType)):
        raise ApiError("invalid_types")

    def is_listed(channel: Channel) -> bool:
        return (
            channel.type in types
            and can_read(ctx, channel, ctx.user)
            and (member is None or member in channel.member_set)
            and not (args.exclude_archived and channel.is_archived)
        )

    key = *types, ctx.user, member, args.exclude_archived
    ids, more = args.page([channel.id for channel in selected(ctx, key, Channel, is_listed, reads=[User])])
    return {"channels": [render.channel(ctx, channel) for channel in ctx[Channel].pick(ids)]} | more


@api.read("conversations.list")
def conversations_list(ctx: Context, args: List) -> Json:
    return _list(ctx, args, None)


class UserList(List, kw_only=True):
    user: str = ""


@api.read("users.conversations")
def users_conversations(ctx: Context, args: UserList) -> Json:
    return _list(ctx, args, find_user(ctx, args.user or ctx.user).id)


class Info(OneChannel, kw_only=True):
    include_locale: bool = False


@api.read("conversations.info")
def conversations_info(ctx: Context, args: Info) -> Json:
    shown = render.channel(ctx, find_channel(ctx, args.channel))
    return {"channel": shown | {"locale": "en-US"} if args.include_locale else shown}


class Members(Paged, kw_only=True):
    channel: str


@api.read("conversations.members")
def conversations_members(ctx: Context, args: Members) -> Json:
    ids, more = args.page(find_channel(ctx, args.channel).members)
    return {"members": ids} | more


def _free_name(ctx: Context, name: str) -> str:
    if not name:
        raise ApiError("invalid_name_required")
    if len(name) > 80:
        raise ApiError("invalid_name_maxlength")
    if name != name.lower() or not all(letter.isalnum() or letter in "-_" for letter in name):
        raise ApiError("invalid_name_specials")
    if not name.strip("-_"):
        raise ApiError("invalid_name_punctuation")
    if ctx[Channel].ids(("name", name)):
        raise ApiError("name_taken")
    return name


def _announce(ctx: Context, channel: Channel, did: str, change: str, /, **fields: object) -> None:
    """Every app hears of changes to public channels, whether or not it is in them."""
    event = {"type": channels.event_type(channel, change), **fields}
    events.announce(ctx, channel, did, lambda _: event, to_outsiders=not channel.is_private)


def _brief(channel: Channel) -> Json:
    return {"id": channel.id, "name": channel.name, "created": channel.at_us // SECOND}


class Create(Struct):
    name: str
    is_private: bool = False


@api.write("conversations.create")
def conversations_create(ctx: Context, args: Create) -> Json:
    type: ChannelType = "private_channel" if args.is_private else "public_channel"
    channel = ctx.step.put(channels.new_channel(ctx, _free_name(ctx, args.name), type, [ctx.user]))
    if not args.is_private:
        _announce(ctx, channel, "created", "created", channel=_brief(channel) | {"creator": ctx.user})
    return {"channel": render.channel(ctx, channels.join(ctx, channel)) | {"priority": 0}}


class Rename(OneChannel, kw_only=True):
    name: str


@api.write("conversations.rename")
def conversations_rename(ctx: Context, args: Rename) -> Json:
    channel = old = joined(ctx, unarchived(_shared(ctx, args.channel)))
    if args.name != old.name:
        names = (old.name, *old.previous_names)
        channel = ctx.step.put(replace(old, name=_free_name(ctx, args.name), previous_names=names))
        _announce(ctx, channel, f"renamed {old.label()} to", "rename", channel=_brief(channel))
        did = f'has renamed the channel from "{old.name}" to "{channel.name}"'
        notify(ctx, channel, "channel_name", did, old_name=old.name, name=channel.name)
    return {"channel": render.channel(ctx, channel)}


def _describe(ctx: Context, id: str, field: Literal["topic", "purpose"], value: str) -> Json:
    channel = writable(ctx, id)
    if len(value) > limits.MAX_TOPIC:
        raise ApiError("too_long")
    if value != getattr(channel, field):
        channel = ctx.step.put(replace(channel, **{field: value}))
        did = f"set the channel {field}: {value}" if value else f"cleared the channel {field}"
        notify(ctx, channel, f"channel_{field}", did, **{str(field): value})
    return {"channel": render.channel(ctx, channel)}


class SetTopic(OneChannel, kw_only=True):
    topic: str


@api.write("conversations.setTopic")
def conversations_set_topic(ctx: Context, args: SetTopic) -> Json:
    return _describe(ctx, args.channel, "topic", args.topic)


class SetPurpose(OneChannel, kw_only=True):
    purpose: str


@api.write("conversations.setPurpose")
def conversations_set_purpose(ctx: Context, args: SetPurpose) -> Json:
    return _describe(ctx, args.channel, "purpose", args.purpose)


def _set_archived(ctx: Context, channel: Channel, change: Literal["archive", "unarchive"]) -> Json:
    channel = ctx.step.put(replace(channel, is_archived=change == "archive"))
    _announce(ctx, channel, f"{change}d", change, channel=channel.id, user=ctx.user)
    notify(ctx, channel, f"channel_{change}", f"{change}d the channel")
    return {}


@api.write("conversations.archive")
def conversations_archive(ctx: Context, args: OneChannel) -> Json:
    channel = _shared(ctx, args.channel)
    if channel.is_archived:
        raise ApiError("already_archived")
    if channel.is_general:
        raise ApiError("cant_archive_general")
    return _set_archived(ctx, joined(ctx, channel), "archive")


@api.write("conversations.unarchive")
def conversations_unarchive(ctx: Context, args: OneChannel) -> Json:
    channel = _shared(ctx, args.channel)
    if not channel.is_archived:
        raise ApiError("not_archived")
    return _set_archived(ctx, channel, "unarchive")


@api.write("conversations.join")
def conversations_join(ctx: Context, args: OneChannel) -> Json:
    channel = unarchived(_shared(ctx, args.channel))
    if ctx.user not in channel.member_set:
        return {"channel": render.channel(ctx, channels.join(ctx, channel))}
    warning = {"warning": "already_in_channel", "response_metadata": {"warnings": ["already_in_channel"]}}
    return {"channel": render.channel(ctx, channel), **warning}


class Invite(OneChannel, kw_only=True):
    users: Listed = ""
    force: bool = False


def _why_not_invite(ctx: Context, channel: Channel, id: str) -> str | None:
    if (user := ctx[User].get(id)) is None:
        return "user_not_found"
    if id == ctx.user:
        return "cant_invite_self"
    if id in channel.member_set:
        return "already_in_channel"
    return "cant_invite" if user.deleted or (user.external and not channel.is_ext_shared) else None


@api.write("conversations.invite")
def conversations_invite(ctx: Context, args: Invite) -> Json:
    channel = joined(ctx, unarchived(_shared(ctx, args.channel)))
    reasons = {id: _why_not_invite(ctx, channel, id) for id in split(args.users)}
    if not 1 <= len(reasons) <= 1_000:
        raise ApiError("too_many_users" if reasons else "no_user")
    errors = [{"ok": False, "user": id, "error": why} for id, why in reasons.items() if why]
    # Those who are in the channel already do not keep the others out.
    fatal = [why for why in reasons.values() if why and why != "already_in_channel"]
    if len(errors) == len(reasons) or (fatal and not args.force):
        raise ApiError(fatal[0] if fatal else "already_in_channel", errors=errors)
    for id, why in reasons.items():
        if why is None:
            channel = channels.join(ctx.as_user(id), channel, inviter=ctx.user)
    return {"channel": render.channel(ctx, channel)} | ({"errors": errors} if errors else {})


class Kick(OneChannel, kw_only=True):
    user: str


@api.write("conversations.kick")
def conversations_kick(ctx: Context, args: Kick) -> Json:
    channel = joined(ctx, unarchived(_shared(ctx, args.channel)))
    kicked = ctx.as_user(find_user(ctx, args.user).id)
    if kicked.user == ctx.user:
        raise ApiError("cant_kick_self")
    if channel.is_general:
        raise ApiError("cant_kick_from_general")
    channels.leave(kicked, joined(kicked, channel), ctx.user)
    return {}


@api.write("conversations.leave")
def conversations_leave(ctx: Context, args: OneChannel) -> Json:
    channel = unarchived(_shared(ctx, args.channel))
    if ctx.user not in channel.member_set:
        return {"not_in_channel": True}
    if channel.is_general:
        raise ApiError("cant_leave_general")
    if channel.is_private and len(channel.members) == 1:
        raise ApiError("last_member")
    channels.leave(ctx, channel, ctx.user)
    return {}


def _change_view(ctx: Context, channel: Channel, **changes: object) -> bool:
    """Whether anything changed. Nobody else can see it, so it is incidental."""
    state = read_state(ctx, channel)
    if (changed := replace(state, **changes)) == state:
        return False
    ctx.step.put(replace(changed, id=state.id or f"V{ctx.step.new_id(ReadState.kind)}"), incidental=True)
    return True


def _direct(ctx: Context, id: str) -> Channel:
    channel = find_channel(ctx, id)
    if not channel.is_direct:
        raise ApiError("method_not_supported_for_channel_type")
    return channel


class Open(Struct):
    channel: str = ""
    users: Listed = ""
    return_im: bool = False
    prevent_creation: bool = False


@api.write("conversations.open")
def conversations_open(ctx: Context, args: Open) -> Json:
    others = [find_user(ctx, id).id for id in split(args.users)]
    if not (args.channel or others):
        raise ApiError("users_list_not_supplied")
    if len({ctx.user, *others}) > limits.MAX_GROUP_DM:
        raise ApiError("too_many_users")
    found = _direct(ctx, args.channel) if args.channel else channels.find_direct(ctx, others)
    if found is None and args.prevent_creation:
        raise ApiError("channel_not_found")
    channel = found or channels.open_direct(ctx, others)
    no_op = (
        {"no_op": True, "already_open": True} if found and not _change_view(ctx, found, is_open=True) else {}
    )
    whole = args.return_im or channel.type == "mpim"
    return {"channel": render.channel(ctx, channel) if whole else {"id": channel.id}, **no_op}


@api.write("conversations.close")
def conversations_close(ctx: Context, args: OneChannel) -> Json:
    closed = _change_view(ctx, _direct(ctx, args.channel), is_open=False)
    return {} if closed else {"no_op": True, "already_closed": True}


class Mark(OneChannel, kw_only=True):
    ts: str


@api.write("conversations.mark")
def conversations_mark(ctx: Context, args: Mark) -> Json:
    channel = joined(ctx, find_channel(ctx, args.channel))
    _change_view(ctx, channel, last_read=parse_ts(args.ts, "invalid_timestamp"))
    return {}
