# A joint's result, published once its report is on disk.
std_msgs/Header header   # the lap's first frame
string id
string weld
string verdict           # of this inspection: reject, incomplete, review or accept; empty if there is an error
string joint_verdict     # of the joint at this moment, over all its inspections, repairs and decisions
float64 coverage         # 0 to 1
Defect[] defects
string report            # the path of report.html on the workstation
string error             # why the joint has no report
string line
string joint_key         # as in JointState; empty for a radiograph
UnseenArc[] unseen
string[] notes           # what the report remarks, such as why only a person can accept the lap
