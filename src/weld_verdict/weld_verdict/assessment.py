"""The one function that gives verdicts, to a fresh inspection and to a joint in the register alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from weld_core.errors import InputError
from weld_core.findings import Finding, Verdict
from weld_verdict.evidence import Evidence
from weld_verdict.joints.decisions import CUT_OUT, Decision
from weld_verdict.joints.flaws import Flaw, flaws_of
from weld_verdict.joints.gaps import Gap, clearing, gaps_of
from weld_verdict.joints.history import History, Inspection
from weld_verdict.joints.identity import against_list, against_other
from weld_verdict.joints.required_tests import METHODS, missing_tests


@dataclass(frozen=True)
class Standing:
    """One inspection as it stands."""

    inspection: Inspection
    flaws: tuple[Flaw, ...]
    gaps: tuple[Gap, ...]

    @property
    def findings(self) -> list[Finding]:
        """Those that nobody has dismissed."""
        return [flaw.finding for flaw in self.flaws if flaw.state != "dismissed"]

    @property
    def verdict(self) -> Verdict:
        """On what this inspection saw, whatever was repaired or seen since."""
        statuses = [finding.status for finding in self.findings]
        return _verdict([*statuses, *(gap.status for gap in self.gaps if not gap.cleared)])

    @property
    def is_whole_lap(self) -> bool:
        own_gaps = (gap for gap in self.gaps if gap.passes_with_a_lap and gap.status == "unseen")
        return self.inspection.latest.source == "lap" and all(gap.cleared for gap in own_gaps)


@dataclass(frozen=True)
class Assessment:
    #: In the order of the history's inspections.
    standings: tuple[Standing, ...]
    #: The repairs that await an inspection, each as its inspection's id and its flaw's key.
    unchecked_repairs: tuple[tuple[str, str], ...]
    verdict: Verdict


def assess(history: History) -> Assessment:
    """The joint's verdict is the worst of what is open in all its inspections. With none, it is `incomplete`."""
    flaws = [tuple(flaws_of(inspection)) for inspection in history.inspections]
    cut_out = _last_cut_out(flaw for own in flaws for flaw in own)
    standings = []
    for index, inspection in enumerate(history.inspections):
        others_flaws = (flaw for own in (*flaws[:index], *flaws[index + 1 :]) for flaw in own)
        others_repairs = [flaw.repaired for flaw in others_flaws if flaw.repaired]
        standings.append(Standing(inspection, flaws[index], tuple(_gaps(history, index, others_repairs, cut_out))))

    unchecked = []
    for index, standing in enumerate(standings):
        witnesses = [later for later in standings[index + 1 :] if _is_of_same_joint(later, standing, history)]
        if any(later.is_whole_lap for later in witnesses):
            gaps = tuple(replace(gap, superseded=gap.superseded or gap.passes_with_a_lap) for gap in standing.gaps)
            standings[index] = replace(standing, gaps=gaps)
        for flaw in standing.flaws:
            if flaw.state == "repaired" and not any(_shows_repair(later, standing, flaw) for later in witnesses):
                unchecked.append((standing.inspection.id, flaw.key))

    states = [flaw.state for standing in standings for flaw in standing.flaws]
    states += [gap.state for standing in standings for gap in standing.gaps]
    states += ["unseen"] if unchecked or not standings else []
    return Assessment(tuple(standings), tuple(unchecked), _verdict(states))


def assess_fresh(evidence: Evidence) -> Standing:
    """A result that nobody has decided on: a joint of one inspection."""
    (standing,) = assess(History((Inspection("", (evidence,)),))).standings
    return standing


def admit(decision: Decision, before: Assessment, after: Assessment) -> None:
    """Raise `InputError` unless the decision may be taken. `after` is the joint as it would stand with it."""
    if decision.action in ("add", "describe"):
        return
    standing, subject = _subject(before, decision)
    if isinstance(subject, Gap) != (decision.action == "clear") and decision.action != "reopen":
        raise InputError("only a gap is cleared by eye, and only a finding takes the other decisions")
    if isinstance(subject, Gap):
        return
    if not subject.ruling.allows(decision.action):
        raise InputError(f"a person has marked it as {subject.ruling.state}: reopen it first")
    if decision.action == "repair" and decision.date < standing.inspection.made:
        found = standing.inspection.made[:16].replace("T", " ")
        raise InputError(f"a repair cannot be dated before the inspection that found the flaw, at {found} UTC")
    if decision.action == "accept" and _subject(after, decision)[1].state != "within_limits":
        raise InputError("it is beyond a limit as it stands: gauge it, change its kind or dismiss it")


