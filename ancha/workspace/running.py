"""Runs tests and records the run. Every front end comes through here."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

from msgspec import Struct
from msgspec.structs import replace

from ancha.kernel.seed import Seed
from ancha.runner import faketime
from ancha.runner.agent import Agent, AgentFunction
from ancha.runner.plan import Job, Plan, new_id
from ancha.runner.results import Attempt
from ancha.runner.sealing import seal
from ancha.runner.seeding import plant
from ancha.spec.checks import Sql
from ancha.spec.files import Input, Target
from ancha.spec.model import Test
from ancha.spec.problems import AnchaError, suggest, usage
from ancha.spec.project import Project
from ancha.spec.times import format_timestamp
from ancha.workspace import linking, vault
from ancha.workspace.casting import keys_of_people, people_settings
from ancha.workspace.outbox import Sharing
from ancha.workspace.runs import NOT_SEALED, AgentRecord, Definitions, Git, Run, Summary, TestRecord
from ancha.workspace.store import Workspace

if TYPE_CHECKING:
    from ancha.runner.executors import Executor

Progress = Callable[[Attempt], None]


class Options(Struct, kw_only=True):
    """What overrides the files. None leaves the choice to them."""

    on: str | None = None  # a `Target`
    attempts: int | None = None
    seed: int | None = None  # of each test's first attempt; the next ones count up
    jobs: int | None = None
    scheduler: str | None = None  # the address of a Dask cluster, which then runs the attempts
    min_pass_rate: float | None = None
    strict: bool = False
    people: str = "cached"  # or "live", or "replay:" and an attempt's id
    people_model: str | None = None
    source: str = "cli"

    def __post_init__(self) -> None:
        if self.on not in (None, *get_args(Target)):
            raise usage(
                "invalid_option", f"on cannot be {self.on!r}", suggest(str(self.on), get_args(Target))
            )
        limits = {"attempts": (1, 10**6), "seed": (0, 2**53), "jobs": (1, 1024), "min_pass_rate": (0, 1)}
        for name, (least, most) in limits.items():
            value, kind = getattr(self, name), int | float if name == "min_pass_rate" else int
            if value is not None and not (isinstance(value, kind) and least <= value <= most):
                message = f"{name.replace('_', '-')} cannot be {value!r}"
                raise usage("invalid_option", message, f"Use a number from {least} to {most:,}.")


def choose_agent(project: Project, run: str | AgentFunction | None, input: Input | None = None) -> Agent:
    """`run` stands in for `agent.run`. It starts where it was typed, unless `agent.cwd` is set."""
    if input not in (None, *get_args(Input)):
        raise usage("invalid_option", f"input cannot be {input!r}", suggest(str(input), get_args(Input)))
    config = project.config.agent
    config = replace(config, input=input or config.input)
    if callable(run) and config.input in ("events", "http"):
        raise usage(
            "invalid_agent",
            f"a function cannot be an `{config.input}` agent",
            "Use `per_event`, or a command.",
        )
    if callable(run) and config.clock == "world":
        hint = "Give the agent as a command, or read simulated time from ANCHA_CLOCK_URL."
        raise usage("invalid_agent", "a function cannot have `clock: world`", hint, project.config_file)
    chosen = config.run if run is None else run
    if chosen is None:
        hint = 'Pass --agent "python agent.py", or set `agent.run` in ancha.yaml.'
        raise usage("no_agent", "there is no agent to run", hint)
    cwd = Path.cwd() if run is not None and config.cwd is None else project.root / (config.cwd or ".")
    return Agent(run=chosen, cwd=cwd, config=config)


def vet_queries(tests: Sequence[Test]) -> None:
    if queries := [query for test in tests for query in test.demands(Sql)]:
        from ancha.checks.querying import vet

        vet(queries)


class Prepared:
    """A run that is ready to start: its seeds are built, and whatever could be refused has been."""

    def __init__(
        self,
        project: Project,
        tests: list[Test],
        agent: Agent | None,
        options: Options,
        seeds: Mapping[str, Seed] | None = None,  # by test, those that are built already
    ) -> None:
        target = cast(Target, options.on or project.config.defaults.on) if agent else "local"
        self._cloud = None
        if target == "cloud" and agent:
            from ancha.workspace.cloud import Cloud

            self._cloud = Cloud(project, agent, options)
        if agent:
            agent.vet(on_this_machine=target in ("local", "sandbox") and options.scheduler is None)
            if agent.config.clock == "world" and target == "local" and options.scheduler is None:
                faketime.on_this_machine()
        self._project, self._target = project, target
        vet_queries(tests)
        self.workspace, self.options = Workspace(project.results), options
        defaults = project.config.defaults
        secrets = vault.Vault(project).values()
        with vault.lent(secrets):  # a stored key picks the default model too
            people, recorded_seed = people_settings(project, options.people, options.people_model)
        first_seed = next(seed for seed in (options.seed, recorded_seed, 1) if seed is not None)
        keys = keys_of_people(people.casting, tests)
        self._lent = vault.for_people(secrets, keys)
        agent = agent and vault.supplied(replace(agent, withheld=keys), secrets, target != "local")
        has_turns = bool(agent and isinstance(agent.run, str) and agent.config.input != "command")
        long_running = bool(agent and agent.config.input in ("events", "http"))
        self.plan = Plan(
            run_id=new_id(),
            folder=Path(),
            tests={t.id: t for t in tests},
            seeds=_seeds(tests, dict(seeds or {})),
            agent=agent,
            people=people,
            secrets=secrets,
            idle_ms=defaults.idle_ms,
            ledger=self.workspace.folder / "agent-files.json" if has_turns and target == "local" else None,
        )
        counts = {test.id: options.attempts or test.attempts or defaults.attempts for test in tests}
        self.jobs = [
            Job(new_id(), id, first_seed + n, long_running)
            for id, count in counts.items()
            for n in range(count)
        ]
        record = self._agent_record(agent) if agent else None
        dead = [f"{p.file}:{p.line}: this rule {p.message}" for test in tests for p in test.dead_rules]
        self.run = Run(
            id=self.plan.run_id,
            started_at=format_timestamp(time.time_ns() // 1000),
            target=target,
            sealed=target != "local",
            source="ci" if options.source == "cli" and os.environ.get("CI") else options.source,
            git=Git() if agent and agent.guest else _git(project.root),
            definitions=Definitions(
                agent_sha=_sha([repr(record and replace(record, cwd="")).encode()]),
                world_sha=_sha([(test.world_source or test.source).content for test in tests]),
                test_sha=_sha([test.source.content for test in tests]),
            ),
            agent=record,
            people=people.casting,
            min_pass_rate=defaults.min_pass_rate if options.min_pass_rate is None else options.min_pass_rate,
            strict=bool(options.strict),
            summary=Summary(notes=[*dead, NOT_SEALED] if agent and target == "local" else dead),
            tests=[self._test_record(test, counts[test.id]) for test in tests],
        )

    @contextmanager
    def recording(self) -> Iterator[list[Attempt]]:
        """Store the run around whatever fills the list with its attempts."""
        run, plan, started = self.run, self.plan, time.monotonic()
        attempts: list[Attempt] = []
        tests, seeds = list(plan.tests.values()), list(plan.seeds.values())
        sharing = Sharing(self._project.root, self.workspace, run)
        with (
            self._sealed() as plan.seal,
            vault.lent(self._lent),
            self.workspace.recording(run, tests, seeds) as (plan.folder, plan.lock),
        ):
            sharing.started()
            try:
                yield attempts
            finally:
                ended = len(attempts) == len(self.jobs) and all(a.ended_by != "interrupted" for a in attempts)
                run.status = "finished" if ended else "interrupted"
                run.summary.duration_s = round(time.monotonic() - started, 3)
                run.tally(attempts)
                self.workspace.save(run)
        sharing.ended()

    def execute(self, progress: Progress = lambda attempt: None) -> Run:
        """Ctrl-C ends the agents and returns the run, interrupted, with what had finished."""
        if cloud := self._cloud:
            cloud.start(self)
            with _on_signals(cloud.interrupt):
                self.run = cloud.follow(self, progress)
            self._update_warehouse()
            return self.run
        with self._executor() as executor, _on_signals(executor.interrupt), self.recording() as attempts:
            for attempt in executor.run(self.plan, self.jobs):
                attempts.append(attempt)
                progress(attempt)
        self._update_warehouse()
        return self.run

    def _executor(self) -> AbstractContextManager["Executor"]:
        from ancha.runner.executors import InProcess, Workers, cores

        agent, jobs, address = self.plan.agent, self.options.jobs, self.options.scheduler
        if agent and address is not None:
            from ancha.runner.cluster.executor import cluster

            root, notes = self._project.root, self.run.summary.notes
            return cluster(address, self.plan, self._target, root, self._hidden(), jobs, notes)
        in_process = not (agent and isinstance(agent.run, str)) and (jobs or 1) == 1
        if agent and not in_process:
            agent.vet_sending()
        return nullcontext(InProcess() if in_process else Workers(jobs or cores()))

    def _sealed(self) -> AbstractContextManager[seal.Seal | None]:
        # A cluster's workers each prepare their own.
        if self._target == "local" or not self.plan.agent or self.options.scheduler is not None:
            return nullcontext()
        return seal.prepare(self._target, self.plan.agent, self._project.root, self._hidden())

    def _hidden(self) -> list[Path]:
        sources = (
            one for test in self.plan.tests.values() for one in (test.source, test.world_source) if one
        )
        guest = self.plan.agent and self.plan.agent.guest
        keys = vault.vaults_folder(), linking.settings_file(), *(guest.hidden if guest else ())
        return [self.workspace.folder, *keys, *(Path(source.file) for source in sources)]

    def _update_warehouse(self) -> None:
        import duckdb

        from ancha.workspace.warehouse import catch_up

        try:
            catch_up(self.workspace)
        except (AnchaError, OSError, duckdb.Error) as error:  # the run is stored, whatever happens to this
            self.run.summary.notes.append(f"events.duckdb is behind: {error}")

    def _agent_record(self, agent: Agent) -> AgentRecord:
        config = agent.config
        return AgentRecord(
            name=config.name,
            run=self.plan.redactor().text(agent.shown),
            given_as="config"
            if agent.run == config.run
            else "option"
            if isinstance(agent.run, str)
            else "function",
            cwd=os.path.relpath(agent.cwd, self.workspace.folder.parent),
            input=config.input,
            env=list(config.env),
        )

    def _test_record(self, test: Test, planned: int) -> TestRecord:
        return TestRecord(
            id=test.id,
            title=test.title,
            file=test.source.file,
            start_time=format_timestamp(test.world.start_us),
            seed_digest=self.plan.seeds[test.id].digest,
            planned=planned,
        )


def _seeds(tests: list[Test], seeds: dict[str, Seed]) -> dict[str, Seed]:
    for place, test in enumerate(tests):
        if test.id not in seeds:
            same = next((other for other in tests[:place] if other.world == test.world), None)
            seeds[test.id] = seeds[same.id] if same else plant(test.world, test.source, test.world_source)
    return seeds


def _sha(parts: list[bytes]) -> str:
    return sha256(b"\0".join(dict.fromkeys(parts))).hexdigest()


def _git(root: Path) -> Git:
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return Git()
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch"]
    with suppress(OSError, subprocess.SubprocessError):
        lines = subprocess.run(
            command, cwd=root, capture_output=True, timeout=5, check=True
        ).stdout.splitlines()
        commit = lines[0].split()[-1].decode()
        return Git(commit if commit.isalnum() else None, any(not line.startswith(b"#") for line in lines))
    return Git()


@contextmanager
def _on_signals(interrupt: Callable[[], None]) -> Iterator[None]:
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] if in_main else []
    # `nohup` asks for a hang-up to be ignored.
    handled = [n for n in numbers if n != signal.SIGHUP or signal.getsignal(n) is not signal.SIG_IGN]
    earlier = {number: signal.signal(number, lambda *_: interrupt()) for number in handled}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
