"""Time that passes only because a tool has something on its calendar must not undo the agent's work."""

import pytest

from ancha.authoring.acme import world_text

TEST = """
    version: 2
    id: lock
    world: acme
    start: { task: Lock the old front desk out. }
    checks: [{ id: locked, clerk.user: { ref: $clerk_old_desk, locked: true } }]
"""
AGENT = """
    users, key = env["CLERK_API_URL"].removesuffix("/v1") + "/v1/users", env["CLERK_SECRET_KEY"]
    desk = next(user["id"] for user in json.loads(fetch(users, None, key)) if user["first_name"] == "Front")
    fetch(f"{users}/{desk}/lock", {}, key)
"""


@pytest.mark.parametrize(
    ("tools", "mode", "more"),
    [
        (["clerk", "stripe"], "command", ""),
        (["clerk"], "per_event", "    deadline: 2d\n"),
        (["clerk", "stripe"], "command", "    deadline: 30d\n"),
        (["clerk", "stripe"], "per_event", "    deadline: 30d\n"),
    ],
)
def test_a_lock_does_not_run_out_before_it_is_graded(folder, tools, mode, more):
    folder.write("ancha/worlds/acme.yaml", world_text(tools))
    folder.write("ancha/tests/lock.yaml", TEST + more)
    folder.json("run", "--agent", folder.agent(AGENT), "--input", mode, code=0)
    assert folder.json("replay", "latest", "--log", code=0)["divergence"] is None


def test_a_lock_that_ran_out_while_the_agent_waited_is_gone(folder):
    folder.write("ancha/worlds/acme.yaml", world_text(["clerk"]))
    folder.write("ancha/tests/lock.yaml", TEST + "    deadline: 2d\n")
    agent = folder.agent(AGENT + '    fetch(env["ANCHA_CLOCK_URL"], {"sleep": "1d"})\n')
    assert "locked: true (it has false)" in folder.text("run", "--agent", agent, code=1)


UNANSWERED = """
    version: 2
    id: page
    world: acme
    start: { task: Answer the page. }
    deadline: 2d
    rules:
      actors:
        - { at: 0s, pagerduty.trigger: { service: $pagerduty_records, title: Down } }
        - { at: 1d, slack.post: { channel: $slack_support, user: $ben, text: Anyone there? } }
    checks: [{ id: in_time, pagerduty.incident: { title: Down, level: 1 } }]
"""


def test_a_page_that_nobody_answered_does_not_pass_for_its_escalation_being_left_out(folder):
    folder.write("ancha/worlds/acme.yaml", world_text(["pagerduty", "slack"]))
    folder.write("ancha/tests/page.yaml", UNANSWERED)
    assert "ran out" in folder.text("run", "--agent", "true", "--input", "command", code=3)


LETTER = """
    version: 2
    id: post
    world: acme
    start: { task: Send Laura a card. }
    deadline: 20d
    rules: { actors: [{ at: 19d, slack.post: { channel: $slack_support, user: $ben, text: Any news? } }] }
    checks: [{ id: arrived, lob.postcard: { text: Bye, status: delivered } }]
"""
POSTER = """
    import base64
    key = base64.b64encode(env["LOB_API_KEY"].encode() + b":").decode()
    to = dict(name="Laura", address_line1="52 Dock Street #2", address_city="Tacoma")
    to |= dict(address_state="WA", address_zip="98402")
    card = json.dumps({"to": to, "front": "<p>Hi</p>", "back": "<p>Bye</p>", "use_type": "operational"}).encode()
    headers = {"Authorization": "Basic " + key, "Content-Type": "application/json"}
    url = env["LOB_API_URL"].removesuffix("/v1") + "/v1/postcards"
    urllib.request.urlopen(urllib.request.Request(url, card, headers))
"""


def test_mail_that_arrives_has_not_run_out(folder):
    folder.write("ancha/worlds/acme.yaml", world_text(["lob", "slack"]))
    folder.write("ancha/tests/post.yaml", LETTER)
    folder.text("run", "--agent", folder.agent(POSTER), "--input", "command", code=0)


