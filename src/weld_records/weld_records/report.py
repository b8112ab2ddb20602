"""The HTML pages. Each is one file that needs no network."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
import numpy as np

from weld_core.kinds import COLOURS
from weld_records import pictures
from weld_records.band import Band
from weld_records.mesh import ring_mesh
from weld_records.record import SECTORS, Record, clock_of


@cache
def _pages() -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("weld_records"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals |= {"colours": {name: "#" + bytes(rgb).hex() for name, rgb in COLOURS.items()}, "dial": _dial}
    pages.filters |= {"clock": clock_of, "words": lambda name: name.replace("_", " ")}
    return pages


def _dial(angle_deg: float, radius: float) -> tuple[float, float]:
    """A point of the clock diagram, whose y runs down."""
    return round(radius * math.sin(math.radians(angle_deg)), 2), round(-radius * math.cos(math.radians(angle_deg)), 2)


def _trace(angles: list[float], values: list[float | None]) -> str:
    """An SVG path in degrees and millimetres, broken where a value is missing."""
    pens = ["M"] + ["M" if value is None else "L" for value in values]
    return "".join(
        f"{pen}{angle:g},{value:g}"
        for pen, angle, value in zip(pens, angles, values, strict=False)
        if value is not None
    )


def lap_page(record: Record, band: Band | None) -> str:
    drawn: dict[str, Any] = {}
    if band:
        from plotly.offline import get_plotlyjs

        around, profile = record["pipe"]["circumference_mm"], record["profile"]
        heights = [value for name in ("cap_height_mm", "cap_limit_mm") for value in profile[name] if value is not None]
        # Allowed spatter would bury what the crew must grind.
        listed = [each for each in record["findings"] if (each["kind"], each["status"]) != ("spatter", "within_limits")]
        mesh = ring_mesh(record, band, 480, 32)
        drawn = {
            "around": around,
            "half": band.half_mm,
            "strips": pictures.strips(band, around),
            "close_ups": [pictures.close_up(band, each, around) for each in listed],
            "findings": listed,
            "spatter": len(record["findings"]) - len(listed),
            "relief_mm": pictures.RELIEF_MM,
            "sectors": SECTORS,
            "cap": _trace(profile["angle_deg"], profile["cap_height_mm"]),
            "cap_limit": _trace(profile["angle_deg"], profile["cap_limit_mm"]),
            "cap_range": (math.floor(min([*heights, 0])), math.ceil(max([*heights, 1]) + 0.2)),
            "mesh": {
                "points": (mesh.points.reshape(-1, 3).T * 1000).round(1).tolist(),
                "faces": mesh.faces.T.tolist(),
                "colours": mesh.colours.reshape(-1, 3).tolist(),
            },
            "plotly": get_plotlyjs(),
        }
    return _pages().get_template("lap.html").render(record=record, drawn=bool(band), **drawn)


def pictures_page(record: Record, images: Iterable[np.ndarray]) -> str:
    name = "photos.html" if record["source"] == "photos" else "radiographs.html"
    return _pages().get_template(name).render(record=record, photos=[pictures.photo(each) for each in images])


def index_page(records: list[Record]) -> str:
    return _pages().get_template("index.html").render(records=records)
