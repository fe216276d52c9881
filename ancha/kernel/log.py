"""The append-only log: one JSON event to a line."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from zlib import crc32

import msgspec

from ancha.kernel.events import FORMAT, Event

LOG = "events.jsonl"

_SUM = b',"crc":"%08x"}\n'  # closes the `end` event's line, and covers every byte before it
_SUMMED, _SUM_BYTES = re.compile(rb',"crc":".{8}"\}\n', re.S), len(_SUM % 0)

_encode_lines = msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(Event).decode


class UnreadableLog(Exception):
    """A stored log is damaged, or was written by a later release."""

    hint = "Restore it, upgrade Ancha if a later release wrote it, or delete its run's folder."


class Log:
    """Writes events to a new file. Without a path it only counts them, as building a seed needs."""

    def __init__(self, path: Path | None = None, scrub: Callable[[bytes], bytes] | None = None) -> None:
        """`scrub` is the last guard against a real key, for one that came in compressed or encoded."""
        self._scrub = scrub
        self.next_seq = self._crc = 0
        self._unwritten = bytearray()
        self._failure: OSError | None = None
        self._fd = None if path is None else os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)

    def append(self, events: list[Event]) -> None:
        """Add all of `events` or, if one cannot be encoded, none."""
        if self._fd is not None:
            lines = _encode_lines(events)
            lines = self._scrub(lines) if self._scrub else lines
            if events[-1].kind == "end":
                lines = lines[:-2] + _SUM % crc32(self._unwritten + lines[:-2], self._crc)
            self._unwritten += lines
        self.next_seq += len(events)

    def flush(self) -> None:
        """Hand what was appended to the operating system, where it outlives a killed process.

        A log that has failed once never gets its end, so no verdict rests on it, whoever heard the error.
        """
        while self._unwritten and self._fd is not None:
            if self._failure:
                raise OSError(*self._failure.args)
            try:
                size = os.write(self._fd, self._unwritten)
            except OSError as error:
                self._failure = error
                raise
            self._crc = crc32(self._unwritten[:size], self._crc)
            del self._unwritten[:size]

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None


def check_sum(path: Path) -> None:
    """Raise `UnreadableLog` if a finished log has changed. Those of the first release have no sum."""
    with path.open("rb") as file:
        left, crc = file.seek(max(path.stat().st_size - _SUM_BYTES, 0)), 0
        if not _SUMMED.fullmatch(stored := file.read()):
            return
        file.seek(0)
        while chunk := file.read(min(left, 2**18)):
            left, crc = left - len(chunk), crc32(chunk, crc)
    if stored != _SUM % crc:
        raise UnreadableLog(f"{path} is not as it was written")


def read_log(path: Path) -> Iterator[Event]:
    """Yield a log's events, with plain JSON values as bodies."""
    check_sum(path)  # first, since a reader trusts the shape of each body
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.endswith(b"\n"):
                return  # the writer was cut off here, before it answered anyone
            try:
                event = _decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise UnreadableLog(f"{path}:{number} is not an event: {error}") from None
            if event.seq != number - 1:  # a verdict on what is left could be another
                raise UnreadableLog(f"{path}:{number} holds event {event.seq}, so lines were lost or moved")
            if event.kind == "start" and event.body["format"] > FORMAT:
                raise UnreadableLog(f"{path} has format {event.body['format']}; this release reads {FORMAT}")
            yield event
