"""`weld inspect`."""

import argparse
import json
from collections import Counter

from weld_bringup.inspector import Inspector
from weld_bringup.options import chosen, complain
from weld_core.errors import InputError
from weld_core.inputs import find_inputs
from weld_core.settings import Job, Topics, Voting
from weld_records.folder import read_record, write_overview
from weld_records.record import Record


def run(arguments: argparse.Namespace) -> int:
    """One bad input fails alone."""
    inspector = Inspector(chosen(Job, arguments), chosen(Voting, arguments), chosen(Topics, arguments))
    sources = list(find_inputs(arguments.inputs, skip=arguments.out))
    done = 0
    for source in sources:
        try:
            if isinstance(source, InputError):
                raise source
            folder = inspector.inspect(source, arguments.out)
        except (InputError, OSError) as error:
            complain(error, getattr(source, "name", ""))
            continue
        done += 1
        record = read_record(folder)
        report = folder / "report.html"
        print(
            json.dumps(record | {"report": str(report)}) if arguments.json else f"{_summary(record)}\n  {report}",
            flush=True,
        )
    if done:
        write_overview(arguments.out)
    return int(done < len(sources))


def _summary(record: Record) -> str:
    counts = Counter(finding["status"].replace("_", " ") for finding in record["findings"])
    parts = [", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "no findings"]
    if record["coverage"] is not None:
        parts.append(f"{int(100 * record['coverage'])} % seen")
    lines = [f"{record['verdict'].upper()}  {record['input']['name']}: {'; '.join(parts)}"]
    lines += [f"  Not seen: {reason}" for reason in dict.fromkeys(arc["reason"] for arc in record["unseen"])]
    return "\n".join(lines + [f"  {note}" for note in record["notes"]])
