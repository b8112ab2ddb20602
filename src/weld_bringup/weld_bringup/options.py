"""Between settings and the command line."""

import argparse
import sys
from typing import TypeVar

from weld_core.settings import Settings

S = TypeVar("S", bound=Settings)


def add_options(parser: argparse.ArgumentParser, *groups: type[Settings]) -> None:
    for group in groups:
        for name, default, spec in group.specs():
            details = [spec.allowed(), "" if default is None else f"default: {default}"]
            detail = "; ".join(filter(None, details))
            about = f"{spec.help} ({detail})" if detail else spec.help
            metavar = spec.unit.upper() if spec.unit.isalpha() else name.split("_")[0].upper()
            parser.add_argument(spec.option, dest=name, type=spec.type, default=default, metavar=metavar, help=about)


def chosen(group: type[S], arguments: argparse.Namespace) -> S:
    return group(**{name: getattr(arguments, name) for name, _, _ in group.specs()})


def complain(error: Exception, about: object = "") -> None:
    """One line on standard error, which names what it is `about` unless the message already does."""
    text = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    print(f"weld: {text}" if text.startswith(str(about)) else f"weld: {about}: {text}", file=sys.stderr)
