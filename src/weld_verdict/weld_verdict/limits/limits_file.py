"""Reading a standard from its limits file. docs/standards.md gives the format."""

import math
import re
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from weld_core.errors import InputError
from weld_core.kinds import FILLET_KINDS, ISO6520
from weld_core.settings import Job
from weld_core.yaml_files import read_yaml
from weld_verdict.limits.standard import SHAPE_MEASURES, Limit, Rule, Standard

_FOLDER = Path(__file__).parents[1] / "standards"
_DEFAULT = "iso5817-c"
#: The 2023 edition changes none of the limits that the 2014 edition's files hold, so it differs only in its title.
_EDITION_2023 = {f"iso5817-2023-{level}": f"iso5817-{level}" for level in "bcd"}
#: A rule that names no joint holds for these. The limit on a butt weld's toe would reject every fillet.
_USUAL_JOINT = dict.fromkeys(FILLET_KINDS, "fillet") | {"toe_angle": "butt"}
_CHOICES = {
    "where": ("surface", "inside", "anywhere"),
    "shape": ("any", "elongated", "rounded"),
    "joint": ("butt", "fillet", "any"),
}


def standard_of(job: Job, inside: bool = False, joint: str = "butt") -> Standard:
    """The job's standard, with the rules that may hold for its wall and `joint`, on the surface or `inside`."""
    name = job.standard or _DEFAULT
    if name.lower() not in _shipped() and not Path(name).is_file():
        raise InputError(f"--standard {name} is not one of {', '.join(_shipped())}, nor a limits file")
    standard = _shipped_standard(name.lower()) if name.lower() in _shipped() else _read(Path(name))
    wall = job.wall_mm
    rules = [rule for rule in standard.rules if wall is None or rule.wall_over < wall <= rule.wall_up_to]
    rules = [rule for rule in rules if rule.where != ("surface" if inside else "inside")]
    rules = [rule for rule in rules if rule.joint in (joint, "any")]
    if job.spatter_mm is not None:
        rules.append(Rule("spatter", "the job's limit on spatter", limit=Limit(fixed=job.spatter_mm)))
    throat = job.throat_mm if joint == "fillet" else None
    return replace(standard, rules=tuple(rules), wall=wall, inside=inside, throat=throat)


def shipped_name(text: str) -> str | None:
    """The shipped standard that people mean by a text such as "API 1104" or "EN ISO 5817 level B", if it is plain."""
    letters = re.sub(r"[^a-z0-9]", "", text.lower())
    if iso := re.fullmatch(r"(?:(?:bs|din|nen|nf)?en)?iso5817(2014|2023)?(?:quality)?(?:level|class)?([bcd])", letters):
        return f"iso5817-2023-{iso[2]}" if iso[1] == "2023" else f"iso5817-{iso[2]}"
    return {"api1104": "api1104", "apistd1104": "api1104", "b313": "b31.3", "asmeb313": "b31.3"}.get(letters)


@cache
def _shipped() -> list[str]:
    return sorted([*(path.stem for path in _FOLDER.glob("*.yaml")), *_EDITION_2023])


@cache
def _shipped_standard(name: str) -> Standard:
    if name in _EDITION_2023:
        earlier = _shipped_standard(_EDITION_2023[name])
        return replace(earlier, title=earlier.title.replace(":2014", ":2023"))
    return _read(_FOLDER / f"{name}.yaml")


def _read(path: Path) -> Standard:
    content = read_yaml(path)
    if not (isinstance(content, dict) and content.get("title") and isinstance(content.get("rules"), list)):
        raise InputError(f"{path}: a limits file needs a `title` and a list of `rules`")
    rules = []
    for number, entry in enumerate(content["rules"], 1):
        try:
            rules.append(_rule(entry))
        except ValueError as error:
            raise InputError(f"{path}: rule {number}: {error}") from None
    cannot_see = content.get("cannot_see") or []
    if not isinstance(cannot_see, list) or any(isinstance(each, dict | list) for each in cannot_see):
        raise InputError(f"{path}: `cannot_see` must be a list of texts, such as [root flaws]")
    return Standard(str(content["title"]), tuple(rules), tuple(map(str, cannot_see)), None)


def _checked(entry: Any, target: type) -> dict[str, Any]:
    """The entry's values, if each is a known key's and of its type."""
    if not isinstance(entry, dict):
        raise ValueError(f"expected keys and values, not {entry!r}")
    types = {item.name: item.type for item in fields(target)}
    values = {}
    for key, value in entry.items():
        if key not in types:
            raise ValueError(f"{key!r} is not one of {', '.join(types)} (decimals take a point, not a comma)")
        if types[key] == Limit | None:
            value = Limit(**_checked(value, Limit))
        elif types[key] == tuple[str, ...]:
            if not isinstance(value, list):
                raise ValueError(f"{key} must be a list, not {value!r}")
            value = tuple(map(str, value))
        elif types[key] is bool and not isinstance(value, bool):
            raise ValueError(f"{key} must be true or false, not {value!r}")
        elif types[key] is str:
            value = str(value)
        elif types[key] is not bool and not (type(value) in (int, float) and value >= 0):
            raise ValueError(f"{key} must be a number, 0 or more, not {value!r}")
        values[key] = value
    return values


def _rule(entry: Any) -> Rule:
    values = _checked(entry, Rule)
    if values.get("kind") not in ISO6520:
        raise ValueError(f"kind must be one of {', '.join(ISO6520)}")
    rule = Rule(**{"rule": values["kind"], "joint": _USUAL_JOINT.get(values["kind"], "any")} | values)
    if not set(rule.summed_with) <= set(ISO6520):
        raise ValueError(f"summed_with must name kinds among {', '.join(ISO6520)}")
    if rule.summed_with and not rule.window:
        raise ValueError("summed_with needs a `window`")
    for key, choices in _CHOICES.items():
        if getattr(rule, key) not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
    if rule.measure == "area_percent" and not (rule.where == "inside" and 0 < (rule.window or 0) < math.inf):
        raise ValueError("area_percent needs `where: inside` and a `window`")
    measures = SHAPE_MEASURES.get(rule.kind, ("width_mm", "depth_mm", "area_percent"))
    if rule.measure not in (*measures, "length_mm"):
        raise ValueError(f"the measure of {rule.kind} is one of {', '.join(measures)}, length_mm")
    if rule.forbidden == bool(rule.limit):
        raise ValueError("give either a `limit` or `forbidden: true`")
    if rule.limit and "measure" not in values and rule.window is None and rule.kind in SHAPE_MEASURES:
        raise ValueError(f"say which `measure` the limit is on: {', '.join(measures)} or length_mm")
    if rule.limit and rule.limit.max < math.inf and rule.limit == Limit(max=rule.limit.max):
        raise ValueError("`max` only caps a formula; give a plain limit as `fixed`")
    return rule
