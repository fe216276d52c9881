"""Where one attempt's agent runs: what it is given, and how the vendors' host names reach the world."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ancha.runner import faketime, hosts
from ancha.runner.agent import Agent
from ancha.runner.names import Names
from ancha.runner.output import Output
from ancha.runner.processes import Footprint, Function, Process, Running
from ancha.runner.scratch import scratch, state_folder
from ancha.runner.stage import Stage

if TYPE_CHECKING:
    from ancha.runner.relay import Relay


class Room(ABC):
    """`enter` it before the world opens, and `open` it after."""

    state: str  # ANCHA_STATE_DIR

    def __init__(self, stage: Stage, agent: Agent, output: Output, relay: "Relay") -> None:
        self.stage, self.world, self.agent, self.output, self.relay = stage, stage.world, agent, output, relay
        self.env: dict[str, str] = {}
        self.folders: list[Path] = []  # of this machine, for it to write in
        self.running: Running | None = None  # the latest

    @abstractmethod
    async def enter(self, afterwards: AsyncExitStack) -> None: ...

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    def start(self, given: Mapping[str, str]) -> Running: ...

    def launch(self, given: Mapping[str, str]) -> Running:
        self.running = self.start(
            {name: text.replace("\0", "") for name, text in {**given, **self.env}.items()}
        )
        return self.running

    async def footprint(self, ample: int) -> Footprint:
        return self.running.footprint(ample) if self.running else Footprint()

    async def leads_to(self, port: int) -> bool:
        """Whether a connection to this port of our loopback could reach the agent."""
        return True

    def obstacles(self, last_output: str) -> Iterator[str]:
        """What this place, and not the agent, may have kept from happening, each with its remedy."""
        yield from ()

    def notes(self) -> Iterator[str]:
        """What the user should hear of, whatever the verdict."""
        yield from self.output.notes()


class LocalRoom(Room):
    async def enter(self, afterwards: AsyncExitStack) -> None:
        # Away from the results, so that the agent's own folder does not lead it to the log.
        state, mark = afterwards.enter_context(state_folder())
        self.folders.append(state.parent)
        self.state, self.world.marks[mark] = str(state), "state"
        self._proxy = None
        if isinstance(self.agent.run, str) and self.agent.config.proxy:
            from ancha.runner.proxy import Proxy, users_proxy

            own = self.agent.environment({})
            onward = users_proxy(own)
            if onward is None or onward.scheme == "http":
                self._proxy = Proxy(onward, own["no_proxy"])
                afterwards.push_async_callback(self._proxy.close)
                self.world.marks[self._proxy.address] = "proxy"
                self.world.trust(own)
                self.env |= self._proxy.env
                self._settings = self.agent.own_settings()  # or the preloads would hide those in its .env
        if self.agent.config.clock == "world":
            self._follow_clock(afterwards.enter_context(scratch("ancha-clock-")))

    async def open(self) -> None:
        self._names = Names(self.world, self.relay)
        if self._proxy:
            await self._proxy.open(self._port)

    async def _port(self, host: str) -> int | None:
        port = await self._names.port(host)
        if port or not hosts.vendor_of(host) or hosts.is_among(host, self.agent.config.reaches):
            return port
        return await self._names.refusing_port(host)

    def obstacles(self, last_output: str) -> Iterator[str]:
        for host in self._names.refused:
            if not hosts.is_among(host, self.agent.config.offline):
                tool = hosts.vendor_of(host)
                remedy = f"use the world's {tool}" if tool in self.world.twins else f"add {tool} to the world"
                yield (
                    f"the agent was kept from the real {host}; {remedy}, or list the host in `agent.offline` "
                    "if it is not needed, or in `agent.reaches` to let it through"
                )

    def notes(self) -> Iterator[str]:
        return chain(super().notes(), self.obstacles(""))

    def start(self, given: Mapping[str, str]) -> Running:
        agent, env = self.agent, self.agent.environment(given)
        if self._proxy:
            served = tuple(chain(*self._names.groups))
            env |= hosts.leading_to(self._proxy.port, served, self._settings | env)
        if isinstance(agent.run, str):
            return Process(agent.run, agent.cwd, env, self.output)
        return Function(agent.run, env, self.output)

    def _follow_clock(self, folder: Path) -> None:
        def write() -> None:
            (folder / "next").write_bytes(faketime.reading(self.stage.clock.now))
            os.replace(folder / "next", folder / "now")

        (folder / "faketime.so").write_bytes(faketime.on_this_machine())
        self.env |= faketime.variables(str(folder / "faketime.so"), str(folder / "now"))
        self.stage.clock.follow(write)
