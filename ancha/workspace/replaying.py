"""Runs a stored attempt again, and says where it first went differently."""

from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ancha.checks.divergence import Divergence, first_divergence
from ancha.checks.history import History
from ancha.checks.model_calls import RELAY, Difference, model_calls
from ancha.checks.names import Names
from ancha.kernel.log import LOG, read_log
from ancha.people.settings import default_model
from ancha.runner.agent import Agent, AgentFunction
from ancha.runner.results import Attempt
from ancha.spec.model import Test
from ancha.spec.problems import excerpt, usage
from ancha.spec.project import Project
from ancha.workspace.casting import unhosted_model
from ancha.workspace.holding import holder
from ancha.workspace.running import Options, Prepared, choose_agent
from ancha.workspace.runs import UNGRADED, Run
from ancha.workspace.store import damaged


class ModelReplay(Struct, kw_only=True):
    """What became of the agent's calls to its own model."""

    recorded: int
    served: int
    live: int
    difference: Difference | None  # why the first one went live


class Replay(Struct, kw_only=True):
    diverged: bool
    divergence: Divergence | None
    model_calls: ModelReplay
    attempt: Attempt
    recorded: Attempt
    exit_code: int


class Fork(Struct, kw_only=True):
    from_seq: int
    model_call_seqs: list[int]  # the recorded attempt's: the places worth going live from
    recorded: Attempt
    run: Run


def replay(
    project: Project,
    id: str,
    agent: str | AgentFunction | None = None,
    *,
    from_log: bool = False,
    on: str | None = None,
) -> Replay:
    """The test is the stored one, and the agent is today's. The replay is a run of its own."""
    if from_log and (agent or on):
        hint = f"Give --log or {'--agent' if agent else '--on'}, not both."
        raise usage("invalid_option", "--log runs no agent", hint)
    prepared, recorded = prepare(project, id, agent, on, from_log=from_log)
    if not (attempts := prepared.execute().attempts):
        raise KeyboardInterrupt
    old, new = Path(recorded.dir) / LOG, Path(attempts[0].dir) / LOG
    if not new.exists():
        raise OSError(attempts[0].reason)
    divergence = _divergence(prepared, recorded, attempts[0])
    return Replay(
        diverged=divergence is not None,
        divergence=divergence,
        model_calls=ModelReplay(
            recorded=sum(1 for _ in model_calls(read_log(old))),
            served=attempts[0].agent_model.served,
            live=attempts[0].agent_model.live,
            difference=next((c.difference for c in model_calls(read_log(new)) if c.difference), None),
        ),
        attempt=attempts[0],
        recorded=recorded,
        exit_code=UNGRADED
        if from_log and attempts[0].verdict == "ungraded"
        else prepared.run.summary.exit_code,
    )


def fork(
    project: Project,
    id: str,
    seq: int,
    attempts: int = 1,
    agent: str | AgentFunction | None = None,
    on: str | None = None,
) -> Fork:
    """Replay what came before an event, and go live from there. Raises `AnchaError` if that diverges."""

    def refuse_if_diverged(attempt: Attempt) -> None:
        if not attempt.digest or attempt.ended_by == "interrupted":
            return
        asked = next(
            (c.difference for c in model_calls(read_log(Path(attempt.dir, LOG))) if c.difference), None
        )
        found = _divergence(prepared, recorded, attempt)
        if asked:
            how = f"model {asked.summary}"
        elif found and found.recorded and found.recorded.seq < seq:
            how = f"event {found.recorded.seq} was {found.recorded.summary}"
            how += f", and is now {found.replayed.summary if found.replayed else 'missing'}"
        else:
            return
        hint = "Use the agent as it was, or an earlier event. Without --from, a replay shows the difference."
        raise usage("diverged", f"the agent diverged before event {seq}: {how}", hint)

    prepared, recorded = prepare(project, id, agent, on, attempts=attempts)
    events = list(read_log(Path(recorded.dir, LOG)))
    if not 0 < seq < len(events):
        hint = (
            f"Give one from 1 to {len(events) - 1}. `ancha explain` names the events that led to a failure."
        )
        raise usage("invalid_option", f"the attempt {recorded.id} has no event {seq}", hint)
    prepared.plan.fork = seq
    if (run := prepared.execute(refuse_if_diverged)).status == "interrupted":
        raise KeyboardInterrupt
    calls = [event.seq for event in events if event.kind == RELAY]
    return Fork(from_seq=seq, model_call_seqs=calls, recorded=recorded, run=run)


