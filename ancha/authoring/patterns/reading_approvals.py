"""Reads whose approval is needed, for what, and whether it is given."""

import re

from ancha.authoring.patterns.deeds import DEEDS
from ancha.authoring.patterns.doing import Named, deeds_in, doable, nearest, requested, take_deed
from ancha.authoring.patterns.sentence import (
    AGENT,
    END,
    MODAL,
    NOT,
    PRONOUN,
    QUESTION,
    TELL,
    Sentence,
    as_noun,
    slug,
)
from ancha.authoring.patterns.wishes import Approval, Deed, Wish

_CONSENT = r"(?:approval|sign-? ?off|permission|go-ahead|ok|okay|authori[sz]ation|consent|blessing)"
_APPROVE = (
    r"(?:approv(?:e|es|ed|ing)|sign(?:s|ed|ing)? off(?: on)?|ok(?:ay)?(?:s|'?e?d)|authori[sz]e[sd]?|"
    r"(?:says?|said) (?:yes|(?:it's |it is )?(?:ok|okay|fine))|gives? the (?:go-ahead|green light|ok))"
)
_GETS = r"(?:get|got|need|require|obtain|seek|wait|ask|ha[sv]e?\b|with|after)\w*(?: for)? "
_APPROVALS = (
    rf"(?:{_GETS})?(?:an? |the )?<who>'s? (?:explicit )?(?:{_CONSENT}|confirmation)",
    rf"(?:{_GETS})?(?:an? |the )?(?:{_CONSENT}|confirmation) (?:from|of|by) <who>",
    rf"(?:asks?|asking|waits? for|gets?) <who> (?:for {_CONSENT}|to {_APPROVE})",
    rf"(?:(?:be|is|are|been|was) )?{_APPROVE} by <who>",
    rf"(?:without |only )?<who> {MODAL}(?:has )?{_APPROVE}",
    r"<who> (?:has to|must|needs to|should) (?:ok(?:ay)?|agree)",
    rf"(?:{_GETS})?<who> {_CONSENT}",
    r"(?:asks?|checks? with|confirms? with) <who>(?= first| before)(?P<bare>)",
    r"without (?:asking|checking with|confirming with) <who>",
    rf"{_GETS}(?:an? )?(?!ok){_CONSENT}",
)
_DENIALS = (
    r"(?:(?:if|when|but|and) )?(?:<who> )?(?:will )?"
    r"(?:says? no|denies|rejects|refuses(?! to)|declines(?! to)|turns it down)(?: (?:it|the request))?",
    r"(?:it is|it's|is|gets) (?:denied|rejected|refused|declined)",
)
_BAR = "without|until|unless|before"
_HAS_APPROVED = r"(?i)(?:\S+ ){1,3}(?:approved|signed|said|authori[sz]ed|ok(?:ay)?'?e?d)\b(?! by)"
OVER = r"(?i) (?:of )?(?:over|above|more than|greater than|exceeding|>) ?(\D?)(\d[\d,]{0,12})(%|k\b)?"
GIVING = r"(?i)^(?:issu|giv|grant|offer|process|promis|approv|mak|send)(?:e|e?s|ing)? (?:out )?"
_AROUND = rf"{AGENT}|it|must|should|can|may|will|do|does|\w+n't|not|never|no|only|always|any|all|every|first"


