"""`python -m s2hlib` is `s2h`, for machines where the package is not installed."""

from s2hlib.cli import main

raise SystemExit(main())
