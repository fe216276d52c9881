"""Mail on its way: its scans on the simulated clock, how it is shown, and the webhooks that tell of it."""

from typing import get_args

from msgspec.structs import replace

from ancha.kernel.events import AGENT, WORLD
from ancha.kernel.step import Step
from ancha.spec.times import DAY, MINUTE, SECOND
from ancha.twins.kit.operations import Context
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.lob.api import Json, lob_id, stamp
from ancha.twins.lob.book import show_address, version_of
from ancha.twins.lob.records import Address, Letter, Piece, Postcard, Status

SECRET = "lob webhooks"

_WAY: tuple[Status, ...] = get_args(Status)[:-1]


def _day_us(piece: Piece, day: int) -> int:
    return piece.send_us + day * DAY * (2 if piece.mail_type == "usps_standard" else 1)


def next_scan(piece: Piece) -> tuple[Status, int] | None:
    """One a day from its send date, or every other day for standard mail."""
    if piece.cancelled or piece.status not in _WAY[:-1]:
        return None
    day = _WAY.index(piece.status) + 1
    return "returned_to_sender" if day > 3 and not piece.deliverable else _WAY[day], _day_us(piece, day)


def note_scan(ctx: Context, piece: Piece, status: Status) -> Piece:
    tracking = (*piece.tracking, (lob_id(ctx, "evnt"), status, ctx.step.now))
    piece = ctx.step.put(replace(piece, status=status, tracking=tracking, updated_us=ctx.step.now))
    announce(ctx, piece, f"certified.{status}" if getattr(piece, "extra_service", None) else status)
    return piece


def set_timer(ctx: Context, piece: Piece) -> None:
    if (due := next_scan(piece)) is None:
        ctx.step.cancel(piece.id)
        return
    twin = ctx.twin

    def arrive(step: Step) -> None:
        then = Context(twin, step, "")
        set_timer(then, note_scan(then, piece, due[0]))

    ctx.step.schedule(piece.id, due[1], arrive, actor=WORLD, purpose="transit")


def _scans(piece: Piece, type: str) -> list[Json]:
    return [
        {"id": id, "object": "tracking_event", "type": type}
        | {"name": status.replace("_", " ").title().replace(" For ", " for ").replace(" To ", " to ")}
        | dict.fromkeys(("time", "date_created", "date_modified"), stamp(at_us))
        for id, status, at_us in piece.tracking
    ]


def show(ctx: Context, piece: Piece) -> Json:
    noun, expires_s = type(piece).__name__.lower(), (piece.at_us + 30 * DAY) // SECOND
    shown: Json = {
        "id": piece.id,
        "object": noun,
        **{
            name: getattr(piece, name)
            for name in ("description", "metadata", "merge_variables", "mail_type", "use_type")
        },
        "to": show_address(ctx, ctx[Address][piece.to]),
        "url": f"https://lob-assets.com/{noun}s/{piece.id}.pdf?version=v1&expires={expires_s}&signature=0",
        "carrier": "USPS",
        "status": "rendered",
        "thumbnails": [],
        "tracking_events": _scans(piece, "certified" if getattr(piece, "extra_service", None) else "normal"),
        "send_date": stamp(piece.send_us),
        "expected_delivery_date": stamp(_day_us(piece, 5))[:10],
        "date_created": stamp(piece.at_us),
        "date_modified": stamp(piece.updated_us),
    }
    if piece.sender:
        shown["from"] = show_address(ctx, ctx[Address][piece.sender])
    if piece.cancelled:
        shown["deleted"] = True
    for side, id in zip(
        ("front_", "back_") if isinstance(piece, Postcard) else ("",), piece.templates, strict=True
    ):
        if id or side:
            shown |= {f"{side}template_id": id, f"{side}template_version_id": id and version_of(id)}
    own = (
        ("color", "double_sided", "address_placement", "extra_service")
        if isinstance(piece, Letter)
        else ("size",)
    )
    return (
        shown
        | {name: getattr(piece, name) for name in own}
        | ({"return_envelope": False} if noun == "letter" else {})
    )


class LobDelivery(Delivery):
    timeout_s = 5
    retry_after_us = tuple(MINUTE * 3**n for n in range(8))

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "Lob-Signature": hmac_hex(twin.secret(SECRET), b"%d.%b" % (now_s * 1000, body)),
            "Lob-Signature-Timestamp": str(now_s * 1000),
        }


def announce(ctx: Context, piece: Piece, what: str) -> None:
    def build() -> list[Webhook]:
        id, noun = lob_id(ctx, "evt"), piece.kind.removeprefix("lob.")
        type = {
            "id": f"{noun}.{what}",
            "enabled_for_test": what in ("created", "deleted"),
            "resource": f"{noun}s",
            "object": "event_type",
        }
        event = {"id": id, "object": "event", "reference_id": piece.id, "date_created": stamp(ctx.step.now)}
        webhook = Webhook(
            tool="lob",
            type=f"{noun}.{what}",
            id=id,
            payload=event | {"event_type": type, "body": show(ctx, piece)},
            summary=f"The {noun} to {piece.to_name}: {what.replace('_', ' ')}",
            conversation=piece.id,
            addressed=ctx.step.actor != AGENT and piece.status in ("delivered", "returned_to_sender"),
        )
        return [webhook]

    ctx.announce(build)
