# One straight run of pipe, in metres and radians.
uint32 id                    # the same from scan to scan; 0 from a camera
geometry_msgs/Point point    # on the axis, in the middle of the length that was seen
geometry_msgs/Vector3 axis   # of unit length
float64 radius
float64 length
bool inside                  # whether the sensor is in it
uint32 returns
float64 point_sd             # standard deviations from the returns' scatter alone; 0 from a camera
float64 axis_sd
float64 radius_sd
