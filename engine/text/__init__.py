"""What entities say about themselves, as words and as vectors."""
