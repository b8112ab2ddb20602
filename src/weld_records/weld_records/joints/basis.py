"""How far a joint's history had got when a page was drawn or a signature was given."""

from dataclasses import dataclass

#: It starts the basis of a signature that was given in another register, to a joint that is not just this one.
ELSEWHERE = "elsewhere"
_LIST = "list"


@dataclass(frozen=True)
class Basis:
    #: How many revisions and decisions each inspection had, by its id.
    counts: dict[str, tuple[int, int]]
    verdict: str
    list_changes: int = 0

    def __str__(self) -> str:
        """Signatures store this text, so it must stay the same for the same history."""
        counts = (f"{name}:{revisions}:{decisions}" for name, (revisions, decisions) in self.counts.items())
        return " ".join([*counts, self.verdict, *[f"{_LIST}:{self.list_changes}"] * bool(self.list_changes)])

    def holds(self, other: "Basis") -> bool:
        """Whether this history has all that the other one has."""
        pairs = ((self.counts.get(name, (0, 0)), counts) for name, counts in other.counts.items())
        has_inspections = all(ours[0] >= theirs[0] and ours[1] >= theirs[1] for ours, theirs in pairs)
        return has_inspections and self.list_changes >= other.list_changes

    @classmethod
    def parse(cls, text: str) -> "Basis":
        counts, verdict, list_changes = {}, "", 0
        for word in text.split():
            match word.rsplit(":", 2):
                case [name, revisions, decisions] if revisions.isdecimal() and decisions.isdecimal():
                    counts[name] = int(revisions), int(decisions)
                case [name, changes] if name == _LIST and changes.isdecimal():
                    list_changes = int(changes)
                case _:
                    verdict = word
        return cls(counts, verdict, list_changes)
