"""A standard's acceptance limits."""

import math
from dataclasses import dataclass

#: What the gauge measures of each shape flaw, besides `length_mm`.
SHAPE_MEASURES = {
    "undercut": ("depth_mm",),
    "underfill": ("depth_mm",),
    "excess": ("height_mm", "lesser_height_mm"),
    "misalignment": ("height_mm",),
    "toe_angle": ("toe_angle_deg",),
    "gouge": ("depth_mm",),
    "dent": ("depth_mm",),
    "convexity": ("height_mm",),
    "asymmetry": ("height_mm",),
    "insufficient_throat": ("depth_mm",),
    "excess_throat": ("height_mm",),
}
#: A limit on length that names no depth must at least count hollows from this one, as API 1104's does.
_UNSTATED_DEPTH_MM = 0.4


@dataclass(frozen=True)
class Limit:
    """min(fixed + wall × the wall + width × the cap's width + weld × its length + throat × its throat, max)."""

    fixed: float = 0.0
    wall: float = 0.0
    width: float = 0.0
    weld: float = 0.0
    throat: float = 0.0
    max: float = math.inf

    def at(
        self, wall: float | None, width: float | None = None, weld: float | None = None, throat: float | None = None
    ) -> float | None:
        """None if it needs something that is unknown. `throat` is a fillet's design throat."""
        every = (self.wall, wall), (self.width, width), (self.weld, weld), (self.throat, throat)
        terms = [(share, value) for share, value in every if share]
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
    #: Further kinds whose lengths go into the same sum.
    summed_with: tuple[str, ...] = ()
    #: The welds that it holds for: butt, fillet or any.
    joint: str = "any"

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.kind, *self.summed_with)

    @property
    def needs_wall(self) -> bool:
        return self.wall_over > 0 or self.wall_up_to < math.inf


@dataclass(frozen=True)
class Standard:
    """The rules that may hold for one wall."""

    title: str
    rules: tuple[Rule, ...]
    cannot_see: tuple[str, ...]
    wall: float | None
    #: Whether these are the rules for radiographs.
    inside: bool = False
    #: The design throat, if these are the rules for fillet welds and it was given.
    throat: float | None = None

    def rules_for(self, kind: str) -> list[Rule]:
        return [rule for rule in self.rules if kind in rule.kinds]

    def has_limit_on(self, kind: str) -> bool:
        """A sum over several kinds does not say that one flaw of this kind is allowed."""
        return any(not rule.summed_with for rule in self.rules_for(kind))

    def limit_on(self, kind: str, width: float | None = None) -> float | None:
        """The tightest known limit on a shape flaw's depth, height or angle; 0 if it is forbidden."""
        limits: list[float | None] = []
        for rule in self.rules_for(kind):
            if rule.forbidden:
                limits.append(0.0)
            elif rule.limit and rule.measure in SHAPE_MEASURES[kind]:
                limits.append(rule.limit.at(self.wall, width, throat=self.throat))
        known = [limit for limit in limits if limit is not None]
        return (max if kind == "toe_angle" else min)(known, default=None)

    def shallowest_counted(self, kind: str) -> float:
        """The depth from which any rule counts an undercut or an underfill, and so from which a lap must show one."""
        depths = [self.limit_on(kind)]
        for rule in self.rules_for(kind):
            if rule.measure == "length_mm" and not rule.forbidden:
                depths.append(rule.deeper_than.at(self.wall) if rule.deeper_than else _UNSTATED_DEPTH_MM)
        return min((depth for depth in depths if depth is not None), default=_UNSTATED_DEPTH_MM)
