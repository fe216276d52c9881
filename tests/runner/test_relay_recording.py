"""What the relay stores of each model call, and how it serves that back."""

import gzip
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead
from itertools import count

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancha.runner.models import journal, tape
from ancha.runner.models.bodies import Answer
from benchmarks.soak.agent import Watch
from tests.runner import scripted_model
from tests.runner.scripted_model import ASK, KEY, MESSAGE, claude, gpt, is_held, send
from tests.support import wait_for

model, relayed = scripted_model.model, scripted_model.relayed

HAIKU, MINI = "claude-haiku-4-5", "gpt-4o-mini"
CACHED = {"input_tokens": 100, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 10}
CHAT = {"prompt_tokens": 1100, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 1000}}
RESPONSE = {"input_tokens": 1100, "output_tokens": 20, "input_tokens_details": {"cached_tokens": 1000}}
# Dollars for a million tokens: Haiku 1 in, 0.1 read, 1.25 written, 5 out; the mini 0.15, 0.075 and 0.6.
HAIKU_USE = (HAIKU, 1110, 20, 1000, 10, pytest.approx(312.5e-6))
MINI_USE = (MINI, 1100, 20, 1000, 0, pytest.approx(102e-6))
ANSWERS = {
    "messages": ({"model": HAIKU, "usage": CACHED | {"output_tokens": 20}}, HAIKU_USE),
    "messages, streamed": (
        [
            {"type": "message_start", "message": {"model": HAIKU, "usage": CACHED | {"output_tokens": 1}}},
            {"type": "message_delta", "usage": {"output_tokens": 20, "input_tokens": None}},
        ],
        HAIKU_USE,
    ),
    "chat/completions": ({"model": MINI, "usage": CHAT}, MINI_USE),
    "chat/completions, streamed": ([{"model": MINI, "usage": None}, {"usage": CHAT}, "[DONE]"], MINI_USE),
    "chat/completions, with no usage": ([{"model": MINI}, "[DONE]"], (MINI, None, None, None, None, None)),
    "chat/completions, unknown": ({"model": "new", "usage": CHAT}, ("new", 1100, 20, 1000, 0, None)),
    "chat/completions, routed": ({"model": "a/b", "usage": CHAT | {"cost": 0.5}}, ("a/b", 1100, 20, 1000, 0, 0.5)),
    "chat/completions, odd": ({"model": 3, "usage": [], "message": ""}, ("scripted", None, None, None, None, None)),
    "responses": ({"model": MINI, "usage": RESPONSE}, MINI_USE),
    "responses, streamed": ([{"type": "response.completed", "response": {"model": MINI, "usage": RESPONSE}}], MINI_USE),
    "embeddings": (
        {"model": "text-embedding-3-small", "usage": {"prompt_tokens": 1000}},
        ("text-embedding-3-small", 1000, 0, 0, 0, pytest.approx(20e-6)),
    ),
}  # fmt: skip
USE = ("model", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd")


def post(env, body, path="/responses", **headers):
    return send(env["OPENAI_BASE_URL"] + path, body=json.dumps(body), headers=headers)


def deltas(text, size=3, kind="text"):
    parts = ({"type": f"{kind}_delta", kind: text[at : at + size]} for at in range(0, len(text), size))
    return [{"type": "content_block_delta", "index": int(kind == "text"), "delta": part} for part in parts]


def numbered(model):
    """From here on, no two answers are alike."""
    numbers = count()
    model.script = lambda call: call.reply({"n": next(numbers)})


@pytest.mark.parametrize("packed", [False, True])
def test_tokens_and_cost_are_read_from_each_kind_of_answer(relayed, model, packed):
    def script(call):
        answer = ANSWERS[json.loads(call.body)["name"]][0]
        if isinstance(answer, list):
            answer = "".join(f"data: {one if one == '[DONE]' else json.dumps(one)}\r\n\r\n" for one in answer)
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        call.reply(
            gzip.compress(content) if packed else content, 200, [("Content-Encoding", "gzip")] * packed
        )

    def agent(env, stage):
        for name in ANSWERS:
            post(env, {"model": "scripted", "name": name}, "/" + name.partition(",")[0])

    model.script = script
    calls = relayed(agent)
    assert [tuple(map(call.get, USE)) for call in calls] == [use for _, use in ANSWERS.values()]
    assert (
        json.loads((relayed.folder / "blobs" / calls[0]["response"]).read_bytes()) == ANSWERS["messages"][0]
    )
    assert {call["cost_usd"] for call in relayed(agent, recorded=relayed.folder)} == {0}


def test_prices_are_read_without_importing_litellm():
    code = "import sys, ancha.runner.models.usage as u; assert u._table() and 'litellm' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_key_that_a_model_spells_out_in_pieces_is_not_stored(relayed, model):
    model.script = lambda call: call.stream(deltas(f"It is {KEY}."))
    (call,) = relayed(lambda env, _: post(env, {"input": KEY}), OPENAI_API_KEY=KEY)
    request, response = (
        (relayed.folder / "blobs" / call[name]).read_bytes() for name in ("request", "response")
    )
    assert json.loads(request) == {"input": "${OPENAI_API_KEY}"}
    assert (
        "".join(one["delta"]["text"] for one in Answer(response).documents.values())
        == "It is ${OPENAI_API_KEY}."
    )


@given(st.lists(st.text("abé\n", max_size=4)), st.sampled_from(["", "x", "xy", "wxyz"]))
def test_a_text_is_rewritten_however_it_was_cut(pieces, new):
    events = ({"choices": [{"index": n, "delta": {"content": piece}}]} for piece in pieces for n in (0, 1))
    content = b"".join(b"data: %b\n\n" % json.dumps(event).encode() for event in events)
    after = Answer(Answer(content).rewritten(lambda text: text.replace("ab", new))).documents.values()
    got = [document["choices"][0]["delta"]["content"] for document in after]
    assert "".join(got[::2]) == "".join(got[1::2]) == "".join(pieces).replace("ab", new)
    assert len(new) != 2 or list(map(len, got[::2])) == list(map(len, pieces))


@pytest.mark.parametrize("streamed", [False, True])
def test_this_attempts_addresses_and_tokens_take_the_recorded_ones_places(relayed, model, streamed):
    thoughts = []

    def script(call):
        said = json.loads(call.body)["messages"][0]["content"]
        blocks = [{"type": "thinking", "thinking": said}, {"type": "text", "text": said}]
        if streamed:
            call.stream(deltas(said, kind="thinking") + deltas(said))
        else:
            call.reply(MESSAGE | {"content": blocks})

    def agent(env, stage):
        world = stage.world
        own = " ".join([world.env["SLACK_BOT_TOKEN"], env["OPENAI_BASE_URL"], *world.marks])
        ask = ASK | {
            "messages": [{"role": "user", "content": own}],
            "metadata": {"user_id": str(time.time())},
        }
        with claude(env) as client:
            answer = client.messages.create(**ask, stream=streamed)
            parts = [part.delta for part in answer] if streamed else answer.content
            assert "".join(getattr(part, "text", "") for part in parts) == own
            thoughts.append("".join(getattr(part, "thinking", "") for part in parts))
        post(env, {"messages": [{"content": "Go on"}], "earlier": thoughts[-1], "own": own})

    model.script = script
    relayed(agent)
    assert [call["source"] for call in relayed(agent, recorded=relayed.folder)] == ["replay"] * 2
    assert [call["source"] for call in relayed(agent, recorded=relayed.folder)] == ["replay"] * 2
    assert (len(model.calls), len(set(thoughts))) == (2, 1)  # thinking is signed, so it stays as it was


def test_a_repeated_prompt_gets_its_answers_in_order_and_the_first_difference_goes_live(relayed, model):
    def asking(*prompts):
        def agent(env, stage):
            got[:] = [json.loads(post(env, {"input": [{"content": text}]})[2])["n"] for text in prompts]

        return agent

    got = []
    numbered(model)
    relayed(asking("same", "same", "Tell Laura", "last"))
    recorded = relayed.folder
    calls = relayed(asking("same", "same", "Tell Mike", "last"), recorded=recorded)
    assert (got, [call["source"] for call in calls]) == ([0, 1, 4, 5], ["replay", "replay", "live", "live"])
    assert calls[2]["difference"] == {
        "call": 3,
        "summary": "call 3 differs from the recording in input[0].content",
        "path": "input[0].content",
        "recorded": "Tell Laura",
        "replayed": "Tell Mike",
    }
    calls = relayed(asking("same", "same", "Tell Laura", "last", "last"), recorded=recorded)
    assert (got, calls[4]["difference"]["summary"]) == (
        [0, 1, 2, 3, 6],
        "call 5 is new: the recording has no more",
    )


def test_overlapping_calls_end_in_their_recorded_order(relayed, model):
    orders = []

    def agent(env, stage):
        orders.append(heard := [])
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda place: heard.append(json.loads(post(env, place)[2])), (3, 1, 2, 0)))

    def script(call):
        place = json.loads(call.body)
        wait_for(lambda: (len(model.calls), len(orders[0])) == (4, place))
        time.sleep(0.25)  # a replay leaves the agent as long to take each answer in
        call.reply(call.body)

    model.script = script
    relayed(agent)
    relayed(agent, recorded=relayed.folder)
    assert (orders, len(model.calls)) == ([[0, 1, 2, 3]] * 2, 4)


