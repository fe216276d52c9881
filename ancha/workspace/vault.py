"""A project's stored keys: a file each, for its owner only, outside the project's folder."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from string import Template

from msgspec.structs import replace
from platformdirs import user_data_path

from ancha.runner.agent import Agent
from ancha.runner.results import write_whole
from ancha.spec.problems import suggest, usage
from ancha.spec.project import Project

MAX_BYTES = 2**16

_NAME = re.compile(r"[A-Za-z_]\w{0,127}", re.ASCII)
_SHORTEST = 8
_MODELS = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_")


def vaults_folder() -> Path:
    return user_data_path("ancha") / "secrets"


def vet_name(name: str) -> None:
    """The error never quotes it: it may be a key, typed in the wrong place."""
    if not _NAME.fullmatch(name):
        hint = "Give only a name, such as OPENAI_API_KEY. Pipe the value in, or export that variable."
        raise usage("invalid_secret", "that is not the name of a variable", hint)


class Vault:
    def __init__(self, project: Project, folder: Path | None = None) -> None:
        self._root = project.root.resolve()
        self.folder = folder or vaults_folder() / sha256(os.fsencode(self._root)).hexdigest()[:32]

    def names(self) -> list[str]:
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else ()
        return sorted(filter(_NAME.fullmatch, names))

    def values(self) -> dict[str, str]:
        found = {}
        for name in self.names():
            with suppress(FileNotFoundError):  # it has just been deleted
                found[name] = os.fsdecode((self.folder / name).read_bytes())
        return found

    def set(self, name: str, value: bytes) -> None:
        vet_name(name)
        if not _SHORTEST <= len(value) <= MAX_BYTES or b"\0" in value:
            message = f"a secret is text of {_SHORTEST} to {MAX_BYTES:,} bytes"
            hint = (
                "A shorter one could not be told from ordinary words, to redact it. Set that in `agent.env`."
            )
            raise usage(
                "invalid_secret", message, hint if len(value) < _SHORTEST else "Give the key alone, in UTF-8."
            )
        if self.folder.resolve().is_relative_to(self._root):
            hint = "Run this in the project's own folder, or point XDG_DATA_HOME outside it."
            raise usage("invalid_secret", f"secrets would be stored inside the project, {self._root}", hint)
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        write_whole(self.folder / name, value, 0o600)

    def delete(self, name: str) -> None:
        vet_name(name)
        if name not in (names := self.names()):
            hint = suggest(name, names, "`ancha secrets list` shows their names.")
            raise usage("not_found", "this project has no secret of that name", hint)
        (self.folder / name).unlink(missing_ok=True)
        # A `set` that was killed may have left a copy. Writing clears that, and spares one that is under way.
        write_whole(blank := self.folder / ".blank", b"", 0o600)
        blank.unlink(missing_ok=True)


@contextmanager
def lent(secrets: Mapping[str, str]) -> Iterator[None]:
    """Put those that this process lacks in its environment for a while, since litellm looks there."""
    lacking = {name: value for name, value in secrets.items() if not os.environ.get(name)}
    os.environ.update(lacking)
    try:
        yield
    finally:
        for name, value in lacking.items():
            if os.environ.get(name) == value:
                del os.environ[name]


def for_people(secrets: Mapping[str, str], keys: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in secrets.items() if name in keys or name.startswith(_MODELS)}


def supplied(agent: Agent, secrets: Mapping[str, str], sealed: bool) -> Agent:
    """The agent gets those that `agent.env` names, and the relay a sealed one's model settings.

    The rest are kept back rather than left out, so that an agent which misses one is told so.
    """
    if not secrets:
        return agent
    has, env = agent.inherited | agent.own_settings(), agent.config.env
    lacking = {name: value for name, value in secrets.items() if not has.get(name)}
    texts = env.values() if isinstance(env, dict) else ()
    used = {name for text in texts for name in Template(text or "").get_identifiers()}
    kept = [
        name
        for name in lacking
        if not (name in used or (name.startswith(_MODELS) and (sealed or name.endswith(("_URL", "_BASE")))))
    ]
    return replace(agent, inherited=agent.inherited | lacking, withheld=(*agent.withheld, *kept))
