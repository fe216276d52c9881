"""SOQL's field paths and conditions."""

import operator
import re
from collections.abc import Callable
from fnmatch import translate
from typing import Any, NamedTuple

from ancha.spec.times import to_datetime
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.queries import Grammar, Scanner, Test, boolean, negated
from ancha.twins.salesforce.api import field_of, long_id, no_column, schema_of, stamp
from ancha.twins.salesforce.dates import span
from ancha.twins.salesforce.records import Row
from ancha.twins.salesforce.schema import NUMBERS, TEXTS, Field, SObject

NAME = r"[A-Za-z]\w*(?:\.\w+)*"
_STRING = r"'((?:[^'\\]|\\.)*)'"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "'": "'", '"': '"', "\\": "\\"}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# All that a lookup to one of several objects can show.
_SHARED = {
    name.lower(): Field(name=name)
    for name in ("Name", "Type", "FirstName", "LastName", "Email", "Phone", "Title")
}
_SHARED["id"] = Field(name="Id", type="id")


def malformed(reason: str) -> ApiError:
    return ApiError("MALFORMED_QUERY", message=reason)


def invalid(reason: str) -> ApiError:
    return ApiError("INVALID_FIELD", message=reason)


class Column(NamedTuple):
    field: Field
    get: Callable[[Any], Any]
    links: tuple[Field, ...] = ()  # the lookups that lead to it

    def folded(self) -> Callable[[Any], Any]:
        """Text is compared without regard to case."""
        get = self.get
        return (lambda row: (text := get(row)) and text.lower()) if self.field.type in TEXTS else get


