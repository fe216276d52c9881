"""Downloads, uploads and versions, and what people do to documents."""

import re
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct, field
from msgspec.structs import replace

from ancha.spec.times import DAY
from ancha.twins.kit.docx import append_to_docx, read_docx
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.filing import content_for
from ancha.twins.kit.formats import iso, new_uuid
from ancha.twins.kit.opening import words_in
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import BadCursor, from_cursor
from ancha.twins.kit.wire import Reply, Upload, json_reply
from ancha.twins.microsoft_word import shapes, store, views
from ancha.twins.microsoft_word.api import UNHONOURED, Json, OnItem, api, invalid, not_found
from ancha.twins.microsoft_word.records import Conflict, File, Session, Version
from ancha.twins.microsoft_word.store import TREE


class Download(OnItem, kw_only=True):
    if_none_match: str | None = field(default=None, name="If-None-Match")


class Fetch(Struct):
    tempauth: str


class Content(OnItem, kw_only=True):
    body: Upload


class Uploadable(Struct):
    conflict: Conflict | None = field(default=None, name="@microsoft.graph.conflictBehavior")


class NewSession(OnItem, kw_only=True):
    item: Uploadable | None = None


class OnSession(Struct, kw_only=True):
    session_id: str


class Fragment(OnSession, kw_only=True):
    body: Upload
    range: str = field(default="", name="Content-Range")


class Versions(OnItem, kw_only=True):
    top: int = field(default=2**31, name="$top")


class OnVersion(OnItem, kw_only=True):
    version_id: str


def _file(ctx: Context, args: OnItem) -> File:
    if (file := store.item(ctx, args)).is_folder:
        raise not_found()
    return file


def _redirect(ctx: Context, file: File, number: int) -> Reply:
    return Reply(b"", 302, "text/plain", {"Location": views.download_url(ctx, file, number)})


@api.read("driveItem.download", gaps=["format"])
def download(ctx: Context, args: Download) -> Reply:
    file = _file(ctx, args)
    is_held = args.if_none_match in (store.etag(file), store.ctag(file))
    return Reply(b"", 304, "text/plain") if is_held else _redirect(ctx, file, file.version)


@api.read("download", gaps=["Range"])
def fetch(ctx: Context, args: Fetch) -> Reply:
    try:
        id, until_us = from_cursor(args.tempauth).split(" ")
        version = ctx[Version].get(id) if ctx.step.now <= int(until_us) else None
    except (BadCursor, ValueError):
        version = None
    if version is None:
        raise ApiError("unauthenticated", 401, message="The access token has expired, or is not valid.")
    if (file := ctx[File][version.file]).deleted:
        raise not_found()
    return Reply(ctx.blobs[version.blob], 200, views.mime_type(file))


@api.opens_links
def behind_link(ctx: Context, link: str) -> str | None:
    with suppress(BadCursor, IndexError):
        id = from_cursor(unquote(link.split("/download.aspx?tempauth=")[1].partition("&")[0])).split(" ")[0]
        if version := ctx[Version].get(id):
            return words_in(ctx.blobs[version.blob])
    return None


def _saved(ctx: Context, file: File) -> Reply:
    return json_reply(views.drive_item(ctx, file), 201 if file.version == 1 else 200)


@api.write("driveItem.upload", raw=True)
def upload(ctx: Context, args: Content) -> Reply:
    path = store.path_of(ctx, args)
    store.require_match(TREE.at(ctx, path), args.if_match)
    return _saved(ctx, store.put(ctx, path, ctx.blobs[args.body.blob], args.conflict or "replace"))


def _progress(session: Session) -> Json:
    return {"expirationDateTime": iso(session.expires_us), "nextExpectedRanges": [f"{session.received}-"]}


@api.write("driveItem.createUploadSession", gaps=["deferCommit"])
def create_session(ctx: Context, args: NewSession) -> Json:
    path, conflict = store.path_of(ctx, args), (args.item and args.item.conflict) or args.conflict
    store.require_match(old := TREE.at(ctx, path), args.if_match)
    store.make_way(ctx, path)
    if old and conflict == "fail":
        raise store.taken()
    id = new_uuid(ctx.step, Session.kind)
    session = Session(id=id, path=path, conflict=conflict or "replace", expires_us=ctx.step.now + DAY)
    ctx.step.put(session, incidental=True)
    return _progress(session) | {"uploadUrl": f"{views.site(ctx)}/_api/v2.0/uploadSession/{id}"}


