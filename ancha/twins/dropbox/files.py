"""Reading, moving, deleting and restoring files and folders."""

from contextlib import suppress
from itertools import takewhile
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from ancha.spec.times import HOUR
from ancha.twins.dropbox import shapes, store, views
from ancha.twins.dropbox.api import (
    Choice,
    Json,
    OnPath,
    Rev,
    WritePath,
    api,
    from_cursor,
    refuse,
    tag_of,
    to_cursor,
)
from ancha.twins.dropbox.records import File, Revision
from ancha.twins.dropbox.store import TREE
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.filing import is_within
from ancha.twins.kit.formats import iso
from ancha.twins.kit.opening import words_in
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply

UNSHOWN = ("include_property_groups", "include_restorable_info")


class Asking(OnPath, kw_only=True):
    include_deleted: bool = False
    include_has_explicit_shared_members: bool = False


class Download(OnPath, kw_only=True):
    rev: Rev | None = None


class NewFolder(Struct):
    path: WritePath
    autorename: bool = False


class Deleting(Struct):
    path: WritePath
    parent_rev: Rev | None = None


class Relocation(Struct):
    from_path: WritePath
    to_path: WritePath
    autorename: bool = False


class Revisions(Struct):
    path: WritePath
    mode: Choice | None = None
    limit: Annotated[int, Meta(ge=1, le=100)] = 10
    before_rev: Rev | None = None


class Restoring(Struct):
    path: WritePath
    rev: Rev


class Temporary(Struct, array_like=True):
    rev: str
    until_us: int


class Opening(Struct):
    link: str


def _last_at(ctx: Context, path: str) -> File | None:
    """What is at a path, or else the last thing that was."""
    revisions = ctx[Revision].find(path.lower())
    earlier = ctx[File].find(("was", path.lower())) + [ctx[File][one.file] for one in revisions[-1:]]
    return TREE.at(ctx, path) or (earlier[-1] if earlier else None)


@api.read("files/get_metadata", gaps=UNSHOWN)
def get_metadata(ctx: Context, args: Asking) -> Json:
    if args.include_deleted and not TREE.at(ctx, args.path) and _last_at(ctx, args.path):
        return views.deleted(args.path)
    entry = store.look_up(ctx, args.path)
    return views.tagged(ctx, entry, with_members=args.include_has_explicit_shared_members)


@api.read("files/download", gaps=["Range"])
def download(ctx: Context, args: Download) -> Reply:
    file = store.file_at(ctx, f"rev:{args.rev}" if args.rev else args.path)
    return views.download(ctx, file, views.metadata(ctx, file))


@api.read("files/get_temporary_link")
def get_temporary_link(ctx: Context, args: OnPath) -> Json:
    file = store.file_at(ctx, args.path)
    link = to_cursor(Temporary(file.rev, ctx.step.now + 4 * HOUR))
    site = ctx.twin.site("dl.dropboxusercontent.com")
    return {"metadata": views.metadata(ctx, file), "link": f"{site}/apitl/1/{link}"}


@api.read("temporary_link", gaps=["Range"])
def open_temporary_link(ctx: Context, args: Opening) -> Reply:
    link = from_cursor(args.link, Temporary)
    if ctx.step.now > link.until_us:
        raise ApiError("expired", 410, message="This link has expired.")
    return views.download(ctx, store.file_at(ctx, f"rev:{link.rev}"))


@api.opens_links
def behind_link(ctx: Context, link: str) -> str | None:
    with suppress(ApiError, IndexError):
        file = store.file_at(ctx, f"rev:{from_cursor(link.split('/apitl/1/')[1], Temporary).rev}")
        return words_in(ctx.blobs[file.blob])
    return None


def _vacant(ctx: Context, path: str, error: str, autorename: bool, is_folder: bool) -> str:
    store.prepare(ctx, path, error)
    if (taken := TREE.at(ctx, path)) and not autorename:
        raise refuse(f"{error}/conflict/{'folder' if taken.is_folder else 'file'}")
    return TREE.free(ctx, path, " ({})".format, is_folder=is_folder) if taken else path


@api.write("files/create_folder_v2")
def create_folder(ctx: Context, args: NewFolder) -> Json:
    path = _vacant(
        ctx, store.plain_path(ctx, args.path, "path", "malformed_path"), "path", args.autorename, True
    )
    folder = TREE.save(ctx, store.blank(ctx, path, is_folder=True))
    store.announce(ctx, "created", folder)
    return {"metadata": views.metadata(ctx, folder)}


