"""Reads the MIME that an agent sends, and writes the MIME that it asks for."""

import codecs
import re
from base64 import encodebytes
from collections.abc import Iterator
from email.header import Header, decode_header
from email.message import Message
from email.utils import encode_rfc2231, formataddr, getaddresses

from ancha.kernel.blobs import Blobs
from ancha.twins.kit.conversations import UNREAD
from ancha.twins.kit.mail import Attachment, Mail, address_of, with_name
from ancha.twins.kit.mime import MIME_ERRORS, read_mime
from ancha.twins.kit.opening import words_in
from ancha.twins.kit.reading import html_text
from ancha.twins.kit.wire import Malformed

_NO_CHARSETS = ("ascii", "idna", "punycode", "unicode-escape", "raw-unicode-escape")  # codecs read as UTF-8
_OWN_FIELDS = ("from", "to", "cc", "bcc", "subject", "mime-version")
_ADDRESSED = ("from", "to", "cc", "bcc", "reply-to")


def _decoded(content: bytes, charset: str | None) -> str:
    try:
        codec = codecs.lookup(charset or "utf-8").name
        text = content.decode("utf-8" if codec in _NO_CHARSETS else codec, "replace")
    except (LookupError, ValueError):
        text = content.decode(errors="replace")
    return text.encode(errors="replace").decode()


def _unfolded(value: str) -> str:
    return " ".join(value.encode(errors="surrogateescape").decode(errors="replace").split())


def _words(value: str) -> str:
    """With RFC 2047's encoded words decoded."""

    def decode(found: re.Match[str]) -> str:
        pieces = decode_header(found[0])
        return "".join(one if isinstance(one, str) else _decoded(one, charset) for one, charset in pieces)

    word = r"=\?[!->@-~]+\?[bBqQ]\?[ ->@-~]*\?="
    return " ".join(re.sub(rf"{word}(?: {word})*", decode, value).split())


def _leaves(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for inner in part.get_payload():
            assert isinstance(inner, Message)
            yield from _leaves(inner)
    else:
        yield part


def _content(part: Message) -> bytes:
    if part.is_multipart():  # an enclosed message
        return b"".join(one.as_bytes() for one in part.get_payload() if isinstance(one, Message))
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def parse(raw: bytes, blobs: Blobs) -> Mail:
    try:
        return _parse(read_mime(raw), blobs)
    except MIME_ERRORS as error:
        raise Malformed(f"The message is not valid RFC 822: {ascii(str(error))[1:-1]:.200}") from None


def _parse(message: Message, blobs: Blobs) -> Mail:
    headers = [(name, _unfolded(value)) for name, value in message.raw_items()]

    def people(field: str) -> tuple[str, ...]:
        values = [value.strip(", ") for name, value in headers if name.lower() == field and value.strip(", ")]
        found = tuple(with_name(_words(name), at) for name, at in getaddresses(values) if name or at)
        return found or tuple(value for value in values if not value.endswith(":;"))

    texts: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    files = []
    for part in _leaves(message):
        kind, content = _unfolded(part.get_content_type()), _content(part)
        filename = _words(_unfolded(part.get_filename() or ""))
        if kind in texts and not filename and part.get_content_disposition() != "attachment":
            texts[kind].append(_decoded(content, part.get_content_charset()).replace("\r\n", "\n"))
        else:
            files.append(Attachment(filename, kind, blobs.put(content), len(content)))
    return Mail(
        sender=next(iter(people("from")), ""),
        by_agent=True,
        to=people("to"),
        cc=people("cc"),
        bcc=people("bcc"),
        subject=next((_words(value) for name, value in headers if name.lower() == "subject"), ""),
        text="\n".join(texts["text/plain"]),
        html="\n".join(texts["text/html"]),
        headers=tuple(
            (name, _words(value))
            for name, value in headers
            if name.lower() not in _OWN_FIELDS and not name.lower().startswith("content-")
        ),
        attachments=tuple(files),
    )


def enclosed_text(raw: bytes) -> str:
    """What can be read in a message that is attached to another."""
    texts = []
    try:
        for part in read_mime(raw).walk():
            texts += [
                _words(_unfolded(value)) for name, value in part.raw_items() if name.lower() == "subject"
            ]
            if part.get_content_maintype() == "text":
                text = _decoded(_content(part), part.get_content_charset())
                texts.append(html_text(text) if part.get_content_subtype() == "html" else text)
            elif not part.is_multipart():
                texts.append(words_in(_content(part), part.get_content_type()))
    except MIME_ERRORS:
        return f"{raw.decode(errors='replace')}\n{UNREAD}"
    return "\n".join(filter(None, texts)).encode(errors="replace").decode()


def header_line(name: str, value: str) -> bytes:
    if not value.isascii():
        if name.lower() in _ADDRESSED and all(address_of(at).isascii() for _, at in getaddresses([value])):
            value = ", ".join(formataddr(pair) for pair in getaddresses([value]) if pair[1].isascii())
        elif name == "Content-Disposition":
            value = "attachment; filename*=" + encode_rfc2231(value.partition('"')[2][:-1], "utf-8")
        else:
            value = Header(value, "utf-8").encode(linesep="\r\n")
    return f"{name}: {value}\r\n".encode()


def in_base64(content: bytes) -> bytes:
    return encodebytes(content).replace(b"\n", b"\r\n")
