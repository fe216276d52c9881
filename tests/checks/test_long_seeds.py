"""What is worked out from a seed is kept between attempts, and nothing of one attempt reaches the next."""

from slack_sdk import WebClient

from ancha.checks.database import AttemptDatabase
from ancha.checks.explaining import conversation, explain
from ancha.checks.grading import outcome_of
from ancha.kernel.core import Kernel
from ancha.kernel.log import LOG, Log
from ancha.rules.matching import Matches
from tests.support import Served, scene

OLDER = "".join(
    f"      - {{ channel: ${place}, user: $mike, at: -{200 - n}s, text: Note{n} in {place} }}\n"
    for n in range(40)
    for place in ("support", "closed")
)


def serve(folder, check):
    served = Served(scene(check).replace("\nchecks:", f"{OLDER}\nchecks:"), folder)
    return served, WebClient(served.env["SLACK_BOT_TOKEN"], served.env["SLACK_API_URL"])


def test_a_predicate_reads_the_seed_once_and_follows_a_name_that_moves(tmp_path, monkeypatch):
    served, slack = serve(tmp_path, "{ id: it, slack.message: { in: '#support', text_contains: note3 } }")
    world, selector = served.world, served.test.checks[0].demands[0]
    first = Matches(world.kernel, selector)
    world.kernel.watchers.append(first.update)
    assert len(first) == 11
    slack.conversations_rename(channel=served.id_of("support"), name="old")
    slack.chat_postMessage(channel=slack.conversations_create(name="other")["channel"]["id"], text="Note3")
    assert len(first) == 11
    slack.chat_postMessage(channel=slack.conversations_create(name="support")["channel"]["id"], text="Note3")
    assert len(first) == 12
    assert len(Matches(world.kernel, selector)) == 1  # a world that has changed is read afresh
    served.close()

    monkeypatch.delattr(Matches, "_match")
    assert len(Matches(Kernel(world.seed.tables, 0, 2, Log()), selector)) == 11


def test_an_explanation_shows_the_thread_s_start_and_the_latest_of_its_channel(tmp_path):
    served, slack = serve(tmp_path, "{ id: it, slack.message: { from: $bot, text_contains: goodbye } }")
    question = slack.conversations_history(channel=served.id_of("support"))["messages"][-1]
    slack.chat_postMessage(channel="support", thread_ts=question["ts"], text="Hi")
    served.close()
    db, seed = AttemptDatabase(), served.world.seed
    db.load_seed(seed.digest, seed.lines)
    history = db.load_log("run", "attempt", "test", tmp_path / LOG)
    (failure,) = explain(db, history, [outcome_of(db, history, served.test.checks[0])])
    said = [line.rpartition(": ")[2] for line in failure.conversation]
    assert said == ["Where is the export?", *(f"Note{n} in support" for n in range(22, 40)), "Hi"]
    assert len(conversation(db, history)) == 1
