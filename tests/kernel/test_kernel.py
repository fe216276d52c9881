import tempfile
from pathlib import Path
from typing import ClassVar

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancha.kernel.core import Kernel, build_seed
from ancha.kernel.digest import Masker, digest, new_secret
from ancha.kernel.events import Start
from ancha.kernel.log import Log, UnreadableLog, read_log
from ancha.kernel.records import Record
from ancha.kernel.seed import fold

START = 1_000_000_000


class Note(Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "test.note"
    shelf: int = 0
    text: str = ""

    def index_keys(self):
        return (("shelf", self.shelf),)


class Refused(Exception):
    pass


def plant(step, blobs):
    for shelf in (0, 1, 1, 2):
        step.put(Note(id=str(step.new_id(Note.kind)), shelf=shelf))


SEED = build_seed([Note], START, plant)


def start(folder, seed=1, marks=None):
    path = Path(tempfile.mkdtemp(dir=folder)) / "events.jsonl"
    kernel = Kernel(SEED.tables, START, seed, Log(path))
    kernel.note(
        "start", "world", None, Start(test="t", seed=seed, seed_digest=SEED.digest, marks=marks or {})
    )
    return kernel, path


def add(step, text=""):
    return step.put(Note(id=str(step.new_id(Note.kind)), text=text))


def change(step, changes):
    for what, pick, shelf in changes:
        notes = list(step[Note])
        if what == "add" or not notes:
            step.put(Note(id=str(step.new_id(Note.kind)), shelf=shelf))
        elif what == "move":
            step.put(msgspec.structs.replace(notes[pick % len(notes)], shelf=shelf))
        elif what == "drop":
            step.delete(notes[pick % len(notes)])
        elif what == "later":
            step.schedule(f"job {shelf}", step.now + pick * 500, add)
        else:
            step.cancel(f"job {shelf}")


def play(kernel, operations):
    for what, changes, amount in operations:

        def abort(step, changes=changes):
            change(step, changes)
            raise Refused

        def take_back(step, changes=changes):
            change(step, changes)
            step.undo()

        if what == "write":
            kernel.perform("call", "agent", 0, {}, lambda step, changes=changes: change(step, changes))
        elif what == "abort":
            with pytest.raises(Refused):
                kernel.perform("call", "agent", 0, {}, abort)
        elif what == "refuse":
            kernel.perform("call", "agent", 0, {}, take_back)
        elif what == "read":
            kernel.note("call", "agent", 0, {"read": True})
        elif what == "advance":
            kernel.advance(amount, "turn", 0)
        else:
            kernel.jump(kernel.clock.now + amount, 0)
    kernel.log.close()


changes = st.lists(
    st.tuples(
        st.sampled_from(["add", "move", "drop", "later", "cancel"]), st.integers(0, 20), st.integers(0, 3)
    ),
    max_size=5,
)
kinds = st.sampled_from(["write", "write", "abort", "refuse", "read", "advance", "jump"])
operations = st.lists(st.tuples(kinds, changes, st.integers(0, 9_000)), max_size=25)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("logs")


@given(operations)
def test_folding_the_log_gives_the_live_state(folder, operations):
    kernel, path = start(folder)
    play(kernel, operations)
    live = {note.id: msgspec.to_builtins(note) for note in kernel[Note]}
    assert fold(SEED.lines, read_log(path)).get(Note.kind, {}) == live
    for shelf in range(4):
        assert list(kernel[Note].ids(("shelf", shelf))) == sorted(
            id for id in live if live[id]["shelf"] == shelf
        )


@given(operations)
def test_every_cause_chain_reaches_the_root_and_time_moves_only_by_events(folder, operations):
    kernel, path = start(folder)
    play(kernel, operations)
    events, now = list(read_log(path)), START
    assert [event.seq for event in events] == list(range(len(events)))
    assert events[0].cause is None
    for event in events[1:]:
        assert 0 <= event.cause < event.seq
        now += event.body["by_us"] if event.kind == "clock" else 0
        assert event.sim_us == now
    assert kernel.clock.now == now


@given(operations)
def test_an_attempt_never_changes_the_seed_that_it_shares(folder, operations):
    play(start(folder)[0], operations)
    fresh = start(folder)[0]
    assert [note.shelf for note in fresh[Note]] == [0, 1, 1, 2]
    assert [len(fresh[Note].find(("shelf", shelf))) for shelf in range(4)] == [1, 2, 1, 0]
    fresh.log.close()


@given(operations)
def test_reads_and_aborted_steps_change_no_id_and_no_digest(folder, operations):
    (one, one_path), (other, other_path) = start(folder), start(folder)
    play(one, operations)
    play(other, [operation for operation in operations if operation[0] not in ("read", "abort")])
    assert list(one[Note]) == list(other[Note])
    assert digest(read_log(one_path)) == digest(read_log(other_path))


def test_nothing_commits_outside_a_kernel_step(folder):
    kernel, path = start(folder)
    with pytest.raises(RuntimeError, match="outside a kernel step"):
        kernel.transact("call", "agent", 0, {}, add)
    kept = kernel.perform("call", "agent", 0, {}, lambda step: step)
    note = next(iter(kernel[Note]))
    for late in (lambda: add(kept), lambda: kept.delete(note), lambda: kept.put(Note(id="x")), kept.undo):
        with pytest.raises(RuntimeError, match="outside a kernel step"):
            late()
    with pytest.raises(RuntimeError, match="inside another"):
        kernel.perform("call", "agent", 0, {}, lambda step: kernel.note("call", "agent", 0, {}))
    assert len(kernel[Note]) == 4
    assert [event.kind for event in read_log(path)] == ["start", "call"]


def test_a_change_that_cannot_be_logged_is_taken_back(folder):
    kernel, _ = start(folder)
    with pytest.raises(UnicodeEncodeError):
        kernel.perform("call", "agent", 0, {}, lambda step: add(step, "\ud800"))
    assert len(kernel[Note]) == 4


def test_ids_follow_the_seed(folder):
    ids = [start(folder, seed)[0].perform("call", "agent", 0, {}, add).id for seed in (1, 1, 2)]
    assert ids[0] == ids[1] != ids[2]
    assert min(ids) > max(note.id for note in SEED.tables[Note])


def test_the_digest_masks_what_differs_between_runs_but_not_the_rest(folder):
    def digest_of(origin, words):
        kernel, path = start(folder, marks={origin: "slack"})
        text = f"{words} http://{origin}/x?u={origin.replace(':', '%3A')} xoxb-{new_secret()}"
        kernel.perform("call", "agent", 0, {}, lambda step: add(step, text))
        return digest(read_log(path))

    assert digest_of("127.0.0.1:4001", "see") == digest_of("127.0.0.1:4002", "see")
    assert digest_of("127.0.0.1:4001", "see") != digest_of("127.0.0.1:4001", "saw")


def test_the_agent_s_port_masks_no_number_that_looks_like_it():
    value = {"at": ["localhost:20123/a", ":20123"], "id": 201234567890, "size": 20123}
    masked = b'{"at":["localhost<port>/a","<port>"],"id":201234567890,"size":20123}'
    assert Masker({":20123": "port"})(value) == masked


def test_the_clock_jumps_only_when_free_to_one_live_job_and_not_past_the_limit(folder):
    kernel, _ = start(folder)

    def schedule(step):
        for name, delay in (("cancelled", 5), ("first", 10), ("at the limit", 20), ("late", 21)):
            step.schedule(name, START + delay, add)
        step.cancel("cancelled")

    kernel.perform("call", "agent", 0, {}, schedule)
    with kernel.clock.hold("turn"):
        assert kernel.clock.holders == ["turn"]
        assert not kernel.jump(START + 20, 0)
    stops = [kernel.clock.now - START for _ in iter(lambda: kernel.jump(START + 20, 0), False)]
    assert stops == [10, 20]
    assert len(kernel[Note]) == 6


def test_a_torn_last_line_is_ignored_and_damage_or_a_later_format_is_refused(folder):
    kernel, path = start(folder)
    kernel.note("call", "agent", 0, {})
    whole = path.read_bytes()
    path.write_bytes(whole + b'{"seq":2,"si')
    assert len(list(read_log(path))) == 2
    for content, why in (
        (whole + b"?\n", ":3 is not an event"),
        (whole.replace(b'"format":1', b'"format":9'), "format 9"),
    ):
        path.write_bytes(content)
        with pytest.raises(UnreadableLog, match=why):
            list(read_log(path))
