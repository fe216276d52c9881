"""Plants a seed through the same functions that serve calls."""

from collections.abc import Sequence

from msgspec.structs import replace

from ancha.kernel.records import Record
from ancha.spec.times import DAY
from ancha.twins.kit.accounts import Member, assign_accounts
from ancha.twins.kit.operations import Context
from ancha.twins.linear.api import new_id
from ancha.twins.linear.comments import NewComment, add_comment
from ancha.twins.linear.issues import Fields, change, open_issue
from ancha.twins.linear.planning import NewLabel, ProjectFields, add_label, add_project
from ancha.twins.linear.records import (
    Cycle,
    Issue,
    Label,
    Organization,
    Project,
    ProjectState,
    ProjectStatus,
    State,
    Team,
    User,
)
from ancha.twins.linear.shapes import USUAL_STATES, IssueSeed, LinearSeed, TeamSeed, UserSeed
from ancha.twins.linear.views import slug

_STATUSES: dict[ProjectState, str] = {
    "backlog": "Backlog",
    "planned": "Planned",
    "started": "In Progress",
    "paused": "Paused",
    "completed": "Completed",
    "canceled": "Canceled",
}


def plant(ctx: Context, seed: LinearSeed, cast: Sequence[Member]) -> None:
    step, start_us = ctx.step, ctx.step.now
    oldest = min((issue.at for team in seed.teams for issue in team.issues), default=0)
    step.now = now = start_us + oldest - DAY
    name = seed.workspace.replace("-", " ").title()
    step.put(Organization(id=new_id(ctx, Organization), name=name, url_key=seed.workspace, at_us=now))
    for type, name in _STATUSES.items():
        step.put(ProjectStatus(id=new_id(ctx, ProjectStatus), name=name, type=type, at_us=now))
    for user in sorted(seed.users, key=lambda user: not user.handle):
        _add_user(ctx, user, user.ref)
    bot = assign_accounts(
        step, User, seed.bot, cast, lambda member: _add_user(ctx, UserSeed(ref=member.ref, name=member.name))
    )
    ctx = ctx.as_user(bot.id)
    teams = [_add_team(ctx, team, start_us) for team in seed.teams]
    # History may be older than somebody's loss of access, so everyone is let in while it is written.
    for team in teams:
        step.put(replace(team, members=tuple(ctx[User].ids())))
    _add_plans(ctx, seed)
    issues = [(issue, team) for one, team in zip(seed.teams, teams, strict=True) for issue in one.issues]
    issues.sort(key=lambda pair: pair[0].at)
    ids = [_add_issue(ctx, team, issue, start_us) for issue, team in issues]
    for (issue, _), id in zip(issues, ids, strict=True):
        if issue.parent:
            step.now = start_us + issue.at
            change(ctx, ctx[Issue][id], Fields(parent_id=ctx.named(Issue, issue.parent).id))
    for team in teams:
        step.put(team)


def _id(ctx: Context, kind: type[Record], ref: str | None) -> str | None:
    return ref and ctx.named(kind, ref).id


def _add_user(ctx: Context, seed: UserSeed, ref: str | None = None) -> User:
    handle = seed.handle or slug(seed.name) or "user"
    while ctx[User].first(("handle", handle)):
        handle += "2"
    user = User(
        id=new_id(ctx, User),
        ref=ref,
        name=seed.name,
        handle=handle,
        email=seed.email or f"{handle}@example.com",
        external=seed.external,
        at_us=ctx.step.now,
    )
    return ctx.step.put(user)


def _add_team(ctx: Context, seed: TeamSeed, start_us: int) -> Team:
    id, now, put = new_id(ctx, Team), ctx.step.now, ctx.step.put
    for position, state in enumerate(seed.states or USUAL_STATES):
        put(
            State(
                id=new_id(ctx, State), team=id, name=state.name, type=state.type, position=position, at_us=now
            )
        )
    for number, one in enumerate(sorted(seed.cycles, key=lambda one: one.start), 1):
        cycle = Cycle(
            id=new_id(ctx, Cycle),
            ref=one.ref,
            team=id,
            number=number,
            name=one.name,
            starts_us=start_us + one.start,
            ends_us=start_us + one.end,
            at_us=now,
        )
        put(cycle)
    members = tuple(dict.fromkeys(ctx.named(User, ref).id for ref in seed.members))
    team = Team(id=id, ref=seed.ref, key=seed.key, name=seed.name, members=members, at_us=now)
    return replace(team, description=seed.description, private=seed.private)


def _label(ctx: Context, name: str, team: str | None, is_group: bool = False) -> str:
    found = (one for one in ctx[Label].find(("name", name.lower())) if one.team in (None, team))
    new = NewLabel(name=name, team_id=team if is_group else None, is_group=is_group)
    return (next(found, None) or add_label(ctx, new)).id


def _add_plans(ctx: Context, seed: LinearSeed) -> None:
    for label in seed.labels:
        team = _id(ctx, Team, label.team)
        group = label.group and _label(ctx, label.group, team, is_group=True)
        add_label(ctx, NewLabel(name=label.name, team_id=team, parent_id=group), label.ref)
    for project in seed.projects:
        fields = ProjectFields(
            name=project.name,
            description=project.description,
            team_ids=[ctx.named(Team, ref).id for ref in project.teams],
            status_id=ctx[ProjectStatus].ids(project.state)[0],
            lead_id=_id(ctx, User, project.lead),
            target_date=project.target_date,
        )
        add_project(ctx, fields, project.ref)


def _add_issue(ctx: Context, team: Team, seed: IssueSeed, start_us: int) -> str:
    ctx.step.now = start_us + seed.at
    fields = Fields(
        title=seed.title,
        description=seed.description,
        state_id=seed.state and ctx[State].ids((team.id, "name", seed.state.lower()))[0],
        priority=seed.priority,
        estimate=seed.estimate,
        due_date=seed.due_date,
        assignee_id=_id(ctx, User, seed.assignee),
        project_id=_id(ctx, Project, seed.project),
        cycle_id=_id(ctx, Cycle, seed.cycle),
        label_ids=[_label(ctx, name, team.id) for name in seed.labels],
    )
    issue = open_issue(ctx.as_user(_id(ctx, User, seed.user) or ctx.user), team, fields, seed.ref)
    for comment in seed.comments:
        ctx.step.now = start_us + (seed.at if comment.at is None else comment.at)
        author = ctx.as_user(ctx.named(User, comment.user).id)
        add_comment(author, NewComment(issue_id=issue.id, body=comment.body), comment.ref)
    return issue.id
