"""RDF and OWL files. Links between things are facts; labels, synonyms, comments and other literals describe them."""

import re
from dataclasses import dataclass

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers.descriptions import merged, names_of_iris
from engine.graph.readers.files import File

SYNTAXES = {".jsonld": "jsonld", ".json": "jsonld", ".nq": "nq", ".trig": "trig"}  # the others show theirs
ENDINGS = (".owl", ".rdf", ".xml", ".ttl", ".nt", ".n3", *SYNTAXES)
XML_START = re.compile(r"\s*<(\?xml|!|rdf:RDF|[\w:]+\s)")
RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
OWL, SKOS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2004/02/skos/core#"
OBO, OBO_IN_OWL = "http://purl.obolibrary.org/obo/", "http://www.geneontology.org/formats/oboInOwl#"
FOAF, SCHEMA_ORG = "http://xmlns.com/foaf/0.1/", ("http://schema.org/", "https://schema.org/")
DUBLIN_CORE = ("http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/")
TEXTS = {
    **dict.fromkeys((RDFS + "label", SKOS + "prefLabel", FOAF + "name"), "name"),
    **{vocabulary + "name": "name" for vocabulary in SCHEMA_ORG},
    **{vocabulary + "title": "name" for vocabulary in DUBLIN_CORE},
    **{vocabulary + "alternateName": "aliases" for vocabulary in SCHEMA_ORG},
    **{vocabulary + "description": "description" for vocabulary in SCHEMA_ORG + DUBLIN_CORE},
    **dict.fromkeys((SKOS + "altLabel", SKOS + "hiddenLabel", OBO + "IAO_0000118"), "aliases"),
    **{f"{OBO_IN_OWL}has{scope}Synonym": "aliases" for scope in ("", "Exact", "Related", "Broad", "Narrow")},
    **dict.fromkeys(
        (RDFS + "comment", SKOS + "definition", OBO + "IAO_0000115", OBO_IN_OWL + "hasDefinition"), "description"
    ),
}
FILLERS = [OWL + "someValuesFrom", OWL + "hasValue"]
ABOUT_THE_FILE = rf"^({OWL}(Ontology|Axiom|\w*Property|AllDisjointClasses)|{RDF}(Property|Statement)|{RDFS}Datatype)$"
BUILT_IN = f"^({OWL}|{OBO_IN_OWL})"
BLANK = "_:"

subject, predicate, value = pl.col("subject"), pl.col("predicate"), pl.col("value")


@dataclass(frozen=True)
class Rdf:
    facts: pl.DataFrame  # head, relation and tail
    entities: pl.DataFrame  # in the catalog's schema
    relations: pl.DataFrame
    passed_over: int  # class expressions that are more than a simple restriction


def is_rdf(file: File) -> bool:
    return file.plain.suffix in ENDINGS


def read_rdf(file: File, number: int = 1, language: str = "en") -> Rdf:
    """`number` keeps this file's blank nodes apart from those of others.

    Text in `language` comes first, then text without one, then English.
    """
    statements = _inlined(parse_statements(file, f"{BLANK}{number}-"))
    links, literals = statements.filter(~pl.col("is_literal")), statements.filter("is_literal")
    tag, is_text = pl.col("language").str.to_lowercase() + "-", predicate.is_in(list(TEXTS))
    is_foreign = ~tag.str.starts_with(f"{language.lower()}-"), tag != "-", ~tag.str.starts_with("en-")
    is_no_label = ~predicate.is_in([RDFS + "label", SKOS + "prefLabel"])
    texts = literals.filter(is_text).sort(*is_foreign, is_no_label, maintain_order=True)
    literals = literals.filter(~is_text)
    typed, links = links.filter(predicate == RDF + "type"), links.filter(predicate != RDF + "type")
    machinery = typed.filter(value.str.contains(ABOUT_THE_FILE))["subject"]
    owl_nodes = links.filter(predicate.str.starts_with(OWL) | (predicate == RDF + "first"))["subject"]
    expressions = owl_nodes.filter(owl_nodes.str.starts_with(BLANK))
    restricted = _restrictions(links)
    is_thing = ~subject.is_in(pl.concat([machinery, expressions]).implode()) & ~subject.str.contains(BUILT_IN)
    links = links.filter(is_thing, ~value.str.contains(BUILT_IN))
    plain = links.filter(~value.is_in(expressions.implode())).select(head=subject, relation=predicate, tail=value)
    facts = pl.concat([plain, restricted])
    terms = pl.concat([statements["predicate"], typed["value"]]).unique()
    is_label_holder = subject.is_in(terms.implode()) & ~subject.is_in(typed["subject"].implode())
    is_thing &= ~(subject.str.starts_with(BLANK) | is_label_holder) | subject.is_in(
        pl.concat(facts["head", "tail"]).implode()
    )

    iris = pl.concat([facts["head"], facts["tail"], statements.filter(is_thing)["subject"]])
    labels = _described(texts)
    vocabulary = _named([labels], pl.concat([typed["value"], literals["predicate"]]))
    name_of = dict(vocabulary["id", "name"].drop_nulls().rows())
    types = typed.filter(is_thing, value != OWL + "NamedIndividual")
    attribute = pl.struct(key=predicate.replace(name_of), value=value)
    parts = [
        _described(texts.filter(is_thing)),
        types.select(id=subject, types=pl.concat_list(value.replace(name_of))),
        literals.filter(is_thing).select(id=subject, attributes=pl.concat_list(attribute)),
    ]
    relations = labels.filter(pl.col("id").is_in(facts["relation"].implode()))
    passed_over = links.height - plain.height - restricted.height
    return Rdf(facts, _named(parts, iris), _named([relations], facts["relation"]), max(passed_over, 0))


