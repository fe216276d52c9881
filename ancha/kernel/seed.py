"""The starting state of a world: built once, stored once, shared by every attempt."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from io import BytesIO
from typing import Any, NamedTuple

import msgspec

from ancha.kernel.events import Event, Mutation
from ancha.kernel.records import Record
from ancha.kernel.tables import Table

State = dict[str, dict[str, Any]]  # kind -> id -> the record as plain JSON values


class Seed(NamedTuple):
    tables: Mapping[type[Record], Table[Any]]
    blobs: dict[str, bytes]
    lines: bytes  # the stored form: one `Mutation` to a line
    digest: str

    @classmethod
    def of(cls, tables: Mapping[type[Record], Table[Any]], blobs: dict[str, bytes]) -> "Seed":
        rows = [Mutation("seed", row.kind, row, row.label()) for table in tables.values() for row in table]
        lines = msgspec.json.Encoder().encode_lines(rows)
        return cls(tables, blobs, lines, sha256(lines).hexdigest())


def read_seed(lines: bytes) -> Iterator[Mutation]:
    """One at a time: all of them together take ten times the room of their text."""
    return map(msgspec.json.Decoder(Mutation).decode, BytesIO(lines))


def fold(seed_lines: bytes, events: Iterable[Event]) -> State:
    """The state that a stored seed and a log add up to. It reads no clock and no random source."""
    state: State = {}
    for row in read_seed(seed_lines):
        state.setdefault(row.kind, {})[row.record["id"]] = row.record
    for event in events:
        if event.kind == "mutation":
            rows, record = state.setdefault(event.body["kind"], {}), event.body["record"]
            if event.body["op"] == "delete":
                del rows[record["id"]]
            else:
                rows[record["id"]] = record
    return {kind: rows for kind, rows in state.items() if rows}
