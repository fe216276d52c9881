"""Writing, finding and deleting objects, with the rules of versioning."""

from codecs import getincrementaldecoder
from collections.abc import Mapping
from hashlib import md5
from typing import Any, get_args
from urllib.parse import parse_qsl

from msgspec import Struct
from msgspec.structs import asdict, replace

from ancha.kernel.blobs import Blobs
from ancha.kernel.events import AGENT
from ancha.twins.amazon_s3.api import checked_tags, refuse
from ancha.twins.amazon_s3.events import notify
from ancha.twins.amazon_s3.records import Bucket, Object, Piece, StorageClass, Stored, Version
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import new_id
from ancha.twins.kit.operations import Context

MAX_TEXT = 2**20
META = "x-amz-meta-"
SERVED_WITH = frozenset(
    (
        *("cache-control", "content-disposition", "content-encoding", "content-language", "expires"),
        *("x-amz-website-redirect-location", "x-amz-server-side-encryption"),
        *("x-amz-server-side-encryption-aws-kms-key-id", "x-amz-server-side-encryption-bucket-key-enabled"),
    )
)

_INLINE = 2**14  # shorter text lives only in the log, which spares a file
_CLASSES = frozenset(get_args(StorageClass))


class Body(Struct):
    """Bytes that came with a call."""

    size: int
    md5: str
    text: str = ""
    blob: str = ""


def body_of(content: bytes, blobs: Blobs) -> dict[str, Any]:
    """A `Body`, as a call's argument."""
    body = {"size": len(content), "md5": md5(content, usedforsecurity=False).hexdigest()}
    if len(content) <= _INLINE and b"\0" not in content:
        try:
            return body | {"text": content.decode()}
        except UnicodeError:
            pass
    return body | {"blob": blobs.put(content)} | blobs.masked(content)


def content_fields(ctx: Context, body: Body) -> dict[str, Any]:
    if not body.blob:
        return {"size": body.size, "etag": body.md5, "text": body.text}
    return pieces_fields(ctx, (Piece(body.blob, body.size),)) | {"etag": body.md5}


def pieces_fields(ctx: Context, pieces: tuple[Piece, ...]) -> dict[str, Any]:
    size, head = sum(piece.size for piece in pieces), ctx.blobs[pieces[0].blob][:MAX_TEXT]
    coding = "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    text = getincrementaldecoder(coding)(errors="replace").decode(head)
    text = "" if "\0" in text else text
    return {"size": size, "pieces": pieces, "text": text, "truncated": bool(text) and size > MAX_TEXT}


def read(ctx: Context, stored: Stored, start: int, end: int) -> bytes:
    """It opens only the pieces that hold the range."""
    if not stored.pieces:
        return stored.text.encode()[start:end]
    found, at = [], 0
    for piece in stored.pieces:
        if at < end and start < at + piece.size:
            found.append(ctx.blobs[piece.blob][max(start - at, 0) : end - at])
        at += piece.size
    return b"".join(found)


def refuse_acls(headers: Mapping[str, str]) -> None:
    """New buckets have ACLs disabled."""
    if headers.get("x-amz-acl", "private") not in ("private", "bucket-owner-full-control") or any(
        name.startswith("x-amz-grant-") for name in headers
    ):
        raise refuse("AccessControlListNotSupported")


def description(ctx: Context, bucket: Bucket, key: str, headers: Mapping[str, str]) -> dict[str, Any]:
    """The fields of `Described`, from a request's headers."""
    if len(key.encode()) > 1024:
        raise refuse("KeyTooLongError")
    fields: dict[str, Any] = {"bucket": bucket.id, "bucket_name": bucket.id, "key": key}
    fields |= {"at_us": ctx.step.now, "by_agent": ctx.step.actor == AGENT, "metadata": {}, "headers": {}}
    for name, value in headers.items():
        if name == "content-type":
            fields["content_type"] = value
        elif name.startswith(META):
            fields["metadata"][name[len(META) :]] = value
        elif name in SERVED_WITH:
            fields["headers"][name] = value
        elif name == "x-amz-tagging":
            fields["tags"] = checked_tags(parse_qsl(value, keep_blank_values=True), 10)
        elif name == "x-amz-storage-class":
            if value not in _CLASSES:
                raise refuse("InvalidStorageClass")
            fields["storage_class"] = value
        elif name.startswith("x-amz-object-lock-"):
            raise refuse("InvalidRequest", "Bucket is missing Object Lock Configuration")
        elif name.startswith(("x-amz-acl", "x-amz-grant-")):
            refuse_acls(headers)
    if fields["metadata"] and len("".join(map("".join, fields["metadata"].items())).encode()) > 2048:
        raise refuse("MetadataTooLarge")
    return fields


