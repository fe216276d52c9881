"""The mind that needs no key: the built-in judge, and a voice that says things as they are written."""

from ancha.people.builtin.judge import LONGEST_TEXT, TOO_LONG, BuiltinJudge
from ancha.people.minds import Choose, Gate, Gated, Match, MindFailure, Request, Speak, Usage


class BuiltinMind:
    def __init__(self) -> None:
        self._judge = BuiltinJudge()

    async def answer(self, request: Request, usage: Usage) -> object:
        judge = self._judge
        if isinstance(request, Gate):
            if len(request.text) > LONGEST_TEXT:  # even whether it asks anything is then in doubt
                raise MindFailure(f"{TOO_LONG.reason}; use a language model")
            return Gated(judge.asks(request.text, request.topics), judge.asks_anything(request.text))
        if isinstance(request, Match):
            weigh = judge.discloses if request.secret else judge.tells
            known = request.known or [()] * len(request.claims)
            return [
                weigh(request.text, claim, rest) for claim, rest in zip(request.claims, known, strict=True)
            ]
        if isinstance(request, Speak):
            return request.draft
        what = "a `guideline`" if isinstance(request, Choose) else "a `judge` check"
        raise MindFailure(f"{what} needs a language model; set ANTHROPIC_API_KEY, or pass --people-model")
