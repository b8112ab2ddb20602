"""Writes the STEP and STL files, the URDF, the rig file and the pictures, and prints how the trolley fits."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from build123d import Compound, export_step, export_stl

from hardware.cad import checks, drawings, wiring
from hardware.cad.assembly import Component, components
from hardware.cad.dimensions import LARGEST_PIPE, SMALLEST_PIPE, Trolley
from hardware.cad.robot_files import rig_yaml, urdf

REPOSITORY = Path(__file__).parents[2]


def export(trolley: Trolley, parts: Sequence[Component], folder: Path) -> None:
    """The whole trolley, and one of each part that has to be made."""
    folder.mkdir(parents=True, exist_ok=True)
    solids = {part.name: part.solid for part in parts if part.made}
    for name, solid in (solids | {"trolley": Compound([part.solid for part in parts])}).items():
        export_step(solid, folder / f"{name}.step")
        export_stl(solid, folder / f"{name}.stl", tolerance=0.02, angular_tolerance=0.2)
    (folder / "trolley.urdf").write_text(urdf(trolley))


def print_fit(trolley: Trolley, parts: Sequence[Component]) -> None:
    print(f"Mass: {checks.grams(parts) / 1000:.2f} kg\n")
    print("| Pipe, mm | Nearest, mm | Farthest, mm | Pixel, mm | Defocus, mm | Holds upside down | Holds sideways |")
    print("|---" * 7 + "|")
    for diameter in (SMALLEST_PIPE, 219.1, 610.0, LARGEST_PIPE):
        sight, hold = checks.sight(trolley, diameter), checks.hold(trolley, parts, diameter)
        optics = f"{sight.nearest:.0f} | {sight.farthest:.0f} | {sight.pixel:.2f} | {sight.blur:.2f}"
        print(f"| {diameter:g} | {optics} | {hold.upside_down:.1f} × | {hold.sideways:.1f} × |")


def main() -> None:
    parser = argparse.ArgumentParser("python -m hardware.cad", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/hardware"), help="Where the STEP, STL and URDF go")
    trolley = Trolley()
    parts = components(trolley)
    export(trolley, parts, parser.parse_args().out)
    (REPOSITORY / "launch/rigs/pair.yaml").write_text(rig_yaml(trolley))
    (REPOSITORY / "rviz/trolley.urdf").write_text(urdf(trolley))
    drawings.draw(trolley, parts, REPOSITORY / "hardware")
    wiring.draw(REPOSITORY / "hardware/wiring.svg")
    print_fit(trolley, parts)


if __name__ == "__main__":
    main()
