"""Scanned clouds: their cleaning, the faces of the part, and the gauge for fillet welds. Lengths are in millimetres."""
