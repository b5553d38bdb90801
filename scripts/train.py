"""`reid train`, from a checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    checkout = Path(__file__).resolve().parents[1]
    sys.path[:0] = [str(checkout), str(checkout / "common")]
    from reidkit.cli.main import main

    sys.exit(main(["train", *sys.argv[1:]]))
