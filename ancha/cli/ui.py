"""`ancha ui` and `ancha open`."""

import sys
from threading import Thread
from typing import Annotated

from cyclopts import Parameter, validators

from ancha.cli.terminal import Json, emit_json, say
from ancha.console import door
from ancha.spec.problems import excerpt, suggest, usage
from ancha.spec.project import Project
from ancha.workspace import linking

Port = Annotated[
    int,
    Parameter(
        help="The port on 127.0.0.1. Default: a free one.", validator=validators.Number(gte=0, lt=2**16)
    ),
]
NoBrowser = Annotated[bool, Parameter(help="Only print the link.")]

_KINDS = ("run", "attempt", "test", "world")


def ui(*, port: Port = 0, no_browser: NoBrowser = False, json: Json = False) -> None:
    """Serve the console for this project, until it is stopped.

    The link that it prints holds a key. With --json it prints one line, and opens no browser.
    """
    _serve(Project.for_targets([]), port, "", sys.stdout.isatty() and not (no_browser or json), json)


def open_console(
    kind: Annotated[str | None, Parameter(help="run, attempt, test or world. It may be left out.")] = None,
    id: Annotated[str | None, Parameter(help="An id. Default: the latest, or the list.")] = None,
    /,
    *,
    browser: Annotated[
        bool, Parameter(help="Open it too, except under --json.", negative="--no-browser")
    ] = False,
    json: Json = False,
) -> None:
    """Print the console's link to a run, an attempt, a test or a world.

    If `ancha ui` is not running for this project, this serves the console itself, until it is stopped.
    """
    if kind not in _KINDS:
        if id:
            raise usage("usage", f"`{excerpt(kind or '')}` cannot be opened", suggest(kind or "", _KINDS))
        kind, id = "", kind
    project, browser = Project.for_targets([]), browser and not json  # a text browser would print too
    link = linking.find(project.root)
    path = _path_of(project, link, kind or "", id)
    if link:
        page = f"{link.url}/{path}"
    elif running := door.find(project):
        page = running.link(path)
    else:
        _serve(project, 0, path, browser, json)
        return
    _tell(page, False, json)
    if browser:
        door.browse(project, page)


def _path_of(project: Project, link: linking.Link | None, kind: str, id: str | None) -> str:
    if not id and kind not in ("run", "attempt"):
        return kind and f"{kind}s"
    if link:
        from ancha.workspace import asking

        return asking.page(project, link, id or "latest", kind)
    from ancha.console.catalog import Catalog
    from ancha.console.library import Library

    return Library(project, Catalog(project.results)).page_of(id or "latest", kind)


def _serve(project: Project, port: int, path: str, browser: bool, json: bool) -> None:
    import asyncio

    from ancha.console.local import serve

    def ready(own: door.Door) -> None:
        _tell(own.link(path), True, json)
        if browser:  # some browsers return only when they are closed
            Thread(target=door.browse, args=(project, own.link(path)), daemon=True).start()

    asyncio.run(serve(project, port, ready))


def _tell(link: str, is_serving: bool, json: bool) -> None:
    if json:
        emit_json({"url": link, "serving": is_serving}, one_line=True)
        return
    say(link)
    sys.stdout.flush()
    if is_serving:
        say(("The console is running. Its link is for you alone. Stop it with Ctrl-C.", "dim"), to=sys.stderr)
