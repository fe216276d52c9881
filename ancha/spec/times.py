"""Durations and timestamps, as whole microseconds."""

import re
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1_000}
_LONGEST = 20 * 365 * DAY

_PART = r"([0-9]{1,12})(?:\.([0-9]{1,6}))? ?(ms|[wdhms])"
DURATION_PATTERN = rf"^[-+]?(0|({_PART} ?)+)$"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def parse_duration(text: str) -> int:
    """Read `1m30s` or `-35m`. Raises `ValueError` with the reason."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if not re.match(DURATION_PATTERN, text):
        raise ValueError("has no unit" if re.fullmatch(r"[-+]?[0-9.]+", text) else "is not a duration")
    total = sum(
        int(whole + fraction) * _UNITS[unit] // 10 ** len(fraction)
        for whole, fraction, unit in re.findall(_PART, text)
    )
    if total > _LONGEST:
        raise ValueError("is longer than 20 years")
    return -int(total) if text.startswith("-") else int(total)


def format_duration(us: int) -> str:
    parts, rest = [], abs(us)
    for unit in ("d", "h", "m", "s", "ms"):
        amount, rest = divmod(rest, _UNITS[unit])
        if amount:
            parts.append(f"{amount}{unit}")
    return ("-" if us < 0 and parts else "") + ("".join(parts) or "0s")


def parse_timestamp(text: str) -> int:
    """Read ISO 8601 with a time zone. Raises `ValueError` with the reason."""
    try:
        moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT|Z)$", "Z", text.strip().upper()))
    except ValueError:
        raise ValueError("is not an ISO 8601 timestamp") from None
    if moment.tzinfo is None:
        raise ValueError("has no time zone, so it would differ between machines")
    if not 1990 <= moment.year <= 2200:
        raise ValueError("is outside the years 1990 to 2200")
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_datetime(us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=us)


def format_timestamp(us: int) -> str:
    precision = "microseconds" if us % 1_000 else "milliseconds" if us % SECOND else "seconds"
    return to_datetime(us).isoformat(timespec=precision).replace("+00:00", "Z")
