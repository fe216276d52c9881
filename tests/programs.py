"""System programs that some tests need, and small container images made of this machine's own files."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

from tests.support import ROOT

# What podman needs on a build machine that is itself a container.
_CONTAINERS = """
[containers]
netns = "none"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"  # or the engines of all test processes would share their locks
tmp_dir = "{0}/engine"
"""
_STORAGE = '[storage]\ndriver = "{1}"\ngraphroot = "{0}/graph"\nrunroot = "{0}/run"\n'
_UNUSED = re.compile(r"/(site-packages|test|idlelib|tkinter|lib2to3|ensurepip|config-[^/]*)$|\.opt-\d\.pyc$")


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")


def offline(folder, *arguments, code=0, env=None):
    """`ancha` with no network but loopback, as any test that uses a vendor's host name must run it."""
    need("bwrap")
    command = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", Path(sys.executable).with_name("ancha")]
    done = subprocess.run(
        [*command, *arguments], cwd=folder.path, env=os.environ | (env or {}), capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stdout + done.stderr
    return done.stdout


class Podman:
    """With storage of its own. `env` makes Ancha use it."""

    def __init__(self, folder):
        need("podman", "runc")
        self.folder = folder
        kind = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True).strip()
        (folder / "containers.conf").write_text(_CONTAINERS.format(folder))
        (folder / "storage.conf").write_text(
            _STORAGE.format(folder, "vfs" if "overlay" in kind else "overlay")
        )
        self.env = {
            "CONTAINERS_CONF": str(folder / "containers.conf"),
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "ANCHA_CONTAINER_ENGINE": "podman",
            "ANCHA_PYTHON_IMAGE": "localhost/test-python",
            "BUILDAH_ISOLATION": "chroot",
        }
        library = Path(sysconfig.get_path("stdlib"))
        faketime = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        python = Path(os.path.realpath(sys.executable))
        self._import(
            "test-python", {python: "python3"}, [library], [*library.glob("lib-dynload/*"), *faketime]
        )

    def add_node(self):
        need("node")
        packages = ROOT / "tests/node/node_modules"
        wanted = [path for path in packages.glob("@octokit/*") if not re.search("openapi|schema", path.name)]
        wanted += [
            path for path in packages.iterdir() if re.search("hook|user-agent|content-type|json-", path.name)
        ]
        node = Path(os.path.realpath(shutil.which("node")))
        self._import(
            "test-node", {node: "node"}, wanted, [], lambda path: str(path).removeprefix(str(packages.parent))
        )

    def call(self, *words):
        return subprocess.check_output(["podman", *words], env=os.environ | self.env, text=True)

    def _import(self, name, programs, folders, libraries, place=str):
        tools = [Path(shutil.which(tool, path="/bin:/usr/bin")) for tool in ("sh", "cat", "cp")]
        linked = subprocess.run(["ldd", *programs, *tools, *libraries], capture_output=True, text=True).stdout
        needed = re.findall(r"(/\S+) \(0x", linked)
        archive = self.folder / "image.tar"
        with tarfile.open(archive, "w", dereference=True) as tar:
            for path in dict.fromkeys(map(os.path.normpath, [*programs, *needed, *libraries])):
                if "lib-dynload" not in path:  # those come with their folder
                    tar.add(path)
            for path in tools:
                tar.add(path, f"bin/{path.name}")
            for path in folders:
                tar.add(path, place(path), filter=lambda entry: None if _UNUSED.search(entry.name) else entry)
            for path, alias in programs.items():
                link = tarfile.TarInfo(f"bin/{alias}")
                link.type, link.linkname = tarfile.SYMTYPE, str(path)
                tar.addfile(link)
            for empty in ("tmp", "etc"):
                entry = tarfile.TarInfo(empty)
                entry.type, entry.mode = tarfile.DIRTYPE, 0o777
                tar.addfile(entry)
        self.call("import", "--quiet", "--change=ENV=PATH=/bin", archive, f"localhost/{name}")
        archive.unlink()
