"""The records of a Qdrant Edge index, in an SQLite file from which one can be wiped at once.

Edge would keep a deleted payload in its log and its files. SQLite zeroes what is deleted, but
leaves copies behind when it moves rows between pages. It only ever moves the start of a row, less
than a page, so each row begins with a page of zeros.
"""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from samestory_enricher.record import Record

_PAGE_BYTES = 1024
_SETUP = f"""
PRAGMA page_size = {_PAGE_BYTES};
PRAGMA auto_vacuum = NONE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 8000;
PRAGMA mmap_size = {2**31};
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS records (key TEXT NOT NULL UNIQUE, zeros, features, terms);
"""
_AMONG = "FROM records WHERE key IN (SELECT value FROM json_each(?))"


class RecordFile:
    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._file = sqlite3.connect(path, check_same_thread=False)
        try:
            self._file.executescript(_SETUP)
            self.count: int = self._file.execute("SELECT count(*) FROM records").fetchone()[0]
        except BaseException:
            self._file.close()
            raise

    def replace(self, keys: Sequence[str], records: Iterable[Record] = ()) -> None:
        """Remove the keys' records, and save these in their place."""
        rows = {key: (key, *one.packed()) for key, one in zip(keys, records, strict=False)}
        insert = f"INSERT INTO records VALUES (?, zeroblob({_PAGE_BYTES}), ?, ?)"
        with self._lock:
            with self._file:
                removed = self._file.execute(f"DELETE {_AMONG}", [json.dumps(keys)]).rowcount
                self._file.executemany(insert, rows.values())
            self.count += len(rows) - removed

    def wipe(self, keys: Sequence[str]) -> None:
        """Remove records, and the log with its copies of them."""
        self.replace(keys)
        with self._lock:
            if self._file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading its records")

    def read(self, keys: Sequence[str]) -> list[Record]:
        with self._lock:
            found = self._file.execute(f"SELECT features, terms {_AMONG}", [json.dumps(keys)])
            rows = found.fetchall()
        return [Record.unpacked(*row) for row in rows]

    def keys(self, count: int) -> Iterator[list[str]]:
        """All keys in order, in pages of `count`."""
        query, page = "SELECT key FROM records WHERE key > ? ORDER BY key LIMIT ?", [""]
        while True:
            with self._lock:
                page = [key for (key,) in self._file.execute(query, [page[-1], count])]
            if not page:
                return
            yield page

    def close(self) -> None:
        with self._lock:
            self._file.close()
