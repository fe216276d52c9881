"""Ids and times, as vendors spell them. Ids come from the step's counters, and sort by age."""

from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from hashlib import shake_128
from string import ascii_lowercase, ascii_uppercase, digits

from ancha.kernel.step import Step
from ancha.spec.times import to_datetime

HEX = digits + "abcdef"
BASE36 = digits + ascii_uppercase
BASE62 = BASE36 + ascii_lowercase


def spell(number: int, length: int, alphabet: str = BASE62) -> str:
    """The last `length` digits of a number."""
    letters = []
    for _ in range(length):
        number, digit = divmod(number, len(alphabet))
        letters.append(alphabet[digit])
    return "".join(reversed(letters))


_leading = lru_cache(64)(spell)  # ids that follow one another differ only in their last digit


@cache
def _spelling(alphabet: str) -> tuple[int, bytes]:
    """How many characters a counter takes, and the letter for each byte."""
    counted = next(length for length in range(1, 41) if len(alphabet) ** length >= 10**12)
    return counted, (alphabet * 256)[:256].encode("ascii")


def new_id(step: Step, collection: str, length: int, alphabet: str = BASE62) -> str:
    """A counter and then noise, so that one id does not give away the next. `alphabet` must ascend."""
    number, (counted, letters) = step.new_id(collection), _spelling(alphabet)
    if length < counted:
        raise ValueError(f"an id in this alphabet needs {counted} characters")
    noise = shake_128(f"{collection}{number}".encode()).digest(length - counted)
    most, last = divmod(number, len(alphabet))
    return f"{_leading(most, counted - 1, alphabet)}{alphabet[last]}{noise.translate(letters).decode()}"


def new_uuid(step: Step, collection: str) -> str:
    """It has the form of version 4."""
    text = new_id(step, collection, 30, HEX)
    return f"{text[:8]}-{text[8:12]}-4{text[12:15]}-a{text[15:18]}-{text[18:]}"


def iso(us: int, timespec: str = "seconds", zone: str = "Z") -> str:
    """`timespec` may also be "milliseconds" or "microseconds". `zone` is how the vendor writes UTC."""
    return to_datetime(us).isoformat(timespec=timespec)[:-6] + zone


def http_date(us: int) -> str:
    from email.utils import format_datetime

    return format_datetime(to_datetime(us), usegmt=True)


def parse_iso(text: str) -> int | None:
    """None unless it is an ISO 8601 date or time in the years 1900 to 2999. Without a zone, it is UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if not 1900 <= moment.year < 3000:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - to_datetime(0)) // timedelta(microseconds=1)
