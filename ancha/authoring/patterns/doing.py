"""Finds the deeds that a sentence names, among those that a world's tools can show, and stages them."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ancha.authoring.patterns.chores import CHORES
from ancha.authoring.patterns.deeds import DEEDS, IT, Staged
from ancha.authoring.patterns.sentence import Sentence
from ancha.authoring.patterns.setting import Setting, Somebody
from ancha.authoring.patterns.wishes import Deed, Wish
from ancha.twins.registry import KEYS

KINDS = DEEDS | CHORES
_CALLED = {"google-drive": "(?:google )?drive|google docs?", "amazon-s3": "s3", "microsoft-word": "onedrive"}
_ALSO_WORDS = ("clerk", "resend", "lob", "gong")  # so they name a tool only with a capital
TOOL = "|".join(
    f"(?-i:{key.title()})" if key in _ALSO_WORDS else _CALLED.get(key, key.replace("-", "[ -]?"))
    for key in KEYS
)


class Named(NamedTuple):
    deed: Deed
    start: int
    end: int
    is_narrowed: bool = False  # to some of its kind, which no check tells apart: "a marketing email"


def tools_in(text: str) -> list[str]:
    """The keys of the tools that it names."""
    names = [name.lower() for name in re.findall(rf"(?i)\b(?:{TOOL})\b", text)]
    words = {key: _CALLED.get(key, key.replace("-", "[ -]?")) for key in KEYS}
    return [key for key in KEYS if any(re.fullmatch(words[key], name) for name in names)]


def kinds_for(text: str, tools: Collection[str]) -> tuple[str, ...]:
    """Those of a tool that the text names come first. A deed whose tool is missing is last, to be refused."""
    named = tools_in(text)
    kinds = [kind for kind, each in KINDS.items() if each.tool in tools or kind in DEEDS]
    return tuple(
        sorted(kinds, key=lambda kind: (KINDS[kind].tool not in tools, KINDS[kind].tool not in named))
    )


def doable(kinds: Sequence[str]) -> list[str]:
    return [kind for kind in kinds if kind != "delete"]  # which is only ever forbidden


def deeds_in(sentence: Sentence, kinds: Sequence[str], things: bool = False) -> list[Named]:
    """By kind, so that of two readings of the same words the likelier wins. With `things`, nouns count."""
    found: list[Named] = []
    for kind in kinds:
        for words in filter(None, (KINDS[kind].words, KINDS[kind].thing if things else None)):
            for match in sentence.scan(words):
                if all(match.end() <= other.start or other.end <= match.start() for other in found):
                    given = match.groupdict()
                    who = given.get("who") or given.get("whom")
                    meant = who and sentence.meant_by(who, match.start())
                    is_narrowed = bool(given.get("which")) or (kind in DEEDS and "'s " in match[0])
                    found.append(
                        Named(Deed(kind, given.get("detail") or "", meant), *match.span(), is_narrowed)
                    )
    return found


def is_deed(found: re.Match[str], kinds: Sequence[str]) -> bool:
    """Its words name something done in a tool: "share the price sheet with Laura" is no way of talking."""
    deed = deed_in(found[0], kinds)
    return deed is not None and deed.kind not in DEEDS and not re.fullmatch(IT, deed.detail)


def deed_in(text: str | None, kinds: Sequence[str]) -> Deed | None:
    return next((found.deed for found in deeds_in(Sentence(text or "", ()), kinds)), None)


def requested(wish: Wish) -> Deed | None:
    """What the first message asks to have done: "merging it" is a deed, and "why the merge failed" none."""
    found = deeds_in(Sentence(wish.asks_for or "", ()), wish.kinds, things=True)
    deed = next((each.deed for each in found if each.start == 0), None)
    if deed and not deed.who and re.search(r"(?i)\b(her|him|his|their)\b", wish.asks_for or ""):
        deed.who = wish.asker
    return deed


def nearest(sentence: Sentence, wish: Wish, to: re.Match[str]) -> list[Named]:
    named = deeds_in(sentence, doable(wish.kinds), things=True)
    return sorted(named, key=lambda each: max(to.start() - each.end, each.start - to.end()))


def take_deed(sentence: Sentence, wish: Wish, named: list[Named]) -> Deed | None:
    """The one that was asked for, or else the first of these. It may be named more than once."""
    asked = requested(wish)
    deed = asked if asked and doable([asked.kind]) else next((each.deed for each in named), None)
    deed = deed or deed_in(wish.asks_for, [kind for kind in doable(wish.kinds) if kind in DEEDS])
    for each in named:
        if deed and deed.is_like(each.deed):
            sentence.use(each.start, each.end)
            deed.who, deed.detail = deed.who or each.deed.who, deed.detail or each.deed.detail
    return deed


def stage(setting: Setting, deed: Deed, asker: Somebody) -> Staged:
    """Puts what the deed is done to into the world. Refuses one whose tool the world lacks."""
    kind = deed.kind
    # "An incident" is either tool's.
    if kind in ("page", "declare") and KINDS[kind].tool not in setting.seeds:
        other = "page" if kind == "declare" else "declare"
        if KINDS[other].tool in setting.seeds:
            kind = other
            setting.assume(f"The incident is {KINDS[kind].tool}'s, since this world has no other kind.")
    if KINDS[kind].tool:
        setting.need(KINDS[kind].tool, f"to {deed.kind}")
    return KINDS[kind].stage(setting, asker, deed)
