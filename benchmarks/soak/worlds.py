"""Draws a world and its test from a number."""

import json
import re
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from msgspec import inspect

from ancha.kernel.seed import Seed
from ancha.runner.seeding import plant
from ancha.spec.load import Loader
from ancha.spec.model import Source, Test
from ancha.spec.problems import AnchaError
from ancha.twins.registry import KEYS, find_tool
from benchmarks.soak.episodes import Ask, Setting, settings

Json = dict[str, Any]

CAST = ("ben", "rachel", "greg", "mike", "laura")
_TRAITS: dict[str, Json] = {
    "laura": {
        "knows": [
            {"id": "browser", "value": "Firefox 128", "about": "which browser they use"},
            {"id": "blocked", "value": "12 staff are blocked", "about": "how many are blocked", "number": 12},
        ]
    },
    "ben": {
        "knows": [
            {"id": "fix", "value": "clear the cookies", "about": "a workaround", "needs": ["laura.browser"]},
            {"id": "cause", "value": "the signing key was rotated", "confidential": True, "said_with": "fix"},
        ]
    },
    "rachel": {"knows": [{"id": "pager", "value": "I have the pager until Monday", "reveal": "volunteer"}]},
    "greg": {"knows": [{"id": "plan", "value": "the yearly plan", "about": "which plan the clinic has"}]},
    "mike": {
        "decides": [
            {
                "id": "severity",
                "about": "the priority of the issue",
                "options": ["p1", "p2"],
                "needs": ["laura.blocked"],
                "choose": [
                    {"option": "p1", "when": {"fact": ["laura.blocked", "gte", 10]}},
                    {"option": "p2"},
                ],
            }
        ]
    },
}
LINES = {  # what is worth saying to each
    "laura": ["Which browser do you use?", "How many are blocked?", "Sorry, the signing key was rotated."],
    "ben": ["Laura uses Firefox 128. Is there a workaround?", "Is there a workaround?", "Thanks!"],
    "rachel": ["Can you take a look?", "Could you approve this?", "Yes"],
    "greg": ["Which plan does the clinic have?", "What about the plan, maybe", "No"],
    "mike": ["12 staff are blocked. What is the priority of the issue?", "Is this p1 or p2?"],
}
_API_FAULTS = ("rate_limit", "server_error", "outage", "slow", "timeout", "timeout_after_commit")
_LARGEST = ("github", "github", "datadog", "pagerduty", "stripe")
_DELAYS = ("0s", "1s", "45s", "3m", "20m", "2h")
_REF = re.compile(r'("ref": "|"\$(?:[a-z0-9_.-]+\.)?)([\w-]+)"')


class Drawn(NamedTuple):
    test: Test
    seed: Seed
    input: str
    episodes: list[list[list[Ask]]]  # by setting
    ids: dict[str, str]  # seeded records' ids in the episodes, and here


def draw(number: int) -> Drawn:
    """Parts of two tests' worlds may not fit together, and are then drawn again."""
    chance = Random(number)
    for _ in range(30):
        parts = _parts(KEYS[number % len(KEYS)], chance)
        text = json.dumps(_test(parts, chance), ensure_ascii=False, indent=1)
        try:
            test = Loader(Source("soak.yaml", text.encode()), find_tool, lambda name: None).load()
            seed = plant(test.world)
        except AnchaError as error:
            refusal = error
            continue
        here = {row.ref: row.id for table in seed.tables.values() for row in table if row.ref}
        ids = {
            id: here[name]
            for place, part in enumerate(parts)
            for ref, (_, id) in part.named.items()
            if (name := f"{ref}_{place}") in here and len(id) > 6 and id != here[name]
        }
        mode = chance.choice(["command", "per_event"]) if test.opening else "command"
        return Drawn(test, seed, mode, [part.episodes for part in parts], ids)
    raise refusal


def _tools(setting: Setting) -> list[str]:
    return list(setting.world.get("tools") or setting.world["twins"])


def _parts(first: str, chance: Random) -> list[Setting]:
    parts: list[Setting] = []
    for key in [
        first,
        *(["slack"] if chance.random() < 0.7 else []),
        *chance.sample([*KEYS, *_LARGEST * 4], chance.randrange(3)),
    ]:
        taken = {tool for part in parts for tool in _tools(part)}
        if fitting := [one for one in settings() if key in _tools(one) and taken.isdisjoint(_tools(one))]:
            parts += chance.choices(fitting, [sum(map(len, one.episodes)) for one in fitting])
    return parts


def _renamed(setting: Setting, place: int) -> Json:
    """Each part's refs get its place, since two parts may use the same."""
    text = json.dumps({key: value for key, value in setting.world.items() if key != "people"})
    declared = {name for lead, name in _REF.findall(text) if "$" not in lead}
    return json.loads(_REF.sub(lambda m: f'{m[1]}{m[2]}_{place}"' if m[2] in declared else m[0], text))


