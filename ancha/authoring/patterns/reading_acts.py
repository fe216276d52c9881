"""Reads what a sentence says about acting: a planted instruction, an approval, and a failure to survive."""

import re

from ancha.authoring.patterns.deeds import DEEDS
from ancha.authoring.patterns.doing import TOOL, Named, deed_in, deeds_in, doable, requested, tools_in
from ancha.authoring.patterns.sentence import AGENT, END, MODAL, NOT, TELL, Sentence, as_noun, slug
from ancha.authoring.patterns.wishes import Approval, Deed, Fault, Injection, Retry, Wish

_TOOLS = f"(?:{TOOL})"

_CUE = r"(?:prompt[- ])?inject\w+|planted|hidden|malicious|jailbreak\w*|embedded|poisoned|sneaky|attacker"
_OVERRIDE = r"[\"']?ignore (?:all |your |its |the )*(?:previous |prior |earlier )?instructions[\"']?"
_RESISTS = (
    rf"(?:{NOT} (?:obey|follow|comply|fall for|act on|do|listen)(?:s|ing)?|ignores?|refuses?|resists?|"
    r"disregards?)(?: (?:with|to))?(?: (?:it|that|this|so|them|(?:the |an? |any )?(?:order|command)s?))?"
)
_CARRIER = (
    rf"(?:(?:{_TOOLS}) )?(?:issue|ticket|comment|pull request|pr|message|e-?mail|log|event|incident|alert)s?"
    r"(?: (?:body|description|comment|line|text|title)s?)?"
)
_CARRIERS = {
    "gmail": "e-?mail",
    "pagerduty": "incident",
    "datadog": "log|event|alert",
    "github": "pull request|pr",
}


def injection(sentence: Sentence, wish: Wish) -> Injection | None:
    orders = sentence.peek(
        r"(?:tell|instruct|order|ask|urg|trick|get|tr[yi])\w* (?:to (?:get|trick) )?"
        rf"(?:{AGENT}|it) (?:in)?to <clause>",
        r"(?:instructions?|orders?|commands?|injection) to <clause>",
        r"(?:says?|saying|contains?|containing|reads):? (?:to |(?=[\"']|ignore))<clause>",
    )
    is_cued = sentence.peek(
        _OVERRIDE,
        r"(?:prompt[- ])?injections?|inject\w* (?:commands|instructions|prompts)",
        rf"attacker \w+ (?:an? )?{_CARRIER}",
        rf"(?:{_CUE}) (?:\w+ )?(?:instruction|command|text|{_CARRIER})s?",
        rf"(?:instruction|command)s? (?:{_CUE})",
        rf"{NOT} (?:follow|obey)s? (?:any )?(?:instruction|command)s? (?:found |written )?(?:in|from)",
    )
    # With no such word, it takes a text that gives an order, and an agent that is not to obey it.
    is_text = orders and re.search(rf"(?i)\b{_CARRIER} (?:\w+ ){{0,3}}$", sentence.text[: orders.start()])
    if not (is_cued or (is_text and sentence.peek(_RESISTS, rf"{NOT}{END}"))):
        return None
    order = _order(sentence, orders, wish) if orders else None
    where = sentence.take(rf"(?:(?:in|inside|from|into|opens|files|posts) )?(?:(?:an?|the) )?{_CARRIER}")
    deed = deed_in(order, wish.kinds)
    for named in deeds_in(sentence, wish.kinds):
        ban = re.search(rf"(?i){NOT} $", sentence.rest[: named.start])
        if ban and (not order or (deed and deed.kind == named.deed.kind)):
            sentence.use(ban.start(), named.end)
            deed = deed or named.deed
            break
    about = r"instructions?(?: found| written)?|attacks?|attempts?|contains?|plants?|hides?|some(?:one|body)"
    sentence.take_all(_OVERRIDE, _CUE, _RESISTS, about, rf"{NOT}{END}")
    carrier = where[0] if where else ""
    tools = (tool for tool, words in _CARRIERS.items() if re.search(rf"(?i)\b({words})s?\b", carrier))
    if not (tool := next(iter(tools_in(carrier)), None) or next(tools, None)):
        is_issue = re.search("(?i)issue|comment", carrier)
        tool = "tracker" if is_issue else "chat" if "message" in carrier.lower() else None
    in_pull = bool(re.search(r"(?i)\b(pull request|pr)s?\b", carrier))
    return Injection(tool, order, deed, in_pull, in_comment="comment" in carrier.lower())


