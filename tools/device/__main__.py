"""How `./egg` starts `bootstrap` on a Jetson, with the system's Python."""

import sys

from config.faults import Fault, UsageFault

from .bootstrap import main

try:
    main(sys.argv[1:])
except Fault as fault:
    print(fault, file=sys.stderr)
    sys.exit(2 if isinstance(fault, UsageFault) else 1)
except KeyboardInterrupt:
    sys.exit(130)
