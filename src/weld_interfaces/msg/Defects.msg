# All the flaws of a lap so far. Each message replaces the one before.
std_msgs/Header header   # the latest view
string joint_key         # as in JointState
bool provisional         # true until the lap is over and all its evidence is weighed
Defect[] defects
