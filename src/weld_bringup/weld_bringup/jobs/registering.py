"""`weld import`, `weld export`, `weld verify` and `weld review`."""

import argparse
import getpass
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from weld_core.errors import InputError
from weld_core.files import sha256_of
from weld_records.register import Register

if TYPE_CHECKING:
    from weld_records.handover.manifest import Verified

_HAND_OVERS = (".zip", ".pdf")
_PASSWORD = "WELD_CERTIFICATE_PASSWORD"


def import_list(path: Path, out: Path, log: TextIO) -> None:
    from weld_records.lists.weld_list import read_weld_list

    read = read_weld_list(path)
    with Register(out) as register:
        unsigned = register.add_welds(read.welds)
        register.publish()
    print(*read.remarks, f"Imported {len(read.welds)} weld{'s' * (len(read.welds) > 1)}", sep="\n", file=log)
    if unsigned:
        print(f"It changes what was signed, so these must be signed again: {', '.join(unsigned)}", file=log)


def import_welds(arguments: argparse.Namespace) -> int:
    import_list(arguments.weld_list, arguments.out, sys.stdout)
    return 0


def export(arguments: argparse.Namespace) -> int:
    from weld_records.exports.data_set import export_data_set
    from weld_records.exports.tables import FORMATS, export_joints

    if not (arguments.files or arguments.data_set):
        raise InputError("name a file to write, or give --data-set")
    for path in arguments.files:
        if path.suffix.lower() not in (*FORMATS, *_HAND_OVERS):
            raise InputError(f"{path}: the name must end in {', '.join((*_HAND_OVERS, *FORMATS))}")
    hand_overs = [path for path in arguments.files if path.suffix.lower() in _HAND_OVERS]
    if arguments.certificate and not hand_overs:
        raise InputError("only a hand-over is signed: name a .zip or .pdf file")
    with Register(arguments.out, create=False) as register:
        register.project(project=arguments.project, client=arguments.client, contractor=arguments.contractor)
        register.publish()
        for path in (each for each in arguments.files if each not in hand_overs):
            export_joints(register.summaries(), path)
            print(path)
        password = _password() if arguments.certificate else ""
        for path in hand_overs:
            digest = hand_over(register, path, arguments.report_units, arguments.certificate, password, progress=True)
            print(f"{path}: SHA-256 {digest}")
        if arguments.data_set:
            print(
                f"{arguments.data_set}: {export_data_set(register, arguments.data_set, arguments.images_as)} pictures"
            )
    return 0


def hand_over(
    register: Register,
    path: Path,
    units: str = "mm",
    certificate: Path | None = None,
    password: str = "",
    progress: bool = False,
) -> str:
    """Write a .zip or .pdf hand-over in mm or inch, signed if a .p12 file is given. Returns the file's SHA-256."""
    from weld_records.handover.book import export_hand_over
    from weld_records.handover.certificates import Certificate

    return export_hand_over(
        register, path, units, Certificate(certificate, password) if certificate else None, progress
    )


def verify_hand_over(path: Path, trusted: Path | None = None, progress: bool = False) -> "Verified":
    """`trusted` is a certificate that the signer's must be, or be issued by."""
    from weld_records.handover import manifest

    return manifest.verify(path, trusted, progress)


def _password() -> str:
    """Never an option, which other users of the machine could read."""
    if _PASSWORD in os.environ or not sys.stdin.isatty():
        return os.environ.get(_PASSWORD, "")
    return getpass.getpass("The certificate's password: ")


def verify(arguments: argparse.Namespace) -> int:
    verified = verify_hand_over(arguments.file, arguments.trust, progress=True)
    for fault in verified.faults:
        print(f"weld: {fault}", file=sys.stderr)
    if verified.faults:
        return 1
    print(f"{arguments.file} is whole: {verified.files} file{'s' * (verified.files > 1)} as handed over.")
    if not verified.signer:
        print("It is not signed, so compare its SHA-256 with the one that its sender gives.")
    else:
        trust = "That certificate is trusted." if arguments.trust else "Give --trust to check who that is."
        print(f"Signed by {verified.signer}. {trust}")
    print(f"SHA-256 {sha256_of([arguments.file])}")
    return 0


def review(arguments: argparse.Namespace) -> int:
    from weld_records.pages.review_app import review_server

    if not 0 <= arguments.port < 2**16:
        raise InputError(f"--port {arguments.port} is outside 0 to 65535")
    with review_server(arguments.out, arguments.port) as server, suppress(KeyboardInterrupt):
        print(f"Open http://127.0.0.1:{server.port}/ in a browser. Ctrl-C ends it.", flush=True)
        server.serve_forever()
    return 0
