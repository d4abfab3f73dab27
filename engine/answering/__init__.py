"""Questions in plain words: find the entity, read the rest as a path of relations, and follow it."""
