"""The review page's forms, as decisions."""

from typing import Any

from werkzeug.datastructures import MultiDict

from weld_core.errors import InputError
from weld_records.joints.films import FILM_FIELDS, TARGET_PREFIX
from weld_records.joints.joint import Joint
from weld_records.pages.wording import MM_PER_INCH
from weld_verdict.joints.decisions import CUT_OUT, READINGS, Decision, now

Form = MultiDict[str, str]

#: The texts and the numbers that each action takes.
_TEXTS = {
    "kind": ("kind",),
    "add": ("kind",),
    "repair": ("label", "welder", "procedure", "date"),
    "describe": FILM_FIELDS,
}
_NUMBERS = {"gauge": READINGS, "add": (*READINGS, "start_mm", "end_mm", "axial_mm", "axial_span_mm")}


def decisions_of(form: Form, joint: Joint) -> list[Decision]:
    """One for each finding that the form names: as an `item` of its inspection, or as `repaired`, of any."""
    action, details = form["action"], _details(form)
    targets = [(form["of"], key) for key in form.getlist("item")]
    targets += [(value.partition(" ")[0], value.partition(" ")[2]) for value in form.getlist("repaired")]
    if action in ("add", "describe"):
        targets = [(form["of"], TARGET_PREFIX + form["image"] if action == "describe" else "")]
    elif details.get("label") == CUT_OUT:
        # What was found after the cut-out is in the new weld.
        cut_at = Decision("", action, "", form["name"], details).date if "date" in details else now()
        removed = (item for item in joint.items if item.is_open_finding and item.inspection.made <= cut_at)
        targets += [(item.inspection.id, item.key) for item in removed]
    name, note = form["name"].strip(), form.get("note", "").strip()
    return [Decision(inspection, action, key, name, details, note) for inspection, key in dict.fromkeys(targets)]


def _details(form: Form) -> dict[str, Any]:
    action, given = form["action"], {name: text.strip() for name, text in form.items() if text.strip()}
    details: dict[str, Any] = {name: given[name] for name in _TEXTS.get(action, ()) if name in given}
    try:
        details |= {name: _number(given[name], name) for name in _NUMBERS.get(action, ()) if name in given}
        if action == "add" and "box" in given:
            x0, y0, x1, y1 = _pixels(given["box"])
            details |= {"box": [x0, y0, x1, y1], "image": form["image"]}
        if action == "describe" and any(name.startswith("marker") for name in given):
            details["markers"] = [
                [*_pixels(form.get(f"marker{each}_px", "")), _number(form.get(f"marker{each}_mm", ""), "mm")]
                for each in (1, 2)
            ]
    except ValueError:
        raise InputError("a reading or a place is missing, or is not a number") from None
    return _in_order(details, given.get("order")) if {"start_mm", "end_mm"} <= details.keys() else details


def _in_order(details: dict[str, Any], order: str | None) -> dict[str, Any]:
    """A flaw that ends before it starts lies across the datum. That is as often a slip, so the person must say."""
    start, end = details["start_mm"], details["end_mm"]
    if end >= start or order == "across":
        return details
    if order != "swapped":
        raise InputError(f"does it lie from {end:g} to {start:g} mm, or from {start:g} across the datum to {end:g} mm?")
    return details | {"start_mm": end, "end_mm": start}


def _number(text: str, name: str) -> float:
    """With a decimal point or comma. A length may end in mm, or in `in` or " for inches."""
    text = text.strip().lower().replace(",", ".")
    if name.endswith("mm") and text.endswith(("in", '"')):
        return round(float(text.removesuffix("in").removesuffix('"')) * MM_PER_INCH, 4)
    return float(text.removesuffix("mm") if name.endswith("mm") else text)


def _pixels(text: str) -> list[float]:
    return [float(each) for each in text.replace(",", " ").split()]
