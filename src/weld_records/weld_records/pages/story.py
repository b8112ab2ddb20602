"""A joint's whole history as one list of events, and what has happened since a page was drawn or a signature given."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from weld_records.joints.basis import ELSEWHERE, Basis
from weld_records.joints.films import FILM_FIELDS, TARGET_PREFIX
from weld_records.joints.joint import Joint
from weld_records.joints.reviewed import ReviewedInspection
from weld_records.pages.wording import SOURCES, Wording, minute, sentence, words
from weld_records.results.record import Record
from weld_verdict.joints.decisions import ACTIONS, CUT_OUT, Decision


@dataclass(frozen=True)
class Event:
    #: A text from `utc_text`, by which events are ordered.
    at: str
    #: As the reader is told it.
    when: str
    who: str
    what: str
    #: Each finding, gap or film that it concerns.
    subjects: tuple[str, ...] = ()
    details: str = ""
    #: The least history that holds it; None for an event that changes no verdict.
    needs: Basis | None = None

    def __str__(self) -> str:
        subjects = f": {'; '.join(self.subjects)}" if self.subjects else ""
        return f"{self.who} {self.what}".strip() + subjects + (f" ({self.details})" if self.details else "")


def story_of(joint: Joint, units: str | None = None) -> list[Event]:
    """Oldest first. A signature stands after the last event that it covers."""
    events = _changes(joint, units)
    for join in joint.joins:
        events.append(Event(join.at, minute(join.at), join.name, f"said that {join.filed_as} is of this joint"))
    for signature in joint.signatures:
        signed = Basis.parse(signature["basis"])
        covered = [each.at for each in events if each.needs and signed.holds(each.needs)]
        covered += [
            join.at for join in joint.joins if signature["joint"] == joint.id and join.inspection in signed.counts
        ]
        at = max(covered, default="")
        standing = "" if signature is joint.signature else "; it no longer holds"
        details = f"certificate {signature['certificate']}{standing}"
        what = f"signed it as {signature['verdict'].upper()}"
        events.append(Event(at, signature["date"], signature["name"], what, details=details))
    return sorted(events, key=lambda event: event.at)


def changes_since(joint: Joint, basis: str) -> list[str]:
    """Each as a sentence with no full stop."""
    seen = Basis.parse(basis)
    changes = [sentence(str(each)) for each in _changes(joint) if each.needs and not seen.holds(each.needs)]
    now = Basis.parse(joint.basis)
    changes += [f"The inspection {name} is now another joint's" for name in seen.counts if name not in now.counts]
    if seen.verdict != now.verdict:
        changes.append(f"Its verdict went from {seen.verdict} to {now.verdict}")
    return changes


def lapse_of(joint: Joint) -> str | None:
    """Why its last signature no longer holds, if it has one that does not."""
    if joint.signature or not joint.signatures:
        return None
    last = joint.signatures[-1]
    start = f"{last['name']} signed it as {last['verdict'].upper()} on {last['date']}, but that no longer holds."
    if last["basis"].startswith(ELSEWHERE):
        return f"{start} It was signed in another register, where less was known of it."
    return f"{start} Since then: {'. '.join(changes_since(joint, last['basis']))}."


def decision_events(inspection: ReviewedInspection, say: Wording) -> Iterator[Event]:
    """One for all the findings that were decided together."""
    kinds = {flaw.key: flaw.track.finding.kind for flaw in inspection.standing.flaws}
    first_kinds = dict(kinds)
    numbered = enumerate(inspection.standing.inspection.decisions, 1)
    for _, run in groupby(numbered, key=lambda pair: (pair[1].at, pair[1].name, pair[1].action)):
        together, subjects = list(run), []
        for number, decision in together:
            key = f"added-{number}" if decision.action == "add" else decision.target
            subjects.append(_subject(inspection, key, kinds.get(key), say))
            if key in kinds and decision.action in ("kind", "reopen"):
                kinds[key] = decision.details.get("kind", first_kinds[key])
        needs = Basis({inspection.id: (1, number)}, "")
        at = decision.date if decision.action == "repair" else decision.at
        yield Event(at, minute(at), decision.name, _action(decision), tuple(subjects), _details(decision, say), needs)


def repair_details(decision: Decision) -> list[str]:
    return [f"{name} {decision.details[name]}" for name in ("welder", "procedure") if name in decision.details]


def film_details(film: Record, say: Wording) -> dict[str, str]:
    texts = {title: str(film[name]) for name, title in FILM_FIELDS.items() if name in film}
    if "markers" in film:
        texts["Markers"] = " and ".join(say.length(mm, 0) for _, _, mm in film["markers"])
    return texts


def _changes(joint: Joint, units: str | None = None) -> list[Event]:
    events: list[Event] = []
    for inspection in joint.inspections:
        say = Wording.of(inspection.revisions[-1], units)
        first, *reruns = _runs(inspection, say)
        events += [first, *decision_events(inspection, say), *reruns]
    for number, (at, change) in enumerate(joint.list_changes, 1):
        events.append(Event(at, minute(at), "", "the weld list was changed", (), change, Basis({}, "", number)))
    return sorted(events, key=lambda event: event.at)


def _runs(inspection: ReviewedInspection, say: Wording) -> Iterator[Event]:
    """The register keeps no time of a rerun, so one stands after the decisions that were taken without it."""
    decisions = inspection.standing.inspection.decisions
    for number, record in enumerate(inspection.revisions, 1):
        at = max([inspection.made, *(each.at for each in decisions if (each.revision or number) < number)])
        open_findings = [
            inspection.with_markers(each) for each in record["findings"] if each["status"] != "within_limits"
        ]
        subjects = [f"{words(each['kind'])} {say.place(each)}: {each['status']}" for each in open_findings]
        subjects += [f"not seen {say.place(arc)}" for arc in record["unseen"]]
        source = SOURCES[record["source"]]
        what = f"inspection by {source}" if number == 1 else f"rerun of the {source} of {inspection.date}"
        details = record["input"]["name"] + (f", operator {record['operator']}" if record["operator"] else "")
        when, needs = inspection.date if number == 1 else "", Basis({inspection.id: (number, 0)}, "")
        yield Event(at, when, "", f"{what} found {record['verdict'].upper()}", tuple(subjects), details, needs)


def _subject(inspection: ReviewedInspection, key: str, kind_then: str | None, say: Wording) -> str:
    """A rerun may have left no trace of it but its key."""
    subject = inspection.subjects.get(key, {})
    if key.startswith("arc-"):
        return f"arc {say.span(*map(float, key.split('-')[1:]))}" + (f": {subject['reason']}" if subject else "")
    if kind_then:
        return f"{words(kind_then)} {say.place(subject)}"
    revision, _, index = key.partition("-")
    if revision.isdecimal() and index.isdecimal():
        subject = inspection.revisions[int(revision) - 1]["findings"][int(index) - 1]
        return f"{words(subject['kind'])} {say.place(subject)}"
    return subject.get("reason", key.removeprefix(TARGET_PREFIX))


def _action(decision: Decision) -> str:
    if decision.action == "kind":
        return f"changed the kind to {words(decision.details['kind'])}"
    if label := decision.action == "repair" and decision.details.get("label"):
        return "recorded a cut-out" if label == CUT_OUT else f"recorded the repair {label}"
    return "withdrew an added flaw" if decision.withdraws else ACTIONS[decision.action]


def _details(decision: Decision, say: Wording) -> str:
    texts = [f"{words(name.rsplit('_', 1)[0])} {say.measure(name, value)}" for name, value in decision.readings.items()]
    if decision.action == "describe":
        texts += [f"{title}: {text}" for title, text in film_details(decision.details, say).items()]
    if decision.action == "repair":
        texts += repair_details(decision) + [f"entered {minute(decision.at)}"] * ("date" in decision.details)
    return "; ".join(filter(None, [*texts, decision.note]))
