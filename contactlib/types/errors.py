"""The exception that bad input raises."""


class ContactlibError(Exception):
    """Something that the user can put right. The message is one line: the file, the place and the cause."""


class UnavailableError(ContactlibError):
    """Data that the package does not hold, and that is neither on this machine nor within reach."""
