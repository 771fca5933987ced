"""The one exception that bad input raises."""


class ContactlibError(Exception):
    """Something that the user can put right. The message is one line: the file, the place and the cause."""
