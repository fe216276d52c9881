"""The help, completion and the manual, which must all describe the commands that exist."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from ancha.authoring import manual
from ancha.checks.explaining import Failure
from ancha.cli.main import COMMANDS, _dispatch
from tests.programs import need
from tests.support import ROOT

GUIDE = (ROOT / "docs/coding-agents.md").read_text()


@pytest.fixture
def ancha(capsys, monkeypatch):
    for name in ("freeze", "set_threshold"):  # these are for a process of its own
        monkeypatch.setattr(f"gc.{name}", lambda *_: None)

    def call(*words, code=0):
        assert _dispatch(list(words)) == code
        return capsys.readouterr().out

    return call


def test_the_short_help_and_the_advanced_one_share_the_commands(ancha):
    short, advanced = (
        set(re.findall(r"(?m)^  (\w+)", ancha(*words))) for words in (["--help"], ["advanced"])
    )
    assert {"init", "run", "doctor"} <= short
    assert {"scene", "mcp", "baseline", "sandbox"} <= advanced - short
    assert short | advanced == {"advanced", *(name.split()[0] for name in COMMANDS)}
    assert ancha("advanced", "scene", "schema") == ancha("scene", "schema")


def test_the_help_imports_no_library():
    code = "import sys, ancha.cli.main as m; m._dispatch(['--help']); assert 'cyclopts' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_every_command_describes_itself_as_json(ancha):
    for command in json.loads(ancha("--help", "--json"))["commands"]:
        described = json.loads(ancha(*command["name"].split(), "--help", "--json"))
        assert described["summary"]
        assert "--json" in [option["name"] for option in described["options"]], command
    options = {option["name"]: option for option in json.loads(ancha("help", "run", "--json"))["options"]}
    assert options["--attempts"]["aliases"] == ["-n"]
    assert "per_event" in options["--input"]["choices"]


_COMPLETE = {
    "bash": 'source _ancha; COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _ancha; echo "${{COMPREPLY[@]}}"',
    "fish": "source _ancha; complete -C '{}' | cut -f1",
    # zsh completes only in a terminal. There, Enter runs a stand-in that prints its last word.
    "zsh": """
        zmodload zsh/zpty; zpty z zsh -f -i
        zpty -w z 'fpath=($PWD $fpath); autoload -U compinit; compinit -u -D; ancha() {{ echo $@[-1] > said; exit }}'
        zpty -w z $'{}\\t'; zpty -r z > /dev/null; cat said
    """,
}


@pytest.mark.parametrize("shell", _COMPLETE)
def test_completion(ancha, tmp_path, shell):
    need(shell)
    (tmp_path / "_ancha").write_text(ancha("completion", shell))
    wanted = {"ancha doct": "doctor", "ancha test ne": "new", "ancha run --input per": "per_event"}
    for typed, word in wanted.items():
        command = [shell, "-c", _COMPLETE[shell].format(typed)]
        assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60).split() == [word]


def test_the_guide_is_short():
    assert len(GUIDE.splitlines()) < 120


def test_the_guide_names_the_variables_and_keys_that_exist(serve):
    env = serve("version: 2\ntools: [slack, github, datadog, pagerduty]").env
    assert set(re.findall(r"`((?:SLACK|GITHUB|DD|DATADOG|PAGERDUTY)_\w+)`", GUIDE)) <= set(env)
    rows = re.findall(r"(?m)^\| (`.*?`) \|", GUIDE.partition("## What explain says")[2])
    assert {"expected", "people"} <= set(re.findall(r"\w+", " ".join(rows))) <= set(Failure.__struct_fields__)


def test_docs_prints_each_page(ancha):
    topics = [page["topic"] for page in json.loads(ancha("docs", "--json"))["topics"]]
    assert sorted(topics) == sorted(
        [path.stem for path in ROOT.glob("docs/*.md")]
        + [path.parent.name.replace("_", "-") for path in ROOT.glob("ancha/twins/*/README.md")]
    )
    assert ancha("docs", "coding-agents") == GUIDE
    assert "`outcome`: One of `lost`, `won`." in ancha("docs", "stripe")
    slack = ancha("docs", "slack")
    assert "`chat.meMessage` counts as `chat.postMessage`\n" in slack
    assert "`hooks.respond` may count as `chat.update`, given any of `replace_original`" in slack
    assert "reference" in json.loads(ancha("docs", "predicates", "--json", code=2))["error"]["hint"]
    assert re.findall(r"\]\(docs/(.*)\.md\): \S", ancha("docs", "llms.txt")) == topics


def test_the_skill_and_the_section_come_from_the_guide():
    _, head, body = manual.skill().split("---\n", 2)
    assert list(yaml.safe_load(head)) == ["name", "description"]
    for text in (body, manual.agents_section()):
        assert "**Fix the agent, not the world or the checks.**" in text
        assert "](" not in text  # a relative link would lead nowhere
        assert all(map(manual.text_of, re.findall(r"`ancha docs ([\w-]+)`", text)))
    assert "Exit codes" in body
    assert "Exit codes" not in manual.agents_section()
