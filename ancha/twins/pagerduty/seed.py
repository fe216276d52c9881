"""Plants a seed through the same functions that serve calls."""

from collections.abc import Sequence

from ancha.spec.refs import BOT
from ancha.spec.times import MINUTE
from ancha.twins.kit.accounts import Member, assign_accounts
from ancha.twins.kit.operations import Context
from ancha.twins.pagerduty import lifecycle
from ancha.twins.pagerduty.api import new_id
from ancha.twins.pagerduty.events import add_alert
from ancha.twins.pagerduty.oncall import on_call
from ancha.twins.pagerduty.records import Level, Policy, Schedule, Service, Shift, User
from ancha.twins.pagerduty.shapes import IncidentSeed, LevelSeed, PagerDutySeed, ServiceSeed

_USUAL_WAIT = 30 * MINUTE  # which a last level shows, though nothing follows it


def plant(ctx: Context, seed: PagerDutySeed, cast: Sequence[Member]) -> None:
    step, start_us = ctx.step, ctx.step.now
    taken = {user.email.lower() for user in seed.users if user.email}

    def add_user(name: str, handle: str, ref: str | None = None, email: str | None = None) -> User:
        while not email and f"{handle.lower()}@example.com" in taken:
            handle += "_"
        taken.add(email := email or f"{handle.lower()}@example.com")
        return step.put(User(id=new_id(ctx), ref=ref, name=name, email=email))

    for user in seed.users:
        add_user(user.name, user.ref, user.ref, user.email)
    assign_accounts(step, User, seed.actor, cast, lambda member: add_user(member.name, member.ref))
    for schedule in seed.schedules:
        entries = sorted(schedule.entries, key=lambda entry: entry.start)
        shifts = tuple(Shift(ctx.named(User, entry.user).id, entry.start, entry.end) for entry in entries)
        step.put(
            Schedule(id=new_id(ctx), ref=schedule.ref, name=schedule.name or schedule.ref, entries=shifts)
        )
    for policy in seed.escalation_policies:
        _add_policy(ctx, policy.ref, policy.name or policy.ref, policy.levels)
    step.now += min((incident.at for incident in seed.incidents), default=0)
    _add_services(ctx, seed)
    for incident in sorted(seed.incidents, key=lambda incident: incident.at):
        step.now = start_us + incident.at
        _add_incident(ctx, incident, start_us)


def _add_policy(ctx: Context, ref: str | None, name: str, levels: Sequence[LevelSeed]) -> Policy:
    def level(seed: LevelSeed) -> Level:
        targets = ((ctx[Schedule].named(one) or ctx.named(User, one)).id for one in seed.targets)
        return Level(new_id(ctx), tuple(dict.fromkeys(targets)), seed.after or _USUAL_WAIT)

    return ctx.step.put(Policy(id=new_id(ctx), ref=ref, name=name, levels=tuple(map(level, levels))))


def _add_services(ctx: Context, seed: PagerDutySeed) -> None:
    usual = None
    for service in seed.services or [ServiceSeed(ref="", name="Default Service")]:
        if service.escalation_policy:
            policy = ctx.named(Policy, service.escalation_policy)
        else:
            policy = usual = usual or _add_policy(ctx, None, "Default", [LevelSeed(targets=(BOT,))])
        record = Service(
            id=new_id(ctx),
            ref=service.ref or None,
            name=service.name or service.ref,
            description=service.description,
            escalation_policy=policy.id,
            integration=new_id(ctx),
            slack_channel=service.slack_channel,
            is_default=seed.default in (None, service.ref),
            at_us=ctx.step.now,
        )
        ctx.step.put(record)


def _add_incident(ctx: Context, seed: IncidentSeed, start_us: int) -> None:
    service = ctx.named(Service, seed.service or ctx[Service].ids(("default", True))[0])
    to = None
    if users := tuple(dict.fromkeys(ctx.named(User, ref).id for ref in seed.assignees)):
        levels = enumerate(ctx[Policy][service.escalation_policy].levels, 1)
        to = next((number for number, level in levels if users[0] in on_call(ctx, level)), 1), users
    incident = lifecycle.open_incident(
        ctx,
        service,
        seed.title,
        seed.dedup_key,
        to,
        ref=seed.ref,
        details=seed.description,
        urgency=seed.urgency,
        priority=seed.priority,
    )
    if seed.dedup_key:
        add_alert(ctx, incident)
    assignee = ctx.as_user(next(iter(incident.assignees), ""))
    if seed.status == "acknowledged":
        lifecycle.acknowledge(assignee, incident)
    elif seed.status == "resolved":
        lifecycle.resolve(assignee, incident)
    elif incident.due_us is not None and incident.due_us <= start_us:
        # A seed says how things stand at the start, so a wait that has run out begins again.
        lifecycle.save(ctx, incident, due_us=incident.due_us - seed.at)
