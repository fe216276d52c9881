"""The manual in `docs/`, and all that is made from it for coding agents."""

import re
from pathlib import Path

from msgspec import Struct

from ancha.authoring import reference as fields
from ancha.spec.problems import excerpt, suggest, usage
from ancha.twins.reference import readme, reference
from ancha.twins.registry import find_tool, tool_keys

GUIDE = "coding-agents"
BEGIN, END = "<!-- ancha:begin -->", "<!-- ancha:end -->"

_SUMMARY = "Test an AI agent against simulated tools, people and incidents, and find out why it fails."
_LINK = re.compile(r"\[([^]]*)\]\(([\w-]+)\.md(?:#[^)]*)?\)")
# AGENTS.md is read at the start of every task, so it gets the guide only up to this heading.
_REFERENCE = "\n## Input modes\n"


class Page(Struct, frozen=True):
    topic: str
    title: str
    summary: str
    text: str


def shipped(name: str) -> Path:
    """`docs`, `vitest` or `worlds`: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def pages() -> list[Page]:
    """The guide for coding agents, the rest by name, and then the twins that bring their own page."""
    paths = sorted(shipped("docs").glob("*.md"), key=lambda path: (path.stem != GUIDE, path.stem))
    written = [_page(path, path.stem) for path in paths]
    return written + [_page(path, key) for key in tool_keys() if (path := readme(find_tool(key))).is_file()]


def _page(path: Path, topic: str) -> Page:
    text = path.read_text("utf-8")
    title, *blocks = text.split("\n\n")
    prose = next((block for block in blocks if re.match(r"[\w`\[](?!``)", block)), "")
    sentence = re.split(r"(?<=\.)\s", _LINK.sub(r"\1", prose))[0]
    return Page(topic, title.lstrip("# "), excerpt(sentence, 200), text)


def text_of(topic: str) -> str:
    """A page, or one of the files that are made from the pages."""
    name = topic.lower().removeprefix("docs/").removesuffix(".md")
    if name in MADE:
        return MADE[name]()
    if name == "reference":  # made afresh, so that it has the twins of other packages too
        return fields.reference([find_tool(key) for key in tool_keys()])
    known = {page.topic: page.text for page in pages()}
    if name in known:
        return known[name] + (reference(find_tool(name)) if name in tool_keys() else "")
    mentions = {other: count for other, text in known.items() if (count := text.lower().count(name))}
    most = ", ".join(sorted(mentions, key=lambda other: -mentions[other])[:4])
    hint = suggest(name, [*known, *MADE], most and f"These topics mention it: {most}.")
    raise usage("not_found", f"the manual has no topic `{excerpt(topic)}`", hint)


def _guide() -> str:
    """Without its title, and with commands for links, since it is read away from the other pages."""
    return _LINK.sub(r"`ancha docs \2`", text_of(GUIDE)).partition("\n\n")[2]


def skill() -> str:
    when = "Use when asked to test, evaluate or debug this project's agent, or to write or fix an Ancha test."
    return f"---\nname: ancha\ndescription: {_SUMMARY} {when}\n---\n\n# Ancha\n\n{_guide()}"


def agents_section() -> str:
    start = _guide().partition(_REFERENCE)[0].replace("\n## ", "\n### ")
    more = f"`ancha docs {GUIDE}` has the rest: input modes, variables, exit codes and JSON keys."
    return f"{BEGIN}\n## Testing the agent with Ancha\n\n{start}\n{more}\n{END}\n"


def llms_txt() -> str:
    links = "".join(f"- [{page.title}](docs/{page.topic}.md): {page.summary}\n" for page in pages())
    return f"# Ancha\n\n> {_SUMMARY}\n\n{_guide()}\n## Docs\n\n{links}"


def llms_full_txt() -> str:
    return "\n".join(page.text for page in pages())


MADE = {
    "skill": skill,
    "agents-section": agents_section,
    "llms.txt": llms_txt,
    "llms-full.txt": llms_full_txt,
}
