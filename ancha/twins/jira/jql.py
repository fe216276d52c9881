"""JQL: https://support.atlassian.com/jira-software-cloud/docs/jql-fields/"""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from ancha.spec.times import DAY
from ancha.twins.jira.api import (
    CATEGORIES,
    LINK_WORDS,
    PRIORITIES,
    RESOLUTIONS,
    TYPES,
    comments_on,
    issue_named,
    projects,
    refuse,
    updated_us,
    watchers_of,
)
from ancha.twins.jira.jql_values import edge_us, moment_us, word_test
from ancha.twins.jira.records import Issue, Link, Status, User
from ancha.twins.kit.errors import ApiError, Gap
from ancha.twins.kit.formats import parse_iso
from ancha.twins.kit.operations import Context
from ancha.twins.kit.queries import Grammar, Scanner, Test, boolean

MAX_ORDERS = 7

_GRAMMAR = Grammar(r"(?i:AND)\b|&&?", r"(?i:OR)\b|\|\|?", r"(?i:NOT)\b|!")
_ORDER_BY = r"(?i:ORDER\s+BY)\b"
_BARE = r"[^\s\"'(),=!<>~&|@/*]+"
_OPERATOR = r"!=|!~|<=|>=|[=~<>]|(?i:NOT\s+IN|IS\s+NOT|IN|IS|WAS|CHANGED)\b"
_ORDERED = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ALIASES = {
    **dict.fromkeys(("issuekey", "issue", "id", "workitem"), "key"),
    **dict.fromkeys(("type", "worktype"), "issuetype"),
    "createddate": "created",
    "updateddate": "updated",
    "resolutiondate": "resolved",
    "duedate": "due",
    "watchers": "watcher",
    "space": "project",
}
# Usual guesses that Jira does not have. Any other unknown name may be a real field, and is a gap.
_MISTAKES = ("title", "state", "label", "tag", "tags", "owner", "author", "name", "body", "assigned")

Get = Callable[[Context, Issue], Any]
_NAMED: dict[str, Get] = {
    "project": lambda ctx, issue: issue.place,
    "key": lambda ctx, issue: issue.id,
    "parent": lambda ctx, issue: issue.parent,
    "status": lambda ctx, issue: issue.status,
    "statuscategory": lambda ctx, issue: issue.category,
    "issuetype": lambda ctx, issue: issue.type,
    "priority": lambda ctx, issue: issue.priority,
    "resolution": lambda ctx, issue: issue.resolution,
    "assignee": lambda ctx, issue: issue.assignee,
    "reporter": lambda ctx, issue: issue.reporter,
    "creator": lambda ctx, issue: issue.author,
    "watcher": lambda ctx, issue: tuple(watchers_of(ctx, issue)),
    "labels": lambda ctx, issue: tuple(label.lower() for label in issue.labels),
}
_DATES: dict[str, Get] = {
    "created": lambda ctx, issue: issue.at_us,
    "updated": updated_us,
    "resolved": lambda ctx, issue: issue.resolved_us,
    "due": lambda ctx, issue: issue.due_date and parse_iso(issue.due_date),
}
_TEXTS: dict[str, Get] = {
    "summary": lambda ctx, issue: issue.summary,
    "description": lambda ctx, issue: issue.description,
    "comment": lambda ctx, issue: "\n".join(comment.text for comment in comments_on(ctx, issue)),
    "text": lambda ctx, issue: "\n".join([issue.text, *(one.text for one in comments_on(ctx, issue))]),
}
_PEOPLE = ("assignee", "reporter", "creator", "watcher")
_ORDERS: dict[str, Get] = _DATES | {
    "key": lambda ctx, issue: f"{issue.key.partition('-')[0]} {issue.number:09}",
    "project": lambda ctx, issue: issue.key.partition("-")[0],
    "rank": lambda ctx, issue: int(issue.id),
    "priority": lambda ctx, issue: -int(PRIORITIES[issue.priority]),
    "status": lambda ctx, issue: int(ctx[Status].ids(issue.status.lower())[0]),
    "issuetype": lambda ctx, issue: issue.type,
    "summary": lambda ctx, issue: issue.summary.lower(),
    "assignee": lambda ctx, issue: issue.assignee and ctx[User][issue.assignee].name,
    "reporter": lambda ctx, issue: ctx[User][issue.reporter].name,
}
_FALLING = ("created", "updated", "resolved", "priority")  # unless a direction is given


