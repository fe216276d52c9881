"""The standard library's parser of mail and of multipart forms, kept to what it reads in linear time."""

from email import message_from_bytes
from email.errors import MessageError
from email.message import Message
from email.policy import Compat32
from itertools import count

MAX_HEADER = 32_768
MAX_PARAMETERS = 100
MAX_PARTS = 2_000

# What the library raises for bad input, also later, since it reads a header only when asked.
# The TypeError is for a parameter that is continued with a number and without one.
MIME_ERRORS = (MessageError, ValueError, LookupError, TypeError, RecursionError)


class _Bounded(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        if len(value) > MAX_HEADER:
            raise ValueError(f"a header is longer than {MAX_HEADER:,} bytes")
        if name.lower().startswith("content-") and value.count(";") > MAX_PARAMETERS:
            raise ValueError(f"a header has more than {MAX_PARAMETERS} parameters")
        return name, value


def read_mime(raw: bytes) -> Message:
    made = count()

    def part(policy: Compat32) -> Message:
        if next(made) > MAX_PARTS + 1:  # the parser makes one to try, and one for the whole
            raise ValueError(f"it has more than {MAX_PARTS:,} parts")
        return Message(policy)

    return message_from_bytes(raw, policy=_Bounded(message_factory=part))  # type: ignore[arg-type]
