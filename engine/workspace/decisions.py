"""The decision log: append-only rows in SQLite, keyed by ids, so that they survive a new import."""

import getpass
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from engine.alignment.decisions import UNDO, Decision, Standing, Step
from engine.errors import LacunaError
from engine.workspace.files import check_version
from engine.workspace.workspace import Workspace

VERSION = 1
TABLES = (
    "steps (number INTEGER PRIMARY KEY, topic TEXT, at TEXT, who TEXT, origin TEXT, source TEXT, undoes INTEGER)",
    "decisions (step INTEGER REFERENCES steps, verdict TEXT, first TEXT, second TEXT, probability REAL)",
    "test_pairs (topic TEXT, first TEXT, second TEXT)",
)
WAIT_SECONDS = 30  # for another writer


class DecisionLog:
    """The decisions about two graphs. Named the other way round, they are the same log with the sides swapped."""

    def __init__(self, workspace: Workspace, left: str, right: str) -> None:
        if left == right:
            raise LacunaError("A graph cannot be aligned with itself. Choose two different graphs.")
        self._workspace, self._is_flipped = workspace, left > right
        self._topic = json.dumps(sorted((left, right)))
        self._last = Standing()

    def standing(self) -> Standing:
        with _connected(self._workspace) as database:
            return self._standing(database)

    def record(
        self, choose: Callable[[Standing], Sequence[Decision]], origin: str, source: str = "", who: str = ""
    ) -> int | None:
        """Append as one step what `choose` makes of what stands, with other writers held off meanwhile.

        Returns the step's number once it is on disk, or None if nothing was chosen.
        """
        with _connected(self._workspace, to_write=True) as database:
            if not (decisions := choose(self._standing(database))):
                return None
            number = self._add_step(database, who, origin, source)
            rows = ((number, *(d.flipped() if self._is_flipped else d)) for d in decisions)
            database.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?, ?)", rows)
            return number

    def undo(self, number: int, who: str = "") -> None:
        """A step that is undone already stays so."""
        with _connected(self._workspace, to_write=True) as database:
            if any(step.number == number and step.decisions for step in self._standing(database).live_steps):
                self._add_step(database, who, UNDO, undoes=number)

    def test_pairs(self) -> list[tuple[str, str]]:
        """Pairs that came with the graphs to measure aligners by. No aligner is shown them."""
        with _connected(self._workspace) as database:
            rows = database.execute("SELECT first, second FROM test_pairs WHERE topic = ?", [self._topic])
            return [row[::-1] if self._is_flipped else row for row in rows]

    def set_test_pairs(self, pairs: Sequence[tuple[str, ...]]) -> None:
        with _connected(self._workspace, to_write=True) as database:
            database.execute("DELETE FROM test_pairs WHERE topic = ?", [self._topic])
            rows = ((self._topic, *(pair[::-1] if self._is_flipped else pair)) for pair in pairs)
            database.executemany("INSERT INTO test_pairs VALUES (?, ?, ?)", rows)

    def _add_step(
        self, database: sqlite3.Connection, who: str, origin: str, source: str = "", undoes: int | None = None
    ) -> int:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        row = self._topic, at, who or getpass.getuser(), origin, source, undoes
        return database.execute("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def _standing(self, database: sqlite3.Connection) -> Standing:
        """Only the steps since the last look are read."""
        last, new = self._last, []
        query = "SELECT number, at, who, origin, source, undoes FROM steps WHERE topic = ? AND number > ? ORDER BY 1"
        for row in database.execute(query, [self._topic, last.version]).fetchall():
            rows = database.execute("SELECT * FROM decisions WHERE step = ? ORDER BY rowid", row[:1])
            decisions = [Decision(*values[1:]) for values in rows]
            new.append(Step._make([*row, [d.flipped() for d in decisions] if self._is_flipped else decisions]))
        if new:
            self._last = last = Standing([*last.steps, *new])
        return last


def partners_of(workspace: Workspace, name: str) -> list[str]:
    """The graphs that this one has decisions with, the latest first."""
    with _connected(workspace) as database:
        rows = database.execute("SELECT topic FROM steps GROUP BY topic ORDER BY MAX(number) DESC")
        pairs = [json.loads(topic) for (topic,) in rows]
    return [pair[pair[0] == name] for pair in pairs if name in pair]


@contextmanager
def _connected(workspace: Workspace, to_write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. Reading a workspace that has no log yet creates none."""
    path = (workspace.writable("decisions") if to_write else workspace.home / "decisions") / "log.sqlite"
    try:
        with closing(sqlite3.connect(path if to_write or path.exists() else ":memory:", WAIT_SECONDS)) as database:
            database.execute("BEGIN IMMEDIATE" if to_write else "BEGIN")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            check_version(path, version, VERSION)
            if not version:
                _create(database, "main" if to_write else "temp")
            yield database
            database.commit()
    except sqlite3.Error as error:
        raise LacunaError(f"The decisions in {path} cannot be used: {error}. Check the file and the disk.") from error


def _create(database: sqlite3.Connection, schema: str) -> None:
    for table in TABLES:
        database.execute(f"CREATE TABLE {schema}.{table}")
    database.execute(f"CREATE INDEX {schema}.by_step ON decisions (step)")
    database.execute(f"PRAGMA {schema}.user_version = {VERSION}")
