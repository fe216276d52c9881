"""The System Log, which is also what event hooks carry."""

from bisect import bisect_left, bisect_right
from itertools import islice
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ancha.spec.times import DAY
from ancha.twins.kit.caches import Encoded
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.formats import new_uuid, parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.queries import Test, all_of
from ancha.twins.kit.webhooks import Webhook
from ancha.twins.okta.api import Json, Listed, api, invalid, listed, stamp
from ancha.twins.okta.filters import SEARCH, Property, parse
from ancha.twins.okta.records import App, Group, LogEvent, User

_MESSAGES = {
    "user.lifecycle.create": "Create Okta user",
    "user.lifecycle.activate": "Activate Okta user",
    "user.lifecycle.reactivate": "Reactivate Okta user",
    "user.lifecycle.deactivate": "Deactivate Okta user",
    "user.lifecycle.suspend": "Suspend Okta user",
    "user.lifecycle.unsuspend": "Unsuspend Okta user",
    "user.lifecycle.delete.initiated": "Delete Okta user initiated",
    "user.account.update_profile": "Update user profile for Okta",
    "user.account.update_password": "User update password for Okta",
    "user.account.reset_password": "Reset password for Okta user",
    "user.account.expire_password": "Expire password for Okta user",
    "user.account.lock": "Max sign in attempts exceeded",
    "user.account.unlock_by_admin": "User account unlock by admin",
    "user.mfa.factor.reset_all": "Reset all factors for user",
    "user.session.start": "User login to Okta",
    "user.session.clear": "Clear user session",
    "group.lifecycle.create": "Create Okta group",
    "group.lifecycle.delete": "Delete Okta group",
    "group.profile.update": "Update Okta group profile",
    "group.user_membership.add": "Add user to group membership",
    "group.user_membership.remove": "Remove user from group membership",
    "group.application_assignment.add": "Add assigned application to group",
    "group.application_assignment.remove": "Remove assigned application from group",
    "application.user_membership.add": "Add user to application membership",
    "application.user_membership.remove": "Remove user's application membership",
    "application.lifecycle.activate": "Activate application",
    "application.lifecycle.deactivate": "Deactivate application",
}
_FIELDS: dict[str, Any] = {
    "uuid": lambda event: event.id,
    "eventType": lambda event: event.type,
    "displayMessage": lambda event: _MESSAGES[event.type],
    "severity": lambda event: "INFO" if event.outcome == "SUCCESS" else "WARN",
    "outcome.result": lambda event: event.outcome,
    "outcome.reason": lambda event: event.reason,
    "client.ipAddress": lambda event: event.ip,
    "actor.id": lambda event: event.actor,
    "actor.type": lambda event: event.parties[0][0],
    "actor.alternateId": lambda event: event.parties[0][1],
    "actor.displayName": lambda event: event.parties[0][2],
    "target.id": lambda event: list(event.targets),
    "target.type": lambda event: [party[0] for party in event.parties[1:]],
    "target.alternateId": lambda event: [party[1] for party in event.parties[1:]],
    "target.displayName": lambda event: [party[2] for party in event.parties[1:]],
}
# What Okta says of a client that it does not recognise.
_CLIENT = {
    "userAgent": {"rawUserAgent": "", "os": "Unknown", "browser": "UNKNOWN"},
    "zone": "null",
    "device": "Unknown",
}
_NOT_KEPT = (
    *("authenticationcontext", "client", "debugcontext", "device", "legacyeventtype", "request"),
    *("securitycontext", "transaction", "version", "actor", "target"),
)


def _party(record: User | Group | App) -> tuple[str, str, str]:
    if isinstance(record, User):
        return "User", record.login, f"{record.first_name} {record.last_name}"
    return (
        ("AppInstance", record.name, record.name)
        if isinstance(record, App)
        else ("UserGroup", "unknown", record.name)
    )


def log(
    ctx: Context, type: str, *targets: User | Group | App, failure: str | None = None, ip: str | None = None
) -> None:
    if (actor := ctx[User].get(ctx.user)) is None:
        raise ApiError("E0000011", 401, message="Invalid token provided")
    event = LogEvent(
        id=new_uuid(ctx.step, LogEvent.kind),
        type=type,
        actor=actor.id,
        targets=tuple(target.id for target in targets),
        outcome="FAILURE" if failure else "SUCCESS",
        reason=failure,
        ip=ip,
        parties=tuple(map(_party, (actor, *targets))),
        at_us=ctx.step.now,
    )
    ctx.step.put(event, incidental=True)
    ctx.announce(lambda: [_hook(ctx, event)])


