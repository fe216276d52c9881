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
