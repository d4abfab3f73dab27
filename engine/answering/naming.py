"""What a relation's name says: its verb or noun, its direction, and the sort of thing at its tail."""

from collections.abc import Collection
from dataclasses import dataclass, field

from engine.answering.lexicon import Frame, Phrase, english
from engine.answering.wording import (
    BE,
    HAVE,
    LOCATIVES,
    PAST_TENSES,
    PREPOSITIONS,
    Words,
    ends_in_s,
    is_participle,
    stems,
)

# A "vice president" is no president, so the last word of such a name does not stand for it.
NEGATING = {"former", "ex", "previous", "past", "old", "next", "future", "not", "no", "non", "vice", "deputy"}
NEGATING |= {"assistant", "acting", "step", "half", "grand", "great", "god", "side", "anti", "co", "sub", "in"}


@dataclass
class Name:
    phrases: list[Phrase] = field(default_factory=list)  # whose direction is clear
    shortened: list[Phrase] = field(default_factory=list)  # "member of", of "member of band"
    undirected: list[Phrase] = field(default_factory=list)  # "coach" as a verb: only the types can tell who coaches
    partial: list[Phrase] = field(default_factory=list)  # "rating", of "critics' rating"
    frames: list[tuple[Frame, bool]] = field(default_factory=list)  # each with whether the relation runs against it
    tail_noun: Words = ()  # as stems: "city", of "born in city"
    is_within: bool = False  # the head is in the tail
    is_had: bool = False  # the name starts with "has"


def analyse(words: Words, type_nouns: Collection[Words]) -> Name:
    """`type_nouns` are the stems of the graph's types."""
    lexicon = english()

    def is_kind(part: Words) -> bool:
        return bool(part) and (stems(part) in type_nouns or bool(lexicon.kinds_named(stems(part))))

    if words in (("is",), ("isa",)):  # "is a", without its article
        words = ("instance", "of")
    if len(words) > 2 and stems(words[:1]) in type_nouns and _is_verb(words[1:]):  # "drug treats disease"
        words = words[1:]
    name = Name(is_had=len(words) > 1 and words[0] in HAVE)
    while len(words) > 1 and words[0] in BE | HAVE:
        words = words[1:]
    if not words:
        return name
    cut = next((place + 1 for place, word in enumerate(words) if word in PREPOSITIONS), 0)
    if cut == 1 and words[1:] and not lexicon.frames_named(Phrase.verb(words)):  # "in time zone"
        name.is_within = words[0] in LOCATIVES
        _add_noun(name, words[1:], is_kind(words[1:]))
    elif _is_verb(words) and not (name.is_had and not cut) and not lexicon.kinds.get(stems(words)):
        whole = cut == 0 and bool(lexicon.frames_named(Phrase.verb(words)))
        end = len(words) if whole or words[-1] in PREPOSITIONS else cut or 1
        _add_verb(name, words[:end], words[end:])
    elif words[-1] == "of" and words[1:]:
        _add_noun(name, words[:-1], False, backwards=True)
    elif lexicon.frames_named(Phrase.noun(words)) or len(words) == 1:
        _add_noun(name, words, is_kind(words))
    elif cut and words[cut - 1] == "of" and is_kind(words[: cut - 1]):  # "place of birth"
        _add_compound(name, words, words[cut:], words[: cut - 1])
    elif cut and words[cut - 1] == "of" and is_kind(words[cut:]):  # "member of team"
        _add_noun(name, words[: cut - 1], False, backwards=True)
        name.tail_noun, name.shortened, name.phrases = stems(words[cut:]), name.phrases, []
    elif not cut and is_kind(words[-1:]):  # "release year"
        _add_compound(name, words, words[:-1], words[-1:])
    else:
        _add_noun(name, words, False)
    return name


def _is_verb(words: Words) -> bool:
    first = words[0]
    if words[-1] in PREPOSITIONS - {"of"} or (len(words) > 1 and english().frames_named(Phrase.verb(words))):
        return True
    if words[1:2] == ("of",) and english().frames_named(Phrase.noun(words[:1])):  # "parents of"
        return False
    return ends_in_s(first) or is_participle(first) or first in PAST_TENSES


