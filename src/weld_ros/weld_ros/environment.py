"""What a node's process and whatever starts it agree on. This needs no ROS."""

import os

from weld_core.errors import InputError

#: A node ends with this status if it refuses its settings, so that starting it again is of no use. It is EX_CONFIG.
REFUSED_STATUS = 78
DISCOVERY_RANGES = ("localhost", "subnet")


def discovery_environment(chosen: str = "") -> dict[str, str]:
    """The variables that say how far nodes announce themselves: as `chosen`, or as WELD_DISCOVERY says, or locally.

    ROS's own variable cannot tell what the user wants, since sourcing ROS sets it to SUBNET.
    """
    chosen = (chosen or os.environ.get("WELD_DISCOVERY") or "localhost").lower()
    if chosen not in DISCOVERY_RANGES:
        raise InputError(f"discovery must be {' or '.join(DISCOVERY_RANGES)}, not {chosen!r}")
    return {"WELD_DISCOVERY": chosen, "ROS_AUTOMATIC_DISCOVERY_RANGE": chosen.upper()}
