"""The `intaglio` command."""

import os
import signal
import sys

from intaglio import _native


def main() -> int:
    # Python's handlers would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = [os.fsencode(sys.executable), b"-m", b"intaglio"]
    return _native.main(program, [os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
