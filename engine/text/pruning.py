"""BERT-PKE's pruning: a description cut down to the words round the name and its commonest phrases."""

from collections import Counter

import regex

from engine.text.words import EMPTY_WORDS, WORD

WORDS = regex.compile(WORD, regex.VERSION1)
LONGEST_PHRASE = 3


def prune(name: str, description: str, around: int, phrases: int) -> str:
    """The `around` words on each side of the name's first mention, then the commonest 1- to 3-grams.

    The name itself, punctuation and empty words are dropped. The parts are joined by commas.
    """
    own = set(WORDS.findall(name.lower()))
    words = [word for word in WORDS.findall(description.lower()) if word not in EMPTY_WORDS]
    mention = next((place for place, word in enumerate(words) if word in own), 0)  # so `mention` others precede it
    others = [word for word in words if word not in own]
    kept = [part for part in (others[max(0, mention - around) : mention], others[mention : mention + around]) if part]
    lengths = range(LONGEST_PHRASE, 0, -1)
    counts = Counter(tuple(others[start : start + n]) for n in lengths for start in range(len(others) - n + 1))
    frequent = [gram for gram, count in counts.most_common() if count > 1 or len(gram) == 1]
    wanted = len(kept) + phrases
    for gram in frequent:
        if len(kept) < wanted and not any(word in part for part in kept for word in gram):
            kept.append(list(gram))
    return ", ".join(" ".join(part) for part in kept)
