"""What an attempt amounts to, once everything that may differ between two runs of it is taken out."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import filterfalse, groupby
from os import urandom
from urllib.parse import quote

import msgspec

from ancha.kernel.events import RAN_OUT, TIMED, Event

SECRET = re.compile(rb"ancha[0-9a-f]{32}")
_BASE64 = re.compile(rb'("(?:content|raw)":")([\w+/-]{16,})={0,2}"')
_MASKED = b'"masked":"'  # see `Blobs.masked`
_GIT, _SHORT = 40, (7, 12)  # the lengths of a git object's name
_HASH = re.compile(
    rb'\b(?:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{32}|[0-9a-f]{12}|[0-9a-f]{7})\b|(?<=")[\w+/]{6,43}==?(?=")'
)
_encode = msgspec.json.Encoder(order="sorted").encode


def new_secret() -> str:
    """A random credential that the digest can tell by its shape, so the log need not list it."""
    return "ancha" + urandom(16).hex()


class Masker:
    """Encodes a value with sorted keys, and with an attempt's marks and secrets as fixed text."""

    def __init__(self, marks: Mapping[str, str]) -> None:
        spellings = {
            _encode(spelling)[1:-1]: f"<{name}>".encode()
            for value, name in marks.items()
            for spelling in (value, quote(value, safe=""))
        }
        # Longest first, because one mark may hold another: a folder named after the attempt.
        self._swaps = sorted(spellings.items(), key=lambda swap: -len(swap[0]))

    def __call__(self, value: object) -> bytes:
        return self.within(_encode(value))

    def within(self, text: bytes) -> bytes:
        for old, new in self._swaps:
            if not old.startswith(b":"):
                text = text.replace(old, new)
            elif old in text:  # a bare port, which may by chance be how a number in JSON begins
                text = re.sub(rb'(?!(?<="):\d+[,.}])%b(?!\d)' % re.escape(old), new, text)
        return SECRET.sub(b"<secret>", text)

    def decoded(self, field: re.Match[bytes]) -> bytes:
        """A match of `_BASE64`, with its content masked."""
        with suppress(ValueError):
            plain = b64decode(field[2] + b"==", b"-_")
            if (masked := self.within(plain)) != plain:
                return field[1] + b64encode(masked) + b'"'
        return field[0]


def is_read(event: Event) -> bool:
    return isinstance(event.body, dict) and event.body.get("read") is True


class _Hashes:
    """Hashes of what holds a mark or a secret, as a file or a commit may, differ between two runs as well.

    They are numbered in order of appearance. The text that they stand for is in the same step.
    """

    def __init__(self) -> None:
        self.numbers: dict[bytes, bytes] = {}
        self.has_begun = False

    def number(self, forms: list[bytes], is_marked: bool) -> list[bytes]:
        self.has_begun = True
        found = [name for form in forms for name in _HASH.findall(form)]
        is_marked = is_marked or any(name in self.numbers for name in found)
        for name in found:
            # A git object may be made in one step and named only in a later one.
            if name not in self.numbers and len(name) not in _SHORT and (is_marked or len(name) == _GIT):
                self.numbers[name] = b"<hash %d>" % len(self.numbers)
                if len(name) == _GIT:
                    self.numbers |= {name[:length]: self.numbers[name] for length in _SHORT}
        return [_HASH.sub(lambda name: self.numbers.get(name[0], name[0]), form) for form in forms]


def _step_of(event: Event) -> int | None:
    return event.cause if event.kind in ("mutation", "webhook") else event.seq


def essence(events: Iterable[Event]) -> Iterator[tuple[Event, bytes]]:
    """Each event that is not a read, with its comparable form."""
    mask, hashes = Masker({}), _Hashes()
    places: dict[int | None, int] = {}  # causes are renumbered, since reads take up `seq`s too
    for _, together in groupby(filterfalse(is_read, events), _step_of):
        step, forms, is_marked = list(together), [], False
        for event in step:
            body = event.body
            if event.kind == "start":
                mask = Masker(body["marks"])
                body = [body["seed"], body["seed_digest"]]
            elif event.kind in TIMED:  # whether it was waited for matters only to checks
                body = {key: value for key, value in body.items() if key != RAN_OUT}
            places[event.seq] = len(places)
            text = _encode([event.sim_us, event.kind, event.actor, places.get(event.cause), body])
            forms.append(mask.within(_BASE64.sub(mask.decoded, text) if event.kind == "call" else text))
            if event.kind in ("call", "mutation") and (forms[-1] != text or _MASKED in text):
                is_marked = True
        if is_marked or hashes.has_begun:
            forms = hashes.number(forms, is_marked)
        yield from zip(step, forms, strict=True)


def digest(events: Iterable[Event]) -> str:
    total = sha256()
    for _, form in essence(events):
        total.update(form)
    return total.hexdigest()
