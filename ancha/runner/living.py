"""Gives a world its rules and people. A world that has none never imports this."""

from functools import partial

from ancha.kernel.events import BEGIN
from ancha.kernel.step import Step
from ancha.people.consulting import Consultant
from ancha.people.settings import PeopleSettings
from ancha.people.society import Society
from ancha.people.surroundings import Surroundings
from ancha.people.voting import take_votes
from ancha.rules.actors import OPENING, act_out, perform
from ancha.rules.disturbances import ApiFaults, DeliveryFaults
from ancha.rules.faults import start_faults
from ancha.rules.integrations import Integrations
from ancha.rules.milestones import Milestones
from ancha.rules.records import remark
from ancha.rules.truths import Truth
from ancha.runner.world import LiveWorld
from ancha.spec.checks import Judged
from ancha.spec.times import HOUR
from ancha.twins.kit.nature import Nature

_LOOK_PAST_US = HOUR  # to tell whether a default time limit cuts a change short


class Living:
    """Make it as soon as the world has opened. It watches from then on, and acts from the `begin` event."""

    def __init__(self, world: LiveWorld, settings: PeopleSettings) -> None:
        self._world, self._kernel, self._test = world, world.kernel, world.test
        world.kernel.run(lambda: self._set_up(settings))

    def _set_up(self, settings: PeopleSettings) -> None:
        world, kernel = self._world, self._kernel
        rules = self._test.world.rules
        cues = [*(actor.when for actor in rules.actors), *(fault.starts_when for fault in rules.faults)]
        self.milestones = Milestones(kernel, world.twins, self._test.predicates, filter(None, cues))
        consultant = Consultant(kernel, settings, world.marks)
        self.surroundings = Surroundings(
            kernel, world.twins, self._test, self.milestones, consultant, settings.casting
        )
        self.society = Society(self.surroundings, world.seed.lines)
        self.api_faults = ApiFaults(rules.api_faults, kernel, self.milestones)
        self._delivery_faults = DeliveryFaults(rules.delivery_faults, kernel, self.milestones)
        if rules.delivery_faults:
            world.courier.carry = self._delivery_faults.carry
        if self._test.world.is_alive:
            Integrations(kernel, world.twins, rules.integrations)
        kernel.watchers.append(self._committed)

    def _committed(self, step: Step) -> None:
        if step.events[0].kind != BEGIN:
            return
        kernel, twins = self._kernel, self._world.twins
        if self._test.opening:
            perform(kernel, twins, self._test.opening, OPENING, step.seq)
        world = self._test.world
        start_faults(kernel, self.milestones, world.rules.faults, world.start_us)
        end_us = (
            world.start_us + self._test.deadline_us + (0 if self._test.deadline_is_given else _LOOK_PAST_US)
        )
        for twin in twins.values() if world.is_alive else ():
            rules = {key: world.tool_rules.get(key, ()) for key in twin.tool.rules}
            twin.animate(Nature(rules, end_us))
        for actor in world.rules.actors:
            kernel.clock.env.process(act_out(kernel, twins, self.milestones, actor))

    def last_jump_us(self) -> int | None:
        """Once `until` holds: the time of the last reply that the agent is still owed."""
        until = self._test.until
        return self.society.owed_until() if until and self.milestones.truth(until) is Truth.YES else None

    def conclude(self) -> None:
        """Start what is judged only once the attempt is over. It runs as errands."""
        unused = self.api_faults.chooser.unused() if self._world.failing else []
        for name in (*unused, *self._delivery_faults.chooser.unused()):
            self._kernel.run(
                partial(remark, self._kernel, f"{name} never struck, so the agent was not tried on it")
            )
        if self._test.demands(Judged):
            self._kernel.run(lambda: self._kernel.clock.env.process(take_votes(self.surroundings)))
