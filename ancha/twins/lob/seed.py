"""Plants a seed, and performs actions, through the same functions that serve calls."""

from collections.abc import Sequence
from html import escape

from msgspec.structs import replace

from ancha.kernel.core import Kernel
from ancha.spec.times import DAY
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.parties import plant_parties
from ancha.twins.lob import shapes
from ancha.twins.lob.api import api, lob_id
from ancha.twins.lob.book import NewAddress, NewTemplate, add_address, add_template
from ancha.twins.lob.pieces import NewLetter, letter_fields, send
from ancha.twins.lob.post import next_scan, note_scan, set_timer
from ancha.twins.lob.records import Address, Letter, Piece, Postcard, Settings, Status, User
from ancha.twins.lob.verifying import standard


def plant(ctx: Context, seed: shapes.LobSeed, cast: Sequence[Member]) -> None:
    step, start_us = ctx.step, ctx.step.now
    pieces: list[shapes.LetterSeed | shapes.PostcardSeed] = [*seed.letters, *seed.postcards]
    step.now += min((one.at for one in pieces), default=0) - DAY
    plant_parties(ctx, User, seed.users, seed.bot, cast)
    ctx = ctx.as_user("")
    step.put(Settings(id="account", strictness=seed.strictness, window_us=seed.cancellation_window))
    for one in (*seed.places, *(one for one in seed.addresses if one.deliverable)):
        place = standard(one.line1, one.line2, one.city, one.state, one.zip)
        step.put(replace(place, id=lob_id(ctx, "place"), user=one.user and ctx.named(User, one.user).id))
    for one in seed.addresses:
        lines = {f"address_{name}": getattr(one, name) for name in ("line1", "line2", "city", "state", "zip")}
        add_address(ctx, NewAddress(name=one.name, company=one.company, **lines), ref=one.ref)
    for template in seed.templates:
        add_template(ctx, NewTemplate(description=template.description, html=template.html), template.ref)
    for sent in sorted(pieces, key=lambda one: one.at):
        step.now = start_us + sent.at
        piece = _send(ctx, sent)
        while (due := next_scan(piece)) and due[1] <= start_us:
            step.now = due[1]
            piece = note_scan(ctx, piece, due[0])


def _send(ctx: Context, seed: shapes.LetterSeed | shapes.PostcardSeed) -> Piece:
    to, sender = (ctx.named(Address, ref).id for ref in (seed.to, seed.sender))
    html = escape(seed.text).replace("{", "&#123;")
    args = NewLetter(
        to=to, sender=sender, use_type="operational", description=seed.description, file=html, color=False
    )
    if isinstance(seed, shapes.LetterSeed):
        return send(ctx, Letter, args, [html], ref=seed.ref, **letter_fields(args))
    return send(ctx, Postcard, args, [html, "<p>"], ref=seed.ref, size="4x6")


def under_way(kernel: Kernel) -> list[Piece]:
    return [piece for piece in (*kernel[Letter], *kernel[Postcard]) if next_scan(piece)]


def _end(ctx: Context, action: shapes.OnPiece, status: Status) -> None:
    if not (pieces := [one for one in under_way(ctx.twin.kernel) if action.piece in (None, one.ref, one.id)]):
        raise ApiError("no such mail is on its way")
    set_timer(ctx, note_scan(ctx, max(reversed(pieces), key=lambda one: one.at_us), status))


@api.action
def deliver(ctx: Context, action: shapes.Deliver) -> None:
    _end(ctx, action, "delivered")


@api.action
def return_to_sender(ctx: Context, action: shapes.ReturnToSender) -> None:
    _end(ctx, action, "returned_to_sender")
