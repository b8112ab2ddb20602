"""Unrolling a rectified pair onto the pipe."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import fill_gaps
from weld_stereo.rectification import Rectifier, resample
from weld_surface.view import CELL_MM, STATION
from weld_surface.views.cylinder import Cylinder
from weld_surface.views.projection import heights_from, project
from weld_surface.views.refinement import refine

#: Added to every grey level, so that ratios stay calm in the dark.
_BLACK = 4


@dataclass(frozen=True)
class Unrolled:
    colour: np.ndarray
    #: The grey images, laid on the surface.
    laid: list[np.ndarray]
    height: np.ndarray
    known: np.ndarray
    raw_height: np.ndarray
    weight: np.ndarray
    #: The longer side of one pixel's footprint, per square of STATION cells.
    pixel_mm: np.ndarray


class Grid:
    """Cells on a cylinder, at `angles` round it and `axial` along it, as a rectified pair sees them."""

    def __init__(self, rectifier: Rectifier, mount: np.ndarray, pipe: Cylinder, angles: np.ndarray, axial: np.ndarray):
        """`mount` takes points from the ideal left camera to base_link."""
        self._angles, self._axial, self._radius = angles, axial.astype(np.float32), pipe.radius
        self._rectifier = rectifier
        in_pipe = np.linalg.inv(pipe.pose) @ mount
        baseline, focal = rectifier.baseline_m * 1000, rectifier.focal
        self._cameras, self._eyes = [], []
        for shift, (cx, cy) in zip((0, baseline), rectifier.centres, strict=True):
            lens = np.array([[focal, 0, cx, -focal * shift], [0, focal, cy, 0], [0, 0, 1, 0]])
            self._cameras.append(lens @ np.linalg.inv(in_pipe))
            self._eyes.append(in_pipe @ [shift, 0, 0, 1])
        cx, cy = rectifier.centres[0]
        lift = [[1, 0, 0, -cx], [0, 1, 0, -cy], [0, 0, 0, focal], [0, 0, 1 / baseline, rectifier.offset / baseline]]
        self._back = in_pipe @ lift

    def coarse_heights(self, disparity: np.ndarray) -> np.ndarray:
        """Heights on every second row and column."""
        angles, axial = (values.reshape(-1, 2).mean(1) for values in (self._angles, self._axial))
        return heights_from(disparity, self._back, angles, axial, self._radius, self._cameras[0])

    def lay(self, colour: np.ndarray, disparity: np.ndarray) -> Unrolled:
        """A depth camera's heights are taken as they are."""
        height = heights_from(disparity, self._back, self._angles, self._axial, self._radius, self._cameras[0])
        known, height = np.isfinite(height), fill_gaps(height)
        colour = self._laid(colour, height)
        grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY).astype(np.float32)
        return Unrolled(colour, [grey], height, known, height, known * np.float32(100), self._pixel_sizes())

    def _laid(self, colour: np.ndarray, height: np.ndarray) -> np.ndarray:
        return resample(colour, *project(self._angles, self._axial, self._radius, height, self._cameras[0]))

    def lay_finely(self, colour: np.ndarray, height: np.ndarray) -> np.ndarray:
        """The image on cells of half the side."""
        maps = project(self._angles, self._axial, self._radius, height, self._cameras[0])
        return resample(colour, *(cv2.resize(each, None, fx=2, fy=2) for each in maps))

    def unroll(self, colour: np.ndarray, greys: list[np.ndarray], coarse: np.ndarray) -> Unrolled:
        """Both images are laid on the surface; where they disagree, the surface is moved until they agree."""
        size = self._axial.size, self._angles.size
        known = cv2.resize(np.isfinite(coarse).astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
        height = cv2.resize(fill_gaps(coarse), size)
        along, across = (cv2.resize(each, size) for each in self._parallax())
        sources = [grey + np.float32(_BLACK) for grey in greys]
        fit = refine(lambda each: self._both_laid(sources, each), height, known, (along, across))
        return Unrolled(
            self._laid(colour, fit.height), fit.laid, fit.height, known, fit.raw_height, fit.weight, self._pixel_sizes()
        )

    def _both_laid(self, greys: list[np.ndarray], height: np.ndarray) -> list[np.ndarray]:
        maps = [project(self._angles, self._axial, self._radius, height, camera) for camera in self._cameras]
        return [
            cv2.remap(grey, *xy, cv2.INTER_LINEAR, borderValue=_BLACK) for grey, xy in zip(greys, maps, strict=True)
        ]

    def _sight(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each square of STATION cells to a camera: along the lap, along the pipe and outwards."""
        angles, axial = self._angles[STATION // 2 :: STATION, None], self._axial[STATION // 2 :: STATION]
        x, y, z, _ = self._eyes[index]
        return (
            x * np.cos(angles) - z * np.sin(angles),
            y - axial,
            x * np.sin(angles) + z * np.cos(angles) - self._radius,
        )

    def _parallax(self) -> list[np.ndarray]:
        """How far the two laid images slide apart per millimetre of height, in cells, ÷ 4 for the Sobel of a sum."""
        left, right = self._sight(0), self._sight(1)
        shape = np.broadcast_shapes(left[0].shape, left[1].shape)
        slides = [(right[axis] / right[2] - left[axis] / left[2]) / CELL_MM / 4 for axis in (0, 1)]
        return [np.broadcast_to(slide, shape).astype(np.float32) for slide in slides]

    def _pixel_sizes(self) -> np.ndarray:
        out = self._sight(0)[2]
        focal = min(self._rectifier.focal, self._rectifier.cameras[0].k[0, 0])
        angles, axial = self._angles[STATION // 2 :: STATION, None], self._axial[STATION // 2 :: STATION]
        a, b, c, d = self._cameras[0][2]
        depth = self._radius * (a * np.sin(angles) + c * np.cos(angles)) + b * axial + d
        return depth**2 / np.maximum(out, 1e-3) / focal
