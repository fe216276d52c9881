"""Puts logs, seeds and rows into DuckDB. Data travels as a bound parameter, so it needs no file access."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
from duckdb import DuckDBPyConnection, Statement

from ancha.checks.tables import RELATIONS

# DuckDB would otherwise fetch an extension from the network when a query names one.
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}

_CHUNK = 2**20  # DuckDB needs some twenty times this to read it
_MOST_STATEMENTS = 1_000
_STATEMENTS: dict[str, Statement] = {}


def _parsed(types: Mapping[str, str]) -> str:
    """A row for each line of the parameter. One JSON array would take three times the time and memory."""
    shape = msgspec.json.encode(types).decode()
    return (
        f"(SELECT unnest(from_json(line, '{shape}')) FROM (SELECT unnest(string_split(?, chr(10))) AS line))"
    )


def _types(table: str) -> dict[str, str]:
    return {column: kind for column, (kind, _) in RELATIONS[table].columns.items()}


_EVENTS = f"SELECT * REPLACE (make_timestamp(sim_us) AS sim_at) FROM {_parsed(_types('events'))}"
_SEED_ROWS = _parsed({"kind": "VARCHAR", "label": "VARCHAR", "record": "JSON"})


def execute(db: DuckDBPyConnection, query: str, parameters: Sequence[Any]) -> DuckDBPyConnection:
    """Parses each query once, since that is a quarter of what one over a short log costs."""
    if (statement := _STATEMENTS.get(query)) is None:
        (statement,) = db.extract_statements(query)
        if len(_STATEMENTS) < _MOST_STATEMENTS:
            _STATEMENTS[query] = statement
    return db.execute(statement, parameters)


def insert_rows(db: DuckDBPyConnection, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
    for chunk in _chunks(map(msgspec.json.encode, rows)):
        execute(db, f"INSERT INTO {table} SELECT * FROM {_parsed(_types(table))}", [chunk])


def insert_seed(db: DuckDBPyConnection, digest: str, lines: bytes) -> None:
    insert = f"INSERT INTO seed_records SELECT ?, kind, record->>'id', label, record FROM {_SEED_ROWS}"
    for chunk in _chunks(line.rstrip(b"\n") for line in BytesIO(lines)):
        execute(db, insert, [digest, chunk])


def insert_events(
    db: DuckDBPyConnection, logs: Iterable[tuple[str, str, Path]], *, replace: bool = False
) -> None:
    """Load each log under its run's and attempt's ids. With `replace`, in place of all others."""
    insert_lines(db, (line for log in logs for line in _tagged(*log)), replace=replace)


def insert_lines(db: DuckDBPyConnection, lines: Iterable[bytes], *, replace: bool = False) -> None:
    for chunk in _chunks(lines):
        # Deleted rows keep their memory, and a replaced table does not.
        into = "CREATE OR REPLACE TABLE events AS " if replace else "INSERT INTO events "
        execute(db, into + _EVENTS, [chunk])
        replace = False


def _tagged(run_id: str, attempt_id: str, log: Path) -> Iterator[bytes]:
    tag = msgspec.json.encode({"run_id": run_id, "attempt_id": attempt_id})[:-1] + b","
    with log.open("rb") as lines:
        yield from (tag + line[1:-1] for line in lines if line.endswith(b"\n"))


def _chunks(objects: Iterable[bytes]) -> Iterator[str]:
    """Texts of a bounded size that hold `objects`, one to a line."""
    chunk: list[bytes] = []
    size = 0
    for item in objects:
        chunk.append(item)
        if (size := size + len(item)) > _CHUNK:
            yield b"\n".join(chunk).decode()
            chunk, size = [], 0
    if chunk:
        yield b"\n".join(chunk).decode()
