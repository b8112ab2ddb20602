"""The part in a CT slice: its outline, its bore, and the slice as it would be without flaws."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_radiography.cleaning import window_of

#: Dixon's Q at 95 % for four readings.
_DIXON = 0.829
#: Edges are blurred over this many pixels to each side.
_EDGE = 3.0
_COARSE_SIDE, _RAYS = 192, 120
_SMALLEST_BORE = 0.06


@dataclass(frozen=True)
class Circle:
    """The centre is x, y, with pixel centres at whole numbers."""

    centre: np.ndarray
    radius: float

    def distances(self, shape: tuple[int, ...]) -> np.ndarray:
        y, x = (
            np.arange(side, dtype=np.float32) - np.float32(at)
            for side, at in zip(shape, self.centre[::-1], strict=True)
        )
        return cv2.sqrt(x * x + (y * y)[:, None])


@dataclass(frozen=True)
class Part:
    """Levels are 0 in air and 1 in the main material.

    `excess` is how far the filtered slice lies above a sound part, and 0 in the bore and outside. `sure` is as much of
    that as a slightly misplaced edge cannot explain, and `noise` is the spread of a sound part.
    """

    outline: Circle | None
    bore: Circle | None
    excess: np.ndarray
    sure: np.ndarray
    noise: np.ndarray
    #: The radii at which one material meets another.
    interfaces: np.ndarray

    def surrounds(self, box: np.ndarray) -> bool:
        """Whether a box is about something in the part, and not about the whole part or its whole bore."""
        whole = any(
            min(*(each.centre - box[:2]), *(box[2:] - each.centre)) > 0.9 * each.radius
            for each in (self.outline, self.bore)
            if each
        )
        x0, y0, x1, y1 = box.astype(int)
        return not whole and bool(self.excess[y0:y1, x0:x1].any())


def dixon_mean(readings: np.ndarray) -> float:
    """The mean of four readings, less the one that Dixon's test calls an outlier."""
    first, second, third, last = np.sort(readings).tolist()
    if last - third > _DIXON * (last - first):
        return (first + second + third) / 3
    if second - first > _DIXON * (last - first):
        return (second + third + last) / 3
    return (first + second + third + last) / 4


def find_part(pixels: np.ndarray) -> Part | None:
    """None if no part lies in air."""
    if min(pixels.shape) < 32 or not (found := _levels(pixels)):
        return None
    air, material, solid, hole = found
    image = np.subtract(pixels, air, dtype=np.float32)
    image *= 1 / (material - air)
    # As published for 8 bits: a radius of 2, and sigmas of 30 in space and 70 in value.
    image = cv2.bilateralFilter(image.clip(-1, 8), 5, 70 / 255, 30)
    shrink = pixels.shape[1] / solid.shape[1]
    outline, bore = _outline(image, solid, shrink), None if hole is None else _bore(image, hole, shrink)

    def enlarged(mask: np.ndarray) -> np.ndarray:
        return cv2.resize(mask * np.uint8(255), pixels.shape[::-1]) > 127

    margin = np.ones((2 * int(_EDGE / shrink + 1.5) + 1,) * 2, np.uint8)
    radii = outline.distances(pixels.shape) if outline else None
    inside = radii < outline.radius - _EDGE if outline and radii is not None else enlarged(cv2.erode(solid, margin))
    if hole is not None:
        inside &= bore.distances(pixels.shape) > bore.radius + _EDGE if bore else ~enlarged(cv2.dilate(hole, margin))
    if inside.sum() < 200:
        return None
    sound, lowest, highest, noise, interfaces = _sound(image, inside, outline, radii)
    excess = image - sound
    shading = _shading(excess, inside)
    excess -= shading
    image -= shading
    sure = (image - image.clip(lowest, highest)) * inside
    excess *= inside
    for circle, outwards in ((outline, -1), (bore, 1)):
        if circle:
            _carry_to_edge(excess, circle, outwards)
    return Part(outline, bore, excess, sure, noise, interfaces)


