"""What the command line says on standard error."""

import sys


def report(message: object) -> None:
    """One line on standard error."""
    print("contactlib:", " ".join(str(message).splitlines()), file=sys.stderr)
