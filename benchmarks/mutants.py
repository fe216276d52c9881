"""The mistakes that agents make in a request: in any value at any depth, inside a text, and in its bytes."""

import json
import re
from base64 import b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any
from urllib.parse import parse_qsl, urlencode

from msgspec.structs import replace
from multidict import CIMultiDict

from ancha.twins.kit.wire import Request

Place = tuple[Any, ...]  # the keys and indexes that lead to a value

MISSING = object()
NUMBERS = (*"0 -1 1.5 99999 1e308 1e999999 ² ٣".split(), "9" * 12, str(2**63), "9" * 400, "9" * 5000)  # noqa: SIM905
TIMES = ("0001-01-01", "9999-12-31", "2026-02-30", "1969-01-01", "2999-12-31", "0001-01-01T00:00:00+23:00")
TEXTS = (
    *NUMBERS,
    *TIMES,
    *("9999-12-31T23:59:59-23:00", "9999-12-31T23:59:59Z", "2026-11-01T10:00", "NaN", "-Infinity", "-1e30"),
    *("", " ", "x", "null", "true", "\0", "a\r\nb", "İß\u2028\N{PILE OF POO}", "../..", "http://[", "a@"),
    *("('\"\\[{*%<&", "{}", "[null]", "x" * 3000),
)
VALUES = (
    *(MISSING, None, True, 0, -1, 1.5, 99999, 10**12, 2**63, -(2**63), 10**30, 10**400, 1e308, 1e-320),
    *([], [None], [[]], [{}], [""], [1], ["x"], {}, {"x": None}, {"": {}}, json.loads("[" * 50 + "]" * 50)),
    *TEXTS,
)
MARKS = (*"()[]{}<>\"'\\*%_-+:;,.=&|!~@#$/?^` \n\t\0", "İ", "\x85", "NOT ", " OR ", " AND ", "..", "=?", "--")
HEADERS = (
    *("Content-Type", "Accept", "Authorization", "Host", "Range", "Content-Range", "Content-Encoding"),
    *("If-Match", "If-None-Match", "If-Modified-Since", "Idempotency-Key", "Prefer"),
    "X-HTTP-Method-Override",
)
TYPES = (
    *("text/plain", "application/json", "application/x-www-form-urlencoded", "multipart/form-data"),
    *("multipart/form-data; boundary=x", "multipart/related; boundary=x", "multipart/mixed; boundary=ÿ"),
)
BODIES = (
    *(b"", b"{", b"[]", b"[{}]", b"null", b"1", b'"x"', b"\xff", b"\0", b'{"a":"\\ud800"}', b'{"a":NaN}'),
    b'{"a":%b}' % (b"9" * 5000),
    *(b"[" * 100_000, b'{"a":' * 70 + b"1" + b"}" * 70, b"<a>" * 5000, b"a=%ff", b"--x\r\n\r\n\r\n--x--"),
)
_TOKEN = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\w+|\s+|.", re.DOTALL)
_LITERAL = re.compile(
    r"""(?<=")[^"]*(?=")|(?<=')[^']*(?=')|(?<=>)[^<>]+(?=<)|(?<=[:=<>] )[^\s,)"']+|\d[\d:.TZ-]*"""
)
_ID = re.compile(r"\d{10}\.\d{6}|[\w-]{4,}")
# With these, a changed request would get no further than its checksum, or than the reply to an earlier one.
_SEALS = re.compile(r"(?i)idempotency|request-id|md5|sha256|checksum|trailer")
_USUAL = {"user-agent", "accept-encoding", "connection", "content-length"}


