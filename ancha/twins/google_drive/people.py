"""How people and rules use Drive, and how a seed becomes files."""

from collections.abc import Sequence

from msgspec.structs import replace

from ancha.kernel.records import Message, Record
from ancha.twins.google_drive import access, shapes, store
from ancha.twins.google_drive.api import api
from ancha.twins.google_drive.records import FOLDER, NATIVE, Disclosure, File, Role, User
from ancha.twins.google_drive.sharing import grant
from ancha.twins.kit.accounts import Member, assign_accounts
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.mail import usual_address
from ancha.twins.kit.operations import Context
from ancha.twins.kit.readers import Readers


class Viewers(Readers):
    opened_by = ()  # sharing makes a new disclosure

    def can_read(self, ctx: Context, message: Message) -> bool:
        return ctx.user in ctx[Disclosure][message.id].readers

    def as_message(self, record: Record) -> Message | None:
        if not isinstance(record, Disclosure):
            return None
        return Message(
            id=record.id, place=record.file, author=record.author, text=record.text, at_us=record.at_us
        )


def _new_file(ctx: Context, given: shapes.FileSeed | shapes.Upload, parent: File | None) -> File:
    kind = given.type if "/" in given.type else NATIVE + given.type
    file = replace(store.blank(ctx, given.name, kind, parent), ref=given.ref)
    return file if kind == FOLDER else store.filled(ctx, file, given.text.encode())


def _named(ctx: Context, ref: str, role: Role) -> File:
    return access.find(ctx, ctx.named(File, ref).id, role)


@api.action
def upload(ctx: Context, action: shapes.Upload) -> None:
    store.save(ctx, _new_file(ctx, action, store.folder(ctx, ctx.named(File, action.folder).id)))


@api.action
def edit(ctx: Context, action: shapes.Edit) -> None:
    if (file := _named(ctx, action.file, "writer")).mime_type == FOLDER:
        raise ApiError("a folder has no content")
    store.save(ctx, store.filled(ctx, file, action.text.encode()))


@api.action
def share(ctx: Context, action: shapes.Share) -> None:
    file = _named(ctx, action.file, "writer")
    grant(ctx, file, access.for_user(file, ctx.named(User, action.to), action.role))


@api.action
def trash(ctx: Context, action: shapes.Trash) -> None:
    store.save(ctx, replace(_named(ctx, action.file, "owner"), explicitly_trashed=True))


def plant(ctx: Context, seed: shapes.DriveSeed, cast: Sequence[Member]) -> None:
    def create(member: Member) -> User:
        return store.new_user(
            ctx, member.name, usual_address(member, ctx[User].first), external=member.external
        )

    step, start = ctx.step, ctx.step.now
    for user in seed.users:
        store.new_user(ctx, user.name, user.email.lower(), external=user.external, ref=user.ref)
    bot = assign_accounts(step, User, seed.bot, cast, create).id
    root = step.put(replace(store.blank(ctx.as_user(bot), "My Drive", FOLDER, None), is_root=True))
    for given in seed.files:
        step.now, owner = start + given.at, ctx.named(User, given.owner).id
        parent = ctx.named(File, given.parent) if given.parent else root if owner == bot else None
        file = _new_file(ctx.as_user(owner), given, parent)
        file = replace(file, description=given.description, starred=given.starred)
        step.put(replace(file, explicitly_trashed=given.trashed, trashed=given.trashed or file.trashed))
        for one in given.shared:
            if not one.user:
                step.put(access.for_all(file, one.domain and one.domain.lower(), one.role, bool(one.domain)))
            elif (reader := ctx.named(User, one.user)).id != owner:
                step.put(access.for_user(file, reader, one.role))
    step.now = start
