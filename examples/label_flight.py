"""python examples/label_flight.py BAG DATA_SET: print the pipes of each scan, and label the camera's images."""

import sys
from pathlib import Path

from weld_bringup.api import DataSet, pipes_in

bag = Path(sys.argv[1])
for sighting in pipes_in(bag):
    print(sighting.stamp_ns, [f"radius {pipe.radius:.2f} m" for pipe in sighting.pipes])

data_set = DataSet(Path(sys.argv[2]))
print(data_set.add(bag)["labelled"], "frames labelled")
data_set.export()
