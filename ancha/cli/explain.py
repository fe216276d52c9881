"""`ancha explain`."""

from collections.abc import Iterator
from typing import Annotated, Any

from cyclopts import Parameter

from ancha.checks.explaining import Failure
from ancha.checks.outcomes import plural
from ancha.cli.terminal import Json, badge, emit_json, say, say_block, say_table
from ancha.runner.results import Attempt
from ancha.spec.problems import AnchaError
from ancha.spec.project import Project
from ancha.workspace.explaining import Explanation, explain_attempts
from ancha.workspace.grouping import Group, group
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace


def explain(
    run: Annotated[str | None, Parameter(help="A run's id or a prefix of it. Default: the latest.")] = None,
    /,
    *,
    attempt: Annotated[str | None, Parameter(help="Explain only this attempt.")] = None,
    json: Json = False,
) -> None:
    """Show why attempts did not pass: each check, its evidence, and the conversation around it."""
    workspace = Workspace(Project.for_targets([]).results)
    found, attempts = _choose(workspace, run, attempt)
    groups = group(workspace, found, attempts)
    if json:
        explained = list(explain_attempts(workspace, attempts))
        emit_json({"run": found.id, "status": found.status, "groups": groups, "attempts": explained})
        return
    if not attempts:
        passes = plural(found.summary.passed, "pass", "passes")
        say(f"Nothing to explain: run {found.id} is {found.status}, with {passes}.")
    if len(groups) > 1:
        say_table(
            ["attempts", "test", "cause"], [(f"{len(one.attempts):,}", one.test, one.cause) for one in groups]
        )
        say()
    by_id = {one.id: one for one in attempts}
    firsts = explain_attempts(workspace, [by_id[one.attempts[0]] for one in groups])
    for one, explanation in zip(groups, firsts, strict=True):
        _say_explanation(explanation, one)


def _choose(workspace: Workspace, run: str | None, attempt: str | None) -> tuple[Run, list[Attempt]]:
    try:
        if attempt is None:
            found = workspace.find_run(run or "latest")
            return found, [
                one
                for one in found.attempts
                if one.verdict != "pass" or any(check.outcome != "pass" for check in one.checks)
            ]
        found, one = workspace.find_attempt(attempt, run)
    except AnchaError as error:
        if attempt or not run or error.problems[0].code != "not_found":
            raise
        try:
            found, one = workspace.find_attempt(run)  # the two kinds of id look alike
        except AnchaError as other:
            raise (other if other.problems[0].code == "damaged_results" else error) from None
    return found, [one]


def _say_explanation(explanation: Explanation, alike: Group) -> None:
    where = f"  attempt {explanation.id}, seed {explanation.seed}"
    say(badge(explanation.verdict), "  ", (explanation.test, "bold"), (where, "dim"))
    say(f"  {explanation.reason or 'every required check passed'}")
    told: list[str] = []
    for failure in explanation.failures:
        _say_failure(failure, told)
        told = failure.conversation
    say()
    if parts := alike.parts_from:
        how = "first words it differently from" if parts.wording_only else "first parts from"
        sides = (("here  ", parts.failing), ("there ", parts.passing))
        say_block(
            f"it {how} the passing attempt {parts.passing_attempt}",
            (
                name + (f"event {side.seq}: {side.summary}" if side else "nothing more")
                for name, side in sides
            ),
        )
    say_block("people", _people(explanation.failures[0].people) if explanation.failures else ())
    say_block("notes", explanation.notes)
    say_block("coverage gaps", (f"{gap.call}: {gap}" for gap in explanation.gaps))
    say_block("the agent's last output", (explanation.last_output or "").splitlines())
    if others := alike.attempts[1:]:
        ids = ", ".join(others[:5]) + (", ..." if len(others) > 5 else "")
        say(f"  The same cause in {plural(len(others), 'more attempt')}: {ids}")
    say(f"  Next: ancha replay {explanation.id}\n")


def _people(people: dict[str, Any]) -> Iterator[str]:
    for ref, person in people.items():
        learned = [fact for fact in person["knows"] if not fact.startswith(f"{ref}.")]
        yield f"{ref} was told {', '.join(learned) or 'nothing'}"
        yield from (f"  may have been told {fact}" for fact in person["may_know"])
        yield from (f"  decided {decision}" for decision in person["decisions"])
        yield from (f"  kept {fact}: {why}" for fact, why in person["locked"].items())


def _say_failure(failure: Failure, told: list[str]) -> None:
    say()
    optional = "" if failure.required else ", not required"
    say("  ", (failure.check_id, badge(failure.outcome)[1]), (f" ({failure.kind}{optional})", "dim"))
    say("    ", ("expected ", "dim"), failure.expected)
    say("    ", ("actual   ", "dim"), failure.actual)
    say_block("evidence", (f"{item.sim_at or ''} {item}".strip() for item in failure.evidence), "    ")
    if not told:  # the first failure's is enough to read
        say_block(
            "what led to it",
            (f"event {step.seq}, +{step.after}: {step.what}" for step in failure.causes),
            "    ",
        )
    say_block(
        "conversation",
        ["as above"] if told and failure.conversation == told else failure.conversation,
        "    ",
    )
