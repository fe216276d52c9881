"""What a file may say about PagerDuty: its seed, and what rules and people do in it."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from msgspec import Meta, field

from ancha.spec.refs import BOT
from ancha.spec.shapes import (
    Action,
    Duration,
    Objection,
    Past,
    Shape,
    Text,
    Timestamp,
    about,
    declares,
    refers,
    spelled,
)
from ancha.spec.times import MINUTE
from ancha.twins.kit.seeds import same_values
from ancha.twins.pagerduty.records import (
    IncidentId,
    PolicyId,
    Priority,
    ServiceId,
    Status,
    Target,
    Urgency,
    UserId,
)

Email = Annotated[str, spelled(r"^[^@\s]+@[^@\s]+$", "an email address, such as rachel@example.com")]
DedupKey = Annotated[str, Meta(min_length=1, max_length=255)]


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("pagerduty.user")]
    name: Text
    email: Email | None = None


class EntrySeed(Shape, kw_only=True):
    user: UserId
    start: Timestamp
    end: Timestamp

    def review(self) -> Iterator[Objection]:
        if self.end <= self.start:
            yield Objection(self, "end", "is not after `start`", "Move it later.")


class ScheduleSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("pagerduty.schedule")]
    name: Text | None = None
    entries: tuple[EntrySeed, ...] = ()

    def review(self) -> Iterator[Objection]:
        covered_until = 0
        for entry in sorted(self.entries, key=lambda entry: entry.start):
            if entry.start < covered_until:
                yield Objection(entry, "start", "overlaps another entry", "Start it when that one ends.")
            covered_until = max(covered_until, entry.end)


class LevelSeed(Shape, kw_only=True):
    targets: Annotated[tuple[Target, ...], Meta(min_length=1), about("Users and schedules.")]
    after: Annotated[Duration | None, about("How long they have to acknowledge, in whole minutes.")] = None

    def review(self) -> Iterator[Objection]:
        if self.after and self.after % MINUTE:
            yield Objection(self, "after", "is not a whole number of minutes", "Write it like 5m.")


class PolicySeed(Shape, kw_only=True):
    ref: Annotated[str, declares("pagerduty.escalation_policy")]
    name: Text | None = None
    levels: Annotated[tuple[LevelSeed, ...], Meta(min_length=1)]

    def review(self) -> Iterator[Objection]:
        for level in self.levels[:-1]:
            if level.after is None:
                message = "is required on every level but the last"
                yield Objection(level, "after", message, "Add `after: 5m`, or however long they have.")


class ServiceSeed(Shape, kw_only=True):
    ref: Annotated[str, declares("pagerduty.service")]
    name: Text | None = None
    description: str = ""
    escalation_policy: Annotated[PolicyId | None, about("Default: one that pages the agent.")] = None
    slack_channel: Annotated[str | None, refers("slack.channel")] = None


class IncidentSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("pagerduty.incident")] = None
    service: ServiceId | None = None
    title: Text
    description: Text | None = None
    status: Status = "triggered"
    urgency: Urgency = "high"
    priority: Priority | None = None
    at: Past = 0
    assignees: Annotated[tuple[UserId, ...], about("Default: whoever was on call at `at`.")] = ()
    dedup_key: Annotated[DedupKey | None, about("Gives it an alert that events can resolve.")] = None


class PagerDutySeed(Shape, kw_only=True):
    actor: Annotated[UserId | None, about("The user that the agent acts as.")] = None
    default_service: Annotated[ServiceId | None, about("The one that PAGERDUTY_ROUTING_KEY is for.")] = None
    users: tuple[UserSeed, ...] = ()
    schedules: tuple[ScheduleSeed, ...] = ()
    escalation_policies: tuple[PolicySeed, ...] = ()
    services: tuple[ServiceSeed, ...] = ()
    incidents: tuple[IncidentSeed, ...] = ()

    @property
    def bot(self) -> str | None:
        return self.actor

    @property
    def default(self) -> str | None:
        """The ref of the default service, if any is listed."""
        return self.default_service or next((service.ref for service in self.services), None)

    def review(self) -> Iterator[Objection]:
        users = {user.ref: user for user in self.users}
        if self.actor not in (None, BOT, *users):
            yield Objection(self, "actor", "is not one of `users`", "Name one of them, or remove `actor`.")
        elif BOT in users and self.actor not in (None, BOT):
            message = f"`$bot` always means the agent, who is `${self.actor}` here"
            yield Objection(users[BOT], "ref", message, "Give this user another ref.")
        if len(self.services) > 1 and self.default_service is None:
            hint = f"Add `default_service: ${self.services[0].ref}`."
            yield Objection(self, "default_service", "is required when there are several services", hint)
        yield from same_values("email", ((user, user.email.lower()) for user in self.users if user.email))
        yield from same_values("name", ((one, (one.name or one.ref).lower()) for one in self.services))
        keyed = (one for one in self.incidents if one.dedup_key and one.status != "resolved")
        yield from same_values(
            "dedup_key", ((one, (one.service or self.default, one.dedup_key)) for one in keyed)
        )


class IncidentPick(Shape, kw_only=True):
    """Incidents by what they are, for those that have no ref."""

    ref: IncidentId | None = None
    service: ServiceId | None = None
    dedup_key: Text | None = None
    title_contains: Text | None = None


class OnIncident(Action, kw_only=True):
    target_field: ClassVar[str] = "incident"

    # The outer note tells a person's `works` what kind of ref it takes.
    incident: Annotated[IncidentId | IncidentPick, refers("pagerduty.incident")]
    user: Annotated[UserId, about("Default: its first assignee.")] = ""


class Acknowledge(OnIncident, kw_only=True):
    """Acknowledges an incident, if it is still triggered."""

    prompted_by: ClassVar[str | None] = "pagerduty.page"


class Resolve(OnIncident, kw_only=True):
    """Resolves an incident, if it is still open."""


class AddNote(OnIncident, kw_only=True):
    """Adds a note to an incident."""

    text_field: ClassVar[str | None] = "text"

    user: UserId
    text: Text
    ref: Annotated[str | None, declares("pagerduty.note")] = None


class Trigger(Action, kw_only=True):
    """Sends a trigger event to a service."""

    target_field: ClassVar[str] = "service"
    text_field: ClassVar[str | None] = "title"

    user: Annotated[UserId, about("Default: the service's integration.")] = ""
    service: ServiceId | None = None
    title: Text
    dedup_key: DedupKey | None = None


class IncidentStatus(Shape, kw_only=True):
    """The incident, or one that the mapping picks, has one of these statuses."""

    settles: ClassVar[str | None] = "incident"

    incident_status: IncidentId | IncidentPick
    statuses: Annotated[tuple[Status, ...], Meta(min_length=1)] = field(name="in")
