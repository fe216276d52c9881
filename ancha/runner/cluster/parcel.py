"""What crosses the network: a run on its way to a worker, and an attempt on its way back."""

import os
import pickle
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import zstandard
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from msgspec import Struct
from msgspec.structs import replace

from ancha.kernel.log import LOG
from ancha.runner.agent import Agent
from ancha.runner.cluster import variables
from ancha.runner.lacking import named_in_code
from ancha.runner.plan import Plan
from ancha.runner.results import Attempt
from ancha.runner.scratch import scratch
from ancha.runner.sealing import seal
from ancha.runner.sealing.snapshot import IGNORE_FILE, Snapshot
from ancha.spec.files import Target
from ancha.spec.problems import usage

# The places in a run's folder on a worker.
PROJECT, ATTEMPTS, CACHE, LEDGER = Path("project"), Path("attempts"), Path("cache"), Path("agent-files.json")
RECORDED = Path("recorded")
MOST_BYTES = 2**28

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


class File(Struct, array_like=True):
    """Also a folder, or a link with its target as content."""

    name: str
    content: bytes
    mode: int = stat.S_IFREG | 0o644
    changed_ns: int | None = None


class Parcel(Struct, kw_only=True):
    """The same for every worker. Its paths start at the run's folder there."""

    plan: Plan  # without the agent and the secrets
    target: Target
    root: Path
    files: list[File]
    littered: list[Path]  # what earlier attempts wrote in the agent's folder


class Private(Struct, kw_only=True):
    """Whatever may hold a key. Dask logs whole messages when debugging, so it gets this encrypted."""

    agent: Agent
    people_env: dict[str, str]
    secrets: dict[str, str]

    def names(self) -> list[str]:
        """Of the variables in it."""
        guest = self.agent.guest
        return sorted({*self.agent.inherited, *self.people_env, *(guest.relay_env if guest else ())})

    def encrypted(self, public_key: bytes) -> bytes:
        return _SUITE.encrypt(pickle.dumps(self), X25519PublicKey.from_public_bytes(public_key))

    @staticmethod
    def decrypted(content: bytes, key: X25519PrivateKey) -> "Private":
        private: Private = pickle.loads(_SUITE.decrypt(content, key))
        return private


class Finished(Struct):
    attempt: Attempt
    files: list[File]  # its folder, less the record
    answers: list[File]  # new in the people's cache


def packed(value: Parcel | Finished) -> bytes:
    return zstandard.compress(pickle.dumps(value))


def unpacked(content: bytes) -> object:
    return pickle.loads(zstandard.decompress(content))


def read_files(folder: Path, under: Path = Path()) -> list[File]:
    return [
        File(str(under / name), content, about.st_mode, about.st_mtime_ns)
        for name, about, content in Snapshot(folder, folder, [folder]).entries()
    ]


def write_files(folder: Path, files: Iterable[File]) -> None:
    for file in files:
        path = folder / file.name
        (path if stat.S_ISDIR(file.mode) else path.parent).mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(file.mode):
            path.symlink_to(os.fsdecode(file.content))
        elif stat.S_ISREG(file.mode):
            path.write_bytes(file.content)
            path.chmod(stat.S_IMODE(file.mode))
            if file.changed_ns is not None:
                os.utime(path, ns=(file.changed_ns, file.changed_ns))


def wrap(plan: Plan, target: Target, root: Path, hidden: Sequence[Path]) -> tuple[bytes, Private]:
    """The packed `Parcel`, and the rest. Of the project, a worker gets what a sealed agent would see."""
    agent, people = plan.agent, plan.people
    if not (agent and isinstance(agent.run, str)):
        raise usage("invalid_agent", "a function cannot be sent to a cluster", "Give the agent as a command.")
    with scratch("ancha-parcel-") as folder:
        taken = seal.copy_project(agent, root, hidden, folder / "project")
        files = [File(str(PROJECT), b"", stat.S_IFDIR), *read_files(taken.copy, PROJECT)]
        littered = [path for path in _littered(plan.ledger) if taken.holds(path)]
        named = named_in_code(agent, taken.copy)

    def there(path: Path) -> Path:
        return PROJECT / path.resolve().relative_to(taken.root)

    people_env, agent_env = variables.for_people(plan), variables.for_agent(agent, target != "local")
    if plan.recorded:
        files += read_files(plan.recorded, RECORDED)
    if people.recorded:
        files.append(File(LOG, people.recorded.read_bytes()))
    if people.cache and people.mode == "cached":
        files += read_files(people.cache, CACHE)
    people = replace(people, cache=people.cache and CACHE, recorded=people.recorded and Path(LOG))
    shared = replace(
        plan,
        agent=None,
        secrets={},
        people=people,
        ledger=plan.ledger and LEDGER,
        recorded=plan.recorded and RECORDED,
    )
    parcel = packed(
        Parcel(plan=shared, target=target, root=there(root), files=files, littered=[*map(there, littered)])
    )
    if len(parcel) > MOST_BYTES:
        message = f"the project is over {MOST_BYTES >> 20} MiB when compressed, which is too much to send"
        raise usage("too_large", message, f"List what the agent does not need in {IGNORE_FILE}.")
    guest = agent.guest and replace(agent.guest, relay_env=variables.for_relay(agent.guest))
    values = {*people_env.values(), *agent_env.values(), *(guest.relay_env.values() if guest else ())}
    return parcel, Private(
        agent=replace(
            agent,
            cwd=there(agent.cwd),
            inherited=agent_env,
            guest=guest,
            withheld=tuple(name for name in agent.withheld if name not in agent_env),
            named=named,
            left_behind=tuple(sorted({*agent.inherited, *agent.own_settings()} - {*agent_env})),
        ),
        people_env=people_env,
        secrets={name: value for name, value in plan.secrets.items() if value in values},
    )


def _littered(ledger: Path | None) -> list[Path]:
    with suppress(OSError, ValueError):
        if ledger:
            return [*map(Path, msgspec.json.decode(ledger.read_bytes(), type=list[str]))]
    return []
