"""What Google's JSON APIs share: one OAuth client, errors, `fields`, uploads and batches."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, ClassVar
from urllib.parse import unquote

from multidict import CIMultiDict

from ancha.twins.kit import wire
from ancha.twins.kit.credentials import OAuth, argument, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.fronts import Inside
from ancha.twins.kit.operations import Context, NoArguments
from ancha.twins.kit.queries import Scanner
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Malformed, Reply, Request

Json = dict[str, Any]
Mask = dict[str, "Mask"]  # an empty one keeps everything

MAX_BATCH = 100

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


class GoogleTwin(JsonTwin):
    errors: ClassVar[Errors] = {
        "no_auth": (401, "required", "Request is missing required authentication credential."),
        "bad_auth": (401, "authError", "Request had invalid authentication credentials."),
        "malformed": (400, "badRequest", "{detail}"),
        "invalid": (400, "invalid", "{detail}"),
        "too_large": (413, "uploadTooLarge", "{detail}"),
        "gap": (501, "notImplemented", "Ancha's {title} twin does not implement {detail}."),
        "broken": (500, "backendError", "Backend Error"),
        "rate_limit": (429, "rateLimitExceeded", "Rate Limit Exceeded"),
        "server_error": (500, "backendError", "Backend Error"),
        "outage": (503, "backendError", "The service is currently unavailable."),
        "timeout": (504, "backendError", "Deadline exceeded."),
    }

    oauth: OAuth

    def sign_in(self, prefix: str) -> dict[str, str]:
        """The variables of `connect`, whose names begin with `prefix`."""
        self.oauth = oauth = OAuth(self, "google", "ya29.")
        return {
            f"{prefix}_ACCESS_TOKEN": oauth.access_token,
            f"{prefix}_TOKEN_URI": self.site("oauth2.googleapis.com") + "/token",
            f"{prefix}_CLIENT_ID": oauth.client_id,
            f"{prefix}_CLIENT_SECRET": oauth.client_secret,
            f"{prefix}_REFRESH_TOKEN": oauth.refresh_token,
        }

    def credential(self, request: Request, args: Json) -> str | None:
        if request.path == "/token":
            return self.oauth.credential(request, args)
        in_query = [argument(args, name) for name in ("access_token", "oauth_token", "key")]
        return bearer(request) or in_query[0] or in_query[1]

    def receive(self, request: Request) -> Call:
        call = super().receive(request)
        if call.path == "/token" and str(call.args.get("grant_type")).endswith(":jwt-bearer"):
            call.trouble, call.detail, call.user = "gap", "signing in as a service account", None
        return call

    def error_body(self, error: ApiError) -> object:
        cause = {"message": error.message, "domain": "global", "reason": error.code}
        status = _STATUSES.get(error.status, "UNKNOWN")
        return {
            "error": {"code": error.status, "message": error.message, "errors": [cause], "status": status}
        }

    def finish(self, request: Request, reply: Reply) -> Reply:
        if request.path == "/token" and reply.status == 401:  # OAuth has a shape of its own
            return wire.json_reply({"error": "invalid_grant", "error_description": "Bad Request"}, 400)
        return reply

    def _arguments(self, request: Request, raw: bool) -> Json:
        """What is uploaded becomes `media`, beside its metadata."""
        query = self.parse_form(request.query) if request.path.startswith("/upload/") else {}
        starts_session = query.get("uploadType") == "resumable" and "upload_id" not in query
        if not request.path.startswith("/upload/") or starts_session:
            args = super()._arguments(request, raw)
            args.pop("media", None)
            return args
        if (content := request.body) is None:
            raise OverflowError(f"the request is larger than {wire.MAX_UPLOAD // 2**20} MiB")
        content_type = request.headers.get("Content-Type", "")
        if query.get("uploadType") == "multipart":
            if len(parts := list(_parts(content_type, content))) != 2:
                raise Malformed("A multipart upload has two parts: metadata, then media.")
            query |= self.json_arguments(wire.parse_json(parts[0][1]))
            content_type, content = parts[1][0].get("Content-Type", ""), parts[1][1]
        return query | self.media(content, content_type.partition(";")[0].strip())

    def media(self, content: bytes, content_type: str) -> Json:
        return {"media": wire.upload(content, self.blobs) | {"type": content_type}}


def token(ctx: Context, args: NoArguments) -> Json:
    assert isinstance(ctx.twin, GoogleTwin)
    return ctx.twin.oauth.grant(3599)


def read_mask(text: str) -> Mask:
    """Reads a `fields` parameter, such as `files(id,owners/emailAddress),nextPageToken`."""
    scanner = Scanner(text, lambda why: Malformed(f"Invalid field selection {text[:200]}"))

    def select(into: Mask) -> None:
        with scanner.deeper():
            name = scanner.need(r"([\w-]+|\*)", "a field")[1]
            is_whole, inner = into.get(name) == {}, into.setdefault(name, {})
            if scanner.take("[/.]"):
                select({} if is_whole else inner)
            elif scanner.take(r"\("):
                several({} if is_whole else inner)
                scanner.need(r"\)", "`)`")
            else:
                inner.clear()

    def several(into: Mask) -> None:
        select(into)
        while scanner.take(","):
            select(into)

    mask: Mask = {}
    several(mask)
    scanner.end()
    return mask


def masked(value: Any, mask: Mask) -> Any:
    if not mask or "*" in mask:
        return value
    if isinstance(value, list):
        return [masked(one, mask) for one in value]
    if isinstance(value, dict):
        return {name: masked(one, mask[name]) for name, one in value.items() if name in mask}
    return value


def _headed(part: bytes) -> tuple[CIMultiDict[str], bytes]:
    head, *rest = re.split(rb"(?:\A|\r?\n)\r?\n", part, maxsplit=1)
    lines = re.sub(r"\r?\n[ \t]", " ", head.decode(errors="replace")).splitlines()
    pairs = (line.partition(":") for line in lines)
    return CIMultiDict((name.strip(), value.strip()) for name, _, value in pairs), b"".join(rest)


def _parts(content_type: str, body: bytes) -> Iterator[tuple[CIMultiDict[str], bytes]]:
    """The standard library's parser is for mail, and would change the line ends in a file."""
    if not (found := re.search(r"""boundary=["']?([^"';]+)""", content_type)):
        raise Malformed("The multipart body has no boundary.")
    mark = b"--" + found[1].encode()
    newline = b"\r\n" if mark + b"\r\n" in body else b"\n"
    for part in (newline + body).split(newline + mark)[1:-1]:
        yield _headed(part.partition(newline)[2])


