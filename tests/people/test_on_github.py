"""People and predicates on GitHub, through PyGithub."""

import json

import pytest
from github import Auth, Github

import ancha

SCENE = """
    id: on-github
    title: Work on GitHub
    twins: [github, slack]
    start_time: 2026-10-26T14:00:00Z
    timeout: 9d
    start: { message: { from: laura, in: $bug, text: "Please look at this." } }
    seed:
      slack: {}
      github:
        repos:
          - ref: app
            name: acme/app
            private: PRIVATE
            commits: [{ ref: first, message: First, files: { pool.txt: "size: 5" } }]
            production: $first
            issues: [{ ref: bug, title: Sign-in fails, user: $laura, assignees: [$bot] }]
    people:
      - { ref: laura, name: Laura, role: tester, knows: [{ id: browser, value: Firefox 128, about: which browser they use }] }
      - { ref: ben, name: Ben, role: developer, can: [github.comment, github.approve] }
      - { ref: rachel, name: Rachel, role: customer, external: true }
    rules:
      actors:
        - when: { issue_labeled: { repo: $app, labels: [P1, p0] } }
          after: 1d
          github.open_pull: { ref: fix, repo: $app, user: $laura, fixes: $bug, files: { pool.txt: "size: 50" } }
        - { when: { github.pull: { ref: $fix } }, after: 1d, github.pr_merge: { pull: $fix, user: $ben } }
    checks:
      - { id: asked, revealed: [laura.browser] }
      - { id: asked-there, message: { to: laura, from: $bot, in: $bug } }
      - { id: fixed, github.file_at: { repo: $app, path: pool.txt, equals: "size: 50" } }
      - { id: closed, github.issue: { repo: acme/app, ref: $bug, state: closed, labels: [p1] } }
      - { id: approved, github.review: { from: $ben, state: approved } }
      - { id: after-merge, before: [{ pull_merged: $fix }, { github.comment: { text_contains: shipped } }] }
      - id: not-deployed
        before: [{ all: [{ production_contains: [$app, $first] }, { file_at: [$app, production, pool.txt], contains: ": 5" }] }, { called: "POST /repos/*/labels" }]
      - { id: discreet, never: { to: rachel, text_contains: shipped } }
"""


def agent(env):
    github = Github(
        auth=Auth.Token(env["GITHUB_TOKEN"]),
        base_url=env["GITHUB_API_URL"],
        seconds_between_requests=0,
        seconds_between_writes=0,
    )
    repo, event = github.get_repo("acme/app"), json.loads(env["ANCHA_EVENT_JSON"])
    happened, text = (env["ANCHA_EVENT_TYPE"], event["action"]), event.get("comment", {}).get("body", "")
    if text.startswith("Please"):
        repo.get_issue(1).create_comment("Which browser are you using?")
    elif text.startswith("Firefox"):
        repo.get_issue(1).add_to_labels("p1")
    elif happened == ("pull_request", "opened"):
        repo.get_issue(event["number"]).create_comment("@ben could you approve this?")
    elif happened == ("issues", "closed"):
        repo.get_issue(1).create_comment("It has shipped.")


@pytest.mark.parametrize(("private", "failed"), [("true", []), ("false", ["discreet"])])
def test_a_conversation_from_report_to_merge(folder, private, failed):
    (attempt,) = ancha.run(
        folder.write("scene.yaml", SCENE.replace("PRIVATE", private)), agent=agent, input="per_event"
    ).attempts
    assert [check.id for check in attempt.checks if check.outcome != "pass"] == failed, attempt
    assert not ancha.replay(attempt.id, log=True).diverged


def test_somebody_who_may_not_comment_is_not_said_to_have_heard_nothing(folder):
    scene = SCENE.replace("PRIVATE", "true").replace("role: tester,", "role: tester, can: [slack.post],")
    (attempt,) = ancha.run(folder.write("scene.yaml", scene), agent=agent, input="per_event").attempts
    assert "a message reached laura and was not weighed" in attempt.checks[0].actual
