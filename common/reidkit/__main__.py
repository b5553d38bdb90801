import sys

from reidkit.cli.main import main

sys.exit(main())
