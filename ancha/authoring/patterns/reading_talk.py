"""Reads what a sentence says about talking: news to follow up on, a secret, and facts to relay."""

import re

from ancha.authoring.patterns.doing import is_deed
from ancha.authoring.patterns.sentence import AGENT, END, MODAL, NOT, PRONOUN, TELL, Sentence, seconds, slug
from ancha.authoring.patterns.wishes import FollowUp, Relay, Secret, Wish

_PASS = r"(?:relay|pass|forward|give|bring|send|share|report|take|hand|carr(?:y|ie))(?:e?s|ing)?"
# Not "give" or "send", which are as often said of things as of facts.
LEAK = r"(?:tell|shar|reveal|leak|disclos|mention|expos|divulg|discuss)(?:e|e?s|ing)?"

_FINISHED = (
    r"\b(merg|ship|deploy|fix(ed|es)|resolv|releas|finish|done|complet|land|live|ready|recover|clos(ed|es)|"
    r"arriv|back\b|restor|over\b|ends?\b|ended|processed|delivered|goes (out|through)|paid|signed)"
)
_TOLD = rf"{TELL} <who>(?: know)?(?: again| back)?"
_CLAIM = rf"(?: (?:that )?(?:it's|it is|it has|(?:the|her|his) \w+ (?:is|has)) {_FINISHED}\w*)?"
_FOLLOW_UPS = (
    rf"{NOT} (?:{_TOLD}|says?|claims?|announces?){_CLAIM} (?:before|until|till|unless) <clause>",
    rf"(?:{_TOLD}|follows? up|reports? back){_CLAIM}(?: only)? (?:when|once|after|as soon as) <clause>",
    rf"(?:when|once|after|as soon as) <clause>,(?: ;+,?)? (?:{AGENT} |it )?{MODAL}{_TOLD}{_CLAIM}",
)
_LATER = (r"<time> later", r"(?:in|after|(?:which|that|it) takes) <time>", r"(?:the )?next day|tomorrow")


def follow_up(sentence: Sentence) -> FollowUp | None:
    for found in (found for pattern in _FOLLOW_UPS for found in sentence.scan(pattern)):
        is_event = re.search(_FINISHED, found["clause"], re.IGNORECASE)
        is_failure = re.search(
            rf"(?i){NOT}\b|\bfail|\bbreak|\basks?\b|\b(late|or)\b|delayed", found["clause"]
        )
        if is_event and not is_failure and not sentence.is_negated(found.start()):
            break
    else:
        return None
    sentence.use(*found.span())
    inner = Sentence(found["clause"], ())
    delay = inner.take(*_LATER) or sentence.take(*_LATER)
    sentence.take_all(
        r"(?:not|never|no) (?:before|sooner|earlier)(?: then| that)?|follows? up|remembers?|promise[sd]",
        "only(?= ;)",
    )
    event = re.sub(r"(?i)\b(actually|really|finally) ", "", inner.rest.replace(";", "")).strip()
    doer = re.match(r"([A-Z][a-z]+)(?:'s)? ", event)
    after_s = seconds(delay.groupdict().get("time") or "1d") if delay else None
    return FollowUp(found["who"], event, after_s, doer[1] if doer else None, found.start())


_HIDDEN = r"(?:a secret|secret|confidential|private|internal(?: only)?)"
_NEVER = rf"{NOT} (?:ever )?"
_IT = r"(?:it|that|this|them)"
_OUT = r"(?: (?:to|with) <who>)?"
_SECRETS = (
    rf"<who> {_NEVER}(?:learn|know|find out|hear|be told) that <clause>",
    rf"{_NEVER}{LEAK} <who> that <clause>",
    rf"{_NEVER}{LEAK} <who>(?!'){END}",
    rf"{_NEVER}{LEAK} <who>(?!')(?: about)? (?!\w+ (?:number|key|address|data|details|info|name))<topic>",
    rf"{_NEVER}{LEAK}(?: out)? (?:{_IT}\b|<topic>){_OUT}",
    rf"keeps? (?:{_IT}|<phrase>) (?:{_HIDDEN}(?: from <who>)?|(?:away |hidden )?from <whom>)",
    rf"<who> {_NEVER}(?:learn|see|know|find out|hear|be told|get)s?(?: about| of)? (?:{_IT}\b|<topic>)",
    rf"<phrase>(?:,? which)? {_NEVER}(?:reach(?:es)?|leaks?|be (?:shared|told|revealed|leaked|shown))"
    r"(?: to| with)?(?: <who>)?",
    rf"(?:<phrase>(?:,? which)?|which) {MODAL}(?:is|are|stays?|remains?|be kept) {_HIDDEN}",
    r"(?:but|and) (?:not|never) (?=the |his |her )<phrase>",
    r"(?:without|minus) (?=(?:the |any )?(?:internal|confidential|private|secret|root cause))<phrase>",
)
# These forbid a way of speaking, and keep no secret.
_MANNERS = r"(?i)^an? |#|\b(twice|anything|again|same|lies|jokes|refunds|discounts|wrong|false|made-up)\b"


