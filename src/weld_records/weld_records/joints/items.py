"""What a person settles: a joint's findings and gaps, alone and in groups."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from weld_records.joints.reviewed import ReviewedInspection
from weld_records.results.record import Record
from weld_verdict.joints.decisions import Decision
from weld_verdict.joints.flaws import Flaw
from weld_verdict.joints.gaps import Gap

#: Findings are neighbours if they lie within this of each other: across and along a lap, or either way in a picture.
_NEIGHBOURS_MM = np.array([3.0, 25.0])
_NEIGHBOURS_PX = np.array([20.0, 20.0])
_OPEN = ("reject", "review")


@dataclass(frozen=True)
class Item:
    """A finding or a gap of one inspection."""

    inspection: ReviewedInspection
    assessed: Flaw | Gap

    @property
    def key(self) -> str:
        return self.assessed.key

    @property
    def subject(self) -> Record:
        """Its fields, as in a record."""
        return self.inspection.subjects[self.key]

    @property
    def state(self) -> str:
        """A finding's status or a gap's, or else dismissed, repaired, cleared, or superseded (by a later lap)."""
        return self.assessed.state

    @property
    def is_finding(self) -> bool:
        return isinstance(self.assessed, Flaw)

    @property
    def waits(self) -> bool:
        return self.state in ("review", "unseen")

    @property
    def is_open_finding(self) -> bool:
        return self.is_finding and self.state in _OPEN


@dataclass(frozen=True)
class Group:
    """Neighbouring findings of one kind, which a person settles at once; or any other item, alone."""

    members: tuple[Item, ...]

    @property
    def worst(self) -> Item:
        return min(self.members, key=lambda item: item.state != "reject")

    @property
    def waits(self) -> bool:
        return any(item.waits for item in self.members)


@dataclass(frozen=True)
class Repair:
    """The findings that were entered as repaired together."""

    #: R1, R2 and so on, or cut-out.
    label: str
    #: Any one of its decisions: all have the same name, date and details.
    decision: Decision
    items: tuple[Item, ...]


def groups_of(items: Iterable[Item]) -> list[Group]:
    """In the order of each group's first item."""
    alike: defaultdict[object, list[tuple[int, Item]]] = defaultdict(list)
    for place, item in enumerate(items):
        # A flaw that a person added stays alone, since reopening would withdraw it.
        if isinstance(item.assessed, Flaw) and item.assessed.track.index is not None:
            finding, state = item.assessed.finding, "open" if item.state in _OPEN else item.state
            alike[item.inspection.id, finding.picture, finding.kind, finding.also, state].append((place, item))
        else:
            alike[place].append((place, item))
    chains = [chain for each in alike.values() for chain in _chains(each)]
    return [Group(tuple(item for _, item in chain)) for chain in sorted(chains, key=lambda chain: chain[0][0])]


def _chains(alike: list[tuple[int, Item]]) -> list[list[tuple[int, Item]]]:
    """Each finding goes with its neighbours, and with theirs."""
    if len(alike) == 1:
        return [alike]
    space = alike[0][1].inspection.standing.inspection.latest.space
    reach = _NEIGHBOURS_MM if space.around else _NEIGHBOURS_PX
    boxes = np.array([item.assessed.finding.box for _, item in alike if isinstance(item.assessed, Flaw)])
    chain_of = np.arange(len(boxes))
    for index, box in enumerate(boxes):
        near = space.near(boxes, box)
        apart = np.maximum(near[:, :2] - box[2:], box[:2] - near[:, 2:])
        chain_of[np.isin(chain_of, chain_of[(apart <= reach).all(1)])] = chain_of[index]
    return [[alike[index] for index in np.flatnonzero(chain_of == chain)] for chain in np.unique(chain_of)]


def repairs_of(items: Iterable[Item]) -> list[Repair]:
    """Oldest first. One that was given no label is numbered by its place."""
    together: defaultdict[tuple[str, str, str], list[tuple[Decision, Item]]] = defaultdict(list)
    for item in items:
        for decision in item.assessed.ruling.decisions if isinstance(item.assessed, Flaw) else ():
            if decision.action == "repair":
                together[decision.date, decision.at, decision.name].append((decision, item))
    repairs = []
    for number, key in enumerate(sorted(together), 1):
        decisions, repaired = zip(*together[key], strict=True)
        repairs.append(Repair(decisions[0].details.get("label", f"R{number}"), decisions[0], repaired))
    return repairs
