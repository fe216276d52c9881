"""The language of `search` and `filter`, which is SCIM's."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.queries import NUMBER, Grammar, Scanner, Test, boolean

ORDER = "eq gt ge lt le"
SEARCH = f"{ORDER} sw pr"

_COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")},
    "sw": str.startswith,
    "ew": str.endswith,
    "co": operator.contains,
}


class Property(NamedTuple):
    read: Callable[[Any], Any]  # a value, or a list of which any may match
    operators: str = "eq"
    is_time: bool = False


def refuse(reason: str) -> ApiError:
    return ApiError("E0000031", message="Invalid search criteria.", causes=[reason])


def parse(
    text: str,
    find: Callable[[str], Property | None],
    *,
    any_case: bool = False,
    negation: bool = False,
    error: Callable[[str], ApiError] = refuse,
) -> Test[Any]:
    def term(scanner: Scanner) -> Test[Any]:
        name = scanner.need(r"([A-Za-z][\w.]*)", "a property")[1]
        word = scanner.need(r"([A-Za-z]{2})\b", "an operator")[1].lower()
        if (field := find(name)) is None:
            raise error(f"field is not valid: {name}")
        if word == "in" and negation:
            raise Gap("the operator `in`")
        if word not in field.operators.split():
            raise error(f"{name} does not support the operator {word}")
        if word == "pr":
            return lambda record: field.read(record) not in (None, "", [])
        wanted: Any = scanner.quoted('"')
        if wanted is None:
            literal = scanner.need(rf"(true|false|{NUMBER})", "a value in double quotes")[1]
            wanted = literal == "true" if literal.isalpha() else float(literal)
        if word in ("sw", "ew", "co") and (field.is_time or not isinstance(wanted, str)):
            raise error(f"{word} compares text")
        if field.is_time and (wanted := parse_iso(str(wanted))) is None:
            raise error(f"{name} is compared with a date")
        return _comparison(field, _COMPARE[word], wanted, any_case)

    scanner = Scanner(text, error)
    test = boolean(scanner, term, Grammar() if negation else Grammar(negation="(?!)"))
    scanner.end()
    return test


def _comparison(
    field: Property, compare: Callable[[Any, Any], bool], wanted: Any, any_case: bool
) -> Test[Any]:
    is_text = isinstance(wanted, str)
    wanted = wanted.lower() if is_text and any_case else wanted

    def holds(value: Any) -> bool:
        if isinstance(value, list):
            return any(map(holds, value))
        if isinstance(value, str):
            return is_text and compare(value.lower() if any_case else value, wanted)
        if isinstance(value, int | float) and not is_text:
            return compare(value // 1000, wanted // 1000) if field.is_time else compare(value, wanted)
        return compare is operator.ne

    return lambda record: holds(field.read(record))
