"""All the words that somebody would find on opening a file, with `UNREAD` for what we cannot read."""

import re
from collections.abc import Callable, Iterator
from io import BytesIO

from ancha.twins.kit.conversations import UNREAD
from ancha.twins.kit.reading import file_text, html_text, unescaped

_MOST_UNPACKED = 2**22
_MOST_MEMBERS = 1_000
_DEEPEST = 3

# These are text to a decoder, but not to a reader.
_ENCODED = ("%PDF-", "%!PS", "{\\rtf")
_CONTROL = re.compile("[\0-\x06\x0e-\x1a\x1c-\x1f]")
_EMBEDDED = re.compile(r";base64,|Content-Transfer-Encoding: base64")
_OFFICE = {"[Content_Types].xml", "META-INF/manifest.xml"}
_RUN_OR_END = re.compile(r"<(?:a:)?t(?: [^<>]*)?>([^<]*)|</(?:a:p|si|is|text)>")


def is_plain(text: str) -> bool:
    """Whether a file that decodes to this says no more than this."""
    return not (text.lstrip().startswith(_ENCODED) or _CONTROL.search(text) or _EMBEDDED.search(text))


def inlined(html: str) -> str:
    """`UNREAD` if a page shows a picture, or holds a file in a `data:` address."""
    return UNREAD if ";base64," in html or "<img" in html.lower() else ""


def words_in(content: bytes, content_type: str = "", limit: int = _MOST_UNPACKED) -> str:
    """Past `limit` characters, the rest is unread."""
    words = _Opener().words(content, content_type, 0)
    return words if len(words) <= limit else f"{words[:limit]}\n{UNREAD}"


class _Opener:
    def __init__(self) -> None:
        self._bytes_left, self._members_left = _MOST_UNPACKED, _MOST_MEMBERS

    def words(self, content: bytes, content_type: str, depth: int) -> str:
        if content.startswith((b"PK\3\4", b"\x1f\x8b")) or content[257:262] == b"ustar":
            return self._packed(content, depth) if depth < _DEEPEST else UNREAD
        text = file_text(content, "text/plain")
        if (content and not text) or text.lstrip().startswith(_ENCODED):
            return UNREAD
        shown = html_text(text) + inlined(text) if content_type == "text/html" else text
        return shown if is_plain(text) else f"{shown}\n{UNREAD}"

    def _packed(self, content: bytes, depth: int) -> str:
        found = []
        try:
            for text in self._unpacked(content, depth + 1):
                found.append(text)
        except Exception:  # a damaged or locked archive can raise almost anything
            found.append(UNREAD)
        return "\n".join(filter(None, found))

    def _unpacked(self, content: bytes, depth: int) -> Iterator[str]:
        import gzip
        import tarfile

        if content.startswith(b"PK\3\4"):
            yield from self._zipped(content, depth)
        elif content.startswith(b"\x1f\x8b"):
            yield self.words(self._take(gzip.GzipFile(fileobj=BytesIO(content)).read), "", depth)
        else:
            with tarfile.open(fileobj=BytesIO(content), mode="r:") as archive:
                for member in archive:
                    yield member.name
                    file = archive.extractfile(member) if member.isfile() else None
                    yield self.words(self._take((file or BytesIO()).read), "", depth)

    def _zipped(self, content: bytes, depth: int) -> Iterator[str]:
        from zipfile import ZipFile

        from ancha.twins.kit.docx import read_docx

        if document := read_docx(content):
            yield from document
            return
        with ZipFile(BytesIO(content)) as archive:
            names = archive.namelist()
            if is_office := not _OFFICE.isdisjoint(names):
                yield UNREAD  # formulas, formats and charts show more than its text
            for name in names:
                with archive.open(name) as member:
                    part = self._take(member.read)
                if not is_office:
                    yield from (name, self.words(part, "", depth))
                elif name.endswith(".xml"):
                    runs = _RUN_OR_END.finditer(part.decode(errors="replace"))
                    yield unescaped("".join("\n" if run[1] is None else run[1] for run in runs)).strip()

    def _take(self, read: Callable[[int], bytes]) -> bytes:
        part = read(self._bytes_left + 1)
        self._bytes_left -= len(part)
        self._members_left -= 1
        if min(self._bytes_left, self._members_left) < 0:
            raise OverflowError("it unpacks to too much")
        return part
