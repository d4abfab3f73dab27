"""Which way round a verb is meant: "who manages X" is not "who does X manage", nor "who is managed by X"."""

from engine.answering.grammar import Clause
from engine.answering.lexicon import same_prepositions
from engine.answering.vocabulary import STRETCH, Sense
from engine.answering.wording import LOCATIVES

WEAK_PREPOSITIONS = LOCATIVES | {"to", "with", "for", "under"}  # "binds to" says no more than "binds"
EITHER = [(True, STRETCH), (False, STRETCH)]


def roles(sense: Sense, clause: Clause, joins_likes: bool) -> list[tuple[bool, float]]:
    """Whether the inner phrase is the verb's subject as `sense` has it, with a cost. Both if unclear, none if amiss.

    `joins_likes` says that the relation has the same sort of thing at both ends.
    """
    if sense.preposition:
        return _with_preposition(sense, clause)
    said = set(clause.prepositions)
    others = said - {"by"} if clause.is_passive else said
    if not others <= WEAK_PREPOSITIONS:
        return []
    if clause.is_passive and others and "by" not in said and joins_likes:  # "sent to X" is not "sent by X"
        return EITHER
    return [(clause.is_subject != (clause.is_passive or clause.is_setting), STRETCH if others else 0)]


def _with_preposition(sense: Sense, clause: Clause) -> list[tuple[bool, float]]:
    """Another preposition makes another verb: "work with" is not "work for"."""
    said, own = set(clause.prepositions), same_prepositions(clause.verb.stems if clause.verb else (), sense.preposition)
    if said & own:
        others = said - own - (LOCATIVES if clause.is_generic else set())
        is_subject = (clause.is_setting and own.isdisjoint(LOCATIVES)) or clause.is_subject != ("by" in others)
        return [(is_subject, 0)] if others <= {"by"} else []
    if said or not clause.verb:
        return []
    if sense.is_participle and not clause.is_passive:  # "which journal published X", of "published in"
        return EITHER
    return [(True, STRETCH)] if clause.is_subject else []  # "who did X marry", of "marries with"