def _subject(assessment: Assessment, decision: Decision) -> tuple[Standing, Flaw | Gap]:
    for standing in (each for each in assessment.standings if each.inspection.id == decision.inspection):
        subjects: tuple[Flaw | Gap, ...] = (*standing.flaws, *standing.gaps)
        for subject in subjects:
            if subject.key == decision.target:
                return standing, subject
    raise InputError(f"the inspection {decision.inspection} has no finding or gap {decision.target!r}")


def _verdict(states: Iterable[str]) -> Verdict:
    left = set(states)
    if "reject" in left:
        return "reject"
    if "unseen" in left:
        return "incomplete"
    return "review" if "review" in left else "accept"


def _last_cut_out(flaws: Iterable[Flaw]) -> str:
    """When the weld was last cut out and made anew; an empty text, which precedes every time, if it never was."""
    repairs = ((flaw.ruling.last("repair"), flaw.repaired or "") for flaw in flaws)
    return max((date for repair, date in repairs if repair and repair.details.get("label") == CUT_OUT), default="")


def _gaps(history: History, index: int, others_repairs: list[str], cut_out: str) -> Iterator[Gap]:
    inspection = history.inspections[index]
    doubts = list(against_list(inspection, history.listing))
    doubts += filter(None, (against_other(inspection, earlier) for earlier in history.inspections[:index]))
    if missed := [date for date in others_repairs if (inspection.stamped or inspection.made) < date < inspection.made]:
        doubts.append(f"its own clock dates it before the repair of {max(missed)[:10]}, so it may not show that")
    for gap in (*gaps_of(inspection.latest), *map(Gap.doubt, doubts)):
        cleared = clearing(gap, inspection.decisions, inspection.latest.space.around)
        # What was not seen of a weld that is gone no longer counts. The new weld needs every test again.
        yield replace(gap, cleared=cleared, superseded=inspection.made <= cut_out and not gap.from_register)
    if index == 0:
        decisions = sorted((each for other in history.inspections for each in other.decisions), key=lambda d: d.at)
        for gap in _gaps_of_joint(history, cut_out):
            yield replace(gap, cleared=clearing(gap, decisions, None))


def _gaps_of_joint(history: History, cut_out: str) -> Iterator[Gap]:
    """They belong to no one inspection, and are listed with the first."""
    for name in history.departed:
        yield Gap.doubt(f"a rerun gave this joint's inspection {name} another weld number")
    sources = [inspection.latest.source for inspection in history.inspections if inspection.made > cut_out]
    missing = missing_tests(history.listing.tests or "", sources)
    if cut_out:
        had = "+".join(METHODS[inspection.latest.source] for inspection in history.inspections)
        for test in dict.fromkeys(missing + missing_tests(had, sources)):
            reason = f"the weld was cut out on {cut_out[:10]}, and the new one has had no {test}"
            yield Gap(f"test-{test}-after-{cut_out}", "unseen", reason, from_register=True)
        return
    for test in missing:
        yield Gap(
            f"test-{test}", "unseen", f"the weld list requires {test}, and the joint has had none", from_register=True
        )


def _is_of_same_joint(later: Standing, earlier: Standing, history: History) -> bool:
    """An inspection that disagrees with the other or with the list closes nothing, until a person clears that."""
    doubts = {*against_list(later.inspection, history.listing), against_other(later.inspection, earlier.inspection)}
    return all(gap.cleared for gap in later.gaps if gap.key in doubts)


def _shows_repair(later: Standing, earlier: Standing, flaw: Flaw) -> bool:
    """It came after the repair, and sees the surface or the inside as the one that found the flaw did."""
    same_method = later.inspection.latest.sees_inside == earlier.inspection.latest.sees_inside
    return same_method and flaw.repaired is not None and later.inspection.made > flaw.repaired