def test_retries_are_replayed_and_excuse_nothing_once_they_succeed(relayed, model):
    statuses = iter([429, 500, 200])
    model.script = lambda call: call.reply(MESSAGE, next(statuses), [("Retry-After", "0.01")])

    def agent(env, stage):
        with claude(env) as client:
            assert client.with_options(max_retries=2).messages.create(**ASK).content[0].text == "The export"

    assert ([call["status"] for call in relayed(agent)], relayed.flaws) == ([429, 500, 200], {})
    calls = relayed(agent, recorded=relayed.folder)
    assert ([call["status"] for call in calls], relayed.flaws, len(model.calls)) == ([429, 500, 200], {}, 3)


OUTAGES = {
    "HTTP 529": lambda call: call.reply({}, 529),
    "refused its key": lambda call: call.reply({}, 401),
    "rate limit": lambda call: call.reply({}, 429),
    "in the middle of its": lambda call: call.stream(
        [{"type": "error", "error": {"type": "overloaded_error"}}]
    ),
    "middle of its answer": lambda call: call.stream(deltas("Half"), end=False),
    "was silent": lambda call: call.await_hang_up(),
    None: lambda call: call.reply({"error": {"type": "invalid_request_error"}}, 400),
}


@pytest.mark.parametrize("why", OUTAGES)
def test_an_outage_is_not_the_agents_fault_live_or_replayed_but_a_bad_request_is(
    relayed, model, why, monkeypatch
):
    errors, watch = [], Watch()
    monkeypatch.setattr(journal, "time", watch)  # the silence is the same however late a call gets there

    def script(call):
        watch.now_s += 1
        OUTAGES[why](call)

    def agent(env, stage):
        with claude(env) as client, pytest.raises(Exception) as caught:
            list(client.messages.create(**ASK, stream=True, timeout=1 if why == "was silent" else 30))
        errors.append(caught.type)
        wait_for(lambda: not is_held(stage))

    model.script = script
    relayed(agent)
    flaws = relayed.flaws
    assert why in flaws["absence"] if why else not flaws
    relayed(agent, recorded=relayed.folder)
    assert (relayed.flaws, errors[1], len(model.calls)) == (flaws, errors[0], 1)


