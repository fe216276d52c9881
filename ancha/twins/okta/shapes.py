"""What a file may say about Okta: its seed, and what people do at the sign-in page."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from msgspec import field

from ancha.spec.shapes import Action, Objection, Past, Shape, Slug, Text, about, declares
from ancha.twins.kit.mail import Address
from ancha.twins.kit.seeds import repeats
from ancha.twins.okta.records import GroupId, Status, UserId

# The base profile's attributes that are fields of a user's record, and the others.
FIELDS = {"login": "login", "email": "email", "firstName": "first_name", "lastName": "last_name"} | {
    name: name for name in ("title", "department", "manager")
}
OTHER_ATTRIBUTES = (
    *("city", "costCenter", "countryCode", "displayName", "division", "employeeNumber", "honorificPrefix"),
    *("honorificSuffix", "locale", "managerId", "middleName", "mobilePhone", "nickName", "organization"),
    *("postalAddress", "preferredLanguage", "primaryPhone", "profileUrl", "secondEmail", "state"),
    *("streetAddress", "timezone", "userType", "zipCode"),
)


class UserSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("okta.user")] = None
    email: Annotated[Address, about("Also the login.")]
    first_name: Text
    last_name: Text
    title: str | None = None
    department: str | None = None
    manager: str | None = None
    attributes: Annotated[dict[str, str], about("More of the profile, by Okta's names.")] = field(
        default_factory=dict
    )
    status: Status = "ACTIVE"
    has_factors: bool = False
    groups: tuple[GroupId, ...] = ()
    at: Past = 0


class GroupSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("okta.group")] = None
    name: Text
    description: str = ""
    imported: Annotated[bool, about("An app owns it, so the API cannot change its members.")] = False


class AppSeed(Shape, kw_only=True):
    ref: Annotated[str | None, declares("okta.app")] = None
    name: Text
    url: Text
    active: bool = True
    groups: tuple[GroupId, ...] = ()
    users: tuple[UserId, ...] = ()


class SignInSeed(Shape, kw_only=True):
    user: UserId
    fails: bool = False
    ip: str = "192.0.2.10"
    at: Past = 0


class OktaSeed(Shape, kw_only=True):
    org: Annotated[Slug, about("Its host is ORG.okta.com.")] = "acme"
    bot: Annotated[UserId | None, about("The administrator whose token the agent has.")] = None
    custom_attributes: Annotated[tuple[Text, ...], about("What profiles may have beside Okta's own.")] = ()
    users: tuple[UserSeed, ...] = ()
    groups: tuple[GroupSeed, ...] = ()
    apps: tuple[AppSeed, ...] = ()
    sign_ins: Annotated[tuple[SignInSeed, ...], about("History for the log. It changes no status.")] = ()

    def review(self) -> Iterator[Objection]:
        yield from repeats(self.users, "email", "is listed twice", "Give each user their own.")
        for user in self.users:
            for name in user.attributes:
                if name not in OTHER_ATTRIBUTES and name not in self.custom_attributes:
                    yield Objection(user, "attributes", f"has `{name}`", "List it in `custom_attributes`.")
        names = {"everyone"}
        for group in (group for group in self.groups if not group.imported):
            if group.name.lower() in names:
                yield Objection(group, "name", "is taken", "Choose another. Everyone is built in.")
            names.add(group.name.lower())


class SignIn(Action, kw_only=True):
    """Tries to sign in. Ten wrong passwords in a row lock them out."""

    target_field: ClassVar[str] = "user"

    user: UserId
    fails: Annotated[bool, about("They give the wrong password.")] = False
    ip: str = "192.0.2.10"


class SetPassword(Action, kw_only=True):
    """Finishes an activation or a reset, or changes an expired password, and so becomes active."""

    target_field: ClassVar[str] = "user"

    user: UserId