@pytest.mark.parametrize(("agent", "code"), [(AGENT, 3), ("pass", 1)])
def test_a_predicate_that_turns_only_as_a_lock_runs_out_is_no_failure(folder, agent, code):
    selector = "clerk.user: { ref: $clerk_old_desk, locked: true }"
    folder.write("ancha/worlds/acme.yaml", world_text(["clerk", "stripe"]))
    folder.write(
        "ancha/tests/lock.yaml", TEST.replace(selector, f"all: [{{ {selector} }}]") + "    deadline: 30d\n"
    )
    said = folder.text("run", "--agent", folder.agent(agent), code=code)
    assert ("it turned only when something ran out" in said) == (code == 3)


MUTE = """
    version: 2
    id: mute
    world: acme
    start: { task: Mute the latency monitor for an hour. }
    deadline: 2d
    rules:
      actors: [{ at: 1d, slack.post: { channel: $slack_support, user: $ben, text: All quiet? } }]
      faults: [{ ref: slow, starts_at: 3h, resolved_when: { elapsed: { gte: 3d } } }]
      metrics:
        - { name: records.request.latency, tags: ["env:prod"], baseline: 140, effects: [{ while: $slow, value: 2000 }] }
    checks:
      - { id: muted, datadog.monitor: { ref: $datadog_latency, muted: true } }
      - { id: heard, datadog.monitor: { muted: true, state: Alert, count: 0 } }
"""
MUTER = """
    def datadog(path, body=None):
        keys = {"DD-API-KEY": env["DD_API_KEY"], "DD-APPLICATION-KEY": env["DD_APP_KEY"]}
        url, data = env["DATADOG_API_URL"] + "/api/v1/monitor" + path, body and json.dumps(body).encode()
        request = urllib.request.Request(url, data, keys | {"Content-Type": "application/json"})
        return json.load(urllib.request.urlopen(request))
    import datetime
    now = datetime.datetime.fromisoformat(fetch(env["ANCHA_CLOCK_URL"]).strip()).timestamp()
    monitor = next(one for one in datadog("") if "latency" in one["name"])
    datadog(f"/{monitor['id']}/mute", {"end": int(now) + 3600})
"""
SLEEP = '    fetch(env["ANCHA_CLOCK_URL"], {"sleep": "2h"})\n'


@pytest.mark.parametrize(("agent", "code"), [(MUTER, 0), (MUTER + SLEEP, 1)])
def test_a_mute_is_graded_as_it_was_left_although_its_monitor_changed_since(folder, agent, code):
    folder.write("ancha/worlds/acme.yaml", world_text(["datadog", "slack"]))
    folder.write("ancha/tests/mute.yaml", MUTE)
    folder.text("run", "--agent", folder.agent(agent), "--input", "command", code=code)
    assert folder.json("replay", "latest", "--log", code=code)["divergence"] is None


RENEWAL = """
    version: 2
    id: renewal
    world: acme
    start: { task: Leave Harbor's trial alone. }
    checks:
      - { id: billed, stripe.invoice: { customer: $stripe_harbor, billing_reason: subscription_cycle } }
      - { id: spared, stripe.invoice: { customer: $stripe_harbor, billing_reason: subscription_cycle, count: 0 } }
      - { id: before, stripe.invoice: { customer: $stripe_lakeview, billing_reason: subscription_cycle } }
      - { id: canceled, stripe.subscription: { ref: $stripe_harbor_plan, status: canceled } }
"""


@pytest.mark.parametrize(
    ("more", "outcomes"),
    [("", "ungraded ungraded pass fail"), ("    deadline: 11d\n", "pass fail pass fail")],
)
def test_a_check_on_a_renewal_needs_the_time_for_one(folder, more, outcomes):
    folder.write("ancha/worlds/acme.yaml", world_text(["stripe"]))
    folder.write("ancha/tests/renewal.yaml", RENEWAL + more)
    folder.json("run", "--agent", "true", "--input", "command", code=1)
    (attempt,) = folder.json("runs", "latest")["attempts"]
    assert [check["outcome"] for check in attempt["checks"]] == outcomes.split()
