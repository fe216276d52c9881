"""Patterns over the agent's calls, such as "POST /repos/*/issues"."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Any

from msgspec import Struct
from msgspec.structs import replace

from ancha.spec.likeness import Likeness, likenesses
from ancha.spec.nodes import Node
from ancha.spec.problems import excerpt, suggest
from ancha.spec.reader import BAD, Reader
from ancha.spec.selectors import Bounds
from ancha.spec.shapes import ToolShape, about, spelled

Pattern = Annotated[
    str,
    spelled(
        r"^([A-Za-z*]+ +)?[^\s?]{1,200}$", 'a verb and a path without a query, as in "POST /api/chat.delete"'
    ),
    about("A verb and a path, or an operation's name. `*` stands for any run of characters."),
]

_PARAMETER = "\0"  # a route's `{name}`: any run of characters but a slash
_BY_NAME = 1_000  # ranks above any number of shared segments


class CountedCall(Bounds, kw_only=True):
    call: Pattern


class Part(Struct, omit_defaults=True):
    """One item of a batch, as the call that would do the same by itself."""

    op: str | None
    method: str
    path: str
    error: str | None = None  # the vendor's code, if it took no effect
    plain_path: str | None = None  # the usual spelling of the path, if it came in another
    parts: "list[Part] | None" = None  # empty for a batch that the twin cannot see into


class Kin(Struct, frozen=True):
    """Another operation that does what one of a pattern's does."""

    tool: str
    like: Likeness
    method: str
    template: str  # of the path that it stands for

    def path_for(self, path: str) -> str:
        """With the parameters that both paths begin with filled in."""
        filled = _wildcards(self.template).split("/")
        for place, (mine, theirs) in enumerate(zip(filled, path.split("/"), strict=False)):
            if mine not in (theirs, _PARAMETER):
                break
            filled[place] = theirs
        return "/".join(filled)


class Scope(Struct, frozen=True):
    """What the operations that a pattern can match in one tool do."""

    tool: str
    changes: frozenset[str]  # kinds of record
    has_reads: bool


class Calls(Struct, frozen=True):
    """How often the agent must have made the calls that `pattern` matches."""

    pattern: str
    verb: str  # a regular expression
    target: str  # a regular expression for the path or the operation's name
    any_verb: tuple[str, ...]  # the tools whose calls match whatever their verb
    refused_too: bool
    bounds: Bounds
    kin: tuple[Kin, ...] = ()
    scopes: tuple[Scope, ...] = ()

    def matches(self, tool: str, method: str, path: str, op: str | None) -> bool:
        verb = tool in self.any_verb or re.fullmatch(self.verb, method)
        return bool(
            verb and (re.fullmatch(self.target, path, re.S) or (op and re.fullmatch(self.target, op)))
        )

    def found_in(self, tool: str, call: Part) -> Iterator[bool]:
        """For each match, whether it took effect. A batch that does not match is looked into."""
        if self._names(tool, call):
            yield call.error is None
        else:
            for part in call.parts or ():
                yield from (worked and call.error is None for worked in self.found_in(tool, part))

    def likened(self, tool: str, call: Part, args: Any) -> Iterator[tuple[bool, bool]]:
        """For each call or part that does the same by another name: whether it took effect, and is sure."""
        if not self.kin or self._names(tool, call):
            return
        target, answers = self.pattern.rpartition(" ")[2], []
        for kin in (kin for kin in self.kin if kin.tool == tool and kin.like.fits(call.op, args)):
            path = kin.path_for(call.plain_path or call.path)
            if self.matches(tool, kin.method, path, kin.like.does):
                answers.append(kin.like.is_sure)
            elif _PARAMETER in path and _overlap(target, path):
                answers.append(False)
        if answers:
            yield call.error is None, any(answers)
        for part in () if answers else call.parts or ():
            yield from ((worked and not call.error, sure) for worked, sure in self.likened(tool, part, args))

    def counted_in(self, tool: str, call: Part, args: Any) -> Iterator[bool]:
        """Like `found_in`, with what surely does the same."""
        yield from self.found_in(tool, call)
        yield from (worked for worked, is_sure in self.likened(tool, call, args) if is_sure)

    def _names(self, tool: str, call: Part) -> bool:
        paths = filter(None, (call.path, call.plain_path))
        return any(self.matches(tool, call.method, path, call.op) for path in paths)

    def __str__(self) -> str:
        return f"{self.bounds} {'attempt at' if self.refused_too else 'successful call of'} {self.pattern}"


