"""Apps, and their assignment to users and groups."""

from operator import attrgetter
from typing import Literal

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.operations import Context
from ancha.twins.kit.paging import scan
from ancha.twins.okta import access
from ancha.twins.okta.api import (
    Json,
    Listed,
    Paged,
    api,
    link,
    listed,
    missing,
    need,
    need_user,
    page_of,
    stamp,
)
from ancha.twins.okta.filters import Property, parse
from ancha.twins.okta.groups import OfGroup
from ancha.twins.okta.lifecycle import OfUser, wrong_status
from ancha.twins.okta.log import log
from ancha.twins.okta.records import App, Assignment, Group, GroupAssignment, User, pair
from ancha.twins.okta.views import APPS, GROUPS, USERS, logo


class Listing(Paged, kw_only=True):
    q: str = ""
    filter: str = ""


class OfApp(Paged, kw_only=True):
    app_id: str
    user_id: str = ""
    group_id: str = ""
    q: str = ""
    expand: str = ""
    priority: int | None = None


class Credentials(Struct, rename="camel"):
    user_name: str = ""


class NewAssignment(Struct, rename="camel"):
    app_id: str
    id: str
    scope: Literal["USER", "GROUP"] = "USER"
    credentials: Credentials = field(default_factory=Credentials)


@api.read("listApplications", gaps=["expand", "useOptimization"])
def list_apps(ctx: Context, args: Listing) -> Listed:
    def find(name: str) -> Property | None:
        if name.startswith(("credentials.", "settings.")):
            raise Gap(f"a filter on `{name}`")
        return {
            "id": Property(attrgetter("id")),
            "status": Property(attrgetter("status")),
            "name": Property(lambda app: "bookmark"),
            "user.id": Property(lambda app: [one.user for one in ctx[Assignment].find(app.id)]),
            "group.id": Property(lambda app: [one.group for one in ctx[GroupAssignment].find(app.id)]),
        }.get(name)

    test, start = parse(args.filter, find) if args.filter else None, args.q.lower()

    def keep(app: App) -> object:
        return (app.name.lower().startswith(start) or "bookmark".startswith(start)) and (
            not test or test(app)
        )

    return page_of(ctx, App, APPS, args.after, args.size(20, 200), keep)


@api.read("getApplication", gaps=["expand"])
def get_app(ctx: Context, args: OfApp) -> Raw:
    return APPS.one(ctx, need(ctx, App, args.app_id))


def _switch(ctx: Context, id: str, status: Literal["ACTIVE", "INACTIVE"], verb: str) -> Json:
    if (app := need(ctx, App, id)).status != status:
        ctx.step.put(replace(app, status=status, updated_us=ctx.step.now))
        log(ctx, f"application.lifecycle.{verb}", app)
    return {}


@api.write("activateApplication")
def activate(ctx: Context, args: OfApp) -> Json:
    return _switch(ctx, args.app_id, "ACTIVE", "activate")


@api.write("deactivateApplication")
def deactivate(ctx: Context, args: OfApp) -> Json:
    return _switch(ctx, args.app_id, "INACTIVE", "deactivate")


@api.read("listAssignedApplicationsForGroup")
def list_apps_of_group(ctx: Context, args: OfGroup) -> Listed:
    ids = {one.app for one in ctx[GroupAssignment].find(need(ctx, Group, args.group_id).id)}
    return page_of(ctx, App, APPS, args.after, args.size(20, 200), lambda app: app.id in ids)


@api.read("listAppLinks")
def list_links(ctx: Context, args: OfUser) -> list[Json]:
    user = need_user(ctx, args.id)
    apps = ctx[App].pick([one.app for one in ctx[Assignment].find(user.id)])
    return [
        {"appInstanceId": app.id, "appName": "bookmark", "label": app.name, "linkUrl": app.url}
        | {"id": user.id, "appAssignmentId": f"0ua{app.id[-8:]}{user.id[-9:]}", "logoUrl": logo(ctx)["href"]}
        | {"credentialsSetup": False, "hidden": False, "sortOrder": place}
        for place, app in enumerate(apps)
        if app.status == "ACTIVE"
    ]


