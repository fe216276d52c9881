"""What an uploaded project may ask of the server.

Its files are data to the process that hosts its run. Whatever would steer that process instead (a path,
a variable, an address, an image) is refused here, or is never read from the project at all.
"""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ancha.people.language.keys import SETTINGS
from ancha.people.settings import Casting
from ancha.runner.models.keys import KEYS
from ancha.runner.models.upstreams import VARIABLES
from ancha.runner.sealing.containers import Engine
from ancha.server.home import Policy
from ancha.spec.files import AgentConfig, Container
from ancha.spec.model import Test
from ancha.spec.problems import AnchaError, excerpt, usage
from ancha.twins.registry import KEYS as TOOLS
from ancha.workspace.casting import unhosted_model

# Each was weighed for what it lets a project reach. One that is added to `agent` is refused until it is.
WEIGHED = {
    *("name", "run", "cwd", "input", "env", "events", "http", "container"),
    *("provider", "sees", "offline", "reaches", "proxy", "clock", "limits", "without"),
}

_IMAGES = re.compile(
    r"(docker\.io/library/)?(python|node|ruby|golang|debian|ubuntu|alpine)(:\w[\w.-]*)?(@sha256:\w+)?",
    re.ASCII,
)
_GIVEN = re.compile(  # by the world or the seal
    rf"({'|'.join(tool.upper().replace('-', '_') for tool in TOOLS)}|GH|DD|ANCHA)_.*|PORT|PATH|HOME|USER|LANG"
)


def is_for_models(name: str, policy: Policy) -> bool:
    """Such a secret stays with the host, which calls the models."""
    allowed = (model.partition("/")[0].upper() + "_" for model in policy.models)
    return name.startswith((*SETTINGS, *allowed))


def inside(root: Path, name: str, setting: str) -> Path:
    """Both as it is spelled and as its links lead."""
    if "\0" not in name and not name.startswith("~"):
        spelled, real = Path(os.path.normpath(root / name)), Path(os.path.realpath(root / name))
        if all(path.is_relative_to(root) for path in (spelled, real, spelled.resolve())):
            return real
    hint = "On `cloud` an agent has only its project. Move that into it."
    raise usage("cannot_seal", f"{setting} leads out of the project, to {excerpt(name)}", hint)


def vet_config(config: AgentConfig, root: Path, target: str, policy: Policy) -> None:
    usual = AgentConfig()
    for name in config.__struct_fields__:
        if name not in WEIGHED and getattr(config, name) != getattr(usual, name):
            raise usage("not_supported", f"`agent.{name}` cannot be used on `cloud`", "Remove it.")
    for name in config.limits.__struct_fields__:
        if getattr(config.limits, name) > getattr(usual.limits, name):
            raise usage("not_supported", f"`agent.limits.{name}` cannot be raised on `cloud`", "Remove it.")
    for name in config.sees if target == "sandbox" else ():
        inside(root, name, "`agent.sees`")
    if config.container and target == "docker":
        _vet_image(config.container, policy)
    for name, text in config.env.items() if isinstance(config.env, dict) else ():
        if text and name in VARIABLES:
            hint = f"Leave its value out. An admin can store one with `ancha secrets set {name}`."
            raise usage(
                "cannot_seal", f"`agent.env` sets {name}, which decides where the server's key goes", hint
            )


def _vet_image(container: Container, policy: Policy) -> None:
    """The engine would otherwise hand out any image that it holds or may pull, or read one from a path."""
    image = container.image
    if not (_IMAGES.fullmatch(image) or any(fnmatchcase(image, glob) for glob in policy.images)):
        hint = "Use an official image of a language, or have the server started with --allow-image."
        raise usage("cannot_seal", f"the server does not allow the image {excerpt(image)}", hint)


def vet_variables(names: Sequence[str], secrets: Mapping[str, str], policy: Policy) -> None:
    """An agent that lacks here what it has at home would fail through no fault of its own."""
    for name in names:
        if name in VARIABLES or _GIVEN.fullmatch(name):
            continue
        if name not in secrets:
            hint = "Values are never uploaded. Write it in `agent.env`, or store it with `ancha secrets set`."
            raise usage("missing_secret", f"`agent.env` names {excerpt(name)}, which the server lacks", hint)
        if is_for_models(name, policy) and name not in KEYS:
            hint = "Take it out of `agent.env` or, if it is no secret, write its value there."
            raise usage("missing_secret", f"the server gives no agent {name}, which is for its models", hint)


def vet_models(casting: Casting, tests: Sequence[Test], policy: Policy) -> None:
    if model := unhosted_model(casting, tests, policy.models):
        hint = "Use another, or have the server started with --allow-model."
        raise usage("cannot_seal", f"the server does not allow the model {excerpt(model)}", hint)


def choose_target(config: AgentConfig) -> str:
    """There is no third choice: `sandbox` refuses in turn if it cannot seal."""
    lacking = "the project has no `agent.container`"
    if config.container:
        try:
            Engine()
        except AnchaError:
            lacking = "no container engine answers there"
        else:
            return "docker"
    if not shutil.which("bwrap"):
        hint = "Install bubblewrap on the server, or Docker or podman for projects with `agent.container`."
        raise usage("cannot_seal", f"the server cannot seal this: it has no bubblewrap, and {lacking}", hint)
    return "sandbox"
