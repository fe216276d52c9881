"""Agents on the official SDKs replay to the same digest, with their model stopped."""

import json
import re
import shlex
import shutil
import time
from itertools import count
from pathlib import Path

import pytest

from ancha.spec.project import Project
from ancha.workspace.vault import Vault
from tests.programs import need
from tests.runner import scripted_model
from tests.runner.scripted_model import KEY
from tests.support import ROOT, scene

model = scripted_model.model

ASK = """
prompt = [{"role": "user", "content": "Answer Mike, at length"}]
own = [{"role": "user", "content": " ".join(env[n] for n in ("ANCHA_STATE_DIR", "ANCHA_ATTEMPT_ID", "SLACK_API_URL"))}]
"""
AGENTS = {
    "anthropic": """
import anthropic
client = anthropic.Anthropic(max_retries=0)
with client.messages.stream(model="claude-haiku-4-5", max_tokens=9, messages=own) as stream:
    assert own[0]["content"] in (first := stream.get_final_text())
answer(first + client.messages.create(model="claude-haiku-4-5", max_tokens=9, messages=prompt).content[0].text)
""",
    "openai": """
import openai
client = openai.OpenAI(max_retries=0)
stream = client.chat.completions.create(model="gpt-4o-mini", messages=own, stream=True)
assert own[0]["content"] in (first := "".join(part.choices[0].delta.content for part in stream))
answer(first + client.responses.create(model="gpt-4o-mini", input=prompt).output_text)
""",
}
USAGE = {"input_tokens": 100, "output_tokens": 10}


@pytest.fixture
def fickle(model):
    """Repeats the prompt, after a number that is new each time."""
    numbers = count()

    def script(call):
        asked = json.loads(call.body)
        text = f"{next(numbers)}: {(asked.get('messages') or asked['input'])[0]['content']}"
        pieces, block = re.findall(".{1,5}", text), {"type": "text", "text": ""}
        message = {"type": "message", "role": "assistant", "model": asked["model"], "usage": USAGE}
        if call.path.endswith("/responses"):
            output = [{"type": "message", "content": [{"type": "output_text", "text": text}]}]
            call.reply({"model": asked["model"], "usage": USAGE, "output": output})
        elif call.path.endswith("/completions"):
            call.stream([*({"choices": [{"index": 0, "delta": {"content": p}}]} for p in pieces), "[DONE]"])
        elif asked.get("stream"):
            deltas = ({"type": "text_delta", "text": piece} for piece in pieces)
            call.stream(
                [
                    {"type": "message_start", "message": message | {"content": []}},
                    {"type": "content_block_start", "index": 0, "content_block": block},
                    *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
                    {"type": "message_stop"},
                ]
            )
        else:
            call.reply(message | {"content": [block | {"text": text}]})

    model.script = script
    return model


def set_up(folder, provider, code):
    key, agent = f"{provider.upper()}_API_KEY", folder.agent(ASK + code)
    folder.write("scenes/reply/scene.yaml", scene())
    folder.write("ancha.yaml", f"version: 2\nagent: {{ run: {agent}, env: [{key}] }}")
    return {key: KEY}


def stop(model):
    model.shutdown()
    model.server_close()


@pytest.mark.parametrize("provider", AGENTS)
def test_a_failure_replays_exactly_with_no_model_and_no_key(folder, fickle, provider):
    keys = set_up(folder, provider, AGENTS[provider])
    run = folder.json("run", "-n", 2, env=keys, code=1)
    first, second = run["attempts"]
    assert first["reason"] == "failed answered"
    use = run["summary"]["agent_model"]
    expected = (4, 400, pytest.approx(0.0006), 0) if provider == "anthropic" else (4, 200, None, 2)
    assert (use["calls"], use["input_tokens"], use["cost_usd"], use["unpriced"]) == expected
    stop(fickle)
    result = folder.json("replay", second["id"], code=1)
    assert (result["diverged"], result["attempt"]["digest"]) == (False, second["digest"])
    assert result["model_calls"] == {"recorded": 2, "served": 2, "live": 0, "difference": None}
    assert result["attempt"]["agent_model"]["cost_usd"] == 0

    folder.agent(ASK.replace("at length", "briefly") + AGENTS[provider])
    text = folder.text("replay", first["id"], env=keys, code=3)
    assert re.search(r"had to go live \(model call 2 differs .*got no answer", text)


