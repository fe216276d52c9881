"""What rules and checks ask of GitHub, beyond what a selector can say."""

from base64 import b64encode
from typing import Any

from ancha.spec.predicates import PARTLY, Answer
from ancha.spec.texts import has_whole
from ancha.twins.github.api import api
from ancha.twins.github.git.history import contains, head_of
from ancha.twins.github.git.objects import Store
from ancha.twins.github.records import PRODUCTION, Commit, Issue, Pull, Repo
from ancha.twins.github.shapes import (
    FileAt,
    FileAtList,
    FileTest,
    IssueLabeled,
    Production,
    ProductionContains,
    PullMerged,
)
from ancha.twins.kit.caches import exists
from ancha.twins.kit.operations import Context


def file_at(ctx: Context, repo: Repo, at: str | Commit, path: str) -> str | None:
    """A file's text at a commit, a branch's name or `PRODUCTION`. None if either is not there."""
    if isinstance(at, Commit):
        commit: Commit | None = at
    else:
        commit = ctx[Commit].get(repo.production or "") if at == PRODUCTION else head_of(ctx, repo.id, at)
    store = Store(ctx.blobs)
    entry = commit and store.lookup(commit.tree, path.strip("/"))
    return store.content(entry.sha).decode(errors="replace") if entry and not entry.is_folder else None


def production_contains(ctx: Context, repo: Repo, commit: Commit) -> bool:
    return repo.production is not None and contains(ctx, ctx[Commit][repo.production], commit)


@api.predicate
def file_holds(ctx: Context, test: FileAt) -> Answer:
    repo = ctx.named(Repo, test.repo)
    at = ctx.named(Commit, test.commit) if test.commit else test.branch or repo.default_branch
    return _passes(test, file_at(ctx, repo, at, test.path))


@api.predicate
def listed_file_holds(ctx: Context, test: FileAtList) -> Answer:
    repo, at, path = test.file_at
    commit = ctx[Commit].named(at[1:].rpartition(".")[2]) if at.startswith("$") else None
    return _passes(test, file_at(ctx, ctx.named(Repo, repo), commit or at, path))


def _passes(test: FileTest, text: str | None) -> Answer:
    if text is None or test.equals not in (None, text) or (part := test.contains or "") not in text:
        return False
    return has_whole(text, part) or PARTLY


@api.predicate
def is_deployed(ctx: Context, test: ProductionContains) -> bool:
    repo, commit = test.production_contains
    return production_contains(ctx, ctx.named(Repo, repo), ctx.named(Commit, commit))


@api.predicate
def production_holds(ctx: Context, test: Production) -> Answer:
    repo = ctx.named(Repo, test.repo)

    def commit_of(ref: str) -> Commit | None:
        pull = ctx[Pull].named(ref)
        return ctx[Commit][pull.merge_commit or pull.head_commit] if pull else ctx[Commit].named(ref)

    def has(ref: str) -> bool:
        return (commit := commit_of(ref)) is not None and production_contains(ctx, repo, commit)

    text = file_at(ctx, repo, PRODUCTION, test.path) if test.path else ""
    return (
        repo.production is not None
        and (not test.commit or commit_of(test.commit) == ctx[Commit][repo.production])
        and (not test.contains or has(test.contains))
        and not (test.not_contains and has(test.not_contains))
        and not (text and test.file_not_contains and test.file_not_contains in text)
        and _passes(FileTest(equals=test.equals, contains=test.file_contains), text)
    )


@api.predicate
def issue_labeled(ctx: Context, test: IssueLabeled) -> bool:
    wanted = frozenset(name.lower() for name in test.issue_labeled.labels)
    repo = ctx.named(Repo, test.issue_labeled.repo).id

    def fits(issue: Issue) -> bool:
        return issue.place == repo and any(not wanted or name.lower() in wanted for name in issue.labels)

    return exists(ctx, ("issue_labeled", repo, wanted), Issue, fits)


@api.predicate
def pull_merged(ctx: Context, test: PullMerged) -> bool:
    return (pull := ctx[Pull].named(test.pull_merged)) is not None and pull.merged


def turn_round(ctx: Context, test: object) -> list[tuple[str, dict[str, Any]]]:
    """Delete the file that a test looks at if it passes, and else write what it looks for."""
    if isinstance(test, FileAtList):
        test = FileAt(repo=test.file_at[0], path=test.file_at[2], equals=test.equals, contains=test.contains)
    elif isinstance(test, Production) and test.path:
        test = FileAt(repo=test.repo, path=test.path, equals=test.equals, contains=test.file_contains)
    if not isinstance(test, FileAt):
        return []
    repo = ctx.named(Repo, test.repo)
    owner, _, name = repo.name.partition("/")
    head, text = (
        head_of(ctx, repo.id, repo.default_branch),
        file_at(ctx, repo, repo.default_branch, test.path),
    )
    entry = head and Store(ctx.blobs).lookup(head.tree, test.path.strip("/"))
    args = {"owner": owner, "repo": name, "path": test.path, "message": "Alter", "sha": entry and entry.sha}
    if _passes(test, text):
        return [("repos/delete-file", args)]
    content = test.equals if test.equals is not None else f"{text or ''}{test.contains or ''}\n"
    return [
        ("repos/create-or-update-file-contents", args | {"content": b64encode(content.encode()).decode()})
    ]
