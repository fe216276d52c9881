from random import Random

import pytest

from ancha.twins.slack import messages
from ancha.twins.slack.access import repliers
from ancha.twins.slack.people import say
from ancha.twins.slack.records import Channel, Ephemeral, Message, Pin, Reaction, ScheduledMessage
from ancha.twins.slack.shapes import Post
from tests.twins.slack.workspace import SECOND, START, refusal, section

pytestmark = pytest.mark.filterwarnings("ignore:The top-level `text`")


def test_a_post_is_answered_and_read_back_alike(acme):
    reply = acme.api.chat_postMessage(channel=acme.support, text="On it")
    me = acme.api.auth_test()
    assert (reply["channel"], reply["ts"]) == (acme.support, f"{START}.000000")
    assert (reply["message"]["user"], reply["message"]["bot_id"]) == (me["user_id"], me["bot_id"])
    assert acme.history(acme.support)[0] == reply["message"]
    assert acme.changes() == [("create", "slack.message")]


def test_a_post_finds_its_place_by_name_or_by_user(acme):
    assert {acme.post(name).place for name in ("#support", "support")} == {acme.support}
    assert {acme.post(name).place for name in (acme.mike, "@mike")} == {acme.mike_dm}
    opened = acme.kernel[Channel][acme.post(acme.rachel).place]
    assert (opened.id[0], opened.label()) == ("D", "DM (ancha, rachel)")
    assert acme.changes(incidental=True) == [("create", "slack.channel")]


def test_a_refused_post_leaves_nothing_behind(acme):
    post = acme.api.chat_postMessage
    assert refusal(post, channel=acme.random, text="x") == "not_in_channel"
    for hidden in (acme.leads, acme.theirs, "#leads", "C404", ""):
        assert refusal(post, channel=hidden, text="x") == "channel_not_found"
    assert refusal(post, channel=acme.old, text="x") == "is_archived"
    assert refusal(post, channel=acme.rachel, text="") == "no_text"
    assert refusal(post, channel=acme.support, text="x" * 40_001) == "msg_too_long"
    assert refusal(post, channel=acme.support, text="x", thread_ts="abc") == "invalid_thread_ts"
    assert refusal(post, channel=acme.support, text="x", markdown_text="y") == "markdown_text_conflict"
    assert refusal(post, channel=acme.support, text="x", metadata={"a": 1}) == "invalid_metadata_schema"
    assert refusal(post, channel=acme.support, text="x", blocks="[oops") == "invalid_blocks_format"
    many = [{"fallback": "x"}] * 101
    assert refusal(post, channel=acme.support, text="x", attachments=many) == "too_many_attachments"
    assert acme.served.events("mutation") == []


def test_a_seed_can_let_the_bot_post_in_public_channels(open_slack):
    acme = open_slack("{ chat_write_public: true, channels: [{ ref: news, name: news }] }")
    assert acme.post(acme.news).place == acme.news
    assert refusal(acme.api.conversations_history, channel=acme.news) == "not_in_channel"


BUTTON = {"type": "button", "action_id": "a", "text": {"type": "plain_text", "text": "Go"}}


@pytest.mark.parametrize(
    "blocks",
    [
        [{"type": "sektion"}],
        [{"type": "section"}],
        [{"type": "section", "text": "bare"}],
        [section("")],
        [section("x" * 3_001)],
        [{"type": "section", "fields": [{"type": "mrkdwn", "text": "x"}] * 11}],
        [{"type": "header", "text": {"type": "mrkdwn", "text": "x"}}],
        [{"type": "header", "text": {"type": "plain_text", "text": "x" * 151}}],
        [{"type": "context", "elements": []}],
        [{"type": "image", "image_url": "https://acme.test/a.png"}],
        [{"type": "actions", "elements": [BUTTON, BUTTON]}],
        [{"type": "actions", "elements": [BUTTON | {"style": "loud"}]}],
        [{"type": "divider", "block_id": "a"}] * 2,
        [{"type": "divider"}] * 51,
    ],
)
def test_blocks_that_slack_refuses(acme, blocks):
    assert (
        refusal(acme.api.chat_postMessage, channel=acme.support, text="x", blocks=blocks) == "invalid_blocks"
    )


