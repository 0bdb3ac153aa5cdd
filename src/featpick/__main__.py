"""``python -m featpick`` is the ``featpick`` command."""

from featpick.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
