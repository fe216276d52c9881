"""The local console answers its owner's browser, and nobody else."""

import json
import re
import stat
from pathlib import Path

import psutil

from tests.console.consoles import console, unpack_first_release
from tests.support import scene, wait_for


def test_only_the_link_s_holder_gets_in_and_only_from_the_console_s_own_pages(folder):
    failed, _ = unpack_first_release(folder)
    with console(folder) as ui:
        assert failed in ui.page("runs").text
        assert ui.ask("runs", Host=f"localhost:{ui.port}").status == 200
        assert [
            one.laddr.ip for one in psutil.Process(ui.process.pid).net_connections() if not one.raddr
        ] == ["127.0.0.1"]
        refused = [
            ui.ask("/"),
            ui.ask("/runs"),
            ui.ask(f"/?key={ui.key}"),
            ui.ask("runs", Cookie=""),
            ui.ask("runs", Cookie=f"ancha_console={ui.key}"),
            ui.ask("runs?key=%C3%A9", Cookie=""),
            ui.ask("runs", Host=f"rebound.example:{ui.port}"),
            ui.ask(f"?key={ui.key}", Host="rebound.example"),
            ui.ask("runs", Origin="http://127.0.0.1:1"),
            ui.ask("runs", Origin="null"),
            ui.ask("runs", Sec_Fetch_Site="same-site", Sec_Fetch_Dest="iframe"),
            ui.ask("runs", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script"),
        ]
        for answer in refused:
            assert answer.status == 403
            assert not any(secret in str(answer) for secret in (failed, ui.prefix, ui.key, folder.path.name))

        entry = ui.ask(f"runs?source=cli&key={ui.key}", Cookie="")
        assert entry.headers["Location"] == f"{ui.prefix}runs?source=cli"
        assert {"HttpOnly", f"Path={ui.prefix}"} <= set(entry.headers["Set-Cookie"].split("; "))
        policy = ui.page("runs").headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )

        token = re.search(r'name="csrf" value="([^"]*)"', ui.page(f"runs/{failed}").source)[1]
        for action in (f"runs/{failed}/again", "tests/severity-decision/copy"):
            assert ui.ask(action, {"csrf": ""}).status == 403
            assert ui.ask(action, {"csrf": token[:-1]}).status == 403
            assert ui.ask(action, {"csrf": token}, Origin="http://127.0.0.1:1").status == 403
            assert ui.ask(action, {"csrf": token}, Sec_Fetch_Site="same-site").status == 403
            assert ui.ask(action).status == 405
        assert sorted(path.name for path in folder.path.glob(".ancha/*")) == ["runs", "seeds"]


def test_an_agent_that_the_console_starts_finds_no_way_in(folder, state):
    folder.write("scene.yaml", scene())
    agent = folder.agent("""
        print(json.dumps(dict(env)))
        if port := os.path.exists("port.md") and open("port.md").read():
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/")
            except urllib.error.HTTPError as error:
                print("the console said", error.code)
        answer()
    """)
    first = folder.json("run", "scene.yaml", "--agent", agent)
    with console(folder) as ui:
        folder.write("port.md", str(ui.port))
        again = ui.press(f"runs/{first['id']}", "again")
        server = psutil.Process(ui.process.pid)
        seen = str([(one.cmdline(), one.environ()) for one in (server, *server.children())])
        wait_for(lambda: "1 of 1 attempt passed" in ui.page(again).text)
        wait_for(lambda: not server.children())
        seen += "".join(path.read_text("latin-1") for path in folder.path.rglob("*") if path.is_file())
        assert "the console said 403" in seen
        assert not any(secret in seen for secret in (ui.key, ui.prefix[1:-1], ui.cookie.partition("=")[2]))
        (entry,) = state.glob("ancha/consoles/*")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (entry, entry.parent)] == [0o600, 0o700]
    assert not entry.exists()


def test_open_uses_the_running_console_and_keeps_its_key_off_the_browser_s_command_line(folder, state):
    failed, passed = unpack_first_release(folder)
    (attempt,) = (path.name for path in folder.path.glob(f".ancha/runs/*{failed}/attempts/*"))
    (browser := state / "browser").write_text(f'#!/bin/sh\necho "$@" > {state}/asked\n')
    browser.chmod(0o700)
    with console(folder) as ui:
        found = folder.json("open", attempt[:6])
        assert found == {
            "url": f"{ui.address}runs/{failed}/attempts/{attempt}?key={ui.key}",
            "serving": False,
        }
        assert f"runs/{passed}/attempts/" in folder.text("open", "attempt", env={"BROWSER": str(browser)})
        assert not (state / "asked").exists()
        link = folder.text("open", "run", "latest", "--browser", env={"BROWSER": str(browser)}).strip()
        assert link == f"{ui.address}runs/{passed}?key={ui.key}"
        asked = (state / "asked").read_text().strip()
        assert ui.key not in asked and ui.prefix not in asked
        assert link in Path(asked.removeprefix("file://")).read_text()
        assert folder.json("open", "acme-oncall")["url"] == f"{ui.address}worlds/acme-oncall?key={ui.key}"
        assert folder.json("open", "test", "acme-oncall", code=2)["error"]["code"] == "not_found"
        assert "cannot listen" in folder.text("ui", "--port", ui.port, code=2)


def test_open_serves_by_itself_and_trusts_no_dead_console(folder):
    with folder.start("ui", "--json") as dead:
        old = json.loads(dead.stdout.readline())["url"]
        dead.kill()
    with console(folder, "open") as ui:
        assert ui.link != old
        assert "No runs yet" in ui.page("").text
        assert len(ui.crawl()) == 5
    assert not list(folder.path.iterdir())
