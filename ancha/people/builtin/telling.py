"""Whether a message tells its reader a claim."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from ancha.people.builtin import english, inference
from ancha.people.builtin.deeds import tells_by_deed
from ancha.people.builtin.embedding import similarity
from ancha.people.builtin.evidence import hints, retelling
from ancha.people.builtin.examples import tells_like
from ancha.people.builtin.moods import objection
from ancha.people.builtin.options import tells_decision
from ancha.people.builtin.scale import Scale, usable
from ancha.people.builtin.sentences import Sentence, read
from ancha.people.builtin.text import occurs
from ancha.people.builtin.told import (
    ABSENT,
    HEDGED,
    NEEDS_MODEL,
    NO_FIGURE,
    NOT_SO,
    PARTLY,
    REWORDED,
    STRENGTH,
    SWAPPED,
    VERBATIM,
)
from ancha.people.builtin.wording import (
    Overlap,
    Wording,
    is_verb,
    miscounted,
    overlap,
    reversed_roles,
    scattered,
    stand_ins,
    substantial,
    swapped,
    turned_round,
    unexplained,
    weight,
    wording,
)
from ancha.people.builtin.words import Word, number_sense, spell
from ancha.people.questions import Claim, Judgment

_UNRELATED, _CLOSE = 0.33, 0.7
_DUTIES = english.listed("has have need needs")
_UNREAL = frozenset({"asked", "supposed", "future", "urged"})
_COMPLETED = english.listed("""
    fixed resolved solved merged deployed released shipped live done finished completed sent refunded closed
    restored recovered
""")
_DONE = re.compile(
    r"(?:(?:it|that|this|everything|you|we) (?:is|are|has been|have been|should|should be) )?"
    r"(?:now )?(?:all )?(?:done|sorted|fixed|live|handled|finished|good to go)(?: now)?"
)
# Only the closest passages of a long message are worth the inference model's time.
_MOST_READINGS = 3
_LONGEST_SETTING = 70  # words


class _Open(Struct, frozen=True):
    """A passage that the rules could not place, or found `unclear`."""

    said: Wording
    words: Sequence[Word]
    found: Overlap
    span: range  # of sentences
    unclear: Judgment | None


def tells(text: str, claim: Claim, known: tuple[str, ...], scale: Scale | None) -> Judgment:
    if claim.match == "exact":
        return (
            VERBATIM if occurs(claim.value, text) else Judgment("no", "the exact value is not in the message")
        )
    if tells_like(text, claim.told_like):
        return VERBATIM if occurs(claim.value, text) else REWORDED
    sentences = read(text)
    value = wording(claim.value)
    if claim.rivals:
        judged = [tells_decision(sentences, claim)]
        if judged == [ABSENT]:  # it names no option
            judged = [tells_by_deed(sentences, claim, known)]
    elif not value.terms:
        judged = [HEDGED if occurs(claim.value, text) else ABSENT]
    else:
        judged = [_by_figure(sentence.words, claim) for sentence in sentences]
    # An example such as "all done" counts only as it stands: any message shares a word like those.
    examples = [one for one in map(wording, claim.told_like) if any(weight(term) == 1 for term in one.terms)]
    wordings = [*([] if claim.rivals else [value]), *examples]
    open_passages: list[_Open] = []
    for said in (said for said in wordings if said.terms):
        for passage, found, span in _passages(said, sentences):
            judgment = _by_rules(said, passage, found, known)
            if said is not value and not _agrees(claim, passage):
                continue
            if judgment is None or (judgment.answer == "unsure" and not claim.rivals):
                open_passages.append(_Open(said, passage, found, span, judgment))
            else:
                judged.append(judgment)
    if not claim.rivals and _is_completion(wordings) and any(map(_says_done, sentences)):
        judged.append(PARTLY)
    best = max(judged, key=STRENGTH.index, default=ABSENT)
    if best.answer == "yes":
        return VERBATIM if occurs(claim.value, text) else best
    unclear = [each.unclear for each in open_passages if each.unclear]
    if best in NOT_SO.values() and not unclear:
        # What denies one wording is no paraphrase of another, unless it has more to say.
        denied = (*known, claim.value, *claim.told_like)
        open_passages = [each for each in open_passages if unexplained(each.words, denied)]
    if claim.rivals and best is ABSENT:
        return _other_words_for_option(sentences, claim, known, scale, bool(open_passages))
    if claim.rivals:
        return best
    if open_passages:
        weighed = _by_meaning(open_passages, sentences, scale) if usable(scale) else None
        if weighed is None and len(unclear) < len(open_passages):
            return NEEDS_MODEL
        judged += unclear if weighed is None else weighed
    best = max(judged, key=STRENGTH.index, default=ABSENT)
    # The value is there although its words were read otherwise, as when it spans sentences.
    return HEDGED if best in (ABSENT, NO_FIGURE, SWAPPED) and occurs(claim.value, text) else best


def _is_completion(wordings: Sequence[Wording]) -> bool:
    return any(word.text in _COMPLETED for said in wordings for word in said.words)


def _says_done(sentence: Sentence) -> bool:
    """ "It's done" names nothing, and may tell of whatever its reader is waiting for."""
    clauses = groupby(sentence.words, lambda word: word.clause)
    stated = (list(words) for _, words in clauses)
    return any(
        _DONE.fullmatch(" ".join(word.text for word in words if word.kind != "mark"))
        and not any(word.moods & {"asked", "supposed", "future", "negated"} for word in words)
        for words in stated
    )


def _agrees(claim: Claim, passage: Sequence[Word]) -> bool:
    """An example of a claim cannot excuse a passage from the claim's own number and details."""
    value = wording(claim.value)
    if claim.number is not None and not any(number_sense(claim.number) in word.senses for word in passage):
        return False
    found = overlap(value, passage)
    return found.share < 0.5 or not swapped(value, passage, found)


