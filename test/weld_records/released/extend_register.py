"""Wrote extended.tar.xz: register.tar.xz, worked on further. It runs only in a checkout of commit 65fb2ee."""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from joints import decide, lap, signature
from weld_records.lists.welds import Weld
from weld_records.register import Register

with tempfile.TemporaryDirectory() as folder:
    with tarfile.open(Path(__file__).with_name("register.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    with Register(Path(folder) / "reports") as register:
        for number in ("two welders", "listed anew"):
            register.add_welds([Weld(number, 8, welders=("jk/AB",))])
            register.file(lap(number, weld=number))
            register.sign(number, signature())
        register.add_welds([Weld("listed anew", welders=("MO",))])

        filed = register.file(lap("added", weld="added"))
        decide(register, filed, "add", "", kind="crack", start_mm=120, end_mm=100, axial_mm=0)
        decide(register, filed, "reopen", "added-1")
        said = {row["weld"]: row for row in register.summaries()}
    (Path(folder) / "said.json").write_text(json.dumps(said))
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add(folder, ".", filter=lambda entry: entry.replace(deep=False, uid=0, gid=0, uname="", gname=""))
