"""A run boiled down to what a comparison needs, and kept under a name in a file that can be committed."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta, Struct

from ancha.runner.results import Attempt, pretty, write_whole
from ancha.spec.nodes import read_file
from ancha.spec.problems import excerpt, suggest, usage
from ancha.spec.project import Project, shown
from ancha.workspace.runs import Run
from ancha.workspace.store import damaged

FORMAT = 1

Times = Annotated[int, Meta(ge=0, le=10**6)]

_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_OF_WORLD = ("tools", "twins", "seed", "rules", "world_rules", "start_time", "time_scale")
_OF_PEOPLE = ("people", "people_model")
_IDLE = ("title", "description", "attempts")  # these change no attempt


class CheckResults(Struct):
    required: bool
    passed: Times = 0
    failed: Times = 0


class TestResults(Struct, kw_only=True):
    definitions: dict[str, str]  # a hash each for the test, its world and its people
    passed: list[int]  # seeds
    failed: list[int]
    ungraded: list[int]
    checks: dict[str, CheckResults]  # in graded attempts


class Baseline(Struct, kw_only=True):
    """It holds ids, counts and hashes: nothing that anybody said."""

    format: int = FORMAT
    run: str
    started_at: str
    commit: str | None
    target: str
    tests: dict[str, TestResults]


def boil_down(run: Run) -> Baseline:
    attempts: dict[str, list[Attempt]] = {test.id: [] for test in run.tests}
    for attempt in run.attempts:
        attempts[attempt.test].append(attempt)
    tests = {id: _results(run, id, made) for id, made in attempts.items()}
    return Baseline(
        run=run.id, started_at=run.started_at, commit=run.git.commit, target=run.target, tests=tests
    )


def _results(run: Run, test: str, attempts: list[Attempt]) -> TestResults:
    checks: dict[str, CheckResults] = {}
    for outcome in (
        check for attempt in attempts if attempt.verdict != "ungraded" for check in attempt.checks
    ):
        check = checks.setdefault(outcome.id, CheckResults(outcome.required))
        check.passed += outcome.outcome == "pass"
        check.failed += outcome.outcome == "fail"
    passed, failed, ungraded = (
        [attempt.seed for attempt in attempts if attempt.verdict == verdict]
        for verdict in ("pass", "fail", "ungraded")
    )
    return TestResults(
        definitions=_definitions(run, test), passed=passed, failed=failed, ungraded=ungraded, checks=checks
    )


def _definitions(run: Run, test: str) -> dict[str, str]:
    """By what the files say, so that a comment or a line ending is no change."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    files = sorted((Path(run.dir) / "definitions" / test).glob("*.yaml"))  # the test, and then its world
    try:
        own, *worlds = [dict(yaml.load(read_file(file), loader)) for file in files] or [{}]
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise damaged(files[0].parent, error) from None
    if isinstance(own.get("world"), dict):
        worlds.append(own.pop("world"))
    parts: dict[str, list[Any]] = {"test": [], "world": [], "people": []}
    for document in (own, *worlds):
        for key in sorted(document.keys() - _IDLE):
            is_worlds = key in _OF_WORLD or document is not own
            parts["people" if key in _OF_PEOPLE else "world" if is_worlds else "test"].append(
                [key, document[key]]
            )
    if parts["people"]:
        parts["people"].append(run.people)
    return {
        name: sha256(msgspec.json.encode(part, order="sorted")).hexdigest()[:16]
        for name, part in parts.items()
    }


class Baselines:
    def __init__(self, project: Project) -> None:
        self.folder = project.root / "ancha" / "baselines"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.json") if _NAME.fullmatch(path.stem))

    def path(self, name: str) -> Path:
        if not _NAME.fullmatch(name) or name.lower().endswith(".json"):
            hint = "Use letters, digits, dots, dashes and underscores, as in `main`."
            raise usage("invalid_option", f"a baseline cannot be called `{excerpt(name)}`", hint)
        return self.folder / f"{name}.json"

    def save(self, name: str, run: Run) -> Baseline:
        path = self.path(name)
        if run.status != "finished":
            raise usage("unfit_baseline", f"the run {run.id} is {run.status}", "Name a run that finished.")
        if lacking := next((test.id for test in run.tests if not test.passed + test.failed), None):
            message = f"the run {run.id} has no graded attempt of {lacking}"
            raise usage("unfit_baseline", message, f"`ancha explain {run.id}` says why. Then run it again.")
        self.folder.mkdir(parents=True, exist_ok=True)
        content = pretty(baseline := boil_down(run))
        write_whole(
            path,
            re.sub(rb"\[\n[\d\s,]*\]", lambda seeds: b"[%b]" % b" ".join(seeds[0][1:-1].split()), content),
        )
        return baseline

    def load(self, name: str) -> Baseline:
        """By its name, or by the path of its file."""
        path = Path(name) if name.lower().endswith(".json") else self._existing(name)
        hint = (
            "Restore the file, upgrade Ancha if a later release wrote it, or use `ancha baseline set` again."
        )
        try:
            baseline = msgspec.json.decode(read_file(path).decode("utf-8-sig"), type=Baseline)
        except (ValueError, RecursionError) as error:
            raise usage(
                "damaged_baseline", f"is no baseline: {excerpt(str(error), 200)}", hint, shown(path)
            ) from None
        if baseline.format > FORMAT:
            message = f"has format {baseline.format}, and this release reads {FORMAT}"
            raise usage("damaged_baseline", message, hint, shown(path))
        return baseline

    def delete(self, name: str) -> Path:
        (path := self._existing(name)).unlink()
        return path

    def _existing(self, name: str) -> Path:
        if not (path := self.path(name)).is_file():
            hint = suggest(
                name, self.names(), f"Make it with `ancha baseline set {name}`, and commit its file."
            )
            raise usage("not_found", f"there is no baseline `{name}` in {shown(self.folder)}", hint)
        return path
