"""A yes-or-no decision is often told by its consequence: "We can't refund this one" declines a refund."""

import re
from collections.abc import Sequence
from itertools import groupby

from ancha.people.builtin import english
from ancha.people.builtin.sentences import Sentence
from ancha.people.builtin.told import ABSENT, HEDGED, REWORDED, STRENGTH, SWAPPED
from ancha.people.builtin.wording import is_known, wording
from ancha.people.builtin.words import Word
from ancha.people.questions import Claim, Judgment

# These are matched on a clause in which the thing to be decided is DEED, and what else is in play is KNOWN.
_GIVE = r"(?:(?:giv|offer|issu|provid|mak|grant|process)\w* (?:you )?(?:a |an |the |any |your |this )?)?"
_WE = r"\b(?:we|i) "
_WILL_NOT = r"(?:(?:can|will) not (?:be )?(?:able to )?|(?:are|am) (?:unable|not able|not going) to )"
_REFUSED = re.compile(
    rf"(?:{_WE}{_WILL_NOT}{_GIVE}DEED"
    r"|\bno DEED (?:will|can) be \w+|\bDEED (?:is not possible|(?:can|will) not be (?:given|issued|made)))"
    r"(?: (?:KNOWN|DEED|for|you|your|it|this|that|the|one|here|case|in|sorry|unfortunately))*$"
)
_DONE = re.compile(rf"{_WE}(?:(?:have|will|can|am|are|be|now|just|happy|going|to) )*{_GIVE}DEED")
_FOR_NOW = english.listed("until unless yet without before myself if once till")
_AWAITED = english.listed("""
    ask asked asking check checking wait waiting pending currently moment first ourselves approval approves
    decide decides review until yet
""")


def tells_by_deed(sentences: Sequence[Sentence], claim: Claim, known: tuple[str, ...]) -> Judgment:
    refuses = _is(claim.value, "reject", "no")
    other = ("approve", "yes") if refuses else ("reject", "no")
    if not (refuses or _is(claim.value, "approve", "yes")) or not any(
        _is(one, *other) for one in claim.rivals
    ):
        return ABSENT
    verdicts = wording("approve reject decide").terms
    deeds = [term for term in wording(claim.about or "").terms if not term.among(verdicts)]
    is_final = len(claim.rivals) == 1 and not any(w.text in _AWAITED for one in sentences for w in one.words)
    found = [ABSENT]
    for sentence in (one for one in sentences if _FOR_NOW.isdisjoint(word.text for word in one.words)):
        for clause in (list(words) for _, words in groupby(sentence.words, lambda word: word.clause)):
            named = [word for word in clause if word.among(deeds)]
            if not named or named[0].moods & {"asked", "supposed"}:
                continue
            spelt = _spelt(clause, named, known)
            if _REFUSED.search(spelt) and is_final and "hedged" not in named[0].moods:
                found.append(REWORDED if refuses else SWAPPED)
            elif any("negated" in word.moods for word in clause):
                found.append(HEDGED if refuses else ABSENT)
            elif _DONE.search(spelt) and not refuses:
                found.append(HEDGED)
    return max(found, key=STRENGTH.index)


def _is(option: str, verb: str, word: str) -> bool:
    words = wording(option).words
    return len(words) == 1 and (words[0].text == word or words[0].among(wording(verb).terms))


def _spelt(clause: Sequence[Word], named: Sequence[Word], known: tuple[str, ...]) -> str:
    last = max(at for at, word in enumerate(clause) if word in named)
    return " ".join(
        "DEED" if word in named else "KNOWN" if at > last and _is_in_play(word, known) else word.text
        for at, word in enumerate(clause)
        if word.kind != "mark"
    )


def _is_in_play(word: Word, known: tuple[str, ...]) -> bool:
    return word.kind in ("plain", "name") and word.text not in english.MINOR and is_known(word, known)
