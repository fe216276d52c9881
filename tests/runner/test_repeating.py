"""Two runs of the same thing have the same digest, and two runs of other things do not."""

import asyncio
import subprocess
import sys
from base64 import b64encode

import pytest

from ancha.authoring.acme import world_text
from ancha.kernel.digest import SECRET, digest
from ancha.kernel.log import LOG, read_log
from ancha.people.settings import Casting, PeopleSettings
from ancha.runner import stopwatch
from ancha.runner.seeding import plant
from ancha.runner.stage import Stage
from ancha.runner.world import LiveWorld
from ancha.spec.times import SECOND
from ancha.twins.kit.wire import Request
from benchmarks.soak.agent import Watch
from tests.support import ROOT, load, scene
from tests.twins.describing import Ask, body, description
from tests.twins.github.test_smart_http import Git, program  # noqa: F401

REPO = "/repos/acme/records"


def send(served, method, path, given=None, **headers):
    (key,) = served.world.twins
    (reply,) = description(key).send(served, Ask(method, path, body=given, headers=headers))
    return reply


def commit_a_file(served, content):
    given = {"message": "Add notes", "content": b64encode(content).decode()}
    sha = body(send(served, "PUT", f"{REPO}/contents/notes.txt", given))["content"]["sha"]
    assert send(served, "DELETE", f"{REPO}/contents/notes.txt", {"message": "Undo", "sha": sha}).status == 200


def commit_in_steps(served, content):
    def make(kind, **given):
        return body(send(served, "POST", f"{REPO}/git/{kind}", given))["sha"]

    blob = make("blobs", content=b64encode(content).decode(), encoding="base64")
    tree = make("trees", tree=[{"path": "a", "mode": "100644", "sha": blob}])
    branch = {"ref": "refs/heads/notes", "sha": make("commits", message="Add notes", tree=tree)}
    assert send(served, "POST", f"{REPO}/git/refs", branch).status == 201


def put_an_object(served, content):
    assert send(served, "PUT", "/acme-exports/notes.txt", content).status == 200
    assert send(served, "PUT", "/acme-exports/notes.bin", b"\0" + content).status == 200


def upload_bytes(served, content):
    headers = {"Content-Type": "application/octet-stream", "Dropbox-API-Arg": '{"path": "/a.bin"}'}
    assert send(served, "POST", "/2/files/upload", b"\0" + content, **headers).status == 200


def be_refused(served, content):
    assert send(served, "PUT", "/v1.0/me/drive/items/none/content", content).status == 404


def digests(serve, key, write):
    """With the attempt's own address and token twice, and once more beside other words."""
    for words in ("See", "See", "Saw"):
        served = serve(world_text([key]))
        served.world.twins[key].subscribed = True  # webhooks spell hashes in more ways
        token = next(value for value in served.env.values() if SECRET.search(value.encode()))
        write(served, f"{words} {served.world.twins[key].origin} {token}\n".encode())
        yield digest(served.events())


@pytest.mark.parametrize(
    ("key", "write"),
    [
        ("github", commit_a_file),
        ("github", commit_in_steps),
        ("amazon-s3", put_an_object),
        ("dropbox", upload_bytes),
        ("microsoft-word", be_refused),
    ],
)
def test_a_file_may_hold_what_is_the_attempt_s_own(serve, key, write):
    first, second, other = digests(serve, key, write)
    assert first == second != other


def test_so_may_a_push(serve, program):  # noqa: F811
    def push(served, content):
        git = Git(program, served, served.world.folder / "home")
        git("clone", git.url, ".")
        for name in ("first", "second"):
            git.commit("Add notes", **{name: content if name == "first" else b"plain\n"})
            git("push")

    first, second, other = digests(serve, "github", push)
    assert first == second != other


def test_a_later_file_still_counts_byte_for_byte(serve):
    def after_a_marked_one(content):
        served = serve(world_text(["dropbox"]))
        upload_bytes(served, served.world.twins["dropbox"].origin.encode())
        headers = {"Content-Type": "application/octet-stream", "Dropbox-API-Arg": '{"path": "/b.bin"}'}
        send(served, "POST", "/2/files/upload", content, **headers)
        return digest(served.events())

    assert after_a_marked_one(b"\0\1") != after_a_marked_one(b"\0\2")


async def staged(folder, rules=""):
    test = load(scene(extra=rules))
    stage = Stage(LiveWorld(test, plant(test.world), 1, folder))
    await stage.open({}, PeopleSettings(casting=Casting()))
    return stage


async def ask(stage):
    slack = stage.world.twins["slack"]
    return (
        await stage.world.answer(slack, Request("GET", "/api/auth.test", "", {}, b"", user=slack.bot))
    ).status


async def elapsed_us(stage):
    await stage.close()
    return stage.clock.now - stage.world.test.world.start_us


def test_a_world_does_not_play_on_when_the_agent_crashes_while_somebody_thinks(tmp_path):
    async def play():
        stage = await staged(tmp_path)

        async def think():
            stage.end("crash")

        def person():
            yield stage.clock.errand("thinking", think)
            yield stage.clock.timer(stage.clock.now + 1_000)

        stage.kernel.run(lambda: stage.clock.env.process(person()))
        await stage.play()
        return await elapsed_us(stage)

    assert asyncio.run(play()) == 0


def test_a_slice_of_the_soak():
    """Ten attempts in each of six worlds."""
    command = [sys.executable, "-m", "benchmarks.soak", "0", "60", "--per-world", "10"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    lines = (line.replace(",", "").split() for line in done.stdout.splitlines())
    totals = {words[0]: int(words[1]) for words in lines if words[0].endswith(":")}
    assert totals["verdicts:"] == 60
    assert min(totals[name] for name in ("calls:", "writes:", "faults:", "people:")) > 20


@pytest.mark.parametrize("real_s", [0, 60])
def test_a_rate_limit_that_has_run_out_costs_a_later_turn_nothing(tmp_path, monkeypatch, real_s):
    watch = Watch()
    monkeypatch.setattr(stopwatch, "time", watch)

    async def play():
        stage = await staged(tmp_path, "rules: { api_faults: [{ fail: rate_limit, times: 1, delay: 45s }] }")
        stage.turn.begin()
        assert await ask(stage) == 429
        stage.turn.end()
        await stage.pass_time(60 * SECOND, "test")
        watch.now_s += real_s
        stage.turn.begin()
        assert [await ask(stage), await ask(stage)] == [200, 200]
        return await elapsed_us(stage)

    assert asyncio.run(play()) == 60 * SECOND


def test_a_call_waits_for_the_whole_of_a_charge_that_has_begun(tmp_path, monkeypatch):
    watch = Watch()
    monkeypatch.setattr(stopwatch, "time", watch)

    async def play():
        stage = await staged(
            tmp_path, "rules: { actors: [{ at: 1m, slack.post: { user: $mike, dm: $bot, text: Hi } }] }"
        )
        calls = []

        async def think():
            calls.append(asyncio.ensure_future(ask(stage)))

        def person():
            for _ in range(2):
                yield stage.clock.timer(stage.clock.now + SECOND)
                yield stage.clock.errand("thinking", think)

        stage.kernel.run(lambda: stage.clock.env.process(person()))
        stage.turn.begin()
        watch.now_s += 25
        await stage.charge()
        assert await asyncio.gather(*calls) == [200, 200]
        await stage.close()
        start, *events = read_log(tmp_path / LOG)
        return [event.sim_us - start.sim_us for event in events if event.kind == "call"]

    assert asyncio.run(play()) == [20 * SECOND] * 2
