# All that one voter saw in one view, sized. An empty ballot shows that the voter was up.
string joint_key
string voter
int32 picture            # the view's index
float64[4] area_mm       # what was searched: y0, s0, y1, s1 on the lap's strip
Sighting[] sightings
string model_sha256
Array[<=1] usable        # flags over `area_mm`: false where glare, darkness or blur would hide a flaw
Reference[] references
