# The joint that is being driven, or the last one that was.
std_msgs/Header header   # when it was opened
string joint_key         # names this lap in every message about it; on a trolley, it is the bag's name
bool open
Job job
string calibration_date
string calibration_check

# Once it is closed: the streams that were recorded (left, right, imu, gps), and the last stamp of each.
string[] streams
builtin_interfaces/Time[] last_stamps

# In a replay: the recording's name and SHA-256, and why it is not whole, if it is not.
string recording
string recording_sha256
string loss
