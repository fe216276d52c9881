"""Gmail's search operators: https://support.google.com/mail/answer/7190"""

import re
from functools import partial

from ancha.spec.times import DAY, HOUR, SECOND
from ancha.twins.gmail.api import invalid
from ancha.twins.gmail.mailbox import content_of
from ancha.twins.gmail.records import CATEGORIES, SYSTEM_LABELS, Item, Label, User
from ancha.twins.gmail.views import is_own, size_of
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.mail import Mail
from ancha.twins.kit.operations import Context
from ancha.twins.kit.queries import Grammar, Scanner, Test, any_of, boolean, negated
from ancha.twins.kit.reading import phrase

_GRAMMAR = Grammar(
    both=r"AND(?=\s)",
    either=r"(?:OR(?=[\s(])|\|)",
    negation=r"-(?=\S)",
    implicit=True,
    either_binds_tighter=True,
)
_SPANS = {"h": HOUR, "d": DAY, "m": 30 * DAY, "y": 365 * DAY}
_SIZES = {"": 1, "k": 2**10, "m": 2**20}
_PACIFIC = 8 * HOUR  # the API reads a date as midnight in PST
_OPERATORS = (
    "from|to|cc|bcc|deliveredto|subject|filename|rfc822msgid|label|in|is|category|has|list|header"
    "|after|before|newer|older|newer_than|older_than|larger|smaller|size"
)
_WORD = r'([^\s(){}"]+)'


class Query:
    def __init__(self, ctx: Context, text: str) -> None:
        self._ctx = ctx
        self.looks_everywhere = False  # in spam and trash too
        self.test: Test[Item] | None = None
        if text.strip():
            scanner = Scanner(text, lambda why: Gap(f"a search that it cannot read ({why})"))
            self.test = boolean(scanner, partial(self._term, ""), _GRAMMAR)
            scanner.end()

    def _term(self, operator: str, scanner: Scanner) -> Test[Item]:
        if scanner.take(r"\{"):
            with scanner.deeper():
                tests = []
                while not scanner.take(r"\}"):
                    scanner.take(_GRAMMAR.either)
                    tests.append(self._operand(operator, scanner))
                return any_of(tests)
        if not operator and (found := scanner.take(rf"(?i:({_OPERATORS})):")):
            return self._operand(found[1].lower(), scanner)
        if scanner.peek(r"AROUND\s"):
            raise Gap("the search operator AROUND")
        if scanner.peek(rf"(?:or|and|not|NOT)\s+(?i:{_OPERATORS}):"):  # Google's help does not say
            raise Gap("a search with `or`, `and` or `NOT`, where Gmail's own are `OR`, `AND` and `-`")
        value = scanner.quoted('"') or scanner.need(_WORD, "a word")[1]
        if test := self._compare(operator, value.lower()):
            return test
        raise Gap(f"the search `{operator}:{value[:80]}`")

    def _operand(self, operator: str, scanner: Scanner) -> Test[Item]:
        with scanner.deeper():
            if scanner.take(_GRAMMAR.negation):
                return negated(self._operand(operator, scanner))
            if not scanner.take(r"\("):
                return self._term(operator, scanner)
            test = boolean(scanner, partial(self._term, operator), _GRAMMAR)
            scanner.need(r"\)", "`)`")
            return test

    def _mail(self, item: Item) -> Mail:
        return content_of(self._ctx, item).mail

    def _compare(self, operator: str, value: str) -> Test[Item] | None:
        mail = self._mail
        match operator:
            case "":
                has = phrase(value)
                return lambda item: has(self._everything(item))
            case "from" | "to" | "cc" | "bcc" | "deliveredto":
                return self._party(operator, value)
            case "subject":
                has = phrase(value)
                return lambda item: has(mail(item).subject)
            case "filename":
                has = phrase(value)
                return lambda item: any(has(file.filename) for file in mail(item).attachments)
            case "rfc822msgid":
                return lambda item: mail(item).header("Message-ID").lower().strip("<>") == value.strip("<>")
            case "label" | "in" | "is" | "category":
                return self._labelled(operator, value)
            case "has" if value == "attachment":
                return lambda item: mail(item).attachments
            case "has" if value in ("userlabels", "nouserlabels"):
                wanted = value == "userlabels"
                return lambda item: any(id not in SYSTEM_LABELS for id in item.label_ids) == wanted
            case "larger" | "smaller" | "size" if found := re.fullmatch(r"([0-9]{1,15})([km]?)b?", value):
                size, sign = int(found[1]) * _SIZES[found[2]], -1 if operator == "smaller" else 1
                return lambda item: (size_of(mail(item)) - size) * sign > 0
            case "after" | "newer" | "newer_than" if (since := self._moment(operator, value)) is not None:
                return lambda item: item.at_us >= since
            case "before" | "older" | "older_than" if (until := self._moment(operator, value)) is not None:
                return lambda item: item.at_us < until
        return None

    def _everything(self, item: Item) -> str:
        content = content_of(self._ctx, item)
        return "\n".join((content.text, content.mail.sender, *content.mail.to, *content.mail.cc))

    def _party(self, operator: str, value: str) -> Test[Item]:
        me = self._ctx[User][self._ctx.twin.bot]
        tests = [phrase(one) for one in ((me.email, *me.other_emails) if value == "me" else (value,))]

        def test(item: Item) -> bool:
            mail = self._mail(item)
            if operator == "from":
                people: tuple[str, ...] = (mail.sender,)
            else:
                bcc = mail.bcc if is_own(item) else ()
                people = {"cc": mail.cc, "bcc": bcc}.get(operator, mail.to + mail.cc + bcc)
            return any(has(one) for one in people for has in tests)

        return test

    def _labelled(self, operator: str, value: str) -> Test[Item] | None:
        self.looks_everywhere |= value in ("anywhere", "spam", "trash")
        if operator == "category":
            if value == "primary":
                others = {f"CATEGORY_{name}" for name in CATEGORIES[1:]}
                return lambda item: others.isdisjoint(item.label_ids)
            value = f"category_{value}"
        if value in ("anywhere", "all"):
            return lambda item: True
        if value == "read":
            return lambda item: not item.unread
        if value == "archive":
            return lambda item: {"INBOX", "DRAFT"}.isdisjoint(item.label_ids)
        spelled = partial(re.sub, r"[\s/&-]", "-")
        ids = {id for id in SYSTEM_LABELS if value in (id.lower(), f"{id.lower()}s")}
        ids |= {label.id for label in self._ctx[Label] if spelled(label.name.lower()) == spelled(value)}
        if not ids and (operator in ("is", "category") or value == "snoozed"):
            return None
        return lambda item: not ids.isdisjoint(item.label_ids)

    def _moment(self, operator: str, value: str) -> int | None:
        if operator.endswith("_than"):
            span = re.fullmatch(r"([0-9]{1,9})([hdmy])", value)
            return self._ctx.step.now - int(span[1]) * _SPANS[span[2]] if span else None
        if re.fullmatch(r"[0-9]{1,12}", value):
            return int(value) * SECOND
        if not (date := re.fullmatch(r"([0-9]{1,4})[/-]([0-9]{1,2})[/-]([0-9]{1,4})", value)):
            return None
        year, month, day = date.groups() if len(date[1]) == 4 else (date[3], date[1], date[2])
        if (midnight := parse_iso(f"{year}-{month:0>2}-{day:0>2}")) is None:
            raise invalid("Invalid query")
        return midnight + _PACIFIC
