"""Which vendors an agent calls, and whether an unsealed run would reach the real ones."""

import re
from collections.abc import Collection, Iterator

from ancha.authoring.detect_code import Code, language_of
from ancha.twins.registry import KEYS, tool_keys

# Each tool's packages, as `Code.packages` spells them, and the signs of it in source that has none.
_PACKAGES = {
    "slack": r"slack(-sdk|-bolt|client|eventsapi)?|@slack/.*",
    "github": r"(py)?github|githubkit|github3(\.py)?|gidgethub|ghapi|@?octokit(/.*)?|probot|@actions/github",
    "datadog": r"datadog(-api-client)?|@datadog/datadog-api-client",
    "pagerduty": r"pagerduty|pdpyras|@pagerduty/.*",
    "linear": r"@linear/sdk|linear-(api|python)",
    "jira": r"jira(\.js|-client)?|atlassian(-python-api)?",
    "notion": r"notion-client|@notionhq/client",
    "salesforce": r"simple-salesforce|jsforce|@jsforce/.*|@salesforce/core",
    "hubspot": r"hubspot(-api-client)?|@hubspot/api-client",
    "amazon-s3": r"@aws-sdk/(client-s3|lib-storage)|s3fs",
    "shopify": r"shopify(api)?|@shopify/.*api.*",
    "ga4": r"google[.-]analytics(-(data|admin))?|@google-analytics/.*",
    "google-ads": r"google[.-]ads(-api)?",
    "linkedin-ads": r"linkedin-api(-client)?",
    "open-meteo": r"openmeteo(-requests|-sdk)?",
    "google-drive": r"@googleapis/drive|pydrive2?",
    "gmail": r"@googleapis/gmail",
    "okta": r"okta|@okta/okta-sdk-nodejs",
    "clerk": r"clerk-backend-api|@clerk/(backend|express|clerk-sdk-node)",
    "better-stack": r"logtail(-python)?|@logtail/.*",
    "attio": r"attio(-ts-sdk)?",
    "microsoft-word": r"msgraph(-sdk|-core)?|@microsoft/microsoft-graph-client",
    "lob": r"lob(-python)?|@lob/.*",
    "paypal": r"paypal-?server-?sdk|@paypal/(paypal-server-sdk|agent-toolkit)",
    "kalshi": r"kalshi(-python(-a?sync)?|-typescript)?",
    **{key: key for key in ("stripe", "resend", "dropbox")},
}
# One package serves many APIs, so the sign is the client that the code makes with it.
_CLIENTS = {
    "amazon-s3": r"""\b(?:client|resource)\(\s*(?:service_name *= *)?["']s3["']|\bnew AWS\.S3\(""",
    "google-drive": r"""\bbuild\(\s*(?:serviceName *= *)?["']drive["']|\bgoogle\.drive\(""",
    "gmail": r"""\bbuild\(\s*(?:serviceName *= *)?["']gmail["']|\bgoogle\.gmail\(""",
    "ga4": r"""\bbuild\(\s*(?:serviceName *= *)?["']analytics(?:data|admin)["']|\bgoogle\.analyticsdata\(""",
}
_HOSTS = {
    "slack": r"slack\.com/api",
    "github": r"""api\.github\.com|["'`]gh(?:["'], ?\[?["']| )(?:issue|pr|api)\b""",
    "datadog": r"api\.(?:\w+\.)?datadoghq\.",
    "pagerduty": r"(?:api|events)\.(?:eu\.)?pagerduty\.com",
    "linear": r"api\.linear\.app",
    "notion": r"api\.notion\.com",
    "stripe": r"api\.stripe\.com",
    "jira": r"atlassian\.net",
    "hubspot": r"api\.hubapi\.com",
    "salesforce": r"(?:login|\.my)\.salesforce\.com",
    "gong": r"api\.gong\.io",
    "ga4": r"analytics(?:data|admin)\.googleapis\.com",
    "google-ads": r"googleads\.googleapis\.com",
    "linkedin-ads": r"api\.linkedin\.com",
    "chatgpt-ads": r"api\.ads\.openai\.com",
    "open-meteo": r"api\.open-meteo\.com",
    "google-drive": r"googleapis\.com/(?:upload/)?drive",
    "gmail": r"gmail\.googleapis\.com|googleapis\.com/gmail",
    "amazon-s3": r"\bs3[.-][\w.-]{0,30}amazonaws\.com",
    "okta": r"\.okta\.com/api",
    "clerk": r"api\.clerk\.com",
    "better-stack": r"(?:uptime|logs|telemetry)\.betterstack\.com",
    "attio": r"api\.attio\.com",
    "dropbox": r"\.dropboxapi\.com",
    "resend": r"api\.resend\.com",
    "microsoft-word": r"graph\.microsoft\.com",
    "shopify": r"\.myshopify\.com",
    "lob": r"api\.lob\.com",
    "paypal": r"api(?:-m)?\.(?:sandbox\.)?paypal\.com",
    "kalshi": r"api\.(?:elections\.)?kalshi\.com",
}
# Vendors that no world has, and addresses that no twin serves.
_ELSEWHERE = (
    r"twilio|sendgrid|@sendgrid/mail|discord(\.js|\.py)?|zenpy|googleapi(s|client)|smtplib|nodemailer"
)
_INCOMING_WEBHOOK = r"hooks\.slack\.com|SLACK_\w{0,20}WEBHOOK"

