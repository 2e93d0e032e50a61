"""The session file. A transaction is on disk when it ends, or else has changed nothing."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tsactive.errors import InputError
from tsactive.session.log import Entry, Log

FORMAT = 1
_APPLICATION = b"tsac"
_SECONDS_TO_WAIT = 10

_SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE log (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    action TEXT NOT NULL,
    series TEXT,
    digest TEXT,
    chosen_by TEXT,
    undoes INTEGER UNIQUE REFERENCES log,
    detail TEXT
)""",
    *(
        f"CREATE TRIGGER no_{change.lower()} BEFORE {change} ON log "
        "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
        for change in ("UPDATE", "DELETE")
    ),
)

# Closing any handle on a file drops the process's POSIX locks on it, so one thread must not read
# the header while another is in a transaction.
_ONE_AT_A_TIME = threading.RLock()


class StorageError(InputError):
    """The session file cannot be read or written."""


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    def is_empty(self) -> bool:
        return not self._execute("PRAGMA user_version").fetchone()[0]

    def create(self) -> None:
        for statement in _SCHEMA:
            self._execute(statement)

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._execute("SELECT * FROM settings")}

    def stamp(self) -> str | None:
        row = self._execute("SELECT value FROM settings WHERE name = 'stamp'").fetchone()
        return row and json.loads(row[0])

    def set(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            self._execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def log(self, known: Log) -> Log:
        """`known`, with the entries that follow it."""
        query = f"SELECT {', '.join(Entry._fields)} FROM log WHERE number >= ? ORDER BY number"
        rows = tuple(map(Entry._make, self._execute(query, (len(known),))))
        if not known:
            return Log(rows)
        if rows[:1] != known.entries[-1:]:  # the file was put back from a copy
            return self.log(Log())
        return Log(known.entries + rows[1:]) if rows[1:] else known

    def append(self, action: str, **columns: str | int | None) -> None:
        row = {"time": now(), "action": action, **columns}
        marks = ", ".join("?" * len(row))
        self._execute(f"INSERT INTO log ({', '.join(row)}) VALUES ({marks})", tuple(row.values()))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def is_session(path: Path) -> bool:
    return path.is_file() and _format_of(path) is not None


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[Transaction]:
    """Each opens the file anew, so that nothing is ever written to a deleted or replaced one."""
    with _ONE_AT_A_TIME:
        try:
            if path.exists():
                _check_format(path)
            uri = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
            connection = sqlite3.connect(uri, _SECONDS_TO_WAIT, isolation_level=None, uri=True)
            with closing(connection):  # which rolls back whatever was not committed
                # A rollback journal keeps the session in one file. Deleting the journal is the
                # commit, and EXTRA waits for that too. On macOS only fullfsync reaches the disk.
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute("PRAGMA fullfsync = ON")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Transaction(connection)
                connection.execute("COMMIT")
        except (sqlite3.DatabaseError, OSError, json.JSONDecodeError) as error:
            raise _explained(error, path, write) from None


def _format_of(path: Path) -> int | None:
    """Read from the header itself, since SQLite may write to a file that it merely opens."""
    with _ONE_AT_A_TIME, path.open("rb") as file:
        header = file.read(100)
    ours = header.startswith(b"SQLite format 3\0") and header[68:72] == _APPLICATION
    return int.from_bytes(header[60:64]) if ours else None


def _check_format(path: Path) -> None:
    if path.is_file() and not path.stat().st_size:
        return  # all that is left when creating a session is interrupted
    found = _format_of(path) if path.is_file() else None
    if not found:
        raise InputError(
            f"{path} is not a tsactive session, and was left as it is. Name another session file."
        )
    if found > FORMAT:
        raise InputError(
            f"{path} has the newer session format {found}, and was left as it is. This version "
            f"of tsactive reads formats up to {FORMAT}: upgrade it."
        )


def _explained(error: Exception, path: Path, write: bool) -> StorageError:
    name = getattr(error, "sqlite_errorname", "")
    if "BUSY" in name:
        remedy = "Close the other program that is using it, and try again."
    elif isinstance(error, OSError) or name.startswith(
        ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
    ):
        remedy = "Check that it and its folder are there and writable, and that the disk has room."
    else:
        remedy = "The file is damaged: restore it from a copy."
    doing = "save to" if write else "read"
    return StorageError(f"Cannot {doing} {path}: {error}. Nothing in it has changed. {remedy}")
