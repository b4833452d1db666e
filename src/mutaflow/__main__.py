"""`python -m mutaflow`."""

import sys

from mutaflow.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
