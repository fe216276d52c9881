"""The registry of Datadog's operations, and the ids, times and tags that many of them take."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Generic, TypeVar

from msgspec import Meta, Struct, field

from ancha.kernel.tables import R
from ancha.spec.times import DAY, HOUR, MINUTE, SECOND, to_datetime
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Api, Context
from ancha.twins.kit.wire import Reply

api = Api()

T = TypeVar("T")
Json = dict[str, Any]
Seconds = Annotated[int, Meta(ge=0, le=10**11)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Filled = Annotated[str, Meta(min_length=1)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]

APP = "https://app.datadoghq.com"
ORG = 100_001
NO_CONTENT = Reply(b"", 204)

_UUID = "5eed0000-da7a-4d06-8000-"

# The account's one user: as v1 shows them, and as v2 refers to them.
CREATOR: Json = {"id": 1, "email": "ancha@example.com", "handle": "ancha@example.com", "name": "Ancha"}
USER_ID = _UUID + "000000000001"
USER: Json = {"data": {"type": "users", "id": USER_ID}}

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY}


class Data(Struct, Generic[T]):
    """The envelope of a v2 request."""

    attributes: T
    relationships: Json = field(default_factory=dict)


class Offset(Struct, kw_only=True):
    offset: Count = field(default=0, name="page[offset]")

    def page(self, items: Sequence[T], size: int) -> Sequence[T]:
        return items[self.offset : self.offset + size]


def present(**fields: Any) -> Json:
    """The SDKs refuse a null in most fields."""
    return {name: value for name, value in fields.items() if value is not None}


def new_id(ctx: Context, kind: type[R]) -> str:
    return str(ctx.step.new_id(kind.kind))


def uuid(id: str) -> str:
    return _UUID + id


def request_id(ctx: Context) -> str:
    return f"pddv1{ctx.step.now:x}"


def find(ctx: Context, kind: type[R], id: str) -> R:
    """A record, by its v1 number or its v2 UUID."""
    if (record := ctx[kind].get(id.removeprefix(_UUID))) is None:
        raise ApiError(f"{kind.__name__} not found", 404)
    return record


def split(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",") if item.strip()]


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """As Datadog stores the tags of metrics and logs."""
    return tuple(sorted({re.sub(r"[^\w:./-]", "_", tag.strip().lower())[:200] for tag in tags} - {""}))


def iso(us: int | None) -> str | None:
    return None if us is None else to_datetime(us).isoformat(timespec="milliseconds")


def seconds(us: int | None) -> int | None:
    return None if us is None else us // SECOND


def span_us(text: str) -> int | None:
    """Read `15m`."""
    match = re.fullmatch(r"([0-9]{1,6})(mo|[smhdw])", text)
    return int(match[1]) * _UNITS[match[2]] if match else None


def moment_us(given: str | int, now_us: int, zone: tzinfo = UTC) -> int:
    """Read `now-15m`, milliseconds since 1970, or ISO 8601."""
    text, at_us = str(given).strip(), -1
    if relative := re.fullmatch(r"now(?:\s*([-+])\s*(\w+))?", text):
        if (offset_us := span_us(relative[2] or "0s")) is not None:
            at_us = max(0, now_us + (offset_us if relative[1] == "+" else -offset_us))
    elif re.fullmatch(r"[0-9]{1,14}", text):
        at_us = int(text) * 1_000
    else:
        try:
            moment = datetime.fromisoformat(text)
            at_us = round(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * SECOND)
        except (ValueError, OverflowError):
            pass
    if not 0 <= at_us <= 10**17:
        raise ApiError(f"Invalid time: {text[:40]}")
    return at_us
