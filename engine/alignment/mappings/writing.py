"""Decisions and proposals as mapping files. RDF has no way to say "no partner"; SSSOM and plain tables keep all."""

import hashlib
import re
from collections.abc import Callable
from xml.sax.saxutils import quoteattr

import polars as pl
import yaml

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import CONFIDENT, Alignment
from engine.alignment.decisions import ALONE, AUDIT, BULK, DIFFERENT, PROPOSED, REVIEW, SAME, Decision, Standing
from engine.alignment.known import Known
from engine.alignment.mappings.claims import NO_TERM
from engine.alignment.review import open_proposals
from engine.alignment.tables import pair_table, with_names
from engine.graph.iris import iri_of, namespace_of, uri_of
from engine.graph.readers.rdf import OWL, RDF, SKOS
from engine.graph.writers import as_tsv

COLUMNS = {"left": str, "right": str, "verdict": str, "probability": float, "origin": str}
JUSTIFICATIONS = dict.fromkeys((REVIEW, AUDIT), "ManualMappingCuration")
JUSTIFICATIONS |= dict.fromkeys((BULK, PROPOSED), "CompositeMatching")
SSSOM_PREFIXES = {"skos": SKOS, "semapv": "https://w3id.org/semapv/vocab/", "sssom": "https://w3id.org/sssom/"}

Names = tuple[str, str]  # of the two graphs


def mapping_table(pairing: Pairing, standing: Standing, known: Known, alignment: Alignment | None) -> pl.DataFrame:
    """What stands, and with an alignment also its proposals. The other functions write this table."""
    rows = [
        (d.left, d.right, d.verdict, d.probability if step.origin == BULK else None, step.origin)
        for d, step in standing.held.values()
    ]
    table = with_names(pairing, pl.DataFrame(rows, COLUMNS, orient="row"))
    if alignment is None:
        return table
    pairs, probabilities = open_proposals(alignment, known, pairing.counts[1])
    proposed = pair_table(pairing, pairs, probability=probabilities.astype(float))
    decisions = (Decision(SAME, *pair) for pair in proposed["left", "right"].rows())
    is_contested = [bool(standing.against(d, pairing.one_to_one)) for d in decisions]  # by a partner that has vanished
    proposed = proposed.filter(~pl.Series(is_contested, dtype=pl.Boolean))
    return pl.concat(
        [table, proposed.with_columns(verdict=pl.lit(SAME), origin=pl.lit(PROPOSED)).select(table.columns)]
    )


def as_sssom(table: pl.DataFrame, names: Names) -> bytes:
    prefixes = {namespace_of(name): side for name, side in zip(names, ("left", "right"), strict=True)}
    prefixes["urn:lacuna:"] = "graph"

    def curie(id_: str, name: str) -> str:
        if not id_:
            return NO_TERM[0]
        iri = uri_of(iri_of(id_, name))
        namespace = re.match(r"urn:lacuna:[^:]+:|.*?/obo/[A-Za-z]+_(?=.)|.*?/resource/(?=.)|.*[/#:](?=.)", iri)
        assert namespace
        return f"{prefixes.setdefault(namespace[0], f'ns{len(prefixes) - 2}')}:{iri[namespace.end() :]}"

    def side(column: str, name: str) -> tuple[pl.Series, pl.Series, pl.Expr]:
        ids = pl.Series([curie(id_, name) for id_ in table[column]], dtype=pl.String)
        return ids, table[f"{column}_name"], pl.lit("graph:" + namespace_of(name).split(":")[2])

    left, right = side("left", names[0]), side("right", names[1])
    body = as_tsv(
        table.select(
            subject_id=left[0],
            subject_label=left[1],
            predicate_id=pl.lit("skos:exactMatch"),
            predicate_modifier=pl.when(pl.col("verdict") == DIFFERENT).then(pl.lit("Not")),
            object_id=right[0],
            object_label=right[1],
            mapping_justification="semapv:"
            + pl.col("origin").replace_strict(JUSTIFICATIONS, default="UnspecifiedMatching"),
            subject_source=left[2],
            object_source=right[2],
            confidence="probability",
        ).head(table.height)
    )
    metadata = {
        "curie_map": {prefix: namespace for namespace, prefix in prefixes.items()} | SSSOM_PREFIXES,
        "mapping_set_id": f"urn:lacuna:mappings:{hashlib.sha256(body).hexdigest()[:16]}",
        "license": "https://w3id.org/sssom/license/unspecified",
    }
    return "".join(f"#{line}\n" for line in yaml.safe_dump(metadata, allow_unicode=True).splitlines()).encode() + body


def as_oaei(table: pl.DataFrame, names: Names) -> bytes:
    cells = "".join(
        f"<map><Cell><entity1 rdf:resource={quoteattr(left)}/><entity2 rdf:resource={quoteattr(right)}/>"
        f'<measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{probability or 1.0}</measure>'
        "<relation>=</relation></Cell></map>\n"
        for left, right, verdict, probability in _with_iris(table, names)
        if verdict == SAME
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="{RDF}">\n'
        f"<Alignment>\n<xml>yes</xml>\n<level>0</level>\n<type>**</type>\n{cells}</Alignment>\n</rdf:RDF>\n"
    ).encode()


def as_same_as(table: pl.DataFrame, names: Names) -> bytes:
    """N-Triples, which is Turtle too. It has no place for a probability, so a proposal must be confident."""
    predicates = {SAME: "sameAs", DIFFERENT: "differentFrom"}
    rows = _with_iris(table.filter((pl.col("origin") != PROPOSED) | (pl.col("probability") >= CONFIDENT)), names)
    return "".join(f"<{left}> <{OWL}{predicates[verdict]}> <{right}> .\n" for left, right, verdict, _ in rows).encode()


def _with_iris(table: pl.DataFrame, names: Names) -> list[tuple[str, str, str, float | None]]:
    rows = table.filter(pl.col("verdict") != ALONE)["left", "right", "verdict", "probability"].rows()
    return [(iri_of(left, names[0]), iri_of(right, names[1]), verdict, p) for left, right, verdict, p in rows]


MAPPING_FORMATS: dict[str, Callable[[pl.DataFrame, Names], bytes]] = {
    ".sssom.tsv": as_sssom,
    ".rdf": as_oaei,
    ".nt": as_same_as,
    ".ttl": as_same_as,
}
