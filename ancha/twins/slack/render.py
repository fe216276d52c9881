"""Records as the objects of Slack's API."""

from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from msgspec import Raw

from ancha.spec.times import SECOND, to_datetime
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import encode_json
from ancha.twins.slack import filetypes
from ancha.twins.slack.access import can_read, has_scope, read_state, repliers, workspace
from ancha.twins.slack.api import Json, to_ts
from ancha.twins.slack.records import BROADCAST, TOMBSTONE, Channel, File, Message, Pin, Reaction, User


def site(ctx: Context) -> str:
    """Links for people look like Slack's own, since agents parse them. Nothing serves them."""
    return f"https://{workspace(ctx).domain}.slack.com"


def permalink(ctx: Context, said: Message) -> str:
    link = f"{site(ctx)}/archives/{said.place}/p{said.id.replace('.', '')}"
    return f"{link}?thread_ts={said.thread}&cid={said.place}" if said.thread else link


def images(*sizes: int) -> Json:
    """Everybody has the default picture. Nothing serves it."""
    return {f"image_{size}": f"https://slack.com/{size}.png" for size in sizes}


def bot_id(user_id: str) -> str:
    return "B" + user_id[1:]


def app_id(user_id: str) -> str:
    return "A" + user_id[1:]


def bot(id: str, name: str, deleted: bool) -> Json:
    shown = {"id": bot_id(id), "app_id": app_id(id), "name": name, "deleted": deleted}
    return shown | {"updated": 0, "icons": images(36, 48, 72)}


@lru_cache(maxsize=256)
def _bot_fields(id: str, name: str, deleted: bool, team: str) -> Json:
    """What each message of a bot's carries. It is shared, so it must not be changed."""
    about = bot(id, name, deleted) | {"team_id": team}
    return {"bot_profile": about, "bot_id": about["id"], "app_id": about["app_id"]}


def profile(ctx: Context, who: User) -> Json:
    first, _, last = who.real_name.partition(" ")
    expired = 0 < who.status_expiration * SECOND <= ctx.step.now
    shown = {
        "real_name": who.real_name,
        "real_name_normalized": who.real_name,
        "display_name": who.display_name,
        "display_name_normalized": who.display_name,
        "first_name": first,
        "last_name": last,
        "title": who.title,
        "phone": who.phone,
        "pronouns": who.pronouns,
        "status_text": "" if expired else who.status_text,
        "status_emoji": "" if expired else who.status_emoji,
        "status_expiration": 0 if expired else who.status_expiration,
        "team": who.team,
        "skype": "",
        "fields": None,
        "avatar_hash": "g00000000000",
        **images(24, 32, 48, 72, 192, 512),
    }
    if who.email and has_scope(ctx, "users:read.email"):
        shown["email"] = who.email
    return shown | {"bot_id": bot_id(who.id), "api_app_id": app_id(who.id)} if who.is_bot else shown


def user(ctx: Context, who: User) -> Json:
    local = to_datetime(ctx.step.now)
    if who.tz != "UTC":
        from zoneinfo import ZoneInfo

        local = local.astimezone(ZoneInfo(who.tz))
    offset = local.utcoffset()
    return {
        "id": who.id,
        "team_id": who.team,
        "name": who.name,
        "real_name": who.real_name,
        "deleted": who.deleted,
        "color": "9f69e7",
        "tz": who.tz,
        "tz_label": local.tzname(),
        "tz_offset": int(offset.total_seconds()) if offset else 0,
        "profile": profile(ctx, who),
        "is_bot": who.is_bot,
        "is_admin": who.is_admin,
        "updated": 0,
        **({"has_2fa": False} if ctx[User][ctx.user].is_admin else {}),  # Slack tells only an admin
    } | dict.fromkeys(
        ("is_owner", "is_primary_owner", "is_restricted", "is_ultra_restricted", "is_app_user"), False
    )


def channel_name(ctx: Context, place: Channel) -> str:
    if place.type == "mpim":
        return f"mpdm-{'--'.join(who.name for who in ctx[User].pick(place.members))}-1"
    return _other(ctx, place) if place.type == "im" else place.name


def _other(ctx: Context, place: Channel) -> str:
    return next((id for id in place.members if id != ctx.user), ctx.user)


def channel(ctx: Context, place: Channel) -> Json:
    team, created, state = workspace(ctx).id, place.at_us // SECOND, read_state(ctx, place)
    shown = {
        "id": place.id,
        "created": created,
        "is_im": place.type == "im",
        "is_archived": place.is_archived,
        "is_shared": place.is_ext_shared,
        "is_ext_shared": place.is_ext_shared,
        "is_org_shared": False,
        "context_team_id": team,
    }
    if ctx.user in place.member_set:
        shown["last_read"] = state.last_read
    if place.is_direct:
        shown["is_open"] = state.is_open
    if place.type == "im":
        return shown | {"user": _other(ctx, place), "priority": 0}
    name = channel_name(ctx, place)
    return shown | {
        "name": name,
        "name_normalized": name,
        "is_channel": True,
        "is_group": False,
        "is_mpim": place.type == "mpim",
        "is_private": place.is_private,
        "is_general": place.is_general,
        "is_member": ctx.user in place.member_set,
        "is_pending_ext_shared": False,
        "is_read_only": False,
        "pending_shared": [],
        "previous_names": place.previous_names,
        "parent_conversation": None,
        "unlinked": 0,
        "creator": place.creator,
        "shared_team_ids": [team],
        "topic": {"value": place.topic, "creator": "", "last_set": 0},
        "purpose": {"value": place.purpose, "creator": "", "last_set": 0},
        "num_members": len(place.members),
    }


