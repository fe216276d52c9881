"""Takes each webhook from the step that made it to whatever delivers it to the agent."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ancha.kernel.events import AGENT, Subscription
from ancha.kernel.records import Message
from ancha.kernel.step import Step
from ancha.twins.kit.webhooks import Webhook


class Letter(NamedTuple):
    seq: int
    webhook: Webhook
    message: Message | None = None  # the one that it is about
    by_agent: bool = False


class Courier:
    def __init__(self) -> None:
        self.subscription: Subscription = None
        self.receive: Callable[[Letter], None] = lambda letter: None
        self.carry: Callable[[int, Webhook, Callable[[], None]], None] = lambda seq, webhook, send: send()

    def committed(self, step: Step) -> None:
        for event in step.events:
            if event.kind == "webhook" and (event.body.addressed or self.subscription == "all"):
                said = (new for _, new in step.changes if isinstance(new, Message) and not new.notice)
                letter = Letter(event.seq, event.body, next(said, None), step.actor == AGENT)
                self.carry(event.seq, event.body, partial(self.receive, letter))