def _app_user(ctx: Context, held: Assignment, expand: str = "") -> Json:
    embedded = {"_embedded": {"user": USERS.one(ctx, ctx[User][held.user])}} if expand == "user" else {}
    return {
        "id": held.user,
        "scope": held.scope,
        "status": "ACTIVE",
        "syncState": "DISABLED",
        "passwordChanged": None,
        **dict.fromkeys(("created", "lastUpdated", "statusChanged"), stamp(held.at_us)),
        "credentials": {"userName": held.user_name},
        "profile": {},
        "_links": {"app": link(ctx, f"apps/{held.app}"), "user": link(ctx, f"users/{held.user}")},
        **embedded,
    }


def _assignment(ctx: Context, args: OfApp) -> Assignment:
    if held := ctx[Assignment].get(pair(need(ctx, App, args.app_id).id, args.user_id)):
        return held
    raise missing(args.user_id, "AppUser")


@api.read("listApplicationUsers")
def list_app_users(ctx: Context, args: OfApp) -> Listed:
    def keep(held: Assignment) -> bool:
        user = ctx[User][held.user]
        names = (held.user_name, user.first_name, user.last_name, user.email)
        return any(name.lower().startswith(args.q.lower()) for name in names)

    id = need(ctx, App, args.app_id).id
    found, more = scan(ctx[Assignment], pair(id, args.after or ""), args.size(50, 500), keep, key=id)
    return listed([_app_user(ctx, one, args.expand) for one in found], found[-1].user if more else None)


@api.read("getApplicationUser")
def get_app_user(ctx: Context, args: OfApp) -> Json:
    return _app_user(ctx, _assignment(ctx, args), args.expand)


@api.write("assignUserToApplication", gaps=["profile"])
def assign_user(ctx: Context, args: NewAssignment) -> Json:
    app, user = need(ctx, App, args.app_id), need(ctx, User, args.id)
    if user.status == "DEPROVISIONED":
        raise wrong_status()
    if args.scope == "GROUP" and app.id not in access.granted(ctx, user):
        raise Gap("the scope GROUP for a user whom no group assigns")
    return _app_user(ctx, access.assign(ctx, app, user, args.scope, args.credentials.user_name))


@api.write("unassignUserFromApplication")
def unassign_user(ctx: Context, args: OfApp) -> None:
    if (held := _assignment(ctx, args)).scope == "GROUP":
        cause = "The app cannot be unassigned while a group of the user grants it"
        raise ApiError("E0000046", 403, message="Deactivate application for user forbidden.", causes=[cause])
    access.unassign(ctx, held)
    access.reconcile(ctx, ctx[User][held.user])


def _app_group(ctx: Context, held: GroupAssignment, expand: str = "") -> Json:
    if expand not in ("", "group"):
        raise Gap(f"`expand={expand[:40]}`")
    links = {"app": link(ctx, f"apps/{held.app}"), "group": link(ctx, f"groups/{held.group}")}
    links["self"] = link(ctx, f"apps/{held.app}/groups/{held.group}")
    return {
        "id": held.group,
        "priority": held.priority,
        "lastUpdated": stamp(held.at_us),
        "profile": {},
        "_links": links,
    } | ({"_embedded": {"group": GROUPS.one(ctx, ctx[Group][held.group])}} if expand else {})


def _grant(ctx: Context, args: OfApp) -> GroupAssignment:
    if held := ctx[GroupAssignment].get(pair(need(ctx, App, args.app_id).id, args.group_id)):
        return held
    raise missing(args.group_id, "GroupAppAssignment")


@api.read("listApplicationGroupAssignments")
def list_app_groups(ctx: Context, args: OfApp) -> Listed:
    def keep(held: GroupAssignment) -> bool:
        return ctx[Group][held.group].name.lower().startswith(args.q.lower())

    id = need(ctx, App, args.app_id).id
    found, more = scan(ctx[GroupAssignment], pair(id, args.after or ""), args.size(20, 200), keep, key=id)
    return listed([_app_group(ctx, one, args.expand) for one in found], found[-1].group if more else None)


@api.read("getApplicationGroupAssignment")
def get_app_group(ctx: Context, args: OfApp) -> Json:
    return _app_group(ctx, _grant(ctx, args), args.expand)


@api.write("assignGroupToApplication", gaps=["profile"])
def assign_group(ctx: Context, args: OfApp) -> Json:
    app, group = need(ctx, App, args.app_id), need(ctx, Group, args.group_id)
    return _app_group(ctx, access.grant(ctx, app, group, args.priority))


@api.write("unassignApplicationFromGroup")
def unassign_group(ctx: Context, args: OfApp) -> None:
    access.withdraw(ctx, _grant(ctx, args))
