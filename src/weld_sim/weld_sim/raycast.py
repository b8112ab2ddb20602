"""The renderer's inner loop: one ray a pixel, against a pipe with a height map."""

import math

import numpy as np
from numba import prange

from weld_core.compiled import compiled
from weld_sim.fittings import COSINE, CROTCH, HIGHEST, OFFSET, OUTLINE_REACH_MM, OUTLINE_STEP_MM, SINE, SWELL

#: A ray that seeks a fitting takes at most so many steps, each no longer than this.
_MOST_STEPS, _LONGEST_STEP_MM = 60, 6.0
#: A branch's crotch fades round the pipe as the cosine of half the angle, to twice this power.
_CROTCH_POWER = 8

Vector = tuple[float, float, float]


@compiled(inline="always", fastmath=True)
def _corners(row: float, column: float, rows: int, columns: int) -> tuple[int, int, int, int, float, float]:
    r, c = math.floor(row), math.floor(column)
    r0, c0 = int(r) % rows, int(c) % columns
    return r0, r0 + 1 if r0 + 1 < rows else 0, c0, c0 + 1 if c0 + 1 < columns else 0, row - r, column - c


@compiled(inline="always", fastmath=True)
def _read(layers: np.ndarray, at: tuple[int, int, int, int, float, float], layer: int) -> float:
    r0, r1, c0, c1, down, across = at
    top = layers[r0, c0, layer] + across * (layers[r0, c1, layer] - layers[r0, c0, layer])
    return top + down * (layers[r1, c0, layer] + across * (layers[r1, c1, layer] - layers[r1, c0, layer]) - top)


@compiled(inline="always", fastmath=True)
def _outline_row(outline: np.ndarray, y: float) -> tuple[int, float]:
    place = min(max((y + OUTLINE_REACH_MM) / OUTLINE_STEP_MM, 0.0), len(outline) - 1.001)
    return int(place), place - int(place)


@compiled(inline="always", fastmath=True)
def _radius_at(outline: np.ndarray, radius: float, y: float, sine: float, cosine: float) -> float:
    """How far a fitting's surface lies from the pipe's axis."""
    row, share = _outline_row(outline, y)
    swollen = radius + outline[row, SWELL] + share * (outline[row + 1, SWELL] - outline[row, SWELL])
    offset = outline[row, OFFSET] + share * (outline[row + 1, OFFSET] - outline[row, OFFSET])
    crotch = outline[row, CROTCH] + share * (outline[row + 1, CROTCH] - outline[row, CROTCH])
    towards = sine * outline[row, SINE] + cosine * outline[row, COSINE]
    if offset == crotch == 0:
        return swollen
    circle = offset * towards + math.sqrt(swollen * swollen - offset * offset * (1 - towards * towards))
    return circle + crotch * ((1 + towards) / 2) ** _CROTCH_POWER if crotch else circle


@compiled(inline="always", fastmath=True)
def _to_cylinder(origin: Vector, ray: Vector, radius: float) -> float:
    """How far along a ray it meets a cylinder about the y axis; negative if it misses or only grazes it."""
    a, b = ray[0] * ray[0] + ray[2] * ray[2], origin[0] * ray[0] + origin[2] * ray[2]
    root = b * b - a * (origin[0] * origin[0] + origin[2] * origin[2] - radius * radius)
    return (-b - math.sqrt(root)) / a if root >= 0.01 * a * radius * radius else -1.0


@compiled(inline="always", fastmath=True)
def _to_fitting(origin: Vector, ray: Vector, radius: float, outline: np.ndarray) -> float:
    """As `_to_cylinder`, for an outline. The ray steps down from above it, and closes in once it is inside."""
    on_pipe = _to_cylinder(origin, ray, radius)
    nearest = -(origin[0] * ray[0] + origin[2] * ray[2]) / (ray[0] * ray[0] + ray[2] * ray[2])
    row = _outline_row(outline, origin[1] + (on_pipe if on_pipe > 0 else nearest) * ray[1])[0]
    if outline[row, SWELL] == outline[row, HIGHEST] == 0:
        return on_pipe
    highest = max(outline[row, HIGHEST], outline[row + 1, HIGHEST])
    t = outside = _to_cylinder(origin, ray, radius + highest + 0.01)
    inside = last_gap = inside_gap = -1.0
    for _ in range(_MOST_STEPS if t > 0 else 0):
        x, z = origin[0] + t * ray[0], origin[2] + t * ray[2]
        distance = math.sqrt(x * x + z * z)
        gap = distance - _radius_at(outline, radius, origin[1] + t * ray[1], x / distance, z / distance)
        if abs(gap) < 0.003 or 0 < inside - outside < 0.01:
            return t
        if gap > 0:
            outside, last_gap = t, gap
        else:
            inside, inside_gap = t, gap
        if inside < 0 and t > nearest:  # It has passed the pipe by.
            break
        if inside < 0:
            t += min(1.2 * gap + 0.05, _LONGEST_STEP_MM)
        else:
            t = outside + (inside - outside) * min(max(last_gap / (last_gap - inside_gap), 0.02), 0.98)
    return inside


