"""On `local`, the vendors' host names lead to the twins, and all else goes where it went."""

import asyncio
import json
import re
from base64 import b64encode
from urllib.parse import urlsplit

import pytest

from ancha.runner.hosts import VENDORS, leading_to, vendor_of
from ancha.runner.proxy import Proxy
from ancha.twins.registry import KEYS, find_tool
from tests.programs import need, offline
from tests.support import ROOT, scene

BOTH = """
    id: both
    title: Uses two tools by their real names
    twins: [slack, github, pagerduty]
    start_time: 2026-01-05T09:00:00Z
    seed:
      slack: { channels: [{ ref: support, name: support, members: [$bot] }] }
      pagerduty: {}
      github: { repos: [{ ref: records, name: acme/records }] }
    checks:
      - { id: filed, github.issue: { opened_by: $bot, count: 2 } }
      - { id: said, slack.message: { from: $bot, count: 3 } }
      - { id: paged, called: GET /incidents }
"""


def test_sdks_with_no_base_url_reach_the_twins_beside_those_with_one(folder):
    agent = folder.agent("""
        import asyncio, github, pagerduty, slack_sdk
        from slack_sdk.web.async_client import AsyncWebClient
        token = env["SLACK_BOT_TOKEN"]
        slack_sdk.WebClient(token).chat_postMessage(channel="support", text="one")
        for base in ("https://slack.com/api/", env["SLACK_API_URL"]):
            asyncio.run(AsyncWebClient(token, base).chat_postMessage(channel="support", text="two"))
        options = {"auth": github.Auth.Token(env["GITHUB_TOKEN"]), "seconds_between_requests": 0, "seconds_between_writes": 0}
        for base in ("https://api.github.com", env["GITHUB_API_URL"]):
            repo = github.Github(base_url=base, **options).get_repo("acme/records")
            repo.create_issue("An issue").create_comment("More")
            assert all(issue.url.startswith(base) for issue in repo.get_issues())
        pagerduty.RestApiV2Client(env["PAGERDUTY_API_KEY"]).rget("/incidents")
    """)
    offline(folder, "run", folder.write("scene.yaml", BOTH), "--agent", agent)
    assert "No divergence" in offline(folder, "replay", "latest", "--log")


def test_a_whole_https_request_sent_to_the_proxy_is_carried_too(folder):
    agent = folder.agent("""
        import http.client
        link = http.client.HTTPConnection(env["HTTPS_PROXY"].removeprefix("http://"))
        link.request("POST", "https://slack.com/api/api.test?foo=export")
        answer(json.load(link.getresponse())["args"]["foo"])
    """)
    offline(folder, "run", folder.write("scene.yaml", scene()), "--agent", agent)


NODE = """
    import { once } from 'node:events'
    import https from 'node:https'
    import { createRequire } from 'node:module'
    import net from 'node:net'
    import tls from 'node:tls'
    import { isMainThread, Worker } from 'node:worker_threads'

    const { WebClient } = createRequire(process.argv[2])('@slack/web-api')
    const path = `/api/chat.postMessage?channel=support&text=hi&token=${process.env.SLACK_BOT_TOKEN}`
    await fetch(`https://SLACK.com${path}`)
    if (isMainThread) {
      if (process.title !== 'mine') throw new Error('its own NODE_OPTIONS are lost')
      await new WebClient(process.env.SLACK_BOT_TOKEN).chat.postMessage({ channel: 'support', text: 'hi' })
      ;(await once(https.get(`https://slack.com${path}`), 'response'))[0].resume()
      for (const options of [{ port: 443, host: 'slack.com' }, { socket: net.connect(443, 'slack.com'), servername: 'slack.com' }])
        await once(tls.connect(options).end(`GET ${path} HTTP/1.0\\r\\nHost: slack.com\\r\\n\\r\\n`).resume(), 'close')
      await once(new Worker(new URL(import.meta.url), { argv: [process.argv[2]] }), 'exit')
      const refusal = await fetch('https://api.stripe.com/v1/refunds', { method: 'POST' })
      const other = await fetch('https://notslack.com.invalid').catch((error) => error.cause)
      if (refusal.status !== 403 || other.syscall !== 'getaddrinfo') throw new Error(`${refusal.status} ${other}`)
    }
"""


