"""The webhooks that GitHub sends, and how it signs them."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple, cast
from uuid import UUID

from ancha.spec.problems import excerpt
from ancha.spec.times import SECOND
from ancha.twins.github.access import ticket_of
from ancha.twins.github.api import Json, stamp
from ancha.twins.github.audience import is_agents_business, reach_of
from ancha.twins.github.fixtures import Installation
from ancha.twins.github.git.diffs import changes
from ancha.twins.github.git.history import Signature, fork_of, head_of, parent_tree, signatures
from ancha.twins.github.git.objects import NO_OBJECT, Store
from ancha.twins.github.records import (
    Comment,
    Commit,
    Label,
    Org,
    Pull,
    Remark,
    Repo,
    Review,
    ReviewComment,
    Ticket,
    User,
)
from ancha.twins.github.views.accounts import pushed_us, show_org, show_repo, show_user, web_url
from ancha.twins.github.views.commits import account_of
from ancha.twins.github.views.issues import show_comment, show_issue, show_label
from ancha.twins.github.views.pulls import show_full_pull, show_pull, show_review, show_review_comment
from ancha.twins.kit.operations import Context
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.webhooks import Delivery, Webhook

if TYPE_CHECKING:
    from ancha.twins.github.twin import GitHubTwin
    from ancha.twins.kit.twin import Twin

_REMARKS = {
    Comment: ("issue_comment", "a comment"),
    Review: ("pull_request_review", "a review"),
    ReviewComment: ("pull_request_review_comment", "a review comment"),
}
_VERBS = {
    "review_requested": "requested a review of",
    "review_request_removed": "withdrew a review request on",
    "synchronize": "pushed to",
    "ready_for_review": "marked as ready",
    "converted_to_draft": "made a draft of",
}


class Notice(NamedTuple):
    """One webhook about an issue or a pull request."""

    action: str
    extra: Json  # what the payload has for this action only
    detail: str | None = None  # for the summary


class GitHubDelivery(Delivery):
    """https://docs.github.com/webhooks/webhook-events-and-payloads#delivery-headers"""

    timeout_s = 10.0

    def headers(
        self, twin: "Twin", webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        secret, repo = cast("GitHubTwin", twin).webhook_secret, webhook.payload["repository"]["id"]
        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/ancha",
            "X-GitHub-Event": webhook.type,
            "X-GitHub-Delivery": webhook.id,
            "X-GitHub-Hook-ID": str(repo),
            "X-GitHub-Hook-Installation-Target-ID": str(repo),
            "X-GitHub-Hook-Installation-Target-Type": "repository",
            "X-Hub-Signature": f"sha1={hmac_hex(secret, body, 'sha1')}",
            "X-Hub-Signature-256": f"sha256={hmac_hex(secret, body)}",
        }


def webhook(
    ctx: Context, about: Repo | Ticket, event: str, payload: Json, did: str, addressed: bool = False
) -> Webhook:
    repo = about if isinstance(about, Repo) else ctx[Repo][about.place]
    common = {"repository": show_repo(ctx, repo), "sender": show_user(ctx, ctx.user)}
    if org := ctx[Org].first(("login", repo.owner.lower())):
        common["organization"] = show_org(ctx, org)
    if installation := ctx[Installation].first(None):
        common["installation"] = {"id": int(installation.id), "node_id": f"IN_{installation.id}"}
    number = ctx.step.new_id("github.delivery")
    return Webhook(
        tool="github",
        type=event,
        id=str(UUID(bytes=sha256(b"%d" % number).digest()[:16], version=4)),
        payload=payload | {key: value for key, value in common.items() if key not in payload},
        summary=" ".join(f"{ctx[User][ctx.user].login} {did}".split()),
        conversation=about.label(),
        addressed=addressed and ctx.user != ctx.twin.bot,
    )


def announce(
    ctx: Context, repo: Repo, event: str, show: Callable[[], Json], did: str, action: str | None = None
) -> None:
    """One webhook that is addressed to nobody."""
    ctx.announce(lambda: [webhook(ctx, repo, event, ({"action": action} if action else {}) | show(), did)])


def ticket_webhooks(
    ctx: Context, ticket: Ticket, notices: Sequence[Notice], addressed: bool
) -> Iterator[Webhook]:
    """One change may send several. Only the first can be addressed, so that the agent wakes once."""
    if isinstance(ticket, Pull):
        event, noun = "pull_request", "pull request"
        shown: Json = {"number": ticket.number, "pull_request": show_full_pull(ctx, ticket)}
    else:
        event, noun, shown = "issues", "issue", {"issue": show_issue(ctx, ticket)}
    for index, (action, extra, detail) in enumerate(notices):
        merged = action == "closed" and isinstance(ticket, Pull) and ticket.merged
        verb = "merged" if merged else _VERBS.get(action, action)
        did = f"{verb} {noun} {ticket.label()}{f' ({detail})' if detail else ''}: {ticket.title}"
        yield webhook(ctx, ticket, event, {"action": action, **shown, **extra}, did, addressed and not index)


