"""The flaws and harmless look-alikes that are drawn on a training crop. Sizes are in millimetres."""

import cv2
import numpy as np

from weld_core.filters import blur
from weld_core.kinds import DENSE_LABELS
from weld_sim.noise import band_noise
from weld_sim.steel import beside, cracks, marks
from weld_surface.view import CELL_MM
from weld_train.dense.canvas import COLUMNS, ROWS, Canvas

#: The height of OpenCV's plain letters, at a scale of 1.
_FONT_PX = 22


def add_look_alikes(canvas: Canvas) -> None:
    rng, cell = canvas.rng, canvas.cell_mm
    for _ in canvas.some(0.15, 2):
        canvas.stamp(marks.stain(canvas.size(1.5, 7), cell, rng), canvas.place(0, 2))
    for _ in canvas.some(0.25, 3):
        width = canvas.size(1, 6)
        canvas.stamp(marks.silicate_island(width * canvas.size(1, 3), width, cell, rng), canvas.place(0, 1))
    solid = rng.random() < 0.6
    for _ in canvas.some(0.25, 4):
        canvas.stamp(marks.spatter(canvas.size(0.9, 4), cell, rng), canvas.place(0.6, 3.5), "spatter" * solid, solid)
    for _ in canvas.some(0.2 * canvas.has_seam, 4):  # Beside a weld, a small dark spot is a shadow or a pit in scale.
        size = canvas.size(0.5, 1.8)
        canvas.stamp(marks.pore(size, size * rng.uniform(0.6, 1.3), cell, rng), canvas.place(1.4, 4), solid=False)
    for _ in canvas.some(0.1 * canvas.has_seam):
        _spatter_field(canvas)
    for _ in canvas.some(0.25 * canvas.has_seam):
        _writing(canvas)
    for _ in canvas.some(0.04):
        canvas.stamp(beside.die_stamp(cell, rng), canvas.place(1.8, 4))
    for _ in canvas.some(0.05):  # A gouge is a flaw, but the gauge's.
        sizes = rng.uniform(12, 45), rng.uniform(3, 8), rng.uniform(0.7, 2.2)
        canvas.stamp(beside.gouge(*sizes, rng.normal(0, 40), cell, rng), canvas.place(1.4, 4))
    for _ in canvas.some(0.12, 3):
        _scratch(canvas)
    for _ in canvas.some(0.15):
        _shadow(canvas)
    for _ in canvas.some(0.08 * canvas.has_seam * canvas.measured):
        _undercut(canvas)
    for _ in canvas.some(0.25 * canvas.has_seam):
        _dull_parent(canvas)
    for _ in canvas.some(0.1 * canvas.has_seam):
        _slope(canvas)


def _spatter_field(canvas: Canvas) -> None:
    """A crust of small balls beside one toe. Under a low light, the shadow of each is as dark as a pore."""
    rng, side = canvas.rng, np.sign((np.array([COLUMNS, ROWS]) / 2 - canvas.weld) @ canvas.to_toe)
    count, reach = rng.integers(20, 130), rng.uniform(1.3, 2.2)
    across = side * rng.uniform(1, reach, (count, 1))
    places = canvas.weld + canvas.to_toe * across + canvas.along * rng.uniform(-0.6, 0.6, (count, 1)) * ROWS
    turn, radii = rng.uniform(0, 2 * np.pi), canvas.size(0.4, 1.1) * rng.uniform(0.5, 1.4, count) / canvas.cell_mm
    shadows, balls = np.zeros((2, ROWS, COLUMNS), np.float32)
    for place, radius in zip(places, radii, strict=True):
        shadow = place + 1.2 * radius * np.array([np.cos(turn), np.sin(turn)])
        cv2.circle(shadows, np.round(shadow).astype(int), round(radius), rng.uniform(0.6, 1), cv2.FILLED)
        cv2.circle(balls, np.round(place).astype(int), round(0.8 * radius), rng.uniform(0.3, 1), cv2.FILLED)
    shadows, balls = (cv2.GaussianBlur(each, (0, 0), rng.uniform(0.6, 1.3)) for each in (shadows, balls))
    canvas.linear *= (1 - shadows * (1 - balls) * rng.uniform(0.7, 0.97) + balls * rng.uniform(0.5, 2.5))[..., None]
    canvas.unknown[DENSE_LABELS.index("spatter")] |= balls > 0.1


