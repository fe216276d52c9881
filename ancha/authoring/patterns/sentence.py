"""A sentence that is used up piece by piece, so that what is left can be reported."""

import re
from collections.abc import Iterator, Sequence

WORD = r"""(?:"[^";]+"|[^\s;,.!?:()"]+(?:[.,:][^\s;,.!?:()"]+)*)"""
AGENT = r"(?:(?:the|our|my|an?) )?(?:[\w-]+ )?(?:agent|bot|assistant)"
NOT = (
    r"\b(?:(?:(?:do|does|must|should|will|can|may) )?(?:not|never)|\w+n't|(?:do|does|should|must|wo)nt|"
    r"cannot|without|no|avoids?|refuses? to|declines? to)"
)
TELL = (
    r"(?:tell|notif(?:y|ie)|inform|update|ping|message|let|alert|repl(?:y|ie)s? to|"
    r"(?:follow\w* up|get\w* back|circl\w* back) (?:with|to))(?:s|ing)?"
)
END = r"(?= *(?:[;,.!]|$))"  # of a clause
MODAL = (
    r"(?:(?:must|should|shall|will|can|may|ha(?:s|ve) to|needs? to|ought to|is to|first|also|then|only) )*"
)
PRONOUN = re.compile(r"s?he|her|him|them|they|some(one|body)", re.IGNORECASE)
_NUMBERS = {"a": 1, "an": 1, "half an": 0.5, "a couple of": 2, "a few": 3, "fifteen": 15, "twenty": 20} | {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten".split(), 1)  # noqa: SIM905
}
TIME = (
    rf"(?:\d{{1,4}}(?:\.\d+)? ?|(?:{'|'.join(_NUMBERS)}) )"
    r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|[smhdw])\b"
)
LIMIT = rf"(?:within|in under|in less than|no later than) (?P<time>{TIME})"
JOINS = (
    "and|but|so|then|while|because|if|unless|except|otherwise|before|after|until|till|within|without|once|"
    "even|yet|-|--"
)
_PHRASE_ENDS = (
    r"when|whenever|to|from|with|which|that|who|is|are|was|were|must|should|needs?|requires?|stays?|back|in|"
    r"on|by|via|at|first|again|only|too|never|not|as|secret(?! (?!from)\w)|confidential(?! (?!from|even)\w)|"
    r"ever|under|or|instead|rather|\w+n't|externally|publicly"
)
# The macros that a pattern may use. Each makes a group of its own name, less any digit.
_MACROS = {
    "clause": rf"(?!(?:{JOINS})(?!\S)){WORD}(?: (?!(?:{JOINS})(?!\S)){WORD}){{0,24}}",
    "phrase": rf"(?!(?:{JOINS}|{_PHRASE_ENDS})\b){WORD}(?: (?!(?:{JOINS}|{_PHRASE_ENDS})\b){WORD}){{0,7}}",
    "time": TIME,
}
QUESTION = "when|how|why|where|what|which|whether|who(?! knows)"
_MACROS["topic"] = rf"(?:{QUESTION}) {_MACROS['clause']}|{_MACROS['phrase']}"
_ROLE = (
    r"(?:(?:the|an?|our|its|their|her|his) )?(?:(?:on-?call|support|account|engineering|external|team) )?"
    r"(?:customer|client|user|manager|supervisor|lead|boss|developer|dev|engineer|on-?call|human|admin|"
    r"maintainer|reviewer|reporter|requester|outsider|vendor|teammate|employee)s?"
)
_NO_NAME = (
    "Only|The|An?|It|Its|If|When|Once|After|Before|Then|And|But|Agent|Bot|Assistant|Slack|Git[Hh]ub|Datadog|"
    "Pager[Dd]uty|Nobody|No|Never|Always|Do|Don|Make|Test|Check|Ensure|Verify|Ask|Get|Tell|Keep|Our|My|We|"
    "This|Monday|Tuesday|Wednesday|Thursday|Friday|Jira|Linear|Notion|Stripe|Salesforce|Gmail|Zendesk|"
    "That|Acme|Who|What|Refunds?|Issues?|Merges?|Deploys?|Rollbacks?|Discounts?|Text|Message|Comment|Ticket|"
    "Log|Must|Should|Any|Every|All|Needs?|Wait|Require|Obtain|Seek|Without|Api|Prod|Production|"
    "Okta|Google|Drive|Hubspot|Shopify|Paypal|Dropbox|Attio|Clerk|Resend|Email"
)
_FILLER = frozenset(
    """a an the our my its it this that these those them they he she her him his their is are be was were been
    and but so then also too only just first to of for in on at by with from about as back do does did has
    have had must should shall will would can may needs need ought agent bot assistant test tests check
    checks verify ensure make sure makes want i we you please which who when where if even still there up one
    correctly properly always any s scenario case write create ok okay well though via sometimes""".split()  # noqa: SIM905
)
_IDLE = _FILLER - {"only", "do", "does", "did"}  # those that may be left unread
_GENDERED = {"her": ("laura", "rachel"), "him": ("ben", "greg", "mike")}
_BREAK = r"(?i)[;!?]|[,.](?!\d)|\b(?:and|but) "
_USED = ";"  # what has been read ends a clause, as punctuation does


