"""One attempt's seal. It lasts for all of the agent's turns, and takes their writes with it when it ends."""

import asyncio
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, suppress
from fnmatch import fnmatch

from ancha.kernel.core import Halt
from ancha.runner import faketime, tls
from ancha.runner.agent import Agent
from ancha.runner.lacking import line_with, missed_file, missed_variable, unsent
from ancha.runner.names import Names
from ancha.runner.output import Output
from ancha.runner.processes import Footprint, Running, Usage
from ancha.runner.relay import Relay
from ancha.runner.rooms import Room
from ancha.runner.sealing import keeper
from ancha.runner.sealing.seal import Seal, engine_env
from ancha.runner.sealing.tether import Tether, file_frame
from ancha.runner.stage import Stage

_OURS = "/run/ancha"
_ROOTS = "/etc/ssl/certs/ca-certificates.crt"
_STARTUP_LIMIT_S = 120.0
_NO_ROUTE = re.compile("Connection refused|ECONNREFUSED|Network is unreachable|ENETUNREACH", re.I)


class _Sealed(Running):
    def __init__(self, tether: Tether, words: list[str]) -> None:
        super().__init__()
        self._tether = tether
        self.exited = asyncio.ensure_future(_code(tether.ask(keeper.RUN, os.fsencode("\0".join(words)))))
        self.exited.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def usage(self) -> Usage:
        count, runnable, used_s = (await self._tether.ask(keeper.USAGE)).split()
        return Usage(int(count), int(runnable) > 0, float(used_s))

    async def stop(self) -> None:
        with suppress(Halt, TimeoutError):
            async with asyncio.timeout(20 * keeper.GRACE_S):
                await self._tether.ask(keeper.STOP)


async def _code(answer: "asyncio.Future[bytes]") -> int:
    return int(await answer)


class SealedRoom(Room):
    state = f"{_OURS}/state"

    def __init__(self, stage: Stage, agent: Agent, output: Output, relay: Relay, seal: Seal) -> None:
        super().__init__(stage, agent, output, relay)
        self._seal, self._tether = seal, Tether(stage.broke)
        self._tether.on_output = output.write
        self._entrance: asyncio.Server | None = None
        self.world.named = True
        self.env = dict.fromkeys((*tls.VARIABLES, "DENO_CERT"), _ROOTS)

    async def enter(self, afterwards: AsyncExitStack) -> None:
        seal, tether = self._seal, self._tether
        afterwards.push_async_callback(self._close)
        if seal.roots and tls.own_root() not in seal.roots.read_bytes():
            with seal.roots.open("ab") as file:
                file.write(tls.own_root())
        await tether.start(seal.command, engine_env(self.agent) if seal.own_env else {})
        tether.send(seal.files.read_bytes())
        tether.send(file_frame(self.state, b"", stat.S_IFDIR) + file_frame(_ROOTS, tls.own_root()))
        if seal.faketime:
            library, now = f"{_OURS}/faketime.so", f"{_OURS}/now"
            tether.send(file_frame(library, seal.faketime))
            self.env |= faketime.variables(library, now)
            # It goes down the same pipe as replies, so the agent never hears of a time before it can read it.
            self.stage.clock.follow(
                lambda: tether.send(file_frame(now, faketime.reading(self.stage.clock.now)))
            )

    async def open(self) -> None:
        tether, names, hosts = self._tether, Names(self.world, self.relay), "127.0.0.1 localhost ancha\n"
        for port in self.world.agent_ports():
            tether.route("127.0.0.1", port, port)
        for number, group in enumerate(names.groups, 1):
            tether.route(f"127.0.1.{number}", 443, await names.port(group[0]) or 0)
            hosts += "".join(f"127.0.1.{number} {host}\n" for host in group)
        tether.send(file_frame("/etc/hosts", hosts.encode()))
        tether.send(file_frame("/etc/resolv.conf", b"nameserver 127.0.0.1\nsearch .\n"))
        with self.stage.real_s.paused():
            ready = tether.ask(keeper.CONFINE, b"%d" % self.agent.config.limits.processes)
            await asyncio.wait(
                [ready, self.stage.closed], timeout=_STARTUP_LIMIT_S, return_when=asyncio.FIRST_COMPLETED
            )
        if not (ready.done() or self.stage.closed.done()):
            raise Halt(f"the agent's seal did not start within {_STARTUP_LIMIT_S:g} s")

    def start(self, given: Mapping[str, str]) -> Running:
        env = self._seal.env | self.agent.sealed_environment(given, self.relay.keys)
        pairs = [f"{name}={value}" for name, value in env.items()]
        return _Sealed(self._tether, [self._seal.cwd, str(self.agent.run), *pairs])

    async def footprint(self, ample: int) -> Footprint:
        return Footprint(*map(int, (await self._tether.ask(keeper.FOOTPRINT, b"%d" % ample)).split()))

    async def leads_to(self, port: int) -> bool:
        if self._entrance is None:
            loop = asyncio.get_running_loop()
            self._entrance = await loop.create_server(lambda: self._tether.dial(port), "127.0.0.1", port)
        return await self._tether.is_open(port)

    def obstacles(self, last_output: str) -> Iterator[str]:
        expected = ("localhost", "ancha", "*.arpa", *self.agent.config.offline)
        for host in self._tether.looked_up:
            if not any(fnmatch(host, pattern.lower()) for pattern in expected):
                remedy = "add its tool to the world or, if it is not needed, list it in `agent.offline`"
                yield f"the agent tried to reach {host}, which is outside its seal; {remedy}"
        crashed = bool(self.stage.ending and self.stage.ending["ended_by"] == "crash")
        given = {*self._seal.env, *self.world.env, *self.relay.env, *self.agent.config.env}
        if last_output and (
            name := missed_variable(last_output, crashed, {*self.agent.own_settings()} - given)
        ):
            yield f"the agent seems to miss {name}; if it needs it, list it in `agent.env`"
        if lacks := missed_file(last_output, crashed):
            remedy = "see `agent.sees` and `agent.container` in `ancha docs sealing`"
            yield f"the agent may lack something in its seal ({lacks}); {remedy}"
        if "localhost" not in self.agent.config.offline and (refused := line_with(_NO_ROUTE, last_output)):
            remedy = "start it in `agent.run` or, if it is not needed, list localhost in `agent.offline`"
            yield f"the agent may need a server outside its seal ({refused}); {remedy}"
        if named := [name for name in self._seal.named if name not in given | self.env.keys()]:
            yield unsent(named)

    async def _close(self) -> None:
        if self._entrance:
            self._entrance.close()
        await self._tether.close()
