"""`python -m uhddip`, which is how `accelerate launch -m uhddip` starts it."""

from .cli.main import main

raise SystemExit(main())