def test_a_stream_that_the_agent_left_is_served_up_to_there(relayed, model, monkeypatch):
    model.script = lambda call: (call.stream(deltas("Enough now"), end=False), call.await_hang_up())

    def agent(env, stage):
        with claude(env) as client, client.messages.create(**ASK, stream=True) as stream:
            assert [next(stream).delta.text for _ in range(2)] == ["Eno", "ugh"]
        wait_for(lambda: not is_held(stage))

    def greedy(env, stage):
        with pytest.raises(IncompleteRead):
            send(env["ANTHROPIC_BASE_URL"] + "/v1/messages", body=json.dumps(ASK | {"stream": True}))

    (call,) = relayed(agent)
    recorded = relayed.folder
    assert (call["ending"], call["cost_usd"], relayed.flaws) == ("aborted", None, {})
    assert ([call["source"] for call in relayed(agent, recorded=recorded)], relayed.flaws) == (["replay"], {})
    monkeypatch.setattr("ancha.runner.relay.GRACE_S", 0)
    relayed(greedy, recorded=recorded)
    assert ("more of an answer than was recorded" in relayed.flaws["all"], len(model.calls)) == (True, 1)


def test_a_call_made_on_a_streams_first_words_does_not_wait_for_its_end(relayed, model, monkeypatch):
    monkeypatch.setattr(tape, "GRACE_S", 60)
    second = threading.Event()

    def script(call):
        if b"stream" not in call.body:
            call.reply({})
            return
        call.stream([{"choices": [{"index": 0, "delta": {"content": "First"}}]}], end=False)
        assert second.wait(30)
        call.chunk(b"data: [DONE]\n\n")
        call.await_hang_up()

    def agent(env, stage):
        with gpt(env) as client:
            for _ in client.chat.completions.create(**ASK, stream=True):
                post(env, {})
                second.set()
        wait_for(lambda: not is_held(stage))

    model.script = script
    assert [call["ending"] for call in relayed(agent)] == ["whole"] * 2
    assert [call["source"] for call in relayed(agent, recorded=relayed.folder)] == ["replay"] * 2


@pytest.mark.parametrize("sealed", [False, True])
def test_a_replay_needs_no_key_until_it_must_go_live(relayed, model, sealed):
    def asking(text):
        def agent(env, stage):
            assert "OPENAI_API_KEY" not in env
            key = env.get("ANTHROPIC_API_KEY", KEY)
            with anthropic.Anthropic(base_url=env["ANTHROPIC_BASE_URL"], api_key=key) as client:
                client.messages.create(**ASK, system=text)

        return agent

    relayed(asking("Be brief"), sealed, ANTHROPIC_API_KEY=KEY)
    recorded = relayed.folder
    relayed(asking("Be brief"), sealed, recorded=recorded)
    assert (relayed.relay.keys, relayed.flaws) == (("ANTHROPIC_API_KEY",), {})
    with pytest.raises(anthropic.PermissionDeniedError, match="ANTHROPIC_API_KEY is not set"):
        relayed(asking("Be kind"), sealed, recorded=recorded)
    assert len(model.calls) == 1
