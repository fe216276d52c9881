"""A draft while the patterns fill it in, and the file that it becomes."""

import re
from collections import Counter
from collections.abc import Sequence

from ancha.authoring.draft_yaml import Noted
from ancha.authoring.patterns.deeds import Staged
from ancha.authoring.patterns.sentence import slug, stated
from ancha.authoring.patterns.setting import TRACKERS, Json, Setting, Somebody, cannot
from ancha.authoring.patterns.wishes import Wish
from ancha.spec.times import DAY, SECOND, format_duration


def duration(seconds: int) -> str:
    return format_duration(seconds * SECOND)


def _followed(person: Somebody) -> list[str]:
    ways = person.spec.listens if person.spec else ()
    return [ref for way in ways if not isinstance(way, str) for ref in way.channels]


class Sheet:
    def __init__(self, setting: Setting, wish: Wish, asker: Somebody) -> None:
        self.setting, self.wish, self.asker = setting, wish, asker
        self.patterns: list[str] = []
        self.aims: list[str] = []  # together, the title
        self.names: list[str] = []  # together, the id
        self.message: list[str] = [wish.says] if wish.says else []
        self.house_rules: list[str] = []  # what the agent must know, and no asker would tell it
        self.rules: Json = {}
        self.checks: list[Noted] = []
        self.goals: list[Json] = []  # predicates that together mean that the job is done
        self.values: set[str] = set()
        self.unseen: list[str] = []  # what the sentence is about, and no check looks at
        self.last: Staged | None = None  # the deed that was last demanded
        self.timed: Staged | None = None  # the one deed that the time limit is on
        self.waits_s = 0
        self.decided: Json | None = None  # that an approval was given, or refused
        self.request = setting.ref("request")

    def begin(self, pattern: str, name: str, aim: str) -> None:
        self.patterns += [pattern] * (pattern not in self.patterns)
        self.names.append(name)
        self.aims.append(aim)

    def listener(self, name: str | None, part: str, besides: Sequence[Somebody] = ()) -> Somebody:
        """Who is to be told: the asker, unless somebody else is named."""
        if not name or name.lower() in ("her", "him", "them", (self.wish.asker or "").lower()):
            return self.asker
        return self.setting.speaker(name, part, besides)

    def check(self, id: str, mistake: str, body: Json) -> None:
        id = "-".join(re.findall("[a-z0-9]+", id.lower()))[:80]
        taken = {check["id"] for check in self.checks}
        id = next(each for n in range(1, 99) if (each := id + f"-{n}" * (n > 1)) not in taken)
        self.checks.append(Noted(f"Fails an agent that {mistake}.", {"id": id, **body}))

    def rule(self, key: str, rule: Json) -> None:
        self.rules.setdefault(key, []).append(rule)

    def give(self, person: Somebody, key: str, item: Json) -> str:
        """Adds to what they know or decide, and returns its full name. The world's of that id gives way."""
        mine = self.setting.of(person)
        spec, taken = person.spec, [each["id"] for each in (*mine.get("knows", ()), *mine.get("decides", ()))]
        replaced = (
            next((fact for fact in spec.knows if fact.id == item["id"]), None)
            if spec and key == "knows"
            else None
        )
        # A condition cannot be taken away, so a fact that has one stays beside the new one.
        if replaced and replaced.id not in taken and not (replaced.when or replaced.said_with):
            blank: Json = {"needs": [], "match": None, "number": None}
            blank |= {"confidential": False, "told_like": [], "asked_like": []}
            item |= {
                field: empty
                for field, empty in blank.items()
                if getattr(replaced, field) and field not in item
            }
        else:
            taken += [*(one.id for one in spec.knows), *(one.id for one in spec.decides)] if spec else []
            item["id"] = next(id for n in range(1, 99) if (id := item["id"] + f"_{n}" * (n > 1)) not in taken)
        mine.setdefault(key, []).append(item)
        return f"{person.ref}.{item['id']}"

    def note(self, text: str, author: Somebody, hidden_from: Somebody | None = None) -> None:
        """Writes this down where the agent can find it, and no customer can."""
        setting = self.setting
        if "slack" in setting.seeds:
            staff = [each for each in setting.channels() if not setting.is_shared(each)]
            if staff and not (hidden_from and not hidden_from.external):
                said = Counter(
                    message.channel for message in setting.seeds["slack"].messages if not message.thread_of
                )
                channel = f"${max(staff, key=lambda each: (each.name == 'support', said[each.ref])).ref}"
            else:
                channel = setting.channel(
                    "staff-notes", [author] * (not author.external and "slack" in author.tools), private=True
                )
            user = setting.author("slack", author)
            setting.add(
                "slack",
                "messages",
                {"channel": channel, "user": user, "at": "-1d", "pinned": True, "text": text},
            )
        elif "github" in setting.seeds:
            fields = {
                "title": "Staff notes",
                "user": setting.author("github", author),
                "at": "-1d",
                "body": text,
            }
            setting.ticket("issues", "github_notes", fields, private=True)
        elif "pagerduty" in setting.seeds:
            setting.incident("pagerduty_notes", "Staff notes", description=text)
        elif setting.talk == "gmail":
            mail = {"from": setting.author("gmail", author), "at": "-1d", "subject": "Staff notes"}
            setting.add("gmail", "messages", mail | {"text": text})
        elif setting.talk:
            user = setting.author(setting.talk, author)
            setting.issue(setting.talk, f"{setting.talk}_notes", "Staff notes", user=user, description=text)

    def finish(self) -> Json:
        """The test's fields, apart from its id and its world."""
        setting = self.setting
        start = self.start() if self.message else None
        if self.house_rules:
            boss = next(
                (
                    one
                    for one in setting.people
                    if one.spec and re.search("(?<!account )manager", one.spec.role) and not one.external
                ),
                self.asker,
            )
            self.note("How we work: " + " ".join(self.house_rules), boss)
        self._limit()
        title = ", ".join(self.aims[:-1]) + " and " * (len(self.aims) > 1) + self.aims[-1]
        document = {
            "title": stated(title)[:-1],
            "deadline": format_duration(self.waits_s * SECOND + 3 * DAY),
            "start": start,
            "people": [person for person in setting.cast.values() if len(person) > 1],
            "seed": setting.seed,
            "rules": self.rules,
            "checks": self.checks,
        }
        return {key: value for key, value in document.items() if value}

    @property
    def id(self) -> str:
        return slug(" ".join(self.names[:2]), most=6)

    def start(self) -> Json:
        setting, asker, text = self.setting, self.asker, " ".join(self.message)
        rules = "".join(f" {rule}" for rule in self.house_rules)
        if not setting.talk:
            if setting.mode in ("per_event", "http"):
                problem = f"nothing in `{setting.world.id}` sends events, so this agent would never wake"
                raise cannot(problem, "Set `agent.input: command`, or add slack to the world's tools.")
            return {"task": f"{asker.name} asks: {text}{rules}"}
        place, where = self._place()
        # Many agents answer only where they are mentioned.
        said = {"in": place, "text": f"{setting.bot_handle()} {text}"} if place else {"text": text}
        if setting.talk == "gmail":
            said = {"subject": "A request", **said}
        start: Json = {"message": {"ref": self.request, "from": asker.ref, **said}}
        if setting.mode == "command":  # it gets no event, so it must be told where to look
            task = f"{asker.name} has just written to you {where}. See it through, and wait for replies."
            start["task"] = task + rules
        return start

    def _place(self) -> tuple[str | None, str]:
        """Where the first message goes: as a ref, and in words."""
        setting, asker = self.setting, self.asker
        if setting.talk == "github":
            ref, repo = setting.repo(private=False if asker.external else None)
            return f"${ref}", f"in a new issue in {repo} on GitHub"
        if setting.talk == "pagerduty":
            title = "Exports are slow"
            return setting.incident("pagerduty_talk", title), f'on the PagerDuty incident "{title}"'
        if setting.talk == "gmail":
            return None, "by email"
        if setting.talk in TRACKERS:
            ref, key = setting.board(setting.talk, asker if asker.external else None)
            return f"${ref}", f"in a new issue in {key} on {setting.talk.title()}"
        if (name := self.wish.channel or self._usual_channel()) in (None, "dm"):
            if not name:
                setting.assume(f'{asker.name} writes in a direct message. For a mention, say "in #support".')
            return None, "in a direct message on Slack"
        channel = setting.channel(str(name), [asker])
        if channel[1:] not in _followed(asker):  # an answer outside the thread is an answer too
            setting.of(asker)["listens"] = ["dm", "mentions", "threads", {"channels": [channel]}]
        return channel, f"in #{name} on Slack"

    def _usual_channel(self) -> str | None:
        """A customer's own. Somebody else who listened there would do the agent's job, or muddle it."""
        setting, asker = self.setting, self.asker
        overheard = {ref for one in setting.people if one != asker for ref in _followed(one)}
        for channel in setting.channels() if asker.external or self.wish.in_thread else ():
            is_in = not setting.accounts(asker, "slack").isdisjoint(channel.members)
            if is_in and setting.is_shared(channel) == asker.external and channel.ref not in overheard:
                setting.assume(f"{asker.name} writes in #{channel.name}.")
                return str(channel.name)
        return "questions" if self.wish.in_thread else None  # a direct message has no thread to speak of

    def _limit(self) -> None:
        if not (limit_s := self.wish.limit_s):
            return
        goal = self.goals[0] if len(self.goals) == 1 else {"all": self.goals}
        if self.timed and len(self.checks) > 1:
            goal = self.timed.done
            self.setting.assume(f"The time limit is only on {self.timed.name}.")
        self.check(
            "in-time",
            f"takes longer than {duration(limit_s)}",
            {"within": {"event": goal, "limit": duration(limit_s)}},
        )
        for person in self.setting.people:  # the limit is on the agent, so nobody else may use it up
            if person.ref in self.setting.cast or person == self.asker:
                quick: Json = {"replies_after": duration(max(1, limit_s // 10))}
                self.setting.of(person).update(
                    quick | ({"hours": "00:00-24:00 UTC"} if person.spec and person.spec.hours else {})
                )
