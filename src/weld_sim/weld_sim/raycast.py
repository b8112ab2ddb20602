"""The renderer's inner loop: one ray a pixel, against a pipe with a height map."""

import math

import numpy as np
from numba import prange

from weld_core.compiled import compiled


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


@compiled(parallel=True, fastmath=True)
def cast(
    rays: np.ndarray,
    pose: np.ndarray,
    radius: float,
    oval: float,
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
    `rolling` while the rows are read out.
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
            a, b = dx * dx + dz * dz, ox * dx + oz * dz
            root = b * b - a * (ox * ox + oz * oz - radius * radius)
            if root < 0.01 * a * radius * radius:
                continue
            t0 = (-b - math.sqrt(root)) / a
            sine, cosine = (ox + t0 * dx) / radius, (oz + t0 * dz) / radius
            angle0 = math.atan2(sine, cosine) + rolling * (v / rays.shape[0] - 0.5)
            sinking, turning = dx * sine + dz * cosine, (dx * cosine - dz * sine) / radius
            bulge = oval * (cosine * cosine - sine * sine)
            step = height = 0.0
            for _ in range(10):
                lap = (angle0 + turning * step * (1 - height / radius)) / (2 * math.pi)
                axial = oy + (t0 + step) * dy
                at = _corners(
                    lap * rows, min(max(axial / cell + (columns - 1) / 2, 0.0), columns - 1.001), rows, columns
                )
                height = _read(band, at, 0) + bulge
                miss = (height - (turning * step) ** 2 * radius / 2) / sinking - step
                step += miss
                if not 0.003 <= abs(miss) < radius:  # A grazing ray may diverge.
                    break
            t = t0 + step
            depth[v, u] = t
            slope_s, slope_y = _read(band, at, 1), _read(band, at, 2)
            norm = 1 / math.sqrt(1 + slope_s * slope_s + slope_y * slope_y)
            nx, ny, nz = (sine - slope_s * cosine) * norm, -slope_y * norm, (cosine + slope_s * sine) * norm
            back = -1 / math.sqrt(a + dy * dy)
            diffuse, specular = ambient * (0.5 + 0.5 * norm), 0.0
            for lamp in range(lamps.shape[0]):
                lx, ly, lz = lamps[lamp, 0] - ox - t * dx, lamps[lamp, 1] - axial, lamps[lamp, 2] - oz - t * dz
                near = 1 / math.sqrt(lx * lx + ly * ly + lz * lz)
                lit = max(nx * lx + ny * ly + nz * lz, 0.0) * near * lamps[lamp, 3] * near * near
                hx, hy, hz = lx * near + dx * back, ly * near + dy * back, lz * near + dz * back
                off = 1 - (nx * hx + ny * hy + nz * hz) ** 2 / (hx * hx + hy * hy + hz * hz)
                diffuse += lit
                specular += lit / (1 + off * shine) ** 2
            inside = abs(axial) < (columns - 1) / 2 * cell
            bare = 1 - _read(band, at, 6) if inside else 1.0
            on_tile = _corners(lap * tile_rows, axial / cell + lap * skew, tile, tile)
            light = diffuse + 3 * specular * _read(band, at, 7)
            for channel in range(3):
                paint = _read(band, at, 3 + channel) if inside else 0.0
                image[v, u, channel] = (paint + bare * _read(steel, on_tile, channel)) * light
    return image, depth
