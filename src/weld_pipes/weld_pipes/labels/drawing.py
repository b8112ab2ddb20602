"""One image's mask, from the pipes that the LiDAR has placed in the camera's frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from weld_pipes.camera.lens import Lens
from weld_pipes.camera.outline import edge_planes, posed
from weld_pipes.labels import masks
from weld_pipes.labels.edges import find_edges, strip_of, tolerance_px_of
from weld_pipes.labels.elbows import Elbow, cut_at, find_elbow
from weld_pipes.labels.floor import Floor
from weld_pipes.labels.masks import Outline
from weld_pipes.labels.quality import Risks
from weld_pipes.labels.second_opinion import is_blind, missed_area
from weld_pipes.labels.tube_evidence import TubeEvidence
from weld_pipes.pipe import Pipe

#: How far from its expected place an edge is looked for.
_REACH = np.radians(0.6)
#: The share of an edge that must show for its pipe to be confirmed.
_LEAST_SUPPORT = 0.3
#: The gain from which an elbow is drawn where there is no second opinion.
_ELBOW_GAIN = 1.5
#: Where there is one, it must see a pipe on this share of a leg: the first above that gain, and the second below it.
#: A pipe's shadow has two edges and the pipe's width, so edges alone often take it for a leg.
_STRONG_LEG_SHARE, _WEAK_LEG_SHARE = 0.2, 0.55
#: A traced leg's depth is known only roughly, so returns within this many radii of its axis may be its own.
_LEG_RADII = 3.0
#: A mask that fills less of the image than this holds no pipe.
_LEAST_AREA = 0.003


@dataclass(frozen=True)
class Drawing:
    #: For each pixel, the number of its pipe in `pipes`, from 1; or 0.
    numbers: np.ndarray
    #: In the camera's optical frame, as their edges and radii place them.
    pipes: list[Pipe]
    risks: Risks


def draw_pipes(
    sighted: Sequence[Pipe],
    image: np.ndarray,
    returns: np.ndarray,
    lens: Lens,
    floor: Floor | None,
    opinion: np.ndarray | None,
) -> Drawing | None:
    """None if no pipe is in view. The pipes, proven or not, the LiDAR's returns and the floor are in the optical frame.

    `opinion` is the segmenter's, if it is trusted on this flight; see `second_opinion`.
    """
    pipes = [pipe for pipe in sighted if pipe.proven]
    returns = returns[lens.near_view(returns)]
    tolerance_px = tolerance_px_of(lens)
    at_edges = [_at_its_edges(pipe, pipes, image, lens, tolerance_px) for pipe in pipes]
    straight = [masks.run_on(outline, pipes, image, lens, tolerance_px) for outline, _ in at_edges]
    bends = [masks.plain_outline(piece) for piece in masks.bends(pipes)]
    background = masks.draw(straight, lens) == 0
    if opinion is not None and is_blind(opinion, background):
        opinion = None
    believed = _by_edges if opinion is None else partial(_by_opinion, opinion, background, lens)
    straight, traced, possible = _round_elbows(pipes, straight, TubeEvidence(image, returns, lens), floor, believed)
    legs = [masks.plain_outline(piece) for elbow in traced for piece in elbow.pieces]
    outlines = straight + bends + legs

    drawn = masks.draw(outlines, lens)
    in_front = masks.hidden(outlines, _clear_of(legs, returns), image, lens)
    occluded = np.zeros(drawn.shape, bool) if in_front is None else in_front & (drawn > 0)
    drawn[occluded] = 0
    area = np.count_nonzero(drawn)
    if area < _LEAST_AREA * drawn.size:
        return None

    def outside_mask(pieces: Sequence[Pipe]) -> float:
        shapes = [masks.plain_outline(piece) for piece in pieces]
        return np.count_nonzero(masks.draw(shapes, lens)[drawn == 0]) / area if shapes else 0.0

    if opinion is None:
        doubted, missed = drawn.ravel(), 0.0
        possible_legs = sum(outside_mask(each.pieces) * (each.gain / _ELBOW_GAIN) for each in possible)
    else:  # What the segmenter sees too is beyond doubt, and it has already judged the legs.
        doubted, missed = drawn[opinion <= 0], missed_area(opinion, drawn > 0, occluded, lens)
        possible_legs = 0.0
    areas = np.bincount(doubted, minlength=len(outlines) + 1)[1:] / area
    # One edge can be matched to any line, so it does not outweigh a segmenter that sees no pipe there.
    unconfirmed = [edges < (1 if opinion is None else 2) for _, edges in at_edges]
    risks = Risks(
        unproven=outside_mask([pipe for pipe in sighted if not pipe.proven]),
        possible_legs=possible_legs,
        missed=missed / area,
        disputed=0.0 if opinion is None else float(areas.sum()),
        traced_legs=float(areas[len(outlines) - len(legs) :].sum()),
        occluded=np.count_nonzero(occluded) / area,
        without_edges=float(areas[: len(pipes)] @ unconfirmed),
        sliver=_LEAST_AREA * drawn.size / area,
    )
    ids = [pipe.id for pipe in pipes]
    owners = [0, *range(1, len(pipes) + 1), *(ids.index(piece.id) + 1 for piece, _ in bends + legs)]
    numbers = cv2.LUT(drawn, np.resize(np.array(owners, np.uint8), 256))
    return Drawing(numbers, [posed(*outline) for outline in straight], risks)


def _at_its_edges(
    pipe: Pipe, pipes: list[Pipe], image: np.ndarray, lens: Lens, tolerance_px: int
) -> tuple[Outline, int]:
    """A pipe's outline, moved to its edges in the image, and how many of the two the image bears out."""
    planes = edge_planes(pipe)
    if strip := strip_of(pipe, pipes, lens):
        offsets, support = find_edges(strip, image, max(round(_REACH * lens.focal), 2), tolerance_px)
        if support.max() > _LEAST_SUPPORT * max(strip.clear.mean(1).max(), 0.4):
            both = np.all(support >= _LEAST_SUPPORT * strip.clear.mean(1))
            return (pipe, strip.planes(lens, offsets, planes)), 2 if both else 1
    return (pipe, planes), 0


