"""Rectified trolley pairs with their true depth, for the stereo benchmark."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from weld_core.samples import Camera, Frame
from weld_core.settings import Simulation, Topics
from weld_io.bags.reader import Bag
from weld_io.laps.lap_topics import LapTopics
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import draw_scenario
from weld_stereo.rectification import Rectifier

#: The matcher's settings are chosen on the first seeds. The second are for reporting, and choose nothing.
SEEDS = {"tuning": range(41000, 41024), "unseen": range(42000, 42030)}
#: The weld band is the cap and this much beyond each toe, where the pipe faces the cameras within this angle.
BEYOND_TOE_MM, STEEPEST = 4.0, np.radians(45)
#: No matcher is scored this near a picture's edge, which StereoBM's largest block cannot reach.
MARGIN_PX = 16


@dataclass
class Pair:
    left: np.ndarray
    right: np.ndarray
    depth_mm: np.ndarray
    #: Depth × disparity.
    product: float
    #: The pixels that are scored: the weld band, and all of the pipe that both cameras see.
    band: np.ndarray
    pipe: np.ndarray


def _pair(rectifier, images, raw_depth_mm):
    """With all that both cameras see as its band."""
    greys = [rectifier.rectify(i, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) for i, image in enumerate(images)]
    rays = rectifier.points(np.ones(greys[0].shape, np.float32))
    depth = rectifier.rectify(0, raw_depth_mm) / ((rays / rays[..., 2:]) @ rectifier.turns[0][:, 2])
    product = rectifier.focal * rectifier.baseline_m * 1000
    shared = np.zeros(depth.shape, bool)
    shared[MARGIN_PX:-MARGIN_PX, :-MARGIN_PX] = True
    shared &= np.arange(depth.shape[1]) - product / depth > MARGIN_PX
    return Pair(*greys, depth, product, shared, shared)


def rendered_pair(seed, work):
    """It is rendered once, and kept in the folder `work`."""
    file = work / f"pair{seed}.npz"
    if not file.exists():
        work.mkdir(parents=True, exist_ok=True)
        np.savez(file, **vars(_render(seed)))
    return Pair(**np.load(file))


def _render(seed):
    """The seed draws the steel, the cap, the stand-off, the baseline, the light and the noise.

    Every second pair shows a flaw.
    """
    case = draw_scenario(Simulation(seed=seed, steel="any" if seed % 3 else "plain"))
    start_deg = case.joint.flaws[0].angle_deg
    case = replace(
        case,
        joint=case.joint.with_flaws(*case.joint.flaws[: seed % 2]),
        drive=replace(case.drive, start_deg=start_deg),
    )
    lap = SimulatedLap(case)
    base, rectifier = lap.motion.base(0), Rectifier.as_calibrated(*lap.pair.cameras.values())
    images = [lap.picture(side, 0, jpeg=True) for side in lap.pair.cameras]
    pair = _pair(rectifier, images, lap.pair.shoot("left", base)[1])
    eye = base @ lap.pair.mounts["left"]
    sight = rectifier.points(pair.product / pair.depth_mm) * 1000 @ rectifier.turns[0] @ eye[:3, :3].T
    x, y, z = np.moveaxis(sight + eye[:3, 3], -1, 0)
    facing = -(sight[..., 0] * x + sight[..., 2] * z) / np.hypot(x, z) / np.hypot(sight[..., 0], sight[..., 2])
    pipe = pair.pipe & (facing > np.cos(STEEPEST))
    return replace(pair, pipe=pipe, band=pipe & (np.abs(y) < case.joint.cap_width_mm / 2 + BEYOND_TOE_MM))


def independent_pair(folder):
    """The one pair of `recordings/trolley` that has a true depth."""
    truth = np.load(folder / "left_depth.npz")
    samples = list(LapTopics(Bag([folder / "bag"]), Topics()).samples())
    rectifier = Rectifier.as_calibrated(*(each for each in samples if isinstance(each, Camera)))
    images = [each.decode() for each in samples if isinstance(each, Frame) and each.stamp_ns == truth["stamp_ns"]]
    pair = _pair(rectifier, images, truth["depth_mm"])
    columns = np.arange(pair.left.shape[1])
    return replace(pair, band=pair.pipe & (columns >= 335) & (columns < 435))
