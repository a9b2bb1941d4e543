"""The resident memory of this process."""

import re
from pathlib import Path


def peak_bytes() -> int:
    # getrusage will not do: its peak survives exec, so it starts at the size of the parent.
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(kibibytes)
