# Where and when a lap was driven. Each is empty if it is not known.
int64[<=1] first_stamp_ns
float64[<=2] position   # latitude and longitude, in degrees
int64[<=1] utc_ns       # the true time of the first stamp, from the GPS