# The Python clients that do not honour HTTPS_PROXY, or may not: those on gRPC, aiohttp or bare urllib3.
_DIRECT = r"datadog-api-client|gidgethub|okta|lob(-python)?|kalshi.*|hubspot.*|google[.-](ads|analytics).*"
_BY_PRELOAD = "its Node SDKs have no base URL, and reach the twins only while they keep Ancha's NODE_OPTIONS"
_NO_PRELOAD = r"NODE_OPTIONS ?=|\b(?:bun|deno) "
_MAKES_CLIENT = r"new [\w.]*(?:WebClient|SocketModeClient|App|Octokit)\(|\b(?:create)?Configuration\(|\bapi\("
_SETS_BASE = r"slackApiUrl|base_?[Uu]rl|baseServer|\bhost ?=|\bserver:"

HOSTED = "the hosted MCP server"
_MCP_FILES = (
    *(".mcp.json", "mcp.json", "mcp_config.json", "mcp_servers.json", "claude_desktop_config.json"),
    *(".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", ".codex/config.toml"),
    *("mcp_agent.config.yaml", "fastagent.config.yaml"),
)
_MCP_CLIENTS = r"(.*[-/])?mcp(-.*)?|fastmcp|@modelcontextprotocol/.*|(.*/)?claude-(agent|code)(-sdk)?"
_MCP_SERVERS = (
    r"server-(slack|github)|//mcp\.(slack|pagerduty|datadog)|//api\.(github)copilot|(github|pagerduty)-mcp"
)


