"""`python -m navmesh` is the `navmesh` command."""

import sys

from navmesh.cli import main

if __name__ == "__main__":
    sys.exit(main())
