"""Inspecting joints whose flaws are known: rendered ones, or a user's specimens."""

import json
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.files import sha256_of, staged
from weld_core.findings import Finding
from weld_core.kinds import VOTERS
from weld_core.samples import Sample
from weld_core.settings import Job, Simulation, Topics, Trial, Voting
from weld_detectors.voters import Voter
from weld_fusion.judging import LapResult
from weld_fusion.lap import LapPipeline, load_voters
from weld_io.laps.lap_topics import LapTopics
from weld_records.results.record import Provenance, Record, lap_record
from weld_sim.lap import SimulatedLap
from weld_sim.pairs import draw_pair
from weld_sim.scenario import KINDS, SITE_KINDS, Scenario, draw_flaw, draw_scenario
from weld_train.laps.curve import CURVE, verdicts_by_threshold
from weld_train.laps.keyframe_export import only_bag
from weld_train.laps.skins import read_skins, skin_joints
from weld_verdict.evidence import Thresholds
from weld_verdict.findings.voting import vote
from weld_verdict.space import lap_space

_ALIASES = {"pore": "porosity", "excess_cap": "excess"}
_CURVE_KINDS = ("porosity", "crack", "undercut")
_MULTIPLEXED_FPS = 3.3
#: The diameters of the joints that have fittings.
_SMALLEST_MM, _LARGEST_MM = 60.3, 610.0
#: The kinds that all three voters can call.
VOTED_KINDS = ("crack", "porosity")


@dataclass(frozen=True)
class Outcome:
    truth: dict[str, Any]
    record: Record


