"""S3's dialect: operations chosen by the query, signed requests, and XML."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, ClassVar

from msgspec.structs import replace

from ancha.kernel.digest import new_secret
from ancha.twins.amazon_s3 import TOOL, bodies, buckets, links, listing, store  # noqa: F401  (operations)
from ancha.twins.amazon_s3.api import DECLARATION, ERRORS, XML, api, elements, parse_xml, refuse
from ancha.twins.amazon_s3.events import S3Delivery
from ancha.twins.amazon_s3.records import Bucket, Settings
from ancha.twins.amazon_s3.seed import plant
from ancha.twins.amazon_s3.shapes import S3Seed
from ancha.twins.amazon_s3.signatures import Signed, Verifier
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Gap, Trouble
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import MAX_BODY, Malformed, Reply, Request, parse_form

_VIRTUAL = re.compile(r"(.+?)\.(?:s3(?:\.[a-z0-9-]+)?\.amazonaws\.com|localhost)\.?(?::[0-9]+)?")
_COUNTS = re.compile(
    r"x-amz-(?!date|content-sha256|security-token|user-agent|trailer|decoded-|sdk-checksum).+|if-.+|range"
    r"|content-(type|disposition|encoding|language)|cache-control|expires"
)
_LACKING = re.compile(r".*encryption-customer-.*|x-amz-(write-offset-bytes|mfa|if-match-.*|bucket-namespace)")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_OVERRIDES = re.compile(r"response-(content-(type|disposition|encoding|language)|cache-control|expires)")
_INFLATED = ("gzip", "deflate", "br", "zstd")

api.public.add("PostObject")  # its signature is in a form that is never read, and it is a gap either way


@cache
def _choices() -> dict[tuple[str, int], list[tuple[frozenset[str], str]]]:
    """By verb and by how many of bucket and key the path has: each operation, the most demanding first."""
    choices: dict[tuple[str, int], list[tuple[frozenset[str], str]]] = {}
    for route, name in sorted(TOOL.routes.items(), key=lambda pair: -len(re.findall("[?&]", pair[0]))):
        start, _, keys = route.partition("?")
        needs = frozenset(filter(None, keys.split("&")))
        choices.setdefault((start.split()[0], start.count("{")), []).append((needs, name))
    return choices


@lru_cache(512)
def _choose(verb: str, depth: int, keys: frozenset[str]) -> str | None:
    return next((name for needs, name in _choices().get((verb, depth), ()) if needs <= keys), None)


@lru_cache(512)
def _counted(sent: tuple[str, ...]) -> list[str]:
    """The headers that mean something to S3. One client sends the same few again and again."""
    return [name for name in map(str.lower, sent) if _COUNTS.fullmatch(name)]


def _headers_in(query: dict[str, Any]) -> dict[str, str]:
    """Takes out those that a presigned URL carries."""
    headers = {
        name.lower(): str(query.pop(name))
        for name in list(query)
        if re.fullmatch(r"(?ai)x-amz-[\w.-]+", name) or _OVERRIDES.fullmatch(name)
    }
    if _CONTROL.search("".join(headers.values())):
        raise refuse("InvalidArgument", "A header's value must be text on one line")
    return headers


@lru_cache(64)
def _bucket_in(host: str) -> str | None:
    return found[1] if (found := _VIRTUAL.fullmatch(host.lower())) else None


class S3Twin(JsonTwin):
    tool, api = TOOL, api
    delivery = S3Delivery()
    errors: ClassVar[Errors] = {
        "no_auth": (403, "AccessDenied", "Access Denied"),
        "malformed": (400, "MalformedXML", "{detail}"),
        "invalid": (400, "InvalidArgument", "{detail}"),
        "too_large": (400, "MaxMessageLengthExceeded", "{detail}"),
        "gap": (501, "NotImplemented", "Ancha's S3 twin does not implement {detail}."),
        "broken": (500, "InternalError", "We encountered an internal error. Please try again."),
        "rate_limit": (503, "SlowDown", "Please reduce your request rate."),
        "server_error": (500, "InternalError", "We encountered an internal error. Please try again."),
        "outage": (503, "ServiceUnavailable", "Service is unable to handle request."),
        "timeout": (504, "GatewayTimeout", "The request timed out."),
    }

    def plant(self, ctx: Context, seed: S3Seed, cast: Sequence[Member]) -> None:
        plant(ctx, seed)

    def connect(self) -> dict[str, str]:
        self._verifier = Verifier(self.issue_token("AKIA", self.bot), new_secret(), self)
        return {
            "AWS_ENDPOINT_URL_S3": self.origin,
            "AWS_ACCESS_KEY_ID": self._verifier.key_id,
            "AWS_SECRET_ACCESS_KEY": self._verifier.secret,
            "AWS_SESSION_TOKEN": new_secret(),
            **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), self.kernel[Settings]["account"].region),
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), os.devnull),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        }

    def host_values(self) -> Mapping[str, Sequence[str]]:
        regions = {one.region for one in (*self.kernel[Settings], *self.kernel[Bucket])}
        return {"region": sorted({buckets.FIRST_REGION, *regions}), "bucket": self.kernel[Bucket].ids()}

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        bucket, _, key = request.path[1:].partition("/")
        keys = [pair.partition("=")[0] for pair in request.query.split("&")] if request.query else []
        keys += ["x-amz-copy-source"] * ("x-amz-copy-source" in request.headers)
        named = {"Bucket": bucket, "Key": key} if key else {"Bucket": bucket} if bucket else {}
        name = _choose(request.method, len(named), frozenset(keys))
        return (name, named) if name else None

    def receive(self, request: Request) -> Call:
        """Its own, since the signature covers the body, and decides how that is read."""
        signed_path = request.path
        if bucket := _bucket_in(request.headers.get("Host", "")):
            if request.named:
                signed_path = signed_path.removeprefix(f"/{bucket}")
            else:
                request = replace(request, path=f"/{bucket}{signed_path}")
        name, named = self.route(request) or (None, {})
        operation = api.operations.get(name or "")
        read = (
            operation.read
            if operation
            else request.method in ("GET", "HEAD") or name == "SelectObjectContent"
        )
        call = Call(TOOL.key, name, request.method, request.path, named, read, named=request.named)
        trouble: Trouble = "bad_auth"
        try:
            query = parse_form(request.query) if request.query else {}
            is_open = request.user or name in api.public
            signed = None if is_open else self._verifier.verify(request, signed_path, query)
            if operation is None:
                raise Gap(f"the operation {name}" if name else f"{request.method} {request.path}")
            trouble = "invalid"
            call.args = self._read(request, call, query, signed, operation.raw) | named
            call.user = self.bot
            if name in api.batches:
                call.parts = api.parts_of(self, call, call.args)
        except ApiError as error:
            is_unsigned = error.message == ERRORS["AccessDenied"][1]
            call.trouble, call.detail = (
                "no_auth" if is_unsigned else trouble,
                f"{error.code}: {error.message}",
            )
        except Gap as gap:
            call.trouble, call.detail = "gap", str(gap)
        except Malformed as error:
            call.trouble, call.detail = "malformed", str(error)
        return call

    def _read(
        self, request: Request, call: Call, query: dict[str, Any], signed: Signed | None, raw: bool
    ) -> dict[str, Any]:
        headers = _headers_in(query) if query else {}
        for name in _counted(tuple(request.headers)):
            headers[name] = request.headers[name]
        if headers and (lacking := next(filter(_LACKING.fullmatch, headers), None)):
            raise Gap(f"the header `{lacking}`")
        if request.body is None or (not raw and len(request.body) > MAX_BODY):
            raise Gap("a request of this size; use a multipart upload")
        if request.named and request.body and headers.get("content-encoding", "").lower() in _INFLATED:
            raise Gap("a compressed body at Amazon's own host names, unless it is `aws-chunked`")
        content = bodies.content_of(request.body, request.headers, headers, signed)
        algorithm, digest = bodies.claimed(headers) if headers else ("", "")
        # A completion's checksum is that of the whole object.
        if (
            algorithm
            and call.op != "CompleteMultipartUpload"
            and digest != bodies.checksum(algorithm, [content])
        ):
            raise refuse("BadDigest", f"The {algorithm} you specified did not match the calculated checksum.")
        if raw:
            return query | {"headers": headers, "body": store.body_of(content, self.blobs)}
        return query | (parse_xml(content) if content and not call.read else {}) | {"headers": headers}

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        code, _, message = (call.detail or "").partition(": ")
        return refuse(code, message) if code in ERRORS else super().refusal(trouble, call)

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {}

    def error_body(self, error: ApiError) -> str:
        fields = {"Code": error.code, "Message": error.message, **error.details.get("more", {})}
        return DECLARATION + elements({"Error": fields | {"RequestId": "0" * 16, "HostId": "ancha"}})

    def render_error(self, error: ApiError) -> Reply:
        return Reply(self.error_body(error).encode(), error.status, XML, error.details.get("headers"))
