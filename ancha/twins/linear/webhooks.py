"""Webhooks about issues and comments: https://linear.app/developers/webhooks"""

from ancha.kernel.events import AGENT
from ancha.spec.times import HOUR, MINUTE
from ancha.twins.kit.formats import new_uuid
from ancha.twins.kit.operations import Context
from ancha.twins.kit.signing import hmac_hex
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import JSON, encode_json
from ancha.twins.linear.api import Json, is_visible
from ancha.twins.linear.audience import reach_of
from ancha.twins.linear.records import Comment, Issue, Label, User
from ancha.twins.linear.views import View, organization

SECRET = "linear webhooks"

_USER, _TEAM = "id name email url", "id key name"
_ISSUE = (
    "id createdAt updatedAt archivedAt identifier number title description priority priorityLabel estimate "
    "dueDate startedAt completedAt canceledAt trashed labelIds previousIdentifiers reactionData url"
)


class LinearDelivery(Delivery):
    timeout_s = 5
    retry_after_us = (MINUTE, HOUR, 6 * HOUR)

    def body(self, webhook: Webhook, now_s: int) -> bytes:
        """The SDK refuses one that is a minute old."""
        return encode_json(webhook.payload | {"webhookTimestamp": now_s * 1000})

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {
            "Content-Type": JSON,
            "User-Agent": "Linear-Webhook",
            "Linear-Delivery": webhook.id,
            "Linear-Event": webhook.payload["type"],
            "Linear-Signature": hmac_hex(twin.secret(SECRET), body),
            "Linear-Timestamp": str(now_s * 1000),
        }


def announce(ctx: Context, old: Issue | Comment | None, new: Issue | Comment | None) -> None:
    if ctx.twin.subscribed and (said := new or old) and is_visible(agent := ctx.as_user(ctx.twin.bot), said):
        ctx.announce(lambda: [_webhook(agent, ctx[User][ctx.user], said, old, new is None)])


def _pick(view: View, names: str) -> Json:
    return {name: view[name] for name in names.split()}


def _data(ctx: Context, said: Issue | Comment) -> Json:
    view = View(ctx, said)
    if isinstance(said, Comment):
        issue = view["issue"]
        team = {"teamId": said.place, "team": _pick(issue["team"], _TEAM)}
        return _pick(
            view, "id createdAt updatedAt editedAt resolvedAt body issueId parentId reactionData"
        ) | {
            "userId": said.author,
            "user": _pick(view["user"], _USER),
            "issue": _pick(issue, "id identifier title url") | team,
        }
    return _pick(view, _ISSUE) | {
        **{f"{name}Id": getattr(said, name) for name in ("assignee", "project", "cycle", "parent")},
        "teamId": said.place,
        "stateId": said.state_id,
        "creatorId": said.author,
        "subscriberIds": view["subscribers"].ids,
        "sortOrder": 0,
        "prioritySortOrder": 0,
        "team": _pick(view["team"], _TEAM),
        "state": _pick(view["state"], "id name color type"),
        "assignee": _pick(view["assignee"], _USER) if said.assignee else None,
        "labels": [_pick(View(ctx, label), "id name color") for label in ctx[Label].pick(said.label_ids)],
    }


def _webhook(
    ctx: Context, actor: User, said: Issue | Comment, old: Issue | Comment | None, gone: bool
) -> Webhook:
    kind, data, org = type(said).__name__, _data(ctx, said), organization(ctx)
    action = "remove" if gone or data.get("trashed") else "update" if old else "create"
    issue = said if isinstance(said, Issue) else ctx[Issue][said.thread]
    payload = {
        "action": action,
        "type": kind,
        "actor": _pick(View(ctx, actor), _USER) | {"type": "user"},
        "createdAt": data["updatedAt"],
        "data": data,
        "url": View(ctx, said)["url"],
        "organizationId": org.id,
        "webhookId": org.id[:-4] + "0001",
        "webhookTimestamp": ctx.step.now // 1000,
    }
    if old and action == "update":
        before = _data(ctx, old).items()
        payload["updatedFrom"] = {key: was for key, was in before if was != data[key] and not _is_nested(key)}
    is_its_own = said is issue and issue.author == ctx.twin.bot
    what = issue.identifier if said is issue else f"a comment on {issue.identifier}"
    return Webhook(
        tool="linear",
        type=f"{kind}.{action}",
        id=new_uuid(ctx.step, "linear.delivery"),
        payload=payload,
        summary=f"{actor.name} {action}d {what}: {issue.title}",
        conversation=issue.id,
        addressed=ctx.step.actor != AGENT
        and not gone
        and (is_its_own or reach_of(ctx, said).includes(ctx.user)),
    )


def _is_nested(key: str) -> bool:
    return key in ("team", "state", "assignee", "labels", "issue", "user")
