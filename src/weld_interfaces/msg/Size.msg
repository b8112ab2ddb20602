# One measured size of a flaw.
string name           # length, width, depth, height, area, toe_angle and so on
string unit           # m, m2, m3 or rad; percent; or px, in a picture that has no scale
float64 value
float64 uncertainty   # half of its 95 % interval; NaN if there is none
