import hashlib
import io
import re
import shutil
import subprocess
import zipfile
from datetime import UTC, datetime, timedelta

import pikepdf
import pypdfium2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from browsing import pdf_pages
from commands import refusal, weld
from joints import TWO, decide, films, flaw, lap, photo, signature
from weld_records.lists.welds import Weld
from weld_records.register import Register

MARKUP = '#read("/x") <b>*$]'
PROJECT = "--project", "Tie-in 4", "--client", "Иванов", "--contractor", MARKUP


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    with Register(tmp_path_factory.mktemp("job") / "out") as register:
        register.add_welds(
            [
                Weld("1", 8, 114.3, 12, ("Şahin/王",), line="A", wps="P-1", heats=("H7",), other=(("Spool", MARKUP),)),
                Weld("1", 8, welders=("王",), line="B"),
                *(Weld(number) for number in ("../x", ".._x", "CON")),
            ]
        )
        first = register.file(lap("a", flaw("crack", 50, voters=TWO), weld="1", line="A"))
        decide(register, first, "repair", label="R1", welder="Иванов", procedure="RP-2")
        register.file(lap("b", weld="1", line="A"))
        register.sign("A/1", signature("Şahin"))
        register.file(films("c", flaw("porosity", 50), weld="1", line="B"))
        shutil.rmtree(register.file(photo("d", flaw("crack", 50), weld=None)).folder)
    return register.out


def certificate(folder, name):
    """Its .p12 and .pem files."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    valid = now - timedelta(1), now + timedelta(1)
    made = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *valid).sign(key, hashes.SHA256())
    locked = serialization.BestAvailableEncryption(b"secret")
    (folder / f"{name}.p12").write_bytes(pkcs12.serialize_key_and_certificates(b"", key, made, None, locked))
    (folder / f"{name}.pem").write_bytes(made.public_bytes(serialization.Encoding.PEM))
    return folder / f"{name}.p12", folder / f"{name}.pem"


def files_in(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(scope="module")
def signed(out):
    key, trusted = certificate(out.parent, "Şahin")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WELD_CERTIFICATE_PASSWORD", "secret")
        status, _, error = weld(
            "export", out, out.parent / "a.zip", out.parent / "a.pdf", "--certificate", key, *PROJECT
        )
    assert status == 0, error
    return out.parent / "a.zip", out.parent / "a.pdf", trusted


def test_it_holds_the_summary_and_each_joints_whole_history(signed):
    files = files_in(signed[0])
    names = {"A/1": "A/1", "B/1": "B/1", "../x": "_._x", ".._x": "_._x (2)", "CON": "_CON"}
    assert {f"joints/{name}.pdf" for name in names.values()} < set(files)
    assert len(files) == 9
    for name in ("A/1", "B/1", "CON"):
        assert all(f"Weld {name}" in page for page in pdf_pages(files[f"joints/{names[name]}.pdf"]))
    joint = " ".join(pdf_pages(files["joints/A/1.pdf"]))
    assert all(text in joint for text in ("Signed by Şahin", "Şahin, 王", "RP-2", "H7", MARKUP))
    story = ["found REJECT", "repair R1", "found ACCEPT", "Signed it as ACCEPT"]
    assert sorted(story, key=joint.index) == story
    summary = " ".join(pdf_pages(files["summary.pdf"]))
    assert all(text in summary for text in (*PROJECT[1::2], "Still open 5", "Şahin 1 1 100 %", "王 2 1 50 %"))
    assert "A/1" not in summary.partition("Joints still open")[2].partition("Weld log")[0]
    assert "A/1 R1" in summary.partition("Repair list")[2]
    assert any("pictures are missing" in " ".join(pdf_pages(files[name])) for name in files if name.endswith(".pdf"))


def test_names_are_drawn_with_real_letters(signed):
    """A letter that no font has would be drawn as glyph 0, which the embedded fonts' maps would then list."""
    with pikepdf.open(io.BytesIO(files_in(signed[0])["summary.pdf"])) as pdf:
        maps = b"".join(font.ToUnicode.read_bytes() for font in pdf.pages[0].Resources.Font.values())
    assert b"<738B>" in maps.upper()
    assert b"\n<0000> <" not in maps.replace(b"<0000> <FFFF>", b"")


