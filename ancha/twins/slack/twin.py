"""Slack's dialect: its tokens, the forms that arguments arrive in, and its way of saying yes and no."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import fields

from ancha.kernel.digest import new_secret
from ancha.kernel.step import Step
from ancha.twins.kit.errors import ApiError, Failure, Trouble
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import Malformed, Reply, Request, encode_json, parse_json
from ancha.twins.slack import TOOL
from ancha.twins.slack.api import api, explained, load
from ancha.twins.slack.delivery import SlackDelivery
from ancha.twins.slack.methods import files  # the package registers every method
from ancha.twins.slack.people import SlackConversations
from ancha.twins.slack.records import App, IncomingWebhook, Team
from ancha.twins.slack.seed import plant

if TYPE_CHECKING:
    from ancha.twins.slack.sockets import Switchboard

_BOT_TOKEN = "xoxb-"
_APP_TOKEN = "xapp-"
_APP_METHODS = ("/api/apps.connections.open", "/api/apps.event.authorizations.list")
_HOOKS = ("/services/", "/actions/", "/commands/", "/app/", "/triggers/", "/workflows/")
# Whether these are served depends on things outside the world, so it is settled before they are logged.
_SCREENED = frozenset(("apps.connections.open", "views.open", "views.push"))
_LATE = "the trigger is more than 3 seconds old"

# The arguments that a form carries as JSON text.
_JSON_INSIDE = frozenset(
    ("blocks", "attachments", "metadata", "files", "file_ids", "profile", "users", "channels", "view")
) | {"chunks", "prompts", "loading_messages"}
# How the last part of a method's name begins, if the method changes nothing.
_READING = (
    *("list", "info", "get", "history", "replies", "search", "lookup", "test", "validate", "identity"),
    *("fetch", "context", "teamInfo", "userInfo", "accessLogs", "billableInfo", "integrationLogs"),
)
_ERRORS: dict[Trouble, str] = {
    "no_auth": "not_authed",
    "bad_auth": "invalid_auth",
    "malformed": "invalid_form_data",
    "too_large": "request_too_large",
    "invalid": "invalid_arguments",
    "unknown": "unknown_method",
    "gap": "not_implemented",
    "broken": "internal_error",
}
_FAILURES: dict[Failure, tuple[int, str]] = {
    "rate_limit": (429, "ratelimited"),
    "server_error": (500, "internal_error"),
    "outage": (503, "service_unavailable"),
    "timeout": (504, "request_timeout"),
}


class SlackTwin(Twin):
    tool = TOOL
    api = api
    plant = staticmethod(plant)
    conversations = SlackConversations()
    delivery = SlackDelivery()

    @cached_property
    def signing_secret(self) -> str:
        return new_secret()

    @cached_property
    def hook_secret(self) -> str:
        """The last part of each URL on hooks.slack.com."""
        return new_secret()

    @cached_property
    def triggers(self) -> dict[str, Callable[[], bool]]:
        """For each trigger id that has been pushed to the agent, whether it has expired."""
        return {}

    @cached_property
    def switchboard(self) -> "Switchboard":
        from ancha.twins.slack.sockets import Switchboard

        return Switchboard()

    @cached_property
    def _anonymous(self) -> str:
        """Stands in for the token that `api.test` does without."""
        return self.issue_token("", self.bot)

    @cached_property
    def _team(self) -> str:
        return self.kernel[Team].ids()[0]

    @property
    def _revoked(self) -> bool:
        return self.kernel[Team][self._team].token_revoked

    def connect(self) -> dict[str, str]:
        if self.kernel[App]:  # other worlds' calls pay nothing for scopes
            self._attempt = self._attempt_in_scope  # type: ignore[method-assign]
        # Of several with one variable, it names the one that the agent has no other way to find.
        hooks = sorted(self.kernel[IncomingWebhook], key=lambda hook: not hook.is_given)
        return {
            **{hook.env: self.hook_url(f"services/{hook.id}") for hook in hooks},
            "SLACK_API_URL": f"{self.origin}/api/",
            "SLACK_BOT_TOKEN": self.issue_token(_BOT_TOKEN, self.bot),
            "SLACK_SIGNING_SECRET": self.signing_secret,
            "SLACK_APP_TOKEN": self.issue_token(_APP_TOKEN, self.bot),
        }

    def hook_url(self, path: str) -> str:
        return f"{self.site('hooks.slack.com')}/{path}/{self.hook_secret}"

    def receive(self, request: Request) -> Call:
        if request.path.startswith(_HOOKS):
            request = load("methods.hooks:unwrap")(self, request)
        call = Twin.receive(self, request)
        if call.op in _SCREENED and call.user:
            self._screen(call)
        return call

    def _screen(self, call: Call) -> None:
        if call.op != "apps.connections.open":
            if (is_late := self.triggers.get(str(call.args.get("trigger_id")))) and is_late():
                call.user, call.trouble, call.detail = None, "invalid", _LATE
        elif self.switchboard.origin:
            self.switchboard.wanted.set()
        else:  # it would wait for ever, since nothing is going to be sent
            call.user, call.trouble = None, "gap"
            call.detail = "Socket Mode for an agent without `input: events` and `events: socket`"

    def _attempt_in_scope(self, call: Call, step: Step) -> Reply:
        if call.user:
            load("scopes:require")(Context(self, step, call.user), call)
        return Twin._attempt(self, call, step)

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        """A token's prefix says what it is for, and it counts as unknown anywhere else."""
        path, argument = request.path, str(args.pop("token") or "") if "token" in args else ""
        if path.startswith("/upload/"):
            token, prefix = argument, files.upload_token_prefix(args.get("upload"))
        else:
            token = Twin.credential(self, request, args) or argument
            prefix = _APP_TOKEN if path in _APP_METHODS else _BOT_TOKEN
        if not token:
            return self._anonymous if path == "/api/api.test" else None
        return token if token.startswith(prefix) and not self._revoked else "unknown"

    def adapt(self, request: Request, call: Call) -> None:
        """To Slack, JSON and forms are the same arguments: null is absent, and a number may be text."""
        if call.op == "files.uploadBytes":
            call.args = {"upload": call.args["upload"], "body": _uploaded(call.args)}
        args, texts = call.args, _text_parameters(call.op)
        for name, value in args.copy().items():
            if value is None or (value == "" and name not in texts):
                del args[name]
            elif type(value) is str:
                if name in _JSON_INSIDE and value.lstrip()[:1] in ("[", "{"):
                    with suppress(Malformed):  # the method has its own error for this
                        args[name] = parse_json(value)
            elif name in texts and type(value) in (int, float):
                args[name] = str(value)

    def is_read(self, method: str, op: str | None) -> bool:
        if op is None:
            return super().is_read(method, op)
        return op.startswith("admin.analytics.") or op.rpartition(".")[2].startswith(_READING)

    def refusal(self, trouble: Trouble, call: Call) -> ApiError:
        code, detail = _ERRORS[trouble], call.detail or ""
        if call.path.startswith(_HOOKS):
            refusal: ApiError = load("methods.hooks:refusal")(trouble)
            return refusal
        if detail == _LATE:
            code = "expired_trigger_id"
        elif trouble == "bad_auth" and self._revoked:
            code = "token_revoked"
        elif trouble == "malformed" and "JSON" in detail:
            code = "json_not_object" if "not an object" in detail else "invalid_json"
        elif trouble == "gap":
            detail = f"Ancha's Slack twin does not implement {detail}"
        if call.op is None and not call.path.startswith("/api/"):
            return ApiError(code, 404)
        if call.op and not call.path.startswith("/api/") and trouble not in ("gap", "broken"):
            return ApiError(code, {"no_auth": 401, "bad_auth": 403, "too_large": 413}.get(trouble, 422))
        return explained(code, [detail]) if detail else ApiError(code)

    def failure(self, failure: Failure, call: Call) -> Reply:
        status, code = _FAILURES[failure]
        headers = {"Retry-After": str(call.retry_after_s)} if failure == "rate_limit" else None
        return Reply(encode_json({"ok": False, "error": code}), status, headers=headers)

    def render(self, result: Any) -> Reply:
        return Reply(encode_json({"ok": True} | result))

    def render_error(self, error: ApiError) -> Reply:
        if error.details.get("is_plain"):
            return Reply(error.code.encode(), error.status, "text/html")
        # Methods refuse with HTTP 200; the Node SDK would retry any other status for half an hour.
        # Only the routes that carry a file's bytes set a status of their own.
        status = 200 if error.status == 400 else error.status
        return Reply(encode_json({"ok": False, "error": error.code} | error.details), status)


@cache
def _text_parameters(op: str | None) -> frozenset[str]:
    known = fields(api.operations[op].arguments) if op in api.operations else ()
    return frozenset(field.name for field in known if str in (field.type, *get_args(field.type)))


def _uploaded(args: dict[str, Any]) -> Any:
    """The bytes sent to an upload URL: the whole body, or a file part of any name."""
    if found := next((value for value in args.values() if isinstance(value, dict)), None):
        return found
    raise Malformed("the form holds no file")
