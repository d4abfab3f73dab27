"""The one kind of error that is shown to people."""


class LacunaError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
