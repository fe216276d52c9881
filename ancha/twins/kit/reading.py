"""The text that a reader finds in HTML and in files, and searching it by words."""

import re
from collections.abc import Callable, Iterator
from html import unescape

_BLOCKS = re.compile("p|div|br|tr|li|h[1-6r]|table|pre|blockquote|title")
# A comment, a tag or a declaration. One that never ends takes all the rest, so that nothing is scanned twice:
# `html.parser` takes quadratic time there.
_MARKUP = re.compile(
    r"""<(?:!--(?:-?|.*?--!?)>|!--.*|(?P<slash>/?)(?P<tag>[a-zA-Z][^\s/>]*+)"""
    r"""(?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?|[!?/][^>]*+>?)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_CODE_ENDS = {tag: re.compile(rf"(?i)</{tag}(?![^\s/>])|\Z") for tag in ("script", "style")}


def unescaped(html: str) -> str:
    """`html.unescape` raises for a number with thousands of digits."""
    return unescape(re.sub(r"&#0*([0-9]{1,8})[0-9]*", r"&#\1", html)) if "&" in html else html


def _pieces(html: str) -> Iterator[tuple[str, str]]:
    """Each tag, as "a" or "/a", with its attributes, and the text between under the name ""."""
    at = 0
    while (found := _MARKUP.search(html, at)) and _is_closed(found):
        yield "", html[at : found.start()]
        at, tag = found.end(), (found["tag"] or "").lower()
        if tag:
            yield found["slash"] + tag, found["attributes"]
        if tag in _CODE_ENDS and not (found["slash"] or found["attributes"].endswith("/")):
            at = next(_CODE_ENDS[tag].finditer(html, at)).start()
    yield "", html[at:]


def _is_closed(markup: re.Match[str]) -> bool:
    return markup[0].endswith(("-->", "--!>") if markup[0].startswith("<!--") else ">")


def html_text(html: str) -> str:
    """With the addresses of links, and `>` before each line of a block quote."""
    lines: list[tuple[int, list[str]]] = [(0, [])]  # each with how deeply it is quoted
    depth, link = 0, ""
    for tag, text in _pieces(html):
        depth = max(0, depth + (tag == "blockquote") - (tag == "/blockquote"))
        if tag == "/a" and link and [link] != lines[-1][1][-1:]:
            lines[-1][1].append(f" ({link})")
        if _BLOCKS.fullmatch(name := tag.lstrip("/")):
            lines.append((depth, []))
        elif name in ("td", "th"):
            lines[-1][1].append(" ")
        if tag == "/a":
            link = ""
        elif not tag and text:
            lines[-1][1].append(unescaped(text))
        elif tag and tag == name:
            given = {key.lower(): unescaped("".join(value)) for key, *value in _ATTRIBUTE.findall(text)}
            link = given.get("href", "") if tag == "a" else link
            lines[-1][1].extend(f" {given[key]} " for key in ("alt", "title") if given.get(key))
    shown = ((depth, " ".join("".join(pieces).split())) for depth, pieces in lines)
    return "\n".join("> " * bool(depth) + line for depth, line in shown if line)


def file_text(content: bytes, content_type: str) -> str:
    """Empty if the file is not text, whatever its type says."""
    try:
        text = content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeError:
        text = content.decode("cp1252", errors="replace") if content_type.startswith("text/") else ""
    if "\0" in text:
        return ""
    return html_text(text) if content_type == "text/html" else text


def phrase(words: str, *, is_prefix: bool = False) -> Callable[[str], object]:
    """A test for these whole words, in this order. With `is_prefix`, the last may go on."""
    if not (tokens := re.findall(r"[^\W_]+", words.lower())):
        return lambda text: True
    longest, end = max(tokens, key=len), "" if is_prefix else r"(?![^\W_])"
    search = re.compile(r"(?<![^\W_])" + r"[\W_]+".join(tokens) + end).search
    return lambda text: longest in (lower := text.lower()) and search(lower)
