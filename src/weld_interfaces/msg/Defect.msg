# One measured flaw. Sizes are in metres, and NaN where they do not apply or are unknown.
string kind
string iso6520
string status      # within_limits, review or reject
string[] votes     # photo, contour, surface
float64 angle      # radians from the datum, to the flaw's middle
float64 axial      # along +y from the weld's centre line
float64 length
float64 depth
float64 height
float64[] scores   # from 0 to 1, one for each of `votes`
bool confirmed     # by the gauge, or by two voters
string description # what was seen, where the kind does not say it

# The flaw's middle in the `pipe` frame: x runs round the pipe, y along it and z out of it. NaN on a radiograph.
geometry_msgs/Pose pose
Size[] sizes
Limit[] limits