def _by_edges(elbow: Elbow) -> bool:
    return elbow.gain > _ELBOW_GAIN


def _by_opinion(opinion: np.ndarray, background: np.ndarray, lens: Lens, elbow: Elbow) -> bool:
    """Whether the segmenter sees a pipe on enough of the background that the elbow would cover."""
    added = (masks.draw([masks.plain_outline(piece) for piece in elbow.pieces], lens) > 0) & background
    least = _STRONG_LEG_SHARE if _by_edges(elbow) else _WEAK_LEG_SHARE
    return bool(np.count_nonzero(opinion[added] > 0) >= least * np.count_nonzero(added))


def _round_elbows(
    pipes: list[Pipe],
    outlines: list[Outline],
    evidence: TubeEvidence,
    floor: Floor | None,
    believed: Callable[[Elbow], bool],
) -> tuple[list[Outline], list[Elbow], list[Elbow]]:
    """The outlines, each ending where its elbows begin; those elbows; and the ones that are too weak to draw."""
    ended, traced, possible = [], [], []
    for seen, (whole, planes) in zip(pipes, outlines, strict=True):
        pipe = whole
        for sign in (-1, 1):
            if floor and floor.stops(whole, sign):
                continue
            seen_to = sign * float((seen.point - whole.point) @ seen.axis) + seen.length / 2
            elbow = find_elbow(posed(whole, planes), sign, seen_to, evidence)
            if elbow is None or elbow.gain <= 0:
                continue
            if believed(elbow):
                pipe = cut_at(pipe, sign, elbow.start)
                traced.append(elbow)
            else:
                possible.append(elbow)
        ended.append((pipe, planes))
    return ended, traced, possible


def _clear_of(legs: list[Outline], returns: np.ndarray) -> np.ndarray:
    for piece, _ in legs:
        along, out = piece.locate(returns)
        returns = returns[(out > _LEG_RADII * piece.radius) | (np.abs(along) > piece.length / 2 + piece.radius)]
    return returns