def test_the_manuals_example(folder, fickle):
    page, code = (ROOT / "docs/models.md").read_text(), AGENTS["anthropic"] + "answer()"
    keys = set_up(folder, "anthropic", code)
    run, query, replay = (
        shlex.split(line)[1:] for line in re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines()
    )
    assert "the agent's model: 2 calls, 200 tokens in and 20 out, $0.0003" in folder.text(*run, env=keys)
    rows = [list(row.values()) for row in folder.json(*query)["rows"]]
    assert rows == [["claude-haiku-4-5", "live", 100, 10, 0.00015]] * 2
    folder.agent(ASK.replace("at length", "briefly") + code)
    assert re.search(r"\n\n```\n(.*?)```", page, re.S)[1] in folder.text(*replay, env=keys)
    assert folder.json("replay", "latest", "--log")["attempt"]["agent_model"]["cost_usd"] == 0


def test_a_sealed_agent_with_a_hard_coded_host_uses_a_stored_key_and_replays_sealed(
    folder, fickle, tmp_path_factory, monkeypatch
):
    need("bwrap")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    code = """
assert "scripted" not in str(env)
answer(json.loads(fetch("https://api.openai.com/v1/responses", {"model": "m", "input": own}, env["OPENAI_API_KEY"]))["output"][0]["content"][0]["text"])
"""
    set_up(folder, "openai", code)
    (vault := Vault(Project.around(folder.path))).set("OPENAI_API_KEY", KEY.encode())
    (attempt,) = folder.json("run", "--on", "sandbox", code=1)["attempts"]
    assert (attempt["reason"], fickle.calls[0].headers["Authorization"]) == (
        "failed answered",
        f"Bearer {KEY}",
    )
    stop(fickle)
    vault.delete("OPENAI_API_KEY")
    result = folder.json("replay", attempt["id"], code=1)
    assert (result["attempt"]["digest"], result["model_calls"]["served"]) == (attempt["digest"], 1)
    assert folder.json("runs", "latest")["target"] == "sandbox"


def test_a_model_that_hangs_until_the_timeout_leaves_the_attempt_ungraded(folder, model):
    model.script = lambda call: call.await_hang_up()
    agent = folder.agent('fetch(env["OPENAI_BASE_URL"] + "/responses", {})')
    file = folder.write("scene.yaml", scene(extra="timeout: 3s"))
    (attempt,) = folder.json("run", file, "--agent", agent, code=3)["attempts"]
    assert (attempt["ended_by"], "was silent" in attempt["reason"]) == ("timeout", True)


def test_the_time_that_a_model_took_passes_again_for_an_agent_that_tells_it_the_time(folder, model):
    need("faketime")
    model.script = lambda call: (time.sleep(0.3), call.reply({}))
    agent = folder.agent("""
        for _ in range(2):
            fetch(env["OPENAI_BASE_URL"] + "/responses", {"input": time.strftime("%X")})
        answer()
    """)
    folder.write("ancha.yaml", f"version: 2\nagent: {{ run: {agent}, clock: world }}")
    folder.text("run", folder.write("scene.yaml", scene(extra="time_scale: 100\ntimeout: 1h")))
    assert model.calls[0].body != model.calls[1].body
    result = folder.json("replay", "latest")
    assert (result["diverged"], result["model_calls"]["served"]) == (False, 2)


def test_a_run_from_before_answers_were_stored_opens_and_replays(folder, model):
    shutil.copytree(ROOT / "tests/cli/stored_without_answers", folder.path / ".ancha")
    agent = folder.agent('fetch(env["OPENAI_BASE_URL"] + "/chat/completions", {}); answer()')
    (attempt,) = folder.json("runs", "latest")["attempts"]
    rows = folder.json("sql", "SELECT kind, provider, status, cost_usd FROM model_calls")["rows"]
    assert rows == [{"kind": "agent", "provider": "openai", "status": 200, "cost_usd": None}]
    assert not folder.json("replay", attempt["id"], "--log")["diverged"]
    result = folder.json("replay", attempt["id"], "--agent", agent)
    assert (result["diverged"], result["model_calls"]["live"]) == (False, 1)
    assert "were not stored" in result["model_calls"]["difference"]["summary"]


def test_an_altered_recording_is_refused_and_not_blamed_on_the_agent(folder, model):
    model.script = lambda call: call.stream([{"choices": []}, "[DONE]"])
    agent = folder.agent('fetch(env["OPENAI_BASE_URL"] + "/chat/completions", {}); answer()')
    (attempt,) = folder.json("run", folder.write("scene.yaml", scene()), "--agent", agent)["attempts"]
    answer = next(path for path in Path(attempt["dir"], "blobs").iterdir() if b"[DONE]" in path.read_bytes())
    answer.write_bytes(answer.read_bytes().replace(b"\n", b"\r\n"))
    assert folder.json("replay", attempt["id"])["model_calls"]["served"] == 1
    answer.write_bytes(b"")
    error = folder.json("replay", attempt["id"], code=2)["error"]
    assert error["code"] == "damaged_results" and error["file"].endswith(answer.name)
