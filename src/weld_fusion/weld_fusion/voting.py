"""From the voters' ballots to one finding for each flaw."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weld_core.findings import Ballot, Finding, Sighting
from weld_core.kinds import ISO6520
from weld_core.settings import Voting

#: Two boxes are of one place if they share this much of the smaller, and it is not dwarfed by the larger.
_SAME_PLACE, _DWARFED = 0.3, 0.02


@dataclass(frozen=True)
class Space:
    """Where boxes lie. On a lap, the second axis closes on itself after `around`."""

    unit: str
    #: How far two voters may differ on an edge, and how well an edge can be measured.
    slack: float
    resolution: float
    around: float | None = None

    def near(self, boxes: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The boxes, moved by whole turns to lie nearest the other one."""
        if self.around is None:
            return boxes
        turns = np.round((boxes[..., 1::2].mean(-1) - other[1::2].mean()) / self.around)
        return boxes - turns[..., None] * self.around * np.array([0, 1, 0, 1])

    def shared(self, boxes: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of each box that the other one covers, and the share of the other one that each covers."""
        pad = np.array([-1, -1, 1, 1]) * self.slack
        boxes, other = self.near(boxes, other) + pad, other + pad
        common = (np.minimum(boxes[..., 2:], other[2:]) - np.maximum(boxes[..., :2], other[:2])).clip(0).prod(-1)
        return common / (boxes[..., 2:] - boxes[..., :2]).prod(-1), common / (other[2:] - other[:2]).prod()


@dataclass(frozen=True)
class _Call:
    ballot: Ballot
    sighting: Sighting
    #: What brings the sighting's boxes next to the rest of its cluster.
    shift: np.ndarray


def vote(ballots: Sequence[Ballot], labels: set[str], space: Space, settings: Voting) -> list[Finding]:
    """Findings from the sightings that have one of `labels`."""
    calls = [(ballot, each) for ballot in ballots for each in ballot.sightings if each.label in labels]
    calls.sort(key=lambda call: (-call[1].score, call[0].voter, call[0].picture))
    areas = {
        voter: np.array([each.area for each in ballots if each.voter == voter]) for voter in {b.voter for b in ballots}
    }
    findings = (_finding(cluster, areas, space, settings) for cluster in _clusters(calls, space))
    return [finding for finding in findings if finding]


def _clusters(calls: list[tuple[Ballot, Sighting]], space: Space) -> list[list[_Call]]:
    boxes = np.array([sighting.box for _, sighting in calls]).reshape(-1, 4)
    moved, free = boxes.copy(), np.ones(len(calls), bool)
    clusters = []
    for seed in range(len(calls)):
        if not free[seed]:
            continue
        members, free[seed] = [seed], False
        for member in members:
            shares = np.array(space.shared(boxes, moved[member]))
            joined = np.flatnonzero(free & (shares.max(0) > _SAME_PLACE) & (shares.min(0) > _DWARFED))
            moved[joined], free[joined] = space.near(boxes[joined], moved[member]), False
            members += joined.tolist()
        clusters.append([_Call(*calls[index], moved[index] - boxes[index]) for index in members])
    return clusters


def _finding(cluster: list[_Call], areas: dict[str, np.ndarray], space: Space, settings: Voting) -> Finding | None:
    best: defaultdict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for call in cluster:
        for label in (call.sighting.label, "" if call.sighting.label == "spatter" else "any"):
            views = best[call.ballot.voter, label]
            views[call.ballot.picture] = max(views.get(call.ballot.picture, 0), call.sighting.score)
    # A flaw shows in every view of it and a glint in one, so a score is the mean of the voter's two best views.
    scores = {}
    for (voter, label), views in best.items():
        looks = int((space.shared(areas[voter], cluster[0].sighting.box)[1] > 0.8).sum())
        scores[voter, label] = sum(sorted(views.values())[-2:]) / min(max(looks, len(views)), 2)
    votes = {voter: score for (voter, label), score in scores.items() if label == "any" and score >= settings.seen}
    named = {key: score for key, score in scores.items() if key[1] not in ("", "any", "spatter")}
    if len(votes) < 2 and max(votes.values(), default=0) < settings.confident:
        votes = {
            voter: score for (voter, label), score in scores.items() if label == "spatter" and score >= settings.seen
        }
        named = {(voter, "spatter"): score for voter, score in votes.items()}
        if len(votes) < 2 and max(votes.values(), default=0) < settings.confident:
            return None
    support: defaultdict[str, float] = defaultdict(float)
    for (_, label), score in named.items():
        support[label] += score
    label = max(support, key=lambda each: support[each])
    kind = _kind(label)
    also = {_kind(each) for (_, each), score in named.items() if score >= settings.confident} - {kind}
    box, sizes, doubts = _measure([call for call in cluster if call.sighting.label == label], space)
    return Finding(kind, votes, len(votes) >= 2, box, sizes, doubts, tuple(sorted(also)))


def _kind(label: str) -> str:
    return label if label in ISO6520 else "other"


def _measure(calls: list[_Call], space: Space) -> tuple[np.ndarray, dict[str, float], dict[str, float]]:
    """The flaw's box and size from all its views. One that runs out of a view is pieced together from several."""
    sure = [call for call in calls if call.sighting.score >= calls[0].sighting.score / 2]
    sized = [call for call in sure if call.sighting.size]
    calls = sized or sure
    boxes = np.array(
        [(call.sighting.box if call.sighting.bounds is None else call.sighting.bounds) + call.shift for call in calls]
    )
    areas = np.array([call.ballot.area + call.shift for call in calls])
    cut = (np.abs(boxes - areas) < 4 * space.slack)[:, 1::2].any(1) & (space.around is not None)
    whole = np.r_[boxes[:, :2].min(0), boxes[:, 2:].max(0)]
    box = np.median(boxes[~cut], axis=0) if not cut.all() else whole
    pieced = cut.all() or whole[3] - whole[1] > 1.25 * (box[3] - box[1]) + 4 * space.slack
    if not sized:
        return whole if pieced else box, {}, {}
    sizes = np.array([call.sighting.size for call in calls])[slice(None) if pieced else ~cut]
    length, width = np.median(sizes, axis=0)
    doubts = np.hypot(space.resolution + 0.04 * np.array([length, width]), 1.5 * sizes.std(0))
    # Blur hides a thin flaw's tapered ends, and widens one that is hardly larger than the blur.
    doubts[0] = np.hypot(doubts[0], 0.07 * (length - width) + 0.6 * max(8 * space.resolution - length, 0))
    if pieced:
        box, length = whole, max(sizes[:, 0].max(), whole[3] - whole[1])
        doubts[0] = 2 * space.resolution + 0.1 * length
    names = f"length_{space.unit}", f"width_{space.unit}"
    return (
        box,
        dict(zip(names, (float(length), float(width)), strict=True)),
        dict(zip(names, doubts.tolist(), strict=True)),
    )
