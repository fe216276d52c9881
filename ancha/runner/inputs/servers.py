"""An agent that runs for the whole attempt: starting it, waiting until it is ready, and restarting it."""

import asyncio
import socket
import time
from contextlib import suppress
from functools import cached_property
from secrets import randbelow

import aiohttp

from ancha.kernel.clock import Hold
from ancha.kernel.step import Step
from ancha.runner.inputs.base import InputMode, Setting
from ancha.runner.processes import Running
from ancha.spec.acts import RESTART

STARTUP_LIMIT_S = 60.0


def reserve_port() -> tuple[int, socket.socket]:
    """A free TCP port below the range that the system hands out, and a claim that other workers respect."""
    while True:
        port, claim = 20_000 + randbelow(10_000), socket.socket(type=socket.SOCK_DGRAM)
        with suppress(OSError), socket.socket() as trial:
            claim.bind(("127.0.0.1", port))
            trial.bind(("127.0.0.1", port))
            return port, claim
        claim.close()


class ServerMode(InputMode):
    ready_path: str | None = None
    awaited = "listen on $PORT"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.port, self._claim = reserve_port()
        self.env[self.agent.config.http.port_env] = str(self.port)
        self.host = "127.0.0.1"
        self.up = asyncio.Event()
        self.world.marks[f":{self.port}"] = "port"
        self.kernel.watchers.append(self._restart_if_asked)

    @cached_property
    def client(self) -> aiohttp.ClientSession:
        # A kept connection could be closed by the agent just as an event is sent on it.
        connector = aiohttp.TCPConnector(force_close=True)
        return aiohttp.ClientSession(
            connector=connector, timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.DummyCookieJar()
        )

    def url(self, path: str) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/{path.lstrip('/')}"

    async def prepare(self) -> None:
        running, give_up = self.launch({}), time.monotonic() + STARTUP_LIMIT_S
        with self.stage.real_s.paused():
            while not (running.exited.done() or self.stage.ending or await self.is_ready()):
                if time.monotonic() > give_up:
                    self.stage.end(
                        "timeout", f"the agent did not {self.awaited} within {STARTUP_LIMIT_S:g} s"
                    )
                await asyncio.sleep(0.01)
        if running.exited.done() and not await self.is_ready():
            code = running.exited.result()
            await self.end_turn(
                code or 1, crash=f"the agent exited with code {code}, and did not {self.awaited}"
            )
            return
        self.up.set()
        self.stage.spawn(self._watch(running))

    async def is_ready(self) -> bool:
        if not await self.room.leads_to(self.port):
            return False
        for self.host in ("127.0.0.1", "::1"):
            with suppress(OSError, aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(5):
                    if not self.ready_path:
                        (await asyncio.open_connection(self.host, self.port))[1].close()
                        return True
                    async with self.client.get(self.url(self.ready_path), allow_redirects=False) as response:
                        return response.status < 300
        return False

    async def stop(self) -> None:
        await super().stop()
        self._claim.close()
        if "client" in self.__dict__:
            await self.client.close()

    async def _watch(self, running: Running) -> None:
        code = await asyncio.shield(running.exited)
        # A command such as `server &` exits at once, and leaves its server running.
        if (code or not (await running.usage()).processes) and self.running is running:
            await self.end_turn(code, last=True)
            self.exited()

    def exited(self) -> None:
        """The agent has finished of its own accord."""

    def _restart_if_asked(self, step: Step) -> None:
        if step.events[0].kind == "act" and step.events[0].body["action"] == RESTART and self.up.is_set():
            self.up.clear()
            self.stage.spawn(self._restart(self.kernel.clock.hold("the agent's restart")))

    async def _restart(self, hold: Hold) -> None:
        with hold:
            await super().stop()
            self.stage.waiting.sleepers.clear()
            await self.prepare()
