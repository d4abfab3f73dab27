import polars as pl
import pytest

from engine.completion.signals.mentions import Mentions, mention_tensors
from engine.graph.catalog import Catalog
from engine.text.encoder import ENGLISH, MULTILINGUAL, default_encoder
from engine.text.words import has_text


def catalog(*names, descriptions=None):
    table = pl.DataFrame({"id": names, "description": descriptions or [""] * len(names)})
    return Catalog.of(table["id"], table)


@pytest.mark.parametrize(
    "names", [("Q42", "Q1"), ("/m/06cx9", "/m/0dvmd"), ("00260881", "7"), ("GO:0014902", "MONDO:1")]
)
def test_codes_are_not_text(names):
    assert not has_text(catalog(*names))


@pytest.mark.parametrize("names", [("dog", "cat"), ("北京", "上海"), ("http://example.org/New_York", "body_part")])
def test_words_are_text(names):
    assert has_text(catalog(*names))


@pytest.mark.parametrize(
    ("text", "encoder"),
    [
        ("the capital of France", ENGLISH),
        ("法国的首都", MULTILINGUAL),
        ("la capitale de la France", MULTILINGUAL),
        ("die Hauptstadt von Frankreich", MULTILINGUAL),
    ],
)
def test_the_language_chooses_the_encoder(text, encoder, monkeypatch):
    monkeypatch.delenv("LACUNA_ENCODER")
    assert default_encoder(catalog("Paris", descriptions=[text])) == encoder


@pytest.mark.parametrize(
    ("names", "description"),
    [(("Lyon", "France", "Spain"), "a city in FRANCE"), (("里昂", "法国", "德国"), "法国的城市")],
)
def test_a_description_names_an_entity_with_or_without_spaces(names, description):
    mentions = Mentions(mention_tensors(catalog(*names, descriptions=[description, "", ""])), len(names))
    assert (mentions.names(0, 1), mentions.names(0, 2), mentions.names(1, 0)) == (True, False, False)
