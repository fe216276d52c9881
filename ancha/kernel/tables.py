"""Indexed tables of records, which attempts share until they write."""

from bisect import bisect_left, insort
from collections.abc import Hashable, Iterator, Sequence
from itertools import repeat
from typing import Any, Generic, TypeVar

from ancha.kernel.records import Record

R = TypeVar("R", bound=Record)


class Table(Generic[R]):
    """The records of one kind. Every listing is in order of id, so it never depends on history."""

    __slots__ = ("_index", "_own_keys", "_rows", "memo", "written")

    def __init__(self, base: "Table[R] | None" = None) -> None:
        """Start empty, or as a copy of `base` that costs nothing until the first write."""
        self._rows: dict[str, R] = {} if base is None else base._rows
        self._index: dict[Hashable, list[str]] = {} if base is None else base._index
        self._own_keys: set[Hashable] | None = None
        self.written: list[str] = []  # the id of every write, even one that is taken back
        # What has been worked out from the seed. Every copy shares it, and it holds until the first write.
        self.memo: dict[Hashable, Any] = {} if base is None else base.memo

    @property
    def version(self) -> int:
        return len(self.written)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[R]:
        return iter(self.find(None))

    def __getitem__(self, id: str) -> R:
        return self._rows[id]

    def get(self, id: str) -> R | None:
        return self._rows.get(id)

    def ids(self, key: Hashable = None) -> Sequence[str]:
        """The sorted ids under an index key, or all of them. Valid until the next write."""
        return self._index.get(key, ())

    def find(self, key: Hashable) -> list[R]:
        return self.pick(self.ids(key))

    def first(self, key: Hashable) -> R | None:
        ids = self._index.get(key)
        return self._rows[ids[0]] if ids else None

    def named(self, ref: str) -> R | None:
        """The record that declares `ref` or, failing that, the account of the person of that name."""
        found = self.find(("$", ref))
        return next((record for record in found if record.ref == ref), found[0] if found else None)

    def pick(self, ids: Sequence[str]) -> list[R]:
        return list(map(self._rows.__getitem__, ids))

    def _write(self, id: str, record: R | None) -> R | None:
        """Set or remove a row and return what it held. Only a `Step` calls this, so that it is logged."""
        if self._own_keys is None:
            self._rows, self._index, self._own_keys = dict(self._rows), dict(self._index), set()
            self.memo = {}
        self.written.append(id)
        old = self._rows.get(id)
        if record is None:
            del self._rows[id]
        else:
            self._rows[id] = record
        old_keys = _keys(old) if old else ()
        new_keys = _keys(record) if record else ()
        for key in old_keys:
            if key not in new_keys:
                ids = self._own(key, self._own_keys)
                del ids[bisect_left(ids, id)]
        for key in new_keys:
            if key not in old_keys:
                ids = self._index[key] if key in self._own_keys else self._own(key, self._own_keys)
                if not ids or ids[-1] < id:
                    ids.append(id)
                else:
                    insort(ids, id)
        return old

    def _own(self, key: Hashable, own_keys: set[Hashable]) -> list[str]:
        if key not in own_keys:
            own_keys.add(key)
            self._index[key] = list(self._index.get(key, ()))
        return self._index[key]


def _keys(record: Record) -> tuple[Hashable, ...]:
    keys = (None,) + record.index_keys()  # noqa: RUF005  (unpacking builds a list first)
    names = record.names()
    return keys + tuple(zip(repeat("$"), names)) if names else keys