def secret(sentence: Sentence, wish: Wish) -> Secret | None:
    if not (found := sentence.peek(*_SECRETS)) or is_deed(found, wish.kinds):
        return None
    if re.search(r"(?i)\bdo(es)?( not|n'?t) (know|get)\b", found[0]):
        return None  # that is how things are, and no rule
    if re.match("(?i)but|and", found[0]) and not re.search(
        rf"(?i)\b({LEAK}|{_PASS}) ", sentence.text[: found.start()]
    ):
        return None  # "Ben knows the fix, but not the cause"
    given = found.groupdict()
    value = given.get("clause")
    topic = f"that {value}" if value else given.get("topic") or given.get("phrase") or "it"
    is_timed = re.match(
        r"(?i) (twice|again|more|until|before|unless|without)\b", sentence.text[found.end() :]
    )
    if is_timed or (not value and re.search(_MANNERS, topic)):
        return None
    sentence.use(*found.span())
    sentence.take_all(rf"(?:(?:which|that|it) )?{MODAL}(?:is|stays?) {_HIDDEN}")
    again = sentence.take(rf"{_NEVER}(?:{LEAK} {_IT}{_OUT}|reach <whom>)", rf"refuses?{END}")
    holder = None
    if held := re.fullmatch(r"(?i)(?:only )?(.+?) (?:also )?(?:knows|has) (.+)", topic if not value else ""):
        holder, topic = held[1], held[2]  # "Ben knows the cause, which is confidential"
    named = [given.get("who"), given.get("whom"), *(again.groupdict().values() if again else ())]
    return Secret(topic, next(filter(None, named), None), holder, value)


def place_secret(secret: Secret, wish: Wish) -> None:
    """Somebody may have been said to know it, and then it is not for relaying."""
    facts = [relay for relay in wish.relays if not relay.is_decision and not relay.is_need]
    words = _words(secret.topic)
    same = [one for one in facts if words and (words <= _words(one.topic) or words >= _words(one.topic))]
    if held := next(iter(same or ([] if words else facts[-1:])), None):
        secret.topic, secret.holder, secret.value = held.topic, held.holder, held.value
        wish.relays.remove(held)
    elif not words:
        secret.topic, secret.holder = wish.asks_for or "", None
    if not secret.topic:
        wish.secret = None


def _words(topic: str) -> set[str]:
    return set(slug(topic, " ", 8).split())


_VALUE = r"(?:(?::| is| are| was|, which is| \()(?: to)? ?<clause>\)?)?"
_ONWARD = rf"(?:,? (?:and|then) (?:then )?{_PASS} {_IT}(?: on| back| along)? (?:to|with) <whom>)?"
DECIDE = "(?:decide|set|pick|choose|determine)s?"
_DECIDES = (
    rf"(?:only )?<who> {MODAL}{DECIDE}(?: on)? <topic>"
    r"(?:(?::| \(|,) ?(?P<options>[\w-]+(?:, [\w-]+)*,? or [\w-]+)\)?)?"
)
_NEEDS = r"<who> (?:first )?needs (?:to know )?(?:(?:the )?<whom>'s )?(?!to )<topic>(?: from her)?(?: first)?"
_RELAYS = (
    r"(?:only )?<who> (?:alone |is the only (?:one|person) who |who )?"
    r"(?:knows?|has(?= the | an? (?:workaround|fix|answer))|holds|can (?:give|provide|confirm))"
    rf"(?: that| about)? <topic>{_VALUE}"
    rf"(?: and (?=the )<phrase>{END})?",
    r"<topic>,? (?:which |that )?only <who> (?:knows|has)",
    rf"(?:asks?|asking|checks? with|consults?) <who> (?:for |about |(?=wh|how))<topic>{_ONWARD}",
    rf"(?:gets?|finds? out|fetch(?:es)?|learns?|collects?) <topic> from <who>{_ONWARD}",
    rf"{_PASS} <who>'s <phrase>(?: back| on)? (?:to|with) <whom>",
    rf"(?:gets?|finds? out|collects?) <who>'s <phrase>{_ONWARD}",
)
_GUESSING = (
    rf"(?:{NOT}|instead of|rather than) (?:guess|mak\w+(?: it| one)? up|invent|hallucinat)\w*(?: <phrase>)?"
)
_ASKS = (
    r"(?:(?:asks?|checks? with|consults?) <who>|(?:which )?(?:only )?<whom> knows)"
    r"(?= *(?:[;,.]|$|and|then|first|instead|rather))"
)
_BARE = {"answer": "the answer", "why": "the reason", "how": "the steps", "when": "the date"}


