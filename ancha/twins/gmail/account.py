"""Operations on the mailbox as a whole: its profile, addresses, history and watch."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from ancha.spec.times import DAY
from ancha.twins.gmail import mailbox
from ancha.twins.gmail.api import Args, api, invalid, not_found
from ancha.twins.gmail.messages import MAX_PAGE, under
from ancha.twins.gmail.records import Change, History, Item, User, Watch
from ancha.twins.google_apis import Json
from ancha.twins.kit.caches import remembered
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import scan

WATCH_US = 7 * DAY

_LISTS = {
    "messageAdded": "messagesAdded",
    "messageDeleted": "messagesDeleted",
    "labelAdded": "labelsAdded",
    "labelRemoved": "labelsRemoved",
}


class Since(Args, kw_only=True):
    start_history_id: int | None = None
    history_types: tuple[Change, ...] = ()
    label_id: str | None = None
    max_results: Annotated[int, Meta(ge=0)] = 100
    page_token: int | Literal[""] = ""


class Watching(Args, kw_only=True):
    topic_name: str = ""
    label_ids: tuple[str, ...] = ()
    label_filter_behavior: Literal["include", "exclude", "INCLUDE", "EXCLUDE"] | None = None
    label_filter_action: Literal["include", "exclude", "INCLUDE", "EXCLUDE"] = "include"


class Alias(Args, kw_only=True):
    send_as_email: str


@api.read("gmail.users.getProfile")
def profile(ctx: Context, args: Args) -> Json:
    return {
        "emailAddress": mailbox.owner(ctx, args).email,
        "messagesTotal": len(ctx[Item]),
        "threadsTotal": remembered(ctx, "threads", [Item], lambda: len({one.thread_id for one in ctx[Item]})),
        "historyId": str(mailbox.history_id(ctx)),
    }


def _number(entry: History) -> str:
    return entry.id.partition("-")[2].lstrip("0")


def _show(entry: History) -> Json:
    message: Json = {"id": entry.item, "threadId": entry.thread_id}
    change: Json = {"message": message | ({"labelIds": entry.label_ids} if entry.label_ids else {})}
    change |= {"labelIds": entry.changed} if entry.changed else {}
    return {"id": _number(entry), "messages": [message], _LISTS[entry.change]: [change]}


@api.read("gmail.users.history.list")
def history(ctx: Context, args: Since) -> Json:
    def is_wanted(entry: History) -> bool:
        is_labelled = not args.label_id or args.label_id in (*entry.label_ids, *entry.changed)
        return is_labelled and (not args.history_types or entry.change in args.history_types)

    mailbox.owner(ctx, args)
    if args.start_history_id is None:
        raise invalid("Missing startHistoryId")
    if not mailbox.FIRST_HISTORY <= args.start_history_id <= mailbox.history_id(ctx):
        raise not_found()
    after = mailbox.history_key(args.page_token or args.start_history_id)
    entries, more = scan(ctx[History], after, min(args.max_results or 100, MAX_PAGE), is_wanted)
    shown = under("history", list(map(_show, entries))) | {"historyId": str(mailbox.history_id(ctx))}
    return shown | {"nextPageToken": _number(entries[-1])} if more else shown


@api.write("gmail.users.watch")
def watch(ctx: Context, args: Watching) -> Json:
    mailbox.owner(ctx, args)
    if not re.fullmatch(r"projects/[^/]+/topics/[^/]+", args.topic_name):
        raise invalid("Invalid topicName does not match projects/*/topics/*")
    mailbox.known_labels(ctx, args.label_ids)
    started = Watch(
        id=mailbox.WATCH,
        topic=args.topic_name,
        label_ids=args.label_ids,
        excludes=(args.label_filter_behavior or args.label_filter_action).lower() == "exclude",
        until_us=ctx.step.now + WATCH_US,
    )
    ctx.step.put(started, incidental=True)
    return {"historyId": str(mailbox.history_id(ctx)), "expiration": str(started.until_us // 1000)}


@api.write("gmail.users.stop")
def stop(ctx: Context, args: Args) -> None:
    mailbox.owner(ctx, args)
    ctx.step.put(Watch(id=mailbox.WATCH, until_us=0), incidental=True)


def _aliases(user: User) -> list[Json]:
    return [
        {"sendAsEmail": email, "displayName": user.name, "replyToAddress": "", "signature": ""}
        | (
            {"isPrimary": True, "isDefault": True}
            if email == user.email
            else {"isDefault": False, "treatAsAlias": True, "verificationStatus": "accepted"}
        )
        for email in (user.email, *user.other_emails)
    ]


@api.read("gmail.users.settings.sendAs.list")
def list_aliases(ctx: Context, args: Args) -> Json:
    return {"sendAs": _aliases(mailbox.owner(ctx, args))}


@api.read("gmail.users.settings.sendAs.get")
def get_alias(ctx: Context, args: Alias) -> Json:
    for alias in _aliases(mailbox.owner(ctx, args)):
        if alias["sendAsEmail"] == args.send_as_email.lower():
            return alias
    raise not_found()
