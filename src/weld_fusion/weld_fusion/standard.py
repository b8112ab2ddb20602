"""Acceptance limits, read from YAML."""

import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import yaml

from weld_core.errors import InputError
from weld_core.kinds import ISO6520
from weld_core.settings import Job

_FOLDER = Path(__file__).parent / "standards"
#: What can be measured of each kind, besides `length_mm`.
_MEASURES = {
    "undercut": ("depth_mm",),
    "underfill": ("depth_mm",),
    "excess": ("height_mm", "lesser_height_mm"),
    "misalignment": ("height_mm",),
    "toe_angle": ("toe_angle_deg",),
}


@dataclass(frozen=True)
class Limit:
    """min(fixed + wall × the wall + width × the cap's width + weld × the weld's length, max)."""

    fixed: float = 0.0
    wall: float = 0.0
    width: float = 0.0
    weld: float = 0.0
    max: float = math.inf

    def at(self, wall: float | None, width: float | None = None, weld: float | None = None) -> float | None:
        """None if it needs something that is unknown."""
        terms = [
            (share, value) for share, value in ((self.wall, wall), (self.width, width), (self.weld, weld)) if share
        ]
        if any(value is None for _, value in terms):
            return None
        return round(min(self.fixed + sum(share * (value or 0) for share, value in terms), self.max), 6)


@dataclass(frozen=True)
class Rule:
    kind: str
    rule: str
    forbidden: bool = False
    measure: str = "length_mm"
    limit: Limit | None = None
    at_least: bool = False
    #: surface, inside (as a radiograph shows it) or anywhere.
    where: str = "anywhere"
    #: any, elongated or rounded.
    shape: str = "any"
    #: Lengths, or shares of the weld's area, are summed over any stretch of weld this long, counting flaws that are
    #: `deeper_than` a limit.
    window: float | None = None
    deeper_than: Limit | None = None
    wall_over: float = 0.0
    wall_up_to: float = math.inf
    #: Going beyond the limit asks for a person's decision, and does not reject.
    advisory: bool = False
    #: Whether the figures were checked against a source.
    confirmed: bool = True

    @property
    def needs_wall(self) -> bool:
        return self.wall_over > 0 or self.wall_up_to < math.inf


@dataclass(frozen=True)
class Standard:
    title: str
    rules: tuple[Rule, ...]
    cannot_see: tuple[str, ...]
    wall: float | None
    #: Whether these are the rules for radiographs.
    inside: bool = False

    @classmethod
    def of(cls, job: Job, inside: bool = False) -> "Standard":
        """The job's standard, with the rules that may hold for its wall, on the surface or `inside` the weld."""
        shipped = {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}
        name = job.standard or "iso5817-c"
        path = shipped.get(name.lower(), Path(name))
        if not path.is_file():
            raise InputError(f"--standard {name} is not one of {', '.join(shipped)}, nor a limits file")
        standard = _read(path)
        wall = job.wall_mm
        rules = [rule for rule in standard.rules if wall is None or rule.wall_over < wall <= rule.wall_up_to]
        rules = [rule for rule in rules if rule.where != ("surface" if inside else "inside")]
        if job.spatter_mm is not None:
            rules.append(Rule("spatter", "the job's limit on spatter", limit=Limit(fixed=job.spatter_mm)))
        return replace(standard, rules=tuple(rules), wall=wall, inside=inside)

    def rules_for(self, kind: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.kind == kind]

    def limit_on(self, kind: str, width: float | None = None) -> float | None:
        """The tightest known limit on a shape flaw's depth, height or angle; 0 if it is forbidden."""
        limits = []
        for rule in self.rules_for(kind):
            if rule.forbidden:
                limits.append(0.0)
            elif (
                rule.limit
                and rule.measure in _MEASURES[kind]
                and (limit := rule.limit.at(self.wall, width)) is not None
            ):
                limits.append(limit)
        return (max if kind == "toe_angle" else min)(limits, default=None)


def _read(path: Path) -> Standard:
    try:
        content = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML ({' '.join(str(error).split())})") from None
    if not (isinstance(content, dict) and content.get("title") and isinstance(content.get("rules"), list)):
        raise InputError(f"{path}: a limits file needs a `title` and a list of `rules`")
    rules = []
    for number, entry in enumerate(content["rules"], 1):
        try:
            rules.append(_rule(entry))
        except ValueError as error:
            raise InputError(f"{path}: rule {number}: {error}") from None
    return Standard(str(content["title"]), tuple(rules), tuple(map(str, content.get("cannot_see") or ())), None)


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
    rule = Rule(**{"rule": values["kind"]} | values)
    for key, choices in (("where", ("surface", "inside", "anywhere")), ("shape", ("any", "elongated", "rounded"))):
        if getattr(rule, key) not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
    if rule.measure == "area_percent" and not (rule.where == "inside" and 0 < (rule.window or 0) < math.inf):
        raise ValueError("area_percent needs `where: inside` and a `window`")
    measures = _MEASURES.get(rule.kind, ("width_mm", "depth_mm", "area_percent"))
    if rule.measure not in (*measures, "length_mm"):
        raise ValueError(f"the measure of {rule.kind} is one of {', '.join(measures)}, length_mm")
    if rule.forbidden == bool(rule.limit):
        raise ValueError("give either a `limit` or `forbidden: true`")
    if rule.limit and "measure" not in values and rule.window is None and rule.kind in _MEASURES:
        raise ValueError(f"say which `measure` the limit is on: {', '.join(measures)} or length_mm")
    if rule.limit and rule.limit.max < math.inf and rule.limit == Limit(max=rule.limit.max):
        raise ValueError("`max` only caps a formula; give a plain limit as `fixed`")
    return rule
