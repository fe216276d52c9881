"""Works out from a project's files how its agent is run, and keeps the evidence for each guess."""

import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from ancha.authoring.detect_code import MANIFESTS, Code, Concern, Guess, Language, language_of
from ancha.authoring.detect_input import InputFinder
from ancha.authoring.detect_start import Starter, started_by
from ancha.authoring.detect_variables import GITHUB_APP, Variables
from ancha.authoring.detect_vendors import HOSTED, Vendors
from ancha.spec.files import AgentConfig, Input, Target
from ancha.spec.model import Test
from ancha.twins.registry import tool_keys

_PROVIDERS: dict[Literal["anthropic", "openai", "openrouter"], str] = {
    "anthropic": r".*anthropic.*|claude-(agent|code)-sdk",
    "openai": r".*openai.*",
    "openrouter": r".*openrouter.*",
}
_UNRELAYED = r"google[.-](genai|generativeai)|@google/gen.*|.*(vertex|bedrock|mistral|groq|cohere|ollama).*"
_APP_PACKAGES = r"probot|@octokit/(auth-)?app"
_APP_SIGNS = r"GithubIntegration|AppAuth|GITHUB_APP_ID|\bappId\b[^;]{0,200}\bprivateKey\b"
_OF_AN_AGENT = r"(?i)slack|octokit|pygithub|pagerduty|datadog|anthropic|openai|langchain|ANCHA_[A-Z]"


class Given(Struct, kw_only=True):
    """What the user has said, and so is not guessed."""

    run: str | None = None
    input: Input | None = None
    tools: Sequence[str] = ()
    on: Target | None = None
    variables: Sequence[str] = ()  # that have been given a value
    passed: Sequence[str] = ()  # variables that are passed through
    tests: Sequence[Test] = ()  # that exist already, and whose worlds may lack a tool


class Detection(Struct, kw_only=True):
    agent: AgentConfig = field(default_factory=AgentConfig)
    language: Language | None = None
    tools: list[str] = []  # that it uses, and that have a twin
    is_github_app: bool = False
    on: Target = "local"
    escapes: list[str] = []  # how it could reach a real vendor if it were not sealed
    guesses: list[Guess] = []
    warnings: list[Concern] = []


def detect(root: Path, given: Given) -> Detection:
    found, whole = Detection(), Code.read(root)
    code = _agents_code(whole, found)
    found.warnings += code.broken_manifests()
    variables = Variables(code)
    whole.packages |= code.packages
    # Vendors are looked for everywhere, since the agent may use a sibling package of its workspace.
    vendors = Vendors(whole, {*variables.own, *(guess.value[1:] for guess in variables.synonyms())})
    _choose_tools(found, vendors, given)
    _choose_target(found, vendors, given)
    found.agent.name = _name(code)
    _choose_start(found, code, given)
    variables = Variables(code := started_by(found.agent.run or "", code))
    _choose_input(found, code, variables, given)
    _choose_variables(found, code, variables, given)
    found.warnings += variables.warnings
    return found


def _agents_code(whole: Code, found: Detection) -> Code:
    """Of the folders that have a manifest, the one whose own source looks most like an agent's."""
    homes: dict[tuple[str, Language], str] = {}

    def home(folder: str, language: Language) -> str:
        if (folder, language) not in homes:
            is_home = not folder or _manifest(whole.root / folder, language)
            homes[folder, language] = folder if is_home else home(re.sub(r"[^/]*/$", "", folder), language)
        return homes[folder, language]

    signs: Counter[tuple[str, Language]] = Counter()
    for file in whole.files:
        if language := language_of(file):
            weight = 1000 if whole.first(_OF_AN_AGENT, [file]) else 1
            signs[home(re.sub(r"[^/]*$", "", file), language), language] += weight
    for language in MANIFESTS:
        signs["", language] += 2 * bool(_manifest(whole.root, language))
    if not +signs:
        return whole.part("", "python")
    (folder, language), _ = signs.most_common(1)[0]
    code, manifest = whole.part(folder, language), _manifest(whole.root / folder, language)
    is_typed = any(file.endswith("ts") for file in code.files)
    name = "Python" if language == "python" else "TypeScript" if is_typed else "JavaScript"
    found.guesses.append(Guess("language", name, folder + manifest if manifest else next(iter(code.files))))
    found.language, found.agent.cwd = language, folder.rstrip("/") or None
    return code


def _manifest(folder: Path, language: Language) -> str | None:
    return next((name for name in MANIFESTS[language] if os.path.isfile(folder / name)), None)


def _name(code: Code) -> str:
    names = (
        code.table("package.json").get("name"),
        code.table("pyproject.toml", "project").get("name"),
        code.path("").name,
    )
    return next((name for name in names if isinstance(name, str) and name.isprintable() and name), "agent")


