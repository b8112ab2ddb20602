# The trolley's angle round the pipe, for each IMU sample.
std_msgs/Header header
float64 angle   # radians, never wrapped
float64 rate    # radians a second
bool from_top   # false where the pipe is too steep for gravity to show its top
