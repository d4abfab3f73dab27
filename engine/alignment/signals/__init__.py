"""The kinds of evidence that two entities are the same. Each describes an array of candidates."""
