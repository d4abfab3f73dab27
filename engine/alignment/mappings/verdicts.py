"""What a cell of a mapping file says about a pair: yes or no, a relation such as `skos:exactMatch`, or a score."""

import re
from functools import lru_cache

from engine.alignment.decisions import ALONE, DIFFERENT, SAME, SKIPPED
from engine.graph.readers.table import plain_title

YES = "1 yes y true t ok okay correct right valid accept accepted approve approved confirm confirmed keep good positive"
YES += " pos ja oui si sí sim wahr vrai verdadero да 是 是的 对 はい ✓ ✔ ✅ ☑ 👍 +"
NO = "0 -1 no n false f incorrect wrong invalid reject rejected refused bad negative neg nein non nee não falsch faux"
NO += " falso нет 否 不是 いいえ ✗ ✘ ❌ 👎"
EQUAL = "= == ≡ same equal equivalent identical match matched matches matching duplicate exact exactmatch sameas"
EQUAL += " equivalentclass equivalentproperty"
UNEQUAL = "!= <> ≠ different differentfrom distinct nomatch nonmatch notmatch notamatch mismatch notsame notthesame"
UNEQUAL += " notequal notduplicate nonduplicate"
UNDECIDED = "? < > unsure unknown maybe perhaps pending todo skip skipped na broadmatch narrowmatch closematch"
UNDECIDED += " relatedmatch"

YES_AND_NO = dict.fromkeys(YES.split(), SAME) | dict.fromkeys(NO.split(), DIFFERENT)
VERDICTS = (
    YES_AND_NO
    | dict.fromkeys(EQUAL.split(), SAME)
    | dict.fromkeys(UNEQUAL.split(), DIFFERENT)
    | dict.fromkeys(UNDECIDED.split(), SKIPPED)
    | {"nopartner": ALONE}
)


@lru_cache(maxsize=1000)
def verdict_of(text: str, is_opposite: bool = False) -> str | None:
    """None for an unfamiliar word, and `SKIPPED` for one that decides nothing. `is_opposite` swaps yes and no."""
    word = re.sub(r"^<?[A-Za-z]+:(\S*[#/])?(?=\w)|^'|\ufe0f", "", text)  # a CURIE's prefix, or an IRI's namespace
    word = re.sub(r"[.,]0+$", "", word)
    if re.fullmatch(r"[^\W\d][\w /-]*[.!>]?", word):  # "Not a match." is plain, while "yes?" and "!match" are not
        word = plain_title(word)
    if is_opposite and word in YES_AND_NO:
        return DIFFERENT if YES_AND_NO[word] == SAME else SAME
    return VERDICTS.get(word)


def number_in(text: str) -> float | None:
    """A decimal point or comma. A percentage comes back as a share."""
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
