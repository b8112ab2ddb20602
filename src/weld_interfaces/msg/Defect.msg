# One measured flaw. Sizes are in metres, and NaN where they do not apply or are unknown.
string kind
string iso6520
string status    # within_limits, review or reject
string[] votes   # photo, contour, surface
float64 angle    # radians from the datum, to the flaw's middle
float64 axial    # along +y from the weld's centre line
float64 length
float64 depth
float64 height