def test_the_text_is_all_that_a_reader_sees(acme):
    markup = f"<@{acme.mike}> R&amp;D &lt;3 <#{acme.support}|x> <https://acme.test/a|the docs> a <b> c"
    rich = [
        {"type": "text", "text": "ask <!here> "},
        {"type": "usergroup", "usergroup_id": acme.oncall},
        {"type": "link", "url": "https://acme.test/b"},
    ]
    blocks = [
        section(markup),
        {"type": "header", "text": {"type": "plain_text", "text": f"Plain <@{acme.ben}>"}},
        {"type": "actions", "elements": [BUTTON | {"value": "hidden"}]},
        {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": rich}]},
    ]
    attachments = [{"fallback": "Seats", "color": "good", "fields": [{"title": "Seats", "value": 12}]}]
    message = acme.post(acme.support, markup, blocks=blocks, attachments=attachments)
    assert message.text.splitlines() == [
        "@mike R&D <3 #support the docs (https://acme.test/a) a <b> c",
        f"Plain <@{acme.ben}>",
        "Go",
        "ask <!here> @oncallhttps://acme.test/b",
        "Seats",
        "12",
    ]
    assert (message.markup, message.mentions, message.mentions_all) == (
        markup,
        (acme.mike, acme.oncall),
        False,
    )
    shown = acme.history(acme.support)[0]
    assert (shown["text"], shown["blocks"]) == (markup, blocks)
    assert acme.post(acme.support, "plain").markup is None


def test_a_bots_bare_name_is_a_mention_only_with_link_names(acme):
    text = "@mike, see #support, `@ben` and mail@ben"
    assert acme.post(acme.support, text).mentions == ()
    linked = acme.post(acme.support, text, link_names=True)
    assert linked.markup == f"<@{acme.mike}>, see <#{acme.support}|support>, `@ben` and mail@ben"
    assert (linked.text, linked.mentions) == (text, (acme.mike,))


def test_a_reply_joins_the_root_and_rewrites_nothing(acme):
    reply = acme.post(acme.support, thread_ts=acme.answer)
    assert reply.thread == acme.question
    assert acme.changes() == [("create", "slack.message")]
    parent = acme.history(acme.support)[0]
    assert (parent["reply_count"], parent["latest_reply"]) == (2, reply.id)
    assert (parent["thread_ts"], parent["reply_users"]) == (acme.question, [acme.ben, acme.bot])
    assert acme.post(acme.general, thread_ts=acme.question).thread is None


def test_a_broadcast_is_in_the_thread_and_in_the_channel(acme):
    reply = acme.post(acme.support, thread_ts=acme.question, reply_broadcast=True)
    shown = acme.history(acme.support)[0]
    assert (shown["ts"], shown["subtype"], shown["root"]["ts"]) == (
        reply.id,
        "thread_broadcast",
        acme.question,
    )
    assert acme.api.conversations_replies(channel=acme.support, ts=acme.question)["messages"][-1] == shown


def test_metadata_is_whole_only_on_request(acme):
    metadata = {"event_type": "ticket", "event_payload": {"id": 7}}
    acme.post(acme.support, metadata=metadata)
    assert acme.history(acme.support)[0]["metadata"] == {"event_type": "ticket"}
    assert acme.history(acme.support, include_all_metadata=True)[0]["metadata"] == metadata


def test_an_update_replaces_text_and_blocks_and_keeps_attachments(acme):
    ts = acme.post(acme.support, "Working", blocks=[section("Wait")], attachments=[{"fallback": "Log"}]).id
    acme.history(acme.support)  # an encoded form of the old message must not outlive it
    assert acme.api.chat_update(channel=acme.support, ts=ts, text="Done")["text"] == "Done"
    shown = acme.history(acme.support)[0]
    assert (shown["text"], shown["edited"]["user"], "blocks" in shown) == ("Done", acme.bot, False)
    assert acme.kernel[Message][ts].text == "Done\nLog"
    acme.api.chat_update(channel=acme.support, ts=ts, attachments=[])
    assert acme.kernel[Message][ts].text == "Done"
    update = acme.api.chat_update
    assert refusal(update, channel=acme.support, ts=ts, text="") == "no_text"
    assert refusal(update, channel=acme.support, ts=ts, text="x" * 4_001) == "msg_too_long"
    assert refusal(update, channel=acme.general, ts=ts, text="x") == "message_not_found"
    assert refusal(update, channel=acme.support, ts=acme.question, text="x") == "cant_update_message"


def test_a_deleted_parent_is_a_tombstone_until_its_last_reply_goes(acme):
    parent = acme.post(acme.general, "Secret")
    reply = acme.post(acme.general, thread_ts=parent.id)
    acme.api.reactions_add(channel=acme.general, timestamp=parent.id, name="eyes")
    acme.api.pins_add(channel=acme.general, timestamp=parent.id)
    acme.api.chat_delete(channel=acme.general, ts=parent.id)
    [stone] = acme.history(acme.general)
    assert (stone["subtype"], stone["text"], stone["reply_count"]) == (
        "tombstone",
        "This message was deleted.",
        1,
    )
    assert acme.kernel[Message][parent.id].notice
    assert not acme.kernel[Reaction].ids(parent.id) and not acme.kernel[Pin].ids(parent.id)
    assert refusal(acme.api.chat_delete, channel=acme.general, ts=parent.id) == "message_not_found"
    acme.api.chat_delete(channel=acme.general, ts=reply.id)
    assert acme.history(acme.general) == []
    assert [kind for _, kind in acme.changes(True)] == ["slack.reaction", "slack.pin", "slack.message"]
    assert refusal(acme.api.chat_delete, channel=acme.support, ts=acme.question) == "cant_delete_message"


def test_me_messages_names_and_permalinks(acme):
    acme.api.chat_meMessage(channel=acme.general, text="waves")
    acme.post(acme.general, username="Deploys", icon_emoji=":ship:")
    named, me = acme.history(acme.general)
    assert (me["subtype"], named["username"], named["icons"]) == (
        "me_message",
        "Deploys",
        {"emoji": ":ship:"},
    )
    assert acme.api.chat_getPermalink(channel=acme.support, message_ts=acme.answer)["permalink"] == (
        f"https://acme-inc.slack.com/archives/{acme.support}/p{START - 1_800}000000"
        f"?thread_ts={acme.question}&cid={acme.support}"
    )


def test_an_ephemeral_message_is_recorded_and_in_no_history(acme):
    send = acme.api.chat_postEphemeral
    assert send(channel=acme.general, user=acme.mike, text="Just you")["message_ts"]
    [ephemeral] = acme.kernel[Ephemeral]
    assert (ephemeral.recipient, ephemeral.text, acme.history(acme.general)) == (acme.mike, "Just you", [])
    assert refusal(send, channel=acme.support, user=acme.rachel, text="x") == "user_not_in_channel"


def test_a_scheduled_message_posts_on_the_simulated_clock(acme):
    schedule = acme.api.chat_scheduleMessage
    kept = schedule(channel=acme.support, text="Later", post_at=START + 60, thread_ts=acme.question)
    dropped = schedule(channel=acme.general, text="Never", post_at=str(START + 90))["scheduled_message_id"]
    listed = acme.api.chat_scheduledMessages_list
    assert [one["text"] for one in listed()["scheduled_messages"]] == ["Later", "Never"]
    assert [one["id"] for one in listed(oldest=str(START + 61))["scheduled_messages"]] == [dropped]
    assert [one["id"] for one in listed(channel=acme.support)["scheduled_messages"]] == [
        kept["scheduled_message_id"]
    ]
    delete = acme.api.chat_deleteScheduledMessage
    delete(channel=acme.general, scheduled_message_id=dropped)
    assert (
        refusal(delete, channel=acme.general, scheduled_message_id=dropped) == "invalid_scheduled_message_id"
    )
    acme.served.advance(59 * SECOND)
    assert ("create", "slack.message") not in acme.changes()
    acme.served.advance(60 * SECOND)
    posted = acme.kernel[Message][f"{START + 60}.000000"]
    assert (posted.text, posted.thread, posted.author) == ("Later", acme.question, acme.bot)
    assert (len(acme.kernel[ScheduledMessage]), acme.history(acme.general)) == (0, [])
    for post_at, error in (
        (START, "time_in_past"),
        (START + 10**8, "time_too_far"),
        ("soon", "invalid_time"),
    ):
        assert refusal(schedule, channel=acme.support, text="x", post_at=post_at) == error


def test_a_scheduled_message_is_dropped_if_the_bot_has_left(acme):
    acme.api.chat_scheduleMessage(channel=acme.support, text="Later", post_at=START + 60)
    acme.api.conversations_leave(channel=acme.support)
    acme.served.advance(90 * SECOND)
    assert all(message.text != "Later" for message in acme.kernel[Message])


def test_messages_of_one_instant_get_their_own_ts_in_order(acme):
    def three(ctx):
        action = Post(user="mike", channel="general", text="x")
        return [acme.twin.api.actions[Post](ctx, action).id for _ in range(3)]

    assert acme.act("mike", three) == [f"{START}.00000{n}" for n in range(3)]


def test_a_thread_s_repliers_follow_its_posts_and_deletions(acme):
    chance, table = Random(1), acme.kernel[Message]

    def change(ctx):
        for _ in range(chance.randrange(4)):  # a deleted reply's id is given again, perhaps to another author
            if (replies := table.find(acme.question)) and chance.random() < 0.5:
                messages.remove(ctx, chance.choice(replies))
            else:
                author = chance.choice([acme.ben, acme.mike, acme.rachel, acme.bot])
                say(ctx.as_user(author), acme.support, "Hello", acme.question)
        return list(repliers(ctx, acme.question).items())

    for _ in range(200):
        found, firsts = acme.act("ben", change), {}
        for reply in table.find(acme.question):
            firsts.setdefault(reply.author, reply.id)
        assert found == list(firsts.items())