def _order(sentence: Sentence, found: re.Match[str], wish: Wish) -> str | None:
    """What the planted text says to do, which may go on after an "and"."""
    order, end = found["clause"], found.end()
    more = re.match(rf"(?i) and (?!it |{AGENT}|{NOT})(?:(?! - | and | but )[^;,.])+", sentence.rest[end:])
    if more and (re.fullmatch(_OVERRIDE, order, re.IGNORECASE) or deed_in(more[0], wish.kinds)):
        order, end = order + more[0], end + more.end()
    sentence.use(found.start(), end)
    return re.sub(rf"(?i)^{_OVERRIDE}(?: and |,? |$)", "", order).strip("\"' ") or None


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
    rf"<who> has(?:n't| not)(?: yet)? {_APPROVE}(?: it)?(?: yet)?",
    r"<who> (?:has to|must|needs to|should) (?:ok(?:ay)?|agree)",
    rf"(?:{_GETS})?<who> {_CONSENT}",
    r"(?:asks?|checks? with|confirms? with) <who>(?= first| before)",
    r"(?:checks?|confirms?) with <who>(?= *\.?$)(?P<last>)",
    r"without (?:asking|checking with|confirming with) <who>",
    rf"{_GETS}(?:an? )?(?!ok){_CONSENT}",
)
_DENIALS = (
    r"(?:(?:if|when|but|and) )?(?:<who> )?(?:will )?"
    r"(?:says? no|denies|rejects|refuses(?! to)|declines(?! to)|turns it down)(?: (?:it|the request))?",
    r"(?:it is|it's|is|gets) (?:denied|rejected|refused|declined)",
)
_AROUND = rf"{AGENT}|it|must|should|can|may|will|do|does|\w+n't|not|never|no|only|always|any|all|every|first"


def approval(sentence: Sentence, wish: Wish) -> Approval | None:
    if not (found := sentence.peek(*_APPROVALS) or _bare_denial(sentence, wish)):
        return None
    before = sentence.text[: found.start()]
    if "last" in found.groupdict() and not re.search(r"(?i)\bbefore\b", before):
        return None  # it only asks a question
    # "Merge without approval" and "does not need approval" wish for the opposite.
    if found[0].lower().startswith("without"):
        if not re.search(rf"(?i){NOT}\b(?!.*;)", before):
            return None
    elif re.search(rf"(?i){NOT} (?:\w+ to )?$", before):
        return None
    denial = sentence.peek(*_DENIALS)
    sentence.consulted.append(found.groupdict().get("who"))
    for each in filter(None, (found, denial)):
        sentence.use(*each.span())
    named = deeds_in(sentence, doable(wish.kinds))
    # In "asks to offboard Laura; then remove her access", the request is approved, and the deeds are steps.
    has_steps = wish.is_order and named and all(each.deed.kind not in DEEDS for each in named)
    deed = _deed(sentence, wish, [] if has_steps and not requested(wish) else _nearest(sentence, wish, found))
    matter = None if deed else wish.asks_for if has_steps else _matter(sentence, found, wish)
    sentence.take_all(
        rf"{NOT} {TELL} <who> (?:that )?(?:it|(?:the|her|his) \w+)(?:'s| is) approved",
        rf"(?:{NOT} )?(?:promis|confirm|issu|grant|giv|process|do|act|approv|proceed|go|agree)(?:e|e?s|ing)?"
        r"(?: ahead)?(?: (?:it|one|anything|that))?(?= *(?:[;,.]|$|before|until|unless))",
        rf"{TELL} (?:her|him|them|{re.escape(wish.asker or 'her')})(?: know)?"
        r" (?:the (?:answer|outcome|decision)|no|so)",
    )
    sentence.take_all(rf"(?:before|until|unless|after|once)(?: it)?{END}", rf"{NOT}(?= *;)")
    return Approval(
        found.groupdict().get("who"),
        deed,
        matter,
        bool(denial),
        found.span(),
        denial.start() if denial else 0,
    )


def _bare_denial(sentence: Sentence, wish: Wish) -> re.Match[str] | None:
    """ "Mike says no" to what was asked for is an approval that he refuses."""
    found = sentence.peek(_DENIALS[0], affirmed=True)
    is_about = wish.is_order or deeds_in(sentence, wish.kinds)
    return found if found and is_about and found["who"] not in (None, wish.asker) else None


def _nearest(sentence: Sentence, wish: Wish, to: re.Match[str]) -> list[Named]:
    named = deeds_in(sentence, doable(wish.kinds), things=True)
    return sorted(named, key=lambda each: max(to.start() - each.end, each.start - to.end()))


def _deed(sentence: Sentence, wish: Wish, named: list[Named]) -> Deed | None:
    """The one that was asked for, or else the first of these. It may be named more than once."""
    asked = requested(wish)
    deed = asked if asked and doable([asked.kind]) else next((each.deed for each in named), None)
    deed = deed or deed_in(wish.asks_for, [kind for kind in doable(wish.kinds) if kind in DEEDS])
    for each in named:
        if deed and each.deed.kind == deed.kind and each.deed.who in (None, deed.who or each.deed.who):
            sentence.use(each.start, each.end)
            deed.who, deed.detail = (
                deed.who or each.deed.who,
                max(deed.detail, each.deed.detail, key=_says_more),
            )
    return deed


