"""Inspecting joints, and what is done with their records."""

from pathlib import Path

from weld_bringup.options import Commands, add_json, add_options
from weld_core.settings import Job, Topics, Voting


def add(commands: Commands) -> None:
    sub = commands.add("inspect", "inspecting.run", "Grade joints from recordings, clouds or photos, and write reports")
    sub.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, an image, a cloud, or a folder to search"
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where the reports go")
    add_options(sub, Job, Voting, Topics)
    add_json(sub)
