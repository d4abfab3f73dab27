"""Phrases that messages and pages share."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def did_you_mean(suggestions: Sequence[str]) -> str:
    """A sentence to append to a message, or nothing."""
    return f" Did you mean {' or '.join(suggestions)}?" if suggestions else ""
