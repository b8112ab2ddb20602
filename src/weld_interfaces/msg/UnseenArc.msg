# A stretch of a lap that was not seen well enough to accept.
float64 start   # radians from the datum
float64 end     # less than `start` if the arc crosses the datum
string reason
