"""The graph as it stands after people's verdicts, with where each fact comes from: as a table and as RDF."""

from collections.abc import Iterator

import polars as pl

from engine.discovery.verdicts import TRUE, Verdicts
from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.iris import iri_of
from engine.graph.readers.rdf import BLANK, RDF, RDFS, SKOS
from engine.graph.readers.triples import PARTS

PROV, XSD, TERMS = "http://www.w3.org/ns/prov#", "http://www.w3.org/2001/XMLSchema#", "urn:lacuna-terms:"
RDF_ENDINGS = (".ttl", ".nt")


def facts_with_provenance(stored: Graph, verdicts: Verdicts) -> pl.DataFrame:
    """`provenance` is `imported`, `confirmed` or `accepted`. Facts that were found wrong are left out."""
    graph = verdicts.applied_to(stored)
    triples = graph.facts.triples
    said = verdicts.table().filter(verdict=TRUE).select(*PARTS, "who", "at", "model", "probability")
    table = graph.table(triples).with_columns(is_stored=stored.facts.contains(triples))
    is_judged = pl.col("who").is_not_null()
    provenance = pl.when(~pl.col("is_stored")).then(pl.lit("accepted")).when(is_judged).then(pl.lit("confirmed"))
    table = table.join(said, on=PARTS, how="left", maintain_order="left")
    return table.select(
        *graph.table(triples[:0]).columns,
        provenance.otherwise(pl.lit("imported")).alias("provenance"),
        "who",
        "at",
        "model",
        pl.when(~pl.col("is_stored")).then(pl.col("probability").round(4)),
    )


def as_rdf(stored: Graph, verdicts: Verdicts, name: str) -> bytes:
    """N-Triples, which is Turtle too. A fact that a person has judged is also a reified statement, with PROV."""
    import pyoxigraph as ox

    def node(id_: str) -> ox.NamedNode | ox.BlankNode:
        if id_.startswith(BLANK):
            return ox.BlankNode(id_.encode().hex())
        return named(id_)

    def named(id_: str) -> ox.NamedNode:
        try:
            return ox.NamedNode(iri_of(id_, name))
        except ValueError:  # it only looks like an IRI
            return ox.NamedNode(iri_of(id_, name, as_it_is=False))

    def described(catalog: Catalog) -> Iterator[ox.Triple]:
        for id_, title, aliases, description, types, attributes in catalog.table.iter_rows():
            texts = [
                (RDFS + "label", title),
                (RDFS + "comment", description),
                *((SKOS + "altLabel", a) for a in aliases),
            ]
            own = node(id_)
            yield from (ox.Triple(own, ox.NamedNode(term), ox.Literal(text)) for term, text in texts if text)
            yield from (ox.Triple(own, ox.NamedNode(RDF + "type"), word("type", text)) for text in types)
            yield from (ox.Triple(own, word("attribute", a["key"]), ox.Literal(a["value"])) for a in attributes)

    def word(kind: str, text: str) -> ox.NamedNode:
        return words.get((kind, text)) or words.setdefault((kind, text), named(f"{kind}/{text}"))

    def statements() -> Iterator[ox.Triple]:
        entities, relations = (
            {i: make(i) for i in c.ids} for c, make in ((stored.entities, node), (stored.relations, named))
        )
        table = facts_with_provenance(stored, verdicts)
        for head, relation, tail in table.select(PARTS).iter_rows():
            yield ox.Triple(entities[head], relations[relation], entities[tail])  # type: ignore[arg-type]
        for number, row in enumerate(table.drop_nulls("who").iter_rows(named=True)):
            about = {
                RDF + "type": ox.NamedNode(RDF + "Statement"),
                RDF + "subject": entities[row["head"]],
                RDF + "predicate": relations[row["relation"]],
                RDF + "object": entities[row["tail"]],
                PROV + "wasAttributedTo": named(f"person/{row['who']}"),
                PROV + "generatedAtTime": ox.Literal(row["at"], datatype=ox.NamedNode(XSD + "dateTime")),
                **{TERMS + key: ox.Literal(row[key]) for key in ("provenance", "model", "probability") if row[key]},
            }
            yield from (ox.Triple(ox.BlankNode(f"said{number}"), ox.NamedNode(p), value) for p, value in about.items())
        yield from described(stored.entities)
        yield from described(stored.relations)
        yield from (ox.Triple(iri, ox.NamedNode(RDFS + "label"), ox.Literal(text)) for (_, text), iri in words.items())

    words: dict[tuple[str, str], ox.NamedNode] = {}
    return ox.serialize(statements(), format=ox.RdfFormat.N_TRIPLES) or b""
