"""Operations on messages and threads."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ancha.spec.calls import Part
from ancha.twins.gmail import mailbox, post, views
from ancha.twins.gmail.api import Args, One, api, invalid, not_found
from ancha.twins.gmail.records import Draft, Item, Label, Message
from ancha.twins.gmail.search import Query
from ancha.twins.google_apis import Json
from ancha.twins.kit.caches import remembered, selected_ids
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.mail import Mail, address_of
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import BadCursor, page
from ancha.twins.kit.twin import Twin

MAX_PAGE = MAX_RECIPIENTS = 500
MAX_IDS = 1000
CLASSIFYING = ("classificationLabelValues", "addClassificationLabels", "removeClassificationLabelIds")


class Listing(Args, kw_only=True):
    q: str = ""
    label_ids: tuple[str, ...] = ()
    include_spam_trash: bool = False
    max_results: Annotated[int, Meta(ge=0)] = 100
    page_token: str | None = None


class Reading(One, kw_only=True):
    format: views.Format = "full"
    metadata_headers: tuple[str, ...] = ()


class Sending(Args, kw_only=True):
    mail: Mail | None = None  # what `raw` or the upload held
    thread_id: str | None = None
    upload_type: str = ""


class Labelling(Args, kw_only=True):
    id: str = ""
    ids: Annotated[tuple[str, ...], Meta(max_length=MAX_IDS)] = ()
    add_label_ids: list[str] | None = None
    remove_label_ids: list[str] | None = None


class Attached(One, kw_only=True):
    message_id: str


def listed(ctx: Context, args: Listing, *, by_thread: bool = False) -> tuple[list[Item], Json]:
    """One page, newest first, and the rest of its reply. A thread is listed by its newest match."""
    mailbox.owner(ctx, args)
    mailbox.known_labels(ctx, args.label_ids)
    query, wanted = Query(ctx, args.q), set(args.label_ids)
    hidden = set() if args.include_spam_trash or query.looks_everywhere else {"SPAM", "TRASH"} - wanted

    def fits(item: Item) -> object:
        is_labelled = wanted.issubset(item.label_ids) and hidden.isdisjoint(item.label_ids)
        return is_labelled and (query.test is None or query.test(item))

    def newest() -> list[str]:
        return sorted({item.thread_id: item.id for item in ctx[Item].pick(found)}.values())

    now = ctx.step.now if "_than:" in args.q.lower() else 0
    key = args.q, args.label_ids, args.include_spam_trash, now
    found = selected_ids(ctx, key, Item, fits, Label, Draft)
    ids = remembered(ctx, key, [Item, Label, Draft], newest) if by_thread else found
    try:
        shown, token = page(ids, args.page_token, min(args.max_results or 100, MAX_PAGE), backwards=True)
    except BadCursor:
        raise invalid("Invalid pageToken") from None
    return ctx[Item].pick(shown), ({"nextPageToken": token} if token else {}) | {
        "resultSizeEstimate": len(ids)
    }


def under(name: str, found: list[Json]) -> Json:
    """Google leaves an empty list out."""
    return {name: found} if found else {}


@api.read("gmail.users.messages.list")
def list_messages(ctx: Context, args: Listing) -> Json:
    items, rest = listed(ctx, args)
    return under("messages", [{"id": item.id, "threadId": item.thread_id} for item in items]) | rest


@api.read("gmail.users.messages.get")
def get_message(ctx: Context, args: Reading) -> Json:
    return views.show(ctx, mailbox.find(ctx, args, args.id), args.format, args.metadata_headers)


@api.read("gmail.users.messages.attachments.get")
def get_attachment(ctx: Context, args: Attached) -> Json:
    for file in mailbox.content_of(ctx, mailbox.find(ctx, args, args.message_id)).mail.attachments:
        if file.blob == args.id:
            return {"size": file.size, "data": views.encoded(ctx.blobs[file.blob])}
    raise invalid("Invalid attachment token")


def composed(ctx: Context, args: Sending) -> tuple[Mail, str]:
    """The mail as Gmail would keep it, and the thread of the mailbox that it joins, if any."""
    me = mailbox.owner(ctx, args)
    if args.upload_type == "resumable":
        raise Gap("a resumable upload")
    if (mail := args.mail) is None:
        raise invalid("'raw' RFC822 payload message string or uploading message via /upload/* URL required")
    if address_of(mail.sender) not in (me.email, *me.other_emails):
        mail = replace(mail, sender=post.written(me))
    for name, people in (("To", mail.to), ("Cc", mail.cc), ("Bcc", mail.bcc)):
        if not all(map(address_of, people)):
            raise invalid(f"Invalid {name} header")
    if not args.thread_id:
        return mail, ""
    thread = thread_of(ctx, args, args.thread_id)
    places = {message.place for item in thread if (message := ctx[Message].get(item.id))}
    parent = post.parent_of(ctx, mail)
    return mail, args.thread_id if parent and parent.place in places else ""


def dispatch(ctx: Context, mail: Mail, thread_id: str) -> Json:
    if not (count := len(mail.to) + len(mail.cc) + len(mail.bcc)):
        raise invalid("Recipient address required")
    if count > MAX_RECIPIENTS:
        raise invalid("Too many recipients")
    return views.brief(ctx[Item][post.send(ctx, mail, thread_id=thread_id).id])


@api.write("gmail.users.messages.send", gaps=CLASSIFYING)
def send_message(ctx: Context, args: Sending) -> Json:
    return dispatch(ctx, *composed(ctx, args))


def _relabel(ctx: Context, items: list[Item], more: Sequence[str], less: Sequence[str]) -> list[Json]:
    since = mailbox.history_id(ctx)
    less = [*less, "INBOX"] if "TRASH" in more or "SPAM" in more else less
    changed = [views.brief(mailbox.relabel(ctx, item, more, less)) for item in items]
    mailbox.push(ctx, since)
    return changed


def _modify(ctx: Context, items: list[Item], args: Labelling) -> list[Json]:
    more, less = args.add_label_ids or [], args.remove_label_ids or []
    if not (more or less):
        raise invalid("No label add or removes specified")
    mailbox.known_labels(ctx, more + less)
    if fixed := [id for id in more + less if id in ("SENT", "DRAFT", "CHAT")]:
        raise invalid(f"Invalid label: {fixed[0]}")
    if set(more) & set(less):
        raise invalid("Cannot both add and remove the same label")
    return _relabel(ctx, items, more, less)


def erase(ctx: Context, items: list[Item]) -> None:
    """Whoever was sent it still has it."""
    since = mailbox.history_id(ctx)
    for item in items:
        mailbox.remove(ctx, item)
        if item.draft:
            ctx.step.delete(ctx[Draft][item.draft])
    mailbox.push(ctx, since)


def _several(ctx: Context, args: Labelling) -> list[Item]:
    mailbox.owner(ctx, args)
    if not args.ids:
        raise invalid("No message ids specified")
    items = [ctx[Item].get(id) for id in dict.fromkeys(args.ids)]
    for number, item in enumerate(items):
        if item is None:
            ctx.note_failure("notFound", number)
    return [item for item in items if item]


@api.batch("gmail.users.messages.batchModify", "gmail.users.messages.batchDelete")
def each_message(twin: Twin, args: Labelling, path: str) -> list[Part]:
    start, _, action = path.rpartition("/")
    verb, name, end = ("DELETE", "delete", "") if action == "batchDelete" else ("POST", "modify", "/modify")
    return [
        Part(f"gmail.users.messages.{name}", verb, f"{start}/{id}{end}") for id in dict.fromkeys(args.ids)
    ]


@api.write("gmail.users.messages.modify", gaps=CLASSIFYING)
def modify_message(ctx: Context, args: Labelling) -> Json:
    return _modify(ctx, [mailbox.find(ctx, args, args.id)], args)[0]


@api.write("gmail.users.messages.batchModify", gaps=CLASSIFYING)
def modify_messages(ctx: Context, args: Labelling) -> None:
    _modify(ctx, _several(ctx, args), args)


@api.write("gmail.users.messages.trash")
def trash_message(ctx: Context, args: One) -> Json:
    return _relabel(ctx, [mailbox.find(ctx, args, args.id)], ["TRASH"], [])[0]


@api.write("gmail.users.messages.untrash")
def untrash_message(ctx: Context, args: One) -> Json:
    return _relabel(ctx, [mailbox.find(ctx, args, args.id)], [], ["TRASH"])[0]


@api.write("gmail.users.messages.delete")
def delete_message(ctx: Context, args: One) -> None:
    erase(ctx, [mailbox.find(ctx, args, args.id)])


@api.write("gmail.users.messages.batchDelete")
def delete_messages(ctx: Context, args: Labelling) -> None:
    erase(ctx, _several(ctx, args))


def thread_of(ctx: Context, args: Args, id: str) -> list[Item]:
    mailbox.owner(ctx, args)
    if not (items := ctx[Item].find(("thread", id))):
        raise not_found()
    return items


@api.read("gmail.users.threads.list")
def list_threads(ctx: Context, args: Listing) -> Json:
    def show(id: str) -> Json:
        items = ctx[Item].find(("thread", id))
        snippet = views.snippet(mailbox.content_of(ctx, items[-1]).mail)
        return {"id": id, "snippet": snippet, "historyId": str(max(item.history_id for item in items))}

    items, rest = listed(ctx, args, by_thread=True)
    return under("threads", [show(item.thread_id) for item in items]) | rest


@api.read("gmail.users.threads.get")
def get_thread(ctx: Context, args: Reading) -> Json:
    if args.format == "raw":
        raise invalid("Invalid value at 'format', \"raw\"")
    items = thread_of(ctx, args, args.id)
    shown = [views.show(ctx, item, args.format, args.metadata_headers) for item in items]
    return {"id": args.id, "historyId": str(max(item.history_id for item in items)), "messages": shown}


@api.write("gmail.users.threads.modify")
def modify_thread(ctx: Context, args: Labelling) -> Json:
    return {"id": args.id, "messages": _modify(ctx, thread_of(ctx, args, args.id), args)}


@api.write("gmail.users.threads.trash")
def trash_thread(ctx: Context, args: One) -> Json:
    return {"id": args.id, "messages": _relabel(ctx, thread_of(ctx, args, args.id), ["TRASH"], [])}


@api.write("gmail.users.threads.untrash")
def untrash_thread(ctx: Context, args: One) -> Json:
    return {"id": args.id, "messages": _relabel(ctx, thread_of(ctx, args, args.id), [], ["TRASH"])}


@api.write("gmail.users.threads.delete")
def delete_thread(ctx: Context, args: One) -> None:
    erase(ctx, thread_of(ctx, args, args.id))
