"""Puts requests to the minds that play people, and records, caches and replays their answers."""

import os
from collections.abc import Generator, Mapping
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from typing import Any, Literal

import msgspec
from msgspec import Struct
from simpy import Event

from ancha.kernel.core import Halt, Kernel
from ancha.kernel.digest import Masker
from ancha.kernel.log import read_log
from ancha.people.builtin_mind import BuiltinMind
from ancha.people.minds import BUILTIN, NONE, Gate, Match, Mind, MindFailure, Request, Usage
from ancha.people.settings import PeopleSettings


class ModelCall(Struct, kw_only=True):
    """The body of a `model_call` event. It is a read, so what it cost is no part of the digest."""

    read: bool = True
    person: str
    kind: str
    model: str
    prompt_sha256: str
    source: Literal["live", "cache", "replay"] = "live"
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    output: Any = None
    error: str | None = None


@cache
def mind_for(model: str) -> Mind:
    if model in (BUILTIN, NONE):  # people who stay silent still hear
        return BuiltinMind()
    from ancha.people.language.mind import LanguageMind

    return LanguageMind(model)


class Consultant:
    def __init__(self, kernel: Kernel, settings: PeopleSettings, marks: Mapping[str, str]) -> None:
        self._kernel, self._settings, self._mask = kernel, settings, Masker(marks)
        events = read_log(settings.recorded) if settings.recorded else ()
        self._recorded: dict[str, list[dict[str, Any]]] = {}
        for event in events:
            if event.kind == "model_call":
                self._recorded.setdefault(event.body["prompt_sha256"], []).append(event.body)

    def consult(self, person: str, model: str, request: Request, cause: int) -> Generator[Event, Any, Any]:
        """For a process to `yield from`. Time stands still meanwhile. Raises `MindFailure`."""
        call = yield self._kernel.clock.errand(
            f"{person} thinking", partial(self.call, person, model, request)
        )
        self._kernel.transact("model_call", person, cause, call, lambda step: None)
        if call.error:
            raise MindFailure(call.error)
        return msgspec.convert(call.output, request.output)

    def masked(self, text: str) -> str:
        """Without the ids, ports and tokens that differ between runs, and could sway a judge."""
        return self._mask.within(text.encode()).decode()

    async def call(self, person: str, model: str, request: Request) -> ModelCall:
        if isinstance(request, Gate | Match):
            request = msgspec.structs.replace(request, text=self.masked(request.text))
        key = sha256(self._mask([model, self._kernel.seed, request.kind, request])).hexdigest()
        call = ModelCall(person=person, kind=request.kind, model=model, prompt_sha256=key)
        settings, is_language = self._settings, model not in (BUILTIN, NONE)
        if answers := self._recorded.get(key):
            recorded = answers.pop(0) if len(answers) > 1 else answers[0]
            call.source, call.output, call.error = "replay", recorded["output"], recorded["error"]
            return call
        if settings.mode == "replay":
            about = getattr(request, "text", None) or getattr(request, "draft", "")
            raise Halt(
                f"the people diverged: the recording has no {request.kind} by {person} "
                f'for "{about[:200]}"; use --people cached'
            )
        file = settings.cache / f"{key}.json" if settings.cache and is_language else None
        if file and settings.mode == "cached":
            with suppress(OSError, ValueError):
                call.output, call.source = (
                    msgspec.json.decode(file.read_bytes(), type=request.output),
                    "cache",
                )
                call.output = msgspec.to_builtins(call.output)
                return call
        usage = Usage()
        try:
            call.output = msgspec.to_builtins(await mind_for(model).answer(request, usage))
        except MindFailure as failure:
            call.error = str(failure)
        call.input_tokens, call.output_tokens, call.cost_usd = msgspec.structs.astuple(usage)
        if file and not call.error:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_bytes(msgspec.json.encode(call.output))
            draft.replace(file)
        return call
