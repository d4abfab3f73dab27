"""One script a method, each with its `Config`, `PRESETS` and `fit`. `run` and `aligning` take one to a checkpoint."""
