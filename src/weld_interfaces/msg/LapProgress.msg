# How far the open joint has come. It is sent whenever a view is placed, or none can be.
std_msgs/Header header   # the latest view
string joint_key         # as in JointState
uint32 views
float64 covered          # the share of the circumference that is in a view, from 0 to 1
float64 diameter         # as fitted so far, in metres; 0 before the first view
bool closed              # whether the pictures join up all the way round
string hindrance         # why the latest pictures were of no use, if they were not