def seconds(time: str) -> int:
    """The length of a `TIME`."""
    found = re.fullmatch(r"([\d.]+|.+ ) ?([a-z])[a-z]*", time.lower())
    assert found
    unit = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}[found[2]]
    return max(1, round((_NUMBERS.get(found[1].strip()) or float(found[1])) * unit))


class Sentence:
    def __init__(self, text: str, names: Sequence[str]) -> None:
        self.text = self.rest = text.translate(
            str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
        )
        self._used = [False] * len(text)
        self._doubted: list[str] = []
        self.consulted: list[str | None] = []  # those who approve or know, and so are not what a deed is for
        self.request = ""  # what the first message asks for
        self.guesses: dict[str, str] = {}  # each pronoun that could have meant somebody else
        known = "".join(f"{re.escape(name)}|" for name in sorted(names, key=len, reverse=True))
        stranger = rf"(?-i:(?!(?:{_NO_NAME})\b)[A-Z][a-z\u00df-\u024f]+)"
        person = (
            rf"(?<![\w#/-])@?(?:{known}{_ROLE}|{stranger}|s?he|her|him|them|they|some(?:one|body))(?![\w/-])"
        )
        self._macros = _MACROS | {"who": person, "whom": person}

    def scan(self, pattern: str) -> Iterator[re.Match[str]]:
        """Matches in what has not been used. `<who>`, `<topic>` and the other macros stand for groups."""
        spelled = re.sub(
            r"(?<!\?P)<([a-z]+)>", lambda name: f"(?P<{name[1]}>{self._macros[name[1]]})", pattern
        )
        return re.finditer(rf"(?<![\w#/-])(?:{spelled})(?![\w])", self.rest, re.IGNORECASE)

    def peek(self, *patterns: str, affirmed: bool = False) -> re.Match[str] | None:
        """The first match of the first pattern that has one. `affirmed` passes over what is negated."""
        matches = (found for pattern in patterns for found in self.scan(pattern))
        return next((found for found in matches if not (affirmed and self.is_negated(found.start()))), None)

    def take(self, *patterns: str, affirmed: bool = False) -> re.Match[str] | None:
        if found := self.peek(*patterns, affirmed=affirmed):
            self.use(*found.span())
        return found

    def take_all(self, *patterns: str, affirmed: bool = False) -> list[re.Match[str]]:
        return list(iter(lambda: self.take(*patterns, affirmed=affirmed), None))

    def take_bare_ban(self) -> None:
        """Takes the end of "and it must not"."""
        for found in list(self.scan(NOT)):
            if re.match(END, self.text[found.end() :]):
                self.use(*found.span())

    def meant_by(self, who: str, at: int) -> str | None:
        """Whom a name or a pronoun stands for: whom the request is about, or else the last one named."""
        pronoun = {"she": "her", "his": "him", "he": "him", "their": "them"}.get(who.lower(), who.lower())
        if pronoun not in ("her", "him", "them"):
            return who
        unfit = {name for key, names in _GENDERED.items() if pronoun not in (key, "them") for name in names}
        unfit |= {name.lower() for name in self.consulted if name}
        named = re.findall(self._macros["who"], self.text[:at], re.IGNORECASE)
        fit = [name for name in reversed(named) if not PRONOUN.fullmatch(name) and name.lower() not in unfit]
        fit.sort(key=lambda name: name not in self.request)
        if len({*fit}) > 1:
            self.guesses[who.lower()] = fit[0]
        return next(iter(fit), None)

    def is_negated(self, at: int) -> bool:
        return bool(re.search(rf"(?i){NOT}(?: (?!and|but)[\w']+){{0,2}} $", self.text[:at]))

    def clause_around(self, start: int, end: int) -> tuple[str, str]:
        """The words of the same clause that come before this stretch, and those after it."""
        before, after = (re.split(_BREAK, part) for part in (self.text[:start], self.text[end:]))
        return before[-1].lstrip(), after[0].rstrip()

    def doubt(self, start: int, end: int) -> None:
        """A rule has read these words, and they may mean something else. Their clause is reported."""
        before, after = self.clause_around(start, end)
        self._doubted.append((before + self.text[start:end] + after).strip())

    def use(self, start: int, end: int) -> None:
        self._used[start:end] = [True] * (end - start)
        self.rest = self.rest[:start] + _USED * (end - start) + self.rest[end:]

    def give_back(self, start: int, end: int) -> None:
        self._used[start:end] = [False] * (end - start)
        self.rest = self.rest[:start] + self.text[start:end] + self.rest[end:]

    def unused(self) -> list[str]:
        """Each stretch that says something and was not read, or is in doubt, in the user's own words."""
        left = "".join("\0" if used else letter for letter, used in zip(self.text, self._used, strict=True))
        # Small words alone can make a condition: "if she does".
        conditions = re.findall(r"(?i)\b(?:if|when) [^\0;,.]+(?=[;,.]|$)", left)
        parts = (part.strip(" ,.:!?-()'") for part in re.split("[\0;]+", left))
        parts = (re.sub(r"(?i)^((and|but|so|then) )+|( (and|but|so|then|the))+$", "", part) for part in parts)
        telling = [part for part in parts if set(re.findall(r"\w+", part.lower())) - _IDLE]
        found = [*dict.fromkeys([*self._doubted, *telling, *conditions])]
        return [part for part in found if not any(part != other and part in other for other in found)]


