"""A question as words, and English inflection. A wording is what is left of a question when the entity is masked."""

import re
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from engine.graph.search import folded
from engine.text.words import EMPTY_WORDS, WORD

MASK = "…"  # never a word
ARTICLES = {"a", "an", "the"}
BE = {"is", "are", "was", "were", "be", "been", "being", "am", *"是"}
DO = {"do", "does", "did", "can", "could", "would", "may", "should"}
HAVE = {"has", "have", "had", "having", *"有"}
LOCATIVES = {"in", "on", "at", "within", "inside", *"在"}
PREPOSITIONS = LOCATIVES | {"of", "to", "for", "with", "by", "from", "into", "under", "through", "as", "against"}
DIRECTIONS = {"to", "from", "into", "through"}
QUESTION_WORDS = {"what", "which", "who", "whom", "whose", "where", "when", "how"}
FILLERS = EMPTY_WORDS | BE | DO | HAVE | QUESTION_WORDS | {MASK, *"什么哪些谁吗呢"}
FILLERS |= {"please", "tell", "me", "show", "give", "list", "name", "there", "you", "i"}
# Any unknown word stops an answer. These are known to be conditions, counts or comparisons.
CONDITIONS = {
    "not", "no", "never", "except", "without", "outside", "only", "but", "before", "after", "since", "until", "during",
    "between", "than", "most", "least", "more", "less", "many", "much", "first", "last", "former", "best", "worst",
    "largest", "biggest", "smallest", "oldest", "newest", "latest", "highest", "lowest", "longest", "shortest",
    "nearest", "closest", "youngest", "earliest", *"不没最",
}  # fmt: skip

# The base form, the past tense and the past participle. "Found" is left to mean "to found".
IRREGULAR_VERBS = """
    bear bore born, beat beat beaten, become became become, begin began begun, bind bound bound, bite bit bitten,
    break broke broken, bring brought brought, build built built, buy bought bought, catch caught caught,
    choose chose chosen, come came come, deal dealt dealt, die died died, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feed fed fed, fight fought fought, fly flew flown,
    get got gotten, give gave given, go went gone, grow grew grown, hear heard heard, hold held held, keep kept kept,
    know knew known, lead led led, leave left left, lend lent lent, lie lay lain, lose lost lost, make made made,
    meet met met, pay paid paid, ride rode ridden, run ran run, say said said, see saw seen, sell sold sold,
    send sent sent, set set set, shoot shot shot, show showed shown, sing sang sung, sit sat sat, speak spoke spoken,
    spend spent spent, stand stood stood, steal stole stolen, take took taken, teach taught taught, tell told told,
    use used used, wear wore worn, win won won, write wrote written
"""
_FORMS = [verb.split() for verb in IRREGULAR_VERBS.split(",")]
PARTICIPLES = {participle for _, _, participle in _FORMS} | {"found"}
PAST_TENSES = {past for _, past, _ in _FORMS}
PLURALS = {
    "people": "person",
    "children": "child",
    "grandchildren": "grandchild",
    "men": "man",
    "women": "woman",
    "wives": "wife",
    "alumni": "alumnus",
}
BASE_FORMS = {form: base for base, *forms in _FORMS for form in forms} | PLURALS | {"lying": "lie", "goes": "go"}

Words = tuple[str, ...]


def words_of(texts: pl.Series) -> pl.Series:
    return folded(texts).str.extract_all(WORD)


def name_words(names: pl.Series) -> list[Words]:
    """The words of each name of a relation or a type, which may be an IRI or in camel case. Articles are left out."""
    spaced = names.str.replace(r"^https?://.*[/#](.)", "$1").str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    return [tuple(word for word in words if word not in ARTICLES) for words in words_of(spaced).to_list()]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The same for a word's inflections and its British and American spellings. "Director" is not "directed"."""
    bare = BASE_FORMS.get(word, word)
    bare = re.sub(r"(?<=..)(?<![su])(?<!si)s$", "", bare)
    bare = re.sub(r"^(.*[aeiouy].*?)(?:(?<!e)ed|ing)$", r"\1", bare)
    for pattern, replacement in ((r"(?<=...)our$", "or"), ("tre$", "ter"), (r"(?<=..)e$", ""), (r"(?<=...)iz", "is")):
        bare = re.sub(pattern, replacement, bare)
    return re.sub(r"([^\d])\1$", r"\1", re.sub(r"(?<=[^aeiou])y$", "i", bare))


def stems(words: Iterable[str]) -> Words:
    return tuple(map(stem, words))


def is_participle(word: str) -> bool:
    return word in PARTICIPLES or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def ends_in_s(word: str) -> bool:
    """As a plural does, or a verb in the third person."""
    return word.endswith("s") and not word.endswith(("ss", "us", "sis"))


def is_plural(word: str) -> bool:
    return ends_in_s(word) or word in PLURALS
