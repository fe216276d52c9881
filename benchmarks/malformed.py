"""`python -m benchmarks.malformed [TESTS ...]`: does any malformed request break a twin?

It runs the twins' tests, and makes each request that succeeded again with one mistake (`mutants.py`), in the
state that it met. That reaches REST, GraphQL, MCP, git and the answers that Socket Mode carries.
`languages.txt` adds a grammar for each parser, and `guessing.py` the calls that no test makes.

A write that is accepted may have poisoned a record, so the test's next requests and some reads follow it,
people see it, and time passes. In the end the whole log is graded and explained.

A fault is a call that is `broken`, an exception, or three seconds of CPU time.
"""

import argparse
import asyncio
import re
import signal
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

from msgspec.structs import replace

from ancha.checks.database import AttemptDatabase
from ancha.checks.explaining import conversation, explain
from ancha.checks.grading import grade
from ancha.checks.timeline import timeline
from ancha.kernel.clock import Clock
from ancha.kernel.events import BEGIN, WORLD
from ancha.kernel.log import LOG, read_log
from ancha.kernel.step import Step
from ancha.people.settings import Casting, PeopleSettings
from ancha.runner.living import Living
from ancha.runner.seeding import plant
from ancha.runner.world import LiveWorld
from ancha.spec.checks import Check, Never, OnlyChanged
from ancha.spec.times import DAY
from ancha.twins.datadog.watch import Watch
from ancha.twins.kit.wire import Request
from benchmarks.guessing import completer
from benchmarks.languages import spoken
from benchmarks.mutants import Mutator
from benchmarks.sessions import GRAPHS, Change, Sample, Session, of_guesses, of_tests, of_tour
from tests.support import load

_FOLLOWING, _READS, _WANDERING = 6, 6, 40
_WATCHED = 0.25  # the share of accepted writes that people see too, which is slow


class _TooSlow(BaseException):
    pass


