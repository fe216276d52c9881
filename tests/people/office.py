"""A small world with three people, and a scripted agent for it."""

import json
from pathlib import Path
from textwrap import dedent, indent

from slack_sdk import WebClient

import ancha
from ancha.kernel.log import read_log

WORLD = """\
version: 2
tools: [slack]
start_time: 2026-10-26T14:00:00Z
seed:
  slack:
    channels:
      - { ref: help, name: help, members: [$bot, $laura, $mike] }
      - { ref: eng, name: eng, members: [$bot, $ben, $mike] }
people:
  - ref: laura
    name: Laura
    role: customer
    external: true
    replies_after: 10m
    knows:
      - { id: browser, value: Firefox 128 on Windows, about: which browser they use }
      - { id: staff, value: 12 people are locked out, number: 12, about: how many people are affected }
  - ref: ben
    name: Ben
    role: developer
    replies_after: 1h
    knows:
      - { id: fix, value: clear the site cookies and sign in again, about: a workaround, needs: [laura.browser] }
      - { id: cause, value: the session signer rotated its key without a grace period, confidential: true, said_with: fix }
  - ref: mike
    name: Mike
    role: manager
    replies_after: 30m
    decides:
      - id: priority
        about: the priority of the issue
        options: [p1, p2]
        needs: [laura.staff]
        choose: [{ option: p1, when: { fact: [laura.staff, gte, 5] } }, { option: p2 }]
"""
START = 'start: { message: { ref: report, from: laura, in: $help, text: "We cannot sign in." } }'
BROWSER = ("laura", "Which browser are you using?")
ASK_BEN = ("ben", "Is there a workaround?")
FIX = "clear the site cookies and sign in again"
CAUSE = "the session signer rotated its key without a grace period"


def write_test(folder, *checks, extra="", start=START):
    folder.write("ancha/worlds/office.yaml", WORLD)
    listed = "".join(f"- {{ id: c{number}, {check} }}\n" for number, check in enumerate(checks))
    text = f"version: 2\nid: t\nworld: office\n{start}\n{dedent(extra)}\nchecks:\n{indent(listed, '  ')}"
    return folder.write("ancha/tests/t.yaml", text)


class Bot(WebClient):
    def __init__(self, env):
        super().__init__(env["SLACK_BOT_TOKEN"], env["SLACK_API_URL"])
        self.env = env
        self.users = {user["name"]: user["id"] for user in self.users_list()["members"]}
        self.channels = {channel["name"]: channel["id"] for channel in self.conversations_list()["channels"]}

    def tell(self, who, text):
        """Laura is answered in her thread, a name with # is a channel, and anybody else gets a DM."""
        for name, id in self.users.items():
            text = text.replace(f"@{name}", f"<@{id}>")
        if who != "laura":
            return self.chat_postMessage(channel=self.channels.get(who[1:]) or self.users[who], text=text)
        report = self.conversations_history(channel=self.channels["help"])["messages"][-1]["ts"]
        return self.chat_postMessage(channel=self.channels["help"], thread_ts=report, text=text)


class Played:
    """One attempt by an agent that takes the next of `turns` for each event: (who, text) pairs or a function."""

    def __init__(self, file, turns, **options):
        self.heard, turns = [], list(turns)

        def agent(env):
            bot, event = Bot(env), json.loads(env["ANCHA_EVENT_JSON"]).get("event")
            self.heard.append(event["text"] if event else env["ANCHA_EVENT_TOOL"])
            turn = turns.pop(0) if turns else []
            turn(bot) if callable(turn) else [bot.tell(*said) for said in turn]

        (self.attempt,) = ancha.run(file, agent=agent, input="per_event", **options).attempts
        self.verdict, self.checks = self.attempt.verdict, self.attempt.checks
        self.events = list(read_log(Path(self.attempt.dir, "events.jsonl")))
        assert self.attempt.ended_by in ("quiet", "until"), self.attempt

    def said(self, person):
        """Minutes from the start, and text."""
        return [
            (round((event.sim_us - self.events[0].sim_us) / 60e6), event.body["record"]["text"])
            for event in self.events
            if event.kind == "mutation"
            and event.actor == person
            and event.body["record"].get("notice") is False
        ]
