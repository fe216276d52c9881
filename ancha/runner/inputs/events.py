"""`input: events`: a long-running agent gets all that the vendors would send it, pushed or pulled."""

import asyncio
import hmac
import time
from abc import abstractmethod
from collections import deque
from contextlib import suppress

import aiohttp

from ancha.kernel.clock import Hold
from ancha.kernel.digest import new_secret
from ancha.kernel.events import WORLD
from ancha.runner.courier import Letter
from ancha.runner.idle import Idle
from ancha.runner.inputs.base import Setting
from ancha.runner.inputs.servers import ServerMode
from ancha.runner.world import ENDED
from ancha.twins.kit.webhooks import Webhook
from ancha.twins.kit.wire import JSON, Malformed, Reply, Request, encode_json, parse_form

_LOOK_S = 0.02
_CPU_LOOK_S = 0.1
_TIMER_TIMEOUT_S = 10.0
_LONGEST_POLL_S = 60.0


class EventsMode(ServerMode):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.subscribe("all", self._receive)
        self.idle = Idle(self.stage.turn, self.patience, self.stage.real_s)
        self.gone = False
        self.stage.waiting = self.idle

    @abstractmethod
    def deliver(self, seq: int, webhook: Webhook) -> None: ...

    def begin(self) -> None:
        if not self.gone:
            self.desk.on_done = self.said_done
            self.idle.prompted()
            self.stage.spawn(self._watch_for_work())

    def said_done(self) -> None:
        self.idle.done()

    def exited(self) -> None:
        self.gone = True
        self.idle.done(for_good=True)
        self.stage.turn.end()

    async def _restart(self, hold: Hold) -> None:
        self.idle.prompted()  # the calls that it makes as it starts are no late work
        await super()._restart(hold)

    def _receive(self, letter: Letter) -> None:
        if not self.gone:
            if not letter.by_agent:  # set here and not on delivery, which races with the agent's calls
                self.world.cause = letter.seq
            self.idle.prompted()
            self.deliver(letter.seq, letter.webhook)

    async def _watch_for_work(self) -> None:
        looked_s = 0.0
        while not self.gone:
            await asyncio.sleep(_LOOK_S)
            if len(self.kernel.clock.holders) > 1:
                self.idle.busy()
            elif self.stage.turn.working and self.running and time.monotonic() - looked_s > _CPU_LOOK_S:
                looked_s = time.monotonic()
                if await self.running.is_computing():
                    self.idle.busy()

    def note_delivery(self, seq: int, webhook: Webhook, **details: object) -> None:
        """It counts as a read, because whether it comes before the agent's next call is a race."""
        if self.stage.ending is None:
            self.kernel.note(
                "delivery", WORLD, seq, {"read": True, "tool": webhook.tool, "id": webhook.id, **details}
            )


