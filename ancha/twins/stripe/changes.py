"""The one way in which a record changes: it is stored, its event is sent, and its timer is set."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from msgspec.structs import replace

from ancha.kernel.events import AGENT
from ancha.twins.kit.formats import new_id
from ancha.twins.kit.operations import Context, F
from ancha.twins.stripe.records import Customer, Product, Resource, Timed
from ancha.twins.stripe.webhooks import announce

if TYPE_CHECKING:
    from ancha.twins.stripe.twin import StripeTwin

R = TypeVar("R", bound=Resource)


_SHORT_IDS = (Customer, Product)
_ON_WAKING: dict[type[Timed], Callable[[Context, Any], object]] = {}


def wakes(kind: type[Timed]) -> Callable[[F], F]:
    """Register what happens to a record at its `wakes_us`."""

    def register(run: F) -> F:
        _ON_WAKING[kind] = run
        return run

    return register


def fresh(ctx: Context, kind: type[R], **fields: Any) -> R:
    """A record that is not stored yet."""
    step = ctx.step
    id = f"{kind.prefix}_{new_id(step, kind.kind, 14 if kind in _SHORT_IDS else 24)}"
    fields["id"], fields["at_us"], fields["by_agent"] = id, step.now, step.actor == AGENT
    return kind(**fields)


def save(ctx: Context, record: R, *events: str, incidental: bool = False, **changes: Any) -> R:
    old = ctx[type(record)].get(record.id)
    new = ctx.step.put(replace(record, **changes) if changes else record, incidental=incidental)
    if isinstance(new, Timed) and new.wakes_us != getattr(old, "wakes_us", None):
        set_timer(ctx, new)
    if ctx.twin.subscribed and new != old:
        for event in events:
            announce(ctx, event, new, old)
    return new


def set_timer(ctx: Context, record: Timed) -> None:
    cast("StripeTwin", ctx.twin).plan(ctx.step, record.id, record.wakes_us, partial(_wake, record))


def _wake(planned: Timed, ctx: Context) -> None:
    record = ctx[type(planned)].get(planned.id)
    if record and record.wakes_us == planned.wakes_us:
        _ON_WAKING[type(record)](ctx, record)
