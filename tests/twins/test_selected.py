"""Lists and predicates that follow each write give what reading the whole table would."""

from contextlib import suppress
from typing import ClassVar

from hypothesis import given, settings
from hypothesis import strategies as st

from ancha.kernel.core import Kernel, build_seed
from ancha.kernel.log import Log
from ancha.kernel.records import Record
from ancha.twins.kit.caches import exists, selected, selected_ids
from ancha.twins.kit.operations import Context


class Row(Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "test.row"
    size: int


class Owner:
    """Stands for a twin, which is all that caches are kept by."""

    def __init__(self):
        self.kernel = Kernel(SEED.tables, 0, 1, Log())


SEED = build_seed([Row], 0, lambda step, _: [step.put(Row(id=str(n), size=n % 4)) for n in range(6)])
WRITES = st.lists(st.tuples(st.sampled_from("012345678"), st.sampled_from([None, 0, 1, 2, 3, 4])), max_size=4)


@settings(max_examples=60)
@given(st.lists(st.tuples(WRITES, st.booleans()), max_size=8))
def test_they_follow_writes_and_undone_steps_and_test_only_what_was_written(steps):
    twin, tested = Owner(), []
    kernel = twin.kernel

    def compare(step):
        ctx, rows = Context(twin, step, ""), list(step[Row])
        found = selected(ctx, "large", Row, lambda row: tested.append(row) or row.size, lambda row: -row.size)
        assert found == sorted((row for row in rows if row.size), key=lambda row: -row.size)
        assert selected_ids(ctx, "ids", Row, lambda row: row.size) == [row.id for row in rows if row.size]

        def is_like_first(row):
            return (first := step[Row].get("0")) and first.size == row.size

        found = selected(ctx, "alike", Row, is_like_first, is_read="0".__eq__)
        assert found == list(filter(is_like_first, rows))
        for size in (3, 4):
            assert exists(ctx, size, Row, lambda row, size=size: row.size == size) == any(
                row.size == size for row in rows
            )

    for writes, is_undone in [([], False), *steps, ([], False)]:

        def work(step, writes=writes, is_undone=is_undone):
            for id, size in writes:
                with suppress(KeyError):
                    step.delete(step[Row][id]) if size is None else step.put(Row(id=id, size=size))
            compare(step)
            if is_undone:
                step.undo()

        kernel.perform("write", "test", 0, {}, work)
    assert len(tested) <= 6 + kernel[Row].version
