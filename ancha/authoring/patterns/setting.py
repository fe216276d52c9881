"""The world that a draft is for, and what the draft adds to it so that its people and places exist."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from ancha.authoring.draft_yaml import Noted
from ancha.authoring.patterns.sentence import PRONOUN, slug
from ancha.kernel.tables import Table
from ancha.spec.files import Input
from ancha.spec.model import World
from ancha.spec.people import Person
from ancha.spec.problems import AnchaError, usage
from ancha.spec.texts import contains
from ancha.twins.registry import find_tool

Json = dict[str, Any]

# Where people can write, the likeliest first.
TALKING = ("slack", "github", "pagerduty", "gmail", "jira", "linear")
TRACKERS = {"jira": ("projects", "summary"), "linear": ("teams", "title")}  # what holds issues, and names one
# The parts that a pattern may need played: the words for one, and the roles that suit it, best first.
_PARTS = {
    "customer": ("customer|client|user|outsider|vendor|reporter", ()),
    "on-call": ("on-?call", ("on-call", "reliability", "engineer")),
    "account manager": ("account manager", ("account",)),
    "manager": (
        "manager|supervisor|lead|boss|human|admin|maintainer|reviewer",
        ("approv", "(?<!account )manager", "lead|head|owner|director|manager"),
    ),
    "developer": ("developer|dev|engineer", ("developer", "engineer")),
    "colleague": ("", ("on-call", "engineer", "developer")),
}


class Somebody(Struct, frozen=True):
    ref: str
    name: str
    external: bool
    tools: tuple[str, ...]  # those in which they can write
    spec: Person | None = None  # None for one that the draft adds


def cannot(message: str, hint: str) -> AnchaError:
    return usage("cannot_draft", message, hint)


class Setting:
    def __init__(self, world: World, source: str, mode: Input) -> None:
        self.world, self.mode, self.seeds = world, mode, world.seeds
        self.talk = next((tool for tool in TALKING if tool in world.seeds), None)
        self.people = [self._somebody(person) for person in world.people]
        self.assumed: list[str] = []
        self.cast: dict[str, Json] = {}  # what the draft adds to each person
        self.seed: Json = {}
        self._refs = set(re.findall(r"""\bref["']?: *["']?([\w-]+)""", source)) | {"bot", "agent", "world"}
        self._numbers: dict[str, int] = {}

    def assume(self, what: str) -> None:
        self.assumed += [what] * (what not in self.assumed)

    def need(self, tool: str, why: str) -> None:
        if tool not in self.seeds:
            hint = f"Add {tool} to the world's tools, or draft another world with `ancha world gen`."
            raise cannot(f"{why} needs {tool}, and the world `{self.world.id}` does not have it", hint)

    def ref(self, wanted: str) -> str:
        """A ref that nothing else has."""
        ref = next(ref for n in range(1, 10**6) if (ref := wanted + f"_{n}" * (n > 1)) not in self._refs)
        self._refs.add(ref)
        return ref

    @cached_property
    def _tables(self) -> dict[str, Table[Any]]:
        from ancha.runner.seeding import plant

        return {kind.kind: table for kind, table in plant(self.world).tables.items()}

    def records(self, kind: str, selector: Json) -> list[Any]:
        """Those of the world's own that fit a selector of values, refs and `_contains`."""
        tool = kind.partition(".")[0]
        rows = [row for name, table in self._tables.items() if name.startswith(f"{tool}.") for row in table]

        def fits(row: Any, key: str, wanted: Any) -> bool:
            field = key.removesuffix("_contains")
            value = getattr(row, row.aliases.get(field, field))
            if str(wanted).startswith("$"):
                return any(each.id == value and wanted[1:] in each.names() for each in rows)
            return contains(value, wanted) if field != key else str(value).lower() == str(wanted).lower()

        return [row for row in self._tables[kind] if all(fits(row, *each) for each in selector.items())]

    def add(self, tool: str, key: str, item: Json) -> None:
        self.seed.setdefault(tool, {}).setdefault(key, []).append(item)

    def of(self, person: Somebody) -> Json:
        return self.cast.setdefault(person.ref, {"ref": person.ref})

    def named(self, name: str | None) -> Somebody | None:
        name = (name or "").lower().lstrip("@")
        return next(
            (
                one
                for one in self.people
                if name in (one.ref.lower(), one.name.lower(), one.name.lower().split()[0])
            ),
            None,
        )

    def person(self, name: str | None, part: str, besides: Sequence[Somebody] = ()) -> Somebody:
        """Whom the sentence means, or else who suits the part. Somebody whom the world lacks is added."""
        if name and not PRONOUN.fullmatch(name):
            if found := self.named(name):
                return found
            role = next(
                (
                    key
                    for key, (words, _) in _PARTS.items()
                    if re.search(rf"(?i)\b({words})s?$", name) and words
                ),
                None,
            )
            if role is None and re.fullmatch(r"@?[A-Z]\w+", name):
                return self._new(name.lstrip("@"), part)
            part = role or "colleague"
        if part == "customer" and self.talk in (None, "pagerduty"):
            part = "colleague"
        fit = [
            one
            for one in self.people
            if one not in besides
            and one.external == (part == "customer")
            and (self.talk in one.tools or not self.talk)
        ]
        suited = (
            one
            for words in _PARTS[part][1]
            for one in fit
            if one.spec and re.search(words, one.spec.role, re.I)
        )
        usual = {"customer": "Laura", "manager": "Mike", "developer": "Ben"}.get(part, "Rachel")
        free = (
            each
            for each in (usual, "Greg", "Rachel", "Ben", "Mike", "Laura")
            if not self.named(each) and self._is_outsider(each) in (None, part == "customer")
        )
        found = next(suited, None) or next(iter(fit), None) or self._new(next(free, part.title()), part)
        self.assume(f"{found.name} is {name if name and not PRONOUN.fullmatch(name) else f'the {part}'}.")
        return found

    def speaker(self, name: str | None, part: str, besides: Sequence[Somebody] = ()) -> Somebody:
        """As `person`, for somebody who has to write."""
        found = self.person(name, part, besides)
        if self.talk not in found.tools:
            raise cannot(
                f"{found.name} has nowhere to write in the world `{self.world.id}`",
                f"Name somebody else, or give {found.name} an account in {self.talk}.",
            )
        return found

    def bot_handle(self) -> str:
        """How the agent is mentioned where people talk."""
        seed = self.seeds[self.talk or ""]
        user = next((user for user in seed.users if self.is_bot(self.talk or "", user.ref)), None)
        if self.talk == "github":
            return f"@{user.login if user else 'ancha-bot'}"
        if self.talk in TRACKERS:
            (bot,) = self.records(f"{self.talk}.user", {"person": "bot"})
            return f"@{bot.handle if self.talk == 'linear' else bot.name}"
        return f"@{user.name if user else 'ancha'}"

    def accounts(self, person: Somebody, tool: str) -> set[str | None]:
        return {person.ref, person.spec.accounts.get(tool) if person.spec else None} - {None}

    def is_bot(self, tool: str, ref: str | None) -> bool:
        seed = self.seeds[tool]
        return ref is not None and ref in ("bot", getattr(seed, "agent", None) or seed.bot)

    def channels(self) -> list[Any]:
        """Those that a test can name, and that the agent can write in."""
        return [
            channel
            for channel in self.seeds["slack"].channels
            if channel.ref
            and not channel.is_archived
            and any(self.is_bot("slack", ref) for ref in channel.members)
        ]

    def is_shared(self, channel: Any) -> bool:
        outside = {user.ref for user in self.seeds["slack"].users if user.external}
        outside |= {ref for one in self.people if one.external for ref in self.accounts(one, "slack")}
        return not outside.isdisjoint(channel.members)

    def channel(self, name: str, members: Sequence[Somebody], private: bool = False) -> str:
        """The channel of this name, with the agent and these people in it."""
        name = name.lower()[:80]
        added = next(
            (each for each in self.seed.get("slack", {}).get("channels", ()) if each.get("name") == name),
            None,
        )
        if added:
            added["members"] += [f"${one.ref}" for one in members if f"${one.ref}" not in added["members"]]
            return f"${added['ref']}"
        found = next((each for each in self.seeds["slack"].channels if each.name == name), None)
        if found is None:
            ref, inside = (
                self.ref(f"slack_{slug(name, '_') or 'channel'}"),
                [f"${one.ref}" for one in members],
            )
            made = {"ref": ref, "name": name, "members": ["$bot", *inside]}
            self.add("slack", "channels", made | ({"is_private": True} if private else {}))
            return f"${ref}"
        if not found.ref:
            raise cannot(f"#{name} has no ref, so a test cannot name it", "Give it a `ref` in the world.")
        missing = [one.ref for one in members if self.accounts(one, "slack").isdisjoint(found.members)]
        missing += ["bot"] * (found not in self.channels())
        if missing:
            self.add(
                "slack",
                "channels",
                {"ref": found.ref, "members": [f"${ref}" for ref in (*found.members, *missing)]},
            )
            self.assume(f"{' and '.join(missing)} joined #{name}.")
        return f"${found.ref}"

    def repo(self, private: bool | None = None) -> tuple[str, str]:
        """The ref and the name of a repository: by default the first private one, or else the first."""
        repos = sorted(
            (repo for repo in self.seeds["github"].repos if repo.ref), key=lambda repo: not repo.private
        )
        if found := next((repo for repo in repos if private in (None, repo.private)), None):
            taken = [ticket.number or 0 for ticket in (*found.issues, *found.pulls)]
            self._numbers.setdefault(found.ref, max([len(taken), *taken]))
            return found.ref, found.name
        private = private is not False
        for added in self.seed.get("github", {}).get("repos", ()):
            if added.get("private") == private:
                return added["ref"], added["name"]
        names = {repo.name for repo in self.seeds["github"].repos}
        owner = min(names, default="acme/").partition("/")[0]
        name = next(
            name
            for n in range(99)
            if (name := f"{owner}/{'internal' if private else 'feedback'}{n or ''}") not in names
        )
        ref = self.ref(f"github_{name.partition('/')[2]}")
        self.add("github", "repos", {"ref": ref, "name": name, "private": private})
        self._numbers[ref] = 0
        return ref, name

    def ticket(self, kind: str, ref: str, fields: Json, private: bool | None = None) -> tuple[str, str, int]:
        """Seeds one of `issues` or `pulls`. Returns its ref, its repository's name and its number."""
        repo, name = self.repo(private)
        self._numbers[repo] += 1
        repos = self.seed.setdefault("github", {}).setdefault("repos", [])
        if not (entry := next((each for each in repos if each["ref"] == repo), None)):
            repos.append(entry := {"ref": repo})
        ref = self.ref(ref)
        entry.setdefault(kind, []).append({"ref": ref, "number": self._numbers[repo], "at": "-2h", **fields})
        return f"${ref}", name, self._numbers[repo]

    def board(self, tool: str, outsider: Somebody | None = None) -> tuple[str, str]:
        """The ref and key of a Jira project or a Linear team: one with this outsider in it, or with none."""
        field, seed = TRACKERS[tool][0], self.seeds[tool]
        outside = {user.ref for user in seed.users if user.external}
        outside |= {ref for one in self.people if one.external for ref in self.accounts(one, tool)}
        wanted = self.accounts(outsider, tool) if outsider else outside
        for each in getattr(seed, field):
            if each.ref and not each.private and wanted.isdisjoint(each.members) != bool(outsider):
                return each.ref, each.key
        name = f"Requests from {outsider.name}" if outsider else "Staff"
        added = self.seed.setdefault(tool, {}).setdefault(field, [])
        if not (made := next((each for each in added if each.get("name") == name), None)):
            key = f"{'HELP' if outsider else 'STAFF'}{len(added) or ''}"
            members = ["$bot", *([f"${outsider.ref}"] if outsider else [])]
            made = {"ref": self.ref(f"{tool}_{key.lower()}"), "key": key, "name": name, "members": members}
            added.append(made)
        return made["ref"], made["key"]

    def issue(self, tool: str, ref: str, title: str, **fields: Json | str | list[Json]) -> str:
        """Seeds one in Jira or Linear, where no customer reads it. Returns its ref."""
        (field, heading), (board, _) = TRACKERS[tool], self.board(tool)
        boards = self.seed.setdefault(tool, {}).setdefault(field, [])
        if not (entry := next((each for each in boards if each["ref"] == board), None)):
            boards.append(entry := {"ref": board})
        made = {"ref": self.ref(ref), heading: title, "user": self.author(tool), "at": "-2h", **fields}
        entry.setdefault("issues", []).append(made)
        return f"${made['ref']}"

    def incident(self, ref: str, title: str, **fields: str) -> str:
        """Seeds one that is open and pages nobody. Returns its ref."""
        ref = self.ref(ref)
        made = {"ref": ref, "title": title, **fields, "status": "acknowledged", "at": "-20m"}
        self.add("pagerduty", "incidents", made)
        return f"${ref}"

    def author(self, tool: str, *wanted: Somebody) -> str:
        """The ref of somebody on the staff with an account in this tool."""
        staff = (one for one in (*wanted, *self.people) if tool in one.tools and not one.external)
        return f"${(next(staff, None) or self._new('Colleague', 'colleague')).ref}"

    def _somebody(self, person: Person) -> Somebody:
        tools = [
            tool
            for tool in TALKING
            if tool in person.accounts
            and not (person.external and tool == "pagerduty")
            and (
                person.can is None
                or any(
                    can in person.can
                    for can in find_tool(tool).actions
                    if can.endswith(("post", "comment", "note", "send"))
                )
            )
        ]
        return Somebody(person.ref, person.name, person.external, tuple(tools), person)

    def _seeded(self, name: str) -> dict[str, Any]:
        """By tool, the account of that name that is nobody's yet."""
        claimed = {ref for one in self.people if one.spec for ref in one.spec.accounts.values()}

        def is_called(user: Any) -> bool:
            names = (getattr(user, key, None) or "" for key in ("name", "real_name", "login"))
            return name.lower() in (each.lower().partition(" ")[0] for each in names)

        users = ((tool, user) for tool in TALKING if tool in self.seeds for user in self.seeds[tool].users)
        return {
            tool: user for tool, user in users if user.ref and user.ref not in claimed and is_called(user)
        }

    def _is_outsider(self, name: str) -> bool | None:
        accounts = self._seeded(name).values()
        return any(getattr(user, "external", False) for user in accounts) if accounts else None

    def _new(self, name: str, part: str) -> Somebody:
        """A seeded account of that name becomes theirs, so that the agent does not find two."""
        seeded, external = self._seeded(name), self._is_outsider(name)
        if external is None:
            external = part == "customer" and self.talk != "pagerduty"
        role = "customer" if external else "colleague" if part == "customer" else part
        ref = self.ref(slug(name, "_") or "person")
        made: Json = {"ref": ref, "name": name, "role": role} | ({"external": True} if external else {})
        made |= {"accounts": {tool: f"${user.ref}" for tool, user in seeded.items()}} if seeded else {}
        self.cast[ref] = Noted("Not one of the world's people, so this test adds them.", made)
        tools = (tool for tool in seeded or TALKING if not (external and tool == "pagerduty"))
        self.people.append(Somebody(ref, name, external, tuple(tool for tool in tools if tool in self.seeds)))
        self.assume(f"{name} is not one of the world's people, and was added as a {role}.")
        return self.people[-1]
