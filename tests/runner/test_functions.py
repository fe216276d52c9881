import asyncio
import threading

import pytest
from slack_sdk.web.async_client import AsyncWebClient

import ancha
from tests.support import scene


async def answer(env):
    slack = AsyncWebClient(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"])
    question = (
        await slack.conversations_history(channel=(await slack.users_conversations())["channels"][0]["id"])
    )["messages"][0]
    await slack.chat_postMessage(channel="#support", thread_ts=question["ts"], text="export")


def test_an_async_function_gives_the_same_digests_here_in_workers_and_under_a_running_loop(folder):
    file = folder.write("scene.yaml", scene())

    async def under_a_loop():
        return ancha.run(file, agent=answer, attempts=2)

    runs = [ancha.run(file, agent=lambda env: answer(env), attempts=2, jobs=1), asyncio.run(under_a_loop())]
    assert all(run.ok for run in runs)
    assert [a.digest for a in runs[0].attempts] == [a.digest for a in runs[1].attempts]
    assert not ancha.replay("latest", agent=answer).diverged
    in_workers = ancha.run(file, agent=lambda env: None, attempts=2, jobs=2)
    assert [(a.verdict, a.ended_by) for a in in_workers.attempts] == [("fail", "quiet")] * 2


def test_a_function_that_raises_or_hangs_fails(folder):
    file, release = folder.write("scene.yaml", scene()), threading.Event()
    (raised,) = ancha.run(file, agent=lambda env: env["MISSING"]).attempts
    assert (raised.verdict, raised.ended_by, "KeyError: 'MISSING'" in raised.last_output) == (
        "fail",
        "crash",
        True,
    )
    folder.write(file, scene(extra="timeout: 300ms"))
    (hung,) = ancha.run(file, agent=lambda env: release.wait()).attempts
    release.set()
    assert (hung.verdict, hung.ended_by) == ("fail", "timeout")


def test_a_function_must_take_the_variables(folder):
    with pytest.raises(ancha.AnchaError, match="one argument"):
        ancha.run(folder.write("scene.yaml", scene()), agent=lambda: None)


@pytest.mark.parametrize("options", [{"input": "cmd"}, {"seed": 1.5}, {"attempts": "3"}, {"jobs": 2}])
def test_a_bad_argument_stores_nothing(folder, options):
    lock = threading.Lock()
    with pytest.raises(ancha.AnchaError):
        ancha.run(folder.write("scene.yaml", scene()), agent=lambda env: lock, **options)
    assert not (folder.path / ".ancha").exists()
