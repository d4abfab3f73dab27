"""One file an aligner. The five from papers share `embedded`, and differ in how `train/` fits their vectors."""
