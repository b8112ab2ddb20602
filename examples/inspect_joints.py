"""python examples/inspect_joints.py INPUT REPORTS WALL_MM: grade every joint, and list its findings."""

import sys
from pathlib import Path

from weld_bringup.api import Failed, Job, inspect_all

if __name__ == "__main__":  # Workers are new processes, which import this file.
    for result in inspect_all([Path(sys.argv[1])], Path(sys.argv[2]), Job(wall_mm=float(sys.argv[3]))):
        if isinstance(result, Failed):
            print(result.reason)
            continue
        print(result.record["verdict"], result.folder / "report.html")
        for finding in result.record["findings"]:
            print(f"  {finding['kind']}: {finding['status']}")
