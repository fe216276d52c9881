"""A selector is one definition with two readers: SQL over the log, and Python over live records."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slack_sdk import WebClient

from ancha.checks.database import AttemptDatabase
from ancha.checks.selecting import find_records
from ancha.rules.matching import Matches
from tests.support import Served, load, scene

TEXTS = [
    "Export  *READY*",
    "it\u2019s in R&amp;D",
    "caf\u00e9\u00a0open",
    "cafe\u0301\nopen",
    "100%_done, 1,200 in ENG\u201112",
    "\u00c9T\u00c9",
    "12000 at 09:00 for 4.50",
]
CONDITIONS = {
    "slack.message": [
        *(
            "from: $bot",
            "from: $mike",
            "channel: $support",
            "channel: '#MADE'",
            "ref: $question",
            "thread: null",
        ),
        *("from_bot: true", "from_bot: false"),
        *("in_thread_of: $question", "not_in_thread_of: [$question]", "mentions: [$mike]", "notice: true"),
        *("text_contains: export ready", 'text_contains: ["it\'s", r&d]', "text_contains: caf\u00e9 open"),
        *(
            "text_contains: '%_'",
            "text_contains: 1200 in eng-12",
            *(f"text_contains: '{part}'" for part in ("1,200", "200", "eng-1", "9:00 for 4.5", "0 at 0")),
            "text: \u00e9t\u00e9",
            "at_us_gte: 1793023200002000",
            "blocks_contains: mrkdwn",
        ),
    ],
    "slack.channel": ["name: MADE", "name_contains: o", "members: [$bot, $mike]", "is_archived: false"],
    "message": [
        "from: $bot",
        "in: $support",
        "in: $question",
        "in_thread_of: $question",
        "text_contains: open",
    ],
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    served = Served(scene(), tmp_path_factory.mktemp("world"))
    slack = WebClient(served.env["SLACK_BOT_TOKEN"], served.env["SLACK_API_URL"])
    support, question = served.id_of("support"), served.id_of("question")
    made = slack.conversations_create(name="made")["channel"]["id"]
    for number, text in enumerate([*TEXTS, f"<@{served.id_of('mike')}>"]):
        slack.chat_postMessage(
            channel=made if number % 3 == 2 else support,
            text=text,
            thread_ts=question if number % 3 == 0 else None,
        )
    slack.chat_postMessage(
        channel=support, text="x", blocks=[{"type": "section", "text": {"type": "mrkdwn", "text": "open"}}]
    )
    slack.chat_delete(channel=support, ts=slack.chat_postMessage(channel=support, text="export ready")["ts"])
    db, world = AttemptDatabase(), served.world
    db.load_seed(world.seed.digest, world.seed.lines)
    yield world.kernel, db, db.load_log("run", "attempt", "test", world.folder / "events.jsonl")
    served.close()


@settings(max_examples=150)
@given(st.data())
def test_both_count_the_same_records(played, data):
    kernel, db, history = played
    kind = data.draw(st.sampled_from(sorted(CONDITIONS)))
    conditions = data.draw(
        st.lists(st.sampled_from(CONDITIONS[kind]), max_size=3, unique_by=lambda c: c.partition(":")[0])
    )

    def selector(count):
        return (
            load(scene(f"{{ id: it, {kind}: {{ {', '.join([*conditions, f'count: {count}'])} }} }}"))
            .checks[0]
            .demands[0]
        )

    found = len(Matches(kernel, selector(1)))
    assert find_records(db, history, selector(found or 1)).result == ("met" if found else "missing")
    forbidden = len(Matches(kernel, selector(0)))
    assert find_records(db, history, selector(0)).actual.startswith(str(forbidden or "no"))
