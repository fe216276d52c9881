"""Run, grade, explain and replay, through the installed command."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import ANSWERED, LITTER, ROOT, scene

DEMO = ROOT / "worlds" / "support-reply"


def test_the_scene_of_the_specification(folder, contracts):
    spec = (contracts.parent / "spec" / "scene-file.md").read_text()
    folder.write("scene.yaml", re.search(r"^id: support-reply.*?^pass:.*?\n", spec, re.S | re.M)[0])
    shutil.copy(DEMO / "agent.py", folder.path)
    assert folder.json("scene", "validate", "scene.yaml")["valid"]
    for agent, code in (("python agent.py", 0), ("python agent.py --careless", 1), ("true", 1)):
        run = folder.json("run", "scene.yaml", "--agent", agent, code=code)
        assert [check["outcome"] for check in run["attempts"][0]["checks"]] == [
            "fail" if code else "pass",
            "pass",
        ]


def test_fail_explain_fix_replay_and_query(folder):
    shutil.copytree(DEMO, folder.path, dirs_exist_ok=True, ignore=LITTER)
    summary = folder.text("run", "--agent", "python agent.py --careless", "-n", 2, code=1)
    assert "0/2 passed" in summary and "pass^2 no" in summary and "agent not sealed" in summary

    failed = folder.json("explain")["attempts"][0]
    (failure,) = failed["failures"]
    assert failure["check_id"] == "answered-in-thread"
    assert failure["evidence"][0]["where"] == "#support"
    assert any("mike: Where do customers" in line for line in failure["conversation"])
    assert "it is not in a thread" in folder.text("explain", "--attempt", failed["id"][:8])

    shutil.rmtree(folder.path / "scenes")  # a run keeps what it ran
    recorded = folder.json("attempt", failed["id"])
    for how in ([], ["--log"]):
        again = folder.json("replay", failed["id"], *how, code=1)
        assert (again["diverged"], again["attempt"]["digest"]) == (False, recorded["digest"])
    fixed = folder.json("replay", failed["id"], "--agent", "python agent.py")
    assert (fixed["divergence"]["differs"], fixed["attempt"]["verdict"]) == (["thread_ts"], "pass")

    assert [run["source"] for run in folder.json("runs")["runs"]][:3] == ["replay"] * 3
    query = "SELECT count(*) AS n FROM messages WHERE actor = 'agent' AND thread IS NULL"
    assert folder.json("sql", query)["rows"] == [{"n": 4}]
    files = {"events.jsonl", "agent.log", "trace.jsonl", "people.jsonl", "checks.json", "state.json"}
    assert files <= {path.name for path in Path(recorded["dir"]).iterdir()}
    assert [len(rows) for rows in json.loads(Path(recorded["dir"], "state.json").read_text()).values()] == [1]


def test_the_same_seed_gives_the_same_digest_in_any_process(folder):
    agent = folder.agent("""
        for _ in range(os.getpid() % 3):
            slack("auth.test")
        names = ("SLACK_API_URL", "SLACK_BOT_TOKEN", "ANCHA_ATTEMPT_ID", "ANCHA_STATE_DIR", "ANCHA_CLOCK_URL")
        answer("export " + " ".join(env[name] for name in names))
        slack("conversations.create", **{key: "made" for key in {"name", "a", "b", "c"}})
    """)
    folder.write("scene.yaml", scene())
    runs = [
        folder.json(
            "run",
            "scene.yaml",
            "--agent",
            agent,
            "-n",
            3,
            "--seed",
            7,
            "--jobs",
            jobs,
            env={"PYTHONHASHSEED": str(jobs)},
        )
        for jobs in (1, 3)
    ]
    one, other = ({attempt["seed"]: attempt["digest"] for attempt in run["attempts"]} for run in runs)
    assert one == other
    assert (list(one), len(set(one.values()))) == ([7, 8, 9], 3)
    assert not folder.json("replay", "latest", "--log")["diverged"]


def test_replay_keeps_the_recorded_order_of_overlapping_calls_and_the_recorded_time(folder):
    agent = folder.agent("""
        from concurrent.futures import ThreadPoolExecutor
        again, channel = os.path.exists("ran"), support()
        open("ran", "w")
        def post(n):
            time.sleep(0.1 * (3 - n if again else n))
            slack("chat.postMessage", channel=channel, text=str(n))
        list(ThreadPoolExecutor(4).map(post, range(4)))
        answer("export at " + fetch(env["ANCHA_CLOCK_URL"]))
    """)
    folder.write("scene.yaml", scene(extra="time_scale: 200\ntimeout: 10h"))
    (recorded,) = folder.json("run", "scene.yaml", "--agent", agent)["attempts"]
    assert '"reason":"turn"' in Path(recorded["dir"], "events.jsonl").read_text()
    for how in ([], ["--log"]):
        assert folder.json("replay", recorded["id"], *how)["attempt"]["digest"] == recorded["digest"]


@pytest.mark.parametrize(
    ("options", "code"), [([], 1), (["--min-pass-rate", 0.75], 0), (["--min-pass-rate", 0.8], 1)]
)
def test_pass_rate_threshold_and_junit(folder, options, code):
    agent = folder.agent("""
        print("\\x1b[2J<b>&\\x00")
        answer() if os.path.exists("ran") else open("ran", "w")
    """)
    folder.write("scene.yaml", scene())
    run = folder.json(
        "run",
        "scene.yaml",
        "--agent",
        agent,
        "-n",
        4,
        "--jobs",
        1,
        "--junit",
        "out/j.xml",
        *options,
        code=code,
    )
    assert [(test["passed"], test["pass_rate"], test["pass_k"]) for test in run["tests"]] == [
        (3, 0.75, False)
    ]
    report = ElementTree.parse(folder.path / "out/j.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("4", "1")
    assert "<b>&" in report.find(".//failure").text
    assert "\\x1b[2J" in folder.text("explain")


@pytest.mark.parametrize(
    ("then", "options", "code"), [("answer()", [], 0), ("answer()", ["--strict"], 4), ("", [], 3)]
)
def test_exit_codes_after_a_coverage_gap(folder, then, options, code):
    agent = folder.agent(f"assert not slack('canvases.create')['ok']\n{then}")
    folder.write("scene.yaml", scene())
    assert "canvases.create" in folder.text("run", "scene.yaml", "--agent", agent, *options, code=code)
    (slack,) = folder.json("twins", "coverage", "slack")["tools"]
    assert "chat.postMessage" in slack["operations"] and "canvases.create" not in slack["operations"]


def test_a_version_2_project(folder):
    agent = folder.agent(
        "assert env['DATA'] == env['ANCHA_STATE_DIR'] + '/db'\nassert env['ANCHA_TASK'] == 'Go.'\nanswer()",
        "bot/a.py",
    )
    config = f"version: 2\nagent: {{ run: {agent.replace('bot/', '')}, cwd: bot, env: {{ DATA: $ANCHA_STATE_DIR/db }} }}\n"
    folder.write("ancha.yaml", config + "defaults: { attempts: 2 }")
    folder.write(
        "ancha/worlds/acme.yaml",
        "version: 2\ntools: [slack]\nseed:" + scene().partition("seed:")[2].partition("checks:")[0],
    )
    folder.write(
        "ancha/tests/first.yaml",
        f"version: 2\nid: one\nworld: acme\nstart: {{ task: Go. }}\nchecks: [{ANSWERED}]",
    )
    files = ("ancha.yaml", "ancha/worlds/acme.yaml", "ancha/tests/first.yaml")
    assert [file["kind"] for file in folder.json("scene", "validate", *files)["files"]] == [
        "ancha",
        "world",
        "test",
    ]
    for targets in ([], ["one"], ["ancha"]):
        assert folder.json("run", *targets)["summary"]["passed"] == 2
    (folder.path / "ancha/worlds/acme.yaml").unlink()
    assert "ancha/worlds/acme.yaml" in folder.json("run", code=2)["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["run", "scene.yaml", "--agent", "no-such-program x"], "agent_not_found"),
        (["run", "scene.yaml", "--agent", "python no_such_file.py"], "agent_not_found"),
        (["run", "scene.yaml", "--agent", "python -u no_such_file.py --model=x"], "agent_not_found"),
        (["sql", "COPY (SELECT 1) TO 'scene.yaml'"], "invalid_sql"),
        (["run", "scene.yaml"], "no_agent"),
        (["run", "other.yaml", "--agent", "true"], "not_found"),
        (["run", "scene.yaml", "--agent", "true", "-n", "0"], "invalid_option"),
        (["run", "scene.yaml", "--agent", "true", "--on", "moon"], "usage"),
        (["run", "--jobs", "many"], "usage"),
        (["rnu"], "usage"),
        (["explain"], "no_runs"),
        (["replay", "abc"], "not_found"),
        (["sql", "SELEC 1"], "invalid_sql"),
        (["schema", "other"], "usage"),
    ],
)
def test_misuse_is_one_json_error_and_stores_nothing(folder, arguments, code):
    folder.write("scene.yaml", scene())
    error = folder.json(*arguments, code=2)["error"]
    assert (error["code"], bool(error["hint"])) == (code, True)
    assert not (folder.path / ".ancha").exists()


def test_no_test_in_a_folder_is_skipped_for_a_typo_or_its_encoding(folder):
    folder.write("all/compose.yaml", "services: {}")
    (folder.path / "all/wide.yaml").write_text(scene(), encoding="utf-16")
    assert len(folder.json("scene", "validate", "all")["files"]) == 1
    folder.write("all/typo.yaml", scene().replace("checks:", "check:"))
    assert folder.json("scene", "validate", "all", code=2)["error"]["hint"] == "Did you mean `checks`?"
    folder.write("ancha.yaml", "version: 2\nscenes: [all/wide.yaml, al/*.yaml]")
    assert "matches no file" in folder.json("run", code=2)["error"]["message"]


def test_validating_imports_nothing_heavy(folder):
    folder.write("scene.yaml", scene())
    imports = folder.text("scene", "validate", "scene.yaml", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "ancha.spec.load" in imports
    assert not re.findall(r"\| +(aiohttp|duckdb|simpy|rich|asyncio|ancha\.twins\.github)$", imports, re.M)
