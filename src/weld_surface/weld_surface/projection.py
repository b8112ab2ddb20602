"""Between cells of the unrolled pipe and pixels of a rectified image. Lengths are in millimetres."""

import numpy as np

from weld_core.compiled import compiled

_F = np.float32


@compiled(fastmath=True)
def project(
    angles: np.ndarray, axial: np.ndarray, radius: float, height: np.ndarray, camera: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's pixel x and y, through the 3×4 matrix `camera` from the pipe's frame."""
    xs, ys = np.empty_like(height), np.empty_like(height)
    for row in range(angles.size):
        outward = camera[:, 0] * np.sin(angles[row]) + camera[:, 2] * np.cos(angles[row])
        ax, ay, az = _F(outward[0]), _F(outward[1]), _F(outward[2])
        bx, by, bz = _F(camera[0, 1]), _F(camera[1, 1]), _F(camera[2, 1])
        start = outward * radius + camera[:, 3]
        cx, cy, cz = _F(start[0]), _F(start[1]), _F(start[2])
        heights, x, y = height[row], xs[row], ys[row]
        for column in range(axial.size):
            h, along = heights[column], axial[column]
            scale = _F(1) / (az * h + bz * along + cz)
            x[column] = (ax * h + bx * along + cx) * scale
            y[column] = (ay * h + by * along + cy) * scale
    return xs, ys


@compiled
def heights_from(
    disparity: np.ndarray, back: np.ndarray, angles: np.ndarray, axial: np.ndarray, radius: float, camera: np.ndarray
) -> np.ndarray:
    """Each cell's height, NaN if unknown. `back` takes (x, y, disparity, 1) to the pipe's frame.

    The pixel that shows a cell depends on the cell's height, so the height is looked up three times.
    """
    height = np.zeros((angles.size, axial.size), np.float32)
    known = np.zeros(height.shape, np.bool_)
    for _ in range(3):
        xs, ys = project(angles, axial, radius, height, camera)
        for row in range(angles.size):
            for column in range(axial.size):
                x, y = xs[row, column], ys[row, column]
                known[row, column] = False
                if 0 <= x < disparity.shape[1] - 1 and 0 <= y < disparity.shape[0] - 1:
                    u, v = int(x), int(y)
                    top = disparity[v, u] + (x - u) * (disparity[v, u + 1] - disparity[v, u])
                    d = top + (y - v) * (disparity[v + 1, u] - disparity[v, u])
                    px = back[0, 0] * x + back[0, 1] * y + back[0, 2] * d + back[0, 3]
                    pz = back[2, 0] * x + back[2, 1] * y + back[2, 2] * d + back[2, 3]
                    found = np.sqrt(px * px + pz * pz) / (back[3, 2] * d + back[3, 3]) - radius
                    if abs(found) < 15:
                        height[row, column], known[row, column] = found, True
    return np.where(known, height, _F(np.nan))
