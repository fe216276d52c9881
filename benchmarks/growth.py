"""How cost grows with size: `python -m benchmarks.growth [GROUP or TOOL ...]`.

Each row is a real command at a usual size and at ten times that. It gives the CPU time of the command and of
all that it starts, the agent included, and the peak memory of the largest of those processes. A twin's row is
one round of `benchmarks.rounds`. It fails if anything takes over 13 times as much.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.workloads import GROUPS, Command
from tests.twins.describing import described

ROOT = Path(__file__).parent.parent
MOST = 13
Cost = tuple[float, float]  # seconds of CPU, and megabytes

# A child's peak starts at its parent's size, so a small process stands between.
_MEASURE = """
import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[2:], stdout=open(sys.argv[1], "wb")).pid, 0)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print([os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, megabytes])
"""
_ROUND = """
import sys
from benchmarks.rounds import round_ms
print(sum(round_ms(sys.argv[1], int(sys.argv[2])).values()))
"""


def measure(command: Command) -> Cost:
    """Its output is left in `../out`, for the workload to read."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    keyless = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    env = keyless | {"PATH": path, "PYTHONPATH": str(ROOT), **command.env}
    words = [sys.executable, "-S", "-c", _MEASURE, "../out", *command.words]
    done = subprocess.run(words, env=env, capture_output=True, text=True)
    code, cpu_s, megabytes = json.loads(done.stdout)
    assert code == command.code, (command, code, Path("../out").read_text()[-2000:], done.stderr[-2000:])
    return cpu_s, megabytes


def costs(name: str, size: int, scratch: Path) -> Iterator[tuple[str, Cost]]:
    (folder := scratch / f"{name}-{size}").mkdir()
    os.chdir(folder)
    if name in GROUPS:
        yield from ((command.label, measure(command)) for command in GROUPS[name].commands(size))
    else:
        _, megabytes = measure(Command("", [sys.executable, "-c", _ROUND, name, str(size)]))
        yield "a round", (float(Path("../out").read_text()) / 1000, megabytes)


def main() -> int:
    names = [*GROUPS, *described()]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(GROUPS)}; or a twin, or `twins`")
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the projects in, for a profiler")
    options = parser.parse_args()
    chosen = [one for name in options.names or names for one in (described() if name == "twins" else [name])]
    if unknown := sorted(set(chosen) - set(names)):
        parser.error(f"there is no {unknown[0]}")
    compileall.compile_dir(ROOT / "ancha", quiet=1)
    print("| Usual size | Work | CPU ms | At 10x | Ratio | MB | At 10x | Ratio |\n" + "| --- " * 8 + "|")
    worst = 0.0
    with TemporaryDirectory() as temporary:
        (scratch := Path(options.keep or temporary).absolute()).mkdir(exist_ok=True)
        os.environ["XDG_STATE_HOME"] = str(scratch)
        for name in chosen:
            size, unit = GROUPS[name][:2] if name in GROUPS else (1_000, f"records in {name}")
            size = max(size // options.shrink, 1)
            usual, title = dict(costs(name, size, scratch)), f"{size:,} {unit}"
            for label, (cpu_s, megabytes) in costs(name, size * 10, scratch):
                was_s, was_mb = usual[label]
                worst, digits = max(worst, cpu_s / was_s, megabytes / was_mb), int(was_s < 0.01)
                time = f"{was_s * 1000:,.{digits}f} | {cpu_s * 1000:,.{digits}f} | {cpu_s / was_s:.1f}"
                memory = f"{was_mb:.0f} | {megabytes:,.0f} | {megabytes / was_mb:.1f}"
                print(f"| {title} | {label} | {time} | {memory} |", flush=True)
                title = ""
    return int(worst > MOST)


if __name__ == "__main__":
    sys.exit(main())
