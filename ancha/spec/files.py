"""The shapes of the four kinds of file: scene, world, test and `ancha.yaml`."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field

from ancha.spec.shapes import Duration, Objection, Shape, Slug, Text, about, later, spelled
from ancha.spec.times import DAY, MINUTE, SECOND

Attempts = Annotated[int, Meta(ge=1, le=1_000_000)]
Mebibytes = Annotated[int, Meta(ge=1, le=10**9)]
Rate = Annotated[float, Meta(ge=0, le=1)]
Variable = Annotated[str, spelled(r"^[A-Za-z_][A-Za-z0-9_]*$", "a variable's name, without its value")]
Input = Literal["command", "per_event", "events", "http"]
Target = Literal["local", "sandbox", "docker", "cloud"]

Tools = Annotated[Any, later("tools"), about("The tools in the world, by key.")]
Seeds = Annotated[Any, later("seed"), about("Starting data, one key per tool.")]
Checks = Annotated[Any, later("checks"), about("The conditions that decide the verdict.")]
Required = Annotated[Any, later("pass"), about("Ids of the checks that must pass. Default: all.")]
StartTime = Annotated[
    Any, later("start_time"), about("When the clock starts: ISO 8601 with a zone, or `now`.")
]
TimeScale = Annotated[float, Meta(gt=0, le=100_000), about("Simulated seconds per real second of a turn.")]
Task = Annotated[
    str, Meta(max_length=100_000), about("What the agent is asked to do. It arrives in ANCHA_TASK.")
]

DEFAULT_TIMEOUT = 300 * SECOND
People = Annotated[Any, later("people"), about("People who answer the agent through the tools.")]
WorldRules = Annotated[Any, later("rules"), about("What the world does by itself.")]
PeopleModel = Annotated[Text | None, about("Who plays the people: builtin, none, or a litellm model.")]
Until = Annotated[
    Any, later("predicate"), about("Ends the attempt, once the replies that are owed have run.")
]


class Start(Shape, kw_only=True):
    """What starts an attempt."""

    message: Annotated[
        Any,
        later("opening"),
        about("What somebody says first. The agent gets it unmentioned, if it is in that place."),
    ] = None
    task: Task = ""


class SceneFile(Shape, kw_only=True):
    """A test with its world inline."""

    aliases: ClassVar[Mapping[str, str]] = {"tools": "twins", "world_rules": "rules"}

    id: Annotated[Slug, about("Names it in commands and results.")]
    title: Annotated[Text, about("For people to read.")]
    twins: Tools
    world: Annotated[Literal["living", "static"], about("A static world has no rules.")] = "living"
    start_time: StartTime
    time_scale: TimeScale = 1.0
    timeout: Annotated[Duration, about("The limit on an attempt, simulated and real.")] = DEFAULT_TIMEOUT
    task: Task = ""
    start: Annotated[Start, about("What starts an attempt.")] = field(default_factory=Start)
    until: Until = None
    seed: Seeds
    people: People = None
    people_model: PeopleModel = None
    rules: WorldRules = None
    checks: Checks
    required: Required = field(default=None, name="pass")

    def review(self) -> Iterator[Objection]:
        if self.world == "static" and self.rules and self.rules.value:
            yield Objection(self, "world", "is static, but has rules", "Use `world: living`, or remove them.")


class WorldFile(Shape, kw_only=True):
    """Tools, their starting data, people and rules, for tests to share."""

    aliases: ClassVar[Mapping[str, str]] = {"twins": "tools", "world_rules": "rules"}

    version: Annotated[Literal[2], about("The format's version.")] = 2
    id: Annotated[Slug | None, about("By default, the file's name.")] = None
    title: Annotated[str, about("For people to read.")] = ""
    tools: Tools
    static: Annotated[bool, about("It has no rules, and its monitors and escalations stand still.")] = False
    start_time: Annotated[
        StartTime, about("ISO 8601 with a zone, or `now`. Default: 2026-01-05T14:00:00Z.")
    ] = None
    time_scale: TimeScale = 1.0
    seed: Seeds = None
    people: People = None
    people_model: PeopleModel = None
    rules: WorldRules = None


class TestFile(Shape, kw_only=True):
    """What starts an attempt in a world, and the checks on what the agent does."""

    aliases: ClassVar[Mapping[str, str]] = {"world_rules": "rules"}

    version: Annotated[Literal[2], about("The format's version.")] = 2
    id: Annotated[Slug, about("Names it in commands and results.")]
    title: Annotated[str, about("For people to read.")] = ""
    world: Annotated[Any, later("world"), about("The id of a file in ancha/worlds, or a world.")]
    seed: Annotated[Any, later("seed_overrides"), about("Added to the world's. The same ref overrides.")] = (
        None
    )
    people: Annotated[
        Any, later("people_overrides"), about("Added to the world's. The same ref overrides.")
    ] = None
    rules: Annotated[WorldRules, about("Added to the world's.")] = None
    start: Annotated[Start, about("What starts an attempt.")] = field(default_factory=Start)
    until: Until = None
    attempts: Annotated[Attempts | None, about("Default: `defaults.attempts`.")] = None
    deadline: Annotated[Duration, about("The limit on simulated time, inclusive.")] = 30 * DAY
    timeout: Annotated[Duration, about("The limit on real time, less start-up and people's models.")] = (
        DEFAULT_TIMEOUT
    )
    checks: Checks
    required: Required = field(default=None, name="pass")


class HttpAgent(Shape, kw_only=True):
    port_env: Annotated[Variable, about("The variable that tells it its port.")] = "PORT"
    task_path: Annotated[str, about("Where work is POSTed.")] = "/"
    ready_path: Annotated[str | None, about("Answers once it is ready. Default: the open port.")] = None


class Container(Shape, kw_only=True):
    """What the agent runs in, under `--on docker`."""

    image: Annotated[
        str, spelled(r"^\w[\w./:@-]*$", "an image's name, such as node:24-slim"), about("The base image.")
    ]
    prepare: Annotated[str | None, about("A command that installs dependencies from the lock files.")] = None


class Limits(Shape, kw_only=True):
    """What one attempt's agent may take. Past any of these it is stopped."""

    processes: Annotated[int, Meta(ge=1, le=10**6), about("Its processes at one time.")] = 256
    memory_mb: Annotated[Mebibytes, about("The memory of all of them, in MiB.")] = 4096
    disk_mb: Annotated[Mebibytes, about("Its state, its uploads and, in a sandbox, all that it writes.")] = (
        2048
    )
    log_mb: Annotated[Mebibytes, about("The attempt's events.jsonl, in MiB.")] = 256
    overtime: Annotated[Duration, about("Real time past `timeout`, which leaves out waits and people.")] = (
        60 * MINUTE
    )