def _add_verb(name: Name, verb: Words, rest: Words) -> None:
    lexicon, is_passive = english(), verb[-1] == "by" and len(verb) > 1
    phrase = Phrase.verb(verb[:-1], backwards=True) if is_passive else Phrase.verb(verb)
    name.phrases.append(phrase._replace(is_participle=phrase.is_participle and bool(phrase.preposition)))
    name.frames += lexicon.frames_named(phrase)
    name.tail_noun = stems(rest)
    if rest and phrase.stems == stems(["use"]):  # "uses currency" says no more than "currency"
        name.frames += lexicon.frames_named(Phrase.noun(rest))
    if rest and not lexicon.kinds_named(stems(rest)):
        name.partial.append(Phrase.noun(rest))
    if rest and not phrase.preposition and not is_passive:  # "sales manager" only looks like a verb
        name.phrases.append(Phrase.noun(verb + rest))
    if not name.frames and not phrase.preposition and not is_passive:  # and so may "symptoms"
        name.frames += lexicon.frames_named(Phrase.noun(verb + rest))
    if len(phrase.stems) == 1 and not (phrase.is_participle and phrase.preposition):  # who audits is an auditor
        root = phrase.stems[0]
        doers = (root + ending for ending in ("er", "or", "ant", "ent", "ative", root[-1] + "er"))
        name.phrases += [Phrase.noun((doer,), not phrase.backwards) for doer in doers]
        name.phrases.append(Phrase.noun((root + "ee",), phrase.backwards))
        if not name.frames:
            deeds = (root + ending for ending in ("s", "ment", "ement", "ion", "ation"))
            name.undirected += [Phrase.noun((deed,)) for deed in deeds]
    if not name.frames and phrase.stems and phrase.preposition and not phrase.is_participle:
        name.phrases.append(Phrase.noun(verb[:-1], backwards=True))  # "sponsor for"


def _add_noun(name: Name, noun: Words, is_kind: bool, backwards: bool = False) -> None:
    lexicon, phrase = english(), Phrase.noun(noun, backwards)
    name.phrases.append(phrase)
    name.frames += lexicon.frames_named(phrase)
    if is_kind:
        name.tail_noun = phrase.stems
        categories = {kind.category for kind in lexicon.kinds.get(phrase.stems, ())}
        name.is_within |= bool(categories & {"place", "organisation", "class"})
        if "organisation" in categories and not lexicon.frames_named(phrase):  # who has a party is its member
            name.partial.append(Phrase.noun(("member",), backwards=True))
    if len(noun) > 1 and NEGATING.isdisjoint(noun) and PREPOSITIONS.isdisjoint(noun):
        name.partial += [Phrase.noun(noun[start:], backwards) for start in range(1, len(noun))]
    if len(noun) > 1:
        name.phrases.append(Phrase.noun(("".join(noun),), backwards))
    elif not name.frames and (frames := lexicon.frames_named(Phrase.verb(noun))) and not (name.is_had or backwards):
        name.frames += frames  # a verb without its ending, such as "own"
    elif len(noun[0]) > 4 and phrase.stems[0].endswith(("er", "or")) and not name.frames:
        name.phrases.append(Phrase.verb((phrase.stems[0][:-2] + "ing",), not backwards))  # an editor does editing
    if len(noun) == 1:
        name.undirected.append(Phrase.verb(noun))


def _add_compound(name: Name, words: Words, modifier: Words, kind: Words) -> None:
    """Such as "birth place": the modifier says which relation it is, and the other word what its tails are."""
    name.tail_noun = stems(kind)
    name.phrases += [Phrase.noun(words), Phrase.noun(modifier + kind), Phrase.noun(("".join(modifier + kind),))]
    name.frames += english().frames_named(Phrase.noun(modifier))
    if NEGATING.isdisjoint(modifier):
        if not any(own.category in ("place", "time") for own in english().kinds_named(name.tail_noun)):
            name.partial.append(Phrase.noun(kind))  # but "which city is X in" does not ask for a birth city
        name.undirected += [Phrase.verb(modifier), Phrase.verb((*modifier, "in"))]
        if not name.frames:  # an "official language" is a language
            name.frames += [found for found in english().frames_named(Phrase.noun(kind)) if found[0].regional]
