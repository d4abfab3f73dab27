"""What "who", "where" and "when" ask for."""

from dataclasses import replace

from engine.answering.grammar import Clause, Parse
from engine.answering.lexicon import english
from engine.answering.vocabulary import Vocabulary
from engine.answering.wording import LOCATIVES, Words


def clause_lists(parse: Parse) -> list[tuple[Clause, ...]]:
    """The clauses, with the preposition that "where" and "when" may imply: "where is X" asks what X is in."""
    clauses, inside = parse.clauses, Clause(prepositions=("in",), is_subject=True)
    if parse.asks not in ("where", "when"):
        return [clauses] if clauses else []
    if not clauses or clauses[-1].head:
        is_noun = bool(clauses) and not clauses[-1].predicate and clauses[-1].prepositions in ((), ("of",))
        return [(*clauses, inside), clauses] if is_noun else [(*clauses, inside)]  # "where is X's home"
    if clauses[-1].prepositions or not clauses[-1].is_subject:
        return [clauses]
    ways: list[Words] = [("in",), ("on",), ("to",), ()]
    return [(*clauses[:-1], replace(clauses[-1], prepositions=way)) for way in ways]


def is_asked_for(vocabulary: Vocabulary, asks: str, clause: Clause, step: int) -> bool:
    """Whether the end of the last step, which `clause` gave, suits the question word."""
    node, is_locative = vocabulary.schema.end(step), step in vocabulary.locative
    if asks in ("who", "whose"):  # a country may border or speak, but not as the place where something is
        may_act = any(kind.name == "country" for kind in node.kinds) and LOCATIVES.isdisjoint(clause.prepositions)
        return not node.kinds or bool(node.categories & {"person", "organisation"}) or (may_act and not is_locative)
    if asks == "when":
        return "time" in node.categories
    if asks != "where":
        return asks != "how" or clause.is_passive
    if clause.head and vocabulary.schema.joins_likes(step) and not is_locative:
        return False  # "where are X's neighbours" does not ask who they are
    if "place" in node.categories:
        return True
    is_action = clause.verb is not None and not english().is_location_verb(clause.verb.stems)
    if is_action and not node.kinds and step in vocabulary.directional:  # "where does X migrate to"
        return not vocabulary.schema.joins_likes(step)
    return is_locative and not node.categories & {"time", "person", "class"} and (is_action or not node.kinds)
