"""Both reference worlds, from real runs, in one real Chromium."""

import json
import re
import shutil
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.consoles import console
from tests.programs import need
from tests.support import LITTER, ROOT, Folder, scene

MARKUP = """<img src=x onerror="document.title='run'"><script>document.title='run'</script>"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """For each project: its console, its run, and its folder."""
    need("chromium")
    root = tmp_path_factory.mktemp("projects")
    folders = {name: Folder(root / name) for name in ("acme-support", "acme-oncall", "markup")}
    for name in ("acme-support", "acme-oncall"):
        shutil.copytree(ROOT / "worlds" / name, root / name, ignore=LITTER)
    markup, quoted = folders["markup"], json.dumps(MARKUP)
    check = f"{{ id: said, slack.message: {{ from: $bot, text_contains: [{quoted}, never] }} }}"
    people = f"people: [{{ ref: laura, name: {quoted}, role: {quoted} }}]\npeople_model: none"
    markup.write("scene.yaml", scene(check, extra=people).replace("Answer in the thread", quoted))
    agent = markup.agent(
        f"answer({MARKUP.replace('<', '&lt;')!r}); print({MARKUP!r}); slack('auth.test', **{{{MARKUP!r}: 1}})"
    )
    commands = {
        "acme-support": ["follow-up-after-fix", "--agent", "python mutants/m3_says_fixed_early.py"],
        "acme-oncall": ["rollback-with-approval"],
        "markup": ["scene.yaml", "--agent", f"{agent} # {MARKUP}"],
    }
    with ExitStack() as stack:
        env = {"XDG_STATE_HOME": str(root / "state"), "ANCHA_SERVER_URL": "local"}
        runs = {
            name: folders[name].start("run", *words, "-n", 1, "--json", env=env)
            for name, words in commands.items()
        }
        yield {
            name: (stack.enter_context(console(one, env=env)), json.loads(runs[name].communicate()[0]), one)
            for name, one in folders.items()
        }


@pytest.fixture(scope="module")
def browser(sites):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """Anything that the policy blocks, and any error in the script, fails the test."""
    page, complaints = browser.new_page(viewport={"width": 1512, "height": 900}), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    expect.set_options(timeout=60_000)
    yield page
    page.close()
    assert not complaints


def attempt_of(run):
    return f"runs/{run['id']}/attempts/{run['attempts'][0]['id']}"


@pytest.mark.parametrize("world", ["acme-support", "acme-oncall"])
def test_each_view_fits_a_laptop_and_a_phone(page, sites, world):
    ui, run, _ = sites[world]
    attempt, test = attempt_of(run), run["tests"][0]["id"]
    views = {
        "runs": test,
        f"runs/{run['id']}": "Seed 1",
        f"runs/{run['id']}/compare": "Nothing to compare with",
        attempt: "told the agent",
        f"{attempt}?tab=checks": "What led to it" if world == "acme-support" else "Expected",
        f"{attempt}?tab=calls": "chat.postMessage",
        f"{attempt}?tab=changes": "GitHub pull",
        f"{attempt}?tab=log": "Agent log",
        "agents": world,
        "tests": test,
        f"tests/{test}": "Checks",
        "worlds": "people",
        f"worlds/{world}": "Decides",
    } | ({f"{attempt}?tab=metrics": "Deploy: production"} if world == "acme-oncall" else {})
    page.goto(ui.link)
    widths = [1512, 390]
    for path, words in views.items():
        page.goto(ui.address + path)
        expect(page.locator("main")).to_contain_text(words)
        for width in widths:
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate(
                "[document.documentElement.scrollWidth, document.querySelectorAll('.primary').length < 2]"
            ) == [width, True], path
        widths.reverse()  # the next page starts at the width that this one ended at


def test_the_keyboard_leads_from_a_run_to_the_line_that_failed_it(page, sites):
    def follow(words):
        for _ in range(40):
            page.keyboard.press("Tab")
            if words in page.evaluate("document.activeElement.innerText"):
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        raise AssertionError(f"the keyboard never reached {words}")

    page.goto(sites["acme-support"][0].link)
    for words in ("follow-up-after-fix", "See what went wrong", "Good news"):
        follow(words)
    expect(line := page.locator(".line:target")).to_be_in_viewport()
    expect(line).to_be_focused()
    expect(line).to_contain_text(re.compile("Agent.*the problem is fixed.*not-before-the-merge", re.S))
    expect(page.locator(".gap.long").last).to_contain_text("1 day later")

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_label("Switch between light and dark").press("Enter")
    page.reload()
    assert background() == light


def test_markup_stays_text_in_the_console_and_in_a_report(page, sites):
    ui, run, folder = sites["markup"]
    folder.text("report", run["id"], "--out", "report.html")
    tabs = (f"{attempt_of(run)}?tab={tab}" for tab in ("conversation", "checks", "calls", "changes", "log"))
    paths = (f"runs/{run['id']}", *tabs, "tests", "tests/reply", f"runs?agent={MARKUP}")
    page.goto(ui.link)
    for address in (*(ui.address + path for path in paths), (folder.path / "report.html").as_uri()):
        page.goto(address)
        expect(page.locator("main")).to_contain_text("<img src=x onerror=")
        assert page.locator("body :is(img, script)").count() == 0
    assert MARKUP in page.locator("pre.log").text_content()
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    page.locator(".evidence a[href]").first.click()
    expect(page.locator(".line:target")).to_contain_text(MARKUP)
    expect(page.locator(".line:target")).to_be_in_viewport()


def test_a_replay_is_followed_live(page, sites):
    ui, run, _ = sites["markup"]
    page.goto(ui.link)
    page.goto(ui.address + attempt_of(run))
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("main")).to_contain_text("No divergence")
    expect(page.locator("h1")).to_contain_text("0 of 1 attempt passed")
    page.goto(ui.address + "runs")
    page.get_by_label("Source").select_option("replay")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#count")).to_contain_text("1 run of 2")


def test_another_port_of_loopback_is_sent_no_cookie(page, sites):
    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'<link rel="icon" href="data:,">')  # or a request for one races with our end

    heard, (ui, _, _) = [], sites["markup"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        page.goto(ui.link)
        assert ui.key not in page.url
        with page.expect_navigation():
            page.evaluate(f"location.href = 'http://127.0.0.1:{server.server_port}/'")
        server.shutdown()
    assert heard and not re.search("(?i)cookie|referer", "".join(heard))
