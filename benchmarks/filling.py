"""A disk that fills at each moment of a command: `python -m benchmarks.filling [--step 1]`. It needs bwrap.

The disk is a small tmpfs that only this process and its children see. It holds the results, the temporary
folders, or both. Each command runs with no page of it free, then one, and so on until there is enough.
After each, the space is freed, and what `benchmarks/ordeal.py` expects must hold.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ancha.workspace.warehouse import FILE, catch_up
from benchmarks.ordeal import AGENT, Ordeal, wait_for

_DISK_BYTES = 64 * 2**20
_FULL = ("disk is full", "No space left", "a full disk")
_KEEPS_STATE = 'open(env["ANCHA_STATE_DIR"] + "/state", "wb", buffering=0).writelines([bytes(4096)] * 9)\n'
_UPLOADS = "upload(bytes(30000))\n"
_PULLS = """
def pull():
    call(env["ANCHA_EVENTS_URL"] + "?wait=0", None, env["ANCHA_EVENTS_TOKEN"])
pull()
time.sleep(0.1)
for number in range(60):
    post("last")
pull()
"""


class Filling(Ordeal):
    """Each command's method says whether there was room for it."""

    def __init__(self, root: Path, on_disk: tuple[str, ...]) -> None:
        self.disk = root / "disk"
        (root / "project").mkdir()
        for name in on_disk:
            (folder := self.disk / Path(name).name).mkdir()
            (root / name).symlink_to(folder)
        super().__init__(root)

    @contextmanager
    def leaving(self, pages: int) -> Iterator[None]:
        disk = os.statvfs(self.disk)
        assert disk.f_blocks * disk.f_frsize == _DISK_BYTES, "this is not the small disk"
        with (self.disk / "ballast").open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, (disk.f_bavail - pages) * disk.f_frsize)
        try:
            yield
        finally:
            (self.disk / "ballast").unlink()

    def run(self, pages: int, target: str = "local", agent: str = AGENT, settings: str = "") -> bool:
        self.set_up(_KEEPS_STATE + agent, settings)
        with self.leaving(pages):
            told = self.ask("run", "-n", "2", "--jobs", "1", "--on", target, codes=(0, 2, 3))
        if "error" in told:
            return _is_about_space(told["error"]["message"])
        for attempt in told["attempts"]:
            assert attempt["verdict"] == "pass" or not _is_about_space(attempt["reason"])
            if attempt["verdict"] == "pass":
                assert self.workspace.find_attempt(attempt["id"])[1].verdict == "pass"
        return all(attempt["verdict"] == "pass" and not attempt["notes"] for attempt in told["attempts"])

    def world(self, pages: int) -> bool:
        with self.leaving(pages):
            process = self.start("-m", "ancha", "world", "up", "--json")
            assert process.stdout
            if (line := process.stdout.readline()).startswith('{"env"'):
                leaves = "import subprocess, time\nsubprocess.Popen = time.sleep = lambda *_, **__: None\n"
                self.start("-S", "-c", f"{leaves}import agent", env=json.loads(line)["env"]).communicate()
                wait_for(process.poll, 0.5)
                process.terminate()
            out, err = process.stdout.read(), process.communicate()[1]
        assert "Traceback" not in err, err
        return process.returncode == 0 or _is_about_space(out)

    def query(self, pages: int) -> bool:
        """It answers, whether or not there is room for events.duckdb."""
        if not self.workspace.run_folders():
            self.ask("run")
        (file := self.workspace.folder / FILE).unlink()
        with self.leaving(pages**2):  # DuckDB's blocks are large
            assert self.ask("sql", "SELECT count(*) n FROM attempts")["rows"] == [{"n": 1}]
            had_room = os.statvfs(self.disk).f_bavail > 64
        assert catch_up(self.workspace) and not file.with_suffix(".damaged").exists()
        return had_room

    def write(self, pages: int) -> bool:
        """What was stored before stays whole."""
        words = "baseline", "set", "main"
        if not self.workspace.run_folders():
            self.ask("run")
            self.ask(*words)
        stored = (file := self.project / "ancha/baselines/main.json").read_bytes()
        with self.leaving(pages):
            told = self.ask(*words, codes=(0, 3))
        assert (file.read_bytes(), os.listdir(file.parent)) == (stored, [file.name])
        return "error" not in told or _is_about_space(told["error"]["message"])


def _is_about_space(message: str) -> bool:
    assert any(words in message for words in _FULL), f"the cause is not named: {message}"
    return False


_RESULTS, _TMP = "project/.ancha", "tmp"
# What is on the disk, the command, and the fewest pages worth a step.
CASES: dict[str, tuple[tuple[str, ...], Callable[[Filling, int], bool], int]] = {
    "run": ((_RESULTS,), Filling.run, 1),
    "upload": ((_RESULTS,), partial(Filling.run, agent=_UPLOADS + AGENT), 2),
    "events": ((_RESULTS,), partial(Filling.run, agent=_PULLS, settings="input: events, events: pull"), 2),
    "tmp": ((_TMP,), Filling.run, 4),
    "sealed": ((_RESULTS, _TMP), partial(Filling.run, target="sandbox"), 2),
    "world": ((_RESULTS,), Filling.world, 1),
    "query": ((_RESULTS,), Filling.query, 1),
    "baseline": (("project/ancha",), Filling.write, 1),
}


def fill(root: Path, case: str, step: int, only: list[int]) -> None:
    on_disk, command, least = CASES[case]
    project, moments = Filling(root, on_disk), 0
    # With no page free, Python would take another folder for its temporary one.
    for pages in only or count(int(_TMP in on_disk), step * least):
        try:
            had_room = command(project, pages)
            project.expect_no_process()
            project.expect_nothing_lost()
        except AssertionError as error:
            sys.exit(f"{case}, with {pages} pages free: {str(error)[:4000]}")
        if had_room:
            break
        moments += 1
    project.expect_to_go_on("sandbox" if case == "sealed" else "local")
    print(f"{case}: the disk filled at {moments} moments, and nothing was lost", flush=True)


def on_a_small_disk(case: str, *options: str) -> "subprocess.CompletedProcess[bytes]":
    with TemporaryDirectory(prefix="filling-") as root:
        disk = "--size", str(_DISK_BYTES), "--tmpfs", f"{root}/disk"
        again = sys.executable, "-m", "benchmarks.filling", "--only", case, f"--in={root}", *options
        return subprocess.run(["bwrap", "--dev-bind", "/", "/", *disk, *again], cwd=Path(__file__).parents[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step", type=int, default=1, help="try only every so many moments")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--pages", type=int, nargs="*", default=[], help="try only these")
    parser.add_argument("--in", dest="root", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.root:
        fill(options.root, options.only[0], options.step, options.pages)
    else:
        passed_on = f"--step={options.step}", "--pages", *map(str, options.pages)
        sys.exit(max(on_a_small_disk(case, *passed_on).returncode for case in options.only))


if __name__ == "__main__":
    main()
