"""An in-memory DuckDB that holds one attempt at a time and can touch no file and no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from ancha.checks.history import History
from ancha.checks.loading import OFFLINE, execute, insert_events, insert_rows, insert_seed
from ancha.checks.names import Names
from ancha.checks.tables import create_statements
from ancha.kernel.log import read_log

_SHORT_BYTES = 2**17
# No spilling to disk, and no answer that depends on the machine's time zone.
_SEALED = (
    "temp_directory = ''",
    "TimeZone = 'UTC'",
    "enable_external_access = false",
    "lock_configuration = true",
)


class AttemptDatabase:
    """Connecting is slow and a seed may be large, so a worker keeps one of these for all its attempts."""

    def __init__(self) -> None:
        # One thread, because each core has its own worker.
        self.connection = duckdb.connect(config=OFFLINE | {"threads": 1, "memory_limit": "2GB"})
        # Over a short log, improving a query's plan takes as long as all the rest. A user's query keeps that.
        self._hasty = self.connection.cursor().execute("SET SESSION enable_optimizer = false")
        self._own = self.connection
        self.connection.execute(
            ";".join([*create_statements(comments=False), *(f"SET {s}" for s in _SEALED)])
        )
        self.seed_digest = ""
        self.seed_memo: dict[Any, Any] = {}  # answers that depend on the seed alone
        self.seed_names = Names()
        self._attempt: dict[str, Any] | None = None

    def load_seed(self, digest: str, lines: bytes) -> None:
        if digest == self.seed_digest:
            return
        self.connection.execute("CREATE OR REPLACE TABLE seed_records AS FROM seed_records LIMIT 0")
        insert_seed(self.connection, digest, lines)
        self.seed_digest, self.seed_memo, self.seed_names = digest, {}, Names.of_seed(lines)

    def load_log(self, run_id: str, attempt_id: str, test: str, log: Path, digested: bool = True) -> History:
        history = History(read_log(log), self.seed_names, digested=digested)
        self._own = self._hasty if log.stat().st_size < _SHORT_BYTES else self.connection
        insert_events(self._own, [(run_id, attempt_id, log)], replace=True)
        self._attempt = {
            "run_id": run_id,
            "attempt_id": attempt_id,
            "test": test,
            "seed_digest": self.seed_digest,
        }
        return history

    def link_seed(self) -> None:
        """Fill in `attempts`, which the `records` and `messages` views need and most checks do not."""
        if self._attempt:
            self.connection.execute("CREATE OR REPLACE TABLE attempts AS FROM attempts LIMIT 0")
            insert_rows(self.connection, "attempts", [self._attempt])
            self._attempt = None

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        return execute(self._own, query, parameters).fetchall()
