"""The completion models, best default first. A kind is trained by the script of its name in `train/`."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import LacunaError

if TYPE_CHECKING:
    from engine.completion.scorer import Scorer


@dataclass(frozen=True)
class Kind:
    name: str
    scorer_name: str
    summary: str
    has_vectors: bool = False  # its scorer has `entity_vectors`
    tunes_encoder: bool = False  # its scorer is a `CrossEncoder`

    @property
    def module_name(self) -> str:
        return self.name.replace("-", "_")

    @property
    def scorer(self) -> type["Scorer"]:
        """Imported only now, because models bring heavy libraries."""
        return getattr(import_module(f"engine.completion.models.{self.module_name}"), self.scorer_name)


KINDS = {
    kind.name: kind
    for kind in (
        Kind("blend", "Blend", "Weighs rules, embeddings and text together.", has_vectors=True),
        Kind("rules", "Rules", "Follows patterns that hold elsewhere in the graph."),
        Kind("complex", "ComplEx", "Embeds the graph's structure (ComplEx).", has_vectors=True),
        Kind("text", "Text", "Reads names and descriptions.", has_vectors=True),
        Kind(
            "lass", "Lass", "A language model reads each triple, and its parts must add up (LASS).", tunes_encoder=True
        ),
        Kind("kg-bert", "KgBert", "A language model reads each triple and judges it (KG-BERT).", tunes_encoder=True),
        Kind(
            "bert-pke",
            "BertPke",
            "KG-BERT on pruned descriptions, with better false examples (BERT-PKE).",
            tunes_encoder=True,
        ),
        Kind("dkrl", "Dkrl", "Embeds structure and descriptions in one space (DKRL).", has_vectors=True),
        Kind("kgt5", "Kgt5", "Writes out the answer's name (KGT5)."),
        Kind("frequency", "Frequency", "The baseline: a relation's commonest answers."),
    )
}
DEFAULT_KIND, BASELINE_KIND = "blend", "frequency"
OPTIONAL_SIGNALS = ("lass", "kg-bert", "bert-pke", "dkrl", "kgt5")  # that the default can hear as well
SPARABLE_SIGNALS = ("text", "complex", "words", "traits")  # and those that it can do without
PRESETS = ("quick", "standard", "full")


def kind_called(name: str) -> Kind:
    if name not in KINDS:
        raise LacunaError(f"There is no model called “{name}”. Choose from {', '.join(KINDS)}.")
    return KINDS[name]
