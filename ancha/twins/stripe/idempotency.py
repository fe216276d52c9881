"""A request that repeats a key gets the first one's answer: https://docs.stripe.com/api/idempotent_requests"""

import re
from collections.abc import Callable
from hashlib import blake2b

import msgspec

from ancha.kernel.step import Step
from ancha.spec.times import DAY
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.twin import Call
from ancha.twins.kit.wire import Malformed, Reply
from ancha.twins.stripe.records import Answer

_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.I)
_sorted_json = msgspec.json.Encoder(order="sorted").encode


class Keys:
    """The SDKs make up a random key for each write. Numbering those keeps two runs' logs the same."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def logged(self, key: str) -> str:
        if len(key) > 255:
            raise Malformed("Invalid idempotency key: it can have up to 255 characters.")
        if _UUID.search(key):
            return f"<random {self._numbers.setdefault(key, len(self._numbers) + 1)}>"
        return key.encode(errors="backslashreplace").decode()


def once(key: str, call: Call, step: Step, perform: Callable[[], Reply]) -> Reply:
    """A refusal that changed nothing is not kept, so its key can be used again."""
    fingerprint = blake2b(_sorted_json(call.args), digest_size=12).hexdigest()
    first = step[Answer].get(key)
    if first is None or step.now - first.at_us > DAY:
        reply = perform()
        asked = {"path": call.path, "fingerprint": fingerprint}
        answer = Answer(id=key, at_us=step.now, status=reply.status, body=reply.body.decode(), **asked)
        step.put(answer, incidental=True)
        return reply
    if (first.path, first.fingerprint) != (call.path, fingerprint):
        same = "parameters" if first.path == call.path else "endpoint"
        message = (
            f"Keys for idempotent requests can only be used with the same {same} they were first used with."
        )
        raise ApiError("idempotency_error", message=message)
    call.error = "idempotent_replay"  # so that `called` counts the write once
    return Reply(first.body.encode(), first.status, headers={"Idempotent-Replayed": "true"})
