"""What the film network calls flaws, and the layout of its output."""

#: Each label, and its kind in a record. Pores come first.
KINDS = {
    "porosity": "porosity",
    "crack": "crack",
    "inclusion": "inclusion",
    "lack_of_fusion": "lack_of_fusion",
    "lack_of_penetration": "lack_of_penetration",
    "undercut": "undercut",
    "underfill": "underfill",
    "hollow_bead": "other",
    "overlap": "other",
}
LABELS = tuple(KINDS)
#: Straight lines, which a crack can be mistaken for.
STRAIGHT = ("lack_of_fusion", "lack_of_penetration")

#: One cell of the output covers this many pixels a side.
CELL = 2
#: The output's channels: a pore's middle is here; its offset and log size, in cells; any other flaw is here; which.
PORE, PORE_BOX, FLAW, WHICH = 0, slice(1, 5), 5, slice(6, 6 + len(LABELS) - 1)
