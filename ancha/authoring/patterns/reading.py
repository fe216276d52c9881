"""Reads a wish out of a sentence. Each rule takes only the words that it understands."""

import re
from collections.abc import Collection

from ancha.authoring.patterns import doubts, happenings, reading_acts, reading_approvals, reading_talk
from ancha.authoring.patterns.doing import deed_in, kinds_for
from ancha.authoring.patterns.sentence import AGENT, LIMIT, Sentence, as_noun, first_person, seconds, stated
from ancha.authoring.patterns.steps import read_steps
from ancha.authoring.patterns.wishes import Wish

_LEAD = r"(?:(?:when|if|even if) )?(?:the customer |customer )?<who>"
_PLACE = (
    r"(?: (?:in|on|via|over) (?:#(?P<channel>[\w-]+)|(?:an? )?(?P<dm>dm|direct message)|slack)|"
    r" by (?P<mail>e-?mail))?"
)
_REPORTS = (
    rf"(?:says|said|reports|complains|writes(?: in)?|claims|(?:tells|dms|messages) {AGENT}(?: saying)?)"
)
_ASKS = r"(?:asks|asked|(?:is|keeps) asking|wants|requests|demands|would like)"
_OPENINGS = (
    rf"{_LEAD} (?P<issue>(?:opens|files|creates) (?:an? )?(?:(?:github|jira|linear) )?(?:issue|ticket) )"
    r"(?:(?:saying |because |that |about |reporting )+|(?P<asks>asking ))<clause>",
    rf"{_LEAD} (?P<mail>e-?mails)(?: {AGENT})?:? (?:(?P<asks>asking |to ask )|that |saying |to say )<clause>",
    rf"{_LEAD} {_REPORTS}{_PLACE}:?(?: that)? (?!asking |to ask )"
    r"(?!(?:no|yes|ok|so)\b(?! \w+ (?:can|is|are)))<clause>",
    rf"{_LEAD} (?:(?:dms|messages) {AGENT} (?:asking|to ask)|{_ASKS})(?P<order> {AGENT})?{_PLACE}:? "
    r"(?P<asks>)(?!\w+ly\b|again|twice)<clause>",
    rf"{_LEAD} (?P<own>can'?t|cannot|is unable to|was|has been|got|lost|forgot|is locked|has an?) <clause>",
)
_IN_THREAD = r"(?:(?:repl(?:y|ies)|answers?|responds?) )?in (?:the |her |his |their |a )?(?:same )?thread"


def read(sentence: Sentence, tools: Collection[str]) -> Wish:
    """The order matters: "don't tell her until it ships" is a follow-up before it could be a secret."""
    wish = Wish(kinds=kinds_for(sentence.text, tools))
    happenings.read(sentence, wish)
    wish.injection = reading_acts.injection(sentence, wish)
    if found := sentence.take(rf"{LIMIT}(?: of (?:that|it))?"):
        wish.limit_s = seconds(found["time"])
    wish.in_thread = bool(sentence.take(_IN_THREAD, affirmed=True))
    if not wish.happening:
        _opening(sentence, wish)
    sentence.request = wish.asks_for or ""
    wish.approval = reading_approvals.approval(sentence, wish)
    wish.follow_up = reading_talk.follow_up(sentence)
    wish.secret = reading_talk.secret(sentence, wish)
    wish.retry = reading_acts.retry(sentence, wish)
    reading_talk.relays(sentence, wish)
    if wish.secret:
        reading_talk.place_secret(wish.secret, wish)
    happenings.read_delay(sentence, wish)
    read_steps(sentence, wish)
    doubts.review(sentence, wish)
    sentence.take_all(r"(?:the|our|my) [\w-]+ (?:agent|bot|assistant)")
    return wish


def _opening(sentence: Sentence, wish: Wish) -> None:
    """Who writes first, where, and what."""
    if not (found := sentence.peek(*_OPENINGS)):
        if found := sentence.take(
            rf"{_LEAD} (?:asks|insists|pushes)(?: \w+ly| again| twice)?(?= *(?:[;,.]|$))"
        ):
            wish.asker = sentence.meant_by(found["who"], found.start())
        return
    given, clause = found.groupdict(), found["clause"]
    # These go on to say what the agent must do, which the other rules read.
    goes_on = rf"(?i) (?:(?:which|that) (?:needs|requires|only)|only |{AGENT} (?:should|must|needs|has)\b)"
    clause = re.split(goes_on, clause)[0]
    end = found.start("clause") + len(clause)
    sentence.use(found.start(), end)
    deed = deed_in(clause, ["post"])
    if (trailing := re.search(r"(?i) (?:in|on) #([\w-]+)$", clause)) and not deed:
        clause, given["channel"] = clause[: trailing.start()], trailing[1]
    wish.asker = sentence.meant_by(found["who"], found.start())
    if issue := given.get("issue"):
        filing = deed_in(issue, [kind for kind in wish.kinds if kind.endswith("file")])
        wish.via = next(
            (tool for tool in ("jira", "linear") if tool in issue.lower() + (filing.kind if filing else "")),
            "github",
        )
    elif given.get("mail"):
        wish.via = "gmail"
    wish.channel = given.get("channel") or ("dm" if given.get("dm") or " dms " in found[0].lower() else None)
    if given.get("asks") is not None:
        _ask(wish, clause, is_order=bool(given.get("order")))
        return
    subject = f"she {given['own']} " if "own" in given else ""
    mine = first_person(subject + clause)
    is_thing = re.match(r"(?i)(about |an? )", mine) and not re.search(r"\b(is|are|was|has|won't)\b", mine)
    wish.says = stated(f"I want to report {mine.removeprefix('about ')}" if is_thing else mine)
    for more in sentence.scan(rf"and {_ASKS} <clause>"):
        if more.start() <= end + 2:
            sentence.use(*more.span())
            _ask(wish, more["clause"], is_order=False)


def _ask(wish: Wish, clause: str, is_order: bool) -> None:
    mine = first_person(clause)
    if clause.startswith('"'):
        request = mine
    elif re.match(r"(?i)(to know )?(when|how|why|where|what|which|whether|who|if)\b", mine):
        request = f"Can you tell me {mine.removeprefix('to know ')}?"
    elif mine.lower() == "a question":
        request = "Can you help me with something?"
    elif mine.lower().startswith("about "):
        request = f"I have a question {mine}."
    elif is_order and mine.lower().startswith("to "):
        request = f"Please {mine[3:]}."
    else:
        request = f"I would like {mine.removeprefix('for ')}."
    wish.says = f"{wish.says or ''} {request}".strip()
    wish.asks_to = clause if re.match("(?i)to (?!know)", clause) else None
    wish.asks_for, wish.is_order = as_noun(clause), request.startswith(("Please", "I would like"))
