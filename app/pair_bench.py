"""What the Align and Curate pages work with: two graphs, their decisions, and an aligner that follows those."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import streamlit as st

from app.resources import graph_in, workspace
from engine.alignment.aligner import Aligner, Pairing
from engine.alignment.decisions import Standing, known_from
from engine.alignment.following import Follower
from engine.alignment.known import Known
from engine.alignment.registry import ALIGNERS
from engine.text.encoder import EncoderUnavailable
from engine.workspace.aligners import AlignerCheckpoint, aligner_checkpoints, untrained
from engine.workspace.decisions import DecisionLog, RelationLog
from engine.workspace.workspace import Edition

Names = tuple[str, str]


@dataclass(frozen=True)
class PairBench:
    names: Names
    with_names: bool
    one_to_one: bool
    kind: str = ""
    reviewer: str = ""

    @property
    def proposer(self) -> str:
        """For the log."""
        return self.kind + " without names" * (not self.with_names) + ", many to many" * (not self.one_to_one)

    @cached_property
    def pairing(self) -> Pairing:
        return _pairings(*self._key)[0]

    @cached_property
    def log(self) -> DecisionLog:
        return _log(self.names)

    @cached_property
    def relation_log(self) -> RelationLog:
        return RelationLog(workspace, *self.names)

    @cached_property
    def standing(self) -> Standing:
        return self.log.standing()

    @cached_property
    def known(self) -> Known:
        return known_from(self.standing, *self.pairing.graphs)

    @cached_property
    def checkpoints(self) -> dict[str, AlignerCheckpoint]:
        """The newest of each kind."""
        return {c.manifest.kind: c for c in reversed(aligner_checkpoints(workspace, *self.names))}

    @property
    def kinds(self) -> list[str]:
        """The aligners that can answer now."""
        return [name for name, kind in ALIGNERS.items() if not kind.is_trained or name in self.checkpoints]

    def follower(self, kind: str = "") -> Follower:
        checkpoint = self.checkpoints.get(kind or self.kind)
        return _follower(self.names, kind or self.kind, checkpoint.folder if checkpoint else None, *self._key)

    @cached_property
    def _key(self) -> tuple[Edition, Edition, bool, bool]:
        left, right = map(workspace.edition, self.names)
        return left, right, self.with_names, self.one_to_one


def start_afresh() -> None:
    """So that a download is tried again."""
    _pairings.clear()
    _follower.clear()


@st.cache_resource(max_entries=16, show_spinner=False)
def _log(names: Names) -> DecisionLog:
    return DecisionLog(workspace, *names)


@st.cache_resource(max_entries=4, show_spinner=False)
def _pairings(left: Edition, right: Edition, with_names: bool, one_to_one: bool) -> tuple[Pairing, Pairing]:
    """Without the text encoder, and with it."""
    plain = Pairing(graph_in(left), graph_in(right), None, with_names, one_to_one, workspace.read_only)
    return plain, replace(plain, cache=workspace.home / "cache")


@st.cache_resource(max_entries=10, show_spinner=False)
def _follower(
    graphs: Names, kind: str, checkpoint: Path | None, left: Edition, right: Edition, with_names: bool, one_to_one: bool
) -> Follower:
    """Encoding names can take a minute, so the first answers come without."""
    plain, encoded = _pairings(left, right, with_names, one_to_one)
    if checkpoint:
        return Follower(_log(graphs), lambda: AlignerCheckpoint.open(checkpoint).load(plain))

    def with_meanings() -> Aligner | None:
        names = encoded.names
        if names and names.waiting:
            raise EncoderUnavailable(names.waiting)
        return untrained(kind, encoded) if names and names.has_meanings else None

    return Follower(_log(graphs), lambda: untrained(kind, plain), with_meanings)
