"""Reruns passing attempts with one disturbance at a time, then two, and keeps the failures that recur."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from ancha.explore import findings
from ancha.explore.disturbances import Candidate, Disturbance, candidates, scripted_order, unfairness
from ancha.explore.findings import Estimate, Exploration, Finding, Skipped, failed_check
from ancha.explore.leeway import Leeway
from ancha.explore.variants import variant
from ancha.kernel.events import Event
from ancha.kernel.log import LOG, read_log
from ancha.kernel.seed import Seed
from ancha.runner.agent import Agent
from ancha.runner.plan import Job, new_id
from ancha.runner.results import Attempt
from ancha.spec.model import Test
from ancha.spec.problems import usage
from ancha.spec.project import Project
from ancha.workspace.running import Options, Prepared
from ancha.workspace.runs import FAILED, INTERRUPTED, OK, UNGRADED

_PLAIN_RUNS = 2
# A failure must come again this many times, out of so many: for an agent that seems always to do the
# same, and for one that does not.
_STEADY, _UNSTEADY = (2, 2), (3, 4)
_SMALLEST_WAVE = 12
_PARTNERS = 6  # the second disturbances that are tried with each first


class _Base(Struct):
    """A test, and an attempt that passed it."""

    test: Test
    events: list[Event]
    leeway: Leeway
    recurrence: tuple[int, int]


class _Trial(Struct):
    base: _Base
    tried: tuple[Candidate, ...]

    @property
    def disturbances(self) -> list[Disturbance]:
        return [one.disturbance for one in self.tried]

    @property
    def key(self) -> tuple[str, frozenset[bytes]]:
        return self.base.test.id, frozenset(encode(one.rule) for one in self.disturbances)

    @property
    def summary(self) -> str:
        return " and ".join(one.summary for one in self.disturbances)


class Explorer:
    def __init__(
        self, project: Project, agent: Agent, options: Options, budget: int, out: Path | None = None
    ) -> None:
        self._project, self._agent, self._options, self._out = project, agent, options, out
        self.result = Exploration(budget=budget)
        self.on_estimate: Callable[[Estimate], None] = lambda estimate: None
        self.on_attempt: Callable[[Attempt], None] = lambda attempt: None
        self._long_running = agent.config.input in ("events", "http")
        self._seeds: dict[str, Seed] = {}
        self._outcomes: dict[object, Attempt] = {}
        self._causes: dict[object, Finding] = {}
        self._blamed: set[tuple[str, str, str]] = set()
        self._survived: deque[tuple[_Trial, Attempt]] = deque()

    def explore(self, tests: list[Test]) -> Exploration:
        result = self.result
        if result.budget < (least := (_PLAIN_RUNS + 1) * len(tests) + _UNSTEADY[1]):
            hint = f"Give at least --budget {least}, or name fewer tests."
            raise usage("invalid_option", f"a budget of {result.budget} attempts is too small", hint)
        try:
            singles = self._begin(tests)
            while singles and (size := self._wave_size()):
                self._wave([singles.popleft() for _ in range(min(size, len(singles)))])
                result.untried, singles = len(singles), deque(sorted(singles, key=self._is_blamed))
            pairs = self._pairs()
            while wave := list(islice(pairs, self._wave_size())):
                self._wave(wave)
        except KeyboardInterrupt:
            result.exit_code = INTERRUPTED
            return result
        doubts = [
            one.verdict for one in (*result.unexplored, *result.inconclusive) if one.verdict != "unfair"
        ]
        failed = result.findings or "fail" in doubts
        result.exit_code = FAILED if failed else UNGRADED if doubts or result.unconfirmed else OK
        return result

    def _begin(self, tests: list[Test]) -> deque[_Trial]:
        """Each test's single disturbances, taking turns, so that a small budget reaches every test."""
        runs = self._run([(test, test) for test in tests], _PLAIN_RUNS)
        queues, passing = [], []
        for test, attempts in zip(tests, runs, strict=True):
            # An agent that sometimes fails by itself would seem to fail for whatever was disturbed.
            failed = next((one for one in attempts if one.verdict == "fail"), None)
            if failed or not (passed := next((one for one in attempts if one.verdict == "pass"), None)):
                first = failed or attempts[0]
                self.result.unexplored.append(Skipped(test.id, first.id, first.verdict, first.reason or ""))
                continue
            events = _events(passed)
            steady = len({one.digest for one in attempts}) == 1 and not any(e.kind == "relay" for e in events)
            base = _Base(test, events, Leeway(test, events, passed.checks), _STEADY if steady else _UNSTEADY)
            queues.append([_Trial(base, (one,)) for one in self._candidates(base, events)])
            passing.append(passed)
        singles = deque(trial for turn in zip_longest(*queues) for trial in turn if trial)
        self.result.untried = len(singles)
        if passing:
            self.result.estimate = self._estimate(passing, len(singles))
            self.on_estimate(self.result.estimate)
        return singles

    def _estimate(self, passing: list[Attempt], singles: int) -> Estimate:
        from ancha.runner.executors import cores

        left = self.result.budget - self.result.attempts
        seconds = (
            left * sum(one.duration_s for one in passing) / len(passing) / (self._options.jobs or cores())
        )
        costs = [_cost_usd(one) for one in passing]
        cost = None if None in costs else round(left * sum(filter(None, costs)) / len(costs), 4)
        return Estimate(left, singles, round(seconds), cost)

    def _candidates(self, base: _Base, events: Sequence[Event]) -> list[Candidate]:
        return candidates(base.test, events, base.leeway, self._long_running)

    def _pairs(self) -> Iterator[_Trial]:
        """The second strikes what the agent did about the first, or else what came soonest after."""
        queues = []
        while self._survived:
            first, attempt = self._survived.popleft()
            events, (one,) = _events(attempt), first.disturbances
            struck = next((event.seq for event in events if event.kind == "disturbance"), first.tried[0].seq)
            later = [
                other
                for other in self._candidates(first.base, events)
                if other.seq > struck and (one.section, one.about) != ("people", other.disturbance.about)
            ]
            later.sort(key=lambda other: (other.seq, other.rank))
            unlike = {(other.seq, other.disturbance.kind): other for other in reversed(later)}
            partners = (other for other in reversed(unlike.values()) if other.disturbance.kind != "slow")
            queues.append(
                [_Trial(first.base, (*first.tried, other)) for other in islice(partners, _PARTNERS)]
            )
        for trial in (trial for turn in zip_longest(*queues) for trial in turn if trial):
            if trial.key not in self._outcomes and not self._is_blamed(trial):
                yield trial

    def _is_blamed(self, trial: _Trial) -> bool:
        """Whether one like it has failed alone, so that it would most likely find the same again."""
        return any((trial.base.test.id, one.kind, one.about) in self._blamed for one in trial.disturbances)

    def _wave_size(self) -> int:
        """A part of what is left, so that the rest can confirm what it finds."""
        left = self.result.budget - self.result.attempts
        return max(0, min(left - _UNSTEADY[1], max(left // 3, _SMALLEST_WAVE)))

    def _wave(self, trials: list[_Trial]) -> None:
        failures = [trial for trial in self._try(trials) if self._fails(trial)]
        alone = [
            _Trial(trial.base, (one,)) for trial in failures if len(trial.tried) > 1 for one in trial.tried
        ]
        self._try(alone[: max(0, self.result.budget - self.result.attempts - _UNSTEADY[1])])
        new: dict[object, _Trial] = {}
        also: dict[object, list[str]] = {}
        for trial in map(self._shrunk, failures):
            cause = self._cause(trial)
            if cause in self._causes or cause in new:
                also.setdefault(cause, []).append(trial.summary)
            else:
                new[cause] = trial
            if len(trial.tried) == 1:
                self._blamed |= {(trial.base.test.id, one.kind, one.about) for one in trial.disturbances}
        self._confirm(new)
        for cause, summaries in also.items():
            if finding := self._causes.get(cause):
                finding.also = list(dict.fromkeys([*finding.also, *summaries]))

    def _try(self, trials: list[_Trial]) -> list[_Trial]:
        trials = list({trial.key: trial for trial in trials if trial.key not in self._outcomes}.values())
        tests = []
        for number, trial in enumerate(trials, self.result.attempts):
            test = trial.base.test
            tests.append(
                (test, variant(test, f"{test.id[:80]}-x{number}", trial.disturbances, test.source.file))
            )
        for trial, (attempt,) in zip(trials, self._run(tests, 1), strict=True):
            kind = trial.disturbances[0].kind if len(trial.tried) == 1 else "pair"
            self.result.tried = dict(Counter(self.result.tried) + Counter([kind]))
            if attempt.verdict == "pass" and kind not in ("pair", "slow"):
                self._survived.append((trial, attempt))
            elif attempt.verdict != "pass":
                base, events = trial.base, _events(attempt)
                unfair = unfairness(trial.tried, base.events, events)
                unfair = unfair or scripted_order(base.test, attempt, events)
                if unfair or attempt.verdict == "ungraded":
                    attempt = replace(attempt, verdict="ungraded")
                    verdict, reason = "unfair" if unfair else "ungraded", unfair or attempt.reason or ""
                    summaries = [one.summary for one in trial.disturbances]
                    self.result.inconclusive.append(
                        Skipped(trial.base.test.id, attempt.id, verdict, reason, summaries)
                    )
            self._outcomes[trial.key] = attempt
        return trials

    def _fails(self, trial: _Trial) -> bool:
        return trial.key in self._outcomes and self._outcomes[trial.key].verdict == "fail"

    def _shrunk(self, trial: _Trial) -> _Trial:
        return next(filter(self._fails, (_Trial(trial.base, (one,)) for one in trial.tried)), trial)

    def _cause(self, trial: _Trial) -> object:
        """After a crash, which checks fail says only how far the agent had got."""
        attempt, kinds = self._outcomes[trial.key], [one.kind for one in trial.disturbances]
        if attempt.ended_by == "crash":
            kinds = ["error" if kind == "lost_answer" else kind for kind in kinds]
            kinds += [one.rule.get("tool", "") for one in trial.disturbances]
        return trial.base.test.id, frozenset(kinds), _symptom(attempt)

    def _confirm(self, new: dict[object, _Trial]) -> None:
        """Run the very file that would be written. A model may fail by chance, whatever was disturbed."""
        left, tests = self.result.budget - self.result.attempts, {}
        for cause, trial in new.items():
            if (left := left - trial.base.recurrence[1]) >= 0:
                first, root = self._outcomes[trial.key], self._project.root
                tests[cause] = findings.as_test(trial.base.test, trial.disturbances, first, self._out, root)
        counts = [new[cause].base.recurrence[1] for cause in tests]
        runs = self._run([(new[cause].base.test, test) for cause, test in tests.items()], counts)
        reruns = dict(zip(tests, runs, strict=True))
        for cause, trial in new.items():
            first, attempts = self._outcomes[trial.key], reruns.get(cause, [])
            same = [one for one in attempts if one.verdict == "fail" and _symptom(one) == _symptom(first)]
            is_sure = len(same) >= trial.base.recurrence[0]
            finding = Finding(
                test=trial.base.test.id,
                check_id=failed_check(first),
                summary=f"when {trial.summary}: {first.reason}",
                disturbances=trial.disturbances,
                attempt=same[0].id if is_sure else first.id,
                test_file=findings.write(tests[cause]) if is_sure else None,
                reproduced=f"{len(same)} of {len(attempts)}",
            )
            (self.result.findings if is_sure else self.result.unconfirmed).append(finding)
            if is_sure:
                self._causes[cause] = finding

    def _run(self, tests: list[tuple[Test, Test]], counts: int | list[int]) -> list[list[Attempt]]:
        """Each is a test as given, and the variant of it to run. All attempts have the one seed."""
        if not tests:
            return []
        seeds = {test.id: self._seeds[given.id] for given, test in tests if given.id in self._seeds}
        prepared = Prepared(self._project, [test for _, test in tests], self._agent, self._options, seeds)
        self._seeds |= {given.id: prepared.plan.seeds[test.id] for given, test in tests}
        model, prepared.jobs = prepared.jobs[0], []
        for place, record in enumerate(prepared.run.tests):
            record.planned = counts if isinstance(counts, int) else counts[place]
            prepared.jobs += [
                Job(new_id(), record.id, model.seed, model.watched) for _ in range(record.planned)
            ]
        run = prepared.execute(self.on_attempt)
        self.result.runs.append(run.id)
        self.result.attempts += len(run.attempts)
        if run.status == "interrupted":
            raise KeyboardInterrupt
        return [[one for one in run.attempts if one.test == test.id] for _, test in tests]


def _symptom(attempt: Attempt) -> str:
    return attempt.ended_by if attempt.ended_by in ("crash", "timeout") else failed_check(attempt)


def _events(attempt: Attempt) -> list[Event]:
    log = Path(attempt.dir) / LOG
    return list(read_log(log)) if log.exists() else []


def _cost_usd(attempt: Attempt) -> float | None:
    own = attempt.agent_model.cost_usd
    return None if own is None else own + attempt.people_cost_usd
