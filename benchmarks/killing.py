"""`kill -9` at seeded random moments: `python -m benchmarks.killing [-n 200] [--seed 1]`.

The victims take turns, and are all processes that this started. A moment is a random point in the victim's
progress plus a random delay, so that a slow machine is hit as widely as a quick one. A victim that had
ended by then does not count. After each kill, what `benchmarks/ordeal.py` expects must hold.
"""

import argparse
import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

from ancha.workspace.warehouse import FILE, catch_up
from benchmarks.ordeal import CALLS, SCENE, Ordeal, wait_for

_ATTEMPTS = 4
_KILLS_PER_PROJECT = 25
_NEW_CHECK = "  - { id: order, before: [message: { text_contains: more }, message: { text_contains: last }] }"
# The commands spend a thousandth of their time writing, so these victims do nothing else.
_WRITER = """
import itertools, pathlib, sys
from ancha.spec.project import Project
from ancha.workspace import baselines, store, vault
project = Project.around(pathlib.Path.cwd())
run = store.Workspace(project.results).find_run(sys.argv[2])
for number in itertools.count(1):
    if sys.argv[1] == "secret":
        vault.Vault(project).set("TEAM_KEY", b"%09d" % number * 5000)
    else:
        run.target = str(number)
        baselines.Baselines(project).save("main", run)
    print(number, flush=True)
"""


class Killing(Ordeal):
    """Each victim's method says whether its kill struck a live process."""

    def __init__(self, root: Path, chance: Random) -> None:
        super().__init__(root)
        self.chance = chance
        self.first_run = self.ask("run", "-n", str(_ATTEMPTS), "--jobs", "1")["id"]

    def run(self, whom: str, target: str = "local") -> bool:
        goal = self._progress() + self.chance.randint(-CALLS, _ATTEMPTS * CALLS)
        options = "-n", str(_ATTEMPTS), "--jobs", "2", "--on", target, "--json"
        parent = psutil.Process((process := self.start("-m", "ancha", "run", *options)).pid)
        runs = len(self.workspace.run_folders())
        self._await(process, lambda: len(self.workspace.run_folders()) > runs and self._progress() >= goal)
        workers = []
        with suppress(psutil.Error):
            workers = [child for child in parent.children() if "ancha.runner.worker" in child.cmdline()]
        one = self.chance.sample(workers, min(1, len(workers)))
        struck = _kill({"parent": [parent], "worker": one, "all": [*workers, parent]}[whom])
        process.wait()
        catch_up(self.workspace)  # as a command would that came before the workers had finished
        out, err = process.communicate()
        assert "Traceback" not in err, err
        if whom == "worker":
            told, stored = json.loads(out), self.workspace.find_run("latest")
            assert process.returncode == stored.summary.exit_code, (process.returncode, stored)
            verdicts = [(one["id"], one["verdict"]) for one in told["attempts"]]
            assert verdicts == [(one.id, one.verdict) for one in stored.attempts], (verdicts, stored)
        return struck and (whom == "worker" or process.returncode == -signal.SIGKILL)

    def world(self) -> bool:
        process = self.start("-m", "ancha", "world", "up", "--json")
        assert process.stdout
        env = json.loads(process.stdout.readline())["env"] | {"CALLS": "100000"}
        notes = self.notes / env["ANCHA_ATTEMPT_ID"]
        load = "import os\nos.fork(), os.fork()\nimport agent"  # four callers, whose notes share a file
        callers = self.start("-S", "-c", load, env=env)
        goal = self.chance.randint(0, 5000)
        struck = self._strike(process, lambda: notes.exists() and notes.stat().st_size >= goal)
        while started := list(self.processes()):  # these are ours, and not Ancha's to end
            _kill(started)
        callers.communicate()
        return struck

    def catch_up(self) -> bool:
        """Of a file that is missing, or that lacks a run."""
        file, folders = self.workspace.folder / FILE, list(self.workspace.run_folders().values())
        is_missing = self.chance.random() < 0.5
        if is_missing:
            file.unlink()
        else:
            (folder := self.chance.choice(folders)).rename(self.root / "aside")
            catch_up(self.workspace)
            (self.root / "aside").rename(folder)
        sign = file if is_missing and self.chance.random() < 0.5 else file.with_suffix(".duckdb.wal")
        struck = self._strike(self.start("-m", "ancha", "sql", "SELECT 1"), sign.exists, 0.03)
        assert not file.with_suffix(".damaged").exists()
        assert catch_up(self.workspace), f"{FILE} no longer opens"
        return struck

    def regrade(self) -> bool:
        """With a check that makes it fold the logs again, in workers."""
        folder = Path(self.workspace.find_run(self.first_run).dir)
        stored = _contents(folder)
        (self.project / "scene.yaml").write_text(SCENE + _NEW_CHECK)
        earlier, goal = {*self.tmp.glob("ancha-regrade-*/*")}, self.chance.randint(1, 2)
        process = self.start("-m", "ancha", "regrade", self.first_run)
        struck = self._strike(process, lambda: len({*self.tmp.glob("ancha-regrade-*/*")} - earlier) >= goal)
        (self.project / "scene.yaml").write_text(SCENE)
        assert _contents(folder) == stored, "regrading changed the stored run"
        return struck

    def write(self, what: str) -> bool:
        """The file holds the last value that was said to be stored, or the next. No drafts pile up."""
        process = self.start("-c", _WRITER, what, self.first_run)
        assert process.stdout
        told = process.stdout.readline()
        time.sleep(self.chance.uniform(0, 0.02))
        process.kill()
        last = int((told + process.stdout.read()).split()[-1])
        process.communicate()
        if what == "secret":
            (file,) = self.root.glob("data/**/TEAM_KEY")
            assert file.read_bytes() in [b"%09d" % number * 5000 for number in (last, last + 1)]
        else:
            file = self.project / "ancha/baselines/main.json"
            assert int(json.loads(file.read_bytes())["target"]) in (last, last + 1)
        assert len(list(file.parent.iterdir())) <= 2, f"drafts pile up in {file.parent}"
        if what == "secret":
            self.ask("secrets", "delete", "TEAM_KEY")
            assert not list(file.parent.glob("*")), "a copy of a deleted secret is left"
        return process.returncode == -signal.SIGKILL

    def _progress(self) -> int:
        return sum(map(len, self.answered().values()))

    def _await(self, process: "subprocess.Popen[str]", sign: Callable[[], bool], most_s: float = 0.1) -> None:
        wait_for(lambda: process.poll() is not None or sign())
        time.sleep(self.chance.random() ** 2 * most_s)

    def _strike(
        self, process: "subprocess.Popen[str]", sign: Callable[[], bool], most_s: float = 0.1
    ) -> bool:
        self._await(process, sign, most_s)
        process.kill()
        _, err = process.communicate()
        assert process.returncode in (0, -signal.SIGKILL) and "Traceback" not in err, err
        return process.returncode != 0


