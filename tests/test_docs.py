"""The manual's examples work, its reference is current, and its links lead somewhere."""

import ast
import re
import subprocess
import textwrap

import pytest

from ancha.authoring import manual
from ancha.cli.main import _dispatch
from ancha.spec import kinds
from ancha.spec.checks import SHAPED, CheckReader
from ancha.spec.load import Loader
from ancha.spec.model import Source
from ancha.spec.project import Project
from ancha.twins.registry import find_tool
from tests import examples
from tests.support import ROOT

PATTERNS = ("README.md", "docs/*.md", "worlds/*/README.md", "ancha/**/README.md", "vitest/README.md")
PAGES = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

# These write nothing and end at once, so they are run. The second kind is run unless it names something.
NEED_NOTHING = ("docs", "schema", "scene schema", "completion", "twins coverage", "sandbox configuration")
NEED_A_PROJECT = re.compile(r"(test|world|scene|people|baseline) (list|validate)")
TAKE_TESTS = ("run", "explore", "test verify", "scene simulate", "scene validate")


@each_page
def test_commands_run_or_parse(page, monkeypatch, capsys):
    is_project = (page.parent / "ancha.yaml").exists()
    monkeypatch.chdir(page.parent if is_project else ROOT / "worlds/acme-support")
    for name in ("freeze", "set_threshold"):  # these are for a process of its own
        monkeypatch.setattr(f"gc.{name}", lambda *_: None)
    text = page.read_text()
    for script in examples.scripts(text):
        subprocess.run(["bash", "-n"], input=script, text=True, check=True)
        for program, *words in examples.commands(script):
            if program == "ancha":
                name, named = examples.split_command(words)[0], examples.parse_command(words)
                if name in (None, *NEED_NOTHING) or (NEED_A_PROJECT.fullmatch(name) and not named):
                    assert _dispatch(words) == 0, capsys.readouterr().err
                elif is_project and name in TAKE_TESTS:
                    assert Project.around(page.parent).load_tests([one for one in named if one], find_tool)
            elif program == "make":
                assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
    for span in examples.spans(text):
        if span.startswith("ancha "):
            examples.check_mention(span)
    for module in re.findall(r"python (?:-m )?(benchmarks[./]\w+)", text):
        path = ROOT / module.replace(".", "/")
        assert path.is_dir() or path.with_suffix(".py").exists(), module


@each_page
def test_yaml_is_valid_and_python_compiles(page, tmp_path):
    text = page.read_text()
    for block in examples.blocks(text, "yaml", "yml"):
        examples.check_yaml(block, text, tmp_path)
    for span in examples.spans(text):
        if setting := re.fullmatch(r"((?:agent|defaults)(?!\.restart)[.\w]*): (.+)", span):
            keys = setting[1].split(".")
            nested = "".join(f"{'  ' * depth}{key}:\n" for depth, key in enumerate(keys))
            examples.check_yaml(f"{nested.rstrip()} {setting[2]}", text, tmp_path)
    for block in examples.blocks(text, "python"):
        ast.parse(textwrap.dedent(block))


@pytest.mark.parametrize(
    "wrong",
    [
        "- { id: a, github.issue: { repo: $app, lables: [p1] } }",
        "actors: [{ at: 2, slack.post: { channel: $help, user: $mike, text: Hi } }]",
        "decides: [{ id: a, needs: [laura.plan], options: [p1, p2], choose: [{ option: p3 }] }]",
        "until: { pull_marged: $fix }",
        "agent: { events: sockets }",
        "{ id: a, world: acme-support, checks: [{ id: b, revealed: [laura.nothing] }] }",
        "nonsense: 1",
    ],
)
def test_wrong_yaml_would_be_noticed(wrong, tmp_path):
    with pytest.raises((AssertionError, examples.AnchaError)):
        examples.check_yaml(wrong, "", tmp_path)


def test_a_wrong_command_would_be_noticed():
    script = 'A=1 ancha run -n 2 > out  # a note\neval "$(ancha world env)" && ancha runs'
    found = [words[1:] for words in examples.commands(script) if words[0] == "ancha"]
    assert found == [["run", "-n", "2"], ["world", "env"], ["runs"]]
    for wrong in ("run --on moon", "world go", "replay"):
        with pytest.raises(Exception, match=r"moon|no command|requires"):
            examples.parse_command(wrong.split())
    with pytest.raises(AssertionError):
        examples.check_mention("ancha explain [RUN] [--attempts ID]")


def test_the_reference_is_current():
    stored = (ROOT / "docs/reference.md").read_text()
    assert stored == manual.text_of("reference"), "Run: ancha docs reference > docs/reference.md"


def test_the_reference_has_the_kinds_that_the_loader_takes():
    loader = Loader(Source("w.yaml", b"version: 2\ntools: [slack]"), find_tool, None)
    loader.load()
    predicates = loader.readers[0]
    of_tools = {*predicates.records, *predicates.probes}
    shared = set(kinds.SHARED) - {"<tool>.<record>"}
    assert set(predicates.forms) - of_tools == {*shared, "elapsed"}
    assert set(CheckReader(predicates).kinds) - of_tools == {*shared, *kinds.CHECKS, *SHAPED}


RELAY = """
    event = json.loads(os.environ["ANCHA_EVENT_JSON"])["event"]
    memory = os.environ["ANCHA_STATE_DIR"] + "/asked"
    ben = next(user["id"] for user in slack("users.list")["members"] if user["name"] == "ben")
    if not os.path.exists(memory):
        json.dump(event, open(memory, "w"))
        slack("chat.postMessage", channel=ben, text="What is the workaround?")
    elif event["user"] == ben and {tells}:
        asked = json.load(open(memory))
        slack("chat.postMessage", channel=asked["channel"], thread_ts=asked["ts"], text=event["text"])
"""


def test_the_readme_leads_from_a_sentence_to_a_failure_and_a_fix(folder):
    script = examples.blocks(PAGES[0].read_text(), "sh")[1]
    init, run, explain, again, compare = (words[1:] for words in examples.commands(script))
    folder.write("requirements.txt", "slack_sdk\n")
    folder.agent(RELAY.format(tells=False))
    folder.text(*init)
    folder.text(*run, code=1)
    assert "no message from the agent reached laura" in folder.text(*explain)
    folder.agent(RELAY.format(tells=True))
    folder.text(*again)
    assert "it failed and now passes" in folder.text(*compare)


def test_the_world_and_test_in_files_pass_a_good_agent_and_fail_an_idle_one(folder):
    for block in examples.blocks((ROOT / "docs/files.md").read_text(), "yaml")[1:3]:
        folder.write(block.split()[1], block)
    agent = folder.agent("""
        event = json.loads(env["ANCHA_EVENT_JSON"])["event"]
        if "thread_ts" in event:
            ben = next(user["id"] for user in slack("users.list")["members"] if user["name"] == "ben")
            slack("chat.postMessage", channel=ben, text="Laura uses " + event["text"])
        else:
            slack("chat.postMessage", channel=event["channel"], thread_ts=event["ts"], text="Which browser do you use?")
    """)
    run = "run", "--input", "per_event", "--agent"
    assert folder.json(*run, agent)["summary"]["passed"] == 1
    assert folder.json(*run, "true", code=1)["summary"]["failed"] == 1


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