def parse_statements(file: File, blank: str = BLANK) -> pl.DataFrame:
    """Blank nodes are numbered as they come, so that the same file gives the same graph. Nothing is fetched."""
    import pyoxigraph

    content, source, blanks = file.text(), file.name, dict[str, str]()
    syntax = pyoxigraph.RdfFormat.from_extension(
        SYNTAXES.get(file.plain.suffix, "rdf" if XML_START.match(content) else "ttl")
    )
    if re.search(r"<Ontology\s+xmlns=|^Ontology[(:]", content[:5000], re.MULTILINE) and ":RDF" not in content[:5000]:
        raise LacunaError(f"{source} is OWL in a syntax that is not RDF. Save it as RDF/XML or Turtle.")
    content = re.sub(r"\A\s*<\?xml.*?\?>", "", content)  # its encoding no longer holds

    def text(term: object) -> str:
        if isinstance(term, pyoxigraph.BlankNode):
            return blanks.setdefault(term.value, f"{blank}{len(blanks) + 1}")
        return getattr(term, "value", "")  # a quoted triple has none

    try:
        rows = [
            (text(s), p.value, text(o), isinstance(o, pyoxigraph.Literal), getattr(o, "language", None) or "")
            for s, p, o, _ in pyoxigraph.parse(content, syntax, lenient=True)
        ]
    except SyntaxError as error:
        if "remote context" in error.msg:
            raise LacunaError(
                f"{source} has its @context on the web, and Lacuna fetches nothing. Put it in the file."
            ) from error
        raise LacunaError(f"{source} is not well-formed RDF: {error.msg}. Mend the file.") from error
    schema = {"subject": str, "predicate": str, "value": str, "is_literal": bool, "language": str}
    return pl.DataFrame(rows, schema, orient="row").filter(value != "")


def _inlined(statements: pl.DataFrame) -> pl.DataFrame:
    """Old OBO files keep each synonym, definition and cross-reference as the label of a node of its own."""
    is_pointer = predicate.str.starts_with(OBO_IN_OWL + "has") & ~pl.col("is_literal")
    things = statements.filter(~predicate.is_in([RDFS + "label", RDF + "type"]), ~predicate.str.starts_with(OBO_IN_OWL))
    is_pointer &= ~value.is_in(things["subject"].implode())
    pointers, labels = statements.filter(is_pointer), statements.filter(predicate == RDFS + "label")
    held = pointers.select("subject", "predicate", node=value).join(
        labels.drop("predicate").rename({"subject": "node"}), on="node", maintain_order="left"
    )
    return pl.concat([statements.filter(~is_pointer, ~subject.is_in(held["node"].implode())), held.drop("node")])


def _restrictions(links: pl.DataFrame) -> pl.DataFrame:
    """`A subClassOf (r some B)` as the fact `A r B`."""
    classes = links.filter(predicate.is_in([RDFS + "subClassOf", OWL + "equivalentClass"]))
    properties = links.filter(predicate == OWL + "onProperty").select(node=subject, relation=value)
    fillers = links.filter(predicate.is_in(FILLERS)).select(node=subject, tail=value)
    facts = classes.select(head=subject, node=value).join(properties, on="node").join(fillers, on="node").drop("node")
    return facts.filter(~pl.any_horizontal(pl.all().str.starts_with(BLANK)))


def _described(texts: pl.DataFrame) -> pl.DataFrame:
    role = predicate.replace_strict(TEXTS, return_dtype=pl.String)
    columns = {name: pl.when(role == name).then(value) for name in ("name", "description")}
    return texts.select(id=subject, **columns, aliases=pl.when(role == "aliases").then(pl.concat_list(value)))


def _named(parts: list[pl.DataFrame], iris: pl.Series) -> pl.DataFrame:
    """What has no label is named after its IRI."""
    table = merged(parts)
    unnamed = iris.filter(~iris.is_in(table.drop_nulls("name")["id"].implode()))
    return merged([table, names_of_iris(unnamed)])
