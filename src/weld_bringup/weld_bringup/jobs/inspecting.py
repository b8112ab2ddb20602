"""`weld inspect`."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from weld_bringup.batches.batch import Failed, Inspected, inspect_all
from weld_bringup.commands.options import chosen
from weld_bringup.jobs.registering import import_list
from weld_core.radiograph_settings import Radiography
from weld_core.settings import Job, Topics, Voting


def run(arguments: argparse.Namespace) -> int:
    settings = (
        chosen(Job, arguments),
        chosen(Voting, arguments),
        chosen(Topics, arguments),
        chosen(Radiography, arguments),
    )
    if arguments.weld_list:
        import_list(arguments.weld_list, arguments.out, sys.stderr if arguments.json else sys.stdout)

    def passed_over(folder: Path, entries: list[Path]) -> None:
        if names := [entry.name for entry in entries if entry != arguments.weld_list]:
            print(f"Passed over in {folder}: {', '.join(names)}", file=sys.stderr)

    counts: Counter[str] = Counter()
    failures = []
    for result in inspect_all(arguments.inputs, arguments.out, *settings, arguments.scheduler, passed_over):
        with tqdm.external_write_mode():
            if isinstance(result, Failed):
                failures.append(result)
                print(f"weld: {result.reason}", file=sys.stderr)
                continue
            counts["done before" if result.already_done else "inspected"] += 1
            extra = {"report": str(result.folder / "report.html"), "joint_verdict": result.joint_verdict}
            if result.remark and arguments.json:
                print(f"weld: {result.remark}", file=sys.stderr)
            print(json.dumps(result.record | extra) if arguments.json else _summary(result), flush=True)
    if counts and counts.total() + len(failures) > 1 and not arguments.json:
        done = ", ".join(f"{count} {what}" for what, count in counts.items())
        print(f"{done}, {len(failures)} failed", *(each.reason for each in failures), sep="\n  ")
        print(f"Overview: {arguments.out / 'index.html'}")
    for failure in failures:
        if isinstance(failure.error, ModuleNotFoundError):
            raise failure.error  # The command knows which extra brings it.
    return int(bool(failures))


def _summary(result: Inspected) -> str:
    record = result.record
    counts = Counter(finding["status"].replace("_", " ") for finding in record["findings"])
    parts = [", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "no findings"]
    if record["coverage"] is not None:
        parts.append(f"{int(100 * record['coverage'])} % seen")
    lines = [f"{record['verdict'].upper()}  {record['input']['name']}: {'; '.join(parts)}"]
    if result.joint_verdict != record["verdict"]:
        lines.append(f"The joint stands at {result.joint_verdict.upper()}, by its other results and people's decisions")
    if result.remark:
        lines.append(result.remark)
    lines += [f"Not seen: {reason}" for reason in dict.fromkeys(arc["reason"] for arc in record["unseen"])]
    return "\n  ".join([*lines, *record["notes"], str(result.folder / "report.html")])
