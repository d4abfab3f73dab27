"""Words that taught examples explain: after "Who is X's mentor?", "the mentor of X" is understood too."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from engine.answering.lessons import Lesson
from engine.answering.matching import Matcher
from engine.answering.tagging import Tag, tokens_of
from engine.answering.vocabulary import LOOSE, Sense, Term, Vocabulary
from engine.answering.wording import PREPOSITIONS, Words, is_participle

LESSONS_CHECKED = 5


def with_taught_words(vocabulary: Vocabulary, lessons: Sequence[Lesson]) -> Vocabulary:
    """A word is learned if it is the only unknown one of some wordings, and one sense of it gives each its path."""
    users: dict[Words, list[tuple[str, Lesson]]] = defaultdict(list)
    for lesson in lessons:
        unknown = [token for token in tokens_of(tuple(lesson.wording.split()), vocabulary) if token.tag == Tag.UNKNOWN]
        if len(unknown) == 1:
            users[unknown[0].stems].append((unknown[0].text, lesson))
    learned: dict[Words, Term] = defaultdict(Term)
    for stems, own in users.items():
        word, newest = own[-1]
        if _explains(vocabulary, newest):  # without the word, which is then a condition such as "main"
            continue
        for term in _candidates(vocabulary, word, newest):
            trial = vocabulary.with_terms({stems: term})
            if all(_explains(trial, lesson) for _, lesson in own[-LESSONS_CHECKED:]):
                learned[stems] = term
                break
    return vocabulary.with_terms(learned)


def _candidates(vocabulary: Vocabulary, word: str, lesson: Lesson) -> Iterator[Term]:
    """The word as a noun or a verb, for each stretch of the path in either direction."""
    path, words = lesson.path, lesson.wording.split()
    following = [other for other in words[words.index(word) + 1 :][:1] if other in PREPOSITIONS - {"by"}]
    for length in range(1, len(path) + 1):
        for start in range(len(path) - length + 1):
            for steps in (path[start : start + length], vocabulary.schema.reversed(path[start : start + length])):
                yield Term(verbs=[Sense(steps, LOOSE, "".join(following), bool(following) and is_participle(word))])
                yield Term(nouns=[Sense(steps, LOOSE)])


def _explains(vocabulary: Vocabulary, lesson: Lesson) -> bool:
    """Whether the known words of the wording have the lesson's path, and no other."""
    schema, tokens = vocabulary.schema, tokens_of(tuple(lesson.wording.split()), vocabulary)
    start = schema.end(schema.inverse(lesson.path[0]))
    matcher = Matcher(vocabulary)
    found = matcher.cheapest(matcher.matches(start, [token for token in tokens if token.tag != Tag.UNKNOWN]))
    return [schema.canonical(match.path) for match in found] == [schema.canonical(lesson.path)]
