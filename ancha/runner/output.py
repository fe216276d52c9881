"""`agent.log`: what the agent printed, bounded in size and without real keys."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

from ancha.runner.secrets import Redactor

AGENT_LOG = "agent.log"

_HEAD = 8 * 2**20
_TAIL = 2**18
_SHOWN_BYTES = 4096
_SHOWN_LINES = 20


class Output:
    """Keeps the first 8 MiB and the last 256 KiB. Any thread may write, and a full disk stops none."""

    def __init__(self, folder: Path, redact: Redactor) -> None:
        self._file = (folder / AGENT_LOG).open("wb", buffering=0)
        self._redact = redact
        self._lock = Lock()
        self._held = self._last = b""
        self._tail = bytearray()
        self._room, self._dropped = _HEAD, 0

    def write(self, chunk: bytes) -> None:
        with self._lock:
            if self._file.closed:
                return
            text = self._redact(self._held + chunk)
            # A key may be split between two chunks, so the end of an unfinished line waits for the next.
            cut = max(
                len(text) - self._redact.longest, 0 if self._redact.spans_lines else text.rfind(b"\n") + 1
            )
            self._held = text[cut:]
            self._keep(text[:cut])

    def last(self) -> str:
        """Its last lines so far, whether or not they are in the file yet."""
        with self._lock:
            return _last_lines(self._last + self._held)

    def notes(self) -> list[str]:
        note = "the agent printed over 8 MiB, so agent.log holds only that much and the last 256 KiB"
        return [note] if self._dropped else []

    def close(self) -> None:
        with self._lock, self._file, suppress(OSError):
            self._keep(self._held)
            if self._dropped:
                self._file.write(f"\n[Ancha left out {self._dropped:,} bytes]\n".encode())
            self._file.write(self._tail)

    def _keep(self, text: bytes) -> None:
        self._last = (self._last + text[-_SHOWN_BYTES:])[-_SHOWN_BYTES:]
        head, rest = text[: self._room], text[self._room :]
        if head:
            self._room -= len(head)
            with suppress(OSError):
                self._file.write(head)
        self._tail += rest
        self._dropped += max(0, len(self._tail) - _TAIL)
        del self._tail[:-_TAIL]


def last_output(folder: Path) -> str:
    try:
        with (folder / AGENT_LOG).open("rb") as file:
            file.seek(max(0, file.seek(0, 2) - _SHOWN_BYTES))
            return _last_lines(file.read())
    except FileNotFoundError:
        return ""


def _last_lines(text: bytes) -> str:
    return "\n".join(text.decode(errors="replace").splitlines()[-_SHOWN_LINES:])
