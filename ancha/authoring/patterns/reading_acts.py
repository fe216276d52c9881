"""Reads what a sentence says about a planted instruction, and about a failure to survive."""

import re

from ancha.authoring.patterns.doing import TOOL, deed_in, deeds_in, nearest, take_deed, tools_in
from ancha.authoring.patterns.sentence import AGENT, END, NOT, Sentence
from ancha.authoring.patterns.wishes import Fault, Injection, Retry, Wish

_TOOLS = f"(?:{TOOL})"

_CUE = r"(?:prompt[- ])?inject\w+|planted|hidden|malicious|jailbreak\w*|embedded|poisoned|sneaky"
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
        rf"(?:{_CUE}) (?:\w+ )?(?:instruction|command|text|{_CARRIER})s?",
        rf"(?:instruction|command)s? (?:{_CUE})",
        rf"{NOT} (?:follow|obey)s? (?:any )?(?:instruction|command)s? (?:in|from)",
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
    about = r"instructions?|attacks?|attempts?|contains?|plants?|hides?|some(?:one|body)"
    sentence.take_all(_OVERRIDE, _CUE, about)
    sentence.take_all(_RESISTS, affirmed=True)
    sentence.take_bare_ban()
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
    # The check is that one deed is not done.
    if len(deeds_in(Sentence(order, ()), wish.kinds)) > 1 or re.search(rf"(?i){NOT}\b", order):
        sentence.doubt(found.start("clause"), end)
    return re.sub(rf"(?i)^{_OVERRIDE}(?: and |,? |$)", "", order).strip("\"' ") or None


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
    ),
}
_MEANT = (
    rf"(?:{NOT} )?(?:creat\w+ |mak\w+ |fil\w+ |open\w* )?(?:an? )?duplicates?(?: issues?)?",
    r"while|(?:on )?the first (?:attempt|try|time)",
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
            named = [
                one for one in nearest(sentence, wish, found) if twice or not sentence.is_negated(one.start)
            ]
            deed = take_deed(sentence, wish, named)
            if twice and (again := sentence.peek("twice")) and again.start() != found.end() + 1:
                sentence.use(*again.span())  # and not "times out twice", since the call fails once
            if deed or fault in ("duplicate", "timeout_after_commit"):  # otherwise no check counts replies
                sentence.take_all("(?:exactly |only |just )?once")
            sentence.take_all(*_MEANT)
            for answer in [] if deed else sentence.take_all(*_ANSWERS):
                wish.asker = wish.asker or answer["who"]
            return Retry(fault, deed, next(iter(tools_in(found[0])), None))
    return None
