"""What the seeds of several tools ask of their fields."""

from collections.abc import Hashable, Iterable, Iterator
from datetime import date
from typing import Annotated

from ancha.spec.shapes import Objection, Shape, spelled

Words = Annotated[str, spelled(r"^\s*\S[\s\S]*$", "more than spaces")]
Day = Annotated[str, spelled(r"^\d{4}-\d\d-\d\d$", "a date, such as 2026-11-30")]

_OWN = "Give each its own."


def is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def repeats(
    shapes: Iterable[Shape], field: str, message: str = "is taken", hint: str = _OWN
) -> Iterator[Objection]:
    """An objection to each shape whose `field` an earlier one has, in any case."""
    values = ((shape, value.lower()) for shape in shapes if (value := getattr(shape, field)))
    return same_values(field, values, message, hint)


def same_values(
    field: str,
    values: Iterable[tuple[Shape, Hashable]],
    message: str = "is the same as an earlier one's",
    hint: str = _OWN,
) -> Iterator[Objection]:
    """The same, where what must differ is worked out from each shape."""
    seen = set()
    for shape, value in values:
        if value in seen:
            yield Objection(shape, field, message, hint)
        seen.add(value)
