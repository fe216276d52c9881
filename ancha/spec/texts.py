"""What it means for one text to contain another. `checks/selecting.py` says the same in SQL."""

import re
import unicodedata

EMPHASIS = "*_~`"
# Models write these where a person would type a plain one, such as a hyphen that does not break.
FANCY = "\u2018\u2019\u201c\u201d\u00a0\u2007\u2009\u202f\u2010\u2011\u2012\u2013\u2212"
PLAIN = "''\"\"    -----"
INVISIBLE = "\u00ad\u200b\u2060\ufeff"
THOUSANDS = ",([0-9]{3})"
NO_CENTS = r"(=-?[0-9]+)\.0+$"

_PLAIN = str.maketrans(FANCY, PLAIN, INVISIBLE)
_MARKS, _THOUSANDS, _NO_CENTS = re.compile(f"[{EMPHASIS}]"), re.compile(THOUSANDS), re.compile(NO_CENTS)
_FIRST_NUMBER = re.compile("[0-9]+($|[^0-9A-Za-z])")
_SPACES = re.compile(r"[\t\n\f\r][ \t\n\f\r]*| [ \t\n\f\r]+")  # any run but a lone plain space


def fold(text: str) -> str:
    """Text without what a reader would not notice: case, Unicode form, and kinds of quote, dash and space."""
    text = text.lower() if text.isascii() else unicodedata.normalize("NFC", text).lower().translate(_PLAIN)
    return _SPACES.sub(" ", text)


def ungrouped(text: str) -> str:
    return _THOUSANDS.sub(r"\1", text) if "," in text else text


def contains(text: str, part: str, whole: bool = False) -> bool:
    """As it is typed or as it is read: "the *CSV* export" holds "csv export", and "1,200" holds "1200"."""
    if _has(fold(text), wanted := fold(part), whole):
        return True
    shown, bare = ungrouped(_MARKS.sub("", text)), ungrouped(wanted)
    return (shown != text or bare != wanted) and _has(fold(shown), bare, whole)


def _has(text: str, part: str, whole: bool) -> bool:
    return part in text and (not whole or has_whole(text, part))


def has_whole(text: str, part: str) -> bool:
    return bool(re.search(pattern, text)) if (pattern := as_whole(part)) else part in text


def as_whole(part: str) -> str | None:
    """A pattern by which a number at either end is no piece of a longer one: "48000" does not hold "480".

    Zeros that change no value are let by. Digits that touch a letter, as in a commit's name, are no number.
    """
    before = "(^|[^0-9])0*" if _FIRST_NUMBER.match(part) else ""
    last = _FIRST_NUMBER.match(part[::-1])
    after = ("0*" if last[1] == "." else "") + "($|[^0-9])" if last else ""
    return before + re.escape(part) + after if before or after else None


def entry(text: str) -> str:
    """An item of a list, as it is compared: "Amount=480.00" is "amount=480"."""
    return _NO_CENTS.sub(r"\1", text.lower())
