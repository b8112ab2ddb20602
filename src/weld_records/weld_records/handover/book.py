"""Writing the hand-over. One joint at a time is held in memory."""

import itertools
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pikepdf
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.files import sha256_of, staged
from weld_records.exports.tables import FORMATS
from weld_records.handover.certificates import Certificate
from weld_records.handover.joint_document import joint_document
from weld_records.handover.manifest import EMBEDDED_MANIFEST, MANIFEST, SUMMARY, manifest_beside, manifest_of
from weld_records.handover.summary_document import Entry, summary_document
from weld_records.handover.typesetting import Typesetter, concatenate, page_count
from weld_records.joints.joint import Joint
from weld_records.pages.overview import name_of
from weld_records.register import Register

_WELD_LOG = "weld-log.csv"
#: What Windows refuses in a file's name, and the names that it keeps for devices.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_NAME_BYTES = 120


def export_hand_over(
    register: Register,
    path: Path,
    units: str,
    certificate: Certificate | None,
    progress: bool,
) -> str:
    """A ZIP file of PDFs, or one PDF, as the name ends. `units` is mm or inch. Returns the file's SHA-256."""
    writers = {".zip": _write_zip, ".pdf": _write_pdf}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: the name of a hand-over must end in .zip or .pdf")
    if units not in ("mm", "inch"):
        raise InputError(f"the units must be mm or inch, not {units}")
    with staged(path) as partial:
        (scratch := partial.with_name("parts")).mkdir()
        typesetter = Typesetter(scratch, register.project().get("project", ""))
        writers[path.suffix.lower()](_Book(register, typesetter, scratch, units, certificate, progress), partial)
        digest = sha256_of([partial])
    if path.suffix.lower() == ".pdf":
        manifest_beside(path).write_bytes(manifest_of({path.name: digest}))
    return digest


@dataclass(frozen=True)
class _Book:
    register: Register
    typesetter: Typesetter
    scratch: Path
    units: str
    certificate: Certificate | None
    progress: bool

    def joints(self) -> Iterator[tuple[Joint, Path]]:
        """Along the line, each with its PDF."""
        keys = [row["joint"] for row in self.register.summaries()]
        for key in tqdm(keys, "Hand-over", unit=" joints", delay=1, mininterval=1, disable=not self.progress):
            joint, pdf = self.register.joint(key), self.scratch / f"{key}.pdf"
            self.typesetter.write(joint_document(joint, self.register.pictures, self.units), pdf)
            yield joint, pdf

    def summary(self, entries: list[Entry], manifest: bytes | None = None) -> Path:
        document = summary_document(entries, self.register.project())
        if manifest:
            document.attachment, document.files[EMBEDDED_MANIFEST] = EMBEDDED_MANIFEST, manifest
        self.typesetter.write(document, self.scratch / SUMMARY)
        return self.scratch / SUMMARY

    def signed(self, pdf: Path) -> Path:
        if self.certificate:
            self.certificate.sign(pdf)
        return pdf


def _write_zip(book: _Book, path: Path) -> None:
    entries: list[Entry] = []
    hashes: dict[str, str] = {}
    taken: set[str] = set()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def add(name: str, file: Path) -> None:
            hashes[name] = sha256_of([file])
            archive.write(file, name)
            file.unlink()

        for joint, pdf in book.joints():
            entries.append(Entry.of(joint, book.units))
            add(_file_name(joint, taken), book.signed(pdf))
        (book.scratch / _WELD_LOG).write_bytes(FORMATS[".csv"]([each.row for each in entries]))
        add(_WELD_LOG, book.scratch / _WELD_LOG)
        add(SUMMARY, book.signed(book.summary(entries, manifest_of(hashes))))
        archive.writestr(MANIFEST, manifest_of(hashes))


def _write_pdf(book: _Book, path: Path) -> None:
    entries, parts = [], []
    for joint, pdf in book.joints():
        entries.append(Entry.of(joint, book.units))
        parts.append(pdf)
    parts.insert(0, book.summary(entries))
    concatenate(parts, joined := book.scratch / "joined.pdf")
    with pikepdf.open(joined) as whole:
        with whole.open_outline() as outline:
            outline.root.clear()
            first_page = 0
            for title, part in zip(["Summary", *(name_of(each.row) for each in entries)], parts, strict=True):
                outline.root.append(pikepdf.OutlineItem(title, first_page))
                first_page += page_count(part)
        whole.save(path)
    book.signed(path)


def _file_name(joint: Joint, taken: set[str]) -> str:
    """By its line and number, as far as every system allows. `taken` are the names so far, in lower case."""
    parts = [joint.line, joint.number] if joint.number else [joint.name]
    stem = "/".join(["joints", *(_safe(part) for part in parts if part)])
    names = (f"{stem}.pdf" if number == 1 else f"{stem} ({number}).pdf" for number in itertools.count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


def _safe(text: str) -> str:
    short = unicodedata.normalize("NFC", text).encode(errors="replace")[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    return "_" * bool(_DEVICE.match(short)) + _UNSAFE.sub("_", short)
