"""`input: http`: each event addressed to the agent is POSTed to it, and its answer ends the turn."""

import asyncio
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec

from ancha.kernel.events import AGENT
from ancha.kernel.records import Message
from ancha.kernel.step import Step
from ancha.runner.courier import Letter
from ancha.runner.inputs.base import Setting
from ancha.runner.inputs.servers import ServerMode
from ancha.runner.inputs.turns import TurnMode
from ancha.runner.world import LiveWorld
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import JSON, MAX_BODY, encode_json


class _Answer(msgspec.Struct):
    reply: str | None = None


class HttpMode(ServerMode, TurnMode):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.ready_path = self.agent.config.http.ready_path

    async def take_turn(self, letter: Letter) -> None:
        webhook, path = letter.webhook, self.agent.config.http.task_path
        body = {
            "conversation_id": webhook.conversation,
            "message": letter.message.text if letter.message else webhook.summary,
            "task": webhook.summary,
            "tool": webhook.tool,
            "type": webhook.type,
            "event": webhook.payload,
        }
        await self.up.wait()
        try:
            headers = {"Content-Type": JSON}
            async with self.client.post(
                self.url(path), data=encode_json(body), headers=headers, allow_redirects=False
            ) as response:
                content = b""
                async for chunk in response.content.iter_any():  # a streamed answer is a turn still running
                    content += chunk[: MAX_BODY - len(content)]
        except (aiohttp.ClientError, OSError) as error:
            await asyncio.sleep(0.2)  # if its process has died or is being restarted, that says more
            restarted = not self.up.is_set()
            await self.end_turn(
                0 if restarted else 1, crash=f"the agent did not answer POST {path}: {type(error).__name__}"
            )
            return
        if response.status >= 300:
            await self.end_turn(1, crash=f"the agent answered POST {path} with HTTP {response.status}")
            return
        await self._relay_reply(letter.message, content)
        await self.end_turn(0)

    async def _relay_reply(self, to: Message | None, content: bytes) -> None:
        text = None
        with suppress(ValueError, RecursionError):
            text = msgspec.json.decode(self.world.redact(content), type=_Answer).reply
        if to and text:
            body = {"kind": to.kind, "message": to.id, "text": text}
            if await self.stage.admit_input("reply", body, False):
                post_reply(self.world, body, self.world.cause)


def post_reply(world: LiveWorld, body: dict[str, Any], cause: int) -> None:
    """Say a chat endpoint's answer as the bot, where it was asked."""
    twin = world.twins[body["kind"].partition(".")[0]]
    to = next(world.kernel[kind] for kind in twin.tool.records if kind.kind == body["kind"]).get(
        body["message"]
    )

    def work(step: Step) -> None:
        try:
            if twin.conversations and isinstance(to, Message):
                twin.conversations.reply(Context(twin, step, twin.bot), to, body["text"])
        except ApiError:
            step.undo()

    world.kernel.perform("reply", AGENT, cause, body, work)
