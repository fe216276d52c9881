"""Which shared workspace a folder is linked to, and the key for it.

Both are kept in the user's own folder, and nothing in a project is read for either: a cloned repository
can neither link itself nor lead a key to another server. Most commands ask, so this imports little.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct, field

from ancha.spec.problems import excerpt, usage

SERVER, KEY = "ANCHA_SERVER_URL", "ANCHA_API_KEY"
LOCAL = "local"  # as ANCHA_SERVER_URL, it stands for no server

_ADDRESS = re.compile(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/*", re.ASCII)
_LOOPBACK = re.compile(r"localhost|127(\.\d{1,3}){3}|\[::1\]", re.ASCII)


class Link(Struct, frozen=True):
    url: str
    key: str | None

    def __repr__(self) -> str:
        return f"Link({self.url})"


class Settings(Struct):
    links: dict[str, str] = field(default_factory=dict)  # a folder, and its server
    keys: dict[str, str] = field(default_factory=dict)  # a server, and its key


def settings_file() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME", "")
    return Path(base if os.path.isabs(base) else os.path.expanduser("~/.config"), "ancha", "servers.json")


def may_be_linked() -> bool:
    given = os.environ.get(SERVER)
    return given != LOCAL if given else os.path.exists(settings_file())


def find(root: Path) -> Link | None:
    """By ANCHA_SERVER_URL, or else by the nearest linked folder."""
    if not may_be_linked():
        return None
    stored, root = read(), root.resolve()
    folders = (str(folder) for folder in (root, *root.parents))
    url = os.environ.get(SERVER) or next(filter(None, map(stored.links.get, folders)), None)
    if not url:
        return None
    url = address(url)
    return Link(url, os.environ.get(KEY, "").strip() or stored.keys.get(url))


def require(root: Path) -> Link:
    if link := find(root):
        return link
    hint = f"Run `ancha login URL`, or set {SERVER} and {KEY}. `ancha docs team` says how to start one."
    raise usage("not_linked", "this project is linked to no shared workspace", hint)


def address(text: str) -> str:
    """One spelling for each server, since keys are stored under it."""
    text = text.strip().lower()
    if "://" not in text:
        text = ("http://" if is_loopback(re.sub(r"(:\d+)?/*$", "", text)) else "https://") + text
    if not (found := _ADDRESS.fullmatch(text)) or int(found[3] or 0) >= 2**16:
        hint = "Give only a host and a port, such as https://ancha.example.com."
        raise usage("invalid_server", "that is not the address of a server", hint)  # it may hold a password
    scheme, host, port = found.groups()
    if scheme == "http" and not is_loopback(host):
        hint = "Serve it with TLS and use https, or reach it through a tunnel to 127.0.0.1."
        raise usage("invalid_server", f"a key would travel to {excerpt(host)} in the clear", hint)
    is_usual = port is None or int(port) == {"http": 80, "https": 443}[scheme]
    return f"{scheme}://{host}" + ("" if is_usual else f":{int(port)}")


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))


def read() -> Settings:
    try:
        return msgspec.json.decode(settings_file().read_bytes(), type=Settings)
    except FileNotFoundError:
        return Settings()
    except (OSError, ValueError) as error:
        hint = "Delete it, and run `ancha login URL` again."
        raise usage("unreadable_file", f"cannot be read: {error}", hint, settings_file()) from None


def vet_place(root: Path) -> None:
    root = root.resolve()
    if settings_file().resolve().is_relative_to(root) and not Path.home().resolve().is_relative_to(root):
        hint = "Point XDG_CONFIG_HOME outside it."
        raise usage("invalid_option", f"your key would be stored inside the project, {root}", hint)


@contextmanager
def changing() -> Iterator[Settings]:
    from fcntl import LOCK_EX, flock

    from ancha.runner.results import DRAFT, pretty, write_whole

    (file := settings_file()).parent.mkdir(0o700, parents=True, exist_ok=True)
    with file.with_suffix(".lock").open("w") as lock:
        flock(lock, LOCK_EX)
        yield (stored := read())
        if not (stored.links or stored.keys):
            file.unlink(missing_ok=True)
            file.with_name(DRAFT).unlink(missing_ok=True)
            return
        write_whole(file, pretty(stored), 0o600)
