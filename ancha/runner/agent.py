"""The agent under test: how it starts, and what it is given."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from string import Template

from msgspec import Struct, field

from ancha.runner import aws, vendors
from ancha.runner.secrets import is_secret
from ancha.spec.files import AgentConfig
from ancha.spec.problems import usage
from ancha.twins.registry import KEYS

AgentFunction = Callable[[Mapping[str, str]], object]

_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|bun|ruby|sh|bash")
_SCRIPT = re.compile(r"[^-].*\.(py|[cm]?[jt]s|rb|sh)")
_SHELL_WORDS = {
    "cd",
    "exec",
    "exit",
    "export",
    "set",
    "unset",
    "eval",
    "command",
    "source",
    "trap",
    "ulimit",
    "umask",
    ".",
    ":",
}
_TOOL_PREFIXES = (*(key.upper().replace("-", "_") + "_" for key in KEYS), "GH_", "DD_")


class Guest(Struct, frozen=True, kw_only=True):
    """The terms for an agent that was uploaded. Nothing that it names outside its project is looked at."""

    relay_env: dict[str, str]  # the host's keys and base URLs, which the agent's own settings never reach
    hidden: tuple[Path, ...]
    network: str  # for `container.prepare`


class Agent(Struct, frozen=True, kw_only=True, dict=True):
    """A shell command line, or a Python function that takes the variables which a command would get."""

    run: str | AgentFunction
    cwd: Path
    config: AgentConfig
    withheld: tuple[str, ...] = ()  # the keys of the people's models
    guest: Guest | None = None
    # As it was at the start, since a library that people need may add to this process's.
    inherited: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    left_behind: tuple[str, ...] | None = None  # on a cluster, the user's variables that did not travel
    named: tuple[str, ...] = ()  # and those of them that its code names

    @property
    def shown(self) -> str:
        run = self.run
        return (
            run
            if isinstance(run, str)
            else f"{run.__module__}.{getattr(run, '__qualname__', type(run).__name__)}"
        )

    def kept_back(self, world: Mapping[str, str]) -> list[str]:
        """The keys in this environment that it does not get beside a world's variables."""
        given = vendors.without_others(self.environment({}), world, self.config.env)
        names = [name for name, value in self.inherited.items() if value and name not in given]
        return sorted(
            (name for name in names if not name.startswith("ANCHA_")),
            key=lambda name: name not in self.withheld,
        )

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        """This process's variables, less other tools' real keys, plus `agent.env` and the world's."""
        wanted = self.config.env
        env = {
            name: value
            for name, value in self.inherited.items()
            if name in wanted or not (name in self.withheld or _is_withheld(name))
        }
        env.setdefault("PYTHONUNBUFFERED", "1")  # so that a killed agent's last output is not lost
        for name in ("NO_PROXY", "no_proxy"):
            env[name] = ",".join(filter(None, (env.get(name) or env.get(name.swapcase()), "127.0.0.1")))
        env = self._completed(vendors.without_others(env, given, wanted), env, given)
        return aws.without_identity(env) if aws.ENDPOINT in given else env

    def sealed_environment(self, given: Mapping[str, str], model_keys: Collection[str]) -> dict[str, str]:
        """Only what `agent.env` names, and the world's. Where a model's key is, its stand-in goes."""
        own = self.own_settings()
        named = {name: own[name] for name in self.config.env if name in own}
        env = self._completed({"PYTHONUNBUFFERED": "1"} | named, own, given)
        for name in filter(own.get, model_keys):
            env = {key: value.replace(own[name], given.get(name, "")) for key, value in env.items()}
        return env | dict(given)

    def _completed(
        self, env: dict[str, str], settings: dict[str, str], given: Mapping[str, str]
    ) -> dict[str, str]:
        if isinstance(wanted := self.config.env, dict):
            known = settings | dict(given)
            env = env | {name: Template(text).safe_substitute(known) for name, text in wanted.items() if text}
        return {name: value for name, value in env.items() if name != "ANCHA_API_KEY"} | dict(given)

    def own_settings(self) -> dict[str, str]:
        """What it would run with if Ancha set nothing. A variable that Ancha sets hides one in its `.env`."""
        from_file: dict[str, str | None] = {}
        for folder in () if self.guest else (self.cwd, *self.cwd.parents):
            if (folder / ".env").is_file():
                from dotenv import dotenv_values

                with suppress(OSError, UnicodeError):
                    from_file = dotenv_values(folder / ".env", encoding="utf-8-sig")
                break
        return {name: value for name, value in from_file.items() if value} | self.environment({})

    def vet(self, on_this_machine: bool = True) -> None:
        """Raise `AnchaError` for an agent that plainly cannot start, so that no attempt blames it."""
        if not self.cwd.is_dir():
            raise usage(
                "agent_not_found", f"the agent's folder {self.cwd} does not exist", "Fix `agent.cwd`."
            )
        if isinstance(self.run, str):
            if on_this_machine:
                _vet_command(self.run, self.cwd, self.environment({}).get("PATH", os.defpath), self.guest)
            return
        from inspect import signature

        try:
            signature(self.run).bind({})
        except (TypeError, ValueError):
            hint = (
                "Write `def agent(env):`. `env` maps ANCHA_TASK, SLACK_API_URL and the rest to their values."
            )
            raise usage("invalid_agent", "the agent must be a function of one argument", hint) from None

    def vet_sending(self) -> None:
        import cloudpickle

        try:
            cloudpickle.dumps(self.run)
        except Exception as error:  # pickling runs the user's own code
            message = f"the agent's function cannot be sent to a worker process: {error}"
            raise usage(
                "invalid_agent", message, "Leave `jobs` at 1, or make what it uses inside it."
            ) from None


@cache
def _is_withheld(name: str) -> bool:
    return name.startswith("ANCHA_") or (
        name.startswith(_TOOL_PREFIXES) and (is_secret(name) or "WEBHOOK" in name)
    )


def may_leave(word: str) -> bool:
    """Whether, as a path, it could lead out of the folder that it starts in."""
    return word.startswith("/") or ".." in word.split("/")


def _vet_command(command: str, cwd: Path, search_path: str, guest: Guest | None) -> None:
    if re.search(r"[$`;&|<>(){}*?\[~\n#!]|^\s*\w+=", command):
        return  # only the shell can tell what this runs
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise usage(
            "invalid_agent", f"the agent's command cannot be read: {error}", "Close its quotes."
        ) from None
    if not words:
        raise usage("invalid_agent", "the agent's command is empty", 'Give one, such as "python agent.py".')
    if guest and any(map(may_leave, words)):
        return
    program = words[0]
    folders = os.pathsep.join(str(cwd / folder) for folder in search_path.split(os.pathsep))
    if program not in _SHELL_WORDS and not shutil.which(
        cwd / program if "/" in program else program, path=folders
    ):
        if (cwd / program).is_file():
            hint = f'Put its interpreter first, as in "python {program}", or give an executable\'s path.'
            raise usage("agent_not_found", f"the agent's program `{program}` cannot be run by itself", hint)
        hint = f"Install it, or give its path. The command starts in {cwd}."
        raise usage("agent_not_found", f"the agent's program `{program}` was not found", hint)
    operands = (word for word in words[1:] if word not in ("-u", "-B", "-I", "-O"))
    script = next(operands, "") if _INTERPRETER.fullmatch(Path(program).name) else ""
    if _SCRIPT.fullmatch(script) and not (cwd / script).exists():
        raise usage(
            "agent_not_found", f"the agent's file `{script}` was not found", f"The command starts in {cwd}."
        )
