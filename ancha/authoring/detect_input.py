"""Guesses how work reaches an agent."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from ancha.authoring.detect_code import Code, Concern, Guess, Hit
from ancha.spec.files import AgentConfig

_SOCKET = r"SocketMode(?:Handler|Client|Receiver)\(|socketMode:(?!\s*false)|SocketModeHandler\b"
_BOLT = r"slack-bolt|@slack/(?:bolt|events-api)|slackeventsapi"
_BOLT_PATH = r"""(?:endpoints:\s*(?:\[|\{\s*\w+:)?|\.start\([^\n]{0,80}\bpath=)\s*["'](/[\w/.-]*)"""
_MOST_ROUTES = 1_000
_HOOK_PATH = r"""[pP]ath ?[:=] ?["'](/[\w/.-]*)"""
_ROUTE = r"""\.(post|get|route|all|api_route|add_post|add_get)\(\s*["'`](/[\w/.-]*)["'`]"""
_BARE_ROUTE = r"""\b(?:url|path|pathname)\s*===?\s*["'](/[\w/.-]*)"""
_PREFIX = r"""(?:APIRouter|Blueprint)\([^\n]{0,80}prefix=["'](/[\w/.-]*)"""
_MOUNT = (
    r"""\.(?:use|route)\(\s*["'](/[\w/.-]*)["'],(?:[^\n]{0,80},)? *\w+\s*\)"""
    r"""|\.register\(\s*\w+, *\{\s*prefix: *["'](/[\w/.-]*)"""
    r"""|(?:include_router|register_blueprint)\([^\n]{0,80}prefix=["'](/[\w/.-]*)"""
)
_LISTENS = r"\.listen\(|\bserve\(|\.route\("
_ROUTER = r"(\w+)(?:: [\w.]+)? = (?:new )?(?:\w+\.)?(?:Router|Hono)\b"
_NEST_ROUTE = r"""@(Post|Get)\(\s*(?:["']([\w/.-]*)["'])?\s*\)"""
_NEST_PREFIX = r"""@Controller\(\s*["']([\w/.-]*)"""
_NEST_GLOBAL = r"""\.setGlobalPrefix\(\s*["']([\w/.-]*)"""
_ROUTE_FILE = r"/app(/api/.+)/route\.\w+$|(?:^|/pages)(/api/.+)\.[cm]?[jt]s$"  # Next.js and Vercel
_CHAT = ("chat", "messages?", "ask", "invoke", "agent", "task", "query", "run")
_READY = re.compile(r"/(health|healthz|ready|readyz|ping|ok)$")
_HOOK = re.compile(r"hook|event")
# What shows that the agent takes a vendor's webhooks, where that is not `<tool>-signature`.
_SIGNATURES = {
    "slack": "x-slack-signature|url_verification",
    "github": "x-hub-signature|x-github-event",
    "stripe": r"stripe.signature|construct_?event",
    "shopify": "x-shopify-hmac",
    "paypal": "paypal-transmission",
    **dict.fromkeys(("resend", "clerk"), "svix"),
}
_FIXED_PORT = (
    r"\.(?:listen|start)\(\s*(\d{4,5})\b|\.(?:start|run|run_app)\([^\n]{0,80}\bport\s*=\s*(\d{4,5})\b"
)
_ARGUMENT = r"sys\.argv\[1[]:]|process\.argv(?:\[2]|\.slice\(2\))|add_argument\(\s*[\"']\w"


class InputFinder:
    def __init__(self, code: Code, tools: Sequence[str], variables: dict[str, Hit]) -> None:
        self._code, self._tools, self._variables = code, tools, variables
        self.warnings: list[Concern] = []
        self.takes_argument = False
        self._mounts, self._prefix = list(code.find(_MOUNT)), cache(self._find_prefix)
        self._routers = {(hit.file, hit.value) for hit in code.find(_ROUTER)}
        self._nest_global = code.first(_NEST_GLOBAL)

    def fill(self, agent: AgentConfig) -> Guess:
        """Sets the agent's `input`, and its `events` or `http`."""
        code, variables = self._code, self._variables
        if hit := variables.get("ANCHA_EVENT_JSON"):
            agent.input = "per_event"
            return Guess("input", "per_event", f"it reads ANCHA_EVENT_JSON at {hit}")
        if hit := variables.get("ANCHA_EVENTS_URL"):
            agent.input, agent.events = "events", "pull"
            return Guess("input", "events, pulled", f"it reads ANCHA_EVENTS_URL at {hit}")
        if hit := code.first(_SOCKET):
            agent.input, agent.events = "events", "socket"
            return Guess("input", "events, by Socket Mode", f"Socket Mode at {hit}")
        if hit := variables.get("ANCHA_TASK"):
            return Guess("input", "command", f"it reads ANCHA_TASK at {hit}")
        if hooks := dict(self._webhooks()):
            agent.input, agent.events = "events", {tool: path for tool, (path, _) in hooks.items()}
            self._find_port(agent)
            paths, evidence = (", ".join(column) for column in zip(*hooks.values(), strict=True))
            return Guess("input", f"events, at {paths}", evidence)
        routes = sorted(self._routes("post"), key=lambda route: len(route[0]))
        if chat := next((one for word in _CHAT for one in routes if re.search(rf"\b{word}\b", one[0])), None):
            agent.input, agent.http.task_path = "http", chat[0]
            agent.http.ready_path = next((p for p, _ in self._routes("get") if _READY.search(p)), None)
            self._find_port(agent)
            if not (code.first(r"\bmessage\b") and code.first(r"\breply\b")):
                message = f"{chat[0]} may not take or give the JSON that Ancha uses"
                fix = 'Have it read {"conversation_id", "message"}, and answer {"reply": "..."} to speak.'
                self.warnings.append(Concern("chat_format", message, fix))
            return Guess("input", f"http, at {chat[0]}", f"the route at {chat[1]}")
        if hit := code.first(_ARGUMENT):
            self.takes_argument = True
            return Guess("input", "command", f"it takes an argument at {hit}, so it gets the task as one")
        return Guess("input", "command", "no sign of events or of a server; its task is in ANCHA_TASK")

    def _webhooks(self) -> Iterator[tuple[str, tuple[str, str]]]:
        code, routes = self._code, list(self._routes("post"))
        hooks = [route for route in routes if _HOOK.search(route[0])]
        middleware = code.first(r"createNodeMiddleware\(")
        usual = {
            "slack": (code.uses(_BOLT), "/slack/events"),
            "github": (
                code.uses("probot") or (middleware and f"Octokit at {middleware}"),
                "/api/github/webhooks",
            ),
        }
        for tool in self._tools:
            library, path = usual.get(tool, (None, ""))
            named = sorted((r for r in routes if tool in r[0]), key=lambda route: not _HOOK.search(route[0]))
            named = [route for route in named if not re.search("auth|install|command|interact", route[0])]
            verifies = library or code.first("(?i)" + _SIGNATURES.get(tool, f"{tool}.signature"))
            unnamed = [route for route in hooks if not any(other in route[0] for other in self._tools)]
            if tool == "slack" and library and (hit := code.first(_BOLT_PATH)):
                yield tool, (hit.value, f"Bolt's path at {hit}")
            elif tool == "github" and middleware and (hit := code.first(_HOOK_PATH, [middleware.file])):
                yield tool, (hit.value, f"the path at {hit}")
            elif mine := named or (unnamed if verifies else []):
                yield tool, (mine[0][0], f"the route at {mine[0][1]}")
            elif library:
                yield tool, (path, f"the usual path of {library}")

    def _routes(self, verb: str) -> Iterator[tuple[str, str]]:
        code = self._code
        for hit in islice(code.find(_ROUTE), _MOST_ROUTES):
            how, path = hit.match.groups()
            rest = hit.following().partition("\n")[0]
            how = ("post" if "POST" in rest else "get") if how.endswith("route") else how
            # A route has a decorator or a handler. A call of somebody else's API has neither.
            owner = re.search(r"@\w+$|(app|[rR]outer|server|fastify)$", hit.preceding())
            name = re.split(r"\W", hit.preceding())[-1]
            is_router = (hit.file, name) in self._routers
            if (owner or is_router) and how.endswith((verb, "all")):
                is_top = name.endswith("app") and (not is_router or code.first(_LISTENS, [hit.file]))
                yield (("" if is_top else self._prefix(hit.file, name)) + path).rstrip("/") or "/", str(hit)
        for hit in islice(code.find(_NEST_ROUTE), _MOST_ROUTES):
            if hit.match[1].lower() == verb:
                parts = (self._nest_global, code.first(_NEST_PREFIX, [hit.file]))
                path = "/".join([*(part.match[1] for part in parts if part), hit.match[2] or ""])
                yield "/" + "/".join(filter(None, path.split("/"))), str(hit)
        yield from ((hit.value, str(hit)) for hit in islice(code.find(_BARE_ROUTE), _MOST_ROUTES))
        for file in code.files:
            found = re.search(_ROUTE_FILE, "/" + file.removeprefix(code.folder))
            if found and re.search(rf"export (default|[\w ]+ {verb.upper()}\b)", code.files[file]):
                yield (found[1] or found[2]).removesuffix("/index"), file

    def _find_prefix(self, file: str, router: str) -> str:
        """Where a router is mounted: by itself, and by the line that names it, its file, or the only one."""
        mounts = self._mounts
        stem = re.sub(r"\.\w+$|[\W_]", "", file.rpartition("/")[2]).lower()
        named = [hit for hit in mounts if stem[3:] and stem in hit.match[0].lower().replace("_", "")]
        named += [hit for hit in mounts if router in re.findall(r"\w+", hit.match[0])[-1:]]
        only = [hit for hit in mounts if len(mounts) == 1 and re.search("(?i)route|blueprint", hit.match[0])]
        parts = (*(named or only)[:1], self._code.first(_PREFIX, [file]))
        return "".join(hit.value.rstrip("/") for hit in parts if hit)

    def _find_port(self, agent: AgentConfig) -> None:
        if "PORT" in self._variables or re.search(r"\bPORT\b|gunicorn", agent.run or ""):
            return
        own = re.compile(r"(APP|HTTP|SERVER|BOT|WEB|API|SLACK|LISTEN)\w*_PORT")
        if name := next(filter(own.fullmatch, self._variables), None):
            agent.http.port_env = name
        elif hit := self._code.first(_FIXED_PORT + r"|\bapp\.(?:start|run)\(\)"):
            message = f"the agent listens on a fixed port at {hit}"
            self.warnings.append(Concern("fixed_port", message, "Have it listen on $PORT."))
