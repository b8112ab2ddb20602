"""Kinds of flaw, and the labels that detectors give."""

import re

#: ISO 6520-1 reference number of each kind.
ISO6520 = {
    "crack": "100",
    "porosity": "2017",
    "cluster": "2013",
    "hollow_bead": "2015",
    "inclusion": "300",
    "debonding": "400",
    "lack_of_fusion": "401",
    "lack_of_penetration": "402",
    "undercut": "501",
    "excess": "502",
    "convexity": "503",
    "toe_angle": "505",
    "misalignment": "5072",
    "burn_through": "510",
    "underfill": "511",
    "asymmetry": "512",
    "insufficient_throat": "5213",
    "excess_throat": "5214",
    "arc_strike": "601",
    "spatter": "602",
    "gouge": "604",
    "dent": "600",
    "other": "600",
}

#: Kinds that only a fillet weld has.
FILLET_KINDS = ("convexity", "asymmetry", "insufficient_throat", "excess_throat")

#: Hollows in the parent metal beside the weld: a gouge is narrow, and a dent is broad.
DAMAGE_KINDS = ("gouge", "dent")

#: Kinds that the gauge alone confirms or dismisses on a lap.
SHAPE_KINDS = ("undercut", "underfill", "excess", "misalignment", "toe_angle", *DAMAGE_KINDS, *FILLET_KINDS)

#: A view of a lap is usable where it would show a crack this wide, in millimetres.
FINEST_CRACK_MM = 0.3

VOTERS = ("photo", "contour", "surface")

#: RGB of each status, and of arcs that were not seen.
COLOURS = {"within_limits": (38, 132, 74), "review": (232, 150, 12), "reject": (206, 32, 41), "unseen": (118, 96, 190)}

#: Labels that locate the seam and cast no vote.
SEAM_LABELS = ("good_weld", "bad_weld")

#: What the shipped image models give, in the order of their outputs.
PHOTO_LABELS = ("bad_weld", "crack", "excess", "good_weld", "porosity", "spatter")

#: What the dense models mark, in the order of their outputs.
DENSE_LABELS = ("crack", "porosity", "spatter", "inclusion", "arc_strike")

#: What the point forest calls each point of the surface.
POINT_CLASSES = ("sound", "crack", "porosity", "spatter", "inclusion", "other")

#: What data sets call each kind, as whole names in lower case.
_SPELLINGS = {
    "crack": r"(\w+ )?(crack|fissure)(s|ing|ed)?",
    "porosity": r"(\w+ )?(porosity|pores?|(pin|blow|air) ?holes?|cavit(y|ies))",
    "inclusion": r"(\w+ )?(inclusions?|slag)",
    "lack_of_fusion": r"(lack of|incomplete) fusion|lof",
    "lack_of_penetration": r"(lack of|incomplete) penetration|lop",
    "undercut": r"undercut(s|ting)?",
    "excess": r"excess(ive)? (reinforcement|weld metal|cap)",
    "burn_through": r"burn(ed|t)? ?through",
    "arc_strike": r"arc (strike|burn)s?|stray arcs?",
    "spatter": r"(weld )?spatters?",
    "good_weld": r"good weld(ing)?",
    "bad_weld": r"bad weld(ing)?",
}


def kind_of(label: str) -> str:
    """The kind or seam label that a class's name stands for. Any other is `other`, which a person must review."""
    words = " ".join(re.findall(r"[^\W_]+", label.lower()))
    if (plain := words.replace(" ", "_")) in (*ISO6520, *SEAM_LABELS):
        return plain
    return next((kind for kind, spelling in _SPELLINGS.items() if re.fullmatch(spelling, words)), "other")
