"""The hand-over's list of hashes, in the form that `sha256sum --check` reads, and checking a hand-over against it."""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pikepdf
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.files import sha256_of
from weld_records.handover.certificates import SignatureCheck

MANIFEST = "manifest.sha256"
SUMMARY = "summary.pdf"
#: It is embedded in the summary, so that the summary's signature covers every other file.
EMBEDDED_MANIFEST = "files.sha256"
#: No file of a ZIP hand-over comes near this.
_LARGEST_MEMBER_BYTES = 1_000_000_000


@dataclass
class Verified:
    #: What is wrong. A hand-over is whole only if there is none.
    faults: list[str] = field(default_factory=list)
    files: int = 0
    #: Who signed the summary, or the one PDF.
    signer: str | None = None


def manifest_of(hashes: Mapping[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in hashes.items()).encode(errors="surrogateescape")


def manifest_beside(pdf: Path) -> Path:
    return pdf.with_name(f"{pdf.name}.sha256")


def verify(path: Path, trusted: Path | None, progress: bool) -> Verified:
    """Of a ZIP or a PDF from `export_hand_over`. `trusted` is a certificate that the signer's must be, or be from."""
    check, verified = SignatureCheck(trusted), Verified()
    if path.suffix.lower() == ".pdf":
        _verify_pdf(path, check, verified)
        return verified
    try:
        with zipfile.ZipFile(path) as archive:
            _verify_zip(archive, check, verified, progress)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        verified.faults.append(f"{path.name} is damaged, or is no ZIP file: {error}")
    return verified


def _hashes_in(manifest: bytes) -> dict[str, str]:
    lines = re.findall(r"^([0-9a-f]{64}) [ *](.+?)\r?$", manifest.decode(errors="surrogateescape"), re.MULTILINE)
    return {name: digest for digest, name in lines}


def _check_signature(name: str, pdf: IO[bytes], check: SignatureCheck, verified: Verified) -> None:
    try:
        verified.signer = check.signer_of(pdf)
    except InputError as error:
        verified.faults.append(f"{name}: {error}")


def _verify_pdf(path: Path, check: SignatureCheck, verified: Verified) -> None:
    verified.files = 1
    with path.open("rb") as pdf:
        _check_signature(path.name, pdf, check, verified)
    if (manifest := manifest_beside(path)).exists():
        if sha256_of([path]) not in _hashes_in(manifest.read_bytes()).values():
            verified.faults.append(f"{path.name} is not the file that {manifest.name} lists")
    elif not (verified.signer or verified.faults):
        verified.faults.append(f"{path.name} is not signed, and {manifest.name} is not beside it")


def _verify_zip(archive: zipfile.ZipFile, check: SignatureCheck, verified: Verified, progress: bool) -> None:
    members = [each for each in archive.infolist() if not each.is_dir()]
    if any(each.file_size > _LARGEST_MEMBER_BYTES for each in members):
        raise InputError(f"{archive.filename}: it holds a file of over {_LARGEST_MEMBER_BYTES // 10**6} MB")
    names = {each.filename for each in members}
    if missing := [name for name in (MANIFEST, SUMMARY) if name not in names]:
        verified.faults += [f"{name} is missing" for name in missing]
        return
    summary = archive.read(SUMMARY)
    _check_signature(SUMMARY, io.BytesIO(summary), check, verified)
    listed = _hashes_in(archive.read(MANIFEST))
    if _embedded_hashes(summary) != {name: digest for name, digest in listed.items() if name != SUMMARY}:
        verified.faults.append(f"{MANIFEST} is not the list that {SUMMARY} holds")
    verified.faults += [f"{name} is missing" for name in listed if name not in names]
    members.remove(archive.getinfo(MANIFEST))
    for member in tqdm(members, unit=" files", delay=1, leave=False, disable=None if progress else True):
        verified.files += 1
        if member.filename not in listed:
            verified.faults.append(f"{member.filename} is not in the manifest")
        elif hashlib.sha256(archive.read(member)).hexdigest() != listed[member.filename]:
            verified.faults.append(f"{member.filename} has been changed")


def _embedded_hashes(summary: bytes) -> dict[str, str] | None:
    try:
        with pikepdf.open(io.BytesIO(summary)) as pdf:
            return _hashes_in(pdf.attachments[EMBEDDED_MANIFEST].get_file().read_bytes())
    except (pikepdf.PdfError, KeyError):
        return None
