"""A question's clauses, from its entity outwards.

"Where does the founder of X live?" has two: "the founder of", which is about X, and "live", which is about the founder.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from engine.answering.tagging import Tag, Token
from engine.answering.wording import LOCATIVES, Words, is_participle, is_plural

Nouns = tuple[Token, ...]  # a compound, with its main noun last
AUXILIARIES = (Tag.BE, Tag.DO)


@dataclass(frozen=True)
class Clause:
    """Joins what is known so far, the inner phrase, to something new."""

    predicate: Nouns = ()  # a verb; or a noun that says what the inner phrase is, as in "X is the capital of"
    prepositions: Words = ()  # the one that governs the inner phrase comes last
    is_subject: bool = False  # whether the inner phrase is
    is_passive: bool = False
    is_generic: bool = False  # the subject is "they" or the like
    is_setting: bool = False  # the inner phrase stands for that subject, as in "what do they speak in X"
    is_possessive: bool = False  # "X's", or "X has"
    head: Nouns = ()  # what the new thing is called
    shared: Nouns = ()  # the noun of "the same city as"
    only_describes: bool = False  # "the film X"

    @property
    def verb(self) -> Token | None:
        return self.predicate[0] if self.predicate and self.predicate[0].tag == Tag.VERB else None

    @property
    def is_bare(self) -> bool:
        """Only a noun, which may just describe the inner phrase: "the film X", "which city is …"."""
        return not (self.predicate or self.prepositions or self.is_possessive or self.shared)


@dataclass(frozen=True)
class Parse:
    asks: str  # the question word, if there is one
    clauses: tuple[Clause, ...]
    is_odd: bool = False  # a question without a verb


def parses(tokens: list[Token]) -> Iterator[Parse]:
    """There are none if the tokens are no question of this grammar."""
    tags = [token.tag for token in tokens]
    if Tag.DO in tags and not {Tag.VERB, Tag.HAVE} & {*tags[tags.index(Tag.DO) :]} and Tag.BE not in tags:
        return
    for reads_apposition in (True, False):
        if parse := _Parser(_with_possessives(_without_perfect(tokens)), reads_apposition).parse():
            yield replace(parse, is_odd=bool(parse.asks) and not {Tag.VERB, Tag.HAVE, *AUXILIARIES} & {*tags})


def _without_perfect(tokens: list[Token]) -> list[Token]:
    """In "has directed", "has X directed" and "have been sold", "have" is only an auxiliary."""

    def is_auxiliary(place: int) -> bool:
        for later in range(place + 1, len(tokens)):
            if tokens[later].tag in (Tag.VERB, Tag.BE, Tag.QUESTION, Tag.SAME):
                is_next = later == place + 1 or any(token.tag == Tag.ENTITY for token in tokens[place:later])
                return is_next and (is_participle(tokens[later].words[0]) or tokens[later].text == "been")
        return False

    return [
        replace(token, tag=Tag.DO) if token.tag == Tag.HAVE and is_auxiliary(place) else token
        for place, token in enumerate(tokens)
    ]


def _with_possessives(tokens: list[Token]) -> list[Token]:
    """The apostrophe of "the neighbours' capitals" is no word, and has been lost."""
    marked = tokens[:1]
    for before, token in pairwise(tokens):
        if before.tag == token.tag == Tag.NOUN and is_plural(before.words[-1]) and not token.is_determined:
            marked.append(Token(("s",), Tag.POSSESSIVE))
        marked.append(token)
    return marked


class _Parser:
    """Two stacks hold the tokens on either side of the inner phrase, the nearest last."""

    def __init__(self, tokens: list[Token], reads_apposition: bool) -> None:
        """A noun right before the entity describes it ("the film X"), or else heads a clause ("the film X made")."""
        place = next(place for place, token in enumerate(tokens) if token.tag == Tag.ENTITY)
        self._left, self._right = tokens[:place], tokens[:place:-1]
        self._reads_apposition = reads_apposition
        self._clauses: list[Clause] = []
        self._asks = ""
        self._asked: Nouns = ()  # "which city"
        self._fronted: Words = ()  # "in which"

    def parse(self) -> Parse | None:
        self._take_question_word()
        if not self._take_attached():
            return None
        while self._left or self._right:
            remaining = len(self._left) + len(self._right)
            clause = self._next_clause()
            if clause and self._clauses and self._clauses[-1].verb and not self._clauses[-1].head:
                return None  # the main verb came before
            self._clauses += [clause] if clause else []
            if remaining == len(self._left) + len(self._right):
                return None
        return self._finished()

    def _take_question_word(self) -> None:
        """With its preposition and its noun, from the front or else from after the entity."""
        front = self._left[::-1]
        fronted = self._take(front, Tag.PREPOSITION)
        if _next_is(front, Tag.QUESTION) and front[-1].text != "that":
            self._asks, self._fronted = front.pop().text, tuple(token.text for token in fronted)
            if self._asks in ("what", "which"):
                rest = front.copy()
                nouns = self._compound(rest)
                if _next_is(rest, Tag.POSSESSIVE):  # "which country's capital" is "whose capital"
                    self._asked, front = nouns, [*rest[:-1], Token(("whose",), Tag.QUESTION)]
                elif not _next_is(rest, Tag.PREPOSITION, "of"):  # or else its own clause takes it
                    self._asked, front = nouns, rest
            elif self._asks == "whose":
                front.append(Token(("whose",), Tag.QUESTION))
            self._left = front[::-1]
        elif places := [p for p, token in enumerate(self._right) if token.tag == Tag.QUESTION and token.text != "that"]:
            outer, self._asks = self._right[: places[0]], self._right[places[0]].text
            self._asked = self._compound(outer) if self._asks in ("what", "which") else ()
            self._right = outer + self._right[places[0] + 1 :]

    def _take_attached(self) -> bool:
        """The nouns and participles that touch the entity. False if this is the same as the other way to read them."""
        is_apposed = _next_is(self._left, Tag.NOUN) and not is_plural(self._left[-1].words[-1])
        if not (is_apposed or self._reads_apposition):
            return False
        left, right = self._left, self._right
        if is_apposed and self._reads_apposition:
            nouns = self._nouns_before()
            if _next_is(left, Tag.HAVE) and not right:  # "who has the skill X"
                self._clauses.append(self._with_head(Clause(nouns), skip=Tag.HAVE))
            else:  # "capital X" alone is a question
                self._clauses.append(Clause(head=nouns, only_describes=bool(self._asks or left or right)))
        if _next_is(right, Tag.NOUN) and not right[-1].is_determined and not _next_is(left, Tag.BE):
            self._clauses.append(Clause(head=self._compound(right)))
        elif _next_are(right, Tag.VERB, Tag.NOUN) and not right[-2].is_determined:
            is_passive = is_participle(right[-1].words[0])
            if is_passive or right[-1].words[0].endswith("ing"):  # "X-speaking countries"
                self._clauses.append(Clause((right.pop(),), is_passive=is_passive, head=self._compound(right)))
        return True

    def _next_clause(self) -> Clause | None:
        left, right = self._left, self._right
        if _next_is(right, Tag.POSSESSIVE):
            right.pop()
            return Clause(is_possessive=True, head=self._compound(right))
        if shared := self._shared_before():
            return replace(self._as_object() or Clause(), shared=shared)
        if _next_is(right, Tag.PREPOSITION, "as") and _next_is(left, Tag.HAVE):  # "has X as its capital"
            right.pop()
            return self._with_head(Clause(self._compound(right)), skip=Tag.HAVE)
        if _next_are(left, Tag.PREPOSITION, Tag.GENERIC) and left[-1].text in LOCATIVES:
            del left[-2:]  # "what do people in X speak"
        if clause := self._as_object():
            return clause
        if _next_are(left, Tag.BE, Tag.NOUN, Tag.QUESTION) and left[-3].text == "whose":
            left.pop()
            return self._with_head(Clause((left.pop(),)))
        if any(token.tag not in AUXILIARIES for token in right) or (right and _next_is(left, Tag.QUESTION, "where")):
            return self._as_subject()
        self._take(right, *AUXILIARIES)
        if self._take(left, *AUXILIARIES) and _next_is(left, Tag.NOUN):  # "what genre of film is X"
            return Clause(head=self._nouns_before())
        return None

    def _as_object(self) -> Clause | None:
        """The inner phrase follows a verb or a preposition."""
        left = self._left
        prepositions = tuple(token.text for token in self._take(left, Tag.PREPOSITION))[::-1]
        if _next_is(left, Tag.VERB):
            verb = left.pop()
            is_reduced = bool(prepositions) and _next_is(left, Tag.NOUN)  # "languages spoken in"
            is_passive = is_participle(verb.words[0]) and ("by" in prepositions or is_reduced or _next_is(left, Tag.BE))
            is_generic = bool(self._take(left, Tag.GENERIC))
            is_setting = is_generic and not LOCATIVES.isdisjoint(prepositions[-1:])
            return self._with_head(Clause((verb,), prepositions, False, is_passive, is_generic, is_setting))
        if prepositions and _next_are(left, Tag.NOUN, Tag.HAVE):  # "has its seat in"
            return self._with_head(Clause((left.pop(),), prepositions), skip=Tag.HAVE)
        if prepositions:
            return self._with_head(Clause(prepositions=prepositions))
        if _next_is(left, Tag.HAVE):
            return self._with_head(Clause(predicate=(left.pop(),)))
        return None

    def _as_subject(self) -> Clause | None:
        """A verb, a preposition or a noun follows the inner phrase."""
        left, right = self._left, self._right
        auxiliaries = self._take(right, *AUXILIARIES) or self._take(left, *AUXILIARIES)
        is_possessive = bool(self._take(right, Tag.HAVE))
        predicate: Nouns = (right.pop(),) if _next_is(right, Tag.VERB) else ()
        prepositions = tuple(token.text for token in self._take(right, Tag.PREPOSITION))
        if self._take(right, Tag.SAME):  # "X shares a language with"
            shared = self._compound(right)
            self._take(right, Tag.PREPOSITION)
            return self._with_head(Clause(predicate, prepositions, shared=shared)) if shared else None
        if not (predicate or prepositions or is_possessive) and _next_is(right, Tag.NOUN):
            nouns = self._compound(right)
            prepositions = tuple(token.text for token in self._take(right, Tag.PREPOSITION))
            is_fronted = (self._fronted or self._asks == "where") and not right  # "of what is X the capital"
            return self._with_head(Clause(nouns, prepositions)) if prepositions or is_fronted else Clause(head=nouns)
        if _next_is(left, Tag.QUESTION, "where"):
            prepositions = prepositions or ("in",)
        elif _next_are(left, Tag.QUESTION, Tag.PREPOSITION):  # "the country in which X lies"
            prepositions += (left.pop(-2).text,)
        if not (predicate or prepositions or is_possessive):
            return None
        is_be = any(token.tag == Tag.BE for token in auxiliaries)
        is_passive = bool(predicate) and is_participle(predicate[0].words[0]) and (is_be or "by" in prepositions)
        return self._with_head(Clause(predicate, prepositions, True, is_passive, is_possessive=is_possessive))

    def _shared_before(self) -> Nouns:
        """The noun of "the same city as"."""
        rest = self._left[:-1]
        nouns = tuple(self._take(rest, Tag.NOUN))[::-1]
        if not (nouns and _next_is(self._left, Tag.PREPOSITION) and _next_is(rest, Tag.SAME)):
            return ()
        self._left[:] = rest[:-1]
        return nouns

    def _with_head(self, clause: Clause, skip: Tag | None = None) -> Clause:
        """Takes the noun that the clause is about, as in "the cities that are in"."""
        self._take(self._left, *([skip] if skip else []))
        rest = self._left.copy()
        passed = self._take(rest, *AUXILIARIES, Tag.QUESTION)
        if _next_is(rest, Tag.NOUN):
            self._left[:] = rest
            return replace(clause, head=self._nouns_before())
        if any(token.tag == Tag.QUESTION for token in passed):  # "the capital of where X is"
            self._left[:] = rest
            return replace(clause, head=(Token(("place",), Tag.NOUN),)) if passed[-1].text == "where" else clause
        return clause

    def _nouns_before(self) -> Nouns:
        """The compound that ends the left side."""
        nouns: Nouns = ()
        while _next_is(self._left, Tag.NOUN) and not (nouns and nouns[0].is_determined):
            nouns = (self._left.pop(), *nouns)
        return nouns

    def _compound(self, stack: list[Token]) -> Nouns:
        """The compound that comes next, from left to right. "Place of birth" is read as "birth place"."""
        nouns: Nouns = ()
        while _next_is(stack, Tag.NOUN) and not (nouns and stack[-1].is_determined):
            nouns = (*nouns, stack.pop())
        is_last = len(stack) == 2 or (len(stack) > 2 and stack[-3].tag in (*AUXILIARIES, Tag.HAVE))
        if nouns and is_last and stack[-1].text == "of" and stack[-2].tag == Tag.NOUN and not stack[-2].is_determined:
            stack.pop()
            return (stack.pop(), *nouns)
        return nouns

    def _finished(self) -> Parse:
        """What the question word asks for belongs to the outermost clause, if that has no noun of its own."""
        clauses, fronted = self._clauses, self._fronted
        if clauses and not clauses[-1].head:
            last = clauses[-1]
            clauses[-1] = replace(last, head=self._asked, prepositions=fronted + last.prepositions)
        elif self._asked or fronted:
            clauses.append(Clause(prepositions=fronted, is_subject=True, head=self._asked))
        return Parse(self._asks, tuple(clauses))

    @staticmethod
    def _take(stack: list[Token], *tags: Tag) -> list[Token]:
        taken = []
        while stack and stack[-1].tag in tags:
            taken.append(stack.pop())
        return taken


def _next_is(stack: list[Token], tag: Tag, text: str = "") -> bool:
    return bool(stack) and stack[-1].tag == tag and text in ("", stack[-1].text)


def _next_are(stack: list[Token], *tags: Tag) -> bool:
    """The nearest first."""
    return tuple(token.tag for token in stack[: -len(tags) - 1 : -1]) == tags
