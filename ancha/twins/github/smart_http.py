"""git's smart HTTP protocol, in the version that every client falls back on.

https://git-scm.com/docs/http-protocol and https://git-scm.com/docs/pack-protocol
"""

from collections.abc import Collection, Iterable
from io import BytesIO
from typing import Literal

from dulwich.protocol import pkt_line
from msgspec import Struct, msgpack

from ancha.kernel.blobs import Blobs
from ancha.twins.github.access import find_repo, require
from ancha.twins.github.api import InRepo, Json, api
from ancha.twins.github.git.history import contains
from ancha.twins.github.git.intake import take_in
from ancha.twins.github.git.objects import NO_OBJECT, Store
from ancha.twins.github.git.packs import MAX_OBJECTS, Objects, read_lines, read_pack, write_pack
from ancha.twins.github.records import Commit
from ancha.twins.github.refs import commit_at, move_ref, refs_of
from ancha.twins.kit.errors import ApiError
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import Reply

FLUSH = b"0000"
_MAX_UPDATES = 1_000
_BAND = "side-band-64k"
_OFFERS = {
    "git-upload-pack": (
        f"multi_ack_detailed {_BAND} shallow deepen-relative deepen-since deepen-not no-progress "
        "allow-tip-sha1-in-want allow-reachable-sha1-in-want"
    ),
    "git-receive-pack": f"report-status delete-refs atomic ofs-delta {_BAND}",
}


class Advertise(InRepo, kw_only=True):
    service: Literal["git-upload-pack", "git-receive-pack"] | None = None


class Fetch(InRepo, kw_only=True):
    want: tuple[str, ...] = ()
    have: tuple[str, ...] = ()
    shallow: tuple[str, ...] = ()
    deepen: tuple[int, ...] = ()
    relative: bool = False
    done: bool = False
    banded: bool = False


class Update(Struct):
    ref: str
    old: str
    new: str


class Push(InRepo, kw_only=True):
    updates: tuple[Update, ...]
    objects: str  # a blob
    banded: bool = False


def read_fetch(body: bytes) -> Json:
    stream, lists = BytesIO(body), dict[str, list[str]]()
    for _ in range(2):  # what it wants and, after a flush, what it has
        for line in read_lines(stream):
            word, _, rest = line.partition(" ")
            lists.setdefault(word.replace("-", "_"), []).append(rest)
            if len(lists[word.replace("-", "_")]) > MAX_OBJECTS:
                raise OverflowError(f"a fetch may name at most {MAX_OBJECTS:,} objects")
    wants = lists.get("want", [])
    asked = "".join(wants[:1]).split()
    return {
        **{key: lists.get(key, []) for key in ("have", "shallow", "deepen", "deepen_since", "deepen_not")},
        "want": [line[:40] for line in wants],
        "relative": "deepen-relative" in asked,
        "done": "done" in lists,
        "banded": _BAND in asked,
    }


def read_push(body: bytes, blobs: Blobs) -> Json:
    """The objects are kept unpacked and sorted, so that the log does not depend on how git packed them."""
    stream = BytesIO(body)
    lines = [line.partition("\0") for line in read_lines(stream) if not line.startswith("shallow ")]
    if len(lines) > _MAX_UPDATES:
        raise OverflowError(f"a push may update at most {_MAX_UPDATES:,} refs")
    objects = read_pack(data, Store(blobs)) if (data := stream.read()) else {}
    packed = msgpack.encode(objects, order="sorted")
    return {
        "updates": [dict(zip(("old", "new", "ref"), line[0].split(" "), strict=True)) for line in lines],
        "objects": blobs.put(packed),
        **dict.fromkeys(blobs.masked(packed), ""),  # objects name each other by hash, so none would repeat
        "banded": any(_BAND in line[2].split() for line in lines),
    }


def _section(lines: Iterable[str]) -> bytes:
    return b"".join(pkt_line(f"{line}\n".encode()) for line in lines)


def _banded(data: bytes, banded: bool) -> bytes:
    parts = (pkt_line(b"\1" + data[at : at + 65_000]) for at in range(0, len(data), 65_000))
    return b"".join(parts) + FLUSH if banded else data


def _reply(body: bytes, kind: str) -> Reply:
    return Reply(body, content_type=f"application/x-{kind}", headers={"Cache-Control": "no-cache"})


@api.read("git/info-refs")
def advertise(ctx: Context, args: Advertise) -> Reply:
    if args.service is None:
        raise ApiError("Only git's smart protocol is served.", 403)
    repo, fetching = find_repo(ctx, args), args.service == "git-upload-pack"
    refs, default = refs_of(ctx, repo), f"refs/heads/{repo.default_branch}"
    lines, offers = [f"{refs[default].sha} HEAD"] if fetching else [], _OFFERS[args.service]
    for name, ref in refs.items():
        if fetching or not name.startswith("refs/pull/"):
            lines.append(f"{ref.sha} {name}")
        if fetching and ref.sha != ref.commit.sha:
            lines.append(f"{ref.commit.sha} {name}^{{}}")
    lines[0] += f"\0{offers} symref=HEAD:{default}" if fetching else f"\0{offers}"
    body = _section([f"# service={args.service}"]) + FLUSH + _section(lines) + FLUSH
    return _reply(body, f"{args.service}-advertisement")


