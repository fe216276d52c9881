"""Graph's dialect: its many spellings of an item's address, its errors and its notifications."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from msgspec.structs import replace

from ancha.spec.times import SECOND
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.credentials import OAuth, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.filing import content_for
from ancha.twins.kit.formats import iso, new_uuid
from ancha.twins.kit.operations import Context, NoArguments
from ancha.twins.kit.parties import plant_parties
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Request, encode_json
from ancha.twins.microsoft_word import TOOL, contents, finding, items, store  # noqa: F401  (they register)
from ancha.twins.microsoft_word.api import DRIVE_ID, Json, api
from ancha.twins.microsoft_word.records import Drive, User
from ancha.twins.microsoft_word.shapes import FileSeed, FolderSeed, WordSeed
from ancha.twins.microsoft_word.sharing import grant

TENANT_ID = "0a4c4a00-0000-4000-a000-000000000001"
_SUBSCRIPTION_ID = "0a4c4a00-0000-4000-a000-000000000002"
_ADDRESS = re.compile(
    r"/v1\.0/(?:(?:me/|users/(?P<user>[^/]+)/)?drive|drives/(?P<drive>[^/]+))"
    r"(?:/(?:root|items/(?P<item>[^/:]+))(?P<below>:/[^:]*)?:?|(?P<bare>))(?P<rest>/.*)?",
    re.S,
)
_CALLED = re.compile(r"/(?:microsoft\.graph\.)?(search|delta)\((?:(q|token)='(.*)')?\)", re.S)
_HEADERS = ("If-Match", "If-None-Match", "Content-Range", "Range")
_OPTIONS = ("select", "top", "orderby", "filter", "expand", "skiptoken", "format")


class Notifications(Delivery):
    """As for a subscription to the drive's root that never expires."""

    timeout_s = 10
    retry_after_us = tuple(seconds * SECOND for seconds in (10, 60, 600, 3600, 7200))

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {"Content-Type": "application/json"}

    def body(self, webhook: Webhook, now_s: int) -> bytes:
        about = {
            "subscriptionId": _SUBSCRIPTION_ID,
            "subscriptionExpirationDateTime": iso((now_s + 86_400) * SECOND),
            "clientState": "ancha",
            "tenantId": TENANT_ID,
        }
        return encode_json({"value": [about | webhook.payload]})


def _plant_entry(ctx: Context, seed: FolderSeed) -> None:
    store.make_way(ctx, seed.path)
    is_file = isinstance(seed, FileSeed)
    entry = store.TREE.at(ctx, seed.path) or store.blank(ctx, seed.path, is_folder=not is_file)
    for ref in (*seed.viewers, *seed.editors):
        grant(ctx, entry, "write" if ref in seed.editors else "read", email=ctx.named(User, ref).email)
    if seed.link:
        grant(ctx, entry, "read", scope=seed.link)
    entry = replace(entry, ref=seed.ref or entry.ref, locked_by=None)
    if not isinstance(seed, FileSeed):
        store.TREE.save(ctx, entry)
        return
    entry = store.write(ctx, entry, content_for(seed.path, seed.text))
    if seed.locked_by:
        ctx.step.put(replace(entry, locked_by=ctx.named(User, seed.locked_by).id))


