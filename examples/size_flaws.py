"""python examples/size_flaws.py FILM MM_PER_PX: find the flaws in a radiograph, and size each."""

import sys
from pathlib import Path

from weld_bringup.api import Detecting, detector, measure

film = Path(sys.argv[1])
found = detector(Detecting(model="radiograph"))(film)
for label, sizes in zip(found.labels, measure(film, found.boxes.tolist(), float(sys.argv[2])), strict=True):
    print(label, sizes["length_mm"], "mm")
