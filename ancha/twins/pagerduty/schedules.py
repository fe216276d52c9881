"""The REST operations on schedules, overrides and on-calls."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ancha.spec.times import DAY, SECOND
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply, json_reply
from ancha.twins.pagerduty.api import (
    NO_CONTENT,
    Dated,
    Json,
    One,
    Reference,
    api,
    find,
    invalid,
    lookup,
    new_id,
    parse_time,
    refuse,
    stamp,
)
from ancha.twins.pagerduty.directory import Search
from ancha.twins.pagerduty.oncall import overlaid, overrides_of, shifts_of
from ancha.twins.pagerduty.records import Level, Override, Policy, Schedule, Shift, User
from ancha.twins.pagerduty.views import View

Duty = tuple[str, int, str, str | None, Shift | None]  # policy, level, user, schedule and shift

_GAPS = ("team_ids", "time_zone", "include_next_oncall_for_user")


class Window(Dated, kw_only=True):
    id: str
    overflow: bool = False
    editable: bool = False

    def bounds(self, now_us: int) -> tuple[int, int]:
        """With one end given, the other is two weeks from it."""
        since_us, until_us = self.span(now_us, now_us)
        if self.since and not self.until:
            return since_us, since_us + 14 * DAY
        return (until_us - 14 * DAY if self.until and not self.since else since_us), until_us

    def show(self, ctx: Context, shifts: Iterable[Shift]) -> list[Json]:
        """Those inside it, cut to fit unless they may overflow."""
        since_us, until_us = self.bounds(ctx.step.now)
        return [
            _shift(ctx, one if self.overflow else cut)
            for one in shifts
            if (cut := Shift(one.user, max(one.start_us, since_us), min(one.end_us, until_us))).start_us
            < cut.end_us
        ]

    def rendered(self, ctx: Context, shifts: Sequence[Shift]) -> Json:
        since_us, until_us = self.bounds(ctx.step.now)
        covered_us = sum(max(0, min(one.end_us, until_us) - max(one.start_us, since_us)) for one in shifts)
        percentage = round(100 * covered_us / (until_us - since_us), 2) if until_us > since_us else None
        return {
            "rendered_schedule_entries": self.show(ctx, shifts),
            "rendered_coverage_percentage": percentage,
        }


def _shift(ctx: Context, shift: Shift | Override) -> Json:
    return {"start": stamp(shift.start_us), "end": stamp(shift.end_us), "user": View(ctx).link(shift.user)}


@api.read("listSchedules", gaps=(*_GAPS, "include"))
def list_schedules(ctx: Context, args: Search) -> Json:
    return args.page("schedules", args.among(ctx[Schedule]), View(ctx).schedule)


@api.read("getSchedule", gaps=_GAPS)
def get_schedule(ctx: Context, args: Window) -> Json:
    """A seed lists shifts and no rotation, so each shift is a layer of one turn."""
    schedule, view = find(ctx, Schedule, args.id), View(ctx)
    layers = [
        {
            "id": f"{schedule.id}L{number}",
            "name": f"Layer {number}",
            "start": stamp(entry.start_us),
            "end": stamp(entry.end_us),
            "rotation_virtual_start": stamp(entry.start_us),
            "rotation_turn_length_seconds": (entry.end_us - entry.start_us) // SECOND,
            "users": [{"user": view.link(entry.user)}],
            "restrictions": [],
            **args.rendered(ctx, [entry]),
        }
        for number, entry in enumerate(schedule.entries, 1)
    ]
    overrides = overrides_of(ctx, schedule)
    shown = view.schedule(schedule) | {"schedule_layers": layers}
    for key, name, under in (
        ("overrides_subschedule", "Overrides", ()),
        ("final_schedule", "Final Schedule", schedule.entries),
    ):
        shown[key] = {"name": name} | args.rendered(ctx, overlaid(under, overrides))
    return {"schedule": shown}


@api.read("listScheduleUsers")
def list_schedule_users(ctx: Context, args: Window) -> Json:
    shifts = shifts_of(ctx, find(ctx, Schedule, args.id), *args.span())
    return {"users": [View(ctx).user(ctx[User][id]) for id in dict.fromkeys(one.user for one in shifts)]}


@api.read("listScheduleOverrides", gaps=_GAPS)
def list_overrides(ctx: Context, args: Window) -> Json:
    overrides = ctx[Override].find(find(ctx, Schedule, args.id).id)
    if not (args.since and args.until):
        raise invalid("Since and until are required.")
    shown = [
        {"id": one.id} | entry
        for one in overrides
        if not args.editable or one.end_us > ctx.step.now
        for entry in args.show(ctx, [Shift(one.user, one.start_us, one.end_us)])
    ]
    return {"overrides": shown, "total": len(shown)}


class Cover(Struct):
    start: str
    end: str
    user: Reference


class Covers(Struct, kw_only=True):
    id: str
    overrides: list[Cover] = []
    override: Cover | None = None  # the older form


@api.write("createScheduleOverride")
def create_overrides(ctx: Context, args: Covers) -> Reply:
    schedule, made = find(ctx, Schedule, args.id), []
    if not (covers := [args.override] if args.override else args.overrides):
        raise invalid("Overrides cannot be empty.")
    for cover in covers:
        start_us, end_us = max(parse_time(cover.start), ctx.step.now), parse_time(cover.end)
        if end_us <= start_us:
            raise refuse(4004, "Invalid Override", "An override must end after its start, and in the future.")
        if lookup(ctx, User, cover.user.id) is None:
            raise refuse(2013, "User not found")
        one = Override(
            id=new_id(ctx), schedule=schedule.id, user=cover.user.id, start_us=start_us, end_us=end_us
        )
        made.append({"override": {"id": one.id} | _shift(ctx, ctx.step.put(one))})
    return json_reply(made[0] if args.override else [{"status": 201} | one for one in made], 201)


class OneOverride(One, kw_only=True):
    override_id: str


@api.write("deleteScheduleOverride")
def delete_override(ctx: Context, args: OneOverride) -> Reply:
    """One that has begun is ended now, since the past stays as it was."""
    override, now = find(ctx, Override, args.override_id), ctx.step.now
    if override.schedule != args.id:
        raise refuse(2100, "Not Found", status=404)
    if override.end_us <= now:
        raise refuse(4004, "Invalid Override", "An override in the past cannot be removed.")
    if override.start_us >= now:
        ctx.step.delete(override)
        return NO_CONTENT
    ended = ctx.step.put(replace(override, end_us=now))
    return json_reply({"override": {"id": ended.id} | _shift(ctx, ended)}, 200)


class OnCalls(Dated, kw_only=True):
    user_ids: tuple[str, ...] = ()
    escalation_policy_ids: tuple[str, ...] = ()
    schedule_ids: tuple[str, ...] = ()
    earliest: bool = False


def _duties(ctx: Context, level: Level, args: OnCalls) -> Iterator[tuple[str, str | None, Shift | None]]:
    """Each user at a level, with the schedule and the shift that put them there."""
    since_us, until_us = args.span(ctx.step.now, ctx.step.now)
    for target in level.targets:
        if schedule := ctx[Schedule].get(target):
            for shift in shifts_of(ctx, schedule, min(since_us, until_us), max(since_us, until_us)):
                yield shift.user, target, shift
        else:
            yield target, None, None


@api.read("listOnCalls", gaps=_GAPS)
def list_on_calls(ctx: Context, args: OnCalls) -> Json:
    view = View(ctx, args.include)
    found: dict[object, Duty] = {}
    for policy in ctx[Policy]:
        if args.escalation_policy_ids and policy.id not in args.escalation_policy_ids:
            continue
        for number, level in enumerate(policy.levels, 1):
            duties = sorted(_duties(ctx, level, args), key=lambda duty: duty[2].start_us if duty[2] else 0)
            for user, schedule, shift in duties:
                if (not args.user_ids or user in args.user_ids) and (
                    not args.schedule_ids or (schedule or "null") in args.schedule_ids
                ):
                    key = (level.id, user) if args.earliest else (level.id, user, schedule, shift)
                    found.setdefault(key, (policy.id, number, user, schedule, shift))

    def show(duty: Duty) -> Json:
        policy, number, user, schedule, shift = duty
        return {
            "escalation_policy": view.link(policy, "escalation_policies"),
            "escalation_level": number,
            "user": view.link(user, "users"),
            "schedule": schedule and view.link(schedule, "schedules"),
            "start": shift and stamp(shift.start_us),
            "end": shift and stamp(shift.end_us),
        }

    return args.page("oncalls", list(found.values()), show)
