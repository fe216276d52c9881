"""Refs: the names by which one part of a world points at another."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ancha.spec.nodes import Node
from ancha.spec.problems import Problem, excerpt, suggest
from ancha.spec.scalars import Invalid

BOT = "bot"  # the agent's ref, in every tool
PERSON = "person"

NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_-]*"
REF_PATTERN = rf"^\$?(?:([a-z0-9_.-]+)\.)?({NAME_PATTERN})$"
_MOST_COMPARED = 20_000  # each wrong ref is compared with every declared one, for its hint


class _Use(NamedTuple):
    name: str
    said_kind: str | None  # the `channel` of `$channel.support`
    kinds: tuple[str, ...]
    node: Node
    path: str


class Refs:
    """Collects declarations and uses in any order, and matches them up at the end."""

    def __init__(self) -> None:
        self._declared: dict[str, tuple[str, Node]] = {}
        self._uses: dict[tuple[str, tuple[str, ...]], list[_Use]] = {}
        self._complete = True
        self.accounts: dict[str, set[str]] = {}  # the kinds of account that the agent and each person have

    def without_uses(self) -> "Refs":
        copy = Refs()
        copy._declared, copy.accounts = dict(self._declared), self.accounts
        return copy

    def excuse(self) -> None:
        """Some declarations cannot be read, so an unknown ref may be no mistake."""
        self._complete = False

    def declare(self, kind: str, node: Node) -> str:
        name: str = node.value
        if not re.fullmatch(NAME_PATTERN, name):
            hint = "Declare a ref without the $, in letters, digits, _ and -."
            raise Invalid(f"`{excerpt(name)}` cannot name a ref", hint)
        if name in self._declared:
            first = self._declared[name][1]
            where = f"line {first.line}" if first.file == node.file else f"{first.file}:{first.line}"
            raise Invalid(f"the ref `{name}` is already declared on {where}", "Give each ref its own name.")
        self._declared[name] = (kind, node)
        return name

    def use(self, kinds: tuple[str, ...], node: Node, path: str) -> str:
        match = re.fullmatch(REF_PATTERN, node.value)
        if not match:
            fitting = [f"${name}" for name in self._declared if self.fits(name, kinds)]
            hint = suggest(node.value, fitting, "Write $name or $kind.name.")
            raise Invalid(f"`{excerpt(node.value)}` is not a ref", hint)
        self._uses.setdefault((node.value, kinds), []).append(_Use(match[2], match[1], kinds, node, path))
        return match[2]

    def problems(self) -> Iterator[Problem]:
        faults = ((wrong, uses) for uses in self._uses.values() if (wrong := self._fault(uses[0])))
        for wrong, uses in islice(faults, max(_MOST_COMPARED // (len(self._declared) + 1), 3)):
            yield from (Problem(*wrong, use.node.file, use.node.line, use.path) for use in uses)

    def fits(self, written: str, kinds: tuple[str, ...]) -> bool:
        """Whether a ref, by what is declared so far, names a record of one of these kinds."""
        name = written.removeprefix("$").rpartition(".")[2]
        return bool(self._kinds_of(name).intersection(kinds))

    def _kinds_of(self, name: str) -> set[str]:
        """The name of the agent, or of a person, also stands for each of their accounts."""
        declared = {self._declared[name][0]} if name in self._declared else set()
        return declared | self.accounts.get(name, set())

    def _fault(self, use: _Use) -> tuple[str, str, str] | None:
        kinds = self._kinds_of(use.name)
        kind = self._declared[use.name][0] if use.name in self._declared else min(kinds, default=None)
        if kinds.intersection(use.kinds):
            if use.said_kind is None or any(f".{one}".endswith(f".{use.said_kind}") for one in kinds):
                return None
            return (
                "wrong_ref_kind",
                f"`${use.name}` is a {kind}, not a {use.said_kind}",
                f"Write ${use.name}.",
            )
        if kind is None and not self._complete:
            return None
        wanted = " or ".join(use.kinds)
        known = dict.fromkeys([*self._declared, *self.accounts])
        fitting = [f"${name}" for name in known if self.fits(name, use.kinds)]
        if kind is None:
            declare = "" if fitting else f"Declare a {wanted} with `ref: {excerpt(use.name)}`."
            return (
                "unknown_ref",
                f"`${excerpt(use.name)}` is not declared",
                suggest(f"${use.name}", fitting, declare),
            )
        if kind == PERSON and self.accounts[BOT].intersection(use.kinds):
            return "wrong_ref_kind", f"{use.name} has no {wanted} account", "Add one to their `accounts`."
        message = f"`${use.name}` is a {kind}, but a {wanted} is needed here"
        return "wrong_ref_kind", message, suggest("", fitting) if fitting else f"Declare a {wanted} for it."