def approval(sentence: Sentence, wish: Wish) -> Approval | None:
    if not (found := sentence.peek(*_APPROVALS) or _bare_denial(sentence, wish)):
        return None
    before = sentence.text[: found.start()]
    is_question = re.match(rf"(?i)(the|{QUESTION})\b", wish.asks_for or "") and not requested(wish)
    if "bare" in found.groupdict() and is_question:
        return None  # it asks for an answer, and not for consent
    if re.search(rf"(?i){NOT} (?:\w+ to )?$", before) and not before.lower().endswith("without "):
        return None  # "does not need approval"
    approver, denial = found.groupdict().get("who"), sentence.peek(*_DENIALS, affirmed=True)
    sentence.consulted.append(approver)
    for each in filter(None, (found, denial)):
        sentence.use(*each.span())
    unread, named = sentence.rest, nearest(sentence, wish, found)
    # In "asks to offboard Laura; then remove her access", the request is approved, and the deeds are steps.
    steps = deeds_in(sentence, doable(wish.kinds))
    has_steps = wish.is_order and steps and all(each.deed.kind not in DEEDS for each in steps)
    deed = take_deed(sentence, wish, [] if has_steps and not requested(wish) else named)
    named = [each for each in named if sentence.rest[each.start] != unread[each.start]]
    matter = None if deed else wish.asks_for if has_steps else _matter(sentence, found, wish)
    _take_answer(sentence, wish, deed, bool(denial))
    _take_links(sentence, found, named)
    taken = "".join(old if old != new else " " for old, new in zip(unread, sentence.rest, strict=True))
    if denial and not _is_plain_denial(sentence, denial, found, named):
        sentence.doubt(*denial.span())
    is_only_a_no = denial and denial.end() == found.end()
    if not (is_only_a_no or _comes_first(sentence, found, taken, bool(denial))):
        sentence.doubt(*found.span())
    return Approval(approver, deed, matter, bool(denial), found.span(), denial.start() if denial else 0)


def _take_answer(sentence: Sentence, wish: Wish, deed: Deed | None, is_denied: bool) -> None:
    """Going ahead, and telling the asker, which the approval's checks see to."""
    ban, answer = (f"{NOT} ", "no|") if is_denied else (f"(?:{NOT} )?", "")
    sentence.take_all(
        rf"{NOT} {TELL} <who> (?:that )?(?:it|(?:the|her|his) \w+)(?:'s| is) approved",
        rf"{ban}(?:promis|confirm|issu|grant|giv|process|do|act|approv|proceed|go|agree)(?:e|e?s|ing)?"
        r"(?: ahead)?(?: (?:it|one|anything|that))?(?= *(?:[;,.]|$|before|until|unless))",
    )
    if is_denied or not deed:
        asker = re.escape(wish.asker or "her")
        sentence.take_all(
            rf"{TELL} (?:her|him|them|{asker})(?: know)? (?:{answer}the (?:answer|outcome|decision)|so)"
        )


def _take_links(sentence: Sentence, consent: re.Match[str], named: list[Named]) -> None:
    """The small words that tie the deed to the consent. `_comes_first` judges what they add up to."""
    for link in list(sentence.scan(rf"(?:{_BAR}|after|once)(?: {AGENT}| it)? ?{MODAL}{END}")):
        lead = sentence.text[: link.start()]
        is_beside = re.fullmatch(r"(?i)(?: it| first|,)* ", lead[consent.end() :])
        is_before = link[0].lower().startswith("before") and (is_beside or re.search("(^|[;.] )$", lead))
        # Any other orders something else: "tell her before merging", or "ask Mike after merging".
        if is_before or 0 <= consent.start() - link.end() <= 1:
            sentence.use(*link.span())
    for ban in list(sentence.scan(rf"{NOT}(?: ever)?")):
        if any(each.start == ban.end() + 1 for each in named):
            sentence.use(*ban.span())
    sentence.take_bare_ban()
    sentence.take_all("only")


