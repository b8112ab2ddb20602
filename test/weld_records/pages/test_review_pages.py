"""The review pages and the overview, in Chromium."""

from datetime import date

import pytest
from playwright.sync_api import expect

from browsing import drag, press
from commands import json_lines, weld
from joints import flaw, lap, photo
from weld_records.lists.welds import Weld
from weld_records.pages.review_app import review_app
from weld_records.register import Register

NUMBER = "<b>=1+1</b>"


@pytest.fixture
def out(tmp_path):
    with Register(tmp_path) as register:
        register.add_welds([Weld(NUMBER, 8, 114.3, 12, ("Welder A",)), Weld("W-2", 8, chainage_m=24), Weld("W-3")])
        flaws = flaw("crack", 50), flaw("undercut", 200, 20, depth_mm=0.5), flaw("other", 300)
        register.file(lap("a", *flaws, unseen=[(100, 120)], weld=NUMBER, position=(52, 5)))
        register.file(photo("b", weld="W-2"))
    return tmp_path


def test_a_joint_is_settled_and_signed_by_keyboard(page, address, out):
    page.goto(address)
    expect(page.get_by_role("link", name=NUMBER)).to_be_focused()
    press(page, "Enter")
    verdict, item = page.locator("#verdict"), page.locator("#item h3")
    expect(page.locator("h1")).to_have_text(NUMBER)
    expect(page.locator("#item figure")).to_have_count(3)
    expect(verdict).to_have_text("incomplete")
    press(page, "Inspector A", "Enter", "c")
    expect(verdict).to_have_text("reject")
    page.reload()
    expect(verdict).to_have_text("reject")
    expect(item).to_contain_text("Undercut")
    press(page, "g", "0,3", "Enter")
    press(page, "t", "spa", "Enter")
    expect(item).to_contain_text("Glare")
    press(page, "e")
    with page.expect_navigation():
        page.locator("nav a", has_text="Crack").click()
    page.keyboard.press("a")
    expect(page.locator("#error")).to_contain_text("beyond a limit")
    press(page, "d")
    expect(verdict).to_have_text("accept")
    press(page, "s", "VT2 0001", "Enter")
    expect(page.locator("#standing")).to_contain_text("Signed by Inspector A")
    with Register(out) as register:
        decisions = register.joint(NUMBER).inspections[0].record["review"]["decisions"]
    assert [(each["action"], each["details"]) for each in decisions] == [
        ("confirm", {}),
        ("gauge", {"depth_mm": 0.3}),
        ("kind", {"kind": "spatter"}),
        ("clear", {}),
        ("dismiss", {}),
    ]
    page.get_by_text("Record to print").click()
    expect(page.locator(".testing")).to_contain_text("VT2 0001")
    assert page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") == 1


def test_a_missed_flaw_is_dragged_onto_a_picture(page, address, out):
    page.set_viewport_size({"width": 820, "height": 1180})
    page.goto(f"{address}/next/1")
    page.keyboard.type("Inspector A\n")
    drag(page, ".picture image", (0.25, 0.25), (0.5, 0.5))
    press(page, "Enter")
    expect(page.locator("#verdict")).to_have_text("reject")
    with Register(out) as register:
        assert register.joint("W-2").items[0].subject["box"] == pytest.approx([50, 100, 100, 200], abs=1.5)


def test_the_overview_filters_and_maps_with_no_network(page, out):
    with Register(out) as register:
        register.publish()
    page.context.set_offline(True)
    page.goto((out / "index.html").as_uri())
    welds = page.locator("#joints tbody tr:visible td:first-child")
    expect(welds).to_have_text([NUMBER, "W-2", "W-3"])
    page.locator("#map").click()
    expect(welds).to_have_text([NUMBER])
    page.get_by_role("button", name="uninspected").click()
    expect(welds).to_have_text(["W-3"])
    page.get_by_role("button", name="joints").click()
    page.get_by_label("Filter").fill("welder a")
    expect(welds).to_have_text([NUMBER])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({}, 403),
        ({"Origin": "http://other.invalid", "Host": "other.invalid"}, 400),
    ],
)
def test_only_its_own_pages_can_post(out, headers, status):
    with Register(out) as register:
        joint = register.joint("W-2")
        form = {"of": joint.summary()["id"], "action": "clear", "item": "all", "name": "A", "basis": joint.basis}
        answer = (
            review_app(out, lambda: None).test_client().post(f"/joint/{joint.id}/decide", data=form, headers=headers)
        )
        assert (answer.status_code, bool(register.decided())) == (status, status == 200)


def test_a_radiograph_is_reviewed_and_signed_like_the_rest(tmp_path):
    assert weld("simulate", "ct", "--out", tmp_path / "ct", "--count", 1)[0] == 0
    (record,) = json_lines("inspect", tmp_path / "ct/images", "--as", "ct", "--standard", "api1104", "--out", tmp_path)
    client = review_app(tmp_path, lambda: None).test_client()

    def post(route, **form):
        with Register(tmp_path) as register:
            form |= {"of": record["id"], "name": "A", "basis": register.joint(1).basis}
        answer = client.post(f"/joint/1/{route}", data=form, headers={"Origin": "http://localhost"})
        assert answer.status_code == 200, answer.text
        return client.get(answer.json["next"]).text

    for number in range(len(record["findings"])):
        post("decide", action="dismiss", item=f"1-{number + 1}")
    assert '"verdict"><span class="tag accept"' in post("decide", action="clear", item="all")
    place = {"image": record["images"][0]["image"], "box": "10 10 30 20"}
    assert '"verdict"><span class="tag reject"' in post("decide", action="add", item="", kind="crack", **place)
    assert "Signed by A" in post("sign", certificate="RT2 0001", date=date.today().isoformat())
    assert "Added by a person" in next(tmp_path.glob(f"signed/*/1/{record['id']}.html")).read_text()
