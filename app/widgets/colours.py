"""Each model and each type of entity has one colour, on every page. All of them stand out on white and on black."""

import html

from engine.alignment.registry import ALIGNERS, BASELINE_ALIGNER
from engine.completion.registry import BASELINE_KIND, KINDS
from engine.graph.graph import Graph

ACCENT, NEUTRAL, PREDICTED = "#14a594", "#98a2ad", "#e8830c"
GOOD, BAD = "#2f9e44", "#e15759"
OF_MODELS = (ACCENT, "#3b82f6", "#a855f7", "#65a30d", "#ef4444", "#f59e0b", "#ec4899", "#a16207", "#22d3ee", "#6366f1")
OF_TYPES = ("#4e79a7", "#59a14f", "#b07aa1", "#edc948", "#76b7b2", "#e15759", "#9c755f", "#ff9da7")
OF_SIDES = OF_TYPES[0], PREDICTED  # the left graph and the right


def model_colour(kind: str) -> str:
    """By its place in its registry. The defaults come first there, and the baselines are grey."""
    if kind in (BASELINE_KIND, BASELINE_ALIGNER):
        return NEUTRAL
    return OF_MODELS[list(KINDS if kind in KINDS else ALIGNERS).index(kind) % len(OF_MODELS)]


def coloured_types(graph: Graph) -> dict[str, str]:
    """The commonest types. Any other is grey."""
    return dict(zip(graph.entities.type_names, OF_TYPES, strict=False))


def type_colour(graph: Graph, type_name: str) -> str:
    return coloured_types(graph).get(type_name, NEUTRAL)


def dotted(text: str, colour: str) -> str:
    """HTML: the text after a dot of its colour."""
    return f'<i class="lacuna-dot" style="background:{colour}"></i><bdi>{html.escape(text)}</bdi>'
