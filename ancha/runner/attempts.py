"""Runs attempts one after another in this process, and grades each."""

import os
import shutil
import time
from contextlib import AsyncExitStack
from importlib import import_module
from pathlib import Path

from ancha.kernel.log import LOG, read_log
from ancha.runner.agent import Agent
from ancha.runner.desk import Desk
from ancha.runner.flaws import note_flaws
from ancha.runner.idle import Patience
from ancha.runner.inputs.base import InputMode, Setting
from ancha.runner.inputs.logged import feed
from ancha.runner.limits import enforce
from ancha.runner.litter import Litter
from ancha.runner.marking import Marker
from ancha.runner.models.keys import KEYS
from ancha.runner.output import AGENT_LOG, Output
from ancha.runner.plan import Job, Plan
from ancha.runner.recording import Recording
from ancha.runner.relay import Relay
from ancha.runner.results import Attempt
from ancha.runner.rooms import LocalRoom, Room
from ancha.runner.stage import Stage
from ancha.runner.world import LiveWorld

_MODES = {
    "command": "command.CommandMode",
    "per_event": "turns.PerEventMode",
    "http": "chat.HttpMode",
    "events": "socket.SocketMode",
    "pull": "events.PullMode",
}
_RERUNS = 2


class Attempts:
    """Holds what is slow to make, or learned over time, and is the same for each attempt."""

    stage_kind = Stage

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.interrupted = False
        self._marker = Marker(plan)
        self._redact = plan.redactor()
        self._patience = Patience(plan.idle_ms / 1000)
        self._upstream_env = plan.agent.own_settings() if plan.agent else {}
        if plan.agent and plan.seal:  # it never holds these, so it need not name them
            self._upstream_env |= {name: key for name in KEYS if (key := plan.agent.inherited.get(name))}
        if plan.agent and plan.agent.guest:
            self._upstream_env = os.environ | plan.agent.guest.relay_env
        self._stage: Stage | None = None

    def interrupt(self) -> None:
        """End the attempt that is running, keeping its log."""
        self.interrupted = True
        if self._stage:
            self._stage.end("interrupted")

    async def run(self, job: Job) -> Attempt:
        """An attempt in which the clock jumped while the agent was at work runs again, with more patience."""
        folder, notes = self.plan.folder / job.id, list[str]()
        try:
            folder.mkdir()
            for number in range(1, _RERUNS + 2):
                attempt, early_s = await self._run_once(job, notes)
                if early_s is None or attempt.verdict == "fail" or number > _RERUNS or self.interrupted:
                    break
                kept = folder / f"try-{number}"
                files = [path for path in folder.iterdir() if not path.name.startswith("try-")]
                kept.mkdir()
                for path in files:
                    path.rename(kept / path.name)
                why = f"the clock jumped while the agent was at work, after {early_s:.1f} s of silence"
                notes.append(f"it ran again with a longer wait, because {why}; that try is in {kept.name}")
        except OSError as error:  # such as a full disk, or no port or process left
            return self._marker.broken(job, error)
        return attempt

    async def _run_once(self, job: Job, notes: list[str]) -> tuple[Attempt, float | None]:
        plan, started = self.plan, time.monotonic()
        if job.recorded:
            plan.recorded, plan.people.recorded = job.recorded, job.recorded / LOG
        recording = Recording(plan.recorded / LOG, plan.fork) if plan.recorded else None
        world = LiveWorld(
            plan.tests[job.test], plan.seeds[job.test], job.seed, plan.folder / job.id, self._redact
        )
        self._stage = stage = self.stage_kind(world, recording if plan.agent else None)
        if self.interrupted:
            stage.end("interrupted")
        litter = Litter(plan.agent.cwd, plan.ledger) if plan.agent and plan.ledger and job.watched else None
        room = None
        # The world closes first, so that nothing an agent does while it is being stopped counts.
        async with AsyncExitStack() as afterwards:
            try:
                if plan.agent:
                    room = await self._play_agent(job, stage, plan.agent, recording, afterwards)
                elif plan.recorded and recording:
                    await self._play_log(stage, plan.recorded, recording)
                else:
                    await stage.open({}, plan.people)
                    if await stage.begin():
                        await stage.play()
                await stage.conclude()
                if room:
                    note_flaws(stage, room, litter)
                    room.relay.conclude()
            except Exception as error:
                stage.broke(error)
                if world.kernel.log.next_seq == 0:
                    raise error if isinstance(error, OSError) else OSError(str(error)) from None
            finally:
                await stage.close()
        notes = [*notes, *(room.notes() if room else ())]
        if litter and (written := litter.written()):
            wrote = f"the agent wrote {litter.shown(written)} in its own folder"
            notes = [*notes, f"{wrote}; an attempt that reads it is ungraded. {litter.remedy(written)}"]
        attempt = self._marker.mark(
            job, time.monotonic() - started, notes, bool(litter and (written or litter.left))
        )
        return attempt, stage.waiting.early_after_s

    async def _play_agent(
        self, job: Job, stage: Stage, agent: Agent, recording: Recording | None, afterwards: AsyncExitStack
    ) -> Room:
        world, desk, config = stage.world, Desk(stage), agent.config
        output = Output(world.folder, self._redact)
        afterwards.callback(output.close)
        plan = self.plan
        relay = Relay(
            stage,
            self._upstream_env,
            sealed=plan.seal is not None,
            provider=config.provider,
            recorded=plan.recorded,
            fork=plan.fork,
        )
        afterwards.push_async_callback(relay.close)
        room = self._room(stage, agent, output, relay)
        await room.enter(afterwards)
        env = {"ANCHA_TASK": world.test.task, "ANCHA_ATTEMPT_ID": job.id, "ANCHA_STATE_DIR": room.state}
        module, _, name = _MODES[
            "pull" if (config.input, config.events) == ("events", "pull") else config.input
        ].partition(".")
        kind: type[InputMode] = getattr(import_module(f"ancha.runner.inputs.{module}"), name)
        mode = kind(Setting(stage, desk, room, env | desk.env | relay.env, self._patience))
        afterwards.push_async_callback(mode.stop)
        await desk.open()
        await relay.open()
        await stage.open({job.id: "attempt"}, self.plan.people)
        await room.open()
        stage.spawn(enforce(room))
        await self._play_mode(stage, mode)
        return room

    async def _play_mode(self, stage: Stage, mode: InputMode) -> None:
        if stage.ending is None:
            await mode.prepare()
        if await stage.begin():
            mode.begin()
            await stage.play()

    def _room(self, stage: Stage, agent: Agent, output: Output, relay: Relay) -> Room:
        if self.plan.seal is None:
            return LocalRoom(stage, agent, output, relay)
        from ancha.runner.sealing.room import SealedRoom

        return SealedRoom(stage, agent, output, relay, self.plan.seal)

    async def _play_log(self, stage: Stage, recorded: Path, recording: Recording) -> None:
        folder = stage.world.folder
        if (recorded / "blobs").is_dir():
            shutil.copytree(recorded / "blobs", folder / "blobs")
        if (recorded / AGENT_LOG).is_file():
            shutil.copyfile(recorded / AGENT_LOG, folder / AGENT_LOG)
        desk = Desk(stage)
        stage.world.courier.subscription = recording.subscription
        stage.world.named = next(read_log(recorded / LOG)).body.get("named", False)
        await stage.open(recording.marks, self.plan.people)
        await self._feed(stage, desk, recorded / LOG)

    async def _feed(self, stage: Stage, desk: Desk, log: Path) -> None:
        await feed(stage, desk, read_log(log))