def _passages(
    said: Wording, sentences: Sequence[Sentence]
) -> Iterator[tuple[Sequence[Word], Overlap, range]]:
    """Each sentence, and each run of sentences that hold more of the wording together than apart."""
    reach = len(read(said.text)) + 2
    run: list[tuple[Sequence[Word], Overlap]] = []
    for number, sentence in enumerate(sentences):
        found = overlap(said, sentence.words)
        yield sentence.words, found, range(number, number + 1)
        if not found.pairs or not found.missing or swapped(said, sentence.words, found):
            run = []
            continue
        run = [
            *run[1 - reach :],
            ([replace(w, clause=w.clause + 1000 * number) for w in sentence.words], found),
        ]
        if len(run) > 1:
            passage = [word for words, _ in run for word in words]
            joint = overlap(said, passage)
            if joint.share > max(0.6, *(part.share for _, part in run)):
                yield passage, joint, range(number + 1 - len(run), number + 1)


def _by_rules(
    said: Wording, passage: Sequence[Word], found: Overlap, known: tuple[str, ...]
) -> Judgment | None:
    """None leaves the passage to the models."""
    planned = any(word.text in english.MODALS for word in said.words)
    # A promise does not tell what has happened, but "you will get it free" tells a standing rule.
    happened = not planned and (said.event or any(word.text in ("was", "were") for word in said.words))
    unreal = frozenset() if said.advice else _UNREAL if happened else _UNREAL - {"future"}
    stated = [word for word in found.spare if substantial(word) and not word.moods & unreal]
    stated = [word for word in stated if "asked" not in word.moods or "urged" in word.moods]
    if not found.pairs and not stated:
        return ABSENT
    if any(_respelt(word, said) for word in found.spare) and not any(
        t.kind == "number" for t, _ in found.pairs
    ):
        return PARTLY
    if found.share >= 0.4 and (swapped(said, passage, found) or reversed_roles(said, passage, found)):
        return SWAPPED
    figures = [term for term in said.terms if term.kind in ("number", "code")]
    lacking = [term for term in figures if term in found.missing]
    if miscounted(said, passage, found):
        return NO_FIGURE
    if lacking and len(lacking) == len(figures):
        loose = all(term.stem in ("1", "2") for term in lacking) or len(said.terms) > 6
        return PARTLY if loose and found.share >= 0.6 and not objection(said, passage, found) else NO_FIGURE
    mood = objection(said, passage, found) if found.pairs else None
    gaps = [term for term in found.missing if weight(term) == 1]
    own = unexplained(stated, known)
    # "It did not pass" may say that it failed, and "not until it is signed" that it must be signed.
    recast = (
        mood is NOT_SO["negated"]
        or planned
        or not (happened or mood is NOT_SO["asked"] or found.share >= 0.5)
    )
    # "Not until Greg approves" supposes nothing: it is how "Greg has to approve" is often put.
    is_duty = any(a.text in _DUTIES and b.text == "to" for a, b in pairwise(said.words))
    if (
        mood is NOT_SO["supposed"]
        and (planned or is_duty)
        and any(w.text in ("until", "unless") for w in passage)
    ):
        return HEDGED
    if mood and mood.answer == "no" and not (recast and gaps and own):
        return mood if found.share >= 0.5 else ABSENT
    if found.share >= 0.6 and turned_round(said, passage, found):
        return mood or HEDGED
    if not gaps:
        # "The lift is being repaired" has all the nouns of "needs a lift".
        other = own and any(term.stem in ("need", "want") for term in found.missing)
        return mood or (PARTLY if other or scattered(said, passage, found) else REWORDED)
    if any(term.kind not in ("plain", "unit") for term in gaps):
        partial = found.share >= 0.55 or (said.label and found.share >= 0.3)
        return PARTLY if partial or (own and found.share >= 0.4) else ABSENT
    enough = found.share >= 0.6 if figures and not lacking else found.share >= 0.74
    if (
        enough
        and not (stated or any(is_verb(gap, said) for gap in gaps))
        and not any(stand_ins(gap, said, passage, found) for gap in gaps)
    ):
        return mood or (PARTLY if _loses_negation(said, passage) else REWORDED)
    # A paraphrase needs words of its own for those that it does not keep.
    done = any(word.text == "done" for word in passage) and found.pairs
    if not figures and found.share <= 0.5 and not (own or done):
        return ABSENT
    return None


