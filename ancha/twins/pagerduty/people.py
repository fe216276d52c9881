"""How people and rules use PagerDuty."""

import re
from collections.abc import Callable

from ancha.kernel.records import Message
from ancha.spec.texts import contains
from ancha.twins.kit.caches import exists
from ancha.twins.kit.conversations import Conversations, Reach
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.pagerduty import lifecycle
from ancha.twins.pagerduty.api import api
from ancha.twins.pagerduty.events import receive
from ancha.twins.pagerduty.records import Incident, Note, Page, ResponderRequest, Said, Service, User
from ancha.twins.pagerduty.shapes import (
    Acknowledge,
    AddNote,
    IncidentPick,
    IncidentStatus,
    OnIncident,
    Resolve,
    Trigger,
)
from ancha.twins.pagerduty.timeline import add_note, followers


class PagerDutyConversations(Conversations):
    say_action = "pagerduty.note"

    def can_read(self, ctx: Context, message: Message) -> bool:
        return not ctx[User][ctx.user].external

    def reach(self, ctx: Context, message: Message) -> Reach:
        assert isinstance(message, Said)
        if isinstance(message, Page | ResponderRequest):
            return Reach(dm=frozenset(message.users))
        text = message.text.lower()
        named = (user.id for user in ctx[User] if _mentions(text, user)) if "@" in text else ()
        return Reach(mentions=frozenset(named), threads=followers(ctx, message))

    def reply(self, ctx: Context, to: Message, text: str) -> Note:
        return self.post(ctx, to.thread or "", text)

    def post(self, ctx: Context, place: str, text: str) -> Note:
        if (incident := ctx[Incident].get(place)) is None or ctx[User][ctx.user].external:
            raise ApiError("in PagerDuty only the company's own people write, and only on incidents")
        return add_note(ctx, incident, text)

    def mention(self, ctx: Context, account: str) -> str:
        user = ctx[User].get(account)  # a page's author is a service
        return f"@{user.name}" if user else ""


def _mentions(text: str, user: User) -> bool:
    return not user.external and bool(re.search(rf"(?<!\w)@{re.escape(user.name.lower())}(?!\w)", text))


def _picking(ctx: Context, pick: IncidentPick) -> Callable[[Incident], bool]:
    service = pick.service and ctx.named(Service, pick.service).id
    return lambda incident: (
        service in (None, incident.service)
        and pick.ref in (None, incident.ref)
        and pick.dedup_key in (None, incident.dedup_key)
        and (not pick.title_contains or contains(incident.title, pick.title_contains))
    )


def picked(ctx: Context, pick: str | IncidentPick) -> list[Incident]:
    """Oldest first."""
    if isinstance(pick, str):
        return [ctx.named(Incident, pick)]
    return list(filter(_picking(ctx, pick), ctx[Incident]))


def _aim(ctx: Context, action: OnIncident, *statuses: str) -> tuple[Context, Incident]:
    """Who acts, and on what: the newest incident with one of the statuses, or else the newest."""
    if not (found := picked(ctx, action.incident)):
        raise ApiError("no incident matches at this time")
    incident = max(found, key=lambda one: (one.status in statuses, one.number))
    return ctx if action.user else ctx.as_user(next(iter(incident.assignees), "")), incident


@api.action
def acknowledge(ctx: Context, action: Acknowledge) -> None:
    ctx, incident = _aim(ctx, action, "triggered")
    if incident.status == "triggered":
        lifecycle.acknowledge(ctx, incident)


@api.action
def resolve(ctx: Context, action: Resolve) -> None:
    lifecycle.resolve(*_aim(ctx, action, "triggered", "acknowledged"))


@api.action
def note(ctx: Context, action: AddNote) -> Note:
    return add_note(*_aim(ctx, action, "triggered", "acknowledged"), action.text, action.ref)


@api.action
def trigger(ctx: Context, action: Trigger) -> None:
    service = action.service or ctx[Service].ids(("default", True))[0]
    receive(ctx if action.user else ctx.as_user(""), service, "trigger", action.dedup_key, action.title)


@api.predicate
def incident_status(ctx: Context, test: IncidentStatus) -> bool:
    if isinstance(pick := test.incident_status, str):
        return ctx.named(Incident, pick).status in test.statuses
    fits = _picking(ctx, pick)
    return exists(ctx, repr(test), Incident, lambda one: one.status in test.statuses and fits(one))