class Value(NamedTuple):
    text: str | None  # None for EMPTY
    arguments: Sequence[str] | None = None  # if it is a function


def _syntax(reason: str) -> ApiError:
    return refuse(f"Error in the JQL Query: {reason}.")


class Query:
    """Reads a query as one user, at one time. `test` is None if it restricts nothing."""

    def __init__(self, ctx: Context, text: str) -> None:
        self._ctx, self._scanner, self.uses_time = ctx, Scanner(text, _syntax), False
        scanner = self._scanner
        self.test = None if scanner.peek(rf"\Z|{_ORDER_BY}") else boolean(scanner, self._clause, _GRAMMAR)
        self._orders = self._read_orders() if scanner.take(_ORDER_BY) else []
        scanner.end()

    def place(self, issue: Issue) -> list[int]:
        """Where an issue sorts, as numbers that a page's token can hold. The newest break ties."""
        numbers: list[int] = []
        for get, sign in self._orders:
            value = get(self._ctx, issue)
            parts = [*map(ord, value), 0] if isinstance(value, str) else [value or 0]
            numbers += [sign * part for part in (value is None, *parts)]
        return [*numbers, -int(issue.id)]

    def _read_orders(self) -> list[tuple[Get, int]]:
        orders: list[tuple[Get, int]] = []
        while not orders or self._scanner.take(","):
            if (name := self._field()) not in _ORDERS:
                raise Gap(f"ORDER BY `{name[:40]}`")
            direction = self._scanner.take(r"(?i:(ASC|DESC))\b")
            is_falling = direction[1].upper() == "DESC" if direction else name in _FALLING
            orders.append((_ORDERS[name], -1 if is_falling else 1))
        if len(orders) > MAX_ORDERS:
            raise _syntax(f"ORDER BY takes at most {MAX_ORDERS} fields")
        return orders

    def _word(self, wanted: str) -> str:
        quoted = self._scanner.quoted()
        return self._scanner.need(f"({_BARE})", wanted)[1] if quoted is None else quoted

    def _field(self) -> str:
        if (name := self._word("a field name").lower()) in _MISTAKES:
            raise refuse(f"Field '{name}' does not exist or you do not have permission to view it.")
        return _ALIASES.get(name, name)

    def _value(self) -> Value:
        scanner = self._scanner
        if scanner.take(r"(?i:EMPTY|NULL)(?![\w-])"):
            return Value(None)
        if not (function := scanner.take(r"(\w+)\s*\(")):
            return Value(self._word("a value"))
        arguments: list[str] = []
        while not scanner.take(r"\)"):
            if arguments:
                scanner.need(",", "`,` or `)`")
            arguments.append(self._word("an argument"))
        return Value(function[1].lower(), arguments)

    def _values(self, word: str) -> list[Value]:
        scanner = self._scanner
        if not (word.endswith("in") and scanner.take(r"\(")):
            value = self._value()
            if word.endswith("in") and value.arguments is None:
                raise _syntax(f"the operator '{word}' needs a list")
            if word.startswith("is") and value.text is not None:
                raise _syntax(f"the operator '{word}' takes only EMPTY")
            return [value]
        values = [self._value()]
        while scanner.take(","):
            values.append(self._value())
        scanner.need(r"\)", "`)`")
        return values

    def _clause(self, scanner: Scanner) -> Test[Issue]:
        ctx, name = self._ctx, self._field()
        word = " ".join(scanner.need(_OPERATOR, "an operator")[0].lower().split())
        if word in ("was", "changed"):
            raise Gap(f"the JQL operator `{word.upper()}`")
        if (get := _NAMED.get(name) or _DATES.get(name) or _TEXTS.get(name)) is None:
            raise Gap(f"the JQL field `{name[:40]}`")
        values = self._values(word)
        if (word.endswith("~") != (name in _TEXTS) and not word.startswith("is")) or (
            word in _ORDERED and (values[0].text is None or name not in (*_DATES, "priority", "key"))
        ):
            raise refuse(f"The operator '{word}' is not supported by the '{name}' field.")
        if word.endswith("~") and values[0].text is not None:
            holds = word_test(values[0].text)
            return lambda issue: (text := get(ctx, issue)) and holds(text) == (word == "~")
        if word in _ORDERED:
            return self._ordered(name, get, _ORDERED[word], values[0])
        wanted = {one for value in values for one in self._resolve(name, value)}
        is_negated = word in ("!=", "!~", "not in", "is not")

        def test(issue: Issue) -> bool:
            """As in Jira, `!=` does not find the issues in which the field is empty."""
            if not (found := get(ctx, issue)):
                return None in wanted and not is_negated
            return wanted.isdisjoint(found if type(found) is tuple else (found,)) == is_negated

        return test

    def _ordered(self, name: str, get: Get, compare: Callable[[Any, Any], bool], value: Value) -> Test[Issue]:
        ctx, found = self._ctx, list(self._resolve(name, value))
        if len(found) != 1:
            raise _syntax("a comparison takes one value")
        if name == "priority":
            return lambda issue: compare(-int(PRIORITIES[issue.priority]), -int(PRIORITIES[found[0]]))
        if name == "key":
            other = ctx[Issue][found[0]]
            return lambda issue: issue.place == other.place and compare(issue.number, other.number)
        return lambda issue: (us := get(ctx, issue)) and compare(us, found[0])

    def _resolve(self, name: str, value: Value) -> Collection[Any]:
        """What the field holds in the issues that this value means."""
        ctx, text = self._ctx, value.text
        if text is None or (name == "resolution" and text.lower() == "unresolved"):
            return [None]
        if name in _DATES:
            return [self._moment(name, text, value.arguments)]
        if value.arguments is not None:
            return self._call(name, text, value.arguments)
        if name == "labels":
            return [text.lower()]
        if name in _PEOPLE:
            return [
                one.id for one in ctx[User] if text.lower() in (one.id, one.name.lower(), one.email.lower())
            ]
        if name in ("key", "parent"):
            return [self._issue(text).id]
        spellings = self._spellings(name).items()
        if not (found := [own for own, names in spellings if text.lower() in map(str.lower, names)]):
            raise refuse(f"The value '{text}' does not exist for the field '{name}'.")
        return found

    def _spellings(self, name: str) -> dict[str, Sequence[str]]:
        if name == "project":
            return {one.id: (one.id, one.key, one.name) for one in projects(self._ctx)}
        if name == "status":
            return {one.name: (one.id, one.name) for one in self._ctx[Status]}
        if name == "statuscategory":
            return {key: (key, str(id), title) for key, (id, title, _) in CATEGORIES.items()}
        lists: dict[str, Any] = {"issuetype": TYPES, "priority": PRIORITIES, "resolution": RESOLUTIONS}
        return {own: (own, id, own.replace("Subtask", "Sub-task")) for own, id in lists[name].items()}

    def _issue(self, key: str) -> Issue:
        if (issue := issue_named(self._ctx, key)) is None:
            raise refuse(f"An issue with key '{key}' does not exist for field 'key'.")
        return issue

    def _moment(self, name: str, text: str, arguments: Sequence[str] | None) -> int:
        self.uses_time, now_us = True, self._ctx.step.now
        if arguments is None:
            us = moment_us(text, now_us)
        elif edge := re.fullmatch(r"(start|end)of(day|week|month|year)", text):
            us = edge_us(edge[1] == "end", edge[2], arguments[0] if arguments else "0", now_us)
        elif text == "now":
            us = now_us
        else:
            raise Gap(f"the JQL function `{text[:40]}`")
        if us is None:
            raise refuse(
                f"Date value '{text}' for field '{name}' is invalid. Valid formats include: "
                "'yyyy/MM/dd HH:mm', 'yyyy-MM-dd HH:mm', 'yyyy/MM/dd', 'yyyy-MM-dd', "
                "or a period format e.g. '-5d', '4w 2d'."
            )
        return us - us % DAY if name == "due" else us

    def _call(self, name: str, function: str, arguments: Sequence[str]) -> Collection[str]:
        if function == "currentuser" and name in _PEOPLE:
            return [self._ctx.user]
        if function in ("standardissuetypes", "subtaskissuetypes") and name == "issuetype":
            return [kind for kind in TYPES if (kind == "Subtask") == function.startswith("sub")]
        if function != "linkedissues" or name != "key" or not arguments:
            raise Gap(f"the JQL function `{function[:40]}`")
        id, words = self._issue(arguments[0]).id, [word.lower() for word in arguments[1:]]
        return [
            link.issue if link.other == id else link.other
            for link in self._ctx[Link].find(id)
            if not words or LINK_WORDS[link.type][link.other == id] in words
        ]
