"""Sending, listing and cancelling letters and postcards."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import field
from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.kit.caches import Encoded
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.reading import unescaped
from ancha.twins.kit.wire import Upload
from ancha.twins.lob.api import ById, Json, Labelled, Listing, api, find, invalid, listing, lob_id, within
from ancha.twins.lob.book import NewAddress, add_address
from ancha.twins.lob.post import announce, set_timer, show
from ancha.twins.lob.records import Address, Letter, MailType, Piece, Postcard, Settings, Template, UseType
from ancha.twins.lob.verifying import look_up, standard

_REFUSED = {"relaxed": (), "normal": ("undeliverable",)}
_GAPS = ("qr_code", "billing_group_id", "fsc")


class NewPiece(Labelled, kw_only=True):
    to: str | NewAddress
    sender: str | NewAddress | None = field(name="from", default=None)
    use_type: UseType | None = None
    mail_type: MailType = "usps_first_class"
    merge_variables: Json | None = None
    send_date: str | None = None
    idempotency_key: str | None = None


class NewLetter(NewPiece):
    file: str | Upload
    color: bool
    double_sided: bool = True
    address_placement: Literal[
        "top_first_page", "insert_blank_page", "bottom_first_page_center", "bottom_first_page"
    ] = "top_first_page"
    extra_service: Literal["certified", "certified_return_receipt", "registered"] | None = None
    size: Literal["us_letter", "us_legal"] = "us_letter"


class NewPostcard(NewPiece):
    front: str | Upload
    back: str | Upload
    size: Literal["4x6", "6x9", "6x11"] = "4x6"


def _usable(ctx: Context, kind: Any, id: str) -> Any:
    if (record := find(ctx, kind, id)).deleted:
        find(ctx, kind, "")
    return record


def _address(ctx: Context, given: str | NewAddress) -> Address:
    address: Address = (
        _usable(ctx, Address, given) if isinstance(given, str) else add_address(ctx, given, saved=False)
    )
    return address


def _merge(html: str, variables: Json) -> str:
    def fill(found: re.Match[str]) -> str:
        if found[1].startswith(("#", "/", "^", "{")):
            raise Gap("a section or an unescaped variable in a template")
        if re.search(r"\s", found[1]):
            raise invalid("Merge variable names cannot contain whitespace.", "merge_variable_whitespace")
        value: Any = variables
        for name in found[1].split("."):
            if not isinstance(value, dict) or name not in value:
                raise invalid(f"The merge variable `{found[1][:80]}` is required.", "merge_variable_required")
            value = value[name]
        return "" if value is None else str(value).replace("&", "&amp;").replace("<", "&lt;")

    merged = re.sub(r"\{\{([^}]{1,200})\}\}", fill, html)
    parts = re.split(r"(?i)</?style\b[^<>]*>", merged)[::2]
    inline = re.sub(r"(?i)</?(?:b|i|u|em|strong|span)\b[^<>]*>", "", " ".join(parts))
    return " ".join(unescaped(re.sub(r"<[^<>]*>", " ", inline)).split())


def _content(ctx: Context, sides: Sequence[str | Upload], variables: Json) -> Json:
    texts, files, templates = [], [], list[str | None]()
    for side in sides:
        templates.append(side if isinstance(side, str) and side.startswith("tmpl_") else None)
        if isinstance(side, Upload):
            files.append(side.filename or "")
            if side.blob in ctx.blobs and (side.filename or "").lower().endswith((".html", ".htm")):
                texts.append(_merge(ctx.blobs[side.blob].decode(errors="replace"), variables))
        elif templates[-1]:
            texts.append(_merge(_usable(ctx, Template, side).html, variables))
        elif side.startswith(("http://", "https://")):
            files.append(side)
        elif not 0 < len(side) <= 10_000:
            raise invalid("HTML must be from 1 to 10000 characters long. Use a template or a file for more.")
        else:
            texts.append(_merge(side, variables))
    return {"text": "\n".join(texts), "files": tuple(files), "templates": tuple(templates)}


def send(
    ctx: Context, kind: type[Piece], args: NewPiece, sides: Sequence[str | Upload], **fields: Any
) -> Piece:
    now, settings = ctx.step.now, next(iter(ctx[Settings]))
    if args.use_type is None:
        raise invalid("use_type must be one of marketing or operational", "mail_use_type_can_not_be_null")
    send_us = parse_iso(args.send_date) if args.send_date else now + settings.window_us
    if send_us is None or (args.send_date and not now < send_us <= now + 180 * DAY):
        raise invalid("send_date must be an ISO 8601 time after now, and within 180 days")
    to = _address(ctx, args.to)
    verdict, place = look_up(ctx, standard(to.line1, to.line2, to.city, to.state, to.zip))
    if verdict != "deliverable" and verdict in _REFUSED.get(settings.strictness, [verdict]):
        message = "The to address does not meet your minimum deliverability strictness."
        raise invalid(message, "failed_deliverability_strictness")
    piece = kind(
        id=lob_id(ctx, "ltr" if kind is Letter else "psc"),
        to=to.id,
        sender=_address(ctx, args.sender).id if args.sender else None,
        recipient=place.user,
        to_name=to.label() or "",
        to_line1=to.line1,
        to_zip=to.zip,
        merge_variables=args.merge_variables,
        use_type=args.use_type,
        mail_type=args.mail_type,
        scheduled=bool(args.send_date),
        deliverable=verdict != "undeliverable",
        send_us=send_us,
        idempotency_key=args.idempotency_key,
        by=ctx.user,
        at_us=now,
        updated_us=now,
        **args.labels() | _content(ctx, sides, args.merge_variables or {}) | fields,
    )
    announce(ctx, ctx.step.put(piece), "created")
    return piece


def _create(
    ctx: Context, kind: type[Piece], args: NewPiece, sides: Sequence[str | Upload], **fields: Any
) -> Json:
    earlier = ctx[kind].find(("key", args.idempotency_key)) if args.idempotency_key else []
    if earlier and ctx.step.now < earlier[-1].at_us + DAY:
        return show(ctx, earlier[-1])
    set_timer(ctx, piece := send(ctx, kind, args, sides, **fields))
    return show(ctx, piece)


def letter_fields(args: NewLetter) -> Json:
    return {
        name: getattr(args, name) for name in ("color", "double_sided", "address_placement", "extra_service")
    }


@api.write(
    "letter_create",
    gaps=[*_GAPS, "cards", "buckslips", "return_envelope", "perforated_page", "custom_envelope"],
)
def create_letter(ctx: Context, args: NewLetter) -> Json:
    if args.extra_service == "registered" or args.size != "us_letter":
        raise Gap("a registered or legal-size letter")
    if not args.sender:
        raise invalid("from is required")
    if args.extra_service and args.mail_type == "usps_standard":
        raise invalid("extra_service is not available with usps_standard")
    return _create(ctx, Letter, args, [args.file], **letter_fields(args))


@api.write("postcard_create", gaps=_GAPS)
def create_postcard(ctx: Context, args: NewPostcard) -> Json:
    if args.size == "4x6" and args.mail_type == "usps_standard":
        raise invalid("usps_standard cannot be used with 4x6 postcards")
    return _create(ctx, Postcard, args, [args.front, args.back], size=args.size)


class Pieces(Listing):
    scheduled: bool | None = None
    mail_type: MailType | None = None
    color: bool | None = None
    size: list[str] | str | None = None
    send_date: dict[str, str] | None = None


def _serve(kind: type[Piece], noun: str, cancelling: str) -> None:
    shown = Encoded(show, Address)

    @api.read(f"{noun}_retrieve")
    def get(ctx: Context, args: ById) -> Json:
        return show(ctx, find(ctx, kind, args.id))

    @api.read(f"{noun}s_list", gaps=["sort_by", "campaign_id", "status"])
    def list_pieces(ctx: Context, args: Pieces) -> Json:
        is_in_time = within("send_date", args.send_date)
        asked = {
            name: value
            for name in ("scheduled", "mail_type", "color")
            if (value := getattr(args, name)) is not None
        }

        def keep(one: Piece) -> bool:
            fits = all(getattr(one, name, value) == value for name, value in asked.items())
            is_sized = not (args.size and isinstance(one, Postcard)) or getattr(one, "size", "") in (
                args.size or ""
            )
            return fits and is_sized and not one.cancelled and is_in_time(one.send_us)

        return listing(ctx, kind, f"{noun}s", args, shown, keep)

    @api.write(cancelling)
    def cancel(ctx: Context, args: ById) -> Json:
        if not (piece := find(ctx, kind, args.id)).cancelled:
            if ctx.step.now >= piece.send_us or piece.status != "queued":
                raise invalid(
                    f"The {noun} can no longer be deleted, as its send_date has passed.", "not_deletable"
                )
            set_timer(ctx, piece := ctx.step.put(replace(piece, cancelled=True, updated_us=ctx.step.now)))
            announce(ctx, piece, "deleted")
        return {"id": piece.id, "deleted": True}


_serve(Letter, "letter", "letter_cancel")
_serve(Postcard, "postcard", "postcard_delete")