def plain_message(ctx: Context, said: Message) -> Json:
    """The part of a message that only an edit of it can change."""
    author = ctx[User][said.author]
    shown: Json = {"type": "message", "user": author.id, "text": said.api_text, "ts": said.id}
    if said.subtype:
        shown["subtype"] = said.subtype
    if said.subtype == TOMBSTONE:
        return shown | {"user": "USLACKBOT", "hidden": True}
    shown["team"] = author.team
    if author.is_bot and not said.notice:
        shown |= _bot_fields(author.id, author.name, author.deleted, author.team)
    if said.thread:
        shown["thread_ts"], shown["parent_user_id"] = said.thread, ctx[Message][said.thread].author
    if said.blocks:
        shown["blocks"] = said.blocks
    if said.attachments:
        shown["attachments"] = [{"id": number} | one for number, one in enumerate(said.attachments, 1)]
    if said.metadata:
        shown["metadata"] = said.metadata
    if said.edited_us:
        shown["edited"] = {"user": author.id, "ts": to_ts(said.edited_us)}
    return shown | said.details if said.details else shown


def message(ctx: Context, said: Message, all_metadata: bool = True) -> Json:
    shown, messages = plain_message(ctx, said), ctx[Message]
    if said.metadata and not all_metadata:
        shown["metadata"] = {"event_type": said.metadata["event_type"]}
    if replies := messages.ids(said.id):
        users = list(repliers(ctx, said.id))
        shown |= {
            "thread_ts": said.id,
            "reply_count": len(replies),
            "reply_users": users[:5],
            "reply_users_count": len(users),
            "latest_reply": replies[-1],
            "subscribed": ctx.user == said.author or ctx.user in users,
        }
    if said.thread and said.subtype == BROADCAST:
        shown["root"] = message(ctx, messages[said.thread], all_metadata)
    if ctx[Reaction].ids(said.id):
        shown["reactions"] = _reactions(ctx, said)
    if ctx[Pin].ids(said.id):
        shown["pinned_to"] = [said.place]
    if said.files:
        shown["files"] = [
            file(ctx, found) if (found := ctx[File].get(id)) else {"id": id, "mode": TOMBSTONE}
            for id in said.files
        ]
    return shown


def messages(ctx: Context, ids: Sequence[str], all_metadata: bool) -> list[Json | Raw]:
    """Many messages. One that depends on no other record is encoded once, for every attempt that has it."""
    table = ctx[Message]
    dependent = {id for kind in (Message, Reaction, Pin) if ctx[kind] for id in filter(ctx[kind].ids, ids)}

    def fresh(said: Message) -> Json | Raw:
        if said.id in dependent or said.files or said.metadata or said.subtype == BROADCAST:
            return message(ctx, said, all_metadata)
        # Filled from here, not by a `cached_property`, because the author's record is needed too.
        said.__dict__["encoded"] = encoded = Raw(encode_json(plain_message(ctx, said)))
        return encoded

    return [
        (said.id not in dependent and said.__dict__.get("encoded")) or fresh(said) for said in table.pick(ids)
    ]


def item(ctx: Context, said: Message) -> Json:
    """A message as pins and reactions list it."""
    shown = message(ctx, said) | {"permalink": permalink(ctx, said)}
    return {"type": "message", "channel": said.place, "message": shown}


def _reactions(ctx: Context, said: Message) -> list[Json]:
    users: dict[str, list[str]] = {}
    for reaction in ctx[Reaction].find(said.id):
        users.setdefault(reaction.name, []).append(reaction.user)
    return [{"name": name, "users": ids, "count": len(ids)} for name, ids in users.items()]


def file(ctx: Context, upload: File) -> Json:
    team, name = workspace(ctx).id, quote(upload.name, safe="")
    places = [place for place in ctx[Channel].pick(upload.channels) if can_read(ctx, place, ctx.user)]
    shares: dict[str, dict[str, list[Json]]] = {}
    for said in ctx[Message].find(upload.id):
        if (place := ctx[Channel][said.place]) in places:
            share = {"ts": said.id, "channel_name": channel_name(ctx, place), "team_id": team}
            group = shares.setdefault("private" if place.is_private else "public", {})
            group.setdefault(place.id, []).append(share | ({"thread_ts": said.thread} if said.thread else {}))
    private = f"{ctx.twin.origin}/files-pri/{team}-{upload.id}"
    return {
        "id": upload.id,
        "created": upload.at_us // SECOND,
        "timestamp": upload.at_us // SECOND,
        "name": upload.name,
        "title": upload.title,
        "mimetype": filetypes.mimetype(upload),
        "filetype": upload.filetype,
        "pretty_type": upload.filetype.upper(),
        "user": upload.user,
        "user_team": ctx[User][upload.user].team,
        "size": upload.size,
        "mode": "snippet" if upload.text else "hosted",
        "preview": upload.text[:300],
        "alt_txt": upload.alt_text,
        "is_external": False,
        "external_type": "",
        "editable": bool(upload.text),
        "display_as_bot": False,
        "username": "",
        "comments_count": 0,
        "is_starred": False,
        "has_rich_preview": False,
        "public_url_shared": False,
        "permalink_public": f"https://slack-files.com/{team}-{upload.id}",
        "is_public": "public" in shares,
        "file_access": "visible",
        "url_private": f"{private}/{name}",
        "url_private_download": f"{private}/download/{name}",
        "permalink": f"{site(ctx)}/files/{upload.user}/{upload.id}/{name}",
        "channels": [place.id for place in places if not place.is_private],
        "groups": [place.id for place in places if place.is_private and place.type != "im"],
        "ims": [place.id for place in places if place.type == "im"],
        "shares": shares,
    }
