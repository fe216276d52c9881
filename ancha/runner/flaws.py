"""What made an attempt's conditions unfair to its agent, so that no verdict rests on it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ancha.kernel.events import WORLD
from ancha.runner import vendors
from ancha.runner.lacking import lacks, unsent
from ancha.runner.litter import Litter
from ancha.runner.rooms import LocalRoom, Room
from ancha.runner.secrets import is_secret
from ancha.runner.stage import Stage
from ancha.spec.times import format_duration

_COMPLAINT = re.compile(r"error|exception|missing|not set|must be|required|invalid|\bno\b|could not", re.I)
_RAISE = "raise a scene's `timeout`, or a test's `deadline`"
_DISTRUST = re.compile(r"CERTIFICATE_VERIFY_FAILED|UNABLE_TO_VERIFY_LEAF|PKIX path|UnknownIssuer|x509: cert")
_NOT_AWS_S = re.compile(r"UnrecognizedClient|InvalidClientTokenId|security token included in the request")
_NO_SPACE = re.compile(r"no space left on device|ENOSPC|disk quota exceeded|or disk is full", re.I)
_ABOUT_KEY = re.compile(r"api.?key|credential|authentication", re.I)


def note_flaws(stage: Stage, room: Room, litter: Litter | None) -> None:
    """Each is logged as a read, since the world itself went as it went."""
    for spoils, reason in _flaws(stage, room, litter):
        stage.kernel.note("flaw", WORLD, 0, {"read": True, "spoils": spoils, "reason": reason})
    for purpose, reason in () if stage.world.test.deadline_is_given else _cut_short(stage):
        stage.kernel.note("pending", WORLD, 0, {"read": True, "purpose": purpose, "reason": reason})


def _cut_short(stage: Stage) -> Iterator[tuple[str, str]]:
    """What the world would have gone on to do, had the test given it the time."""
    limit, clock = format_duration(stage.world.test.deadline_us), stage.clock
    pending = clock.pending_after(stage.deadline_us)
    for purpose in sorted(pending - {"", "lapse", "expiry", "routine", "transit"}):
        yield purpose, f"a {purpose} was due to change after the default limit of {limit}; {_RAISE}"
    if "routine" in clock.pending_after(clock.now):
        yield "routine", "no renewal is waited for by default; give the test a `deadline` past it"


def _flaws(stage: Stage, room: Room, litter: Litter | None) -> Iterator[tuple[str, str]]:
    if (silence_s := stage.waiting.early_after_s) is not None:
        reason = f"the clock jumped while the agent was still at work, after {silence_s:.1f} s of silence"
        yield "timing", f"{reason}; raise `defaults.idle_ms`, or have it POST to ANCHA_DONE_URL when idle"
    if litter and (read := litter.read_by_agent()):
        reason = f"the agent read {litter.shown(read)}, which an earlier attempt wrote"
        yield "all", f"{reason}. {litter.remedy(read)}"
    if stage.never_woken and stage.ending == {"ended_by": "quiet"}:
        reason = "nothing was ever addressed to the agent, so it never ran"
        if stage.world.test.task:
            reason += " (its `task` is no event where a rule could wake it)"
        yield "all", f"{reason}; add `start.message`, and make the bot a member of its channel"
    test = stage.world.test
    if stage.cut_off_a_reply and not test.deadline_is_given:
        reason = f"a person's reply was due after the default limit of {format_duration(test.deadline_us)}"
        yield "absence", f"{reason}; {_RAISE}"
    output = room.output.last()
    absent: list[str] = []
    if (left_behind := room.agent.left_behind) is not None:
        has = {*room.agent.environment({}), *stage.world.env, *room.relay.env, *room.env}
        absent = [name for name in left_behind if name not in has and not name.startswith("ANCHA_")]
        crashed = bool(stage.ending and stage.ending["ended_by"] == "crash")
        if named := [name for name in room.agent.named if name in absent]:
            yield "absence", unsent(named)  # first, since a later reason replaces it
        yield from lacks(output, crashed, absent)
    if obstacle := next(room.obstacles(output), None):
        yield "absence", stage.world.redact.text(obstacle)
    if _NO_SPACE.search(output) or (isinstance(room, LocalRoom) and _is_full(room.state, room.agent.cwd)):
        yield "absence", "the agent seems to have met a full disk; free some space, and run it again"
    if _DISTRUST.search(output):
        reason = "a client of the agent's seems not to trust Ancha's certificate"
        yield "absence", f"{reason}; have it read the roots in the file that SSL_CERT_FILE names"
    if "amazon-s3" in stage.world.twins and _NOT_AWS_S.search(output):
        reason = "the agent called another AWS service with the keys of the world's S3"
        yield "absence", f"{reason}; `ancha docs amazon-s3` says how to give that service its own"
    if vendors.NO_FILE in output:
        reason = "the agent looked for your Google credentials, which a world with a Google tool withholds"
        yield "absence", f"{reason}; use the world's token, or name {vendors.GOOGLE_FILE} in `agent.env`"
    if stage.clock.is_followed and "cannot be preloaded" in output:
        yield "all", "libfaketime could not be loaded; set TMPDIR to a folder that programs may run from"
    kept = [
        name for name in room.agent.kept_back(stage.world.env) if name not in stage.world.env | room.relay.env
    ]
    kept += filter(is_secret, absent)
    if kept and (name := _missed_key(kept, output)):
        reason = f"the agent seems to miss {name}, which it was not given"
        yield "absence", f"{reason}; if it needs it, put this in ancha.yaml: agent: {{ env: [{name}] }}"


def _is_full(*folders: str | Path) -> bool:
    disks = (os.statvfs(folder) for folder in folders if os.access(folder, os.W_OK))
    return any(disk.f_blocks and not disk.f_bavail for disk in disks)


def _missed_key(names: list[str], output: str) -> str | None:
    complaints = [line for line in output.splitlines() if _COMPLAINT.search(line)]
    named = (name for name in names if any(name in line for line in complaints))
    return next(named, names[0] if any(_ABOUT_KEY.search(line) for line in complaints) else None)