def announce_remark(
    ctx: Context,
    action: str,
    remark: Remark,
    *,
    before: str | None = None,
    speaks_for: Sequence[Remark] | None = None,
) -> None:
    """It is addressed on behalf of `speaks_for`, by default itself: a review speaks for its comments."""

    def build() -> Iterator[Webhook]:
        ticket, (event, noun) = ticket_of(ctx, remark.thread), _REMARKS[type(remark)]
        payload = {"action": action, **_remark_payload(ctx, ticket, remark)}
        if before is not None:
            payload["changes"] = {"body": {"from": before}}
        addressed = any(
            is_agents_business(ctx, ticket) or reach_of(ctx, one).includes(ctx.twin.bot)
            for one in ([remark] if speaks_for is None else speaks_for)
        )
        state = f" ({remark.state})" if isinstance(remark, Review) else ""
        did = f"{'wrote' if action == 'created' else action} {noun}{state} on {ticket.label()}"
        said = f": {excerpt(remark.text, 2000)}" if remark.text else ""
        yield webhook(ctx, ticket, event, payload, did + said, addressed)

    ctx.announce(build)


def _remark_payload(ctx: Context, ticket: Ticket, remark: Remark) -> Json:
    if isinstance(remark, Comment):
        return {"issue": show_issue(ctx, ticket), "comment": show_comment(ctx, remark)}
    pull = {"pull_request": show_pull(ctx, ctx[Pull][ticket.id])}
    if isinstance(remark, Review):
        return pull | {"review": show_review(ctx, remark) | {"state": remark.state}}
    return pull | {"comment": show_review_comment(ctx, cast(ReviewComment, remark))}


def announce_label(ctx: Context, action: str, label: Label, old: Label | None = None) -> None:
    def build() -> Iterator[Webhook]:
        repo, payload = ctx[Repo][label.repo], {"action": action, "label": show_label(ctx, label)}
        if old:
            fields = [
                name
                for name in ("name", "color", "description")
                if getattr(old, name) != getattr(label, name)
            ]
            payload["changes"] = {name: {"from": getattr(old, name) or ""} for name in fields}
        yield webhook(ctx, repo, "label", payload, f"{action} the label {label.name} in {repo.name}")

    ctx.announce(build)


def push_webhooks(
    ctx: Context, repo: Repo, name: str, old: Commit | None, new: Commit | None, kind: str = "branch"
) -> Iterator[Webhook]:
    if not (old and new):
        payload: Json = {"ref": name, "ref_type": kind, "pusher_type": "user"}
        if new:
            payload |= {"master_branch": repo.default_branch, "description": repo.description}
        event = "create" if new else "delete"
        yield webhook(ctx, repo, event, payload, f"{event}d the {kind} {name} in {repo.name}")
    start = old or head_of(ctx, repo.id, repo.default_branch)
    fork = fork_of(ctx, start, new) if start and new else None
    before, after = (commit.sha if commit else NO_OBJECT for commit in (old, new))
    pusher = ctx[User][ctx.user]
    # In this one event, GitHub gives these two times as numbers.
    times = {"created_at": repo.at_us // SECOND, "pushed_at": pushed_us(ctx, repo) // SECOND}
    payload = {
        "ref": f"refs/{'tags' if kind == 'tag' else 'heads'}/{name}",
        "before": before,
        "after": after,
        "created": old is None,
        "deleted": new is None,
        "forced": bool(old and fork and fork.ours),
        "base_ref": None,
        "compare": f"{web_url(ctx, repo.id)}/compare/{before[:12]}...{after[:12]}",
        "commits": [_pushed(ctx, commit) for commit in fork.theirs[-2048:]] if fork else [],
        "head_commit": new and _pushed(ctx, new),
        "pusher": {"name": pusher.login, "email": pusher.email},
        "repository": show_repo(ctx, repo) | times,
    }
    yield webhook(ctx, repo, "push", payload, f"pushed to {name} in {repo.name}")


def _pushed(ctx: Context, commit: Commit) -> Json:
    def person(signature: Signature) -> Json:
        account = account_of(ctx, signature)
        return {"name": signature.name, "email": signature.email} | (
            {"username": account.login} if account else {}
        )

    author, committer = signatures(ctx, commit)
    changed = changes(Store(ctx.blobs), parent_tree(ctx, commit), commit.tree)
    return {
        "id": commit.sha,
        "tree_id": commit.tree,
        "distinct": True,
        "message": commit.message,
        "timestamp": stamp(committer.at_us),
        "url": f"{web_url(ctx, commit.place)}/commit/{commit.sha}",
        "author": person(author),
        "committer": person(committer),
        **{
            status: [change.path for change in changed if change.status == status]
            for status in ("added", "removed", "modified")
        },
    }