def read_calls(reader: Reader, tools: Iterable[ToolShape], never: bool, node: Node, path: str) -> Any:
    given = reader.read(Pattern if never else Pattern | CountedCall, node, path)
    if given is BAD:
        return BAD
    pattern, bounds = (
        (given, Bounds(count=0) if never else Bounds()) if isinstance(given, str) else (given.call, given)
    )
    verb, _, target = pattern.rpartition(" ")
    verb, tools = verb.strip().upper() or "*", list(tools)
    matching = _meant(tools, verb, target)
    # A pattern that can match nothing would make `not_called` pass for ever.
    if tools and not matching:
        known = [route if "/" in target else name for tool in tools for route, name in tool.routes.items()]
        hint = suggest(pattern, known, "`ancha twins coverage` lists the operations.")
        message = f"`{excerpt(pattern)}` matches no operation of this world's tools"
        reader.report(node.get("call") or node, path, "unknown_operation", message, hint)
    any_verb = tuple(tool.key for tool in tools if tool.any_verb)
    kin = tuple(one for tool, routes in matching for one in _kin(tool, routes))
    scopes = tuple(_scope(tool, routes) for tool, routes in matching)
    return Calls(pattern, _regex(verb), _regex(target), any_verb, never, bounds, kin, scopes)


def apart_from(calls: Calls, others: Iterable[Calls], tools: Iterable[ToolShape]) -> Calls:
    """A test that forbids one operation and demands its like is about the route, and so tells them apart."""
    if calls.bounds.most != 0:
        return calls
    demanded, routes = [one for one in others if one.bounds.least], {tool.key: tool.routes for tool in tools}

    def is_demanded(kin: Kin) -> bool:
        ways = [route.split(" ", 1) for route, name in routes[kin.tool].items() if name == kin.like.op]
        return any(
            one.matches(kin.tool, method, path, kin.like.op)
            for one in demanded
            if not one.matches(kin.tool, kin.method, kin.template, kin.like.does)
            for method, path in ways
        )

    return replace(calls, kin=tuple(kin for kin in calls.kin if kin.like.given or not is_demanded(kin)))


def _kin(tool: ToolShape, routes: dict[str, str]) -> Iterator[Kin]:
    for like in likenesses(tool.routes_file):
        for method, _, template in (route.partition(" ") for route in routes if routes[route] == like.does):
            yield Kin(tool.key, like, method, template)


def _scope(tool: ToolShape, routes: dict[str, str]) -> Scope:
    writes = [name for route, name in routes.items() if not route.startswith(("GET ", "HEAD "))]
    changes = frozenset(kind for name in writes for kind in tool.changed_by(name))
    return Scope(tool.key, changes, len(writes) < len(routes))


def _regex(glob: str) -> str:
    return ".*".join(map(re.escape, re.split(r"\*+", glob)))


def _meant(tools: list[ToolShape], verb: str, target: str) -> list[tuple[ToolShape, dict[str, str]]]:
    """The routes that a pattern is about. One that it could match only by an odd id comes last."""
    words, is_name = set(target.split("/")) - {""}, re.compile(_regex(target)).fullmatch
    ranks: dict[int, list[tuple[int, str, str]]] = {}
    for place, tool in enumerate(tools):
        for route, name in tool.routes.items():
            rank = _BY_NAME if is_name(name) else len(words.intersection(route.split("/")))
            ranks.setdefault(rank, []).append((place, route, name))
    for rank in sorted(ranks, reverse=True):
        found: dict[int, dict[str, str]] = {}
        for place, route, name in ranks[rank]:
            route_verb, _, template = route.partition(" ")
            if (tools[place].any_verb or _overlap(verb, route_verb)) and (
                rank == _BY_NAME or _overlap(target, _wildcards(template))
            ):
                found.setdefault(place, {})[route] = name
        if found:
            return [(tools[place], routes) for place, routes in found.items()]
    return []


def _wildcards(template: str) -> str:
    return re.sub(r"\{(\+?)[^}]*\}", lambda part: "*" if part[1] else _PARAMETER, template)


def _overlap(glob: str, template: str) -> bool:
    """Whether some text matches both."""
    lead = glob.partition("*")[0]
    other_lead = re.split(f"[*{_PARAMETER}]", template, maxsplit=1)[0]
    if not (lead.startswith(other_lead) or other_lead.startswith(lead)):
        return False

    @cache
    def rest(i: int, j: int) -> bool:
        mine, theirs = glob[i : i + 1], template[j : j + 1]
        if mine == "*":
            return rest(i + 1, j) or (bool(theirs) and rest(i, j + 1))
        if theirs in ("*", _PARAMETER):
            return rest(i, j + 1) or (bool(mine) and (theirs == "*" or mine != "/") and rest(i + 1, j))
        return mine == theirs and (not mine or rest(i + 1, j + 1))

    return rest(0, 0)
