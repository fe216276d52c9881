"""`events: socket`: the agent opens a WebSocket to a vendor, and is sent that vendor's events on it.

An agent that opens one without saying so is served alike. An open socket never holds the clock.
"""

import asyncio
from collections.abc import Callable
from functools import cache, partial

from ancha.kernel.clock import Hold, Timer
from ancha.kernel.events import WORLD
from ancha.runner.inputs.base import Setting
from ancha.runner.inputs.interactive import InteractiveMode, Outcome
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Interactive, Sockets, Webhook

_RECONNECT_S = 15.0  # Slack's Python SDK looks for a lost connection every 10 s
_CONNECT = "open a Socket Mode connection"


class SocketMode(InteractiveMode):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._is_declared = self.agent.config.events == "socket"
        self._sockets: dict[str, Sockets] = {}
        self._pushed = False  # something that a socket could have carried went to $PORT
        self._given_up = False  # on its connecting again

    async def prepare(self) -> None:
        for key, twin in self.world.twins.items():
            if twin.delivery and (sockets := twin.delivery.sockets(twin)):
                self._sockets[key] = sockets
                sockets.origin = sockets.origin or cache(partial(self._origin, twin))
                sockets.forget()
        if self._is_declared and not self._sockets:
            self.stage.end("broken", "`events: socket` is Slack's Socket Mode; add Slack to this world")
            return
        self.awaited = _CONNECT if self._is_declared else InteractiveMode.awaited
        await super().prepare()

    def _origin(self, twin: Twin) -> str:
        """Given a proxy, Slack's Python SDK speaks TLS whatever the address says. Without one, it cannot."""
        if "HTTPS_PROXY" not in self.room.env:
            return twin.loopback
        listener = self.world.listen(f"{twin.tool.key} socket", names=("127.0.0.1", "localhost"))
        self.stage.spawn(self.world.serve(listener, partial(self.world.answer, twin)))
        return listener.origin

    def _used(self, tool: str) -> Sockets | None:
        sockets = self._sockets.get(tool)
        return sockets if sockets and (self._is_declared or sockets.wanted.is_set()) else None

    async def is_ready(self) -> bool:
        if used := [*filter(None, map(self._used, self._sockets))]:
            self.awaited = _CONNECT
            return all(sockets.is_open for sockets in used)
        return await super().is_ready()

    async def _has_server(self) -> bool:
        if not (has_one := await super().is_ready()):
            self.host = "127.0.0.1"  # where a later event is tried
        return has_one

    async def _send(self, seq: int, webhook: Webhook, failures: list[str]) -> None:
        sockets = self._used(webhook.tool)
        if sockets and not isinstance(webhook, Interactive):
            await self._send_event(sockets, seq, webhook, failures)
            return
        if not sockets and self._is_declared and seq in self._echoes and not await self._has_server():
            return  # it has not asked this vendor for webhooks, and each retry would be waited out
        if not (sockets or self._pushed) and webhook.tool in self._sockets:
            self._pushed = True
            self.stage.spawn(self._note_a_late_socket(self._sockets[webhook.tool]))
        await super()._send(seq, webhook, failures)

    async def _note_a_late_socket(self, sockets: Sockets) -> None:
        await sockets.wanted.wait()
        await self.stage.settle()
        reason = "the agent opened a Socket Mode connection after events had gone to $PORT"
        body = {"read": True, "spoils": "absence", "reason": f"{reason}; set `agent.events: socket`"}
        if self.stage.ending is None:
            self.kernel.note("flaw", WORLD, 0, body)

    async def _is_connected(self, sockets: Sockets) -> bool:
        is_late = self.time_limit(0 if self._given_up else _RECONNECT_S)
        while not (sockets.is_open or self.gone or is_late()):
            await asyncio.sleep(0.01)
        self._given_up = not sockets.is_open
        return sockets.is_open

    async def interact(self, twin: Twin, vendor: Delivery, webhook: Interactive) -> Outcome:
        if (sockets := self._used(webhook.tool)) is None:
            return await super().interact(twin, vendor, webhook)
        if not await self._is_connected(sockets):
            return {"failure": "refused"}, None
        vendor.sent(twin, webhook, is_late := self.time_limit(vendor.timeout_s))
        ack = await sockets.send(webhook, [])
        return (
            ({}, ack.result()) if await self.comes_in_time(ack, is_late) else ({"failure": "timeout"}, None)
        )

    async def _send_event(self, sockets: Sockets, seq: int, webhook: Webhook, failures: list[str]) -> None:
        """Nothing waits for the acknowledgement, since Bolt sends none for an event that it ignores."""
        vendor, clock = self.world.twins[webhook.tool].delivery, self.kernel.clock
        assert vendor
        is_sent = await self._is_connected(sockets)
        self.idle.prompted()
        is_late = self.time_limit(vendor.timeout_s if is_sent else 0)
        ack = await sockets.send(webhook, failures) if is_sent else asyncio.get_running_loop().create_future()
        retries = vendor.retry_after_us[len(failures) :]
        timer = clock.timer(clock.now + retries[0]) if retries else None
        acked = asyncio.ensure_future(self._is_acknowledged(ack, is_late, timer))
        self.stage.spawn(self._note(acked, seq, webhook, len(failures)))

        async def retry(hold: Hold) -> None:
            with hold:  # the agent may have been found idle before its time to answer was up
                if not await acked:
                    self.deliver(seq, webhook, [*failures, "timeout" if is_sent else "refused"])

        if timer:
            timer.callbacks.append(lambda _: self.stage.spawn(retry(clock.hold("a delivery"))))

    async def _is_acknowledged(
        self, ack: "asyncio.Future[bytes]", is_late: Callable[[], bool], retry: Timer | None
    ) -> bool:
        if (in_time := await self.comes_in_time(ack, is_late)) and retry and not retry.processed:
            retry.cancel()
        return in_time

    async def _note(self, acked: "asyncio.Future[bool]", seq: int, webhook: Webhook, retry: int) -> None:
        failure = None if await acked else "timeout"
        await self.stage.settle()
        self.note_delivery(seq, webhook, failure=failure, retry=retry)