def hard_joint(seed: int, fps: float, pairs: bool = False, steel: str = "plain") -> Scenario:
    """Of every five: two are sound, one has a flaw that level C rejects, one has two such at one place, and one has
    many of all sizes. With `pairs`, every joint has two at one place.
    """
    scenario = _sound_joint(Simulation(seed=seed, fps=fps, steel=steel))
    joint, rng = scenario.joint, np.random.default_rng([seed, 6])
    flaws = []
    if pairs or seed % 5 == 3:
        flaws = list(draw_pair(seed if pairs else seed // 5, joint, rng))
    elif seed % 5 == 2:
        flaws = [draw_flaw(KINDS[seed // 5 % len(KINDS)], rng.uniform(0, 360), joint, rng)]
    elif seed % 5 == 4:
        count = min(int(np.pi * joint.diameter_mm / 48), 12)
        for index in range(count):
            flaw = draw_flaw(_CURVE_KINDS[(seed + index) % 3], 360 * (index + 0.5) / count, joint, rng, slight=True)
            # A detection curve needs flaws that are too small to find, too.
            size = float(
                np.exp(
                    rng.uniform(*np.log({"porosity": (0.25, 3), "crack": (0.5, 12), "undercut": (0.1, 1)}[flaw.kind]))
                )
            )
            sized = {"porosity": (size, size), "crack": (size, 0.3), "undercut": (rng.uniform(20, 35), size)}[flaw.kind]
            flaws.append(replace(flaw, length_mm=sized[0], size_mm=sized[1]))
    return replace(scenario, joint=replace(joint, flaws=tuple(flaws)))


def site_joint(seed: int, fps: float, fittings: str = "random", steel: str = "plain") -> Scenario:
    """A hard joint that meets a fitting. Of every five: two are sound, one has a flaw that level C rejects, one has
    two such at one place, and one has damage beside the weld or slag on it.
    """
    rng = np.random.default_rng([seed, 11])
    # Mostly small pipes, as in process piping.
    diameter = round(_SMALLEST_MM * (_LARGEST_MM / _SMALLEST_MM) ** (rng.random() ** 3), 1)
    scenario = _sound_joint(Simulation(seed=seed, diameter_mm=diameter, fittings=fittings, fps=fps, steel=steel))
    joint, kinds = scenario.joint, {2: KINDS, 4: SITE_KINDS}.get(seed % 5)
    flaws = (draw_flaw(kinds[seed // 5 % len(kinds)], rng.uniform(0, 360), joint, rng),) if kinds else ()
    return replace(scenario, joint=joint.with_flaws(*(draw_pair(seed // 5, joint, rng) if seed % 5 == 3 else flaws)))


def _sound_joint(settings: Simulation) -> Scenario:
    scenario = draw_scenario(replace(settings, flaws="none", joint="hard"))
    if scenario.drive.lag_s:
        return replace(scenario, drive=replace(scenario.drive, fps=_MULTIPLEXED_FPS))
    return scenario


def _inspect(samples: Iterable[Sample], job: Job, voters: list[Voter]) -> Record:
    pipeline = LapPipeline(job, Voting(), voters)
    for sample in samples:
        pipeline.add(sample)
    result, provenance = pipeline.finish(), Provenance("", "", job, Voting())
    record = lap_record(result, provenance)
    record["curve"] = verdicts_by_threshold(result)
    record["alone"] = {
        voter: lap_record(replace(result, findings=_alone(result, voter)), provenance)["findings"] for voter in VOTERS
    }
    return record


def _alone(result: LapResult, voter: str) -> tuple[Finding, ...]:
    """The cracks and pores that one voter sees."""
    ballots = [each for each in result.ballots if each.voter == voter]
    space = lap_space(result.ring.layout.circumference if result.ring else None)
    candidates = vote(ballots, space, Thresholds(seen=Voting().seen, confident=Voting().seen))
    return tuple(each.finding for each in candidates if each.firm and each.label in VOTED_KINDS)


def _specimen(folder: Path, standard: str | None, voters: list[Voter]) -> Outcome:
    try:
        truth = json.loads((folder / "truth.json").read_bytes())
        job = Job(wall_mm=float(truth["wall_mm"]), standard=standard)
        for flaw in truth["flaws"]:
            flaw |= {"kind": _ALIASES.get(flaw["kind"], flaw["kind"])} | {
                name: float(flaw[name]) for name in ("angle_deg", "length_mm")
            }
    except (ValueError, LookupError, TypeError) as error:
        needs = "wall_mm, and flaws that each have kind, angle_deg and length_mm"
        raise InputError(f"{folder / 'truth.json'} must be JSON with {needs} ({error})") from None
    with closing(only_bag(folder)) as bag:
        return Outcome(truth, _inspect(LapTopics(bag, Topics()).samples(), job, voters))


def _joints(settings: Trial) -> list[tuple[Scenario, str]]:
    """Each with what its steel shows before any flaw is drawn."""
    if settings.fittings != "none" and (settings.skins or settings.flaws == "pairs"):
        raise InputError("--fittings draws joints and flaws of its own, so it takes no --skins or --flaws")
    if settings.skins:
        return skin_joints(read_skins(Path(settings.skins)), settings.joints, settings.seed, settings.fps)
    seeds = range(settings.seed, settings.seed + settings.joints)
    if settings.fittings != "none":
        return [(site_joint(seed, settings.fps, settings.fittings, settings.steel), "sound") for seed in seeds]
    return [(hard_joint(seed, settings.fps, settings.flaws == "pairs", settings.steel), "sound") for seed in seeds]


def run_trials(specimens: list[Path], settings: Trial, out: Path) -> list[Outcome]:
    """Rendered joints are kept in `out`, so that a run resumes; one made by other code or models is done again."""
    # The voters report even what the lowest thresholds of the curve would count.
    voters = load_voters(Voting(seen=CURVE[0].seen))
    if specimens:
        return [_specimen(folder, settings.standard, voters) for folder in tqdm(specimens, "Specimens", disable=None)]
    job = Job(wall_mm=8.0, standard=settings.standard)
    blank = _inspect([], job, voters)
    outcomes = []
    for scenario, shows in tqdm(_joints(settings), "Rendered joints", disable=None):
        photo = scenario.joint.photo
        made_of = [repr(scenario), shows, photo and sha256_of([photo.path])]
        version = [blank["code"], blank["settings"], [voter.sha256 for voter in voters], made_of]
        path = out / "joints" / f"{scenario.joint.seed}.json"
        if not path.exists() or json.loads(path.read_bytes())["version"] != version:
            lap = SimulatedLap(scenario)
            truth = lap.truth() | {"shows": shows}
            content = {"version": version, "truth": truth, "record": _inspect(lap.samples(), job, voters)}
            with staged(path) as partial:
                partial.write_text(json.dumps(content, default=float))
        content = json.loads(path.read_bytes())
        outcomes.append(Outcome(content["truth"], content["record"]))
    return outcomes
