"""What runs out on the world's clock: locks, invitations and sessions."""

from functools import partial

from msgspec.structs import replace

from ancha.kernel.events import WORLD
from ancha.kernel.step import Step
from ancha.twins.clerk.records import Invitation, Session, User
from ancha.twins.kit.operations import Context

Lapsing = User | Invitation | Session


def is_running(record: Lapsing) -> bool:
    return record.locked if isinstance(record, User) else record.status in ("pending", "active")


def set_timer(ctx: Context, record: Lapsing) -> None:
    name = f"clerk/{record.id}"
    if is_running(record) and record.lapses_us:
        ctx.step.schedule(
            name, record.lapses_us, partial(_lapse, type(record), record.id), actor=WORLD, purpose="expiry"
        )
    else:
        ctx.step.cancel(name)


def _lapse(kind: type[Lapsing], id: str, step: Step) -> None:
    if (record := step.kernel.tables[kind].get(id)) is None or not is_running(record):
        return
    if isinstance(record, User):
        step.put(replace(record, locked=False, lapses_us=None))
    else:
        step.put(replace(record, status="expired"))
