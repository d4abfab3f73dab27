"""Mapping files: plain tables, SSSOM, OAEI Alignment RDF and owl:sameAs."""
