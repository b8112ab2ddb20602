"""Casting a LiDAR's and a camera's rays into a site."""

import math

import numpy as np

from weld_core.compiled import compiled
from weld_sim.site import BOX, SPHERE, Solid

Vector = tuple[float, float, float]


def table_of(solids: list[Solid]) -> np.ndarray:
    """A row for each solid: its three axes, centre, half sizes, shape and finish."""
    return np.array([[*each.pose[:3].T.ravel(), *each.half, each.shape, *each.finish] for each in solids])


@compiled(fastmath=True)
def _turned(row: np.ndarray, x: float, y: float, z: float) -> Vector:
    return (
        row[0] * x + row[1] * y + row[2] * z,
        row[3] * x + row[4] * y + row[5] * z,
        row[6] * x + row[7] * y + row[8] * z,
    )


@compiled(fastmath=True)
def _slab(origin: float, direction: float, half: float) -> tuple[float, float]:
    inverse = 1 / (direction + 1e-12)
    return -origin * inverse - half * abs(inverse), -origin * inverse + half * abs(inverse)


@compiled(fastmath=True)
def _nearest(table: np.ndarray, origin: Vector, ray: Vector) -> tuple[float, int]:
    """How far the first solid on a ray is, and which it is, or -1."""
    best, which = 1e3, -1
    for n in range(len(table)):
        row = table[n]
        ox, oy, oz = _turned(row, origin[0] - row[9], origin[1] - row[10], origin[2] - row[11])
        dx, dy, dz = _turned(row, ray[0], ray[1], ray[2])
        if row[15] == BOX:
            (ax, bx), (ay, by) = _slab(ox, dx, row[12]), _slab(oy, dy, row[13])
            enter, leave = max(ax, ay), min(bx, by)
        else:
            ball = 1.0 if row[15] == SPHERE else 0.0
            a, b = dx * dx + dy * dy + ball * dz * dz + 1e-12, ox * dx + oy * dy + ball * oz * dz
            square = b * b - a * (ox * ox + oy * oy + ball * oz * oz - row[12] ** 2)
            if square <= 0:
                continue
            enter, leave = (-b - math.sqrt(square)) / a, (-b + math.sqrt(square)) / a
        az, bz = _slab(oz, dz, row[14])
        enter = max(enter, az)
        if 1e-4 < enter < min(leave, bz, best):
            best, which = enter, n
    return best, which


@compiled(fastmath=True)
def sweep(table: np.ndarray, poses: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range and the solid of each of [columns, rings, 3] rays. Each column has its own pose."""
    ranges, solids = np.empty(rays.shape[:2]), np.empty(rays.shape[:2], np.int64)
    for i in range(rays.shape[0]):
        turn, origin = poses[i, :3, :3].flatten(), (poses[i, 0, 3], poses[i, 1, 3], poses[i, 2, 3])
        for j in range(rays.shape[1]):
            ranges[i, j], solids[i, j] = _nearest(
                table, origin, _turned(turn, rays[i, j, 0], rays[i, j, 1], rays[i, j, 2])
            )
    return ranges, solids


@compiled(fastmath=True)
def _mottle(noise: np.ndarray, u: float, v: float, kind: float) -> float:
    """Clouds, streaks or panels, of about unit deviation."""
    if kind == 2:
        return noise[math.floor(u) * 37 & 255, math.floor(v) * 91 & 255]
    return noise[math.floor(u * 12) & 255, math.floor(v * (12 if kind == 0 else 1.5)) & 255]


@compiled(fastmath=True)
def photograph(
    table: np.ndarray, pose: np.ndarray, rays: np.ndarray, noise: np.ndarray, light: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Linear BGR, and each pixel's solid. `light` is the way to the sun, its strength, the sky's, and the sky's BGR."""
    image, solids = np.empty(rays.shape, np.float32), np.empty(rays.shape[:2], np.int64)
    turn, origin, sun = pose[:3, :3].flatten(), (pose[0, 3], pose[1, 3], pose[2, 3]), (light[0], light[1], light[2])
    for i in range(rays.shape[0]):
        for j in range(rays.shape[1]):
            ray = _turned(turn, rays[i, j, 0], rays[i, j, 1], rays[i, j, 2])
            distance, solids[i, j] = _nearest(table, origin, ray)
            if solids[i, j] < 0:
                for c in range(3):
                    image[i, j, c] = light[5 + c] * (1 - 0.4 * ray[2])
                continue
            row = table[solids[i, j]]
            at = (origin[0] + distance * ray[0], origin[1] + distance * ray[1], origin[2] + distance * ray[2])
            x, y, z = _turned(row, at[0] - row[9], at[1] - row[10], at[2] - row[11])
            if row[15] == SPHERE:
                normal, u, v = (x / row[12], y / row[12], z / row[12]), x + z, y - z
            elif abs(z) > row[14] - 1e-6:
                normal, u, v = (0.0, 0.0, math.copysign(1, z)), x, y
            elif row[15] != BOX:
                normal, u, v = (x / row[12], y / row[12], 0.0), math.atan2(y, x) * row[12], z
            elif abs(x) > row[12] - 1e-6:
                normal, u, v = (math.copysign(1, x), 0.0, 0.0), y, z
            else:
                normal, u, v = (0.0, math.copysign(1, y), 0.0), x, z
            nx = row[0] * normal[0] + row[3] * normal[1] + row[6] * normal[2]
            ny = row[1] * normal[0] + row[4] * normal[1] + row[7] * normal[2]
            nz = row[2] * normal[0] + row[5] * normal[1] + row[8] * normal[2]
            facing, shine = nx * sun[0] + ny * sun[1] + nz * sun[2], 0.0
            shade = light[4] * (0.75 + 0.25 * nz)
            if facing > 0 and _nearest(table, at, sun)[1] < 0:
                shade += light[3] * facing
                mirrored = ray[0] * sun[0] + ray[1] * sun[1] + ray[2] * sun[2]
                mirrored -= 2 * facing * (nx * ray[0] + ny * ray[1] + nz * ray[2])
                shine = light[3] * row[22] * max(mirrored, 0.0) ** 16
            shade *= max(1 + 0.5 * row[19] * _mottle(noise, u / row[20], v / row[20], row[21]), 0.1)
            for c in range(3):
                image[i, j, c] = row[16 + c] * shade + shine
    return image, solids
