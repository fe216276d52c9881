"""Runs a range of seeds once, through the runner, and prints a line for each."""

import asyncio
import faulthandler
import gc
import shutil
import sys
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import AsyncExitStack
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from random import Random

import msgspec
import uvloop

from ancha.kernel.log import LOG, read_log
from ancha.kernel.seed import Seed, fold
from ancha.kernel.step import Step
from ancha.people.builtin.judge import BuiltinJudge
from ancha.people.consulting import mind_for
from ancha.people.settings import Casting, PeopleSettings
from ancha.runner import stopwatch
from ancha.runner.agent import Agent
from ancha.runner.attempts import Attempts
from ancha.runner.inputs.base import InputMode
from ancha.runner.output import Output
from ancha.runner.plan import Job, Plan, new_id
from ancha.runner.processes import Running
from ancha.runner.relay import Relay
from ancha.runner.results import Attempt
from ancha.runner.rooms import Room
from ancha.runner.stage import Stage
from ancha.spec.files import AgentConfig
from benchmarks.soak.agent import RandomAgent, Watch
from benchmarks.soak.lines import Line
from benchmarks.soak.worlds import CAST, Drawn, draw

_HANG_S = 120
_WATCH = Watch()


class _Turn(Running):
    def __init__(self, agent: RandomAgent, env: Mapping[str, str]) -> None:
        super().__init__()
        self.exited = asyncio.ensure_future(agent.take_turn(env))

    async def stop(self) -> None:
        self.exited.cancel()


class _Indoors(Room):
    """The agent is a task on the runner's own loop."""

    state = ""
    player: RandomAgent

    async def enter(self, afterwards: AsyncExitStack) -> None:
        pass

    async def open(self) -> None:
        pass

    def start(self, given: Mapping[str, str]) -> Running:
        return _Turn(self.player, given)


class Soak(Attempts):
    drawn: Drawn
    is_second = keeps = False

    def _room(self, stage: Stage, agent: Agent, output: Output, relay: Relay) -> Room:
        room = _Indoors(stage, agent, output, relay)
        room.player = self._player = RandomAgent(
            self.drawn, stage.world.number, stage, _WATCH, is_hasty=self.is_second
        )
        stage.kernel.watchers.append(self._count)
        return room

    async def _play_mode(self, stage: Stage, mode: InputMode) -> None:
        self._player.desk = mode.desk
        await super()._play_mode(stage, mode)

    def _count(self, step: Step) -> None:
        event, counts = step.events[0], self._line.counts
        if event.kind == "call":
            call = event.body
            names = ["calls", f"refused {call.tool}" if call.error else f"ops {call.tool} {call.op}"]
            names += [f"writes {call.tool}"] if step.changes else []
            if call.trouble == "broken":
                self._line.crashes.append(f"{call.tool} {call.op}: {call.detail}")
        elif event.kind == "disturbance":
            names = [f"faults {event.body['fail']}"]
        elif event.kind in ("act", "job", "turn", "wait"):
            names = [f"world {event.kind}s"]
        else:
            said = (new.kind for _, new in step.changes if event.actor in CAST and hasattr(new, "text"))
            names = [f"people {kind}" for kind in said if "." in kind and not kind.startswith("world.")]
        counts.update(names)

    async def play(self, seed: int) -> Line:
        self._line = line = Line(seed, counts=Counter())
        _WATCH.now_s = 0.0
        attempt = await self.run(Job(new_id(), "soak", seed))
        line.digest, line.verdict, line.replies = attempt.digest, attempt.verdict, self._player.heard()
        outcomes = [(one.outcome, [item.seq for item in one.evidence]) for one in attempt.checks]
        line.checks = sha256(repr(outcomes).encode()).hexdigest()
        line.counts.update([f"verdicts {attempt.verdict}", f"endings {attempt.ended_by}"])
        line.counts[f"inputs {self.drawn.input}"] += 1
        if attempt.ended_by == "broken" or attempt.digest is None:
            line.crashes.append(str(attempt.reason))
        elif self.is_second:
            line.crashes += self._unlogged(attempt)
        elif seed % 25 == 0:
            line.crashes += await self._unrepeated(attempt)
            line.counts["replays"] += 1
        folder = Path(attempt.dir)
        if self.keeps:
            (folder / "replies.txt").write_bytes(b"\n".join(self._player.replies))
            (folder / "test.yaml").write_bytes(self.drawn.test.source.content)
            folder.rename(folder.with_name(f"{seed}-{1 + self.is_second}"))
        else:
            shutil.rmtree(folder)
        return line

    def _unlogged(self, attempt: Attempt) -> list[str]:
        state = fold(self.drawn.seed.lines, read_log(Path(attempt.dir, LOG)))
        return [
            f"the log does not fold to the final {kind.kind}"
            for kind, table in self._stage.kernel.tables.items()
            if table.version
            and state.get(kind.kind, {}) != msgspec.json.decode(msgspec.json.encode({r.id: r for r in table}))
        ]

    async def _unrepeated(self, attempt: Attempt) -> list[str]:
        plan, agent = self.plan, self.plan.agent
        plan.agent = None
        again = await self.run(Job(new_id(), "soak", attempt.seed, recorded=Path(attempt.dir)))
        plan.agent, plan.recorded, plan.people.recorded = agent, None, None
        if self.keeps:
            Path(again.dir).rename(Path(again.dir).with_name(f"{attempt.seed}-replay"))
        else:
            shutil.rmtree(again.dir)
        is_same = (again.digest, again.verdict) == (attempt.digest, attempt.verdict)
        return [] if is_same else [f"its log replays differently: {again.verdict}, {again.reason}"]


async def work(seeds: range, per_world: int, is_second: bool, folder: Path, keeps: bool) -> None:
    stopwatch.time = _WATCH
    people = PeopleSettings(casting=Casting())
    soak = Soak(Plan(run_id="soak", folder=folder, tests={}, seeds={}, agent=None, people=people, idle_ms=1))
    soak.is_second, soak.keeps = is_second, keeps
    worlds = [(number, list(group)) for number, group in groupby(seeds, lambda seed: seed // per_world)]
    since_s = 0.0
    for number, group in reversed(worlds) if is_second else worlds:
        soak.drawn = drawn = draw(number)
        soak.plan.tests["soak"], soak.plan.seeds["soak"] = drawn.test, drawn.seed
        soak.plan.agent = Agent(run=print, cwd=folder, config=AgentConfig(input=drawn.input), inherited={})
        mind_for("builtin")._judge = BuiltinJudge(use_model=number % 100 == 99)
        for seed in Random(number).sample(group, len(group)) if is_second else group:
            faulthandler.dump_traceback_later(_HANG_S, exit=True)
            line = await soak.play(seed)
            if seed == group[-1] and Seed.of(drawn.seed.tables, {}).digest != drawn.seed.digest:
                line.crashes.append("an attempt has changed the seed that all of them share")
            line.cpu_s, since_s = time.process_time() - since_s, time.process_time()
            print(msgspec.json.encode(line).decode(), flush=True)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # the episodes are a large heap, which is not worth searching often
    first, last, per_world, is_second, keeps = map(int, sys.argv[2:])
    uvloop.run(work(range(first, last), per_world, bool(is_second), Path(sys.argv[1]), bool(keeps)))
