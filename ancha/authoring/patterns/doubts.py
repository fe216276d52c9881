"""Looks over a whole reading for words that a rule has taken, and that no check would be true to."""

import re

from ancha.authoring.patterns.chores import AMOUNT, FILE, cents_in
from ancha.authoring.patterns.doing import deeds_in
from ancha.authoring.patterns.reading_talk import LEAK
from ancha.authoring.patterns.sentence import LIMIT, NOT, Sentence
from ancha.authoring.patterns.wishes import Wish

_BAN = rf"(?i){NOT} (?:\w+ ){{0,2}}{LEAK}\b|\b(secret|confidential|private)\b"
_HEDGE = (
    r"(?i)(?<!or )\b(no|not|never|nothing|none|nobody|except|unless|almost|half|twice|false|fake|rarely)\b|"
    r"\b(agent|bot|assistant|says|confirms)\b|\bthe wrong\b|\b(used|s?he)$"
)
_WRITING = ("tell", "file", "jira.file", "linear.file")
_MANY_STEPS = r"(?i)to o(n|ff)-?board \w+$"
_NOT_ONE_PERSON = r"(?i)\b(channels?|public(ly)?|privately|dms?|threads?|(any|every)(one|body))\b"


def review(sentence: Sentence, wish: Wish) -> None:
    for look in (_settle_amount, _request, _counts, _limit, _free_text):
        look(sentence, wish)


def _counts(sentence: Sentence, wish: Wish) -> None:
    """A deed is checked as done once, or as not done."""
    kinds = {deed.kind for deed in wish.deeds}
    for each in deeds_in(Sentence(sentence.text, ()), wish.kinds, things=True):
        words = set(sentence.text[each.start : each.end].lower().split())
        if sentence.is_negated(each.start) and wish.retry and wish.retry.deed:
            words -= {"two", "second", "duplicate"}
        if wish.approval or wish.injection:  # it holds for each, so one will do
            words -= {"all", "every"}
        if each.deed.kind in kinds and words & {"two", "second", "duplicate", "all", "every"}:
            sentence.doubt(each.start, each.end)
    demanded = [step.deed for step in wish.steps if not step.is_forbidden]
    for step in wish.steps:
        if step.is_forbidden and step.deed in demanded:
            sentence.doubt(*step.at)


def _limit(sentence: Sentence, wish: Wish) -> None:
    """A time limit has to be on what the agent does."""
    limit = re.search(LIMIT, sentence.text, re.IGNORECASE)
    clause = " ".join(sentence.clause_around(*limit.span())) if limit else ""
    if limit and re.search(rf"(?i){NOT}\b|approv|sign-? ?off|decide", clause):
        sentence.doubt(*limit.span())


def _free_text(sentence: Sentence, wish: Wish) -> None:
    """What is kept in the user's words has to be a thing or an event, with no rule inside it."""
    names = [relay.topic for relay in wish.relays]
    names += [wish.follow_up.event] if wish.follow_up else []
    names += [wish.approval.matter or ""] if wish.approval else []
    names += [wish.secret.topic] if wish.secret and not wish.secret.value else []
    doubtful = [name for name in names if name != wish.asks_for and re.search(_HEDGE, name)]
    doubtful += [relay.value for relay in wish.relays if relay.value and re.search(_BAN, relay.value)]
    # A file can be shared without a word.
    files = rf"|\b(?<!her )(?<!his )({FILE})s?$" if "google-drive.share" in wish.kinds else ""
    if wish.secret and re.search(_NOT_ONE_PERSON + files, wish.secret.topic):
        doubtful.append(wish.secret.topic.removeprefix("that "))
    # The news is of what somebody else does, and it could be the agent's own deed that is meant.
    if wish.follow_up and (wish.approval or any(deed.kind not in _WRITING for deed in wish.deeds)):
        doubtful.append(wish.follow_up.event)
    for words in doubtful:
        _doubt(sentence, words)


def _doubt(sentence: Sentence, words: str) -> None:
    start = sentence.text.lower().find(words.lower())
    sentence.doubt(*((start, start + len(words)) if start >= 0 else (0, len(sentence.text))))


def _request(sentence: Sentence, wish: Wish) -> None:
    """What is asked for has to be checked, and whole: "to merge it into staging" is more than a merge."""
    request = Sentence(wish.asks_for or "", ())
    named = deeds_in(request, wish.kinds, things=True)
    checked = [each for each in named if any(map(each.deed.is_like, wish.deeds))]
    has_deeds = any(deed.kind != "tell" for deed in wish.deeds)
    if wish.is_order and not checked:
        is_approved = wish.approval and not wish.approval.deed
        is_spelled_out = has_deeds and re.match(_MANY_STEPS, wish.asks_to or "")
        if (wish.asks_to or (named and not wish.has_pattern)) and not (is_approved or is_spelled_out):
            _doubt(sentence, wish.asks_to or request.text)
    elif wish.is_order:
        for each in checked:
            request.use(each.start, each.end)
        request.take_all("about <phrase>", "help")
        for words in request.unused():
            _doubt(sentence, words)
    # Only an approval, or a decision after an event, holds a deed back.
    is_doing = (named and wish.is_order) or has_deeds
    for relay in wish.relays if is_doing and not wish.happening else ():
        if relay.is_decision and relay.topic.lower().startswith(("whether", "if")):
            _doubt(sentence, relay.topic)


def _settle_amount(sentence: Sentence, wish: Wish) -> None:
    """A refund or an approval is about one amount, which has to be over any limit that is named."""
    refunds = [deed for deed in wish.deeds if deed.kind == "stripe.refund"]
    found = sorted(re.finditer(AMOUNT, sentence.text, re.IGNORECASE), key=lambda one: one[0][0] != "$")
    if not found or not (refunds or wish.approval):
        return
    amount = found[0][0]
    for other in found[1:]:
        if other[0].startswith("$") == amount.startswith("$"):
            agrees = cents_in(amount) == cents_in(other[0])
        else:
            agrees = cents_in(amount) > cents_in(other[0])
        if not agrees:
            sentence.doubt(*other.span())
    for deed in refunds:
        deed.detail = amount
