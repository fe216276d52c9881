"""The state checks over GitHub's records, graded after an agent has acted."""

import ancha
from tests.twins.github.support import WORLD, connect


def outcomes(folder, act, **checks):
    lines = "".join(f"  - {{ id: {id}, {check} }}\n" for id, check in checks.items())
    file = folder.write("scene.yaml", f"{WORLD.partition('checks:')[0]}task: Work\nchecks:\n{lines}")
    (attempt,) = ancha.run(file, agent=lambda env: act(connect(env).get_repo("acme/records"))).attempts
    return {check.id for check in attempt.checks if check.outcome == "pass"}


def test_issues_are_selected_and_pull_requests_are_not(folder):
    def act(repo):
        repo.create_issue("Printing fails", "At Pike Street", assignees=["ben"]).add_to_labels("P1")
        repo.get_pull(4).add_to_labels("p1")

    assert outcomes(
        folder,
        act,
        filed="github.issue: { repo: $records, opened_by: $bot, title_contains: printing, number: 5 }",
        detailed="github.issue: { body_contains: [pike], assignees: [$ben], labels: [p1], state: open }",
        once="github.issue: { labels: [p1], count: 1 }",
        pull="github.issue: { title_contains: every row }",
        seeded="github.issue: { ref: $empty, labels: [p1] }",
        only="only_changed: [github.issue, github.pull]",
    ) == {"filed", "detailed", "once", "only"}


def test_a_comment_is_no_change_of_its_issue(folder):
    assert outcomes(
        folder,
        lambda repo: repo.get_issue(1).create_comment("Done, like #2"),
        said="github.comment: { repo: $records, in_thread_of: $empty, from: $bot, text_contains: done }",
        elsewhere="github.comment: { in_thread_of: $rows }",
        only="only_changed: [github.comment]",
        other="only_changed: [github.issue]",
    ) == {"said", "only"}


def test_reviews_and_merges(folder):
    def act(repo):
        pull = repo.get_pull(4)
        pull.create_review_comment("Why?", pull.get_commits()[0], "src/export.py", line=1)
        pull.create_review(event="APPROVE")
        pull.merge()

    assert outcomes(
        folder,
        act,
        approved="github.review: { pull: $rows, from: $bot, state: approved }",
        once="github.review: { count: 1 }",
        merged="github.pull: { repo: $records, merged: true, state: closed, opened_by: $ben, base: main }",
        closed="github.issue: { ref: $empty, state: closed }",
        open="github.pull: { state: open }",
        only="only_changed: [github.pull, github.review, github.review_comment]",
    ) == {"approved", "once", "merged", "closed", "only"}


def test_a_number_in_a_file_must_be_whole_unless_it_is_forbidden(folder):
    def holding(size):
        return f"file_at: [$records, main, pool.ini], contains: 'size = {size}'"

    assert outcomes(
        folder,
        lambda repo: repo.create_file("pool.ini", "Widen", "size = 500"),
        whole=f"all: [{{ {holding(500)} }}]",
        piece=f"all: [{{ {holding(50)} }}]",
        forbidden_piece=f"not: {{ {holding(50)} }}",
        forbidden_other=f"not: {{ {holding(60)} }}",
    ) == {"whole", "forbidden_other"}
