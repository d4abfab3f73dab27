"""The aligners, the default first. A trained one has a script of its name in `train/`."""

from dataclasses import dataclass

from engine.errors import LacunaError


@dataclass(frozen=True)
class AlignerKind:
    name: str
    summary: str
    is_trained: bool = True


ALIGNERS = {
    kind.name: kind
    for kind in (
        AlignerKind("propagate", "Spreads matches along both graphs, and compares names.", is_trained=False),
        AlignerKind("names", "The baseline: the most similar name.", is_trained=False),
        AlignerKind("mtranse", "Embeds each graph, and maps one space onto the other (MTransE)."),
        AlignerKind("iptranse", "Embeds facts and paths, and adds the pairs that it finds (IPTransE)."),
        AlignerKind("bootea", "Embeds both graphs against near misses, and revises the pairs that it finds (BootEA)."),
        AlignerKind("naea", "Embeds entities with attention to their neighbours (NAEA)."),
        AlignerKind("transedge", "Embeds each edge by the entities that it joins (TransEdge)."),
    )
}
DEFAULT_ALIGNER, BASELINE_ALIGNER = "propagate", "names"


def aligner_called(name: str) -> AlignerKind:
    if name not in ALIGNERS:
        raise LacunaError(f"There is no aligner called “{name}”. Choose from {', '.join(ALIGNERS)}.")
    return ALIGNERS[name]
