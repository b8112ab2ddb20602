# A piece of the pipe's surface, unrolled. Rows run along the lap, and columns along the pipe (+y).
# No two views of a lap have the same stamp, so a detector's header says which view it answers.
std_msgs/Header header
string joint_key                 # as in JointState
int32 index                      # counts a lap's views from 0
sensor_msgs/Image image          # bgr8, under the same header
float64 cell_mm                  # the side of one pixel
sensor_msgs/Image height_mm      # 32FC1: above the fitted cylinder, or NaN

# Its place on the pipe. The strip is the lap's surface, unrolled from its first view on.
geometry_msgs/Pose pose          # of the image's middle in the `pipe` frame, by the lap so far; as in Defect
float64[2] origin_mm             # of the first pixel's corner on the strip: along the lap, and along the pipe
float64 radius_mm
float64[3] middle_mm             # in base_link
LapAngle[<=1] angle              # the IMU's, at the middle row; empty if there is none

int32[<=2] weld                  # the weld's first and last column; empty if none shows
int32[2] steel                   # the columns, from and to, that show bare steel
sensor_msgs/Image finest_crack_mm  # 32FC1: for each square millimetre, the width of the finest crack that would show
sensor_msgs/Image[<=1] detail    # the searched columns at twice the resolution, where the cameras give that

# Only on `detections/views`. If there are any, this is a copy of a view, and these cracks were drawn into it to
# test the detectors. Four numbers for each: y0, s0, y1, s1 on the strip.
float64[] reference_cracks_mm
