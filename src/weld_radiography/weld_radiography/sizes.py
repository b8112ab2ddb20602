"""The sizes of internal flaws as grading needs them: with uncertainties, in millimetres, and pores in clusters."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from weld_core.findings import Finding
from weld_detectors.sizing import Region
from weld_radiography.band import Band

_FEWEST_IN_CLUSTER = 4
#: Pores belong together if the gap between them is under this many of their mean diameter.
_GAP = 1.5
_WIDTH_DOUBT = 0.15


def sizes_of(region: Region | None, pixels: float, share: float = 0.15) -> tuple[dict[str, float], dict[str, float]]:
    """Sizes and uncertainties. An edge is doubtful by some `pixels`, and by a `share` of the flaw's width."""
    if region is None:
        return {}, {}
    across = pixels + share * region.width
    along = max(across, share / 3 * region.length)
    sizes = {"length_px": region.length, "width_px": region.width, "area_px": region.area}
    return sizes, {"length_px": along, "width_px": across, "area_px": region.area * min(2 * across / region.width, 1)}


def in_millimetres(finding: Finding, scale: float | None, band: Band | None) -> Finding:
    """With the weld's width and the stretch of it that the flaw takes, if the scale is known."""
    if scale is None:
        return finding
    powers = {"area_px": 2, "volume_px": 3}
    sizes, doubts = (
        values | {name.replace("_px", "_mm"): value * scale ** powers.get(name, 1) for name, value in values.items()}
        for values in (finding.sizes, finding.uncertainties)
    )
    if band is None or "length_mm" not in sizes:
        return replace(finding, sizes=sizes, uncertainties=doubts)
    corners = band.coordinates(finding.box[[0, 1, 2, 1, 0, 3, 2, 3]].reshape(4, 2))[:, 0] * scale
    middle, half = float(corners.mean()), float(min(np.ptp(corners), sizes["length_mm"])) / 2
    return replace(
        finding,
        sizes=sizes | {"cap_width_mm": band.width * scale},
        uncertainties=doubts | {"cap_width_mm": _WIDTH_DOUBT * band.width * scale},
        extent=(middle - half, middle + half),
    )


def clusters_of(findings: Sequence[Finding]) -> list[Finding]:
    """A cluster's length is the diameter of the circle round its pores, and its width is its largest pore.

    It is confirmed if its confirmed pores alone would make a cluster nearly as large.
    """
    pores = [each for each in findings if each.kind == "porosity" and each.sizes]
    clusters = []
    for group in _groups(pores):
        sure = max(map(_diameter, _groups([each for each in group if each.confirmed])), default=0)
        boxes, largest = np.array([each.box for each in group]), max(group, key=lambda each: each.sizes["length_px"])
        votes = {voter: max(each.votes.get(voter, 0) for each in group) for pore in group for voter in pore.votes}
        doubt = largest.uncertainties["length_px"]
        clusters.append(
            Finding(
                "cluster",
                votes,
                sure > 0.8 * _diameter(group),
                np.r_[boxes[:, :2].min(0), boxes[:, 2:].max(0)],
                {"length_px": _diameter(group), "width_px": largest.sizes["length_px"]},
                {"length_px": doubt + (_diameter(group) - sure if sure else 0), "width_px": doubt},
            )
        )
    return clusters


def _discs(pores: Sequence[Finding]) -> tuple[np.ndarray, np.ndarray]:
    middles = np.array([(each.box[:2] + each.box[2:]) / 2 for each in pores]).reshape(-1, 2)
    return middles, np.array([np.sqrt(each.sizes["area_px"] / np.pi) for each in pores])


def _groups(pores: Sequence[Finding]) -> list[list[Finding]]:
    middles, radii = _discs(pores)
    near = np.linalg.norm(middles[:, None] - middles, axis=-1) <= (1 + _GAP) * (radii[:, None] + radii)
    roots = np.arange(len(pores))
    while (roots != (lowest := np.where(near, roots, len(pores)).min(1, initial=len(pores)))).any():
        roots = lowest[lowest]
    large = np.flatnonzero(np.bincount(roots) >= _FEWEST_IN_CLUSTER)
    return [[pores[index] for index in np.flatnonzero(roots == root).tolist()] for root in large]


def _diameter(pores: Sequence[Finding]) -> float:
    middles, radii = _discs(pores)
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rims = middles[:, None] + radii[:, None, None] * np.c_[np.cos(turns), np.sin(turns)]
    return 2 * cv2.minEnclosingCircle(rims.reshape(-1, 2).astype(np.float32))[1]
