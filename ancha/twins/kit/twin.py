"""The base of every twin: from a request to a logged call, and from that to a reply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from ancha.kernel.blobs import Blobs
from ancha.kernel.core import Kernel
from ancha.kernel.digest import new_secret
from ancha.kernel.events import AGENT, WORLD
from ancha.kernel.step import Step
from ancha.kernel.tables import R
from ancha.spec.calls import Part
from ancha.spec.refs import BOT
from ancha.twins.kit import wire
from ancha.twins.kit.accounts import Member
from ancha.twins.kit.conversations import Conversations
from ancha.twins.kit.errors import ApiError, Failure, Gap, Trouble
from ancha.twins.kit.nature import Nature
from ancha.twins.kit.operations import Api, Context
from ancha.twins.kit.router import router_for
from ancha.twins.kit.tool import Tool
from ancha.twins.kit.webhooks import Delivery
from ancha.twins.kit.wire import Malformed, Reply, Request


class Call(Struct, omit_defaults=True, gc=False):
    """The body of a `call` event. It holds no credential, and all that is needed to perform it again."""

    tool: str
    op: str | None  # the vendor's name for the operation, if it has one
    method: str
    path: str
    args: dict[str, Any]
    read: bool
    user: str | None = None  # None if the call was turned away before it reached the operation
    status: int = 0
    error: str | None = None  # the vendor's code, if it took no effect
    trouble: Trouble | None = None
    detail: str | None = None
    fault: Failure | None = None  # what a rule makes go wrong with it
    retry_after_s: int | None = None
    would_change: list[str] | None = None  # for a gap: the kinds of record that it might have changed
    named: bool = False  # it came to one of the vendor's own host names
    via: str | None = None  # the MCP tool or GraphQL field that made it
    plain_path: str | None = None  # see `Part`
    parts: list[Part] | None = None

    def as_part(self) -> Part:
        return Part(self.op, self.method, self.path, self.error, self.plain_path, self.parts)

    def spell(self, path: str) -> None:
        """Where the vendor takes a path in several spellings, patterns also match this one."""
        self.plain_path = path if path != self.path else None


class Twin(ABC):
    """One tool in one world. A subclass adds only what is particular to its vendor."""

    tool: ClassVar[Tool]
    api: ClassVar[Api]
    conversations: ClassVar[Conversations | None] = None  # for a tool that people talk in
    delivery: ClassVar[Delivery | None] = None  # for a tool that sends webhooks
    reading_ops: ClassVar[tuple[str, ...]] = ()  # how the names of reads begin, where they are not GETs

    def __init__(self, kernel: Kernel, blobs: Blobs, origin: str) -> None:
        self.kernel, self.blobs, self.loopback = kernel, blobs, origin
        self.origin, self.named = origin, False  # see `use_names`
        self.mcp_token: str | None = None  # one for all of a world's tools
        self.subscribed = False  # whether the agent is sent webhooks
        self.peers: Mapping[str, Twin] = {}  # all of the world's twins, by key
        self.secrets: dict[str, str] = {}  # shared with them
        # The time that the agent believes it is. Ask only for a signature or a header, never for a record.
        self.agent_now_us: Callable[[], int] = lambda: kernel.clock.now
        self._holders: dict[str, str] = {}
        self._router = router_for(type(self))

    @abstractmethod
    def plant(self, ctx: Context, seed: Any, cast: Sequence[Member]) -> None:
        """Create a seed's records. To write history, set `ctx.step.now`; it begins at the start time."""

    @abstractmethod
    def connect(self) -> dict[str, str]:
        """Issue this attempt's credentials, and return the variables that the agent gets."""

    @abstractmethod
    def refusal(self, trouble: Trouble, call: Call) -> ApiError:
        """The vendor's error for something that the kit found wrong. `call.detail` says what."""

    @abstractmethod
    def failure(self, failure: Failure, call: Call) -> Reply:
        """The vendor's own answer, with its headers, when it is rate-limited, down or timing out."""

    @abstractmethod
    def render(self, result: Any) -> Reply:
        """The reply for what an operation returned, unless that was a `Reply`."""

    @abstractmethod
    def render_error(self, error: ApiError) -> Reply: ...

    def plant_rules(self, ctx: Context, rules: Mapping[str, Sequence[Any]]) -> None:  # noqa: B027
        """Add to the seed the records that `Tool.rules` stand for. Every tool's seed is planted by now."""

    def animate(self, nature: Nature) -> None:  # noqa: B027
        """Start changing by itself: add watchers, start processes, or `transact` to schedule jobs.

        It is called inside a kernel step when a living world begins, once its faults are in place.
        """

    def set_timers(self, records: Iterable[R], set_timer: Callable[[Context, R], None]) -> None:
        """For `animate`: start the timers of records that were planted, in one job of the world's."""

        def work(step: Step) -> None:
            for record in records:
                set_timer(Context(self, step, ""), record)

        self.kernel.transact("job", WORLD, 0, {"name": self.tool.key}, work)

    def turn_round(self, ctx: Context, predicate: Any) -> Iterable[tuple[str, dict[str, Any]]]:
        """Operations, with their arguments, that would change the truth of one of `Tool.predicates`.

        `ancha test verify` makes them, to show that a check can fail. This must only read.
        """
        return ()

    def credential(self, request: Request, args: dict[str, Any]) -> str | None:
        """The token that a request carries. One that is among `args` must be removed from them."""
        return request.headers.get("Authorization", "").rpartition(" ")[2]

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        """The operation, and its path's parameters. Override it where a query or a header chooses."""
        return self._router.match(request.method, request.path)

    def parse_form(self, text: bytes | str) -> dict[str, Any]:
        """Reads a query or a form. `kit/forms.py` has other readings."""
        return wire.parse_form(text)

    def host_values(self) -> Mapping[str, Sequence[str]]:
        """What each `{name}` in `Tool.hosts` stands for in this world, from its records."""
        return {}

    def adapt(self, request: Request, call: Call) -> None:  # noqa: B027
        """Bring `call.args` into the form that operations take. May raise `Malformed`."""

    def finish(self, request: Request, reply: Reply) -> Reply:
        """Add what depends on the request's headers, such as a 304."""
        return reply

    def is_read(self, method: str, op: str | None) -> bool:
        """Whether an operation that is not implemented would have changed nothing."""
        return method in ("GET", "HEAD") or (op or "").startswith(self.reading_ops)

    @cached_property
    def bot(self) -> str:
        """The id of the agent's account. In a tool that has no accounts, its ref."""
        accounts = self.kernel[self.tool.account].find(("$", BOT)) if self.tool.account else []
        return next((account.id for account in accounts if account.person == BOT), BOT)

    def hosts(self) -> Mapping[str, str]:
        """`Tool.hosts`, with the names that this world has now."""
        hosts = self.tool.hosts
        for name, values in self.host_values().items():
            mark = f"{{{name}}}"
            hosts = {
                host.replace(mark, value.lower()): prefix.replace(mark, value)
                for host, prefix in hosts.items()
                for value in (values if mark in host else [""])
            }
        return hosts

    def use_names(self, named: bool) -> None:
        """Addresses in replies and webhooks are spelled as in the agent's last call, for SDKs follow them."""
        self.named = named and bool(self.tool.hosts)
        self.origin = f"https://{next(iter(self.hosts()))}" if self.named else self.loopback

    def site(self, host: str) -> str:
        """What stands for `https://HOST`, which is one of `hosts()`."""
        return f"https://{host}" if self.named else self.loopback + self.hosts()[host]

    def holder(self, token: str | None) -> str | None:
        """The account that a token was issued to."""
        return self._holders.get(token) if token else None

    def issue_token(self, prefix: str, user: str) -> str:
        return self.accept_token(prefix + new_secret(), user)

    def accept_token(self, token: str, user: str) -> str:
        self._holders[token] = user
        return token

    def secret(self, name: str) -> str:
        """This attempt's secret of that name, which is the same for all of its twins."""
        return self.secrets.get(name) or self.secrets.setdefault(name, new_secret())

    def receive(self, request: Request) -> Call:
        """Route, decode and authenticate. It changes nothing, so a call can wait before `perform`."""
        name, in_path = self.route(request) or (None, {})
        operation = self.api.operations.get(name) if name else None
        read = operation.read if operation else self.is_read(request.method, name)
        call = Call(self.tool.key, name, request.method, request.path, {}, read)
        call.named = request.named
        try:
            call.args = self._arguments(request, operation is not None and operation.raw)
            if in_path:
                call.args |= in_path
            token = self.credential(request, call.args)
            self.adapt(request, call)
        except OverflowError as error:
            return _turn_away(call, "too_large", str(error))
        except Malformed as error:
            return _turn_away(call, "malformed", str(error))
        if name is None and self.tool.complete_under and request.path.startswith(self.tool.complete_under):
            return _turn_away(call, "unknown", f"{self.tool.title} has no such operation")
        if name is None:
            return _turn_away(call, "gap", f"the path {request.path}")
        if (user := request.user or self._holders.get(token or "")) is None:
            if name not in self.api.public:
                return _turn_away(call, "bad_auth" if token else "no_auth", None)
            user = self.bot
        if name in self.api.batches:
            call.parts = self.api.parts_of(self, call, call.args)
        if operation is None:
            return _turn_away(call, "gap", f"the operation {name}")
        call.user = user
        return call

    def perform(self, call: Call, cause: int, flush: bool = True) -> Reply:
        """Run a call in one kernel step. With `flush`, its events are in the log's file when this returns."""
        if call.named is not self.named:
            self.use_names(call.named)
        return self.kernel.perform("call", AGENT, cause, call, partial(self._run, call), flush)

    def _arguments(self, request: Request, raw: bool) -> dict[str, Any]:
        args = self.parse_form(request.query) if request.query else {}
        body, content_type = request.body, request.headers.get("Content-Type", "")
        multipart = content_type.startswith("multipart/form-data")
        limit = wire.MAX_UPLOAD if raw or multipart else wire.MAX_BODY
        if body is None or len(body) > limit:
            raise OverflowError(f"the request is larger than {limit // 2**20} MiB")
        if multipart:
            return args | wire.parse_multipart(content_type, body, self.blobs)
        if raw:
            return args | {"body": wire.upload(body, self.blobs)}
        if not body:
            return args
        is_json = self.is_json(content_type)
        given = self.json_arguments(wire.parse_json(body)) if is_json else self.parse_form(body)
        return args | given if args else given

    def is_json(self, content_type: str) -> bool:
        return "json" in content_type.lower()

    def json_arguments(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise Malformed("the JSON is not an object")
        return value

    def _run(self, call: Call, step: Step) -> Reply:
        try:
            if call.fault and call.fault != "timeout_after_commit":
                call.error = call.fault
                reply = self.failure(call.fault, call)
            else:
                reply = self._attempt(call, step)
        except ApiError as error:
            step.undo()
            call.error = error.code
            reply = self.render_error(error)
        if call.fault == "timeout_after_commit":
            reply = self.failure("timeout", call)
        call.status = reply.status
        return reply

    def _attempt(self, call: Call, step: Step) -> Reply:
        if call.user is not None and call.op is not None:
            operation = self.api.operations[call.op]
            try:
                try:
                    arguments = operation.convert(call.args)
                except msgspec.ValidationError as error:
                    call.trouble, call.detail = "invalid", str(error)
                else:
                    if call.parts:  # afresh, for a call that is replayed has its first outcomes
                        call.parts = self.api.parts_of(self, call, call.args)
                    result = operation.run(Context(self, step, call.user, call), arguments)
                    if operation.read and len(step.events) > 1:
                        raise RuntimeError(f"{call.op} is registered as a read, but wrote")
                    return result if type(result) is Reply else self.render(result)
            except (ApiError, OSError):  # a full disk is no fault of the twin's, and ends the attempt
                raise
            except Gap as gap:
                call.trouble, call.detail = "gap", f"{gap} of {call.op}"
            except Exception as error:  # our fault: the attempt is ungraded, and the world goes on
                call.trouble, call.detail = "broken", f"{type(error).__name__}: {error!a}"
                _diagnose(call)
        if call.trouble == "gap" and not call.read:
            call.would_change = self.tool.changed_by(call.op)
        raise self.refusal(call.trouble or "broken", call)


def _turn_away(call: Call, trouble: Trouble, detail: str | None) -> Call:
    call.trouble, call.detail = trouble, detail
    return call


def _diagnose(call: Call) -> None:
    from ancha.kernel.diagnostics import logger

    logger().exception("a twin failed", tool=call.tool, operation=call.op)
