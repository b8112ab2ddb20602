# A joint's surface, or a stretch of it, as one unrolled map.
Layout layout
Sheet sheet
bool[] torn                    # the stations at which the pictures do not join up
float64 scale_uncertainty      # as a share
float64 diameter_uncertainty   # as a share
float64[<=2] ovality           # and its uncertainty, where the lap is whole
string[] faults                # reasons not to trust the lap's measurements at all
Array spans_mm                 # where each view starts and stops on the strip
float64 least_noise_mm
float64 camera_delay_s         # by which the right camera's pictures were taken later than they were stamped
