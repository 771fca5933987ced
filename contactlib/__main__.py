"""``python -m contactlib``, which is also how ``torchrun`` starts it."""

from contactlib.doors.cli import main

raise SystemExit(main())
