"""Where a workspace lies, and whether it may be changed. It is light to import."""

import os
from pathlib import Path

import platformdirs

from engine.errors import LacunaError


class Home:
    def __init__(self, home: Path | str | None = None, read_only: bool = False) -> None:
        home = home or os.environ.get("LACUNA_HOME") or platformdirs.user_data_dir("lacuna", appauthor=False)
        self.home, self.read_only = Path(home).expanduser().absolute(), read_only

    def writable(self, part: str) -> Path:
        """Every write asks here for its folder."""
        if self.read_only:
            raise LacunaError("Lacuna was started read-only. Start it without --read-only to change anything.")
        (self.home / part).mkdir(parents=True, exist_ok=True)
        return self.home / part