async def batch(inside: Inside, request: Request) -> Reply:
    """Each part is a call of its own."""
    twin, answers = inside.twin, []
    try:
        parts = list(_parts(request.headers.get("Content-Type", ""), request.body or b""))
        if not 0 < len(parts) <= MAX_BATCH:
            raise Malformed(f"A batch holds 1 to {MAX_BATCH} requests.")
    except Malformed as error:
        refused = Call(twin.tool.key, None, request.method, request.path, {}, True)
        refused.trouble, refused.detail = "malformed", str(error)
        return await inside.enter(refused)
    for outer, part in parts:
        line, _, rest = part.partition(b"\n")
        method, target, *_ = *line.decode(errors="replace").split(), "", ""
        path, _, query = re.sub(r"^https?://[^/]*", "", target).partition("?")
        headers, body = _headed(rest)
        headers.setdefault("Authorization", request.headers.get("Authorization", ""))
        inner = Request(method, unquote(path), query, headers, body.strip(), request.named)
        reply = twin.finish(inner, await inside.enter(twin.receive(inner)))
        head = (
            f"--batch_ancha\r\nContent-Type: application/http\r\n"
            f"Content-ID: <response-{outer.get('Content-ID', '').strip('<>')}>\r\n\r\n"
            f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}\r\n"
            f"Content-Type: {reply.content_type}\r\n\r\n"
        )
        answers.append(head.encode() + reply.body + b"\r\n")
    return Reply(b"".join(answers) + b"--batch_ancha--\r\n", 200, "multipart/mixed; boundary=batch_ancha")
