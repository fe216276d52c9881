"""The seed, and what rules do."""

from base64 import b64decode
from functools import cache
from mimetypes import MimeTypes

from ancha.spec.times import DAY
from ancha.twins.amazon_s3 import shapes, store
from ancha.twins.amazon_s3.api import api
from ancha.twins.amazon_s3.records import Bucket, Settings
from ancha.twins.kit.operations import Context


@cache
def _types() -> dict[str, str]:
    """Python's own table, and not this machine's, so that a seed is the same everywhere."""
    return MimeTypes().types_map[True]


def _write(ctx: Context, bucket: Bucket, one: shapes.ObjectSeed) -> None:
    content = one.text.encode() if one.base64 is None else b64decode(one.base64)
    fields = store.description(ctx, bucket, one.key, {})
    fields |= store.content_fields(ctx, store.Body(**store.body_of(content, ctx.blobs)))
    fields |= {"metadata": one.metadata, "tags": one.tags, "storage_class": one.storage_class}
    if content_type := one.content_type or _types().get("." + one.key.rpartition(".")[2].lower()):
        fields["content_type"] = content_type
    store.write(ctx, bucket, fields, "Put", one.ref)


def plant(ctx: Context, seed: shapes.S3Seed) -> None:
    start = ctx.step.now
    ctx.step.put(Settings(id="account", region=seed.region))
    for given in seed.buckets:
        objects = sorted(given.objects, key=lambda one: one.at)
        bucket = Bucket(
            id=given.name,
            ref=given.ref,
            name=given.name,
            region=seed.region,
            versioning="enabled" if given.versioning else "off",
            read_only=given.read_only,
            created_us=start + (objects[0].at if objects else 0) - DAY,
        )
        ctx.step.put(bucket)
        for one in objects:
            ctx.step.now = start + one.at
            _write(ctx, bucket, one)


@api.action
def put(ctx: Context, action: shapes.Put) -> None:
    one = shapes.ObjectSeed(ref=action.ref, key=action.key, text=action.text)
    _write(ctx, ctx.named(Bucket, action.bucket), one)


@api.action
def delete(ctx: Context, action: shapes.Delete) -> None:
    store.delete(ctx, ctx.named(Bucket, action.bucket), action.key, None)
