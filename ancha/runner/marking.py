"""Grades an attempt from its log, and stores the result."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ancha.checks.outcomes import Outcome, Verdict
from ancha.checks.real_dates import real_date_note
from ancha.kernel.diagnostics import logger, why_broken
from ancha.kernel.log import LOG, read_log
from ancha.runner.output import last_output
from ancha.runner.plan import Job, Plan
from ancha.runner.results import RESULT, Attempt, pretty, store, write_whole

if TYPE_CHECKING:
    from ancha.checks.database import AttemptDatabase
    from ancha.checks.history import History


class Marker:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def _database(self) -> "AttemptDatabase":
        from ancha.checks.database import AttemptDatabase  # DuckDB is slow to import

        return AttemptDatabase()

    def grade(
        self, job: Job, *, so_far: bool = False
    ) -> tuple["History", Verdict, str | None, list[Outcome]]:
        from ancha.checks.grading import grade

        plan, db = self._plan, self._database
        seed = plan.seeds[job.test]
        db.load_seed(seed.digest, seed.lines)
        history = db.load_log(plan.run_id, job.id, job.test, plan.folder / job.id / LOG)
        if so_far:
            history.end = {"ended_by": "stopped"}
        return history, *grade(db, history, plan.tests[job.test].checks)

    def mark(self, job: Job, duration_s: float, notes: Sequence[str] = (), littered: bool = False) -> Attempt:
        try:
            history, verdict, reason, outcomes = self.grade(job)
            attempt = self.ungraded(job, history.end["ended_by"], reason)
            attempt.verdict, attempt.checks, attempt.digest = verdict, outcomes, history.digest
            attempt.duration_s, attempt.calls, attempt.gaps = (
                round(duration_s, 3),
                history.calls,
                history.gaps,
            )
            attempt.notes, attempt.littered = [*notes, *history.notes()], littered
            attempt.people_cost_usd, attempt.agent_model = round(history.cost_usd, 6), history.agent_model
            if verdict != "pass":
                log = read_log(self._plan.folder / job.id / LOG)
                attempt.notes += filter(None, [real_date_note(log, time.time_ns() // 1000)])
                attempt.last_output = last_output(self._plan.folder / job.id) or None
            store(attempt)
        except Exception as error:  # a checker that crashes knows nothing, either way
            return self.broken(job, error)
        return attempt

    def broken(self, job: Job, error: Exception) -> Attempt:
        if not isinstance(error, OSError):
            logger().error("grading broke", exc_info=error)
        return self.lost(job, why_broken(error))

    def lost(self, job: Job, reason: str) -> Attempt:
        """Store that it is ungraded, if anything can be stored."""
        attempt = self.ungraded(job, "broken", reason)
        with suppress(OSError):
            Path(attempt.dir).mkdir(exist_ok=True)
            Path(attempt.dir, LOG).touch()  # every stored attempt has one
            write_whole(Path(attempt.dir) / RESULT, pretty(attempt))
        return attempt

    def ungraded(self, job: Job, ended_by: str, reason: str | None) -> Attempt:
        plan = self._plan
        return Attempt(
            id=job.id,
            run_id=plan.run_id,
            test=job.test,
            seed=job.seed,
            verdict="ungraded",
            reason=reason,
            ended_by=ended_by,
            dir=str(plan.folder / job.id),
            digest=None,
            seed_digest=plan.seeds[job.test].digest,
        )
