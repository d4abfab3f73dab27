"""What each of the given files is for, judged by its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from engine.errors import LacunaError
from engine.graph.readers.rdf import is_rdf

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".tab")
ROLES = {
    "train": r"train(ing)?",
    "valid": r"dev|val|valid|validation",
    "test": r"test",
    "valid_false": r"(dev|val|valid|validation)_negatives",
    "test_false": r"test_negatives",
    "entities": r"entities|nodes",
    "relations": r"relations",
    "entity_names": r"entity2text",
    "entity_descriptions": r"entity2textlong",
    "relation_names": r"relation2text",
}


def sort_sources(paths: Sequence[Path]) -> tuple[dict[str, list[Path]], list[Path]]:
    """The files by role (`rdf`, one of `ROLES`, or else `facts`), and those in a folder that were passed over."""
    roles: dict[str, list[Path]] = defaultdict(list)
    passed_over = []
    for path in paths:
        if not path.exists():
            raise LacunaError(f"There is no file or folder {path}. Check the path.")
        if not path.is_dir():
            roles[_role(path)].append(path)
            continue
        files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
        tables = [file for file in files if _is_table(file)]
        if any(_role(file) == "train" for file in tables):
            tables = [file for file in tables if _role(file) != "facts"]
        tables = tables or [file for file in files if is_rdf(file)]
        for file in tables:
            roles[_role(file)].append(file)
        passed_over += [file for file in files if file not in tables]
    if not any(roles[role] for role in ("facts", "rdf", "train", "valid", "test")):
        if len(paths) > 1 or paths[0].is_dir():
            raise LacunaError(f"{paths[0]} holds no table of facts. Give a CSV or TSV file of triples.")
        return defaultdict(list, facts=list(paths)), []
    return roles, passed_over


def _is_table(path: Path) -> bool:
    name = _unzipped(path)
    return path.is_file() and name.suffix in TABLE_SUFFIXES and name.stem not in ("readme", "license", "licence")


def _unzipped(path: Path) -> Path:
    return Path(path.name.lower().removesuffix(".gz"))


def _role(path: Path) -> str:
    if is_rdf(path):
        return "rdf"
    return next((role for role, name in ROLES.items() if re.fullmatch(name, _unzipped(path).stem)), "facts")
