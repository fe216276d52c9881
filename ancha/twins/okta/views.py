"""Users, groups and apps as the API shows them."""

from ancha.twins.kit.caches import Encoded
from ancha.twins.kit.operations import Context
from ancha.twins.okta.api import Json, link, stamp
from ancha.twins.okta.records import App, Group, Org, User
from ancha.twins.okta.shapes import FIELDS

USER_TYPE = "oty00000000000000001"
# What can be done to a user next, which their links say.
_NEXT = {
    "STAGED": "activate deactivate",
    "PROVISIONED": "reactivate deactivate",
    "ACTIVE": "suspend resetPassword expirePassword resetFactors deactivate",
    "RECOVERY": "reactivate resetPassword expirePassword deactivate",
    "PASSWORD_EXPIRED": "resetPassword expirePassword resetFactors deactivate",
    "LOCKED_OUT": "unlock resetPassword expirePassword deactivate",
    "SUSPENDED": "unsuspend deactivate",
    "DEPROVISIONED": "activate",
}
_STEPS = {
    "resetPassword": "reset_password",
    "expirePassword": "expire_password",
    "resetFactors": "reset_factors",
}
_OWN_STEPS = {"changePassword": "change_password", "changeRecoveryQuestion": "change_recovery_question"}


def profile_of(user: User) -> Json:
    own = {name: value for name, field in FIELDS.items() if (value := getattr(user, field)) is not None}
    return {"mobilePhone": None, "secondEmail": None} | own | user.attributes


def _user(ctx: Context, user: User) -> Json:
    password: Json = {} if user.password_changed_us is None else {"password": {}}
    return {
        "id": user.id,
        "status": user.status,
        "created": stamp(user.created_us),
        "activated": stamp(user.activated_us),
        "statusChanged": stamp(user.status_changed_us),
        "lastLogin": stamp(user.last_login_us),
        "lastUpdated": stamp(user.updated_us),
        "passwordChanged": stamp(user.password_changed_us),
        "type": {"id": USER_TYPE},
        "profile": profile_of(user),
        "credentials": password | {"provider": {"type": "OKTA", "name": "OKTA"}},
        "_links": {"self": link(ctx, f"users/{user.id}")}
        | {
            name: link(ctx, f"users/{user.id}/credentials/{step}") | {"method": "POST"}
            for name, step in _OWN_STEPS.items()
            if password and user.status in ("ACTIVE", "PASSWORD_EXPIRED")
        }
        | {
            name: link(ctx, f"users/{user.id}/lifecycle/{_STEPS.get(name, name)}") | {"method": "POST"}
            for name in _NEXT[user.status].split()
        },
    }


def logo(ctx: Context, file: str = "default", size: str = "medium") -> Json:
    return {"name": size, "href": f"{ctx.twin.origin}/assets/img/logos/{file}.png", "type": "image/png"}


def _group(ctx: Context, group: Group) -> Json:
    return {
        "id": group.id,
        "created": stamp(group.created_us),
        "lastUpdated": stamp(group.updated_us),
        "lastMembershipUpdated": stamp(group.members_changed_us),
        "objectClass": ["okta:user_group"],
        "type": group.type,
        "profile": {"name": group.name, "description": group.description},
        "_links": {name: link(ctx, f"groups/{group.id}/{name}") for name in ("users", "apps")}
        | {"logo": [logo(ctx, f"groups/okta-{size}", size) for size in ("medium", "large")]},
    }


def _app(ctx: Context, app: App) -> Json:
    switch = "deactivate" if app.status == "ACTIVE" else "activate"
    return {
        "id": app.id,
        "orn": f"orn:okta:idp:{next(iter(ctx[Org])).id}:apps:bookmark:{app.id}",
        "name": "bookmark",
        "label": app.name,
        "status": app.status,
        "signOnMode": "BOOKMARK",
        "created": stamp(app.created_us),
        "lastUpdated": stamp(app.updated_us),
        "features": [],
        "accessibility": {"selfService": False},
        "visibility": {
            "autoSubmitToolbar": False,
            "hide": {"iOS": False, "web": False},
            "appLinks": {"login": True},
        },
        "credentials": {
            "userNameTemplate": {"template": "${source.login}", "type": "BUILT_IN"},
            "signing": {},
        },
        "settings": {
            "app": {"url": app.url, "requestIntegration": False},
            "notifications": {"vpn": {"network": {"connection": "DISABLED"}}},
        },
        "_links": {name: link(ctx, f"apps/{app.id}/{name}") for name in ("users", "groups")}
        | {
            switch: link(ctx, f"apps/{app.id}/lifecycle/{switch}"),
            "logo": [logo(ctx)],
            "appLinks": [{"name": "login", "href": app.url, "type": "text/html"}],
        },
    }


USERS, GROUPS, APPS = Encoded(_user), Encoded(_group), Encoded(_app)