@compiled(parallel=True, fastmath=True)
def cast(
    rays: np.ndarray,
    pose: np.ndarray,
    radius: float,
    oval: float,
    outline: np.ndarray,
    covered: tuple[bool, bool],
    band: np.ndarray,
    cell: float,
    steel: np.ndarray,
    lamps: np.ndarray,
    ambient: float,
    shine: float,
    rolling: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Linear BGR radiance, and depth along the optical axis.

    `rays` are x/z and y/z of each pixel, `pose` puts the camera in the pipe's frame and `lamps` are rows of position
    and power. `band` has the layers height, slope round, slope along, B, G, R, cover and gloss. The trolley turns by
    `rolling` while the rows are read out. The band lies on the fittings' `outline`. On a side that is `covered`, what
    lies at the band's edge goes on beyond it.
    """
    image = np.zeros((rays.shape[0], rays.shape[1], 3), np.float32)
    depth = np.full(rays.shape[:2], np.nan, np.float32)
    rows, columns = band.shape[:2]
    tile = steel.shape[0]
    tile_rows = max(round(rows / tile), 1) * tile
    skew = max(tile_rows // tile // 7, 1) * tile  # Shifts each repeat of the tile along the pipe, so none looks alike.
    ox, oy, oz = pose[0, 3], pose[1, 3], pose[2, 3]
    for v in prange(rays.shape[0]):
        for u in range(rays.shape[1]):
            x, y = rays[v, u, 0], rays[v, u, 1]
            dx = pose[0, 0] * x + pose[0, 1] * y + pose[0, 2]
            dy = pose[1, 0] * x + pose[1, 1] * y + pose[1, 2]
            dz = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2]
            t0 = _to_fitting((ox, oy, oz), (dx, dy, dz), radius, outline)
            if t0 < 0:
                continue
            local = math.sqrt((ox + t0 * dx) ** 2 + (oz + t0 * dz) ** 2)
            sine, cosine, axial = (ox + t0 * dx) / local, (oz + t0 * dz) / local, oy + t0 * dy
            lean_s = lean_y = 0.0
            if abs(local - radius) > 1e-4:
                here = _radius_at(outline, radius, axial, sine, cosine)
                lean_y = (_radius_at(outline, radius, axial + 0.05, sine, cosine) - here) / 0.05
                lean_s = (_radius_at(outline, radius, axial, sine + 1e-4 * cosine, cosine - 1e-4 * sine) - here) / 1e-4
                lean_s /= local
            angle0 = math.atan2(sine, cosine) + rolling * (v / rays.shape[0] - 0.5)
            turning = (dx * cosine - dz * sine) / local
            sinking = dx * sine + dz * cosine - lean_y * dy - lean_s * turning * local
            bulge = oval * (cosine * cosine - sine * sine)
            step = height = 0.0
            for _ in range(10):
                lap = (angle0 + turning * step * (1 - height / local)) / (2 * math.pi)
                axial = oy + (t0 + step) * dy
                at = _corners(
                    lap * rows, min(max(axial / cell + (columns - 1) / 2, 0.0), columns - 1.001), rows, columns
                )
                height = _read(band, at, 0) + bulge
                miss = (height - (turning * step) ** 2 * local / 2) / sinking - step
                step += miss
                if not 0.003 <= abs(miss) < radius:  # A grazing ray may diverge.
                    break
            t = t0 + step
            depth[v, u] = t
            slope_s, slope_y = _read(band, at, 1) + lean_s, _read(band, at, 2) + lean_y
            norm = 1 / math.sqrt(1 + slope_s * slope_s + slope_y * slope_y)
            nx, ny, nz = (sine - slope_s * cosine) * norm, -slope_y * norm, (cosine + slope_s * sine) * norm
            back = -1 / math.sqrt(dx * dx + dy * dy + dz * dz)
            diffuse, specular = ambient * (0.5 + 0.5 * norm), 0.0
            for lamp in range(lamps.shape[0]):
                lx, ly, lz = lamps[lamp, 0] - ox - t * dx, lamps[lamp, 1] - axial, lamps[lamp, 2] - oz - t * dz
                near = 1 / math.sqrt(lx * lx + ly * ly + lz * lz)
                lit = max(nx * lx + ny * ly + nz * lz, 0.0) * near * lamps[lamp, 3] * near * near
                hx, hy, hz = lx * near + dx * back, ly * near + dy * back, lz * near + dz * back
                off = 1 - (nx * hx + ny * hy + nz * hz) ** 2 / (hx * hx + hy * hy + hz * hz)
                diffuse += lit
                specular += lit / (1 + off * shine) ** 2
            inside = abs(axial) < (columns - 1) / 2 * cell or covered[int(axial > 0)]
            bare = 1 - _read(band, at, 6) if inside else 1.0
            # On a flange's face, the steel's grain runs outwards.
            unrolled = axial + math.copysign(local - radius, axial) * (abs(lean_y) > 1)
            on_tile = _corners(lap * tile_rows, unrolled / cell + lap * skew, tile, tile)
            light = diffuse + 3 * specular * _read(band, at, 7)
            for channel in range(3):
                paint = _read(band, at, 3 + channel) if inside else 0.0
                image[v, u, channel] = (paint + bare * _read(steel, on_tile, channel)) * light
    return image, depth
