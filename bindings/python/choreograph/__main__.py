"""The `choreograph` command."""

import signal
import sys
from pathlib import Path

from . import _native


def main() -> None:
    # Python's own handler only raises a flag, which the command would never look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(0 if _native.run_command(Path(_native.__file__), ["choreograph", *sys.argv[1:]]) else 1)


if __name__ == "__main__":
    main()
