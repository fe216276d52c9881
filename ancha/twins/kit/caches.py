"""What a twin keeps between calls, so that a long list is neither sorted nor encoded for each page."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from msgspec import Raw

from ancha.kernel.records import Record
from ancha.kernel.tables import R, Table
from ancha.twins.kit.operations import Context
from ancha.twins.kit.wire import encode_json

if TYPE_CHECKING:
    from ancha.twins.kit.twin import Twin

T = TypeVar("T")

_MAX_KEPT = 32
_KEPT: "WeakKeyDictionary[Twin, dict[Hashable, tuple[list[int], Any]]]" = WeakKeyDictionary()


def _versions(ctx: Context, kinds: Iterable[type[Record]]) -> list[int]:
    return [len(ctx[kind].written) for kind in kinds]


def remembered(ctx: Context, key: Hashable, reads: Iterable[type[Record]], build: Callable[[], T]) -> T:
    """What `build` gave, until a record of a kind that it `reads` changes.

    `key` must hold all else that it depends on, such as the query, the user or the time.
    """
    kept, versions = _KEPT.setdefault(ctx.twin, {}), _versions(ctx, reads)
    found = kept.pop(key, None)
    kept[key] = found = found if found and found[0] == versions else (versions, build())
    if len(kept) > _MAX_KEPT:
        del kept[next(iter(kept))]
    value: T = found[1]
    return value


class _Selection(Generic[R]):
    def __init__(self, table: Table[R], keep: Callable[[R], object], place: Callable[[R], Any]) -> None:
        self.places = {record.id: (place(record), record.id) for record in table if keep(record)}
        self.ids = sorted(self.places, key=self.places.__getitem__)
        self.records, self.version = table.pick(self.ids), table.version

    def catch_up(self, table: Table[R], keep: Callable[[R], object], place: Callable[[R], Any]) -> None:
        def at(id: str) -> int:
            return bisect_left(self.ids, self.places[id], key=self.places.__getitem__)

        for id in dict.fromkeys(table.written[self.version :]):
            if id in self.places:
                was = at(id)
                del self.ids[was], self.records[was], self.places[id]
            if (record := table.get(id)) and keep(record):
                self.places[id] = place(record), id
                self.ids.insert(now := at(id), id)
                self.records.insert(now, record)
        self.version = table.version


def _selection(
    ctx: Context,
    key: Hashable,
    kind: type[R],
    keep: Callable[[R], object],
    place: Callable[[R], Any],
    reads: Iterable[type[Record]],
    is_read: Callable[[str], object] | None = None,
) -> _Selection[R]:
    table = ctx[kind]
    kept = remembered(ctx, (kind, key), reads, lambda: [_Selection(table, keep, place)])
    if is_read and any(map(is_read, table.written[kept[0].version :])):
        kept[0] = _Selection(table, keep, place)
    kept[0].catch_up(table, keep, place)
    return kept[0]


def selected(
    ctx: Context,
    key: Hashable,
    kind: type[R],
    keep: Callable[[R], object],
    place: Callable[[R], Any] = lambda record: 0,
    reads: Iterable[type[Record]] = (),
    is_read: Callable[[str], object] | None = None,
) -> Sequence[R]:
    """The records that pass `keep`, by `place` and then by id. Valid until the next write.

    As with `remembered`, but a write of `kind` costs only that record. So the two functions may read no
    other record of that kind, except those whose ids pass `is_read`, such as a folder that holds files.
    """
    return _selection(ctx, key, kind, keep, place, reads, is_read).records


def selected_ids(
    ctx: Context, key: Hashable, kind: type[R], keep: Callable[[R], object], *reads: type[Record]
) -> Sequence[str]:
    """As `selected`, in the ascending order that `paging.page` takes."""
    return _selection(ctx, key, kind, keep, lambda record: 0, reads).ids


def exists(ctx: Context, key: Hashable, kind: type[R], keep: Callable[[R], object]) -> bool:
    """For a predicate, which is asked after every write. `keep` may read only its record and `key`."""
    table = ctx[kind]

    def start() -> list[Any]:
        memo = {} if table.version else table.memo  # only the first attempt reads the whole seed
        if key not in memo:
            memo[key] = {record.id for record in table if keep(record)}
        return [set(memo[key]), table.version]

    found, version = state = remembered(ctx, (kind, key), (), start)
    for id in table.written[version:]:
        (found.add if (record := table.get(id)) and keep(record) else found.discard)(id)
    state[1] = table.version
    return bool(found)


class Encoded(Generic[R]):
    """A record's JSON, for use inside any reply. `view` may read the record, the origin and `reads`."""

    def __init__(self, view: Callable[[Context, R], object], *reads: type[Record]) -> None:
        self._view, self._reads = view, reads
        self._kept: WeakKeyDictionary[Twin, tuple[object, dict[str, tuple[R, Raw]]]] = WeakKeyDictionary()

    def one(self, ctx: Context, record: R) -> Raw:
        return self.many(ctx, [record])[0]

    def many(self, ctx: Context, records: Iterable[R]) -> list[Raw]:
        state = ctx.twin.origin, _versions(ctx, self._reads)
        if (kept := self._kept.get(ctx.twin)) is None or kept[0] != state:
            kept = self._kept[ctx.twin] = state, {}
        forms, shown = kept[1], []
        for record in records:
            if (form := forms.get(record.id)) is None or form[0] is not record:
                form = forms[record.id] = record, Raw(encode_json(self._view(ctx, record)))
            shown.append(form[1])
        return shown