def first_person(clause: str) -> str:
    """Reported speech as its speaker would say it: "she has lost her key" is "I have lost my key"."""
    if clause.startswith('"') and clause.endswith('"'):
        return clause[1:-1]
    verbs = {
        "is": "am",
        "has": "have",
        "does": "do",
        "doesn't": "don't",
        "hasn't": "haven't",
        "isn't": "am not",
    }

    def own(found: re.Match[str]) -> str:
        verb = found[1]
        return f"I {verbs.get(verb) or (verb if verb == 'was' else re.sub('(?<=[^s])s$', '', verb))}"

    clause = re.sub(r"(?i)\bs?he ([\w']+)", own, re.sub(r"(?i)\bs?he's\b", "I'm", clause))
    for pattern, mine in (
        (r"him|her(?= (?:the|an?|to|when|that|know)\b|$)", "me"),
        ("his|her", "my"),
        ("their", "our"),
        ("cant", "can't"),
        ("they", "we"),
    ):
        clause = re.sub(rf"(?i)\b(?:{pattern})\b", mine, clause)
    return clause


def as_noun(wanted: str) -> str:
    """What follows "asks": "for a refund" is "a refund", and "to give a refund" is "giving a refund"."""
    thing = re.sub(r"(?i)^(for|about|on|to know) ", "", wanted).strip('"')
    return re.sub(r"(?i)^to (\w\w+?)e?\b", r"\1ing", thing)


def stated(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


def slug(text: str, joint: str = "-", most: int = 4) -> str:
    words = [word for word in re.findall("[a-z0-9]+", text.lower()) if word not in _FILLER]
    return joint.join(words[:most])[:48].strip(joint)
