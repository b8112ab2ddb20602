"""What goes wrong between a person and the review pages: two tabs, double presses, slips, and joints that change."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import A_MOMENT_MS, PHONE, click, drag, fill, press
from joints import TWO, decide, films, flaw, lap, photo, signature
from weld_records.lists.welds import Weld


def visit(page, address, name="Inspector A", joint=1):
    page.goto(f"{address}/joint/{joint}")
    page.locator("#name").fill(name)
    page.keyboard.press("Enter")
    return page


def decisions(register, weld="W-1"):
    inspections = register.joint(weld).inspections
    return [each for inspection in inspections for each in inspection.standing.inspection.decisions]


def test_each_tab_decides_and_signs_under_its_own_name(page, address, register):
    register.file(lap("a", flaw("crack", 50), flaw("other", 200)))
    register.file(lap("b", weld="W-2"))
    register.sign("W-2", signature("Иванов", "RT2 0002"))
    visit(page, address, "Şahin")
    other = visit(page.context.new_page(), address, "Иванов")
    press(page, "d")
    other.reload()
    press(other, "d")
    page.reload()
    page.keyboard.press("s")
    expect(page.locator("#sign")).to_contain_text("You sign as Şahin")
    expect(page.locator("#sign [name=certificate]")).to_have_value("")
    press(page, "VT2 0001", "Enter")
    assert [each.name for each in decisions(register)] == ["Şahin", "Иванов"]
    assert register.joint("W-1").signature["name"] == "Şahin"


def test_a_double_press_is_one_decision(page, address, register):
    register.file(lap("a", *(flaw(kind, 50 * n + 20) for n, kind in enumerate(["crack", "other"] * 2))))
    visit(page, address)
    # The page's clock stands still, and is moved by hand.
    page.clock.set_fixed_time(1000)
    page.reload()
    spot = page.get_by_role("button", name="Dismiss").bounding_box()
    presses = [lambda: page.mouse.click(spot["x"] + 20, spot["y"] + 20), lambda: page.keyboard.press("d")]
    for number, again in enumerate(presses, 1):
        page.clock.set_fixed_time(1000 + 10 * number)
        with page.expect_navigation():
            again()
        page.clock.set_fixed_time(1000.3 + 10 * number)
        again()
        expect(page.locator("#error")).to_contain_text("double press")
        assert len(decisions(register)) == number


def test_a_signed_joint_is_changed_only_on_purpose_and_keeps_its_signatures(page, address, register):
    register.file(lap("a", flaw("crack", 50, voters=TWO)))
    unaware = visit(page.context.new_page(), address, "Inspector B")
    register.sign("W-1", signature("Şahin"))
    press(unaware, "c")
    expect(unaware.locator("#changed")).to_contain_text("Şahin signed it as REJECT")
    visit(page, address)
    for key in "cdxrm":
        page.keyboard.press(key)
        expect(page.locator("#unsign")).to_be_visible()
        page.keyboard.press("Escape")
    assert not decisions(register)
    press(page, "c", "Enter")
    expect(page.locator("#lapse")).to_contain_text("Şahin signed it as REJECT")
    expect(page.locator("#lapse")).to_contain_text("Inspector A confirmed: crack 50 to 53 mm")
    press(page, "s", "VT2 0001", "Enter")
    expect(page.locator("#history tbody tr")).to_contain_text(
        ["found REJECT", "no longer holds", "Confirmed", "Signed"]
    )


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda register: register.sign("W-1", signature("Иванов")), "Иванов signed it"),
        (lambda register: register.add_welds([Weld("W-1", welders=("MO",))]), "Welder from JK to MO"),
        (lambda register: register.file(lap("live", flaw("crack", 9, voters=TWO))), "crack 9 to 12 mm"),
    ],
)
def test_nobody_signs_what_they_have_not_seen(page, address, register, change, told):
    register.add_welds([Weld("W-1", welders=("JK",))])
    register.file(lap("a"))
    visit(page, address).keyboard.press("s")
    change(register)
    press(page, "VT2 0001", "Enter")
    expect(page.locator("#changed")).to_contain_text(told)
    assert "Inspector A" not in [each["name"] for each in register.joint("W-1").signatures]


def test_a_live_report_during_a_review_is_shown_and_loses_nothing_typed(page, address, register):
    register.file(lap("a", flaw("undercut", 200, 20, depth_mm=0.5), unseen=[(10, 30)]))
    visit(page, address).keyboard.press("g")
    fill(page, depth_mm="0,3", note="by pit gauge")
    register.file(lap("live", flaw("crack", 100), unseen=[(300, 320)]))
    register.publish()
    press(page, "Enter")
    expect(page.locator("#gauge output")).to_contain_text("crack 100 to 103 mm")
    press(page, "Enter")
    page.locator("#note").fill("only a scratch")
    page.keyboard.press("Enter")
    register.add_welds([Weld("W-1", wps="P-1")])
    press(page, "d")
    expect(page.locator("#changed")).to_contain_text("WPS P-1")
    page.wait_for_timeout(A_MOMENT_MS)
    press(page, "d")
    assert [(each.action, each.details, each.note) for each in decisions(register)] == [
        ("gauge", {"depth_mm": 0.3}, "by pit gauge"),
        ("dismiss", {}, "only a scratch"),
    ]


def test_every_page_that_a_link_opens_is_current(page, address, register):
    register.file(photo("a", flaw("crack", 50)))
    report = visit(page, address).get_by_role("link", name="Full report")
    click(page, report)
    expect(page.locator(".verdict strong")).to_have_text("review")
    page.go_back()
    press(page, "c")
    click(page, report)
    expect(page.locator(".verdict strong")).to_have_text("reject")
    click(page, page.get_by_role("link", name="The joint's whole record"))
    expect(page.locator("h1")).to_have_text("Joint W-1 reject")
    page.goto(f"{address}/files/index.html")
    expect(page.locator("#joints .tag")).to_have_text("reject")


def test_a_missed_flaw_is_added_as_it_was_meant(page, address, register):
    def last():
        return max((item for item in register.joint("W-1").items), key=lambda item: item.key).subject

    register.file(lap("a"))
    visit(page, address)
    drag(page, ".strip", (0.5, 0.2), (0.5, 0.8))
    press(page, "Enter")
    assert (last()["start_mm"], last()["end_mm"], last()["axial_span_mm"]) == pytest.approx((90, 90, 12), abs=1)

    drag(page, ".strip", (0.1, 0.1), (0.245, 0.9))
    page.locator("#add [name=kind]").select_option("porosity")
    press(page, "Enter")
    expect(page.locator("#item")).to_contain_text("Not measured")
    assert (last()["length_mm"], last()["status"]) == (None, "review")
    press(page, "u")
    assert last()["dismissed"]
    expect(page.locator("#history")).to_contain_text("Withdrew an added flaw")

    for order, ends in (("swapped", (100, 120)), ("across", (120, 100))):
        page.keyboard.press("m")
        fill(page, start_mm="120", end_mm="100")
        page.keyboard.press("Enter")
        expect(page.locator("#add output")).to_contain_text("across the datum")
        page.locator(f"#order [value={order}]").check()
        press(page, "Enter")
        assert (last()["start_mm"], last()["end_mm"]) == ends


def test_one_high_cap_is_settled_and_repaired_at_once(page, address, register):
    caps = [flaw("excess", 12 * n, 8, TWO, height_mm=3.1, cap_width_mm=14) for n in range(10)]
    register.file(lap("a", *caps, flaw("crack", 250, voters=TWO), flaw("crack", 300, voters=TWO)))
    visit(page, address)
    expect(page.locator("nav b")).to_have_text(["Excess × 10", "Crack", "Crack"])
    expect(page.locator("#item h3")).to_have_count(10)
    click(page, page.get_by_role("link", name="settle this one alone").first)
    press(page, "d")
    press(page, "x")
    assert [item.state for item in register.joint("W-1").items].count("reject") == 11
    page.keyboard.press("r")
    fill(page, welder="王", procedure="RP-2")
    page.get_by_label("Crack, 250").check()
    press(page, "Enter")
    (repair,) = register.joint("W-1").repairs
    assert (repair.label, len(repair.items), repair.decision.details["welder"]) == ("R1", 10, "王")
    page.keyboard.press("r")
    page.locator("#repair [name=label]").select_option("cut-out")
    press(page, "Enter")
    expect(page.locator("#verdict")).to_have_text("incomplete")


def test_a_film_is_windowed_zoomed_measured_and_placed(page, address, register):
    def grey():
        picture = cv2.imdecode(np.frombuffer(page.locator(".picture").screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
        return picture[len(picture) // 4, picture.shape[1] // 2]

    register.file(films("a", flaw("porosity", 100, 20)))
    visit(page, address)
    assert grey() == pytest.approx(150, abs=2)
    page.get_by_label("Window").fill("0.5")
    page.get_by_label("Level").fill("0.7")
    assert grey() == pytest.approx((150 - 0.7 * 255) / 0.5 + 127.5, abs=3)
    page.get_by_label("measure").check()
    drag(page, ".picture image", (0.25, 0.5), (0.75, 0.5))
    expect(page.locator("#measured")).to_have_text("20.0 mm")
    page.keyboard.press("+")
    expect(page.locator(".picture")).to_have_attribute("viewBox", "100 50 200 100")
    page.keyboard.press("0")
    page.get_by_label("set markers").check()
    drag(page, ".picture image", (0.125, 0.1), (0.875, 0.1))
    fill(page, marker1_mm="100", marker2_mm="130", technique="DWSI", iqi_seen="W13")
    press(page, "Enter")
    expect(page.locator("#item h3")).to_contain_text("along the weld from 105 to 107 mm")


def test_the_queue_is_true_and_its_filter_exact(page, address, register):
    register.add_welds([Weld("W1", welders=("RE",)), Weld("W10", welders=("JK",)), Weld("W2", tests="VT+RT")])
    register.file(lap("a", flaw("crack", 50), weld="W1"))
    register.file(lap("b", flaw("crack", 50, voters=TWO), unseen=[(10, 30)], weld="W10"))
    decide(register, register.file(lap("c", flaw("crack", 50), weld="W3")), "repair")
    register.file(lap("d", weld="W2"))
    register.file(lap("e", weld="W4"))
    register.sign("W10", signature())
    welds = page.locator("tbody tr:visible td:first-child")
    page.set_viewport_size(PHONE)
    page.goto(f"{address}/?show=unsigned")
    expect(welds).to_have_text(["W4"])
    page.goto(address)
    expect(welds).to_have_text(["W1", "W2"])
    click(page, page.get_by_role("link", name="W1"))
    press(page, "Inspector A", "Enter", "c")
    page.go_back()
    expect(welds).to_have_text(["W2"])
    for wanted, found in (("re", ["W1"]), ("w1", ["W1"]), ("W1*", ["W1", "W10"]), ("reject, jk", ["W10"])):
        page.goto(f"{address}/?find={wanted}")
        expect(welds).to_have_text(found)
        page.goto(f"{address}/files/index.html")
        page.get_by_label("Filter").fill(wanted)
        expect(page.locator("#joints").locator(welds)).to_have_text(found)
    click(page, page.locator("#joints tr:visible").get_by_role("link", name="report"))
    page.go_back()
    expect(page.get_by_label("Filter")).to_have_value("reject, jk")
    expect(page.locator("#joints").locator(welds)).to_have_text(["W10"])
