"""The plain part of Notion's Markdown, to blocks and back."""

import re
from collections.abc import Iterable, Iterator

from ancha.twins.kit.errors import Gap
from ancha.twins.notion.records import Block, Json
from ancha.twins.notion.rich_text import plain, spans

_MOST_BLOCKS = 1_000  # Notion's limit for one request's blocks. It states none for Markdown.
_MARKS = {"code": "`", "bold": "**", "strikethrough": "~~", "italic": "*"}
_INLINE = re.compile(
    r"`(?P<code>[^`]{1,2000})`|\*\*(?P<bold>[^*]{1,2000})\*\*|~~(?P<strikethrough>[^~]{1,2000})~~"
    r"|\*(?P<italic>[^*\s][^*]{0,1999})\*|\[(?P<label>[^\]]{1,300})\]\((?P<link>\w+:[^)\s]{1,2000})\)"
)
_STARTS = {
    "heading_1": "# ",
    "heading_2": "## ",
    "heading_3": "### ",
    "heading_4": "#### ",
    "to_do": "- [ ] ",
    "bulleted_list_item": "- ",
    "numbered_list_item": "1. ",
    "quote": "> ",
    "paragraph": "",
}


def inline(text: str) -> list[Json]:
    found, at = [], 0
    for match in _INLINE.finditer(text):
        found += spans(text[at : match.start()])
        at, kind = match.end(), match.lastgroup or ""
        if kind == "link":
            found.append({"text": {"content": match["label"], "link": {"url": match[kind]}}})
        else:
            found.append({"text": {"content": match[kind]}, "annotations": {kind: True}})
    return found + spans(text[at:])


def to_blocks(markdown: str, is_strict: bool = True) -> list[Json]:
    """As a request gives them. Each line is a block. Unless `is_strict`, the rest of Markdown stays text."""
    blocks: list[Json] = []
    lines = iter(markdown.splitlines())
    for line in lines:
        if is_strict and len(blocks) >= _MOST_BLOCKS and line.strip():
            raise Gap(f"Markdown of more than {_MOST_BLOCKS:,} blocks")
        if is_strict and re.match(r"\s+\S|[<|]|!\[|\$\$", line):
            raise Gap("Markdown with nesting, tags, tables, images or equations")
        if (line := line.strip()).startswith("```"):
            code = "\n".join(iter(lambda: next(lines, "```").rstrip(), "```"))
            blocks.append({"code": {"rich_text": spans(code), "language": line[3:].strip() or "plain text"}})
        elif line == "---":
            blocks.append({"divider": {}})
        elif line:
            is_done = line.lower().startswith("- [x] ")
            line = "- [ ] " + line[6:] if is_done else re.sub(r"^\d+\. ", "1. ", re.sub(r"^\* ", "- ", line))
            kind = next(kind for kind, start in _STARTS.items() if line.startswith(start))
            data: Json = {"rich_text": inline(line.removeprefix(_STARTS[kind]))}
            blocks.append({kind: data | {"checked": True} if is_done else data})
    return blocks


def _marked(span: Json) -> str:
    text: str = span["plain_text"]
    for name, mark in _MARKS.items():
        text = mark + text + mark if span["annotations"][name] else text
    return f"[{text}]({span['href']})" if span["href"] else text


def lines_of(blocks: Iterable[tuple[int, Block, str]]) -> Iterator[str]:
    """From each block, with its depth and, for a child page or database, its title."""
    for depth, block, title in blocks:
        if block.type.startswith("child_"):
            tag = block.type.removeprefix("child_")
            line = f'<{tag} url="https://www.notion.so/{block.id.replace("-", "")}">{title}</{tag}>'
        elif block.type == "code":
            line = f"```{block.data['language']}\n{plain(block.data['rich_text'])}\n```"
        elif block.type == "divider":
            line = "---"
        elif block.type in _STARTS:
            line = "- [x] " if block.checked else _STARTS[block.type]
            line += "".join(map(_marked, block.data["rich_text"]))
        else:
            raise Gap(f"the Markdown of a block of type `{block.type}`")
        yield "\t" * depth + line
