"""Operations that send, schedule and read emails."""

import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any, Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ancha.kernel.step import Step
from ancha.spec.calls import Part
from ancha.spec.times import DAY, HOUR, MINUTE, SECOND
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.mail import Attachment, Mail, address_of
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.wire import Upload, encode_json, parse_json
from ancha.twins.resend.api import Json, Paging, api, found, invalid, listing, stamp
from ancha.twins.resend.delivery import deliver, new_email, tell
from ancha.twins.resend.records import Domain, Email, UsedKey, User

MAX_RECIPIENTS, MAX_BATCH = 50, 100

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_SOON = re.compile(r"in ([0-9]{1,7}|an?) (sec(?:ond)?|min(?:ute)?|hour|day|week)s?")

People = str | list[str] | None


class File(Struct):
    content: Upload | None = None
    filename: str | None = None
    content_type: str | None = None
    path: str | None = None


class Tag(Struct):
    name: str
    value: str


class Sending(Struct, kw_only=True):
    sender: str | None = field(default=None, name="from")
    to: People = None
    cc: People = None
    bcc: People = None
    reply_to: People = None
    subject: str | None = None
    html: str | None = None
    text: str | None = None
    headers: dict[str, str] | None = None
    scheduled_at: str | None = None
    attachments: list[File] | None = None
    tags: list[Tag] | None = None
    template: Any = None
    topic_id: str | None = None
    key: str | None = field(default=None, name="Idempotency-Key")


class Batch(Struct, kw_only=True):
    emails: list[Json]
    validation: Literal["strict", "permissive"] = field(default="strict", name="x-batch-validation")
    key: str | None = field(default=None, name="Idempotency-Key")


class Picked(Struct, kw_only=True):
    email_id: str
    scheduled_at: str = ""


def _people(name: str, given: People) -> tuple[str, ...]:
    written = tuple(" ".join(one.split()) for one in ([given] if isinstance(given, str) else given or []))
    if given and not all(address_of(one).isascii() and address_of(one) for one in written):
        raise invalid(f"Invalid `{name}` field. Use `email@example.com` or `Name <email@example.com>`.")
    if len(written) > MAX_RECIPIENTS:
        raise invalid(f"The `{name}` field cannot have more than {MAX_RECIPIENTS} addresses.")
    return written if given else ()


def _attachment(ctx: Context, file: File) -> Attachment:
    from mimetypes import MimeTypes

    if file.path and not file.content:
        raise Gap("an attachment's `path`")
    if not file.content or file.content.blob not in ctx.blobs:
        raise invalid("Attachment must have either a `content` or `path`.", "invalid_attachment")
    # A new table, since the module's own depends on the machine.
    kind = file.content_type or MimeTypes().guess_type(file.filename or "")[0] or "application/octet-stream"
    return Attachment(file.filename or "", " ".join(kind.split()), file.content.blob, file.content.size)


def _check_sender(ctx: Context, mail: Mail) -> None:
    name, own = address_of(mail.sender).partition("@")[2], ctx[User][ctx.twin.bot].email
    if name == "resend.dev":
        others = (address_of(one) for one in mail.to + mail.cc + mail.bcc)
        if any(other != own and not other.endswith("@resend.dev") for other in others):
            message = f"You can only send testing emails to your own email address ({own})."
            raise ApiError("validation_error", 403, message=message)
    elif not ((domain := ctx[Domain].first(name)) and domain.verified):
        raise ApiError("validation_error", 403, message=f"The {name} domain is not verified.")


def _mail(ctx: Context, args: Sending) -> Mail:
    if args.template or args.topic_id:
        raise Gap("templates and topics")
    needed = {"`to`": args.to, "`from`": args.sender, "`subject`": args.subject}
    for name, value in (needed | {"`html` or `text`": args.html or args.text}).items():
        if not value:
            raise invalid(f"Missing {name} field.", "missing_required_field")
    if "\n" in (args.subject or ""):
        raise invalid("The `\\n` is not allowed in the `subject` field.")
    if not all(
        re.fullmatch(r"[\w-]{1,256}", one, re.A) for tag in args.tags or () for one in (tag.name, tag.value)
    ):
        raise invalid("Tags should only contain ASCII letters, numbers, underscores, or dashes.")
    if not all(re.fullmatch(r"[!-9;-~]+", name) for name in args.headers or ()):
        raise invalid("Invalid `headers` field.")
    headers = [(name, " ".join(value.split())) for name, value in (args.headers or {}).items()]
    if reply_to := _people("reply_to", args.reply_to):
        headers.insert(0, ("Reply-To", ", ".join(reply_to)))
    mail = Mail(
        sender=_people("from", args.sender)[0],
        by_agent=True,
        to=_people("to", args.to),
        cc=_people("cc", args.cc),
        bcc=_people("bcc", args.bcc),
        subject=args.subject or "",
        text=args.text or "",
        html=args.html or "",
        headers=tuple(headers),
        attachments=tuple(_attachment(ctx, file) for file in args.attachments or ()),
    )
    _check_sender(ctx, mail)
    return mail


