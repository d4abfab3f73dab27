"""The graph: reading, splitting, searching and walking it."""
