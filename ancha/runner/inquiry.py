"""Answers a question about an attempt that is still open, with the evaluator that grades it.

Some checks need the world to watch for them as it runs. One that was not in the test's file is answered by
feeding the log so far into a second world that does watch. So asking never changes the attempt.
"""

import shutil
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ancha.checks.grading import doubt_in, grade, weigh
from ancha.checks.history import History
from ancha.checks.outcomes import Outcome, Verdict
from ancha.checks.selecting import matching_rows
from ancha.kernel.digest import Masker
from ancha.kernel.events import WORLD, Event
from ancha.kernel.log import LOG, read_log
from ancha.runner.desk import Desk
from ancha.runner.inputs.logged import feed
from ancha.runner.marking import Marker
from ancha.runner.plan import Job, Plan
from ancha.runner.scratch import scratch
from ancha.runner.stage import Stage
from ancha.runner.world import LiveWorld
from ancha.spec.checks import Before, Check, Judged, Never
from ancha.spec.model import Test
from ancha.spec.selectors import Bounds, Selector

Graded = tuple[Verdict, str | None, list[Outcome]]

_STOPPED = {"ended_by": "stopped"}
_DIVERGED = (
    "watching for it would have changed what people did, so it cannot be told afterwards; "
    "put the check in the test's file"
)


class Inquiry(Marker):
    """It also marks the attempt in the end, with the `added` outcomes beside those of the file's checks."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.plan = plan
        self.added: list[Outcome] = []
        self.asserted: Outcome | None = None  # a failure that a doubt may excuse
        self._loaded: tuple[object, History] | None = None
        self._places: list[tuple[int, int]] = []  # each `seq` of the second world's, and the attempt's

    def grade(self, job: Job, *, so_far: bool = False) -> tuple[History, Verdict, str | None, list[Outcome]]:
        self._loaded = None
        history, _, _, outcomes = super().grade(job, so_far=so_far)
        if (asserted := self.asserted) and (doubt := doubt_in(history)):
            actual = f"{asserted.actual}. That may not be the agent's fault: {doubt}"
            asserted = replace(asserted, outcome="ungraded", actual=actual)
        return history, *weigh(history, [*outcomes, *self.added, *filter(None, [asserted])])

    async def answer(self, job: Job, world: LiveWorld, checks: Sequence[Check]) -> Graded:
        history = await self._load(job, world, checks)
        verdict, reason, outcomes = grade(self._database, history, checks)
        for item in (item for outcome in outcomes for item in outcome.evidence):
            if self._places and item.seq:
                item.seq = self._places[bisect_right(self._places, item.seq, key=lambda pair: pair[0]) - 1][1]
        if "all" in history.flaws or history.faults or history.end != _STOPPED:
            why = str(reason)
            outcomes = [replace(outcome, outcome="ungraded", actual=why) for outcome in outcomes]
        return verdict, reason, outcomes

    async def find(
        self, job: Job, world: LiveWorld, selector: Selector, id: str
    ) -> tuple[Outcome, list[Any]]:
        """The records that match. The outcome is ungraded if there might have been more of them."""
        check = Check(id, selector.kind, (selector,), True)
        (outcome,) = (await self.answer(job, world, [check]))[2]
        assert self._loaded
        rows = matching_rows(self._database, self._loaded[1], selector)
        exactly = replace(check, demands=(replace(selector, bounds=Bounds(count=len(rows))),))
        if outcome.outcome != "ungraded":
            (counted,) = grade(self._database, self._loaded[1], [exactly])[2]
            outcome = outcome if counted.outcome == "pass" else counted
        kind = next(kind for kind in world.kernel.tables if kind.kind == selector.kind)
        records = [msgspec.json.decode(row.data, type=kind) for row in rows]
        return outcome, sorted(records, key=lambda record: (getattr(record, "at_us", 0), record.id))

    async def _load(self, job: Job, world: LiveWorld, checks: Sequence[Check]) -> History:
        """Put a log in the database that these checks can be graded on."""
        world.kernel.log.flush()
        watching = replace(world.test, checks=(*world.test.checks, *checks))
        is_enough = _watched(watching) == _watched(world.test) and not any(
            isinstance(demand, Judged) for check in checks for demand in check.demands
        )
        key = (job.id, world.kernel.log.next_seq)
        if is_enough and self._loaded and self._loaded[0] == key:
            return self._loaded[1]
        self._loaded, self._places = None, []
        self._database.load_seed(world.seed.digest, world.seed.lines)
        if is_enough:
            history = self._database.load_log(self.plan.run_id, job.id, job.test, world.folder / LOG)
            history.end = _STOPPED
        else:
            with scratch("ancha-question-") as folder:
                history = await self._watch_again(job, world, watching, folder)
        self._loaded = key if is_enough else None, history
        return history

    async def _watch_again(self, job: Job, world: LiveWorld, test: Test, folder: Path) -> History:
        so_far = folder / "so-far.jsonl"
        shutil.copyfile(world.folder / LOG, so_far)
        with so_far.open("ab") as log:
            end = Event(world.kernel.log.next_seq, world.kernel.clock.now, "end", WORLD, 0, _STOPPED)
            log.write(msgspec.json.encode(end) + b"\n")
        if (world.folder / "blobs").is_dir():
            shutil.copytree(world.folder / "blobs", folder / "blobs")
        second = LiveWorld(test, world.seed, job.seed, folder, world.redact)
        second.courier.subscription, second.named = world.courier.subscription, world.named
        stage = Stage(second)
        try:
            desk = Desk(stage)
            await stage.open(world.marks, replace(self.plan.people, recorded=so_far))
            await feed(stage, desk, read_log(so_far))
            await stage.conclude()
        except Exception as error:
            stage.broke(error)
        finally:
            await stage.close()
        history = self._database.load_log(self.plan.run_id, job.id, job.test, folder / LOG)
        mask = Masker(second.marks)
        was, now = _changes(so_far, mask), _changes(folder / LOG, mask)
        if list(was.values()) == list(now.values()):
            self._places = [(0, 0), *zip(now, was, strict=True)]
        else:
            history.flaws["all"] = _DIVERGED
        return history


def _watched(test: Test) -> set[object]:
    """All that a world does for the sake of its test's checks."""
    return {test.is_living, *map(str, (*test.predicates, *test.demands(Before), *test.demands(Never)))}


def _changes(log: Path, mask: Masker) -> dict[int, bytes]:
    """What an agent could have seen happen, by `seq`."""
    return {
        event.seq: mask([event.sim_us, event.body])
        for event in read_log(log)
        if event.kind == "mutation" and not event.body["kind"].startswith("world.")
    }
