"""What a new user writes by hand to test an ordinary agent, against the agent's own size.

Run `python -m benchmarks.newcomer [FOLDER ...]`. Each folder here is one user's journey:

    agent/       The agent as its author wrote it, with no trace of Ancha. Its bytes are the
                 yardstick, less lock files and manifests.
    journey.sh   Every command that they typed, one to a line, from `ancha init` to `ancha run`.
                 Lines that begin with # are free. It runs in a copy of agent/, with no model key.
    project/     `ancha.yaml` and `ancha/` as they stood in the end. They are laid over the copy just
                 before the first `ancha run`, and what differs from the generated files counts as typed.
    bugs.json    [{"name", "file", "old", "new", "test"}]: each replacement must make that test fail.
    prepare.sh   Optional, and free: installs the agent's own packages in the copy.

Statements are what the tests say: the quoted sentences in journey.sh, and edits under ancha/tests.
Set-up is all the rest: the commands, and edits to ancha.yaml and to worlds.
An edit costs each line that it adds or changes, whole. Reading and thinking are not counted. The
share is of all that was written. The exit code is 1 unless every test passes and every bug is caught.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from difflib import ndiff
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
_MANIFEST = re.compile(r"requirements.*\.txt|pyproject\.toml|(package|tsconfig).*\.json|.*\.lock|\..*")
_LITTER = shutil.ignore_patterns("__pycache__", "node_modules", ".ancha")
_SENTENCE = re.compile(r"""(?:--intent|test new) (?:"([^"]*)"|'([^']*)')""")


def shell(command: str, folder: Path) -> "subprocess.CompletedProcess[str]":
    env = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return subprocess.run(["bash", "-c", command], cwd=folder, env=env, capture_output=True, text=True)


def files_in(folder: Path) -> list[Path]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if not _LITTER("", list(path.relative_to(folder).parts))]


def lay_over(project: Path, copy: Path) -> tuple[int, int]:
    """Returns the bytes of set-up, and of statements, by which it differs from what was generated."""
    typed = [0, 0]
    for kept in files_in(project):
        made = copy / kept.relative_to(project)
        before = made.read_text().splitlines(keepends=True) if made.exists() else []
        added = (line[2:] for line in ndiff(before, kept.read_text().splitlines(True)) if line[0] == "+")
        typed[made.is_relative_to(copy / "ancha/tests")] += len("".join(added).encode())
        made.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kept, made)
    return typed[0], typed[1]


def follow(journey: Path, copy: Path) -> tuple[int, int, bool]:
    """Returns the bytes of set-up and of statements, and whether every command succeeded."""
    lines = (journey / "journey.sh").read_text().splitlines()
    commands = [line for line in lines if line.strip() and not line.startswith("#")]
    said = sum(len("".join(found).encode()) for line in commands for found in _SENTENCE.findall(line))
    set_up = sum(len(line.encode()) + 1 for line in commands) - said
    first_run = next(number for number, line in enumerate(commands) if line.startswith("ancha run"))
    for number, command in enumerate(commands):
        if number == first_run:
            edits = lay_over(journey / "project", copy)
            set_up, said = set_up + edits[0], said + edits[1]
        if (done := shell(command, copy)).returncode:
            print(f"  {command}\n{done.stdout}{done.stderr}")
            return set_up, said, False
    return set_up, said, True


def is_caught(bug: dict[str, str], copy: Path) -> bool:
    """By a check. A crash would fail any test."""
    file = copy / bug["file"]
    right = file.read_text()
    if right.count(bug["old"]) != 1:
        raise SystemExit(f"{bug['name']}: `old` is not in {bug['file']} exactly once")
    file.write_text(right.replace(bug["old"], bug["new"]))
    run = json.loads(shell(f"ancha run {bug['test']} --json", copy).stdout)
    file.write_text(right)
    attempts = run.get("attempts", ())
    failed = [one for one in attempts if one["verdict"] == "fail" and one["ended_by"] != "crash"]
    checks = {check["id"] for one in failed for check in one["checks"] if check["outcome"] == "fail"}
    print(f"  {bug['name']}: {'caught by ' + ', '.join(sorted(checks)) if checks else 'NOT CAUGHT'}")
    return bool(checks)


def measure(journey: Path) -> bool:
    print(journey.name)
    agent = sum(
        path.stat().st_size for path in files_in(journey / "agent") if not _MANIFEST.fullmatch(path.name)
    )
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(journey / "agent", Path(scratch, "agent"), ignore=_LITTER)
        if (prepare := journey / "prepare.sh").exists():
            shell(f"bash '{prepare}'", copy).check_returncode()
        set_up, said, passes = follow(journey, copy)
        whole = agent + set_up + said
        print(f"  bytes: agent {agent}, set-up {set_up}, statements {said}")
        print(f"  share: set-up {set_up / whole:.1%}, with statements {(set_up + said) / whole:.1%}")
        print(f"  the agent {'passes' if passes else 'DOES NOT PASS'}")
        bugs = json.loads((journey / "bugs.json").read_text())
        return passes and sum(is_caught(bug, copy) for bug in bugs) == len(bugs)


if __name__ == "__main__":
    names = sys.argv[1:] or sorted(path.parent.name for path in HERE.glob("*/journey.sh"))
    sys.exit(int(False in [measure(HERE / name) for name in names]))