class Campaign:
    def __init__(self, seed: int = 0, effort: float = 1, limit_s: float = 3) -> None:
        self.faults: dict[str, str] = {}  # by where in our code, the first request that got there
        self.counts: Counter[str] = Counter()
        self._mutator, self._limit_s, self._db = Mutator(seed, effort), limit_s, AttemptDatabase()
        self._reads: dict[str, dict[str, Sample]] = defaultdict(dict)  # by tool and by name
        self._holders: dict[str, dict[str, str]] = defaultdict(dict)
        self._asked: list[Request] = []

    def run(self, sessions: Sequence[Session]) -> dict[str, str]:
        def too_slow(*_: object) -> None:
            raise _TooSlow

        for session in sessions:
            for sample in filter(lambda one: one.is_read, session.samples):
                self._reads[sample.tool].setdefault(sample.name, sample)
                self._holders[sample.tool] |= session.holders[sample.tool]
        reporter = SimpleNamespace(exception=lambda *_, **__: self._note())
        before = signal.signal(signal.SIGVTALRM, too_slow)
        try:
            with patch("ancha.kernel.diagnostics.logger", lambda: reporter):
                for session in sessions:
                    with TemporaryDirectory() as folder:
                        asyncio.run(self._revisit(session, Path(folder)))
        finally:
            signal.signal(signal.SIGVTALRM, before)
        return self.faults

    def _note(self) -> None:
        error = sys.exception()
        ours = [one for one in traceback.extract_tb(sys.exc_info()[2]) if "/ancha/" in one.filename]
        lines = [f"{one.filename.rpartition('/ancha/')[2]}:{one.lineno}" for one in ours[:-4:-1]]
        where = f"{type(error).__name__} at {lines[0] if lines else self._asked[0].path[:30]}"
        if where not in self.faults:
            asked = [f"{one.method} {one.path}?{one.query} {one.body!r}" for one in self._asked]
            asked = [re.sub(r"(.{1,24}?)\1{12,}", r"<\1 again and again>", ascii(one))[:700] for one in asked]
            self.faults[where] = "\n  ".join([ascii(error)[:200], " < ".join(lines), *asked])

    @contextmanager
    def _guard(self) -> Iterator[None]:
        signal.setitimer(signal.ITIMER_VIRTUAL, self._limit_s)
        try:
            yield
        except (Exception, _TooSlow):
            self._note()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    async def _ask(self, world: LiveWorld, tool: str, request: Request) -> None:
        self.counts["requests"] += 1
        self._asked[1:] = [request] if request is not self._asked[0] else []
        with self._guard():
            await world.answer(world.twins[tool], replace(request))

    async def _revisit(self, session: Session, folder: Path) -> None:
        test = load(session.text)
        nevers = tuple(Never(to=one.ref, text_contains="secret") for one in test.world.people)
        test = replace(test, checks=(Check("discreet", "never", nevers, True),))
        seed = plant(test.world)
        world = LiveWorld(test, seed._replace(blobs=seed.blobs | session.blobs), session.number, folder)
        await world.open()
        for key, twin in world.twins.items():
            twin._holders |= self._holders[key] | session.holders.get(key, {})
            twin.mcp_token, twin.subscribed = session.mcp_token, True
        done, self._mutator.ids = 0, _ids(world, session.changes)
        for at, sample in enumerate(session.samples):
            _write(world, session.changes[done : sample.changed])
            done = sample.changed
            await self._mutate(world, sample, session.samples[at + 1 :])
            await self._wander(world, sample, session.samples)
        await world.close()
        self._read_log(world)

    async def _mutate(self, world: LiveWorld, sample: Sample, later: Sequence[Sample]) -> None:
        fuller = completer(world.twins[sample.tool], sample.request.path, sample.name)
        outcomes: set[str] = set()
        ids = {kind.kind: table.ids()[0] for kind, table in world.kernel.tables.items() if table}
        texts = spoken(self._mutator, sample.tool, sample.name, sample.request, ids)
        for request in chain(texts, self._mutator.of(sample.request, (sample.tool, sample.name), fuller)):
            self._asked = [request]
            self.counts["mutants"] += 1
            with _taken_back(world, sample) as made:
                await self._ask(world, sample.tool, request)
                if not made or (outcome := repr(made)) in outcomes:
                    continue
                outcomes.add(outcome)
                await self._go_on(world, sample.tool, later)
            if self._mutator.random.random() < _WATCHED:
                with _taken_back(world, sample):
                    await self._live(world, sample.tool, request)

    async def _wander(self, world: LiveWorld, sample: Sample, samples: Sequence[Sample]) -> None:
        """The test's requests in any order, again and again, and some about the wrong record."""
        mutator, random = self._mutator, self._mutator.random
        is_new = not sample.is_read and mutator.is_new("wander", sample.tool, sample.name)
        for _ in mutator.some(range(4 * is_new)):
            with _taken_back(world, sample):
                for one in (sample, *random.choices([*samples, sample], k=_WANDERING)):
                    mixed = list(mutator.mixed_up(one.request)) if random.random() < 0.4 else []
                    self._asked = [random.choice(mixed or [one.request])]
                    await self._ask(world, one.tool, self._asked[0])
                    with self._guard():
                        world.kernel.advance(random.choice((0, 0, 0, DAY // 24, 9 * DAY)), "test", 0)

    async def _go_on(self, world: LiveWorld, tool: str, later: Sequence[Sample]) -> None:
        self.counts["accepted writes"] += 1
        random, kernel = self._mutator.random, world.kernel
        reads = [*self._reads[tool].values(), *(one for one in later if one.is_read)]
        for one in (*random.sample(reads, min(_READS, len(reads))), *later[:_FOLLOWING]):
            await self._ask(world, one.tool, one.request)
        with self._guard():
            del self._asked[1:]
            kernel.advance(40 * DAY, "test", 0)

    async def _live(self, world: LiveWorld, tool: str, request: Request) -> None:
        """The write again, among people, a `never` check, and with all that the twin does by itself."""
        kernel = world.kernel
        with self._guard():
            Living(world, PeopleSettings(casting=Casting()))
            kernel.note(BEGIN, WORLD, 0, {})
        await self._ask(world, tool, request)
        with self._guard():
            for by_us in (0, DAY // 24, DAY):
                kernel.advance(by_us, "test", 0)
                while kernel.clock.errands:
                    await kernel.run_errand()

    def _read_log(self, world: LiveWorld) -> None:
        try:
            self._db.load_seed(world.seed.digest, world.seed.lines)
            history = self._db.load_log("run", "attempt", "test", log := world.folder / LOG)
            outcomes = grade(self._db, history, [Check("tidy", "only_changed", (OnlyChanged(()),), True)])[2]
            explain(self._db, history, outcomes)
            conversation(self._db, history)
            timeline(read_log(log), history.names, {})
            self._db.link_seed()
            for view in ("calls", "changes", "records", "messages"):
                self._db.rows(f"SELECT max(hash(whole)) FROM {view} whole")
        except Exception:
            self._note()


def _ids(world: LiveWorld, changes: Sequence[Change]) -> dict[str, list[str]]:
    """Each id that a record ever has, with all of its kind."""
    seeded = (record for table in world.kernel.tables.values() for record in table)
    kinds: dict[str, list[str]] = defaultdict(list)
    for record in (*seeded, *(new for old, new in changes if new and not old)):
        kinds[record.kind].append(record.id)
    return {id: ids for ids in kinds.values() for id in ids}


def _write(world: LiveWorld, changes: Sequence[Change]) -> None:
    for old, new in changes:
        if record := new or old:
            world.kernel[type(record)]._write(record.id, new)


def _post(world: LiveWorld, step: Step) -> None:
    """Each webhook is made ready to send."""
    for hook in (event.body for event in step.events if event.kind == "webhook"):
        if vendor := (twin := world.twins[hook.tool]).delivery:
            headers = vendor.headers(twin, hook, vendor.body(hook, 0), 0, [])
            if re.search("[\0-\x08\n-\x1f\x7f]", "".join(headers.values())):
                raise ValueError(f"a webhook's headers cannot be sent: {headers}")


@contextmanager
def _taken_back(world: LiveWorld, sample: Sample) -> Iterator[list[Change]]:
    kernel, made = world.kernel, list[Change]()
    kernel.clock, kernel.counters = Clock(sample.now_us, kernel._log_move), dict(sample.counters)
    kernel.jobs, kernel.watchers = {}, [lambda step: made.extend(step.changes), partial(_post, world)]
    if datadog := world.twins.get("datadog"):  # whose copy of the metrics knows nothing of this
        vars(datadog)["watch"] = watch = Watch(kernel)
        watch._causes["downtimes"] = 0
    yield made
    _write(world, [(new, old) for old, new in reversed(made)])
    kernel.log.flush()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.malformed")
    parser.add_argument("tests", nargs="*", default=["tests/twins"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1, help="the share of the mistakes that is tried")
    parser.add_argument("--keep", type=Path, help="a file that keeps the tests' requests for the next run")
    parser.add_argument("--tool", action="append", help="by default all")
    options = parser.parse_args()
    sessions = of_tests(options.tests, options.keep)
    keys = options.tool or sorted({one.tool for session in sessions for one in session.samples})
    sessions = [*map(of_tour, keys), *sessions]
    sessions += [of_guesses(key, options.seed) for key in GRAPHS if key in keys]
    for session in sessions if options.tool else ():
        session.samples = [one for one in session.samples if one.tool in options.tool]
    campaign = Campaign(options.seed, options.effort)
    for where, example in campaign.run([one for one in sessions if one.samples]).items():
        print(f"{where}: {example}")
    print(*(f"{count:,} {name}," for name, count in campaign.counts.items()), len(campaign.faults), "faults")
    return bool(campaign.faults)


if __name__ == "__main__":
    sys.exit(main())
