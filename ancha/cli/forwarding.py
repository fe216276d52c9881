"""Gives commands `--local`, and sends those about stored runs to the shared workspace."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from ancha.cli.terminal import emit_json, say

_Local = Annotated[bool, Parameter(help="Leave the shared workspace out of it.")]
_FORWARDED = ("results:runs", "results:attempt", "explain:explain", "compare:compare")
_OTHERS: tuple[str, ...] = (
    "run:run",
    "replay:",
    "report:",
    "baselines:set",
    "ui:open_console",
    "pull:",
    "secrets:",
    "keys:",
)
_OTHERS += ("definitions:list_tests", "definitions:list_worlds", "definitions:show_")


def with_local(target: str, command: Callable[..., Any]) -> Callable[..., Any]:
    if not target.startswith((*_FORWARDED, *_OTHERS)):
        return command
    from ancha.workspace import linking

    signature = inspect.signature(command)

    @wraps(command)
    def choose(*operands: Any, local: bool = False, **options: Any) -> Any:
        if local:
            os.environ[linking.SERVER] = linking.LOCAL
        if target in _FORWARDED and linking.may_be_linked():
            given = dict(signature.bind(*operands, **options).arguments)
            if (code := _forward(command.__name__, given)) is not None:
                return code
        return command(*operands, **options)

    option = inspect.Parameter("local", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_Local)
    vars(choose)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), option])
    choose.__annotations__ = command.__annotations__ | {"local": _Local}
    return choose


def _forward(name: str, given: dict[str, Any]) -> int | None:
    """None if it is to be answered here."""
    from ancha.spec.project import Project
    from ancha.workspace import linking

    if not (link := linking.find((project := Project.for_targets([])).root)):
        return None
    from ancha.workspace.asking import ask

    if not (output := ask(project, link, name, given)):
        return None
    if given.get("json") and output.stdout:
        emit_json(msgspec.json.decode(output.stdout))
    elif output.stdout:
        say(output.stdout.removesuffix("\n"))
    if output.stderr:
        say(output.stderr.removesuffix("\n"), to=sys.stderr)
    return output.exit_code
