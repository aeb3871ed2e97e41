"""Failures that a person can act on. The CLI prints their text, and the API sends it as `detail`."""


class ChronicleError(Exception):
    """Something could not be done, for the reason in the message."""


class InvalidError(ChronicleError):
    """The request or the setting makes no sense."""


class NotFoundError(ChronicleError):
    """No such session, project, source or folder."""


class ConflictError(ChronicleError):
    """The request is sound, but the present state forbids it."""


class LogError(ChronicleError):
    """A whole log can't be read. It costs that log only."""
