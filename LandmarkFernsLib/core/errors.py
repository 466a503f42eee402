"""The errors that are shown to users as one line."""


class LandmarkFernsError(Exception):
    """A failure whose message names the cause, and the file if there is one."""


class InputError(LandmarkFernsError, ValueError):
    """A file, array or option cannot be used."""


class Cancelled(LandmarkFernsError):
    """The user stopped the work."""