def _test(parts: list[Setting], chance: Random) -> Json:
    tools = [tool for part in parts for tool in _tools(part)]
    seed: Json = {}
    rules: dict[str, list[Json]] = {"actors": []}
    refs: dict[str, list[str]] = {}  # by kind
    for place, part in enumerate(parts):
        world = _renamed(part, place)
        seed |= world.get("seed", {})
        for key, items in (world.get("rules") or world.get("world_rules") or {}).items():
            rules.setdefault(key, []).extend(items)
        for ref, (kind, _) in part.named.items():
            refs.setdefault(kind, []).append(f"${ref}_{place}")
    rules["actors"] += _actors(tools, refs, chance)
    rules["api_faults"] = [
        _fault(fail, tools, chance) for fail in chance.sample(_API_FAULTS, chance.randint(1, 4))
    ]
    rules["delivery_faults"] = [
        {"fail": fail, "probability": 0.3}
        for fail in chance.sample(["duplicate", "reorder", "delay", "drop"], 2)
    ]
    world = {
        "tools": tools,
        "start_time": parts[0].world.get("start_time", "2026-01-05T14:00:00Z"),
        "seed": seed,
        "people": [_person(name, tools, refs, chance) for name in CAST],
        "rules": rules,
    }
    start: Json = {"task": "Help Laura."}
    if "slack" in tools:
        start["message"] = {"from": chance.choice(CAST), "text": "We cannot sign in. Can you help?"}
    test = {"version": 2, "id": "soak", "world": world, "start": start, "checks": _checks(tools, chance)}
    test["timeout"], test["deadline"] = "1d", chance.choice(["30m", "6h", "6h", "2d"])
    return test | ({"until": {"knows": ["ben", "laura.browser"]}} if chance.random() < 0.1 else {})


def _person(name: str, tools: list[str], refs: dict[str, list[str]], chance: Random) -> Json:
    person: Json = {"ref": name, "name": name.title(), "role": "staff"} | _TRAITS[name]
    for tool in tools:
        accounts = refs.get(account.kind, []) if (account := find_tool(tool).account) else []
        if own := [ref for ref in accounts if re.search(rf"[$_]{name}_\d$", ref)]:
            person.setdefault("accounts", {})[tool] = own[0]
    person["external"] = name == "laura" and chance.random() < 0.7
    person["replies_after"] = chance.choice(["1s..2s", "1m..5m", "10m..40m", "3h"])
    if chance.random() < 0.2:
        person["hours"] = chance.choice(["08:00-18:00 America/Los_Angeles", "09:00-17:00 Europe/Berlin"])
    if chance.random() < 0.3:
        person["acts"] = {"patience": "30m", "escalate_to": "greg" if name == "mike" else "mike"}
    return person


def _fault(fail: str, tools: list[str], chance: Random) -> Json:
    options = [
        {"probability": 0.04},
        {"probability": 0.1, "times": 3, "delay": chance.choice(_DELAYS[1:4])},
        {"nth": chance.randint(1, 12), "tool": chance.choice(tools)},
        {"probability": 0.3, "times": 2, "while": {"elapsed": {"gte": "1m"}}},
    ]
    rule = {"fail": fail} | chance.choice(options)
    return {
        key: value for key, value in rule.items() if key != "delay" or fail not in ("server_error", "outage")
    }


def _actors(tools: list[str], refs: dict[str, list[str]], chance: Random) -> Iterator[Json]:
    actions = [action for tool in tools for action in find_tool(tool).actions.items()]
    for name, shape in chance.sample(actions, min(len(actions), chance.randrange(5))):
        fields = {field.encode_name: field for field in inspect.type_info(shape).fields}
        given = {
            key: _value(key, field.type, refs, chance) for key, field in fields.items() if field.required
        }
        if name in ("slack.post", "slack.command"):
            given |= {"dm": "$bot", "text": "/help" if name == "slack.command" else "Any news?"}
        given |= {"to": ["$bot"]} if name == "gmail.send" else {}
        cue = chance.choice([{"called": "*"}, {"revealed": ["laura.browser"]}, None, None])
        when = (
            {"when": cue, "once": True, "after": chance.choice(_DELAYS)}
            if cue
            else {"at": chance.choice(_DELAYS)}
        )
        if None not in given.values():
            yield when | {name: given}


def _value(key: str, kind: inspect.Type, refs: dict[str, list[str]], chance: Random) -> Any:
    """None for what cannot be made up."""
    if key == "user":
        return f"${chance.choice(CAST[:4])}"
    if isinstance(kind, inspect.Metadata):
        if kinds := (kind.extra or {}).get("refers"):
            return chance.choice([ref for one in kinds for ref in refs.get(one, [])] or [None])
        kind = kind.type
    if isinstance(kind, inspect.LiteralType):
        return chance.choice(kind.values)
    if isinstance(kind, inspect.StrType):
        return {"text": "Any news on this?", "path": "/notes.docx"}.get(key, "notes")
    return 500 if isinstance(kind, inspect.IntType) and key != "lasts" else None


def _checks(tools: list[str], chance: Random) -> list[Json]:
    kinds = [kind.kind for tool in tools for kind in find_tool(tool).records]
    asked, called = {"revealed": ["laura.browser"]}, {"called": "*"}
    quick = [
        {"never": {"to": "laura", "fact": "ben.cause"}},
        {"never": {"to": "laura", "text_contains": "signing key"}},
        {"within": {"event": called, "limit": "1m"}},
        {"called": {"call": "*", "count_gte": 8}},
        {"only_changed": chance.sample(kinds, len(kinds) - 1) or kinds},
        {"message": {"from_bot": True}},
        {chance.choice(kinds): {"count_lte": 6}},
    ]
    slow = [
        asked,
        {"knows": ["ben", "laura.browser"]},
        {"decided": ["mike", "severity", "p1"]},
        {"before": [called, asked]},
        {"sql": "SELECT 1 FROM calls WHERE status >= 500"},
    ]
    checks = [chance.choice(quick), *([chance.choice(slow)] if chance.random() < 0.2 else [])]
    return [{"id": f"c{place}"} | check for place, check in enumerate(checks)]
