"""One live copy of a world: a kernel on the shared seed, and a listener for each twin."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from time import time_ns
from typing import TYPE_CHECKING

from ancha.kernel.blobs import Blobs
from ancha.kernel.core import Kernel
from ancha.kernel.digest import Masker, new_secret
from ancha.kernel.events import AGENT, WORLD, Start
from ancha.kernel.log import LOG, Log
from ancha.kernel.seed import Seed
from ancha.runner.courier import Courier
from ancha.runner.secrets import Redactor
from ancha.spec.model import Test
from ancha.twins.kit.direct import Instant
from ancha.twins.kit.fronts import Front, Inside
from ancha.twins.kit.http import Handler, Listener
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.wire import Reply, Request
from ancha.twins.registry import find_tool

if TYPE_CHECKING:
    from ancha.runner.tls import Trust

ENDED = Reply(b"This world has ended.\n", 410, "text/plain")


class Door:
    """Stands between the agent and its twins. This one lets everything through."""

    def is_open(self) -> bool:
        """Whether a call may go straight in."""
        return True

    async def admit_input(self, kind: str, body: object, read: bool) -> bool:
        """Wait until the world is ready for this call. False if it never will be."""
        return True

    def answered(self, call: Call, reply: Reply) -> None:
        pass

    def broke(self, error: Exception) -> None:
        raise error


class LiveWorld:
    """`await open()` makes it answer, and `await close()` ends it. No route of a twin controls it."""

    def __init__(
        self, test: Test, seed: Seed, number: int, folder: Path, redact: Redactor | None = None
    ) -> None:
        self.test, self.seed, self.number, self.folder = test, seed, number, folder
        self.kernel = Kernel(seed.tables, test.world.start_us, number, Log(folder / LOG, redact or None))
        self.blobs = Blobs(folder / "blobs", seed.blobs)
        self.redact = redact or Redactor()
        self.door = Door()
        self.cause = 0  # the `seq` that the agent's calls answer
        self.courier = Courier()
        # Takes the place of `Twin.perform` in a world whose calls may fail.
        self.failing: Callable[[Twin, Call], Awaitable[Reply]] | None = None
        self.env: dict[str, str] = {}
        self.marks: dict[str, str] = {}
        self.twins: dict[str, Twin] = {}
        self.named = False  # whether the agent is given the vendors' host names in place of our addresses
        self._trust: Trust | None = None
        self._listeners: dict[str, Listener] = {}

    def listen(self, name: str, *, names: tuple[str, ...] = ()) -> Listener:
        """A listener that closes with the world. Make it before `open`, which logs its address.

        With `names`, it serves those hosts over TLS.
        """
        context = None
        if names:
            from ancha.runner import tls  # cryptography is slow to import

            context = tls.server_context(names)
        self._listeners[name] = Listener(context)
        return self._listeners[name]

    def _listen_apart(self, name: str, names: tuple[str, ...], marks: Mapping[str, str]) -> Listener:
        """A replay's `marks` hold the recorded addresses, and one address cannot stand for two things."""
        taken = []
        while (listener := self.listen(name, names=names)).origin.partition("//")[2] in marks:
            taken.append(listener)
        for other in taken:
            other.close()
        return listener

    async def serve(self, listener: Listener, handler: Handler, instant: Instant | None = None) -> None:
        await listener.serve(handler, partial(self.kernel.clock.hold, "a request"), self._commit, instant)

    def agent_ports(self) -> list[int]:
        return [listener.port for name, listener in self._listeners.items() if name != "control"]

    def trust(self, settings: Mapping[str, str]) -> None:
        """Have the agent's clients accept our certificates, beside those that its `settings` name."""
        if not (self._trust or self.named):
            from ancha.runner.tls import Trust

            self._trust = Trust(settings)
            self.env |= self._trust.env

    async def open(self, marks: Mapping[str, str] | None = None) -> None:
        mcp_token = new_secret()
        secrets: dict[str, str] = {}
        for key in self.test.world.seeds:
            if (tool := find_tool(key)).tls:
                self.trust({})
            listener = self._listen_apart(key, ("127.0.0.1", "localhost") if tool.tls else (), marks or {})
            self.twins[key] = twin = tool.twin(self.kernel, self.blobs, listener.origin)
            twin.peers, twin.secrets = self.twins, secrets
            twin.agent_now_us, listener.decompress = self._agent_now_us, not tool.keeps_encoding
            twin.use_names(self.named)
            twin.subscribed = self.courier.subscription is not None
            self.env |= twin.connect()
            self.env |= {alias: self.env[name] for alias, name in tool.aliases.items()}
            if "/mcp" in twin.tool.fronts:
                twin.mcp_token = self.env["ANCHA_MCP_TOKEN"] = mcp_token
                self.env[f"ANCHA_MCP_{key.upper().replace('-', '_')}_URL"] = f"{twin.origin}/mcp"
            await self.serve(listener, partial(self.answer, twin), partial(self._answer_now, twin))
        self.marks |= {listener.origin.partition("//")[2]: name for name, listener in self._listeners.items()}
        self.marks |= marks or {}
        self.blobs.mask = Masker(self.marks).within
        start = Start(
            test=self.test.id,
            seed=self.number,
            seed_digest=self.seed.digest,
            subscription=self.courier.subscription,
            marks=self.marks,
            named=self.named,
        )
        if self.courier.subscription:
            self.kernel.watchers.append(self.courier.committed)
        self.kernel.note("start", WORLD, None, start)

    async def close(self) -> None:
        for listener in self._listeners.values():
            listener.close()
        self.kernel.log.close()
        if self._trust:
            self._trust.close()
        for listener in list(self._listeners.values()):
            await listener.wait_closed()

    def _agent_now_us(self) -> int:
        return self.kernel.clock.now if self.kernel.clock.is_followed else time_ns() // 1000

    def _commit(self) -> bool:
        try:
            self.kernel.log.flush()
        except OSError as error:  # such as a full disk: a call that is not in the log must not succeed
            self.door.broke(error)
            return False
        return True

    async def answer(self, twin: Twin, request: Request) -> Reply:
        if self.redact:
            self._scrub(request)
        try:
            if request.path in twin.tool.fronts:
                front: Front = resolve_name(twin.tool.fronts[request.path])
                return await front(Inside(twin, request, self._enter, self._look), request)
            reply = await self._enter(twin, twin.receive(request))
            return reply if reply is ENDED else twin.finish(request, reply)
        except Exception as error:
            self.door.broke(error)
            return ENDED

    def _answer_now(self, twin: Twin, request: Request) -> Reply | None:
        """`answer`, where nothing has to be waited for."""
        if self.failing or request.path in twin.tool.fronts or not self.door.is_open():
            return None
        if self.redact:
            self._scrub(request)
        try:
            reply = twin.perform(call := twin.receive(request), self.cause, False)
            self.door.answered(call, reply)
            return twin.finish(request, reply)
        except Exception as error:
            self.door.broke(error)
            return ENDED

    def _scrub(self, request: Request) -> None:
        request.body = request.body and self.redact(request.body)
        request.query = request.query and self.redact.text(request.query)

    async def _look(self) -> int:
        if await self.door.admit_input("look", None, True):
            self.kernel.note("look", AGENT, self.cause, {"read": True})
        return self.kernel.clock.now

    async def _enter(self, twin: Twin, call: Call) -> Reply:
        if not (self.door.is_open() or await self.door.admit_input("call", call, call.read)):
            return ENDED
        reply = await self.failing(twin, call) if self.failing else twin.perform(call, self.cause, False)
        self.door.answered(call, reply)
        return reply
