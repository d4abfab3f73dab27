"""Formats that need an IRI get one for any id, and give the id back."""

import re
import string
from urllib.parse import quote, unquote

IRI_START = "^(https?://|urn:)"
MINTED = re.compile(r"urn:lacuna:[^:]+:(.+)")
USABLE = re.compile(r"(https?://|urn:)([^\x00-\x20\x7f-\x9f<>\"{}|^`\\%\[\]]|%[0-9A-Fa-f]{2})+")


def namespace_of(graph_name: str) -> str:
    return f"urn:lacuna:{quote(graph_name, safe='')}:"


def iri_of(id_: str, graph_name: str, as_it_is: bool = True) -> str:
    is_usable = as_it_is and USABLE.fullmatch(id_) and id_.count("#") < 2
    return id_ if is_usable else namespace_of(graph_name) + quote(id_, safe="")


def id_of(iri: str) -> str:
    return unquote(minted[1]) if (minted := MINTED.fullmatch(iri)) else iri


def uri_of(iri: str) -> str:
    """SSSOM's identifiers are ASCII."""
    return quote(iri, safe=string.punctuation)