def posts(count):
    return (
        BOTH.partition("checks:")[0]
        + f"checks: [{{ id: said, slack.message: {{ from: $bot, count: {count} }} }}]"
    )


def test_an_unchanged_node_agent_reaches_the_twins_and_no_other_vendor(folder):
    need("node")
    agent = f"node {folder.write('agent.mjs', NODE)} {ROOT}/tests/node/"
    file, env = folder.write("scene.yaml", posts(6)), {"NODE_OPTIONS": "--title=mine"}
    said = offline(folder, "run", file, "--agent", agent, env=env)
    assert "note: the agent was kept from the real api.stripe.com; add stripe to the world" in said


def test_python_clients_that_ignore_the_proxy_or_are_told_to_reach_the_twins_too(folder):
    folder.write("mine/sitecustomize.py", "is_mine = True")
    agent = folder.agent("""
        import http.client, socket, ssl, sitecustomize, urllib.request
        assert sitecustomize.is_mine and env["no_proxy"] == "intranet.example,127.0.0.1"
        path = f"/api/chat.postMessage?channel=support&text=hi&token={env['SLACK_BOT_TOKEN']}"
        urllib.request.urlopen(f"https://slack.com{path}")
        looked_up, left_to_socket = http.client.HTTPSConnection("slack.com"), http.client.HTTPSConnection("slack.com")
        left_to_socket.sock = ssl.create_default_context().wrap_socket(socket.socket(), server_hostname="slack.com")
        left_to_socket.sock.connect(("slack.com", 443))
        for link in (looked_up, left_to_socket):
            link.request("GET", path), link.getresponse()
    """)
    env = {"no_proxy": "intranet.example,.slack.com", "PYTHONPATH": str(folder.path / "mine")}
    offline(folder, "run", folder.write("scene.yaml", posts(3)), "--agent", agent, env=env)


def test_a_python_client_that_brings_its_own_roots_trusts_the_twin(folder):
    agent = folder.agent("""
        import stripe
        stripe.StripeClient(env["STRIPE_API_KEY"]).v1.customers.create({"name": "Laura"})
    """)
    test = """
        version: 2
        id: pay
        world: { version: 2, id: shop, tools: [stripe] }
        start: { task: Add Laura. }
        checks: [{ id: made, called: customer.create }]
    """
    assert "PASS" in offline(folder, "run", folder.write("pay.yaml", test), "--agent", agent)


@pytest.mark.parametrize(
    ("config", "heard", "code"),
    [
        ("", "HTTP Error 403", 3),
        ("offline: ['*.notion.com']", "HTTP Error 403", 1),
        ("reaches: [api.notion.com]", "502", 1),
    ],
)
def test_a_vendor_outside_the_world_is_refused_unless_it_is_listed(folder, config, heard, code):
    folder.write("ancha.yaml", f"version: 2\nagent: {{ {config} }}")
    agent = folder.agent("import urllib.request; urllib.request.urlopen('https://api.notion.com/v1/users')")
    said = offline(folder, "run", folder.write("scene.yaml", scene()), "--agent", agent, "--json", code=code)
    (attempt,) = json.loads(said)["attempts"]
    assert heard in attempt["last_output"]
    assert ("add notion to the world" in attempt["reason"]) == (code == 3)


def test_each_host_of_each_twin_is_known_without_loading_it():
    hosts = {re.sub(r"{\w+}", "acme", host) for key in KEYS for host in find_tool(key).hosts}
    harmless = {"oauth2.googleapis.com", "login.microsoftonline.com", "raw.githubusercontent.com"}
    assert ({host for host in hosts if not vendor_of(host)}, set(VENDORS)) == (harmless, set(KEYS))


