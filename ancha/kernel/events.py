"""The entries of the log."""

from typing import Any, Literal

from msgspec import Struct

FORMAT = 1

AGENT = "agent"
WORLD = "world"

BEGIN = "begin"  # the kind of event that sets a living world going
SMALL_TALK = "small_talk"  # the kind that nobody waits for
DISMISS = "dismiss"  # the kind after which people do nothing more

TIMED = ("job", "downtime")  # the kinds of step that a timer takes, because of the step that set it
RAN_OUT = "ran_out"  # in the body of such a step that nobody waited for, such as a lock's end

Subscription = Literal["all", "addressed"] | None  # the webhooks that the agent is sent


class Event(Struct, gc=False):
    """One thing that happened. `cause` is the `seq` that led to it; only the start has none."""

    seq: int
    sim_us: int  # microseconds since 1970, in simulated time
    kind: str
    actor: str
    cause: int | None
    body: Any


class Start(Struct, kw_only=True):
    """The body of the first event: all that is needed to read the rest."""

    format: int = FORMAT
    test: str
    seed: int
    seed_digest: str
    subscription: Subscription = None
    # Text that differs between two runs of the same thing (ids, origins), and what it stands for.
    marks: dict[str, str]
    named: bool = False  # twins spelled their addresses with the vendors' host names from the start


class Mutation(Struct, omit_defaults=True, gc=False):
    """A record as it was written or, for a deletion, as it last stood."""

    op: Literal["seed", "create", "update", "delete"]
    kind: str
    record: Any
    label: str | None = None
    # A side effect that nobody asked for, such as the DM that opens to carry a message.
    incidental: bool = False


class ClockMove(Struct, gc=False):
    reason: str
    by_us: int
