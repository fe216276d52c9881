"""`input: per_event`, and what it shares with `http`: one turn for each event addressed to the agent."""

from abc import abstractmethod
from collections import deque

from ancha.kernel.clock import Hold
from ancha.runner.courier import Letter
from ancha.runner.inputs.base import InputMode, Setting
from ancha.spec.rules import NOTIFIERS
from ancha.twins.kit.webhooks import Webhook
from ancha.twins.kit.wire import encode_json


class TurnMode(InputMode):
    """Turns run one at a time, in order. Each has a definite end, so nothing waits after it."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.subscribe("addressed", self._receive)
        self._waiting: deque[Letter] = deque()
        self._pumping = self._begun = False
        self.stage.never_woken = True

    @abstractmethod
    async def take_turn(self, letter: Letter) -> None:
        """Hand the agent one event, and end the turn."""

    def begin(self) -> None:
        test = self.world.test
        works = (work for person in test.world.people for work in person.acts.works)
        unprompted = (rule.when is None for rules in (test.world.rules.actors, works) for rule in rules)
        alerts = test.world.is_alive and (test.world.tool_rules or {*NOTIFIERS} & {*test.world.seeds})
        is_coming = self._waiting or self.kernel.clock.next_due() is not None
        can_start = test.opening or (is_coming and (alerts or any(unprompted)))
        if test.task and not can_start:
            payload = {"type": "task", "task": test.task}
            task = Webhook(
                tool="task", type="task", id="task", payload=payload, summary=test.task, conversation="task"
            )
            self._waiting.append(Letter(0, task))
        self._begun = True
        self._wake()

    def _receive(self, letter: Letter) -> None:
        self._waiting.append(letter)
        self._wake()

    def _wake(self) -> None:
        if self._waiting and self._begun and not self._pumping:
            self._pumping, self.stage.never_woken = True, False
            self.stage.spawn(self._pump(self._hold()))

    def _hold(self) -> Hold:
        return self.kernel.clock.hold("an event on its way")

    async def _pump(self, hold: Hold) -> None:
        while True:
            with hold:
                await self.stage.settle()
                if self.stage.ending or not self._waiting:
                    self._pumping = False
                    return
                letter = self._waiting.popleft()
                self.begin_turn(letter.seq)
            await self.take_turn(letter)
            hold = self._hold()


class PerEventMode(TurnMode):
    async def take_turn(self, letter: Letter) -> None:
        webhook = letter.webhook
        payload = encode_json(webhook.payload).decode()
        event = {
            "ANCHA_EVENT_JSON": payload,
            "ANCHA_EVENT_TOOL": webhook.tool,
            "ANCHA_EVENT_TYPE": webhook.type,
            "ANCHA_TEST_TASK": self.world.test.task,
        }
        await self.run_once(event | {"ANCHA_TASK": webhook.summary})