def places(value: Any, at: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each value inside this one, and itself."""
    yield at, value
    if isinstance(value, dict | list):
        for key, inner in list(value.items() if isinstance(value, dict) else enumerate(value))[:60]:
            yield from places(inner, (*at, key))


def put(whole: Any, at: Place, value: Any) -> Any:
    """A copy that has `value` at a place."""
    if not at:
        return value
    copy = whole.copy()
    if len(at) > 1:
        copy[at[0]] = put(whole[at[0]], at[1:], value)
    elif value is MISSING:
        del copy[at[0]]
    else:
        copy[at[0]] = value
    return copy


class Mutator:
    """Each kind of place is tried once, however many requests have it. `effort` is from 0 to 1."""

    def __init__(self, seed: int, effort: float) -> None:
        self.random, self.effort = Random(seed), effort
        self.ids: dict[str, list[str]] = {}  # each record's, with all of its kind
        self._seen: set[Hashable] = set()
        self._tokens: dict[Hashable, list[str]] = defaultdict(list)

    def is_new(self, *key: Hashable) -> bool:
        return key not in self._seen and not self._seen.add(key)  # type: ignore[func-returns-value]

    def some(self, choices: Any) -> list[Any]:
        return [one for one in choices if self.random.random() < self.effort]

    def slipped(self, text: str, key: Hashable) -> str:
        """A text with a few slips. Words that other texts had in this place come in."""
        random, tokens, known = self.random, _TOKEN.findall(text), self._tokens[key]
        known += tokens[:100] or [""]
        for _ in range(random.choice((1, 1, 1, 2, 4))):
            at = random.randrange(len(tokens) or 1)
            span = slice(at, at + random.choice((1, 1, 1, 2, 3, 6)))
            other, mark, old = random.randrange(len(known)), random.choice(MARKS), "".join(tokens[span])
            odd = TIMES if re.match(r"\d{4}-", old) else NUMBERS if old[:1].isdigit() else TEXTS
            options = [
                *("", mark, mark + old, old.swapcase(), random.choice(odd), known[other]),
                "".join(known[other : other + random.randint(1, 8)]),
                old * (random.choice((200, 1_900, 7_000, 60_000)) // (len(old) or 1)),
                mark * random.choice((40, 1_900, 7_000, 30_000)) + old,
            ]
            tokens[span] = random.choices(options, (2, 2, 2, 1, 6, 3, 3, 1, 1))
        return "".join(tokens[: random.randrange(len(tokens)) if random.random() < 0.08 else None])

    def edits(self, text: str, key: Hashable, count: int) -> Iterator[str]:
        literals = list(_LITERAL.finditer(text))
        for _ in self.some(range(min(count, 12 * len(literals)))):
            found = self.random.choice(literals)
            yield text[: found.start()] + self.random.choice(TEXTS) + text[found.end() :]
        yield from (self.slipped(text, key) for _ in self.some(range(count)))

    def inside_text(self, text: str, key: Place) -> Iterator[str]:
        """Also inside the JSON or the base64 that a text may be."""
        shape = re.sub(r"[^\W_]+", "a", text)[:80]
        if not self.is_new("text", key, shape):
            return
        yield from self.edits(text, key, min(4 * len(shape), 120))
        with suppress(ValueError):
            if text[:1] in "[{":
                yield from map(json.dumps, self.values(json.loads(text), (*key, "json")))
            elif len(text) > 7:
                plain = b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True).decode()
                edited = self.edits(plain, (*key, "base64"), min(10 + len(plain), 300))
                yield from (urlsafe_b64encode(one.encode()).decode() for one in edited)

    def values(self, whole: Any, key: Place, odd: Any = VALUES) -> Iterator[Any]:
        for at, value in list(places(whole))[1:]:
            kind = (*key, *("*" if isinstance(step, int) else re.sub(r"\d+", "", step) for step in at))
            twisted: list[Any] = []
            if self.is_new("value", kind, type(value).__name__):
                doubled = value * 2 if isinstance(value, list) else [value, value]
                long = value * (100_000 // len(str(value))) if isinstance(value, list | str) and value else 0
                twisted = self.some(
                    [*odd, doubled, long, not value, *([[value], {"id": value}] if odd is VALUES else ())]
                )
            if isinstance(value, str):
                twisted += self.inside_text(value, kind)
            yield from (put(whole, at, one) for one in twisted)

    def mixed_up(self, request: Request) -> Iterator[Request]:
        """With another record's id: mostly one of the same kind, or one that the request also names."""
        parts = [request.path, request.query, (request.body or b"").decode(errors="surrogateescape")]
        named = [
            (at, one) for at, part in enumerate(parts) for one in _ID.finditer(part) if one[0] in self.ids
        ]
        for at, found in named[:8]:
            others = self.random.choices(self.ids[found[0]], k=8) + self.random.choices(list(self.ids), k=3)
            for id in dict.fromkeys([*others, *(one[0] for _, one in named[:4])]):
                path, query, body = put(
                    parts, (at,), parts[at][: found.start()] + id + parts[at][found.end() :]
                )
                yield _with_body(replace(request, path=path, query=query), body)

    def of(self, request: Request, key: Place, fuller: Callable[[Any], Iterator[Any]]) -> Iterator[Request]:
        """`fuller` gives arguments again with each field that they could have and lack."""
        yield from self._headers(request, key)
        kept = ((name, value) for name, value in request.headers.items() if not _SEALS.search(name))
        request = replace(request, headers=CIMultiDict(kept))
        if self.is_new(
            "ids", key, re.sub(r"[\w-]*\d[\w-]*", "", f"{request.path}{request.query}{request.body!r}")
        ):
            yield from (request, *self.some(self.mixed_up(request)))
        segments = dict(enumerate(request.path.split("/")))
        for at, segment in list(segments.items())[1:]:
            if (at == len(segments) - 1 or not segment.isalpha()) and self.is_new("path", key, at):
                texts = [*self.some(TEXTS), *self.edits(segment, (key, at), 12)]
                yield from (replace(request, path="/".join((segments | {at: one}).values())) for one in texts)
        body = request.body or b""
        if request.query or not body:
            for query in self._forms(
                request.query, (*key, "query"), fuller if not body else lambda _: iter(())
            ):
                yield replace(request, query=query)
        if request.method not in ("GET", "HEAD"):
            yield from map(partial(_with_body, request), self._bodies(request, key, fuller))

    def _headers(self, request: Request, key: Place) -> Iterator[Request]:
        for name in dict.fromkeys(map(str.lower, (*request.headers, *HEADERS))):
            value = request.headers.get(name, "")
            if name in _USUAL or not self.is_new("header", key, name, bool(value)):
                continue
            odd = ["ÿ", "x", *(TYPES if name == "content-type" and value else ())]
            if value and self.is_new("header", key[0], name, re.sub(r"\w+", "a", value)):
                odd += [*TEXTS, *self.edits(value, name, 60)]
                odd += map(json.dumps, self.values(json.loads(value), key)) if value[:2] == '{"' else ()
            for one in self.some(odd):
                if not re.search("[\0-\x08\n-\x1f]", one):  # or no server would read it
                    (headers := CIMultiDict(request.headers))[name] = one[:60_000]
                    yield replace(
                        request, headers=headers, user=None if name == "authorization" else request.user
                    )

    def _forms(self, text: str, key: Place, fuller: Callable[[Any], Iterator[Any]]) -> Iterator[str]:
        fields = dict(parse_qsl(text, keep_blank_values=True))
        if self.is_new("form", key):
            yield from self.some([f"{text}&{text}", f"{text}&%ff=%ff", "&=&[]=&a[=", ""])
        if "(" in text:  # a language of its own, in which what is escaped differs from what is not
            yield from self.inside_text(text, key)
        for whole in (fields, *({**fields, **dict(_flat(more))} for more in fuller({}))):
            if self.is_new("whole", key, frozenset(whole.items() - fields.items())):
                yield from self.some([urlencode(whole)])
            for one in self.values(whole, key, (MISSING, *TEXTS)):
                yield urlencode(one, doseq=True, safe="(),:" * ("(" in text))
            for name in whole:
                if self.is_new("name", key, re.sub(r"\d+", "", name)):
                    rest = {other: value for other, value in whole.items() if other != name}
                    names = [f"{name}[]", f"{name}[x]", f"{name}[0][x]", name.rpartition("[")[0]]
                    yield from (urlencode(rest | {one: whole[name]}) for one in self.some(names))

    def _bodies(self, request: Request, key: Place, fuller: Callable[[Any], Iterator[Any]]) -> Iterator[Any]:
        text = (request.body or b"").decode(errors="surrogateescape")
        if self.is_new("body", key):
            yield from self.some([*BODIES, text[: len(text) // 2], "\ufeff" + text, text + text])
        if "urlencoded" in request.headers.get("Content-Type", "") and not text.startswith("{"):
            yield from self._forms(text, (*key, "form"), fuller)
            return
        try:
            given = json.loads(text or "{}")
        except ValueError:  # XML, multipart, a pack or a file
            if self.is_new("bytes", key, re.sub(r"\w+", "a", text)[:400]):
                yield from self.edits(text, key, min(len(text), 300))
            return
        for whole in (given, *fuller(given)):
            if self.is_new("whole", key, frozenset(_flat(whole)) - frozenset(_flat(given))):
                yield from self.some([json.dumps(whole)])
            yield from (json.dumps(one, ensure_ascii=False) for one in self.values(whole, key))


def _flat(value: Any) -> Iterator[tuple[str, str]]:
    for at, leaf in places(value):
        if at and not isinstance(leaf, dict | list):
            name = str(at[0]) + "".join(f"[{step}]" for step in at[1:])
            yield name, leaf if isinstance(leaf, str) else json.dumps(leaf)


def _with_body(request: Request, body: str | bytes) -> Request:
    return replace(request, body=body if isinstance(body, bytes) else body.encode(errors="surrogateescape"))
