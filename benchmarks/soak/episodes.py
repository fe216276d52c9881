"""Realistic calls for the random agent: what the twins' own tests send, with the worlds that they use."""

import lzma
import re
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

FILE = Path(__file__).with_name("episodes.json.xz")

# What may be an id. An escape is matched first, so that its digits do not join the id after it.
TOKEN = re.compile(r"%[0-9A-F]{2}|\\[nu]|[A-Za-z0-9][\w-]{6,}(?:\.\d{6})?", re.ASCII)
VARIABLE = re.compile(r"@@([\w-]+)@@")  # one of the agent's, or a tool's key for its origin


class Ask(Struct, array_like=True):
    """A request. Its body is read as Latin-1."""

    tool: str
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: str
    after_s: int  # the simulated time that passed before it
    # Ids in its reply that later requests use: the text before one, which occurrence of that, and the id.
    teaches: list[tuple[str, int, str]]


class Setting(Struct):
    world: dict[str, Any]
    named: dict[str, tuple[str, str]]  # each ref's kind and id
    episodes: list[list[Ask]]


@cache
def settings() -> list[Setting]:
    return msgspec.json.decode(lzma.decompress(FILE.read_bytes()), type=list[Setting])


def text_of(body: bytes, headers: dict[str, str] | None) -> str:
    return f"{body.decode('latin-1')}\n{headers or ''}"