def _choose_tools(found: Detection, vendors: Vendors, given: Given) -> None:
    twins = tool_keys()
    found.tools = list(given.tools) or [tool for tool in twins if tool in vendors.found]
    if not given.tools:
        found.guesses += [Guess("tool", tool, vendors.found[tool]) for tool in found.tools]
    for tool, evidence in vendors.found.items():
        if tool not in twins:
            message = f"the agent uses {tool} ({evidence}), which has no twin in this release"
            found.warnings.append(Concern("no_twin", message, "Test what it does without that tool."))
    if own := [tool for tool, place in vendors.own_mcp.items() if tool in twins and HOSTED not in place]:
        message = f"the agent has its own MCP server for {', '.join(own)}"
        fix = "Unless that is the vendor's hosted one, use what `ancha mcp config` prints."
        found.warnings.append(Concern("own_mcp_server", message, fix))


def _choose_target(found: Detection, vendors: Vendors, given: Given) -> None:
    served = [tool for tool in found.tools if all(tool in test.world.seeds for test in given.tests)]
    is_seal_free = sys.platform == "linux" and given.on != "local"
    found.escapes = list(dict.fromkeys(vendors.escapes(served, given.run or "", is_seal_free)))
    if given.on:
        found.on = given.on
        if given.on == "local":
            fix = "Seal it, with `defaults: { on: sandbox }` in ancha.yaml. See `ancha docs sealing`."
            message = "unsealed, the agent may call a real vendor: {}"
            found.warnings += [Concern("real_vendor", message.format(why), fix) for why in found.escapes]
    elif found.escapes:
        found.on = "sandbox" if sys.platform == "linux" else "docker"
        found.guesses += [Guess("on", found.on, why) for why in found.escapes]
    elif found.tools and found.language:
        found.guesses.append(Guess("on", "local", "its clients have a base URL, or go by Ancha's proxy"))


def _choose_start(found: Detection, code: Code, given: Given) -> None:
    agent, starter = found.agent, found.language and Starter(code, found.language, found.on)
    start = starter.guess() if starter else None
    if starter and start and given.run in (None, start[0]):
        found.warnings += starter.warnings
    if given.run:
        agent.run, agent.cwd = given.run, None
    elif start:
        agent.run = start[0]
        found.guesses.insert(1, Guess("run", *start))
    if found.on == "docker" and starter:
        agent.container = starter.container()


def _choose_input(found: Detection, code: Code, variables: Variables, given: Given) -> None:
    agent, finder = found.agent, InputFinder(code, found.tools, variables.own)
    guess = finder.fill(agent)
    if given.input and given.input != agent.input:
        agent.input, agent.events = given.input, None
        return
    found.guesses += [guess] if found.language else []
    found.warnings += finder.warnings
    if finder.takes_argument and agent.run and not given.run:
        agent.run += ' "$ANCHA_TASK"'
        found.guesses[1] = replace(found.guesses[1], value=agent.run)


def _choose_variables(found: Detection, code: Code, variables: Variables, given: Given) -> None:
    env: dict[str, str | None] = {}
    if "github" in found.tools and (app := code.uses(_APP_PACKAGES) or code.first(_APP_SIGNS)):
        found.is_github_app = True
        found.guesses.append(Guess("github", "as an App", str(app)))
        for name in filter(re.compile(r"\w*PRIVATE_KEY_(PATH|FILE)").fullmatch, variables.own):
            message, fix = f"the agent reads its key from {name}", "Have it take GITHUB_APP_PRIVATE_KEY too."
            found.warnings += [] if name in given.variables else [Concern("key_file", message, fix)]
    accounts = [*found.tools, *[GITHUB_APP] * found.is_github_app]
    for guess in (*variables.synonyms(accounts), *variables.state()):
        env[guess.what] = guess.value
        found.guesses.append(Guess("env", f"{guess.what}={guess.value}", guess.evidence))
    providers = []
    for provider, packages in _PROVIDERS.items():
        hit = variables.own.get(f"{provider.upper()}_API_KEY") or code.first(
            rf"""api\.{provider}\.com|["']{provider}[:/]\w|{provider}\.ai"""
        )
        if evidence := code.uses(packages) or (hit and f"its key, address or model at {hit}"):
            providers.append(provider)
            env[f"{provider.upper()}_API_KEY"] = None
            found.guesses.append(Guess("provider", provider, evidence))
    # OpenRouter is often reached through another provider's SDK, so with two the choice stays open.
    found.agent.provider = providers[0] if len(providers) == 1 else None
    if found.on != "local":
        env |= {name: None for name in variables.settings(found.tools) if name not in env}
        env.pop(found.agent.http.port_env, None)
        if model := code.uses(_UNRELAYED):
            message = f"a sealed agent cannot reach its model provider ({model})"
            fix = "Give each SDK its base URL and run on local, or reach the model through OpenRouter."
            found.warnings.append(Concern("no_model", message, fix))
    if names := [name for name in variables.of_a_workspace() if name not in given.variables]:
        message = f"the agent reads {', '.join(names)}, which must name what the world has"
        found.warnings.append(
            Concern("real_names", message, "Set that in agent.env. See `ancha world show`.")
        )
    has = {*env, *given.variables, *given.passed, *names}
    if unset := [name for name in variables.needed(found.tools, found.on != "local") if name not in has]:
        message = f"the agent needs {', '.join(unset)}, which nothing sets"
        found.warnings.append(Concern("unset_variable", message, "Give each a value in agent.env."))
    found.agent.env = env
