"""Event notifications, in the form that S3 hands to a Lambda function."""

from urllib.parse import quote_plus

from ancha.kernel.events import AGENT
from ancha.spec.times import MINUTE
from ancha.twins.amazon_s3.api import ACCOUNT
from ancha.twins.amazon_s3.records import Bucket, Stored
from ancha.twins.kit.formats import iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.twin import Twin
from ancha.twins.kit.webhooks import Delivery, Webhook


class S3Delivery(Delivery):
    """S3 signs nothing, since it only calls AWS's own services. Retries are Lambda's."""

    timeout_s = 15
    retry_after_us = (MINUTE, 2 * MINUTE)

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        return {"Content-Type": "application/json"}


def notify(ctx: Context, bucket: Bucket, stored: Stored, event: str) -> None:
    ctx.announce(lambda: [_webhook(ctx, bucket, stored, event)])


def _webhook(ctx: Context, bucket: Bucket, stored: Stored, event: str) -> Webhook:
    id, principal = f"{ctx.step.new_id('amazon-s3.event'):018X}", {"principalId": ACCOUNT}
    shown: dict[str, object] = {"key": quote_plus(stored.key, "/"), "sequencer": id}
    if event.startswith("ObjectCreated"):
        shown |= {"size": stored.size, "eTag": stored.etag}
    if bucket.versioning != "off":
        shown["versionId"] = stored.version
    place = {"name": bucket.name, "ownerIdentity": principal, "arn": f"arn:aws:s3:::{bucket.name}"}
    record = {
        "eventVersion": "2.1",
        "eventSource": "aws:s3",
        "awsRegion": bucket.region,
        "eventTime": iso(ctx.step.now, "milliseconds"),
        "eventName": event,
        "userIdentity": principal,
        "requestParameters": {"sourceIPAddress": "192.0.2.1"},
        "responseElements": {"x-amz-request-id": id, "x-amz-id-2": id},
        "s3": {"s3SchemaVersion": "1.0", "configurationId": "agent", "bucket": place, "object": shown},
    }
    return Webhook(
        tool="amazon-s3",
        type=event,
        id=id,
        payload={"Records": [record]},
        summary=f"S3 {event}: {' '.join(stored.label().split())}",
        conversation=stored.label(),
        addressed=ctx.step.actor != AGENT,
    )
