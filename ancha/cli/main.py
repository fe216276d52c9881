"""Picks the command, and imports only what that one needs."""

import gc
import os
import sys

from ancha import __version__

# Each command's words, its module and function, and its line in the help.
_EVERYDAY = {
    "init": ("init:init", "Set a project up, with a first test"),
    "login": ("login:login", "Sign in to a shared workspace, and link this project to it"),
    "logout": ("login:logout", "Sign out of a shared workspace"),
    "link": ("login:link", "Link this project to a shared workspace"),
    "whoami": ("login:whoami", "Show this project's workspace, and whose key it uses"),
    "test new": ("drafting:new_test", "Draft a test from one sentence"),
    "test list": ("definitions:list_tests", "List the project's tests"),
    "test show": ("definitions:show_test", "Show one test"),
    "test validate": ("definitions:validate_tests", "Check tests, and report every error"),
    "test verify": ("verify:verify", "Prove that each check of a test can fail"),
    "run": ("run:run", "Run an agent against tests, and grade it"),
    "explain": ("explain:explain", "Show why attempts did not pass"),
    "compare": ("compare:compare", "Compare a run with the last good one, or a baseline"),
    "replay": ("replay:replay", "Run an attempt again, and show where it differs"),
    "explore": ("explore:explore", "Find failures that no test covers"),
    "regrade": ("regrade:regrade", "Grade a stored run with today's checks"),
    "runs": ("results:runs", "List the stored runs, or one run's attempts"),
    "attempt": ("results:attempt", "Show one attempt: checks, conversation and calls"),
    "ui": ("ui:ui", "Serve the console, to read results in a browser"),
    "open": ("ui:open_console", "Open a run or an attempt in the console"),
    "report": ("report:report", "Write a run as one HTML file"),
    "pull": ("pull:pull", "Write a test or world from the console into the repo"),
    "world up": ("world:up", "Serve a world for your own harness"),
    "world gen": ("drafting:new_world", "Draft a world from one sentence"),
    "world list": ("definitions:list_worlds", "List the project's worlds"),
    "world show": ("definitions:show_world", "Show one world"),
    "world validate": ("definitions:validate_worlds", "Check worlds, and report every error"),
    "world post": ("steering:post", "Say something as a person, in a world that is up"),
    "world advance": ("steering:advance", "Move the clock of a world that is up"),
    "world check": ("steering:check", "Run the checks of a world that is up"),
    "world env": ("steering:env", "Print the variables of a world that is up, for a shell"),
    "world down": ("steering:down", "Stop a world that is up"),
    "people calibrate": ("people:calibrate", "Measure how people keep, give and decide things"),
    "people list": ("definitions:list_people", "List a world's people"),
    "secrets set": ("secrets:set_secret", "Store a key for this project"),
    "secrets list": ("secrets:list_secrets", "List the names of the stored keys"),
    "secrets delete": ("secrets:delete_secret", "Delete a stored key"),
    "twins coverage": ("twins:coverage", "List what each twin implements"),
    "docs": ("docs:docs", "Print the manual"),
    "schema": ("files:schema", "Print the JSON Schema of a kind of file"),
    "migrate": ("migrate:migrate", "Turn scenes into worlds and tests"),
    "doctor": ("doctor:doctor", "Find what is wrong with the set-up"),
}
# These are listed by `ancha advanced --help`, and run with or without that word.
_ADVANCED = {
    "world host": ("hosting:host", "Serve one test's worlds to a test framework"),
    "vitest path": ("hosting:helper_path", "Print where the vitest helper is, for npm"),
    "serve": ("serve:serve", "Serve one workspace and console for a team"),
    "keys create": ("keys:create_key", "Make a key for the shared workspace"),
    "keys list": ("keys:list_keys", "List the shared workspace's keys"),
    "keys revoke": ("keys:revoke_key", "Stop a key from working"),
    "push": ("login:push", "Send the runs that the shared workspace lacks"),
    "sql": ("sql:sql", "Query every stored run"),
    "scene validate": ("files:validate", "Check files, and report every error"),
    "scene simulate": ("simulate:simulate", "Play a world's rules out, with no agent"),
    "scene schema": ("files:scene_schema", "Print the JSON Schema of a scene"),
    "sandbox configuration": ("starter:configuration", "Print the tools' starter data"),
    "baseline set": ("baselines:set_baseline", "Give a run a name to compare with"),
    "baseline list": ("baselines:list_baselines", "List the baselines"),
    "baseline delete": ("baselines:delete_baseline", "Forget a baseline"),
    "mcp config": ("mcp:config", "Print a client's MCP configuration"),
    "mcp stdio": ("mcp:stdio", "Bridge a tool's MCP server to standard input and output"),
    "completion": ("completion:completion", "Print a completion script for bash, zsh or fish"),
}
COMMANDS = _EVERYDAY | _ADVANCED

_HELP = ("--help", "-h", "help")


def main() -> None:
    gc.disable()  # until the command is loaded: importing makes many objects and no garbage
    try:
        code = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # as in `ancha sql ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)


def _dispatch(arguments: list[str]) -> int:
    as_json = "--json" in arguments
    words = [word for word in arguments if word != "--json"]
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    if is_advanced := words[:1] == ["advanced"]:
        words = words[1:]
    if words[:3] == ["world", "up", "--scene"] and len(words) == 4 and words[3][:1] != "-":
        return _serve_quickly(words[3], as_json)
    for name, (target, _) in COMMANDS.items():
        if words[: len(name.split())] == name.split():
            from ancha.cli.invoke import invoke

            rest = words[len(name.split()) :] + ["--json"] * as_json
            return invoke(name, target, rest)
    if words == ["--version"]:
        print(f'{{"version": "{__version__}"}}' if as_json else __version__)
        return 0
    words = [word for word in words if word not in _HELP]
    if words:
        names = [name for name in COMMANDS if name.split()[: len(words)] == words]
    else:
        names = list(_ADVANCED if is_advanced else COMMANDS)
    if not names:
        from ancha.cli.invoke import unknown_command

        return unknown_command(words, list(COMMANDS), as_json)
    if as_json:
        import json

        listed = [{"name": n, "summary": COMMANDS[n][1], "advanced": n in _ADVANCED} for n in names]
        print(json.dumps({"commands": listed}))
    elif words or is_advanced:
        _print_help({name: COMMANDS[name][1] for name in names})
    else:
        _print_help(_short_list())
        print("\nStart with `ancha init`. `ancha docs coding-agents` has the whole loop on one page.")
    return 0


def _serve_quickly(scene: str, as_json: bool) -> int:
    """Harnesses start a world for each test, and loading the parser would take a sixth of that."""
    from ancha.cli.guarding import guarded
    from ancha.cli.world_serving import serve_world

    return guarded(lambda: lambda: serve_world(scene, json=as_json), as_json)


def _short_list() -> dict[str, str]:
    """A line for each everyday command, or for the first of a group, followed by the group's others."""
    groups: dict[str, list[str]] = {}
    for name in _EVERYDAY:
        groups.setdefault(name.split()[0], []).append(name)
    lines = {}
    for first, *others in groups.values():
        also = ", ".join(name.partition(" ")[2] for name in others)
        lines[first] = _EVERYDAY[first][1] + (f" (also: {also})" if also else "")
    return lines | {"advanced": "List the other commands"}


def _print_help(lines: dict[str, str]) -> None:
    print("Ancha tests an AI agent against a simulated other side.\n")
    print("Usage: ancha COMMAND [--json] [--help]\n")
    width = max(map(len, lines)) + 2
    print("\n".join(f"  {name:<{width}}{summary}" for name, summary in lines.items()))
