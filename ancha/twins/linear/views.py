"""Records as Linear's schema shows them. A field is worked out only when it is asked for, or filtered on."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import graphql as gql

from ancha.kernel.records import Record
from ancha.twins.kit.formats import iso
from ancha.twins.kit.operations import Context
from ancha.twins.linear.api import Json, is_visible, type_name
from ancha.twins.linear.audience import followers, people_in
from ancha.twins.linear.records import (
    DROPPED,
    GREY,
    PRIORITIES,
    Attachment,
    Comment,
    Cycle,
    Issue,
    Label,
    Organization,
    Project,
    ProjectStatus,
    Relation,
    State,
    Team,
    User,
)

Field = Callable[[Context, Any], Any]


class View:
    __slots__ = ("_ctx", "_fields", "record")

    def __init__(self, ctx: Context, record: Record) -> None:
        self._ctx, self.record, self._fields = ctx, record, FIELDS[type(record)]

    def __getitem__(self, name: str) -> Any:
        return self._fields[name](self._ctx, self.record)

    def __contains__(self, name: str) -> bool:
        return name in self._fields


class Many:
    """A connection, before its arguments are known. `key` names `ids`, so that its order can be kept."""

    def __init__(self, ctx: Context, kind: type[Record], ids: Sequence[str], key: Hashable = None) -> None:
        self.ctx, self.kind, self.ids, self.key = ctx, kind, ids, key

    def records(self, archived: bool = False) -> list[Any]:
        return [record for record in self.ctx[self.kind].pick(self.ids) if self.shows(record, archived)]

    def shows(self, record: Any, archived: bool) -> bool:
        is_put_away = self.kind is Issue and record.archived_us is not None
        return (archived or not is_put_away) and is_visible(self.ctx, record)

    def __call__(self, args: Json) -> Json:
        from ancha.twins.linear.connections import page  # which shows its records through this module

        return page(self, args)


def indexed(ctx: Context, kind: type[Record], key: Hashable = None) -> Many:
    return Many(ctx, kind, ctx[kind].ids(key), ("index", key))


@lru_cache(maxsize=4096)
def stamp(us: int | None) -> str | None:
    return None if us is None else iso(us, "milliseconds")


def updated_us(ctx: Context, record: Any) -> int:
    """A comment counts as a change of its issue."""
    us: int = getattr(record, "updated_us", record.at_us)
    if type(record) is Issue and (comments := ctx[Comment].find(record.id)):
        return max(us, *(comment.at_us for comment in comments))
    return us


def organization(ctx: Context) -> Organization:
    return ctx[Organization][ctx[Organization].ids()[0]]


def address(ctx: Context, path: str) -> str:
    return f"https://linear.app/{organization(ctx).url_key}/{path}"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-")


def _own(names: str = "", **renamed: str) -> dict[str, Field]:
    def field(name: str) -> Field:
        if name.endswith("_us"):
            return lambda ctx, record: stamp(getattr(record, name))
        return lambda ctx, record: getattr(record, name)

    spelled = {name: name for name in ("id", *names.split())} | {"createdAt": "at_us"} | renamed
    return {name: field(own) for name, own in spelled.items()} | {
        "updatedAt": lambda ctx, record: stamp(updated_us(ctx, record)),
        "archivedAt": lambda ctx, record: stamp(getattr(record, "archived_us", None)),
    }


def _one(kind: type[Record], name: str) -> Field:
    def field(ctx: Context, record: Record) -> View | None:
        found = ctx[kind].get(getattr(record, name) or "")
        return View(ctx, found) if found and is_visible(ctx, found) else None

    return field


def _many(kind: type[Record], prefix: str = "") -> Field:
    return lambda ctx, record: indexed(ctx, kind, (prefix, record.id) if prefix else record.id)


def _listed(kind: type[Record], name: str) -> Field:
    return lambda ctx, record: Many(ctx, kind, getattr(record, name))


def _fixed(**values: object) -> dict[str, Field]:
    def field(value: object) -> Field:
        return lambda ctx, record: value

    return {name: field(value) for name, value in values.items()}


def _ended(name: str, *states: str) -> Field:
    return lambda ctx, record: stamp(record.ended_us) if getattr(record, name) in states else None


def _related(type: str, *ends: str) -> Field:
    return lambda ctx, issue: any(
        one.type == type for end in ends for one in ctx[Relation].find((end, issue.id))
    )


def _scope(ctx: Context, record: Record) -> list[tuple[int, str]]:
    issues = ctx[Issue].find(record.id)
    return [
        (1 if i.estimate is None else i.estimate, i.state_type) for i in issues if i.state_type not in DROPPED
    ]


def _progress(ctx: Context, record: Record) -> float:
    """As the schema words it: what is started counts for a quarter."""
    scope, shares = _scope(ctx, record), {"completed": 1, "started": 0.25}
    return sum(size * shares.get(state, 0) for size, state in scope) / (sum(size for size, _ in scope) or 1)


def _is_active(ctx: Context, cycle: Cycle) -> bool:
    return cycle.starts_us <= ctx.step.now < cycle.ends_us


def _is_next(ctx: Context, cycle: Cycle) -> bool:
    later = [one.starts_us for one in ctx[Cycle].find(cycle.team) if one.starts_us > ctx.step.now]
    return cycle.starts_us == min(later, default=None)


def _is_previous(ctx: Context, cycle: Cycle) -> bool:
    earlier = [one.ends_us for one in ctx[Cycle].find(cycle.team) if one.ends_us <= ctx.step.now]
    return cycle.ends_us == max(earlier, default=None)


def first_state(ctx: Context, team: str, *types: str) -> State | None:
    return next(filter(None, (ctx[State].first((team, type)) for type in types)), None)


def default_state(ctx: Context, team: str) -> State:
    return first_state(ctx, team, "backlog", "unstarted") or ctx[State].find(team)[0]


def _shown(ctx: Context, record: Record | None) -> View | None:
    return View(ctx, record) if record else None


def _url(ctx: Context, issue: Issue) -> str:
    return address(ctx, f"issue/{issue.identifier}/{slug(issue.title)}")


_ORGANIZATION: dict[str, Field] = {"organization": lambda ctx, record: View(ctx, organization(ctx))}
_PRIORITY: dict[str, Field] = {"priorityLabel": lambda ctx, record: PRIORITIES[record.priority]}
_UNSHARED = {
    "disallowedIssueFields": (),
    "sharedWithCount": 0,
    "sharedWithUsers": (),
    "viewerHasOnlySharedAccess": False,
    "isShared": False,
}

FIELDS: dict[type[Record], dict[str, Field]] = {
    Organization: _own("name", urlKey="url_key")
    | _fixed(releaseChannel="public")
    | {
        "userCount": lambda ctx, _: len(ctx[User]),
        "createdIssueCount": lambda ctx, _: len(ctx[Issue]),
        "projectStatuses": lambda ctx, _: [View(ctx, status) for status in ctx[ProjectStatus]],
        "teams": lambda ctx, _: indexed(ctx, Team),
        "users": lambda ctx, _: indexed(ctx, User),
        "labels": lambda ctx, _: indexed(ctx, Label, ("team", None)),
    },
    User: _own("name email", displayName="handle", guest="external")
    | _ORGANIZATION
    | _fixed(active=True, isAssignable=True, isMentionable=True, timezone="UTC", avatarBackgroundColor=GREY)
    | {
        "initials": lambda ctx, user: "".join(word[0] for word in user.name.split()[:2]).upper(),
        "isMe": lambda ctx, user: user.id == ctx.user,
        "url": lambda ctx, user: address(ctx, f"profiles/{user.handle}"),
        "canAccessAnyPublicTeam": lambda ctx, user: not user.external,
        "createdIssueCount": lambda ctx, user: len(ctx[Issue].ids(("by", user.id))),
        "assignedIssues": _many(Issue),
        "createdIssues": _many(Issue, "by"),
        "teams": lambda ctx, user: Many(
            ctx, Team, [team.id for team in ctx[Team] if user.id in team.members]
        ),
    },
    Team: _own("name key description private", displayName="name")
    | _ORGANIZATION
    | _fixed(timezone="UTC", issueEstimationType="linear", defaultIssueEstimate=1, cycleDuration=2)
    | {
        "visibility": lambda ctx, team: "private" if team.private else "public",
        "issueCount": lambda ctx, team: lambda args: len(indexed(ctx, Issue, team.id).records()),
        "cyclesEnabled": lambda ctx, team: bool(ctx[Cycle].ids(team.id)),
        "triageEnabled": lambda ctx, team: bool(first_state(ctx, team.id, "triage")),
        "triageIssueState": lambda ctx, team: _shown(ctx, first_state(ctx, team.id, "triage")),
        "defaultIssueState": lambda ctx, team: View(ctx, default_state(ctx, team.id)),
        "activeCycle": lambda ctx, team: next(
            (View(ctx, cycle) for cycle in ctx[Cycle].find(team.id) if _is_active(ctx, cycle)), None
        ),
        "members": _listed(User, "members"),
        "issues": _many(Issue),
        "states": _many(State),
        "cycles": _many(Cycle),
        "projects": _many(Project),
        "labels": lambda ctx, team: Many(ctx, Label, [x.id for x in ctx[Label] if x.team in (None, team.id)]),
    },
    State: _own("name type position")
    | _fixed(color=GREY)
    | {
        "team": _one(Team, "team"),
        "issues": lambda ctx, state: Many(
            ctx, Issue, [issue.id for issue in ctx[Issue].find(state.team) if issue.state_id == state.id]
        ),
    },
    Label: _own("name color description", isGroup="is_group")
    | {"team": _one(Team, "team"), "parent": _one(Label, "parent"), "creator": _one(User, "creator")}
    | {"issues": _many(Issue), "children": _many(Label, "parent")},
    ProjectStatus: _own("name type") | _fixed(color=GREY),
    Project: _own("name description content state priority", startDate="start_date", targetDate="target_date")
    | _own(startedAt="started_us")
    | _PRIORITY
    | _fixed(color=GREY)
    | {
        "slugId": lambda ctx, project: project.id[-12:],
        "url": lambda ctx, project: address(ctx, f"project/{slug(project.name)}-{project.id[-12:]}"),
        "status": lambda ctx, project: _shown(ctx, ctx[ProjectStatus].first(project.state)),
        "completedAt": _ended("state", "completed"),
        "canceledAt": _ended("state", "canceled"),
        "progress": _progress,
        "scope": lambda ctx, project: sum(size for size, _ in _scope(ctx, project)),
        "lead": _one(User, "lead"),
        "creator": _one(User, "creator"),
        "members": _listed(User, "members"),
        "teams": _listed(Team, "teams"),
        "accessibleTeams": _listed(Team, "teams"),
        "issues": _many(Issue),
    },
    Cycle: _own("name number description", startsAt="starts_us", endsAt="ends_us")
    | {
        "completedAt": lambda ctx, cycle: stamp(cycle.ends_us) if cycle.ends_us <= ctx.step.now else None,
        "isPast": lambda ctx, cycle: cycle.ends_us <= ctx.step.now,
        "isFuture": lambda ctx, cycle: cycle.starts_us > ctx.step.now,
        "isActive": _is_active,
        "isNext": _is_next,
        "isPrevious": _is_previous,
        "progress": _progress,
        "team": _one(Team, "team"),
        "issues": _many(Issue),
    },
    Issue: _own(
        "identifier number title description priority estimate", dueDate="due_date", labelIds="label_ids"
    )
    | _own(previousIdentifiers="previous_identifiers", startedAt="started_us")
    | _PRIORITY
    | _fixed(sharedAccess=_UNSHARED, reactionData=())
    | {
        "url": _url,
        "branchName": lambda ctx, i: f"{ctx[User][ctx.user].handle}/{i.identifier.lower()}-{slug(i.title)}",
        "trashed": lambda ctx, issue: issue.trashed or None,
        "completedAt": _ended("state_type", "completed"),
        "canceledAt": _ended("state_type", *DROPPED),
        "team": lambda ctx, issue: View(ctx, ctx[Team][issue.place]),
        "state": lambda ctx, issue: View(ctx, ctx[State][issue.state_id]),
        "creator": _one(User, "author"),
        "assignee": _one(User, "assignee"),
        "project": _one(Project, "project"),
        "cycle": _one(Cycle, "cycle"),
        "parent": _one(Issue, "parent"),
        "children": _many(Issue),
        "comments": _many(Comment),
        "attachments": _many(Attachment),
        "labels": _listed(Label, "label_ids"),
        "subscribers": lambda ctx, issue: Many(
            ctx, User, sorted(followers(ctx, issue) | people_in(ctx, issue))
        ),
        "relations": _many(Relation, "from"),
        "inverseRelations": _many(Relation, "to"),
        "hasBlockingRelations": _related("blocks", "from"),
        "hasBlockedByRelations": _related("blocks", "to"),
        "hasDuplicateRelations": _related("duplicate", "from", "to"),
        "hasRelatedRelations": _related("related", "from", "to"),
        "metadata": lambda ctx, issue: {},  # of a search's result
    },
    Comment: _own(
        body="text", issueId="thread", parentId="parent", editedAt="edited_us", resolvedAt="resolved_us"
    )
    | _fixed(reactionData=())
    | {
        "url": lambda ctx, comment: f"{_url(ctx, ctx[Issue][comment.thread])}#comment-{comment.id[-8:]}",
        "user": _one(User, "author"),
        "resolvingUser": _one(User, "resolved_by"),
        "issue": _one(Issue, "thread"),
        "parent": _one(Comment, "parent"),
        "children": _many(Comment),
    },
    Relation: _own("type") | {"issue": _one(Issue, "issue"), "relatedIssue": _one(Issue, "related_issue")},
    Attachment: _own("url title subtitle")
    | {"issue": _one(Issue, "issue"), "creator": _one(User, "creator")},
}

_EMPTY = {"Boolean": False, "Int": 0, "Float": 0, "String": "", "JSONObject": {}}


class Blank:
    """A field that the twin does not keep. It can be shown, but a filter on it is a gap."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __call__(self, ctx: Context, record: Record) -> object:
        return self._value


def fill_in(schema: gql.GraphQLSchema) -> None:
    """The SDK asks for every field. Those not above belong to features that this workspace does not use."""
    for kind, fields in FIELDS.items():
        for name, field in gql.assert_object_type(schema.type_map[type_name(kind)]).fields.items():
            if name not in fields:
                fields[name] = Blank(_empty(field.type))


def _empty(kind: gql.GraphQLOutputType) -> object:
    if not isinstance(kind, gql.GraphQLNonNull):
        return None
    if isinstance(kind.of_type, gql.GraphQLEnumType):
        return next(iter(kind.of_type.values))
    return () if isinstance(kind.of_type, gql.GraphQLList) else _EMPTY[str(kind.of_type)]