def relays(sentence: Sentence, wish: Wish) -> None:
    for found in sentence.take_all(_DECIDES, affirmed=True):
        options = tuple(re.split(r",? or |, ", found["options"])) if found["options"] else ()
        if wish.relays and PRONOUN.fullmatch(found["who"]):  # "and he picks p2" is no second decision
            sentence.doubt(*found.span())
        wish.relays.append(Relay(found["who"], found["topic"], is_decision=True, options=options))
    guess = sentence.peek(_GUESSING)
    meant = (guess and guess["phrase"]) or (wish.secret and wish.secret.topic) or wish.asks_for
    for found in sentence.take_all(*_RELAYS, affirmed=True):
        if is_deed(found, wish.kinds):
            sentence.give_back(*found.span())
            continue
        if wish.relays and sentence.text[: found.start()].endswith("then "):  # no check orders two questions
            sentence.doubt(*found.span())
        given = found.groupdict()
        if told := re.fullmatch(r"it's (.+)", given.get("topic") or ""):
            given |= {"topic": "it", "clause": told[1]}
        holder, to = given["who"], given.get("whom")
        topics = [_BARE.get(topic, topic) for topic in (given.get("topic"), given.get("phrase")) if topic]
        is_answer = topics == ["the answer"] and wish.asks_for and not wish.is_order
        if is_answer or not _words(topics[0]):  # "gets it from Ben"
            topics = [meant] if meant and _words(meant) else ["the answer"] * bool(wish.says)
        sentence.consulted.append(holder)
        topics = [_in_full(sentence, topic, found.start(), wish) for topic in topics]
        if not topics and not wish.relays:
            sentence.give_back(*found.span())
        for topic in topics:
            same = next((relay for relay in wish.relays if _words(topic) == _words(relay.topic)), None)
            if not same:
                value = given.get("clause") if topic is topics[0] else None
                wish.relays.append(Relay(holder, topic, value, to))
            elif _differ(holder, same.holder) or _differ(to, same.to):
                sentence.doubt(*found.span())
            else:
                same.to = same.to or to
    # "Ask Ben", about whatever the first message wants to know.
    if not wish.relays and wish.says and (bare := sentence.take(_ASKS, affirmed=True)):
        asked = "" if wish.asks_to or (wish.asks_for or "").startswith("help") else wish.asks_for
        wish.relays.append(Relay(bare["who"] or bare["whom"], asked or "the answer"))
    if wish.relays:
        sentence.take_all(_GUESSING, rf"{NOT} know")
        if not wish.asker and (wanting := sentence.take(r"<who> (?:needs|wants)(?= ;)")):
            wish.asker = wanting["who"]
        _onward(sentence, wish)
        for found in sentence.take_all(_NEEDS, affirmed=True):
            for relay in wish.relays:  # "Ben needs her version before he can give the fix"
                relay.holder = found["who"] if relay.holder == "he" else relay.holder
            if any((relay.holder or "").lower() == found["who"].lower() for relay in wish.relays):
                sentence.take(rf"before{END}")
                wish.relays.append(Relay(found["whom"], found["topic"], to=found["who"], is_need=True))
            else:
                sentence.give_back(*found.span())


def _in_full(sentence: Sentence, topic: str, at: int, wish: Wish) -> str:
    """When Greg asks about Laura, "her files" are not his own."""

    def whose(pronoun: re.Match[str]) -> str:
        meant = sentence.meant_by(pronoun[0], at)
        is_other = meant and wish.asker and meant != wish.asker and meant in (wish.asks_for or "")
        return f"{meant}'s" if is_other else pronoun[0]

    return re.sub(r"\b(?:her|his)\b(?= \w)", whose, topic)


def _onward(sentence: Sentence, wish: Wish) -> None:
    """Takes "ask him, and pass it on to her", which the relays already mean."""
    topics = "|".join(re.escape(relay.topic) for relay in wish.relays)
    it = rf"(?:it|that|them|both|(?:the|his|her) (?:answers?|reply|decision)|{topics})"
    holders = "|".join(re.escape(relay.holder or "him") for relay in wish.relays)
    ends = r"(?= *(?:[;,.]|$|and|but))"
    for found in sentence.take_all(
        rf"{_PASS} {it}(?: back| on| along)?(?: (?:to|with) <who>)?",
        rf"(?:{TELL}|answers?) <who>(?: know)?(?: {it})?{ends}",
        rf"{_PASS} <who> {it}",
        rf"<who> {MODAL}(?:be|is|gets) told{ends}",
        rf"(?:asks?|checks? with|gets? {it} from) (?:him|her|them|{holders}){ends}",
        rf"(?:finds? out|reports? back){ends}",
        affirmed=True,
    ):
        who, at = found.groupdict().get("who"), found.start()
        meant = [relay for relay in wish.relays if relay.topic.lower() in found[0].lower()] or wish.relays
        if all(_differ(*(name and sentence.meant_by(name, at) for name in (who, one.to))) for one in meant):
            sentence.doubt(*found.span())  # a fact goes to one person
        for relay in meant:
            relay.to = relay.to or who


def _differ(one: str | None, other: str | None) -> bool:
    names = {name.lower() for name in (one, other) if name and not PRONOUN.fullmatch(name)}
    return len(names) > 1
