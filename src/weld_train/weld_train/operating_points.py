"""Where each lap voter's raw logits meet the shipped thresholds. They were chosen on real photos and skins.

One confident voter sends a lap to review, and two that see reject it. So the best voter, `dense`, is confident soon
after it sees, and the others see only what is plain: a faint mark is reviewed, and rejects nothing.
"""

import json

from weld_core.kinds import POINT_CLASSES
from weld_core.settings import Voting
from weld_detectors.scores import calibration_through

Points = dict[str, tuple[float, float]]

#: The logits at which it sees a label on a lap, and at which it is confident of it.
_ON_LAPS: dict[str, Points] = {
    "dense": {
        "crack": (1.2, 1.62),
        "porosity": (1.2, 1.8),
        "spatter": (0.5, 2.5),
        "inclusion": (0, 1.2),
        "arc_strike": (-3.2, -2.6),
    },
    "dense-contour": {
        "crack": (2.7, 6),
        "porosity": (3.8, 8),
        "spatter": (1, 3),
        "inclusion": (2, 5),
        "arc_strike": (0, 3),
    },
    "surface": {
        "crack": (1.7, 4.5),
        "porosity": (3.0, 4.5),
        "spatter": (0, 2),
        "inclusion": (1, 2.5),
        "other": (0.5, 2.5),
    },
}
_ON_CLOUDS: dict[str, Points] = {"surface": dict.fromkeys(POINT_CLASSES[1:], (-0.5, 0.7))}
#: The logits at which it reaches --photo-crack and --photo-seen in a photo.
_ON_PHOTOS: dict[str, Points] = {
    "dense": {"crack": (3.1, 5.4), "porosity": (3, 4.5)},
    "dense-contour": {"crack": (4, 5), "porosity": (3, 4.5)},
}


def calibrations(network: str) -> dict[str, str]:
    """As a model's metadata holds them."""
    shipped = Voting()
    tables = {
        "calibration": (_ON_LAPS[network], (shipped.seen, shipped.confident)),
        "photo_calibration": (_ON_PHOTOS.get(network), (shipped.photo_crack, shipped.photo_seen)),
        "cloud_calibration": (_ON_CLOUDS.get(network), (shipped.seen, shipped.confident)),
    }
    return {
        key: json.dumps({label: calibration_through(logits, scores) for label, logits in points.items()})
        for key, (points, scores) in tables.items()
        if points
    }