def _schedule(ctx: Context, email: Email, when: str) -> None:
    def leave(step: Step) -> None:
        deliver(Context(twin, step, twin.bot), step[Email][email.id])

    twin, now = ctx.twin, ctx.step.now
    if soon := _SOON.fullmatch(when.strip().lower()):
        at_us = now + (int(soon[1]) if soon[1].isdigit() else 1) * _UNITS[soon[2][0]]
    elif (parsed := parse_iso(when)) is not None:
        at_us = parsed
    else:
        raise Gap("a `scheduled_at` that is neither ISO 8601 nor like `in 5 minutes`")
    if not now < at_us <= now + 30 * DAY:
        raise invalid("The `scheduled_at` field must be a future date, within 30 days.")
    tell(ctx, "scheduled", ctx.step.put(replace(email, scheduled_us=at_us)))
    ctx.step.schedule(f"resend {email.id}", at_us, leave)


def _accept(ctx: Context, args: Sending) -> Json:
    email = new_email(ctx, _mail(ctx, args), {tag.name: tag.value for tag in args.tags or ()})
    if args.scheduled_at:
        _schedule(ctx, email, args.scheduled_at)
    else:
        deliver(ctx, email)
    return {"id": email.id}


def _once(ctx: Context, args: Sending | Batch, work: Callable[[], Json]) -> Any:
    """https://resend.com/docs/dashboard/emails/idempotency-keys"""
    if args.key is None:
        return work()
    if not 1 <= len(args.key) <= 256:
        raise ApiError("invalid_idempotency_key", 400, message="The key must be between 1-256 chars.")
    id = f"{type(args).__name__} {args.key}"
    request = sha256(msgspec.json.encode(args, order="sorted")).hexdigest()
    if (used := ctx[UsedKey].get(id)) is None or used.at_us + DAY <= ctx.step.now:
        used = UsedKey(id=id, request=request, answer=encode_json(work()).decode(), at_us=ctx.step.now)
        ctx.step.put(used, incidental=True)
    elif used.request == request:
        ctx.note_failure("idempotent_replay")  # so that `called` counts the email once
    if used.request != request:
        message = "Same idempotency key used with a different request payload."
        raise ApiError("invalid_idempotent_request", 409, message=message)
    return parse_json(used.answer)


@api.write("emails/send")
def send(ctx: Context, args: Sending) -> Any:
    return _once(ctx, args, lambda: _accept(ctx, args))


@api.batch("emails/send-batch")
def sendings(twin: Twin, args: Batch, path: str) -> list[Part]:
    return [Part("emails/send", "POST", "/emails") for _ in args.emails]


@api.write("emails/send-batch")
def send_batch(ctx: Context, args: Batch) -> Any:
    def one(given: Json) -> Json:
        if given.get("attachments") or given.get("scheduled_at"):
            raise Gap("`attachments` and `scheduled_at` in a batch")
        try:
            return _accept(ctx, msgspec.convert(given, Sending))
        except msgspec.ValidationError as error:
            raise invalid(str(error)) from None

    def work() -> Json:
        sent, errors = [], []
        for index, given in enumerate(args.emails):
            try:
                sent.append(one(given))
            except ApiError as error:
                if args.validation == "strict":
                    raise
                errors.append({"index": index, "message": error.message})
                ctx.note_failure(error.code, index)
        return {"data": sent} | ({"errors": errors} if args.validation == "permissive" else {})

    if not 0 < len(args.emails) <= MAX_BATCH:
        raise invalid(f"A batch holds 1 to {MAX_BATCH} emails.")
    return _once(ctx, args, work)


def _show(email: Email) -> Json:
    mail = email.mail
    return {
        "id": email.id,
        "message_id": mail.header("Message-ID"),
        "to": mail.to,
        "from": mail.sender,
        "created_at": stamp(email.at_us),
        "subject": email.subject,
        "bcc": mail.bcc,
        "cc": mail.cc,
        "reply_to": [reply_to] if (reply_to := mail.header("Reply-To")) else [],
        "last_event": email.status,
        "scheduled_at": email.scheduled_us and stamp(email.scheduled_us),
    }


@api.read("emails/list")
def list_emails(ctx: Context, args: Paging) -> Json:
    return listing(ctx, Email, args, _show, usual=20)


@api.read("emails/get")
def get(ctx: Context, args: Picked) -> Json:
    email = found(ctx[Email].get(args.email_id), "Email")
    tags = [{"name": name, "value": value} for name, value in email.tags.items()]
    return {"object": "email", **_show(email), "html": email.mail.html, "text": email.mail.text, "tags": tags}


def _waiting(ctx: Context, args: Picked) -> Email:
    if (email := found(ctx[Email].get(args.email_id), "Email")).status != "scheduled":
        raise invalid("Email is not scheduled.")
    return email


@api.write("emails/update")
def update(ctx: Context, args: Picked) -> Json:
    email = _waiting(ctx, args)
    if not args.scheduled_at:
        raise invalid("Missing `scheduled_at` field.", "missing_required_field")
    _schedule(ctx, email, args.scheduled_at)
    return {"object": "email", "id": email.id}


@api.write("emails/cancel")
def cancel(ctx: Context, args: Picked) -> Json:
    email = ctx.step.put(replace(_waiting(ctx, args), status="canceled"))
    ctx.step.cancel(f"resend {email.id}")
    return {"object": "email", "id": email.id}
