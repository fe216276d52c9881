"""What people do unasked: chase an answer, escalate, work and chat."""

from tests.people.office import ASK_BEN, BROWSER, CAUSE, FIX, Played


def test_an_ignored_person_follows_up_twice_and_then_asks_somebody_else(play):
    played = play([], extra="people: [{ ref: laura, acts: { patience: 2h, escalate_to: mike } }]")
    assert [minutes for minutes, _ in played.said("laura")] == [120, 240, 360]
    assert (len(played.heard), "We cannot sign in." in played.said("laura")[2][1]) == (3, True)
    answered = play([[("laura", "On it.")]], extra="people: [{ ref: laura, acts: { patience: 2h } }]")
    assert answered.said("laura") == []


def test_nobody_escalates_in_a_tool_where_they_did_not_ask_and_cannot_write_in_private(folder):
    test = """
        version: 2
        id: t
        world:
          version: 2
          id: w
          tools: [slack, notion]
          seed:
            slack: { channels: [{ ref: help, name: help, members: [$bot, $laura] }] }
            notion: { users: [{ ref: notion_mike, name: Mike }] }
          people:
            - { ref: laura, name: Laura, role: customer, acts: { patience: 1h, escalate_to: mike } }
            - { ref: mike, name: Mike, role: manager, accounts: { notion: $notion_mike } }
        start: { message: { from: laura, in: $help, text: Can you help? } }
        checks: [{ id: chased, message: { from: laura, count: 3 } }]
    """
    assert Played(folder.write("t.yaml", test), []).verdict == "pass"


def test_nobody_escalates_to_the_person_who_is_ignoring_them(play):
    extra = "people: [{ ref: laura, acts: { patience: 2h, escalate_to: mike } }, { ref: mike, budget: 0 }]"
    played = play(
        [], extra=extra, start="start: { message: { from: laura, in: $help, text: Can you help? } }"
    )
    assert [minutes for minutes, _ in played.said("laura")] == [120, 240, 360, 480, 600]


def test_work_and_noise_happen_by_themselves_and_noise_keeps_nothing_alive(play):
    extra = """
        people:
          - ref: ben
            acts:
              noise: 2..4/h
              works: [{ when: { revealed: [laura.browser] }, after: 3h, do: slack.post, ref: $eng, about: Rolling back. }]
    """
    played = play([[BROWSER]], extra=extra)
    assert played.said("ben")[-1] == (190, "Rolling back.")
    assert 6 <= len(played.said("ben")) - 1 <= 16


def test_nobody_chases_what_they_have_learned_elsewhere(play):
    extra = "people: [{ ref: ben, listens: [dm, { channels: [$eng] }], acts: { patience: 2h } }]\n"
    extra += "rules: { actors: [{ at: 90m, slack.post: { channel: $eng, user: $mike, text: She uses Firefox 128 on Windows. } }] }"
    assert [text for _, text in play([[ASK_BEN]], extra=extra).said("ben")[1:]] == [f"{FIX}\n{CAUSE}"]
