"""Times, names and values, as a reader would say them."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from markupsafe import Markup

from ancha.checks.outcomes import plural
from ancha.spec.problems import AnchaError, excerpt
from ancha.spec.times import DAY, MINUTE, SECOND, format_duration, to_datetime
from ancha.twins.registry import find_tool

_UNITS = (("day", DAY), ("hour", 60 * MINUTE), ("minute", MINUTE))
_ENDINGS = {
    "quiet": "nothing more was due",
    "until": "what it waited for came about",
    "deadline": "simulated time ran out",
    "timeout": "real time ran out",
    "limit": "the agent passed a limit",
    "crash": "the agent crashed",
    "broken": "it could not go on",
}
_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_HIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def later(us: int) -> str:
    """As in "2 days later". Just short of a unit counts as that unit."""
    unit, size = next((pair for pair in _UNITS if us >= pair[1] * 0.98), _UNITS[-1])
    return f"{plural(round(us / size), unit)} later"


def spaced(name: str) -> str:
    return re.sub("[_-]", " ", name)


def tool_title(key: str) -> str:
    try:
        return find_tool(key).title
    except AnchaError:  # its twin is not installed here, or it is none, like `agent`
        return spaced(key).capitalize()


def kind_title(kind: str) -> str:
    tool, _, record = kind.partition(".")
    return f"{tool_title(tool)} {spaced(record)}"


def visible(text: str) -> str:
    """Without a terminal's colours, and with no character that could hide or reorder others."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], _ANSI.sub("", text))


def cut(text: str, limit: int) -> str:
    rest = len(text) - limit
    return visible(text if rest <= 0 else f"{text[:limit]}… ({plural(rest, 'more character')})")


def sentence(text: str) -> str:
    """With a capital, unless it begins with a name from a file, like `laura.workspace`."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+(?: |$)", text) else text


def ticks(text: str) -> Markup:
    """Ancha's messages put commands and names in backticks."""
    parts = re.split(r"`([^`]*)`", text)
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


def times(text: str) -> str:
    """With its timestamps as the conversation shows them, but for those in what it quotes."""

    def spoken(found: re.Match[str]) -> str:
        try:
            return f"{datetime.fromisoformat(found[0]):%a %d %b %H:%M:%S}"
        except ValueError:
            return found[0]

    return re.sub(r'".*"|\d{4}-\d\d-\d\dT[\d:.]{8,15}Z', spoken, text)


def moment(us: int) -> str:
    return f"{to_datetime(us):%a %d %b %Y, %H:%M:%S} UTC"


FILTERS: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (cut, kind_title, later, moment, plural, spaced, tool_title)},
    **{one.__name__: one for one in (sentence, ticks, times)},
    "excerpt": lambda text, limit=80: visible(excerpt(text, limit)),
    "ending": lambda key: _ENDINGS.get(key, spaced(key)),
    "clock": lambda us: f"{to_datetime(us):%H:%M:%S}",
    "day": lambda us: f"{to_datetime(us):%a %d %b}",
    "span": lambda us: format_duration(us // SECOND * SECOND),
    "seconds": lambda s: f"{s:.1f} s" if s < 60 else format_duration(int(s) * SECOND),
    "started": lambda text: f"{datetime.fromisoformat(text):%d %b %Y, %H:%M} UTC",
    "number": "{:,}".format,
}
