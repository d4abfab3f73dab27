"""What a whole graph lacks, what in it looks wrong, and what people say to that."""
