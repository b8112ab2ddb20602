"""Inspecting joints, and what is done with their records."""

from pathlib import Path

from weld_bringup.commands.options import Commands, add_json, add_options
from weld_core.radiograph_settings import Radiography
from weld_core.settings import Job, Topics, Voting


def add(commands: Commands) -> None:
    sub = commands.add("inspect", "inspecting.run", "Grade joints from recordings, clouds, photos or radiographs")
    sub.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, an image, a cloud, or a folder to search"
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where the reports go")
    sub.add_argument("--weld-list", type=Path, metavar="FILE", help="Import this CSV or XLSX weld list first")
    sub.add_argument("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster, not on this machine")
    add_options(sub, Job, Voting, Topics, Radiography)
    add_json(sub)

    sub = commands.add("import", "registering.import_welds", "Read a weld list into the register")
    sub.add_argument("weld_list", type=Path, metavar="FILE", help="CSV or XLSX, with a header row")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="The reports' folder")

    sub = commands.add("review", "registering.review", "Settle findings and sign joints in a local web page")
    sub.add_argument("out", type=Path, metavar="DIR", help="The reports' folder")
    sub.add_argument("--port", type=int, default=8637, help="On 127.0.0.1; 0 takes any free one (default: 8637)")

    sub = commands.add("export", "registering.export", "Write the hand-over, a table of joints, or a data set")
    sub.add_argument("out", type=Path, metavar="DIR", help="The reports' folder")
    sub.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="A .zip or .pdf hand-over; or a .csv, .xlsx or .geojson table",
    )
    for name in ("project", "client", "contractor"):
        sub.add_argument(f"--{name}", metavar="NAME", help=f"The {name} that the hand-over names; it is remembered")
    sub.add_argument("--report-units", choices=("mm", "inch"), default="mm", help="Of the hand-over (default: mm)")
    sub.add_argument("--certificate", type=Path, metavar="FILE", help="Sign the hand-over with this .p12 or .pfx file")
    sub.add_argument("--data-set", type=Path, metavar="DIR", help="A new folder for the decisions, in the YOLO layout")
    kinds = "photos", "films", "castings"
    sub.add_argument("--as", dest="images_as", choices=kinds, default="photos", help="Which pictures; laps are photos")

    sub = commands.add("verify", "registering.verify", "Check a hand-over against its manifest and its signature")
    sub.add_argument("file", type=Path, metavar="FILE", help="The .zip or .pdf file")
    sub.add_argument(
        "--trust", type=Path, metavar="FILE", help="Require a signature by this certificate, or by one it issued"
    )
