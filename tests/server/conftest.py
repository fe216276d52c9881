import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import requests

from ancha.server.access import Access
from ancha.server.home import Home
from tests.support import own_port, scene

SERVERS_OWN = "a-variable-of-the-server-0123456789"


class Server:
    """`ancha serve`, on loopback, with an admin's key."""

    def __init__(self, path, *options, port=0, env=None, started=True):
        self.path, self.data, self._options, self.port = path, path / "data", options, port
        self._env = {"XDG_CACHE_HOME": str(path / "cache"), "SERVERS_OWN": SERVERS_OWN} | (env or {})
        (home := Home(self.data)).make()
        with closing(Access(home)) as access:
            self.key = access.create("ben").key
        if started:
            self.start()
        else:
            self._listens_at(f"http://127.0.0.1:{port}")

    def start(self):
        command = [Path(sys.executable).with_name("ancha"), "serve", "--json", "--data", self.data]
        with (self.path / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port), *self._options],
                cwd=self.path,
                env=os.environ | self._env,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._listens_at(json.loads(self.process.stdout.readline())["url"])

    def _listens_at(self, url):
        self.url, self.port = url, int(url.rpartition(":")[2])
        self.env = {"ANCHA_SERVER_URL": self.url, "ANCHA_API_KEY": self.key}

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.communicate(timeout=60)
        log = (self.path / "log").read_text()
        assert (self.process.returncode, "Traceback" in log, self.key in log) == (0, False, False), log

    def call(self, route, key=None, **options):
        method, path = route.split()
        headers = {"Authorization": f"Bearer {key or self.key}"}
        return requests.request(method, self.url + path, headers=headers, allow_redirects=False, **options)

    def new_key(self, name):
        return self.call("POST /api/keys", json={"name": name}).json()["key"]

    def browser(self, key=None):
        session = requests.Session()
        assert session.post(f"{self.url}/login", {"key": key or self.key}).status_code == 200
        return session

    def runs(self):
        return sorted(path.name.rpartition("-")[2] for path in self.data.glob("workspace/.ancha/runs/*"))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    yield (started := Server(tmp_path_factory.mktemp("server")))
    started.stop()


@pytest.fixture
def own_server(tmp_path_factory):
    """Call it with options, to get a server that no other test uses."""
    started, ports = [], ExitStack()

    def start(*options, **settings):
        port = ports.enter_context(own_port())
        started.append(Server(tmp_path_factory.mktemp("server"), *options, port=port, **settings))
        return started[-1]

    with ports:
        yield start
    for one in started:
        if one.process.poll() is None:
            one.stop()


@pytest.fixture
def project(folder, tmp_path_factory, monkeypatch):
    """One test, and `configure` to give it an agent. The user's own folders are new too."""
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("user")))

    def configure(body="answer()", *lines):
        settings = "".join(f"  {line}\n" for line in (f"run: {folder.agent(body)}", *lines))
        folder.write("ancha.yaml", f"version: 2\nagent:\n{settings}")

    folder.write("scenes/export/scene.yaml", scene())
    folder.configure = configure
    configure()
    return folder
