# The pipes of one scan or image, best first, under its header. Those of a scan are as at the middle of its sweep.
std_msgs/Header header
Pipe[] pipes
