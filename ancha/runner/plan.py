"""What a worker is told: everything that a run's attempts share, and then one attempt at a time."""

import os
from pathlib import Path

from msgspec import Struct

from ancha.kernel.seed import Seed
from ancha.people.settings import PeopleSettings
from ancha.runner.agent import Agent
from ancha.runner.sealing.seal import Seal
from ancha.runner.secrets import Redactor, settings_in
from ancha.spec.model import Test


class Plan(Struct, kw_only=True):
    run_id: str
    folder: Path  # each attempt makes its own folder in this one
    tests: dict[str, Test]
    seeds: dict[str, Seed]  # by test; tests of one world share one
    agent: Agent | None  # None when a log is fed back in, when somebody else runs the agent, or to simulate
    people: PeopleSettings
    idle_ms: int
    ledger: Path | None = (
        None  # where an agent that has several turns is watched for state that it leaves behind
    )
    secrets: dict[str, str] = {}  # the stored ones, to be redacted
    lock: int | None = None  # the descriptor that keeps the stored run live
    seal: Seal | None = None
    recorded: Path | None = None  # the folder of the attempt that is being replayed
    fork: int | None = None  # the `seq` from which that replay is live

    def redactor(self) -> Redactor:
        sources = (
            source for test in self.tests.values() for source in (test.source, test.world_source) if source
        )
        own = [*self.agent.own_settings().items(), *settings_in(self.agent.shown)] if self.agent else ()
        return Redactor([*os.environ.items(), *own], (source.content for source in sources), self.secrets)


class Job(Struct, frozen=True):
    id: str
    test: str
    seed: int
    watched: bool = False  # whether to look in the agent's folder before and after
    recorded: Path | None = None  # in place of the plan's, where each job feeds another log back in


def new_id() -> str:
    return os.urandom(6).hex()
