"""Serves the vendors' real host names over TLS: twins on one port, and the model relay on another."""

import asyncio
from posixpath import commonpath
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ancha.runner.world import LiveWorld
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.wire import Reply, Request

if TYPE_CHECKING:
    from ancha.runner.relay import Relay

_MISDIRECTED = Reply(b"No tool of this world has that host name.\n", 421, "text/plain")
_REFUSED = Reply(b"Ancha refused this call, since that host is not in the test's world.\n", 403, "text/plain")
_MOST_REFUSED = 32  # each takes a certificate and a listener


class Names:
    """Make it once the world is open. Each listener starts when its port is first asked for."""

    def __init__(self, world: LiveWorld, relay: "Relay") -> None:
        self._world, self._relay = world, relay
        self._twins: dict[str, dict[Twin, str]] = {}  # by host, each twin that serves it, and its prefix
        self._learn_hosts()
        self.groups = [hosts for hosts in (tuple(self._twins), relay.hosts) if hosts]
        self.refused: list[str] = []
        self._ports: dict[tuple[str, ...], asyncio.Task[int]] = {}

    async def port(self, host: str) -> int | None:
        if (hosts := next((hosts for hosts in self.groups if host in hosts), None)) is None:
            self._learn_hosts()  # it may be named after something that the agent has just made
            if host not in self._twins:
                return None
            hosts = (host,)
        return await self._port_for(hosts)

    async def refusing_port(self, host: str) -> int:
        """An answer in HTTP reaches the agent's error messages, and a broken connection would be retried."""
        if host not in self.refused and len(self.refused) < _MOST_REFUSED:
            self.refused.append(host)
        return await self._port_for((host if host in self.refused else self.refused[0],))

    async def _port_for(self, hosts: tuple[str, ...]) -> int:
        if hosts not in self._ports:
            self._ports[hosts] = asyncio.create_task(self._serve(hosts))
        return await asyncio.shield(self._ports[hosts])

    def _learn_hosts(self) -> None:
        for twin in self._world.twins.values():
            for host, prefix in twin.hosts().items():
                self._twins.setdefault(host, {})[twin] = prefix

    async def _serve(self, hosts: tuple[str, ...]) -> int:
        listener = self._world.listen(hosts[0], names=hosts)
        if hosts == self._relay.hosts:
            await listener.serve_streams(self._relay.answer_by_name)
        else:
            await self._world.serve(listener, self._answer)
        return listener.port

    async def _answer(self, request: Request) -> Reply:
        host = request.headers.get("Host", "").lower().removesuffix(":443").removesuffix(".")
        if (twins := self._twins.get(host)) is None:
            return _REFUSED if host in self.refused else _MISDIRECTED
        asked = [(twin, replace(request, named=True, path=to + request.path)) for twin, to in twins.items()]
        return await self._world.answer(*(asked[0] if len(asked) == 1 else max(asked, key=_claim)))


def _claim(asked: tuple[Twin, Request]) -> tuple[bool, int]:
    """Of twins that share a host, the one that has the operation answers, or else one with a path like it."""
    twin, request = asked
    paths = (route.partition(" ")[2] for route in twin.tool.routes)
    if request.path in twin.tool.fronts or twin.route(request):
        return True, twin.receive(request).trouble is None
    return False, max((len(commonpath([path, f"/{request.path}"])) for path in paths), default=0)
