"""The random agent. It follows episodes loosely, and depends only on its seed and its replies."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from random import Random
from typing import Any
from urllib.parse import urlsplit

from multidict import CIMultiDict

from ancha.kernel.digest import SECRET
from ancha.runner.desk import Desk
from ancha.runner.stage import Stage
from ancha.twins.kit.wire import Reply, Request
from benchmarks.soak.episodes import TOKEN, VARIABLE, Ask, text_of
from benchmarks.soak.worlds import CAST, LINES, Drawn

_PROSE = re.compile(r'("(?:text|body|message|description|comment|content|html|title)": ?")([^"\\]* [^"\\]*")')
_CHECKSUM = re.compile("checksum|sha256|md5", re.I)
_SIGNED = ("amazon-s3", "kalshi")  # a recorded signature is of no use, so these are let in without
_OWN = re.compile(SECRET.pattern + rb'|"signature":"[^"]*')  # what is made from an attempt's secrets
_BUTTONS = [
    {"type": "button", "text": {"type": "plain_text", "text": p}, "action_id": p} for p in ("p1", "p2")
]


class Watch:
    """Stands in for real time, which passes only when the agent says that it thinks."""

    now_s = 0.0

    def monotonic(self) -> float:
        return self.now_s


class RandomAgent:
    desk: Desk

    def __init__(self, drawn: Drawn, seed: int, stage: Stage, watch: Watch, *, is_hasty: bool) -> None:
        """One that `is_hasty` gives other tasks no turn between its calls, which must change nothing."""
        self.replies: list[bytes] = []
        self._drawn, self._stage, self._watch, self._is_hasty = drawn, stage, watch, is_hasty
        self._chance = chance = Random(f"agent {seed}")
        self._moves = 200 if chance.random() < 0.01 else chance.randint(3, 20)
        self._signs = chance.random() < 0.1  # it writes the attempt's id into what it makes
        self._has_signed = False
        self._ids = dict(drawn.ids)
        self._seen: dict[str, list[str]] = {}  # ids from replies, by the text before them
        self._script = self._asks()
        self._env: Mapping[str, str] = {}

    def heard(self) -> str:
        return sha256(b"\n".join(self.replies)).hexdigest()

    async def take_turn(self, env: Mapping[str, str]) -> int:
        self._env, chance = env, self._chance
        self._hear(env.get("ANCHA_EVENT_JSON", "").encode())
        moves = self._moves if self._drawn.input == "command" else min(self._moves, chance.randint(1, 14))
        self._moves -= moves
        for _ in range(moves):
            roll = chance.random()
            if self._stage.ending:
                break
            if roll < 0.14 and "slack" in self._stage.world.twins:
                await self._talk()
            elif roll < 0.9:
                await self._follow(next(self._script))
            elif roll < 0.97:
                kind = "wake_in" if self.desk.takes_events and roll < 0.92 else "sleep"
                await self._wait(kind, chance.choice(["2s", "90s", "6m", "45m"]))
            else:
                await self._think(chance.choice([0.5, 4, 25]))
        return int(chance.random() < 0.01)

    def _asks(self) -> Iterator[Ask]:
        chance = self._chance
        while True:
            episodes = chance.choice(self._drawn.episodes)
            (episode,) = chance.choices(episodes, [len(one) ** 0.7 for one in episodes])
            skipped = chance.choice([0, 0, 0.5, 0.9])
            for ask in episode[chance.randrange(len(episode)) if chance.random() < 0.3 else 0 :]:
                if chance.random() >= skipped * (0.5 if ask.teaches else 1):
                    yield ask

    async def _follow(self, ask: Ask) -> None:
        chance = self._chance
        if ask.after_s and chance.random() < 0.7:
            await self._wait("sleep", f"{min(ask.after_s, 1800)}s")
        reply = await self._insist(ask)
        text = text_of(reply.body, reply.headers) if ask.teaches else ""
        for lead_in, nth, old in ask.teaches:
            pieces = text.split(lead_in, nth)
            if len(pieces) > 1 and (found := TOKEN.match(pieces[-1])):
                seen = self._seen.setdefault(lead_in, [])
                seen.append(found[0])
                self._ids[old] = chance.choice(seen) if chance.random() < 0.1 else found[0]
        if chance.random() < 0.04:  # a write is then a duplicate, and a read a poll
            for _ in range(chance.randint(1, 4)):
                await self._think(0.5)
                await self._send(ask.tool, self._request(ask))

    async def _insist(self, ask: Ask) -> Reply:
        for _ in range(3):
            reply = await self._send(ask.tool, self._request(ask))
            if (reply.status != 429 and reply.status < 500) or self._chance.random() < 0.3:
                break
            await self._think(self._chance.choice([0, 1.5, 1.5, 50]))
        return reply

    def _request(self, ask: Ask) -> Request:
        twins, chance = self._stage.world.twins, self._chance

        def filled(text: str) -> str:
            text = TOKEN.sub(lambda found: self._ids.get(found[0], found[0]), text) if self._ids else text
            return VARIABLE.sub(
                lambda m: twins[m[1]].loopback if m[1] in twins else self._env.get(m[1], ""), text
            )

        headers = CIMultiDict({name: filled(value) for name, value in ask.headers.items()})
        body = plain = filled(ask.body)
        if self._signs and body:
            id = self._env["ANCHA_ATTEMPT_ID"]
            is_file = not re.search("json|form|xml|git|multipart", headers.get("Content-Type", ""))
            body = f"{body} {id}" if is_file else _PROSE.sub(rf"\g<1>{id} \2", body)
            self._has_signed |= body != plain
            headers = CIMultiDict({name: headers[name] for name in headers if not _CHECKSUM.search(name)})
        elif chance.random() < 0.15:
            name = chance.choice(CAST)
            body = _PROSE.sub(rf'\1@{name} {chance.choice(LINES[name])}"', body, 1)
        request = Request(ask.method, filled(ask.path), filled(ask.query), headers, body.encode("latin-1"))
        if not any("@@" in value for value in ask.headers.values()) or ask.tool in _SIGNED:
            request.user = twins[ask.tool].bot
        return request

    async def _talk(self) -> None:
        chance, slack = self._chance, self._stage.world.twins["slack"]
        name = chance.choice(CAST)
        user = self._stage.kernel[slack.tool.account].named(name).id
        said: dict[str, Any] = {"channel": user, "text": chance.choice(LINES[name])}
        if name == "mike" and chance.random() < 0.3:
            said["blocks"] = [
                {"type": "section", "text": {"type": "mrkdwn", "text": said["text"]}},
                {"type": "actions", "elements": _BUTTONS},
            ]
        headers = {"Content-Type": "application/json", "Authorization": "Bearer @@SLACK_BOT_TOKEN@@"}
        await self._insist(
            Ask("slack", "POST", "/api/chat.postMessage", "", headers, json.dumps(said), 0, [])
        )

    async def _send(self, tool: str, request: Request) -> Reply:
        world = self._stage.world
        with self._stage.clock.hold("a request"):
            reply = await world.answer(world.twins[tool], request)
        self._hear(b"%d %b" % (reply.status, reply.body))
        await self._breathe()
        return reply

    async def _wait(self, kind: str, duration: str) -> None:
        path, body = urlsplit(self._env["ANCHA_CLOCK_URL"]).path, json.dumps({kind: duration}).encode()
        self._hear((await self.desk._answer(Request("POST", path, "", {}, body))).body)
        await self._breathe()

    async def _think(self, seconds: float) -> None:
        while self._stage.clock.errands or self._stage.real_s._pauses:  # its time does not count meanwhile
            await asyncio.sleep(0)
        self._watch.now_s += seconds
        await self._stage.charge()  # as the stage's next tick would

    async def _breathe(self) -> None:
        """An agent that polls has let go of the clock, and is slow enough for the world to move on."""
        stage, still = self._stage, 0 if self._is_hasty else -2
        while still < (0 if stage.turn.working else 12):
            before = stage.kernel.log.next_seq
            await asyncio.sleep(0)
            still = (
                still + 1
                if stage.kernel.log.next_seq == before and not stage.clock.errands
                else min(still, 0)
            )

    def _hear(self, content: bytes) -> None:
        """Replies are not in the digest, yet must repeat, unless they may hold hashes of the attempt's id."""
        if not (self._has_signed or self._stage.ending):
            for mark in self._stage.world.marks:
                content = content.replace(mark.encode(), b"")
            self.replies.append(_OWN.sub(b"", content))
