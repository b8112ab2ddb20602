"""The day of docs/day.md: its commands as they are written, and its steps in Chromium."""

import re
import shutil
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from browsing import A_MOMENT_MS, click, drag, fill, opened, pdf_pages, press, served
from commands import weld

DOCS = Path(__file__).parents[1] / "docs"


def follow(step):
    """What the commands under this numbered heading print."""
    section = re.search(rf"^## {step}\. .*?(?=^## |\Z)", (DOCS / "day.md").read_text(), re.MULTILINE | re.DOTALL)[0]
    printed = ""
    for command in re.findall(r"^weld (.*)", section, re.MULTILINE):
        status, out, error = weld(*command.split())
        assert status == 0, (command, error)
        printed += out
    return printed


def open_joint(page, address, name, inspector):
    page.goto(f"{address}/?show=all")
    click(page, page.get_by_role("link", name=name, exact=True))
    page.locator("#name").fill(inspector)
    page.keyboard.press("Enter")


def settle(page, key):
    """Press the key on each finding that is for review, and clear each gap that is."""
    while page.locator("nav a.review").count():
        page.wait_for_timeout(A_MOMENT_MS)
        press(page, key if page.get_by_role("button", name="Reject").count() else "e")


def test_a_day_from_the_weld_list_to_the_hand_over(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()
    shutil.copy(DOCS / "welds.csv", "docs")
    assert "kept 'Spool' as given" in follow(1)
    assert re.search(r"REJECT .*W-001", follow(2))

    with served(Path("reports")) as address, opened(browser) as page:
        open_joint(page, address, "P-101/W-002", "Иванов")
        page.get_by_label("set markers").check()
        drag(page, ".picture image", (0.002, 0.1), (0.998, 0.1))
        fill(page, marker1_mm="0", marker2_mm="200", technique="DWSI", iqi_seen="W13")
        press(page, "Enter")
        settle(page, "x")
        press(page, "s", "RT2 0002", "Enter")

        open_joint(page, address, "P-101/W-001", "Şahin")
        click(page, page.locator("nav a.reject", has_text="Crack"))
        page.keyboard.press("r")
        fill(page, welder="王", procedure="RP-2")
        page.get_by_role("button", name="Tick all").click()
        click(page, page.get_by_role("button", name="Save"))
        expect(page.locator("#verdict")).to_have_text("incomplete")

        assert "W-001R1 is not in the weld list, and it may be a repair of P-101/W-001" in follow(5)
        open_joint(page, address, "P-101/W-001R1", "Şahin")
        press(page, "o", "Enter")
        expect(page.locator("h1")).to_have_text("P-101/W-001")
        settle(page, "d")
        expect(page.locator("#verdict")).to_have_text("accept")
        press(page, "s", "VT2 0001", "Enter")

    assert "handover.zip is whole: 5 files" in follow(7)
    with zipfile.ZipFile("handover.zip") as archive:
        pdfs = {name: pdf_pages(archive.read(name)) for name in archive.namelist() if name.endswith(".pdf")}
    summary = " ".join(pdfs.pop("summary.pdf"))
    assert re.findall(r"P-10\d/W-\d+", summary.partition("Joints still open")[2].partition("Weld log")[0]) == [
        "P-101/W-002",
        "P-102/W-001",
    ]
    assert re.search(r"Repair list .*P-101/W-001 R1 \S+ 王 RP-2 .* Şahin yes .*AB 1 1 100 %", summary)
    for name, pages in pdfs.items():
        assert all(f"Weld {name.removeprefix('joints/').removesuffix('.pdf')}" in page for page in pages)
    repaired, film = (" ".join(pdfs[f"joints/P-101/W-00{number}.pdf"]) for number in (1, 2))
    assert re.search(
        r"ACCEPT Signed by Şahin.*H4471.*History.*REJECT.*repair R1.*ACCEPT.*Signed it as ACCEPT", repaired
    )
    assert all(chart in repaired for chart in ("Cap height", "Cap width", "High-low", "Toe angle"))
    assert re.search(r"REJECT Signed by Иванов.*radiographic testing.*DWSI.*along the weld from \d+ to \d+ mm", film)
    assert "ISO 17637" not in film