def _writing(canvas: Canvas) -> None:
    """A dark marker's strokes are broader, smoother and more even than a crack, and keep clear of the weld."""
    rng, ink = canvas.rng, np.zeros((ROWS, COLUMNS), np.uint8)
    text, height = "".join(rng.choice(list("W0123456789-KX"), 3)), rng.uniform(6, 14) / canvas.cell_mm
    start = np.round(canvas.place(1.3, 4) + np.array([-1.2, 0.5]) * height).astype(int)
    stroke = round(rng.uniform(0.9, 1.8) / canvas.cell_mm)
    cv2.putText(ink, text, start.tolist(), 0, height / _FONT_PX, 255, stroke, cv2.LINE_AA)
    half_width = np.hypot(*canvas.to_toe)
    from_middle = np.abs((np.indices((COLUMNS, ROWS)).T - canvas.weld) @ canvas.to_toe) / half_width
    clear = ((from_middle - half_width) * canvas.cell_mm - 3).clip(0, 1)
    cover = (ink / 255 * clear * rng.uniform(0.6, 0.95)).astype(np.float32)[..., None]
    canvas.linear += cover * (np.float32(rng.uniform(0.01, 0.05)) - canvas.linear)


def _scratch(canvas: Canvas) -> None:
    """Straight or gently bowed, and bright or faintly dark."""
    rng = canvas.rng
    points = cracks.course(_straight(canvas, rng.uniform(0, np.pi), canvas.place(0.5, 4)), canvas.cell_mm, 0.03, rng)
    cover = cracks.line_cover(points, np.full(len(points), canvas.size(0.1, 0.4) / canvas.cell_mm), (ROWS, COLUMNS))
    canvas.linear *= (1 + cover * rng.choice([rng.uniform(-0.4, -0.1), rng.uniform(0.3, 2)]))[..., None]


def _shadow(canvas: Canvas) -> None:
    """What a toe, an overlap or a flake of scale casts: sharp on one side, and fading on the other."""
    rng = canvas.rng
    edge = canvas.place(0.85, 1.15)[0] + band_noise(rng, (ROWS, 1), rng.uniform(12, 60)) * rng.uniform(0.3, 2.5)
    beyond = (np.arange(COLUMNS, dtype=np.float32) - edge) * rng.choice([-1, 1])
    strength = (rng.uniform(0.3, 0.8) + 0.2 * band_noise(rng, (ROWS, 1), rng.uniform(20, 60))).clip(0, 0.9)
    fading = np.exp(-beyond.clip(0) * canvas.cell_mm / canvas.size(0.9, 4))
    canvas.linear *= (1 - strength * (beyond + 0.5).clip(0, 1) * fading)[..., None]


def _undercut(canvas: Canvas) -> None:
    """A groove along a toe is dark at its bottom, but softly. It is the gauge's to find."""
    rng, (column, row) = canvas.rng, canvas.place(0.95, 1.2)
    wander = band_noise(rng, (ROWS, 1), rng.uniform(25, 60)) * rng.uniform(0, 1.2)
    across = (np.arange(COLUMNS, dtype=np.float32) - float(column) + wander) * canvas.cell_mm
    to_end = rng.uniform(8, 25) - np.abs(np.arange(ROWS, dtype=np.float32)[:, None] - float(row)) * canvas.cell_mm
    along, half_width = (to_end / rng.uniform(2, 6)).clip(0, 1), rng.uniform(0.8, 1.8)
    canvas.rise_mm -= along * np.exp(-((across / half_width) ** 2)) * rng.uniform(0.2, 1)
    bottom = np.exp(-((across / (half_width * rng.uniform(0.5, 1))) ** 2))
    canvas.linear *= (1 - along * bottom * rng.uniform(0.4, 0.9))[..., None]


def _dull_parent(canvas: Canvas) -> None:
    """Scale and soot are far darker than a fresh cap."""
    rng = canvas.rng
    ragged = sum(band_noise(rng, (ROWS, 1), grain) * rng.uniform(0, grain / 12) for grain in (5, 25))
    outside = np.abs(np.arange(COLUMNS, dtype=np.float32) - canvas.weld[0] + ragged) - abs(canvas.to_toe[0])
    canvas.linear *= (1 - (1 - canvas.size(0.02, 0.6)) * (outside / rng.uniform(1, 3)).clip(0, 1))[..., None]


def _slope(canvas: Canvas) -> None:
    """The end of a hump or a hollow turns the whole width of the cap from the light."""
    across = (np.arange(COLUMNS, dtype=np.float32) - canvas.weld[0]) / max(abs(canvas.to_toe[0]), 1)
    along = (np.arange(ROWS, dtype=np.float32)[:, None] - canvas.rng.uniform(0, ROWS)) * canvas.cell_mm
    shade = np.exp(-((along / canvas.size(0.9, 3.5)) ** 2)) * (1.5 - 1.5 * across**2).clip(0, 1)
    canvas.linear *= (1 - canvas.rng.uniform(0.3, 0.75) * shade)[..., None]


