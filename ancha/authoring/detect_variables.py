"""Which variables an agent reads, and what each should hold in a test."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import PurePosixPath

from ancha.authoring.detect_code import Code, Concern, Guess, Hit
from ancha.authoring.detect_names import counterpart
from ancha.runner.secrets import is_secret
from ancha.twins.registry import find_tool

_NAME = r"([A-Z][A-Z0-9_]{1,80})\b"
_READS = (
    rf"""(?:env|environ|Env)\w{{0,12}}(?:\.get|\.str|\.int)?[(\[]\s*["'`]{_NAME}""",
    rf"env\??\.{_NAME}",
    rf"""(?:config|secret|required?|setting|must)\w{{0,12}}\(\s*["']{_NAME}""",
    r"\b(ANCHA_[A-Z_]+)",
)
_DESTRUCTURED = r"\{([^{}]{1,2000})\}\s*=\s*process\.env"
_SCHEMA_KEY = rf"(?m)^[ \t]*{_NAME}: (?:z\.|str\(|Joi\.)"
_SETTINGS = r"(?m)^class \w+\(.*BaseSettings.*\n((?:[ \t].*\n|\n)*)"
_ENV_FILES = (".env.example", ".env.sample", ".env.template", "env.example", ".env")

GITHUB_APP = "github app"  # a world has these variables only where its seed says `app: true`
# Each variable of ours, its tool, and the other names that it goes by. The first that fits wins.
_TOKEN = r"\w*(TOKEN|KEY|PAT)"
_URL = r"_(API_(BASE(_URL)?|HOST|URL)|BASE_URL)"
_SYNONYMS = {
    "SLACK_APP_TOKEN": ("slack", r"(\w*SLACK\w*_)?(APP(_LEVEL)?|XAPP|SOCKET(_MODE)?)_TOKEN"),
    "SLACK_SIGNING_SECRET": ("slack", r"(\w*SLACK\w*_)?SIGNING_(SECRET|KEY)|SLACK_SECRET"),
    "SLACK_BOT_TOKEN": ("slack", rf"\w*SLACK(?!_VERIFICATION|_REFRESH){_TOKEN}|BOT_(USER_)?(OAUTH_)?TOKEN"),
    "SLACK_API_URL": ("slack", rf"\w*SLACK{_URL}"),
    "GITHUB_WEBHOOK_SECRET": ("github", r"(\w*(GITHUB|GH)\w*_)?WEBHOOK_SECRET"),
    "GITHUB_APP_ID": (GITHUB_APP, r"((GITHUB|GH)_)?APP_ID"),
    "GITHUB_APP_PRIVATE_KEY": (GITHUB_APP, r"((GITHUB|GH)_)?(APP_)?PRIVATE_KEY"),
    "GITHUB_APP_INSTALLATION_ID": (GITHUB_APP, r"((GITHUB|GH)_)?(APP_)?INSTALLATION_ID"),
    "GITHUB_TOKEN": ("github", rf"(\w+_)?(GITHUB|GH)_(?!\w*PRIVATE){_TOKEN}"),
    "GITHUB_API_URL": ("github", rf"(\w+_)?(GITHUB|GH){_URL}"),
    "DD_APP_KEY": ("datadog", r"(\w+_)?(DATADOG|DD)_APP(LICATION)?_KEY"),
    "DD_API_KEY": ("datadog", rf"(\w+_)?(DATADOG|DD)_{_TOKEN}"),
    "DATADOG_API_URL": ("datadog", rf"(\w+_)?(DATADOG|DD)({_URL}|_HOST)"),
    "PAGERDUTY_WEBHOOK_SECRET": ("pagerduty", r"(\w+_)?(PAGERDUTY|PD)_(WEBHOOK|SIGNING)_SECRET"),
    "PAGERDUTY_ROUTING_KEY": ("pagerduty", r"(\w+_)?(PAGERDUTY|PD)_\w*(ROUTING|INTEGRATION|SERVICE)_KEY"),
    "PAGERDUTY_API_KEY": ("pagerduty", rf"(\w+_)?(PAGERDUTY|PD)_{_TOKEN}"),
    "PAGERDUTY_API_URL": ("pagerduty", rf"(\w+_)?(PAGERDUTY|PD){_URL}"),
}
# A name that says nothing still shows in what is done with it, or in how its example begins.
_USES = {
    "SLACK_BOT_TOKEN": r"(?:WebClient|App)\(\s*(?:token=|\{\s*token: )?$",
    "SLACK_APP_TOKEN": r"(?:SocketModeHandler\(\w+, (?:app_token=)?|appToken: )$",
    "SLACK_SIGNING_SECRET": r"(?:signing_secret=|signingSecret: )$",
    "GITHUB_TOKEN": r"(?:Github\(|Auth\.Token\(|Octokit\(\{\s*auth: )$",
}
_BEGINNINGS = {"xoxb-": "SLACK_BOT_TOKEN", "xapp-": "SLACK_APP_TOKEN", "ghp_": "GITHUB_TOKEN"}

_PLACE = re.compile(
    r"(\w+_)?(DATA|STATE|STORE|STORAGE|DB|DATABASE|SQLITE|CACHE|MEMORY|SESSIONS?|CHECKPOINTS?|HISTORY)"
    r"(_\w+)?_(DIR|DIRECTORY|FOLDER|PATH|FILE|URL|URI)"
)
_DEFAULT = re.compile(
    r"""["'`\]]*\s*(?:,|\|\||\?\?|\) or|=|: \w+ =)\s*(?:default=|Path\()?["'`]([^"'`\n]+)"""
)
_WRITES = (
    r"""open\([^\n]{1,120}["'][wa]b?\+?["']|\.write_(?:text|bytes)\(|(?:write|append)File|sqlite|shelve\."""
    r"|makedirs|mkdir|TinyDB|lowdb|SqliteSaver"
)
_FIXED_FILE = (
    r"""(?:sqlite3\.connect|shelve\.open|TinyDB|new (?:\w+\.)?Database\w*|(?:write|append)File(?:Sync)?)"""
    r"""\(\s*["'`]([\w./-]+)["'`]|open\(\s*["']([\w./-]+\.(?:json|db|pkl|txt))["'], ["'][wa]"""
)
_FIXED_NAME = (
    r"""(?i)(?:state|store|db|memory|history|base)_?(?:dir|path|file)(?:: \w+)? = (?:Path\()?["']([\w./-]+)"""
)
_SERVERS = r"(io)?redis|psycopg.*|asyncpg|pg|pymongo|mongo(db|ose)|mysql2?|@?supabase.*"
_OF_A_WORKSPACE = re.compile(
    r"(\w+_)?(CHANNEL|REPO|REPOSITORY)(_ID|_NAME|_OWNER)?|(GITHUB|GH)_(OWNER|ORG)"
    r"|(SLACK|PAGERDUTY|PD)_\w*(USER|TEAM|SERVICE|SCHEDULE|POLICY)_ID"
)
_GIVEN = re.compile(r"HOME|PATH|PORT|ANCHA_\w*|GH_TOKEN|GITHUB_(GRAPHQL|SERVER)_URL|PAGERDUTY_EVENTS_URL")
_OF_THE_SYSTEM = re.compile(
    r"HOME|PATH|PORT|PWD|USER|LANG|TZ|CI|TMPDIR|ANCHA_\w*|\w*_PROXY|\w*(BASE_URL|API_BASE|WEBHOOK\w*)"
)


def variables_of(code: Code) -> dict[str, Hit]:
    """Each variable that the source reads, and the first place where it does."""
    found: dict[str, Hit] = {}
    for hit in (hit for pattern in (*_READS, _SCHEMA_KEY) for hit in code.find(pattern)):
        found.setdefault(hit.value, hit)
    for hit in code.imports.get("probot", [])[:1]:  # which reads these itself
        found |= dict.fromkeys(("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET", "PORT"), hit)
    for hit in code.find(_DESTRUCTURED):
        for name in re.compile(_NAME).finditer(hit.match.string, *hit.match.span(1)):
            found.setdefault(name[1], Hit(hit.file, name))
    for hit in code.find(_SETTINGS):  # pydantic reads each field from the variable of its name
        prefix = re.search(r"""env_prefix ?= ?["'](\w+)""", hit.value)
        for name in re.compile(r"(?m)^[ \t]+(\w+)(?=: )").finditer(hit.match.string, *hit.match.span(1)):
            found.setdefault(((prefix[1] if prefix else "") + name[1]).upper(), Hit(hit.file, name))
    return found


class Variables:
    """`own` are those that the agent reads. `warnings` grows as the others are called."""

    def __init__(self, code: Code) -> None:
        self._code, self.own = code, variables_of(code)
        self.warnings: list[Concern] = []
        self._examples = {
            name: (file, value)
            for file in reversed(_ENV_FILES)
            for name, value in re.findall(
                rf"""(?m)^(?:export )?{_NAME} ?= ?["']?([^\s"']*)""", code.text(file)
            )
        }

    def synonyms(self, tools: Collection[str] | None = None) -> Iterator[Guess]:
        """Its names for variables of ours. With no `tools`, only the names that say whose they are."""
        for name in dict.fromkeys([*self.own, *self._examples]):
            ours = name not in (*_SYNONYMS, "GH_TOKEN") and self._meaning(name, tools is not None)
            if not (ours and (tools is None or _SYNONYMS[ours][0] in tools)):
                ours = counterpart(name, [tool for tool in tools or () if tool != GITHUB_APP])
            if ours:
                yield Guess(name, f"${ours}", self._evidence(name))

    def _meaning(self, name: str, vaguely: bool) -> str | None:
        if not (vaguely or re.search("SLACK|GITHUB|DATADOG|PAGERDUTY|^GH_", name)):
            return None
        example = self._examples.get(name, ("", ""))[1]
        before = hit.preceding() if (hit := self.own.get(name)) else ""
        before = re.sub(r"(os\.(get)?|process\.)$", "", before)
        meanings = (
            *(ours for start, ours in _BEGINNINGS.items() if example.startswith(start)),
            *(ours for ours, pattern in _USES.items() if re.search(pattern, before)),
            *(ours for ours, (_, pattern) in _SYNONYMS.items() if re.fullmatch(pattern, name)),
        )
        return next(iter(meanings), None)

    def state(self) -> Iterator[Guess]:
        """Where it keeps what it remembers. One attempt must not find another's."""
        code, warnings = self._code, self.warnings
        writes, moved = code.first(_WRITES), set()
        for name, hit in self.own.items():
            if not (kind := _PLACE.fullmatch(name)) or name.startswith("ANCHA_"):
                continue
            given = _DEFAULT.match(hit.following())
            default = given[1] if given else self._examples.get(name, ("", ""))[1]
            scheme = re.match(r"sqlite[\w+]*:///|file:", default)
            if not scheme and (kind[4] in ("URL", "URI") or not writes):
                continue
            if kind[2] == "DATA" and default and code.has(default) and not code.first(_WRITES, [hit.file]):
                fix = f"If it writes there, add `{name}: $ANCHA_STATE_DIR` to agent.env."
                warnings.append(Concern("shared_state", f"the agent may keep state in {name} ({hit})", fix))
                continue  # it may be what the agent knows, and not what it remembers
            path = PurePosixPath(default)
            is_file = scheme or kind[4] == "FILE" or path.suffix or (kind[4] == "PATH" and not default)
            file = f"/{path.name if path.suffix else 'state'}" if is_file else ""
            moved.add(default)
            yield Guess(name, f"{scheme[0] if scheme else ''}$ANCHA_STATE_DIR{file}", f"its state, at {hit}")
        writers = [file for file in code.files if code.first(_WRITES, [file])]
        written = chain(code.find(_FIXED_FILE), code.find(_FIXED_NAME, writers))
        if fixed := next((h for h in written if h.value not in moved and not h.value.endswith(".log")), None):
            message = f"the agent writes {fixed.value} at {fixed}, where the next attempt would find it"
            warnings.append(Concern("shared_state", message, "Have it keep that under $ANCHA_STATE_DIR."))
        if not (moved or "ANCHA_STATE_DIR" in self.own) and (server := code.uses(_SERVERS)):
            message = (
                f"the agent may keep state in a server ({server}), which attempts share and a seal hides"
            )
            warnings.append(Concern("shared_state", message, "Under test, have it use $ANCHA_STATE_DIR."))

    def settings(self, tools: Collection[str]) -> list[str]:
        """What is set here and a sealed agent would miss, less keys, which are the user's to pass on."""
        names = [name for name in self._not_ours(tools) if name in self._examples or name in os.environ]
        return [name for name in names if not (is_secret(name) or _OF_THE_SYSTEM.fullmatch(name))]

    def needed(self, tools: Collection[str], is_sealed: bool) -> list[str]:
        """Those without which Python raises, and that neither a world nor this machine gives."""
        insisted = {hit.value for hit in self._code.find(rf"""environ\[["']{_NAME}["']\](?! ?=[^=])""")}
        insisted -= set() if is_sealed else {*os.environ, *self._examples}
        return [name for name in self._not_ours(tools) if name in insisted and not _GIVEN.fullmatch(name)]

    def _not_ours(self, tools: Collection[str]) -> list[str]:
        ours = {*_SYNONYMS, *(name for tool in tools for name in find_tool(tool).variables)}
        return [name for name in self.own if name not in ours]

    def of_a_workspace(self) -> list[str]:
        return list(filter(_OF_A_WORKSPACE.fullmatch, self.own))

    def _evidence(self, name: str) -> str:
        if name in self.own:
            return f"it reads that at {self.own[name]}"
        return f"it is in {self._code.folder}{self._examples[name][0]}"