def _respelt(word: Word, said: Wording) -> bool:
    """Whether a word may be one of the wording's figures: "BA12" for "BA 12", or "8" for "8pm"."""
    hours = {
        int(term.stem.partition(":")[0]) % 12
        for term in said.terms
        if term.kind == "number" and ":" in term.stem
    }
    joined = word.kind == "code" and any(a.text + b.text == word.text for a, b in pairwise(said.words))
    return joined or any(str(hour or 12) in word.senses for hour in hours)


def _by_meaning(passages: list[_Open], sentences: Sequence[Sentence], scale: Scale) -> list[Judgment] | None:
    """None where the inference model is needed and cannot be had."""
    ranked = [(each.found.share + similarity(spell(each.words), each.said.text), each) for each in passages]
    judged: list[Judgment] = []
    covered: set[tuple[str, int]] = set()
    for closeness, each in sorted(ranked, key=lambda pair: -pair[0]):
        # Few probes are as far off as an unrelated remark is, so the scale cannot be asked about those.
        unrelated = not each.found.pairs and closeness < _UNRELATED
        if unrelated or all((each.said.text, at) in covered for at in each.span):
            continue
        if inference.MODEL.problem():
            return None
        if len(judged) == _MOST_READINGS:
            return [*judged, PARTLY] if each.unclear or closeness > _CLOSE else judged
        around = range(max(each.span.start - 1, 0), min(each.span.stop + 1, len(sentences)))
        if _length(sentences, around) > _LONGEST_SETTING:
            around = each.span
        covered |= {(each.said.text, at) for at in around}
        judged.append(_weigh(each, " ".join(sentences[at].text for at in around), scale))
    return judged


def _length(sentences: Sequence[Sentence], span: range) -> int:
    return sum(len(sentences[at].words) for at in span)


