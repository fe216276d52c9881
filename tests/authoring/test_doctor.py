import pytest

from ancha.authoring.doctor import examine
from ancha.spec.project import Project
from tests.support import scene

NODE = 'import { WebClient } from "@slack/web-api"; new WebClient(process.env.SLACK_TOKEN)'


def faults(folder, agent="run: /bin/true", rest=""):
    folder.write("ancha.yaml", f"version: 2\nagent: {{ {agent} }}\n{rest}")
    findings = [finding for finding in examine(Project.around(folder.path)) if finding.level != "ok"]
    assert all(finding.fix for finding in findings)
    return {finding.code: finding.level for finding in findings}


@pytest.fixture(autouse=True)
def a_test(folder):
    folder.write("scenes/reply/scene.yaml", scene(extra="people: [{ ref: ben, name: Ben, role: developer }]"))


def test_warnings_alone_exit_with_0_and_an_error_with_2(folder):
    assert [f["code"] for f in folder.json("doctor")["findings"] if f["fix"]] == ["no_settings", "no_agent"]
    folder.write("ancha.yaml", "version: 2\nagent: { rn: x }\n")
    assert "ancha.yaml:2: agent.rn" in folder.text("doctor", code=2)


@pytest.mark.parametrize(
    ("agent", "rest", "found"),
    [
        ("run: /bin/true", "", {}),
        ("run: /bin/sh gone.sh", "", {"agent_not_found": "error"}),
        ("run: /bin/true", "defaults: { on: sandbox }", {"cannot_seal": "error"}),
        ("run: x, container: { image: y }", "defaults: { on: docker }", {"cannot_seal": "error"}),
        ("run: /bin/true, clock: world", "", {"no_faketime": "error"}),
        ("run: /bin/true, env: [OPENAI_API_KEY]", "", {"no_key": "warning"}),
        ("run: /bin/true", "defaults: { people_model: claude-haiku-5-5 }", {"no_key": "error"}),
    ],
)
def test_it_asks_only_for_what_the_project_needs(folder, monkeypatch, agent, rest, found):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr("ancha.runner.faketime.PLACES", ())
    assert faults(folder, agent, rest) == found


def test_it_compares_the_source_with_the_settings(folder):
    folder.write("app.js", NODE + "; new SocketModeClient()")
    assert set(faults(folder)) == {"unmapped_variable", "wrong_input"}
    assert "real_vendor" in faults(folder, "run: NODE_OPTIONS=--inspect node app.js")
    folder.write("app.js", NODE.replace("TOKEN", "TOKEN, { slackApiUrl: process.env.SLACK_API_URL }"))
    assert not faults(folder, "run: /bin/true, env: { SLACK_TOKEN: $SLACK_BOT_TOKEN }")


def test_it_notices_an_agent_that_never_called_a_twin(folder):
    agent = f'run: "{folder.agent("")}"'
    assert not faults(folder, agent)
    folder.json("run", code=1)
    assert faults(folder, agent) == {"no_calls": "warning"}
    folder.agent("answer()")
    folder.json("run")
    folder.json("run", "--agent", "true", code=1)
    assert not faults(folder, agent)
