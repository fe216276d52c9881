"""`ancha secrets set`, `list` and `delete`. None of them ever shows a value."""

import os
import select
import sys
from codecs import BOM_UTF8
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ancha.cli.terminal import Json, emit_json, say
from ancha.spec.problems import usage
from ancha.spec.project import Project
from ancha.workspace import linking
from ancha.workspace.vault import MAX_BYTES, Vault, vet_name

if TYPE_CHECKING:
    from ancha.workspace.client import SharedVault

Name = Annotated[str, Parameter(help="The variable's name, such as ANTHROPIC_API_KEY.")]

_SILENCE_S = 60  # a password manager may be asking to be unlocked


def set_secret(
    name: Name,
    /,
    *stray: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    from_env: Annotated[bool, Parameter(help="Take the variable, and leave standard input alone.")] = False,
    json: Json = False,
) -> None:
    """Store a key for this project. Its value comes from standard input or, without any, that variable."""
    vet_name(name)
    hint = "Pipe the value in, or export the variable and pass --from-env."
    if stray:  # the parser's own error would quote it
        raise usage("invalid_secret", "a value is not taken as an argument, where others can see it", hint)
    source, value = "stdin", b"" if from_env else _tidied(_piped())
    if not value:
        source, value = "environment", _tidied(os.environb.get(name.encode(), b""))
    if not value:
        raise usage(
            "invalid_secret", "there is no value on standard input, or in a variable of that name", hint
        )
    vault, server = _vault()
    vault.set(name, value)
    if json:
        emit_json({"stored": name, "from": source} | server)
        return
    say(f"Stored {name}, from {'standard input' if source == 'stdin' else 'the environment'}.")
    if server:
        say(f"It is on {server['server']}, for cloud runs. For runs on this machine, set it with --local.")


def list_secrets(*, json: Json = False) -> None:
    """List the names of this project's stored keys."""
    vault, server = _vault()
    names = {name: bool(os.environ.get(name) and not server) for name in vault.names()}
    if json:
        emit_json({"secrets": [{"name": name, "overridden": over} for name, over in names.items()]} | server)
        return
    for name, is_overridden in names.items():
        say(name, ("  overridden by the environment" if is_overridden else "", "dim"))
    if not names:
        say(server.get("server", "This project"), " has no secrets. Store one with `ancha secrets set NAME`.")


def delete_secret(name: Name, /, *, json: Json = False) -> None:
    """Delete one of this project's stored keys."""
    vet_name(name)
    vault, server = _vault()
    vault.delete(name)
    if json:
        emit_json({"deleted": name} | server)
    else:
        say(f"Deleted {name}{' from ' + server['server'] if server else ''}.")


def _vault() -> "tuple[Vault | SharedVault, dict[str, str]]":
    """The linked server's, with its address, or else the project's own."""
    if link := linking.find((project := Project.for_targets([])).root):
        from ancha.workspace.client import SharedVault

        return SharedVault(link), {"server": link.url}
    return Vault(project), {}


def _piped() -> bytes:
    """A harness may leave a pipe open and never write to it."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    if not select.select([sys.stdin], [], [], _SILENCE_S)[0]:
        raise usage(
            "invalid_secret",
            f"standard input was silent for {_SILENCE_S} s",
            "Pipe the value in, or pass --from-env.",
        )
    return sys.stdin.buffer.read(2 * MAX_BYTES)


def _tidied(value: bytes) -> bytes:
    """Without what an editor adds. A variable may have been filled from a file too."""
    return b"\n".join(line.rstrip() for line in value.removeprefix(BOM_UTF8).strip().splitlines())
