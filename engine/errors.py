"""The one kind of error that is shown to people."""

from collections.abc import Collection


class LacunaError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


def explained(error: LacunaError | OSError | MemoryError) -> str:
    """For a person, also where the computer has refused something."""
    if isinstance(error, MemoryError):
        return "The memory has run out. Close other programs, or work with a smaller graph or preset."
    if isinstance(error, OSError):
        place, cause = error.filename or "the disk", error.strerror or error
        return f"Cannot use {place}: {cause}. Check its rights and the free space."
    return str(error)


def one_of(choices: Collection[str], chosen: str, noun: str) -> str:
    if chosen not in choices:
        raise LacunaError(f"There is no {noun} “{chosen}”. Choose from {', '.join(choices)}.")
    return chosen