class AgentConfig(Shape, kw_only=True):
    """How to start the agent under test."""

    name: Annotated[str | None, about("A name for the record.")] = None
    run: Annotated[Text | None, about("A shell command line.")] = None
    cwd: Annotated[str | None, about("Where `run` starts, from the folder of this file.")] = None
    input: Annotated[Input, about("How work reaches it.")] = "command"
    env: Annotated[
        tuple[Variable, ...] | dict[str, str | None],
        about("Names to pass through, or a mapping in which an empty value passes through."),
    ] = ()
    without: Annotated[
        tuple[Variable, ...], about("Variables that its code names, and that it can do without when sealed.")
    ] = ()
    events: Annotated[
        Literal["pull", "socket"] | dict[str, str] | None,
        about("For `input: events`. Default: pushed to `/<tool>/events`; a mapping gives other paths."),
    ] = None
    http: Annotated[HttpAgent, about("For `input: http`.")] = field(default_factory=HttpAgent)
    container: Annotated[Container | None, about("For `--on docker`.")] = None
    provider: Annotated[
        Literal["anthropic", "openai", "openrouter", "none"] | None,
        about("The only model provider that a sealed agent may reach. Default: all three."),
    ] = None
    sees: Annotated[tuple[Text, ...], about("More paths that it may read under `--on sandbox`.")] = ()
    offline: Annotated[tuple[Text, ...], about("Hosts that it is kept from, and can do without.")] = ()
    reaches: Annotated[
        tuple[Text, ...], about("Vendors' real hosts, outside the world, that it may call on `local`.")
    ] = ()
    proxy: Annotated[bool, about("Whether, on `local`, vendors' hosts lead to the twins.")] = True
    clock: Annotated[Literal["real", "world"], about("The time that its own clock reads.")] = "real"
    limits: Annotated[Limits, about("How much of the machine it may take.")] = field(default_factory=Limits)

    def review(self) -> Iterator[Objection]:
        for name in self.env:
            if not (name.isascii() and name.isidentifier()):
                yield Objection(self, "env", f"`{name}` cannot name a variable", "Use letters, digits and _.")


class Defaults(Shape, kw_only=True):
    attempts: Annotated[Attempts, about("Attempts at each test.")] = 1
    min_pass_rate: Annotated[Rate, about("The share of each test's attempts that must pass.")] = 1.0
    people_model: PeopleModel = None
    idle_ms: Annotated[
        int, Meta(ge=1), about("The shortest silence after which an `events` agent is idle.")
    ] = 1500
    on: Annotated[Target, about("Where the agent runs, unless `--on` says.")] = "local"


class ConfigFile(Shape, kw_only=True):
    """A project's `ancha.yaml`."""

    version: Annotated[Literal[2], about("The format's version.")]
    agent: Annotated[AgentConfig, about("How to start the agent.")] = field(default_factory=AgentConfig)
    defaults: Annotated[Defaults, about("What options and tests may override.")] = field(
        default_factory=Defaults
    )
    scenes: Annotated[tuple[Text, ...], about("Globs of scene files.")] = ("scenes/**/scene.yaml",)
