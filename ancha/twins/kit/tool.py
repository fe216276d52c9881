"""A tool's description: enough to read a file that uses it, without importing its twin."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ancha.kernel.records import Account, Record
from ancha.spec.shapes import Action, Shape

if TYPE_CHECKING:
    from ancha.twins.kit.twin import Twin


class Tool(Struct, frozen=True, kw_only=True, dict=True):
    key: str
    title: str
    seed: type[Shape]
    records: Sequence[type[Record]]
    account: type[Account] | None = None  # the record that stands for a person or the agent
    actions: Mapping[str, type[Action]] = {}  # what rules and people can do here, as "<tool>.<verb>"
    # Conditions that selectors cannot express. "<tool>.<name>" reads the mapping under that key, and
    # is a check too; a name without a dot reads the whole predicate, so options can stand beside it.
    predicates: Mapping[str, type[Shape]] = {}
    rules: Mapping[str, type[Shape]] = {}  # the lists that it adds to a world's `rules`
    is_alive: bool = False  # it changes by itself even without rules, as when a page escalates
    # The vendor's host names, its API's first, each with the path prefix that the twin serves it under.
    # Both may hold a `{name}`, which `Twin.host_values` fills in.
    hosts: Mapping[str, str] = {}
    # Paths that are no operation, such as MCP's, each with its `Front` as "module:function".
    fronts: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}  # what each that `Twin.connect` gives is, for the manual
    # Where the vendor has its own names, those that `<TOOL>_API_URL` and `<TOOL>_API_KEY` repeat.
    url_variable: str | None = None
    key_variable: str | None = None
    tls: bool = False  # its SDKs refuse plain HTTP
    keeps_encoding: bool = False  # it stores a compressed body as it came
    twin_name: str  # "module:Class", imported when a world starts
    # Every operation that the vendor has, one to a line: verb, path and name. `{+x}` spans slashes.
    routes_file: Path
    # Under this path prefix the file is complete, so anything else there is the caller's mistake.
    complete_under: str | None = None
    # The kinds of record that operations change, by how their names begin. It says which checks a gap
    # leaves open. An operation with no name may change anything; one that is not listed, nothing of ours.
    changes: Mapping[str, Sequence[type[Record]]] = {}
    # For a kind of its own, the kinds in other tools that the same write may make, as when mail arrives.
    spreads: Mapping[str, Sequence[str]] = {}
    any_verb: bool = False  # the vendor ignores the HTTP verb
    fidelity: str  # what the twin's behaviour was compared with

    @cached_property
    def routes(self) -> Mapping[str, str]:
        lines = self.routes_file.read_text().splitlines()
        return {
            route: name for route, _, name in (line.rpartition(" ") for line in lines if line[:1].isalpha())
        }

    @property
    def aliases(self) -> dict[str, str]:
        """More variables, each with the one whose value it has."""
        prefix = self.key.upper().replace("-", "_")
        usual = {f"{prefix}_API_URL": self.url_variable, f"{prefix}_API_KEY": self.key_variable}
        return {alias: name for alias, name in usual.items() if name}

    def changed_by(self, op: str | None) -> list[str]:
        kinds = (
            kind for start, kinds in self.changes.items() if op and op.startswith(start) for kind in kinds
        )
        own = [kind.kind for kind in (kinds if op else self.records)]
        return own + [other for kind in own for other in self.spreads.get(kind, ())]

    @cached_property
    def twin(self) -> "type[Twin]":
        module, _, name = self.twin_name.partition(":")
        twin: type[Twin] = getattr(import_module(module), name)
        return twin
