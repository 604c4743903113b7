"""The errors that callers can expect."""


class SpeakeasyError(Exception):
    """The job could not finish. The command line prints the message and exits with 1."""


class InputError(SpeakeasyError):
    """Bad usage or input. The command line prints the message and exits with 2."""
