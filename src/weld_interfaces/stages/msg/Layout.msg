# How places on the lap's strip map to the ring.
float64 start_mm     # where the datum lies on the strip
float64 length_mm    # of one turn
float64 drift_mm     # along the pipe, in one turn
float64 diameter_mm
bool from_top        # whether the datum is the top of the pipe, and not the start mark
Array shifts_mm      # for each piece of the strip, how far it lies from where it was drawn, along and across