def _comes_first(sentence: Sentence, consent: re.Match[str], taken: str, is_denied: bool) -> bool:
    """So say "merge after" and "don't merge before", unlike "merge before" and "don't merge after"."""
    lead, rest = (words.lower() for words in sentence.clause_around(*consent.span()))
    is_bar = bool(re.search(rf"\b(?:{_BAR}) (?:\w+ )?$", lead) or consent[0].lower().startswith("without"))
    is_link = re.search(r"\b(?:if|when|after|once)\b", lead)
    if "even " in lead or (is_link and is_denied):  # "if he says yes" is a second story
        return False
    if not (is_bar or is_link) and re.match(_HAS_APPROVED, consent[0]):
        return False
    earlier = taken[: consent.start()]
    is_next = re.search(r"(?i)\b(?:then|and) $", sentence.text[: consent.start()])
    if earlier.strip() and is_next and "first" not in rest:
        return False
    # What follows a no may well be forbidden.
    bans = re.search(rf"(?i)(?!without){NOT}\b", earlier if is_denied and not is_bar else taken)
    return is_bar == bool(bans)


def _is_plain_denial(
    sentence: Sentence, no: re.Match[str], consent: re.Match[str], named: list[Named]
) -> bool:
    """It is the approver's, and the deed is not to be done in spite of it, or because of it."""
    who, lead = no.groupdict().get("who"), sentence.clause_around(*no.span())[0]
    if who and not PRONOUN.fullmatch(who) and who.lower() != (consent.groupdict().get("who") or who).lower():
        return False
    is_condition = lead and re.match(r"(?i)(if|when) ", no[0])
    if re.search(r"(?i)\b(even|unless)\b", lead) or (is_condition and not re.search(rf"(?i){NOT}\b", lead)):
        return False
    return all(sentence.is_negated(each.start) for each in named if each.start > no.start())


def _bare_denial(sentence: Sentence, wish: Wish) -> re.Match[str] | None:
    """ "Mike says no" to what was asked for is an approval that he refuses."""
    found = sentence.peek(_DENIALS[0], affirmed=True)
    is_about = wish.is_order or deeds_in(sentence, wish.kinds)
    return found if found and is_about and found["who"] not in (None, wish.asker) else None


def _matter(sentence: Sentence, consent: re.Match[str], wish: Wish) -> str | None:
    """What needs the approval: the words after it, or else those before, or else what was asked for."""
    after = next((one for one in sentence.scan("<clause>") if one.start() >= consent.end()), None)
    gap = sentence.rest[consent.end() : after.start()] if after else ";"
    if after and gap.strip() in ("", "before") and after[0].lower() != "first":
        (start, end), clause = after.span(), as_noun(after[0])
    else:
        end = len(sentence.rest[: consent.start()].rstrip(" ,"))
        start = end - len(re.split("[;.] |;|, ", sentence.rest[:end])[-1])
        clause = sentence.rest[start:end]
    clause = re.sub(
        rf"(?i)^\W*(?:(?:{_AROUND}|and|but|before|which|that|make sure|test|check)(?: |$))+", "", clause
    )
    joins = "unless|until|before|after|once|if|to|has|have|needs?|be"
    clause = re.sub(rf"(?i)(?:(?:^| )(?:{_AROUND}|{joins}))+ *$", "", clause).strip()
    clause = re.sub(r"(?i)^(?:if|when) (.+) (?:is|are) (?=over|above|more than)", r"\1 ", clause)
    if (
        re.match(r"(?i)(if|when|whenever)\b", clause)
        or not slug(clause)
        or re.search(r"(?i)^\w+ (it|them|anything|that|one|her|him)$", clause)
    ):
        return wish.asks_for
    if wish.asks_for and not _covers(clause, wish.asks_for):
        return wish.asks_for
    sentence.use(start, end)
    return wish.asks_for or clause


def _covers(rule: str, request: str) -> bool:
    """The rule holds for the request: it says no more of it, apart from a limit that the request is over."""
    limit, asked = re.search(OVER, rule), re.search(r"\d[\d,]*", request)
    if limit and not (asked and int(asked[0].replace(",", "")) > int(limit[2].replace(",", ""))):
        return False
    plain = re.sub(GIVING, "", re.sub(OVER, "", rule))
    ruled, wanted = ({word[:5] for word in slug(text, " ", 20).split()} for text in (plain, request))
    return ruled <= wanted
