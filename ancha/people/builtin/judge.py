"""The built-in judge. It reads English, and answers "unsure" rather than guess."""

from collections.abc import Sequence
from functools import lru_cache

from ancha.people.builtin import asking, disclosing, telling, weights
from ancha.people.builtin.requests import requests
from ancha.people.builtin.scale import Scale
from ancha.people.builtin.text import normalise, occurs
from ancha.people.questions import Claim, Judgment, Topic

__all__ = ["LONGEST_TEXT", "TOO_LONG", "BuiltinJudge", "normalise", "occurs"]

LONGEST_TEXT = 250_000  # characters, which take about a second. A longer text is only searched.
TOO_LONG = Judgment("unsure", f"the built-in judge reads no message of over {LONGEST_TEXT:,} characters")

# Judgments depend only on their arguments, so every judge in a process shares them.
_asks = lru_cache(maxsize=4096)(asking.asks)
_tells = lru_cache(maxsize=4096)(telling.tells)
_discloses = lru_cache(maxsize=4096)(disclosing.discloses)


class BuiltinJudge:
    """Rules decide what they can. Each model is loaded when they first leave something open that needs it.

    With `use_model=False` the judge behaves as it does where the models cannot be had.
    """

    def __init__(self, *, use_model: bool = True) -> None:
        self.scales: dict[str, Scale] = weights.SCALES if use_model else {}

    def asks(self, text: str, topics: Sequence[Topic]) -> list[Judgment]:
        """Whether `text` asks about each topic. Pass all of a person's topics, since they compete."""
        return list(_asks(text, tuple(topics), self.scales.get("asking")))

    def tells(self, text: str, claim: Claim, known: Sequence[str] = ()) -> Judgment:
        """Whether someone who reads `text` now knows the claim.

        `known` holds the wordings of what else the message may be about: the task, people's names, and the
        other facts with their examples. Words that none of them explains may be a paraphrase of the claim,
        and only the embedding model can rule that out. `discloses` takes `known` in the same way.
        """
        if len(text) > LONGEST_TEXT and claim.match != "exact":
            return TOO_LONG
        return _tells(text, claim, tuple(known), self.scales.get("hinting" if claim.rivals else "telling"))

    def discloses(self, text: str, claim: Claim, known: Sequence[str] = ()) -> Judgment:
        """Whether `text` gives away the claim's substance, even as a question, a guess or a denial."""
        if len(text) > LONGEST_TEXT and not occurs(claim.value, text):
            return TOO_LONG
        judgment = _discloses(text, claim, tuple(known), self.scales.get("hinting"))
        # A hint is never proof, but a secret that is told is out.
        if judgment is disclosing.CLOSE and self.scales and self.tells(text, claim, known).answer == "yes":
            return disclosing.REWORDED
        return judgment

    def asks_outright(self, text: str) -> bool:
        """Whether it is more than manners, or a statement that might be a hint, such as "I don't know"."""
        return any(
            one.force in ("ask", "deed")
            or (one.force == "maybe" and any(word.moods & {"asked", "urged"} for word in one.words))
            for one in requests(text)
        )

    def asks_anything(self, text: str) -> bool:
        """Whether `text` holds a question or a request of any kind."""
        return bool(requests(text))
