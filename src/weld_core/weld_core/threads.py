"""How many threads to use."""

import os


def cores() -> int:
    """The cores that this process may run on, or WELD_THREADS if that is fewer."""
    allowed = len(os.sched_getaffinity(0))
    return min(allowed, int(os.environ.get("WELD_THREADS", allowed)))
