"""Kinds of flaw, and the labels that detectors give."""

#: ISO 6520-1 reference number of each kind.
ISO6520 = {
    "crack": "100",
    "porosity": "2017",
    "inclusion": "300",
    "lack_of_fusion": "401",
    "undercut": "501",
    "excess": "502",
    "toe_angle": "505",
    "misalignment": "5072",
    "underfill": "511",
    "spatter": "602",
    "other": "600",
}

#: Kinds that the gauge alone confirms or dismisses on a lap.
SHAPE_KINDS = ("undercut", "underfill", "excess", "misalignment", "toe_angle")

VOTERS = ("photo", "contour", "surface")

#: RGB of each status, and of arcs that were not seen.
COLOURS = {"within_limits": (38, 132, 74), "review": (232, 150, 12), "reject": (206, 32, 41), "unseen": (118, 96, 190)}

#: Labels that locate the seam and cast no vote.
SEAM_LABELS = ("good_weld", "bad_weld")

#: What the shipped image models give, in the order of their outputs.
PHOTO_LABELS = ("bad_weld", "crack", "excess", "good_weld", "porosity", "spatter")

#: What the point forest calls each point of the surface.
POINT_CLASSES = ("sound", "crack", "porosity", "spatter", "inclusion", "other")
