"""The one kind of error that is shown to people."""

from collections.abc import Sequence


class LacunaError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


def did_you_mean(suggestions: Sequence[str]) -> str:
    """A sentence to append to a message, or nothing."""
    return f" Did you mean {' or '.join(suggestions)}?" if suggestions else ""
