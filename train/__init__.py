"""One script a method, each with its `Config`, `PRESETS` and `fit`, and the helpers they share."""