def _levels(pixels: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray | None] | None:
    """The levels of air and of the main material, and coarse masks of the whole part and of its largest hole."""
    scale = min(_COARSE_SIDE / max(pixels.shape), 1)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32)
    low, high = window_of(small)
    small = cv2.medianBlur(small.clip(2 * low - high, 2 * high - low), 3)
    # Corners lie outside the reconstructed circle, and may hold any value.
    rim = Circle((np.array(small.shape[::-1]) - 1) / 2, 0).distances(small.shape) / (min(small.shape) / 2)
    middle = float(np.median(small[rim < 0.8]))
    corners = float(np.median(small[[0, 1, -2, -1]][:, [0, 1, -2, -1]]))
    sign = 1.0 if small[rim < 0.8].mean() >= corners else -1.0
    air, small = sign * corners, sign * small
    air = max(air, float(np.quantile(small[rim < 0.98], 0.02)))
    material = max(sign * middle, float(np.quantile(small, 0.98)) / 2 + air / 2)
    for _ in range(3):
        dense = small > air + 0.45 * (material - air)
        if dense.all() or not dense.any():
            return None
        material = float(np.quantile(small[dense], 0.35))
    filled = cv2.morphologyEx(dense.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    edge = max(cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    hull = cv2.convexHull(edge)
    # A crack right through the wall opens the outline, so a part that is nearly a disc is taken as one.
    round_ = cv2.contourArea(hull) > 0.9 * np.pi * cv2.minEnclosingCircle(hull)[1] ** 2
    solid = cv2.fillPoly(np.zeros_like(filled), [hull if round_ else edge], 1)
    around = small[(cv2.dilate(solid, np.ones((9, 9))) > cv2.dilate(solid, np.ones((5, 5))))]
    if len(around) < cv2.arcLength(hull, True) or material - np.median(around) < 4 * np.median(
        np.abs(around - np.median(around))
    ):
        return None
    air = float(np.median(around))
    hollow = solid & (small < (air + material) / 2)
    _, deepest, _, place = cv2.minMaxLoc(cv2.distanceTransform(hollow, cv2.DIST_L2, 5))
    hole = None
    radius, offset = np.sqrt(solid.sum() / np.pi), np.hypot(*(place - np.argwhere(solid).mean(0)[::-1]))
    # A small hole far from the middle is a void, and no bore.
    if deepest > _SMALLEST_BORE * radius and offset < 2.5 * deepest + 0.1 * radius:
        wide = cv2.morphologyEx(
            hollow, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(deepest / 4) * 2 + 1,) * 2)
        )
        parts = cv2.connectedComponents(wide)[1]
        hole = (parts == parts[place[::-1]]).view(np.uint8)
    return sign * air, sign * material, solid, hole