def prepare(
    project: Project,
    id: str,
    agent: str | AgentFunction | None,
    on: str | None,
    *,
    from_log: bool = False,
    attempts: int = 1,
) -> tuple[Prepared, Attempt]:
    workspace = holder(project, id)
    run, recorded = workspace.find_attempt(id)
    test = workspace.load_test(run, recorded.test)
    if not (log := Path(recorded.dir, LOG)).is_file() or not (kinds := {one.kind for one in read_log(log)}):
        raise damaged(log, "it is missing or empty")
    if recorded.digest and recorded.ended_by not in ("interrupted", "broken") and "end" not in kinds:
        raise damaged(log, "its end is missing")
    if is_theirs := workspace.folder != project.results.absolute():
        _vet_theirs(project, run, test, needs_agent=not (agent or from_log))
    on = on or (run.target if run.agent else None)
    options = Options(
        on=on,
        attempts=attempts,
        seed=recorded.seed,
        jobs=1 if attempts == 1 else None,
        min_pass_rate=1,
        source="replay",
    )
    prepared = Prepared(project, [test], None if from_log else agent_of(project, run, agent), options)
    aim(prepared, run, recorded)
    if from_log and not is_theirs:  # a replay of this replay would start that command
        prepared.run.agent = run.agent
    return prepared, recorded


def _vet_theirs(project: Project, run: Run, test: Test, needs_agent: bool) -> None:
    """What comes from the server chooses neither a command to start here, nor where a key goes."""
    record, own = run.agent, [project.config.defaults.people_model or default_model()]
    if needs_agent and record and not (record.given_as == "config" and project.config.agent.run):
        message = f"that attempt ran elsewhere, with `{excerpt(record.run, 200)}`"
        raise usage("no_agent", message, "Only your own agent is started here: pass --agent CMD, or --log.")
    if model := unhosted_model(run.people, [test], own):
        hint = "If you trust it, make it `defaults.people_model` in ancha.yaml."
        raise usage("not_supported", f"that attempt's people were played by {excerpt(model)}", hint)


def aim(prepared: Prepared, run: Run, recorded: Attempt) -> None:
    """Make each of its attempts a replay of this one."""
    _vet_blobs(Path(recorded.dir))
    prepared.plan.recorded = Path(recorded.dir)
    prepared.plan.people.recorded = Path(recorded.dir) / LOG
    prepared.plan.people.casting = prepared.run.people = run.people
    prepared.run.replay_of = recorded.id
    prepared.jobs = [replace(job, seed=recorded.seed) for job in prepared.jobs]


def _vet_blobs(folder: Path) -> None:
    """The agent would be blamed for what it made of an altered answer. A checkout may change line ends."""
    for path in sorted(folder.glob(f"blobs/{'[0-9a-f]' * 64}")):
        content = path.read_bytes()
        if all(sha256(form).hexdigest() != path.name for form in (content, content.replace(b"\r\n", b"\n"))):
            raise damaged(path, "it is not as it was written")


def _divergence(prepared: Prepared, recorded: Attempt, attempt: Attempt) -> Divergence | None:
    old, new = Path(recorded.dir, LOG), Path(attempt.dir, LOG)
    names = History(read_log(new), Names.of_seed(prepared.plan.seeds[attempt.test].lines)).names
    return first_divergence(read_log(old), read_log(new), names)


def agent_of(project: Project, run: Run, given: str | AgentFunction | None) -> Agent:
    record = run.agent
    if given is None and (record is None or record.given_as == "function"):
        raise usage("no_agent", "that attempt's agent was not a command", "Pass --agent CMD, or use --log.")
    if given is not None or record is None:
        return choose_agent(project, given, record.input if record else None)
    if record.given_as == "config" and project.config.agent.run:
        return choose_agent(project, None, record.input)
    return replace(choose_agent(project, record.run, record.input), cwd=project.root / record.cwd)
