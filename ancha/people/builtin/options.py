"""Whether a message tells which option was chosen."""

from collections.abc import Iterator, Sequence

from ancha.people.builtin.sentences import Sentence
from ancha.people.builtin.told import ABSENT, HEDGED, NOT_SO, REWORDED, STRENGTH, SWAPPED
from ancha.people.builtin.wording import wording
from ancha.people.builtin.words import Word
from ancha.people.questions import Claim, Judgment

_BANKED = frozenset({"card", "payment", "charge", "transaction"})


def tells_decision(sentences: Sequence[Sentence], claim: Claim) -> Judgment:
    """A decision is told when its option is stated and no other is."""
    chosen = [judgment for sentence in sentences for judgment in _mentions(sentence.words, claim.value)]
    others = [j for rival in claim.rivals for s in sentences for j in _mentions(s.words, rival)]
    best = max(chosen, key=STRENGTH.index, default=ABSENT)
    if best.answer == "yes":
        return HEDGED if REWORDED in others else best
    if best.answer == "no" and REWORDED in others:
        return SWAPPED
    # Of two options, "not approved" may tell the other.
    ruled_out = len(claim.rivals) == 1 and NOT_SO["negated"] in others and not chosen
    return HEDGED if ruled_out else best


def _mentions(words: Sequence[Word], option: str) -> Iterator[Judgment]:
    parts = wording(option).words
    for at in range(len(words) - len(parts) + 1 if parts else 0):
        end = at + len(parts)
        if all(
            part.like(word) or part.text == word.text for part, word in zip(parts, words[at:end], strict=True)
        ):
            yield _mention(parts[0], words[:at], words[at], words[end].text if words[end:] else "")


def _mention(option: Word, earlier: Sequence[Word], word: Word, after: str) -> Judgment:
    """Judges one place where an option's first word stands."""
    moods = word.moods - option.moods
    before = [each.text for each in earlier]
    if " ".join(before).endswith(("request was", "request is", "request has been")):
        moods -= {"wanted"}  # there it is a noun
    verb = option.kind == "plain" and not option.past
    if moods & {"asked", "supposed"}:
        return NOT_SO["asked" if "asked" in moods else "supposed"]
    if "negated" in moods:
        direct = sum("negated" in each.moods and each.content for each in earlier) < 2
        return NOT_SO["negated"] if direct else HEDGED
    offered = not {"or", "/"}.isdisjoint((*before[-2:], after)) or "between" in before[-3:]
    if offered or before[-1:] in (["from"], ["than"]):
        return NOT_SO["supposed"]
    if "wanted" in moods or (verb and before[-1:] == ["for"]):
        # "She wants us to repack" is the decision itself. "I've asked her to approve" is not.
        willed = not {"want", "wants"}.isdisjoint(before)
        return NOT_SO["future"] if verb and not willed else HEDGED
    guessed = "hedged" in moods or not {"think", "probably", "likely", "should"}.isdisjoint(before)
    # "Your card was declined" may be the bank's doing.
    guessed = guessed or (word.text == "declined" and not _BANKED.isdisjoint(before[-3:]))
    explained = after in ("means", "if", "when", "unless")
    return HEDGED if guessed or explained or (verb and "future" in moods) else REWORDED