@pytest.mark.parametrize(
    "entry",
    [
        "*",
        ".com",
        "SLACK.com",
        "*.github.com",
        "api.stripe.com:443",
        "eu-west-1.amazonaws.com",
        "ack.com",
        "api.openai.com.",
    ],
)
def test_no_proxy_cannot_exempt_a_vendor(entry):
    env = leading_to(1, ["api.openai.com"], {"NO_PROXY": f"10.0.0.0/8, {entry},::1,wiki.example.com"})
    assert env["NO_PROXY"] == "10.0.0.0/8,::1,wiki.example.com,127.0.0.1"


@pytest.mark.parametrize(
    ("config", "env", "expected"),
    [("proxy: false", "", ""), ("", "socks5://127.0.0.1:9", "socks5://127.0.0.1:9")],
)
def test_it_stays_out_of_the_way_when_asked_or_when_it_could_not_pass_on(folder, config, env, expected):
    folder.write("ancha.yaml", f"version: 2\nagent: {{ {config} }}")
    agent = folder.agent(f"assert env['https_proxy'] == {expected!r}; answer()")
    folder.json("run", folder.write("scene.yaml", scene()), "--agent", agent, env={"https_proxy": env})


async def through(request, onward=None, login=True, no_proxy=""):
    """What the caller hears, and what a server on loopback heard. `PORT` stands for that server's."""

    async def answer(reader, writer):
        heard.append((await reader.readuntil(b"\r\n\r\n")).decode().replace(port, "PORT"))
        writer.write(b"the answer")
        writer.close()

    async def not_ours(host):
        return None

    heard, server = [], await asyncio.start_server(answer, "127.0.0.1", 0)
    port = str(server.sockets[0].getsockname()[1])
    proxy = Proxy(onward and urlsplit(onward.replace("PORT", port)), no_proxy)
    await proxy.open(not_ours)
    url = urlsplit(proxy.env["HTTPS_PROXY"])
    if url.username and login:
        secret = b64encode(f"{url.username}:{url.password}".encode()).decode()
        request = request.replace("\r\n", f"\r\nProxy-Authorization: Basic {secret}\r\n", 1)
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    writer.write(request.replace("PORT", port).encode())
    said = await reader.read()
    writer.close(), server.close(), await proxy.close()
    return said.decode(), heard


def test_other_hosts_are_tunnelled():
    said, heard = asyncio.run(through("CONNECT localhost:PORT HTTP/1.1\r\n\r\nhello\r\n\r\n"))
    assert (said.startswith("HTTP/1.1 200"), said.endswith("the answer"), heard) == (
        True,
        True,
        ["hello\r\n\r\n"],
    )


def test_the_user_s_own_proxy_is_kept_and_its_password_serves_only_the_agent():
    request, onward = "CONNECT other.example:443 HTTP/1.1\r\n\r\n", "http://ben:p%40ss@127.0.0.1:PORT"
    login = b64encode(b"ben:p@ss").decode()
    assert asyncio.run(through(request, onward)) == (
        "the answer",
        [f"CONNECT other.example:443 HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n\r\n"],
    )
    said, heard = asyncio.run(through(request, onward, login=False))
    assert (said[:12], heard) == ("HTTP/1.1 407", [])


@pytest.mark.parametrize(("no_proxy", "first"), [("*", "hello"), ("127.1", "hello"), ("27.1", "CONNECT")])
def test_what_the_user_exempts_goes_past_their_proxy(no_proxy, first):
    request = "CONNECT 127.1:PORT HTTP/1.1\r\n\r\nhello\r\n\r\n"
    assert asyncio.run(through(request, "http://127.0.0.1:PORT", no_proxy=no_proxy))[1][0].startswith(first)


@pytest.mark.parametrize(
    "line", ["\x16nonsense", "nonsense", "GET / HTTP/1.1", "CONNECT localhost:no HTTP/1.1"]
)
def test_a_malformed_request_is_refused(line):
    assert asyncio.run(through(f"{line}\r\n\r\n"))[0].startswith("HTTP/1.1 400")
