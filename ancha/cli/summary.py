"""A run, to be read at a glance."""

import os
import shlex
from collections import Counter
from pathlib import Path

from ancha.checks.outcomes import plural
from ancha.cli.terminal import Part, badge, say, say_block
from ancha.runner.results import Attempt
from ancha.spec.problems import excerpt
from ancha.workspace.runs import Run, TestRecord

_OWN_REASON = ("crash", "timeout", "deadline", "limit", "broken", "interrupted", "running")


def say_tests(run: Run) -> None:
    width = max(len(test.id) for test in run.tests)
    for test in run.tests:
        rate = f"{test.passed}/{test.attempts} passed ({test.pass_rate:.0%})"
        pass_k = f"pass^{test.planned} {'yes' if test.pass_k else 'no'}"
        ungraded = f", {test.ungraded} ungraded" if test.ungraded else ""
        say(
            _standing(run, test),
            "  ",
            (test.id.ljust(width), "bold"),
            f"  {rate}{ungraded}  ",
            (pass_k, "dim"),
        )
        _say_causes([attempt for attempt in run.attempts if attempt.test == test.id])


def say_run(run: Run) -> None:
    say_tests(run)
    summary = run.summary
    counts = [(summary.passed, "passed"), (summary.failed, "failed"), (summary.ungraded, "ungraded")]
    totals = ", ".join(f"{count:,} {word}" for count, word in counts if count) or "no attempts"
    took = f" in {summary.duration_s:.1f}s" if summary.duration_s is not None else ""
    threshold = f", each test must reach {run.min_pass_rate * 100:g}%" if run.min_pass_rate < 1 else ""
    took += f", people cost ${summary.people_cost_usd:.4f}" if summary.people_cost_usd else ""
    status = "" if run.status == "finished" else f", {run.status}"
    say()
    say((totals, "bold"), f"{took} (run {run.id}{status}{threshold})")
    if summary.agent_model.calls:
        say(f"the agent's model: {summary.agent_model}")
    for note in summary.notes:
        say((note, "dim"))
    if summary.failed or summary.ungraded:
        root = Path(run.dir).parents[2]
        move = "" if Path.cwd().is_relative_to(root) else f"cd {shlex.quote(os.path.relpath(root))} && "
        say(f"Next: {move}ancha explain {run.id}")


def _standing(run: Run, test: TestRecord) -> Part:
    if run.misses_threshold(test):
        return badge("fail")
    return badge("ungraded" if test.passed + test.failed < test.planned else "pass")


def _say_causes(attempts: list[Attempt]) -> None:
    """Each different cause once, with how often it struck."""
    own = [a for a in attempts if a.ended_by in _OWN_REASON or (a.verdict == "ungraded" and not _missed(a))]
    for reason, count in Counter(attempt.reason for attempt in own).most_common(3):
        say(f"      {reason} ({plural(count, 'attempt')})")
        output = next(attempt.last_output for attempt in own if attempt.reason == reason)
        say_block(
            "its last output", (excerpt(line, 160) for line in (output or "").splitlines()[-5:]), " " * 8
        )
    missed = [
        check
        for a in attempts
        if a.ended_by not in _OWN_REASON[4:]
        for check in a.checks
        if check.outcome != "pass"
    ]
    for (id, outcome), count in Counter((check.id, check.outcome) for check in missed).most_common():
        check = next(check for check in missed if (check.id, check.outcome) == (id, outcome))
        what = ("failed" if outcome == "fail" else "ungraded") + ("" if check.required else ", not required,")
        say("      ", (id, badge(outcome)[1]), f" {what} in {plural(count, 'attempt')}")
        say("        ", ("expected ", "dim"), check.expected)
        say("        ", ("actual   ", "dim"), check.actual)
    for note, count in Counter(note for attempt in attempts for note in attempt.notes).most_common(3):
        say("      ", ("note", "yellow"), f": {note} ({plural(count, 'attempt')})")
    for gap, count in Counter(str(gap) for attempt in attempts for gap in attempt.gaps).most_common(5):
        say("      ", ("coverage gap", "yellow"), f": {gap} ({plural(count, 'attempt')})")


def _missed(attempt: Attempt) -> bool:
    return any(check.required and check.outcome != "pass" for check in attempt.checks)
