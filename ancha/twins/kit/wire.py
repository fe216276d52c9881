"""Requests and replies as plain values, and the encodings that arguments arrive in."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct
from yarl import query_to_pairs

from ancha.kernel.blobs import Blobs

MAX_BODY = 4 * 2**20
MAX_UPLOAD = 32 * 2**20
MAX_DEPTH = 64
MAX_FIELDS = 2_000

JSON = "application/json; charset=utf-8"
encode_json = msgspec.json.Encoder().encode
_BEYOND_ASCII = re.compile("%[89a-fA-F]")
_decode_json = msgspec.json.Decoder().decode


class Request(Struct, gc=False):
    method: str
    path: str  # percent-decoded
    query: str
    headers: Mapping[str, str]  # looked up without regard to case; see `header_text`
    body: bytes | None  # None if it was larger than `MAX_UPLOAD`
    named: bool = False  # it came to one of the vendor's own host names
    user: str | None = None  # whom a front has already authenticated


class Reply(Struct, gc=False):
    body: bytes
    status: int = 200
    content_type: str = JSON
    headers: dict[str, str] | None = None


class Upload(Struct):
    """Bytes that came with a call. The log holds their name; `Context.blobs` gives the content."""

    blob: str
    size: int
    filename: str | None = None


class Malformed(Exception):
    """A request's arguments cannot be decoded."""


def header_text(value: bytes) -> str:
    """Some clients send UTF-8, and others Latin-1. Either way it becomes text that the log can hold."""
    try:
        return value.decode()
    except UnicodeError:
        return value.decode("latin-1")


def json_reply(result: object, status: int = 200, headers: dict[str, str] | None = None) -> Reply:
    return Reply(encode_json(result), status, JSON, headers)


def upload(content: bytes, blobs: Blobs, filename: str | None = None) -> dict[str, Any]:
    return {"blob": blobs.put(content), "size": len(content), "filename": filename} | blobs.masked(content)


def parse_json(text: bytes | str) -> Any:
    try:
        value = _decode_json(text)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise Malformed(f"invalid JSON: {error}") from None
    # Text this short cannot nest too deep, which spares most requests the walk.
    if len(text) > 2 * MAX_DEPTH:
        level = [value]
        for _ in range(MAX_DEPTH):
            groups = [
                item.values() if type(item) is dict else item for item in level if type(item) in (dict, list)
            ]
            if not (level := [item for group in groups for item in group]):
                return value
        raise Malformed(f"JSON nests more than {MAX_DEPTH} levels deep")
    return value


def form_pairs(text: bytes | str) -> list[tuple[str, str]]:
    try:
        text = (text.encode() if isinstance(text, str) else text).decode()  # a query may hold surrogates
        if "%" in text and _BEYOND_ASCII.search(text):
            unquote(text, errors="strict")  # yarl would let what is not UTF-8 through
        return query_to_pairs(text, max_fields=MAX_FIELDS)
    except ValueError as error:
        raise Malformed(f"invalid form data: {error}") from None


def parse_form(text: bytes | str) -> dict[str, Any]:
    """A key that ends in `[]` gathers a list; for any other, the last value counts."""
    pairs = form_pairs(text)
    fields: dict[str, Any] = {key: value for key, value in pairs if not key.endswith("[]")}
    lists: dict[str, list[str]] = {}
    for key, value in pairs:
        if key.endswith("[]"):
            lists.setdefault(key[:-2], []).append(value)
    return fields | lists


def parse_multipart(content_type: str, body: bytes, blobs: Blobs) -> dict[str, Any]:
    from ancha.twins.kit.mime import MIME_ERRORS, read_mime  # `email` is slow to import

    fields: dict[str, Any] = {}
    try:
        message = read_mime(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
        if message.defects or not message.is_multipart():
            raise ValueError("its boundaries are missing")
        for part in list(message.walk())[1:]:
            name, content = (
                part.get_param("name", header="content-disposition"),
                part.get_payload(decode=True),
            )
            if not isinstance(name, str) or not isinstance(content, bytes):
                raise ValueError("a part has no name")
            filename = part.get_filename()
            fields[name] = content.decode() if filename is None else upload(content, blobs, filename)
        encode_json(fields)
    except MIME_ERRORS as error:
        raise Malformed(f"invalid multipart data: {error}") from None
    return fields