class Vendors:
    """`found` has each tool's key and the evidence for it, whether or not it has a twin."""

    def __init__(self, code: Code, variables: Collection[str]) -> None:
        """`variables` are those of ours that reach the agent's code, under any name."""
        self._code, self._variables = code, variables
        self.found: dict[str, str] = {}
        for tool in KEYS:
            if tool in _PACKAGES and (evidence := code.uses(_PACKAGES[tool])):
                self.found[tool] = evidence
            elif tool in _CLIENTS and (hit := code.first(_CLIENTS[tool])):
                self.found[tool] = f"its client at {hit}"
            elif hit := code.first(_HOSTS[tool]):
                self.found[tool] = f"a call to it at {hit}"
        for tool in KEYS:
            own = tool.upper().replace("-", "_")
            names = (f"{own}_API_URL", f"ANCHA_MCP_{own}_URL", f"{own}_BOT_TOKEN", f"{own}_TOKEN")
            if name := next((name for name in names if name in variables), None):
                self.found.setdefault(tool, f"it reads {name}")
        servers = dict(self._mcp_servers())
        # Beside an SDK, and with no MCP client in the project, a server is one that an editor uses.
        is_client = code.uses(_MCP_CLIENTS)
        takes_ours = any(name.startswith("ANCHA_MCP_") for name in variables)
        self.own_mcp = {
            tool: place for tool, place in servers.items() if not takes_ours and (is_client or not self.found)
        }
        self.found |= {
            tool: place
            for tool, place in servers.items()
            if tool not in self.found and (tool in self.own_mcp or tool in tool_keys())
        }

    def _mcp_servers(self) -> Iterator[tuple[str, str]]:
        code = self._code
        for file in _MCP_FILES:
            # A server for something else may well be installed from GitHub.
            text = re.sub(r"github(\.com/|\.io|usercontent|:)", "", code.text(file).lower())
            for tool in KEYS:
                if text and re.search(rf"(?<![a-z]){tool}(?![a-z])|{tool}(copilot|hq)", text):
                    yield tool, f"an MCP server in {file}"
        for hit in code.find(_MCP_SERVERS):
            yield hit.value, f"{HOSTED if hit.match[0].startswith('//') else 'an MCP server'} at {hit}"

    def escapes(self, twins: Collection[str], run: str, is_seal_free: bool) -> Iterator[str]:
        """Why a run on `local` could call a real vendor. Where a seal costs nothing, a doubt is enough."""
        code = self._code
        starts = " ".join(map(str, (run, code.text("Procfile"), code.table("package.json", "scripts"))))
        is_preloaded = not (is_seal_free or re.search(_NO_PRELOAD, starts))
        for tool, evidence in self.found.items():
            if tool in self.own_mcp:
                yield f"{self.own_mcp[tool]} would call the real {tool}"
            elif tool not in twins and is_seal_free:
                yield f"{tool} ({evidence}) is missing from a test's world"
            yield from self._unredirected(tool, is_preloaded)
        if client := code.uses(_ELSEWHERE):
            yield f"{client} would call a real service"
        if hit := code.first(_INCOMING_WEBHOOK):
            yield f"the incoming webhook at {hit} would post to the real Slack"
        if hit := code.first(r"(?:load_dotenv|\.config)\([^\n]{0,80}override\s*[=:]\s*[tT]rue"):
            yield f"at {hit}, its .env would replace the twins' tokens and addresses"
        if unread := next((file for file in code.files if not language_of(file)), None):
            yield f"what {unread} calls is not known"
        if not code.is_whole:
            yield "the project has too many files to read them all"

    def _unredirected(self, tool: str, is_preloaded: bool) -> Iterator[str]:
        code, variable = self._code, f"{tool.upper().replace('-', '_')}_API_URL"
        is_read = variable in self._variables
        for name in filter(re.compile(_PACKAGES.get(tool, "")).fullmatch, code.packages):
            files = dict.fromkeys(hit.file for hit in code.imports.get(name, ()))
            is_node = any(language_of(file) == "node" for file in files) or ".json" in code.packages[name]
            is_direct = not is_preloaded if is_node else bool(re.fullmatch(_DIRECT, name))
            if not is_direct or re.search("/(web)?hooks|/types|/auth-", name):
                continue
            counts = [
                [len(list(code.find(p, [file]))) for p in (_MAKES_CLIENT, _SETS_BASE)] for file in files
            ]
            if not (is_read and code.first(_SETS_BASE) and all(made <= based for made, based in counts)):
                own = f"{name} ({code.packages[name]}) ignores HTTPS_PROXY, and is not given {variable}"
                yield _BY_PRELOAD if is_node else own
        if tool in _CLIENTS and (hit := code.first(_CLIENTS[tool])):
            yield f"the package that makes the client at {hit} can call services that have no twin"
        for hit in code.find(_HOSTS.get(tool, "$^")):
            file, language = [hit.file], language_of(hit.file)
            if language == "node" and is_preloaded:
                continue
            is_direct = language != "python" or bool(code.first(r"aiohttp|urllib3|http\.client", file))
            if is_direct and not (is_read and code.first(r"_URL\b", file)):
                yield f"it calls {tool}'s own address at {hit}"
                return
