"""What whoever holds a presigned URL can read."""

import re
from contextlib import suppress
from urllib.parse import parse_qs, unquote

from ancha.twins.amazon_s3 import store
from ancha.twins.amazon_s3.api import api
from ancha.twins.amazon_s3.records import Bucket, Object
from ancha.twins.kit.conversations import UNREAD
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.opening import words_in
from ancha.twins.kit.operations import Context

_PRESIGNED = re.compile(r"https?://([^/]+)/([^?]*)\?((?:.*&)?(?:X-Amz-)?Signature=.*)")
_MOST_READ = 2**22


@api.opens_links
def opened(ctx: Context, link: str) -> str | None:
    """The signature is taken on trust, since a replay has other keys."""
    if not (found := _PRESIGNED.fullmatch(link)):
        return None
    host, path, query = found[1], unquote(found[2]), parse_qs(found[3])
    bucket, key = next((one for one in ctx[Bucket] if host.startswith(f"{one.id}.")), None), path
    if bucket is None:
        name, _, key = path.partition("/")
        bucket = ctx[Bucket].get(name)
    if bucket and not key:
        prefix = query.get("prefix", [""])[0]
        return "\n".join(one.key for one in ctx[Object].find(bucket.id) if one.key.startswith(prefix))
    with suppress(ApiError):
        if bucket and (stored := store.find(ctx, bucket, key, query.get("versionId", [None])[0])):
            words = words_in(store.read(ctx, stored, 0, _MOST_READ), stored.content_type)
            return "\n".join((words, *stored.metadata.values(), UNREAD * (stored.size > _MOST_READ)))
    return None
