"""A wording as tokens, each with the parts of speech that it may have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice, product

from engine.answering.lexicon import LYING
from engine.answering.vocabulary import Vocabulary
from engine.answering.wording import (
    ARTICLES,
    BE,
    DO,
    HAVE,
    MASK,
    PREPOSITIONS,
    QUESTION_WORDS,
    Words,
    is_participle,
    stems,
)

MOST_TAGGINGS = 32
DETERMINERS = ARTICLES | {"all", "some", "any", "other", "each", "every", "those", "these"}
DETERMINERS |= {"its", "their", "his", "her"}
IDLE = {"please", "there", "also", "exactly", "actually", "else", "currently", "now", "it", *"吗呢"}
REQUESTS = {"please", "tell", "show", "give", "list", "name", "find", "get", "know", "see", "me", "us"}
OPENINGS = REQUESTS | {"can", "could", "would", "do", "you", "i", "d", "want", "like", "need", "to"}
GENERIC_SUBJECTS = {"i", "you", "we", "they", "one", "people"}
REWRITES = {
    "which of": "which", "which ones": "which", "listed as": "", "the name of": "", "the names of": "", "a list of": "",
    "what s": "what is", "who s": "who is", "where s": "where is", "when s": "when is", "what re": "what are",
    "whats": "what is", "whos": "who is", "wheres": "where is", "whereabouts": "where", "whom": "who",
    "someone": "person", "anyone": "person", "everyone": "people", "everybody": "people", "everything": "things",
    "什 么": "what", "哪 些": "which", "哪 个": "which", "哪 里": "where", "哪": "which",
    "谁": "who", "在": "in", "的": "s",
}  # fmt: skip
USE = stems(["use"])  # a light verb, which a relation's noun may stand behind: "which engine does X use"
KIND_WORDS = {"kind", "kinds", "type", "types", "sort", "sorts"}


class Tag(Enum):
    ENTITY = auto()
    NOUN = auto()
    VERB = auto()
    PREPOSITION = auto()
    QUESTION = auto()  # also a relative pronoun
    BE = auto()
    DO = auto()
    HAVE = auto()
    POSSESSIVE = auto()
    GENERIC = auto()  # a subject such as "they", which stands for nothing in the graph
    SAME = auto()
    UNKNOWN = auto()


FUNCTION_WORDS = {
    word: tag
    for words, tag in (
        ([MASK], Tag.ENTITY), (PREPOSITIONS, Tag.PREPOSITION), ([*QUESTION_WORDS, "that"], Tag.QUESTION), (BE, Tag.BE),
        (DO, Tag.DO), (HAVE, Tag.HAVE), (["s"], Tag.POSSESSIVE), (GENERIC_SUBJECTS - {"people"}, Tag.GENERIC),
        (["same"], Tag.SAME),
    )
    for word in words
}  # fmt: skip


@dataclass(frozen=True)
class Token:
    words: Words
    tag: Tag
    is_determined: bool = False  # an article or the like stood before it

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def stems(self) -> Words:
        return stems(self.words)


NOTHING = Token((), Tag.UNKNOWN)  # before the first token, and after the last


def tokens_of(wording: Words, vocabulary: Vocabulary) -> list[Token]:
    """The longest known phrases, without the words that say nothing. Each known phrase is a noun for now."""
    words, determined = _without_determiners(_plain(wording, vocabulary))
    tokens, start = [], 0
    while start < len(words):
        lengths = range(1, min(vocabulary.longest, len(words) - start) + 1)
        length = max((n for n in lengths if _is_known(words[start : start + n], vocabulary)), default=0)
        tag = Tag.NOUN if length > 1 else FUNCTION_WORDS.get(words[start], Tag.NOUN if length else Tag.UNKNOWN)
        tokens.append(Token(words[start : start + max(length, 1)], tag, determined[start]))
        start += max(length, 1)
    return _without_idioms(tokens, vocabulary)


def taggings(tokens: list[Token], vocabulary: Vocabulary) -> Iterator[list[Token]]:
    """Each way to take the known phrases as nouns and verbs."""
    options = [
        [replace(token, tag=tag) for tag in _tags(tokens, place, vocabulary)] for place, token in enumerate(tokens)
    ]
    return map(list, islice(product(*options), MOST_TAGGINGS))


def _plain(wording: Words, vocabulary: Vocabulary) -> Words:
    """Without contractions, and without an opening such as "can you tell me"."""
    text = f" {' '.join(wording)} "
    for old, new in REWRITES.items():
        if f" {old} " in text and not _is_part_of_a_name(old, wording, vocabulary):
            text = text.replace(f" {old} ", f" {new} ")
    words = tuple(text.split())
    opening = next((place for place, word in enumerate(words) if word not in OPENINGS), 0)
    words = words[max((place + 1 for place in range(opening) if words[place] in REQUESTS), default=0) :]
    words = words[:-1] if words[-1] in ("called", "named") else words
    return tuple(word for word in words if word not in IDLE)


def _is_part_of_a_name(text: str, wording: Words, vocabulary: Vocabulary) -> bool:
    """As 在 is of 所在地."""
    spans = (
        wording[start:stop]
        for start in range(len(wording))
        for stop in range(start + 2, start + vocabulary.longest + 1)
    )
    return len(text) == 1 and any(text in span and len(span) > 1 and _is_known(span, vocabulary) for span in spans)


def _without_determiners(words: Words) -> tuple[Words, list[bool]]:
    kept = [place for place, word in enumerate(words) if word not in DETERMINERS]
    return tuple(words[place] for place in kept), [place > 0 and words[place - 1] in DETERMINERS for place in kept]


def _is_known(words: Words, vocabulary: Vocabulary) -> bool:
    return stems(words) in vocabulary.terms or stems(words) in vocabulary.kind_nouns or stems(words) == USE


def _without_idioms(tokens: list[Token], vocabulary: Vocabulary) -> list[Token]:
    kept: list[Token] = []
    pairs = iter(zip(tokens, [*tokens[1:], NOTHING], strict=True))
    for token, after in pairs:
        before, is_relation = [other.tag for other in kept[-2:]], token.stems in vocabulary.terms
        if token.text in KIND_WORDS and after.text == "of" and not is_relation:  # "what kind of" is "what"
            next(pairs)
        elif (token.text, after.text) == ("used", "to") and (before[-1:] == [Tag.BE] or before == [Tag.BE, Tag.ENTITY]):
            kept[-2:] = [other for other in kept[-2:] if other.tag != Tag.BE]  # "is used to treat" is "treats"
            next(pairs)
        elif token.stems in LYING and after.tag == Tag.NOUN and vocabulary.term(after.stems).verbs:  # "lies next to"
            kept.append(Token(("is",), Tag.BE))
        elif token.text == "find" and before[-1:] == [Tag.GENERIC] and after.tag == Tag.ENTITY:  # "where can I find"
            kept = [other for other in kept if other.tag not in (Tag.DO, Tag.GENERIC)] + [Token(("is",), Tag.BE)]
        elif token.stems == stems(["share"]) and not is_relation:  # "share a … with" is "have the same … as"
            kept += [Token(("have",), Tag.HAVE)] + ([] if after.tag == Tag.SAME else [Token(("same",), Tag.SAME)])
        else:
            kept.append(token)
    return kept


def _tags(tokens: list[Token], place: int, vocabulary: Vocabulary) -> list[Tag]:
    before, token, after = [NOTHING, *tokens, NOTHING][place : place + 3]
    if token.text == "people" and before.tag == Tag.DO and not token.is_determined:
        return [Tag.NOUN, Tag.GENERIC]
    if token.tag != Tag.NOUN:
        return [token.tag]
    if token.stems == USE and not token.is_determined:
        return [Tag.VERB]
    term, opens = vocabulary.term(token.stems), place == 1 and before.text == "which"
    if not term.verbs or token.is_determined or before.tag in (Tag.POSSESSIVE, Tag.SAME) or opens:
        return [Tag.NOUN]
    is_inflected = is_participle(token.words[0]) or token.words[0].endswith("ing")
    is_placed_as_noun = (
        after.tag == Tag.NOUN or after.text == "of" or (before.text == "what" and after.tag in (Tag.BE, Tag.DO))
    )
    may_be_noun = (term.nouns or token.stems in vocabulary.kind_nouns) and before.text not in ("who", "that")
    return [Tag.NOUN, Tag.VERB] if may_be_noun and (is_placed_as_noun or not is_inflected) else [Tag.VERB]
