"""From a keyframe to a view: stereo, the cylinder, and the unrolled surface."""

from dataclasses import replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from weld_core.errors import InputError
from weld_core.filters import shrink
from weld_core.samples import Camera
from weld_stereo.matching import match
from weld_stereo.rectification import Rectifier
from weld_surface.view import View
from weld_surface.views.clarity import finest_crack
from weld_surface.views.cylinder import Cylinder
from weld_surface.views.depth_camera import DepthCamera
from weld_surface.views.framing import Framer
from weld_surface.views.pair_pose import PairPose, UnusableError
from weld_surface.views.pairing import Keyframe
from weld_surface.views.projection import heights_from

#: Pixels of this size or less hold detail that a view's cells would lose.
_FINE_PIXEL_MM = 0.15
#: Colour and depth must be taken within this time of each other.
_DEPTH_LAG_NS = 20_000_000


class Surveyor:
    def __init__(self, left: Camera, right: Camera, mount: np.ndarray, right_mount: np.ndarray | None = None) -> None:
        """Mounts are poses in base_link, in metres. The right one is needed only if it is a depth camera."""
        if not mount[2, 2] < 0:
            raise InputError(
                f"/tf_static has {left.frame_id!r} look away from the pipe: it must be the camera's optical frame, "
                "whose z is the line of sight, and base_link's z must point away from the pipe"
            )
        # Freeing one large block makes glibc keep freed memory, not fault it in anew for every map of every view.
        np.empty(30 << 20, np.uint8)
        # A view's matrices are small. BLAS's threads would spin after each, and take a core from the voters.
        threadpool_limits(1, "blas")
        self._rig = left, right, mount, right_mount
        #: Why the latest frame that could not be decoded could not.
        self.unreadable: InputError | None = None
        self._poses: PairPose | None = None
        self._depth: DepthCamera | None = None
        self._mount = np.c_[mount[:, :3], mount[:, 3] * [1000, 1000, 1000, 1]]
        self._pipe: Cylinder | None = None
        self._framer = Framer()
        #: By each view's stamp, how far the steel moved between its two exposures, beyond what their stamps say.
        self.hidden_travel_mm: dict[int, float] = {}

    @property
    def drift_deg(self) -> float:
        return self._poses.drift_deg if self._poses else 0.0

    @property
    def harmless_travel_mm(self) -> float:
        return self._poses.harmless_travel_mm if self._poses else np.inf

    @property
    def depth_step_mm(self) -> float:
        return self._depth.step_mm if self._depth else 0.0

    def _rectified(self, keyframe: Keyframe) -> tuple[Rectifier, np.ndarray, list[np.ndarray], np.ndarray]:
        """The rectifier, the left image, the grey images if they are a stereo pair, and the disparity."""
        try:
            left, right = keyframe.left.decode(), keyframe.right.decode()
        except InputError as error:
            self.unreadable = error
            raise UnusableError("a frame could not be decoded") from None
        if left.dtype == np.float32:
            raise InputError("the left images are encoded as depth (16UC1 or 32FC1); grey ones must be mono8 or mono16")
        if right.dtype == np.float32:
            if abs(keyframe.left.stamp_ns - keyframe.right.stamp_ns) > _DEPTH_LAG_NS:
                raise UnusableError("colour and depth were not taken together")
            self._rig[0].check_size(left)
            self._depth = self._depth or DepthCamera(*self._rig)
            return self._depth.rectifier, self._depth.rectifier.rectify(0, left), [], self._depth.disparity(right)
        self._poses = self._poses or PairPose(*self._rig[:3])
        right = cv2.cvtColor(right, cv2.COLOR_BGR2GRAY)
        rectifier = self._poses.rectifier(keyframe, (left, right), self._pipe)
        colour = rectifier.rectify(0, left)
        greys = [cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), rectifier.rectify(1, right)]
        ahead = rectifier.turns[0] @ self._mount[0, :3]
        return rectifier, colour, greys, match(greys[0], greys[1], float(np.arctan2(ahead[0], ahead[1])))

    def survey(self, keyframe: Keyframe) -> View:
        """Raises `UnusableError` if the pair cannot be measured."""
        rectifier, colour, greys, disparity = self._rectified(keyframe)
        np.putmask(disparity, rectifier.outside, np.nan)
        mount = self._mount.copy()
        mount[:3, :3] = mount[:3, :3] @ rectifier.turns[0].T
        framing = self._framer.frame(rectifier, mount, disparity)
        if framing is None:
            raise UnusableError("no pipe shows in the pictures")
        self._pipe, grid, weld = framing.pipe, framing.grid, framing.weld
        if self._poses and self._poses.rough:
            return self.survey(keyframe)
        hidden_turn = self._poses.hidden_turn if self._poses else 0.0
        self.hidden_travel_mm[keyframe.left.stamp_ns] = hidden_turn * framing.pipe.radius
        flat = grid.lay(colour, disparity) if self._depth else grid.unroll(colour, greys, framing.coarse)
        angle = keyframe.angle and replace(keyframe.angle, angle=keyframe.angle.angle + framing.turned)
        height = np.where(flat.known, flat.height, np.float32(np.nan))
        clarity = finest_crack(flat, weld)
        if self._depth:  # An undercut needs three depth pixels across it: each may be twice a crack's width, no more.
            clarity = np.maximum(clarity, flat.pixel_mm * self._depth.coarser / 2, dtype=np.float32)
        maps = flat.colour, height, flat.raw_height, flat.weight, clarity
        view = View(
            keyframe.left.stamp_ns, angle, framing.pipe.radius, framing.middle, *maps, weld, steel=framing.steel
        )
        if np.median(flat.pixel_mm) > _FINE_PIXEL_MM:
            return view
        fine = grid.lay_finely(colour, flat.height)
        detail = fine[:, 2 * view.band.start : 2 * view.band.stop].copy()
        return replace(view, colour=shrink(fine, 2, 2), detail=detail)


def warm_up() -> None:
    """Have Numba load or compile its loops now, so that a live lap's first frames need not wait for it."""
    grey = cv2.blur(np.random.default_rng(0).integers(0, 255, (128, 256), np.uint8), (3, 3))
    disparity = match(grey, np.roll(grey, -4, axis=1), heading=0.0)
    cells = np.zeros(2), np.zeros(2, np.float32), 1.0
    heights_from(disparity, np.eye(4), *cells, np.ones((3, 4)))