def test_one_pdf_holds_the_same_pages_with_a_bookmark_for_each_joint(signed):
    pages = pdf_pages(signed[1].read_bytes())
    assert len(pages) == sum(len(pdf_pages(each)) for name, each in files_in(signed[0]).items() if name.endswith("pdf"))
    with pypdfium2.PdfDocument(signed[1]) as pdf:
        marks = [(each.get_title(), each.get_dest().get_index()) for each in pdf.get_toc()]
    assert len(marks) == 7
    assert all(pages[index].startswith(f"Weld {name}") for name, index in marks[1:])


def test_a_signature_is_checked_against_a_trusted_certificate(signed, tmp_path):
    stranger = certificate(tmp_path, "Şahin")[1]
    for path in signed[:2]:
        assert "Signed by Common Name: Şahin" in weld("verify", path)[1]
        assert "is trusted" in weld("verify", path, "--trust", signed[2])[1]
        assert "does not vouch" in refusal("verify", path, "--trust", stranger)
    assert "not a certificate" in refusal("verify", signed[0], "--trust", signed[1])


@pytest.mark.skipif(not shutil.which("pdfsig"), reason="Poppler is not installed")
def test_another_program_takes_the_signature(signed):
    said = subprocess.run(["pdfsig", "-nocert", signed[1]], capture_output=True, text=True, check=False).stdout
    assert "Signature is Valid" in said
    assert "Total document signed" in said


def test_any_change_is_found(signed, tmp_path):
    files, name = files_in(signed[0]), "joints/B/1.pdf"
    other = files["joints/A/1.pdf"]
    digests = (hashlib.sha256(each).hexdigest().encode() for each in (files[name], other))
    changes = {
        f"{name} has been changed": files | {name: other},
        "not the list that summary.pdf holds": files
        | {name: other, "manifest.sha256": files["manifest.sha256"].replace(*digests)},
        f"{name} is missing": {each: content for each, content in files.items() if each != name},
        "more.pdf is not in the manifest": files | {"more.pdf": other},
        "manifest.sha256 is missing": {"summary.pdf": files["summary.pdf"]},
    }
    for fault, changed in changes.items():
        assert fault in refusal("verify", zipped(tmp_path / "changed.zip", changed))
    (tmp_path / "cut.zip").write_bytes(signed[0].read_bytes()[:5000])
    assert "damaged" in refusal("verify", tmp_path / "cut.zip")
    content = signed[1].read_bytes()
    for changed in (content + b"\n% more\n", content.replace(b"Summary", b"summary", 1), content[:5000]):
        (tmp_path / "changed.pdf").write_bytes(changed)
        assert weld("verify", tmp_path / "changed.pdf")[0] == 1


def test_an_unsigned_hand_over_remembers_the_project_and_gives_inches(out, signed, tmp_path):
    assert weld("export", out, tmp_path / "b.pdf", "--report-units", "inch")[0] == 0
    text = " ".join(pdf_pages((tmp_path / "b.pdf").read_bytes()))
    assert all(each in text for each in ("Tie-in 4", "4.50 × 0.315 in", "1.97 to 2.09 in"))
    assert "not signed" in weld("verify", tmp_path / "b.pdf")[1]
    assert "not signed" in refusal("verify", tmp_path / "b.pdf", "--trust", signed[2])
    with (tmp_path / "b.pdf").open("ab") as file:
        file.write(b"\n")
    assert "not the file that b.pdf.sha256 lists" in refusal("verify", tmp_path / "b.pdf")


def test_a_certificate_that_cannot_be_opened_is_refused_at_once(out, tmp_path, monkeypatch):
    monkeypatch.setenv("WELD_CERTIFICATE_PASSWORD", "wrong")
    for path in certificate(tmp_path, "A"):
        assert "password is wrong" in refusal("export", out, tmp_path / "a.zip", "--certificate", path)
    assert not list(tmp_path.glob("*.zip"))


def test_a_long_summary_is_set_in_parts_and_loses_no_row(out, signed, tmp_path, monkeypatch):
    monkeypatch.setattr("weld_records.handover.typesetting._ROWS_A_PART", 4)
    assert weld("export", out, tmp_path / "parts.zip")[0] == weld("verify", tmp_path / "parts.zip")[0] == 0
    whole, parts = (pdf_pages(files_in(path)["summary.pdf"]) for path in (signed[0], tmp_path / "parts.zip"))
    assert [int(re.findall(r"Page (\d+)", page)[0]) for page in parts] == [1, 2, 3, 4]
    for row in ("UNINSPECTED", "A/1", "B/1", "%"):
        assert " ".join(parts).count(row) == " ".join(whole).count(row)