def _rays(image: np.ndarray, centre: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's direction, and the image along it."""
    turns = np.arange(_RAYS) * 2 * np.pi / _RAYS
    ways = np.c_[np.cos(turns), np.sin(turns)]
    points = (centre + ways[:, None] * radii[:, None]).astype(np.float32)
    return ways, cv2.remap(image, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _edge(image: np.ndarray, rough: Circle, inwards: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's direction, and the radius at which it first rises out of the air."""
    reach = 0.12 * rough.radius + 2 * _EDGE
    radii = np.arange(max(rough.radius - reach, 0), rough.radius + reach, 0.5)[:: -1 if inwards else 1]
    ways, values = _rays(image, rough.centre, radii)
    across = np.median(values, 0)
    first = int(np.argmax(across > 0.5))
    level = (across[max(first - 8, 0)] + across[first : first + 8].max()) / 2
    after = np.where((values > level).any(1), (values > level).argmax(1), len(radii) - 1).clip(1)
    before, beyond = (values[np.arange(_RAYS), index] for index in (after - 1, after))
    share = ((level - before) / np.maximum(beyond - before, 1e-6)).clip(0, 1)
    return ways, radii[after - 1] + share * (radii[1] - radii[0])


def _centred(image: np.ndarray, mask: np.ndarray, shrink: float, inwards: bool) -> tuple[Circle, np.ndarray] | None:
    """The circle that most rays agree on, with their readings; None if the edge is not round."""
    moments = cv2.moments(mask, True)
    centre = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) * shrink - 0.5
    circle = Circle(centre, float(np.sqrt(moments["m00"] / np.pi)) * shrink)
    for _ in range(2):
        ways, radii = _edge(image, circle, inwards)
        terms, errors = np.c_[ways, np.ones(_RAYS)], radii - np.median(radii)
        for _ in range(3):
            near = np.abs(errors) <= 3 * np.median(np.abs(errors)) + 0.1
            fit = np.linalg.lstsq(terms[near], radii[near], rcond=None)[0]
            errors = radii - terms @ fit
        circle = Circle(circle.centre + fit[:2], float(fit[2]))
    return (circle, errors + circle.radius) if np.quantile(np.abs(errors), 0.75) < 0.7 + circle.radius / 400 else None


def _outline(image: np.ndarray, solid: np.ndarray, shrink: float) -> Circle | None:
    found = _centred(image, solid, shrink, inwards=True)
    return found[0] if found else None


def _bore(image: np.ndarray, hole: np.ndarray, shrink: float) -> Circle | None:
    """The radius is read in four directions from the bore's own centre, and a reading that ran into a crack is dropped.

    Two cracks would fool one such cross, so it is turned, and the median taken.
    """
    if not (found := _centred(image, hole, shrink, inwards=False)):
        return None
    return Circle(found[0].centre, float(np.median([dixon_mean(cross) for cross in found[1].reshape(4, -1).T])))


def _sound(
    image: np.ndarray, inside: np.ndarray, outline: Circle | None, radii: np.ndarray | None
) -> tuple[np.ndarray, ...]:
    """The sound part's level, its range within a pixel, its spread, and its interfaces. A round one goes by radius."""
    if outline is None or radii is None:
        values = image[inside][::7]
        level = np.median(values)
        return (
            *np.full((3, 1, 1), level),
            np.broadcast_to(1.48 * np.median(np.abs(values - level)), image.shape),
            np.empty(0),
        )
    steps = np.arange(0, outline.radius + 1, 0.5)
    seen = _rays(inside.astype(np.float32), outline.centre, steps)[1] > 0.99
    counts, columns = seen.sum(0), np.arange(len(steps))
    known = counts >= min(_RAYS // 4, counts.max())

    def middle(values: np.ndarray, share: float) -> np.ndarray:
        ranked = np.sort(np.where(seen, values, np.inf), 0)[(share * counts).astype(int), columns]
        return np.interp(steps, steps[known], ranked[known]).astype(np.float32)

    values = _rays(image, outline.centre, steps)[1]
    level = middle(values, 0.5)
    lowest, highest = (change(level[None], np.ones((1, 5)))[0] for change in (cv2.erode, cv2.dilate))
    spread = 1.48 * middle(np.abs(values - level), 0.5)
    spread = spread.clip(*np.median(spread[known]) * np.array([1, 2], np.float32))
    table = np.stack([level, lowest, highest, spread], -1)[None]
    maps = cv2.remap(table, 2 * radii, np.zeros_like(radii), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return *cv2.split(maps), np.r_[steps[highest - lowest > 0.08], outline.radius]


def _shading(excess: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Cupping and broad streaks that do not go by radius. It is kept slight, so that it cannot swallow a large void."""
    step = max(len(excess) // 128, 1)
    small = np.where(inside[::step, ::step], excess[::step, ::step] * 850, 0).clip(-127, 127) + 128.5
    return cv2.resize((cv2.medianBlur(small.astype(np.uint8), 21).astype(np.float32) - 128) / 850, excess.shape[::-1])


def _carry_to_edge(excess: np.ndarray, circle: Circle, outwards: int) -> None:
    """A crack that opens on an edge is hidden in the edge's blur, so what lies beside that is carried through."""
    turns = np.linspace(0, 2 * np.pi, int(13 * (circle.radius + _EDGE)))
    ways = np.array([np.cos(turns), np.sin(turns)])[:, None]
    depths = np.r_[_EDGE + 1, np.arange(0.35, _EDGE + 0.5, 0.5)][:, None]
    x, y = np.round(circle.centre[:, None, None] + ways * (circle.radius + outwards * depths)).astype(int)
    x, y = x.clip(0, excess.shape[1] - 1), y.clip(0, excess.shape[0] - 1)
    excess[y[1:], x[1:]] = excess[y[0], x[0]]