def matches(condition: str, stored: Stored) -> bool:
    return any(tag.strip().strip('"') in ("*", stored.etag) for tag in condition.split(","))


def require_unchanged(ctx: Context, bucket: Bucket, key: str, headers: Mapping[str, str]) -> None:
    """The conditions of a write."""
    if (wanted := headers.get("if-match")) and not matches(wanted, find(ctx, bucket, key, None)):
        raise refuse("PreconditionFailed", Condition="If-Match")
    if (unwanted := headers.get("if-none-match")) is not None:
        if unwanted != "*":
            raise Gap("an `If-None-Match` other than `*`")
        if ctx[Object].get(f"{bucket.id}/{key}"):
            raise refuse("PreconditionFailed", Condition="If-None-Match")


def history(ctx: Context, bucket: Bucket, key: str) -> list[Version]:
    """Oldest first."""
    return ctx[Version].find(("key", bucket.id, key))


def version_header(bucket: Bucket, stored: Stored) -> dict[str, str]:
    return {} if bucket.versioning == "off" else {"x-amz-version-id": stored.version}


def find(ctx: Context, bucket: Bucket, key: str, version: str | None) -> Stored:
    if (current := ctx[Object].get(f"{bucket.id}/{key}")) and version in (None, current.version):
        return current
    versions = history(ctx, bucket, key)
    if version is None:
        raise refuse("NoSuchKey", headers={"x-amz-delete-marker": "true"} if versions else None, Key=key)
    if (found := next((one for one in versions if one.version == version), None)) is None:
        raise refuse("NoSuchVersion", Key=key, VersionId=version)
    if found.delete_marker:
        raise refuse("MethodNotAllowed", headers={"x-amz-delete-marker": "true"})
    return found


def keep_version(ctx: Context, bucket: Bucket, fields: dict[str, Any]) -> Version:
    """Without versioning enabled, a key has one version called "null", which each write replaces."""
    id = version = new_id(ctx.step, Version.kind, 32)
    if bucket.versioning != "enabled":
        version = "null"
        for old in history(ctx, bucket, fields["key"]):
            if old.version == "null":
                ctx.step.delete(old, incidental=True)
    own: dict[str, Any] = {"id": id, "ref": None, "version": version}
    return ctx.step.put(Version(**fields | own), incidental=True)


def write(ctx: Context, bucket: Bucket, fields: dict[str, Any], how: str, ref: str | None = None) -> Object:
    version = "null" if bucket.versioning == "off" else keep_version(ctx, bucket, fields).version
    old = ctx[Object].get(id := f"{bucket.id}/{fields['key']}")
    new = ctx.step.put(Object(id=id, ref=ref or (old.ref if old else None), version=version, **fields))
    notify(ctx, bucket, new, f"ObjectCreated:{how}")
    return new


def retag(ctx: Context, bucket: Bucket, stored: Stored, tags: dict[str, str]) -> None:
    if isinstance(stored, Object):
        ctx.step.put(replace(stored, tags=tags))
    for one in history(ctx, bucket, stored.key):
        if one.version == stored.version:
            ctx.step.put(replace(one, tags=tags), incidental=isinstance(stored, Object))


def delete(ctx: Context, bucket: Bucket, key: str, version: str | None) -> Version | None:
    """Returns the delete marker that it made, or the version that it removed."""
    current = ctx[Object].get(f"{bucket.id}/{key}")
    if bucket.versioning == "off":
        if current and version in (None, "null"):
            ctx.step.delete(current)
            notify(ctx, bucket, current, "ObjectRemoved:Delete")
        return None
    if version is None:
        marker = keep_version(ctx, bucket, description(ctx, bucket, key, {}) | {"delete_marker": True})
        if current:
            ctx.step.delete(current)
        notify(ctx, bucket, marker, "ObjectRemoved:DeleteMarkerCreated")
        return marker
    versions = history(ctx, bucket, key)
    if (gone := next((one for one in versions if one.version == version), None)) is None:
        return None
    ctx.step.delete(gone)
    notify(ctx, bucket, gone, "ObjectRemoved:Delete")
    if gone is versions[-1]:
        if len(versions) > 1 and not versions[-2].delete_marker:
            fields: dict[str, Any] = asdict(versions[-2])
            fields |= {"id": f"{bucket.id}/{key}", "ref": current and current.ref}
            del fields["delete_marker"]
            ctx.step.put(Object(**fields))
        elif current:
            ctx.step.delete(current)
    return gone
