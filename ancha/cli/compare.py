"""`ancha compare`."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated

from cyclopts import Parameter

from ancha.cli.terminal import Json, Part, emit_json, say, say_table
from ancha.spec.problems import excerpt, usage
from ancha.spec.project import Project
from ancha.workspace import comparing
from ancha.workspace.comparing import Change, CheckChange, Comparison, Tally, TestChange

Quote = Callable[[str], str]  # for text that a user or an agent wrote

_HEADER = ("test or check", "before", "now", "change", "95% interval", "result")
_RESULTS = {
    "regression": ("REGRESSION", "red"),
    "suspect": ("SUSPECT", "yellow"),
    "improvement": ("improved", "green"),
    "noise": ("within chance", "dim"),
    "too_few": ("too few to tell", "yellow"),
    "ungraded": ("ungraded", "yellow"),
    "missing": ("not run", "yellow"),
}
_VERDICTS = {
    "regression": ("Regression", "red"),
    "suspect": ("Suspect", "red"),
    "cannot_tell": ("Cannot tell", "yellow"),
    "no_regression": ("No regression", "green"),
}
_BASES = {
    "last_good": "the last good run, {}",
    "previous": "the run before, {}, since none was good",
    "run": "run {}",
}


def compare(
    run: Annotated[
        str, Parameter(help="An id, a prefix of it, or `latest`, which passes over replays.")
    ] = "latest",
    /,
    *,
    baseline: Annotated[str | None, Parameter(help="Compare with this baseline: a name, or a file.")] = None,
    against: Annotated[str | None, Parameter(help="Compare with this run.")] = None,
    deterministic: Annotated[
        bool, Parameter(help="Nothing is left to chance: a seed that passed and now fails is a regression.")
    ] = False,
    markdown: Annotated[bool, Parameter(help="Print Markdown, as for a job summary.")] = False,
    json: Json = False,
) -> int:
    """Compare a run with the last good run of its tests, or with a baseline.

    Exit codes: 0 no regression, 1 a regression or a suspect, 2 bad input, 3 it cannot tell.
    """
    if markdown and json:
        raise usage("invalid_option", "there can be only one form of output", "Give --markdown or --json.")
    project = Project.for_targets([])
    result = comparing.compare(project, run, baseline=baseline, against=against, deterministic=deterministic)
    if json:
        emit_json(result)
    elif markdown:
        for line in _markdown(result):
            say(line)
    else:
        say((_subject(result, _plain), "dim"))
        say_table(_HEADER, list(_rows(result, _plain, "  ")))
        say()
        for note in _notes(result, _plain):
            say(note)
        say(_VERDICTS[result.verdict], f": {result.reason}")
        if result.exit_code:
            say(f"Next: ancha explain {result.run}")
    return result.exit_code


def _markdown(result: Comparison) -> Iterator[str]:
    yield from (f"### Ancha: {_VERDICTS[result.verdict][0].lower()}", "")
    yield from (f"{_subject(result, _code)}: {result.reason}.", "")
    for row in (_HEADER, ("---", *["---:"] * 4, "---"), *_rows(result, _code, "↳ ")):
        cells = (
            cell if isinstance(cell, str) else f"**{cell[0]}**" if cell[1] == "red" else cell[0]
            for cell in row
        )
        yield f"| {' | '.join(cells)} |"
    yield ""
    yield from (f"- {note}" for note in _notes(result, _code))


def _plain(text: str) -> str:
    return excerpt(text, 200)


def _code(text: str) -> str:
    """No markup, link, mention or cell border survives as character references in a code element."""
    if re.fullmatch(r"[\w.-]+", text := _plain(text), re.ASCII):
        return f"`{text}`"
    return "<code>" + re.sub(r"[^\w ,-]|_", lambda sign: f"&#{ord(sign[0])};", text) + "</code>"


def _subject(result: Comparison, quote: Quote) -> str:
    other = result.against
    name = _BASES.get(other.basis, "the baseline {}").format(quote(other.name or other.run))
    return f"Run {result.run} against {name}" + (
        f" (commit {quote(other.commit[:10])})" if other.commit else ""
    )


def _rows(result: Comparison, quote: Quote, indent: str) -> Iterator[tuple[Part, ...]]:
    for test in result.tests:
        yield _row(quote(test.id), test)
        for check in test.checks:
            if check.status != "same":
                yield _row(indent + quote(check.id) + " (not required)" * (not check.required), check)


def _row(name: str, change: Change) -> tuple[Part, ...]:
    difference = "" if change.difference is None else f"{change.difference:+.0%}"
    bounds = " to ".join(f"{bound:+.0%}" for bound in change.interval or ())
    result = _RESULTS.get(change.status, (change.status, "dim"))
    return name, _counts(change.before), _counts(change.now), difference, bounds, result


def _counts(tally: Tally | None) -> str:
    if tally is None:
        return ""
    return f"{tally.passed}/{tally.passed + tally.failed}" + f" (+{tally.ungraded} ungraded)" * bool(
        tally.ungraded
    )


def _notes(result: Comparison, quote: Quote) -> Iterator[str]:
    for test in result.tests:
        yield from (f"{quote(test.id)}: {note}" for note in _about(test, quote))


def _about(test: TestChange, quote: Quote) -> Iterator[str]:
    if test.changed:
        yield f"its {' and '.join(test.changed)} changed too, so a difference may not be the agent's doing"
    for seeds, what in ((test.broke_on, "passed and now fails"), (test.fixed_on, "failed and now passes")):
        if seeds:
            listed = ", ".join(map(str, seeds[:8])) + ", …" * (len(seeds) > 8)
            yield f"it {what} on seed{'s' * (len(seeds) > 1)} {listed}"
    worse: list[CheckChange] = [check for check in test.checks if (check.difference or 0) < 0]
    yield from (f"{quote(check.id)}: {quote(check.example)}" for check in worse if check.example)
    unsettled: list[Change] = [test, *(check for check in worse if check.required)]
    if test.status != "regression" and (
        suspect := next((c for c in unsettled if c.status == "suspect"), None)
    ):
        yield (
            f"to rule out chance, make {suspect.attempts_needed_now:,} attempts now, or "
            f"{suspect.attempts_needed:,} in each run; if nothing is left to chance, pass --deterministic"
        )
    elif test.attempts_needed:
        yield f"a change of this size takes about {test.attempts_needed:,} attempts in each run to show"
