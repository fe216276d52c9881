"""`--on docker`: a container with no network and no mount, from an image that is prepared once."""

import os
import re
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import msgspec

from ancha.runner import faketime
from ancha.runner.sealing.seal import Project, Seal, engine_env, keeper_source
from ancha.runner.sealing.tether import file_frame
from ancha.spec.files import Container
from ancha.spec.problems import usage

APP = "/app"
_LENDER = "docker.io/library/python:3.13-alpine"
_LOCKS = re.compile(
    r"(package(-lock)?|npm-shrinkwrap|deno|composer)\.json|.*\.lock[b]?|pnpm-(lock|workspace)\.yaml|Pipfile"
    r"|(requirements|constraints).*\.(txt|in)|pyproject\.toml|pylock.*\.toml|go\.(mod|sum)|Gemfile|Cargo\.toml"
)
_HAS_PYTHON = "import sys, os, resource, _socket, _queue; os.posix_spawn; assert sys.version_info >= (3, 8)"
# Run in the lending image: gathers its Python, with every library that it maps, under /.ancha.
_GATHER = """
import _socket, _queue, _struct, os, shutil, sys
home, library = "/.ancha/python", os.path.dirname(os.__file__)
skipped = shutil.ignore_patterns("site-packages", "test", "config-*")
shutil.copytree(library, home + "/lib/" + os.path.basename(library), ignore=skipped)
shutil.copy(sys.executable, home + "/python")
for path in {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}:
    folder, name = os.path.split(path)
    for alias in os.listdir(folder):
        if os.path.realpath(folder + "/" + alias) == path:
            shutil.copy(path, home + "/lib/" + alias)
    if name.startswith("ld-"):
        shutil.copy(path, home + "/loader")
"""
_LENT = (
    *("--env=PYTHONHOME=/.ancha/python", "--entrypoint=/.ancha/python/loader", "{}"),
    *("--library-path", "/.ancha/python/lib", "/.ancha/python/python", "-s"),
)


def seal(project: Project) -> Seal:
    agent, snapshot, files = project.agent, project.snapshot, project.scratch / "files"
    if (container := agent.config.container) is None:
        hint = "Add this to ancha.yaml: agent: { container: { image: node:24-slim, prepare: npm ci } }"
        raise usage("cannot_seal", "`--on docker` needs `agent.container`", hint)
    engine = Engine()
    image, is_lent = _prepared(engine, container, project)
    with files.open("wb") as file:
        for name, about, content in snapshot.entries():
            file.write(file_frame(f"{APP}/{name}", content, about.st_mode, about.st_mtime_ns))
    python = [word.format(image) for word in _LENT] if is_lent else ["--entrypoint=python3", image, "-I"]
    return Seal(
        command=[*engine.starting("--interactive"), *python, "-S", "-c", keeper_source()],
        own_env=True,
        cwd=_inside(project, project.cwd),
        env={},
        files=files,
        faketime=_faketime(engine, image) if agent.config.clock == "world" else None,
    )


class Engine:
    """Docker if its daemon answers, or else podman."""

    def __init__(self) -> None:
        chosen, failures = os.environ.get("ANCHA_CONTAINER_ENGINE"), []
        for name in [chosen] if chosen else ["docker", "podman"]:
            self.program = shutil.which(name) or ""
            if self.program and (done := self.call("version")).returncode == 0:
                return
            failures.append(f"{name}: {_last_lines(done, 1) if self.program else 'not found'}")
        hint = "Start Docker, or install podman. On Linux, `--on sandbox` needs neither."
        raise usage("cannot_seal", f"no container engine answers ({'; '.join(failures)})", hint)

    def call(self, *words: str, env: dict[str, str] | None = None) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run([self.program, *words], stdin=subprocess.DEVNULL, capture_output=True, env=env)

    def starting(self, *more: str) -> list[str]:
        limits = ("--network=none", "--security-opt=no-new-privileges", "--cap-drop=NET_RAW", "--init=false")
        return [
            self.program,
            "run",
            "--rm",
            "--user=0",
            "--log-driver=none",
            "--hostname=ancha",
            *limits,
            *more,
        ]

    def run(self, image: str, program: str, *words: str) -> "subprocess.CompletedProcess[bytes]":
        return self.call(*self.starting(f"--entrypoint={program}", image, *words)[1:])

    def inspect(self, image: str, what: str) -> str | None:
        done = self.call("image", "inspect", "--format", what, image)
        return None if done.returncode else done.stdout.decode().strip()

    def pull(self, image: str, hint: str) -> str:
        """The image's id."""
        if not (id := self.inspect(image, "{{.Id}}")):
            print(f"Pulling {image}", file=sys.stderr)
            if (done := self.call("pull", image)).returncode:
                raise usage(
                    "cannot_seal", f"the image {image} cannot be pulled: {_last_lines(done, 1)}", hint
                )
        return id or self.inspect(image, "{{.Id}}") or ""


