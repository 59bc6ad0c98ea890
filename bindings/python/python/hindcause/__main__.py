"""The `hindcause` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's handler only sets a flag, which nothing would read before the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["hindcause", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
