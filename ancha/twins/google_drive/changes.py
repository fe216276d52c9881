"""Operations that follow changes."""

import re
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ancha.spec.times import HOUR
from ancha.twins.google_apis import Json
from ancha.twins.google_drive import access, views
from ancha.twins.google_drive.api import ELSEWHERE, Args, api, invalid, not_found
from ancha.twins.google_drive.records import Change, Channel, File
from ancha.twins.google_drive.store import change_key
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import scan

RESOURCE = "changes"

_GAPS = (*ELSEWHERE, "restrictToMyDrive")


class Since(Args, kw_only=True):
    page_token: int
    page_size: Annotated[int, Meta(ge=1, le=1000)] = 100
    include_removed: bool = True
    spaces: str = "drive"


class Watching(Args, kw_only=True):
    id: str
    type: str = ""
    address: str = ""
    token: str | None = None
    expiration: int | None = None
    resource_id: str = ""


def _next(ctx: Context) -> int:
    return len(ctx[Change]) + 1


@api.read("drive.changes.getStartPageToken", gaps=_GAPS)
def start(ctx: Context, args: Args) -> Json:
    shown = {"kind": "drive#startPageToken", "startPageToken": str(_next(ctx))}
    return views.only(shown, views.mask_of(args.fields or "*"))


@api.read("drive.changes.list", gaps=_GAPS)
def list_changes(ctx: Context, args: Since) -> Json:
    """Each file is listed once, as it is now, at the place of its last change."""

    def now(change: Change) -> File | None:
        file = ctx[File].get(change.file)
        return file if file and access.rank(ctx, file, ctx.user) else None

    def is_listed(change: Change) -> object:
        return ctx[Change].ids(change.file)[-1] == change.id and (args.include_removed or now(change))

    def show(change: Change) -> Json:
        shown: Json = {"kind": "drive#change", "changeType": "file", "type": "file", "fileId": change.file}
        shown |= {"time": iso(change.at_us, "milliseconds"), "removed": not (file := now(change))}
        inner = mask.get("changes", {}).get("file", {})
        return shown | {"file": views.files(ctx, [file], inner)[0]} if file else shown

    if args.spaces != "drive":
        raise Gap("other `spaces`")
    if not 1 <= args.page_token <= _next(ctx):
        raise invalid()
    usual = f"changes(kind,changeType,type,fileId,time,removed,file({views.USUAL_FILE}))"
    mask = views.mask_of(args.fields or f"kind,nextPageToken,newStartPageToken,{usual}")
    changes, more = scan(ctx[Change], change_key(args.page_token - 1), args.page_size, is_listed)
    shown = {
        "kind": "drive#changeList",
        "nextPageToken": str(int(changes[-1].id.partition("-")[2]) + 1) if more else None,
        "newStartPageToken": None if more else str(_next(ctx)),
        "changes": list(map(show, changes)),
    }
    return views.only(shown, mask)


@api.write("drive.changes.watch", gaps=_GAPS)
def watch(ctx: Context, args: Watching) -> Json:
    """Notifications go to the agent, whatever the `address`."""
    now, old = ctx.step.now, ctx[Channel].get(args.id)
    if not re.fullmatch(r"[A-Za-z0-9_+/=-]{1,64}", args.id) or not re.fullmatch(
        r"[ -~]{0,256}", args.token or ""
    ):
        raise invalid("Channel id or token is not valid.", "channelIdInvalid")
    if old and now < old.until_us:
        raise invalid(f"Channel id {args.id} not unique", "channelIdNotUnique")
    if args.type not in ("web_hook", "webhook") or not args.address.startswith("https://"):
        raise invalid("WebHook callback must be HTTPS.", "push.webhookUrlNotHttps")
    until_us = min(args.expiration * 1000, now + 7 * 24 * HOUR) if args.expiration else now + HOUR
    if until_us <= now:
        raise invalid("Invalid ttl value for channel.", "pushInvalidTtl")
    ctx.step.put(Channel(id=args.id, token=args.token, until_us=until_us), incidental=True)
    shown = {
        "kind": "api#channel",
        "id": args.id,
        "resourceId": RESOURCE,
        "resourceUri": f"{ctx.twin.origin}/drive/v3/changes",
        "token": args.token,
        "expiration": str(until_us // 1000),
    }
    return views.only(shown, views.mask_of(args.fields or "*"))


@api.write("drive.channels.stop")
def stop(ctx: Context, args: Watching) -> None:
    channel = ctx[Channel].get(args.id)
    if channel is None or channel.until_us <= ctx.step.now or args.resource_id != RESOURCE:
        raise not_found("Channel", args.id)
    ctx.step.put(replace(channel, until_us=ctx.step.now), incidental=True)
