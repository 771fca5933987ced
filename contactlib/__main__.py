"""``python -m contactlib``, which is also how ``torchrun`` starts it."""

from contactlib.cli.main import main

raise SystemExit(main())
