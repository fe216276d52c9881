"""Salesforce's dialect: three ways to sign in, and errors that come as a list."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import urlencode

from msgspec.structs import replace

from ancha.kernel.records import Record
from ancha.twins.kit.credentials import OAuth, argument, bearer
from ancha.twins.kit.dialect import Errors, JsonTwin
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.operations import Context
from ancha.twins.kit.reading import unescaped
from ancha.twins.kit.showing import Shown, to_staff
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Reply, Request
from ancha.twins.salesforce import TOOL, composite, login, querying  # noqa: F401  (they register operations)
from ancha.twins.salesforce.api import ORG_ID, api, errors_of, plain_path
from ancha.twins.salesforce.records import Case, CaseComment, Contact, Org, User
from ancha.twins.salesforce.seed import plant

_SOAP = "/services/Soap/"
_SIGN_IN = re.compile(r"<(?:\w{1,20}:)?(username|password)>([^<]*)<")
_UNHONOURED = ("If-Match", "If-None-Match", "If-Modified-Since", "If-Unmodified-Since")
_UNEXPECTED = "An unexpected error occurred."


class SalesforceTwin(JsonTwin):
    tool, api = TOOL, api
    plant = staticmethod(plant)
    reading_ops = ("parameterizedSearch", "queryJob")
    errors: ClassVar[Errors] = {
        "no_auth": (401, "INVALID_SESSION_ID", "Session expired or invalid"),
        "bad_auth": (401, "INVALID_SESSION_ID", "Session expired or invalid"),
        "malformed": (400, "JSON_PARSER_ERROR", "{detail}"),
        "invalid": (400, "JSON_PARSER_ERROR", "{detail}"),
        "too_large": (413, "EXCEEDED_MAX_SIZE_REQUEST", "{detail}"),
        "gap": (501, "NOT_IMPLEMENTED", "Ancha's Salesforce twin does not implement {detail}."),
        "broken": (500, "UNKNOWN_EXCEPTION", _UNEXPECTED),
        "rate_limit": (403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded."),
        "server_error": (500, "UNKNOWN_EXCEPTION", _UNEXPECTED),
        "outage": (503, "SERVER_UNAVAILABLE", "Server temporarily unavailable."),
        "timeout": (504, "REQUEST_RUNNING_TOO_LONG", "Your request was running for too long."),
    }

    def connect(self) -> dict[str, str]:
        self.oauth = OAuth(self, "salesforce", f"{ORG_ID[:15]}!")
        return {
            "SALESFORCE_INSTANCE_URL": self.origin,
            "SALESFORCE_ACCESS_TOKEN": self.oauth.access_token,
            "SALESFORCE_LOGIN_URL": self.site("login.salesforce.com"),
            "SALESFORCE_USERNAME": self.kernel[User][self.bot].email,
            "SALESFORCE_PASSWORD": self.secret("salesforce password"),
            "SALESFORCE_SECURITY_TOKEN": self.secret("salesforce security"),
            "SALESFORCE_CLIENT_ID": self.oauth.client_id,
            "SALESFORCE_CLIENT_SECRET": self.oauth.client_secret,
            "SALESFORCE_REFRESH_TOKEN": self.oauth.refresh_token,
        }

    def host_values(self) -> Mapping[str, Sequence[str]]:
        return {"domain": [self.kernel[Org][ORG_ID].domain]}

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        return self._router.match(request.method, request.path.rstrip("/"))

    def receive(self, request: Request) -> Call:
        if request.path.startswith(_SOAP):  # of which only a login is read, as if it were a form
            fields = _SIGN_IN.findall((request.body or b"").decode(errors="replace"))
            form = urlencode({name: unescaped(value) for name, value in fields})
            request = replace(request, body=form.encode(), headers={})
        call = super().receive(request)
        if call.op == "token" and call.args.get("grant_type") not in login.GRANTS:
            call.trouble, call.user = None, self.bot  # the operation refuses it, or is a gap
        if call.user and "describe" not in (call.op or "") and any(map(request.headers.get, _UNHONOURED)):
            call.trouble, call.detail, call.user = "gap", "conditional requests", None
        return call

    def json_arguments(self, value: Any) -> dict[str, Any]:
        return {"body": value}

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        is_soap = request.path.startswith(_SOAP)
        if not (is_soap or request.path.startswith(("/services/oauth2/token", "/services/oauth2/revoke"))):
            return (
                argument(args, "oauth_token")
                or argument(args, "access_token")
                or bearer(request, "bearer", "oauth")
            )
        for name in ("body", "token"):
            args.pop(name, None)
        password, own = argument(args, "password"), self.secret("salesforce password")
        token = self.oauth.access_token if is_soap else self.oauth.credential(request, args)
        if not is_soap and args.get("grant_type") != "password":
            return token
        # A connected app may relax the rule on addresses, which is what the security token is for.
        passwords = [own + self.secret("salesforce security"), *([] if is_soap else [own])]
        is_ours = str(args.get("username")).lower() == self.kernel[User][self.bot].email
        return token if is_ours and password in passwords else "unknown"

    def adapt(self, request: Request, call: Call) -> None:
        call.spell(plain_path(self, call.path))
        for name in ("duplicates", "nested", "batch_size"):
            call.args.pop(name, None)
        if composite.allows_duplicates(request.headers.get("Sforce-Duplicate-Rule-Header", "")):
            call.args["duplicates"] = True
        if found := re.search(r"batchSize=([0-9]{1,9})", request.headers.get("Sforce-Query-Options", "")):
            call.args["batch_size"] = int(found[1])

    def refusal(self, trouble: Trouble | Failure, call: Call) -> ApiError:
        if trouble in ("no_auth", "bad_auth") and call.op == "token":
            return ApiError("invalid_grant", message="authentication failure")
        if trouble in ("no_auth", "bad_auth") and call.op == "login":
            return ApiError(
                "INVALID_LOGIN", message="Invalid username, password, security token; or user locked out."
            )
        return super().refusal(trouble, call)

    def rate_limit_headers(self, wait_s: int) -> dict[str, str]:
        return {}

    def error_body(self, error: ApiError) -> object:
        if error.code.islower():  # as only OAuth's are
            return {"error": error.code, "error_description": error.message}
        return error.details.get("body") or errors_of(error)

    def render_error(self, error: ApiError) -> Reply:
        return login.soap_fault(error) if error.code == "INVALID_LOGIN" else super().render_error(error)


@api.shows
def shown(ctx: Context, record: Record) -> Iterator[Shown]:
    yield to_staff(record)
    if isinstance(record, CaseComment) and record.published:
        case = ctx[Case].get(record.parent)
        contact = ctx[Contact].get(case.contact or "") if case else None
        yield Shown([record.text], (contact.email if contact else None,))
