"""What a run prepares once, so that each of its attempts can be sealed quickly."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ancha.runner.agent import Agent, may_leave
from ancha.runner.lacking import named_in_code
from ancha.runner.scratch import scratch
from ancha.spec.files import Target
from ancha.spec.problems import usage

if TYPE_CHECKING:
    from ancha.runner.sealing.snapshot import Snapshot


class Seal(Struct, frozen=True, kw_only=True):
    command: list[str]  # starts the keeper
    own_env: bool  # whether that needs our variables, as a container engine's client does
    cwd: str  # of the agent, inside
    env: dict[str, str]
    files: Path  # frames for the keeper, the same for each attempt
    roots: Path | None = None  # a file that is seen inside, to which each worker adds its CA
    faketime: bytes | None = None  # the library, as built for the system inside
    named: tuple[str, ...] = ()  # the user's variables that the agent's code names


class Project(Struct, frozen=True, kw_only=True):
    """What a target is given to work from."""

    agent: Agent
    root: Path
    cwd: Path
    snapshot: "Snapshot"
    hidden: list[Path]
    scratch: Path


def keeper_source() -> str:
    return Path(__file__).with_name("keeper.py").read_text()


def words_of(agent: Agent) -> list[str]:
    with suppress(ValueError):
        words = shlex.shlex(str(agent.run), posix=True, punctuation_chars=True)
        words.whitespace_split = True  # else a path such as python@3.12/bin/python falls apart
        return [word for word in words if not (agent.guest and may_leave(word))]
    return []


def engine_env(agent: Agent) -> dict[str, str]:
    """An engine hands its proxies' addresses, with their passwords, on to containers."""
    if not agent.guest:
        return agent.inherited
    return {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


def copy_project(agent: Agent, root: Path, hidden: Sequence[Path], copy: Path) -> "Snapshot":
    from ancha.runner.sealing.snapshot import take

    root, cwd = root.resolve(), agent.cwd.resolve()
    named = [(cwd / word).resolve() for word in words_of(agent) if _is_file(cwd / word)]
    code = [
        path for path in named if path.suffix not in (".yaml", ".yml", ".env", "") and path.name[0] != "."
    ]
    return take([root, cwd], [path.resolve() for path in hidden], [root, cwd, *code], copy)


@contextmanager
def prepare(target: Target, agent: Agent, root: Path, hidden: Sequence[Path]) -> Iterator[Seal]:
    """Raises `AnchaError` where the agent cannot be sealed. Nothing ever falls back to the host."""
    from platformdirs import user_cache_path

    from ancha.runner.sealing import bubblewrap, containers

    if not isinstance(agent.run, str):
        raise usage("cannot_seal", "a function cannot be sealed", "Give the agent as a command.")
    root, cwd, hidden = root.resolve(), agent.cwd.resolve(), [path.resolve() for path in hidden]
    with scratch("seal-", user_cache_path("ancha", ensure_exists=True)) as folder:
        taken = copy_project(agent, root, hidden, folder / "project")
        project = Project(agent=agent, root=root, cwd=cwd, snapshot=taken, hidden=hidden, scratch=folder)
        seal = (bubblewrap if target == "sandbox" else containers).seal(project)
        yield replace(seal, named=named_in_code(agent, taken.copy))


def _is_file(path: Path) -> bool:
    with suppress(OSError, ValueError):
        return path.is_file()
    return False
