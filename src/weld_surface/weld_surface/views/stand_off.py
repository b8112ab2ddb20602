"""Hidden travel along the baseline, which leaves the pictures' rows in line and only makes the pipe seem to move."""

from dataclasses import replace

import numpy as np

from weld_core.samples import Angle
from weld_stereo.epipolar import Matches
from weld_surface.views.cylinder import Cylinder
from weld_surface.views.travel import Travel

#: Rocking and an oval pipe change the stand-off by less than this share, so a greater change is travel.
ROCKING = 0.012
#: A lesser change is travel if the rows show a turn too, and both are over this, in radians: three times their noise.
_PLAIN_TURN = 0.0018
#: The trolley is under way once it has gone this far, in metres. By then, a delay would have shown.
_UNDER_WAY = 0.05


class StandOff:
    """A trolley holds its cameras at one range from the pipe: that of its first pair, which it takes at rest."""

    def __init__(self, rays: Matches, angle: Angle | None) -> None:
        self._first_rays, self._first_angle = rays, angle
        self._pipe: Cylinder | None = None
        self._first_turn = 0.0
        self._out_of_step = False

    def hidden_turn(self, rays: Matches, travel: Travel, angle: Angle | None) -> float:
        """The turn between the exposures that keeps that range; 0 if the cameras are in step."""
        if self._pipe is None:
            self._pipe, self._first_turn = travel.pipe, travel.turn_by_range(self._first_rays)
        if self._pipe is None or (self._under_way(angle, travel) and not self._out_of_step):
            return 0.0
        turn = replace(travel, pipe=self._pipe).turn_by_range(rays) - self._first_turn
        self._out_of_step = self._out_of_step or self._is_travel(turn, rays, travel)
        return turn if self._out_of_step else 0.0

    def _is_travel(self, turn: float, rays: Matches, travel: Travel) -> bool:
        if abs(turn) * travel.radius > ROCKING * np.linalg.norm(travel.static[:3, 3]):
            return True
        if abs(turn) < _PLAIN_TURN:
            return False
        return bool(np.sign(turn) * (travel.turn_by_rows(rays) - travel.turn_by_rows(self._first_rays)) > _PLAIN_TURN)

    def _under_way(self, angle: Angle | None, travel: Travel) -> bool:
        first = self._first_angle
        return bool(angle and first and abs(angle.angle - first.angle) * travel.radius > _UNDER_WAY)
