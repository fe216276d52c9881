"""Lists files: https://developers.google.com/workspace/drive/api/guides/ref-search-terms"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from msgspec import Meta

from ancha.twins.google_apis import Json
from ancha.twins.google_drive import access, views
from ancha.twins.google_drive.api import ELSEWHERE, Args, api, forbidden, invalid
from ancha.twins.google_drive.records import FOLDER, File, Permission, User
from ancha.twins.kit.caches import remembered, selected
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import BadCursor, from_cursor, offset_of, to_cursor, window
from ancha.twins.kit.queries import Grammar, Scanner, Test, all_of, boolean
from ancha.twins.kit.reading import phrase

MAX_PAGE = 1000

_SIGNS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_ORDERS: dict[str, Callable[[File], Any]] = {
    "createdTime": lambda file: file.created_us,
    "modifiedTime": lambda file: file.modified_us,
    "recency": lambda file: file.modified_us,
    "folder": lambda file: file.mime_type != FOLDER,
    "name": lambda file: file.name.lower(),
    "name_natural": lambda file: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), file.name.lower()),
    "quotaBytesUsed": lambda file: file.size,
    "starred": lambda file: file.starred,
}
_UNTRACKED = ("viewedByMeTime", "modifiedByMeTime", "sharedWithMeTime", "shortcutDetails", "labels")


class Listing(Args, kw_only=True):
    q: str = ""
    order_by: str = ""
    page_size: Annotated[int, Meta(ge=1)] = 100
    page_token: str = ""
    spaces: str = "drive"
    corpora: str = "user"


class _Query:
    def __init__(self, ctx: Context, text: str) -> None:
        self._ctx, self.reads_text = ctx, False
        self.test: Test[File] = lambda file: True
        if text.strip():
            self._scanner = Scanner(text, lambda why: invalid())
            self.test = boolean(self._scanner, self._term, Grammar())
            self._scanner.end()

    def _text(self) -> str:
        if (text := self._scanner.quoted()) is None:
            raise invalid()
        return text

    def _term(self, scanner: Scanner) -> Test[File]:
        if (value := scanner.quoted()) is not None:
            if scanner.peek(r"in\s+labels"):
                raise Gap("searching by label")
            return self._member(value, scanner.need(r"(?i:in)\s+(parents|owners|writers|readers)\b", "")[1])
        name = scanner.need(r"(\w+)", "")[1]
        if name in _UNTRACKED:
            raise Gap(f"the search term `{name}`")
        if name in ("properties", "appProperties"):
            scanner.need(r"has\s*\{\s*key\s*=", "")
            key, _, value, _ = (
                self._text(),
                scanner.need(r"and\s+value\s*=", ""),
                self._text(),
                scanner.need(r"\}", ""),
            )
            return lambda file: (
                (file.properties if name == "properties" else file.app_properties).get(key) == value
            )
        if name in ("trashed", "starred", "sharedWithMe"):
            given = scanner.take(r"(!?=)\s*(?i:(true)|false)\b")
            wanted = not given or (given[1] == "=") == bool(given[2])
            read = self._is_shared_with_me if name == "sharedWithMe" else operator.attrgetter(name)
            return lambda file: read(file) == wanted
        sign = scanner.need(r"((?i:contains)\b|<=|>=|!=|=|<|>)", "")[1].lower()
        return (
            self._contains(name, self._text())
            if sign == "contains"
            else self._compare(name, sign, self._text())
        )

    def _is_shared_with_me(self, file: File) -> bool:
        return self._ctx[Permission].get(f"{file.id}/{self._ctx.user}") is not None

    def _member(self, value: str, name: str) -> Test[File]:
        ctx = self._ctx
        if name == "parents":
            parent = access.find(ctx, value).id
            return lambda file: file.parent == parent
        if (user := ctx[User][ctx.user] if value == "me" else ctx[User].first(value.lower())) is None:
            return lambda file: False
        least = {"owners": access.RANKS["owner"], "writers": access.RANKS["writer"]}.get(name, 1)
        return lambda file: (
            (one := access.permissions(ctx, file).get(user.id)) and access.RANKS[one.role] >= least
        )

    def _contains(self, name: str, value: str) -> Test[File]:
        """A name by how its words begin, and text by whole words."""
        if name == "mimeType":
            return lambda file: value in file.mime_type
        if name not in ("name", "fullText"):
            raise invalid()
        parts = [value] if value.startswith('"') else value.split()
        has = all_of([phrase(part, is_prefix=name == "name") for part in parts])
        if name == "name":
            return lambda file: has(file.name)
        self.reads_text = True
        return lambda file: has(f"{file.name}\n{file.description}\n{file.text}")

    def _compare(self, name: str, sign: str, value: str) -> Test[File]:
        compare = _SIGNS[sign]
        if name in ("createdTime", "modifiedTime") and (moment := parse_iso(value)) is not None:
            return lambda file: compare(_ORDERS[name](file) // 1000, moment // 1000)
        if sign in ("=", "!="):
            if name == "name":
                return lambda file: compare(file.name.lower(), value.lower())
            if name == "mimeType":
                return lambda file: compare(file.mime_type, value)
            if name == "visibility" and re.fullmatch(r"limited|(anyone|domain)(CanFind|WithLink)", value):
                return lambda file: compare(self._visibility(file), value)
        raise invalid()

    def _visibility(self, file: File) -> str:
        opened = [one for one in access.permissions(self._ctx, file).values() if not one.user]
        return min(
            (one.type + ("CanFind" if one.discoverable else "WithLink") for one in opened), default="limited"
        )


def _search(ctx: Context, args: Listing) -> Sequence[File]:
    query = _Query(ctx, args.q)
    if query.reads_text and args.order_by:
        raise forbidden("forbidden", "Sorting is not supported for queries with fullText terms.")
    # What is open only by its link is listed only with its folder.
    is_listed = partial(access.rank, ctx, user=ctx.user, by_link="parents" in args.q)
    is_usual = args.order_by in ("", "modifiedTime desc")
    found = selected(
        ctx,
        (args.q, is_usual),
        File,
        lambda file: not file.is_root and query.test(file) and is_listed(file),
        lambda file: is_usual and file.modified_us,
        [Permission],
        is_read=lambda id: ctx[File].ids(("in", id)),
    )
    files = list(reversed(found))
    for key in () if is_usual else reversed(args.order_by.split(",")):
        name, _, way = " ".join(key.split()).partition(" ")
        if name in _UNTRACKED:
            raise Gap(f"ordering by `{name}`")
        if name not in _ORDERS or way not in ("", "asc", "desc"):
            raise invalid()
        files.sort(key=_ORDERS[name], reverse=way == "desc")
    return files


def _places(files: Sequence[File]) -> dict[str, int]:
    return {file.id: place for place, file in enumerate(files)}


@api.read("drive.files.list", gaps=ELSEWHERE)
def list_files(ctx: Context, args: Listing) -> Json:
    if args.spaces != "drive" or args.corpora not in ("user", "allDrives"):
        raise Gap("other `spaces` and `corpora`")
    key, reads = (args.q, args.order_by), (File, Permission)
    files = remembered(ctx, key, reads, lambda: _search(ctx, args))
    try:  # a token names the next file too, so that moving the earlier ones away skips nothing
        offset, _, id = from_cursor(args.page_token).partition(" ") if args.page_token else ("0", "", "")
        places = remembered(ctx, (*key, "places"), reads, lambda: _places(files)) if id else {}
        start = places[id] if id in places else offset_of(to_cursor(offset))
    except BadCursor:
        raise invalid() from None
    page, end = window(files, start, min(args.page_size, MAX_PAGE))
    mask = views.mask_of(args.fields or f"kind,incompleteSearch,nextPageToken,files({views.USUAL_FILE})")
    shown = {
        "kind": "drive#fileList",
        "incompleteSearch": False,
        "nextPageToken": to_cursor(f"{end} {files[end].id}") if end else None,
        "files": views.files(ctx, page, mask.get("files", {})),
    }
    return views.only(shown, {name: {} for name in mask})
