"""The three voters on a lap's views."""

from collections.abc import Sequence

import numpy as np

from weld_core.detections import Detections, shared_area
from weld_core.findings import Ballot, Reference, Sighting
from weld_core.settings import Voting
from weld_detectors.forest import PointForest
from weld_detectors.image_detector import image_voter
from weld_detectors.measuring import measure
from weld_detectors.references import with_reference_cracks
from weld_surface.view import CELL_MM, View

#: At a reference crack, calls are kept down to this share of --seen. They tell a weak voter from a blind one.
FAINT_SHARE = 0.3


class Voter:
    def __init__(self, name: str, settings: Voting, threads: int | None = None, on_clouds: bool = False) -> None:
        self.name, self._min_score = name, settings.seen
        model = getattr(settings, f"{name}_model") or "dense"
        self._detector = (
            PointForest(model, threads, on_clouds) if name == "surface" else image_voter(model, settings, threads)
        )
        self.sha256 = self._detector.sha256

    def add(self, view: View, tested: tuple[View, list[np.ndarray]] | None = None) -> Ballot:
        """The voter's calls on the view's band, placed on the lap's strip.

        `tested` is a copy of the view with reference cracks in it, and their boxes.
        """
        copy, cracks = tested or (view, [])
        on_copy = self.calls(copy, faint=True) if cracks else Detections.of([])
        return ballot_of(self.name, self.sha256, view, self.calls(view), cracks, on_copy)

    def calls(self, view: View, faint: bool = False) -> Detections:
        """Boxes in the view's cells. `faint` ones are wanted on a copy with reference cracks."""
        min_score = self._min_score * (FAINT_SHARE if faint else 1)
        found = self._detector.detect_in_view(view, min_score) if view.weld else Detections.of([])
        return found.moved(view.band.start, 0)


def ballots_on(view: View, voters: Sequence[Voter]) -> list[Ballot]:
    """Of a lap's view: each voter's ballot, with its sizes and its test on reference cracks."""
    tested = with_reference_cracks(view)
    return [measure_view(voter.add(view, tested), view) for voter in voters]


def ballot_of(
    voter: str, sha256: str, view: View, calls: Detections, cracks: Sequence[np.ndarray], on_copy: Detections
) -> Ballot:
    """From a voter's calls in a view's cells, and in those of the copy that `cracks` were drawn into."""
    band, corner = view.band, np.tile(view.origin[::-1], 2)
    area = np.array([band.start * CELL_MM, 0, band.stop * CELL_MM, view.length]) + corner
    tested = _sightings(on_copy, view)
    references = tuple(Reference(box, tuple(each for each in tested if _touch(each.box, box))) for box in cracks)
    return Ballot(voter, view.index, area, _sightings(calls, view), sha256, view.usable, references)


def _sightings(calls: Detections, view: View) -> tuple[Sighting, ...]:
    on_strip = calls.scaled(CELL_MM, CELL_MM).moved(*view.origin[::-1])
    return tuple(Sighting(label, score, box) for box, score, label in on_strip.rows())


def _touch(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(shared_area(first[None], second[None]).any())


def measure_view(ballot: Ballot, view: View) -> Ballot:
    return measure(ballot, view.colour, (view.origin[1], view.origin[0]), CELL_MM)