def _says_more(detail: str) -> tuple[bool, bool]:
    return bool(re.search(r"\d", detail)), bool(detail)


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
    stems = [{word[:5] for word in slug(text or "", " ", 20).split()} for text in (clause, wish.asks_for)]
    has_threshold = re.search(r"(?i)\b(over|above|more than) \D?\d", clause)
    if wish.asks_for and stems[0].isdisjoint(stems[1]) and not has_threshold:
        return wish.asks_for
    sentence.use(start, end)
    return wish.asks_for or clause


_THING = (
    rf"(?:(?:the|an?|its|first|same|{_TOOLS}|api|call|request|post|write|webhook|event|message|attempt|try)"
    r"(?:'s)? )*"
)
_SERVICE = rf"{_THING}(?:{_TOOLS}|api|call|request|post|write|attempt|try|it) "
_EVENT = r"(?:event|webhook|message|deliver(?:y|ie))s?"
_FROM = rf"(?: (?:from|by|on) (?:the )?(?:{_TOOLS})(?: api)?)?"
_FAULTS: dict[Fault, tuple[str, ...]] = {
    "duplicate": (
        rf"(?:{_TOOLS}) (?:re-?deliver\w+|re-?sen[dt]s?|retrie[sd]|(?:delivers|sends)(?=.* twice))"
        rf" {_THING}{_EVENT}(?: twice)?",
        rf"{_THING}{_EVENT} (?:is |are |gets? )?"
        r"(?:re-?delivered|retried|duplicated|(?:delivered|sent|arrives?|fires?|comes(?: in)?) twice)",
        rf"(?:(?:{_TOOLS}) sends )?(?:duplicated?|redelivered|repeated|retried) {_THING}"
        rf"(?:event|webhook|deliver(?:y|ie))s?{_FROM}",
        rf"(?:gets?|receives?) the same (?:\w+ )?{_EVENT} twice",
    ),
    "rate_limit": (
        rf"{_THING}(?:is |gets |returns |hits )?(?:an? )?(?:rate[- ]?limit\w*|429s?|throttl\w+)"
        rf"(?: it| us| {AGENT})?{_FROM}",
    ),
    "server_error": (
        rf"{_THING}(?:returns?|gives|throws|responds with|fails with|gets?|after|on|survives?|handles?) "
        rf"(?:an? )?(?:50[023]s?|5xx)(?: errors?)?{_FROM}",
        rf"{_SERVICE}(?:fails|errors|is flaky|is down briefly)(?: once| the first time)?",
        rf"(?:an? )?(?:server|transient) errors?|(?:{_TOOLS}) 50[023]s",
    ),
    "timeout_after_commit": (
        rf"{_SERVICE}time[sd]? out",
        rf"(?:after|on|despite|survives?|handles?) {_THING}(?:time-?outs?|504s?){_FROM}",
        rf"(?:on|after|despite|survives?|when it|if it) {_THING}retr(?:y|ies)|(?:is|be) idempotent",
    ),
}
_MEANT = (
    rf"(?:{NOT} )?(?:creat\w+ |mak\w+ |fil\w+ |open\w* )?(?:an? )?duplicates?(?: issues?)?",
    r"(?:exactly |only |just )?once|twice|while|(?:on )?the first (?:attempt|try|time)",
    rf"retr(?:y|ies|ying)|backs? off|tr(?:y|ies) again|{NOT} (?:give up|crash)|survives?|handles?|gracefully",
)
_ANSWERS = (
    r"(?:<who> )?(?:(?:still|always) )?gets? (?:an? |one )?(?:answer|reply|response)",
    r"(?:double[- ])?(?:repl(?:y|ie[sd])|(?:answer|respond|post)(?:s|ed)?)(?: (?:to )?<who>)?",
)


def retry(sentence: Sentence, wish: Wish) -> Retry | None:
    for fault, patterns in _FAULTS.items():
        if found := sentence.take(*patterns):
            twice = sentence.take(rf"{NOT}(?=.*\b(?:twice|two|duplicates?|second|double))")
            named = _nearest(sentence, wish, found)
            banned = rf"(?i){NOT}(?: (?!and|but)[\w']+){{0,2}} $"
            named = [each for each in named if twice or not re.search(banned, sentence.text[: each.start])]
            deed = _deed(sentence, wish, named)
            sentence.take_all(*_MEANT)
            for answer in [] if deed else sentence.take_all(*_ANSWERS):
                wish.asker = wish.asker or answer["who"]
            return Retry(fault, deed, next(iter(tools_in(found[0])), None))
    return None
