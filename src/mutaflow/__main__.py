"""`python -m mutaflow`."""

import sys

from mutaflow.cli import main

if __name__ == "__main__":
    sys.exit(main())
