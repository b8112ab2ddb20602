"""Every page on a phone and on paper."""

import re

import pypdfium2

from browsing import MEASURE, PHONE, pdf_pages
from commands import weld
from joints import TWO, decide, films, flaw, lap, photo, signature
from weld_records.lists.welds import Weld

LONG = "6in-P-1001-A1A-HC_spool_07_field_weld_0412"


def test_every_page_is_readable_on_a_phone(page, address, register, flawed_bag):
    register.add_welds([Weld(LONG, 8, line="P-101", welders=("Şahin", "Иванов"), other=(("Remark", LONG),))])
    assert weld("inspect", flawed_bag, "--weld", LONG, "--out", register.out)[0] == 0
    decide(register, register.file(photo("b", flaw("crack", 50), flaw("porosity", 150), weld="W-2")), "confirm")
    register.file(films(LONG, flaw("porosity", 50, voters=TWO), count=2, weld="W-3"))
    register.file(lap("c", flaw("crack", 50, voters=TWO), unseen=[(350, 10)], weld="W-4"))
    register.sign("W-4", signature())
    register.publish()
    paths = ["", "?show=all", *(f"joint/{number}" for number in range(1, 5))]
    paths += [f"files/{path.relative_to(register.out)}" for path in register.out.rglob("*.html")]
    page.set_viewport_size(PHONE)
    for path in paths:
        page.goto(f"{address}/{path}")
        smallest_text, narrowest_picture, width = page.evaluate(MEASURE)
        assert (smallest_text >= 11, narrowest_picture >= 150, width) == (True, True, 390), path
    assert len(paths) == 17


def test_each_film_is_printed_under_its_own_name(page, register):
    pores = [flaw("porosity", 12 * n, voters=TWO) for n in range(14)]
    page.goto((register.file(films("a", *pores, count=6)).folder / "report.html").as_uri())
    content = page.pdf(prefer_css_page_size=True)
    names = []
    with pypdfium2.PdfDocument(content) as pdf:
        for sheet, text in zip(pdf, pdf_pages(content), strict=True):
            pictures = [
                each
                for each in sheet.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                if each.get_px_size() == (400, 200)
            ]
            names += (headed := re.findall(r"(\w)\.png 0\.1 mm a pixel", text))
            assert len(pictures) == len(headed)
            assert "W-1" in text
            assert ("Findings in f.png" in text) == ("Seen by" in text)
    assert names == list("fabcde")


def test_a_long_list_is_printed_whole(page, address, register):
    register.add_welds(Weld(f"W-{number}") for number in range(399))
    register.publish()
    page.goto((register.out / "index.html").as_uri())
    assert page.locator("#joints tbody tr:visible").count() == 200
    assert len(set(re.findall(r"W-\d+", " ".join(pdf_pages(page.pdf()))))) == 399


def test_a_long_queue_is_printed_whole(page, address, register, monkeypatch):
    monkeypatch.setattr("weld_records.pages.review_app._QUEUE_ROWS", 2)
    for number in range(3):
        register.file(photo(str(number), weld=f"W-{number}"))
    page.goto(address)
    assert page.locator("tbody tr:visible").count() == 2
    assert re.findall(r"W-\d", " ".join(pdf_pages(page.pdf()))) == ["W-0", "W-1", "W-2"]
