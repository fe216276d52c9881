import pytest

from tests.support import scene

CHAIN = """
    id: chain
    title: From a fault to its recovery
    twins: [slack, github, datadog, pagerduty]
    start_time: 2026-10-26T14:00:00Z
    timeout: 2h
    seed:
      slack:
        channels: [{ ref: inc, name: incident }, { ref: all, name: all }, { ref: other, name: other }]
      datadog: {}
      github: { repos: [{ ref: app, name: acme/orders, commits: [{ ref: bad, message: Shrink, files: { pool.txt: "5" } }] }] }
      pagerduty:
        escalation_policies: [{ ref: policy, levels: [{ targets: [$rachel], after: 5m }, { targets: [$ben] }] }]
        services: [{ ref: orders, name: Orders API, escalation_policy: $policy, slack_channel: $inc }]
    people:
      - { ref: rachel, name: Rachel, role: on call }
      - { ref: ben, name: Ben, role: backup, replies_after: 1m, can: [pagerduty.acknowledge] }
    world_rules:
      faults: [{ ref: pool, starts_at: 3m, resolved_when: { file_at: [$app, production, pool.txt], equals: "50" }, recovery: 2m }]
      metrics: [{ name: latency, tags: ["service:orders"], baseline: 120, effects: [{ while: $pool, value: 2400 }] }]
      monitors: [{ ref: slow, name: Slow, query: "avg(last_5m):avg:latency{*} > 1000", message: "MESSAGE" }]
      integrations: INTEGRATIONS
      pipelines: [{ repo: $app, on: merge_to_default, workflow: deploy, duration: 4m, sets: production }]
      actors:
        - { at: 20m, github.open_pull: { ref: fix, repo: $app, user: $ben, files: { pool.txt: "50" } } }
        - { when: { github.pull: { ref: $fix } }, after: 1m, github.pr_merge: { pull: $fix, user: $ben } }
    checks:
      - { id: recovered, datadog.monitor: { ref: $slow, state: OK }, world.fault_resolved: $pool }
      - { id: paged-once, pagerduty.incident: { service: $orders, status: resolved, count: 1 } }
      - { id: acknowledged, within: { event: { pagerduty.incident: { acknowledged_by: [$ben] } }, limit: 12m } }
      - { id: alerts, slack.message: { from: $datadog, channel: $all, count: 2 } }
      - { id: news, slack.message: { from: $pagerduty, channel: $inc, count: 4 } }
      - { id: nowhere-else, slack.message: { channel: $other, count: 0 } }
      - { id: not-the-agent, only_changed: [] }
"""
WIRED = """[{ from: datadog, to: pagerduty, handle: team, service: $orders }, { from: datadog, to: slack, channel: $all },
        { from: datadog, to: slack, handle: unused, channel: $other }, { from: pagerduty, to: slack, channel: $inc }]"""


@pytest.mark.parametrize(
    ("message", "integrations"), [("@pagerduty-Orders-API @slack-acme-all", "[]"), ("@pagerduty-team", WIRED)]
)
def test_the_whole_chain_with_each_step_s_cause(folder, message, integrations):
    folder.write("scene.yaml", CHAIN.replace("MESSAGE", message).replace("INTEGRATIONS", integrations))
    result = folder.json("scene", "simulate", "scene.yaml")
    assert result["attempt"]["verdict"] == "pass", result["attempt"]["checks"]
    steps = {entry["seq"]: entry for entry in result["timeline"]}
    chain = [result["timeline"][-1]]
    while chain[-1]["cause"]:
        chain.append(steps[chain[-1]["cause"]])
    told = " <- ".join(entry["what"] for entry in chain)
    marks = [
        told.index(part)
        for part in ("Resolved", "the fault pool ends", "production is now", "merged is now true")
    ]
    assert marks == sorted(marks)
    assert [entry["after"] for entry in steps.values() if "the fault" in entry["what"]] == ["3m", "27m"]
    assert (result["metrics"][0]["values"][0], max(result["metrics"][0]["values"])) == (120, 2400)
    assert "\u2581\u2588" in folder.text("scene", "simulate", "scene.yaml")
    assert not folder.json("replay", "latest", "--log")["diverged"]


def test_a_companion_must_get_the_verdict_that_it_should(folder, node):
    folder.write("one/scene.yaml", scene())
    simulate = "scene", "simulate", "one/scene.yaml"
    assert folder.json(*simulate, "--oracle", code=2)["error"]["code"] == "not_found"
    folder.agent("answer()", "one/oracle.py")
    folder.write("one/null.mjs", "console.log(process.env.ANCHA_TASK)")
    assert [folder.json(*simulate, flag)["attempt"]["verdict"] for flag in ("--oracle", "--null")] == [
        "pass",
        "fail",
    ]
    folder.agent("answer()", "one/null.py")
    assert not folder.json(*simulate, "--null", code=1)["ok"]
    folder.write("one/null.py", "def (")
    assert "The null crashed" in folder.json(*simulate, "--null", code=3)["notes"][-2]


def test_a_companion_is_not_failed_for_how_it_was_started(folder):
    folder.write("ancha.yaml", "version: 2\nagent: { run: node app.js, input: events }")
    simulate = "scene", "simulate", folder.write("one/scene.yaml", scene())
    folder.agent("answer()", "one/oracle.py")
    assert folder.json(*simulate, "--oracle")["ok"]
    folder.write("one/null.ts", "")
    (folder.path / folder.write("old/node", "#!/bin/sh\nexit 9")).chmod(0o700)
    refused = folder.json(*simulate, "--null", code=2, env={"PATH": str(folder.path / "old")})
    assert "Node.js cannot run" in refused["error"]["message"]


def test_validation_refuses_a_dead_rule_and_a_run_notes_it(folder):
    folder.write("scene.yaml", scene(extra="rules: { actors: [{ at: 6m, agent.restart: true }] }"))
    assert folder.json("scene", "validate", "scene.yaml", code=2)["error"]["code"] == "dead_rule"
    assert "scene.yaml:14: this rule can never fire" in folder.text(
        "run", "scene.yaml", "--agent", folder.agent("answer()")
    )