def _session(ctx: Context, args: OnSession) -> Session:
    if (session := ctx[Session].get(args.session_id)) is None or ctx.step.now > session.expires_us:
        raise not_found()
    return session


@api.write("uploadSession.put", raw=True)
def put_fragment(ctx: Context, args: Fragment) -> Reply:
    session = _session(ctx, args)
    found = re.fullmatch(r"bytes ([0-9]{1,15})-([0-9]{1,15})/([0-9]{1,15})", args.range)
    first, last, total = map(int, found.groups()) if found else (0, 0, 0)
    if not first <= last < total or last - first + 1 != args.body.size or session.total not in (None, total):
        raise invalid("The Content-Range header is missing, or does not match the fragment or the file.")
    if first != session.received:
        raise ApiError(
            "invalidRange", 416, message="The fragment does not follow the data that was received."
        )
    session = replace(session, parts=(*session.parts, args.body.blob), received=last + 1, total=total)
    if session.received < total:
        return json_reply(_progress(ctx.step.put(session, incidental=True)), 202)
    ctx.step.delete(session, incidental=True)
    content = b"".join(ctx.blobs[part] for part in session.parts)
    return _saved(ctx, store.put(ctx, session.path, content, session.conflict))


@api.read("uploadSession.get")
def get_session(ctx: Context, args: OnSession) -> Json:
    return _progress(_session(ctx, args))


@api.write("uploadSession.delete")
def cancel_session(ctx: Context, args: OnSession) -> None:
    ctx.step.delete(_session(ctx, args), incidental=True)


def _shown(ctx: Context, version: Version) -> Json:
    return {
        "id": f"{version.number}.0",
        "size": version.size,
        "lastModifiedBy": views.identity(ctx, version.by),
        "lastModifiedDateTime": iso(version.at_us),
        "@microsoft.graph.downloadUrl": views.download_url(ctx, ctx[File][version.file], version.number),
    }


def _version(ctx: Context, args: OnVersion) -> tuple[File, Version]:
    file = _file(ctx, args)
    number = f"{file.version}.0" if args.version_id == "current" else args.version_id
    if (version := ctx[Version].get(f"{file.id}/{number}")) is None:
        raise not_found()
    return file, version


@api.read("version.list", gaps=UNHONOURED)
def list_versions(ctx: Context, args: Versions) -> Json:
    if args.top < (file := _file(ctx, args)).version:
        raise Gap("a second page")
    versions = sorted(ctx[Version].find(file.id), key=lambda one: -one.number)
    return {"value": [args.only(_shown(ctx, one)) for one in versions]}


@api.read("version.get")
def get_version(ctx: Context, args: OnVersion) -> Json:
    return args.only(_shown(ctx, _version(ctx, args)[1]))


@api.read("version.download", gaps=["format"])
def download_version(ctx: Context, args: OnVersion) -> Reply:
    file, version = _version(ctx, args)
    if version.number == file.version:
        raise invalid("You cannot get the content of the current version.")
    return _redirect(ctx, file, version.number)


@api.write("version.restore")
def restore_version(ctx: Context, args: OnVersion) -> None:
    file, version = _version(ctx, args)
    if version.number == file.version:
        raise invalid("You cannot restore the current version.")
    store.write(ctx, file, ctx.blobs[version.blob])


def _acted_on(ctx: Context, action: shapes.OnFile) -> File:
    if (file := ctx.named(File, action.file)).deleted or file.is_folder:
        raise ApiError(f"{file.path} is deleted, or a folder")
    return file


@api.action
def save(ctx: Context, action: shapes.Save) -> None:
    store.put(ctx, action.path, content_for(action.path, action.text), "replace")


@api.action
def append(ctx: Context, action: shapes.Append) -> None:
    content = ctx.blobs[(file := _acted_on(ctx, action)).blob]
    if read_docx(content) is None:
        raise ApiError(f"Word cannot open {file.path}")
    store.write(ctx, file, append_to_docx(content, action.text))


@api.action
def open_file(ctx: Context, action: shapes.Open) -> None:
    ctx.step.put(replace(_acted_on(ctx, action), locked_by=ctx.user))


@api.action
def close_file(ctx: Context, action: shapes.Close) -> None:
    ctx.step.put(replace(_acted_on(ctx, action), locked_by=None))