def _hook(ctx: Context, event: LogEvent) -> Webhook:
    payload = {
        "eventType": "com.okta.event_hook",
        "eventTypeVersion": "1.0",
        "cloudEventsVersion": "0.1",
        "source": f"{ctx.twin.origin}/api/v1/eventHooks/who00000000000000001",
        "eventId": event.id,
        "eventTime": stamp(event.at_us),
        "contentType": "application/json",
        "data": {"events": [_view(ctx, event)]},
    }
    return Webhook(
        tool="okta",
        type=event.type,
        id=event.id,
        payload=payload,
        summary=f"{_MESSAGES[event.type]}: {event.parties[-1][2]}",
        conversation=(*event.targets, event.actor)[0],
        addressed=event.type == "user.account.lock",
    )


def _view(ctx: Context, event: LogEvent) -> Json:
    actor, *targets = (
        {"id": id, "type": type, "alternateId": alternate, "displayName": name}
        for id, (type, alternate, name) in zip((event.actor, *event.targets), event.parties, strict=True)
    )
    return {name: read(event) for name, read in _FIELDS.items() if "." not in name} | {
        "published": stamp(event.at_us),
        "version": "0",
        "actor": actor,
        "target": targets,
        "client": _CLIENT | ({"ipAddress": event.ip} if event.ip else {}),
        "request": {
            "ipChain": [{"ip": event.ip, "version": "V6" if ":" in event.ip else "V4"}] if event.ip else []
        },
        "authenticationContext": {"authenticationStep": 0, "externalSessionId": "unknown"},
        "securityContext": dict.fromkeys(("asNumber", "asOrg", "isp", "domain", "isProxy")),
        "debugContext": {"debugData": {"requestId": (request := event.id.replace("-", ""))}},
        "transaction": {"type": "WEB", "id": request, "detail": {}},
        "outcome": {"result": event.outcome} | ({"reason": event.reason} if event.reason else {}),
    }


_SHOWN = Encoded(_view)


class Query(Struct, rename="camel"):
    since: str = ""
    until: str = ""
    after: str = ""
    filter: str = ""
    q: str = ""
    limit: Annotated[int, Meta(ge=0, le=1000)] = 100
    sort_order: Literal["ASCENDING", "DESCENDING"] = "ASCENDING"


def _property(name: str) -> Property | None:
    spelled = name.lower().replace("_", "")
    if read := next((read for known, read in _FIELDS.items() if known.lower() == spelled), None):
        return Property(read, f"{SEARCH} ne co ew")
    if spelled.partition(".")[0] in _NOT_KEPT:
        raise Gap(f"a filter on `{name}`")
    return None


def _keywords(q: str) -> Test[LogEvent]:
    wanted = set(q.lower().split())

    def holds(event: LogEvent) -> bool:
        texts = (
            event.id,
            event.type,
            _MESSAGES[event.type],
            event.outcome,
            event.reason,
            event.ip,
            event.actor,
        )
        text = " ".join(filter(None, (*texts, *event.targets, *map(" ".join, event.parties)))).lower()
        return wanted <= {*text.split(), *text.replace("@", " ").split()}

    return holds


def _time(name: str, text: str, usual: int) -> int:
    if (us := parse_iso(text) if text else usual) is None:
        raise invalid(f"'{name}'", f"{name}: must be a valid date-time or empty.")
    return us


@api.read("listLogEvents")
def list_events(ctx: Context, args: Query) -> Listed:
    table, now = ctx[LogEvent], ctx.step.now
    ids, backwards = table.ids(), args.sort_order == "DESCENDING"
    until = _time("until", args.until, now)
    since = max(_time("since", args.since, 0 if args.after else until - 7 * DAY), now - 90 * DAY)
    if args.after and backwards and not args.since:
        since = until - 7 * DAY
    # Ids are given out in order of time.
    start = bisect_left(ids, since // 1000, key=lambda id: table[id].at_us // 1000)
    end = bisect_right(ids, until // 1000, key=lambda id: table[id].at_us // 1000)
    if args.after and backwards:
        end = min(end, bisect_left(ids, args.after))
    elif args.after:
        start = max(start, bisect_right(ids, args.after))
    tests = [_keywords(args.q)] if args.q else []
    if args.filter:
        tests.append(parse(args.filter, _property, negation=True, error=_bad_filter))
    events = (table[ids[place]] for place in range(start, end)[:: -1 if backwards else 1])
    found = list(islice(filter(all_of(tests), events), args.limit + 1))
    page = found[: args.limit]
    after = page[-1].id if page and len(found) > len(page) else None
    if not (after or args.until or backwards):  # a poll has a next page even when it is empty
        reached = end if args.limit else start
        after = ids[reached - 1] if reached else "0"
    return listed(_SHOWN.many(ctx, page), after)


def _bad_filter(reason: str) -> ApiError:
    return ApiError("E0000053", message=f"Invalid filter parameter: {reason}")
