"""Entities' text as weighted words. This needs no download, and works in scripts without spaces."""

import numpy as np
import polars as pl
from scipy import sparse

from engine.arrays import Floats
from engine.graph.catalog import Catalog
from engine.graph.search import folded

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = rf"[{UNSPACED}]|[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]+"
STEM_LENGTH = 5
MOST_USERS = 2000  # a word that more entities use says little about any, and is slow to look up
ENGLISH_WORDS = ["the", "of", "and", "or", "to", "with", "that", "is", "for", "by", "from"]
EMPTY_WORDS = {*ENGLISH_WORDS, *"的是了在和个", "a", "an", "are", "as", "at", "be", "been", "can", "has", "have", "in"}
EMPTY_WORDS |= {"it", "its", "may", "not", "on", "such", "their", "these", "they", "this", "was", "were", "which"}
EMPTY_WORDS |= {"all", "also", "any", "many", "more", "most", "one", "other", "s", "some"}
OTHER_WORDS = ["de", "la", "le", "les", "et", "el", "y", "del", "di", "il", "che", "da", "em", "der", "die"]
OTHER_WORDS += ["das", "und", "ein", "eine", "von", "het", "een", "och", "og", "w", "z", "na", "ve", "dan"]


def readable_names(catalog: Catalog) -> pl.Series:
    """Names as a sentence would have them: an IRI's last part, with spaces for underscores."""
    return catalog.names.str.replace(r"^https?://.*[/#](.)", "$1").str.replace_all("_+", " ").str.strip_chars()


def full_texts(catalog: Catalog) -> pl.Series:
    return (readable_names(catalog) + ": " + catalog.descriptions).str.strip_suffix(": ")


def has_text(catalog: Catalog) -> bool:
    """Whether entities are known by words, rather than by codes such as Q42, /m/06cx9 or GO:0014902."""
    texts = full_texts(catalog.some(50_000))
    is_code = texts.str.contains(r"^[[:graph:]]*\d[[:graph:]]*$")
    return 5 * (texts.str.contains(rf"\p{{L}}{{3}}|[{UNSPACED}\p{{Hangul}}]") & ~is_code).sum() >= len(texts)


def is_english(catalog: Catalog) -> bool:
    texts = full_texts(catalog.some(5000))
    letters, plain_letters = (int(texts.str.count_matches(kind).sum()) for kind in (r"\p{L}", "[A-Za-z]"))
    words = texts.str.to_lowercase().str.extract_all(WORD).explode()
    english, other = (int(words.is_in(common).sum()) for common in (ENGLISH_WORDS, OTHER_WORDS))
    return plain_letters >= 0.9 * letters and other <= english + len(words) / 50


def word_matrices(catalog: Catalog) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Entities by terms (words and their stems), weighted by rarity: for the names, and for the whole texts."""
    in_names, in_texts = _terms(readable_names(catalog)), _terms(full_texts(catalog))
    terms = in_texts.group_by("term").len("users").filter(pl.col("users") <= MOST_USERS).sort("term")
    terms = terms.with_row_index("column").with_columns(weight=(1 + len(catalog) / pl.col("users")).log())

    def matrix(pairs: pl.DataFrame) -> sparse.csr_array:
        rows, columns, weights = pairs.join(terms, on="term").select("index", "column", "weight")
        cells = rows.to_numpy().astype(np.int32), columns.to_numpy().astype(np.int32)
        return sparse.csr_array((weights.to_numpy().astype(np.float32), cells), (len(catalog), terms.height))

    return matrix(in_names), matrix(in_texts)


def word_cosines(catalog: Catalog, other: Catalog) -> Floats:
    """How far each entity's text shares its words with the one row of `other`."""
    texts = word_matrices(Catalog(pl.concat([catalog.table, other.table])))[1]
    lengths = np.maximum(np.sqrt((texts * texts).sum(axis=1)), 1e-6)
    return (texts @ texts[[-1]].toarray()[0] / lengths / lengths[-1])[:-1]


def _terms(texts: pl.Series) -> pl.DataFrame:
    words = folded(texts).str.extract_all(WORD).to_frame("term").with_row_index().explode("term").drop_nulls()
    return pl.concat([words, words.with_columns(pl.col("term").str.head(STEM_LENGTH) + "*")]).unique()
