"""What it means for one text to contain another."""

import re
import unicodedata

EMPHASIS = "*_~`"

_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u00a0", "''\"\" ")
_MARKS = re.compile(f"[{EMPHASIS}]")
_SPACES = re.compile(r"[\t\n\f\r][ \t\n\f\r]*| [ \t\n\f\r]+")  # any run but a lone plain space


def fold(text: str) -> str:
    """Text without what a reader would not notice: case, Unicode form, curly quotes and kinds of space."""
    text = text.lower() if text.isascii() else unicodedata.normalize("NFC", text).lower().translate(_PLAIN)
    return _SPACES.sub(" ", text)


def contains(text: str, part: str) -> bool:
    """As it is typed or as it is shown: "the *CSV* export" holds "csv export"."""
    wanted = fold(part)
    return wanted in fold(text) or ((shown := _MARKS.sub("", text)) != text and wanted in fold(shown))
