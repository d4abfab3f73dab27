"""What a percentage means, in the same words on every page and in every export."""

from app.widgets.text import HOW_SURE, percent
from engine.completion.predictor import Predictor
from engine.completion.registry import DEFAULT_KIND
from engine.wording import counted


def meaning_of_percentages(predictor: Predictor, relation: int | None = None) -> str:
    """With a `relation`, also how complete that seems to be. It holds users' text."""
    if not predictor.fit.facts:
        cause = "train the model again to fit it" if len(predictor.graph.valid) else "the graph is too small to fit it"
        return f"{HOW_SURE} It is a cautious default: {cause}."
    sentences = [HOW_SURE, f"It was fitted on {counted(predictor.fit.facts, 'held-out fact')}."]
    is_default = predictor.kind == DEFAULT_KIND  # a weaker model mistakes its own errors for missing facts
    if is_default and relation is not None and (missing := predictor.missing_share(relation)) is not None:
        name = predictor.graph.relations.name(relation)
        sentences.append(f"Of the true “{name}” facts, {percent(missing)} seemed to be missing.")
    if predictor.review_offsets.any():
        sentences.append("Decisions on Discover have corrected it since.")
    return " ".join(sentences)