@api.write("files/delete_v2")
def delete(ctx: Context, args: Deleting) -> Json:
    entry = store.look_up(ctx, args.path, "path_lookup")
    if store.is_read_only(ctx, entry.folder):
        raise refuse("path_write/no_write_permission")
    if args.parent_rev and args.parent_rev != entry.rev:
        raise refuse("path_lookup/not_file" if entry.is_folder else "path_write/conflict/file")
    shown = views.tagged(ctx, entry)
    store.delete(ctx, entry)
    store.announce(ctx, "deleted", entry)
    return {"metadata": shown}


def _ends(ctx: Context, args: Relocation) -> tuple[File, str]:
    entry = store.look_up(ctx, args.from_path, "from_lookup")
    path = store.plain_path(ctx, args.to_path, "to", "malformed_path")
    if entry.is_folder and is_within(path, entry.path):
        raise refuse("cant_move_folder_into_itself")
    return entry, _vacant(ctx, path, "to", args.autorename, entry.is_folder)


@api.write("files/move_v2")
def move(ctx: Context, args: Relocation) -> Json:
    entry, path = _ends(ctx, args)
    if store.is_read_only(ctx, entry.folder):
        raise refuse("from_write/no_write_permission")
    moving = TREE.walk(ctx, entry)
    if store.shared_folder(ctx, path) and any(one.shared_folder_id for one in moving):
        raise refuse("cant_nest_shared_folder")
    TREE.save(ctx, replace(entry, path=path))
    for one in moving:
        if not one.is_folder:
            store.revise(ctx, ctx[File][one.id])
    store.announce(ctx, "moved", ctx[File][entry.id])
    return {"metadata": views.tagged(ctx, ctx[File][entry.id])}


@api.write("files/copy_v2")
def copy(ctx: Context, args: Relocation) -> Json:
    entry, path = _ends(ctx, args)
    made = []
    for one in TREE.walk(ctx, entry):
        new = store.blank(ctx, path + one.path[len(entry.path) :], is_folder=one.is_folder)
        if one.is_folder:
            made.append(TREE.save(ctx, new))
        else:
            made.append(store.revise(ctx, replace(one, id=new.id, ref=None, path=new.path)))
    store.announce(ctx, "created", made[0])
    return {"metadata": views.tagged(ctx, made[0])}


@api.read("files/list_revisions", gaps=UNSHOWN)
def list_revisions(ctx: Context, args: Revisions) -> Json:
    known = ctx[File].get(args.path)
    path = known.path if known else store.plain_path(ctx, args.path, "path")
    if (file := known or _last_at(ctx, path)) is None or file.is_folder:
        raise refuse("path/not_file" if file else "path/not_found")
    by_id = tag_of(args.mode, "path", "id") == "id"
    ids = list(ctx[Revision].ids(file.id if by_id else path.lower()))
    if args.before_rev:
        if by_id or args.before_rev not in ids:
            raise refuse("before_rev_not_supported" if by_id else "invalid_before_rev")
        ids = list(takewhile(args.before_rev.__ne__, ids))
    newest = ctx[Revision].pick(ids[::-1][: args.limit])
    shown: Json = {
        "is_deleted": file.deleted or not (by_id or file.path.lower() == path.lower()),
        "entries": [views.metadata(ctx, store.as_of(ctx, one)) for one in newest],
        "has_more": len(ids) > args.limit,
    }
    return shown | ({"server_deleted": iso(file.modified_us)} if file.deleted else {})


@api.write("files/restore")
def restore(ctx: Context, args: Restoring) -> Json:
    path = store.plain_path(ctx, args.path, "path_lookup")
    if (revision := ctx[Revision].get(args.rev)) is None:
        raise refuse("invalid_revision")
    store.prepare(ctx, path, "path_write")
    if (file := TREE.at(ctx, path)) and file.is_folder:
        raise refuse("path_write/conflict/folder")
    if file is None:
        old = ctx[File][revision.file]
        file = replace(old, deleted=False, path=path) if old.deleted else store.blank(ctx, path)
    file = store.write(ctx, file, ctx.blobs[revision.blob], revision.client_modified_us)
    store.announce(ctx, "restored", file)
    return views.metadata(ctx, file)


@api.action
def person_deletes(ctx: Context, action: shapes.Delete) -> None:
    delete(ctx, Deleting(ctx.named(File, action.file).id))
