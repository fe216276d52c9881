"""Questions about runs, in a linked project. `latest` is one's own latest run, and never a teammate's."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from msgspec import Struct

from ancha.spec.project import Project
from ancha.workspace.linking import Link
from ancha.workspace.outbox import Outbox
from ancha.workspace.picking import fetched, found_in, locate, pick_whole_run
from ancha.workspace.runs import Run
from ancha.workspace.store import Workspace

if TYPE_CHECKING:
    from ancha.workspace.client import Client

TIME_LIMIT_S = 120.0


class Output(Struct):
    exit_code: int
    stdout: str
    stderr: str


def ask(project: Project, link: Link, command: str, given: dict[str, Any]) -> Output | None:
    """None where this machine has the run: then its paths can be opened, and the server may be down."""
    workspace, run = Workspace(project.results), given.get("run")
    needed: dict[str, Run] = {}
    if command == "compare":
        if given.get("baseline"):  # that is a file of the project's
            return None
        ids = {"run": run or "latest", "against": given.get("against")}
        needed = {
            name: own for name, id in ids.items() if id and (own := found_in(pick_whole_run, workspace, id))
        }
    elif attempt := given.get("attempt"):
        if found_in(workspace.find_attempt, attempt, run):
            return None
    elif (command != "runs" or run) and locate(workspace, given.get("id") or run or "latest"):
        return None
    Outbox(workspace, link).deliver(*(Path(own.dir) for own in needed.values()))
    call = {"command": command} | given | {name: own.id for name, own in needed.items()}
    return _client(link).call("POST /commands", Output, {"call": call}, TIME_LIMIT_S + 10)


def page(project: Project, link: Link, id: str, kind: str = "") -> str:
    """The shared console's path for a run, an attempt, a test or a world."""
    workspace = Workspace(project.results)
    if own := locate(workspace, id, kind):
        Outbox(workspace, link).deliver(Path(own[0].dir))
        return own[1]
    return _client(link).call(f"GET /page?{urlencode({'id': id, 'kind': kind}, errors='replace')}", str)


def definitions(link: Link, kind: str) -> list[dict[str, Any]]:
    """The server's tests or worlds: its console's copies, and those that its runs kept."""
    return _client(link).call(f"GET /definitions/{kind}", list[dict[str, Any]])


def definition(link: Link, kind: str, id: str) -> dict[str, Any] | None:
    route = f"GET /definitions/{kind}?{urlencode({'id': id}, errors='replace')}"
    return found_in(_client(link).call, route, dict[str, Any])


def fetch(workspace: Workspace, link: Link, id: str) -> Workspace:
    """Where the run with this id, or with this attempt, is from now on."""
    from ancha.workspace import parcels

    if not locate(theirs := fetched(workspace), id):
        with TemporaryFile() as file:
            _client(link).download(f"GET /archive?{urlencode({'id': id}, errors='replace')}", file)
            parcels.take_in(theirs, file)
    return theirs


def _client(link: Link) -> "Client":
    from ancha.workspace.client import Client

    return Client(link)
