"""Runs seeded random attempts with faults, each twice, and exits with 1 if any differs or crashes.

    python -m benchmarks.soak 0 100000 --jobs 2 --state FOLDER

Each 100 seeds share a world: a few twins, five people, actors, and API and delivery faults. The agent
follows what the twins' tests send (`recording.py`) with ids from its own replies, and retries, polls, waits
and talks. Each attempt goes through the runner, as `command` or `per_event`, and is graded and stored.

The second run is in another process, with another hash seed, order of attempts and interleaving of tasks. Its
digest, verdict, checks and replies must be the same, and its log must fold to its final state. One log in 25
is also replayed. A broken attempt, an error inside a twin, or two minutes on one attempt is a crash.

No call crosses a socket, and real time is scripted, since what a slow agent is charged depends on it. People
use the built-in judge's rules, and its models as well in one world in 100.

Run it again with the same `--state` to resume. To study a seed, give it alone, with `--keep`.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.soak.lines import Line

_BATCH = 2_500  # seeds for each process
_COMPARED = ("digest", "verdict", "checks", "replies")


def _run(options: argparse.Namespace, seeds: range, is_second: bool) -> tuple[dict[int, Line], str | None]:
    """The lines by seed, and what the process last said if it died or printed a traceback."""
    done = options.state / f"{seeds.start}-{seeds.stop}-{options.per_world}-{1 + is_second}.jsonl"
    if done.exists():
        output, failure = done.read_bytes(), None
    else:
        with nullcontext(options.state) if options.keep else TemporaryDirectory() as folder:
            numbers = seeds.start, seeds.stop, options.per_world, int(is_second), int(options.keep)
            command = [sys.executable, "-m", "benchmarks.soak.worker", str(folder), *map(str, numbers)]
            env = os.environ | {"PYTHONHASHSEED": str(1 + 2 * seeds.start + is_second)}
            process = subprocess.run(command, env=env, cwd=Path(__file__).parents[2], capture_output=True)
        output, failure = process.stdout, process.stderr.decode()[-3_000:]
        if process.returncode == 0 and b"Traceback" not in process.stderr:
            done.with_suffix(".part").write_bytes(output)
            done.with_suffix(".part").rename(done)
            failure = None
    return {line.seed: line for line in msgspec.json.Decoder(Line).decode_lines(output)}, failure


def _problems(first: dict[int, Line], second: dict[int, Line]) -> Iterator[str]:
    for seed in sorted(first.keys() & second.keys()):
        one, other = first[seed], second[seed]
        yield from (f"seed {seed} crashed: {crash}" for crash in dict.fromkeys(one.crashes + other.crashes))
        if differing := [name for name in _COMPARED if getattr(one, name) != getattr(other, name)]:
            yield f"seed {seed} differs in its {', '.join(differing)}"


def _show(counts: Counter[str]) -> None:
    groups: dict[str, Counter[str]] = {}
    for name, count in sorted(counts.items()):
        group, *rest = name.split(" ")
        groups.setdefault(group, Counter())[rest[0] if rest else ""] += 1 if group == "ops" else count
    for group, parts in groups.items():
        shown = ", ".join(f"{name} {count:,}" for name, count in parts.items() if name)
        title = "operations that succeeded" if group == "ops" else group
        print(f"{title}: {parts.total():,}" + (f" ({shown})" if shown else ""))


def soak(options: argparse.Namespace) -> int:
    seeds = range(options.first, options.last or options.first + 1)
    batches = [seeds[at : at + _BATCH] for at in range(0, len(seeds), _BATCH)]
    counts, compared, problems, cpu_s = Counter[str](), 0, 0, 0.0
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = pool.map(
            lambda task: _run(options, *task), [(b, again) for b in batches for again in (False, True)]
        )
        for batch in batches:
            (first, died), (second, died_too) = next(runs), next(runs)
            found = [
                f"a process failed; its last seed was {next(reversed(lines), None)}:\n{said}"
                for lines, said in ((first, died), (second, died_too))
                if said is not None
            ]
            found += _problems(first, second)
            for line in first.values():
                counts.update(line.counts)
            compared, problems = compared + len(first.keys() & second.keys()), problems + len(found)
            cpu_s += sum(line.cpu_s for lines in (first, second) for line in lines.values())
            print(*found, f"up to seed {batch[-1]:,}: {problems:,} problems", sep="\n", flush=True)
    _show(counts)
    print(f"{compared:,} seeds ran twice, with {problems:,} problems")
    print(f"{cpu_s * 500 / max(compared, 1):.1f} ms of CPU for each attempt")
    return int(problems > 0 or compared < len(seeds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("last", type=int, nargs="?", help="the seed to stop before")
    parser.add_argument("--jobs", type=int, default=1, help="processes at once")
    parser.add_argument("--per-world", type=int, default=100, help="seeds that share a world")
    parser.add_argument(
        "--state", type=Path, help="a folder for finished batches; use a new one for new code"
    )
    parser.add_argument("--keep", action="store_true", help="keep each attempt's folder there")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        options.state = (options.state or Path(folder)).absolute()
        options.state.mkdir(parents=True, exist_ok=True)
        return soak(options)


if __name__ == "__main__":
    sys.exit(main())
