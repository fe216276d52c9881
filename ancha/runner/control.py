"""The control API: a `Steering` over HTTP, on a listener and with a token that no agent is given."""

import asyncio
import hmac
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ancha import __version__
from ancha.kernel.diagnostics import logger, why_broken
from ancha.kernel.log import LOG
from ancha.runner.steering import Ended, Report, Steering, Ungraded
from ancha.spec.problems import AnchaError, excerpt, usage
from ancha.twins.kit.wire import Reply, Request, encode_json

T = TypeVar("T")


class _Advance(Struct):
    advance: str


class _Question(Struct, forbid_unknown_fields=True):
    check: dict[str, Any] | str


class _Query(Struct, forbid_unknown_fields=True):
    kind: str
    where: dict[str, Any] = {}


def read_body(request: Request, kind: type[T], example: str) -> T:
    try:
        return msgspec.json.decode(request.body or b"{}", type=kind)
    except (ValueError, RecursionError) as error:
        message = f"the request's body does not fit: {excerpt(str(error), 200)}"
        raise usage("invalid_request", message, f"Send {example}.") from None


class Control(ABC):
    def __init__(self, token: str) -> None:
        self._token = token
        self.routes: dict[str, Callable[[Request], Awaitable[Any]]] = {
            "GET /health": self._health,
            "GET /env": self._env,
            "GET /state": self._state,
            "GET /events": self._events,
            "GET /checks": self._checks,
            "POST /checks": self._checks,
            "POST /records": self._records,
            "POST /messages": self._post,
            "POST /clock": self._clock,
            "POST /quiet": self._quiet,
        }

    @abstractmethod
    async def steering(self) -> Steering: ...

    async def answer(self, request: Request) -> Reply:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
            return _error(401, "unauthorized", "Send the control token as `Authorization: Bearer TOKEN`.")
        if (route := self.routes.get(f"{request.method} {request.path}")) is None:
            return _error(404, "not_found", f"The routes are: {', '.join(self.routes)}.")
        try:
            result = await route(request)
        except AnchaError as error:
            return Reply(encode_json({"error": error.problems[0], "errors": error.problems}), 400)
        except Ended as error:
            return _error(409, "ended", str(error))
        except Ungraded as error:
            return _error(409, "ungraded", str(error))
        except Exception as error:
            if isinstance(error, OSError):
                return _error(500, "system_error", why_broken(error))
            logger().error("a control request broke", exc_info=error)
            return _error(500, "internal_error", why_broken(error))
        return result if isinstance(result, Reply) else Reply(encode_json(result))

    async def _settled(self) -> Steering:
        steering = await self.steering()
        await steering.stage.settle()
        return steering

    async def _health(self, request: Request) -> dict[str, Any]:
        steering = await self._settled()
        return {"now": steering.now(), "holders": steering.stage.clock.holders, "version": __version__}

    async def _env(self, request: Request) -> dict[str, Any]:
        return {"env": await (await self.steering()).lend()}

    async def _state(self, request: Request) -> dict[str, Any]:
        tables = (await self._settled()).stage.kernel.tables
        return {kind.kind: list(table) for kind, table in tables.items()}

    async def _events(self, request: Request) -> Reply:
        log = (await self._settled()).world.folder / LOG
        return Reply(log.read_bytes(), content_type="application/x-ndjson")

    async def _checks(self, request: Request) -> Report:
        if request.method == "GET":
            return await (await self.steering()).check()
        question = read_body(request, _Question, '{"check": {"knows": ["ben", "laura.plan"]}}')
        return await (await self.steering()).check(question.check)

    async def _records(self, request: Request) -> dict[str, Any]:
        query = read_body(request, _Query, '{"kind": "slack.message", "where": {"from": "$bot"}}')
        return {"records": await (await self.steering()).records(query.kind, query.where)}

    async def _post(self, request: Request) -> dict[str, Any]:
        given = read_body(request, dict[str, Any], '{"from": "laura", "in": "$support", "text": "Hello"}')
        await (await self.steering()).post(given)
        return await self._health(request)

    async def _clock(self, request: Request) -> dict[str, Any]:
        by = read_body(request, _Advance, '{"advance": "15m"}').advance
        await (await self.steering()).advance(by)
        return await self._health(request)

    async def _quiet(self, request: Request) -> dict[str, Any]:
        await (await self.steering()).wait_until_quiet()
        return await self._health(request)


class ServedControl(Control):
    """For the one world of `ancha world up`."""

    def __init__(self, token: str, steering: Steering) -> None:
        super().__init__(token)
        self._steering = steering
        self.routes["POST /stop"] = self._stop

    async def steering(self) -> Steering:
        return self._steering

    async def _stop(self, request: Request) -> dict[str, Any]:
        end = self._steering.stage.end
        asyncio.get_running_loop().call_later(0.05, end, "stopped")  # once this answer has left
        return {"stopping": True}


def _error(status: int, code: str, message: str) -> Reply:
    return Reply(encode_json({"error": {"code": code, "message": message}}), status)
