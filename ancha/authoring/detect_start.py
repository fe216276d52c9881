"""Guesses the command that starts an agent."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import PurePosixPath

import msgspec

from ancha.authoring.detect_code import Code, Concern, Language
from ancha.spec.files import Container, Target

_FROM_SRC = "PYTHONPATH=src:$PYTHONPATH "  # the rest holds what keeps a local agent from real vendors
_NAMES = ("agent", "bot", "__main__", "main", "app", "server", "index", "run", "cli")
_SCRIPTS = ("agent", "bot", "start", "serve", "dev")
_PROCESSES = ("agent", "bot", "web", "worker")
_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
_INSTALLERS = {
    "pnpm-lock.yaml": ("pnpm", "npx --yes pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "corepack yarn install"),
    "bun.lock": ("bun", "npm install"),
    "bun.lockb": ("bun", "npm install"),
    "package-lock.json": ("npm", "npm ci"),
}
_STARTS = r"""__name__\s*==\s*["']__main__|\.(?:start|listen)\(|ANCHA_(?:TASK|EVENT)|\bmain\(\)"""
_SERVER = r"(?m)^(\w+)(?:: \w+)? = (?:\w+\.)?(FastAPI|Starlette|Flask)\("
_IMPORT_LINE = r"\b(?:import|from|require)\b.{0,200}"
_WATCHING = re.compile(r" (--watch(-path=\S+)?|--reload|--respawn|--hot|(?<=tsx )watch)(?= |$)")
_ENV_FILE = re.compile(r" --env-file[= ]\S+|^dotenv (-e \S+ )*(-- )?")
_FIXED_PORT = re.compile(r"( --port[= ]| -p |(?: -b| --bind)[= ][\w.]*:)\d{2,5}\b")


class Starter:
    """`guess` gives the command and its evidence. `warnings` then holds what may keep it from working."""

    def __init__(self, code: Code, language: Language, on: Target) -> None:
        self._code, self._language, self._on = code, language, on
        self.warnings: list[Concern] = []

    def guess(self) -> tuple[str, str] | None:
        is_python = self._language == "python"
        ways = (
            (self._procfile, self._entry_point, self._dockerfile, self._python_file)
            if is_python
            else (self._procfile, self._script, self._dockerfile, self._node_file)
        )
        if not (found := next((one for way in ways for one in way()), None)):
            return None
        command = _FIXED_PORT.sub(r"\1$PORT", self._expanded(found[0].strip()))
        command = _WATCHING.sub("", command)
        if self._on != "local":  # a seal holds no .env, and Node stops when that file is missing
            command = _ENV_FILE.sub("", command)
        return (self._in_environment if is_python else self._with_node_modules)(command), found[1]

    def container(self) -> Container:
        code = self._code
        if self._language == "node":
            return Container(image="node:24-slim", prepare=self._installer()[1])
        if code.has("requirements.txt"):
            return Container(image="python:3.13-slim", prepare="pip install -r requirements.txt")
        from_project = "pip install uv && uv pip install --system -r pyproject.toml"
        return Container(
            image="python:3.13-slim", prepare=from_project if code.has("pyproject.toml") else None
        )

    def _procfile(self) -> Iterator[tuple[str, str]]:
        processes = dict(re.findall(r"(?m)^([\w-]+):[ \t]*(\S.*)", self._code.text("Procfile")))
        for name in (*_PROCESSES, *processes):
            if name in processes and name != "release":
                yield processes[name], f"`{name}` in {self._code.folder}Procfile"

    def _dockerfile(self) -> Iterator[tuple[str, str]]:
        last = dict(re.findall(r"(?m)^(ENTRYPOINT|CMD)[ \t]+(.*[^\\\n])$", self._code.text("Dockerfile")))
        command = " ".join(_shell_form(last[key]) for key in ("ENTRYPOINT", "CMD") if key in last)
        # Paths from the image's root mean nothing here.
        if re.match(r"(python|uvicorn|gunicorn|flask|node|tsx)\S* ", command) and " /" not in command:
            yield command, f"the command in {self._code.folder}Dockerfile"

    def _script(self) -> Iterator[tuple[str, str]]:
        scripts = self._code.table("package.json", "scripts")
        for name in _SCRIPTS:
            if isinstance(script := scripts.get(name), str) and script.strip():
                yield f"{self._installer()[0]} run {name}", f"`{name}` in {self._code.folder}package.json"

    def _expanded(self, command: str) -> str:
        """A package script's own text, where that is all it does: npm is slow, and calls its registry."""
        code, called = self._code, re.fullmatch(r"(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)", command)
        scripts = code.table("package.json", "scripts")
        script = scripts.get(called[1]) if called else None
        if not (called and isinstance(script, str)) or f"pre{called[1]}" in scripts or code.has(".pnp.cjs"):
            return command
        if re.search(r"[;&|`]|npm_|^(npm|pnpm|yarn) ", script):
            return command
        return re.sub(r"^nodemon (?=\S+\.[cm]?js$)", "node ", script.strip())

    def _installer(self) -> tuple[str, str]:
        for folder in (self._code.path(""), self._code.root):  # a workspace has its lock file at the top
            for lock, installer in _INSTALLERS.items():
                if os.path.exists(folder / lock):
                    return installer
        return "npm", "npm install"

    def _with_node_modules(self, command: str) -> str:
        code = self._code
        tools = code.table("package.json", "devDependencies") | code.table("package.json", "dependencies")
        if built := re.search(
            r"\bnode((?: -r \S+| --\S+)*) (?:\./)?(?:dist|build|lib|out)/(\S+)\.[cm]?js", command
        ):
            sources = (f"{folder}{built[2]}.ts" for folder in ("src/", ""))
            if (source := next(filter(code.has, sources), None)) and "tsx" in tools:
                command = command.replace(built[0], f"tsx{built[1]} {source}")  # so no stale build is graded
            elif source or "typescript" in tools:
                fix = "Build before each run, or install tsx and start the source with it."
                self.warnings.append(Concern("built_code", f"`{command}` runs built code", fix))
        program = re.sub(r"^(\w+=\S* +)*", "", command).partition(" ")[0]
        binary = f"node_modules/.bin/{program}"
        if program in tools or code.has(binary):
            hoisted = not code.has(binary) and os.path.exists(code.root / binary)
            way = "../" * code.folder.count("/") if hoisted else ""
            command = re.sub(rf"(?<!\S){re.escape(program)}(?!\S)", lambda _: way + binary, command, count=1)
        installed = code.has("node_modules") or code.has(".pnp.cjs") or (code.root / "node_modules").exists()
        if tools and not installed and self._on != "docker":
            fix = f"Run `{self._installer()[0]} install`."
            self.warnings.append(Concern("not_installed", "the agent's packages are not installed", fix))
        return command

    def _node_file(self) -> Iterator[tuple[str, str]]:
        main = self._code.table("package.json").get("main")
        if isinstance(main, str) and self._code.folder + main.removeprefix("./") in self._code.files:
            file, why = main.removeprefix("./"), f"`main` in {self._code.folder}package.json"
        elif (found := self._likeliest()) and not self._code.has("vercel.json"):  # that has only handlers
            file, why = found
        else:
            return
        tools = self._code.table("package.json", "devDependencies") | self._code.packages
        runner = next(
            (name for name in ("tsx", "ts-node") if name in tools), "node --experimental-strip-types"
        )
        yield f"{runner if file.endswith('ts') else 'node'} {shlex.quote(file)}", why

    def _entry_point(self) -> Iterator[tuple[str, str]]:
        code = self._code
        scripts = code.table("pyproject.toml", "tool", "poetry", "scripts")
        scripts |= code.table("pyproject.toml", "project", "scripts")
        for name in sorted(scripts, key=lambda name: not re.search("agent|bot|start|serve", name)):
            if target := re.fullmatch(r"([\w.]+):(\w+)", str(scripts[name])):
                environment = self._environment()
                is_installed = environment and (" " in environment or code.has(environment + name))
                call = f"python -c 'import sys, {target[1]} as m; sys.exit(m.{target[2]}())'"
                source = _FROM_SRC * code.has("src/" + target[1].partition(".")[0])
                command = shlex.quote(name) if is_installed else source + call
                yield command, f"the script `{name}` in {code.folder}pyproject.toml"

    def _python_file(self) -> Iterator[tuple[str, str]]:
        if not (found := self._likeliest()):
            return
        code, (file, why) = self._code, found
        own = [code.folder + file]
        # A web app is started by its own code if that takes the port from a variable, and else by us.
        launches = code.first(r"(?:uvicorn|app)\.run\(", own)
        server = code.first(_SERVER, own) or (launches and code.first(_SERVER))
        if server and not (launches and code.first(r"PORT\b", own)):
            (name, kind), (source, module) = server.match.groups(), _module(server.file[len(code.folder) :])
            how = f"flask --app {module}:{name} run" if kind == "Flask" else f"uvicorn {module}:{name}"
            yield f"{source}python -m {how} --port $PORT", f"the {kind} app at {server}"
        elif (parent := PurePosixPath(file).parent).name and (
            code.has(f"{parent}/__init__.py")
            or code.first(rf"(?m)^(?:from|import) (?:\.|{re.escape(parent.name)}\b)", own)
        ):
            yield "{}python -m {}".format(*_module(file)), why
        else:
            yield f"python {shlex.quote(file)}", why

    def _likeliest(self) -> tuple[str, str] | None:
        """The file, from the agent's folder, that looks most like the one to start."""
        code = self._code
        starts = {hit.file: hit for pattern in (_SERVER, _STARTS) for hit in code.find(pattern)}

        def score(file: str) -> float:
            stem = PurePosixPath(file).stem
            by_name = 3 - _NAMES.index(stem) / len(_NAMES) if stem in _NAMES else 0
            aside = bool(re.search(r"(^|/)(scripts|tools|utils)/|\.config\.|manage\.py", file))
            serves = bool(file in starts and code.first(r"uvicorn\.run|SocketMode|\.listen\(", [file]))
            return (
                by_name
                + serves
                + 3 * (file in starts or stem == "__main__")
                - file.count("/") / 2
                - 3 * aside
            )

        file = max(code.files, key=score, default=None)
        if file is None or not (len(code.files) == 1 or file in starts or score(file) > 0):
            return None
        why = f"it starts at {starts[file]}" if file in starts else f"the name of {file}"
        return file.removeprefix(code.folder), why

    def _environment(self) -> str:
        """What goes before a Python program's name: a virtual environment's folder, or a manager's `run`."""
        code = self._code
        if self._on == "docker":
            return ""
        for up in dict.fromkeys(("", "../" * code.folder.count("/"))):
            for found in sorted(code.path(up).glob("*/pyvenv.cfg")):
                return shlex.quote(f"{up}{found.parent.name}/bin/")
        return next((f"{name} run " for lock, name in _MANAGERS.items() if code.has(lock)), "")

    def _in_environment(self, command: str) -> str:
        environment = self._environment()
        settings, program, rest = re.findall(r"(?s)^((?:\w+=\S* +)*)(\S*)(.*)", command)[0]
        if "/" in program or program in (*_MANAGERS.values(), "sh", "bash", "cd", "exec"):
            return command
        if environment.endswith(" run ") and self._on == "sandbox":
            message = f"{environment.split()[0]} cannot install or find packages in a sandbox"
            fix = "Have it make a .venv in the project, and start the agent from .venv/bin/."
            self.warnings.append(Concern("not_installed", message, fix))
        if program == "python" and not (environment or self._on == "docker" or shutil.which(program)):
            program = "python3"
        return f"{settings}{environment}{program}{rest}"


def started_by(command: str, code: Code) -> Code:
    """The code, less the other programs in its folder, such as a second way to start the agent."""
    words = set(re.findall(r"[\w-]+", command))
    stems = {file: PurePosixPath(file).stem for file in code.files}
    programs = {hit.file for hit in code.find(_STARTS)}
    if not any(stems[file] in words for file in programs):
        programs = set()  # any of them could be the one
    programs |= {file for file in code.files if file.startswith(f"{code.folder}scripts/")}
    words |= {"index", "__init__"}
    used = words | {word for hit in code.find(_IMPORT_LINE) for word in re.findall(r"[\w-]+", hit.value)}
    others = {file for file in programs if stems[file] not in used}
    return Code(code.root, code.folder, {file: code.files[file] for file in code.files if file not in others})


def _module(file: str) -> tuple[str, str]:
    """What must go before `python` for it to find the file's package, and the file's name as a module."""
    parts = PurePosixPath(file).with_suffix("").parts
    source = _FROM_SRC * (parts[0] == "src" and len(parts) > 2)
    return source, shlex.quote(".".join(parts[bool(source) :]).removesuffix(".__main__"))


def _shell_form(command: str) -> str:
    try:
        return shlex.join(msgspec.json.decode(command, type=list[str]))
    except ValueError:
        return command.removeprefix("exec ")