def _reach(
    ctx: Context, tips: Iterable[str], ends: Collection[str] = (), depth: int | None = None
) -> tuple[dict[str, Commit], list[str]]:
    """Commits by id, up to `depth` deep and not past `ends`; and those whose parents the depth cut off."""
    reached: dict[str, Commit] = {}
    level, number = list(tips), 1
    while fresh := {id: ctx[Commit][id] for id in level if id not in reached}:
        reached |= fresh
        if number == depth:
            return reached, [id for id, commit in fresh.items() if commit.parents]
        level = [parent for id, commit in fresh.items() if id not in ends for parent in commit.parents]
        number += 1
    return reached, []


def _gather(store: Store, tree: str, seen: dict[str, None]) -> None:
    if tree not in seen:
        seen[tree] = None
        for _, entry in store.walk(tree, deep=False):
            if entry.is_folder:
                _gather(store, entry.sha, seen)
            else:
                seen[entry.sha] = None


def _pack_for(ctx: Context, wanted: dict[str, Commit], held: Collection[str], tags: list[str]) -> bytes:
    store, seen = Store(ctx.blobs), dict[str, None]()
    missing = [commit for id, commit in wanted.items() if id not in held]
    for parent in dict.fromkeys(id for commit in missing for id in commit.parents if id in held):
        _gather(store, ctx[Commit][parent].tree, seen)
    known = len(seen)
    for commit in missing:
        _gather(store, commit.tree, seen)
    return write_pack(store, [*tags, *(commit.sha for commit in missing), *list(seen)[known:]])


@api.read("git/upload-pack", gaps=["deepen_since", "deepen_not"])
def upload_pack(ctx: Context, args: Fetch) -> Reply:
    repo, body = find_repo(ctx, args), b""
    wants = {sha: commit_at(ctx, repo, sha) for sha in args.want}
    common, shallow = (
        {commit.id: sha for sha in shas if (commit := ctx[Commit].first((repo.id, sha)))}
        for shas in (args.have, args.shallow)
    )
    tips = [commit.id for commit in wants.values()]
    wanted = _reach(ctx, tips, shallow)[0] if args.relative or not args.deepen else {}
    if args.deepen:
        starts = [id for id in shallow if id in wanted] if args.relative else tips
        deeper, edge = _reach(ctx, starts, depth=args.deepen[0] + args.relative)
        wanted |= deeper
        body += _section(f"shallow {ctx[Commit][id].sha}" for id in edge if id not in shallow)
        body += _section(f"unshallow {sha}" for id, sha in shallow.items() if id in deeper and id not in edge)
        body += FLUSH
    body += _section(f"ACK {sha} common" for sha in common.values())
    if args.done:
        held = _reach(ctx, [*common, *shallow], shallow)[0]
        tags = [sha for sha, commit in wants.items() if sha != commit.sha]
        body += _section([f"ACK {list(common.values())[-1]}" if common else "NAK"])
        body += _banded(_pack_for(ctx, wanted, held, tags), args.banded)
    elif args.have:
        body += _section(["NAK"])
    return _reply(body, "git-upload-pack-result")


def report(args: Push, refusal: str | None = None, culprit: Update | None = None) -> Reply:
    lines = [
        f"ng {one.ref} {refusal if culprit in (None, one) else 'another ref was refused'}"[:1000]
        if refusal
        else f"ok {one.ref}"
        for one in args.updates
    ]
    return _reply(_banded(_section(["unpack ok", *lines]) + FLUSH, args.banded), "git-receive-pack-result")


@api.write("git/receive-pack")
def receive_pack(ctx: Context, args: Push) -> Reply:
    """As with any server, it is the client that refuses to overwrite commits unless it is forced."""
    repo, update = require(ctx, find_repo(ctx, args), "write"), None
    refs, newest = refs_of(ctx, repo), ctx[Commit].ids(("repo", repo.id))[-1]
    try:
        sent = msgpack.decode(ctx.blobs[args.objects], type=Objects)
        take_in(ctx, repo, sent, [one.new for one in args.updates if one.new != NO_OBJECT])
        for update in args.updates:
            old = refs.pop(update.ref, None)
            if update.old != (old.sha if old else NO_OBJECT):
                raise ApiError("the ref has moved since it was read; fetch first")
            new = None if update.new == NO_OBJECT else commit_at(ctx, repo, update.new)
            # As with the contents API, a branch that only moves on to new commits is a side effect.
            follows = bool(old and new and new.id > newest and contains(ctx, new, old.commit))
            move_ref(ctx, repo, update.ref, update.new if new else None, incidental=follows)
    except ApiError as error:
        raise ApiError(error.code, 200, reply=report(args, error.code, update)) from None
    return report(args)
