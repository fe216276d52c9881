"""The stored record of an attempt, and the files that are derived from its log."""

import os
from contextlib import suppress
from fcntl import LOCK_EX, flock
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from ancha.checks.history import Gap
from ancha.checks.model_calls import ModelUse
from ancha.checks.outcomes import Outcome, Verdict
from ancha.kernel.log import LOG, read_log
from ancha.spec.times import format_timestamp

RESULT = "attempt.json"
DRAFT = ".ancha-draft"

_DERIVED = ("trace.jsonl", "people.jsonl", "state.json", "checks.json")


class Attempt(Struct, kw_only=True):
    id: str
    run_id: str
    test: str
    seed: int
    verdict: Verdict
    reason: str | None  # why it is not a pass
    ended_by: str
    dir: str
    digest: str | None  # None if it was never graded
    seed_digest: str
    duration_s: float = 0.0
    calls: int = 0
    gaps: list[Gap] = []
    notes: list[str] = []  # what else its reader should know
    littered: bool = False  # the agent has left files in its own folder
    people_cost_usd: float = 0.0
    agent_model: ModelUse = field(default_factory=ModelUse)
    last_output: str | None = None  # for an agent that crashed or ran out of time
    checks: list[Outcome] = []


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """A reader, or a crash, sees the old file or the new one, never a part.

    A folder's writers take turns at one draft, so the next one clears away what a killed one left.
    """
    draft = path.with_name(DRAFT)
    while True:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, mode), "wb", buffering=0) as file:
            flock(file, LOCK_EX)
            try:
                if not os.path.samestat(about := os.fstat(file.fileno()), os.stat(draft)):
                    continue  # the writer before us has renamed it
            except FileNotFoundError:
                continue
            if about.st_size:
                draft.unlink()
                continue
            try:
                while content:
                    content = content[file.write(content) :]
                draft.replace(path)
            except OSError as error:
                draft.unlink()
                raise OSError(error.errno, error.strerror, str(path)) from None
            return


def pretty(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def store(attempt: Attempt) -> None:
    """Write the derived files, and last the record whose presence says that the attempt finished."""
    folder = Path(attempt.dir)
    try:
        _derive(folder, attempt)
    except OSError as error:  # the verdict is worth more than files that follow from the log
        for name in _DERIVED:
            with suppress(OSError):
                (folder / name).unlink()
        attempt.notes.append(f"trace.jsonl and the other derived files were not written: {error.strerror}")
    write_whole(folder / RESULT, pretty(attempt))


def _derive(folder: Path, attempt: Attempt) -> None:
    encode = msgspec.json.Encoder().encode
    changed: dict[str, dict[str, Any]] = {}
    created: set[tuple[str, str]] = set()
    with (folder / "trace.jsonl").open("wb") as trace, (folder / "people.jsonl").open("wb") as people:
        for event in read_log(folder / LOG):
            body = event.body
            if event.kind == "call":
                trace.write(
                    encode({"seq": event.seq, "sim_at": format_timestamp(event.sim_us)} | body) + b"\n"
                )
            elif event.kind == "model_call":
                fields = {key: value for key, value in body.items() if key != "read"}
                people.write(encode({"at_sim": format_timestamp(event.sim_us)} | fields) + b"\n")
            elif event.kind == "mutation":
                kind, id = key = body["kind"], body["record"]["id"]
                rows = changed.setdefault(kind, {})
                if body["op"] == "create" and id not in rows:
                    created.add(key)
                rows[id] = None if body["op"] == "delete" else msgspec.Raw(encode(body["record"]))
                if body["op"] == "delete" and key in created:
                    del rows[id]
    (folder / "state.json").write_bytes(pretty({kind: rows for kind, rows in changed.items() if rows}))
    (folder / "checks.json").write_bytes(pretty(attempt.checks))
