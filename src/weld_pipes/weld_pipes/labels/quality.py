"""Predicting a mask's IoU with the truth, from what the mask rests on.

Each risk is an area of the image that may be labelled wrongly. Its weight is the share of such an area that was wrong
on rendered flights (150 from `--seed 3000` and 200 from `--seed 4000`), by least squares and rounded. The weights of
the segmenter's two objections are then raised, as far as keeping over nine frames in ten allows.
"""

from dataclasses import dataclass

#: What is wrong along the edges of even a good mask, as a share of its area.
_ALWAYS_WRONG = 0.01
_UNRESOLVED = "a bend or a thin pipe is unresolved"
NO_EDGES = "no edges where the LiDAR puts a pipe"


@dataclass(frozen=True)
class Risks:
    """Each is an area, as a share of the mask's own."""

    #: Left out: what looks round to the LiDAR, but is not proven to be a pipe.
    unproven: float
    #: Left out: legs beyond elbows that the image shows too weakly, each scaled by how near it came to being drawn.
    possible_legs: float
    #: Left out: thin pipes that only the segmenter sees.
    missed: float
    #: In the mask: where the segmenter sees no pipe.
    disputed: float
    #: In the mask: legs that were traced in the image, and that neither the LiDAR nor the segmenter confirms.
    traced_legs: float
    #: In the mask: pipes whose edges the image does not show, and that the segmenter does not see.
    without_edges: float
    #: Cut out of the mask, since something stands in front.
    occluded: float
    #: The least area that counts as a pipe. A mask that is hardly larger is mostly edge.
    sliver: float

    def _expected_errors(self) -> dict[str, float]:
        return {
            _UNRESOLVED: 0.6 * self.unproven + 0.85 * self.possible_legs + 0.6 * self.missed + 0.15 * self.traced_legs,
            NO_EDGES: 0.3 * self.without_edges,
            "the segmenter sees no pipe where the mask has one": 0.1 * self.disputed,
            "a pipe is largely hidden": 0.1 * self.occluded,
            "too little of a pipe is in view": 0.3 * self.sliver,
        }

    @property
    def quality(self) -> float:
        """The predicted IoU."""
        return 1 / (1 + _ALWAYS_WRONG + sum(self._expected_errors().values()))

    @property
    def worst(self) -> str:
        """What lowers the quality most."""
        errors = self._expected_errors()
        return max(errors, key=errors.__getitem__)