class PushMode(EventsMode):
    """Events go out one at a time, in order, signed, and again as the vendor would after a failure."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._queue: deque[tuple[int, Webhook, list[str]]] = deque()
        paths = self.agent.config.events
        self._paths = dict(paths) if isinstance(paths, dict) else {}  # given, or found to be served
        self._echoes: set[int] = set()  # the events that tell of the agent's own acts

    def _receive(self, letter: Letter) -> None:
        if letter.by_agent and not letter.webhook.addressed:
            self._echoes.add(letter.seq)
        super()._receive(letter)

    def deliver(self, seq: int, webhook: Webhook, failures: list[str] | None = None) -> None:
        self._queue.append((seq, webhook, failures or []))
        if len(self._queue) == 1:
            self.stage.spawn(self._send_all(self.kernel.clock.hold("a delivery")))

    async def _send_all(self, hold: Hold) -> None:
        with hold:
            while self._queue:
                await self.up.wait()
                if not self.gone:
                    await self._send(*self._queue[0])
                self._queue.popleft()

    async def _send(self, seq: int, webhook: Webhook, failures: list[str]) -> None:
        twin = self.world.twins.get(webhook.tool)
        vendor = twin.delivery if twin else None
        body = vendor.body(webhook, self.agent_now_s()) if vendor else encode_json(webhook.payload)
        path = self._paths.get(webhook.tool, f"/{webhook.tool}/events")
        headers = (
            vendor.headers(twin, webhook, body, self.agent_now_s(), failures)
            if twin and vendor
            else {"Content-Type": JSON}
        )
        if twin and vendor:
            headers = vendor.sign_address(twin, self.url(path), body, headers)
        self.idle.prompted()
        post = asyncio.ensure_future(self._post(path, body, headers))
        # By the stage's clock, which stands still while the agent's calls wait for a person to think.
        give_up_s = self.stage.real_s() + (vendor.timeout_s if vendor else _TIMER_TIMEOUT_S)
        try:
            while not post.done() and self.stage.real_s() < give_up_s:
                await asyncio.wait([post], timeout=0.05)
            status = post.result() if post.done() else None
        finally:
            post.cancel()
        failure = (
            "timeout" if status is None else "refused" if not status else "status" if status >= 300 else None
        )
        await self.stage.settle()
        if status == 404 and webhook.tool not in self._paths:
            # It has not asked this vendor for webhooks, and each retry would cost a wait for it to idle.
            vendor, failure = None, None if seq in self._echoes else failure
        elif status:
            self._paths[webhook.tool] = path
        self.note_delivery(seq, webhook, path=path, status=status, failure=failure, retry=len(failures))
        if failure and vendor and vendor.is_retried(status) and len(failures) < len(vendor.retry_after_us):
            timer = self.kernel.clock.timer(self.kernel.clock.now + vendor.retry_after_us[len(failures)])
            timer.callbacks.append(lambda _: self.deliver(seq, webhook, [*failures, failure]))

    async def _post(self, path: str, body: bytes, headers: dict[str, str]) -> int:
        with suppress(aiohttp.ClientError, OSError):
            async with self.client.post(
                self.url(path), data=body, headers=headers, allow_redirects=False
            ) as response:
                return response.status
        return 0


class PullMode(EventsMode):
    """The agent asks for its events. Neither a waiting request nor a queued event holds the clock."""

    awaited = "ask ANCHA_EVENTS_URL for events"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._listener, self._token = self.world.listen("events"), new_secret()
        self.env |= {"ANCHA_EVENTS_URL": f"{self._listener.origin}/events", "ANCHA_EVENTS_TOKEN": self._token}
        self._queue: list[tuple[int, Webhook]] = []
        self._waiter: asyncio.Future[bool] | None = None
        self._serving = self._connected = False

    async def prepare(self) -> None:
        if not self._serving:
            self._serving = True
            await self._listener.serve(self._answer)
        self._release(False)
        self._connected = False
        await super().prepare()

    async def is_ready(self) -> bool:
        return self._connected

    def deliver(self, seq: int, webhook: Webhook) -> None:
        self._queue.append((seq, webhook))
        self._release(True)

    def said_done(self) -> None:
        if not self._queue:  # or it speaks of earlier events, and is about to ask for these
            super().said_done()

    def _release(self, with_events: bool) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(with_events)

    async def _answer(self, request: Request) -> Reply:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
            return Reply(b'{"error":"Send ANCHA_EVENTS_TOKEN as a bearer token."}', 401)
        if (request.method, request.path) != ("GET", "/events"):
            return Reply(b'{"error":"Not found."}', 404)
        try:
            wait_s = max(0.0, min(float(parse_form(request.query).get("wait", 1)), _LONGEST_POLL_S))
        except (Malformed, ValueError, TypeError):
            return Reply(b'{"error":"`wait` is a number of seconds."}', 400)
        self._connected = True
        self._release(False)  # an earlier request's caller may have given up, and must not swallow events
        if not self._queue:
            self._waiter = waiter = asyncio.get_running_loop().create_future()
            await asyncio.wait(
                [waiter, self.stage.closed], timeout=wait_s, return_when=asyncio.FIRST_COMPLETED
            )
            if waiter.done() and not waiter.result():
                return Reply(b'{"events":[]}')
        await self.stage.settle()
        if self.stage.ending:
            return ENDED
        taken, self._queue = self._queue, []
        if taken:
            self.idle.acted()
        try:
            for seq, webhook in taken:
                self.note_delivery(seq, webhook)
        except OSError as error:  # such as a full disk
            self.stage.broke(error)
            return ENDED
        events = [
            {"id": w.id, "tool": w.tool, "type": w.type, "summary": w.summary, "payload": w.payload}
            for _, w in taken
        ]
        return Reply(encode_json({"events": events}))
