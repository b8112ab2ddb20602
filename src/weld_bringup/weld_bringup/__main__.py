import sys

from weld_bringup.cli import main

sys.exit(main())
