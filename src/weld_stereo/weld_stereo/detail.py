"""An image at half its size, and its fine detail, which is what the matchers compare."""

import cv2
import numpy as np

from weld_core.compiled import compiled

_F = np.float32


def halve(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def detail(image: np.ndarray, size: int) -> np.ndarray:
    """What is finer than `size` pixels, doubled and about 128.

    It drops the shading and glare that differ between the cameras.
    `size` is odd and at most 15, so that the sums fit into 16 bits.
    """
    result, width = np.empty(image.shape, np.uint8), image.shape[1]
    _subtract_mean(
        np.ascontiguousarray(image), np.zeros(width + size - 1, np.uint16), np.empty(width, np.uint16), result
    )
    return result


@compiled(fastmath=True, _nrt=False)
def _subtract_mean(image: np.ndarray, padded: np.ndarray, total: np.ndarray, result: np.ndarray) -> None:
    """`padded` holds each column's sum over the window's rows. One pass takes a third of the time of OpenCV's two."""
    height, width = image.shape
    size = padded.size - width + 1
    reach, columns = size // 2, padded[size // 2 :]
    for row in range(-reach - 1, reach):
        line = image[min(max(row, 0), height - 1)]
        for x in range(width):
            columns[x] += line[x]
    scale = _F(2 / size**2)
    for y in range(height):
        entering, leaving = image[min(y + reach, height - 1)], image[max(y - reach - 1, 0)]
        for x in range(width):
            columns[x] += entering[x] - leaving[x]
        for x in range(reach):
            padded[x], columns[width + x] = columns[0], columns[width - 1]
        for x in range(width):
            total[x] = padded[x]
        for start in range(1, size, 2):
            shifted = padded[start:]
            for x in range(width):
                total[x] += shifted[x] + shifted[x + 1]
        own, out = image[y], result[y]
        for x in range(width):
            out[x] = np.int32(min(max(_F(2) * _F(own[x]) - scale * _F(total[x]) + _F(128.5), _F(0)), _F(255)))