def _weigh(passage: _Open, setting: str, scale: Scale) -> Judgment:
    said, words, found = passage.said, passage.words, passage.found
    mood = objection(said, words, found)
    evidence = retelling(said, words, found, setting)
    doubts = {
        "hedged": mood is not None and mood is not NOT_SO["negated"],
        "negated": mood is NOT_SO["negated"] or _loses_negation(said, words),
        "unclear": passage.unclear is not None,
    }
    (chance,) = scale.chances([replace(evidence, measures={**evidence.measures, **doubts})])
    answer = scale.answer(chance)
    if answer == "yes" and not _is_borne_out(evidence.measures):
        answer = "unsure"
    if answer == "unsure" or evidence.cut_short or (answer == "yes" and passage.unclear is HEDGED):
        return passage.unclear or PARTLY
    return REWORDED if answer == "yes" else ABSENT


def _is_borne_out(measures: Mapping[str, float]) -> bool:
    """Far from its probes the scale can be sure of anything, so a yes needs both models' own word too."""
    if measures["share"]:
        return measures["follows"] > 0
    return measures["follows"] > 0.5 and measures["whole"] > 0.45


def _other_words_for_option(
    sentences: Sequence[Sentence], claim: Claim, known: tuple[str, ...], scale: Scale | None, near: bool
) -> Judgment:
    """A message that names no option may still give one. The model cannot tell which, only rule it out."""
    said = wording(f"{claim.value} {claim.about or ''}")
    stated = [
        sentence.words
        for sentence in sentences
        if any(not word.moods & {"asked", "supposed"} for word in unexplained(sentence.words, known))
    ]
    if not (stated or near):
        return ABSENT
    if not usable(scale):
        return NEEDS_MODEL
    chances = [scale.chances([hints(said, words, overlap(said, words), known)])[0] for words in stated]
    return PARTLY if near or scale.answer(max(chances)) != "no" else ABSENT


def _loses_negation(said: Wording, passage: Sequence[Word]) -> bool:
    negative = [any("negated" in word.moods for word in words) for words in (said.words, passage)]
    return negative[0] and not negative[1]


def _by_figure(words: Sequence[Word], claim: Claim) -> Judgment:
    """A claim with a `number` is told by that number, when it counts the same thing."""
    if claim.number is None:
        return ABSENT
    value, sense = wording(claim.value), number_sense(claim.number)
    places = [at for at, word in enumerate(words) if sense in word.senses]
    if not places or swapped(value, words, overlap(value, words)):
        return ABSENT
    known = [term for term in (*value.terms, *wording(claim.about or "").terms) if sense not in term.senses]
    return max((_figure_at(at, words, known) for at in places), key=STRENGTH.index)


def _figure_at(at: int, words: Sequence[Word], known: list[Word]) -> Judgment:
    figure = words[at]
    counted = next((word for word in words[at + 1 : at + 2] if word.content), None)
    unstated = figure.moods & {"asked", "supposed", "negated"} and not {"urged", "asked"} <= figure.moods
    if unstated or (counted and counted.kind in ("unit", "month") and not counted.among(known)):
        return ABSENT
    clause = [word for word in words if word.clause == figure.clause]
    shared = [word for word in words if word.among(known) and weight(word) == 1]
    near = [word for word in words[max(at - 4, 0) : at + 5] if word in shared]
    if not near:
        return PARTLY if counted is None and figure.kind == "number" and len(clause) < 8 else ABSENT
    # "Six guests cannot get in" counts them. "Six guests are not affected" may not.
    unable = any(word.text in ("can", "could", "unable", "able") for word in clause)
    foreign = any(substantial(word) and not word.among(known) for word in clause)
    if not unable and any("negated" in word.moods and word.among(known) for word in clause):
        return PARTLY if foreign else ABSENT
    units = all(term.among(words) for term in known if term.kind == "unit" and weight(term) == 1)
    same_thing = units and (counted is None or counted.among(known) or len(near) > 1)
    related = len(shared) > 1 or not foreign or "negated" in clause[-1].moods
    return REWORDED if same_thing and related and not figure.moods & {"hedged", "asked"} else PARTLY