def _prepared(engine: Engine, container: Container, project: Project) -> tuple[str, bool]:
    """The image, and whether its keeper runs on a Python that was lent by another."""
    # `prepare` sees no source, so that an image can never hold an older version of the agent.
    locks = {
        name: content
        for name, _, content in project.snapshot.entries()
        if container.prepare and content and _LOCKS.fullmatch(os.path.basename(name))
    }
    folder = _inside(project, project.cwd)
    parts = [engine.pull(container.image, "Fix `agent.container.image`."), container.prepare, folder, locks]
    image = "localhost/ancha-agent:" + sha256(msgspec.json.encode([*parts, _GATHER])).hexdigest()[:24]
    if lent := engine.inspect(image, '{{index .Config.Labels "ancha.lent"}}'):
        return image, lent == "True"
    print(f"Preparing the agent's image, from {container.image}", file=sys.stderr)
    is_lent = engine.run(container.image, "python3", "-I", "-S", "-c", _HAS_PYTHON).returncode != 0
    lines = [f"FROM {container.image}", "USER 0", f"LABEL ancha.lent={is_lent}"]
    if is_lent:
        lender = os.environ.get("ANCHA_PYTHON_IMAGE", _LENDER)
        engine.pull(lender, "Ancha needs a Python inside. Set ANCHA_PYTHON_IMAGE to an image that has one.")
        gather = f"RUN {_listed('python3', '-c', _GATHER)}"
        lines = [f"FROM {lender} AS lender", "USER 0", gather, *lines, "COPY --from=lender /.ancha /.ancha"]
    if container.prepare:
        lines += [
            f"COPY locks {APP}",
            f"WORKDIR {folder}",
            f"RUN {_listed('/bin/sh', '-c', container.prepare)}",
        ]
    context = project.scratch / "image"
    (context / "locks").mkdir(parents=True)
    (context / "Dockerfile").write_text("\n".join(lines))
    for name, content in locks.items():
        (context / "locks" / name).parent.mkdir(parents=True, exist_ok=True)
        (context / "locks" / name).write_bytes(content)
    guest = project.agent.guest
    build = ["build", "--tag", image, *([f"--network={guest.network}"] if guest else []), str(context)]
    if (done := engine.call(*build, env=engine_env(project.agent) if guest else None)).returncode:
        hint = "Fix `agent.container.prepare`. It sees only lock files and manifests: build in `agent.run`."
        raise usage("cannot_seal", f"the agent's image cannot be prepared:\n{_last_lines(done, 15)}", hint)
    return image, is_lent


def _faketime(engine: Engine, image: str) -> bytes:
    script = f'for path in {" ".join(faketime.PLACES)}; do test -f "$path" && exec cat "$path"; done; exit 1'
    if (done := engine.run(image, "/bin/sh", "-c", script)).returncode:
        hint = "Install it in `agent.container.prepare`: apt-get update && apt-get install -y libfaketime"
        raise usage("no_faketime", "`clock: world` needs libfaketime, which the image lacks", hint)
    return faketime.mended(done.stdout)


def _inside(project: Project, path: Path) -> str:
    return str(Path(APP, path.relative_to(project.snapshot.root)))


def _listed(*words: str) -> str:
    return msgspec.json.encode(words).decode()


def _last_lines(done: "subprocess.CompletedProcess[bytes]", count: int) -> str:
    return "\n".join((done.stdout + done.stderr).decode(errors="replace").strip().splitlines()[-count:])
