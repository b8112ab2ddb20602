# The surface round the latest view, to be gauged while the lap goes on.
std_msgs/Header header
string joint_key
uint32 views    # so far
Layout layout   # of the whole lap, as far as it is known
Ring ring       # of the stretch alone
