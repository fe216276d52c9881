"""Requests that hold the languages in `languages.txt`: queries, markup, MIME, ranges and chunks.

A rule is `name = one ;; another`, and names others in backticks; its first choice must lead to an end. A
request is `@ TOOL VERB PATH`, with its headers and its body below. With `TOOL:OPERATION` it meets the state
in which a test made that call, and the path `.` is that call's. `$tool.kind` is the id of such a record.
Before a rule's name, `url:`, `json:` and `base64:` encode it, after a slip in a third of the cases, `raw:`
only lets it slip, and `many:` repeats it.
"""

import json
import re
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace
from multidict import CIMultiDict

from ancha.twins.kit.wire import Request
from benchmarks.mutants import Mutator

_TEXT = Path(__file__).with_name("languages.txt").read_text()
_RULES = {name: text.split(" ;; ") for name, text in re.findall(r"(?m)^(\w+) = (.*)", _TEXT)}
_RULES |= {"NL": ["\n"], "CRLF": ["\r\n"], "NUL": ["\0"], "TICK": ["`"]}
_ENCODINGS: Mapping[str, Callable[[str], str]] = {
    "raw": str,
    "url": quote,
    "json": json.dumps,
    "base64": lambda text: urlsafe_b64encode(text.encode()).decode(),
}
_LEAVES = ("odd", "number", "day", "any")  # mostly plain, or few texts would be valid
_DEEPEST = 7
_TRIES = 1_000


@cache
def _templates(tool: str) -> list[tuple[str, str, str, str]]:
    return re.findall(rf"(?m)^@ {tool}(?::(\S+))? (\w+) (.*)((?:\n  .*)*)", _TEXT)


def _written(mutator: Mutator, text: str, depth: int = 0) -> str:
    random = mutator.random

    def expand(found: re.Match[str]) -> str:
        how, choices = found[1], _RULES[found[2]]
        is_plain = depth > _DEEPEST or random.random() < (0.5 if found[2] in _LEAVES else 0.1)
        inner = _written(mutator, choices[0] if is_plain else random.choice(choices), depth + 1)
        if how == "many":
            return inner * (random.choice((70, 1_200, 7_000, 30_000, 300_000)) // (len(inner) or 1))
        if how and depth == 0 and random.random() < 1 / 3:
            inner = mutator.slipped(inner, found[2])
        return _ENCODINGS[how or "raw"](inner)

    return re.sub(r"`(?:(\w+):)?(\w+)`", expand, text)


def spoken(
    mutator: Mutator, tool: str, name: str, like: Request, ids: Mapping[str, str]
) -> Iterator[Request]:
    """What is to be tried in the state of the request `like`, whose operation has this name."""
    for operation, method, target, rest in _templates(tool):
        if operation not in ("", name) or not mutator.is_new("language", tool, operation, target, rest):
            continue
        named = re.sub(r"\$([\w-]+\.\w+)", lambda kind: ids[kind[1]], target + rest)
        target, *lines = named.split("\n  ")
        body = lines.pop() if method != "GET" else ""
        for _ in mutator.some(range(_TRIES)):
            path, _, query = _written(mutator, target).partition("?")
            headers = CIMultiDict(like.headers)
            headers["Content-Type"] = "application/json"
            for header, _, value in (line.partition(": ") for line in lines):
                headers[header] = re.sub("[\0-\x1f]", " ", _written(mutator, value))[:60_000]
            if path == ".":
                path, query = like.path, query or like.query
            content = _written(mutator, body).encode()
            yield replace(like, method=method, path=path, query=query, headers=headers, body=content)
