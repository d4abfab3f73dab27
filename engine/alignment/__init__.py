"""Which entities of two graphs are the same: aligners, their evaluation, the review queue and mapping files."""
