"""`weld simulate`."""

import argparse
import math
import time

from weld_bringup.commands.options import chosen
from weld_core.settings import Simulation
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import draw_scenario


def run(arguments: argparse.Namespace) -> int:
    settings = chosen(Simulation, arguments)
    lap = SimulatedLap(draw_scenario(settings))
    if settings.clock == "now":
        lap.start_ns = math.ceil(time.time()) * 10**9  # Records keep whole seconds.
    lap.save(arguments.out, settings.storage, settings.images)
    kinds = ", ".join(flaw.kind for flaw in lap.scenario.joint.flaws) or "no flaws"
    print(f"Rendered a Ø {lap.scenario.joint.diameter_mm:g} mm joint with {kinds}\n  {arguments.out / 'bag'}")
    return 0