class WordTwin(JsonTwin):
    tool = TOOL
    api = api
    conversations = store.READERS
    delivery = Notifications()
    reading_ops = ("search.query", "driveItem.preview")
    errors: ClassVar[Errors] = {
        "no_auth": (401, "InvalidAuthenticationToken", "Access token is empty."),
        "bad_auth": (401, "InvalidAuthenticationToken", "Access token validation failure."),
        "malformed": (400, "BadRequest", "{detail}"),
        "invalid": (400, "invalidRequest", "{detail}"),
        "too_large": (413, "invalidRequest", "{detail}"),
        "gap": (501, "notSupported", "Ancha's {title} twin does not implement {detail}."),
        "broken": (500, "generalException", "An unspecified error has occurred."),
        "rate_limit": (429, "activityLimitReached", "The request has been throttled"),
        "server_error": (500, "generalException", "An unspecified error has occurred."),
        "outage": (503, "serviceNotAvailable", "The service is not available."),
        "timeout": (504, "UnknownError", "Gateway Timeout"),
    }

    def plant(self, ctx: Context, seed: WordSeed, cast: Sequence[Member]) -> None:
        step, start = ctx.step, ctx.step.now
        bot = plant_parties(ctx, User, seed.users, seed.bot, cast, lambda: new_uuid(step, User.kind))
        entries = sorted((*seed.folders, *seed.files), key=lambda one: one.at)
        tenant, made_us = (
            bot.email.partition("@")[2].partition(".")[0],
            start + (entries[0].at if entries else 0),
        )
        step.put(Drive(id=DRIVE_ID, tenant=tenant, external_sharing=seed.external_sharing, at_us=made_us))
        for entry in entries:
            step.now = start + entry.at
            _plant_entry(ctx.as_user(ctx.named(User, entry.by).id if entry.by else bot.id), entry)
        step.now = start

    def connect(self) -> dict[str, str]:
        self.oauth = OAuth(self, "microsoft")
        return {
            "MS_GRAPH_URL": self.origin,
            "MS_GRAPH_TOKEN": self.oauth.access_token,
            "MS_GRAPH_DRIVE_ID": DRIVE_ID,
            "MS_GRAPH_LOGIN_URL": self.site("login.microsoftonline.com"),
            "MS_GRAPH_TENANT_ID": TENANT_ID,
            "MS_GRAPH_CLIENT_ID": self.oauth.client_id,
            "MS_GRAPH_CLIENT_SECRET": self.oauth.client_secret,
        }

    def host_values(self) -> Mapping[str, Sequence[str]]:
        return {"tenant": [drive.tenant for drive in self.kernel[Drive]]}

    def _spelled_out(self, path: str) -> tuple[str, str, str] | None:
        """The drive, the item and the rest of an address. The item is empty if it is the drive's own."""
        if not (found := _ADDRESS.fullmatch(path)):
            return None
        if found["user"] and found["user"].lower() not in (self.bot, self.kernel[User][self.bot].email):
            return None
        rest = (found["rest"] or "").removesuffix("/")
        if found["bare"] is not None and not _CALLED.fullmatch(rest):
            return found["drive"] or DRIVE_ID, "", rest
        return (
            found["drive"] or DRIVE_ID,
            (found["item"] or "root") + (f"{found['below']}:" if found["below"] else ""),
            rest,
        )

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        if not (parts := self._spelled_out(request.path)):
            return super().route(request)
        drive, item, rest = parts
        given = {"item_id": item} if item else {}
        if called := _CALLED.fullmatch(rest):
            rest = f"/{called[1]}"
            given |= {called[2]: called[3].replace("''", "'")} if called[2] else {}
        rest = rest.replace("/microsoft.graph.", "/")
        found = self._router.match(request.method, f"/v1.0/drives/{drive}{item and '/items/_'}{rest}")
        return found and (found[0], found[1] | given)

    def credential(self, request: Request, args: Json) -> str | None:
        if request.path.startswith("/login/"):
            return self.oauth.credential(request, args)
        return bearer(request)

    def adapt(self, request: Request, call: Call) -> None:
        if parts := self._spelled_out(request.path):  # so that one pattern in a check covers every spelling
            drive, item, rest = parts
            call.path = f"/v1.0/drives/{drive}{item and '/items/'}{item}{rest}"
        call.args |= {name: request.headers[name] for name in _HEADERS if name in request.headers}
        for name in list(call.args) if request.query else ():
            if (option := name.lower().removeprefix("$")) in _OPTIONS:
                call.args[option if option == "format" else f"${option}"] = call.args.pop(name)

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        if call.op == "token" and trouble in ("no_auth", "bad_auth"):
            return ApiError("invalid_client", 401, message="AADSTS7000215: Invalid client secret provided.")
        return super().refusal(trouble, call)

    def error_body(self, error: ApiError) -> object:
        if error.code == "invalid_client":
            return {"error": error.code, "error_description": error.message}
        inner = {"date": iso(self.kernel.clock.now, zone="")}
        return {"error": {"code": error.code, "message": error.message, "innerError": inner}}


api.batches["batch"] = None
api.public |= {"download", "monitor", "uploadSession.put", "uploadSession.get", "uploadSession.delete"}


@api.read("token")
def token(ctx: Context, args: NoArguments) -> Json:
    assert isinstance(ctx.twin, WordTwin)
    return ctx.twin.oauth.grant()
