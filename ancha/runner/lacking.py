"""Signs that an agent, sealed or on a cluster, lacked something that it has at home."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ancha.runner.agent import Agent

_PACKAGE = re.compile(
    r"No module named|ImportError|PackageNotFoundError|Cannot find (module|package)|MODULE_NOT_FOUND"
    r"|cannot load such file|error while loading shared libraries|: (command )?not found$|bad interpreter"
    r"|Read-only file system|EROFS|not a git repository"
)
# An agent that goes on after one of these has dealt with it.
_FATAL = re.compile(r"No such file|ENOENT|: not found|unable to open database file|Exec format error")
_OLDER_INTERPRETER = re.compile("SyntaxError")
_UNSET = re.compile(r"KeyError|missing|not set|undefined|required|must be|\b[A-Z]+_[A-Z]", re.I)
_OF_THE_MACHINE = re.compile(
    r"HOME|PATH|(OLD)?PWD|USER(NAME)?|LOGNAME|HOST(NAME)?|LANG(UAGE)?|(COLOR)?TERM|SHELL|SHLVL|TE?MP(DIR)?|PORT|CI"
    r"|EDITOR|PAGER|DISPLAY|VIRTUAL_ENV|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|(ANCHA|LC|XDG|SSH)_\w*|\w*_PROXY"
    r"|DEBUG|VERBOSE|(\w*_)?LOG_?(LEVEL|FORMAT)|(NO|FORCE)_COLOR|GITHUB_ACTIONS|.{,2}",
    re.I,
)
_CODE = re.compile(r"[^.].*\.(py|[cm]?[jt]sx?|rb|sh|go|rs|java|kt|cs|php|exs?|ya?ml|toml|ini)|[^.]+")
# A plain word such as NAME has other uses, so it counts only quoted, expanded, declared or taken from `env`.
_AS_A_VARIABLE = rb"""(["'`$]|\$\{|\benv\.)%b\b|\b%b(: |\b[^{}]{0,500}\}\s*=\s*\w+\.env\b)"""
_MOST_BYTES = 2**19


def named_in_code(agent: Agent, copy: Path) -> tuple[str, ...]:
    """The user's variables that its command or source names, since it may do without one in silence."""
    own = {*agent.own_settings(), *(agent.left_behind or ())} - {*agent.config.env, *agent.config.without}
    unseen = {name for name in own if name.isascii() and not _OF_THE_MACHINE.fullmatch(name)}
    found: set[str] = set()
    for text in _sources(agent, copy) if unseen else ():
        lower = text.lower()  # a settings class reads TEAM_NAME into `team_name`
        for name in unseen - found:
            word, within = (name.lower(), lower) if "_" in name and b"BaseSettings" in text else (name, text)
            spelt = rb"\b%b\b" if "_" in name else _AS_A_VARIABLE
            if word.encode() in within and re.search(spelt.replace(b"%b", re.escape(word.encode())), within):
                found.add(name)
    return tuple(sorted(found))


def _sources(agent: Agent, copy: Path) -> Iterator[bytes]:
    yield os.fsencode(str(agent.run))
    for parent, folders, files in os.walk(copy):
        folders[:] = [name for name in folders if name[0] != "." and name not in ("test", "tests", "docs")]
        for path in (Path(parent, name) for name in files if _CODE.fullmatch(name)):
            if not path.is_symlink() and path.stat().st_size <= _MOST_BYTES:
                text = path.read_bytes()
                yield from [text] * bool(path.suffix or text.startswith(b"#!"))  # not a Dockerfile


def unsent(names: Collection[str]) -> str:
    listed = ", ".join(list(names)[:5])
    remedy = "list what it needs in `agent.env`, and the rest in `agent.without`"
    return f"the agent's code names {listed}, which you have set and it was not given; {remedy}"


def line_with(sign: re.Pattern[str], output: str) -> str:
    return next(filter(sign.search, output.splitlines()), "").strip()[:200]


def missed_file(output: str, crashed: bool) -> str:
    """A server logs its handlers' errors and goes on, so a crash is not the only sign."""
    return line_with(_PACKAGE, output) or line_with(_FATAL, output) * crashed


def missed_variable(output: str, crashed: bool, absent: Collection[str]) -> str | None:
    complaints = output if crashed else "\n".join(filter(_UNSET.search, output.splitlines()))
    return next((word for word in re.findall(r"\w{3,}", complaints) if word in absent), None)


def lacks(output: str, crashed: bool, left_behind: Collection[str]) -> Iterator[tuple[str, str]]:
    """Flaws on a worker, each with what it spoils. `left_behind` names the variables that did not travel."""
    if line := missed_file(output, crashed) or line_with(_OLDER_INTERPRETER, output) * crashed:
        remedy = "install it on every worker (see `ancha docs cluster`)"
        yield (
            "all" if crashed else "absence",
            f"the agent may lack something on its worker ({line}); {remedy}",
        )
    elif name := missed_variable(output, crashed, left_behind):
        remedy = f"if it needs it, put this in ancha.yaml: agent: {{ env: [{name}] }}"
        yield "absence", f"the agent seems to miss {name}, which was not sent to its worker; {remedy}"