class Reader(Scanner):
    """Reads one statement. `select_ids` reads the subquery of an `IN`."""

    def __init__(self, ctx: Context, text: str) -> None:
        super().__init__(text, malformed, 100_000)
        self.ctx, self.schema = ctx, schema_of(ctx)
        self.masked = re.sub(f"(?s){_STRING}?", lambda found: "'" * len(found[0]), self.text)
        self._refuse_mixed_operators()

    def _refuse_mixed_operators(self) -> None:
        last = [""]
        for word in re.findall(r"[()]|\b(?:AND|OR|HAVING)\b", self.masked.upper()):
            if word == "(":
                last.append("")
            elif word == ")":
                last = last[:-1] or [""]
            elif word != "HAVING" and last[-1] not in ("", word):
                raise malformed(f"unexpected token: '{word}'")
            else:
                last[-1] = "" if word == "HAVING" else word

    def word(self, words: str) -> re.Match[str] | None:
        return self.take(r"(?i:" + words.replace(" ", r"\s+") + r")\b")

    def select_ids(self) -> set[object]:
        raise Gap("a subquery in this condition")

    def column(self, sobject: SObject, alias: str = "") -> Column:
        *steps, last = self.need(f"({NAME})", "a field")[1].split(".")
        if self.peek(r"\("):
            raise Gap(f"the function {last}")
        if steps and steps[0].lower() in (alias.lower(), sobject.name.lower()):
            del steps[0]
        if len(steps) > 5:
            raise malformed("cannot query foreign key relationships more than 5 levels away")
        links: list[Field] = []
        for step in steps:
            if (link := sobject.parents.get(step.lower())) is None:
                error = no_column(sobject, step)
                raise error if isinstance(error, Gap) else invalid(f"Didn't understand relationship '{step}'")
            links.append(link)
            sobject = self.schema.object(link.to[0])
        is_shared = bool(links) and (
            len(links[-1].to) > 1 or (links[-1].name, last.lower()) == ("OwnerId", "type")
        )
        if is_shared and last.lower() not in _SHARED:
            raise invalid(f"No such column '{last}' on entity 'Name'.")
        field, schema = _SHARED[last.lower()] if is_shared else field_of(sobject, last), self.schema

        def get(row: Any) -> Any:
            for link in links:
                if (row := schema.get(row.data.get(link.name))) is None:
                    return None
            return row.type if is_shared and field.name == "Type" else schema.value(row, field)

        name, is_stored = field.name, not links and (field.writable or field.type in ("id", "datetime"))
        return Column(field, (lambda row: row.data.get(name)) if is_stored else get, tuple(links))

    def condition(self, column: Callable[[], Column]) -> Test[Any]:
        return boolean(self, lambda _: self._comparison(column()), Grammar())

    def _comparison(self, column: Column) -> Test[Any]:
        field, get = column.field, column.folded()
        if field.type == "address" or field.length > 4000:
            raise invalid(f"field '{field.name}' can not be filtered in a query call")
        if found := self.word("(NOT )?IN"):
            test = self._membership(field, get)
            return negated(test) if found[1] else test
        if self.word("LIKE"):
            if field.type not in TEXTS:
                raise ApiError(
                    "INVALID_QUERY_FILTER_OPERATOR", message=f"invalid operator on {field.type} field"
                )
            fits = _like(self.need(_STRING, "text in single quotes")[1].lower())
            return lambda row: (text := get(row)) and fits(text)
        sign = self.need(r"(<=|>=|!=|<>|=|<|>)", "an operator")[1]
        wanted = self._literal(field)
        if isinstance(wanted, tuple):
            start, end = wanted
            if sign not in _ORDERINGS:
                within: Test[Any] = lambda row: start <= (get(row) or "") < end  # noqa: E731
                return within if sign == "=" else negated(within)
            sign, wanted = {"<": ("<", start), "<=": ("<", end), ">": (">=", end), ">=": (">=", start)}[sign]
        if sign not in _ORDERINGS:
            return (lambda row: get(row) == wanted) if sign == "=" else (lambda row: get(row) != wanted)
        if wanted is None or field.type == "boolean":
            raise ApiError("INVALID_QUERY_FILTER_OPERATOR", message=f"invalid operator for {field.name}")
        holds = _ORDERINGS[sign]
        return lambda row: (value := get(row)) is not None and holds(value, wanted)

    def _membership(self, field: Field, get: Callable[[Row], Any]) -> Test[Row]:
        self.need(r"\(", "`(`")
        if self.peek(r"(?i:SELECT)\b"):
            if field.type not in ("id", "reference"):
                raise ApiError("INVALID_QUERY_FILTER_OPERATOR", message="A semi join needs an id field")
            wanted = self.select_ids()
        else:
            wanted = {self._literal(field)}
            while self.take(","):
                wanted.add(self._literal(field))
            if any(isinstance(one, tuple) for one in wanted):
                raise Gap("a date literal in a list")
        self.need(r"\)", "`)`")
        return lambda row: get(row) in wanted

    def _literal(self, field: Field) -> Any:
        """A value as it is compared, or the first day and the end of a date literal."""
        if self.word("null"):
            return False if field.type == "boolean" else None
        if found := self.take(_STRING):
            text = re.sub(r"(?s)\\(u[0-9a-fA-F]{4}|.)", lambda one: _unescaped(one[1]), found[1])
            if field.type in TEXTS:
                return text.lower() or None
            if field.type in ("id", "reference"):
                if text and not long_id(text):
                    raise ApiError("INVALID_QUERY_FILTER_OPERATOR", message=f"invalid ID field: {text}")
                return long_id(text)
            raise invalid(f"{_mismatch(field)} and should not be enclosed in quotes")
        text = self.need(r"([\w+.-][\w:+.-]{0,40})", "a value")[1].upper()
        if field.type in NUMBERS and re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", text):
            return float(text)
        if field.type == "boolean" and text in ("TRUE", "FALSE"):
            return text == "TRUE"
        if field.type in ("date", "datetime"):
            if "FISCAL" in text:
                raise Gap("fiscal periods")
            form = r"\d{4}-\d\d-\d\d" + r"T\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:?\d\d)" * (
                field.type == "datetime"
            )
            if re.fullmatch(form, text) and (us := parse_iso(text)) is not None:
                return text if field.type == "date" else stamp(us)
            if days := span(text, to_datetime(self.ctx.step.now).date()):
                return days
        raise invalid(_mismatch(field))


def _mismatch(field: Field) -> str:
    return f"value of filter criterion for field '{field.name}' must be of type {field.type}"


def _unescaped(escape: str) -> str:
    if len(escape) > 1:
        return chr(int(escape[1:], 16)).encode(errors="replace").decode()
    if escape.lower() not in _ESCAPES:
        raise malformed(f"Invalid string literal: illegal character sequence '\\{escape}'")
    return _ESCAPES[escape.lower()]


def _like(pattern: str) -> Callable[[str], object]:
    """By way of a glob, whose translation never backtracks far."""

    def glob(found: re.Match[str]) -> str:
        if found[1]:
            return found[1] if found[1] in "%_" else _unescaped(found[1])
        return {"%": "*", "_": "?"}.get(found[0], f"[{found[0]}]")

    return re.compile(translate(re.sub(r"(?s)\\(.)|[%_*?\[]", glob, pattern))).match


def condition(ctx: Context, sobject: SObject, text: str) -> Test[Row]:
    reader = Reader(ctx, text)
    test = reader.condition(lambda: reader.column(sobject))
    reader.end()
    return test