def add_flaws(canvas: Canvas, often: float) -> None:
    rng, cell = canvas.rng, canvas.cell_mm
    for _ in canvas.some(0.8 * often, 3):
        _crack(canvas)
    solid, cluster, middle = rng.random() < 0.65, rng.random() < 0.2, canvas.place(0, 0.8)
    for _ in canvas.some(0.35 * often, 7 if cluster else 2):
        size = canvas.size(0.6, 2.8) if cluster else canvas.size(0.7, 8) if rng.random() < 0.6 else rng.uniform(2, 4.5)
        place = middle + rng.normal(0, 2.2, 2) / cell if cluster else canvas.place(0, 0.95)
        canvas.stamp(marks.pore(size, size * rng.uniform(0.7, 1.15), cell, rng), place, "porosity", solid)
    for _ in canvas.some(0.14 * often * canvas.has_seam):
        size = canvas.size(2, 4.8)
        canvas.stamp(marks.bright_pore(size, size * rng.uniform(0.85, 1), cell, rng), canvas.place(0, 0.7), "porosity")
    for _ in canvas.some(0.05 * often * canvas.has_seam):
        slag = marks.slag(rng.uniform(4, 12), rng.uniform(1.4, 3.5), cell, rng)
        canvas.stamp(slag, canvas.place(0, 0.8), "inclusion")
    for _ in canvas.some(0.07 * often * canvas.has_seam * canvas.measured):
        crust = marks.slag_crust(rng.uniform(8, 25), rng.uniform(4, 12), cell, rng)
        canvas.stamp(crust, canvas.place(0, 0.5), "inclusion")
    for _ in canvas.some(0.1 * often * canvas.has_seam):
        strike = marks.arc_strike(rng.uniform(3.5, 10), rng.uniform(2.7, 5.5), cell, rng)
        canvas.stamp(strike, canvas.place(1.25, 4), "arc_strike")


def _straight(canvas: Canvas, turn: float, middle: np.ndarray) -> np.ndarray:
    half = canvas.size(4, 36) / 2 / canvas.cell_mm * np.array([np.cos(turn), np.sin(turn)])
    return np.array([middle - half, middle + half])


def _crack(canvas: Canvas) -> None:
    rng, choice = canvas.rng, canvas.rng.random()
    along = np.arctan2(*canvas.along[::-1])
    if choice < 0.22:
        through = _straight(canvas, along + rng.normal(0, 0.12), canvas.place(0, 0.8))
    elif choice < 0.37:
        through = _straight(canvas, along + rng.normal(0, 0.03), canvas.place(0.85, 1.2))
    elif choice < 0.65:
        start = canvas.place(0.85, 1.1) if choice < 0.5 else canvas.place(0, 0.8)
        through = _with_the_grain(canvas.linear, start, canvas.size(6, 30) / canvas.cell_mm)
    else:
        through = _straight(canvas, rng.uniform(0, np.pi), canvas.place(0, rng.choice([0.7, 2, 4])))
    width = canvas.size(0.7, 1.8) if rng.random() < 0.08 else canvas.size(0.18, 0.8) * canvas.cell_mm / CELL_MM
    straight = width > 0.4 and rng.random() < 0.25
    points = cracks.course(through, canvas.cell_mm, 0.15 if straight else rng.uniform(0.35, 1.5), rng)
    darkness = rng.triangular(0.4, 0.95, 0.99)
    mark = cracks.crack(points, width, darkness, rng.choice([0, 0, 0, 1, 2]), (ROWS, COLUMNS), canvas.cell_mm, rng)
    if rng.random() < 0.2:  # One lip stands proud, and catches light.
        lip = np.roll(mark.body, rng.choice([-2, -1, 1, 2], 2), (0, 1)) * (1 - mark.body)
        mark.shade(1 + lip * rng.uniform(0.2, 1))
    canvas.stamp(mark, np.array([COLUMNS // 2, ROWS // 2]), "crack", rng.random() < 0.5)


def _with_the_grain(linear: np.ndarray, start: np.ndarray, length: float) -> np.ndarray:
    """A line through `start` that follows the picture's ripples and edges."""
    grey = np.log(linear[::2, ::2, 1] + np.float32(0.01))
    dx, dy = (cv2.Sobel(grey, -1, order, 1 - order) for order in (1, 0))
    grain = np.arctan2(blur(2 * dx * dy, (5, 5)), blur(dx * dx - dy * dy, (5, 5))) / 2 + np.pi / 2
    step, halves = 4.0, []
    for way in (0, np.pi):
        (x, y), heading, points = start.tolist(), None, []
        for _ in range(int(length / 2 / step) + 1):
            local = float(grain[min(max(int(y / 2), 0), ROWS // 2 - 1), min(max(int(x / 2), 0), COLUMNS // 2 - 1)])
            heading = local + way if heading is None else heading + 0.6 * np.sin(2 * (local - heading)) / 2
            x, y = x + step * np.cos(heading), y + step * np.sin(heading)
            points.append((x, y))
        halves.append(points)
    return np.array([*halves[0][::-1], start, *halves[1]])
