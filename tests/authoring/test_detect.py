"""What `ancha init` makes of projects as people lay them out."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import to_builtins

from ancha.authoring.detect import Given, detect
from ancha.authoring.init_config import config_text
from ancha.spec.project import load_config

MAIN = 'if __name__ == "__main__":\n    main()\n'
VENV = {".venv/pyvenv.cfg": ""}
SLACK_PY = "from slack_sdk import WebClient\n"
SLACK_JS = 'import { WebClient } from "@slack/web-api";\n'
BOLT_JS = 'const { App } = require("@slack/bolt");\n'


def package(scripts=None, needs=(), dev=(), **more):
    fields = {"dependencies": dict.fromkeys(needs, "1"), "devDependencies": dict.fromkeys(dev, "1")}
    return {"package.json": json.dumps({"scripts": scripts or {}} | fields | more)}


@pytest.fixture
def seen(folder, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")

    def look(files, **options):
        for name, text in files.items():
            folder.write(name, text)
        found = detect(folder.path, Given(**options))
        # What is written must read back as what was found.
        config = load_config(folder.path / folder.write("ancha.yaml", config_text(found)))
        assert to_builtins(config.agent) == to_builtins(found.agent) | {"env": found.agent.env or ()}
        assert config.defaults.on == found.on
        return found

    return look


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({"bot.py": MAIN, "helpers.py": "", "scripts/seed.py": MAIN}, "python bot.py"),
        ({"my bot.py": ""}, "python 'my bot.py'"),
        ({"agent.py": "", **VENV}, ".venv/bin/python agent.py"),
        ({"agent.py": "", "uv.lock": ""}, "uv run python agent.py"),
        ({"agent.py": "", "poetry.lock": ""}, "poetry run python agent.py"),
        (
            {"src/desk/__init__.py": "", "src/desk/__main__.py": ""},
            "PYTHONPATH=src:$PYTHONPATH python -m desk",
        ),
        ({"desk/main.py": "from .rules import x\n" + MAIN}, "python -m desk.main"),
        (
            {"pyproject.toml": '[project.scripts]\ndesk = "desk:main"', "desk.py": "", "uv.lock": ""},
            "uv run desk",
        ),
        ({"app/main.py": "app = FastAPI()\n"}, "python -m uvicorn app.main:app --port $PORT"),
        (
            {"app.py": "app = Flask(__name__)\napp.run(port=5000)"},
            "python -m flask --app app:app run --port $PORT",
        ),
        (
            {
                "app.py": "",
                "Procfile": "release: ./migrate\r\nweb: uvicorn app:api --port 8000 --reload\r\n",
                **VENV,
            },
            ".venv/bin/uvicorn app:api --port $PORT",
        ),
        ({"a.py": MAIN, "b.py": MAIN, "Dockerfile": 'CMD ["python", "b.py"]\n'}, "python b.py"),
        ({"app.js": "", **package({"start": "nodemon app.js"})}, "node app.js"),
        ({"app.js": "", "Procfile": "worker: npm start", **package({"start": "node app.js"})}, "node app.js"),
        ({"app.js": "", "pnpm-lock.yaml": "", **package({"start": "tsc && node x.js"})}, "pnpm run start"),
        (
            {"src/a.ts": "", **package({"dev": "tsx watch src/a.ts"}, dev=["tsx"])},
            "node_modules/.bin/tsx src/a.ts",
        ),
        (
            {"src/a.ts": "", **package({"start": "node dist/a.js"}, dev=["tsx"])},
            "node_modules/.bin/tsx src/a.ts",
        ),
        ({"lib/go.mjs": "", "x.mjs": "", **package(main="./lib/go.mjs")}, "node lib/go.mjs"),
        ({"agent.mjs": "run(process.argv[2])"}, 'node agent.mjs "$ANCHA_TASK"'),
        ({"a.js": SLACK_JS, **package({"start": "node --env-file=.env a.js"})}, "node a.js"),
        ({"a.js": "", **package({"start": "node --env-file=.env a.js"})}, "node --env-file=.env a.js"),
        ({"agent.js": "", "package.json": "{ broken", ".gitignore": "!\n\\"}, "node agent.js"),
        ({"README.md": ""}, None),
    ],
)
def test_the_start_command(seen, files, run):
    assert seen(files).agent.run == run


def test_the_agent_is_found_beside_a_front_end(seen):
    pages = {f"web/page{n}.ts": "" for n in range(9)}
    found = seen(
        {**pages, "web/package.json": "{}", "api/requirements.txt": "", "api/bot.py": SLACK_PY, **VENV}
    )
    assert (found.language, found.agent.cwd, found.agent.run) == (
        "python",
        "api",
        "../.venv/bin/python bot.py",
    )


@pytest.mark.parametrize(
    ("files", "input", "events"),
    [
        ({"a.py": 'os.environ["ANCHA_EVENT_JSON"]'}, "per_event", None),
        ({"a.js": "const { ANCHA_EVENTS_URL } = process.env"}, "events", "pull"),
        ({"a.py": "import slack_bolt\nSocketModeHandler(app).start()"}, "events", "socket"),
        ({"a.js": BOLT_JS + "new App({ socketMode: true })"}, "events", "socket"),
        ({"a.js": BOLT_JS + "// socketMode: true\nnew App({})"}, "events", {"slack": "/slack/events"}),
        ({"a.js": BOLT_JS + "new App({ socketMode: false, endpoints: '/in' })"}, "events", {"slack": "/in"}),
        ({"a.py": 'import slack_bolt\napp.start(port=port, path="/hook")'}, "events", {"slack": "/hook"}),
        (
            {
                "a.py": 'import slack_bolt, github\n@app.route("/e/slack", methods=["POST"])\n@app.post("/github/hook")'
            },
            "events",
            {"slack": "/e/slack", "github": "/github/hook"},
        ),
        (
            {
                "a.js": SLACK_JS + 'app.use("/v1", slackRouter)',
                "slack.js": 'router.post("/slack/events", take)',
            },
            "events",
            {"slack": "/v1/slack/events"},
        ),
        (
            {"app/api/slack/route.ts": SLACK_JS + "export async function POST() {}"},
            "events",
            {"slack": "/api/slack"},
        ),
        *(
            ({"pay.js": 'import Stripe from "stripe"'} | files, "events", {"stripe": path})
            for path, files in {
                "/webhook": {"a.js": 'app.post("/webhook", (req) => req.headers["stripe-signature"])'},
                "/hooks/stripe": {
                    "a.js": 'app.use("/admin", auth, admin)\napp.use("/hooks", raw({ type }), incoming)',
                    "in.js": 'export const incoming = express.Router()\nincoming.post("/stripe", take)',
                },
                "/hono/stripe": {
                    "index.ts": 'const app = new Hono()\napp.route("/hono", webhooks)',
                    "webhooks.ts": 'const app = new Hono()\napp.post("/stripe", take)',
                },
                "/v2/stripe": {
                    "a.js": 'app.register(billing, { prefix: "/v2" })',
                    "billing.js": 'fastify.post("/stripe", take)',
                },
                "/api/webhooks/stripe": {
                    "main.ts": "app.setGlobalPrefix('api')",
                    "hooks.controller.ts": "@Controller('webhooks')\nclass Hooks {\n  @Post('stripe')",
                },
            }.items()
        ),
        ({"a.js": 'import "probot"'}, "events", {"github": "/api/github/webhooks"}),
        (
            {
                "web.py": "import slack_bolt\n" + MAIN,
                "dev.py": "SocketModeHandler(app).start()",
                "Procfile": "web: python web.py",
            },
            "events",
            {"slack": "/slack/events"},
        ),
        ({"a.js": 'await client.post("/chat", body)'}, "command", None),
    ],
)
def test_the_input_mode(seen, files, input, events):
    agent = seen(files).agent
    assert (agent.input, agent.events) == (input, events)


def test_a_chat_endpoint(seen):
    source = 'app.post("/api/chat", f); app.get("/healthz", g); app.listen(process.env.APP_PORT)'
    agent = seen({"server.js": source}).agent
    assert agent.input == "http"
    assert to_builtins(agent.http) == {
        "port_env": "APP_PORT",
        "task_path": "/api/chat",
        "ready_path": "/healthz",
    }


BASED = SLACK_JS + "new WebClient(token, { slackApiUrl: process.env.SLACK_API_URL })\n"


@pytest.mark.parametrize(
    ("files", "tools", "on"),
    [
        (
            {"a.py": SLACK_PY + "from github import Github\nimport pagerduty"},
            "slack github pagerduty",
            "local",
        ),
        ({"a.py": "", "requirements.txt": "PyGithub>=2 # api\n"}, "github", "local"),
        ({"a.js": BASED}, "slack", "local"),
        ({"a.js": BASED, ".cursor/mcp.json": '{"github": {}, "sentry": {}}'}, "slack github", "local"),
        ({"a.py": 'requests.get("https://api.github.com/user")'}, "github", "local"),
        ({"a.py": 'run(["gh", "issue", "list"])'}, "github", "local"),
        ({"a.py": "import github", "github.py": "", "tests/t.py": SLACK_PY}, "", "local"),
        (
            {"a.js": "", **package(dev=["@octokit/rest"]), ".mcp.json": '{"x": "https://github.com/a/b"}'},
            "",
            "local",
        ),
        ({"a.js": SLACK_JS + "new WebClient(token)"}, "slack", "sandbox"),
        ({"a.js": BASED, "b.js": SLACK_JS + "new WebClient(token)"}, "slack", "sandbox"),
        ({"a.js": BASED + "new WebClient(other)"}, "slack", "sandbox"),
        ({"a.js": BASED + 'fetch("https://api.github.com/user")'}, "slack github", "sandbox"),
        ({"a.py": "from datadog_api_client import Configuration\nConfiguration()"}, "datadog", "sandbox"),
        ({"a.py": 'import aiohttp\nURL = "https://slack.com/api/"'}, "slack", "sandbox"),
        ({"a.py": SLACK_PY, "lib/twilio.py": "import os, twilio as api"}, "slack", "sandbox"),
        ({"a.py": 'post(os.environ["SLACK_WEBHOOK_URL"])'}, "", "sandbox"),
        ({"a.py": SLACK_PY + "load_dotenv(override=True)"}, "slack", "sandbox"),
        ({"a.py": "import mcp", ".mcp.json": '{"mcpServers": {"pagerduty": {}}}'}, "pagerduty", "sandbox"),
        ({"main.go": "package main"}, "", "sandbox"),
    ],
)
def test_an_agent_that_could_reach_a_real_vendor_is_sealed(seen, files, tools, on):
    found = seen(files)
    assert (found.tools, found.on) == (tools.split(), on)


@pytest.mark.parametrize(
    ("start", "on"),
    [("node a.js", "local"), ("NODE_OPTIONS=--inspect node a.js", "docker"), ("bun a.js", "docker")],
)
def test_a_node_agent_needs_no_container_while_it_takes_the_preload(seen, monkeypatch, start, on):
    monkeypatch.setattr("sys.platform", "darwin")
    source = SLACK_JS + 'new WebClient(token); fetch("https://api.github.com/user")'
    assert seen({"a.js": source, **package({"start": start})}).on == on


def test_without_bubblewrap_s_system_the_seal_is_a_container(seen, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    found = seen({"agent.py": "import twilio", "requirements.txt": "twilio", **VENV})
    assert (found.on, found.agent.run) == ("docker", "python agent.py")
    assert found.agent.container.prepare == "pip install -r requirements.txt"


def test_its_own_names_are_mapped_and_its_state_is_moved(seen):
    source = """
        import sqlite3, anthropic, pagerduty
        from github import Github
        from slack_sdk import WebClient
        WebClient(token=os.environ["CHAT"])
        class Settings(BaseSettings):
            gh_pat: str
            pd_integration_key: str
            db_path: str = "data/memory.db"
        os.getenv("STATE_DIR"), os.getenv("DATABASE_URL", "sqlite:///./app.db"), os.getenv("MAX_TOKENS")
    """
    agent = seen({"agent.py": source, ".env": "SOCKET=xapp-1-not-real\nSLACK_BOT_TOKEN=x"}).agent
    assert agent.provider == "anthropic"
    assert agent.env == {
        "CHAT": "$SLACK_BOT_TOKEN",
        "SOCKET": "$SLACK_APP_TOKEN",
        "GH_PAT": "$GITHUB_TOKEN",
        "PD_INTEGRATION_KEY": "$PAGERDUTY_ROUTING_KEY",
        "DB_PATH": "$ANCHA_STATE_DIR/memory.db",
        "STATE_DIR": "$ANCHA_STATE_DIR",
        "DATABASE_URL": "sqlite:///$ANCHA_STATE_DIR/app.db",
        "ANTHROPIC_API_KEY": None,
    }


def test_a_folder_that_is_only_read_is_not_taken_for_state(seen):
    assert seen({"agent.py": 'open(os.getenv("DATA_DIR", "faq"))', "faq/a.txt": ""}).agent.env == {}


def test_a_sealed_agent_keeps_its_settings_but_not_its_keys(seen):
    source = SLACK_JS + "process.env.TEAM; process.env.CRM_KEY; process.env.UNSET"
    assert seen({"a.js": source, ".env": "TEAM=a\nCRM_KEY=b"}).agent.env == {"TEAM": None}


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ('sqlite3.connect("bot.db")', "shared_state"),
        ("import redis", "shared_state"),
        ("import slack_bolt\napp.start(port=3000)", "fixed_port"),
        ('os.environ["SLACK_CHANNEL_ID"]', "real_names"),
    ],
)
def test_what_only_the_user_can_change_is_a_warning(seen, monkeypatch, source, code):
    monkeypatch.setattr("ancha.authoring.detect.tool_keys", lambda: ["slack"])
    assert [warning.code for warning in seen({"agent.py": source}).warnings] == [code]


def test_a_tool_whose_twin_is_not_installed_is_a_warning(seen, monkeypatch):
    monkeypatch.setattr("ancha.authoring.detect.tool_keys", lambda: ["slack"])
    assert [warning.code for warning in seen({"agent.py": "import stripe"}).warnings] == ["no_twin"]


def test_files_as_windows_saves_them(folder):
    (folder.path / "requirements.txt").write_bytes("slack_sdk==3\r\n".encode("utf-16"))
    (folder.path / "pyproject.toml").write_bytes(
        '[project]\r\ndependencies = ["PyGithub"]\r\n'.encode("utf-8-sig")
    )
    assert detect(folder.path, Given()).tools == ["slack", "github"]


def test_a_key_in_the_source_is_never_repeated(seen):
    found = seen(
        {"a.py": SLACK_PY + 'WebClient(os.getenv("TOKEN", "xoxb-made-up"))', ".env": "T2=ghp_madeup"}
    )
    assert found.agent.env == {"TOKEN": "$SLACK_BOT_TOKEN"}
    assert "made" not in repr(found)


_PIECES = st.sampled_from(
    ["\n", '"', "{", "}", " ", "\0", "#", ": ", "é", "web: ", "CMD ", "node ", "npm start", "$PORT", MAIN, SLACK_JS,
     '{"name": 1, "main": [], "scripts": {"start": "', '"}}', "[project]\nscripts = 1\n", 'os.getenv("DB_PATH", "', '@app.post("/chat")']
)  # fmt: skip
_NAMES = [
    "agent.py",
    "a.ts",
    "package.json",
    "pyproject.toml",
    "Procfile",
    "Dockerfile",
    ".env",
    ".gitignore",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.fixed_dictionaries(dict.fromkeys(_NAMES, st.lists(_PIECES, max_size=6).map("".join))))
def test_any_project_gets_valid_settings(seen, files):
    assert seen(files).language


@pytest.mark.parametrize(
    ("tool", "theirs", "ours"),
    [
        ("jira", "JIRA_SERVER", "JIRA_URL"),
        ("jira", "JIRA_USER", "JIRA_EMAIL"),
        ("jira", "ATLASSIAN_API_TOKEN", "JIRA_API_TOKEN"),
        ("gmail", "GOOGLE_REFRESH_TOKEN", "GMAIL_REFRESH_TOKEN"),
        ("google-drive", "GOOGLE_OAUTH_CLIENT_SECRET", "GOOGLE_DRIVE_CLIENT_SECRET"),
        ("salesforce", "SF_SECURITY_TOKEN", "SALESFORCE_SECURITY_TOKEN"),
        ("salesforce", "SF_PASSWORD", "SALESFORCE_PASSWORD"),
        ("okta", "OKTA_ORG_URL", "OKTA_CLIENT_ORGURL"),
        ("okta", "OKTA_API_TOKEN", "OKTA_CLIENT_TOKEN"),
        ("hubspot", "HUBSPOT_PRIVATE_APP_TOKEN", "HUBSPOT_ACCESS_TOKEN"),
        ("stripe", "STRIPE_KEY", "STRIPE_API_KEY"),
        ("shopify", "SHOPIFY_STORE_DOMAIN", "SHOPIFY_SHOP_DOMAIN"),
        ("microsoft-word", "AZURE_TENANT_ID", "MS_GRAPH_TENANT_ID"),
        ("gmail", "GOOGLE_API_KEY", None),
        ("stripe", "STRIPE_PUBLISHABLE_KEY", None),
        ("stripe", "STRIPE_SECRET_KEY", None),
        ("jira", "JIRA_PROJECT_KEY", None),
    ],
)
def test_its_own_name_for_any_tool_s_variable_is_mapped(seen, tool, theirs, ours):
    found = seen({"agent.py": f'os.getenv("{theirs}")'}, tools=[tool])
    assert found.agent.env == ({theirs: f"${ours}"} if ours else {})


def test_your_real_address_is_not_passed_on_in_place_of_a_twin_s(seen):
    files = {"agent.py": 'os.getenv("JIRA_URL")', ".env": "JIRA_URL=https://mine.example"}
    assert seen(files, tools=["jira"], on="sandbox").agent.env == {}


def test_a_variable_that_it_needs_and_nothing_sets_is_named(seen):
    source = "".join(f'os.environ["{name}"]\n' for name in ("BOSS_EMAIL", "JIRA_URL", "JIRA_TOKEN"))
    (warning,) = seen({"agent.py": source + 'os.environ["TZ"] = "UTC"'}, tools=["jira"]).warnings
    assert warning.message == "the agent needs BOSS_EMAIL, which nothing sets"
