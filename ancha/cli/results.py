"""`ancha runs` and `ancha attempt`."""

from typing import Annotated

from cyclopts import Parameter, validators
from msgspec import to_builtins

from ancha.cli.summary import say_run
from ancha.cli.terminal import Json, badge, emit_json, say, say_block, say_table
from ancha.runner.results import Attempt
from ancha.spec.problems import excerpt
from ancha.spec.project import Project
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace


def runs(
    run: Annotated[
        str | None, Parameter(help="Show this run and its attempts: an id, a prefix or `latest`.")
    ] = None,
    /,
    *,
    limit: Annotated[int, Parameter(help="How many runs to list.", validator=validators.Number(gte=1))] = 50,
    json: Json = False,
) -> None:
    """List the stored runs, newest first. A + after a commit stands for changes that were not committed."""
    workspace = Workspace(Project.for_targets([]).results)
    if run:
        _show_run(workspace.find_run(run), json)
        return
    folders = list(workspace.run_folders().values())[::-1]
    found = [workspace.load_run(folder, attempts=False) for folder in folders[:limit]]
    if json:
        listed = [
            {key: value for key, value in to_builtins(one).items() if key != "attempts"} for one in found
        ]
        emit_json({"runs": listed, "total": len(folders)})
    elif found:
        say_table(
            ("run", "started (UTC)", "status", "passed", "ungraded", "source", "target", "commit", "tests"),
            list(map(_row, found)),
        )
    else:
        say(f"There are no runs in {workspace.folder}. Start one with `ancha run`.")


def _row(run: Run) -> tuple[str, ...]:
    summary, started = run.summary, run.started_at[:19].replace("T", " ")
    tests = excerpt(", ".join(test.id for test in run.tests), 60)
    return (
        run.id,
        started,
        run.status,
        f"{summary.passed}/{summary.attempts}",
        str(summary.ungraded),
        run.source,
        run.target,
        run.git.commit[:7] + "+" * bool(run.git.dirty) if run.git.commit else "",
        tests,
    )


def _show_run(run: Run, json: bool) -> None:
    if json:
        emit_json(run)
        return
    rows = [(a.id, a.test, str(a.seed), badge(a.verdict), excerpt(a.reason or "")) for a in run.attempts]
    say_table(("attempt", "test", "seed", "verdict", "reason"), rows)
    say()
    say_run(run)


def attempt(
    id: Annotated[str, Parameter(help="An attempt's id, a prefix of it, or `latest`.")] = "latest",
    /,
    *,
    json: Json = False,
) -> None:
    """Show one attempt: its checks, what was said, and the agent's calls."""
    from ancha.workspace.explaining import activity

    workspace = Workspace(Project.for_targets([]).results)
    _, found = workspace.find_attempt(id)
    seen = activity(workspace, found)
    if json:
        emit_json(to_builtins(found) | {"conversation": seen.conversation, "trace": seen.calls})
        return
    say(
        badge(found.verdict),
        "  ",
        (found.test, "bold"),
        f"  attempt {found.id} of run {found.run_id}, seed {found.seed}",
    )
    say((f"  ended by {found.ended_by} after {found.duration_s:g}s; its files are in {found.dir}", "dim"))
    if found.agent_model.calls:
        say((f"  its model: {found.agent_model}", "dim"))
    say_checks(found)
    say_block("conversation", seen.conversation)
    say_block("calls" if found.calls <= len(seen.calls) else f"the first {len(seen.calls)} calls", seen.calls)


def say_checks(attempt: Attempt) -> None:
    if attempt.reason:
        say(f"  {attempt.reason}")
    rows = [
        ("", badge(c.outcome), c.id + ("" if c.required else " (not required)"), c.actual)
        for c in attempt.checks
    ]
    say_table((), rows)