def _kill(victims: list[psutil.Process]) -> bool:
    struck = False
    for victim in victims:
        with suppress(psutil.Error):
            victim.kill()
            struck = True
    return struck


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


VICTIMS: dict[str, Callable[[Killing], bool]] = {
    "run": partial(Killing.run, whom="parent"),
    "worker": partial(Killing.run, whom="worker"),
    "run and workers": partial(Killing.run, whom="all"),
    "sealed run": partial(Killing.run, whom="parent", target="sandbox"),
    "sealed worker": partial(Killing.run, whom="worker", target="sandbox"),
    "world up": Killing.world,
    "catch-up": Killing.catch_up,
    "regrade": Killing.regrade,
    "baseline": partial(Killing.write, what="baseline"),
    "secret": partial(Killing.write, what="secret"),
}


def kill(project: Killing, victim: str) -> None:
    struck = False
    while not struck:
        try:
            struck = VICTIMS[victim](project)
        finally:
            project.expect_no_process()
        project.expect_nothing_lost()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=200, help="kills")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=VICTIMS, default=list(VICTIMS))
    options = parser.parse_args()
    target = "sandbox" if shutil.which("bwrap") else "local"
    wanted = [name for name in options.only if target == "sandbox" or "sealed" not in name]
    victims, kills, faults, calls = list(islice(cycle(wanted), options.n)), Counter[str](), 0, 0
    while victims:
        with TemporaryDirectory(prefix="killing-") as folder:
            project = Killing(Path(folder), Random(f"{options.seed} {kills.total()}"))
            try:
                for _ in range(min(_KILLS_PER_PROJECT, len(victims))):
                    kills[victim := victims.pop(0)] += 1
                    kill(project, victim)
                project.expect_to_go_on(target)
            except AssertionError as error:
                faults += 1
                print(f"kill {kills.total()}, of {victim}: {str(error)[:1000]}")
            calls += sum(map(len, project.answered().values()))
        print(f"{kills.total()} kills, {calls:,} answered calls, {faults} faults", flush=True)
    print(", ".join(f"{name} {count}" for name, count in kills.items()))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
