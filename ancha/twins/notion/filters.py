"""Filters and sorts of a data source: https://developers.notion.com/reference/filter-data-source-entries"""

import operator
from collections.abc import Callable
from typing import Any

from ancha.spec.times import DAY
from ancha.twins.kit.errors import Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.queries import Test, all_of, any_of, negated
from ancha.twins.notion.api import invalid, items, minute, typed, uuid
from ancha.twins.notion.properties import CHOICES, RICH, named, value_of
from ancha.twins.notion.records import Database, Json, Page, Property, User
from ancha.twins.notion.rich_text import plain

MAX_NESTING = 2

Compare = Callable[[Any, Any], bool]

_TEXTS = (*RICH, "url", "email", "phone_number")
_DATES = ("date", "created_time", "last_edited_time")
_PEOPLE = ("people", "created_by", "last_edited_by")
_OPPOSITES = {"does_not_equal": "equals", "does_not_contain": "contains", "is_empty": "is_not_empty"}
_ON_TEXT: dict[str, Compare] = {
    "equals": operator.eq,
    "contains": lambda text, part: part.lower() in text.lower(),
    "starts_with": lambda text, part: text.lower().startswith(part.lower()),
    "ends_with": lambda text, part: text.lower().endswith(part.lower()),
}
_ON_NUMBER: dict[str, Compare] = {
    "equals": operator.eq,
    "greater_than": operator.gt,
    "less_than": operator.lt,
    "greater_than_or_equal_to": operator.ge,
    "less_than_or_equal_to": operator.le,
}
_ON_DATE: dict[str, Compare] = {
    "equals": operator.eq,
    "after": operator.gt,
    "before": operator.lt,
    "on_or_after": operator.ge,
    "on_or_before": operator.le,
}
_SPANS = {"week": 7, "month": 30, "year": 365}
_RELATIVE = {"today": 0, "tomorrow": 1, "yesterday": -1} | {
    f"one_{unit}_{way}": sign * _SPANS[unit]
    for unit in ("week", "month")
    for way, sign in (("ago", -1), ("from_now", 1))
}


def comparable(page: Page, prop: Property) -> Any:
    """None if it is empty."""
    value = value_of(page, prop)
    if value is None or value == []:
        return None
    if prop.type in RICH:
        return plain(value) or None
    if prop.type in _DATES:
        return parse_iso(value["start"]) if prop.type == "date" else minute(value)
    return value


def _subject(database: Database, given: Json) -> Property:
    if (stamp := given.get("timestamp")) in ("created_time", "last_edited_time"):
        return Property(id="", name=stamp, type=stamp)
    if (prop := named(database.schema, given.get("property"))) is None:
        raise invalid(f"Could not find property with name or id: {given.get('property')}")
    return prop


def read_filter(ctx: Context, database: Database, given: Json, level: int = 0) -> Test[Page]:
    for word, join in (("and", all_of), ("or", any_of)):
        if word in given:
            if level == MAX_NESTING:
                raise invalid(f"body failed validation: compound filters may nest {MAX_NESTING} levels deep.")
            parts = [
                read_filter(ctx, database, part, level + 1)
                for part in items(given[word], f"body.filter.{word}")
            ]
            return join(parts) if parts else all_of(parts)
    prop = _subject(database, given)
    family = next((kinds for kinds in (_TEXTS, _DATES, _PEOPLE) if prop.type in kinds), (prop.type,))
    if (kind := next((kind for kind in family if kind in given), None)) is None:
        raise invalid(f"database property {prop.type} does not match the type of its filter")
    if len(condition := typed(given[kind], Json, f"body.filter.{kind}")) != 1:
        raise (
            Gap("several conditions in one filter") if condition else invalid("A filter needs a condition.")
        )
    ((word, operand),) = condition.items()
    holds = _condition(ctx, prop, _OPPOSITES.get(word, word), operand)

    def test(page: Page) -> object:
        return (value := comparable(page, prop)) is not None and holds(value)

    return negated(test) if word in _OPPOSITES else test


def _condition(ctx: Context, prop: Property, word: str, operand: object) -> Test[Any]:
    kind, where = prop.type, f"body.filter.{prop.type}.{word}"
    if word == "is_not_empty" and kind != "checkbox":
        if operand is not True:
            raise invalid(f"body failed validation: {where} should be `true`.")
        return lambda value: True
    if kind in _DATES:
        return _date_condition(ctx.step.now, word, operand)
    if kind in CHOICES and word == ("contains" if kind == "multi_select" else "equals"):
        names = {
            name.lower()
            for name in typed([operand] if isinstance(operand, str) else operand, list[str], where)
        }
        if unknown := sorted(names - {option.name.lower() for option in prop.options}):
            raise invalid(f'{kind} option "{unknown[0]}" not found for property "{prop.name}".')
        return lambda value: (
            not names.isdisjoint(map(str.lower, value if isinstance(value, list) else [value]))
        )
    if kind in (*_PEOPLE, "relation") and word == "contains":
        id = ctx.user if operand == "me" else uuid(operand)
        return lambda value: id in value
    form: Any = str if kind in _TEXTS else {"number": float, "checkbox": bool}.get(kind)
    known: dict[str, Compare] = (
        _ON_TEXT if form is str else _ON_NUMBER if form is float else {"equals": operator.eq}
    )
    if form is None or word not in known:
        raise invalid(f"body failed validation: {where} is no condition of this type.")
    given = typed(operand, form, where)
    return lambda value: known[word](value, given)


def _date_condition(now_us: int, word: str, operand: object) -> Test[Any]:
    """A day without a time is compared with days."""
    today, (way, _, unit) = now_us // DAY, word.partition("_")
    if word == "this_week":
        return lambda us: (us // DAY + 4) // 7 == (today + 4) // 7  # 1970 began on a Thursday
    if way in ("past", "next") and unit in _SPANS:
        return lambda us: 0 <= (us // DAY - today) * (1 if way == "next" else -1) <= _SPANS[unit]
    text = typed(operand, str, f"body.filter.date.{word}")
    given = now_us + _RELATIVE[text] * DAY if text in _RELATIVE else parse_iso(text)
    if word not in _ON_DATE or given is None:
        raise invalid(
            f"body failed validation: body.filter.date.{word} should be a valid ISO 8601 date string."
        )
    step = DAY if text in _RELATIVE or len(text) <= 10 else 1000
    return lambda us: _ON_DATE[word](us // step, given // step)


def read_sorts(ctx: Context, database: Database, sorts: list[Json]) -> Callable[[Page], list[float]]:
    """Where a page sorts. Empty values come last either way, and the newest break ties."""
    signs = {"ascending": 1, "descending": -1}
    if any(str(one.get("direction")) not in signs for one in sorts):
        raise invalid('body failed validation: a direction should be `"ascending"` or `"descending"`.')
    orders = [(_subject(database, one), signs[one["direction"]]) for one in sorts]
    if any(prop.type in ("relation", "multi_select") for prop, _ in orders):
        raise Gap("a sort by a relation or a multi-select")

    def place(page: Page) -> list[float]:
        numbers: list[float] = []
        for prop, sign in orders:
            value = comparable(page, prop)
            if value is not None and prop.type in CHOICES:
                value = [option.name for option in prop.options].index(value)
            elif value is not None and prop.type in _PEOPLE:
                value = ctx[User][value[0] if isinstance(value, list) else value].name
            parts = [*map(ord, value.lower()), 0] if isinstance(value, str) else [value or 0]
            numbers += [value is None, *(sign * part for part in parts)]
        return [*numbers, -page.at_us, -int(page.id.replace("-", ""), 16)]

    return place
