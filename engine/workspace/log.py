"""The decision log: append-only rows in SQLite, keyed by ids, so that they survive a new import.

A step's topic is the JSON list of the graphs that it is about: one for facts, and two, in order, for pairs.
"""

import getpass
import json
import sqlite3
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from engine.errors import LacunaError
from engine.history import UNDO, Decided, History, Step
from engine.workspace.files import check_version
from engine.workspace.home import Home

# What each version of the format adds.
MIGRATIONS = (
    (
        "TABLE {}.steps "
        "(number INTEGER PRIMARY KEY, topic TEXT, at TEXT, who TEXT, origin TEXT, source TEXT, undoes INTEGER)",
        "TABLE {}.decisions (step INTEGER REFERENCES steps, verdict TEXT, first TEXT, second TEXT, probability REAL)",
        "TABLE {}.test_pairs (topic TEXT, first TEXT, second TEXT)",
        "INDEX {}.by_step ON decisions (step)",
    ),
    (
        "TABLE {}.facts "
        "(step INTEGER REFERENCES steps, verdict TEXT, head TEXT, relation TEXT, tail TEXT, probability REAL)",
        "INDEX {}.facts_by_step ON facts (step)",
    ),
    ("TABLE {}.relations (step INTEGER REFERENCES steps, verdict TEXT, first TEXT, second TEXT)",),
)
# And the columns that it adds to earlier tables. A row that is read without one takes its decision's default.
NEW_COLUMNS = {3: ("facts ADD COLUMN review_offset REAL DEFAULT 0",)}
WAIT_SECONDS = 30  # for another writer

Replayed = TypeVar("Replayed", bound=History[Any])


class Log(ABC, Generic[Decided, Replayed]):
    """One topic's steps."""

    table: str

    def __init__(
        self, home: Home, graphs: Sequence[str], replay: Callable[[Sequence[Step[Decided]]], Replayed]
    ) -> None:
        self._home, self._topic, self._replay = home, json.dumps(sorted(graphs)), replay
        self._last = replay(())

    @abstractmethod
    def _decision(self, row: Sequence[Any]) -> Decided: ...

    @abstractmethod
    def _row(self, decision: Decided) -> Sequence[Any]: ...

    def standing(self) -> Replayed:
        with connected(self._home) as database:
            return self._standing(database)

    def record(
        self, choose: Callable[[Replayed], Sequence[Decided]], origin: str, source: str = "", who: str = ""
    ) -> int | None:
        """Append as one step what `choose` makes of what stands, with other writers held off meanwhile.

        Returns the step's number once it is on disk, or None if nothing was chosen.
        """
        with connected(self._home, to_write=True) as database:
            if not (decisions := choose(self._standing(database))):
                return None
            number = self._add_step(database, who, origin, source)
            rows = [(number, *self._row(decision)) for decision in decisions]
            database.executemany(f"INSERT INTO {self.table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
            return number

    def undo(self, number: int, who: str = "") -> None:
        """A step that is undone already stays so."""
        with connected(self._home, to_write=True) as database:
            if any(step.number == number and step.decisions for step in self._standing(database).live_steps):
                self._add_step(database, who, UNDO, undoes=number)

    def _add_step(
        self, database: sqlite3.Connection, who: str, origin: str, source: str = "", undoes: int | None = None
    ) -> int:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        row = self._topic, at, who or getpass.getuser(), origin, source, undoes
        return database.execute("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def _standing(self, database: sqlite3.Connection) -> Replayed:
        """Only the steps since the last look are read, unless a graph has been renamed or deleted meanwhile."""
        last, new = self._last, list[Step[Decided]]()
        if (self._topic,) not in database.execute("SELECT topic FROM steps WHERE number = ?", [last.version]):
            last = self._replay(())
        query = "SELECT number, at, who, origin, source, undoes FROM steps WHERE topic = ? AND number > ? ORDER BY 1"
        for row in database.execute(query, [self._topic, last.version]).fetchall():
            rows = database.execute(f"SELECT * FROM {self.table} WHERE step = ? ORDER BY rowid", row[:1])
            new.append(Step._make([*row, [self._decision(values[1:]) for values in rows]]))
        self._last = last = self._replay([*last.steps, *new]) if new else last
        return last


def topics(database: sqlite3.Connection) -> list[list[str]]:
    """The latest first."""
    query = "SELECT topic FROM (SELECT topic, number FROM steps UNION ALL SELECT topic, 0 FROM test_pairs)"
    return [json.loads(topic) for (topic,) in database.execute(f"{query} GROUP BY topic ORDER BY MAX(number) DESC")]


def move_topics(database: sqlite3.Connection, name: str, new_name: str | None) -> None:
    """Without a new name, the decisions are put aside under one that no graph can have."""
    new_name = new_name or f"{name} (deleted {uuid.uuid4().hex[:8]})"
    for graphs in (graphs for graphs in topics(database) if name in graphs):
        renamed = [new_name if graph == name else graph for graph in graphs]
        old, new = json.dumps(graphs), json.dumps(sorted(renamed))
        if renamed != sorted(renamed):
            swap = "SET first = second, second = first WHERE"
            for table in ("decisions", "relations"):
                database.execute(f"UPDATE {table} {swap} step IN (SELECT number FROM steps WHERE topic = ?)", [old])
            database.execute(f"UPDATE test_pairs {swap} topic = ?", [old])
        for table in ("steps", "test_pairs"):
            database.execute(f"UPDATE {table} SET topic = ? WHERE topic = ?", [new, old])


@contextmanager
def connected(home: Home, to_write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. Reading creates no log and changes none: what an older one lacks is made up in memory."""
    path = (home.writable("decisions") if to_write else home.home / "decisions") / "log.sqlite"
    try:
        with closing(sqlite3.connect(path if to_write or path.exists() else ":memory:", WAIT_SECONDS)) as database:
            database.execute("BEGIN IMMEDIATE" if to_write else "BEGIN")
            version, schema = database.execute("PRAGMA user_version").fetchone()[0], "main" if to_write else "temp"
            check_version(path, version, len(MIGRATIONS))
            for number, additions in enumerate(MIGRATIONS[version:], start=version + 1):
                for addition in additions:
                    database.execute(f"CREATE {addition.format(schema)}")
                for column in NEW_COLUMNS.get(number, ()) if to_write else ():
                    database.execute(f"ALTER TABLE {column}")
                database.execute(f"PRAGMA {schema}.user_version = {number}")
            yield database
            database.commit()
    except sqlite3.Error as error:
        raise LacunaError(f"The decisions in {path} cannot be used: {error}. Check the file and the disk.") from error
