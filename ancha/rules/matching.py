"""A selector over live records, kept up to date one change at a time.

`checks/selecting.py` answers the same selectors in SQL, and a test holds the two to the same answers.
"""

from typing import Any

import msgspec

from ancha.kernel.core import Kernel
from ancha.kernel.records import Record
from ancha.kernel.step import Step
from ancha.rules.records import Received
from ancha.spec.selectors import Condition, Selector
from ancha.spec.texts import contains, entry

Key = tuple[str, str]  # a record's kind and id


class Matches:
    def __init__(self, kernel: Kernel, selector: Selector) -> None:
        self._kernel, self._selector = kernel, selector
        self._tables = {kind.kind: table for kind, table in kernel.tables.items()}
        self._named: dict[Condition, set[str]] = {}
        self._changed: dict[Condition, set[Key]] = {}  # for a label: the records to look at again
        # Attempts start alike, so only the first has to read the whole seed.
        is_seed = not any(table.version for table in kernel.tables.values())
        memo = self._tables[selector.kinds[0]].memo if is_seed else {}
        if (key := (selector.kinds, selector.conditions)) not in memo:
            rows = ((kind, row) for kind in selector.kinds for row in self._tables[kind])
            memo[key] = {(kind, row.id) for kind, row in rows if self._match(row)}, self._named
        found, named = memo[key]
        self._found: set[Key] = set(found)
        self._named = {condition: set(ids) for condition, ids in named.items()}
        self._changed = {condition: set() for condition in named if condition.by == "label"}

    def __len__(self) -> int:
        return len(self._found)

    def update(self, step: Step) -> bool:
        """Take in a step's changes. True if a record has come to match."""
        for condition, changed in self._changed.items():
            changed.update(
                (new.kind, new.id) for _, new in step.changes if new and new.kind in condition.kinds
            )
        gained = False
        for old, new in step.changes:
            record = new or old
            assert record
            if isinstance(record, Received):
                keys = [(kind, record.message) for kind in self._selector.kinds]
            else:
                keys = [(record.kind, record.id)] if record.kind in self._selector.kinds else []
            for key in keys:
                if (row := self._tables[key[0]].get(key[1])) and self._match(row):
                    gained = gained or key not in self._found
                    self._found.add(key)
                else:
                    self._found.discard(key)
        return gained

    def _match(self, record: Record) -> bool:
        return all(
            any(self._holds(condition, getattr(record, field, None)) for field in condition.fields)
            for condition in self._selector.conditions
        )

    def _holds(self, condition: Condition, have: Any) -> bool:
        op, want = condition.op, condition.value
        if condition.by != "value":
            ids = self._ids(condition)
            if op == "reached":
                return any(self._kernel[Received].get(f"{account}/{have}") for account in ids)
            return not ids.isdisjoint(have) if op == "has" else (have in ids) != condition.is_negated
        if have is None or want is None:
            return have is want
        if op == "contains":
            text = have if isinstance(have, str) else msgspec.json.encode(have).decode()
            return contains(text, want, condition.whole)
        if op == "has":
            return entry(want) in map(entry, have)
        if isinstance(want, str):
            return want.lower() == str(have).lower()
        return bool(have == want if op == "is" else have >= want if op == "gte" else have <= want)

    def _ids(self, condition: Condition) -> set[str]:
        """Once a name has meant a record it goes on doing so, even if that is deleted."""
        ids = self._named.setdefault(condition, set())
        if condition.by == "label":
            label = condition.value.lower()
            ids.update(row.id for row in self._unseen(condition) if (row.label() or "").lower() == label)
            return ids
        for kind in condition.kinds:
            if row := self._tables[kind].named(condition.value):
                ids.add((condition.op.endswith("in_thread") and row.thread) or row.id)
        return ids

    def _unseen(self, condition: Condition) -> list[Record]:
        """The records that it could name: at first all of them, and then those that have changed."""
        changed, self._changed[condition] = self._changed.get(condition), set()
        if changed is None:
            return [row for kind in condition.kinds for row in self._tables[kind]]
        return [row for kind, id in changed if (row := self._tables[kind].get(id))]
